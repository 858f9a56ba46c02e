"""A session's events, stored once, in compressed batches that never change."""

import json
import zlib
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import batched
from typing import Any

import sqlalchemy as sa

from fleet.core.clock import now
from fleet.records.batches import Batch
from fleet.records.sessions import StoredSession
from fleet.store.database import Connection
from fleet.store.tables import documents, sessions
from fleet.store.tables import event_batches as batches
from sandbox.sessions.model import Event, Session, time_text
from sandbox.sessions.parse import FlatEvent

REPLACED = ""  # the name of a piece that is kept only for the jobs that still need it
_WAS_SENT = batches.c.piece.is_(None)
_ADD = batches.insert().returning(batches.c.id)
_DOCUMENT = sa.select(documents.c.content).filter_by(revision_row=sa.bindparam("row"))
_OVERLAPPING = sa.select(batches.c.id, batches.c.fingerprints).where(
    batches.c.session_row == sa.bindparam("session"),
    _WAS_SENT,
    batches.c.last_ts >= sa.bindparam("since"),
    batches.c.first_ts <= sa.bindparam("until"),
    batches.c.id + 0 >= sa.bindparam("first"),  # The `+` keeps the planners on the index of times.
)
_SENT_BETWEEN = (
    sa.select(batches.c.id)
    .filter_by(session_row=sa.bindparam("session"))
    .where(batches.c.id.between(sa.bindparam("first"), sa.bindparam("last")), _WAS_SENT)
    .order_by(batches.c.id)
)
# What `unpacked` needs to know of a batch.
INDEX = sa.select(
    *batches.c["id", "revision_row", "first_ts", "piece"],
    *sessions.c["session_id", "agent_id", "environment"],
).join_from(batches, sessions)
_WITH_CONTENT = (
    INDEX.add_columns(batches.c.content)
    .where(batches.c.id.in_(sa.bindparam("numbers")))
    .order_by(batches.c.id)
)
# A document replaces the batches before it, and what spans make is replaced piece by piece.
IS_CURRENT = sa.and_(
    batches.c.id + 0 >= sessions.c.first_batch, batches.c.piece.is_distinct_from(REPLACED)
)


def tagged(kind: str, names: Sequence[str]) -> sa.ColumnElement[bool]:
    """Match the batches that have any of these types (t), agents (a) or environments (e)."""
    return sa.or_(*(batches.c.tags.contains(f"\n{kind}:{n}\n", autoescape=True) for n in names))


def add(conn: Connection, session: StoredSession, batch: Batch) -> int:
    """Store a batch, and return its number."""
    owner = {"organisation": session.organisation, "session_row": session.id, "arrived_at": now()}
    return int(conn.execute(_ADD, owner | vars(batch)).scalar_one())


def drop_document(conn: Connection, session: StoredSession) -> None:
    """Take the one batch of a session that came as a document out of the listings."""
    own = batches.c.session_row == session.id, batches.c.id >= session.first_batch
    conn.execute(batches.delete().where(*own, _WAS_SENT))


def pieces_of(conn: Connection, session: StoredSession) -> dict[str, int]:
    """Return the numbers of the batches that a session's spans make now, by their names."""
    if not session.span_event_count:
        return {}
    query = sa.select(batches.c.piece, batches.c.id).filter_by(session_row=session.id)
    return dict(conn.execute(query.where(batches.c.piece != REPLACED)).all())


def mark_replaced(conn: Connection, numbers: Sequence[int]) -> None:
    """Take pieces out of the listings."""
    if numbers:
        statement = batches.update().where(batches.c.id == sa.bindparam("row"))
        conn.execute(statement.values(piece=REPLACED), [{"row": number} for number in numbers])


def drop_replaced(conn: Connection, session: StoredSession) -> None:
    """Delete a session's replaced pieces."""
    conn.execute(batches.delete().filter_by(session_row=session.id, piece=REPLACED))


def events_of_pieces(
    conn: Connection, session_row: int, numbers: Sequence[int]
) -> list[Event] | None:
    """Return the events of these pieces in this order, or None unless all are still stored."""
    query = sa.select(batches.c.id, batches.c.content).filter_by(session_row=session_row)
    stored = dict(conn.execute(query.where(~_WAS_SENT)).all())
    if not stored.keys() >= set(numbers):
        return None
    # One array is decoded far more quickly than many.
    rows = json.loads(b"[%b]" % b",".join(zlib.decompress(stored[n])[1:-1] for n in numbers))
    return [Event(number, *row) for number, row in enumerate(rows, 1)]


