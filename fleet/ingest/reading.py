"""Reads what callers send with the readers that the command uses, within a request's limits."""

import io
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from fleet.core import limits
from fleet.core.errors import Invalid, TooLarge
from fleet.ingest.bodies import expanded, refusing_too_many_parts
from fleet.ingest.facts import Facts
from sandbox.limits import REQUEST_PARTS, REQUEST_VALUES, SESSION_BYTES
from sandbox.paths import Unreadable
from sandbox.sessions.files.packed import unpacked_parts
from sandbox.sessions.files.reading import Readers, read_sessions
from sandbox.sessions.files.values import Value
from sandbox.sessions.model import Session
from sandbox.sessions.parse import TOO_LARGE
from sandbox.sessions.spans.exports import otlp
from sandbox.sessions.spans.exports.otlp_protobuf import check_file
from sandbox.sessions.value_limit import check_json

_NOT_TEXT = (*range(0x09), *range(0x0E, 0x20))  # control characters other than white space
_BODY = Path("the body")  # The readers' notes call it so.


class Body(NamedTuple):
    """The sessions of one request, and what the readers say that they left out on purpose."""

    sessions: list[Session]
    notes: list[str]


def unpacked(data: bytes, most_bytes: int) -> bytes:
    """Return all that would be decoded of a file. An archive's members stand as its lines."""
    return b"\n".join(unpacked_parts(data, most_bytes))


def check_values(content: bytes, most: int) -> None:
    """Refuse JSON or protobuf that has too many values, before it is decoded."""
    with refusing_too_many_parts():
        check_json(content, most)
        if any(byte in content for byte in _NOT_TEXT):
            check_file(content, most, REQUEST_PARTS)


class MemoryReaders(Readers):
    """Reads files that are only in memory, and holds each export request in them to its limits."""

    def __init__(self, files: Mapping[Path, bytes], unpacked_bytes: int) -> None:
        super().__init__(unpacked_bytes=unpacked_bytes)
        self._files = files

    def find(self, paths: Iterable[Path]) -> Iterator[Path]:
        """Give the paths as they are, since none of them is on disk."""
        paths = list(paths)
        self._named.update(paths)
        return iter(paths)

    def read_file(self, path: Path) -> Iterator[Session | Unreadable]:
        """Give the sessions that this file holds whole."""
        return self.read(path, map(_bounded, self._values_in(path, io.BytesIO(self._files[path]))))


def _bounded(value: Value) -> Value:
    with refusing_too_many_parts():
        for each in value.content if isinstance(value.content, list) else [value.content]:
            if isinstance(each, dict) and otlp.is_request(each):
                otlp.check_request(each)
    return value


def read_body(body: bytes, facts: Facts) -> Body:
    """Return the sessions in a body of any format. One part that cannot be read refuses all."""
    data = expanded(body, SESSION_BYTES, TooLarge("session_too_large", TOO_LARGE))
    content = unpacked(data, SESSION_BYTES)
    check_values(content, REQUEST_VALUES)
    readers, found = MemoryReaders({_BODY: data}, SESSION_BYTES), list[Session]()
    for item in read_sessions([_BODY], readers):
        if isinstance(item, Unreadable):
            where = f"line {item.line}: " if item.line else ""
            if item.message.endswith(TOO_LARGE):
                raise TooLarge("session_too_large", where + item.message)
            raise Invalid("invalid_session", where + item.message)
        if len(found) == limits.SESSIONS_IN_A_BODY:
            message = f"a body may hold {limits.SESSIONS_IN_A_BODY:,} sessions; send it in parts"
            raise TooLarge("too_many_sessions", message)
        found.append(item)
    notes = readers.notes()
    if not found:
        raise Invalid("no_session", " ".join(["the body holds no session.", *notes]))
    if facts.session_id and len(found) > 1:
        message = f"a session_id names one session, but the body holds {len(found):,}"
        raise Invalid("several_sessions", message)
    sessions = [facts.applied_to(each, content) for each in found]
    if facts and any(len(each.to_json()) > SESSION_BYTES for each in sessions):
        raise TooLarge("session_too_large", TOO_LARGE)
    return Body(sessions, notes)
