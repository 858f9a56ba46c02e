"""Stores jobs. These rows say what is left to do; a dispatch only delivers them."""

from collections.abc import Collection
from dataclasses import fields
from datetime import datetime
from itertools import batched
from typing import Any

import sqlalchemy as sa

from fleet.core.clock import now
from fleet.core.paging import Page, PageRequest
from fleet.records.jobs import HOSTED, Job, Lane
from fleet.records.sessions import StoredSession
from fleet.store.database import Connection
from fleet.store.paging import newest_first
from fleet.store.sessions import masking
from fleet.store.statements import first_as, insert
from fleet.store.tables import OUTSIDE_AND_UNFINISHED, backlogs, jobs, revisions
from fleet.store.tables import evaluations as evaluations_table
from fleet.store.tables import sessions as sessions_table

_OTHERS = dict.fromkeys(
    "revision_row agent_id environment evaluation_id cause".split(), evaluations_table
)
_OTHERS |= {"session_id": sessions_table, "event_count": revisions}
UNFINISHED = jobs.c.finished_at.is_(None)
_ANY_JOBS = (
    sa.select(*(_OTHERS.get(field.name, jobs).c[field.name] for field in fields(Job)))
    .join_from(jobs, evaluations_table)
    .join(sessions_table, sessions_table.c.id == jobs.c.session_row)
    .join(revisions, revisions.c.id == evaluations_table.c.revision_row)
)
_JOBS = _ANY_JOBS.where(UNFINISHED)
_LOCK = _JOBS.where(jobs.c.id == sa.bindparam("row")).with_for_update(of=jobs, key_share=True)
_ADD = jobs.insert().returning(jobs.c.id)
_UPDATE = jobs.update().where(jobs.c.id == sa.bindparam("row"), UNFINISHED)
_IN_LANE = (
    jobs.c.organisation == sa.bindparam("organisation"),
    jobs.c.source == HOSTED,
    jobs.c.lane == sa.bindparam("name"),
    UNFINISHED,
)
_NEXT_DUE = (
    sa.select(jobs.c.id)
    .where(*_IN_LANE, jobs.c.next_attempt_at <= sa.bindparam("now"))
    .where(jobs.c.id.not_in(sa.bindparam("held")))
    .order_by(jobs.c.id)
    .limit(1)
)
_BACKLOGS = sa.select(backlogs).where(backlogs.c.jobs > 0)
_COUNT = (
    backlogs.update()
    .filter_by(organisation=sa.bindparam("owner"), lane=sa.bindparam("name"))
    .values(jobs=backlogs.c.jobs + sa.bindparam("change"))
    .returning(backlogs.c.jobs)
)
_BUSY = sa.select(jobs.c.source).where(
    jobs.c.session_row == sa.bindparam("session"), UNFINISHED, jobs.c.lane == "live"
)
_BACKLOG = sa.select(backlogs.c.jobs).filter_by(
    organisation=sa.bindparam("organisation"), lane=sa.bindparam("name")
)
_UNFINISHED_AMONG = sa.select(jobs.c.evaluation_row, jobs.c.source).where(
    jobs.c.evaluation_row.in_(sa.bindparam("rows")), UNFINISHED
)


def add(
    conn: Connection, session: StoredSession, evaluation_row: int, source: str, **more: Any
) -> int:
    """Store a live job that is due now, and return its row. `more` overrides any column."""
    values = {
        "organisation": session.organisation,
        "evaluation_row": evaluation_row,
        "session_row": session.id,
        "source": source,
        "lane": "live",
        "versions": {},
        "notes": {},
        "running": False,
        "attempts": 0,
        "created_at": now(),
        "next_attempt_at": now(),
    }
    return int(conn.execute(_ADD, values | more).scalar_one())


def change_backlog(conn: Connection, lane: Lane, change: int) -> int:
    """Add `change` to the lane's backlog, and return the new count.

    Call it last in a transaction: the whole lane waits for this row.
    """
    values = {"owner": lane.organisation, "name": lane.name, "change": change}
    while (count := conn.scalar(_COUNT, values)) is None:
        first = {"organisation": lane.organisation, "lane": lane.name, "jobs": 0}
        conn.execute(insert(conn, backlogs).on_conflict_do_nothing(), first)
    return int(count)


def backlog(conn: Connection, lane: Lane) -> int:
    """Return how many hosted jobs of the lane are unfinished."""
    return conn.scalar(_BACKLOG, lane._asdict()) or 0


def backlog_by_lane(conn: Connection) -> dict[Lane, int]:
    """Return the count of unfinished hosted jobs for each lane that has any."""
    return {Lane(row.organisation, row.lane): row.jobs for row in conn.execute(_BACKLOGS)}


def oldest_in_lane(conn: Connection, lane: Lane) -> datetime | None:
    """Return when the lane's oldest unfinished job was made, or None if it has none."""
    query = sa.select(jobs.c.created_at).where(*_IN_LANE).order_by(jobs.c.id).limit(1)
    return conn.execute(query, lane._asdict()).scalar()


def next_due(conn: Connection, lane: Lane, held: Collection[int]) -> int | None:
    """Return the row of the lane's oldest due job that is not in `held`, if any."""
    return conn.execute(_NEXT_DUE, lane._asdict() | {"now": now(), "held": list(held)}).scalar()


def lock(conn: Connection, row: int) -> Job | None:
    """Lock and return a job, or return None if it has finished."""
    return first_as(Job, conn.execute(_LOCK, {"row": row}))


def update(conn: Connection, job: Job, **changes: Any) -> bool:
    """Change a job's columns. Return False, changing nothing, if it has finished."""
    return conn.execute(_UPDATE, changes | {"row": job.id}).rowcount > 0


