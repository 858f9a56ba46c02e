"""Counts the values in JSON before it is decoded.

An empty object is three bytes in an array and seventy once decoded, and it compresses to nothing.
A limit on bytes therefore says little about the memory and time that a request will take.
"""

import io
import json
import re

from sandbox.limits import KIB
from sandbox.sessions.parse import BadSession

_PIECE = 256 * KIB  # Other threads run between two pieces.
# Every value but the outermost follows one of the first three. The last may be an escaped one.
_MARKS = ",", "[", "{", "u00"
# A text that readers may decode in its turn, after blanks or the quote of an inner text.
_NESTED = re.compile(r'"(?:[\snrt]|\\[^u"])*+(?:[\[{]|\\u|\\?\Z)[^"]*+')


class TooManyParts(BadSession):
    """Input has more parts than a limit allows."""


def too_many_values(most: int) -> TooManyParts:
    """Return the error that names the limit."""
    return TooManyParts(f"it is past the limit of {most:,} values, counting those in JSON text")


def marks_in(text: str) -> int:
    """Return a number no smaller than that of the values in JSON, and in any JSON within it."""
    return sum(map(text.count, _MARKS))


def check_json(data: bytes, most: int) -> None:
    """Raise TooManyParts if JSON or JSON Lines has over `most` values. Prose counts as one."""
    if len(data) <= most:
        return
    if data.count(b"\n") > most:
        raise TooManyParts(f"it is past the limit of {most:,} lines")
    # A file's lines are read as UTF-8, whatever `json.loads` would take the whole for.
    for encoding in {"utf-8", json.detect_encoding(data).removesuffix("-sig")}:
        _check_text(io.TextIOWrapper(io.BytesIO(data), encoding, "replace", newline=""), most)


def _check_text(source: io.TextIOWrapper, most: int) -> None:
    count, carried = 0, ""
    while piece := source.read(_PIECE):
        # With these escapes out of the way, every quote begins or ends a text.
        piece = (carried + piece).replace("\\\\", "\\/").replace('\\"', "\\'")
        parts = piece.split('"')
        texts = '"' + '"'.join(parts[1::2])
        if "\n" in texts or "\0" in piece:  # A line is damaged, but those after it may be read.
            count += marks_in(piece)
            parts = piece.rpartition("\n")[2].split('"')
        else:
            count += marks_in("".join(parts[::2] + _NESTED.findall(texts)))
        if count > most:
            raise too_many_values(most)
        carried = ""
        if len(parts) % 2 == 0:  # The last text goes on in the next piece, as the same kind.
            carried = '"[' if _NESTED.match('"' + parts[-1]) else '"x'
            carried += "\\" if piece.endswith("\\") else ""
