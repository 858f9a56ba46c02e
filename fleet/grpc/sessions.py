"""Translates the calls of evalfleet.v1.SessionService."""

from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import timedelta

from evalfleet.v1 import sessions_pb2 as pb
from fleet.core.access import Caller
from fleet.core.errors import FleetError
from fleet.grpc.filters import filter_of, refuse_blanks
from fleet.grpc.handlers import Reply, Servicer
from fleet.grpc.messages import Fields, eval_fields, message_from, other_fields, page_request
from fleet.grpc.status import code_of
from fleet.ingest.documents import Receipt
from fleet.ingest.facts import Facts, attributes_from_json
from fleet.ingest.files import Submitted
from fleet.ingest.scoring import Wanted
from fleet.records.listings import ListedSession
from fleet.results.explain import EvalExplanation


class SessionServicer(Servicer):
    """Answers the RPCs of sessions.proto."""

    async def SubmitSession(self, who: Caller, request: pb.SubmitSessionRequest) -> Reply:
        body, facts = request.session_json, _facts(request.facts)
        return _response(await self.fleet.files.submit(who, body, facts, wait=request.wait))

    async def SubmitSessions(
        self, opener: Caller, requests: AsyncIterator[tuple[Caller, pb.SubmitSessionsRequest]]
    ) -> AsyncIterator[Reply]:
        opener.require("events:write")
        async for who, request in requests:
            try:
                done = await self.fleet.files.submit(
                    who, request.session_json, _facts(request.facts)
                )
            except FleetError as error:
                yield {"refusal": _refusal(error)}
            else:
                yield {"receipt": _response(done)}

    async def ScoreSession(self, who: Caller, request: pb.ScoreSessionRequest) -> Reply:
        undeployed = [eval_fields(each) for each in request.undeployed]
        wanted = Wanted(list(request.evals), undeployed, request.with_excerpts)
        facts = _facts(request.facts)
        return await self.fleet.scoring.score(who, request.session_json, facts, wanted)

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
    return {"evaluation_id": receipt.evaluation.evaluation_id, "sessions": [], "notes": []}


def _response(done: Submitted) -> pb.SubmitSessionResponse:
    several = [replace(each, runs=[]) for each in done.receipts] if len(done.receipts) > 1 else []
    return message_from(pb.SubmitSessionResponse, done.whole, sessions=several, notes=done.notes)


def _facts(message: pb.SessionFacts) -> Facts:
    attributes = attributes_from_json(message.attributes_json)
    return Facts(message.session_id, message.agent_id, message.environment, attributes)


def _refusal(error: FleetError) -> pb.Refusal:
    refusal = pb.Refusal(code=code_of(error).value[0], reason=error.reason, message=str(error))
    if error.retry_after:
        refusal.retry_after.FromTimedelta(timedelta(seconds=error.retry_after))
    return refusal