def fingerprints_after(conn: Connection, session: StoredSession, time: datetime) -> Iterator[bytes]:
    """Give the fingerprints of all the session's stored events that are dated after this time."""
    query = INDEX.where(batches.c.session_row == session.id, batches.c.last_ts > time)
    for batch in conn.execute(query).all():
        yield from (e.fingerprint() for e in unpacked(conn, batch) if e.ts > time_text(time))


def fingerprints_around(
    conn: Connection, session: StoredSession, batch: Batch
) -> dict[int, bytes | None]:
    """Return the fingerprints of the stored batches that may share an event with this one.

    Equal events have equal times, so only batches of those times count. A document's batch, and
    one from an earlier release, has none until `add_fingerprints` has been called.
    """
    span = {"since": batch.first_ts, "until": batch.last_ts}
    values = span | {"session": session.id, "first": session.first_batch}
    return dict(conn.execute(_OVERLAPPING, values).all())


def work_out_fingerprints(conn: Connection, numbers: Sequence[int]) -> dict[int, bytes]:
    """Unpack these batches, and return their fingerprints."""
    return {
        row.id: b"".join(event.fingerprint() for event in unpacked(conn, row))
        for row in conn.execute(INDEX.where(batches.c.id.in_(numbers))).all()
    }


def add_fingerprints(conn: Connection, by_batch: dict[int, bytes]) -> None:
    """Store what `work_out_fingerprints` gave."""
    for number, fingerprints in by_batch.items():
        conn.execute(batches.update().filter_by(id=number).values(fingerprints=fingerprints))


def document_at(conn: Connection, revision_row: int | None) -> bytes | None:
    """Return a revision's own document, if it has one and retention has not taken it."""
    content = conn.scalar(_DOCUMENT, {"row": revision_row})
    return zlib.decompress(content) if content else None


def unpacked(conn: Connection, batch: Any) -> list[FlatEvent]:
    """Return the events of a row of `INDEX`. Those of a session without times get its arrival."""
    if batch.revision_row is None:
        content = conn.scalar(sa.select(batches.c.content).filter_by(id=batch.id))
        if batch.piece is None or content is None:
            return _events_in(batch.session_id, content)
        return [
            FlatEvent(batch.session_id, agent or batch.agent_id, batch.environment, *event)
            for *event, agent in json.loads(zlib.decompress(content))
        ]
    if not (document := document_at(conn, batch.revision_row)):
        return []
    whole = Session.from_json(document)
    arrival = None if whole.timed else time_text(batch.first_ts)
    return [
        FlatEvent(whole.session_id, whole.agent_of(e), whole.environment, arrival or e.ts, *e[2:4])
        for e in whole.events
    ]


def _events_in(session_id: str, content: bytes | None) -> list[FlatEvent]:
    rows = json.loads(zlib.decompress(content)) if content else []
    return [FlatEvent(session_id, *rest) for rest in rows]


def events_between(
    conn: Connection, session_row: int, first: int, last: int, types: Sequence[str] = ()
) -> Iterator[FlatEvent]:
    """Give the events that were sent in the batches from `first` to `last`, as they came."""
    query = _SENT_BETWEEN.where(tagged("t", types)) if types else _SENT_BETWEEN
    numbers = conn.scalars(query, {"session": session_row, "first": first, "last": last}).all()
    for some in batched(numbers, 100):
        for row in conn.execute(_WITH_CONTENT, {"numbers": some}).all():
            events = _events_in(row.session_id, row.content) if row.content else unpacked(conn, row)
            yield from (event for event in events if not types or event.event_type in types)


def document_among(conn: Connection, session_row: int, first: int) -> int | None:
    """Return the revision of the document with which a session's events begin, if they do."""
    query = sa.select(batches.c.revision_row).filter_by(session_row=session_row)
    row: int | None = conn.scalar(
        query.where(batches.c.id >= first, _WAS_SENT).order_by(batches.c.id).limit(1)
    )
    return row


def has_later_one_within(
    conn: Connection, session: StoredSession, after: int, through: datetime
) -> bool:
    """Tell whether a batch after this one has an event that is dated `through` or earlier."""
    later = batches.c.session_row == session.id, batches.c.id.between(after + 1, session.last_batch)
    return bool(
        conn.scalar(sa.select(sa.exists().where(*later, _WAS_SENT, batches.c.first_ts <= through)))
    )
