"""A span as every trace format has it, and the checks that the formats share."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from sandbox.sessions.model import time_text
from sandbox.sessions.parse import BadSession
from sandbox.sessions.payloads import from_json

Status = Literal["ok", "error"]
Trait = Literal[
    "log",  # It is a log record, and its parent is the span in which it was written.
    "about_parent",  # The log record tells more of that span.
    "about_last_call",  # Without an id, the log record tells more of the model's call before it.
    "may_repeat_span",  # The log record has no trace even if a span of the same call was sent.
    "answer",  # The log record has what the agent around it answered.
    "prompt",  # The log record marks that the user said something.
    "remote_parent",  # Its parent is in another process.
    "local_parent",
    "request",  # It is the span of an HTTP request or an RPC.
    "unreadable",  # It stands for a span or a line that could not be read.
    "paused",  # It stopped to wait for a person.
    "sub_agent",  # It is a sub-agent's, although no span above it says so.
    "aside",  # The model's call is no part of the conversation, as a compaction is not.
    "withheld",  # The reply had text that was not captured, or may have had.
    "several_requests",  # The model's span covers more than one request.
    "hides_failure",  # The tool may have failed although its status is not an error.
    "hides_output",  # The tool's error is not all that it gave.
    "starts_agent",  # The tool starts a sub-agent, whose work may be sent under another id.
    "heads_trace",  # The other log records of its trace are the work of that sub-agent.
    "inner_layer",  # The tool's span is part of the call around it.
    "hand_off",
]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DIGITS = re.compile(r"[0-9]{1,20}")


@dataclass(frozen=True)
class Span:
    """One span. `vars(span)` is plain JSON, and `Span(**fields)` reads it back."""

    trace_id: str
    span_id: str
    parent_id: str | None = None
    name: str = ""
    start: int | None = None  # nanoseconds since 1970, like `end`
    end: int | None = None
    status: Status | None = None
    status_message: str | None = None
    attributes: dict[str, Any] = field(default_factory=dict)
    events: list[dict[str, Any]] = field(default_factory=list)  # each has name and attributes
    resource: dict[str, Any] = field(default_factory=dict)
    scope: str | None = None  # the library that made the span
    lost_attributes: bool = False  # Its sender dropped some, to keep within a limit.
    traits: list[Trait] = field(default_factory=list)
    position: int = 0  # A log record's place in its request, which orders those of one moment.


class BadSpan(BadSession):
    """A span that cannot be read. Its trace, where that is known, lacks whatever it held."""

    def __init__(self, message: str, trace_id: str | None) -> None:
        super().__init__(message)
        self.trace_id = trace_id


def time_of(nanoseconds: int | None) -> str | None:
    """Write a span's time as an event's."""
    if nanoseconds is None:
        return None
    return time_text(datetime_of(nanoseconds))


def datetime_of(nanoseconds: int) -> datetime:
    """Return a span's time, to the microsecond."""
    return _EPOCH + timedelta(microseconds=nanoseconds // 1000)


def nanoseconds_at(time: str) -> int:
    """Return the span time for what `time_text` wrote."""
    return (datetime.fromisoformat(time) - _EPOCH) // timedelta(microseconds=1) * 1000


def nanoseconds_in(value: object, name: str, unit: int = 1) -> int | None:
    """Read a number of units, each `unit` nanoseconds long, written as a number or as digits."""
    if value is None or value == "":
        return None
    if isinstance(value, str) and _DIGITS.fullmatch(value):
        value = int(value)
    if (type(value) is int or type(value) is float) and 0 <= value * unit < 2**64:
        return int(value * unit)
    raise BadSession(f"{name} must be a number of {'nano' if unit == 1 else 'micro'}seconds")


def as_label(value: object) -> str | None:
    """Return a name or an id as text, or None if it is empty or cannot be one."""
    return str(value) if type(value) in (str, int) and value != "" else None


def unquoted(value: Any) -> Any:
    """Return the text that a JSON string holds, and any other value as it is."""
    return from_json(value) if isinstance(value, str) and value.startswith('"') else value
