"""Evaluations: each one scoring of one revision of a session."""

import uuid
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import batched

import sqlalchemy as sa

from fleet.core.clock import now
from fleet.core.filters.fields import Filter
from fleet.core.paging import Page, PageRequest
from fleet.records.evaluations import Cause, Evaluation, EvaluationRef
from fleet.records.sessions import StoredSession
from fleet.store import filters
from fleet.store.database import Connection
from fleet.store.evals import evals
from fleet.store.feedback import values
from fleet.store.paging import latest_first, token_at
from fleet.store.scores import runs
from fleet.store.statements import first_as
from fleet.store.tables import evaluations, jobs, revisions, sessions

_REFS = sa.select(evaluations.c.id, evaluations.c.evaluation_id)
_LATEST_WHOLE = (
    _REFS.filter_by(revision_row=sa.bindparam("revision"))
    .where(evaluations.c.cause != "backfill")
    .order_by(evaluations.c.id.desc())
    .limit(1)
)
_ADD = evaluations.insert().returning(evaluations.c.id, evaluations.c.evaluation_id)
_LOAD = (
    sa.select(
        evaluations.c.id,
        evaluations.c.session_row,
        evaluations.c.evaluation_id,
        sessions.c.session_id,
        revisions.c.revision,
        *evaluations.c["agent_id", "environment", "created_at", "completed_at"],
        ~sa.exists().where(jobs.c.evaluation_row == evaluations.c.id, jobs.c.finished_at.is_(None)),
        sa.select(sa.func.coalesce(sa.func.max(jobs.c.attempts), 0))
        .where(jobs.c.evaluation_row == evaluations.c.id)
        .scalar_subquery(),
    )
    .join(sessions, sessions.c.id == evaluations.c.session_row)
    .join(revisions, revisions.c.id == evaluations.c.revision_row)
    .where(evaluations.c.id.in_(sa.bindparam("rows")))
)
_NEXT_ENVIRONMENT = sa.select(sa.func.min(evaluations.c.environment)).where(
    evaluations.c.organisation == sa.bindparam("organisation"),
    evaluations.c.environment > sa.bindparam("after"),
)
_COMPLETE = (
    evaluations.update()
    .where(evaluations.c.id == sa.bindparam("row"), evaluations.c.completed_at.is_(None))
    .values(completed_at=sa.bindparam("when"))
)


def add(conn: Connection, session: StoredSession, cause: Cause) -> EvaluationRef:
    """Add an evaluation of the session's current revision."""
    values = {
        "organisation": session.organisation,
        "evaluation_id": str(uuid.uuid4()),
        "session_row": session.id,
        "revision_row": session.revision_row,
        "agent_id": session.agent_id,
        "environment": session.environment,
        "ended_at": session.ended_at,
        "cause": cause,
        "created_at": now(),
        "outcome": 0,
    }
    return EvaluationRef(*conn.execute(_ADD, values).one())


def latest_whole_of_revision(conn: Connection, revision_row: int | None) -> EvaluationRef | None:
    """Return the newest evaluation of this content, other than a backfill's of only some evals."""
    return first_as(EvaluationRef, conn.execute(_LATEST_WHOLE, {"revision": revision_row}))


def rows_by_id(conn: Connection, organisation: str, ids: Collection[str]) -> dict[str, int]:
    """Return the rows of those of these evaluations that the organisation has."""
    query = _REFS.add_columns(evaluations.c.organisation)
    rows = conn.execute(query.where(evaluations.c.evaluation_id.in_(ids)))
    return {row.evaluation_id: row.id for row in rows if row.organisation == organisation}


def load(
    conn: Connection, organisation: str, rows: Collection[int], *, current: bool = False
) -> dict[int, Evaluation]:
    """Return evaluations by their rows. With `current`, each has its session's current runs."""
    found = conn.execute(_LOAD, {"rows": list(rows)}).all() if rows else []
    if current:
        by_session = runs.current(conn, [row.session_row for row in found])
        their_runs = {row.id: by_session[row.session_row] for row in found}
    else:
        their_runs = runs.of_evaluations(conn, rows)
    mixed = any(run.origin != "managed" for each in their_runs.values() for run in each)
    hosted = evals.keys(conn, organisation) if mixed else frozenset()
    loaded: dict[int, Evaluation] = {}
    for row, _, *facts in found:
        loaded[row] = Evaluation(*facts, runs=their_runs[row], hosted_keys=hosted)  # type: ignore[misc]
    return loaded


def page(
    conn: Connection, organisation: str, wanted: Filter, request: PageRequest
) -> Page[Evaluation]:
    """Return one page, by completion, so that what completes later lands before the first page."""
    subject = filters.subject_of(wanted)
    completed, number = subject.rows.c.completed_at, subject.evaluation_row
    query = sa.select(completed, number).where(*filters.completed(conn, organisation, wanted))
    rows = conn.execute(latest_first(query, completed, number, request)).all()

    def loaded() -> Iterator[tuple[str, Evaluation]]:
        for some in batched(rows, 25):
            numbers = [row for _, row in some]
            found = load(conn, organisation, numbers, current=wanted.latest_per_session)
            ids = {each.session_id for each in found.values()}
            said = values.by_session(conn, organisation, ids, wanted.feedback_from)
            for time, row in some:
                own = said.get(found[row].session_id, ())
                yield token_at(time, row), replace(found[row], feedback=own)

    return request.cut(loaded(), Evaluation.weight)


def environments(conn: Connection, organisation: str, most: int) -> list[str]:
    """Return environments in order. It hops along the index, so evaluations cost nothing."""
    found = [""]
    while len(found) <= most and (
        name := conn.scalar(_NEXT_ENVIRONMENT, {"organisation": organisation, "after": found[-1]})
    ):
        found.append(name)
    return found[1:]


def note_unsampled(conn: Connection, row: int, keys: list[str]) -> None:
    """Record the evals that an evaluation goes without, because of their samples."""
    conn.execute(evaluations.update().filter_by(id=row).values(unsampled=keys))


def unsampled_on(conn: Connection, revision_row: int | None) -> set[str]:
    """Return the evals whose samples have left this content out."""
    query = sa.select(evaluations.c.unsampled).filter_by(revision_row=revision_row)
    return {key for keys in conn.scalars(query) for key in keys or ()}


def note_finished_job(conn: Connection, row: int) -> None:
    """Mark an evaluation as completed, unless an earlier job has done so."""
    conn.execute(_COMPLETE, {"row": row, "when": now()})
