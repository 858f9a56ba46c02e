"""The share of sessions that have a cause, and how it changed from one group to the next."""

from dataclasses import dataclass, replace
from typing import Self

from authoring.verdicts.intervals import Interval, unpaired_interval, wilson


@dataclass(frozen=True, kw_only=True)
class Share:
    """So many `sessions` have a cause, of those that its eval `scored`.

    A session on which the eval failed, was skipped or never ran could not have shown the cause, so
    it is in neither number. Where the eval scored none, there is no share and no difference.
    """

    sessions: int
    scored: int
    # These need a share both here and in a baseline.
    baseline_share: float | None = None
    difference: float | None = None  # this share minus the baseline's
    difference_interval: Interval | None = None

    @property
    def share(self) -> float | None:
        """Return the part of the scored sessions that have the cause."""
        return self.sessions / self.scored if self.scored else None

    @property
    def interval(self) -> Interval | None:
        """Return the share's 95% interval."""
        return None if self.share is None else wilson(self.scored, self.share)

    def compared_with(self, baseline: "Share") -> Self:
        """Add the difference from a baseline, with its 95% interval."""
        old, new = baseline.share, self.share
        if old is None or new is None:
            return self
        bounds = unpaired_interval(old, baseline.interval, new, self.interval)
        return replace(self, baseline_share=old, difference=new - old, difference_interval=bounds)
