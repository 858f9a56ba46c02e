"""Counts the fields in protobuf before it is parsed.

An empty span is two bytes on the wire, and hundreds once it has been read. Protobuf's own parser
cannot be stopped at a count: it makes every message first, and no other thread runs meanwhile.
"""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from sandbox.sessions.value_limit import TooManyParts, marks_in, too_many_values

_VARINT, _HAS_LENGTH = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}  # by wire type
_DEEPEST = 200  # The parser refuses what nests half as deep.
_PARTS = "ResourceSpans ScopeSpans Span Event Link ResourceLogs ScopeLogs LogRecord".split()
_JSON_TEXT = re.compile(rb'[\s\x1c-\x1f\x80-\xff]*+["\[{]')


@dataclass(slots=True)
class _Shape:
    """What a field holds. `inner` has the fields that need counting, by their tags."""

    is_part: bool = False
    is_text: bool = False
    inner: dict[int, "_Shape"] = field(default_factory=dict)


def too_many_parts(most: int) -> TooManyParts:
    """Return the error that names the limit."""
    return TooManyParts(f"it is past the limit of {most:,} spans, log records, events and links")


def check_protobuf(data: bytes, descriptor: Any, most_values: int, most_parts: int) -> None:
    """Raise TooManyParts if a message has too many fields, or too many of OTLP's larger parts.

    Whether it is well formed is left to the parser.
    """
    if len(data) <= min(most_values, 2 * most_parts):
        return
    # No value is shorter than a byte, so in less data only the larger parts need counting.
    fields = _shape(descriptor, only_parts=len(data) <= most_values).inner
    position, end, values, parts = 0, len(data), 0, 0
    outer: list[tuple[int, dict[int, _Shape]]] = []
    # This loop runs millions of times, so numbers of one byte are read without a call.
    while values <= most_values:
        while position >= end - 1:
            if not outer:
                return
            position = end
            end, fields = outer.pop()
        values += 1
        tag, number = data[position], data[position + 1]
        if (tag | number) < 0x80:
            after_tag = position + 1
            position += 2
        else:
            tag, after_tag = _varint(data, position)
            number, position = _varint(data, after_tag)
        if tag not in fields:
            if (wire_type := tag & 7) == _HAS_LENGTH:
                position += number
            elif wire_type != _VARINT:
                position = after_tag + _FIXED_BYTES.get(wire_type, 0)
            continue
        shape, field_end = fields[tag], position + number
        if field_end <= end:
            if shape.is_part and (parts := parts + 1) > most_parts:
                raise too_many_parts(most_parts)
            if not number:
                values += 1  # An empty message counts twice, as it does in JSON.
            elif shape.inner and len(outer) < _DEEPEST:
                outer.append((end, fields))
                end, fields = field_end, shape.inner
                continue
            elif shape.is_text and _JSON_TEXT.match(data, position, field_end):
                values += marks_in(data[position:field_end].decode("latin-1"))
        position = field_end
    raise too_many_values(most_values)


@cache
def _shape(descriptor: Any, only_parts: bool) -> _Shape:
    """Return the shape of a kind of message, which may hold messages of its own kind."""
    known: dict[Any, _Shape] = {}

    def shape_of(kind: Any) -> _Shape:
        if kind not in known:
            known[kind] = shape = _Shape(is_part=kind.name in _PARTS)
            for each in kind.fields:
                tag = each.number << 3 | _HAS_LENGTH
                if each.message_type and (each.message_type.name in _PARTS or not only_parts):
                    shape.inner[tag] = shape_of(each.message_type)
                elif each.name == "string_value":
                    shape.inner[tag] = _Shape(is_text=True)
        return known[kind]

    return shape_of(descriptor)


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """Return a number and the place after it. One that has no end takes up all the data."""
    value = 0
    for offset, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << 7 * offset
        if byte < 0x80:
            return value, start + offset + 1
    return 0, len(data)
