"""Streams sessions from files and folders."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

from sandbox import limits
from sandbox.paths import Unreadable, find_files
from sandbox.sessions.formats.native import NativeReader, is_complete
from sandbox.sessions.formats.reader import Gathered, Reader
from sandbox.sessions.model import Session
from sandbox.sessions.parse import TOO_LARGE, BadSession
from sandbox.sessions.values import Value, values_in

LINE_SUFFIXES = (".jsonl", ".ndjson")
SUFFIXES = (".json", *LINE_SUFFIXES, ".pb", ".binpb")
UNKNOWN_FORMAT = (
    "not in a format that evalfleet reads: its own sessions and events, OTLP traces (JSON or"
    " protobuf), Jaeger JSON, OpenAI or Anthropic chat logs, Claude Code logs, Codex rollouts,"
    " ATIF trajectories and Langfuse trace exports"
)
_VALUES_TO_TELL_BY = 1000
# No reader makes a session this many times larger than the value that it came from.
_MOST_GROWTH = 32


class Readers:
    """Holds one reader of each format, and chooses among them for each file."""

    def __init__(self, native: NativeReader | None = None) -> None:
        """`native` takes the place of the usual reader of evalfleet's own formats."""
        self._native = native or NativeReader()
        self._readers: list[Reader] = [self._native]
        self._of_file: dict[Path, Reader] = {}
        self._given: set[str] = set()
        self._repeated: dict[str, None] = {}

    def read_file(self, path: Path) -> Iterator[Session | Unreadable]:
        """Give the sessions that this file holds whole. The others come from `gathered`."""
        self.forget(path)
        try:
            with path.open("rb", buffering=limits.MIB) as file:
                yield from self.read(path, values_in(file, path.suffix.lower() in LINE_SUFFIXES))
        except OSError as error:
            yield Unreadable(path, None, str(error.strerror))

    def forget(self, path: Path) -> None:
        """Forget this file's format, because it is about to be read again from its start."""
        if reader := self._of_file.pop(path, None):
            reader.restart(path)

    def read(self, path: Path, values: Iterable[Value]) -> Iterator[Session | Unreadable]:
        """Take a file's values, or those that were added to it since the last call."""
        items = self._items(values)
        before = []
        if path not in self._of_file:
            for item in islice(items, _VALUES_TO_TELL_BY):
                before.append(item)
                if reader := self.reader_of(item[1].content):
                    self._of_file[path] = reader
                    break
            else:
                yield from _one_message(path, [value for _, value in before])
                return
        for prefix, value in chain(before, items):
            try:
                yield from self._sessions_in(path, value)
            except BadSession as error:
                self._of_file[path].lost_a_value(path)
                yield Unreadable(path, value.line, f"{prefix}{error}")

    def gathered(self) -> Iterator[Gathered]:
        """Give each session that spans several values and has changed since the last call."""
        for reader in self._readers:
            for each in reader.gathered():
                if isinstance(each.session, Session) and _is_too_large(each.session):
                    error = BadSession(f"{each.session.session_id}: {TOO_LARGE}")
                    each = replace(each, session=error)
                yield each

    def notes(self) -> list[str]:
        """Say what was left out on purpose, and what else may make a score misleading."""
        notes = [note for reader in self._readers for note in reader.notes()]
        if self._repeated:
            notes.append(
                f"Ids that several sessions bear: {len(self._repeated):,}, such as"
                f" {next(iter(self._repeated))}. A command on files scores each of those sessions,"
                " and a server keeps only the last."
            )
        return notes

    def counted[T: Session | Unreadable](self, item: T) -> T:
        """Return an item, and remember a session's id so that `notes` can tell of a repeat."""
        if isinstance(item, Session):
            if item.session_id in self._given:
                self._repeated[item.session_id] = None
            self._given.add(item.session_id)
        return item

    def reader_of(self, content: Any) -> Reader | None:
        """Return the reader that recognises this value, if any does."""
        if isinstance(content, BadSession):
            return None
        if is_complete(content):
            return self._native
        readers = [*self._foreign, self._native]
        return next((reader for reader in readers if reader.recognises(content)), None)

    @cached_property
    def _foreign(self) -> list[Reader]:
        """Load the other formats' readers, which files in evalfleet's own never wait for."""
        from sandbox.sessions.formats.known import READERS

        readers = [kind() for kind in READERS]
        self._readers += readers
        return readers

    def _items(self, values: Iterable[Value]) -> Iterator[tuple[str, Value]]:
        """Take arrays apart, unless the whole is one conversation. Each item gets its name."""
        for value in values:
            if isinstance(value.content, list) and (
                any(map(is_complete, value.content[:1])) or not self.reader_of(value.content)
            ):
                for number, item in enumerate(value.content, 1):
                    yield f"item {number}: ", Value(value.line, value.size, item)
            else:
                yield "", value

    def _sessions_in(self, path: Path, value: Value) -> Iterator[Session]:
        if isinstance(value.content, BadSession):
            raise value.content
        reader = self._of_file[path]
        if not reader.owns_file:
            other = self.reader_of(value.content)
            reader = other if other and not other.owns_file else reader
        growth = 1 if is_complete(value.content) else _MOST_GROWTH  # A server counts it as it is.
        for session in reader.add(value.content, path):
            # A value past the limit may be so only by its indentation, or by holding many.
            if value.size * growth > limits.SESSION_BYTES and _is_too_large(session):
                raise BadSession(TOO_LARGE)
            yield session


def read_sessions(
    paths: Iterable[Path], readers: Readers | None = None
) -> Iterator[Session | Unreadable]:
    """Give whole sessions as they are read, and last those that may span several files."""
    readers = readers or Readers()
    for path in find_files(paths, SUFFIXES):
        if isinstance(path, Unreadable):
            yield path
        else:
            yield from map(readers.counted, readers.read_file(path))
    for each in readers.gathered():
        if isinstance(each.session, BadSession):
            yield Unreadable(each.path, each.session.line, str(each.session))
        else:
            yield readers.counted(each.session)


def _is_too_large(session: Session) -> bool:
    return len(session.to_json()) > limits.SESSION_BYTES


def _one_message(path: Path, values: list[Value]) -> Iterator[Unreadable]:
    """Say once why nothing in a file was recognised. An empty array is no fault."""
    faults = [value for value in values if isinstance(value.content, BadSession)]
    if len(faults) < len(values):
        yield Unreadable(path, None, UNKNOWN_FORMAT)
    elif faults and faults[0].content.line is None:
        yield Unreadable(path, faults[0].line, str(faults[0].content))
    elif faults:
        yield Unreadable(path, faults[0].line, f"{faults[0].content}; so it is {UNKNOWN_FORMAT}")
