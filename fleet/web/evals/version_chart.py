"""An eval's current scores over time, with a line for each version."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

from fleet.core.clock import now
from fleet.core.filters.fields import Filter, ScoreFilter
from fleet.records.aggregates import Point, VersionChange, VersionPoint
from fleet.records.listings import Series
from fleet.results import timelines
from fleet.web.tab import Tab
from fleet.web.widgets import charts, elements


def version_chart(tab: Tab, key: str, since: datetime | None, points: list[VersionPoint]) -> None:
    """Draw what `Results.version_timeline` gave. Without `since`, it begins with the data."""
    if not points:
        return
    since = since or points[0].start
    frame = charts.Frame((since, now()), tab.may("events:read"))
    width = timelines.width_for(now() - since, points[0].width)
    # Kinds and units never share an axis.
    for scale in dict.fromkeys(Series(key, point.kind, point.unit) for point in points):
        own = [point for point in points if (key, point.kind, point.unit) == scale]
        by_version = defaultdict[str, list[Point]](list)
        for point in own:
            by_version[point.version].append(
                Point(point.start, point.count, point.mean, **point.left_out)
            )
        scored = ScoreFilter(key, kind=scale.kind, unit=scale.unit)
        behind = Filter(since=since, score_filters=[scored], only_completed=True)
        lines = {
            version: timelines.dots(means, width, replace(behind, versions=[(key, version)]))
            for version, means in by_version.items()
        }
        changes = [
            VersionChange(point.first_end, point.version)
            for before, point in pairwise(point for point in own if point.count)
            if point.version != before.version
        ]
        if scale.unit:
            elements.text(f"In {scale.unit}", "muted small")
        charts.over_time(frame, scale, lines, changes)
