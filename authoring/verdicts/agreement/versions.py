"""Says which of two versions agrees better, and whether that could be chance."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from authoring.verdicts.agreement import estimates
from authoring.verdicts.agreement.estimates import DRAWS, Group, Table, kappa, table_of
from authoring.verdicts.agreement.words import rate
from authoring.verdicts.intervals import Interval
from sandbox.figures import counted, same_number

type Verdicts = tuple[bool, bool]  # Whether the old version flagged a session, and the new one.


@dataclass(frozen=True)
class Contest:
    """Compares kappas over the sessions on which both versions gave a verdict."""

    now_right: int
    now_wrong: int
    old_kappa: float | None = None
    new_kappa: float | None = None
    kappa_difference: float | None = None
    kappa_difference_interval: Interval | None = None
    better: str | None = None  # `old`, `new` or `neither`, or None if it is unknown.
    could_be_chance: bool | None = None

    def in_words(self) -> list[str]:
        """Say which version is better, and how sure that is."""
        moved = (
            f"The new version puts {counted(self.now_right, 'reviewed session')} right,"
            f" and gets {self.now_wrong:,} newly wrong."
        )
        if self.better is None:
            return [
                "It is unknown which version agrees better. That takes reviews of bad and good"
                " sessions on which both give a verdict, above all where they differ."
            ]
        if self.better == "neither":
            return [f"Both versions agree equally well: kappa is {rate(self.new_kappa)}.", moved]
        chance = "That could be chance." if self.could_be_chance else "That is hardly chance."
        change = rate(self.kappa_difference, self.kappa_difference_interval)
        kappas = f"kappa goes from {rate(self.old_kappa)} to {rate(self.new_kappa)}"
        return [f"The {self.better} version agrees better: {kappas}, by {change}. {chance}", moved]


def contest(sessions: Iterable[tuple[Verdicts, bool | None]]) -> Contest:
    """Compare on each session's two verdicts, and on whether it is bad, where that is known."""
    found = Counter(sessions)
    sizes = Counter(verdicts for verdicts, _ in found.elements())
    by_version = [
        [Group(key[n], sizes[key], found[key, True], found[key, False]) for key in sorted(sizes)]
        for n in (0, 1)
    ]
    now_right = found[(False, True), True] + found[(True, False), False]
    now_wrong = found[(False, True), False] + found[(True, False), True]
    old, new = (kappa(table_of(groups)) for groups in by_version)
    differ = sizes[False, True] + sizes[True, False]
    if old is None or new is None or (differ and not now_right + now_wrong):
        return Contest(now_right, now_wrong, old, new)
    difference = 0.0 if same_number(old, new) else new - old
    ends = [
        difference,
        *estimates.middle(_drawn_differences(*by_version, for_new=False)),
        *estimates.middle(_drawn_differences(*by_version, for_new=True)),
    ]
    low, high = min(ends), max(ends)
    better = "new" if difference > 0 else "old" if difference else "neither"
    chance = low <= 0 <= high
    return Contest(now_right, now_wrong, old, new, difference, (low, high), better, chance)


def _drawn_differences(
    old: Sequence[Group], new: Sequence[Group], *, for_new: bool
) -> Iterable[float]:
    """Draw both kappas from the same shares of bad sessions, which pairs them.

    Where the versions differ, the prior is one more review in favour of one of them, as in an exact
    sign test. Jeffreys' prior would take four sessions out of four for more than chance.
    """
    pairs = list(zip(old, new, strict=True))
    differ = sum(after.sessions for before, after in pairs if before.flagged != after.flagged)
    drawn = []
    for seed, (before, after) in enumerate(pairs):
        bad = good = estimates.JEFFREYS
        if before.flagged != after.flagged:
            weight = after.sessions / differ if after.reviews else 1
            bad, good = (weight, 0) if after.flagged == for_new else (0, weight)
        drawn.append(estimates.drawn_shares(after.bad + bad, after.good + good, seed))
    for number in range(DRAWS):
        shares = [each[number] for each in drawn]
        before_kappa, after_kappa = kappa(_table(old, shares)), kappa(_table(new, shares))
        if before_kappa is not None and after_kappa is not None:
            yield after_kappa - before_kappa


def _table(groups: Sequence[Group], shares: Sequence[float]) -> Table:
    sizes, bad = [0.0, 0.0], [0.0, 0.0]
    for group, share in zip(groups, shares, strict=True):
        sizes[group.flagged] += group.sessions
        bad[group.flagged] += group.sessions * share
    return Table(sizes[True], sizes[False], bad[True], bad[False])
