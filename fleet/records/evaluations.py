"""Describes an evaluation, its status, and the names that its results go by."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal, NamedTuple

from fleet.records.feedback import FEEDBACK, Consensus, scores_of
from sandbox.runs.run import Result, Run
from sandbox.sessions.model import json_bytes

type Cause = Literal["arrival", "re_evaluate", "backfill"]

# An outcome is the highest of its runs': none, timed out, failed, succeeded, source lost.
STATUS_BY_OUTCOME = ("done", "timeout", "error", "done", "error")
SOURCE_UNAVAILABLE = "source_unavailable"  # An outside evaluator or a worker was down for a day.
_SOURCE_LOST = 4
_OUTCOMES = {"timed_out": 1, "failed": 2, "succeeded": 3}
_CUSTOMER = "customer."


def outcome_of(found: Iterable[Any]) -> int:
    """Return the outcome of runs or their rows. A success outweighs all but a lost source."""
    outcomes = (
        _SOURCE_LOST if run.error_code == SOURCE_UNAVAILABLE else _OUTCOMES.get(run.status, 0)
        for run in found
    )
    return max(outcomes, default=0)


class EvaluationRef(NamedTuple):
    """An evaluation's row, and the id that callers know it by."""

    row: int
    evaluation_id: str


@dataclass(frozen=True)
class Evaluation:
    """An evaluation with its runs so far."""

    evaluation_id: str
    session_id: str
    session_revision: str
    agent_id: str
    environment: str
    created_at: datetime
    completed_at: datetime | None
    finished: bool
    attempt_count: int
    runs: list[Run]
    hosted_keys: frozenset[str]  # of the whole organisation
    feedback: Sequence[Consensus] = ()  # Only a listing adds its session's.

    def hosted_part(self) -> "Evaluation":
        """Return it with only the runs of hosted evals."""
        own = [run for run in self.runs if run.origin == "managed"]
        return replace(self, runs=own)

    def weight(self) -> int:
        """Return about how many bytes it takes in a reply."""
        return 2 * len(json_bytes([run.to_plain() for run in self.runs])) + 150 * len(self.feedback)

    @property
    def status(self) -> str:
        """Return done, error or timeout."""
        return STATUS_BY_OUTCOME[outcome_of(self.runs)]

    @property
    def named_results(self) -> dict[str, Result]:
        """Return every result, under the name that filters know it by."""
        named: dict[str, Result] = {}
        for run in self.runs:
            for result in run.results:
                name = name_of(key_of(run, result), run.origin, self.hosted_keys)
                named.setdefault(name, result)
        return named

    @property
    def scores(self) -> dict[str, float]:
        """Return each result's number, and that of any feedback."""
        own = {name: result.number for name, result in self.named_results.items()}
        return own | scores_of(self.feedback)

    @property
    def reasoning(self) -> dict[str, str]:
        """Return the reasoning of each result that has any."""
        return {name: r.reasoning for name, r in self.named_results.items() if r.reasoning}

    @property
    def summary(self) -> str | None:
        """Return the runs' summaries, one to a line."""
        return "\n".join(dict.fromkeys(run.summary for run in self.runs if run.summary)) or None

    @property
    def error(self) -> str | None:
        """Say what went wrong, if no run succeeded or an outside source gave no scores."""
        failed = [run for run in self.runs if run.failed]
        if self.status == "done":
            failed = [r for r in failed if r.error_code == "worker_lost" or not r.eval_version]
        faults = [f"{run.eval_key}: {run.error_message}" for run in failed]
        return "\n".join(faults[:10]) if faults else None

    @property
    def duration_ms(self) -> int:
        """Return the time from its making to its last run."""
        ends = [datetime.fromisoformat(run.completed_at) for run in self.runs if run.completed_at]
        return round((max([*ends, self.created_at]) - self.created_at).total_seconds() * 1000)


def key_of(run: Run, result: Result) -> str:
    """Return the eval's key for its leading result, and `eval_key.result_key` for any other."""
    leads = result.result_key == run.eval_key
    return run.eval_key if leads else f"{run.eval_key}.{result.result_key}"


def name_of(key: str, origin: str | None, hosted_keys: Collection[str]) -> str:
    """Return a key's name. It is settled when read, as a hosted eval may take the key later."""
    clashes = origin not in ("managed", FEEDBACK) and key.partition(".")[0] in hosted_keys
    return _CUSTOMER + key if clashes else key


def key_and_origin(name: str, hosted_keys: Collection[str]) -> tuple[str, str]:
    """Return the key and origin to which `name_of` gives this name."""
    key = name.removeprefix(_CUSTOMER)
    if key != name and key.partition(".")[0] in hosted_keys:
        return key, "customer"
    return name, "managed" if name.partition(".")[0] in hosted_keys else "customer"
