"""Serves the routes whose body is a session in any format: to store it, or only to score it."""

import asyncio
from collections.abc import Coroutine
from typing import Annotated, Any

from fastapi import Depends, Query, Request, Response
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect

from fleet.core.attributes import attribute_filters
from fleet.core.errors import Invalid
from fleet.http.raw_bodies import LargeRoute
from fleet.http.routing import Fleet, Json, Who, router
from fleet.ingest.documents import Receipt
from fleet.ingest.facts import Facts, attributes_from_json
from fleet.ingest.scoring import Wanted
from sandbox.runs.run import Run

routes = router("sessions", LargeRoute)

_ANY_FORMAT = {
    "requestBody": {
        "required": True,
        "description": "Any file that the command reads, with any content type; at most 25 MiB.",
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}
_NOTES = "What the readers left out on purpose."


class ReceiptOut(BaseModel):
    """Says what became of one session. One that was `deleted` has no revision and no evaluation."""

    session_id: str
    session_revision: str
    evaluation_id: str
    duplicate: bool = Field(description="The server had this content already.")
    replaced: bool = Field(description="The session had other content until now.")
    deleted: bool = Field(description="Nothing was stored, because the session has been deleted.")


class SubmittedOut(ReceiptOut):
    """Sums up the receipts in `sessions`. Its three ids are empty if there are several."""

    sessions: list[ReceiptOut]
    runs: list[dict[str, Any]] = Field(description="With `wait`, as `run --json` prints them.")
    notes: list[str] = Field(description=_NOTES)


class ScoredOut(BaseModel):
    """Holds a run for each session and each eval."""

    runs: list[dict[str, Any]] = Field(description="As `evalfleet run --json` prints them.")
    notes: list[str] = Field(default=[], description=f"{_NOTES} Present if there are any.")


async def _facts(
    session_id: Annotated[str, Query(description="For a body of one session.")] = "",
    agent_id: str = "",
    environment: str = "",
    attributes: Annotated[
        str, Query(description="Such as `release:1.4.0,user_id:u7`, or a JSON object.")
    ] = "",
) -> Facts:
    if attributes.lstrip().startswith("{"):
        return Facts(session_id, agent_id, environment, attributes_from_json(attributes.encode()))
    return Facts(session_id, agent_id, environment, dict(attribute_filters(attributes)))


GivenFacts = Annotated[Facts, Depends(_facts)]


@routes.post("/sessions", openapi_extra=_ANY_FORMAT, response_model=SubmittedOut)
async def submit_sessions(
    fleet: Fleet, who: Who, request: Request, facts: GivenFacts, wait: bool = False
) -> Response:
    """Store each session of the body, and have it scored.

    It needs events:write, and evaluations:read to `wait` for the hosted evals' runs.
    """
    async with fleet.uploads.in_chunks(who.require("events:write"), request.stream()) as body:
        done = await fleet.files.submit(who, body, facts, wait=wait)
    each = [_receipt(receipt) for receipt in done.receipts]
    runs = _plain(done.whole.runs)
    return Json(_receipt(done.whole) | {"sessions": each, "runs": runs, "notes": done.notes})


@routes.post("/score", openapi_extra=_ANY_FORMAT, response_model=ScoredOut)
async def score(
    fleet: Fleet,
    who: Who,
    request: Request,
    facts: GivenFacts,
    evals: Annotated[
        list[str] | None,
        Query(description="Keys of enabled evals, separated by commas. Without it, all of them."),
    ] = None,
) -> Response:
    """Run evals on each session of the body, and store nothing. It needs evaluations:score."""
    organisation = who.require("evaluations:score")
    keys = [key.strip() for key in ",".join(evals or ()).split(",") if key.strip()]
    if evals is not None and not keys:
        raise Invalid("invalid_request", "evals is empty; leave it out to run every enabled eval")
    async with fleet.uploads.in_chunks(organisation, request.stream()) as body:
        scoring = fleet.scoring.score(who, body, facts, Wanted(keys))
        scored = await _while_connected(request, scoring)
    return Json({"runs": _plain(scored.runs)} | ({"notes": scored.notes} if scored.notes else {}))


async def _while_connected[R](request: Request, work: Coroutine[Any, Any, R]) -> R:
    """Do some work after the body has been read, and cancel it if the caller hangs up."""
    working = asyncio.create_task(work)
    hung_up = asyncio.ensure_future(request.receive())  # Nothing else can follow the body.
    hung_up.add_done_callback(lambda _: working.cancel())
    try:
        return await working
    except asyncio.CancelledError:
        if hung_up.done():
            raise ClientDisconnect from None
        raise
    finally:
        hung_up.cancel()


def _receipt(receipt: Receipt) -> dict[str, Any]:
    known = vars(receipt) | {"evaluation_id": receipt.evaluation.evaluation_id}
    return {name: known[name] for name in ReceiptOut.model_fields}


def _plain(runs: list[Run]) -> list[dict[str, Any]]:
    return [run.to_plain() for run in runs]
