"""How each eval has been doing: its recent runs, and its current scores by version."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import sqlalchemy as sa

from authoring.verdicts.counts import Counts
from fleet.core.clock import EPOCH
from fleet.core.filters.fields import Filter
from fleet.records.aggregates import RECENT_SESSIONS, LeftOut, RecentRuns, VersionPoint
from fleet.store import filters
from fleet.store.database import Connection
from fleet.store.filters import CURRENT
from fleet.store.scores import aggregates, run_counts, tallies
from fleet.store.scores.run_counts import RunTally
from fleet.store.tables import current_runs, current_scores


def recent_runs(conn: Connection, organisation: str, keys: Sequence[str]) -> RecentRuns:
    """Count each eval's runs on the sessions that ended last."""
    among = Filter(latest_per_session=True, by_session_end=True)
    ends = sa.select(filters.time_of(among)).where(*filters.completed(conn, organisation, among))
    since = conn.scalar(
        ends.order_by(filters.time_of(among).desc()).offset(RECENT_SESSIONS - 1).limit(1)
    )
    among, runs = replace(among, since=since), RunTally(keys)
    of_runs = tallies.stored(conn, organisation, among, "runs")
    runs.add_runs(tallies.tally(conn, [of_runs], run_counts.COLUMNS))
    of_sessions = tallies.stored(conn, organisation, among, "sessions")
    runs.add_unsampled(tallies.tally(conn, [of_sessions], ["unsampled"]), keys)
    found = {each.eval_key: each.counts for each in runs.whole()}
    return RecentRuns(among, {key: found.get(key, Counts()) for key in keys})


def version_timeline(
    conn: Connection, organisation: str, key: str, since: datetime
) -> list[VersionPoint]:
    """Return the eval's current scores by version, and by when their sessions ended."""
    wanted = Filter(since=since, latest_per_session=True, by_session_end=True)
    of_scores = tallies.stored(conn, organisation, wanted, "scores")
    end, run, score = of_scores.time, current_runs.c, current_scores.c
    where = [*of_scores.where, score.key == key, score.origin == "managed"]
    where += [CURRENT.belongs(current_runs), run.eval_key == key, run.origin == "managed"]
    first, last = conn.execute(sa.select(sa.func.min(end), sa.func.max(end)).where(*where)).one()
    if first is None:
        return []
    width = aggregates.width_for(last - first)
    with_versions = replace(of_scores, beside=current_runs, where=where)
    rows = tallies.tally(conn, [with_versions], ["eval_version", "kind", "unit"], width=width)
    of_runs = tallies.stored(conn, organisation, wanted, "runs")
    own = tallies.runs_behind([key], [key])
    by_version = defaultdict[str, RunTally](lambda: RunTally([key], "bucket"))
    for row in tallies.tally(conn, [of_runs], run_counts.COLUMNS, own, width):
        by_version[row.eval_version].add_runs([row])
    others = {version: runs.behind(key, "managed") for version, runs in by_version.items()}
    points, scales = [], {}
    for row in rows:
        version, kind, unit, count, first_end = row[:5]
        number = row.bucket
        left_out, start = others[version].pop(number, LeftOut()).left_out, EPOCH + number * width
        value, scales[version] = tallies.finite_mean(row), (kind, unit)
        points.append(
            VersionPoint(version, kind, unit, start, width, first_end, count, value, **left_out)
        )
    # A chart may join these buckets, which have no value, with some that have.
    for version, (kind, unit) in scales.items():
        for number, runs in others[version].items():
            start = EPOCH + number * width
            points.append(
                VersionPoint(version, kind, unit, start, width, start, 0, None, **runs.left_out)
            )
    return sorted(points, key=lambda point: point.first_end)
