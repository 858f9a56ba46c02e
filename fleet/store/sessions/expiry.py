"""Deleting old events, and remembering enough of them to know when all have been sent again."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa

from fleet.records.batches import Batch, split_fingerprints
from fleet.records.sessions import StoredSession
from fleet.store.database import Connection
from fleet.store.evals import jobs
from fleet.store.sessions import batches, revisions, sessions, traces
from fleet.store.tables import documents, event_batches, expired_batches
from fleet.store.tables import revisions as revisions_table
from fleet.store.tables import sessions as sessions_table
from sandbox.sessions.parse import FINGERPRINT_BYTES, FlatEvent

_AT_ONCE = 20


def expire_batches(conn: Connection, arrived_before: datetime) -> int:
    """Delete some old batches, but none of a session that is growing, due or being scored."""
    owner = sessions_table.c
    is_replaced = event_batches.c.id < owner.first_batch
    is_due = sa.or_(owner.due_at.is_not(None), owner.awaits_job, traces.HAS_WAITING_SPANS)
    is_idle = sa.and_(owner.arrived_at < arrived_before, ~is_due)
    old = batches.INDEX.add_columns(*event_batches.c["session_row", "last_ts", "fingerprints"])
    old = old.where(event_batches.c.arrived_at < arrived_before, sa.or_(is_replaced, is_idle))
    found = conn.execute(old.where(~jobs.any_unfinished(owner.id)).limit(_AT_ONCE)).all()
    deleted = 0
    for batch in sorted(found, key=lambda batch: batch.session_id):
        session = sessions.lock(conn, batch.session_row)
        if session and batch.id < session.first_batch:
            deleted += conn.execute(event_batches.delete().filter_by(id=batch.id)).rowcount
        elif session and session.arrived_at < arrived_before and not session.is_due:
            deleted += _expire(conn, session, batch)
    return deleted


def _expire(conn: Connection, session: StoredSession, batch: Any) -> int:
    if batch.piece is not None:
        count = 0  # The ids of the spans that made it are kept with their traces.
    elif batch.fingerprints is not None:
        count = len(batch.fingerprints) // FINGERPRINT_BYTES
    elif document := revisions.get(conn, batch.revision_row):
        count = document.event_count
    else:
        count = len(batches.unpacked(conn, batch))
    if not conn.execute(event_batches.delete().filter_by(id=batch.id)).rowcount:
        return 0
    kept = {name: getattr(batch, name) for name in ("first_ts", "last_ts", "fingerprints")}
    if count:
        conn.execute(expired_batches.insert(), kept | {"session_row": session.id, "events": count})
    if not session.expired:
        # Its ends go with its events, so how far it was scored has to be kept by other means.
        revision = revisions.get(conn, session.revision_row)
        through = revision.extent.through if revision and revision.extent else None
        known = filter(None, (through, session.released_through))
        sessions.update(conn, session, expired=True, released_through=max(known, default=None))
    return 1


def expire_documents(conn: Connection, arrived_before: datetime) -> int:
    """Delete some old documents that neither a batch nor a job still needs."""
    in_a_batch = sa.exists().where(
        event_batches.c.session_row == revisions_table.c.session_row,
        event_batches.c.revision_row == revisions_table.c.id,
    )
    old = sa.select(documents.c.revision_row).join(revisions_table)
    is_old = documents.c.arrived_at < arrived_before
    # A session keeps its current content for as long as anything goes on arriving for it.
    is_in_use = sa.exists().where(
        sessions_table.c.id == revisions_table.c.session_row,
        sessions_table.c.revision_row == revisions_table.c.id,
        ~sessions_table.c.expired,
    )
    has_job = jobs.any_unfinished(revisions_table.c.session_row)
    old = old.where(is_old, ~is_in_use, ~has_job, ~in_a_batch)
    rows = conn.scalars(old.limit(_AT_ONCE)).all()
    statement = documents.delete().where(documents.c.revision_row.in_(rows), is_old)
    return conn.execute(statement).rowcount if rows else 0


def strike_off(
    conn: Connection, session: StoredSession, batch: Batch, events: dict[bytes, FlatEvent]
) -> int:
    """Strike these events off the session's expired ones, and return how many of them were.

    Where no fingerprints were kept, any event within the batch's times is taken for one of them.
    """
    column = expired_batches.c
    query = expired_batches.select().filter_by(session_row=session.id)
    query = query.where(column.last_ts >= batch.first_ts, column.first_ts <= batch.last_ts)
    unclaimed = {key: datetime.fromisoformat(event.ts) for key, event in events.items()}
    for row in conn.execute(query.order_by(column.fingerprints.is_(None), column.id)).all():
        left = None
        if row.fingerprints is None:
            within = [key for key, ts in unclaimed.items() if row.first_ts <= ts <= row.last_ts]
            back = within[: row.events]
        else:
            expired = split_fingerprints(row.fingerprints)
            back = [key for key in expired if key in unclaimed]
            left = b"".join(key for key in expired if key not in unclaimed)
        for key in back:
            unclaimed.pop(key, None)
        if len(back) == row.events:
            conn.execute(expired_batches.delete().filter_by(id=row.id))
        elif back:
            changes = {"events": row.events - len(back), "fingerprints": left}
            conn.execute(expired_batches.update().filter_by(id=row.id).values(changes))
    return len(events) - len(unclaimed)


def fingerprints_after(conn: Connection, session: StoredSession, time: datetime) -> list[bytes]:
    """Return the fingerprints of the session's expired batches that end after this time."""
    query = sa.select(expired_batches.c.fingerprints).filter_by(session_row=session.id)
    found = conn.scalars(query.where(expired_batches.c.last_ts > time))
    return [each for joined in found for each in split_fingerprints(joined or b"")]


def lacks_events(conn: Connection, session: StoredSession) -> bool:
    """Tell whether some expired event of the session has not been sent again."""
    query = sa.select(expired_batches.c.id).filter_by(session_row=session.id)
    return conn.scalar(query.limit(1)) is not None


def forget(conn: Connection, session: StoredSession) -> None:
    """Forget a session's expired events, because a document has replaced them."""
    conn.execute(expired_batches.delete().filter_by(session_row=session.id))