def of_session(conn: Connection, session: StoredSession) -> list[Job]:
    """Return the session's unfinished jobs."""
    return [Job(*row) for row in conn.execute(_JOBS.where(jobs.c.session_row == session.id))]


def unfinished_among(conn: Connection, evaluation_rows: list[int]) -> set[tuple[int, str]]:
    """Return the evaluation row and the source of each unfinished job of these evaluations."""
    return {
        (row, source)
        for rows in batched(evaluation_rows, 5000)
        for row, source in conn.execute(_UNFINISHED_AMONG, {"rows": list(rows)})
    }


def page(
    conn: Connection, organisation: str, request: PageRequest, session_id: str, status: str
) -> Page[Job]:
    """Return a page of unfinished jobs, the newest first. An empty filter matches all."""
    query = _JOBS.where(jobs.c.organisation == organisation)
    if session_id:
        forms = masking.forms(conn, organisation, session_id)
        query = query.where(sessions_table.c.session_id.in_(forms))
    if status:
        polls = sa.type_coerce(jobs.c.notes, sa.Text).contains('"job_id":', autoescape=True)
        query = query.where(polls if status == "polling" else ~polls)
    # Sorting by an expression keeps the planners off the finished jobs, which are nearly all.
    rows = conn.execute(newest_first(query, jobs.c.id + 0, request)).all()
    return request.cut((row.id, Job(*row)) for row in rows)


def sources_on(conn: Connection, revision_row: int | None) -> set[str]:
    """Return the sources that have had a job for this content, leaving aside backfills."""
    query = sa.select(jobs.c.source).join(evaluations_table).where(jobs.c.lane == "live")
    return set(conn.scalars(query.where(evaluations_table.c.revision_row == revision_row)))


def busy_sources(conn: Connection, session: StoredSession) -> set[str]:
    """Return the sources that have an unfinished job for the session, leaving aside backfills."""
    return set(conn.scalars(_BUSY, {"session": session.id}))


def any_unfinished(session_row: sa.ColumnElement[int]) -> sa.Exists:
    """Match the rows whose session has an unfinished job."""
    return sa.exists().where(jobs.c.session_row == session_row, UNFINISHED)


def _of_source(organisation: str, source: str) -> tuple[sa.ColumnElement[bool], ...]:
    return jobs.c.organisation == organisation, jobs.c.source == source


def _lock_some(conn: Connection, query: sa.Select[*tuple[Any, ...]], count: int) -> list[Job]:
    locking = query.limit(count).with_for_update(of=jobs, key_share=True, skip_locked=True)
    return [Job(*row) for row in conn.execute(locking)]


def lock_due(conn: Connection, organisation: str, source: str, count: int) -> list[Job]:
    """Lock and return up to `count` due jobs of a source, live ones first, skipping locked ones.

    A customer's source has no dispatch: a job is leased by moving its next attempt.
    """
    due = _JOBS.where(*_of_source(organisation, source), jobs.c.next_attempt_at <= now())
    found: list[Job] = []
    for lane in "live", "history":
        in_lane = due.where(jobs.c.lane == lane).order_by(jobs.c.id)
        found += _lock_some(conn, in_lane, count - len(found))
    return found


def lock_longest_due(conn: Connection, organisation: str, source: str) -> list[Job]:
    """Lock and return the one job of a source that has been due the longest, if any is due."""
    due = _JOBS.where(*_of_source(organisation, source), jobs.c.next_attempt_at <= now())
    return _lock_some(conn, due.order_by(jobs.c.next_attempt_at), 1)


def lock_older(conn: Connection, organisation: str, source: str, than: datetime) -> list[Job]:
    """Lock and return up to 100 waiting jobs of a source that were made before then."""
    waiting = _JOBS.where(*_of_source(organisation, source), ~jobs.c.running)
    return _lock_some(conn, waiting.where(jobs.c.created_at < than), 100)


def latest_done(conn: Connection, like: Job, *, nearby: bool = False) -> list[tuple[datetime, int]]:
    """Return the time and the revision of the last few jobs that this job's source got through.

    `nearby` leaves out those from long before this job, which bounds the search.
    """
    query = sa.select(jobs.c.finished_at, evaluations_table.c.revision_row)
    query = query.join_from(jobs, evaluations_table).where(
        *_of_source(like.organisation, like.source), ~UNFINISHED, jobs.c.last_error.is_(None)
    )
    if nearby:
        query = query.where(jobs.c.id > like.id - 10_000)
    return [(at, row) for at, row in conn.execute(query.order_by(jobs.c.id.desc()).limit(32))]


def another_was_leased(conn: Connection, job: Job) -> bool:
    """Tell whether some other unfinished job of this one's source has had a lease."""
    query = sa.select(jobs.c.id).where(*_of_source(job.organisation, job.source), UNFINISHED)
    return conn.scalar(query.where(jobs.c.id != job.id, jobs.c.attempts > 0).limit(1)) is not None


def lock_any(conn: Connection, organisation: str, row: int) -> tuple[Job, bool] | None:
    """Lock a job even if it has finished, and return it with whether it has."""
    query = _ANY_JOBS.add_columns(~UNFINISHED).where(jobs.c.id == row)
    query = query.where(jobs.c.organisation == organisation)
    found = conn.execute(query.with_for_update(of=jobs, key_share=True)).first()
    return (Job(*found[:-1]), bool(found[-1])) if found else None


def lock_abandoned(conn: Connection, due_before: datetime) -> list[Job]:
    """Lock and return up to 20 jobs of customers' sources that were due before `due_before`."""
    query = _ANY_JOBS.where(sa.text(OUTSIDE_AND_UNFINISHED), jobs.c.next_attempt_at < due_before)
    return _lock_some(conn, query, 20)
