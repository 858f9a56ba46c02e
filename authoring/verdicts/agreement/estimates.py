"""Estimates an eval's figures for all its sessions from reviews that cover them unevenly.

Sessions fall into groups whose members were equally likely to be reviewed. A group's size is
known, and its reviews estimate the share of it that is bad. Bad counts as positive.
"""

from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import add, mul
from random import Random
from typing import NamedTuple

from authoring.verdicts.intervals import Interval

DRAWS = 2000
# If more than this share of the flagged or of the unflagged sessions lies in groups that have no
# review, nothing is said about them.
MOST_UNREVIEWED = 0.2
JEFFREYS = 0.5
_FAVOURED = 0.85


@dataclass(frozen=True)
class Group:
    """Counts some sessions with one verdict, and those of them that were found bad and good."""

    flagged: bool
    sessions: float
    bad: int = 0
    good: int = 0

    @property
    def reviews(self) -> int:
        """Return how many of the sessions are known to be bad or good."""
        return self.bad + self.good

    def drawn_sizes(self, seed: int) -> Sequence[float]:
        """Return the number of its sessions in each draw."""
        return [self.sessions] * DRAWS


@dataclass(frozen=True)
class SampledGroup(Group):
    """Is a group whose size is estimated, because only one session in `one_in` was run."""

    one_in: float = 1

    def drawn_sizes(self, seed: int) -> Sequence[float]:
        """Return draws that vary as much as a count from such a sample does."""
        draw, spread = Random(f"size {seed}").gammavariate, self.one_in - 1
        return [draw(self.sessions / spread, spread) for _ in range(DRAWS)]


class Table(NamedTuple):
    """Holds how many sessions are flagged and unflagged, and how many of each are bad, if known."""

    flagged: float
    unflagged: float
    caught: float | None
    missed: float | None


def precision(table: Table) -> float | None:
    """Return the share of the flagged sessions that are bad."""
    return table.caught / table.flagged if table.flagged and table.caught is not None else None


def recall(table: Table) -> float | None:
    """Return the share of the bad sessions that are flagged."""
    _, _, caught, missed = table
    if caught is None or missed is None or not caught + missed:
        return None
    return caught / (caught + missed)


def failure_rate(table: Table) -> float | None:
    """Return the share of all the sessions that are bad."""
    flagged, unflagged, caught, missed = table
    if caught is None or missed is None or not flagged + unflagged:
        return None
    return (caught + missed) / (flagged + unflagged)


def kappa(table: Table) -> float | None:
    """Return Cohen's kappa, which is 1 for full agreement and 0 for what chance would give."""
    flagged, unflagged, caught, missed = table
    if caught is None or missed is None:
        return None
    false_alarms, both_passed = flagged - caught, unflagged - missed
    by_chance = flagged * (false_alarms + both_passed) + unflagged * (caught + missed)
    return 2 * (caught * both_passed - missed * false_alarms) / by_chance if by_chance else None


FIGURES: dict[str, Callable[[Table], float | None]] = {
    "precision": precision,
    "recall": recall,
    "kappa": kappa,
    "failure_rate": failure_rate,
}


def table_of(groups: Sequence[Group]) -> Table:
    """Weight each review by its group's sessions over its group's reviews."""
    flagged, unflagged = _sides(groups)
    return Table(_size(flagged), _size(unflagged), _bad_among(flagged), _bad_among(unflagged))


def _sides(groups: Iterable[Group]) -> tuple[list[Group], list[Group]]:
    """Return the flagged and the unflagged groups, in an order that depends on them alone."""
    ordered = sorted(groups, key=lambda group: (group.sessions, group.bad, group.good))
    ordered = [group for group in ordered if group.sessions]
    return [g for g in ordered if g.flagged], [g for g in ordered if not g.flagged]


def _size(groups: Iterable[Group]) -> float:
    return sum(group.sessions for group in groups)


def _bad_among(side: list[Group]) -> float | None:
    """Estimate the bad sessions. A few in groups with no review are taken to be like the rest."""
    if not side:
        return 0.0
    reviewed = [group for group in side if group.reviews]
    if _size(reviewed) < (1 - MOST_UNREVIEWED) * _size(side):
        return None
    bad = sum(group.sessions * (group.bad / group.reviews) for group in reviewed)
    return bad / _size(reviewed) * _size(side)


