"""Works out how well an eval agrees with what is known."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from itertools import pairwise
from typing import Any, NamedTuple

from authoring.verdicts.agreement.estimates import FIGURES, Group, intervals_of, table_of
from authoring.verdicts.agreement.evidence import Evidence, GroupKey, Known
from authoring.verdicts.agreement.held_out import HELD_OUT_SHARE, is_held_out
from authoring.verdicts.agreement.values import Reading, text_of
from authoring.verdicts.counts import Counts
from authoring.verdicts.intervals import Interval

LISTED = 1000
_THRESHOLDS = 20


class Review(NamedTuple):
    """Holds a scored session that is known to be bad or good."""

    known: Known
    group: GroupKey
    is_bad: bool


@dataclass(frozen=True)
class Figures:
    """Counts the reviewed sessions, and estimates the rates for all. What is unknown is None."""

    caught: int
    missed: int
    false_alarms: int
    both_passed: int
    precision: float | None
    precision_interval: Interval | None
    recall: float | None
    recall_interval: Interval | None
    kappa: float | None
    kappa_interval: Interval | None
    failure_rate: float | None
    failure_rate_interval: Interval | None

    @property
    def reviewed(self) -> int:
        """Return the number of sessions that have both a verdict and a review."""
        return self.caught + self.missed + self.false_alarms + self.both_passed


@dataclass(frozen=True)
class Threshold:
    """Says how the eval would do if it flagged the sessions `below` or `above` a number."""

    flags: str
    threshold: float
    caught: int
    missed: int
    false_alarms: int
    both_passed: int
    precision: float | None
    recall: float | None
    kappa: float | None


@dataclass(frozen=True)
class Example:
    """Names a session that is not held out, and what the eval and the authors said of it."""

    session_id: str
    kind: str  # `missed` or `false_alarm`, or else why the eval gave no verdict.
    result: str
    values: list[str]
    bad: bool
    disputed: bool


@dataclass(frozen=True)
class Agreement(Figures):
    """Holds the figures for all sessions, and everything that is needed to judge them."""

    eval_key: str
    against: str
    versions: list[str]
    reading: Reading
    counts: Counts
    not_run: int
    source_warnings: list[str]
    groups: list[Group]  # Of the sessions that have a verdict.
    held_out: Figures
    tuning: Figures
    thresholds: list[Threshold]
    has_mixed_measures: bool
    disagreements: list[Example]
    disagreements_omitted: int  # So many more are neither held out nor listed.
    left_out: list[Example]  # Something is known about these, but the eval gave no verdict.
    known: int  # The sessions that have any value.
    bad_left_out: int
    ties: int
    disputed: int
    volunteered: int

    @property
    def flagged(self) -> int:
        """Return the number of all the sessions that the eval flagged."""
        return round(table_of(self.groups).flagged)

    @property
    def unflagged(self) -> int:
        """Return the number of all the sessions that the eval passed."""
        return round(table_of(self.groups).unflagged)

    @property
    def no_verdict(self) -> int:
        """Return the number of scored sessions of which no result says whether it passed."""
        return self.counts.scored - self.flagged - self.unflagged


def agreement(eval_key: str, against: str, evidence: Evidence, reading: Reading) -> Agreement:
    """Hold the eval's verdicts against what is known."""
    every = sorted(evidence.known, key=lambda each: each.session_id)
    said = [(each, reading.is_bad(each.values)) for each in every]
    judged = [(each, is_bad) for each, is_bad in said if is_bad is not None]
    reviews = [Review(each, each.group, is_bad) for each, is_bad in judged if each.group]
    held_out = [each for each in reviews if is_held_out(each.known.session_id)]
    tuning = [each for each in reviews if not is_held_out(each.known.session_id)]
    unreviewed = evidence.sizes - Counter(each.group for each in reviews)
    shown = [(each, is_bad) for each, is_bad in judged if not is_held_out(each.session_id)]
    wrong = [(each, is_bad) for each, is_bad in shown if each.flagged is (not is_bad)]
    wrong.sort(key=lambda pair: not pair[1])
    unscored = [(each, is_bad) for each, is_bad in shown if each.standing != "scored"]
    groups = groups_of(evidence.sizes, reviews)
    has_verdicts = any(key.flagged is not None for key in groups)
    has_mixed_measures = len({each.known.measure for each in reviews}) > 1
    return Agreement(
        **vars(_figures(groups)),
        eval_key=eval_key,
        against=against,
        versions=sorted(evidence.versions),
        reading=reading,
        counts=evidence.counts,
        not_run=evidence.not_run,
        source_warnings=evidence.warnings,
        groups=[group for key, group in groups.items() if key.flagged is not None],
        held_out=_figures_of_part(held_out, unreviewed, HELD_OUT_SHARE),
        tuning=_figures_of_part(tuning, unreviewed, 1 - HELD_OUT_SHARE),
        thresholds=[] if has_mixed_measures else _thresholds(groups, reviews),
        has_mixed_measures=has_mixed_measures,
        disagreements=[_example(*each, reading) for each in wrong[:LISTED]],
        disagreements_omitted=len(wrong[LISTED:]),
        left_out=[_example(*each, reading) for each in unscored[:LISTED]],
        known=len(every),
        bad_left_out=sum(
            is_bad
            for each, is_bad in judged
            if (each.flagged if has_verdicts else each.group) is None
        ),
        ties=sum(is_bad is None and _is_disputed(each, reading) for each, is_bad in said),
        disputed=sum(_is_disputed(each, reading) for each in every),
        volunteered=sum(each.known.volunteered for each in reviews),
    )


