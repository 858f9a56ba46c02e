"""Translates the calls of evalfleet.v1.SessionService."""

from collections.abc import AsyncIterator
from datetime import timedelta

from evalfleet.v1 import sessions_pb2 as pb
from fleet.core.access import Caller
from fleet.core.errors import FleetError
from fleet.grpc.filters import filter_of, refuse_blanks
from fleet.grpc.handlers import Reply, Servicer
from fleet.grpc.messages import Fields, message_from, other_fields, page_request
from fleet.grpc.status import code_of
from fleet.ingest.documents import Receipt
from fleet.records.listings import ListedSession
from fleet.results.explain import EvalExplanation


class SessionServicer(Servicer):
    """Answers the RPCs of sessions.proto."""

    async def SubmitSession(self, who: Caller, request: pb.SubmitSessionRequest) -> Reply:
        return await self.fleet.documents.submit(who, request.session_json, wait=request.wait)

    async def SubmitSessions(
        self, opener: Caller, requests: AsyncIterator[tuple[Caller, pb.SubmitSessionsRequest]]
    ) -> AsyncIterator[Reply]:
        opener.require("events:write")
        async for who, request in requests:
            try:
                receipt = await self.fleet.documents.submit(who, request.session_json)
            except FleetError as error:
                yield {"refusal": _refusal(error)}
            else:
                yield {"receipt": receipt}

    async def ReEvaluateSession(self, who: Caller, request: pb.ReEvaluateSessionRequest) -> Reply:
        return {"evaluation_id": await self.fleet.settler.re_evaluate(who, request.session_id)}

    async def ExplainSession(self, who: Caller, request: pb.ExplainSessionRequest) -> Reply:
        found = await self.fleet.explainer.explain(who, request.session_id)
        return message_from(
            pb.ExplainSessionResponse, found.session, notes=found.notes, verdicts=found.verdicts
        )

    async def ListSessions(self, who: Caller, request: pb.ListSessionsRequest) -> Reply:
        return await self.fleet.sessions.page(who, filter_of(request.filter), page_request(request))

    async def DeleteSession(self, who: Caller, request: pb.DeleteSessionRequest) -> None:
        await self.fleet.deleter.delete(who, request.session_id)

    async def PreviewDeletion(self, who: Caller, request: pb.PreviewDeletionRequest) -> Reply:
        refuse_blanks(request)
        return await self.fleet.deleter.matches(who, filter_of(request))


other_fields.register(ListedSession, ListedSession.facts)


@other_fields.register
def _verdict(verdict: EvalExplanation) -> Fields:
    return {"evaluation_id": verdict.run and verdict.run.evaluation_id}


@other_fields.register
def _receipt(receipt: Receipt) -> Fields:
    return {"evaluation_id": receipt.evaluation.evaluation_id}


def _refusal(error: FleetError) -> pb.Refusal:
    refusal = pb.Refusal(code=code_of(error).value[0], reason=error.reason, message=str(error))
    if error.retry_after:
        refusal.retry_after.FromTimedelta(timedelta(seconds=error.retry_after))
    return refusal
