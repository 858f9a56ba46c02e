"""Sessions: what has arrived of each, and when it is next due to be settled."""

from collections.abc import Collection, Sequence
from dataclasses import fields
from datetime import datetime
from functools import cache
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from fleet.core.clock import MICROSECOND, now
from fleet.core.sampling import sample_point
from fleet.records.sessions import StoredSession, not_found
from fleet.store.database import Connection
from fleet.store.statements import first_as, insert, insert_if_new
from fleet.store.tables import OPEN, RESUMED, sessions, traced_sessions

_NAMES = [field.name for field in fields(StoredSession)]
COLUMNS = [sessions.c[name] for name in _NAMES]
# These have content that an eval can be run on.
SCORABLE = sa.and_(
    sessions.c.revision_row.is_not(None), ~sessions.c.expired, sessions.c.fault.is_(None)
)
_ALL = sa.select(*COLUMNS)
_FIND = _ALL.filter_by(
    organisation=sa.bindparam("organisation"), session_id=sa.bindparam("session_id")
)
_OWNED = sessions.c.organisation == sa.bindparam("owner")
_NAMED = _ALL.where(_OWNED, sessions.c.session_id.in_(sa.bindparam("names")))
_TOUCH = sessions.update().where(_OWNED, sessions.c.session_id == sa.bindparam("name"))
_LOCK = _FIND.with_for_update(key_share=True)
_LOCK_ROW = _ALL.filter_by(id=sa.bindparam("row")).with_for_update(key_share=True)
_UPDATE = sessions.update().where(sessions.c.id == sa.bindparam("row")).returning(*COLUMNS)
_NOW = sa.bindparam("now", type_=sessions.c.due_at.type)
_IS_DUE = sessions.c.due_at <= _NOW
_WITH_DUE = sa.union(
    sa.select(sessions.c.organisation).where(_IS_DUE),
    sa.select(traced_sessions.c.organisation).where(traced_sessions.c.due_at <= _NOW),
)
_DUE = (
    _ALL.where(_IS_DUE, sessions.c.organisation == sa.bindparam("organisation"))
    .order_by(sessions.c.due_at)
    .limit(sa.bindparam("most"))
)
_NEW: dict[str, Any] = dict.fromkeys(("first_batch", "last_batch", "ended_batch"), 0)
_NEW |= dict.fromkeys(("awaits_job", "expired", "results_expired"), False)


def find(
    conn: Connection, organisation: str, session_id: str, *, lock: bool = False
) -> StoredSession | None:
    """Return the session of this name. With `lock`, other writers wait for the transaction."""
    names = {"organisation": organisation, "session_id": session_id}
    return first_as(StoredSession, conn.execute(_LOCK if lock else _FIND, names))


def find_all(
    conn: Connection, organisation: str, session_ids: Collection[str]
) -> dict[str, StoredSession]:
    """Return those of these sessions that are listed."""
    rows = conn.execute(_NAMED, {"owner": organisation, "names": list(session_ids)})
    return {row.session_id: StoredSession(*row) for row in rows}


def existing(conn: Connection, organisation: str, session_id: str) -> StoredSession:
    """Return the session of this name, or refuse the caller."""
    if session := find(conn, organisation, session_id):
        return session
    raise not_found(organisation, session_id)


def lock(conn: Connection, row: int) -> StoredSession | None:
    """Return a session by its row, and have other writers wait for the transaction."""
    return first_as(StoredSession, conn.execute(_LOCK_ROW, {"row": row}))


def lock_or_add(conn: Connection, organisation: str, facts: dict[str, Any]) -> StoredSession:
    """Return the locked session that `facts` names, which is made from them if it is new.

    A transaction that locks several must take them in the order of their ids' text.
    """
    statement = insert_if_new(conn, sessions, *_NAMES)
    values = facts | {"organisation": organisation, "arrived_at": now()} | _NEW
    values["sample_point"] = sample_point(facts["session_id"])
    while True:
        if row := conn.execute(statement, values).first() or conn.execute(_LOCK, values).first():
            return StoredSession(*row)


def note_arrivals(
    conn: Connection, organisation: str, session_ids: Collection[str], new: Sequence[dict[str, Any]]
) -> dict[str, int]:
    """Note that these sessions have had spans, and return the rows of those that `new` describes.

    Each of those is listed with these facts, unless it is listed already.
    """
    described = {facts["session_id"]: facts for facts in new}
    rows: dict[str, int] = {}
    upsert = insert(conn, sessions).on_conflict_do_update(
        index_elements=["organisation", "session_id"], set_={"arrived_at": now()}
    )
    returning_rows = upsert.returning(*sessions.c["session_id", "id"])
    arrival = {"organisation": organisation, "arrived_at": now()} | _NEW
    # Sessions are locked in the order of their ids, whichever statement each needs.
    for is_described, some in groupby(sorted({*session_ids, *described}), described.__contains__):
        if is_described:
            values = [described[n] | arrival | {"sample_point": sample_point(n)} for n in some]
            rows |= dict(conn.execute(returning_rows, values).all())
        else:
            names = [{"owner": organisation, "name": name} for name in some]
            conn.execute(_TOUCH.values(arrived_at=now()), names)
    return rows


def update(conn: Connection, session: StoredSession, **changes: Any) -> StoredSession:
    """Change a locked session, and return it as it now is."""
    changes.pop("session_id", None)
    return StoredSession(*conn.execute(_UPDATE, changes | {"row": session.id}).one())


def next_due_at(session: StoredSession, wanted: datetime) -> datetime:
    """Return the `due_at` for a session that has a new reason to be settled.

    One that is due already keeps its place. The value always changes, so that a plan which was made
    before this reason arrived does not clear it.
    """
    if session.due_at and (session.due_at <= now() or session.due_at == wanted):
        return session.due_at - MICROSECOND
    return wanted


def due(conn: Connection, organisation: str, most: int) -> list[StoredSession]:
    """Return the sessions that have been due the longest."""
    values = {"organisation": organisation, "now": now(), "most": most}
    return [StoredSession(*row) for row in conn.execute(_DUE, values)]


def organisations_with_due(conn: Connection) -> Sequence[str]:
    """Return the organisations that have a session which is due, by its events or its spans."""
    return conn.scalars(_WITH_DUE, {"now": now()}).all()


def silent(
    conn: Connection, since: datetime, organisation: str | None, *, resumed_only: bool
) -> list[StoredSession]:
    """Return some open sessions that have had no event since then. None is any organisation."""
    query = _silent(resumed_only, of_one_organisation=bool(organisation))
    rows = conn.execute(query, {"since": since, "owner": organisation})
    return [StoredSession(*row) for row in rows]


@cache
def _silent(resumed_only: bool, *, of_one_organisation: bool) -> sa.Select[*tuple[Any, ...]]:
    is_silent = sessions.c.arrived_at < sa.bindparam("since")
    query = _ALL.where(sa.text(RESUMED if resumed_only else OPEN), is_silent)
    if resumed_only:  # A plan that is still to be made may find that it has never ended.
        query = query.where(sessions.c.due_at.is_(None))
        # One that has never ended, and was scored only because someone asked, has not resumed.
        has_more = sa.func.coalesce(sessions.c.last_event_at > sessions.c.released_through, True)
        query = query.where(sa.or_(sessions.c.ended_batch > 0, has_more))
    if of_one_organisation:  # The `+` keeps SQLite on the index of open sessions, which is short.
        query = query.where(sessions.c.organisation + "" == sa.bindparam("owner"))
    return query.order_by(sessions.c.arrived_at).limit(20)
