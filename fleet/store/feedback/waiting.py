"""Expires the feedback whose session has not come."""

from collections.abc import Sequence

import sqlalchemy as sa

from fleet.core import limits
from fleet.core.clock import now
from fleet.store.database import Connection
from fleet.store.feedback.feedback import OF_SESSION, lock
from fleet.store.sessions import traces
from fleet.store.tables import feedback

_AT_ONCE = 1000
_MAY_BE_WAITING = sa.text("may_be_waiting")
_HAS_SESSION = sa.exists().where(OF_SESSION).correlate(feedback)
_IS_OLD = sa.func.min(feedback.c.arrived_at) < sa.bindparam("cutoff")
_WITH_TOO_MUCH = (
    sa.select(feedback.c.organisation)
    .where(_MAY_BE_WAITING)
    .group_by(feedback.c.organisation)
    .having(_IS_OLD | (sa.func.count() > sa.bindparam("most")))
)


def organisations_with_too_much(conn: Connection) -> Sequence[str]:
    """Return the organisations whose feedback may have waited too long, or be past the limit."""
    bounds = {"cutoff": now() - limits.FEEDBACK_PATIENCE, "most": limits.WAITING_FEEDBACK}
    return conn.scalars(_WITH_TOO_MUCH, bounds).all()


def note_arrived_sessions(conn: Connection, organisation: str) -> int:
    """Find some feedback that waits no longer, and return how much."""
    lock(conn, organisation)
    query = sa.select(feedback.c.id).filter_by(organisation=organisation)
    rows = conn.scalars(query.where(_MAY_BE_WAITING, _HAS_SESSION).limit(_AT_ONCE)).all()
    conn.execute(feedback.update().where(feedback.c.id.in_(rows)).values(may_be_waiting=False))
    return len(rows)


def expire(conn: Connection, organisation: str) -> int:
    """Delete some of the feedback that is too old or past the limit, and return how much."""
    traces.lock(conn, organisation)
    lock(conn, organisation)
    column = feedback.c
    waits = column.organisation == organisation, _MAY_BE_WAITING, ~_HAS_SESSION
    total = conn.execute(sa.select(sa.func.count(column.id)).where(*waits)).scalar_one()
    oldest = sa.select(column.id, column.arrived_at).where(*waits)
    rows = conn.execute(oldest.order_by(column.arrived_at, column.id).limit(_AT_ONCE))
    excess, cutoff = total - limits.WAITING_FEEDBACK, now() - limits.FEEDBACK_PATIENCE
    gone = [row.id for place, row in enumerate(rows) if place < excess or row.arrived_at < cutoff]
    conn.execute(feedback.delete().where(column.id.in_(gone)))
    return len(gone)
