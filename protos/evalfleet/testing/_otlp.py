"""Writes the SDK's spans and log records as OTLP in JSON, so that a test needs no exporter."""

import base64
import re
from collections.abc import Mapping, Sequence
from typing import Any

from opentelemetry.sdk.trace import ReadableSpan

_LOCAL_PARENT, _REMOTE_PARENT = 0x100, 0x300  # These are bits of a span's flags.
_CONVERSATION_ID = re.compile(r"(session|thread|conversation)[._]?id|trace\.session", re.IGNORECASE)


def request_of(spans: Sequence[ReadableSpan], records: Sequence[Any]) -> dict[str, Any]:
    """Return one request that holds both signals.

    If nothing names a conversation, all traces are turns of one, and not a session each.
    """
    items = [*spans, *(each.log_record for each in records)]
    items += [each.resource for each in (*spans, *records) if each.resource]
    is_named = any(_names_a_conversation(each.attributes or {}) for each in items)
    shared = {} if is_named else {"session.id": "test"}

    def group(source: Any, scopes_key: str, items_key: str, item: object) -> dict[str, Any]:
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


def _names_a_conversation(attributes: Mapping[str, Any]) -> bool:
    # OpenInference keeps a framework's own ids as JSON in `metadata`.
    return any(map(_CONVERSATION_ID.search, [*attributes, str(attributes.get("metadata"))]))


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
