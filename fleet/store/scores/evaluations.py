"""Evaluations: each one scoring of one revision of a session."""

import uuid
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import batched
from typing import Literal, NamedTuple

import sqlalchemy as sa

from fleet.core.clock import now
from fleet.core.filters.fields import Filter
from fleet.core.paging import Page, PageRequest
from fleet.store import filters
from fleet.store.database import Connection
from fleet.store.evals import evals
from fleet.store.filters import STATUS_BY_OUTCOME
from fleet.store.paging import latest_first, token_at
from fleet.store.scores import runs, scores
from fleet.store.sessions.sessions import StoredSession
from fleet.store.tables import evaluations, jobs, revisions, sessions
from sandbox.runs.run import Result, Run
from sandbox.sessions.model import json_bytes

type Cause = Literal["arrival", "re_evaluate", "backfill"]


class EvaluationRef(NamedTuple):
    """An evaluation's row, and the id that callers know it by."""

    row: int
    evaluation_id: str


@dataclass(frozen=True)
class Evaluation:
    """An evaluation with its runs so far."""

    evaluation_id: str
    session_id: str
    session_revision: str
    agent_id: str
    environment: str
    created_at: datetime
    completed_at: datetime | None
    finished: bool
    attempt_count: int
    runs: list[Run]
    hosted_keys: frozenset[str]  # of the whole organisation

    def hosted_part(self) -> "Evaluation":
        """Return it with only the runs of hosted evals."""
        own = [run for run in self.runs if run.origin == "managed"]
        return replace(self, runs=own)

    def weight(self) -> int:
        """Return about how many bytes it takes in a reply."""
        return 2 * len(json_bytes([run.to_plain() for run in self.runs]))

    @property
    def status(self) -> str:
        """Return done, error or timeout."""
        return STATUS_BY_OUTCOME[runs.outcome_of(self.runs)]

    @property
    def named_results(self) -> dict[str, Result]:
        """Return every result, under the name that filters know it by."""
        named: dict[str, Result] = {}
        for run in self.runs:
            for result in run.results:
                name = scores.name_of(scores.key_of(run, result), run.origin, self.hosted_keys)
                named.setdefault(name, result)
        return named

    @property
    def scores(self) -> dict[str, float]:
        """Return each result's number."""
        return {name: result.number for name, result in self.named_results.items()}

    @property
    def reasoning(self) -> dict[str, str]:
        """Return the reasoning of each result that has any."""
        return {name: r.reasoning for name, r in self.named_results.items() if r.reasoning}

    @property
    def summary(self) -> str | None:
        """Return the runs' summaries, one to a line."""
        return "\n".join(dict.fromkeys(run.summary for run in self.runs if run.summary)) or None

    @property
    def error(self) -> str | None:
        """Say what went wrong, if no run succeeded or an outside source gave no scores."""
        failed = [run for run in self.runs if run.failed]
        if self.status == "done":
            failed = [r for r in failed if r.error_code == "worker_lost" or not r.eval_version]
        faults = [f"{run.eval_key}: {run.error_message}" for run in failed]
        return "\n".join(faults[:10]) if faults else None

    @property
    def duration_ms(self) -> int:
        """Return the time from its making to its last run."""
        ends = [datetime.fromisoformat(run.completed_at) for run in self.runs if run.completed_at]
        return round((max([*ends, self.created_at]) - self.created_at).total_seconds() * 1000)


_REFS = sa.select(evaluations.c.id, evaluations.c.evaluation_id)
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
    query = _REFS.filter_by(revision_row=revision_row).where(evaluations.c.cause != "backfill")
    row = conn.execute(query.order_by(evaluations.c.id.desc()).limit(1)).first()
    return EvaluationRef(*row) if row else None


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
    completed, number = (
        filters.subject_of(wanted).rows.c.completed_at,
        filters.subject_of(wanted).evaluation_row,
    )
    query = sa.select(completed, number).where(*filters.completed(conn, organisation, wanted))
    rows = conn.execute(latest_first(query, completed, number, request)).all()

    def loaded() -> Iterator[tuple[str, Evaluation]]:
        for some in batched(rows, 25):
            numbers = [row for _, row in some]
            found = load(conn, organisation, numbers, current=wanted.latest_per_session)
            yield from ((token_at(time, row), found[row]) for time, row in some)

    return request.cut(loaded(), Evaluation.weight)


def environments(conn: Connection, organisation: str, most: int) -> list[str]:
    """Return environments in order. It hops along the index, so evaluations cost nothing."""
    first = sa.select(sa.func.min(evaluations.c.environment)).filter_by(organisation=organisation)
    found = [""]
    while len(found) <= most and (
        name := conn.scalar(first.where(evaluations.c.environment > found[-1]))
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
