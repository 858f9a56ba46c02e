"""Translates the calls of evalfleet.v1.BackfillService."""

from dataclasses import replace
from datetime import UTC, datetime

from evalfleet import with_filter
from evalfleet.v1 import backfills_pb2 as pb
from fleet.core.access import Caller
from fleet.core.clock import now
from fleet.grpc.filters import filter_fields, filter_of
from fleet.grpc.handlers import Reply, Servicer
from fleet.grpc.messages import Fields, other_fields, page_request
from fleet.records.backfills import Backfill, Scope


class BackfillServicer(Servicer):
    """Answers the RPCs of backfills.proto."""

    async def PreviewBackfill(self, who: Caller, request: pb.PreviewBackfillRequest) -> Reply:
        return await self.fleet.backfills.preview(who, _scope(request.scope))

    async def StartBackfill(self, who: Caller, request: pb.StartBackfillRequest) -> Reply:
        return {"backfill": await self.fleet.backfills.start(who, _scope(request.scope))}

    async def GetBackfill(self, who: Caller, request: pb.GetBackfillRequest) -> Reply:
        return {"backfill": await self.fleet.backfills.get(who, request.backfill_id)}

    async def ListBackfills(self, who: Caller, request: pb.ListBackfillsRequest) -> Reply:
        return await self.fleet.backfills.page(who, page_request(request))

    async def CancelBackfill(self, who: Caller, request: pb.CancelBackfillRequest) -> Reply:
        return {"backfill": await self.fleet.backfills.cancel(who, request.backfill_id)}


def _scope(message: pb.BackfillScope) -> Scope:
    among = filter_of(message)
    since = among.since or datetime.min.replace(tzinfo=UTC)  # too long a window
    until, among = among.until or now(), replace(among, since=None, until=None)
    return Scope(since, until, message.eval_key, message.rescore, among, message.ignore_sample)


@other_fields.register
def _backfill(backfill: Backfill) -> Fields:
    scope = vars(backfill.scope) | filter_fields(backfill.scope.among)
    del scope["among"]
    counts = "total", "done", "scored", "skipped", "failed", "cancelled"
    progress = {f"sessions_{name}": getattr(backfill, name) for name in counts}
    return {"scope": with_filter(pb.BackfillScope, **scope), **progress}
