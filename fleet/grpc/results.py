"""Translates the calls of evalfleet.v1.ResultService."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import asdict, replace

from evalfleet.v1 import results_pb2 as pb
from evalfleet.v1.evals_pb2 import ResultKind
from fleet.core.access import Caller
from fleet.core.errors import Invalid
from fleet.grpc.filters import filter_of
from fleet.grpc.handlers import Servicer
from fleet.grpc.messages import enum_value, enum_word, message_from, page_request, run_message
from fleet.records.evaluations import Evaluation
from fleet.records.listings import RunFilter


class ResultServicer(Servicer):
    """Answers each RPC that results.proto describes, by the method of the same name."""

    async def ListRuns(self, caller: Caller, request: pb.ListRunsRequest) -> pb.ListRunsResponse:
        among = filter_of(request, "status")  # Its own status is that of the run.
        status = enum_word(pb.RunStatus, request.status)
        wanted = RunFilter(among, request.eval_key, request.eval_version, status)
        page = await self.fleet.results.runs(caller, wanted, page_request(request))
        return pb.ListRunsResponse(
            runs=map(run_message, page.items),
            next_page_token=page.next_token,
            warnings=page.warnings,
        )

    async def ListEvaluations(
        self, caller: Caller, request: pb.ListEvaluationsRequest
    ) -> pb.ListEvaluationsResponse:
        page = await self.fleet.results.evaluations(
            caller, filter_of(request.filter), page_request(request)
        )
        return pb.ListEvaluationsResponse(
            evaluations=map(_message, page.items),
            next_page_token=page.next_token,
            warnings=page.warnings,
        )

    async def AggregateEvaluations(
        self, caller: Caller, request: pb.AggregateEvaluationsRequest
    ) -> pb.AggregateEvaluationsResponse:
        wanted, keys = filter_of(request.filter), list(request.keys)
        if request.every_evaluation and wanted.latest_per_session:
            raise Invalid("invalid_filter", "give every_evaluation or latest_per_session, not both")
        wanted = replace(wanted, latest_per_session=not request.every_evaluation)
        grouped = await self.fleet.results.grouped(
            caller, wanted, keys, request.group_by, pair_by=request.pair_by
        )
        whole, groups = asdict(grouped.whole), list(map(asdict, grouped.groups))
        for each in whole, *groups:
            for stats in each["score_stats"]:
                stats["kind"] = enum_value(ResultKind, stats["kind"])
        return pb.AggregateEvaluationsResponse(
            **whole,
            groups=[pb.Group(**each) for each in groups],
            groups_truncated=grouped.truncated,
            warnings=grouped.warnings,
        )

    async def ListEnvironments(
        self, caller: Caller, _: pb.ListEnvironmentsRequest
    ) -> pb.ListEnvironmentsResponse:
        names, truncated = await self.fleet.results.environments(caller)
        return pb.ListEnvironmentsResponse(environments=names, truncated=truncated)

    async def ListJobs(self, caller: Caller, request: pb.ListJobsRequest) -> pb.ListJobsResponse:
        page = await self.fleet.results.jobs(
            caller, page_request(request), request.session_id, request.status
        )
        jobs = [message_from(pb.Job, job, attempt_count=job.attempts) for job in page.items]
        return pb.ListJobsResponse(jobs=jobs, next_page_token=page.next_token)

    async def GetEvaluation(
        self, caller: Caller, request: pb.GetEvaluationRequest
    ) -> pb.GetEvaluationResponse:
        evaluation = await self.fleet.results.evaluation(caller, request.evaluation_id)
        return pb.GetEvaluationResponse(evaluation=_message(evaluation))

    async def WatchEvaluations(
        self, caller: Caller, request: pb.WatchEvaluationsRequest
    ) -> AsyncIterator[pb.WatchEvaluationsResponse]:
        ids, hosted_only = list(request.evaluation_ids), request.hosted_only
        async with aclosing(
            self.fleet.results.watch(caller, ids, hosted_only=hosted_only)
        ) as finished:
            async for evaluation in finished:
                yield pb.WatchEvaluationsResponse(evaluation=_message(evaluation))


def _message(evaluation: Evaluation) -> pb.Evaluation:
    status = evaluation.status if evaluation.completed_at else "unspecified"
    runs = map(run_message, evaluation.runs)
    return message_from(
        pb.Evaluation, evaluation, runs=runs, status=enum_value(pb.EvaluationStatus, status)
    )
