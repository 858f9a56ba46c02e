"""Streams sessions from files and folders."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from sandbox import limits
from sandbox.paths import Unreadable, find_files
from sandbox.sessions.files.native import NativeReader, is_complete
from sandbox.sessions.files.values import Value, is_packed, values_in
from sandbox.sessions.model import Session
from sandbox.sessions.parse import TOO_LARGE, BadSession
from sandbox.sessions.reader import Gathered, Reader

LINE_SUFFIXES = (".jsonl", ".ndjson", ".jsonl.record")
SUFFIXES = (".json", *LINE_SUFFIXES, ".pb", ".binpb", ".gz", ".zst", ".eval", ".traj")
# Files that Claude Code and Inspect keep beside their logs, and which hold no session.
_COMPANION_SUFFIXES = (".meta.json", ".jsonl.record")
_COMPANION_NAMES = ("sessions-index.json", "logs.json", "listing.json", "eval-set.json")
_UNREAD_FILES_NAMED = 3
UNKNOWN_FORMAT = (
    "not in a format that evalfleet reads: its own sessions and events, OTLP traces (JSON or"
    " protobuf), Jaeger JSON, spans from the console exporter or Phoenix, Langfuse trace exports,"
    " chat logs (OpenAI, Anthropic, Gemini, Bedrock, Vercel AI SDK), Claude Code logs, Codex"
    " rollouts, ATIF trajectories, Inspect logs and tau-bench results"
)
_VALUES_TO_TELL_BY = 1000
# No reader makes a session this many times larger than the value that it came from.
_MOST_GROWTH = 32


class Readers:
    """Holds one reader of each format, and chooses among them for each file."""

    def __init__(
        self, native: NativeReader | None = None, unpacked_bytes: int = limits.UNPACKED_BYTES
    ) -> None:
        """`native` takes the place of the usual reader of evalfleet's own formats.

        A packed file is refused if it unpacks to more than `unpacked_bytes`.
        """
        self._unpacked_bytes = unpacked_bytes
        self._named: set[Path] = set()
        self._unread: dict[Path, None] = {}
        self._native = native or NativeReader()
        self._readers: list[Reader] = [self._native]
        self._of_file: dict[Path, Reader] = {}
        self._given: set[str] = set()
        self._repeated: dict[str, None] = {}

    def find(self, paths: Iterable[Path]) -> Iterator[Path | Unreadable]:
        """Give the files to read, and remember a folder's other files for `unread_note`."""
        paths = list(paths)
        self._named.update(paths)
        for path in find_files(paths, SUFFIXES, self._pass_over):
            if isinstance(path, Unreadable) or path in self._named:
                yield path
            elif path.name.endswith((".tar.gz", ".tar.zst")) or _is_work_of_claude_code(path):
                self._pass_over(path)
            else:
                yield path

    def _pass_over(self, path: Path) -> None:
        if not (_is_companion(path) or _is_work_of_claude_code(path)):
            self._unread[path] = None

    def unread_note(self) -> str | None:
        """Say which files in the folders were not read, if there are any."""
        if not self._unread:
            return None
        named = ", ".join(map(str, islice(self._unread, _UNREAD_FILES_NAMED)))
        count = "1 file was" if len(self._unread) == 1 else f"{len(self._unread):,} files were"
        return (
            f"{count} not read{', such as' if len(self._unread) > _UNREAD_FILES_NAMED else ':'}"
            f" {named}. Only {', '.join(SUFFIXES)} files are taken from a folder;"
            " name any other file to have it read."
        )

    def read_file(self, path: Path) -> Iterator[Session | Unreadable]:
        """Give the sessions that this file holds whole. The others come from `gathered`."""
        self.forget(path)
        try:
            with path.open("rb", buffering=limits.MIB) as file:
                yield from self.read(path, self._values_in(path, file))
        except OSError as error:
            yield Unreadable(path, None, str(error.strerror))

    def _values_in(self, path: Path, file: IO[bytes]) -> Iterator[Value]:
        named_as_lines = _unpacked_name(path.name.lower()).endswith(LINE_SUFFIXES)
        if not is_packed(file):
            return values_in(file, named_as_lines)
        # Plain files need not wait for this import.
        from sandbox.sessions.files.packed import unpacked_values

        return unpacked_values(file, named_as_lines, self._unpacked_bytes)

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
                # A file that only bears a companion's name has been recognised by now.
                if not (_is_companion(path) and path not in self._named):
                    yield from _one_message(path, [value for _, value in before])
                return
        for prefix, value in chain(before, items):
            try:
                yield from self._sessions_in(path, value)
            except BadSession as error:
                if not error.is_accounted_for:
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
        if unread := self.unread_note():
            notes.append(unread)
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
        from sandbox.sessions.files.formats import READERS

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
            raise value.content.copy()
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
    for path in readers.find(paths):
        if isinstance(path, Unreadable):
            yield path
        else:
            yield from map(readers.counted, readers.read_file(path))
    for each in readers.gathered():
        if isinstance(each.session, BadSession):
            yield Unreadable(each.path, each.session.line, str(each.session))
        else:
            yield readers.counted(each.session)


def _is_companion(path: Path) -> bool:
    name = _unpacked_name(path.name)
    return name.endswith(_COMPANION_SUFFIXES) or name in _COMPANION_NAMES


def _is_work_of_claude_code(path: Path) -> bool:
    """Tell the outputs of tools and workflows, which Claude Code keeps in a session's folder."""
    if path.name == "journal.jsonl" and "subagents" in path.parts:
        return True
    folders = (each for each in path.parents[:2] if each.name in ("tool-results", "workflows"))
    return any(os.path.exists(f"{folder.parent}.jsonl") for folder in folders)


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


def _unpacked_name(name: str) -> str:
    return name.removesuffix(".gz").removesuffix(".zst")
