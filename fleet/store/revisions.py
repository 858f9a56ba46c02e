"""Revisions: each is one content of a session, as a document or as a range of its events."""

from dataclasses import dataclass, fields, replace
from datetime import datetime

import sqlalchemy as sa

from fleet.core.clock import now
from fleet.store import attributes, batches
from fleet.store.database import Connection, insert
from fleet.store.sessions import StoredSession
from fleet.store.tables import documents, evaluations, jobs, revisions
from sandbox.sessions.model import Session, time_text
from sandbox.sessions.parse import session_from_flat_events


@dataclass(frozen=True)
class Extent:
    """The events in a session's batches from `first_batch` to `last_batch`, up to a time."""

    first_batch: int
    last_batch: int
    through: datetime


@dataclass(frozen=True)
class Revision:
    """`extent` is None for one that only ever came as a document."""

    row: int
    session_row: int
    event_count: int
    arrived_at: datetime
    extent: Extent | None


_EXTENT = [field.name for field in fields(Extent)]
_GET = sa.select(*revisions.c["id", "session_row", "event_count", "arrived_at", *_EXTENT])
_GET = _GET.filter_by(id=sa.bindparam("row"))
_FIND = sa.select(revisions.c.id).filter_by(
    session_row=sa.bindparam("session_row"), revision=sa.bindparam("revision")
)
_ADD = revisions.insert().returning(revisions.c.id)


def get(conn: Connection, row: int | None) -> Revision | None:
    """Return the revision in this row."""
    if not (found := conn.execute(_GET, {"row": row}).first()):
        return None
    return Revision(*found[:4], Extent(*found[4:]) if found.through else None)  # type: ignore[call-arg]


def find(conn: Connection, session: StoredSession, name: str) -> int | None:
    """Return the row of the session's revision that has this name."""
    return conn.execute(_FIND, {"session_row": session.id, "revision": name}).scalar()


def add(
    conn: Connection, session: StoredSession, name: str, event_count: int, indexed: dict[str, str]
) -> int:
    """Add a revision, whose content `keep_document` or `point_at` then gives.

    `indexed` has those of its attributes that filters can find.
    """
    owner = {"organisation": session.organisation, "session_row": session.id}
    values = owner | {"revision": name, "event_count": event_count, "arrived_at": now()}
    row = int(conn.execute(_ADD, values | {"indexed": True}).scalar_one())
    attributes.put(conn, session.id, row, indexed)
    return row


def keep_document(conn: Connection, row: int, compressed: bytes) -> None:
    """Store a revision's document. If it is there already, its retention starts anew."""
    statement = insert(conn, documents).on_conflict_do_update(
        index_elements=["revision_row"], set_={"arrived_at": now()}
    )
    conn.execute(statement, {"revision_row": row, "content": compressed, "arrived_at": now()})


def drop_replaced_documents(conn: Connection, session: StoredSession) -> None:
    """Delete the documents of a session's earlier revisions, except those that a job needs."""
    needed = sa.select(evaluations.c.revision_row).join(jobs)
    needed = needed.where(jobs.c.session_row == session.id, jobs.c.finished_at.is_(None))
    earlier = sa.select(revisions.c.id).filter_by(session_row=session.id)
    earlier = earlier.where(revisions.c.id != session.revision_row, revisions.c.id.not_in(needed))
    conn.execute(documents.delete().where(documents.c.revision_row.in_(earlier)))


def point_at(conn: Connection, row: int, extent: Extent) -> None:
    """Say which events a revision is made of."""
    conn.execute(
        revisions.update().where(revisions.c.id == sa.bindparam("row")),
        {"row": row, **vars(extent)},
    )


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
            attributes=beginning.attributes | session.attributes,
            unrecorded=beginning.unrecorded,
            how_to_record=beginning.how_to_record | session.how_to_record,
        )
    return session


def content(conn: Connection, row: int | None) -> Session | None:
    """Return a revision's session, or None unless all of it is still stored."""
    if (revision := get(conn, row)) and revision.extent:
        session = session_within(conn, revision.session_row, revision.extent)
        if session and len(session.events) == revision.event_count:
            return session
    stored = batches.document_at(conn, row)
    return Session.from_json(stored) if stored else None


def document(conn: Connection, row: int | None) -> bytes | None:
    """Return the same as JSON."""
    if (revision := get(conn, row)) and not revision.extent:
        return batches.document_at(conn, row)
    session = content(conn, row)
    return session.to_json() if session else None
