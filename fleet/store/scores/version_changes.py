"""Finds where, along a chart's time, the scores begin to come from another version of an eval."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import groupby
from operator import attrgetter
from typing import Any

from fleet.core.filters.fields import Filter
from fleet.records.aggregates import VersionChange
from fleet.records.evaluations import name_of
from fleet.store.database import Connection
from fleet.store.evals import evals
from fleet.store.scores import tallies
from fleet.store.scores.hourly import roll_ups


def by_eval(
    conn: Connection, organisation: str, wanted: Filter, keys: Sequence[str], width: timedelta
) -> dict[str, list[VersionChange]]:
    """Return each eval's changes in order.

    They are read from the runs, because a backfill scores sessions that ended before the deploy.
    """
    hosted, plan = evals.keys(conn, organisation), roll_ups.plan(conn, organisation, wanted)
    behind = tallies.runs_behind(keys, hosted)
    rows = plan.tally(
        conn,
        "runs",
        ["eval_key", "origin", "eval_version"],
        lambda table: [table.c.status != "cancelled", *behind(table)],
        width,
    )
    of_each = defaultdict[str, list[Any]](list)
    for row in sorted(rows, key=attrgetter("first_end", "eval_version")):
        of_each[name_of(row.eval_key, row.origin, hosted)].append(row)
    changes = {name: list(_changes(own)) for name, own in of_each.items()}
    return {name: found for name, found in changes.items() if found}


def _changes(rows: list[Any]) -> Iterator[VersionChange]:
    """Go through one eval's buckets, of which each knows its versions' first and last moments."""
    current = rows[0].eval_version
    for _, members in groupby(rows, attrgetter("bucket")):
        firsts, lasts = dict[str, datetime](), dict[str, datetime]()
        for row in members:
            firsts.setdefault(row.eval_version, row.first_end)
            lasts[row.eval_version] = max(row.last_end, lasts.get(row.eval_version, row.last_end))
        for version, first in firsts.items():
            if version != current:
                yield VersionChange(first, current := version)
        final = max(lasts, key=lambda version: (lasts[version], version == current))
        if final != current:  # It came back within the bucket, after the others' last session.
            others = (last for version, last in lasts.items() if version != final)
            yield VersionChange(max(others), current := final)
