"""Claude Code's own traces and log records.

The spans have the structure, and the log records the replies and the tools' arguments. With tracing
off, the log records stand for the spans.
"""

from dataclasses import replace
from typing import Any

from sandbox.sessions.fields import first, word
from sandbox.sessions.payloads import count_of
from sandbox.sessions.spans.dialects.writing import failing, is_false, lasting, one_message, stating
from sandbox.sessions.spans.span import Span, Trait

# The beginnings of the `query_source` of a request that belongs to the conversation.
_SPEAKERS = ("sdk", "repl_main_thread", "main", "agent")


def sent(span: Span) -> bool:
    """Tell whether Claude Code made this."""
    return (span.scope or "").startswith("com.anthropic.claude_code")


def translated(span: Span) -> Span:
    """Rewrite a span or a log record."""
    fields = span.attributes
    # A sub-agent has a conversation id of its own, but shares the session's id.
    span = stating(span, session=word(fields, "session.id"))
    kind = span.name.removeprefix("claude_code.")
    if "log" in span.traits:
        return _log_record(span, kind)
    if kind == "interaction":
        prompt = one_message("user", fields.get("user_prompt"))
        return stating(span, operation="invoke_agent", history=prompt)
    if kind == "llm_request":
        span = _model_call(span)
        return failing(span, fields.get("error")) if is_false(fields.get("success")) else span
    return _tool(span) if kind.startswith("tool") else span


def _log_record(log: Span, kind: str) -> Span:
    fields = log.attributes
    if str(fields.get("query_source")).startswith("agent") or fields.get("agent_id"):
        log = stating(log, "sub_agent", agent="sub-agent")
    if kind == "user_prompt":
        return stating(log, "prompt", history=one_message("user", fields.get("prompt")))
    if kind == "api_request":
        # A reply that has any text gets a record of its own.
        return stating(_model_call(lasting(log)), reply=one_message("assistant", ""))
    if kind == "assistant_response":
        reply = one_message("assistant", fields.get("response"))
        # There is no request id where a gateway leaves that header out.
        log = stating(_model_call(log), "about_last_call", reply=reply)
        return log if reply else stating(log, "withheld")
    if kind == "api_error" and not log.parent_id:
        return failing(_model_call(lasting(log)), fields.get("error"))
    if kind == "tool_result" or (kind == "tool_decision" and fields.get("decision") == "reject"):
        return _tool(lasting(log))
    return log


def _model_call(span: Span) -> Span:
    fields = span.attributes
    names = ("input_tokens", "cache_read_tokens", "cache_creation_tokens")
    fresh, reads, writes = (count_of(fields.get(name)) for name in names)
    source = word(fields, "query_source", "query_source_safe")
    traits: list[Trait] = ["aside"] if source and not source.startswith(_SPEAKERS) else []
    return stating(
        span,
        *traits,
        operation="chat",
        model=fields.get("model"),
        response_id=fields.get("request_id"),
        input_tokens=None if fresh is None else fresh + (reads or 0) + (writes or 0),
        output_tokens=fields.get("output_tokens"),
        cache_reads=reads,
        cache_writes=writes,
    )


def _tool(span: Span) -> Span:
    """Rewrite a tool's span, or one of the spans inside it, which have how it went."""
    fields = span.attributes
    if is_false(fields.get("success")):
        span = failing(span, first(fields, "error", "error_type") or span.status_message)
    elif fields.get("decision") == "reject":
        span = failing(span, "the call was not permitted")
    elif span.name.endswith("blocked_on_user"):
        return replace(span, attributes={"session.id": fields.get("session.id")})
    return stating(
        span,
        "hides_output",
        *(("inner_layer",) if span.name.startswith("claude_code.tool.") else ()),
        operation="execute_tool",
        tool=fields.get("tool_name"),
        call_id=fields.get("tool_use_id"),
        arguments=fields.get("tool_input"),
        output=_output(span),
    )


def _output(span: Span) -> Any:
    shown = (event["attributes"] for event in span.events if event["name"] == "tool.output")
    return next((first(fields, "output", "content", "diff") for fields in shown), None)
