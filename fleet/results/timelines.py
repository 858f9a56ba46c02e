"""Turns an aggregate's buckets into a chart's points, each with the sessions behind it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import groupby

from authoring.verdicts.counts import Counts
from fleet.core.clock import EPOCH, MICROSECOND
from fleet.core.filters.fields import Filter
from fleet.records.aggregates import Point
from sandbox.figures import settled

_MOST_POINTS = 100
_WIDTHS = [timedelta(minutes=minutes) for minutes in (1, 5, 15, 60, 180, 360)]
_WIDTHS += [timedelta(days=days) for days in (1, 7, 30)]


@dataclass(frozen=True)
class Dot:
    """The `count` values from `start` up to `end`, and their mean or else their number."""

    start: datetime
    end: datetime
    count: int
    value: float
    behind: Filter
    left_out: str  # in words, the runs of this time that gave no value


def width_for(span: timedelta, bucket: timedelta) -> timedelta:
    """Return a width of whole buckets that suits a window.

    An aggregate fits its buckets to its data, which may fill only a little of the window.
    """
    whole = [width for width in _WIDTHS if not width % bucket] or [bucket]
    return next((width for width in whole if span <= width * _MOST_POINTS), whole[-1])


def dots(points: Sequence[Point], width: timedelta, behind: Filter) -> list[Dot]:
    """Join points into buckets of this width. Those at the ends are cut to the filter's window."""
    found = []
    for number, members in groupby(
        sorted(points, key=lambda point: point.start), lambda point: (point.start - EPOCH) // width
    ):
        own, start = list(members), EPOCH + number * width
        last = start + width - MICROSECOND
        start, last = max(start, behind.since or start), min(last, behind.until or last)
        if not (count := sum(point.count for point in own)):
            continue
        counts = sum((point.beside(0) for point in own), Counts())
        parts = [point.mean * (point.count / count) for point in own if point.mean is not None]
        value = settled(math.fsum(parts)) if parts else count
        within = replace(behind, since=start, until=last)
        found.append(Dot(start, last + MICROSECOND, count, value, within, counts.left_out))
    return found
