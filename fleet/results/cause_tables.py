"""What a page says of the commonest causes. Every count comes with the filter of its sessions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from fleet.core.access import Caller
from fleet.core.filters.fields import Filter
from fleet.records.causes import CauseCount, CauseGroup
from fleet.results.cards import Count
from fleet.results.listings import Results

_GROUPS = 4  # So many fit side by side.


@dataclass(frozen=True)
class CauseCell:
    """A cause among some sessions, and those of them that have it."""

    cause: CauseCount
    having: Count


@dataclass(frozen=True)
class CauseRow:
    """A cause as a whole, and in each of the table's groups."""

    whole: CauseCell
    by_group: list[CauseCell]


@dataclass(frozen=True)
class CauseTable:
    """The commonest causes first, or those that changed most in the group `ordered_by`."""

    rows: list[CauseRow]
    groups: list[CauseGroup]
    ordered_by: str | None
    has_more_causes: bool
    has_more_groups: bool
    evals: list[str]  # Only these were counted, or all if there are none.


async def cause_table(
    results: Results,
    caller: Caller,
    wanted: Filter,
    keys: Sequence[str],
    group_by: str = "",
    filters: Mapping[str | None, Filter] | None = None,
) -> CauseTable:
    """Count the causes in the current runs. `filters` has each group's, in the order to show."""
    filters = filters or {}
    found = await results.causes(caller, _current(wanted), keys, group_by)
    by_value = {group.value: group for group in found.groups}
    groups = [by_value[value] for value in filters if value in by_value]
    # The two groups whose difference gives the order are never among those left out.
    last = by_value[found.ordered_by] if found.ordered_by is not None else None
    compared = (last.value, last.baseline) if last else ()
    kept = sorted(groups, key=lambda group: group.value not in compared)[:_GROUPS]
    shown = [group for group in groups if group in kept]
    rows = [
        CauseRow(_cell(cause, wanted), [_cell(g.findings[n], filters[g.value]) for g in shown])
        for n, cause in enumerate(found.findings)
    ]
    has_more_groups = len(by_value) > len(shown)
    evals = sorted({key.partition(".")[0] for key in keys})
    return CauseTable(rows, shown, found.ordered_by, found.truncated, has_more_groups, evals)


def _cell(cause: CauseCount, among: Filter) -> CauseCell:
    return CauseCell(cause, Count(cause.sessions, cause.behind(_current(among))))


def _current(wanted: Filter) -> Filter:
    """Only current runs have causes, even on a dashboard that counts every evaluation."""
    return replace(wanted, latest_per_session=True, any_evaluation=False)
