"""Translates the calls of evalfleet.v1.BackfillService."""

from dataclasses import replace
from datetime import UTC, datetime

from evalfleet import with_filter
from evalfleet.v1 import backfills_pb2 as pb
from fleet.core.access import Caller
from fleet.core.clock import now
from fleet.grpc.filters import filter_fields, filter_of
from fleet.grpc.handlers import Servicer
from fleet.grpc.messages import enum_value, message_from, page_request
from fleet.records.backfills import Backfill, Scope


class BackfillServicer(Servicer):
    """Answers each RPC that backfills.proto describes, by the method of the same name."""

    async def PreviewBackfill(
        self, caller: Caller, request: pb.PreviewBackfillRequest
    ) -> pb.PreviewBackfillResponse:
        preview = await self.fleet.backfills.preview(caller, _scope(request.scope))
        return message_from(pb.PreviewBackfillResponse, preview)

    async def StartBackfill(
        self, caller: Caller, request: pb.StartBackfillRequest
    ) -> pb.StartBackfillResponse:
        backfill = await self.fleet.backfills.start(caller, _scope(request.scope))
        return pb.StartBackfillResponse(backfill=_message(backfill))

    async def GetBackfill(
        self, caller: Caller, request: pb.GetBackfillRequest
    ) -> pb.GetBackfillResponse:
        backfill = await self.fleet.backfills.get(caller, request.backfill_id)
        return pb.GetBackfillResponse(backfill=_message(backfill))

    async def ListBackfills(
        self, caller: Caller, request: pb.ListBackfillsRequest
    ) -> pb.ListBackfillsResponse:
        page = await self.fleet.backfills.page(caller, page_request(request))
        return pb.ListBackfillsResponse(
            backfills=map(_message, page.items), next_page_token=page.next_token
        )

    async def CancelBackfill(
        self, caller: Caller, request: pb.CancelBackfillRequest
    ) -> pb.CancelBackfillResponse:
        backfill = await self.fleet.backfills.cancel(caller, request.backfill_id)
        return pb.CancelBackfillResponse(backfill=_message(backfill))


def _scope(message: pb.BackfillScope) -> Scope:
    among = filter_of(message)
    since = among.since or datetime.min.replace(tzinfo=UTC)  # too long a window
    until, among = among.until or now(), replace(among, since=None, until=None)
    return Scope(since, until, message.eval_key, message.rescore, among, message.ignore_sample)


def _message(backfill: Backfill) -> pb.Backfill:
    scope = vars(backfill.scope) | filter_fields(backfill.scope.among)
    del scope["among"]
    return message_from(
        pb.Backfill,
        backfill,
        scope=with_filter(pb.BackfillScope, **scope),
        state=enum_value(pb.BackfillState, backfill.state),
        sessions_total=backfill.total,
        sessions_done=backfill.done,
        sessions_scored=backfill.scored,
        sessions_skipped=backfill.skipped,
        sessions_failed=backfill.failed,
        sessions_cancelled=backfill.cancelled,
    )
