"""Backfills, and finding the sessions that lack a run."""

import uuid
from dataclasses import replace
from itertools import compress
from typing import Any

import sqlalchemy as sa

from fleet.core.clock import now
from fleet.core.filters.surfaces import read_filter, written
from fleet.core.paging import Page, PageRequest
from fleet.records.backfills import Backfill, BackfilledEval, Preview, Scope
from fleet.records.jobs import EVALUATOR, HOSTED
from fleet.records.sessions import StoredSession
from fleet.store import filters
from fleet.store.database import Connection
from fleet.store.evals import jobs
from fleet.store.paging import newest_first
from fleet.store.scores.runs import NOT_THE_EVALS_DOING
from fleet.store.sessions.sessions import COLUMNS, SCORABLE
from fleet.store.tables import backfills, current_runs, eval_versions, evaluations, runs, sessions
from fleet.store.tables import jobs as jobs_table

_WAITING = sa.select(sa.func.count(jobs_table.c.evaluation_row.distinct())).where(
    jobs_table.c.backfill_row == backfills.c.id, jobs.UNFINISHED
)
_BACKFILLS = sa.select(
    backfills,
    _WAITING.scalar_subquery().label("waiting"),
    _WAITING.where(jobs_table.c.source == HOSTED).scalar_subquery().label("waiting_for_jails"),
)
_RUNNING = backfills.c.finished_at.is_(None)
_ALL_RUNNING = _BACKFILLS.where(_RUNNING)
_FIND = _BACKFILLS.filter_by(
    organisation=sa.bindparam("organisation"), backfill_id=sa.bindparam("id")
)


def _backfill(row: sa.Row[*tuple[Any, ...]]) -> Backfill:
    choices = dict(row.choices)
    attributes = [tuple(pair) for pair in choices.pop("attributes", ())]
    among = replace(read_filter("message", choices), attributes=attributes)
    ignore_sample = choices.get("ignore_sample", False)
    counts = "queued", "waiting", "waiting_for_jails", "scored", "skipped", "failed"
    stored = "backfill_id", "state", "created_at", "finished_at", *counts
    return Backfill(
        row=row.id,
        scope=Scope(row.since, row.until, row.eval_key, row.rescore, among, ignore_sample),
        total=max(row.total, row.queued),
        cursor=(row.cursor_time, row.cursor_row),
        **{name: row._mapping[name] for name in stored},
    )


def add(conn: Connection, organisation: str, scope: Scope, total: int) -> str:
    """Store a running backfill, and return its id."""
    backfill_id = str(uuid.uuid4())
    values = vars(scope) | {"organisation": organisation, "backfill_id": backfill_id}
    values |= {"state": "running", "total": total, "created_at": now()}
    values |= dict.fromkeys(("queued", "scored", "skipped", "failed"), 0)
    choices = {"attributes": scope.among.attributes, "ignore_sample": values.pop("ignore_sample")}
    values["choices"] = written("message", scope.among) | choices
    del values["among"]
    conn.execute(backfills.insert(), values | {"cursor_time": scope.since, "cursor_row": 0})
    return backfill_id


def find(conn: Connection, organisation: str, backfill_id: str) -> Backfill | None:
    """Return the organisation's backfill that has this id."""
    row = conn.execute(_FIND, {"organisation": organisation, "id": backfill_id}).first()
    return _backfill(row) if row else None


def page(conn: Connection, organisation: str, request: PageRequest) -> Page[Backfill]:
    """Return one page of backfills, the newest first."""
    query = _BACKFILLS.where(backfills.c.organisation == organisation)
    rows = conn.execute(newest_first(query, backfills.c.id, request)).all()
    return request.cut((row.id, _backfill(row)) for row in rows)


def running(conn: Connection) -> list[tuple[str, Backfill]]:
    """Return every running backfill, with its organisation."""
    return [(row.organisation, _backfill(row)) for row in conn.execute(_ALL_RUNNING)]


def update(conn: Connection, backfill: Backfill, **changes: Any) -> None:
    """Change a backfill's columns."""
    conn.execute(backfills.update().filter_by(id=backfill.row).values(changes))


def count_session(conn: Connection, row: int, evaluation_row: int) -> None:
    """Count a session by its runs' statuses. One failure outweighs any successes."""
    statuses = set(conn.scalars(sa.select(runs.c.status).filter_by(evaluation_row=evaluation_row)))
    if "failed" in statuses or "timed_out" in statuses:
        column = backfills.c.failed
    elif "succeeded" in statuses:
        column = backfills.c.scored
    elif "skipped" in statuses:
        column = backfills.c.skipped
    else:
        return
    conn.execute(backfills.update().filter_by(id=row).values({column: column + 1}))


def drop_unstarted_jobs(conn: Connection, backfill: Backfill) -> int:
    """Delete the jobs that have not begun, and return how many of them were hosted.

    An evaluation goes with its last job.
    """
    job = jobs_table.c
    has_runs = sa.exists().where(
        runs.c.evaluation_row == job.evaluation_row, runs.c.origin == "managed"
    )
    unstarted = jobs_table.delete().filter_by(backfill_row=backfill.row, attempts=0)
    unstarted = unstarted.where(jobs.UNFINISHED, sa.or_(job.source != HOSTED, ~has_runs))
    dropped = conn.execute(unstarted.returning(job.evaluation_row, job.source)).all()
    has_job = sa.exists().where(job.evaluation_row == evaluations.c.id)
    rows = {row for row, _ in dropped}
    conn.execute(evaluations.delete().where(evaluations.c.id.in_(rows), ~has_job))
    return sum(source == HOSTED for _, source in dropped)


