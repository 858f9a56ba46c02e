"""Describes feedback, and the one value that a session's feedback of one name comes to."""

import re
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from fleet.core import limits
from fleet.core.errors import Invalid, quoted
from sandbox.sessions.parse import BadSession, identifier

type Value = bool | float | str
type ValueKind = Literal["bool", "number", "text"]

FEEDBACK = "feedback"  # It stands where a score has its origin.
KEY_PREFIX = "feedback."
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def kind_of(value: Value) -> ValueKind:
    """Return the kind of a value. True is no number, and 1 is no bool."""
    if isinstance(value, bool):
        return "bool"
    return "text" if isinstance(value, str) else "number"


class Drawn(NamedTuple):
    """The eval, the version and the verdict by which a review chose a session."""

    eval_key: str
    eval_version: str
    flagged: bool | None  # None if no result said whether it passed


@dataclass(frozen=True)
class NewFeedback:
    """What a caller says about a session. An empty `author` stands for the caller's name."""

    session_id: str
    name: str
    value: Value
    note: str = ""
    step: int | None = None
    author: str = ""
    drawn: Drawn | None = None

    def check(self, *, needs_session: bool = True) -> None:
        """Raise Invalid if a field has the wrong type or is past its limit."""
        try:
            identifier(self.session_id, "session_id", required=needs_session)
        except BadSession as error:
            raise Invalid("invalid_feedback", str(error)) from None
        if fault := self._fault():
            raise Invalid("invalid_feedback", fault)

    def _fault(self) -> str:
        if fault := _line_fault("name", self.name, limits.FEEDBACK_NAME_CHARACTERS):
            return fault
        if "," in self.name or self.name != self.name.strip():
            return f"the name {quoted(self.name)} may have no comma, and no space at either end"
        if fault := _value_fault(self.value):
            return fault
        if self.author != "":
            if fault := _line_fault("author", self.author, limits.FEEDBACK_TEXT_CHARACTERS):
                return fault
        if not isinstance(self.note, str) or UNSTORABLE.search(self.note):
            return "note must be text, with no NUL and no half of a surrogate pair"
        if len(self.note) > limits.FEEDBACK_NOTE_CHARACTERS:
            return f"note is past the limit of {limits.FEEDBACK_NOTE_CHARACTERS:,} characters"
        if self.step is not None and not (type(self.step) is int and 1 <= self.step < 2**31):
            return "step must be a step's number, from 1"
        return ""


def _value_fault(value: object) -> str:
    if value is None:
        return "value is missing"
    if isinstance(value, str):
        return _line_fault("value", value, limits.FEEDBACK_TEXT_CHARACTERS)
    if not isinstance(value, int | float):
        return "value must be true or false, a number, or a short text"
    if not abs(value) <= limits.FEEDBACK_MAGNITUDE:  # NaN fails this test too.
        return f"value must be a number within ±{limits.FEEDBACK_MAGNITUDE:g}"
    return ""


def _line_fault(field: str, text: object, most: int) -> str:
    if text is not None and not isinstance(text, str):
        return f"{field} must be text"
    if not (text and text.strip()):
        return f"{field} is missing"
    if len(text) > most:
        return f"{field} is past the limit of {most} characters; longer text belongs in the note"
    return f"{field} must be one line, with no control character" if _CONTROLS.search(text) else ""


@dataclass(frozen=True)
class Feedback:
    """Stored feedback. It is `waiting` while its session has not come."""

    session_id: str  # empty while only a trace or a response is known
    name: str
    value: Value
    note: str
    step: int | None
    session_revision: str  # the content whose steps `step` counts, if the session had any by then
    author: str
    caller_id: str
    caller_name: str
    given_at: datetime
    waiting: bool
    drawn: Drawn | None


@dataclass(frozen=True)
class Consensus:
    """What a session's feedback of one name comes to. It is `disputed` if the values differ."""

    name: str
    value: Value | None  # None for a tie, and for values of different kinds
    authors: int
    disputed: bool
    has_key: bool = True  # An eval's results may have taken `feedback.NAME`.

    @property
    def number(self) -> float | None:
        """Return what stands beside the scores. A text has no number."""
        if self.value is None or isinstance(self.value, str) or not self.has_key:
            return None
        return float(self.value)


def consensus(name: str, values: Sequence[Value]) -> Consensus:
    """Take the mean of numbers, or else the bool or the text that more than half of all gave.

    `fleet.store.feedback.values` says the same in SQL, for filters and aggregates.
    """
    votes = Counter((kind_of(value), value) for value in values)
    kinds = {kind for kind, _ in votes}
    [((_, commonest), count)] = votes.most_common(1)
    value: Value | None = None
    if kinds == {"number"} and len(votes) > 1:
        value = statistics.fmean(map(float, values))
    elif len(kinds) == 1 and 2 * count > len(values):
        value = commonest
    return Consensus(name, value, len(values), len(votes) > 1)


def scores_of(found: Sequence[Consensus]) -> dict[str, float]:
    """Return the values that are numbers, under the keys that filters know them by."""
    return {KEY_PREFIX + each.name: each.number for each in found if each.number is not None}
