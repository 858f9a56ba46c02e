"""The reader of Langfuse's exports. A trace and each of its observations become spans."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sandbox.sessions.fields import first, objects_in
from sandbox.sessions.parse import BadSession, identifier, parse_time
from sandbox.sessions.payloads import as_object, decoded
from sandbox.sessions.spans.conventions import langfuse as keys
from sandbox.sessions.spans.exports.gathering import SpanReader
from sandbox.sessions.spans.span import Span, as_label, nanoseconds_at, unquoted

# Langfuse keeps these parts of an OpenTelemetry span in the metadata.
_SPAN_PARTS = ("attributes", "resourceAttributes", "scope")
# The names of the counts in exports that have no `usageDetails`.
_OLDER_COUNTS = {
    "input": ("inputUsage", "promptTokens"),
    "output": ("outputUsage", "completionTokens"),
}


class LangfuseReader(SpanReader):
    """Reads the download of a trace's page, the API's traces, and lists of observations."""

    def recognises(self, value: Any) -> bool:
        return any(_is_trace(row) or _is_observation(row) for row in _rows(value)[:1])

    def spans_in(self, value: Any) -> Iterator[Span | BadSession]:
        for row in _rows(value):
            try:
                if _is_observation(row):
                    yield _observation(row, None)
                elif _is_trace(row):
                    yield from _trace(row)
                else:
                    raise BadSession("neither a Langfuse trace nor an observation")
            except BadSession as error:
                yield error


def _rows(value: Any) -> list[dict[str, Any]]:
    """Return the traces or observations in a value, with the API's and the page's wrappers off."""
    fields = as_object(value)
    if isinstance(trace := fields.get("trace"), dict) and "observations" in fields:
        return [trace | {"observations": fields["observations"] or trace.get("observations")}]
    rows = first(fields, "data", "traces")
    if rows is None and "timestamp" not in fields:
        rows = fields.get("observations")
    return list(map(as_object, rows)) if isinstance(rows, list) else [fields]


def _is_trace(row: dict[str, Any]) -> bool:
    marks = ("observations", "htmlPath", "html_path", "bookmarked")
    is_marked = any(mark in row for mark in marks)
    return is_marked and "id" in row and "timestamp" in row and "type" not in row


def _is_observation(row: dict[str, Any]) -> bool:
    spellings = ({"traceId", "startTime"}, {"trace_id", "start_time"})
    marks = ("parentObservationId", "parent_observation_id")
    is_marked = row.get("type") == "GENERATION" or any(mark in row for mark in marks)
    return is_marked and "id" in row and any(names <= row.keys() for names in spellings)


def _trace(row: dict[str, Any]) -> list[Span]:
    """Return the trace itself as the root, and its observations."""
    trace_id = identifier(row.get("id"), "id")
    listed = row.get("observations")
    if isinstance(listed, list) and all(isinstance(item, str) for item in listed):
        listed = []  # The API's list of traces has only the ids of observations.
    spans = []
    for position, observation in enumerate(objects_in(listed, "observations")):
        try:
            spans.append(_observation(observation, trace_id))
        except BadSession as error:
            raise BadSession(f"observations[{position}].{error}") from None
    metadata = _metadata(row)
    attached = {key: value for key, value in metadata.items() if key not in _SPAN_PARTS}
    attached |= {key: row[key] for key in ("tags", "version") if row.get(key)}
    attributes = _session_attributes(row) | {"metadata": attached}
    if spans:
        attributes |= {keys.TYPE: "span", keys.INPUT: unquoted(row.get("input"))}
    tops = [span for span in spans if span.parent_id is None]
    last = max(tops, key=lambda span: (span.end or 0, span.span_id), default=None)
    root = Span(
        trace_id,
        f"trace:{trace_id}",
        name=as_label(row.get("name")) or "",
        start=_time(row, "timestamp"),
        status=last.status if last else None,
        status_message=last.status_message if last else None,
        attributes=attributes,
        resource=_resource(row, metadata),
    )
    return [root, *(replace(span, parent_id=span.parent_id or root.span_id) for span in spans)]


def _observation(row: dict[str, Any], trace_id: str | None) -> Span:
    metadata = _metadata(row)
    attributes = as_object(decoded(metadata.get("attributes"))) | _session_attributes(row)
    if attached := {key: value for key, value in metadata.items() if key not in _SPAN_PARTS}:
        attached.pop("tools", None)  # These are their definitions, the same at every call.
        attributes["langfuse.observation.metadata"] = attached
    attributes |= {
        keys.TYPE: as_label(row.get("type")) or "span",
        keys.INPUT: _unquoted_json(row.get("input")),
        keys.OUTPUT: _unquoted_json(row.get("output")),
        keys.MODEL: first(row, "model", "providedModelName", "provided_model_name"),
        keys.USAGE: _usage(row),
    }
    parent = first(row, "parentObservationId", "parent_observation_id")
    return Span(
        trace_id or identifier(first(row, "traceId", "trace_id"), "traceId"),
        identifier(row.get("id"), "id"),
        identifier(parent, "parentObservationId", required=False) or None,
        as_label(row.get("name")) or "",
        _time(row, "startTime", "start_time"),
        _time(row, "endTime", "end_time"),
        "error" if row.get("level") == "ERROR" else None,
        as_label(first(row, "statusMessage", "status_message")),
        attributes,
        resource=_resource(row, metadata),
        scope=as_label(as_object(metadata.get("scope")).get("name")),
    )


def _usage(row: dict[str, Any]) -> dict[str, Any]:
    if details := as_object(decoded(first(row, "usageDetails", "usage_details"))):
        return details
    usage = as_object(row.get("usage"))
    if usage.get("unit") not in (None, "TOKENS"):
        return {}
    return {name: usage.get(name, first(row, *older)) for name, older in _OLDER_COUNTS.items()}


def _metadata(row: dict[str, Any]) -> dict[str, Any]:
    return as_object(decoded(row.get("metadata")))


def _session_attributes(row: dict[str, Any]) -> dict[str, Any]:
    found = {
        "session.id": first(row, "sessionId", "session_id"),
        "user.id": first(row, "userId", "user_id"),
    }
    return {key: value for key, value in found.items() if value}


def _resource(row: dict[str, Any], metadata: dict[str, Any]) -> dict[str, Any]:
    own = {
        "deployment.environment.name": row.get("environment"),
        "service.version": row.get("release"),
    }
    resource = as_object(decoded(metadata.get("resourceAttributes")))
    return resource | {key: value for key, value in own.items() if value}


def _time(row: dict[str, Any], *names: str) -> int | None:
    value = first(row, *names)
    if value is None:
        return None
    nanoseconds = nanoseconds_at(parse_time(value, names[0]))
    return nanoseconds if nanoseconds > 0 else None


def _unquoted_json(value: Any) -> Any:
    """Undo the second encoding of an object or an array. A reply may really stand in quotes."""
    return unquoted(value) if isinstance(value, str) and value[:2] in ('"{', '"[') else value
