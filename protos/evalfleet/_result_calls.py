"""Holds the client's calls that read results and fill their gaps."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

from evalfleet._connection import Connection
from evalfleet.v1 import agreement_pb2, backfills_pb2, results_pb2

_Filter = results_pb2.EvaluationFilter | None


class ResultCalls(Connection):
    """Reads evaluations, runs and jobs, and manages backfills."""

    def get_evaluation(self, evaluation_id: str) -> results_pb2.Evaluation:
        """Return an evaluation with the runs that it has so far."""
        return self._call(self._results.GetEvaluation, evaluation_id=evaluation_id).evaluation

    def watch(
        self,
        evaluation_ids: Iterable[str],
        *,
        hosted_only: bool = False,
        timeout: float | None = None,
    ) -> Iterator[results_pb2.Evaluation]:
        """Yield each of up to 1,000 evaluations as it finishes."""
        request = results_pb2.WatchEvaluationsRequest(
            evaluation_ids=evaluation_ids, hosted_only=hosted_only
        )
        for response in self._stream(self._results.WatchEvaluations, request, timeout):
            yield response.evaluation

    def list_runs(
        self,
        *,
        eval_key: str = "",
        eval_version: str = "",
        status: Literal["succeeded", "skipped", "failed", "timed_out", "cancelled"] | None = None,
        **filters: Any,
    ) -> Iterator[results_pb2.Run]:
        """Yield every matching run, the newest first. `filters` are an EvaluationFilter's."""
        named = status and f"RUN_STATUS_{status.upper()}"
        own = {"eval_key": eval_key, "eval_version": eval_version, "status": named}
        for page in self._pages(self._results.ListRuns, **own, **filters):
            yield from page.runs

    def list_evaluations(self, filter: _Filter = None) -> Iterator[results_pb2.Evaluation]:
        """Yield every matching evaluation, the latest to complete first."""
        for page in self._pages(self._results.ListEvaluations, filter=filter):
            yield from page.evaluations

    def aggregate(
        self,
        filter: _Filter = None,
        *,
        keys: Sequence[str] = (),
        group_by: str = "",
        pair_by: str = "",
        every_evaluation: bool = False,
    ) -> results_pb2.AggregateEvaluationsResponse:
        """Sum up the matching sessions' current scores, or else `every_evaluation`.

        With `keys`, all other scores are left out. Sessions with one value of `pair_by` are trials
        of one task. The answer's `warnings` are also raised as Python's warnings.
        """
        return self._call(
            self._results.AggregateEvaluations,
            filter=filter,
            keys=keys,
            group_by=group_by,
            pair_by=pair_by,
            every_evaluation=every_evaluation,
        )

    def count_findings(
        self,
        filter: _Filter = None,
        *,
        keys: Sequence[str] = (),
        group_by: str = "",
        limit: int = 0,
    ) -> results_pb2.CountFindingsResponse:
        """Count the current runs' findings by eval and category, the commonest first.

        With `keys`, all other evals are left out. Grouped by release, the causes whose share of
        sessions changed most come first. The answer is `truncated` if it has not every cause.
        """
        return self._call(
            self._results.CountFindings, filter=filter, keys=keys, group_by=group_by, limit=limit
        )

    def agreement(
        self,
        eval_key: str,
        against: str,
        filter: _Filter = None,
        *,
        bad: Sequence[str] = (),
        good: Sequence[str] = (),
    ) -> agreement_pb2.GetAgreementResponse:
        """Hold an eval's current verdicts against the feedback of one name.

        `bad` and `good` list values, or bounds such as "<3". An unknown rate is unset and so reads
        as 0: ask `HasField` first. The answer's `warnings` are also raised as Python's warnings.
        """
        bad, good = ([each] if isinstance(each, str) else each for each in (bad, good))
        named = {"eval_key": eval_key, "against": against, "bad": bad, "good": good}
        return self._call(self._agreement.GetAgreement, filter=filter, **named)

    def list_environments(self) -> list[str]:
        """Return at most 1,000 environments. It warns if there are more."""
        found = self._call(self._results.ListEnvironments)
        if found.truncated:
            warnings.warn("there are more environments than these", stacklevel=2)
        return list(found.environments)

    def list_jobs(self, *, session_id: str = "", status: str = "") -> Iterator[results_pb2.Job]:
        """Yield the unfinished jobs, the newest first."""
        for page in self._pages(self._results.ListJobs, session_id=session_id, status=status):
            yield from page.jobs

    def preview_backfill(
        self, scope: backfills_pb2.BackfillScope
    ) -> backfills_pb2.PreviewBackfillResponse:
        """Say how many sessions a backfill would score, without starting it."""
        return self._call(self._backfills.PreviewBackfill, scope=scope)

    def start_backfill(self, scope: backfills_pb2.BackfillScope) -> backfills_pb2.Backfill:
        """Start scoring the stored sessions within a scope, and return the backfill at once."""
        return self._call(self._backfills.StartBackfill, scope=scope).backfill

    def get_backfill(self, backfill_id: str) -> backfills_pb2.Backfill:
        """Return a backfill with its progress."""
        return self._call(self._backfills.GetBackfill, backfill_id=backfill_id).backfill

    def list_backfills(self) -> Iterator[backfills_pb2.Backfill]:
        """Yield all backfills, the newest first."""
        for page in self._pages(self._backfills.ListBackfills):
            yield from page.backfills

    def cancel_backfill(self, backfill_id: str) -> backfills_pb2.Backfill:
        """Stop a backfill, and return it. What it has scored stays."""
        return self._call(self._backfills.CancelBackfill, backfill_id=backfill_id).backfill
