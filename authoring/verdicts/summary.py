"""Gathers the figures of each key, for a report that a person or a program reads."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

from authoring.verdicts.baselines import difference_of
from authoring.verdicts.tallies import Results, Tallies, key_of
from authoring.verdicts.tasks import Difference, pass_k


@dataclass(frozen=True)
class KeySummary:
    """Holds the results of one key, and the baseline's if one was given."""

    new: Results
    old: Results | None
    by_task: bool

    @property
    def difference(self) -> Difference | None:
        """Return how the results differ from the baseline's, if they can be compared."""
        return difference_of(self.old.mean, self.new.mean) if self.old else None

    @property
    def pass_k(self) -> dict[int, float]:
        """Return pass^k for each k. Only an assertion that was scored on tasks has any."""
        mean = self.new.mean
        return pass_k(mean.kind, mean.tasks.values()) if mean.exists else {}

    def to_plain(self) -> dict[str, Any]:
        """Return the figures for JSON. One that does not exist is None."""
        mean, difference = self.new.mean, self.difference
        plain: dict[str, Any] = vars(self.new.counts) | {
            "mean": mean.value if mean.exists else None,
            "interval": _finite(mean.interval) if mean.exists else None,
        }
        if self.by_task:
            plain["tasks"] = len(mean.tasks)
        if chances := self.pass_k:
            plain["pass_k"] = {str(k): chance for k, chance in chances.items()}
        if self.old:
            plain["baseline_mean"] = self.old.mean.value if self.old.mean.exists else None
            plain["baseline_counts"] = vars(self.old.counts)
            is_finite = difference and math.isfinite(difference.mean)
            plain["difference"] = difference.mean if difference and is_finite else None
            plain["difference_interval"] = _finite(difference.interval) if difference else None
        if self.old and self.by_task:
            plain["better"] = difference.better if difference else []
            plain["worse"] = difference.worse if difference else []
            plain["missing"] = self.new.tally.missing_tasks
        return plain


def summaries(new: Tallies, old: Tallies | None, *, by_task: bool) -> dict[str, KeySummary]:
    """Return each result's figures by its key.

    Where that would be ambiguous, a leading result is named `key@version`, and a further one
    `key@version/its_key`.
    """
    leading = Counter(map(key_of, new))
    every = leading + Counter(key for tally in new.values() for key in tally.others)
    found = {}
    for name, tally in new.items():
        for key in None, *tally.others:
            if key is None:
                label = key_of(name) if leading[key_of(name)] == 1 else name
            else:
                label = key if every[key] == 1 else f"{name}/{key}"
            found[label] = KeySummary(tally.of(key), old[name].of(key) if old else None, by_task)
    return found


def _finite(interval: tuple[float, float] | None) -> list[float] | None:
    return list(interval) if interval and all(map(math.isfinite, interval)) else None
