"""Spans and log records from OTLP in JSON, with the other spellings that files have."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from sandbox import limits
from sandbox.sessions.fields import first, listed, objects_in, word
from sandbox.sessions.model import digest_of, json_bytes
from sandbox.sessions.parse import BadSession, check_nesting, identifier
from sandbox.sessions.payloads import as_object, count_of, decoded
from sandbox.sessions.spans.exports.otlp_limits import too_many_parts
from sandbox.sessions.spans.span import BadSpan, Span, Status, Trait, as_label, nanoseconds_in
from sandbox.sessions.value_limit import TooManyParts, marks_in

_RESOURCE_KEYS = ("resourceSpans", "resource_spans", "batches")
_SCOPE_KEYS = (
    *("scopeSpans", "scope_spans"),
    *("instrumentationLibrarySpans", "instrumentation_library_spans"),
)
_STATUSES: dict[str, Status] = {"1": "ok", "OK": "ok", "2": "error", "ERROR": "error"}
_LOG_KEYS = ("resourceLogs", "resource_logs")
_LOG_SCOPE_KEYS = ("scopeLogs", "scope_logs")
_LOG_RECORD_KEYS = ("logRecords", "log_records")
# One bit of a span's flags says that the next is set, and that says whether its parent is remote.
_REMOTE_BITS = 0x300
_PARENTS: dict[int, list[Trait]] = {0x100: ["local_parent"], 0x300: ["remote_parent"]}
_HEX = re.compile(r"[0-9a-fA-F]{16}|[0-9a-fA-F]{32}")
_BASE64 = {16: re.compile(r"[\w+/-]{22}==", re.ASCII), 8: re.compile(r"[\w+/-]{11}=", re.ASCII)}
_INTEGER = re.compile(r"-?[0-9]{1,20}")


def is_request(value: Any) -> bool:
    """Tell whether this is an export request, a trace from Tempo, or one resource's spans."""
    fields = _unwrapped(value)
    if any(_has_scopes(as_object(batch)) for batch in listed(fields, "batches")[:10]):
        return True
    keys = ("resourceSpans", "resource_spans", *_LOG_KEYS)
    return any(key in fields for key in keys) or _has_scopes(fields)


def _has_scopes(fields: dict[str, Any]) -> bool:
    return any(key in fields for key in _SCOPE_KEYS)


def _unwrapped(value: Any) -> dict[str, Any]:
    """Take off the wrapper of Tempo's second API, or of Jaeger's third."""
    fields = as_object(value)
    inner = as_object(first(fields, "trace", "result"))
    return inner if any(key in inner for key in _RESOURCE_KEYS) else fields


def spans_in(request: Any) -> Iterator[Span | BadSession]:
    """Give each span and each log record, or why it cannot be read.

    Raises BadSession if the request is malformed.
    """
    if not isinstance(request, dict):
        raise BadSession("an OTLP request must be a JSON object with resourceSpans or resourceLogs")
    fields = _unwrapped(request)
    groups = [fields] if _has_scopes(fields) else first(fields, *_RESOURCE_KEYS)
    spans = _items(objects_in(groups, "resourceSpans"), _SCOPE_KEYS, ("spans",))
    for number, (span, resource, scope) in enumerate(spans, 1):
        try:
            yield _span(span, resource, scope)
        except BadSession as error:
            yield BadSpan(f"span {number}: {error}", _trace_of(span))
    groups = objects_in(first(fields, *_LOG_KEYS), "resourceLogs")
    logs = _items(groups, _LOG_SCOPE_KEYS, _LOG_RECORD_KEYS)
    for number, (log, resource, scope) in enumerate(logs, 1):
        try:
            yield _log_record(log, resource, scope, number)
        except BadSession as error:
            yield BadSpan(f"log record {number}: {error}", _trace_of(log))


def check_request(request: Any) -> None:
    """Raise TooManyParts if a decoded request has too many parts, or repeats too much on them.

    Each span and log record is read with its own copy of its resource and its scope's name.
    """
    fields = _unwrapped(request)
    groups = [fields] if _has_scopes(fields) else listed(fields, *_RESOURCE_KEYS)
    parts = values = size = 0
    for group in chain(groups, listed(fields, *_LOG_KEYS)):
        resource = json_bytes(as_object(group).get("resource")).decode("latin-1")
        marks = marks_in(resource)
        for scoped in [None, *listed(group, *_SCOPE_KEYS), *listed(group, *_LOG_SCOPE_KEYS)]:
            items = [*listed(scoped, "spans"), *listed(scoped, *_LOG_RECORD_KEYS)]
            scope = as_object(first(as_object(scoped), "scope", "instrumentationLibrary"))
            parts += 1 + len(items)
            if parts <= limits.REQUEST_PARTS:
                parts += sum(len(listed(each, "events")) for each in items)
            if parts > limits.REQUEST_PARTS:
                raise too_many_parts(limits.REQUEST_PARTS)
            values += len(items) * marks
            size += len(items) * (len(resource) + len(word(scope, "name") or ""))
    if values > limits.REQUEST_VALUES or size > limits.REPEATED_BYTES:
        raise TooManyParts(
            "its resources, counted once for each of their spans and log records, are past the"
            f" limit of {limits.REQUEST_VALUES:,} values or"
            f" {limits.REPEATED_BYTES // limits.MIB} MiB"
        )


