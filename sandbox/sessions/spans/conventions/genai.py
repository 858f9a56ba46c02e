"""The OpenTelemetry GenAI conventions, current and older, and their dialects.

The dialects are those of OpenLLMetry, pydantic-ai, Google ADK, Strands, Sentry and any-agent.
"""

import re
from typing import Any

from sandbox.sessions.fields import first
from sandbox.sessions.messages.plain import ChatMessage, history_in, reply_in, requests_in
from sandbox.sessions.payloads import Usage, as_object, decoded
from sandbox.sessions.spans.records.attributes import Attributes
from sandbox.sessions.spans.records.record import Record, SpanKind
from sandbox.sessions.spans.span import as_label

# These read a response that is stored with the provider, and repeat its usage.
EVALUATION_RESULT = "gen_ai.evaluation.result"  # It is feedback, which no eval may read.
FETCHES = ("fetch_response", "get_response", "retrieve_response")
_OPERATIONS: dict[str | None, SpanKind] = {
    **dict.fromkeys(("chat", "text_completion", "generate_content", "completion"), "model"),
    **dict.fromkeys(("embeddings", "embedding", "rerank"), "embedding"),
    **dict.fromkeys(("execute_tool", "tool"), "tool"),
    **dict.fromkeys(("invoke_agent", "agent"), "agent"),
    "create_agent": "other",  # This makes an agent, often long before any session.
    **dict.fromkeys(FETCHES, "other"),
}
_HISTORY_KEYS = (
    "gen_ai.input.messages",
    "gen_ai.prompt",
    "gen_ai.request.messages",
    "gcp.vertex.agent.llm_request",
)
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")


def kind_of(attributes: Attributes) -> SpanKind | None:
    """Say what the span is."""
    keys = ("gen_ai.operation.name", "llm.request.type", "traceloop.span.kind")
    operations = [name for key in keys if (name := as_label(attributes.peek(key)))]
    if attributes.peek("gen_ai.tool.name") in ("(merged tools)", "(merged)"):
        return "step"  # Google ADK sums up parallel calls, which have spans of their own.
    for operation in operations:
        if operation in _OPERATIONS:
            return _OPERATIONS[operation]
    if not operations and attributes.has_prefix("http.", "db."):
        return None  # Some processors copy GenAI attributes to every span.
    if not operations and attributes.peek("gen_ai.tool.name"):
        return "tool"
    if not operations and attributes.span.name.startswith("execute_tool "):
        return "tool"  # The conventions name a tool's span so, and some senders add nothing else.
    if attributes.peek("gen_ai.request.model") or attributes.peek("gen_ai.response.model"):
        if not operations or attributes.has_prefix("gen_ai.output", "gen_ai.input"):
            return "model"
    if not operations and attributes.peek("gen_ai.agent.name"):
        return "agent"
    return "step" if operations else None


def agent_name(attributes: Attributes, kind: SpanKind) -> str | None:
    """Return the agent that the span names."""
    name = attributes.label("gen_ai.agent.name")
    # The instrumentation of the OpenAI Agents SDK writes this where it does not know the agent.
    return None if name == "OpenAI Agent" and kind != "agent" else name


def read_call(record: Record, attributes: Attributes) -> None:
    """Read the model, the token counts and the stop reason."""

    def count(*names: str) -> int | None:
        return attributes.count(*(f"gen_ai.usage.{name}" for name in names))

    names = ("finish_reasons", "finish_reason", "stop_reason")
    reason = decoded(attributes.value(*(f"gen_ai.response.{name}" for name in names)))
    record.offer(
        model=attributes.label("gen_ai.response.model", "gen_ai.request.model"),
        provider=attributes.label("gen_ai.provider.name", "gen_ai.system"),
        response_id=attributes.label("gen_ai.response.id"),
        stop_reason=as_label(reason[0] if isinstance(reason, list) and reason else reason)
        or attributes.label("anthropic.message.stop_reason"),
    )
    usage = Usage(
        count("input_tokens", "prompt_tokens"),
        count("output_tokens", "completion_tokens"),
        count(
            *("cache_read.input_tokens", "cache_read_input_tokens", "input_tokens.cached"),
            *("details.cache_read_tokens", "details.cache_read_input_tokens"),
            *("details.cached_tokens", "cached_tokens", "cached_input_tokens"),
        ),
        count(
            *("cache_write.input_tokens", "cache_creation.input_tokens"),
            *("cache_creation_input_tokens", "cache_write_input_tokens"),
            *("details.cache_write_tokens", "details.cache_creation_input_tokens"),
        ),
    )
    total = attributes.count("gen_ai.usage.total_tokens", "llm.usage.total_tokens")
    record.offer_tokens(usage, total)


