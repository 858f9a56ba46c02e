"""OTLP in protobuf, turned into the JSON that `otlp` reads."""

import base64
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, Literal, get_args

from sandbox import limits
from sandbox.sessions.parse import BadSession
from sandbox.sessions.spans.exports.otlp_limits import check_protobuf

Signal = Literal["traces", "logs"]

# The lists that stand within one another in a request. `otlp` knows them by these names too.
_LISTS = {
    "traces": ("resource_spans", "scope_spans", "spans"),
    "logs": ("resource_logs", "scope_logs", "log_records"),
}
_LEAST_PART_BYTES = 100  # on average, in a file that has more parts than a request may
_PREFIX_BYTES = 4
_FIRST_FIELD = b"\n"  # the tag of `resource_spans`, with which every request begins


def requests_in(data: bytes) -> list[Any] | None:
    """Return the export requests in a file, or None if it holds no spans or log records.

    The file is one request, or several that each follow their length, as the Collector's file
    exporter writes them. Raises BadSession if it has too many parts.
    """
    check_file(data, len(data), max(limits.REQUEST_PARTS, len(data) // _LEAST_PART_BYTES))
    for chunks in _ways_to_split(data):
        requests = list(takewhile(lambda request: request is not None, map(_request, chunks)))
        if len(requests) == len(chunks) and any(requests):
            return [request for request in requests if request]
    return None


def check_file(data: bytes, most_values: int, most_parts: int) -> None:
    """Raise TooManyParts if a file, read as either signal, is past one of these limits."""
    for chunks in _ways_to_split(data):
        for signal in get_args(Signal):
            check_protobuf(b"".join(chunks), _kind(signal).DESCRIPTOR, most_values, most_parts)


def _ways_to_split(data: bytes) -> Iterator[list[bytes]]:
    for chunks in _after_lengths(data), [data]:
        if chunks and all(chunk.startswith(_FIRST_FIELD) for chunk in chunks):
            yield chunks


def request_in(data: bytes, signal: Signal = "traces") -> dict[str, Any]:
    """Return the request that an exporter sent, or raise BadSession."""
    check_protobuf(data, _kind(signal).DESCRIPTOR, limits.REQUEST_VALUES, limits.REQUEST_PARTS)
    if (request := _parsed(data, signal)) is None:
        name = "Trace" if signal == "traces" else "Logs"
        raise BadSession(f"the body is not an Export{name}ServiceRequest")
    return _plain(request, signal)


def _after_lengths(data: bytes) -> list[bytes]:
    """Split data in which each chunk follows its length, big-endian. Other data gives none."""
    chunks, position = [], 0
    while position < len(data):
        start = position + _PREFIX_BYTES
        position = start + int.from_bytes(data[position:start])
        if position > start:
            chunks.append(data[start:position])
    return chunks if position == len(data) else []


def _kind(signal: Signal) -> Any:
    """Return a message that has the same bytes as the export request, and needs no gRPC service."""
    # Protobuf is slow to import, and most commands never need it.
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    return TracesData if signal == "traces" else LogsData


def _parsed(data: bytes, signal: Signal) -> Any:
    """Return the message, or None if the bytes are none."""
    from google.protobuf.message import DecodeError

    try:
        return _kind(signal).FromString(data)
    except DecodeError:
        return None


def _request(data: bytes) -> dict[str, Any] | None:
    """Return a request, which is empty if it has nothing to read, or None if the bytes are none."""
    # One signal can parse as another, but then no span has a trace's id and no record has a time.
    traces = _parsed(data, "traces")
    scopes = (s for group in traces.resource_spans for s in group.scope_spans) if traces else ()
    if any(len(span.trace_id) == 16 for scope in scopes for span in scope.spans):
        return _plain(traces, "traces")
    logs = _parsed(data, "logs")
    scopes = (scope for group in logs.resource_logs for scope in group.scope_logs) if logs else ()
    if any(
        log.time_unix_nano or log.observed_time_unix_nano for s in scopes for log in s.log_records
    ):
        return _plain(logs, "logs")
    return None if traces is None and logs is None else {}


def _plain(request: Any, signal: Signal) -> dict[str, Any]:
    """Return what `otlp` reads of a request. Protobuf's own conversion is far slower."""
    groups_key, scopes_key, items_key = _LISTS[signal]
    plain_item = _span if signal == "traces" else _log
    groups = []
    for group in getattr(request, groups_key):
        scopes = []
        for scoped in getattr(group, scopes_key):
            items = list(map(plain_item, getattr(scoped, items_key)))
            scopes.append({"scope": {"name": scoped.scope.name}, items_key: items})
        resource = {"attributes": _attributes(group.resource.attributes)}
        groups.append({"resource": resource, scopes_key: scopes})
    return {groups_key: groups}


def _log(log: Any) -> dict[str, Any]:
    return {
        "traceId": log.trace_id.hex(),
        "spanId": log.span_id.hex(),
        "eventName": log.event_name or None,
        "timeUnixNano": log.time_unix_nano,
        "observedTimeUnixNano": log.observed_time_unix_nano,
        "attributes": _attributes(log.attributes),
        "body": {"plainValue": _value(log.body)},
    }


def _span(span: Any) -> dict[str, Any]:
    return {
        "traceId": span.trace_id.hex(),
        "spanId": span.span_id.hex(),
        "parentSpanId": span.parent_span_id.hex(),
        "name": span.name,
        "flags": span.flags,
        "startTimeUnixNano": span.start_time_unix_nano,
        "endTimeUnixNano": span.end_time_unix_nano,
        "status": {"code": span.status.code, "message": span.status.message},
        "attributes": _attributes(span.attributes),
        "droppedAttributesCount": span.dropped_attributes_count,
        "events": [{"name": e.name, "attributes": _attributes(e.attributes)} for e in span.events],
    }


def _attributes(pairs: Any) -> dict[str, Any]:
    return {pair.key: _value(pair.value) for pair in pairs}


def _value(tagged: Any) -> Any:
    """Return the plain value of an AnyValue. The parser has already limited its depth."""
    match tag := tagged.WhichOneof("value"):
        case "string_value" | "int_value" | "double_value" | "bool_value":
            return getattr(tagged, tag)
        case "array_value":
            return list(map(_value, tagged.array_value.values))
        case "kvlist_value":
            return _attributes(tagged.kvlist_value.values)
        case "bytes_value":
            return base64.b64encode(tagged.bytes_value).decode()
    return None
