"""Stores the places that messages are sent to."""

from dataclasses import fields
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from fleet.core.clock import now
from fleet.records.alerts import StoredDestination
from fleet.store.database import Connection
from fleet.store.statements import first_as
from fleet.store.tables import destinations, outbox

_COLUMNS = [destinations.c[each.name] for each in fields(StoredDestination)]
_OF = sa.select(*_COLUMNS).where(destinations.c.organisation == sa.bindparam("organisation"))


def of(conn: Connection, organisation: str) -> list[StoredDestination]:
    """Return the organisation's destinations, the oldest first."""
    rows = sorted(conn.execute(_OF, {"organisation": organisation}))
    return [StoredDestination(*row) for row in rows]


def credentials(conn: Connection) -> dict[int, str]:
    """Return the encrypted credentials of every organisation's destinations, by their rows."""
    query = sa.select(destinations.c.id, destinations.c.credentials).order_by(destinations.c.id)
    return dict(conn.execute(query).all())


def replace_credentials(conn: Connection, row: int, old: str, new: str) -> None:
    """Store credentials under another key, unless someone has changed them meanwhile."""
    conn.execute(destinations.update().filter_by(id=row, credentials=old).values(credentials=new))


def add(conn: Connection, organisation: str, values: dict[str, Any]) -> StoredDestination:
    """Store a new destination."""
    own = {"organisation": organisation, "created_at": now(), "free_at": now(), "given_up": 0}
    statement = destinations.insert().returning(*_COLUMNS)
    return StoredDestination(*conn.execute(statement, values | own).one())


def update(conn: Connection, row: int, **changes: Any) -> None:
    """Change some of a destination's columns."""
    conn.execute(destinations.update().filter_by(id=row).values(changes))


def delete(conn: Connection, row: int) -> None:
    """Delete a destination with all its messages."""
    conn.execute(destinations.delete().filter_by(id=row))
    conn.execute(outbox.delete().filter_by(destination_row=row))


def count_given_up(conn: Connection, row: int, messages: int) -> None:
    """Add to the number of messages that will never reach a destination."""
    update(conn, row, given_up=destinations.c.given_up + messages)


def lock(conn: Connection, **which: int | str) -> bool:
    """Lock the destinations with these columns, and tell whether there is any.

    A transaction that changes several of a destination's messages takes this lock first. The
    messages themselves may then be locked in any order without a deadlock.
    """
    query = sa.select(destinations.c.id).filter_by(**which).order_by(destinations.c.id)
    return bool(conn.scalars(query.with_for_update()).all())


def take(conn: Connection, row: int, until: datetime) -> StoredDestination | None:
    """Have a destination to oneself until then. Return None if it is not free."""
    statement = destinations.update().filter_by(id=row).where(destinations.c.free_at <= now())
    taking = statement.values(free_at=until).returning(*_COLUMNS)
    return first_as(StoredDestination, conn.execute(taking))


def release(conn: Connection, row: int, taken_until: datetime, free_at: datetime) -> bool:
    """Say when a destination is free again. Return False if it was changed or taken over."""
    statement = destinations.update().filter_by(id=row, free_at=taken_until)
    return conn.execute(statement.values(free_at=free_at)).rowcount > 0
