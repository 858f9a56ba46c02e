"""Spans that stand one by one, as the Python SDK's console exporter and Phoenix write them."""

import json
from collections.abc import Iterator
from typing import Any

from sandbox.sessions.fields import Fields, first, objects_in, time_of, word
from sandbox.sessions.parse import BadSession, check_nesting, identifier, parse_time
from sandbox.sessions.payloads import as_object
from sandbox.sessions.spans.span import Span, Status, nanoseconds_at

_STATUSES: dict[str, Status] = {"OK": "ok", "ERROR": "error"}
# Phoenix decodes the JSON text of these attributes.
_JSON_TEXTS = ("metadata", "tool.parameters", "llm.prompt_template.variables")
# OpenTelemetry lets these hold structured values, which are read whole.
_STRUCTURED = (
    *("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.system_instructions"),
    *("gen_ai.tool.call.arguments", "gen_ai.tool.call.result", "input.value", "output.value"),
)


def is_span(value: Any) -> bool:
    """Tell whether this is one span, or a page of them as Phoenix's API gives it."""
    page = as_object(value).get("data")
    fields = as_object(page[0] if isinstance(page, list) and page else value)
    has_ids = "context.trace_id" in fields or "trace_id" in as_object(fields.get("context"))
    return has_ids and "start_time" in fields


def spans_in(value: Fields) -> Iterator[Span | BadSession]:
    """Give each span, or why it cannot be read."""
    for fields in [value] if "start_time" in value else objects_in(value.get("data"), "data"):
        try:
            yield _span(fields)
        except BadSession as error:
            yield error


def _span(fields: Fields) -> Span:
    check_nesting([fields])
    # A data frame has a column for each id and each attribute, which is null where a span lacks it.
    context = as_object(fields.get("context")) | _columns(fields, "context.")
    attributes = _flat(as_object(fields.get("attributes")) | _columns(fields, "attributes."))
    if (kind := word(fields, "span_kind")) and kind != "UNKNOWN":
        attributes.setdefault("openinference.span.kind", kind)
    trace_id, span_id = (_id(context.get(key), f"context.{key}") for key in ("trace_id", "span_id"))
    if not (trace_id and span_id):
        raise BadSession(f"context.{'span_id' if trace_id else 'trace_id'} is missing")
    status = as_object(fields.get("status")) or fields
    resource = as_object(fields.get("resource"))
    return Span(
        trace_id,
        span_id,
        _id(fields.get("parent_id"), "parent_id"),
        word(fields, "name") or "",
        _time(fields, "start_time"),
        _time(fields, "end_time"),
        _STATUSES.get((word(status, "status_code") or "").upper()),
        word(status, "description", "status_message"),
        attributes,
        [
            {"name": word(event, "name") or "", "attributes": as_object(event.get("attributes"))}
            for event in objects_in(fields.get("events"), "events")
        ],
        as_object(first(resource, "attributes")) or resource,
        word(as_object(fields.get("instrumentation_scope")), "name"),
    )


def _columns(fields: Fields, prefix: str) -> Fields:
    return {key.removeprefix(prefix): fields[key] for key in fields if key.startswith(prefix)}


def _id(value: object, name: str) -> str | None:
    text = identifier(value, name, required=False).lower().removeprefix("0x")
    return text if text.strip("0") else None


def _time(fields: Fields, name: str) -> int | None:
    """Read a time. Unless it is told otherwise, pandas writes milliseconds since 1970."""
    value = fields.get(name)
    return nanoseconds_at(time_of(value) or parse_time(value, name)) if value else None


def _flat(nested: Fields, prefix: str = "") -> Fields:
    """Give attributes the dotted keys that they were sent with, where Phoenix has nested them."""
    flat: Fields = {}
    for key, value in nested.items():
        name = prefix + key
        if value is None:
            continue
        if name in _STRUCTURED:
            flat[name] = value
        elif isinstance(value, dict) and name in _JSON_TEXTS:
            flat[name] = json.dumps(value)
        elif isinstance(value, dict):
            flat |= _flat(value, f"{name}.")
        elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
            flat |= _flat({str(index): item for index, item in enumerate(value)}, f"{name}.")
        else:
            flat[name] = value
    return flat
