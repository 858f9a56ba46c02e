"""Converts between a filter and the messages that hold one.

`EvaluationFilter` has every field. Other messages hold one as `filter`, and have some of its
fields directly as well.
"""

from dataclasses import replace
from datetime import UTC
from typing import Any

from google.protobuf.message import Message

from evalfleet.v1.results_pb2 import EvaluationStatus
from fleet.core.errors import Invalid
from fleet.core.filters.fields import Filter
from fleet.core.filters.surfaces import read_filter, written
from fleet.grpc.messages import enum_value, enum_word


def given_in(message: Message, *ignored: str) -> dict[str, Any]:
    """Return the fields that are set as plain values, together with those of its `filter`."""
    given: dict[str, Any] = {}
    for field, value in message.ListFields():
        if field.name in ignored:
            continue
        if field.enum_type:
            value = enum_word(field.enum_type, value)
        elif field.name in ("since", "until"):
            try:
                value = str(value.ToDatetime(UTC))
            except (ValueError, OverflowError):
                fault = f"{field.name} must lie between the years 1 and 9999"
                raise Invalid("invalid_time", fault) from None
        given[field.name] = list(value) if field.is_repeated else value
    inner = given_in(given.pop("filter")) if "filter" in given else {}
    if twice := inner.keys() & given.keys():
        raise Invalid("invalid_filter", f"give {min(twice)} in `filter` or beside it, not both")
    return given | inner


def filter_of(message: Message, *ignored: str) -> Filter:
    """Return the filter that a message holds."""
    given = given_in(message, *ignored)
    counting = {name: name in given for name in ("latest_per_session", "by_session_end")}
    return replace(read_filter("message", given), **counting)  # type: ignore[arg-type]


def refuse_blanks(message: Message) -> None:
    """Refuse a value that has only commas and spaces, which would be read as no condition."""
    for name, given in given_in(message).items():
        if not all(str(each).strip(", ") for each in (given if type(given) is list else [given])):
            raise Invalid("invalid_filter", f"{name} is empty; give a value, or leave it out")


def filter_fields(wanted: Filter) -> dict[str, Any]:
    """Return a filter as the fields of an `EvaluationFilter`."""
    status = wanted.status and enum_value(EvaluationStatus.DESCRIPTOR, wanted.status)
    typed = {"since": wanted.since, "until": wanted.until, "status": status}
    return written("message", wanted) | {name: value for name, value in typed.items() if value}
