"""Translates the calls of evalfleet.v1.EvalService."""

from evalfleet.v1 import evals_pb2 as pb
from fleet.core.access import Caller
from fleet.evals.catalog import revision_of
from fleet.grpc.handlers import Servicer
from fleet.grpc.messages import (
    eval_fields,
    eval_message,
    message_from,
    optional,
    page_request,
    problem_message,
)
from fleet.records.evals import EvalVersion


class EvalServicer(Servicer):
    """Answers each RPC that evals.proto describes, by the method of the same name."""

    async def CheckEval(self, caller: Caller, request: pb.CheckEvalRequest) -> pb.CheckEvalResponse:
        report = await self.fleet.catalog.check(caller, eval_fields(request.eval))
        return pb.CheckEvalResponse(
            ok=report.ok, portable=report.portable, problems=map(problem_message, report.problems)
        )

    async def DeployEval(
        self, caller: Caller, request: pb.DeployEvalRequest
    ) -> pb.DeployEvalResponse:
        deployed = await self.fleet.catalog.deploy(
            caller, eval_fields(request.eval), optional(request, "expected_revision")
        )
        return pb.DeployEvalResponse(
            eval_version=_message(deployed.version),
            created=deployed.created,
            replaced_version=deployed.replaced_version,
            warnings=map(problem_message, deployed.warnings),
        )

    async def GetEval(self, caller: Caller, request: pb.GetEvalRequest) -> pb.GetEvalResponse:
        version = await self.fleet.catalog.get(caller, request.key, request.version)
        return pb.GetEvalResponse(eval_version=_message(version))

    async def ListEvals(self, caller: Caller, request: pb.ListEvalsRequest) -> pb.ListEvalsResponse:
        page = await self.fleet.catalog.page(
            caller,
            page_request(request),
            search=request.search,
            enabled=optional(request, "enabled"),
            key=request.key,
        )
        return pb.ListEvalsResponse(
            eval_versions=map(_message, page.items), next_page_token=page.next_token
        )

    async def UpdateEval(
        self, caller: Caller, request: pb.UpdateEvalRequest
    ) -> pb.UpdateEvalResponse:
        version = await self.fleet.catalog.update(
            caller,
            request.key,
            request.version,
            name=optional(request, "name"),
            labels=request.labels.labels if request.HasField("labels") else None,
            enabled=optional(request, "enabled"),
            sample=optional(request, "sample"),
            expected_revision=optional(request, "expected_revision"),
        )
        return pb.UpdateEvalResponse(eval_version=_message(version))


def _message(version: EvalVersion) -> pb.EvalVersion:
    own = {"eval": eval_message(version.eval), "checksum": version.eval.checksum}
    return message_from(pb.EvalVersion, version, **own, revision=revision_of(version))
