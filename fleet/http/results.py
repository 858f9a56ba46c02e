"""Serves the routes that read evaluations and jobs, and the one that scores a session again."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from fastapi import Query, Response
from pydantic import BaseModel

from fleet.core import limits
from fleet.core.filters.syntax import escaped_list
from fleet.http.aggregates import AggregateOut, aggregate_out
from fleet.http.queries import (
    CommaList,
    Cursor,
    Limit,
    Pages,
    Paging,
    Wanted,
    WantedInAggregate,
    Warnings,
)
from fleet.http.routing import Fleet, Who, router
from fleet.records.evaluations import Evaluation
from fleet.records.jobs import Job
from sandbox.runs.run import Run
from sandbox.sessions.model import time_text

routes = router("results")


class FindingOut(BaseModel):
    """Says what a run found at one step, or in the whole session if `step` is null."""

    step: int | None
    category: str
    note: str


@dataclass(frozen=True)
class RunOut(Run):
    """Describes one eval version on one session. The leading result is first."""

    # Pydantic would write a named tuple as a list.
    findings: list[FindingOut] = field(default_factory=list)  # type: ignore[assignment]


class EvaluationOut(BaseModel):
    """Describes one scoring of a session, with its runs."""

    evaluation_id: str
    id: str
    session_id: str
    agent_id: str
    environment: str
    status: str
    scores: dict[str, float]
    reasoning: dict[str, str]
    summary: str | None
    error: str | None
    attempt_count: int
    duration_ms: int
    completed_at: str
    created_at: str
    finished: bool
    runs: list[RunOut]


class EvaluationPage(BaseModel):
    """Holds one page of evaluations."""

    evaluations: list[EvaluationOut]
    next_cursor: str | None
    warnings: Warnings = []


class JobOut(BaseModel):
    """Describes work that one source still owes an evaluation."""

    evaluation_id: str
    session_id: str
    agent_id: str
    environment: str
    source: str
    status: str
    attempt_count: int
    next_attempt_at: str
    last_error: str | None
    created_at: str


class JobPage(BaseModel):
    """Holds one page of unfinished jobs."""

    jobs: list[JobOut]
    next_cursor: str | None


class Queued(BaseModel):
    """Names the evaluation that is about to score a session again."""

    status: Literal["queued"]
    session_id: str
    evaluation_id: str


@routes.get("/evaluations")
async def list_evaluations(fleet: Fleet, who: Who, wanted: Wanted, pages: Pages) -> EvaluationPage:
    """List at most 200 evaluations, the newest first. It needs evaluations:read."""
    page = await fleet.results.evaluations(who, wanted, pages.request())
    return EvaluationPage(
        evaluations=list(map(_evaluation, page.items)),
        next_cursor=page.next_token or None,
        warnings=page.warnings,
    )


@routes.get("/evaluations/aggregate")
async def aggregate(
    fleet: Fleet,
    who: Who,
    wanted: WantedInAggregate,
    featured_keys: CommaList = "",
    keys: CommaList = "",
    group_by: Annotated[
        str, Query(description="agent, environment, model, tool, outcome, or an attribute")
    ] = "",
    pair_by: Annotated[
        str, Query(description="With group_by: the attribute that names the task")
    ] = "",
    median: Annotated[bool, Query(description="Without it, long windows are quicker.")] = True,
) -> AggregateOut:
    """Sum up the current scores of the matching sessions, exactly. It needs evaluations:read.

    With `latest_per_session=false` it counts every evaluation. The timeline has the means of
    `featured_keys`. Giving `keys` leaves all other scores out, which is quicker.
    """
    found = await fleet.results.grouped(
        who, wanted, escaped_list(keys), group_by, pair_by=pair_by, median=median
    )
    return aggregate_out(found, wanted, escaped_list(featured_keys))


@routes.get("/evaluations/environments")
async def list_environments(fleet: Fleet, who: Who, response: Response) -> list[str]:
    """List at most 1,000 environments. It needs evaluations:read.

    If there are more, the answer has the header `X-Truncated`.
    """
    names, truncated = await fleet.results.environments(who)
    if truncated:
        response.headers["x-truncated"] = "true"
    return names


@routes.get("/evaluation-jobs")
async def list_jobs(
    fleet: Fleet,
    who: Who,
    session_id: str = "",
    status: str = "",
    cursor: Cursor = "",
    limit: Limit = 100,
) -> JobPage:
    """List at most 500 pending or polling jobs, the newest first. It needs evaluations:read."""
    request = Paging(cursor, limit).request(limits.JOB_PAGE_SIZE)
    page = await fleet.results.jobs(who, request, session_id, status)
    return JobPage(jobs=list(map(_job, page.items)), next_cursor=page.next_token or None)


@routes.post("/sessions/{session_id:path}/re-evaluate", status_code=202)
async def re_evaluate(fleet: Fleet, who: Who, session_id: str) -> Queued:
    """Score a session again, or answer 409 while that is under way.

    It needs evaluations:trigger.
    """
    evaluation_id = await fleet.settler.re_evaluate(who, session_id)
    return Queued(status="queued", session_id=session_id, evaluation_id=evaluation_id)


def _evaluation(found: Evaluation) -> EvaluationOut:
    completed = time_text(found.completed_at or found.created_at)
    aliases = {"id": found.evaluation_id, "completed_at": completed, "created_at": completed}
    rest = {name: getattr(found, name) for name in EvaluationOut.model_fields.keys() - aliases}
    rest["runs"] = [run.to_plain() for run in found.runs]
    return EvaluationOut.model_validate(rest | aliases)


def _job(job: Job) -> JobOut:
    times = {name: time_text(getattr(job, name)) for name in ("next_attempt_at", "created_at")}
    return JobOut(**{**vars(job), **times}, status=job.status, attempt_count=job.attempts)
