"""Finds the session of feedback that names only a trace or a response, in any order of arrival.

Such feedback is stored without a session, and is due whenever its span may have found one.
Spans can move between sessions until they are scored, so only scored spans count.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import batched
from typing import Any

import sqlalchemy as sa

from fleet.core import limits
from fleet.core.clock import now
from fleet.records.span_chunks import unpack
from fleet.store.database import Connection
from fleet.store.feedback.feedback import Row, lock, note_change, put
from fleet.store.sessions import tombstones, traces
from fleet.store.sessions.tombstones import Tombstone
from fleet.store.statements import insert
from fleet.store.tables import feedback, responses, traced_sessions
from fleet.store.tables import traces as traces_table
from sandbox.sessions.model import digest_of
from sandbox.sessions.spans.records.record import Record

_AT_ONCE = 100
_SPANS_OF_A_RESPONSE = 10
_IS_DUE = sa.text("is_due")
_WITH_DUE = sa.select(feedback.c.organisation).where(_IS_DUE).distinct()
_UNPLACED = feedback.c.organisation == sa.bindparam("owner"), feedback.c.session_id.is_(None)
_OF_TRACES = (
    responses.c.organisation == sa.bindparam("owner"),
    responses.c.trace_id.in_(sa.bindparam("traces")),
)
_FORGET_RESPONSE = responses.delete().filter_by(
    organisation=sa.bindparam("owner"),
    trace_id=sa.bindparam("trace"),
    response_hash=sa.bindparam("hash"),
)
_HAS_UNPLACED = sa.select(feedback.c.id).where(*_UNPLACED).limit(1)
_MAKE_DUE = [
    feedback.update().where(*_UNPLACED, is_about).values(is_due=True)
    for is_about in (
        feedback.c.trace_id.in_(sa.bindparam("traces")),
        feedback.c.response_hash.in_(sa.select(responses.c.response_hash).where(*_OF_TRACES)),
    )
]


def hash_of(response_id: str) -> str:
    """Return what a response's id is stored as, so that it may be of any length."""
    return digest_of(response_id)[:32]


def note_responses(conn: Connection, organisation: str, records: Iterable[Record]) -> None:
    """Remember the span of each response that has an id."""
    values = [
        {"organisation": organisation, "trace_id": each.trace_id, "span_id": each.span_id}
        | {"response_hash": hash_of(each.response_id)}
        for each in records
        if each.response_id
    ]
    if values:
        conn.execute(insert(conn, responses).on_conflict_do_nothing(), values)


def add(conn: Connection, organisation: str, rows: Sequence[Row]) -> None:
    """Store the rows that OpenTelemetry's events make, of which some name no session."""
    traces.lock(conn, organisation)
    lock(conn, organisation)
    put(conn, organisation, [row for row in rows if row["session_id"]], by_time=True)
    if unplaced := [row | {"is_due": True} for row in rows if not row["session_id"]]:
        conn.execute(feedback.insert(), unplaced)


def note_traces(conn: Connection, organisation: str, trace_ids: Collection[str]) -> None:
    """Make the feedback about these traces due. The caller holds `traces.lock`."""
    if trace_ids and conn.scalar(_HAS_UNPLACED, {"owner": organisation}):
        for some in batched(trace_ids, 1000):
            for statement in _MAKE_DUE:
                conn.execute(statement, {"owner": organisation, "traces": some})


def follow_move(
    conn: Connection,
    organisation: str,
    session_id: str,
    trace_ids: Collection[str],
    was_a_stand_in: bool,
) -> None:
    """Have feedback placed again, because spans of these traces have left a session.

    If the session's id was a trace's, and stood in for another, all of its feedback follows that.
    """
    own = feedback.update().filter_by(organisation=organisation, session_id=session_id)
    changes = {"session_id": None, "is_due": True, "may_be_waiting": True}
    moved = sum(
        conn.execute(own.where(feedback.c.trace_id.in_(some)).values(changes)).rowcount
        for some in batched(trace_ids, 1000)
    )
    if was_a_stand_in:
        moved += conn.execute(own.values(changes | {"trace_id": session_id})).rowcount
    conn.execute(own.values(may_be_waiting=True))  # The session may be gone now.
    if moved:
        note_change(conn, organisation, [session_id])


