"""Translates the calls of evalfleet.v1.EvalService."""

from evalfleet.v1 import evals_pb2 as pb
from fleet.core.access import Caller
from fleet.evals.catalog import revision_of
from fleet.grpc.handlers import Reply, Servicer
from fleet.grpc.messages import (
    Fields,
    eval_fields,
    eval_message,
    message_from,
    optional,
    other_fields,
    page_request,
)
from fleet.records.evals import EvalVersion


class EvalServicer(Servicer):
    """Answers the RPCs of evals.proto."""

    async def CheckEval(self, who: Caller, request: pb.CheckEvalRequest) -> Reply:
        return await self.fleet.catalog.check(who, eval_fields(request.eval))

    async def DeployEval(self, who: Caller, request: pb.DeployEvalRequest) -> Reply:
        revision = optional(request, "expected_revision")
        deployed = await self.fleet.catalog.deploy(who, eval_fields(request.eval), revision)
        return message_from(pb.DeployEvalResponse, deployed, eval_version=deployed.version)

    async def GetEval(self, who: Caller, request: pb.GetEvalRequest) -> Reply:
        return {"eval_version": await self.fleet.catalog.get(who, request.key, request.version)}

    async def ListEvals(self, who: Caller, request: pb.ListEvalsRequest) -> Reply:
        enabled = optional(request, "enabled")
        return await self.fleet.catalog.page(
            who, page_request(request), search=request.search, enabled=enabled, key=request.key
        )

    async def UpdateEval(self, who: Caller, request: pb.UpdateEvalRequest) -> Reply:
        version = await self.fleet.catalog.update(
            who,
            request.key,
            request.version,
            name=optional(request, "name"),
            labels=request.labels.labels if request.HasField("labels") else None,
            enabled=optional(request, "enabled"),
            sample=optional(request, "sample"),
            expected_revision=optional(request, "expected_revision"),
        )
        return {"eval_version": version}


@other_fields.register
def _version(version: EvalVersion) -> Fields:
    eval_, revision = version.eval, revision_of(version)
    return {"eval": eval_message(eval_), "checksum": eval_.checksum, "revision": revision}