def evaluator_gave(conn: Connection, organisation: str, key: str) -> bool:
    """Tell whether an outside evaluator has given a score with this key."""
    own = {"organisation": organisation, "eval_key": key, "eval_version": ""}
    return conn.scalar(sa.select(runs.c.id).filter_by(**own).limit(1)) is not None


def preview(
    conn: Connection, organisation: str, scope: Scope, wanted: dict[str, BackfilledEval]
) -> Preview:
    """Count what a backfill with these evals, which are given by name, would do."""
    # The LIMIT keeps either planner from merging the queries and so asking each question twice.
    gaps = _in_window(conn, organisation, scope, *_gaps(scope, wanted)).limit(2**62).subquery()
    counts = [sa.func.count().filter(gap) for gap in (sa.or_(*gaps.c), *gaps.c)]
    in_window, to_score, *each = conn.execute(sa.select(sa.func.count(), *counts)).one()
    by_name = dict(zip(wanted, each, strict=True))
    outside = [name for name, eval_ in wanted.items() if eval_.source != HOSTED and by_name[name]]
    sampled = {name: eval_ for name, eval_ in wanted.items() if eval_.sample < 1}
    samples = {name: eval_.sample for name, eval_ in sampled.items()}
    unsampled = dict.fromkeys(sampled, 0)
    if sampled and not scope.ignore_sample:
        whole = preview(conn, organisation, replace(scope, ignore_sample=True), sampled)
        unsampled = {name: whole.runs_by_eval[name] - by_name[name] for name in sampled}
    return Preview(in_window, to_score, by_name, outside, (), samples, unsampled)


def next_sessions(
    conn: Connection,
    organisation: str,
    backfill: Backfill,
    wanted: dict[str, BackfilledEval],
    count: int,
) -> list[tuple[StoredSession, list[BackfilledEval]]]:
    """Return the sessions after the cursor, each with the evals that it lacks, if any."""
    ended_at, row = backfill.cursor
    scope = replace(backfill.scope, since=ended_at)
    query = _in_window(conn, organisation, scope, *COLUMNS, *_gaps(backfill.scope, wanted))
    query = query.where(sa.or_(sessions.c.ended_at > ended_at, sessions.c.id > row))
    query = query.where(sessions.c.arrived_at <= backfill.created_at)
    rows = conn.execute(query.order_by(sessions.c.ended_at, sessions.c.id).limit(count))
    own, evals = len(COLUMNS), wanted.values()
    return [(StoredSession(*each[:own]), list(compress(evals, each[own:]))) for each in rows]


def _in_window(
    conn: Connection, organisation: str, scope: Scope, *columns: Any
) -> sa.Select[*tuple[Any, ...]]:
    window = replace(scope.among, since=scope.since, until=scope.until)
    wanted = replace(window, latest_per_session=True, by_session_end=True)
    matching = filters.conditions(conn, organisation, wanted)
    return sa.select(*columns).select_from(sessions).where(*matching, SCORABLE)


def _gaps(scope: Scope, wanted: dict[str, BackfilledEval]) -> list[sa.Label[bool]]:
    gaps = []
    for number, each in enumerate(wanted.values()):
        tests = [sessions.c.sample_point < (1.0 if scope.ignore_sample else each.sample)]
        if not scope.rescore:
            tests += ~_is_settled(each), ~_is_coming(each)
        gaps.append(sa.and_(*tests).label(f"lacks_{number}"))
    return gaps


def _is_settled(wanted: BackfilledEval) -> sa.Exists:
    """Match a session with a current run that running the eval again would not improve on."""
    run = current_runs.c
    origin = "managed" if wanted.source == HOSTED else "customer"
    has_run = sa.exists().where(run.session_row == sessions.c.id, run.origin == origin)
    has_answer = run.status.in_(("succeeded", "skipped"))
    # Outside code may have failed because something that it calls was down, so it gets another try.
    if wanted.source == EVALUATOR:
        return has_run.where(run.eval_version == "", has_answer)
    if wanted.source != HOSTED:
        return has_run.where(run.eval_key == wanted.key, run.eval_version != "", has_answer)
    version = sa.select(eval_versions.c.version).filter_by(id=wanted.row).scalar_subquery()
    own_doing = runs.c.error_code.not_in(NOT_THE_EVALS_DOING)
    failed_by_itself = sa.and_(
        run.eval_version == version, sa.exists().where(runs.c.id == run.run_row, own_doing)
    )
    return has_run.where(run.eval_key == wanted.key, sa.or_(has_answer, failed_by_itself))


def _is_coming(wanted: BackfilledEval) -> sa.Exists:
    """Match a session with a job for the eval. A job that names no eval is for all its source's."""
    job = jobs_table.c
    named = sa.type_coerce(job.versions, sa.Text)
    return sa.exists().where(
        job.session_row == sessions.c.id,
        jobs.UNFINISHED,
        job.source == wanted.source,
        sa.or_(named == "{}", named.contains(f'"{wanted.key}":', autoescape=True)),
    )
