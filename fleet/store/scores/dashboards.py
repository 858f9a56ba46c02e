"""Saved dashboards."""

import uuid
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from fleet.core.clock import now
from fleet.store.database import Connection
from fleet.store.tables import dashboards


@dataclass(frozen=True)
class StoredDashboard:
    """Holds a saved dashboard, whose settings are the JSON in `view`."""

    dashboard_id: str
    view: dict[str, Any]
    created_at: datetime
    updated_at: datetime
    revision: int


_STORED = sa.select(*dashboards.c["dashboard_id", "view", "created_at", "updated_at", "revision"])


def of(conn: Connection, organisation: str) -> list[StoredDashboard]:
    """Return the organisation's dashboards, the oldest first."""
    rows = conn.execute(_STORED.filter_by(organisation=organisation).order_by(dashboards.c.id))
    return [StoredDashboard(*row) for row in rows]


def find(conn: Connection, organisation: str, dashboard_id: str) -> StoredDashboard | None:
    """Return one of the organisation's dashboards, or None."""
    query = _STORED.filter_by(organisation=organisation, dashboard_id=dashboard_id)
    row = conn.execute(query).first()
    return StoredDashboard(*row) if row else None


def add(conn: Connection, organisation: str, view: dict[str, Any]) -> str:
    """Store a new dashboard, and return its id."""
    new = StoredDashboard(str(uuid.uuid4()), view, now(), now(), 1)
    conn.execute(dashboards.insert(), vars(new) | {"organisation": organisation})
    return new.dashboard_id


def replace(conn: Connection, organisation: str, dashboard_id: str, view: dict[str, Any]) -> None:
    """Overwrite a dashboard's view. Do nothing if there is no such dashboard."""
    statement = dashboards.update().filter_by(organisation=organisation, dashboard_id=dashboard_id)
    conn.execute(statement.values(view=view, updated_at=now(), revision=dashboards.c.revision + 1))


def delete(conn: Connection, organisation: str, dashboard_id: str) -> None:
    """Delete a dashboard, if there is one."""
    statement = dashboards.delete().filter_by(organisation=organisation, dashboard_id=dashboard_id)
    conn.execute(statement)
