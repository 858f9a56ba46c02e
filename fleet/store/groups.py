"""An aggregate's scores side by side, for each agent, environment or value of an attribute."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from authoring.verdicts.intervals import interval
from fleet.core import limits
from fleet.store import evals, filters, group_tallies, roll_ups, run_counts, scores, tallies
from fleet.store.database import Connection
from fleet.store.filters import Filter
from fleet.store.run_counts import LeftOut, RunCounts, RunTally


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


@dataclass(frozen=True)
class Group:
    """The evaluations that share a value, which is None for those that lack the attribute."""

    value: str | None
    total: int
    status_counts: dict[str, int]
    score_stats: list[GroupStats]
    run_counts: list[RunCounts]  # These include the evals that gave no score at all.


def groups(
    conn: Connection, organisation: str, wanted: Filter, keys: Sequence[str], name: str
) -> tuple[list[Group], bool]:
    """Return the largest groups, the largest first, and whether there are more."""
    plan = roll_ups.plan(conn, organisation, wanted, name)
    sizes = group_tallies.by_value(conn, plan.parts(conn, "sessions"), name, [])
    column = sizes.selected_columns
    largest = sizes.order_by(column.size.desc(), column.value.nulls_last())
    totals = {row.value: row.size for row in conn.execute(largest.limit(limits.GROUPS + 1))}
    kept = list(totals)[: limits.GROUPS]

    def tally(things: tallies.Things, names: list[str], test: tallies.Test) -> Sequence[Any]:
        query = group_tallies.by_value(
            conn, plan.parts(conn, things), name, names, test, among=kept
        )
        return conn.execute(query.order_by(*names)).all()

    statuses = {value: dict.fromkeys(filters.STATUSES, 0) for value in kept}
    by_outcome = tally("sessions", ["outcome", "unsampled"], lambda _: [])
    for row in by_outcome:
        statuses[row.value][filters.STATUS_BY_OUTCOME[row.outcome]] += row.size

    hosted = evals.keys(conn, organisation)
    runs = RunTally(hosted, "value")
    runs.add_runs(tally("runs", run_counts.COLUMNS, tallies.runs_behind(keys, hosted)))
    runs.add_unsampled(by_outcome, keys)
    counts = runs.by_part()

    stats = defaultdict[str | None, list[GroupStats]](list)
    series = ["key", "origin", "kind", "unit"]
    for row in tally("scores", series, tallies.scores_named(keys, hosted)):
        stats[row.value].append(_stats(row, runs, hosted))
    found = [Group(each, totals[each], statuses[each], stats[each], counts[each]) for each in kept]
    return found, len(totals) > len(kept)


def _stats(row: Any, runs: RunTally, hosted: Collection[str]) -> GroupStats:
    mean = tallies.joint_mean([row])
    variance = float("inf" if row.variance is None else row.variance)
    # A session that was scored three times is still one observation.
    low, high = interval(row.kind, row.sessions, mean, variance) or (None, None)
    left_out = runs.behind(row.key, row.origin).get(row.value, LeftOut()).left_out
    name = scores.name_of(row.key, row.origin, hosted)
    return GroupStats(name, row.kind, row.unit, row.size, mean, low, high, **left_out)
