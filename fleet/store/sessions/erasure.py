"""Deleting a session with all that was made of it, and deleting old results."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from fleet.core.filters.fields import Filter
from fleet.records.jobs import HOSTED, Lane
from fleet.records.sessions import StoredSession
from fleet.store import filters, tables
from fleet.store.accounts import keys
from fleet.store.alerts import outbox
from fleet.store.database import Connection
from fleet.store.evals import evals, jobs
from fleet.store.scores import current
from fleet.store.sessions import sessions

_AT_ONCE = 20
_ERASURES = sa.select(tables.organisations.c.erasures).filter_by(name=sa.bindparam("name"))
_ALL_ERASURES = sa.select(tables.organisations.c.name, tables.organisations.c.erasures).where(
    tables.organisations.c.erasures > 0
)


def lock(conn: Connection, organisation: str, session_id: str) -> StoredSession | None:
    """Take the locks that erasing a session needs, in their order, and return the session."""
    session = sessions.find(conn, organisation, session_id)
    if session and not _has_revision(conn, session):
        # Nothing was made of it, so no job is concerned, unless it has a revision by now.
        session = sessions.lock(conn, session.id)
        if session and not _has_revision(conn, session):
            return session
    if not session:
        return None
    keys.lock_organisation(conn, organisation)  # A backfill makes jobs under this lock.
    for job in jobs.of_session(conn, session):
        jobs.lock(conn, job.id)
    return sessions.lock(conn, session.id)


def erase(conn: Connection, organisation: str, session_id: str) -> bool:
    """Delete every row of a session but its spans, and tell whether there was such a session.

    Its scores are withdrawn from the destinations that may have them.
    """
    if not (session := lock(conn, organisation, session_id)):
        return False
    if not _has_revision(conn, session):
        _delete_rows(conn, session)  # No score or cache was made of it.
        return True
    lanes = Counter(job.lane for job in jobs.of_session(conn, session) if job.source == HOSTED)
    outbox.withdraw_session(conn, session, _scores_sent(conn, session))
    current.clear(conn, session)
    _delete_evaluations(conn, tables.evaluations.c.session_row == session.id)
    _delete_rows(conn, session)
    counter = tables.organisations.update().filter_by(name=organisation)
    conn.execute(counter.values(erasures=tables.organisations.c.erasures + 1))
    for lane, count in sorted(lanes.items()):
        jobs.change_backlog(conn, Lane(organisation, lane), -count)
    return True


def _has_revision(conn: Connection, session: StoredSession) -> bool:
    any_revision = sa.select(tables.revisions.c.id).filter_by(session_row=session.id).limit(1)
    return conn.scalar(any_revision) is not None


def _scores_sent(conn: Connection, session: StoredSession) -> set[tuple[str, str]]:
    """Return the key and origin of each score that a destination may hold for the session."""
    found = set(current.runs_by_score(conn, session))
    if session.results_expired:  # Retention took our copies, so any eval may have given one.
        found |= {(key, "managed") for key in evals.keys(conn, session.organisation)}
    return found


def _delete_rows(conn: Connection, session: StoredSession) -> None:
    for table in tables.attributes, tables.event_batches, tables.expired_batches:
        conn.execute(table.delete().filter_by(session_row=session.id))
    conn.execute(tables.review_leases.delete().filter_by(session_row=session.id))
    revision_rows = sa.select(tables.revisions.c.id).filter_by(session_row=session.id)
    documents = tables.documents
    conn.execute(documents.delete().where(documents.c.revision_row.in_(revision_rows)))
    conn.execute(tables.revisions.delete().filter_by(session_row=session.id))
    conn.execute(tables.sessions.delete().filter_by(id=session.id))


def _delete_evaluations(conn: Connection, *which: Any) -> None:
    rows = sa.select(tables.evaluations.c.id).where(*which)
    for table in tables.scores, tables.causes, tables.runs, tables.jobs:
        conn.execute(table.delete().where(table.c.evaluation_row.in_(rows)))
    conn.execute(tables.evaluations.delete().where(*which))


def counts(conn: Connection) -> dict[str, int]:
    """Return how many sessions each organisation has erased, leaving out those with none."""
    return dict(conn.execute(_ALL_ERASURES).all())


def count(conn: Connection, organisation: str) -> int:
    """Return how many sessions one organisation has erased."""
    return conn.scalar(_ERASURES, {"name": organisation}) or 0


def matching(
    conn: Connection, organisation: str, wanted: Filter, most: int
) -> tuple[int, Sequence[str]]:
    """Count the sessions that match, and name the first few. Any past attribute counts too."""
    column = tables.sessions.c
    by_end = replace(wanted, latest_per_session=True, by_session_end=True)
    where = filters.conditions(conn, organisation, by_end, past_attributes=True)
    total = conn.execute(sa.select(sa.func.count(column.id)).where(*where)).scalar_one()
    names = sa.select(column.session_id).where(*where).order_by(column.id).limit(most)
    return total, conn.scalars(names).all()


def expire_results(conn: Connection, organisation: str, completed_before: datetime) -> int:
    """Delete some old evaluations of sessions that have no job, and return how many sessions.

    A session's earlier evaluations go with them, so that none of those can become current.
    """
    column = tables.evaluations.c
    has_job = jobs.any_unfinished(column.session_row)
    old = sa.select(tables.sessions.c.session_id, column.id).join_from(
        tables.evaluations, tables.sessions
    )
    old = old.where(column.organisation == organisation, column.completed_at < completed_before)
    newest = dict(sorted(conn.execute(old.where(~has_job).limit(_AT_ONCE)).all()))
    locked = [sessions.find(conn, organisation, name, lock=True) for name in newest]
    idle = [session for session in locked if session and not jobs.of_session(conn, session)]
    for session in idle:
        _expire_through(conn, session, newest[session.session_id])
    return len(idle)


def _expire_through(conn: Connection, session: StoredSession, evaluation_row: int) -> None:
    column = tables.evaluations.c
    _delete_evaluations(conn, column.session_row == session.id, column.id <= evaluation_row)
    current.refresh(conn, sessions.update(conn, session, results_expired=True))
