"""Writes the GenAI attributes that the dialects are translated into."""

from dataclasses import replace
from typing import Any

from sandbox.sessions.messages.plain import is_withheld
from sandbox.sessions.payloads import duration_of
from sandbox.sessions.spans.span import Span, Trait

_NAMES = {
    "operation": "gen_ai.operation.name",
    "session": "gen_ai.conversation.id",
    "agent": "gen_ai.agent.name",
    "model": "gen_ai.request.model",
    "response_id": "gen_ai.response.id",
    "history": "gen_ai.input.messages",
    "reply": "gen_ai.output.messages",
    "input_tokens": "gen_ai.usage.input_tokens",
    "output_tokens": "gen_ai.usage.output_tokens",
    "cache_reads": "gen_ai.usage.cache_read.input_tokens",
    "cache_writes": "gen_ai.usage.cache_write.input_tokens",
    "tool": "gen_ai.tool.name",
    "call_id": "gen_ai.tool.call.id",
    "arguments": "gen_ai.tool.call.arguments",
    "output": "gen_ai.tool.call.result",
}


def stating(span: Span, *traits: Trait, **facts: Any) -> Span:
    """Return a span with these traits, and these facts under their GenAI names. None is no fact."""
    attributes = {_NAMES[name]: value for name, value in facts.items() if value is not None}
    return replace(span, attributes=span.attributes | attributes, traits=[*span.traits, *traits])


def failing(span: Span, reason: object) -> Span:
    """Return a span that failed for this reason."""
    return replace(span, status="error", status_message=str(reason) if reason else None)


def lasting(log: Span) -> Span:
    """Give a log record the start that its `duration_ms` implies. Its own time is its end."""
    milliseconds = duration_of(log.attributes.get("duration_ms"))
    if log.end is None or milliseconds is None:
        return log
    return replace(log, start=max(1, log.end - int(milliseconds * 1_000_000)))


def one_message(role: str, text: object) -> list[dict[str, Any]] | None:
    """Return a list of one message, or None if its text was not captured."""
    if not isinstance(text, str) or is_withheld(text):
        return None
    return [{"role": role, "content": text}]


def is_false(flag: object) -> bool:
    """Tell whether a flag is false. Some releases write flags as text."""
    return flag is False or flag == "false"
