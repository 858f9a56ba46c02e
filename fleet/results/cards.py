"""What a dashboard says of each key. Every figure comes with the filter of its sessions."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from fleet.core.filters.fields import Filter, ScoreFilter
from fleet.records.aggregates import GroupStats, RunCounts, ScoreStats
from fleet.records.jobs import EVALUATOR
from fleet.records.listings import Series
from fleet.results.thresholds import USUAL_THRESHOLD, Threshold
from sandbox import figures
from sandbox.runs.result_kinds import KINDS, Kind

type Stats = ScoreStats | GroupStats


@dataclass(frozen=True)
class Count:
    """How many match a filter."""

    number: int
    behind: Filter


@dataclass(frozen=True)
class Topic:
    """What one card is about. A key that gave no result has no kind.

    It is `mixed` if the key also has results of another kind or unit. `misfit` means that the
    dashboard has thresholds for the key, but not on this scale.
    """

    series: Series
    eval_key: str
    mixed: bool
    threshold: Threshold | None
    misfit: bool
    is_feedback: bool

    @property
    def kind(self) -> Kind:
        """Return how its results are judged and written."""
        return KINDS[self.series.kind]

    @property
    def title(self) -> str:
        """Return the key, and what tells it from the key's other cards."""
        key, kind, unit = self.series
        return f"{key} ({unit or kind})" if self.mixed else key

    def write(self, value: float) -> str:
        """Write a value on this card's scale, in digits that agree with its colour."""
        marks = self.threshold.marks if self.threshold else ()
        return self.kind.write_mean(value, self.series.unit, marks)

    def colour(self, value: float | None) -> str:
        """Return green, amber or red, or nothing if there is no value or no threshold."""
        return self.threshold.colour(value) if self.threshold and value is not None else ""


@dataclass(frozen=True)
class Card:
    """A topic's figures over some sessions. `mean` is None where there is no result."""

    topic: Topic
    stats: Stats | None
    mean: float | None
    scored: Count
    not_passed: Count
    failed: Count  # This includes the runs that timed out.
    unseen: Count
    skipped: Count
    out_of_scope: int  # No filter finds these, since a session outside a sample has no run.

    @property
    def has_runs_left_out(self) -> bool:
        """Tell whether any run gave no result."""
        return any((self.failed.number, self.unseen.number, self.skipped.number, self.out_of_scope))


def topics(
    stats: Sequence[Stats],
    runs: Sequence[RunCounts],
    expected: Sequence[str],
    thresholds: Mapping[str, Threshold],
    of_feedback: Collection[str] = (),
) -> list[Topic]:
    """Return a topic for each series, and for each `expected` key even if it gave no result.

    The keys `of_feedback` belong to no eval, not even to one that is called feedback.
    """
    found = [Series(each.key, each.kind, each.unit) for each in stats]
    sorts = Counter(series.key for series in found)
    found += [Series(key, "", "") for key in dict.fromkeys(expected) if key not in sorts]
    made = []
    for series in found:
        mixed, own = sorts[series.key] > 1, thresholds.get(series.key)
        # Thresholds that name no scale could be meant for any of a mixed key's scales.
        fits = own and own.fits(series.kind, series.unit) and (own.kind or not mixed)
        threshold = own if fits else None
        if not own and KINDS[series.kind].is_bounded:
            threshold = USUAL_THRESHOLD
        misfit = bool(own and series.kind and not fits)
        is_feedback = series.key in of_feedback
        eval_key = series.key if is_feedback else _eval_behind(series.key, runs)
        made.append(Topic(series, eval_key, mixed, threshold, misfit, is_feedback))
    return made


def _eval_behind(key: str, runs: Sequence[RunCounts]) -> str:
    owners = (each.eval_key for each in runs if f"{key}.".startswith(f"{each.eval_key}."))
    return max(owners, key=len, default=key)


def card(topic: Topic, stats: Sequence[Stats], runs: Sequence[RunCounts], among: Filter) -> Card:
    """Pick a topic's figures from the sums of what `among` matches."""
    key, kind, unit = topic.series
    own = next((each for each in stats if (each.key, each.kind, each.unit) == topic.series), None)
    tally = next((each for each in runs if each.eval_key == topic.eval_key), RunCounts(key))
    left_out = own or tally
    failed, failing = left_out.beside(0).failed, [topic.eval_key]
    if failed > tally.counts.failed:  # The rest are an outside evaluator's, under its own name.
        failing.append(EVALUATOR)
    scored = ScoreFilter(key, kind=kind, unit=unit) if topic.mixed else ScoreFilter(key)
    not_passed = round(own.count * (1 - own.mean)) if own and topic.kind.is_pass_or_fail else 0

    def having(one: ScoreFilter) -> Filter:
        return replace(among, score_filters=[*among.score_filters, one])

    return Card(
        topic=topic,
        stats=own,
        mean=figures.settled(own.mean) if own else None,
        scored=Count(own.count if own else 0, having(scored)),
        not_passed=Count(not_passed, having(replace(scored, high=0.0))),
        failed=Count(failed, among.narrowed(failed=failing)),
        skipped=Count(left_out.skipped, among.narrowed(skipped=[topic.eval_key])),
        unseen=Count(left_out.unseen, among.narrowed(unseen=[topic.eval_key])),
        out_of_scope=left_out.out_of_scope,
    )
