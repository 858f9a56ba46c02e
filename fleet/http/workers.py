"""Serves the protocol of customers' own workers. Every route needs evaluations:run."""

import re
import uuid
from typing import Annotated

from fastapi import Depends, Header, Request, Response

from fleet.core.errors import FleetError
from fleet.http.routing import ApiRoute, Fleet, Json, Who, code_of, retry_header, router
from fleet.scorers import worker_messages
from fleet.scorers.workers import WorkerReply

# By HTTP status, for errors that have no code of the protocol's own.
_CODE_BY_STATUS = {
    401: "invalid_credentials",
    403: "insufficient_permissions",
    404: "assignment_not_found",
}
_REASONS_THAT_ARE_CODES = {404: ("run_not_found",), 422: ("invalid_catalog", "incomplete_plan")}


class WorkerRoute(ApiRoute):
    """Refuses a request in the form that the worker protocol prescribes."""

    def refuse(self, request: Request, error: FleetError) -> Response:
        """Write a refusal with the protocol's own status and code."""
        status, code = code_of(error), error.reason
        if code == "unsupported_protocol_version":
            status = 426
        elif error.reason in ("rate_limited", "too_many_open_calls"):
            code = "rate_limited"
        elif status >= 429:
            status, code = 500, "internal_error"
        elif status != 409 and code != "transcript_too_large":
            status = status if status in _CODE_BY_STATUS else 422
            if code not in _REASONS_THAT_ARE_CODES.get(status, ()):
                code = _CODE_BY_STATUS.get(status, "invalid_request")
        sent = re.fullmatch(r"[\w-]{1,64}", request.headers.get("x-request-id", ""), re.ASCII)
        facts = {"code": code, "message": str(error), "retryable": status >= 429}
        body = {"error": facts | {"request_id": sent[0] if sent else uuid.uuid4().hex}}
        return Json(_versioned(body), status, retry_header(error))


async def _lease(
    worker_id: Annotated[str, Header(alias="X-FailproofAI-Worker-Id")],
    generation: Annotated[int, Header(alias="X-FailproofAI-Lease-Generation")],
) -> tuple[str, int]:
    return worker_id, generation


async def _may_run(who: Who) -> None:
    who.require("evaluations:run")


Lease = Annotated[tuple[str, int], Depends(_lease)]
routes = router("customers' workers", WorkerRoute)
routes.dependencies.append(Depends(_may_run))
routes.responses.clear()


def _versioned(message: WorkerReply) -> WorkerReply:
    return message | {"protocol_version": worker_messages.VERSION}


@routes.post("/workers/register")
async def register(fleet: Fleet, who: Who, request: worker_messages.Register) -> WorkerReply:
    """Record a worker's catalog, and return the timings and limits that it must follow."""
    return _versioned(await fleet.workers.register(who, request))


@routes.post("/assignments/claim")
async def claim(fleet: Fleet, who: Who, request: worker_messages.Claim) -> WorkerReply:
    """Lease due jobs to a worker, and return them as assignments."""
    return _versioned(await fleet.workers.claim(who, request))


@routes.get("/assignments/{assignment_id}/transcript", response_class=Json)
async def transcript(fleet: Fleet, who: Who, assignment_id: str, lease: Lease) -> Response:
    """Return the session that a leased assignment is about."""
    return Json(await fleet.workers.transcript(who, assignment_id, lease))


@routes.get("/assignments/{assignment_id}/views", response_class=Json)
async def views(fleet: Fleet, who: Who, assignment_id: str) -> Response:
    """Return what hosted evals read of that session. This route is not part of the protocol."""
    return Json(await fleet.workers.views(who, assignment_id))


@routes.get("/assignments/{assignment_id}/definitions")
async def definitions(fleet: Fleet, who: Who, assignment_id: str, lease: Lease) -> WorkerReply:
    """Return the worker's own definitions that a leased assignment asks it to plan."""
    return _versioned(await fleet.workers.definitions(who, assignment_id, lease))


@routes.post("/assignments/{assignment_id}/plan")
async def plan(
    fleet: Fleet, who: Who, assignment_id: str, request: worker_messages.Plan
) -> WorkerReply:
    """Record which definitions a worker runs and which it skips, and return the runs to do."""
    return _versioned(await fleet.workers.plan(who, assignment_id, request))


@routes.post("/runs/heartbeat")
async def heartbeat(fleet: Fleet, who: Who, request: worker_messages.Heartbeat) -> WorkerReply:
    """Extend the leases behind the runs that are still under way."""
    return _versioned(await fleet.workers.heartbeat(who, request))


@routes.post("/runs/{run_id}/result")
async def result(
    fleet: Fleet, who: Who, run_id: str, request: worker_messages.Submission
) -> WorkerReply:
    """Record how one run ended. The same submission may safely be sent again."""
    return _versioned(await fleet.workers.submit(who, run_id, request))
