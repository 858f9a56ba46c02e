"""Takes one message apart into its words, its requests for tools and its tools' answers."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from sandbox.sessions.entries import Call, ResultEntry
from sandbox.sessions.fields import Fields, first, word
from sandbox.sessions.messages.tools import asked, is_item, tool_message, tool_parts
from sandbox.sessions.model import json_bytes
from sandbox.sessions.payloads import TEXT_BLOCKS, as_object, decoded, text_of

ROLES = {
    **dict.fromkeys(("user", "human", "humanmessage"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "aimessage", "aimessagechunk"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython", "toolmessage"), "tool"),
    **dict.fromkeys(("tool-response", "toolresult"), "tool"),
    **dict.fromkeys(("system", "developer", "systemmessage", "exit"), "system"),
}
CONTENT_KEYS = ("parts", "content", "contents", "blocks")
CALL_KEYS = ("tool_calls", "toolCalls", "function_call", "invalid_tool_calls", "toolInvocations")

_SILENT = (
    *("reasoning", "thinking", "redacted_thinking", "image", "image_url", "input_image"),
    *("file", "input_file", "document", "input_audio", "blob", "uri"),
)
# Gemini and Bedrock have no `type`; the keys of a part say what it is.
_PART_KEYS = frozenset("""
    text thought thoughtSignature thought_signature reasoningContent image cachePoint""".split())


class NextStep:
    """The place in a message where another call of the model begins."""


# A text is the author's words. Any other part, such as an image or reasoning, stays as it came.
type Part = str | Call | ResultEntry | NextStep | Fields


@dataclass
class MessageParts:
    """A message, taken apart."""

    fields: Fields  # The message itself, without any wrapper.
    role: str | None  # One of user, assistant, tool and system, or None if it is no message.
    parts: list[Part] = field(default_factory=list)
    # What was malformed. A log is refused for it, whereas a span gives the rest.
    fault: str | None = None

    def of_kind[T](self, kind: type[T]) -> list[T]:
        """Return the parts of one kind, in their order."""
        return [part for part in self.parts if isinstance(part, kind)]


def read_message(
    value: Fields, usual_role: str | None = None, *, in_span: bool = False
) -> MessageParts:
    """Take a message or a Responses item apart. `usual_role` is for one that names no role.

    In a span, content may be the JSON text of its parts, and a tool message's `id` is its call's.
    """
    fields = unwrapped(value)
    role = role_of(fields)
    if "type" in fields and (is_item(fields) or not role) and (parts := tool_parts(fields)):
        return MessageParts(fields, "assistant" if isinstance(parts[0], Call) else "tool", [*parts])
    if not role and not fields.get("role") and fields.get("type") not in _SILENT:
        role = usual_role
    reading = MessageParts(fields, role)
    if role:
        _add_content(reading, in_span)
        if role == "tool":
            answers = reading.of_kind(ResultEntry) or [tool_message(fields, own_id=not in_span)]
            reading.parts = list(answers)
            reading.fault = None  # A tool may answer with any value.
        else:
            _add_calls_beside(reading)
    return reading


def unwrapped(fields: Fields) -> Fields:
    """Return the message itself, where OpenInference or LangChain has put it in a wrapper."""
    if "role" not in fields and isinstance(fields.get("message"), dict):
        return {**fields, **fields["message"]}
    if "lc" in fields and isinstance(path := fields.get("id"), list) and path:
        return {"type": path[-1], **as_object(fields.get("kwargs"))}
    if "role" not in fields and "content" in as_object(fields.get("data")):
        return {"type": fields.get("type"), **fields["data"]}
    return fields


def role_of(fields: Fields) -> str | None:
    """Return a message's role. LangChain's messages have a type in its place."""
    if "role" not in fields and "content" not in fields:
        return None
    role = word(fields, "role", "type") or ""
    return ROLES.get(role.strip().lower().removeprefix("messagerole."))


def are_parts(items: list[Any]) -> bool:
    """Tell the parts of a message from any other array."""
    return bool(items) and all(map(_is_part, items))


def _is_part(item: object) -> bool:
    if not isinstance(item, dict) or not item or "role" in item:
        return False
    if tool_parts(item):
        return True
    if "type" in item:
        return item["type"] in (*TEXT_BLOCKS, *_SILENT)
    return item.keys() <= _PART_KEYS


def _add_content(reading: MessageParts, in_span: bool) -> None:
    fields = reading.fields
    content = next(filter(None, map(fields.get, CONTENT_KEYS)), first(fields, *CONTENT_KEYS))
    if in_span and isinstance(content, str):
        content = _encoded_parts(content, reading.role) or content
    if isinstance(content, int | float):
        reading.fault = "content must be text or an array of blocks"
        content = json_bytes(content).decode()
    for item in content if isinstance(content, list) else [] if content is None else [content]:
        if isinstance(item, str):
            reading.parts.append(item)
        elif isinstance(item, dict):
            reading.parts += _parts_in(as_object(item.get("message_content")) or item)
        else:
            reading.fault = "content must be text or an array of blocks"
    if fields.get("role") == "model":
        reading.parts = _with_pieces_joined(reading.parts)
    if not any(reading.of_kind(str)):
        beside = fields.get("content") if content is fields.get("parts") else None
        spoken = word(fields, "refusal") or word(as_object(fields.get("audio")), "transcript")
        if words := spoken or (beside if isinstance(beside, str) else None):
            reading.parts = [part for part in reading.parts if not isinstance(part, str)]
            reading.parts.append(words)


def _with_pieces_joined(parts: list[Part]) -> list[Part]:
    """Join the adjacent texts of a reply of Gemini's, which may be split within a word."""
    joined: list[Part] = []
    for part in parts:
        if isinstance(part, str) and joined and isinstance(joined[-1], str):
            joined[-1] += part
        else:
            joined.append(part)
    return joined


