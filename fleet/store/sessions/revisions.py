"""Revisions: each is one content of a session.

It is a document, or else a range of the session's flat events together with what its spans make.
"""

import json
from dataclasses import fields, replace

import sqlalchemy as sa

from fleet.core.clock import now
from fleet.core.traits import IndexedTraits
from fleet.records.batches import compress
from fleet.records.sessions import Extent, Revision, StoredSession
from fleet.store.database import Connection
from fleet.store.sessions import attributes, batches, masking
from fleet.store.statements import upsert
from fleet.store.tables import documents, evaluations, jobs, revisions
from sandbox.sessions.merging import merged
from sandbox.sessions.model import Session, json_bytes, time_text
from sandbox.sessions.parse import session_from_flat_events
from sandbox.sessions.views.turns import end_of

_EXTENT = [field.name for field in fields(Extent)]
_FACTS = "id", "revision", "organisation", "has_spans", "session_row", "event_count", "arrived_at"
_GET = sa.select(*revisions.c[*_FACTS, *_EXTENT]).filter_by(id=sa.bindparam("row"))
_FIND = sa.select(revisions.c.id).filter_by(
    session_row=sa.bindparam("session_row"), revision=sa.bindparam("revision")
)
_ADD = revisions.insert().returning(revisions.c.id)
_UPDATE = revisions.update().filter_by(id=sa.bindparam("row"))


def get(conn: Connection, row: int | None) -> Revision | None:
    """Return the revision in this row."""
    if row is None or not (found := conn.execute(_GET, {"row": row}).first()):
        return None
    return Revision(*found[:7], Extent(*found[7:]) if found.through else None)  # type: ignore[call-arg]


def find(conn: Connection, session: StoredSession, name: str) -> int | None:
    """Return the row of the session's revision that has this name."""
    return conn.execute(_FIND, {"session_row": session.id, "revision": name}).scalar()


def find_or_add(
    conn: Connection,
    session: StoredSession,
    name: str,
    event_count: int,
    indexed: dict[str, str],
    traits: IndexedTraits,
) -> int:
    """Return the row of a revision, whose content `keep_document` or `point_at` then gives.

    `indexed` has those of its attributes that filters can find.
    """
    if row := find(conn, session, name):
        attributes.replace_traits(conn, session.organisation, (session.id, row), traits)
        return row
    owner = {"organisation": session.organisation, "session_row": session.id}
    values = owner | {"revision": name, "event_count": event_count, "arrived_at": now()}
    row = int(conn.execute(_ADD, values).scalar_one())
    attributes.put(conn, session.organisation, (session.id, row), indexed, traits)
    return row


def keep_document(conn: Connection, row: int, compressed: bytes) -> None:
    """Store a revision's document. If it is there already, its retention starts anew."""
    statement = upsert(conn, documents, "content", "arrived_at")
    conn.execute(statement, {"revision_row": row, "content": compressed, "arrived_at": now()})


def keep_spans(conn: Connection, row: int, head: Session, pieces: list[int]) -> None:
    """Say which batches a revision's spans make. `head` is the rest of what they show."""
    content = b'{"head":%b,"batches":%b}' % (head.to_json(), json_bytes(pieces))
    conn.execute(_UPDATE, {"row": row, "has_spans": True})
    keep_document(conn, row, compress(content))


def spans_part(conn: Connection, revision: Revision) -> Session | None:
    """Return what a revision's spans make, or None unless all of that is still stored."""
    if not (revision.has_spans and (stored := batches.document_at(conn, revision.row))):
        return None
    fields = json.loads(stored)
    events = batches.events_of_pieces(conn, revision.session_row, fields["batches"])
    head = Session.from_json(json_bytes(fields["head"]))
    return None if events is None else replace(head, events=events)


def drop_earlier_spans(conn: Connection, session: StoredSession) -> None:
    """Forget what spans made in a session's earlier revisions, except those that a job needs."""
    needed = sa.select(evaluations.c.revision_row).join(jobs)
    needed = needed.where(jobs.c.session_row == session.id, jobs.c.finished_at.is_(None))
    earlier = sa.select(revisions.c.id).filter_by(session_row=session.id, has_spans=True)
    earlier = earlier.where(revisions.c.id != (session.revision_row or 0))
    earlier = earlier.where(revisions.c.id.not_in(needed))
    conn.execute(documents.delete().where(documents.c.revision_row.in_(earlier)))


def point_at(conn: Connection, row: int, extent: Extent) -> None:
    """Say which events a revision is made of."""
    conn.execute(_UPDATE, vars(extent) | {"row": row})


def session_within(conn: Connection, session_row: int, extent: Extent) -> Session | None:
    """Put together the events of an extent. It decodes them, so keep it out of any write."""
    through = time_text(extent.through)
    stored = batches.events_between(conn, session_row, extent.first_batch, extent.last_batch)
    if not (events := [event for event in stored if event.ts <= through]):
        return None
    session = session_from_flat_events(events)
    begun_as = batches.document_among(conn, session_row, extent.first_batch)
    if begun_as and (document := batches.document_at(conn, begun_as)):
        beginning = Session.from_json(document)
        return replace(
            session,
            ended_at=end_of(session.events, beginning.ended_at if beginning.timed else None),
            attributes=beginning.attributes | session.attributes,
            unrecorded=beginning.unrecorded,
            how_to_record=beginning.how_to_record | session.how_to_record,
        )
    return session


def joined(flat: Session | None, traced: Session | None) -> Session | None:
    """Return the session that flat events and spans make together. Either may be absent."""
    return merged(flat, traced) if flat and traced else flat or traced


def content(conn: Connection, row: int | None) -> Session | None:
    """Return a revision's session, or None unless all of it is still stored."""
    if (revision := get(conn, row)) and (revision.extent or revision.has_spans):
        extent = revision.extent
        flat = session_within(conn, revision.session_row, extent) if extent else None
        session = joined(flat, spans_part(conn, revision))
        if session and len(session.events) == revision.event_count:
            return masking.in_one_form(conn, revision.organisation, session)
        if revision.has_spans:
            return None
    stored = batches.document_at(conn, row)
    return Session.from_json(stored) if stored else None


def document(conn: Connection, row: int | None) -> bytes | None:
    """Return the same as JSON."""
    if (revision := get(conn, row)) and not (revision.extent or revision.has_spans):
        return batches.document_at(conn, row)
    session = content(conn, row)
    return session.to_json() if session else None