def forget_traces(
    conn: Connection, organisation: str, trace_ids: Collection[str], new: Mapping[str, Tombstone]
) -> None:
    """Leave only tombstones of the responses in deleted spans, which have these `new` tombstones.

    The feedback that waited for those spans is then due, and `place_due` drops it.
    """
    note_traces(conn, organisation, trace_ids)
    for some in batched(trace_ids, 1000):
        own = {"owner": organisation, "traces": some}
        left = traces.homes(conn, organisation, some)
        gone = [
            {"owner": organisation, "trace": row.trace_id, "hash": row.response_hash}
            for row in conn.execute(responses.select().where(*_OF_TRACES), own)
            if row.trace_id not in left or tombstones.of_span(row.trace_id, row.span_id) in new
        ]
        if gone:
            conn.execute(_FORGET_RESPONSE, gone)
            names = (tombstones.of_response(each["hash"]) for each in gone)
            tombstones.add(conn, organisation, dict.fromkeys(names, Tombstone(now())))


def organisations_with_due(conn: Connection) -> Sequence[str]:
    """Return the organisations that have feedback whose session may be found now."""
    return conn.scalars(_WITH_DUE).all()


def place_due(conn: Connection, organisation: str) -> tuple[int, int]:
    """Look for the sessions of some due feedback. Count what was read, and what was dropped."""
    traces.lock(conn, organisation)
    lock(conn, organisation)
    query = feedback.select().filter_by(organisation=organisation).where(_IS_DUE)
    due = conn.execute(query.order_by(feedback.c.id).limit(_AT_ONCE)).all()
    if not due:
        return 0, 0
    placed, dropped = dict[int, Row](), list[int]()
    for row in due:
        if _is_about_the_deleted(conn, row):
            dropped.append(row.id)
        elif session_id := _session_of(conn, row):
            columns = {name: value for name, value in row._asdict().items() if name != "id"}
            placed[row.id] = columns | {"session_id": session_id, "is_due": False}
    conn.execute(feedback.delete().where(feedback.c.id.in_([*placed, *dropped])))
    looked_at = feedback.c.id.in_([row.id for row in due])
    conn.execute(feedback.update().where(looked_at).values(is_due=False))
    put(conn, organisation, list(placed.values()), by_time=True)
    return len(due), len(dropped)


def _is_about_the_deleted(conn: Connection, row: Any) -> bool:
    trace_id, part = row.trace_id or "", tombstones.of_part(row.trace_id or "")
    names = [trace_id, tombstones.of_span(trace_id, row.span_id or ""), part]
    names.append(tombstones.of_response(row.response_hash or ""))
    found = tombstones.find(conn, row.organisation, names)
    if turns := found.pop(part, None):
        # The rest of a deleted turn is never stored, and so has no tombstones of its own.
        is_unknown = not traces.homes(conn, row.organisation, [trace_id])
        return bool(found) or (is_unknown and (turns.in_turn or not row.span_id))
    return bool(found)


def _session_of(conn: Connection, row: Any) -> str | None:
    """Go by the response if there is one, since the event may lie in a judge's own trace."""
    if row.response_hash:
        own = sa.select(*responses.c["trace_id", "span_id"]).filter_by(
            organisation=row.organisation
        )
        named = own.filter_by(response_hash=row.response_hash)
        if row.trace_id and (span := conn.execute(named.filter_by(trace_id=row.trace_id)).first()):
            return _session_of_span(conn, row.organisation, *span)
        if spans := conn.execute(named.limit(_SPANS_OF_A_RESPONSE)).all():
            found = {_session_of_span(conn, row.organisation, *span) for span in spans}
            return found.pop() if len(found) == 1 else None
        if row.trace_id and conn.execute(own.filter_by(trace_id=row.trace_id).limit(1)).first():
            return None  # This trace has only other responses.
    if not row.trace_id:
        return None
    return _session_of_span(conn, row.organisation, row.trace_id, row.span_id)


def _session_of_span(
    conn: Connection, organisation: str, trace_id: str, span_id: str | None
) -> str | None:
    """Return the one session that a span belongs to, or None if that is not certain yet."""
    query = sa.select(traced_sessions.c.session_id, traces_table.c.scored_spans)
    query = query.join_from(traces_table, traced_sessions)
    own = traces_table.c.organisation == organisation, traces_table.c.trace_id == trace_id
    homes = dict(conn.execute(query.where(*own)).all())
    if holding := [name for name, scored in homes.items() if span_id in scored]:
        return holding[0] if len(holding) == 1 else None
    if len(homes) != 1:
        return None
    [(name, scored)] = homes.items()
    traced = traces.find(conn, organisation, [name])[name]
    if not traced.size:  # Retention or a document has taken its spans.
        return str(name)
    if not scored or traced.size > limits.TRACED_SESSION_BYTES:
        return None
    # Until its root has come, a trace may go on with another conversation that has this span.
    trace = unpack(traces.contents(conn, traced)).get(trace_id)
    is_whole = not trace or (trace.root and len(trace.by_session()) == 1)
    return name if is_whole or not span_id else None
