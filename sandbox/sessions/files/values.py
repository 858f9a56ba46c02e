"""The values in a file: one JSON value, JSON Lines, indented objects in a row, or protobuf."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any, NamedTuple

from sandbox import limits
from sandbox.sessions.parse import BLANK, BadSession, decode_json

_VALUE_TOO_LARGE = (
    f"one JSON value may take {limits.JSON_VALUE_BYTES // limits.MIB} MiB and one session"
    f" {limits.SESSION_BYTES // limits.MIB} MiB; give many sessions as JSON Lines"
)
GZIP_START = b"\x1f\x8b"
ZSTD_START = b"\x28\xb5\x2f\xfd"
ZIP_START = b"PK\x03\x04"
# An indented object has its own braces, and nothing else, at the start of a line.
_OBJECT_START = re.compile(r"^(?=\{\r?$)", re.MULTILINE)
_OBJECT_END = re.compile(r"^\}", re.MULTILINE)


class Value(NamedTuple):
    """A decoded value, or the BadSession that says why there is none, with its place and size."""

    line: int | None
    size: int
    content: Any


def is_packed(file: IO[bytes]) -> bool:
    """Tell whether a file that has just been opened is gzip, zstd or zip. A pipe never is."""
    if not file.seekable():
        return False
    start = file.read(len(ZIP_START))
    file.seek(0)
    return start.startswith((GZIP_START, ZSTD_START, ZIP_START))


def values_in(file: IO[bytes], named_as_lines: bool) -> Iterator[Value]:
    """Give each value. A file is JSON Lines if its first line is a whole value."""
    blank_lines = []
    while not (line := file.readline(limits.JSON_VALUE_BYTES + 1)).lstrip(BLANK):
        if not line:
            yield Value(None, 0, BadSession("the file is empty"))
            return
        blank_lines.append(line)
    head, first_line = b"".join([*blank_lines, line]), len(blank_lines) + 1
    first = decoded_part(head)
    if not isinstance(first, BadSession):
        yield Value(first_line, len(head), first)
        yield from _lines(_bounded_lines(file), first_line + 1)
        return
    whole = head + file.read(limits.JSON_VALUE_BYTES)
    value = decoded_value(whole)
    if not isinstance(value, BadSession):
        yield Value(first_line, len(whole), value)
    elif len(whole) <= limits.JSON_VALUE_BYTES and (requests := _protobuf_requests(whole)):
        yield from (Value(None, len(whole), request) for request in requests)
    elif len(whole) <= limits.JSON_VALUE_BYTES and (objects := _indented_objects(whole)):
        yield from objects
    elif named_as_lines:
        whole += file.readline(limits.JSON_VALUE_BYTES)
        yield from _lines(chain(io.BytesIO(whole), _bounded_lines(file)), 1)
    else:
        fault = decoded_part(whole)
        yield Value(fault.line, 0, fault)


def _indented_objects(data: bytes) -> Iterator[Value] | None:
    """Return the indented objects that a program printed in a row, if there are several."""
    before, *pieces = _OBJECT_START.split(data.decode("utf-8-sig", "surrogateescape"))
    if len(pieces) < 2 or before.strip() == "[" or before.startswith('{"'):
        return None
    return _printed_values(before, pieces)


def _printed_values(before: str, pieces: list[str]) -> Iterator[Value]:
    """Give the objects. What else the program printed is a fault only if it may be part of one."""
    line = 1
    for piece in before, *pieces:
        closing = piece is not before and _OBJECT_END.search(piece)
        end = 0 if piece is before else closing.end() if closing else len(piece)
        if end:
            data = piece[:end].encode(errors="surrogateescape")
            yield Value(line, len(data), decoded_part(data))
        if (stray := piece.find('": ', end)) >= 0:
            fault = BadSession("not JSON: this is no whole indented object")
            yield Value(line + piece.count("\n", 0, stray), 0, fault)
        line += piece.count("\n")


def _protobuf_requests(data: bytes) -> list[Any] | None:
    # JSON need not wait for this import.
    from sandbox.sessions.spans.exports.otlp_protobuf import requests_in

    try:
        return requests_in(data)
    except BadSession as error:
        return [error.copy()]


def _bounded_lines(file: IO[bytes]) -> Iterator[bytes]:
    while line := file.readline(limits.JSON_VALUE_BYTES + 1):
        yield line
        while line and not line.endswith(b"\n"):
            line = file.readline(limits.MIB)


def _lines(lines: Iterable[bytes], start: int) -> Iterator[Value]:
    for number, line in enumerate(lines, start):
        if line.lstrip(BLANK):
            yield Value(number, len(line), decoded_part(line))


def decoded_part(data: bytes) -> Any:
    """Decode one of a file's several values. Only UTF-8 can be split at the byte of a newline."""
    return decoded_value(data, "utf-8-sig")


def decoded_value(data: bytes, encoding: str | None = None) -> Any:
    """Return the JSON value, or the BadSession that says why this is none."""
    if len(data) > limits.JSON_VALUE_BYTES:
        return BadSession(_VALUE_TOO_LARGE)
    try:
        return decode_json(data, encoding)
    except BadSession as error:
        return error.copy()
