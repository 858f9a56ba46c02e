"""What differs between a score, a metric and an assertion."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from sandbox import figures

type ResultKind = Literal["score", "metric", "assertion"]
RESULT_KINDS: tuple[ResultKind, ...] = ("score", "metric", "assertion")


@dataclass(frozen=True)
class Kind:
    """Says how the results of one kind are judged and written."""

    argument: str  # The argument of `EvalResult` that holds them.
    noun: str  # What a mean of them is called.
    # The values run from 0 to 1, and higher is better. Otherwise nothing says which way is.
    is_bounded: bool = True
    is_pass_or_fail: bool = False  # A value is 1 or 0, so a mean is the share that passed.
    marks: tuple[float, ...] = ()  # Where good and fair begin for one result.

    def allows(self, *values: float) -> bool:
        """Tell whether all these values lie in the kind's range."""
        return not self.is_bounded or all(0 <= value <= 1 for value in values)

    def worst(self, *, must_stay_low: bool) -> float | None:
        """Return the worst value that an unknown result could have, or None if there is no end."""
        return float(must_stay_low) if self.is_bounded else None

    def unit_of(self, unit: str | None) -> str:
        """Return the unit that keeps results from having a common mean. Only a metric has one."""
        return "" if self.is_bounded else unit or ""

    @property
    def moves(self) -> dict[str, str]:
        """Return the words for the tasks that fell, that rose and that are no longer scored."""
        down, up = ("worse", "better") if self.is_bounded else ("lower", "higher")
        return {"worse": down, "better": up, "missing": "not scored now"}

    def write_mean(self, value: float, unit: str, marks: Iterable[float] = ()) -> str:
        """Write a share passed in per cent, and any other mean with its unit."""
        if self.is_pass_or_fail:
            return figures.share(value, marks)
        return figures.amount(value, unit, marks)

    def write_change(self, value: float, unit: str) -> str:
        """Write a change of a share passed in percentage points, and any other with its unit."""
        text = self.write_mean(figures.settled(value), unit)
        return text.replace("%", " pts") if self.is_pass_or_fail else text

    def leading(self, key: str, value: str = "...") -> str:
        """Return the source of the argument by which `EvalResult` gives an eval's own result."""
        if self is SCORE:
            return f"score=Score({value})"
        return f"{self.argument}={{{json.dumps(key, ensure_ascii=False)}: {value}}}"


SCORE = Kind("score", "score", marks=(0.8, 0.5))
METRIC = Kind("metrics", "metric", is_bounded=False)
ASSERTION = Kind("assertions", "pass rate", is_pass_or_fail=True)
# A key that has given no result has no kind yet, and so no more limits than a metric has.
KINDS = {"score": SCORE, "metric": METRIC, "assertion": ASSERTION, "": METRIC}
