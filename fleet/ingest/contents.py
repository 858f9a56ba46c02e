"""What the due part of a session amounts to, and making that its current content."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from fleet.core.attributes import indexable, indexed_attributes
from fleet.core.traits import ALL_UNKNOWN, IndexedTraits, indexable_traits
from fleet.records.batches import Batch
from fleet.records.sessions import Extent, SessionFault, StoredSession
from fleet.store.database import Connection
from fleet.store.evals import jobs
from fleet.store.sessions import attributes, batches, revisions, sessions
from sandbox.limits import SESSION_BYTES
from sandbox.sessions.merging import merged
from sandbox.sessions.model import Session
from sandbox.sessions.spans.assemble import Assembled
from sandbox.sessions.views.traits import traits_of

# The most that a document spends on an event beyond what is stored of it: keys, ids and names.
_AROUND_AN_EVENT = 600


@dataclass(frozen=True)
class _SpanEvents:
    """The events that spans make, in pieces. Only the pieces that are new have a batch."""

    head: Session
    pieces: list[str]
    stored: dict[str, int]
    new: list[Batch]


@dataclass(frozen=True)
class Content:
    """One content of a session, made ready to store outside any transaction."""

    name: str
    event_count: int
    attributes: dict[str, str]
    traits: IndexedTraits
    facts: dict[str, Any] = field(default_factory=dict)  # the session's columns
    extent: Extent | None = None
    spans: _SpanEvents | None = None
    fault: SessionFault | None = None


def content_of(
    conn: Connection, session: StoredSession, through: datetime, spans: Assembled | None
) -> Content | None:
    """Join a session's flat events up to a time with what its spans make. None is no event."""
    span_count = sum(len(piece.events) for piece in spans.pieces) if spans else 0
    span_bytes = sum(len(piece.content) for piece in spans.pieces) if spans else 0
    size = session.event_bytes - session.span_bytes + span_bytes
    if size > SESSION_BYTES:
        return unscorable(conn, session, "session_too_large", span_count)
    extent = Extent(session.first_batch, session.last_batch, through)
    flat = revisions.session_within(conn, session.id, extent) if session.last_batch else None
    count = span_count + (len(flat.events) if flat else 0)
    may_be_too_large = size + (60 if spans else _AROUND_AN_EVENT) * (count + 50) > SESSION_BYTES
    whole = flat
    if spans and (flat or may_be_too_large):
        whole = merged(flat, spans.session()) if flat else spans.session()
    if whole and may_be_too_large and len(whole.to_json()) > SESSION_BYTES:
        return unscorable(conn, session, "session_too_large", span_count)
    counts = {"span_event_count": span_count, "span_bytes": span_bytes}
    if not spans:
        if not flat:
            return None
        facts = _facts(flat) | counts
        traits = indexable_traits(traits_of(flat))
        return Content(flat.revision(), count, indexed_attributes(flat), traits, facts, extent)
    events = _span_events(conn, session, spans)
    names = [spans.head.revision(), *events.pieces, flat.revision() if flat else ""]
    name = "sha256:" + hashlib.sha256(" ".join(names).encode()).hexdigest()
    head = whole or spans.head
    facts = _facts(head) | counts
    facts["last_end_at"] = max(
        filter(None, (session.last_end_at, facts.get("ended_at"))), default=None
    )
    traits = indexable_traits(traits_of(whole) if whole else spans.traits())
    indexed = indexable(head.attributes)
    return Content(name, count, indexed, traits, facts, extent if flat else None, events)


def unscorable(
    conn: Connection, session: StoredSession, fault: SessionFault, spans: int
) -> Content:
    """Return the content of a session that cannot be scored. More of it has another name."""
    flat_count = session.event_count - session.span_event_count
    name = f"{fault}:{session.first_batch}:{flat_count}" + (f":{spans}" if spans else "")
    indexed = attributes.current(conn, [session.id])[session.id]
    return Content(name, session.event_count, indexed, ALL_UNKNOWN, fault=fault)


def _facts(head: Session) -> dict[str, Any]:
    """Return the columns that a session takes from its content. One without times keeps its own."""
    facts: dict[str, Any] = {"agent_id": head.agent_id, "environment": head.environment}
    if head.timed:
        facts["started_at"] = datetime.fromisoformat(head.started_at)
        facts["ended_at"] = datetime.fromisoformat(head.ended_at)
    return facts


def _span_events(conn: Connection, session: StoredSession, spans: Assembled) -> _SpanEvents:
    head, stored = spans.head, batches.pieces_of(conn, session)
    # A batch is found by its agents and its environment, so those are part of its name.
    owner = hashlib.sha256(ascii((head.agent_id, head.environment)).encode()).hexdigest()[:8]
    pieces = {piece.digest + owner: piece for piece in spans.pieces}
    new = [Batch.of_piece(name, pieces[name], head) for name in pieces if name not in stored]
    return _SpanEvents(head, list(pieces), stored, new)


def adopt(
    conn: Connection, session: StoredSession, content: Content, **changes: Any
) -> StoredSession:
    """Make this a locked session's current content, and change these other columns too."""
    row = revisions.find_or_add(
        conn, session, content.name, content.event_count, content.attributes, content.traits
    )
    if content.extent:
        revisions.point_at(conn, row, content.extent)
    changes |= content.facts | {"revision_row": row, "fault": content.fault}
    if not content.fault:
        changes["expired"] = False
        changes["last_event_at"] = session.latest_event_at if session.last_batch else None
        for total, part in ("event_count", "span_event_count"), ("event_bytes", "span_bytes"):
            changes[total] = getattr(session, total) - getattr(session, part) + changes[part]
    replaced = []
    if spans := content.spans:
        numbers = spans.stored | {b.piece or "": batches.add(conn, session, b) for b in spans.new}
        revisions.keep_spans(conn, row, spans.head, [numbers[name] for name in spans.pieces])
        replaced = [numbers[name] for name in numbers.keys() - spans.pieces]
    elif session.span_event_count and not content.fault:
        replaced = list(batches.pieces_of(conn, session).values())
    had_spans = session.span_event_count
    session = sessions.update(conn, session, **changes)
    if had_spans and not content.fault:
        _drop_pieces(conn, session, replaced)
    return session


def withdraw(conn: Connection, session: StoredSession, **changes: Any) -> StoredSession:
    """Take from a locked session what its spans made, and change these other columns too."""
    if not session.span_event_count:
        return sessions.update(conn, session, **changes)
    pieces = list(batches.pieces_of(conn, session).values())
    counts = {
        "event_count": session.event_count - session.span_event_count,
        "event_bytes": session.event_bytes - session.span_bytes,
    }
    session = sessions.update(conn, session, **counts | changes, span_event_count=0, span_bytes=0)
    _drop_pieces(conn, session, pieces)
    return session


def _drop_pieces(conn: Connection, session: StoredSession, replaced: list[int]) -> None:
    """Take pieces out of a locked session, and delete what its spans made that no job needs.

    The spans can give any earlier content again.
    """
    batches.mark_replaced(conn, replaced)
    revisions.drop_earlier_spans(conn, session)
    if not jobs.of_session(conn, session):
        batches.drop_replaced(conn, session)
