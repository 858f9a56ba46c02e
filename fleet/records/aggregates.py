"""Describes what many runs add up to, as a whole, by group and over time."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta
from typing import NamedTuple

from authoring.verdicts.counts import Counts
from authoring.verdicts.intervals import Interval
from fleet.core.filters.fields import Filter

RECENT_SESSIONS = 1000


@dataclass(frozen=True, kw_only=True)
class LeftOut:
    """Counts the runs that gave no value, each of which is in one field.

    A session that the eval's sample left out has no run, and counts as out of scope.
    """

    skipped: int = 0
    failed: int = 0
    timed_out: int = 0
    unseen: int = 0
    out_of_scope: int = 0

    @property
    def left_out(self) -> dict[str, int]:
        """Return these counts by name."""
        return {each.name: getattr(self, each.name) for each in fields(LeftOut)}

    def beside(self, scored: int) -> Counts:
        """Return the five standings, with so many scored. A run that timed out has failed."""
        failed = self.failed + self.timed_out
        return Counts(scored, failed, self.unseen, self.skipped, self.out_of_scope)


@dataclass(frozen=True)
class RunCounts(LeftOut):
    """How one eval's runs ended."""

    eval_key: str
    succeeded: int = 0

    @property
    def counts(self) -> Counts:
        """Return the five standings."""
        return self.beside(self.succeeded)


def left_out_of(parts: Iterable[LeftOut]) -> dict[str, int]:
    """Add up what several parts leave out, by name. Counts of 0 are not named."""
    return dict(sum((Counter(part.left_out) for part in parts), Counter()))


@dataclass(frozen=True)
class Point(LeftOut):
    """One bucket of time that is not empty. Only a score's has a mean, and runs left out."""

    start: datetime
    count: int
    mean: float | None = None


@dataclass(frozen=True)
class ScoreStats(LeftOut):
    """The values of one name, kind and unit, beside its eval's runs that gave none."""

    key: str
    kind: str
    unit: str
    count: int
    mean: float
    min: float
    max: float
    median: float | None  # None unless it was asked for
    timeline: list[Point]
    timeline_gaps: list[Point]  # the buckets in which runs were left out, and none gave a value

    @property
    def counts(self) -> Counts:
        """Return the five standings."""
        return self.beside(self.count)


@dataclass(frozen=True)
class Aggregate:
    """`total` counts evaluations, of which a session may have several."""

    total: int
    sessions: int
    status_counts: dict[str, int]
    bucket_seconds: int
    timeline: list[Point] = field(default_factory=list)
    score_stats: list[ScoreStats] = field(default_factory=list)
    run_counts: list[RunCounts] = field(default_factory=list)


@dataclass(frozen=True)
class GroupStats(LeftOut):
    """One key's values within a group. `low` and `high` bound the mean's 95% interval."""

    key: str
    kind: str
    unit: str
    count: int
    mean: float
    low: float | None
    high: float | None
    versions: list[str]  # of the eval, that gave these values
    # These need pairing.
    tasks: int = 0
    without_task: int = 0  # the values that are in neither pass^k nor the difference
    pass_k: dict[str, float] = field(default_factory=dict)
    # These need a value in the group's baseline.
    baseline_mean: float | None = None
    difference: float | None = None  # this group minus its baseline
    difference_interval: Interval | None = None
    # These name tasks, and need both. A metric that rose is `better`.
    better: list[str] = field(default_factory=list)
    worse: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # scored in the baseline, and not here

    @property
    def interval(self) -> Interval | None:
        """Return the mean's interval, if it has one."""
        return None if self.low is None or self.high is None else (self.low, self.high)


@dataclass(frozen=True)
class Group:
    """The evaluations that share a value, which is None for those that lack the attribute.

    Releases, and groups that are paired, follow one another. Each is compared with its `baseline`,
    which is the one before it.
    """

    value: str | None
    total: int
    status_counts: dict[str, int]
    score_stats: list[GroupStats]
    run_counts: list[RunCounts]  # These include the evals that gave no score at all.
    baseline: str | None
    newest: bool  # Of groups that follow one another, this one's first session is the latest.


@dataclass(frozen=True, kw_only=True)
class AboutGroups:
    """Says what `group_by` was taken to mean, and how the groups are to be read."""

    grouped_by: str = ""  # agent, environment, attribute, model, tool or outcome
    in_several_groups: int = 0
    group_notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class VersionPoint(LeftOut):
    """The mean of one version's leading result, in one bucket of time, and its other runs."""

    version: str
    kind: str
    unit: str
    start: datetime
    width: timedelta
    first_end: datetime
    count: int
    mean: float | None  # None if every run was left out


class VersionChange(NamedTuple):
    """The first moment, within one bucket of time, at which this version took over."""

    at: datetime
    version: str


@dataclass(frozen=True)
class RecentRuns:
    """Counts each eval's current runs `among` some sessions."""

    among: Filter
    by_key: dict[str, Counts]
