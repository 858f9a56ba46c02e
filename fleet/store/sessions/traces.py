"""Spans as they have come, by session. `fleet.records.span_chunks` packs them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from fleet.core.clock import now
from fleet.records.spans import Addition, Chunk, StoredTrace, TracedSession
from fleet.store.database import Connection, lock_name
from fleet.store.sessions import tombstones
from fleet.store.statements import insert, upsert
from fleet.store.tables import sessions, span_chunks, traced_sessions, traces

_EXPIRED_AT_ONCE = 20
_OF_ONE_SESSION = (
    traced_sessions.c.organisation == sessions.c.organisation,
    traced_sessions.c.session_id == sessions.c.session_id,
)
# It matches the sessions of which some agent's spans are still to be scored.
HAS_WAITING_SPANS = sa.exists().where(*_OF_ONE_SESSION, traced_sessions.c.growing)
_ALL = sa.select(*(traced_sessions.c[field.name] for field in fields(TracedSession))).where(
    traced_sessions.c.organisation == sa.bindparam("organisation")
)
_NAMED = _ALL.where(traced_sessions.c.session_id.in_(sa.bindparam("names")))
_IS_DUE = traced_sessions.c.due_at <= sa.bindparam("now")
_DUE = _ALL.where(_IS_DUE).order_by(traced_sessions.c.due_at).limit(sa.bindparam("most"))
_HOMES = (
    sa.select(traces.c.trace_id, traced_sessions.c.session_id)
    .join(traced_sessions)
    .where(traces.c.organisation == sa.bindparam("organisation"))
    .where(traces.c.trace_id.in_(sa.bindparam("ids")))
    .order_by(traced_sessions.c.session_id)
)
_UPDATE = (
    traced_sessions.update()
    .where(traced_sessions.c.id == sa.bindparam("row"))
    .values(version=traced_sessions.c.version + 1)
)
_OF_TRACE = (
    traces.c.organisation
    == sa.select(traced_sessions.c.organisation)
    .filter_by(id=sa.bindparam("row"))
    .scalar_subquery(),
    traces.c.traced_row == sa.bindparam("row"),
    traces.c.trace_id == sa.bindparam("trace"),
)
_UPDATE_IF_AS_SEEN = _UPDATE.filter_by(version=sa.bindparam("seen"))
_UPDATE_TRACE = traces.update().where(*_OF_TRACE)
_TRACES = sa.select(*traces.c["trace_id", "first_arrived_at", "arrived_at", "scored_spans"]).where(
    traces.c.traced_row == sa.bindparam("row")
)
_CHUNK_NUMBERS = (
    sa.select(span_chunks.c.id).filter_by(traced_row=sa.bindparam("row")).order_by(span_chunks.c.id)
)
_CONTENTS = _CHUNK_NUMBERS.with_only_columns(span_chunks.c.content).where(
    span_chunks.c.id > sa.bindparam("after")
)


def lock(conn: Connection, organisation: str) -> None:
    """Be the only writer of an organisation's spans. A trace may move between any two sessions."""
    tombstones.hold_off_deleting(conn, organisation)
    lock_name(conn, f"spans of {organisation}")


def homes(conn: Connection, organisation: str, trace_ids: Collection[str]) -> dict[str, list[str]]:
    """Return the sessions that each of these traces is kept under, if it is known."""
    found = defaultdict(list)
    for trace_id, name in conn.execute(
        _HOMES, {"organisation": organisation, "ids": list(trace_ids)}
    ):
        found[trace_id].append(name)
    return dict(found)


def find(
    conn: Connection, organisation: str, session_ids: Iterable[str]
) -> dict[str, TracedSession]:
    """Return those of these sessions that have had spans."""
    rows = conn.execute(_NAMED, {"organisation": organisation, "names": list(session_ids)})
    return {row.session_id: TracedSession(*row) for row in rows}


def due(conn: Connection, organisation: str, most: int) -> list[TracedSession]:
    """Return the sessions that have been due the longest."""
    values = {"organisation": organisation, "now": now(), "most": most}
    return [TracedSession(*row) for row in conn.execute(_DUE, values)]


def of_session(conn: Connection, traced: TracedSession) -> dict[str, StoredTrace]:
    """Return a session's traces by their ids."""
    rows = conn.execute(_TRACES, {"row": traced.id})
    return {name: StoredTrace(first, last, frozenset(ids)) for name, first, last, ids in rows}


def digests(conn: Connection, some: Iterable[TracedSession]) -> defaultdict[int, list[Any]]:
    """Return, by each session's row, the digests of its chunks in order."""
    query = sa.select(*span_chunks.c["traced_row", "span_digests", "message_digests"])
    query = query.where(span_chunks.c.traced_row.in_([traced.id for traced in some]))
    found = defaultdict(list)
    for row in conn.execute(query.order_by(span_chunks.c.id)):
        found[row.traced_row].append(row)
    return found


def chunk_numbers(conn: Connection, traced: TracedSession) -> list[int]:
    """Return the numbers of a session's chunks in order."""
    return list(conn.scalars(_CHUNK_NUMBERS, {"row": traced.id}))


def contents(conn: Connection, traced: TracedSession, after: int = 0) -> Sequence[bytes]:
    """Return the contents of a session's chunks in order, from the one after this number."""
    return conn.scalars(_CONTENTS, {"row": traced.id, "after": after}).all()


