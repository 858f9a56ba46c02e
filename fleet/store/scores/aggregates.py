"""Counts and means over what a filter matches. The database does the arithmetic."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import groupby
from operator import attrgetter
from typing import Any

import sqlalchemy as sa

from fleet.core.clock import EPOCH
from fleet.core.filters.fields import STATUSES, Filter
from fleet.records.aggregates import Aggregate, LeftOut, Point, ScoreStats, left_out_of
from fleet.records.evaluations import STATUS_BY_OUTCOME, name_of
from fleet.records.feedback import KEY_PREFIX
from fleet.store import filters
from fleet.store.database import Connection
from fleet.store.evals import evals
from fleet.store.scores import run_counts, tallies
from fleet.store.scores.hourly import roll_ups
from fleet.store.scores.hourly.roll_ups import SplitWindow
from fleet.store.scores.run_counts import RunTally
from fleet.store.scores.tallies import SERIES, joint_mean, tally

_BUCKETS = 48
_BUCKET_SECONDS = (60, 300, 900, 3600, 3 * 3600, 6 * 3600, 86_400, 7 * 86_400, 30 * 86_400)


def aggregate(
    conn: Connection,
    organisation: str,
    wanted: Filter,
    keys: Sequence[str],
    *,
    median: bool = True,
    least_width: timedelta = timedelta(),
) -> Aggregate:
    """Sum up what matches, exactly. With `keys`, all other scores are left out.

    A median reads every value, and so does a timeline with buckets of less than an hour.
    """
    plan = roll_ups.plan(conn, organisation, wanted)
    if keys and not any(key.startswith(KEY_PREFIX) for key in keys):
        plan = replace(plan, reads_feedback=False)
    by_outcome = plan.tally(conn, "sessions", ["outcome"])
    statuses = dict.fromkeys(STATUSES, 0)
    for row in by_outcome:
        statuses[STATUS_BY_OUTCOME[row.outcome]] += row.size
    ends = [*by_outcome, *tally(conn, plan.only_with_feedback(conn), [])]
    if not ends:
        return Aggregate(0, 0, statuses, _BUCKET_SECONDS[0])
    total = sessions = sum(statuses.values())
    if not wanted.latest_per_session:
        distinct = sa.select(
            sa.func.count(filters.subject_of(wanted).rows.c.session_row.distinct())
        )
        where = filters.completed(conn, organisation, wanted)
        sessions = conn.execute(distinct.where(*where)).scalar_one()
    span = max(row.last_end for row in ends) - min(row.first_end for row in ends)
    width = max(width_for(span), least_width)
    volume = plan.tally(conn, "sessions", ["unsampled"], width=width)
    timeline = [Point(EPOCH + number * width, _size(rows)) for number, rows in _by_bucket(volume)]
    hosted = evals.keys(conn, organisation)
    runs, behind = RunTally(hosted, "bucket"), tallies.runs_behind(keys, hosted)
    runs.add_runs(plan.tally(conn, "runs", run_counts.COLUMNS, behind, width))
    runs.add_unsampled(volume, keys)
    stats = _score_stats(conn, plan, keys, hosted, width, runs, median)
    seconds = int(width.total_seconds())
    return Aggregate(total, sessions, statuses, seconds, timeline, stats, runs.whole())


def width_for(span: timedelta) -> timedelta:
    """Return a round width of bucket that suits a span of time."""
    fitting = (each for each in _BUCKET_SECONDS if span.total_seconds() <= each * _BUCKETS)
    return timedelta(seconds=next(fitting, _BUCKET_SECONDS[-1]))


def _size(rows: Sequence[Any]) -> int:
    return sum(row.size for row in rows)


def _by_bucket(rows: Sequence[Any]) -> list[tuple[int, list[Any]]]:
    bucket = attrgetter("bucket")
    return [(number, list(own)) for number, own in groupby(sorted(rows, key=bucket), bucket)]


def _score_stats(
    conn: Connection,
    plan: SplitWindow,
    keys: Sequence[str],
    hosted: Collection[str],
    width: timedelta,
    runs: RunTally,
    median: bool,
) -> list[ScoreStats]:
    """Return each series by its name. Of one name's, the one with the latest value is first."""
    named = tallies.scores_named(keys, hosted)
    found = plan.tally(conn, "scores", SERIES, named, width)
    by_series = defaultdict[Any, list[Any]](list)
    for row in sorted(found, key=attrgetter("last_end"), reverse=True):
        by_series[row[:4]].append(row)
    stats = []
    for series, rows in by_series.items():
        key, origin, kind, unit = series
        name = name_of(key, origin, hosted)
        by_bucket, values = runs.behind(key, origin), dict(_by_bucket(rows))
        timeline, gaps = [], []
        for number in sorted(by_bucket.keys() | values.keys()):
            start, left_out = EPOCH + number * width, by_bucket.get(number, LeftOut()).left_out
            if own := values.get(number):
                timeline.append(Point(start, _size(own), joint_mean(own), **left_out))
            elif any(left_out.values()):
                gaps.append(Point(start, 0, **left_out))
        stats.append(
            ScoreStats(
                name,
                kind,
                unit,
                _size(rows),
                joint_mean(rows),
                min(row.low for row in rows),
                max(row.high for row in rows),
                _median(conn, plan, name, series, _size(rows)) if median else None,
                timeline,
                gaps,
                **left_out_of(by_bucket.values()),
            )
        )
    return sorted(stats, key=attrgetter("key"))


def _median(
    conn: Connection, plan: SplitWindow, name: str, series: Sequence[str], count: int
) -> float:
    rows = tallies.behind(conn, plan.organisation, plan.wanted, name)
    own = [rows.table.c[column] == value for column, value in zip(SERIES, series, strict=True)]
    query = sa.select(rows.table.c.value).where(*rows.where, *own).order_by(rows.table.c.value)
    middle = conn.scalars(query.offset((count - 1) // 2).limit(2 - count % 2)).all()
    return float(middle[0] / 2 + middle[-1] / 2)
