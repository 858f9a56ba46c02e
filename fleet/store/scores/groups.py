"""An aggregate's scores side by side, by agent, environment, attribute or trait."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter
from typing import Any

import sqlalchemy as sa

from authoring.verdicts.intervals import interval
from authoring.verdicts.tasks import (
    interval_over_tasks,
    paired_difference,
    pass_k,
    unpaired_difference,
)
from fleet.core import limits
from fleet.core.filters.fields import GROUP_COLUMNS, STATUSES, Filter
from fleet.core.traits import NONE, TRAIT_BY_NAME, UNKNOWN, notes_on_groups
from fleet.records.aggregates import AboutGroups, Group, GroupStats, RunCounts
from fleet.records.evaluations import STATUS_BY_OUTCOME, name_of
from fleet.store import filters
from fleet.store.database import Connection
from fleet.store.evals import evals
from fleet.store.feedback import values as feedback
from fleet.store.scores import group_order, run_counts, tallies, trials
from fleet.store.scores.group_tallies import by_value
from fleet.store.scores.hourly import roll_ups
from fleet.store.scores.hourly.roll_ups import RELEASE, SplitWindow
from fleet.store.scores.run_counts import RunTally
from fleet.store.scores.tallies import SERIES, Counted, Test
from fleet.store.scores.trials import Trials
from fleet.store.sessions import attributes
from fleet.store.sessions.attributes import MEMBER
from sandbox.sessions.views.traits import Trait


def meaning_of(conn: Connection, organisation: str, name: str) -> str:
    """Return the `Trait` of this name, or the name itself if it is no trait's or an attribute's.

    The whole organisation decides, so that a name means the same in every window and filter.
    """
    if name in TRAIT_BY_NAME and not attributes.is_in_use(conn, organisation, name):
        return TRAIT_BY_NAME[name]
    return name


def about(
    conn: Connection, organisation: str, wanted: Filter, name: str, values: Collection[str | None]
) -> AboutGroups:
    """Describe the groups that have these values. `name` is what `meaning_of` gave."""
    shared, meaning = 0, "attribute"
    if isinstance(name, Trait) or name in GROUP_COLUMNS:
        meaning = name.removesuffix("_id")
    if isinstance(name, Trait) and name != Trait.OUTCOME:
        plan, is_second = roll_ups.plan(conn, organisation, wanted, name), MEMBER.c.place == 1
        shared = sum(row.size for row in plan.by_value(conn, "sessions", [], lambda _: [is_second]))
    notes = notes_on_groups(name, shared, UNKNOWN in values)
    return AboutGroups(grouped_by=meaning, in_several_groups=shared, group_notes=notes)


def _count(conn: Connection, organisation: str, wanted: Filter) -> int:
    query = sa.select(sa.func.count()).where(*filters.completed(conn, organisation, wanted))
    return conn.execute(query).scalar_one()


def groups(
    conn: Connection,
    organisation: str,
    wanted: Filter,
    keys: Sequence[str],
    name: str,
    pair_by: str = "",
) -> tuple[list[Group], bool]:
    """Return the largest groups and the newest, the largest first, and whether there are more."""
    plan = roll_ups.plan(conn, organisation, wanted, name)
    totals, succession, newest, truncated = choose(conn, plan, bool(pair_by))
    for rows in plan.only_with_feedback(conn):  # No session of such a group may be evaluated.
        query = by_value(conn, [rows], name, []).order_by("value").limit(limits.GROUPS + 1)
        more = [row.value for row in conn.execute(query) if row.value not in totals]
        truncated = truncated or len(totals) + len(more) > limits.GROUPS
        totals |= dict.fromkeys(more[: limits.GROUPS - len(totals)], 0)
    kept, hosted = list(totals), evals.keys(conn, organisation)

    def tally(counted: Counted, names: list[str], test: Test) -> Sequence[Any]:
        return sorted(plan.by_value(conn, counted, names, test, kept), key=attrgetter(*names))

    statuses = {value: dict.fromkeys(STATUSES, 0) for value in kept}
    by_outcome = plan.by_value(conn, "sessions", ["outcome", "unsampled"], among=kept)
    for row in by_outcome:
        statuses[row.value][STATUS_BY_OUTCOME[row.outcome]] += row.size

    runs, versions = RunTally(hosted, "value"), defaultdict[Any, list[str]](list)
    by_run = tally("runs", run_counts.COLUMNS, tallies.runs_behind(keys, hosted))
    runs.add_runs(by_run)
    runs.add_unsampled(by_outcome, keys)
    for row in by_run:
        if row.status == "succeeded" and row.eval_version:
            eval_name = name_of(row.eval_key, row.origin, hosted)
            versions[row.value, eval_name].append(row.eval_version)

    named, paired = tallies.scores_named(keys, hosted), {}
    if pair_by:
        current = tallies.stored(conn, organisation, wanted, "scores")
        paired = trials.by_group(conn, current, named, name, pair_by, kept)
        if feedback.has_any(conn, organisation):
            said = tallies.feedback(
                conn, organisation, wanted, feedback.taken_keys(conn, organisation)
            )
            paired |= trials.by_group(conn, said, named, name, pair_by, kept)

    found = dict[tuple[Any, ...], GroupStats]()
    for row in tally("scores", SERIES, named):
        place = row.value, row.key, row.origin, row.kind, row.unit
        own = runs.behind(row.key, row.origin).get(row.value, RunCounts(""))
        key = name_of(row.key, row.origin, hosted)
        found[place] = _stats(row, key, own, versions[row.value, own.eval_key], paired.get(place))

    baselines = {later: earlier for earlier, later in pairwise(succession)}
    if isinstance(name, Trait):
        # A difference takes its two sides to be separate trials, which shared sessions are not.
        for later, earlier in list(baselines.items()):
            both = wanted.with_trait(name, later).with_trait(name, earlier)
            if _count(conn, organisation, both):
                del baselines[later]
    stats = defaultdict[str | None, list[GroupStats]](list)
    for place, new in found.items():
        value, *series = place
        if value in baselines and (before := (baselines[value], *series)) in found:
            new = _compared(found[before], new, paired.get(before), paired.get(place))
        stats[value].append(new)
    counts = runs.by_part()
    return [
        Group(
            value,
            total,
            statuses[value],
            stats[value],
            counts[value],
            baselines.get(value) if value else None,
            newest=value in newest,
        )
        for value, total in totals.items()
    ], truncated


def choose(
    conn: Connection, plan: SplitWindow, is_paired: bool
) -> tuple[dict[str | None, int], list[str], list[str], bool]:
    """Return the sizes of the groups to give, their succession, the newest, and if more exist."""
    name = plan.group_by
    # A new release is small, so all of those are looked at.
    sizes = plan.by_value(conn, "sessions", [], most=None if name == RELEASE else limits.GROUPS + 1)
    totals = {row.value: row.size for row in sorted(sizes, key=roll_ups.largest_first)}
    by_age = []
    unnamed = (NONE, UNKNOWN) if isinstance(name, Trait) else ()
    values = [value for value in totals if value and value not in unnamed]
    if (is_paired or name == RELEASE) and values:
        by_age = group_order.by_age(conn, plan.organisation, plan.wanted.agent_ids, name, values)
    succession = group_order.in_succession(by_age)
    kept = set(list(dict.fromkeys([*by_age[-1:], *succession[-2:], *totals]))[: limits.GROUPS])
    return (
        {value: size for value, size in totals.items() if value in kept},
        [value for value in succession if value in kept],
        by_age[-1:],
        len(totals) > len(kept),
    )


def mixed_versions(versions: Mapping[str, Collection[str]]) -> Iterator[str]:
    """Name each key that different versions scored, since the eval may be all that has changed."""
    for key, own in sorted(versions.items()):
        if len(own) > 1:
            yield (
                f"these groups were scored by different versions of {key}"
                f" ({', '.join(sorted(own))}), which may explain a difference; to compare like"
                " with like, backfill with --rescore"
            )


def _stats(
    row: Any, key: str, runs: RunCounts, versions: list[str], paired: Trials | None
) -> GroupStats:
    mean = tallies.joint_mean([row])
    if paired and paired.tasks:
        bounds = interval_over_tasks(row.kind, [*paired.tasks.values(), *paired.alone])
    else:
        variance = float("inf" if row.variance is None else row.variance)
        # A session that was scored three times is still one observation.
        bounds = interval(row.kind, row.sessions, mean, variance)
    low, high = bounds or (None, None)
    stats = GroupStats(key, row.kind, row.unit, row.size, mean, low, high, versions)
    if paired:
        chances = pass_k(row.kind, paired.tasks.values())
        by_k = {str(k): chance for k, chance in chances.items()}
        stats = replace(stats, tasks=len(paired.tasks), without_task=len(paired.alone), pass_k=by_k)
    return replace(stats, **runs.left_out)  # type: ignore[arg-type]


def _compared(
    old: GroupStats, new: GroupStats, old_trials: Trials | None, new_trials: Trials | None
) -> GroupStats:
    """Add the difference from the baseline. Paired groups without a common task have none."""
    new = replace(new, baseline_mean=old.mean)
    if old_trials and new_trials:
        new = replace(new, missing=sorted(old_trials.tasks.keys() - new_trials.tasks.keys()))
        moved = paired_difference(new.kind, old_trials.tasks, new_trials.tasks)
    else:
        moved = unpaired_difference(old.mean, old.interval, new.mean, new.interval)
    if not moved:
        return new
    new = replace(new, better=moved.better, worse=moved.worse)
    if not all(map(math.isfinite, (moved.mean, *(moved.interval or ())))):
        return new
    return replace(new, difference=moved.mean, difference_interval=moved.interval)
