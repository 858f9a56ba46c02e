"""What the parser finds in a message."""

from typing import Any, NamedTuple, TypedDict

from sandbox.sessions.fields import Fields


class Request(TypedDict):
    """A model's request to call a tool."""

    id: str | None
    name: str | None
    arguments: Any


class Result(TypedDict):
    """A tool's answer, as it was shown to a model."""

    id: str | None
    name: str | None
    output: Any
    failed: bool | None  # None where this form of message has no way to flag a failure.


class Message(TypedDict):
    """One message. The role is user, assistant, tool or system."""

    role: str
    text: str | None
    requests: list[Request]
    results: list[Result]


def said(role: str, text: str | None = None) -> Message:
    """Return a message that has nothing but its text."""
    return Message(role=role, text=text or None, requests=[], results=[])


class Text(NamedTuple):
    """Words of the message's author."""

    text: str


class Asked(NamedTuple):
    """A request for a tool, with those of its fields that were not read."""

    request: Request
    unread: Fields


class Answered(NamedTuple):
    """A tool's answer, why it failed if it did, and those of its fields that were not read."""

    result: Result
    error: str | None
    unread: Fields


class Other(NamedTuple):
    """A part that is neither words nor a tool's, such as an image or the model's reasoning."""

    fields: Fields


class NextStep:
    """The place in a message where another call of the model begins."""


type Part = Text | Asked | Answered | Other | NextStep
