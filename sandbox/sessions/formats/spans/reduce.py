"""Reduces one span, alone, to the record of what it says."""

from typing import Any

from sandbox.sessions.formats.spans.attributes import Attributes
from sandbox.sessions.formats.spans.conventions import genai, langfuse, openinference, vercel
from sandbox.sessions.formats.spans.record import Kind, Record
from sandbox.sessions.formats.spans.span import Span, as_label, first_of
from sandbox.sessions.messages import wrapped_result
from sandbox.sessions.model import json_bytes
from sandbox.sessions.parse import check_nesting
from sandbox.sessions.payloads import as_object, decoded

# Where a span follows several conventions, the first that gives a fact is believed.
_CONVENTIONS = (vercel, genai, openinference, langfuse)
# Besides the conventions' own: Langfuse's, OpenLLMetry's, and the Vercel AI SDK's metadata.
_SESSION_KEYS = (
    *("gen_ai.conversation.id", "session.id", "langfuse.session.id"),
    *("traceloop.association.properties.session_id", "ai.telemetry.metadata.sessionId"),
)
_USER_KEYS = (
    *("user.id", "langfuse.user.id"),
    *("traceloop.association.properties.user_id", "ai.telemetry.metadata.userId"),
)
# These begin the keys that repeat the conversation or the tools' definitions on span after span.
_REPEATED = (
    *("input.value", "output.value", "llm.input_messages", "llm.output_messages", "llm.prompts"),
    *("llm.tools.", "llm.request.functions.", "gen_ai.tool.definitions", "gen_ai.task.input"),
    *("gen_ai.task.output", "gen_ai.input.messages", "gen_ai.output.messages", "ai.prompt"),
    *("traceloop.entity.input", "traceloop.entity.output", "gcp.vertex.agent.llm_re"),
    *("pydantic_ai.all_messages", "all_messages_events", "model_request_parameters"),
    *("logfire.json_schema", langfuse.INPUT, langfuse.OUTPUT),
)
# An unknown attribute that is longer than this is most likely one more copy of the history.
_LONGEST_UNREAD = 16_000


def record_of(span: Span) -> Record:
    """Return what this span says. Raises BadSession if it nests past a session's limit."""
    check_nesting([span.attributes, span.resource, *span.events])
    attributes = Attributes(span)
    kind = _kind_of(attributes)
    record = Record(span.trace_id, span.span_id, span.parent_id, span.name, kind, scope=span.scope)
    record.start, record.lost_attributes = span.start, span.lost_attributes
    if span.end is not None and span.end >= (span.start or 0):
        record.end = span.end
    _read_status(record, attributes)
    _read_session(record, attributes)
    for convention in _CONVENTIONS:
        convention.read_call(record, attributes)
    if kind == "tool":
        _read_tool(record, attributes)
    elif kind != "embedding" and (kind in ("model", "agent") or record.has_usage or _leads(record)):
        for convention in _CONVENTIONS:
            convention.read_messages(record, attributes)
    if kind != "other" or record.has_usage or record.agent or span.parent_id is None:
        record.unread = {
            key: _shortened(value)
            for key, value in attributes.unread().items()
            if not key.startswith(_REPEATED)
        }
    return record


def _leads(record: Record) -> bool:
    """Tell whether this is a chain at the root, whose input is the user's request."""
    return record.kind == "step" and record.parent_id is None


def _kind_of(attributes: Attributes) -> Kind:
    kinds: list[Kind | None] = [
        convention.kind_of(attributes) for convention in (openinference, vercel, genai, langfuse)
    ]
    for kind in kinds:
        if kind and kind != "step":
            return kind
    is_named = attributes.peek("agent.name") and not attributes.has_prefix("http.", "db.")
    return "step" if "step" in kinds or is_named else "other"


def _read_status(record: Record, attributes: Attributes) -> None:
    span = attributes.span
    error_type = as_label(attributes.peek("error.type"))
    failed = error_type or attributes.peek("langfuse.observation.level") == "ERROR"
    record.status = span.status or ("error" if failed else None)
    if record.status == "error":
        raised = [event["attributes"] for event in span.events if event["name"] == "exception"]
        exception = raised[-1] if raised else {}
        record.error = as_label(exception.get("exception.message")) or span.status_message
        record.error_type = as_label(exception.get("exception.type")) or error_type


def _read_session(record: Record, attributes: Attributes) -> None:
    resource = attributes.span.resource
    shared = as_label(first_of(resource, *_SESSION_KEYS))
    record.session_id = attributes.label(*_SESSION_KEYS) or shared
    # An agent that is only being made has done nothing yet.
    if attributes.peek("gen_ai.operation.name") != "create_agent":
        record.agent = genai.agent_name(attributes, record.kind) or attributes.label("agent.name")
    record.environment = attributes.label("langfuse.environment") or as_label(
        first_of(resource, "deployment.environment.name", "deployment.environment")
    )
    if record.parent_id is None:
        record.attributes = dict(as_object(decoded(attributes.peek("metadata"))))
    if release := attributes.label("langfuse.release") or as_label(resource.get("service.version")):
        record.attributes["release"] = release
    if user := attributes.label(*_USER_KEYS) or as_label(resource.get("user.id")):
        record.attributes["user_id"] = user


def _read_tool(record: Record, attributes: Attributes) -> None:
    for convention in _CONVENTIONS:
        convention.read_tool(record, attributes)
    record.offer(tool_name=record.name.removeprefix("execute_tool").strip() or None)
    record.arguments = decoded(record.arguments)
    if result := wrapped_result(record.output):
        record.output = result["output"]
        record.offer(call_id=result["id"])
        if result["failed"]:
            record.status = "error"


def _shortened(value: Any) -> Any:
    if not isinstance(value, str | list | dict):
        return value
    size = len(value) if isinstance(value, str) else len(json_bytes(value))
    return value if size <= _LONGEST_UNREAD else f"({size:,} characters left out)"
