"""Gives an aggregate its published shape, in which `avg` is the mean and `p50` the median."""

from collections.abc import Collection
from datetime import datetime

from pydantic import BaseModel, Field

from fleet.core.clock import now
from fleet.core.filters.fields import Filter
from fleet.http.queries import Warnings
from fleet.records.aggregates import Group, Point, RunCounts, left_out_of
from fleet.results.listings import Grouped

_UNITS = {60: "minute", 3600: "hour", 86_400: "day", 7 * 86_400: "week"}


class ScoreStatsOut(BaseModel):
    """Sums up the values of one key, kind and unit, beside the runs that gave none."""

    key: str
    kind: str
    unit: str
    count: int
    mean: float
    avg: float
    min: float
    max: float
    median: float | None = Field(description="Null only with `median=false`.")
    p50: float | None
    skipped: int
    failed: int
    timed_out: int
    unseen: int
    out_of_scope: int
    timeline: list[Point]
    timeline_gaps: list[Point] = Field(description="The buckets whose runs all gave no value.")


class PointOut(BaseModel):
    """Counts the evaluations in one bucket of time, and gives their means."""

    start: datetime
    count: int
    means: dict[str, float] = Field(
        description="Of each featured key, in its latest kind and unit."
    )
    left_out: dict[str, dict[str, int]] = Field(
        description="For each featured key, those counts of runs without a value that are not 0."
    )


class Timeline(BaseModel):
    """Divides the window into buckets of one width, and lists those that are not empty."""

    bucket_unit: str = Field(examples=["minute", "15m", "hour", "6h", "day", "week", "30d"])
    bucket_seconds: int
    from_: datetime | None = Field(serialization_alias="from")
    to: datetime
    points: list[PointOut]


class AboutGroupsOut(BaseModel):
    """Says how the groups of an answer are to be read."""

    grouped_by: str = Field(
        description="What `group_by` meant: agent, environment, attribute, model, tool or outcome."
    )
    in_several_groups: int = Field(description="How many of `total` are in more than one group.")
    group_notes: list[str] = Field(description="Sentences that say how to read the groups.")


class AggregateOut(AboutGroupsOut):
    """Sums up the evaluations that a filter matches."""

    total: int
    sessions: int = Field(
        description="Fewer than `total` when a session is counted more than once."
    )
    status_counts: dict[str, int]
    score_stats: list[ScoreStatsOut]
    run_counts: list[RunCounts]
    timeline: Timeline
    groups: list[Group] = Field(description="With `group_by`: at most 100, the largest first.")
    groups_truncated: bool
    warnings: Warnings = []


def aggregate_out(grouped: Grouped, wanted: Filter, featured: Collection[str]) -> AggregateOut:
    """Put an aggregate into the published shape."""
    found = grouped.whole
    by_key = {
        stats.key: {point.start: point for point in (*stats.timeline, *stats.timeline_gaps)}
        for stats in reversed(found.score_stats)  # of two kinds, the later is listed first
        if stats.key in featured
    }
    points = [
        _point(point, {key: own[point.start] for key, own in by_key.items() if point.start in own})
        for point in found.timeline
    ]
    return AggregateOut(
        **vars(grouped.about),
        groups=grouped.groups,
        groups_truncated=grouped.truncated,
        warnings=grouped.warnings,
        total=found.total,
        sessions=found.sessions,
        run_counts=found.run_counts,
        status_counts=found.status_counts,
        score_stats=[
            ScoreStatsOut(**vars(each), avg=each.mean, p50=each.median)
            for each in found.score_stats
        ],
        timeline=Timeline(
            bucket_unit=_unit(found.bucket_seconds),
            bucket_seconds=found.bucket_seconds,
            from_=wanted.since,
            to=wanted.until or now(),
            points=points,
        ),
    )


def _point(whole: Point, by_key: dict[str, Point]) -> PointOut:
    left_out = {key: left_out_of([own]) for key, own in by_key.items()}
    return PointOut(
        start=whole.start,
        count=whole.count,
        means={key: own.mean for key, own in by_key.items() if own.mean is not None},
        left_out={key: counts for key, counts in left_out.items() if counts},
    )


def _unit(seconds: int) -> str:
    size = max(size for size in _UNITS if seconds % size == 0)
    return _UNITS[size] if size == seconds else f"{seconds // size}{_UNITS[size][0]}"
