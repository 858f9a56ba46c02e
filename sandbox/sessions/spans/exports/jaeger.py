"""Spans from the JSON that Jaeger's query API gives and its page downloads."""

from collections.abc import Iterator
from typing import Any

from sandbox.sessions.fields import first, objects_in
from sandbox.sessions.parse import BadSession, identifier
from sandbox.sessions.payloads import as_object, count_of
from sandbox.sessions.spans.span import Span, Status, as_label, nanoseconds_in

_MICROSECOND = 1000


def is_export(value: Any) -> bool:
    """Tell whether this is a Jaeger trace, or several under `data`."""
    traces = as_object(value).get("data")
    trace = as_object(traces[0] if isinstance(traces, list) and traces else value)
    return "spans" in trace and ("traceID" in trace or "processes" in trace)


def spans_in(export: dict[str, Any]) -> Iterator[Span | BadSession]:
    """Give each span, or why it cannot be read. Raises BadSession if the export is malformed."""
    number = 0
    for trace in [export] if "spans" in export else objects_in(export.get("data"), "data"):
        resources = {
            key: _tags(as_object(process).get("tags"))
            for key, process in as_object(trace.get("processes")).items()
        }
        for span in objects_in(trace.get("spans"), "spans"):
            number += 1
            try:
                yield _span(span, trace.get("traceID"), resources)
            except BadSession as error:
                yield BadSession(f"span {number}: {error}")


def _span(fields: dict[str, Any], trace: object, resources: dict[str, dict[str, Any]]) -> Span:
    trace_id = identifier(fields.get("traceID") or trace, "traceID").lower()
    tags = _tags(fields.get("tags"))
    start = nanoseconds_in(fields.get("startTime"), "startTime", _MICROSECOND) or None
    duration = nanoseconds_in(fields.get("duration"), "duration", _MICROSECOND)
    resource = resources.get(as_label(fields.get("processID")) or "")
    status = _status(tags.pop("otel.status_code", None), tags.pop("error", None))
    message = as_label(tags.pop("otel.status_description", None))
    return Span(
        trace_id,
        identifier(fields.get("spanID"), "spanID").lower(),
        _parent(fields, trace_id),
        as_label(fields.get("operationName")) or "",
        start,
        start + duration if start and duration is not None else None,
        status,
        message,
        tags,
        [_event(_tags(log.get("fields"))) for log in objects_in(fields.get("logs"), "logs")],
        resource or _tags(as_object(fields.get("process")).get("tags")),
        as_label(first(tags, "otel.scope.name", "otel.library.name")),
        bool(count_of(tags.pop("otel.dropped_attributes_count", None))),
    )


def _parent(fields: dict[str, Any], trace_id: str) -> str | None:
    """Return the parent. A reference into another trace is a link, and no parent."""
    references = objects_in(fields.get("references"), "references")
    references = sorted(references, key=lambda each: each.get("refType") != "CHILD_OF")
    own = (each for each in references if str(each.get("traceID") or trace_id).lower() == trace_id)
    parent = next((each.get("spanID") for each in own), fields.get("parentSpanID"))
    text = identifier(parent, "references.spanID", required=False).lower()
    return text if text.strip("0") else None


def _status(code: object, error: object) -> Status | None:
    if error in (True, "true") or code == "ERROR":
        return "error"
    return "ok" if code == "OK" else None


def _event(fields: dict[str, Any]) -> dict[str, Any]:
    return {"name": as_label(fields.pop("event", None)) or "", "attributes": fields}


def _tags(tags: object) -> dict[str, Any]:
    pairs = objects_in(tags, "tags")
    return {pair["key"]: pair.get("value") for pair in pairs if isinstance(pair.get("key"), str)}
