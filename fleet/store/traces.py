"""Spans as they have come, by session. `fleet.store.span_chunks` packs them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from fleet.core.clock import now
from fleet.store import tombstones
from fleet.store.database import Connection, insert, lock_name
from fleet.store.tables import span_chunks, traced_sessions, traces

_EXPIRED_AT_ONCE = 20


@dataclass(frozen=True)
class Traced:
    """A row of `tables.traced_sessions`, where each column is explained."""

    id: int
    session_id: str
    version: int
    size: int
    arrived_at: datetime
    due_at: datetime | None
    growing: bool


class StoredTrace(NamedTuple):
    """When a trace last had a new span, and the ids of the spans that have been scored."""

    arrived_at: datetime
    scored_spans: list[str]


@dataclass(frozen=True)
class Chunk:
    """Some spans of one session, ready to store. `size` is that of the uncompressed content."""

    span_digests: bytes
    message_digests: bytes
    content: bytes
    size: int


@dataclass(frozen=True)
class Addition:
    """A chunk to add to a session, with the traces that it has spans of."""

    session_id: str
    chunk: Chunk
    trace_ids: Collection[str]
    due_at: datetime
    has_agent: bool


_ALL = sa.select(*(traced_sessions.c[field.name] for field in fields(Traced))).where(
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
)
_UPDATE = (
    traced_sessions.update()
    .where(traced_sessions.c.id == sa.bindparam("row"))
    .values(version=traced_sessions.c.version + 1)
)
_OF_TRACE = (
    traces.c.organisation == sa.bindparam("owner"),
    traces.c.trace_id == sa.bindparam("trace"),
)


def lock(conn: Connection, organisation: str) -> None:
    """Be the only writer of an organisation's spans. A trace may move between any two sessions."""
    tombstones.hold_off_deleting(conn, organisation)
    lock_name(conn, f"spans of {organisation}")


def homes(conn: Connection, organisation: str, trace_ids: Collection[str]) -> dict[str, str]:
    """Return the session that each of these traces is kept under, if it is known."""
    return dict(conn.execute(_HOMES, {"organisation": organisation, "ids": list(trace_ids)}).all())


def find(conn: Connection, organisation: str, session_ids: Iterable[str]) -> dict[str, Traced]:
    """Return those of these sessions that have had spans."""
    rows = conn.execute(_NAMED, {"organisation": organisation, "names": list(session_ids)})
    return {row.session_id: Traced(*row) for row in rows}


def due(conn: Connection, organisation: str, most: int) -> list[Traced]:
    """Return the sessions that have been due the longest."""
    values = {"organisation": organisation, "now": now(), "most": most}
    return [Traced(*row) for row in conn.execute(_DUE, values)]


def organisations_with_due(conn: Connection) -> Sequence[str]:
    """Return the organisations that have a session which is due."""
    query = sa.select(traced_sessions.c.organisation).where(_IS_DUE).distinct()
    return conn.scalars(query, {"now": now()}).all()


def of_session(conn: Connection, traced: Traced) -> dict[str, StoredTrace]:
    """Return a session's traces by their ids."""
    query = sa.select(*traces.c["trace_id", "arrived_at", "scored_spans"])
    rows = conn.execute(query.where(traces.c.traced_row == traced.id))
    return {row.trace_id: StoredTrace(row.arrived_at, row.scored_spans) for row in rows}


def digests(conn: Connection, some: Iterable[Traced]) -> defaultdict[int, list[Any]]:
    """Return, by each session's row, the digests of its chunks in order."""
    query = sa.select(*span_chunks.c["traced_row", "span_digests", "message_digests"])
    query = query.where(span_chunks.c.traced_row.in_([traced.id for traced in some]))
    found = defaultdict(list)
    for row in conn.execute(query.order_by(span_chunks.c.id)):
        found[row.traced_row].append(row)
    return found


def contents(conn: Connection, traced: Traced) -> Sequence[bytes]:
    """Return the contents of a session's chunks in order."""
    query = sa.select(span_chunks.c.content).filter_by(traced_row=traced.id)
    return conn.scalars(query.order_by(span_chunks.c.id)).all()


