"""How often the intervals of agreement hold the truth, when review is uneven.

python -m benchmarks.agreement_coverage [TRIALS]
"""

import sys
from collections import Counter
from functools import cache
from random import Random
from typing import NamedTuple

from authoring.verdicts.agreement.estimates import FIGURES, Group, intervals_of, table_of

type _Verdicts = tuple[bool | None, bool]  # The first version's, if any, and the current one.


class Case(NamedTuple):
    """Describes made-up sessions, and how many flagged and unflagged ones are reviewed."""

    sessions: dict[_Verdicts, tuple[int, float]]  # How many there are, and the share that is bad.
    by_first: tuple[int, int]
    by_current: tuple[int, int] = 0, 0


type _Sessions = dict[_Verdicts, tuple[int, float]]

_COMMON: _Sessions = {(True, True): (1000, 0.8), (False, False): (9000, 0.1)}
_RARE: _Sessions = {(True, True): (500, 0.6), (False, False): (9500, 0.02)}
_NEW: _Sessions = {(None, True): (1500, 0.85), (None, False): (6000, 0.03)}
_BACKFILLED: _Sessions = {
    (True, True): (700, 0.9),
    (True, False): (300, 0.3),
    (False, True): (600, 0.7),
    (False, False): (8400, 0.04),
}
ONE_VERSION = {"common failures": Case(_COMMON, (60, 30)), "rare failures": Case(_RARE, (50, 100))}
LATER_VERSION = {
    "a later version, backfilled": Case(_BACKFILLED, (50, 60)),
    "… with reviews under both": Case(_BACKFILLED, (30, 30), (25, 10)),
    "a later version, on new sessions only": Case(_RARE | _NEW, (40, 40), (30, 50)),
}


def coverage(case: Case, trials: int) -> dict[str, float]:
    """Return for each figure the share of its intervals that held the truth."""
    sessions, random, intervals = case.sessions, Random(0), cache(intervals_of)
    whole = [Group(key[1], n, round(n * p), round(n - n * p)) for key, (n, p) in sessions.items()]
    truth, covered, known = table_of(whole), Counter[str](), Counter[str]()
    for _ in range(trials):
        found = Counter[tuple[_Verdicts, bool]]()
        for version, counts in enumerate((case.by_first, case.by_current)):
            for flagged, count in zip((True, False), counts, strict=True):
                keys = [key for key in sessions if key[version] is flagged]
                for key in random.choices(keys, [sessions[key][0] for key in keys], k=count):
                    found[key, random.random() < sessions[key][1]] += 1
        groups = (Group(k[1], n, found[k, True], found[k, False]) for k, (n, _) in sessions.items())
        for name, interval in intervals(tuple(groups)).items():
            if interval and (value := FIGURES[name](truth)) is not None:
                known[name] += 1
                covered[name] += interval[0] <= value <= interval[1]
    if min(known[name] for name in FIGURES) < 0.9 * trials:
        sys.exit("too many figures were unknown")
    return {name: covered[name] / known[name] for name in FIGURES}


if __name__ == "__main__":
    for title, each in (ONE_VERSION | LATER_VERSION).items():
        shares = coverage(each, int("".join(sys.argv[1:]) or 1000))
        print(
            title, *(f"{name} {share:.1%}" for name, share in shares.items()), sep="  ", flush=True
        )