def _items(
    groups: list[dict[str, Any]], scope_keys: tuple[str, ...], item_keys: tuple[str, ...]
) -> Iterator[tuple[dict[str, Any], dict[str, Any], str | None]]:
    """Give each item of these resources, with its resource's attributes and its scope's name."""
    for group in groups:
        resource = _attributes(as_object(group.get("resource")).get("attributes"))
        for scoped in objects_in(first(group, *scope_keys), scope_keys[0]):
            scope = as_object(first(scoped, "scope", "instrumentationLibrary"))
            for item in objects_in(first(scoped, *item_keys), item_keys[0]):
                yield item, resource, word(scope, "name")


def _trace_of(fields: dict[str, Any]) -> str | None:
    with suppress(BadSession):
        return _id(first(fields, "traceId", "trace_id"), "traceId", 16)
    return None


def _log_record(
    fields: dict[str, Any], resource: dict[str, Any], scope: str | None, position: int
) -> Span:
    """Return a log record as a span that ends when it was written. It may lack a trace."""
    attributes = _attributes(fields.get("attributes"))
    body = _value(fields.get("body"), 0)
    check_nesting([attributes, {"body": body}])
    name = as_label(attributes.get("event.name") or first(fields, "eventName", "event_name"))
    written = first(fields, "timeUnixNano", "time_unix_nano")
    observed = first(fields, "observedTimeUnixNano", "observed_time_unix_nano")
    time = nanoseconds_in(written, "timeUnixNano") or nanoseconds_in(
        observed, "observedTimeUnixNano"
    )
    parent_id = _id(first(fields, "spanId", "span_id"), "spanId", 8)
    return Span(
        _id(first(fields, "traceId", "trace_id"), "traceId", 16) or "",
        digest_of([parent_id, name, time, attributes, body])[:16],
        parent_id,
        name or "",
        time or None,
        time or None,
        attributes=attributes,
        events=[{"name": name or "", "attributes": as_object(decoded(body))}],
        resource=resource,
        scope=scope,
        traits=["log"],
        position=position,
    )


def _span(fields: dict[str, Any], resource: dict[str, Any], scope: str | None) -> Span:
    trace_id = _id(first(fields, "traceId", "trace_id"), "traceId", 16)
    span_id = _id(first(fields, "spanId", "span_id"), "spanId", 8)
    if not trace_id or not span_id:
        raise BadSession(f"{'spanId' if trace_id else 'traceId'} is missing")
    start = first(fields, "startTimeUnixNano", "start_time_unix_nano")
    end = first(fields, "endTimeUnixNano", "end_time_unix_nano")
    status = as_object(fields.get("status"))
    code = str(count_of(status.get("code")) or word(status, "code")).upper()
    return Span(
        trace_id,
        span_id,
        _id(first(fields, "parentSpanId", "parent_span_id"), "parentSpanId", 8),
        word(fields, "name") or "",
        nanoseconds_in(start, "startTimeUnixNano") or None,
        nanoseconds_in(end, "endTimeUnixNano") or None,
        _STATUSES.get(code.removeprefix("STATUS_CODE_")),
        word(status, "message"),
        _attributes(fields.get("attributes")),
        [
            {
                "name": word(event, "name") or "",
                "attributes": _attributes(event.get("attributes")),
            }
            for event in objects_in(fields.get("events"), "events")
        ],
        resource,
        scope,
        bool(count_of(first(fields, "droppedAttributesCount", "dropped_attributes_count"))),
        _PARENTS.get((count_of(fields.get("flags")) or 0) & _REMOTE_BITS, []),
    )


def _id(value: object, name: str, size: int) -> str | None:
    """Return an id in lower-case hex if it is hex or base64, and any other as it is."""
    text = identifier(value, name, required=False)
    if _HEX.fullmatch(text):
        text = text.lower()
    elif _BASE64[size].fullmatch(text):
        text = base64.urlsafe_b64decode(text).hex()
    return None if text in ("", "00" * size) else text


def _attributes(pairs: object, depth: int = 0) -> dict[str, Any]:
    if isinstance(pairs, dict):  # Some tools write a plain object.
        return pairs
    return {
        pair["key"]: _value(pair.get("value"), depth)
        for pair in objects_in(pairs, "attributes")
        if isinstance(pair.get("key"), str)
    }


def _value(tagged: object, depth: int) -> Any:
    """Return the plain value of an AnyValue."""
    if not isinstance(tagged, dict):
        return tagged
    if depth > limits.SESSION_NESTING:
        raise BadSession(f"an attribute is nested deeper than {limits.SESSION_NESTING} levels")
    for tag, value in tagged.items():
        if value is None:
            continue
        if tag in ("intValue", "int_value") and isinstance(value, str):
            return int(value) if _INTEGER.fullmatch(value) else value
        if tag in ("arrayValue", "array_value"):
            items = objects_in(as_object(value).get("values"), "arrayValue.values")
            return [_value(item, depth + 1) for item in items]
        if tag in ("kvlistValue", "kvlist_value"):
            return _attributes(as_object(value).get("values"), depth + 1)
        if tag.endswith(("Value", "_value")):
            return value
    return None