def intervals_of(groups: Sequence[Group]) -> dict[str, Interval | None]:
    """Return each figure's 95% interval, from draws of each group's share of bad sessions.

    Jeffreys' prior adds half a bad and half a good review to each group. Where the flagged or the
    unflagged are split into several groups, those halves add up and pull a rare failure towards a
    common one. The interval then also spans the draws for which the groups share one prior.
    """
    table, sides = table_of(groups), _sides(groups)
    drawn = [_drawn_tables(sides, shared=False)]
    if max(map(len, sides)) > 1:
        drawn.append(_drawn_tables(sides, shared=True))
    found: dict[str, Interval | None] = dict.fromkeys(FIGURES)
    for name, figure in FIGURES.items():
        if (value := figure(table)) is not None:
            ends = [value, *(end for each in drawn for end in middle(map(figure, each)))]
            found[name] = min(ends), max(ends)
    return found


def _drawn_tables(sides: tuple[list[Group], list[Group]], *, shared: bool) -> list[Table]:
    drawn = []
    for number, side in enumerate(sides):
        for position, group in enumerate(side):
            prior = JEFFREYS * (group.sessions / _size(side) if shared else 1)
            seed = 2 * position + number
            shares = drawn_shares(group.bad + prior, group.good + prior, seed)
            drawn.append((group.flagged, group.drawn_sizes(seed), shares))
    return added_up(drawn)


def added_up(groups: Iterable[tuple[bool, Sequence[float], Sequence[float]]]) -> list[Table]:
    """Return a table for each draw, from each group's verdict, sizes and shares of bad sessions."""
    every, bad = [[0.0] * DRAWS] * 2, [[0.0] * DRAWS] * 2
    for flagged, sizes, shares in groups:
        every[flagged] = list(map(add, every[flagged], sizes))
        bad[flagged] = list(map(add, bad[flagged], map(mul, sizes, shares)))
    return list(map(Table, every[True], every[False], bad[True], bad[False]))


@lru_cache(maxsize=256)
def drawn_shares(bad: float, good: float, seed: int) -> Sequence[float]:
    """Return draws from a beta distribution, the same for the same arguments. One may be 0."""
    if not (bad and good):
        return [float(bool(bad))] * DRAWS
    draw = Random(seed).betavariate
    return array("d", (draw(bad, good) for _ in range(DRAWS)))


def middle(values: Iterable[float | None]) -> list[float]:
    """Return the ends of the middle 95% of the values that are known, or nothing if none is."""
    known = sorted(value for value in values if value is not None)
    tail = len(known) // 40
    return [known[tail], known[-1 - tail]] if known else []


def draws_flagged(groups: Sequence[Group], random: Random) -> bool | None:
    """Say whether to review a flagged session next. None means that all have been reviewed.

    It favours the side where one more review takes most off the variances of precision, recall
    and the failure rate together. It is never sure to, so a reviewer cannot work out the verdict.
    """
    sides = flagged, unflagged = _sides(groups)
    has_more = [any(group.reviews < group.sessions for group in side) for side in sides]
    if not all(has_more):
        return has_more[0] if any(has_more) else None
    caught, missed = (sum(g.sessions * _smoothed(g) for g in side) for side in sides)
    # These are the squares of how fast each figure moves with the number caught or missed.
    of_failure_rate, of_recall = _size(groups) ** -2, (caught + missed) ** -4
    of_flagged = _gain(flagged) * (of_failure_rate + of_recall * missed**2 + _size(flagged) ** -2)
    of_unflagged = _gain(unflagged) * (of_failure_rate + of_recall * caught**2)
    favoured = of_flagged >= of_unflagged
    if (_bad_among(flagged) is None) != (_bad_among(unflagged) is None):
        favoured = _bad_among(flagged) is None
    return favoured if random.random() < _FAVOURED else not favoured


def _smoothed(group: Group) -> float:
    return (group.bad + JEFFREYS) / (group.reviews + 2 * JEFFREYS)


def _gain(side: list[Group]) -> float:
    """Return by how much one more review is expected to cut the variance of the number bad."""
    left = [max(0, group.sessions - group.reviews) for group in side]
    cuts = [
        g.sessions**2 * _smoothed(g) * (1 - _smoothed(g)) / ((g.reviews + 2) * (g.reviews + 3))
        for g in side
    ]
    return sum(count * cut for count, cut in zip(left, cuts, strict=True)) / sum(left)
