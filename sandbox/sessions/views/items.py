"""The items of the views that are sequences: tool calls, model calls and messages."""

from typing import Any, NamedTuple


class ToolCall(NamedTuple):
    """A `tool_use` with its result."""

    name: str | None
    id: str | None
    arguments: Any
    output: Any
    error: str | None
    failed: bool
    answered: bool
    duration_ms: float | None
    agent_id: str
    offset_ms: float | None
    unrecorded: tuple[str, ...] = ()


class ModelCall(NamedTuple):
    """The `model_response` events of one request."""

    model: str | None
    text: str | None
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None
    stop_reason: str | None
    cut_off: bool | None
    duration_ms: float | None
    agent_id: str
    offset_ms: float | None
    cache_write_tokens: int | None = None
    unrecorded: tuple[str, ...] = ()


class Message(NamedTuple):
    """Something that the user or the assistant said."""

    role: str
    text: str
    agent_id: str


# The views that are sequences, with the type of their items; and then all of them.
SEQUENCES: dict[str, type[ToolCall | ModelCall | Message]] = {
    "tool_calls": ToolCall,
    "model_calls": ModelCall,
    "messages": Message,
}
VIEWS = (
    *SEQUENCES,
    *("final_reply", "input_tokens", "output_tokens", "outcome", "attributes"),
    *("active_ms", "unrecorded"),
)
