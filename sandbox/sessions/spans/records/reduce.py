"""Reduces one span, alone, to the record of what it says."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from sandbox.sessions.fields import word
from sandbox.sessions.messages.plain import wrapped_result
from sandbox.sessions.model import json_bytes
from sandbox.sessions.parse import BadSession, check_nesting
from sandbox.sessions.payloads import as_object, decoded
from sandbox.sessions.spans.conventions import genai, langfuse, openinference, vercel
from sandbox.sessions.spans.dialects import in_convention
from sandbox.sessions.spans.log_records import trace_of_logs
from sandbox.sessions.spans.records.attributes import Attributes
from sandbox.sessions.spans.records.record import Record, SpanKind
from sandbox.sessions.spans.records.session_attributes import LEFT_OUT, senders_own
from sandbox.sessions.spans.records.stand_ins import printed_object, remove_stand_ins
from sandbox.sessions.spans.span import BadSpan, Span, as_label

# Where a span follows several conventions, the first that gives a fact is believed.
_CONVENTIONS = (vercel, genai, openinference, langfuse)
# Where each library keeps its caller's own attributes.
_PLACES = (
    *("traceloop.association.properties.", "langsmith.metadata."),
    *("ai.telemetry.metadata.", "ai.settings.context."),
)
_SESSION_NAMES = "session_id sessionId thread_id threadId conversation_id conversationId".split()
_SESSION_KEYS = (
    *("gen_ai.conversation.id", "session.id", "conversation.id"),
    *("langfuse.session.id", "mlflow.trace.session"),
    *(place + name for place in _PLACES for name in _SESSION_NAMES),
)
_USER_KEYS = (
    *("user.id", "langfuse.user.id", "mlflow.trace.user"),
    *(place + name for place in _PLACES for name in ("user_id", "userId")),
)
# The exceptions with which frameworks stop to wait for a person, or to pass control on.
_PAUSES = re.compile(
    r"(?:\w+\.)*(?:GraphInterrupt|NodeInterrupt|ParentCommand|ApprovalRequired|CallDeferred"
    r"|InterruptException)\b"
)
_GENAI_LOGS = re.compile(r"gen_ai\.(\w+\.message|choice|client\.inference\.operation\.details)")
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
_CALL_KEYS = {"args", "kwargs", "sanitize_inputs_outputs"}


def records_of(spans: Iterable[Span | BadSession]) -> Iterator[Record | BadSession]:
    """Give the record of each span and of each log record that matters, or why there is none."""
    for span in spans:
        if isinstance(span, BadSession):
            yield span
            continue
        try:
            record = _record_of_log(span) if "log" in span.traits else record_of(span)
        except BadSession as error:
            yield BadSpan(f"span {span.span_id}: {error}", span.trace_id)
        else:
            if record:
                yield record


def record_of(span: Span) -> Record:
    """Return what this span says. Raises BadSession if it nests past a session's limit."""
    check_nesting([span.attributes, span.resource, *span.events])
    span = in_convention(span)
    attributes = Attributes(span)
    kind = _kind_of(attributes)
    record = Record(span.trace_id, span.span_id, span.parent_id, span.name, kind, scope=span.scope)
    record.start, record.lost_attributes = span.start, span.lost_attributes
    record.traits, record.position = list(span.traits), span.position
    if span.end is not None and span.end >= (span.start or 0):
        record.end = span.end
    if kind == "other" and attributes.has_prefix("http.", "rpc.", "url."):
        record.traits.append("request")
    _read_status(record, attributes)
    _read_session(record, attributes)
    if attributes.peek("gen_ai.operation.name") not in genai.FETCHES:
        for convention in _CONVENTIONS:
            convention.read_call(record, attributes)
    is_outermost = span.parent_id is None or "remote_parent" in span.traits
    # The input of a chain at the root is the user's request, as a prompt is.
    leads = "prompt" in span.traits or (kind == "step" and is_outermost)
    if kind == "tool":
        _read_tool(record, attributes)
    elif kind != "embedding" and (kind in ("model", "agent") or record.has_usage or leads):
        for convention in _CONVENTIONS:
            convention.read_messages(record, attributes)
        remove_stand_ins(record, attributes)
    if kind != "other" or record.has_usage or record.agent or is_outermost:
        record.unread = {
            key: _shortened(value)
            for key, value in attributes.unread().items()
            if not key.startswith(_REPEATED)
        }
    return record


def _record_of_log(log: Span) -> Record | None:
    """Return what a log record says, or None if it is about no agent or belongs to no session."""
    if log.name == genai.EVALUATION_RESULT:
        return None
    if _GENAI_LOGS.fullmatch(log.name):
        attributes = {"gen_ai.operation.name": "chat"} | log.attributes
        log = replace(log, attributes=attributes, traits=[*log.traits, "about_parent"])
    record = record_of(log)
    if record.kind not in ("model", "tool") and "prompt" not in record.traits:
        return None
    if not (record.trace_id or record.session_id):
        return None
    record.unread = {}
    turn = log.attributes.get("prompt.id")
    record.trace_id = record.trace_id or trace_of_logs(record.session_id, turn)
    return record


def _kind_of(attributes: Attributes) -> SpanKind:
    kinds: list[SpanKind | None] = [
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
    raised = [event["attributes"] for event in span.events if event["name"] == "exception"]
    exception = raised[-1] if raised else {}
    error_type = as_label(exception.get("exception.type")) or error_type
    if _PAUSES.match(error_type or span.status_message or ""):
        record.traits.append("paused")
        record.status = None
    elif record.status == "error":
        record.error = as_label(exception.get("exception.message")) or span.status_message
        record.error_type = error_type


def _read_session(record: Record, attributes: Attributes) -> None:
    resource = attributes.span.resource
    record.session_id = attributes.label(*_SESSION_KEYS) or word(resource, *_SESSION_KEYS[:4])
    # An agent that is only being made has done nothing yet.
    if attributes.peek("gen_ai.operation.name") != "create_agent":
        record.agent = genai.agent_name(attributes, record.kind) or attributes.label("agent.name")
    record.service = word(resource, "service.name")
    record.environment = attributes.label("langfuse.environment") or word(
        resource, "deployment.environment.name", "deployment.environment"
    )
    if release := attributes.label("langfuse.release") or word(resource, "service.version"):
        record.attributes["release"] = release
    if user := attributes.label(*_USER_KEYS) or word(resource, "user.id"):
        record.attributes["user_id"] = user
    record.resource = senders_own(resource)


def _read_tool(record: Record, attributes: Attributes) -> None:
    for convention in _CONVENTIONS:
        convention.read_tool(record, attributes)
    record.offer(tool_name=record.name.removeprefix("execute_tool").strip() or None)
    record.arguments = printed_object(record.arguments) or decoded(record.arguments)
    if isinstance(record.arguments, str) and record.arguments.startswith("{'"):
        record.arguments = None  # Python printed objects in it that cannot be read back.
    # Some instrumentations record the Python call, and not the arguments that the model gave.
    call = as_object(record.arguments)
    if "kwargs" in call and call.keys() <= _CALL_KEYS and not call.get("args"):
        record.arguments = call["kwargs"]
    if result := wrapped_result(record.output):
        record.output = result["output"]
        record.offer(call_id=result["id"])
        if result["failed"]:
            record.status = "error"


def _shortened(value: Any) -> Any:
    if not isinstance(value, str | list | dict):
        return value
    size = len(value) if isinstance(value, str) else len(json_bytes(value))
    return value if size <= _LONGEST_UNREAD else f"({size:,} {LEFT_OUT}"
