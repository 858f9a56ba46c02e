"""Holds results to those of earlier sessions, task by task where the sessions name their tasks."""

import math
from collections.abc import Collection
from dataclasses import replace

from authoring.verdicts.counts import mean_at_worst
from authoring.verdicts.tallies import Mean, Results, Tallies, Tally, key_of
from authoring.verdicts.tasks import Difference, Task, paired_difference, unpaired_difference
from authoring.verdicts.verdict import (
    NO_WORST_METRIC,
    Allowances,
    Judgement,
    Verdict,
    mean_in_words,
    rounded_up,
    snapped,
)
from sandbox.figures import counted, exact_share, exactly, from_to, same_number, signed
from sandbox.runs.result_kinds import KINDS


def difference_of(old: Mean, new: Mean) -> Difference | None:
    """Return the new mean minus the old, over tasks if there are any, or None if there is none."""
    if not (old.exists and old.measures == new.measures):
        return None
    if old.tasks or new.tasks:
        return paired_difference(new.kind, old.tasks, new.tasks)
    return unpaired_difference(old.value, old.interval, new.value, new.interval)


def baseline_verdicts(
    old: Tallies, new: Tallies, allowed: Allowances, bounded: Collection[str] = ()
) -> list[Verdict]:
    """Hold each eval to its baseline, except for a metric whose key is `bounded` otherwise."""
    verdicts = []
    for name, after in new.items():
        before = old[name]
        is_metric = after.leading.count and not KINDS[after.leading.kind].is_bounded
        gave_nothing = not any(each.counts.scored + each.counts.failed for each in (before, after))
        if gave_nothing and _as_in(before, allowed).leave_out_unseen(after.counts):
            reason = "it skipped every session, in the baseline too"
            verdicts.append(Verdict("not applied", name, reason))
        elif is_metric and key_of(name) in bounded and not before.first_failure:
            reason = "this metric is held to its --require, and not to the baseline"
            verdicts.append(Verdict("not applied", name, reason))
        else:
            verdicts.append(drop_verdict(name, before, after, allowed))
    if all(verdict.state == "not applied" for verdict in verdicts):
        verdicts.append(Verdict("failed", "--baseline", "no eval could be held to it"))
    return verdicts


def drop_verdict(
    gate: str,
    old: Tally,
    new: Tally,
    allowed: Allowances,
    old_name: str = "the baseline",
    whole: Mean | None = None,
) -> Verdict:
    """Judge how far the mean of the leading result has moved.

    A score or a pass rate may fall by `max_drop`. Nothing says which way is better for a metric,
    so it may move either way by that share of its old mean. Where unseen sessions count at their
    worst, the old mean is `whole`, if that is given.
    """
    judgement, before, after = Judgement(gate), old.of(), new.of()
    if not (judgement.has_mean("it", after) and judgement.has_mean(old_name, before)):
        return judgement.verdict()
    if before.mean.measures != after.mean.measures:
        [was], [now] = before.mean.measures, after.mean.measures
        judgement.fault(f"{now} cannot be held to {was}")
    elif difference := difference_of(before.mean, after.mean):
        _check_move(
            judgement, before, after, difference, _as_in(old, allowed), whole or before.mean
        )
        if difference.tasks:
            _name_unpaired(judgement, before, after)
        paired = _share_paired(before.mean, after.mean)
        judgement.check_share_scored(after, before, allowed.min_scored, paired)
    else:
        judgement.fault(f"it scored none of the tasks that {old_name} scored")
        judgement.name_unseen(after)
    return judgement.verdict()


def _as_in(baseline: Tally, allowed: Allowances) -> Allowances:
    """Allow the new sessions as large a share of unseen ones as the baseline has."""
    share = baseline.counts.share(baseline.counts.unseen)
    return replace(allowed, max_unseen=max(allowed.max_unseen, share))


