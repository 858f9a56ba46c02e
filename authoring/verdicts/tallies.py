"""Sums up the runs of one eval as they come: how they ended, and the mean of each result."""

import math
from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from authoring.verdicts.counts import Counts, Standing, standing_of
from authoring.verdicts.finding_counts import FindingCounts
from authoring.verdicts.intervals import Interval, interval
from authoring.verdicts.tasks import Task, interval_over_tasks
from sandbox.runs.run import Result, Run

type Tallies = Mapping[str, Tally]  # By `key@version`.

_RESULT_KEYS = 1000
FEW = 5


@dataclass
class Mean:
    """Averages the results of one key. The sums are exact, so their order makes no difference."""

    count: int = 0
    kind: str = ""
    unit: str = ""  # Only a metric has one.
    measures: set[str] = field(default_factory=set)  # A few of their kinds, with a metric's unit.
    # A few sessions with their values, of which the highest are negated so that they sort first.
    lowest: list[tuple[float, str]] = field(default_factory=list)
    highest: list[tuple[float, str]] = field(default_factory=list)
    _total: Fraction = Fraction()
    _squares: Fraction = Fraction()
    _by_task: dict[str, tuple[int, Fraction]] = field(default_factory=dict)
    _without_task: list[Task] = field(default_factory=list)

    def add(self, result: Result, session_id: str, task: str | None) -> None:
        """Count one result. `task` is as for `Tally.add`."""
        value = Fraction(result.number)
        self.count += 1
        self.kind = result.result_kind
        self.unit = result.kind.unit_of(result.unit)
        self._total += value
        self._squares += value * value
        if len(self.measures) < FEW:
            self.measures.add(measure_of(result))
        for extremes, sign in (self.lowest, 1), (self.highest, -1):
            insort(extremes, (sign * result.number, session_id))
            del extremes[FEW:]
        if task:
            count, total = self._by_task.get(task, (0, Fraction()))
            self._by_task[task] = count + 1, total + value
        elif task is not None:
            self._without_task.append(Task(1, result.number))

    @property
    def exists(self) -> bool:
        """Tell whether there are results, and all of one kind and unit."""
        return len(self.measures) == 1

    @property
    def value(self) -> float:
        """Return the mean, of which there is none before the first result."""
        return float(self._total / self.count)

    @property
    def tasks(self) -> dict[str, Task]:
        """Return the scored trials of each task, by its name."""
        return {name: Task(n, float(total / n)) for name, (n, total) in self._by_task.items()}

    @property
    def interval(self) -> Interval | None:
        """Return the mean's 95% interval. Among tasks, a session that names none is one itself."""
        if self._by_task:
            return interval_over_tasks(self.kind, [*self.tasks.values(), *self._without_task])
        try:
            variance = float(self._squares / self.count - (self._total / self.count) ** 2)
        except OverflowError:
            variance = math.inf
        return interval(self.kind, self.count, self.value, variance)


@dataclass
class Tally:
    """Counts one eval's runs. `others` has the results after the leading one, by their keys."""

    counts: Counts = field(default_factory=Counts)
    leading: Mean = field(default_factory=Mean)
    others: dict[str, Mean] = field(default_factory=dict)
    findings: FindingCounts = field(default_factory=FindingCounts)
    not_passed: int = 0
    has_verdicts: bool = False  # Some result said whether it passed.
    reasons: set[str] = field(default_factory=set)  # A few of those for skipping.
    first_failure: Run | None = None
    # The ids of the first few sessions of each standing, and of those that did not pass.
    examples: dict[Standing, list[str]] = field(default_factory=lambda: defaultdict(list))
    not_passed_examples: list[str] = field(default_factory=list)
    unseen_trials: Counter[str] = field(default_factory=Counter)  # By task.
    missing_tasks: list[str] = field(default_factory=list)
    _tasks_in_scope: set[str] = field(default_factory=set)

    def add(self, run: Run, task: str | None = None) -> None:
        """Count one run.

        `task` is None unless the sessions are trials of tasks, and empty for one that names none.
        """
        standing = standing_of(run)
        self.counts += Counts.of(standing)
        if len(self.examples[standing]) < FEW:
            self.examples[standing].append(run.session_id)
        if run.failed and not self.first_failure:
            self.first_failure = run
        if run.reason_code and len(self.reasons) < FEW:
            self.reasons.add(run.reason_code)
        self.not_passed += run.not_passed
        if run.not_passed and len(self.not_passed_examples) < FEW:
            self.not_passed_examples.append(run.session_id)
        if task and standing != "out_of_scope":
            self._tasks_in_scope.add(task)
            self.unseen_trials[task] += standing == "unseen"
        self.has_verdicts |= any(result.bool_value is not None for result in run.results)
        if run.results:
            self.leading.add(run.results[0], run.session_id, task)
            self.findings.add(run)
        for result in run.results[1:]:
            if result.result_key in self.others or len(self.others) < _RESULT_KEYS:
                self.others.setdefault(result.result_key, Mean()).add(result, run.session_id, task)

    def count_missing_tasks(self, baseline: "Tally") -> None:
        """Count as unseen the baseline's scored trials of each task that has no session here."""
        for name, task in sorted(baseline.leading.tasks.items()):
            if name not in self._tasks_in_scope:
                self.missing_tasks.append(name)
                self.unseen_trials[name] = task.count
                self.counts += Counts(unseen=task.count)

    def expect(self, key: str) -> None:
        """Note a further result that the eval can give, if some runs could not show that.

        Otherwise a gate on that key would overlook an eval that saw none of its sessions.
        """
        if self.counts.unknown:
            self.others.setdefault(key, Mean())

    def of(self, further_key: str | None = None) -> "Results":
        """Return the results that have this further key, or else the leading ones."""
        mean = self.others.get(further_key, Mean()) if further_key else self.leading
        without = self.counts.scored - mean.count  # These runs gave no result with the key.
        counts = replace(self.counts, scored=mean.count, skipped=self.counts.skipped + without)
        return Results(self, mean, counts)


@dataclass(frozen=True)
class Results:
    """Holds the mean of one key of an eval, with the counts of what it covers and leaves out."""

    tally: Tally
    mean: Mean
    counts: Counts


def measure_of(result: Result) -> str:
    """Return a result's kind, with a metric's unit. Only results that agree in it have a mean."""
    unit = result.kind.unit_of(result.unit)
    return f"{result.result_kind}s" + (f" in {unit}" if unit else "")


def key_of(name: str) -> str:
    """Return the key in `key@version`."""
    return name.partition("@")[0]
