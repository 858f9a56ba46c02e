"""Translates the calls of evalfleet.v1.MaskingService."""

from authoring.masking.rules import OwnPattern
from evalfleet.v1 import masking_pb2 as pb
from fleet.core.access import Caller
from fleet.grpc.handlers import Reply, Servicer


class MaskingServicer(Servicer):
    """Answers the RPCs of masking.proto."""

    async def GetMasking(self, who: Caller, _: pb.GetMaskingRequest) -> Reply:
        return {"rules": await self.fleet.masking.get(who)}

    async def SetMasking(self, who: Caller, request: pb.SetMaskingRequest) -> Reply:
        rules = request.rules
        patterns = [OwnPattern(each.name, each.pattern, each.example) for each in rules.patterns]
        return await self.fleet.masking.set(who, list(rules.kinds), patterns, list(rules.allow))