def _encoded_parts(text: str, role: str | None) -> list[Any] | None:
    """Return the parts that were written as JSON text. A structured reply is not such."""
    found = decoded(text)
    if isinstance(found, list):
        return found if are_parts(found) else None
    if not _is_part(found):
        return None
    is_text = found.get("type") == "text" and found.keys() <= {"type", "text", "content"}
    return [found] if is_text or role == "tool" or tool_parts(found) else None


def _parts_in(part: Fields) -> list[Part]:
    if found := tool_parts(part):
        return list(found)
    if part.get("type") == "step-start":
        return [NextStep()]
    # Bedrock wraps the words that a guardrail is to check, and those that cite a source.
    guarded = as_object(part.get("guardContent")).get("text")
    cited = as_object(part.get("citationsContent")).get("content")
    text = text_of(guarded or cited or part)
    return [part if text is None else text]


def _add_calls_beside(reading: MessageParts) -> None:
    """Add the calls that stand beside the content. Some libraries give a call in both places."""
    in_content = reading.of_kind(Call)
    by_id = {request.id: request for request in in_content if request.id}
    names = {request.name for request in in_content}
    names_without_id = {request.name for request in in_content if not request.id}
    beside = _calls_beside(reading)
    if beside and "parts" not in reading.fields and all("state" in call for call in beside):
        reading.parts = _in_steps(beside, reading.parts)
        return
    for call in beside:
        parts = tool_parts(call) if "state" in call else []
        request = parts[0] if parts and isinstance(parts[0], Call) else asked(call)
        if twin := by_id.get(request.id or ""):
            twin.name = twin.name or request.name
            if not twin.arguments and request.arguments is not None:
                twin.arguments = request.arguments
        elif request.name not in (names_without_id if request.id else names):
            reading.parts += parts or [request]


def _in_steps(invocations: list[Fields], content: list[Part]) -> list[Part]:
    """Order the `toolInvocations` of an older Vercel UI message. Its text follows their results."""
    parts: list[Part] = []
    for _, step in groupby(invocations, key=lambda invocation: invocation.get("step")):
        for invocation in step:
            parts += tool_parts(invocation) or [asked(invocation)]
        if isinstance(parts[-1], ResultEntry):
            parts.append(NextStep())
    if not any(isinstance(part, str) and part for part in content):
        return parts[:-1] if isinstance(parts[-1], NextStep) else parts
    return parts + content


def _calls_beside(reading: MessageParts) -> list[Fields]:
    fields = reading.fields
    if name := word(fields, "function_call_name"):  # OpenInference's form of `function_call`.
        return [{"name": name, "arguments": fields.get("function_call_arguments_json")}]
    # LlamaIndex and LangChain keep calls among the extras, too.
    for place in fields, as_object(fields.get("additional_kwargs")):
        calls: list[Fields] = []
        for key in "tool_calls", "toolCalls", "toolInvocations", "invalid_tool_calls":
            listed = decoded(place.get(key)) or []
            items = [decoded(item) for item in listed] if isinstance(listed, list) else [None]
            if not all(isinstance(item, dict) for item in items):
                reading.fault = f"{key} must be an array of objects"
            if not calls or key == "invalid_tool_calls":
                calls += [item for item in items if isinstance(item, dict)]
        if calls:
            return calls
        if isinstance(legacy := decoded(place.get("function_call")), dict) and legacy:
            return [legacy]
        if legacy:
            reading.fault = "function_call must be an object"
    return []
