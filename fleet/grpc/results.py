"""Translates the calls of evalfleet.v1.ResultService."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import replace

from evalfleet.v1 import results_pb2 as pb
from fleet.core.access import Caller
from fleet.core.errors import Invalid
from fleet.grpc.filters import filter_of
from fleet.grpc.handlers import Reply, Servicer
from fleet.grpc.messages import Fields, enum_word, other_fields, page_request
from fleet.records.evaluations import Evaluation
from fleet.records.jobs import Job
from fleet.records.listings import RunFilter


class ResultServicer(Servicer):
    """Answers the RPCs of results.proto."""

    async def ListRuns(self, who: Caller, request: pb.ListRunsRequest) -> Reply:
        among = filter_of(request, "status")  # Its own status is that of the run.
        status = enum_word(pb.RunStatus.DESCRIPTOR, request.status)
        wanted = RunFilter(among, request.eval_key, request.eval_version, status)
        return await self.fleet.results.runs(who, wanted, page_request(request))

    async def ListEvaluations(self, who: Caller, request: pb.ListEvaluationsRequest) -> Reply:
        wanted = filter_of(request.filter)
        return await self.fleet.results.evaluations(who, wanted, page_request(request))

    async def AggregateEvaluations(
        self, who: Caller, request: pb.AggregateEvaluationsRequest
    ) -> Reply:
        wanted, keys = filter_of(request.filter), list(request.keys)
        if request.every_evaluation and wanted.latest_per_session:
            raise Invalid("invalid_filter", "give every_evaluation or latest_per_session, not both")
        wanted = replace(wanted, latest_per_session=not request.every_evaluation)
        found = await self.fleet.results.grouped(
            who, wanted, keys, request.group_by, pair_by=request.pair_by
        )
        groups = {"groups": found.groups, "groups_truncated": found.truncated}
        return {**vars(found.whole), **groups, **vars(found.about), "warnings": found.warnings}

    async def CountFindings(self, who: Caller, request: pb.CountFindingsRequest) -> Reply:
        wanted, keys = filter_of(request.filter), list(request.keys)
        found = await self.fleet.results.causes(who, wanted, keys, request.group_by, request.limit)
        return vars(found)

    async def ListEnvironments(self, who: Caller, _: pb.ListEnvironmentsRequest) -> Reply:
        names, truncated = await self.fleet.results.environments(who)
        return {"environments": names, "truncated": truncated}

    async def ListJobs(self, who: Caller, request: pb.ListJobsRequest) -> Reply:
        page = page_request(request)
        return await self.fleet.results.jobs(who, page, request.session_id, request.status)

    async def GetEvaluation(self, who: Caller, request: pb.GetEvaluationRequest) -> Reply:
        return {"evaluation": await self.fleet.results.evaluation(who, request.evaluation_id)}

    async def WatchEvaluations(
        self, who: Caller, request: pb.WatchEvaluationsRequest
    ) -> AsyncIterator[Reply]:
        ids, hosted_only = list(request.evaluation_ids), request.hosted_only
        async with aclosing(self.fleet.results.watch(who, ids, hosted_only=hosted_only)) as done:
            async for evaluation in done:
                yield {"evaluation": evaluation}


@other_fields.register
def _evaluation(evaluation: Evaluation) -> Fields:
    return {"status": evaluation.status if evaluation.completed_at else None}


@other_fields.register
def _job(job: Job) -> Fields:
    return {"attempt_count": job.attempts}
