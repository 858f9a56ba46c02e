"""Statistics for sessions that are trials of fixed tasks.

Trials of one task tend to agree, so the task is the unit. All that is needed of a task is the
count and the mean of its scored trials, which a database can give.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from authoring.verdicts.intervals import Interval, Z, student, unpaired_interval, wilson
from sandbox.figures import same_number
from sandbox.runs.result_kinds import KINDS


@dataclass(frozen=True)
class Task:
    """Holds the number of a task's scored trials, which is at least 1, and their mean."""

    count: int
    mean: float


@dataclass(frozen=True)
class Difference:
    """Says how the new trials differ from the old, over the tasks that both scored.

    The lists hold the names of tasks, sorted. Nothing says which way is better for a metric, so
    there `better` has the tasks that rose and `worse` those that fell.
    """

    tasks: int
    mean: float  # new minus old, with each task counted once
    interval: Interval | None
    better: list[str]
    worse: list[str]

    @property
    def within_chance(self) -> bool:
        """Tell whether the trials leave open that nothing has changed."""
        return self.interval is None or self.interval[0] <= 0 <= self.interval[1]


def interval_over_tasks(kind: str, tasks: Collection[Task]) -> Interval | None:
    """Return the 95% interval for the mean of all the trials, or None if nothing can be said.

    A metric gets Student's. A score or a pass rate gets Wilson's, for the effective sample size:
    the number of independent trials that would make the mean as certain as these tasks do.
    """
    is_bounded = KINDS[kind].is_bounded
    if not tasks or (not is_bounded and len(tasks) < 2):
        return None
    trials = sum(task.count for task in tasks)
    mean = sum(task.count / trials * task.mean for task in tasks)
    if is_bounded and all(same_number(task.mean, mean) for task in tasks):
        return wilson(len(tasks), min(1.0, mean))
    spread = math.hypot(*(task.count / trials * (task.mean - mean) for task in tasks))
    margin = student(len(tasks) - 1) * spread * math.sqrt(len(tasks) / (len(tasks) - 1))
    if not is_bounded:
        return _around(mean, margin)
    effective = mean * (1 - mean) * (Z / margin) ** 2
    if KINDS[kind].is_pass_or_fail:
        effective = min(effective, trials)
    return wilson(max(1.0, effective), mean)


def pass_k(kind: str, tasks: Collection[Task]) -> dict[int, float]:
    """Return the chance that k trials of a task all pass, for k up to the fewest trials of any.

    There are no such chances for a kind whose results do not just pass or fail.
    """
    if not KINDS[kind].is_pass_or_fail:
        return {}
    sums = [0.0] * min((task.count for task in tasks), default=0)
    for task in tasks:
        passes, chance = round(task.count * task.mean), 1.0
        for drawn in range(min(passes, len(sums))):
            chance *= (passes - drawn) / (task.count - drawn)
            sums[drawn] += chance
    return {k: total / len(tasks) for k, total in enumerate(sums, 1)}


def paired_difference(
    kind: str, old: Mapping[str, Task], new: Mapping[str, Task]
) -> Difference | None:
    """Compare the tasks, by name, that both sides scored. Return None if there are none."""
    moves = {
        name: 0.0 if same_number(new[name].mean, task.mean) else new[name].mean - task.mean
        for name, task in sorted(old.items())
        if name in new
    }
    if not moves:
        return None
    mean = sum(move / len(moves) for move in moves.values())
    return Difference(
        tasks=len(moves),
        mean=mean,
        interval=_interval_of_moves(kind, moves.values(), mean),
        better=[name for name, move in moves.items() if move > 0],
        worse=[name for name, move in moves.items() if move < 0],
    )


def unpaired_difference(
    old_mean: float, old: Interval | None, new_mean: float, new: Interval | None
) -> Difference:
    """Compare two means, each with its interval, of sessions that are trials of no task."""
    move, bounds = new_mean - old_mean, unpaired_interval(old_mean, old, new_mean, new)
    if same_number(new_mean, old_mean):  # Rounding in a sum must not look like a change.
        move, bounds = 0.0, bounds and (min(bounds[0], 0.0), max(bounds[1], 0.0))
    return Difference(tasks=0, mean=move, interval=bounds, better=[], worse=[])


def _interval_of_moves(kind: str, moves: Collection[float], mean: float) -> Interval | None:
    """Return Student's interval, widened so that a few equal moves do not look certain.

    The sum of squares gains 1, as if one more task had moved as far as a score can. A metric has
    no such limit, so its largest move stands in.
    """
    count, is_bounded = len(moves), KINDS[kind].is_bounded
    if count < 2:
        return (-1.0, 1.0) if is_bounded else None
    furthest = 1.0 if is_bounded else max(map(abs, moves))
    spread = math.hypot(furthest, *(move - mean for move in moves))
    margin = student(count - 1) * spread / math.sqrt(count * (count - 1))
    if not is_bounded:
        return _around(mean, margin)
    return max(-1.0, mean - margin), min(1.0, mean + margin)


def _around(mean: float, margin: float) -> Interval | None:
    return (mean - margin, mean + margin) if math.isfinite(abs(mean) + margin) else None
