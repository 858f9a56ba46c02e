"""Gives the messages of spans and log records as plain JSON. What is not recognised is left out."""

import re
from typing import Any, TypedDict

from sandbox.sessions.entries import Call, ResultEntry
from sandbox.sessions.fields import first, word
from sandbox.sessions.messages.reading import ROLES, are_parts, read_message, role_of, unwrapped
from sandbox.sessions.messages.tools import asked, tool_message
from sandbox.sessions.model import json_bytes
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
_SPEAKER = re.compile(r"(?:^|\n)(system|user|assistant|tool|System|Human|AI|Tool): ")
_STOP_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason")
_BARE_REPLY_KEYS = frozenset(("content", "tool_calls", "toolCalls", "function_call", *_STOP_KEYS))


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
    message = said(reading.role, "\n".join(filter(None, reading.of_kind(str))))
    message["requests"] = _requests(reading.of_kind(Call))
    message["results"] = list(map(_result, reading.of_kind(ResultEntry)))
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


def _requests(calls: list[Call]) -> list[ToolRequest]:
    return [
        ToolRequest(id=call.id, name=call.name, arguments=_captured(call.arguments))
        for call in calls
        if call.name or call.id
    ]


def _result(answer: ResultEntry) -> ToolResult:
    output = answer.error if answer.output is None else _captured(answer.output)
    failed = bool(answer.error) if answer.can_flag_failure else None
    return ToolResult(id=answer.id, name=answer.name, output=output, failed=failed)


def _captured(value: Any) -> Any:
    return None if is_withheld(value) else value


def history_in(value: Any) -> list[ChatMessage]:
    """Return the messages of a request to a model. Plain text is the user's."""
    value = decoded(value)
    if isinstance(value, dict) and "role" not in value:
        value = first(value, "messages", "contents", "input", "prompt")
    if isinstance(value, str):
        return _history_in_text(value)
    items = value if isinstance(value, list) else [value]
    if len(items) == 1 and isinstance(items[0], list):
        items = items[0]  # LangChain sends a batch of one conversation.
    return [message for item in items if (message := message_in(item))]


def _history_in_text(text: str) -> list[ChatMessage]:
    # JSON that does not parse was cut short by a limit on the length of attributes.
    if not text or _looks_like_json(text):
        return []
    if not _SPEAKER.match(text):
        return [said("user", text)]
    # OpenLIT and LangChain write a whole history as lines that begin with a role.
    pieces = _SPEAKER.split(text)[1:]
    turns = zip(pieces[::2], pieces[1::2], strict=True)
    return [said(ROLES[role.lower()], words) for role, words in turns]


def reply_in(value: Any, *, any_json: bool = False) -> tuple[ChatMessage | None, str | None]:
    """Return a model's reply and its stop reason.

    With `any_json`, JSON of no known shape is the model's own text, as structured output is.
    """
    found = decoded(value)
    if isinstance(found, str):
        return (None if _looks_like_json(found) else said("assistant", found)), None
    items, stop_reason = _reply_items(found)
    messages = [message for item in items if (message := message_in(item, "assistant"))]
    if not messages:
        if any_json and found and not items:
            text = value if isinstance(value, str) else json_bytes(value).decode()
            return said("assistant", text), None
        return None, stop_reason
    own = [message for message in messages if message["role"] == "assistant"]
    reply = said("assistant", "\n".join(filter(None, (message["text"] for message in own))))
    reply["requests"] = [request for message in own for request in message["requests"]]
    reply["results"] = [result for message in own for result in message["results"]]
    return reply, stop_reason


def _looks_like_json(text: str) -> bool:
    """Tell whether this begins as a JSON object does, or an array of them."""
    return "".join(text[:40].split()).startswith(('{"', '[{"', '[[{"'))


def _reply_items(value: Any) -> tuple[list[Any], str | None]:
    """Take a provider's response apart. Of several choices, the first is the reply."""
    fields = as_object(value)
    choices = first(fields, "choices", "candidates", "generations")
    if isinstance(choices, list) and choices:
        choice = choices[0][0] if isinstance(choices[0], list) and choices[0] else choices[0]
        value = fields = as_object(choice) or fields
    places = [fields, as_object(fields.get("generation_info"))]
    if fields.get("object") == "response" and isinstance(fields.get("output"), list):
        return fields["output"], word(as_object(fields.get("incomplete_details")), "reason")
    for inner in fields.get("message"), fields.get("content"):
        if "role" not in fields and _is_message(inner):
            value = inner
    if choices and isinstance(fields.get("text"), str) and not _is_message(value):
        value = {"content": fields["text"]}
    items = value if isinstance(value, list) else [value]
    if are_parts(items):
        items = [{"content": items}]
    elif not any(map(_is_message, items)):
        items = []
    places += [unwrapped(item) for item in reversed(items) if isinstance(item, dict)]
    places += [as_object(place.get("response_metadata")) for place in places]
    reasons = (word(place, *_STOP_KEYS) for place in places)
    return items, next(filter(None, reasons), None)


def _is_message(value: object) -> bool:
    if not isinstance(value, dict) or not value:
        return False
    fields = unwrapped(value)
    return bool(role_of(fields)) or "parts" in fields or fields.keys() <= _BARE_REPLY_KEYS
