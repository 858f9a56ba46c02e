"""A run: one eval version on one session."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from sandbox.figures import amount
from sandbox.runs.result_kinds import KINDS, Kind, ResultKind

type Status = Literal["succeeded", "skipped", "failed", "timed_out", "cancelled"]
STATUSES: tuple[Status, ...] = ("succeeded", "skipped", "failed", "timed_out", "cancelled")


@dataclass(frozen=True)
class Result:
    """Holds one score, metric or assertion that a run produced."""

    result_key: str
    result_kind: ResultKind
    numeric_value: float | None = None
    bool_value: bool | None = None
    unit: str | None = None
    display_value: str | None = None
    description: str | None = None
    reasoning: str | None = None
    labels: list[str] = field(default_factory=list)

    @property
    def kind(self) -> Kind:
        """Return how results of its kind are judged and written."""
        return KINDS[self.result_kind]

    @property
    def number(self) -> float:
        """Return the value as a number, which for an assertion is 1 or 0."""
        return float(bool(self.bool_value)) if self.numeric_value is None else self.numeric_value

    @property
    def shown(self) -> str:
        """Return the value for a person to read, with its unit and verdict."""
        verdict = {True: "passed", False: "not passed", None: ""}[self.bool_value]
        if self.numeric_value is None:
            return verdict
        value = self.display_value or amount(self.numeric_value, self.unit or "", self.kind.marks)
        return f"{value} ({verdict})" if verdict else value


class RunFinding(NamedTuple):
    """What a run says about one step, or about the whole session if `step` is None."""

    step: int | None
    category: str
    note: str = ""


@dataclass(frozen=True)
class Run:
    """Records what came of one eval version on one session. The leading result is first."""

    session_id: str
    eval_key: str
    eval_version: str
    status: Status
    results: list[Result] = field(default_factory=list)
    summary: str | None = None
    reason_code: str | None = None
    error_code: str | None = None
    error_message: str | None = None
    duration_ms: float = 0.0
    evaluation_id: str | None = None
    session_revision: str | None = None
    origin: str | None = None
    completed_at: str | None = None
    # It was skipped by the part of its condition that tests only the agent or the environment.
    out_of_scope: bool = False
    findings: list[RunFinding] = field(default_factory=list)
    findings_omitted: int = 0  # How many more it gave than a run keeps.

    @property
    def failed(self) -> bool:
        """Tell whether the run failed or timed out. A result that did not pass is no failure."""
        return self.status in ("failed", "timed_out")

    @property
    def not_passed(self) -> bool:
        """Tell whether any result says that it did not pass."""
        return any(result.bool_value is False for result in self.results)

    def to_plain(self) -> dict[str, Any]:
        """Return the run and its parts as dicts that can be written as JSON."""
        return vars(self) | {
            "results": [vars(result) for result in self.results],
            "findings": [finding._asdict() for finding in self.findings],
        }
