"""Recorded runs."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, Literal

import sqlalchemy as sa

from authoring.verdicts.counts import standing_of
from fleet.core.clock import now
from fleet.core.paging import Page, PageRequest
from fleet.records.evaluations import SOURCE_UNAVAILABLE, outcome_of
from fleet.records.listings import RunFilter
from fleet.store import filters
from fleet.store.database import Connection
from fleet.store.paging import newest_first
from fleet.store.scores import scores
from fleet.store.statements import insert_if_new
from fleet.store.tables import causes, current_runs, evaluations, revisions, runs, sessions
from sandbox.runs.run import Result, Run, RunFinding
from sandbox.sessions.model import json_bytes, time_text

type Origin = Literal["managed", "customer"]

NOT_THE_EVALS_DOING = (
    "sandbox_error",
    "worker_lost",
    "session_too_large",
    "session_incomplete",
    SOURCE_UNAVAILABLE,
)
_RAISE_OUTCOME = (
    evaluations.update()
    .where(evaluations.c.id == sa.bindparam("row"), evaluations.c.outcome < sa.bindparam("best"))
    .values(outcome=sa.bindparam("best"))
)
_PLAIN = (
    "eval_key eval_version status summary reason_code error_code error_message duration_ms".split()
)
_RUNS = sa.select(
    runs, evaluations.c.evaluation_id, revisions.c.revision, sessions.c.session_id
).select_from(
    runs.join(evaluations)
    .join(revisions, revisions.c.id == evaluations.c.revision_row)
    .join(sessions, sessions.c.id == evaluations.c.session_row)
)
_OF_EVALUATIONS = _RUNS.where(runs.c.evaluation_row.in_(sa.bindparam("rows"))).order_by(runs.c.id)
_CURRENT = (
    _RUNS.add_columns(current_runs.c.session_row)
    .join(current_runs, current_runs.c.run_row == runs.c.id)
    .where(current_runs.c.session_row.in_(sa.bindparam("rows")))
    .order_by(runs.c.id)
)
_CANCELLED = _RUNS.where(
    evaluations.c.revision_row == sa.bindparam("revision"), runs.c.status == "cancelled"
).order_by(runs.c.id)
_STATUSES = sa.select(runs.c.eval_key, runs.c.status).filter_by(
    evaluation_row=sa.bindparam("row"), origin=sa.bindparam("origin")
)


def _run(row: sa.Row[*tuple[Any, ...]]) -> Run:
    columns = row._mapping
    return Run(
        session_id=row.session_id,
        results=[Result(**result) for result in row.results],
        findings=[RunFinding(*finding) for finding in row.findings or ()],
        findings_omitted=row.findings_omitted or 0,
        evaluation_id=row.evaluation_id,
        session_revision=row.revision,
        origin=row.origin,
        out_of_scope=row.skipped_as == "out_of_scope",
        completed_at=time_text(row.completed_at),
        **{name: columns[name] for name in _PLAIN},
    )


def add(
    conn: Connection, organisation: str, evaluation_row: int, origin: Origin, new: Sequence[Run]
) -> list[Run]:
    """Store the runs that the evaluation does not have yet, and return those."""
    shared = {"organisation": organisation, "evaluation_row": evaluation_row, "origin": origin}
    shared["completed_at"] = now()
    values = [
        shared
        | {name: getattr(run, name) for name in (*_PLAIN, "not_passed")}
        | {"results": [_without_blanks(result) for result in run.results]}
        | {"skipped_as": _skipped_as(run)}
        | {"findings": run.findings or None, "findings_omitted": run.findings_omitted or None}
        for run in new
    ]
    if not values:
        return []
    rows = conn.execute(insert_if_new(conn, runs, "id", "eval_key", "eval_version"), values)
    stored = {(key, version): row for row, key, version in rows}
    added = [run for run in new if (run.eval_key, run.eval_version) in stored]
    best = outcome_of(added)
    conn.execute(_RAISE_OUTCOME, {"row": evaluation_row, "best": best})
    scores.add(conn, evaluation_row, origin, added)
    _add_causes(conn, evaluation_row, {stored[r.eval_key, r.eval_version]: r for r in added})
    return added


def _add_causes(conn: Connection, evaluation_row: int, by_row: dict[int, Run]) -> None:
    values = [
        {"evaluation_row": evaluation_row, "run_row": row, "eval_key": run.eval_key}
        | {"category": category, "findings": count}
        for row, run in by_row.items()
        for category, count in Counter([finding.category for finding in run.findings]).items()
    ]
    if values:
        conn.execute(causes.insert(), values)


def _skipped_as(run: Run) -> str:
    standing = standing_of(run)
    return standing if run.status == "skipped" and standing != "skipped" else ""


def _without_blanks(result: Result) -> dict[str, Any]:
    return {name: value for name, value in vars(result).items() if value not in (None, [])}


def of_evaluations(conn: Connection, rows: Collection[int]) -> defaultdict[int, list[Run]]:
    """Return the runs of each of these evaluations."""
    found = defaultdict(list)
    for row in conn.execute(_OF_EVALUATIONS, {"rows": list(rows)}).all():
        found[row.evaluation_row].append(_run(row))
    return found


def current(conn: Connection, session_rows: Collection[int]) -> defaultdict[int, list[Run]]:
    """Return the current runs of each of these sessions."""
    found = defaultdict(list)
    for row in conn.execute(_CURRENT, {"rows": list(session_rows)}):
        found[row.session_row].append(_run(row))
    return found


def statuses_of(conn: Connection, evaluation_row: int, origin: Origin) -> dict[str, str]:
    """Return the status of each run that an evaluation has, by its eval's key."""
    return dict(conn.execute(_STATUSES, {"row": evaluation_row, "origin": origin}).all())


def cancelled_on(conn: Connection, revision_row: int | None) -> list[Run]:
    """Return the runs on this content that were cancelled."""
    return [_run(row) for row in conn.execute(_CANCELLED, {"revision": revision_row})]


def page(conn: Connection, organisation: str, wanted: RunFilter, request: PageRequest) -> Page[Run]:
    """Return one page of runs, the newest first."""
    among = wanted.among
    at_any_time = replace(among, since=None, until=None)
    matching = filters.conditions(conn, organisation, at_any_time, owner=runs.c.organisation)
    query = _RUNS.where(*matching)
    for name in "eval_key", "eval_version", "status":
        if value := getattr(wanted, name):
            query = query.where(runs.c[name] == value)
    if among.since:
        query = query.where(runs.c.completed_at >= among.since)
    if among.until:
        query = query.where(runs.c.completed_at <= among.until)
    if among.latest_per_session:
        is_current = sa.exists().where(current_runs.c.session_row == sessions.c.id)
        query = query.where(is_current.where(current_runs.c.run_row == runs.c.id))
    rows = conn.execute(newest_first(query, runs.c.id, request)).all()
    return request.cut(
        ((row.id, _run(row)) for row in rows), lambda run: len(json_bytes(run.to_plain()))
    )
