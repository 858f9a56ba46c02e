"""Where a dashboard's figure turns from green to amber, and then to red."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from fleet.core.filters.saved import Line
from sandbox.runs.result_kinds import KINDS, SCORE


def _is_unset(value: object) -> bool:
    return value is None


class Threshold(BaseModel):
    """Says where green and amber begin; past them is red. A share passed runs from 0 to 1.

    Without `better`, lower is better if green is below amber. With `kind`, it applies only to
    results of that kind and `unit`.
    """

    model_config = ConfigDict(extra="forbid")

    green: FiniteFloat
    amber: FiniteFloat
    better: Literal["higher", "lower"] | None = Field(default=None, exclude_if=_is_unset)
    kind: Literal["score", "metric", "assertion"] | None = Field(default=None, exclude_if=_is_unset)
    unit: Line | None = Field(default=None, exclude_if=_is_unset)

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.green != self.amber and self.lower_is_better != (self.green < self.amber):
            side = "above" if self.lower_is_better else "below"
            raise ValueError(f"where {self.better} is better, green cannot begin {side} amber")
        return self

    @property
    def lower_is_better(self) -> bool:
        """Tell the direction, whether it was stated or not."""
        return self.better == "lower" if self.better else self.green < self.amber

    @property
    def marks(self) -> tuple[float, float]:
        """Return the values that rounding must not cross."""
        return self.green, self.amber

    def fits(self, kind: str, unit: str) -> bool:
        """Tell whether it can be meant for results of this kind and unit."""
        if self.kind and (self.kind, self.unit or "") != (kind, unit):
            return False
        return KINDS[kind].allows(*self.marks)

    def colour(self, value: float) -> str:
        """Return green, amber or red. A value on a threshold gets the better colour."""
        sign = -1 if self.lower_is_better else 1
        if sign * value >= sign * self.green:
            return "green"
        return "amber" if sign * value >= sign * self.amber else "red"


USUAL_THRESHOLD = Threshold(green=SCORE.marks[0], amber=SCORE.marks[1], better="higher")