def groups_of(sizes: Mapping[GroupKey, float], reviews: Sequence[Review]) -> dict[GroupKey, Group]:
    """Count the reviews in each group. The order is the same whatever the source."""
    found = Counter((each.group, each.is_bad) for each in reviews)
    return {
        key: key.group(size, found[key, True], found[key, False])
        for key, size in sorted(sizes.items(), key=repr)
        if size
    }


def _figures(by_key: dict[GroupKey, Group]) -> Figures:
    groups = [group for key, group in by_key.items() if key.flagged is not None]
    # An eval that never gives a verdict has no figure of its own, but the agent still has one.
    names = list(FIGURES) if groups else ["failure_rate"]
    estimated = groups or list(by_key.values())
    table, intervals = table_of(estimated), intervals_of(estimated)
    rates: dict[str, Any] = {}
    for name, figure in FIGURES.items():
        rates[name] = figure(table) if name in names else None
        rates[f"{name}_interval"] = intervals[name] if name in names else None
    return Figures(*_counts(groups), **rates)


def _counts(groups: Sequence[Group]) -> tuple[int, int, int, int]:
    return (
        sum(group.bad for group in groups if group.flagged),
        sum(group.bad for group in groups if not group.flagged),
        sum(group.good for group in groups if group.flagged),
        sum(group.good for group in groups if not group.flagged),
    )


def _figures_of_part(reviews: list[Review], unreviewed: Counter[GroupKey], share: float) -> Figures:
    """A part has its own reviews, and is taken to have its share of the sessions without one."""
    own = Counter(each.group for each in reviews)
    sizes = {key: own[key] + share * unreviewed[key] for key in own | unreviewed}
    return _figures(groups_of(sizes, reviews))


def _thresholds(groups: dict[GroupKey, Group], reviews: list[Review]) -> list[Threshold]:
    """Try thresholds between the reviewed numbers, and for a metric in both directions."""
    lead = reviews[0].known.lead if reviews else None
    if lead is None or lead.kind.is_pass_or_fail:
        return []
    numbered = Counter((r.known.lead.number, r.group, r.is_bad) for r in reviews if r.known.lead)
    numbers = sorted({number for number, _, _ in numbered})
    gaps = _spread(list(pairwise(numbers)))
    tried = [("below", _roundest(high, low)) for low, high in gaps]
    if not lead.kind.is_bounded:
        tried += [("above", _roundest(low, high)) for low, high in gaps]
    return [_threshold(flags, at, groups, numbered) for flags, at in tried]


def _spread[T](items: list[T]) -> list[T]:
    if len(items) <= _THRESHOLDS:
        return items
    return [items[n * (len(items) - 1) // (_THRESHOLDS - 1)] for n in range(_THRESHOLDS)]


def _roundest(number: float, neighbour: float) -> float:
    """Drop a long number's last digits, moving towards its neighbour but never reaching it."""
    rounding = ROUND_FLOOR if neighbour < number else ROUND_CEILING
    for digits in range(3, 17):
        short = float(Context(prec=digits, rounding=rounding).create_decimal(repr(number)))
        if neighbour < short <= number or number <= short < neighbour:
            return short
    return number


def _threshold(
    flags: str,
    at: float,
    groups: dict[GroupKey, Group],
    numbered: Counter[tuple[float, GroupKey, bool]],
) -> Threshold:
    """Split each group at the threshold. Its reviews keep the weight that they have."""
    found = Counter[tuple[GroupKey, bool, bool]]()
    for (number, key, is_bad), count in numbered.items():
        found[key, number < at if flags == "below" else number > at, is_bad] += count
    split = []
    for key, weight in _weights(groups).items():
        for flagged in True, False:
            bad, good = found[key, flagged, True], found[key, flagged, False]
            split.append(Group(flagged, weight * (bad + good), bad, good))
    whole, table = table_of(list(groups.values())), table_of(split)
    is_known = whole.caught is not None and whole.missed is not None
    rates = [FIGURES[n](table) if is_known else None for n in ("precision", "recall", "kappa")]
    return Threshold(flags, at, *_counts(split), *rates)


def _weights(groups: dict[GroupKey, Group]) -> dict[GroupKey, float]:
    """Return how many sessions a review stands for, some of them in groups that have none."""
    sessions, reviewed = [0.0, 0.0], [0.0, 0.0]
    for group in groups.values():
        sessions[group.flagged] += group.sessions
        reviewed[group.flagged] += group.sessions if group.reviews else 0
    return {
        key: group.sessions / group.reviews * (sessions[group.flagged] / reviewed[group.flagged])
        for key, group in groups.items()
        if group.reviews
    }


def _is_disputed(known: Known, reading: Reading) -> bool:
    return len(known.values) > 1 and len(set(reading.votes(known.values))) > 1


def _example(known: Known, is_bad: bool, reading: Reading) -> Example:
    kind = known.standing or "not_run"
    return Example(
        known.session_id,
        ("missed" if is_bad else "false_alarm") if kind == "scored" else kind,
        known.lead.shown if known.lead else "",
        sorted(map(text_of, known.values)),
        is_bad,
        _is_disputed(known, reading),
    )
