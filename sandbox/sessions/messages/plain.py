"""Gives the messages of spans and log records as plain JSON. What is not recognised is left out."""

from typing import Any

from sandbox.sessions.messages.reading import read_message, unwrapped
from sandbox.sessions.messages.shapes import (
    Answered,
    Asked,
    ChatMessage,
    TextPart,
    ToolRequest,
    ToolResult,
    said,
)
from sandbox.sessions.messages.tools import asked, tool_message
from sandbox.sessions.payloads import as_object, decoded

# What instrumentations write in place of content that they were told not to capture.
_WITHHELD = (
    "__REDACTED__",
    "[REDACTED]",
    "<redacted>",
    "<REDACTED>",
    "readacted",
    "<not specified>",
)


def is_withheld(value: object) -> bool:
    """Tell whether this stands in for content that was not captured."""
    return isinstance(value, str) and value in _WITHHELD


def message_in(value: object, usual_role: str | None = None) -> ChatMessage | None:
    """Return one message. `usual_role` is for one that names no role."""
    if not isinstance(value, dict):
        return None
    reading = read_message(value, usual_role, in_span=True)
    if not reading.role:
        return None
    texts = (part.text for part in reading.parts if isinstance(part, TextPart) and part.text)
    message = said(reading.role, "\n".join(texts))
    message["requests"] = _requests([part for part in reading.parts if isinstance(part, Asked)])
    message["results"] = [_result(part) for part in reading.parts if isinstance(part, Answered)]
    return message


def requests_in(value: Any) -> list[ToolRequest]:
    """Return the tool calls in an array of them, which may be JSON text."""
    items = decoded(value)
    if not isinstance(items, list):
        return []
    return _requests([asked(as_object(decoded(item))) for item in items])


def wrapped_result(value: Any) -> ToolResult | None:
    """Return the result in a tool's output that is a whole tool message, as LangChain's are."""
    fields = as_object(decoded(value))
    fields = unwrapped(as_object(fields.get("output")) or fields)
    if "tool_call_id" in fields and "content" in fields:
        return _result(tool_message(fields))
    return None


def _requests(parts: list[Asked]) -> list[ToolRequest]:
    requests = [part.request for part in parts if part.request["name"] or part.request["id"]]
    for request in requests:
        if is_withheld(request["arguments"]):
            request["arguments"] = None
    return requests


def _result(part: Answered) -> ToolResult:
    result = part.result
    if result["output"] is None:
        result["output"] = part.error
    elif is_withheld(result["output"]):
        result["output"] = None
    return result
