"""Describes a review: who does it, the session that was drawn, and the answer."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from authoring.verdicts.agreement import values
from authoring.verdicts.agreement.evidence import Evidence
from fleet.core.errors import Invalid
from fleet.core.limits import check_filter_size
from fleet.records.feedback import Drawn
from sandbox.runs.run import Run

USUAL_NAME = "review"


@dataclass(frozen=True)
class Reviewer:
    """One open page of review. An empty `author` stands for the caller's name.

    People may share a key and a name, so leases go by `holder`.
    """

    eval_key: str
    name: str = USUAL_NAME  # of the feedback that is given
    author: str = ""
    second_opinions: bool = False
    holder: str = field(default_factory=lambda: secrets.token_hex(16))


@dataclass(frozen=True)
class Assignment:
    """A session that was given to a reviewer. None of this may be shown before the answer."""

    session_row: int
    session_id: str
    drawn: Drawn | None  # None for a second opinion on feedback that was volunteered


@dataclass(frozen=True)
class Answer:
    """What a reviewer said, with the eval's current run, and the rows that undoing it needs."""

    assignment: Assignment
    is_good: bool
    run: Run | None
    written: dict[str, Any] | None
    replaced: dict[str, Any] | None


@dataclass(frozen=True)
class Against:
    """Names feedback, and which of its values are bad or good."""

    name: str
    bad: Sequence[str] = ()
    good: Sequence[str] = ()

    def __post_init__(self) -> None:
        check_filter_size([*self.bad, *self.good])

    def reading(self, evidence: Evidence) -> values.Reading:
        """Sort the values that were given into bad and good, or refuse if that is not plain."""
        said = (value for each in evidence.known for value in each.values)
        try:
            return values.read(self.name, said, self.bad, self.good, is_feedback=True)
        except values.NotPlain as error:
            raise Invalid("unclear_values", str(error)) from None