def read_messages(record: Record, attributes: Attributes) -> None:
    """Read the history and the reply, from attributes or else from events."""
    events = _events(attributes)
    details = {key: value for _, fields in events for key, value in fields.items()}
    histories = (
        attributes.value(*_HISTORY_KEYS),
        attributes.listed("gen_ai.prompt"),
        first(details, *_HISTORY_KEYS),
        [
            {**fields, "role": match[1]}
            for name, fields in events
            if (match := _MESSAGE_EVENT.fullmatch(name))
        ],
    )
    for history in filter(None, histories):
        record.offer(history=history_in(history))
    replies = (
        attributes.value("gen_ai.output.messages", "gen_ai.completion"),
        attributes.listed("gen_ai.completion"),
        attributes.value("gcp.vertex.agent.llm_response"),
        first(details, "gen_ai.output.messages", "gen_ai.completion"),
        next((_choice(fields) for name, fields in events if name == "gen_ai.choice"), None),
    )
    for value in filter(None, replies):
        reply, stop_reason = reply_in(value)
        record.offer(reply=reply, stop_reason=stop_reason)
    if text := attributes.value("gen_ai.output", "gen_ai.response.text"):
        texts = decoded(text)
        if isinstance(texts, list) and all(isinstance(item, str) for item in texts):
            text = "\n".join(texts)
        record.offer(reply=reply_in(text, any_json=True)[0])
    if requests := requests_in(attributes.value("gen_ai.response.tool_calls")):
        text = record.reply["text"] if record.reply else None
        record.reply = ChatMessage(role="assistant", text=text, requests=requests, results=[])


def read_tool(record: Record, attributes: Attributes) -> None:
    """Read a tool's name, arguments and output."""
    events = dict(_events(attributes))
    arguments = attributes.value(
        *("gen_ai.tool.call.arguments", "gen_ai.tool.arguments", "gen_ai.tool.args"),
        *("gen_ai.tool.input", "tool_arguments", "gcp.vertex.agent.tool_call_args"),
        "traceloop.entity.input",
    )
    output = attributes.value(
        *("gen_ai.tool.call.result", "gen_ai.tool.result", "gen_ai.tool.output", "gen_ai.output"),
        *("tool_response", "gcp.vertex.agent.tool_response", "traceloop.entity.output"),
    )
    if arguments == output == "{}" and attributes.has_prefix("gcp.vertex.agent.tool_response"):
        arguments = output = None  # Google ADK writes this when it captures no content.
    if attributes.peek("traceloop.span.kind"):
        arguments = _traceloop_arguments(arguments)
    record.offer(
        tool_name=attributes.label("gen_ai.tool.name", "traceloop.entity.name"),
        call_id=attributes.label("gen_ai.tool.call.id"),
        arguments=arguments,
        output=output,
    )
    record.offer(
        arguments=events.get("gen_ai.tool.message", {}).get("content"),
        output=events.get("gen_ai.choice", {}).get("message"),
    )
    if record.scope == "langsmith":
        arguments, output = attributes.value("gen_ai.prompt"), attributes.value("gen_ai.completion")
        record.offer(arguments=arguments, output=output)
    if attributes.label("gen_ai.tool.status", "tool.status") == "error":
        record.status = "error"


def _traceloop_arguments(value: Any) -> Any:
    """Take the arguments out of OpenLLMetry's record of the whole Python call."""
    fields = as_object(decoded(value))
    if "input_str" in fields:
        return first(fields, "inputs", "input_str")
    return value


def _events(attributes: Attributes) -> list[tuple[str, dict[str, Any]]]:
    """Return the GenAI events, with those that older pydantic-ai puts into one attribute."""
    events = [(event["name"], event["attributes"]) for event in attributes.span.events]
    listed = decoded(attributes.peek("events"))
    if isinstance(listed, list) and any("event.name" in as_object(item) for item in listed):
        attributes.value("events")
        events += [(str(item.get("event.name")), item) for item in map(as_object, listed)]
    return [
        (name, fields | as_object(decoded(fields.get("gen_ai.event.content"))))
        for name, fields in events
        if name.startswith("gen_ai.") and name != EVALUATION_RESULT
    ]


def _choice(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the message of a choice event, where Strands has only the content."""
    message = fields.get("message")
    inner = as_object(decoded(message))
    if not inner.keys() & {"role", "content", "tool_calls"}:
        inner = {"content": message or fields.get("content")}
    return {"role": "assistant", "finish_reason": fields.get("finish_reason"), **inner}
