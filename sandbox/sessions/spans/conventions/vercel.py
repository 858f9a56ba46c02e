"""The `ai.*` attributes of the Vercel AI SDK."""

from sandbox.sessions.messages.plain import history_in, requests_in, said
from sandbox.sessions.model import json_bytes
from sandbox.sessions.payloads import Usage
from sandbox.sessions.spans.records.attributes import Attributes
from sandbox.sessions.spans.records.record import Record, SpanKind
from sandbox.sessions.spans.span import as_label, unquoted


def kind_of(attributes: Attributes) -> SpanKind | None:
    """Say what the span is."""
    operation = as_label(attributes.peek("ai.operationId")) or attributes.span.name
    if not operation.startswith("ai.") or not attributes.has_prefix("ai."):
        return None
    if operation == "ai.toolCall":
        return "tool"
    if operation.startswith("ai.embed"):
        return "embedding"
    return "model" if operation.endswith((".doGenerate", ".doStream")) else "step"


def read_call(record: Record, attributes: Attributes) -> None:
    """Read the model, the token counts and the stop reason."""
    usage = Usage(
        attributes.count("ai.usage.inputTokens", "ai.usage.promptTokens", "ai.usage.tokens"),
        attributes.count("ai.usage.outputTokens", "ai.usage.completionTokens"),
        attributes.count(
            "ai.usage.cachedInputTokens", "ai.usage.inputTokenDetails.cacheReadTokens"
        ),
        attributes.count("ai.usage.inputTokenDetails.cacheWriteTokens"),
    )
    record.offer(
        model=attributes.label("ai.response.model", "ai.model.id"),
        stop_reason=attributes.label("ai.response.finishReason", "ai.finishReason"),
    )
    record.offer_tokens(usage, attributes.count("ai.usage.totalTokens"))


def read_messages(record: Record, attributes: Attributes) -> None:
    """Read the history and the reply."""
    record.offer(history=history_in(attributes.value("ai.prompt.messages", "ai.prompt")))
    text = attributes.value("ai.response.text", "ai.result.text", "ai.response.object")
    requests = requests_in(attributes.value("ai.response.toolCalls", "ai.result.toolCalls"))
    if text is not None or requests:
        reply = said(
            "assistant", text if isinstance(text, str | None) else json_bytes(text).decode()
        )
        reply["requests"] = requests
        record.offer(reply=reply)


def read_tool(record: Record, attributes: Attributes) -> None:
    """Read a tool's name, arguments and output."""
    record.offer(
        tool_name=attributes.label("ai.toolCall.name"),
        call_id=attributes.label("ai.toolCall.id"),
        arguments=attributes.value("ai.toolCall.args", "ai.toolCall.input"),
        output=unquoted(attributes.value("ai.toolCall.result", "ai.toolCall.output")),
    )
