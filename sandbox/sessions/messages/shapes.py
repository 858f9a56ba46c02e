"""What the parser finds in a message."""

from typing import Any, NamedTuple, TypedDict

from sandbox.sessions.fields import Fields


class ToolRequest(TypedDict):
    """A model's request to call a tool."""

    id: str | None
    name: str | None
    arguments: Any


class ToolResult(TypedDict):
    """A tool's answer, as it was shown to a model."""

    id: str | None
    name: str | None
    output: Any
    failed: bool | None  # None where this form of message has no way to flag a failure.


class ChatMessage(TypedDict):
    """One message. The role is user, assistant, tool or system."""

    role: str
    text: str | None
    requests: list[ToolRequest]
    results: list[ToolResult]


def said(role: str, text: str | None = None) -> ChatMessage:
    """Return a message that has nothing but its text."""
    return ChatMessage(role=role, text=text or None, requests=[], results=[])


class TextPart(NamedTuple):
    """Words of the message's author."""

    text: str


class Asked(NamedTuple):
    """A request for a tool, with those of its fields that were not read."""

    request: ToolRequest
    unread: Fields


class Answered(NamedTuple):
    """A tool's answer, why it failed if it did, and those of its fields that were not read."""

    result: ToolResult
    error: str | None
    unread: Fields


class Other(NamedTuple):
    """A part that is neither words nor a tool's, such as an image or the model's reasoning."""

    fields: Fields


class NextStep:
    """The place in a message where another call of the model begins."""


type Part = TextPart | Asked | Answered | Other | NextStep
