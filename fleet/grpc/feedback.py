"""Translates the calls of evalfleet.v1.FeedbackService."""

from evalfleet.v1 import feedback_pb2 as pb
from fleet.core.access import Caller
from fleet.grpc.filters import filter_of
from fleet.grpc.handlers import Reply, Servicer
from fleet.grpc.messages import Fields, other_fields, page_request
from fleet.records.feedback import Feedback, kind_of


class FeedbackServicer(Servicer):
    """Answers the RPCs of feedback.proto."""

    async def AddFeedback(self, who: Caller, request: pb.AddFeedbackRequest) -> Reply:
        return {"accepted": await self.fleet.feedback.add_json(who, request.feedback_json)}

    async def WithdrawFeedback(self, who: Caller, request: pb.WithdrawFeedbackRequest) -> None:
        await self.fleet.feedback.withdraw(who, request.session_id, request.name, request.author)

    async def ListFeedback(self, who: Caller, request: pb.ListFeedbackRequest) -> Reply:
        wanted, names = filter_of(request.filter), list(request.names)
        return await self.fleet.feedback.page(who, wanted, names, page_request(request))


@other_fields.register
def _feedback(feedback: Feedback) -> Fields:
    unset: Fields = dict.fromkeys(("bool_value", "number_value", "text_value"))
    return unset | {f"{kind_of(feedback.value)}_value": feedback.value}
