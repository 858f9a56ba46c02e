"""Counts runs by what they tell, so that a mean can say what it leaves out."""

from dataclasses import dataclass
from typing import Literal

from sandbox.runs.run import Run
from sandbox.sessions.unrecorded import NOT_RECORDED

type Standing = Literal["scored", "failed", "unseen", "skipped", "out_of_scope"]


def standing(status: str, reason_code: str | None, out_of_scope: bool) -> Standing:
    """Return how a run with these fields counts.

    A reason that begins `not_recorded` makes it unseen, whatever the condition tested. A run that
    was cancelled, because its eval was disabled, is out of scope.
    """
    if status == "succeeded":
        return "scored"
    if status in ("failed", "timed_out"):
        return "failed"
    if (reason_code or "").startswith(NOT_RECORDED):
        return "unseen"
    return "out_of_scope" if out_of_scope or status == "cancelled" else "skipped"


def standing_of(run: Run) -> Standing:
    """Return how this run counts."""
    return standing(run.status, run.reason_code, run.out_of_scope)


@dataclass(frozen=True)
class Counts:
    """Counts the runs of one key. Each run is in exactly one of the fields."""

    scored: int = 0
    failed: int = 0
    unseen: int = 0
    skipped: int = 0
    out_of_scope: int = 0

    @classmethod
    def of(cls, standing: Standing, count: int = 1) -> "Counts":
        """Return the counts of so many runs that all stand alike."""
        return cls(**{standing: count})

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(**{name: count + getattr(other, name) for name, count in vars(self).items()})

    @property
    def in_scope(self) -> int:
        """Return the number of runs on sessions that the eval is meant for."""
        return self.scored + self.failed + self.unseen + self.skipped

    @property
    def total(self) -> int:
        """Return the number of all the runs."""
        return self.in_scope + self.out_of_scope

    @property
    def unknown(self) -> int:
        """Return the number of runs that should have given a result, and could not."""
        return self.failed + self.unseen

    def share(self, count: int) -> float:
        """Return `count` as a share of the runs in scope, or 0 if there are none."""
        return count / self.in_scope if self.in_scope else 0.0

    @property
    def words(self) -> str:
        """Return the counts that are not zero, such as `12 scored, 3 failed, 5 unseen`."""
        counts = vars(self).items()
        return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts if count)

    @property
    def left_out(self) -> str:
        """Return the same words without the scored runs. They are empty if all were scored."""
        return (self + Counts(scored=-self.scored)).words


def mean_at_worst(mean: float, scored: int, unknown: int, worst: float = 0.0) -> float:
    """Return what a mean of `scored` results would be if `unknown` more had all been `worst`.

    The worst is 0 where a score or a pass rate must stay high, and 1 where it must stay low.
    """
    if not unknown:
        return mean
    return (mean * scored + worst * unknown) / (scored + unknown)
