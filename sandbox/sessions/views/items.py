"""The items of the views that are sequences: tool calls, model calls and messages.

Each has the `kind` and the number of the step that it belongs to.
"""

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
    unrecorded: tuple[str, ...]
    step: int
    kind: str = "tool"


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
    cache_write_tokens: int | None
    unrecorded: tuple[str, ...]
    step: int
    kind: str = "model"


class Message(NamedTuple):
    """Something that the user or the assistant said. What no model call said has no step."""

    role: str
    text: str
    agent_id: str
    step: int | None
    kind: str


type Step = Message | ModelCall | ToolCall


def unrecorded_fields(item: Step) -> list[str]:
    """Name the fields of an item that must not be read. `error` is unrecorded with `failed`."""
    names = list(getattr(item, "unrecorded", ()))
    return [*names, "error"] if "failed" in names else names


# The views that are sequences, with the type of their items; and then all of them.
SEQUENCES: dict[str, type[ToolCall | ModelCall | Message]] = {
    "tool_calls": ToolCall,
    "model_calls": ModelCall,
    "messages": Message,
}
VIEWS = (
    *SEQUENCES,
    "steps",
    *("final_reply", "input_tokens", "output_tokens", "outcome", "attributes"),
    *("active_ms", "unrecorded"),
)
