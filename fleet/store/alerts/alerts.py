"""Stores alerts: each one's rule, where it stands, and how its state has changed."""

from collections.abc import Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from fleet.core import limits
from fleet.core.clock import now
from fleet.core.paging import Page, PageRequest
from fleet.records.alerts import StoredAlert
from fleet.store.database import Connection
from fleet.store.paging import newest_first
from fleet.store.statements import first_as
from fleet.store.tables import alert_changes, alerts

_ALERTS = sa.select(*(alerts.c[field.name] for field in fields(StoredAlert)))
_NAMED = _ALERTS.filter_by(organisation=sa.bindparam("organisation"), name=sa.bindparam("name"))


def of(conn: Connection, organisation: str) -> list[StoredAlert]:
    """Return the organisation's alerts, the oldest first."""
    rows = conn.execute(_ALERTS.filter_by(organisation=organisation).order_by(alerts.c.id))
    return [StoredAlert(*row) for row in rows]


def find(conn: Connection, organisation: str, name: str) -> StoredAlert | None:
    """Return the alert of this name, if there is one."""
    return first_as(StoredAlert, conn.execute(_NAMED, {"organisation": organisation, "name": name}))


def lock(conn: Connection, organisation: str, name: str) -> None:
    """Let no check of this alert be recorded until the transaction ends."""
    query = sa.select(alerts.c.id).filter_by(organisation=organisation, name=name)
    conn.execute(query.with_for_update())


def add(conn: Connection, organisation: str, name: str, rule: dict[str, Any]) -> None:
    """Store a new alert, which is due for a check at once."""
    values = {"organisation": organisation, "name": name, "created_at": now(), "firing": False}
    conn.execute(alerts.insert(), values | _unchecked(rule) | {"revision": 1, "checks": 0})


def replace(conn: Connection, alert: StoredAlert, name: str, rule: dict[str, Any]) -> None:
    """Give an alert another rule. If it is firing, it stays so until a check resolves it."""
    counters = {"revision": alerts.c.revision + 1, "checks": alerts.c.checks + 1}
    statement = alerts.update().filter_by(id=alert.id)
    conn.execute(statement.values(name=name, **_unchecked(rule), **counters))


def _unchecked(rule: dict[str, Any]) -> dict[str, Any]:
    times = dict.fromkeys(["updated_at", "next_check_at"], now())
    return {"rule": rule, "state": "pending", "reading": None} | times


def delete(conn: Connection, alert: StoredAlert) -> None:
    """Delete an alert with its history."""
    lock(conn, alert.organisation, alert.name)
    conn.execute(alert_changes.delete().filter_by(alert_row=alert.id))
    conn.execute(alerts.delete().filter_by(id=alert.id))


def organisations_with_due(conn: Connection) -> Sequence[str]:
    """Return the organisations that have an alert which is due for a check."""
    query = sa.select(alerts.c.organisation).where(alerts.c.next_check_at <= now())
    return conn.scalars(query.distinct()).all()


def next_due(conn: Connection, organisation: str, by: datetime) -> StoredAlert | None:
    """Return the alert that has waited longest for its check, among those due by then."""
    query = _ALERTS.filter_by(organisation=organisation).where(alerts.c.next_check_at <= by)
    return first_as(StoredAlert, conn.execute(query.order_by(alerts.c.next_check_at).limit(1)))


def note_check(conn: Connection, alert: StoredAlert, **changes: Any) -> bool:
    """Record a check. Return False if the alert was checked, edited or deleted meanwhile."""
    statement = alerts.update().filter_by(id=alert.id, checks=alert.checks)
    return conn.execute(statement.values(checks=alert.checks + 1, **changes)).rowcount > 0


def add_change(conn: Connection, alert: StoredAlert, change: dict[str, Any]) -> None:
    """Add to an alert's history, and forget the oldest entry if that is full."""
    own = {"organisation": alert.organisation, "alert_row": alert.id}
    conn.execute(alert_changes.insert(), own | {"change": change})
    newest = sa.select(alert_changes.c.id).filter_by(**own).order_by(alert_changes.c.id.desc())
    if oldest := conn.scalar(newest.offset(limits.ALERT_CHANGES).limit(1)):
        conn.execute(alert_changes.delete().filter_by(**own).where(alert_changes.c.id <= oldest))


def changes(conn: Connection, alert: StoredAlert, request: PageRequest) -> Page[dict[str, Any]]:
    """Return a page of an alert's history, the newest first."""
    query = sa.select(alert_changes.c.id, alert_changes.c.change).filter_by(alert_row=alert.id)
    rows = conn.execute(newest_first(query, alert_changes.c.id, request)).all()
    return request.cut((row.id, row.change) for row in rows)
