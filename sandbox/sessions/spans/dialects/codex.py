"""Codex's own traces and log records.

The spans have no content. The log records have the prompts, each tool's arguments and output, and
each turn's final answer. Neither has what the model said on its way there.
"""

from dataclasses import replace
from typing import Any

from sandbox.sessions.fields import word
from sandbox.sessions.logs.codex_outputs import SCRIPT_STEP_ID, shown_by
from sandbox.sessions.payloads import as_object, decoded
from sandbox.sessions.spans.dialects.writing import failing, is_false, lasting, one_message, stating
from sandbox.sessions.spans.log_records import trace_of_logs
from sandbox.sessions.spans.span import Span

# For these, `success` means only that Codex started the command, whatever its exit code.
_COMMANDS = ("exec_command", "write_stdin", "shell", "shell_command", "local_shell", "exec", "wait")
_LEAD = "/root"


def sent(span: Span) -> bool:
    """Tell whether Codex made this. Each of its programs has a name such as `codex_exec`."""
    return (span.scope or "").startswith(("codex_", "codex-")) or span.scope == "codex"


def translated(span: Span) -> Span:
    """Rewrite a span or a log record."""
    fields = span.attributes
    if "log" in span.traits:
        return _log_record(span)
    events = {each["attributes"].get("event.name"): each["attributes"] for each in span.events}
    if result := events.get("codex.tool_result"):
        return _tool(span, result)
    if fields.get("codex.tool.phase") == "dispatch":
        # The span has a tool's namespace and name run together. Its event has the name alone.
        name = word(events.get("codex.tool_result_ready", {}), "tool_name")
        span = _tool(span, fields | {"tool_name": name} if name else fields)
        return failing(span, "aborted") if fields.get("aborted") is True else span
    if span.name == "session_task.turn":
        return stating(span, operation="invoke_agent", session=word(fields, "thread.id"))
    if span.name == "run_sampling_request":
        return stating(span, operation="chat", model=fields.get("model"))
    if span.name == "handle_responses":
        # The usage is on the span of the stream's last event, which began long after the request.
        return replace(span, start=None)
    return span


def _log_record(log: Span) -> Span:
    fields = log.attributes
    if log.name == "codex.user_prompt":
        return stating(log, "prompt", history=one_message("user", fields.get("prompt")))
    if log.name == "codex.tool_result":
        return _with_its_sub_agent(_tool(lasting(log), fields))
    if log.name == "codex.agent_response" and is_false(fields.get("response_truncated")):
        reply = one_message("assistant", fields.get("response"))
        return stating(log, "answer", operation="chat", reply=reply)
    if log.name != "codex.sse_event" or "input_token_count" not in fields:
        return log
    return stating(
        replace(log, start=None),
        "may_repeat_span",
        operation="chat",
        model=fields.get("model"),
        input_tokens=fields.get("input_token_count"),
        output_tokens=fields.get("output_token_count"),
        cache_reads=fields.get("cached_token_count"),
        cache_writes=fields.get("cache_write_token_count"),
    )


def _with_its_sub_agent(tool: Span) -> Span:
    """Put a call that started a sub-agent above the log records that have only the new thread's id.

    Only the lead's calls are moved, as only they name the session. With tracing on, none need be.
    """
    fields = tool.attributes
    if tool.trace_id or "starts_agent" not in tool.traits or fields.get("agent_name") != _LEAD:
        return tool
    thread = word(as_object(decoded(fields.get("output"))), "agent_id")
    return stating(replace(tool, trace_id=trace_of_logs(thread)), "heads_trace") if thread else tool


def _tool(span: Span, fields: dict[str, Any]) -> Span:
    name, call_id = word(fields, "tool_name"), word(fields, "call_id")
    output = fields.get("output")
    shown = shown_by(name, output)
    if is_false(fields.get("success")) or shown.failed:
        span = failing(span, shown.error or output)
    elif shown.failed is False or ("success" in fields and name not in _COMMANDS):
        span = replace(span, status="ok")
    return stating(
        span,
        "hides_failure",
        *(("starts_agent",) if (name or "").endswith("spawn_agent") else ()),
        *(("inner_layer",) if (call_id or "").startswith(SCRIPT_STEP_ID) else ()),
        operation="execute_tool",
        session=word(fields, "conversation.id"),
        tool=name,
        call_id=call_id,
        arguments=fields.get("arguments"),
        output=output,
    )
