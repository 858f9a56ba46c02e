"""Each session's current scores. Every answer about "the latest" reads what is written here.

For each eval, the current run is the one from the newest evaluation of the session's current
content. A run that failed through no doing of the eval's counts only where there is no other, and
one that was cancelled never does.
"""

from typing import Any

import sqlalchemy as sa

from fleet.records.evaluations import outcome_of
from fleet.records.sessions import StoredSession
from fleet.store.database import Connection
from fleet.store.evals import jobs
from fleet.store.scores.runs import NOT_THE_EVALS_DOING
from fleet.store.sessions import sessions
from fleet.store.tables import (
    causes,
    current_causes,
    current_runs,
    current_scores,
    evaluations,
    runs,
    scores,
)
from fleet.store.tables import sessions as session_table

_OF_REVISION = evaluations.c.revision_row == sa.bindparam("revision")
_EVALUATIONS = sa.select(*evaluations.c["id", "completed_at", "unsampled"]).where(_OF_REVISION)
_RUN_FACTS = "origin", "eval_key", "eval_version", "status", "not_passed", "skipped_as"
_SCORE_FACTS = "key", "origin", "kind", "unit", "value"
_RUNS = (
    sa.select(*runs.c["id", "evaluation_row", "error_code", *_RUN_FACTS])
    .add_columns(runs.c.findings.is_not(None).label("has_findings"))
    .join(evaluations)
    .where(_OF_REVISION, runs.c.status != "cancelled")
)
_SCORES = scores.select().where(scores.c.evaluation_row.in_(sa.bindparam("rows")))
_COPY_RUNS = current_runs.insert().from_select(
    ["session_row", "run_row", *_RUN_FACTS],
    sa.select(sa.bindparam("session", type_=sa.BigInteger), *runs.c["id", *_RUN_FACTS]).where(
        runs.c.id.in_(sa.bindparam("rows"))
    ),
)
_ADD_SCORE = current_scores.insert()
_CAUSE_FACTS = "category", "eval_key", "findings"
_COPY_CAUSES = current_causes.insert().from_select(
    ["session_row", *_CAUSE_FACTS],
    sa.select(sa.bindparam("session", type_=sa.BigInteger), *causes.c[_CAUSE_FACTS]).where(
        causes.c.evaluation_row == sa.bindparam("evaluation"),
        causes.c.run_row == sa.bindparam("run"),
    ),
)
_HAS_JOB = sa.select(jobs.any_unfinished(sa.bindparam("session")))
_MARK_AS_CHANGED = (
    session_table.update()
    .filter_by(id=sa.bindparam("session"))
    .values(outcome=session_table.c.outcome)
)
_CLEAR = [
    table.delete().where(table.c.session_row == sa.bindparam("session"))
    for table in (current_runs, current_scores, current_causes)
]


def refresh(conn: Connection, session: StoredSession) -> None:
    """Work out a locked session's current scores again.

    New content keeps the scores of the content before it until it has a run of its own.
    """
    revision, own = {"revision": session.revision_row}, {"session": session.id}
    every_evaluation = conn.execute(_EVALUATIONS, revision).all()
    completed = {each.id: each.completed_at for each in every_evaluation if each.completed_at}
    every_run = conn.execute(_RUNS, revision).all()
    if session.revision_row and not (completed or every_run) and conn.scalar(_HAS_JOB, own):
        if session.evaluation_row:
            conn.execute(_MARK_AS_CHANGED, own)  # Agreement reads the runs of earlier content too.
        return
    if session.evaluation_row:
        clear(conn, session)
    chosen = _current_among(every_run)
    if chosen:
        _write(conn, session, chosen, every_run)
    newest = max(completed or [run.evaluation_row for run in chosen], default=None)
    unsampled = {key for each in every_evaluation for key in each.unsampled or ()}
    unsampled -= {run.eval_key for run in chosen if run.origin == "managed"}
    sessions.update(
        conn,
        session,
        evaluation_row=newest,
        completed_at=completed.get(newest),
        outcome=outcome_of(chosen),
        unsampled=sorted(unsampled) or None,
    )


def runs_by_score(conn: Connection, session: StoredSession) -> dict[tuple[str, str], int]:
    """Return the row of the run behind each of a session's current scores, by key and origin."""
    own_runs = sa.select(*current_runs.c["eval_key", "origin", "run_row"])
    rows = conn.execute(own_runs.filter_by(session_row=session.id))
    by_eval = {(eval_key, origin): run_row for eval_key, origin, run_row in rows}
    own_scores = sa.select(*current_scores.c["key", "origin"]).filter_by(session_row=session.id)
    return {
        (key, origin): by_eval.get((key, origin)) or by_eval[key.partition(".")[0], origin]
        for key, origin in conn.execute(own_scores)
    }


def clear(conn: Connection, session: StoredSession) -> None:
    """Delete a locked session's current scores."""
    for statement in _CLEAR:
        conn.execute(statement, {"session": session.id})


def _current_among(every_run: Any) -> list[Any]:
    def eval_of(run: Any) -> tuple[str, str]:
        # An outside evaluator's runs have no version. One answer of its replaces all of the last.
        return run.origin, run.eval_key if run.eval_version else ""

    def rank(run: Any) -> tuple[bool, int]:
        return run.error_code not in NOT_THE_EVALS_DOING, run.evaluation_row

    best = {eval_of(run): rank(run) for run in sorted(every_run, key=rank)}
    by_age = sorted(every_run, key=lambda run: run.id)
    latest = {(r.origin, r.eval_key): r for r in by_age if rank(r) == best[eval_of(r)]}
    return list(latest.values())


def _write(conn: Connection, session: StoredSession, chosen: list[Any], every_run: Any) -> None:
    own = {"session_row": session.id}
    conn.execute(_COPY_RUNS, {"session": session.id, "rows": [run.id for run in chosen]})
    for run in chosen:
        if run.has_findings:
            whose = {"session": session.id, "evaluation": run.evaluation_row, "run": run.id}
            conn.execute(_COPY_CAUSES, whose)
    known = {(run.evaluation_row, run.origin, run.eval_key) for run in every_run}
    wanted = {(run.evaluation_row, run.origin, run.eval_key) for run in chosen}
    values = {}
    rows = list({run.evaluation_row for run in chosen})
    for score in conn.execute(_SCORES, {"rows": rows}).all():
        # A key is its eval's, or else that and a result's key after a dot.
        run = score.evaluation_row, score.origin, score.key
        if (run if run in known else (*run[:2], score.key.partition(".")[0])) in wanted:
            values[score.key, score.origin] = own | {n: getattr(score, n) for n in _SCORE_FACTS}
    if values:
        conn.execute(_ADD_SCORE, list(values.values()))
