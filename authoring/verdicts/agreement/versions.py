"""Says which of two versions agrees better, and whether that could be chance."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from authoring.verdicts.agreement import estimates
from authoring.verdicts.agreement.estimates import Group, added_up, kappa, table_of
from authoring.verdicts.agreement.evidence import Evidence, GroupKey, Subject
from authoring.verdicts.agreement.published import published
from authoring.verdicts.agreement.report import agreement
from authoring.verdicts.agreement.values import Reading
from authoring.verdicts.agreement.words import rate
from authoring.verdicts.comparison import Pair
from authoring.verdicts.intervals import Interval
from sandbox.figures import counted, same_number

type Verdicts = tuple[GroupKey, GroupKey]  # A session's group under the old version, and the new.


@dataclass
class Versions:
    """Collects two versions' runs on the same sessions, to hold both against what is known."""

    old: Evidence = field(default_factory=Evidence)
    new: Evidence = field(default_factory=Evidence)
    # These two have only the sessions on which both versions gave a verdict.
    _sizes: Counter[Verdicts] = field(default_factory=Counter)
    _known: list[tuple[str, Verdicts, Subject]] = field(default_factory=list)

    def add(self, pair: Pair, subject: Subject) -> None:
        """Count one session's two runs."""
        self.old.add(pair.old, subject)
        self.new.add(pair.new, subject)
        verdicts = subject.group_by(pair.old), subject.group_by(pair.new)
        if all(each.flagged is not None for each in verdicts):
            self._sizes[verdicts] += subject.stands_for
            if subject.values:
                self._known.append((pair.session_id, verdicts, subject))

    def published(
        self,
        keys: tuple[str, str],
        against: str,
        reading: Reading,
        stands: Callable[[str], bool] = lambda _: True,
    ) -> dict[str, Any]:
        """Return the contest and each version's own agreement, as `--json` and the RPC give them.

        `stands` tells by a session's id whether its values count.
        """
        reviews = [(v, reading.is_bad(each.values)) for id_, v, each in self._known if stands(id_)]
        found = contest(self._sizes, reviews)
        summary, each = [reading.in_words, *found.in_words()], {}
        for title, key, evidence in zip(("old", "new"), keys, (self.old, self.new), strict=True):
            own = agreement(key, against, evidence, reading)
            each[title] = published(own)
            if alone := own.flagged + own.unflagged - self._sizes.total():
                only = f"Only the {title} version gives a verdict on {counted(alone, 'session')}"
                summary.append(f"{only}. They are in its own figures, but not in this comparison.")
        return vars(found) | each | {"summary": summary}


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


def contest(sizes: Counter[Verdicts], reviews: Iterable[tuple[Verdicts, bool | None]]) -> Contest:
    """Compare on how many sessions have each pair of verdicts, and on which were found bad."""
    found, keys = Counter(reviews), sorted(sizes, key=repr)
    by_version = [
        [key[n].group(sizes[key], found[key, True], found[key, False]) for key in keys]
        for n in (0, 1)
    ]
    differ = [new for old, new in zip(*by_version, strict=True) if old.flagged != new.flagged]
    now_right = sum(group.bad if group.flagged else group.good for group in differ)
    now_wrong = sum(group.reviews for group in differ) - now_right
    old, new = (kappa(table_of(groups)) for groups in by_version)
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
) -> Iterator[float]:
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
        shares = estimates.drawn_shares(after.bad + bad, after.good + good, seed)
        drawn.append((after.drawn_sizes(seed), shares))
    tables = (
        added_up((group.flagged, *each) for group, each in zip(groups, drawn, strict=True))
        for groups in (old, new)
    )
    for old_kappa, new_kappa in zip(*(map(kappa, each) for each in tables), strict=True):
        if old_kappa is not None and new_kappa is not None:
            yield new_kappa - old_kappa
