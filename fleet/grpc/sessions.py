"""Translates the calls of evalfleet.v1.SessionService."""

from collections.abc import AsyncIterator
from datetime import timedelta

from evalfleet.v1 import sessions_pb2 as pb
from evalfleet.v1.results_pb2 import EvaluationStatus
from fleet.core.access import Caller
from fleet.core.errors import FleetError
from fleet.grpc.filters import filter_of, refuse_blanks
from fleet.grpc.handlers import Servicer
from fleet.grpc.messages import enum_value, message_from, page_request, run_message
from fleet.grpc.status import code_of
from fleet.ingest.documents import Receipt
from fleet.records.listings import ListedSession
from fleet.results.explain import EvalExplanation


class SessionServicer(Servicer):
    """Answers each RPC that sessions.proto describes, by the method of the same name."""

    async def SubmitSession(
        self, caller: Caller, request: pb.SubmitSessionRequest
    ) -> pb.SubmitSessionResponse:
        return _receipt(
            await self.fleet.documents.submit(caller, request.session_json, wait=request.wait)
        )

    async def SubmitSessions(
        self, opener: Caller, requests: AsyncIterator[tuple[Caller, pb.SubmitSessionsRequest]]
    ) -> AsyncIterator[pb.SubmitSessionsResponse]:
        opener.require("events:write")
        async for caller, request in requests:
            try:
                receipt = await self.fleet.documents.submit(caller, request.session_json)
            except FleetError as error:
                yield pb.SubmitSessionsResponse(refusal=_refusal(error))
            else:
                yield pb.SubmitSessionsResponse(receipt=_receipt(receipt))

    async def ReEvaluateSession(
        self, caller: Caller, request: pb.ReEvaluateSessionRequest
    ) -> pb.ReEvaluateSessionResponse:
        evaluation_id = await self.fleet.settler.re_evaluate(caller, request.session_id)
        return pb.ReEvaluateSessionResponse(evaluation_id=evaluation_id)

    async def ExplainSession(
        self, caller: Caller, request: pb.ExplainSessionRequest
    ) -> pb.ExplainSessionResponse:
        explanation = await self.fleet.explainer.explain(caller, request.session_id)
        verdicts = map(_verdict, explanation.verdicts)
        return message_from(
            pb.ExplainSessionResponse,
            explanation.session,
            notes=explanation.notes,
            verdicts=verdicts,
        )

    async def ListSessions(
        self, caller: Caller, request: pb.ListSessionsRequest
    ) -> pb.ListSessionsResponse:
        page = await self.fleet.sessions.page(
            caller, filter_of(request.filter), page_request(request)
        )
        return pb.ListSessionsResponse(
            sessions=map(_session, page.items),
            next_page_token=page.next_token,
            warnings=page.warnings,
        )

    async def DeleteSession(
        self, caller: Caller, request: pb.DeleteSessionRequest
    ) -> pb.DeleteSessionResponse:
        await self.fleet.deleter.delete(caller, request.session_id)
        return pb.DeleteSessionResponse()

    async def PreviewDeletion(
        self, caller: Caller, request: pb.PreviewDeletionRequest
    ) -> pb.PreviewDeletionResponse:
        refuse_blanks(request)
        matches = await self.fleet.deleter.matches(caller, filter_of(request))
        return pb.PreviewDeletionResponse(**vars(matches))


def _verdict(verdict: EvalExplanation) -> pb.Verdict:
    state = enum_value(pb.VerdictState, verdict.state)
    evaluation_id = verdict.run and verdict.run.evaluation_id
    return message_from(pb.Verdict, verdict, state=state, evaluation_id=evaluation_id)


def _session(listed: ListedSession) -> pb.Session:
    fields = listed.facts()
    fields["status"] = enum_value(EvaluationStatus, fields["status"] or "unspecified")
    return pb.Session(**fields)


def _receipt(receipt: Receipt) -> pb.SubmitSessionResponse:
    evaluation_id, runs = receipt.evaluation.evaluation_id, map(run_message, receipt.runs)
    return message_from(pb.SubmitSessionResponse, receipt, evaluation_id=evaluation_id, runs=runs)


def _refusal(error: FleetError) -> pb.Refusal:
    refusal = pb.Refusal(code=code_of(error).value[0], reason=error.reason, message=str(error))
    if error.retry_after:
        refusal.retry_after.FromTimedelta(timedelta(seconds=error.retry_after))
    return refusal
