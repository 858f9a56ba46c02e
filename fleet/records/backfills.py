"""Describes backfills: what they cover, and how far they have come."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from fleet.core.filters.fields import Filter


@dataclass(frozen=True)
class Scope:
    """Which sessions a backfill scores, and with which eval. An empty key is every one."""

    since: datetime
    until: datetime
    eval_key: str = ""
    rescore: bool = False
    among: Filter = field(default_factory=Filter)
    ignore_sample: bool = False


@dataclass(frozen=True)
class BackfilledEval:
    """One eval that a backfill runs. An outside evaluator counts as one."""

    source: str
    key: str
    row: int = 0  # of a hosted eval's version
    sample: float = 1.0


@dataclass(frozen=True)
class Backfill:
    """A backfill and its progress, which is counted in sessions."""

    row: int
    backfill_id: str
    scope: Scope
    state: Literal["running", "done", "cancelled"]
    total: int
    queued: int
    waiting: int
    waiting_for_jails: int
    scored: int
    skipped: int
    failed: int
    cursor: tuple[datetime, int]
    created_at: datetime
    finished_at: datetime | None

    @property
    def done(self) -> int:
        """Return how many sessions have had their runs."""
        return self.scored + self.skipped + self.failed

    @property
    def cancelled(self) -> int:
        """Return how many never will, because it was cancelled or their evals were disabled."""
        return (self.queued if self.state == "running" else self.total) - self.done - self.waiting


@dataclass(frozen=True)
class Preview:
    """What a backfill would do."""

    sessions_in_window: int
    sessions_to_score: int
    runs_by_eval: dict[str, int]
    outside: list[str]  # the names among those that a worker or an outside evaluator would run
    warnings: Sequence[str] = ()  # the scope's attributes that no session has
    # These two are by name, for the evals that have a sample. The runs are those which the sample
    # leaves out, unless it is ignored.
    sample_by_eval: dict[str, float] = field(default_factory=dict)
    unsampled_runs_by_eval: dict[str, int] = field(default_factory=dict)