def add(conn: Connection, organisation: str, additions: Sequence[Addition]) -> None:
    """Add at most one chunk to each session."""
    if not additions:
        return
    arrival = {"organisation": organisation, "arrived_at": now()}
    adding, old = insert(conn, traced_sessions), traced_sessions.c
    new = adding.excluded
    changes = {"version": old.version + 1, "size": old.size + new["size"]}
    changes |= {"growing": old.growing | new.growing}
    changes |= {"waiting_since": sa.func.coalesce(old.waiting_since, new.waiting_since)}
    changes |= {"arrived_at": new.arrived_at, "due_at": new.due_at}
    statement = adding.on_conflict_do_update(
        index_elements=["organisation", "session_id"], set_=changes
    )
    values = [
        arrival
        | {"session_id": each.session_id, "version": 1, "size": each.chunk.size}
        | {"due_at": each.due_at, "growing": each.has_agent, "waiting_since": now()}
        for each in additions
    ]
    statement_with_rows = statement.returning(old.session_id, old.id)
    rows: dict[str, int] = dict(conn.execute(statement_with_rows, values).all())
    chunks = [_chunk_values(rows[each.session_id], each.chunk) for each in additions]
    conn.execute(span_chunks.insert(), chunks)
    values = [
        arrival
        | {"trace_id": trace_id, "traced_row": rows[each.session_id], "scored_spans": []}
        | {"first_arrived_at": first or now()}
        for each in additions
        for trace_id, first in each.trace_ids.items()
    ]
    conn.execute(upsert(conn, traces, "arrived_at"), values)


def _chunk_values(traced_row: int, chunk: Chunk) -> dict[str, Any]:
    names = "span_digests", "message_digests", "content"
    return {"traced_row": traced_row} | {name: getattr(chunk, name) for name in names}


def note_settled(
    conn: Connection,
    seen: TracedSession,
    scored_spans: Mapping[str, list[str]],
    due_at: datetime | None,
    growing: bool,
    quiet: timedelta,
) -> None:
    """Record which spans of these traces have been scored, and when more of them are due.

    If spans have come since the session was `seen`, it is due again after a `quiet` time.
    """
    _note_scored(conn, seen, scored_spans)
    changes = {"row": seen.id, "due_at": due_at, "growing": growing, "waiting_since": None}
    if not conn.execute(_UPDATE_IF_AS_SEEN, changes | {"seen": seen.version}).rowcount:
        conn.execute(_UPDATE, {"row": seen.id, "waiting_since": now(), "due_at": now() + quiet})


def _note_scored(conn: Connection, traced: TracedSession, spans: Mapping[str, list[str]]) -> None:
    if values := [{"row": traced.id, "trace": t, "scored_spans": ids} for t, ids in spans.items()]:
        conn.execute(_UPDATE_TRACE, values)


def rewrite(
    conn: Connection,
    traced: TracedSession,
    chunk: Chunk | None,
    scored: Mapping[str, list[str] | None],
) -> None:
    """Make one chunk all the spans that a session has, and have it settled again.

    `scored` has the scored spans that are left of each changed trace, or None if it is gone.
    """
    _note_scored(conn, traced, {name: ids for name, ids in scored.items() if ids is not None})
    if gone := [{"row": traced.id, "trace": name} for name, ids in scored.items() if ids is None]:
        conn.execute(traces.delete().where(*_OF_TRACE), gone)
    _replace_chunks(conn, traced, chunk, due_at=now())


def replace_by_a_document(conn: Connection, traced: TracedSession) -> None:
    """Delete a session's spans. The ids of its traces stay, for a deletion to know them by."""
    conn.execute(traces.update().filter_by(traced_row=traced.id).values(scored_spans=[]))
    _replace_chunks(conn, traced, None, due_at=None, growing=False, waiting_since=None)


def _replace_chunks(
    conn: Connection, traced: TracedSession, chunk: Chunk | None, **changes: Any
) -> None:
    conn.execute(span_chunks.delete().filter_by(traced_row=traced.id))
    if chunk:
        conn.execute(span_chunks.insert(), _chunk_values(traced.id, chunk))
    changes |= {"row": traced.id, "size": chunk.size if chunk else 0}
    conn.execute(_UPDATE.values(edition=traced_sessions.c.edition + 1), changes)


def drop(conn: Connection, traced: TracedSession) -> None:
    """Delete a session's spans and traces."""
    for table in span_chunks, traces:
        conn.execute(table.delete().filter_by(traced_row=traced.id))
    conn.execute(traced_sessions.delete().filter_by(id=traced.id))


def expire(conn: Connection, arrived_before: datetime) -> int:
    """Delete the spans of some old sessions of one organisation, and return how many were old."""
    column = traced_sessions.c
    # A conversation expires whole, so its flat events keep its spans too.
    is_due = sessions.c.due_at.is_not(None) | sessions.c.awaits_job
    is_recent = sessions.c.arrived_at >= arrived_before
    goes_on = sa.exists().where(*_OF_ONE_SESSION, is_recent | is_due)
    is_idle = column.arrived_at < arrived_before, column.due_at.is_(None), ~goes_on
    is_old = sa.text("size > 0"), *is_idle
    if not (organisation := conn.scalar(sa.select(column.organisation).where(*is_old).limit(1))):
        return 0
    lock(conn, organisation)
    query = _ALL.where(*is_old).limit(_EXPIRED_AT_ONCE)
    old = conn.execute(query, {"organisation": organisation}).all()
    for row in old:
        _replace_chunks(conn, TracedSession(*row), None)
    return len(old)