def add(conn: Connection, organisation: str, additions: Sequence[Addition]) -> None:
    """Add at most one chunk to each session. A trace that was kept under another moves here."""
    if not additions:
        return
    arrival = {"organisation": organisation, "arrived_at": now()}
    upsert, old = insert(conn, traced_sessions), traced_sessions.c
    new = upsert.excluded
    changes = {"version": old.version + 1, "size": old.size + new["size"]}
    changes |= {"growing": old.growing | new.growing}
    changes |= {"arrived_at": new.arrived_at, "due_at": new.due_at}
    statement = upsert.on_conflict_do_update(
        index_elements=["organisation", "session_id"], set_=changes
    )
    values = [
        arrival
        | {"session_id": each.session_id, "version": 1, "size": each.chunk.size}
        | {"due_at": each.due_at, "growing": each.has_agent}
        for each in additions
    ]
    statement_with_rows = statement.returning(old.session_id, old.id)
    rows: dict[str, int] = dict(conn.execute(statement_with_rows, values).all())
    chunks = [_chunk_values(rows[each.session_id], each.chunk) for each in additions]
    conn.execute(span_chunks.insert(), chunks)
    upsert = insert(conn, traces)
    statement = upsert.on_conflict_do_update(
        index_elements=list(traces.primary_key),
        set_={name: upsert.excluded[name] for name in ("traced_row", "arrived_at")},
    )
    values = [
        arrival | {"trace_id": trace_id, "traced_row": rows[each.session_id], "scored_spans": []}
        for each in additions
        for trace_id in each.trace_ids
    ]
    conn.execute(statement, values)


def _chunk_values(traced_row: int, chunk: Chunk) -> dict[str, Any]:
    names = "span_digests", "message_digests", "content"
    return {"traced_row": traced_row} | {name: getattr(chunk, name) for name in names}


def update(conn: Connection, traced: Traced, **changes: Any) -> None:
    """Change a session's columns."""
    conn.execute(_UPDATE, changes | {"row": traced.id})


def note_scored(conn: Connection, organisation: str, spans: Mapping[str, list[str]]) -> None:
    """Record which spans of these traces have been scored."""
    values = [{"owner": organisation, "trace": t, "scored_spans": ids} for t, ids in spans.items()]
    if values:
        conn.execute(traces.update().where(*_OF_TRACE), values)


def replace_chunks(conn: Connection, traced: Traced, chunk: Chunk | None) -> None:
    """Make one chunk, or nothing, all the spans that a session has."""
    conn.execute(span_chunks.delete().filter_by(traced_row=traced.id))
    if chunk:
        conn.execute(span_chunks.insert(), _chunk_values(traced.id, chunk))
    update(conn, traced, size=chunk.size if chunk else 0)


def drop_traces(conn: Connection, organisation: str, trace_ids: Collection[str]) -> None:
    """Forget these traces. Their spans must be taken out of their chunks too."""
    if trace_ids:
        values = [{"owner": organisation, "trace": trace_id} for trace_id in trace_ids]
        conn.execute(traces.delete().where(*_OF_TRACE), values)


def drop(conn: Connection, some: Collection[Traced]) -> None:
    """Delete sessions' spans and traces."""
    if rows := [traced.id for traced in some]:
        for table in span_chunks, traces:
            conn.execute(table.delete().where(table.c.traced_row.in_(rows)))
        conn.execute(traced_sessions.delete().where(traced_sessions.c.id.in_(rows)))


def expire(conn: Connection, arrived_before: datetime) -> int:
    """Delete the spans of some old sessions of one organisation, and return how many were old."""
    column = traced_sessions.c
    is_old = sa.text("size > 0"), column.arrived_at < arrived_before, column.due_at.is_(None)
    if not (organisation := conn.scalar(sa.select(column.organisation).where(*is_old).limit(1))):
        return 0
    lock(conn, organisation)
    query = _ALL.where(*is_old).limit(_EXPIRED_AT_ONCE)
    old = conn.execute(query, {"organisation": organisation}).all()
    for row in old:
        replace_chunks(conn, Traced(*row), None)
    return len(old)
