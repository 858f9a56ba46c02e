"""Counts how one eval's current runs went. Each count comes with the filter of its sessions."""

from dataclasses import replace
from datetime import datetime

from fleet.core.access import Caller
from fleet.core.filters.fields import Filter, ScoreFilter
from fleet.records.aggregates import RunCounts
from fleet.results.cards import Count
from fleet.results.cause_tables import CauseTable, cause_table
from fleet.results.listings import Results


async def run_counts(
    results: Results, caller: Caller, key: str, since: datetime | None
) -> tuple[dict[str, Count], int]:
    """Return the counts by their titles, and how many sessions were out of scope, since then."""
    among = _ended_since(since)
    not_passed = replace(among, not_passed=[key])
    whole = await results.aggregate(caller, among, [key])
    runs = next((each for each in whole.run_counts if each.eval_key == key), RunCounts(key))
    scored = sum(stats.count for stats in whole.score_stats if stats.key == key)
    counts = {
        "Scored": Count(scored, replace(among, score_filters=[ScoreFilter(key)])),
        "Not passed": Count((await results.aggregate(caller, not_passed, [key])).total, not_passed),
        "Failed runs": Count(runs.failed + runs.timed_out, replace(among, failed=[key])),
        "Skipped": Count(runs.skipped, replace(among, skipped=[key])),
    }
    if runs.unseen:
        counts["Unseen"] = Count(runs.unseen, replace(among, unseen=[key]))
    return counts, runs.out_of_scope


async def causes_of(
    results: Results, caller: Caller, key: str, since: datetime | None
) -> CauseTable:
    """Return the eval's causes among the same sessions."""
    return await cause_table(results, caller, _ended_since(since), [key])


def _ended_since(since: datetime | None) -> Filter:
    return Filter(since=since, latest_per_session=True, by_session_end=True, only_completed=True)
