"""Writes the SDK's spans and log records as OTLP in JSON, so that a test needs no exporter."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

from opentelemetry.sdk.trace import ReadableSpan

_LOCAL_PARENT, _REMOTE_PARENT = 0x100, 0x300  # These are bits of a span's flags.
# The server takes a conversation's id from these. Others, such as `thread.id`, only look like one.
_PLACES = (
    *("traceloop.association.properties", "langsmith.metadata"),
    *("ai.telemetry.metadata", "ai.settings.context"),
)
_NAMES = "session_id sessionId thread_id threadId conversation_id conversationId"
CONVERSATION_KEYS = {
    *("gen_ai.conversation.id", "session.id", "conversation.id"),
    *("langfuse.session.id", "mlflow.trace.session"),
    *(f"{place}.{name}" for place in _PLACES for name in _NAMES.split()),
}


def request_of(spans: Sequence[ReadableSpan], records: Sequence[Any]) -> dict[str, Any]:
    """Return one request that holds both signals.

    The traces that name no conversation are turns of one, and not a session each.
    """
    named = {each.context.trace_id for each in spans if _names_a_conversation(each, each.resource)}
    for each in records:
        if each.log_record.trace_id and _names_a_conversation(each.log_record, each.resource):
            named.add(each.log_record.trace_id)

    def group(source: Any, scopes_key: str, items_key: str, item: dict[str, Any]) -> dict[str, Any]:
        shared = {} if int(item["traceId"], 16) in named else {"session.id": "test"}
        resource = shared | dict(source.resource.attributes if source.resource else {})
        scope = {"name": source.instrumentation_scope.name} if source.instrumentation_scope else {}
        scoped = {"scope": scope, items_key: [item]}
        return {"resource": {"attributes": _pairs(resource)}, scopes_key: [scoped]}

    return {
        "resourceSpans": [group(each, "scopeSpans", "spans", _span(each)) for each in spans],
        "resourceLogs": [
            group(each, "scopeLogs", "logRecords", _record(each.log_record)) for each in records
        ],
    }


def _names_a_conversation(*holders: Any) -> bool:
    pairs = (pair for each in holders if each for pair in (each.attributes or {}).items())
    return any(key in CONVERSATION_KEYS and value != "" for key, value in pairs)


def _span(span: Any) -> dict[str, Any]:
    return {
        "traceId": f"{span.context.trace_id:032x}",
        "spanId": f"{span.context.span_id:016x}",
        "parentSpanId": f"{span.parent.span_id:016x}" if span.parent else "",
        "flags": _REMOTE_PARENT if span.parent and span.parent.is_remote else _LOCAL_PARENT,
        "name": span.name,
        "startTimeUnixNano": span.start_time,
        "endTimeUnixNano": span.end_time,
        "status": {"code": span.status.status_code.value, "message": span.status.description},
        "attributes": _pairs(span.attributes),
        "droppedAttributesCount": span.dropped_attributes,
        "events": [
            {"name": each.name, "attributes": _pairs(each.attributes)} for each in span.events
        ],
    }


def _record(record: Any) -> dict[str, Any]:
    return {
        "traceId": f"{record.trace_id or 0:032x}",
        "spanId": f"{record.span_id or 0:016x}",
        "eventName": record.event_name,
        "timeUnixNano": record.timestamp,
        "observedTimeUnixNano": record.observed_timestamp,
        "attributes": _pairs(record.attributes),
        "body": _value(record.body),
    }


def _pairs(attributes: Mapping[Any, Any] | None) -> list[dict[str, Any]]:
    return [{"key": str(key), "value": _value(each)} for key, each in (attributes or {}).items()]


def _value(value: object) -> dict[str, Any]:
    if value is None:
        return {}
    if isinstance(value, bool):
        return {"boolValue": value}
    if isinstance(value, int):
        return {"intValue": value}
    if isinstance(value, float):
        return {"doubleValue": value}
    if isinstance(value, bytes):
        return {"bytesValue": base64.b64encode(value).decode()}
    if isinstance(value, Mapping):
        return {"kvlistValue": {"values": _pairs(value)}}
    if isinstance(value, Sequence) and not isinstance(value, str):
        return {"arrayValue": {"values": list(map(_value, value))}}
    return {"stringValue": value if isinstance(value, str) else str(value)}
