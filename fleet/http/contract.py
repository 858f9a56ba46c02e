"""Lets another service use evalfleet as its outside evaluator."""

import asyncio
from contextlib import suppress

from fastapi import Request

from fleet.core.access import Caller
from fleet.core.errors import Unavailable
from fleet.http.raw_bodies import TEXT, TIME, LargeRoute, raw_body
from fleet.http.routing import Fleet, Who, router
from fleet.records.evaluations import Evaluation
from fleet.results.listings import Results
from fleet.scorers.evaluator_messages import Answer, Config, Done, Failed, Pending

PENDING_AFTER_SECONDS = 10  # Callers give up after 30.
POLL_SECONDS = 2

routes = router("evaluator contract", LargeRoute)

_EVENT = {
    "type": "object",
    "required": ["ts", "event_type"],
    "properties": {"ts": TIME, "event_type": TEXT, "payload": {"type": "object"}},
}
_DOCUMENT = {
    "type": "object",
    "required": ["session_id", "events"],
    "properties": dict.fromkeys(("session_id", "agent_id", "environment"), TEXT)
    | {"started_at": TIME, "ended_at": TIME, "events": {"type": "array", "items": _EVENT}},
}


@routes.get("/config")
async def config(fleet: Fleet, who: Who) -> Config:
    """Return the timings that a caller should follow. It needs evaluations:read."""
    who.require("evaluations:read")
    return Config(
        inactivity_timeout_secs=fleet.settings.inactivity_seconds,
        default_poll_interval_secs=POLL_SECONDS,
    )


@routes.post("/evaluate", openapi_extra=raw_body(_DOCUMENT), response_model_exclude_none=True)
async def evaluate(fleet: Fleet, who: Who, request: Request) -> Answer:
    """Score a session with the hosted evals, or answer `pending` after 10 s.

    It needs events:write and evaluations:read.
    """
    organisation = who.require("events:write", "evaluations:read")
    async with fleet.uploads.in_chunks(organisation, request.stream()) as body:
        receipt = await fleet.documents.submit(who, body)
        if receipt.deleted:
            return Failed(status="error", error="this session has been deleted")
        return await hosted_answer(fleet.results, who, receipt.evaluation.evaluation_id)


@routes.get("/evaluate/{job_id}", response_model_exclude_none=True)
async def poll(fleet: Fleet, who: Who, job_id: str) -> Answer:
    """Return the scores of a job that was `pending`, if they are ready.

    It needs evaluations:read.
    """
    return await hosted_answer(fleet.results, who, job_id, patience=0.5)


async def hosted_answer(
    results: Results, caller: Caller, evaluation_id: str, patience: float = PENDING_AFTER_SECONDS
) -> Answer:
    """Return the hosted evals' scores, or if they take long `pending` with the evaluation's id."""
    if (found := await results.evaluation(caller, evaluation_id)).finished:
        return _finished(found.hosted_part())
    with suppress(TimeoutError, Unavailable):
        async with asyncio.timeout(patience):
            return _finished(await results.once_hosted(caller, evaluation_id))
    return Pending(status="pending", job_id=evaluation_id, next_poll_secs=POLL_SECONDS)


def _finished(hosted: Evaluation) -> Done | Failed:
    if hosted.error:
        return Failed(status="error", error=hosted.error)
    reasoning: dict[str, str | None] = {**hosted.reasoning}
    return Done(status="done", scores=hosted.scores, reasoning=reasoning, summary=hosted.summary)
