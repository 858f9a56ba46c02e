"""Saved dashboards."""

import uuid
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from fleet.core.clock import now
from fleet.store.database import Connection
from fleet.store.tables import dashboards

_STORED = sa.select(*dashboards.c["dashboard_id", "view", "created_at", "updated_at", "revision"])


def of(conn: Connection, organisation: str) -> Sequence[sa.RowMapping]:
    """Return the organisation's dashboards, the oldest first."""
    query = _STORED.filter_by(organisation=organisation).order_by(dashboards.c.id)
    return conn.execute(query).mappings().all()


def find(conn: Connection, organisation: str, dashboard_id: str) -> sa.RowMapping | None:
    """Return one of the organisation's dashboards, or None."""
    query = _STORED.filter_by(organisation=organisation, dashboard_id=dashboard_id)
    return conn.execute(query).mappings().first()


def add(conn: Connection, organisation: str, view: dict[str, Any]) -> str:
    """Store a new dashboard, and return its id."""
    new = {"dashboard_id": str(uuid.uuid4()), "view": view, "organisation": organisation}
    conn.execute(dashboards.insert().values(created_at=now(), updated_at=now()), new)
    return str(new["dashboard_id"])


def replace(conn: Connection, organisation: str, dashboard_id: str, view: dict[str, Any]) -> None:
    """Overwrite a dashboard's view. Do nothing if there is no such dashboard."""
    statement = dashboards.update().filter_by(organisation=organisation, dashboard_id=dashboard_id)
    conn.execute(statement.values(view=view, updated_at=now(), revision=dashboards.c.revision + 1))


def delete(conn: Connection, organisation: str, dashboard_id: str) -> None:
    """Delete a dashboard, if there is one."""
    statement = dashboards.delete().filter_by(organisation=organisation, dashboard_id=dashboard_id)
    conn.execute(statement)