def _check_move(
    judgement: Judgement,
    old: Results,
    new: Results,
    difference: Difference,
    allowed: Allowances,
    whole: Mean,
) -> None:
    is_metric = not KINDS[new.mean.kind].is_bounded
    scale = abs(old.mean.value) if is_metric else 1.0
    slack = allowed.max_drop * scale

    def holds(move: float) -> bool:
        distance = abs(move) if is_metric else -move
        return distance <= slack or same_number(scale + distance, scale + slack)

    judgement.facts += _move_in_words(old, new, difference, slack)
    if is_metric:
        judgement.facts.append(f"a metric may move by {exact_share(allowed.max_drop)} either way")
    else:
        judgement.facts.append(f"it may drop by {exactly(allowed.max_drop)}")
    judgement.name("tasks that fell" if is_metric else "worse tasks", difference.worse)
    judgement.name("tasks that rose" if is_metric else "better tasks", difference.better)
    if not allowed.leave_out_unseen(new.counts):
        if is_metric:
            judgement.unseen_fault(new, NO_WORST_METRIC)
        else:
            worst = _move_at_worst(whole, new)
            shown = signed(snapped(worst, 0, -slack), [-slack])
            fact = f"with the unseen at their worst the difference is {shown}"
            if holds(worst):
                judgement.facts.append(fact)
                judgement.name_unseen(new)
                return
            judgement.unseen_fault(new, fact)
    if not holds(difference.mean):
        needed = abs(difference.mean) / scale if scale else math.inf
        judgement.fault("", f"--max-drop {rounded_up(needed)}" if needed <= 1 else "")
        if not difference.tasks:
            judgement.name_extremes(new, too_low=difference.mean < 0)
    if new.tally.missing_tasks:
        judgement.name_unseen(new)


def _move_in_words(old: Results, new: Results, difference: Difference, slack: float) -> list[str]:
    if same_number(old.mean.value, new.mean.value):
        before, after = mean_in_words(old), mean_in_words(new)
    else:
        before, after = mean_in_words(old, new.mean.value), mean_in_words(new, old.mean.value)
    over = f" over {counted(difference.tasks, 'task')}" if difference.tasks else ""
    move = signed(snapped(difference.mean, slack, -slack), [slack, -slack])
    interval = f" (95% interval {from_to(difference.interval)})" if difference.interval else ""
    facts = [
        f"the mean goes from {before} to {after}",
        f"the difference{over} is {move}{interval}",
    ]
    if difference.interval and difference.within_chance:
        if difference.mean and not KINDS[new.mean.kind].is_bounded:
            facts.append("that move is within chance")
        elif difference.mean < 0:
            facts.append("that drop is within chance")
    return facts


def _move_at_worst(old: Mean, new: Results) -> float:
    """Return the difference if every unseen session had scored 0."""
    if not old.tasks:
        return mean_at_worst(new.mean.value, new.counts.scored, new.counts.unseen) - old.value
    scored, moves = new.mean.tasks, []
    for name, before in old.tasks.items():
        after, unseen = scored.get(name, Task(0, 0.0)), new.tally.unseen_trials[name]
        if after.count or unseen:
            moves.append(mean_at_worst(after.mean, after.count, unseen) - before.mean)
    return math.fsum(moves) / len(moves)


def _name_unpaired(judgement: Judgement, old: Results, new: Results) -> None:
    """Say what the difference over tasks leaves out."""
    old_tasks, new_tasks = old.mean.tasks, new.mean.tasks
    paired = sum(task.count for name, task in new_tasks.items() if name in old_tasks)
    if paired < new.counts.scored:
        sessions = counted(new.counts.scored - paired, "scored session")
        judgement.facts.append(f"the difference leaves out {sessions} of no baseline task")
        judgement.name("new tasks", sorted(new_tasks.keys() - old_tasks.keys()))
    unscored = old_tasks.keys() - new_tasks.keys() - set(new.tally.missing_tasks)
    judgement.name("tasks that are no longer scored", sorted(unscored))


def _share_paired(old: Mean, new: Mean) -> float:
    """Return the share of the baseline's scored sessions that the difference is about."""
    if not (new_tasks := new.tasks):
        return 1.0
    return sum(task.count for name, task in old.tasks.items() if name in new_tasks) / old.count
