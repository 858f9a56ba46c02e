"""Translates the call of evalfleet.v1.AgreementService."""

from authoring.verdicts.agreement.published import published
from evalfleet.v1 import agreement_pb2 as pb
from fleet.core.access import Caller
from fleet.grpc.filters import filter_of
from fleet.grpc.handlers import Reply, Servicer
from fleet.results.agreements import Question


class AgreementServicer(Servicer):
    """Answers the RPC of agreement.proto."""

    async def GetAgreement(self, who: Caller, request: pb.GetAgreementRequest) -> Reply:
        among, bad, good = filter_of(request.filter), list(request.bad), list(request.good)
        question = Question(request.eval_key, request.against, among, bad, good)
        return published(await self.fleet.agreements.of(who, question))
