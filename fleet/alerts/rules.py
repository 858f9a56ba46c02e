"""What an alert watches, and what a check of it records."""

import math
from datetime import datetime, timedelta
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, FiniteFloat, model_validator

from fleet.core import limits
from fleet.core.filters.fields import ANY_EVAL, Filter
from fleet.core.filters.saved import Line, SavedFilter
from fleet.core.filters.surfaces import parts
from fleet.core.forms import Name
from sandbox.figures import counted, exactly, same_number, settled
from sandbox.runs.result_kinds import KINDS

Statistic = Literal["mean", "failure_rate", "count"]
State = Literal["pending", "ok", "firing", "blind", "too_few_sessions"]
MessageType = Literal["alert.firing", "alert.resolved", "alert.blind", "alert.seeing"]


class Rule(SavedFilter):
    """Holds a statistic of one key, over the sessions that ended lately, against a threshold."""

    name: Name
    key: Annotated[Line, Field(min_length=1)]
    statistic: Statistic = "mean"
    below: FiniteFloat | None = None
    above: FiniteFloat | None = None
    window_minutes: Annotated[int, Field(ge=1, le=30 * 24 * 60)] = 60
    min_sessions: Annotated[int, Field(ge=0, le=10**9)] = 1
    destinations: list[Name] = Field(default=[], max_length=limits.DESTINATIONS)

    @model_validator(mode="after")
    def _can_fire_and_resolve(self) -> Self:
        if (self.below is None) == (self.above is None):
            raise ValueError("give either `below` or `above`")
        if "," in self.key or self.key != self.key.strip() or self.key == ANY_EVAL:
            raise ValueError("`key` names one score, such as helpfulness")
        if self.statistic == "failure_rate" and self.is_past(0) == self.is_past(1):
            raise ValueError("a failure rate runs from 0 to 1, so give a threshold such as 0.1")
        if self.statistic == "count" and self.is_past(0) == self.is_past(math.inf):
            raise ValueError("no count is below 0; to notice silence, give `below` as 1")
        return self

    @property
    def threshold(self) -> float:
        """Return whichever of `below` and `above` is given."""
        return (self.above or 0) if self.below is None else self.below

    @property
    def direction(self) -> Literal["below", "above"]:
        """Return the side of the threshold on which the rule fires."""
        return "above" if self.below is None else "below"

    @property
    def window(self) -> timedelta:
        """Return the length of the window."""
        return timedelta(minutes=self.window_minutes)

    def window_until(self, moment: datetime) -> Filter:
        """Match the sessions that a check at this moment looks at."""
        return self.ended(moment - self.window, moment)

    def in_words(self) -> str:
        """Say when it fires, and for which sessions."""
        statistic, window = self.statistic.replace("_", " "), counted(self.window_minutes, "minute")
        text = f"{statistic} of {self.key} {self.direction} {exactly(self.threshold)} over {window}"
        given = ", ".join(words for words, _ in parts(self.ended(None)))
        return f"{text} ({given})" if given else text

    def is_past(self, value: float) -> bool:
        """Tell whether a value is past the threshold by more than a mean's rounding error."""
        if same_number(value, self.threshold):
            return False
        return value > self.threshold if self.below is None else value < self.threshold

    def threshold_fault(self, kind: str) -> str:
        """Say why a mean of this kind of result could never cross the threshold, or always must."""
        low, high = (0.0, 1.0) if KINDS[kind].is_bounded else (-math.inf, math.inf)
        if self.is_past(low) == self.is_past(high):
            reason = f"{self.key} is a {KINDS[kind].noun}, which runs from 0 to 1"
            example = self.threshold / 100 if 1 < self.threshold < 100 else 0.9
            advice = f"give a threshold such as {exactly(settled(example))}"
        else:
            for each in self.ended(None).score_filters:
                if each.name == self.key:
                    low = low if each.low is None else max(low, each.low)
                    high = high if each.high is None else min(high, each.high)
            if self.is_past(low) != self.is_past(high):
                return ""
            reason = f"`score_filters` keeps {self.key} from {exactly(low)} to {exactly(high)}"
            advice = "change the filter or the threshold"
        outcome = "always" if self.is_past(low) else "never"
        bound = f"{self.direction} {exactly(self.threshold)}"
        return f"{reason}, so its mean is {outcome} {bound}; {advice}"


class LinkedCause(BaseModel):
    """One category of one eval's findings, with a link to the sessions that have it."""

    eval_key: str
    category: str
    sessions: int
    count: int
    link: str


class Reading(BaseModel):
    """What one check found. `count` is the number of sessions that the value rests on."""

    value: float | None
    unit: str
    count: int
    failed: int = Field(description="Runs that failed or timed out, and so have no score.")
    unseen: int = Field(default=0, description="Runs that needed something that was not recorded.")
    skipped: int = Field(default=0, description="Runs in scope that were skipped otherwise.")
    out_of_scope: int = 0
    in_scope: int = Field(default=0, description="All the runs that were not out of scope.")
    worst_value: float | None = Field(
        default=None, description="The value if the failed and unseen runs were at their worst."
    )
    held: bool = Field(default=False, description="Only those runs keep it from resolving.")
    left_out: int = Field(description="Scores of an earlier kind or unit, which no mean can join.")
    versions: list[str]
    version_changed: bool
    since: datetime
    until: datetime
    link: str
    unscored_link: str = Field(
        default="", description="The failed sessions, or the unseen ones if they are more."
    )
    causes: list[LinkedCause] = Field(
        default=[], description="While the alert is firing: the three commonest in the window."
    )


class Change(BaseModel):
    """One entry of an alert's history. `type` names the message that was sent, if one was."""

    name: str
    type: MessageType | None
    state: State
    key: str
    statistic: Statistic
    direction: Literal["below", "above"]
    threshold: float
    window_minutes: int
    reading: Reading
    text: str = ""
