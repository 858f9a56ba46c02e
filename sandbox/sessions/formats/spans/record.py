"""What one span says, in words that no convention owns."""

from dataclasses import dataclass, field
from typing import Any, Literal

from sandbox.sessions.formats.spans.span import Status
from sandbox.sessions.messages import Message as Message
from sandbox.sessions.messages import Request as Request
from sandbox.sessions.messages import Result as Result
from sandbox.sessions.model import json_bytes

# A step is any other part of an agent's work, such as a chain. "other" is HTTP, SQL and the like.
Kind = Literal["model", "tool", "agent", "embedding", "step", "other"]

LOST_ATTRIBUTES = (
    "Spans of model calls lost attributes to their sender's limit, so some messages and token"
    " counts are unknown. Set OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=100000 where the agent runs."
)


@dataclass
class Record:
    """One span, reduced. `vars(record)` is plain JSON, and `Record(**fields)` reads it back.

    Only `history` grows with the conversation, so a store can keep its messages apart.
    """

    trace_id: str
    span_id: str
    parent_id: str | None
    name: str
    kind: Kind
    start: int | None = None
    end: int | None = None
    status: Status | None = None
    error: str | None = None
    error_type: str | None = None
    scope: str | None = None
    lost_attributes: bool = False

    session_id: str | None = None
    agent: str | None = None
    environment: str | None = None
    attributes: dict[str, Any] = field(default_factory=dict)  # those of the session

    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    stop_reason: str | None = None
    history: list[Message] = field(default_factory=list)
    reply: Message | None = None

    tool_name: str | None = None
    call_id: str | None = None
    arguments: Any = None
    output: Any = None

    unread: dict[str, Any] = field(default_factory=dict)  # the attributes that nothing read

    @property
    def counts(self) -> tuple[int | None, int | None]:
        """Return the input and output tokens."""
        return self.input_tokens, self.output_tokens

    @property
    def has_usage(self) -> bool:
        """Tell whether the span counts tokens."""
        return self.counts != (None, None)

    @property
    def is_cut_call(self) -> bool:
        """Tell whether this is a model's span that its sender cut short."""
        return self.kind == "model" and self.lost_attributes

    @property
    def order(self) -> tuple[int, int, int, str, str]:
        """Return a key that sorts spans by time, and the same way whatever order they came in."""
        start = self.start or self.end or 0
        return start, self.end or start, len(self.history), self.trace_id, self.span_id

    def offer(self, **facts: Any) -> None:
        """Take each of these facts unless it is known already."""
        for name, value in facts.items():
            if value is not None and getattr(self, name) in (None, []):
                setattr(self, name, value)

    def source(self) -> dict[str, Any]:
        """Return what an event keeps of its span."""
        source = {
            "trace_id": self.trace_id,
            "span_id": self.span_id,
            "parent_span_id": self.parent_id,
            "name": self.name,
            "attributes": self.unread,
        }
        return {key: value for key, value in source.items() if value}


def fuller(one: Record, other: Record) -> Record:
    """Choose between two records of one span, the same way in either order. A tie gives `one`."""
    if one == other:
        return one

    def rank(record: Record) -> tuple[int, int, bytes]:
        content = json_bytes(vars(record), sort_keys=True)
        return record.end or 0, len(content), content

    return max(one, other, key=rank)
