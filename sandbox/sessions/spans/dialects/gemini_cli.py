"""Gemini CLI's own traces. A tool's span has the status OK even if the tool failed."""

from dataclasses import replace

from sandbox.sessions.fields import first_object, word
from sandbox.sessions.payloads import as_object, decoded
from sandbox.sessions.spans.dialects.writing import failing, stating
from sandbox.sessions.spans.span import Span


def sent(span: Span) -> bool:
    """Tell whether Gemini CLI made this."""
    return span.scope == "gemini-cli"


def translated(span: Span) -> Span:
    """Rewrite a span."""
    operation = span.attributes.get("gen_ai.operation.name")
    if operation == "llm_call":
        return stating(span, operation="chat")
    if operation == "tool_call":
        return _tool(span)
    if operation == "schedule_tool_calls":
        # This only holds the tools' spans, and is no turn of the agent's.
        conversation = {"session.id": span.attributes.get("gen_ai.conversation.id")}
        return replace(span, attributes=conversation, status=None)
    return span


def _tool(span: Span) -> Span:
    fields = dict(span.attributes)
    request = as_object(decoded(fields.pop("gen_ai.input.messages", None)))
    answer = as_object(decoded(fields.pop("gen_ai.output.messages", None)))
    response = as_object(answer.get("response"))
    part = first_object(response.get("responseParts"))
    data = as_object(response.get("data"))
    span = replace(span, attributes=fields)
    if (
        answer.get("status") in ("error", "cancelled")
        or data.get("isError")
        or data.get("exitCode")
    ):
        span = failing(span, word(response, "resultDisplay"))
    elif span.status == "ok" and answer.get("status") != "success":
        span = replace(span, status=None)
    return stating(
        span,
        "hides_failure",
        operation="execute_tool",
        call_id=fields.get("gen_ai.tool.call_id"),
        arguments=request.get("args"),
        output=as_object(part.get("functionResponse")).get("response"),
    )
