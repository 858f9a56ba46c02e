"""Reads files again and again, taking from each only what is new."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from sandbox import limits
from sandbox.paths import Unreadable
from sandbox.sessions.files.reading import LINE_SUFFIXES, UNKNOWN_FORMAT, Readers
from sandbox.sessions.files.values import Value, decoded_part, is_packed
from sandbox.sessions.model import Session
from sandbox.sessions.parse import BLANK, BadSession

_MARK_BYTES = 256


@dataclass
class _Progress:
    """How far a file has been read. `mark` is the bytes just before that place."""

    stamp: tuple[int, int] | None = None  # its size and time of change at the last look
    whole_read: tuple[int, int] | None = None  # the same, when it was last read as one value
    offset: int = 0
    lines: int = 0
    mark: bytes = b""
    called_unknown: bool = False


class GrowingFiles:
    """Reads JSON Lines as they grow, and any other file whole once it stops changing."""

    def __init__(self, paths: list[Path], readers: Readers) -> None:
        self._paths = paths
        self._readers = readers
        self._progress: dict[Path, _Progress] = {}
        self._awaited: set[Path] = set()

    def changed(self) -> list[Path]:
        """Return the files that may have something new."""
        files = [each for each in self._readers.find(self._paths) if isinstance(each, Path)]
        self._progress = {path: self._progress.get(path) or _Progress() for path in files}
        return [
            path
            for path in files
            if (stamp := _stamp(path))
            and (stamp != self._progress[path].stamp or path in self._awaited)
        ]

    def read(self, path: Path) -> Iterator[Session | Unreadable]:
        """Give what is new in a file that `changed` named. An unknown format is said once."""
        progress = self._progress[path]
        try:
            for item in self._read(path, progress):
                if isinstance(item, Unreadable) and UNKNOWN_FORMAT in item.message:
                    if progress.called_unknown:
                        continue
                    progress.called_unknown = True
                yield item
        except OSError as error:
            yield Unreadable(path, None, str(error.strerror))

    def _read(self, path: Path, progress: _Progress) -> Iterator[Session | Unreadable]:
        before, progress.stamp = progress.stamp, _stamp(path)
        self._awaited.discard(path)
        with path.open("rb") as file:
            packed = is_packed(file)
            if progress.offset and not _only_grew(file, progress, before):
                progress.offset = progress.lines = 0
                self._readers.forget(path)
            if progress.offset or (not packed and _has_lines(path, file)):
                yield from self._readers.read(path, _new_lines(file, progress))
                return
        if before != progress.stamp:
            self._awaited.add(path)
        elif progress.whole_read != progress.stamp and progress.stamp and progress.stamp[0]:
            progress.whole_read = progress.stamp
            yield from self._readers.read_file(path)


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _only_grew(file: BinaryIO, progress: _Progress, before: tuple[int, int] | None) -> bool:
    """Tell a file that was added to from one that was written anew or rotated."""
    file.seek(progress.offset - len(progress.mark))
    is_longer = bool(before and progress.stamp and progress.stamp[0] > before[0])
    return is_longer and file.read(len(progress.mark)) == progress.mark


def _has_lines(path: Path, file: BinaryIO) -> bool:
    """Tell JSON Lines by their name or their first line. A lone brace begins an indented object."""
    file.seek(0)
    line = file.readline(limits.JSON_VALUE_BYTES + 1)
    if path.name.lower().endswith(LINE_SUFFIXES):
        return line.strip(BLANK) != b"{"
    return line.endswith(b"\n") and not isinstance(decoded_part(line), BadSession)


def _new_lines(file: BinaryIO, progress: _Progress) -> Iterator[Value]:
    file.seek(progress.offset)
    while line := file.readline(limits.JSON_VALUE_BYTES + 1):
        content = decoded_part(line)
        is_whole = line.endswith(b"\n") or len(line) > limits.JSON_VALUE_BYTES
        if isinstance(content, BadSession) and not is_whole:
            return  # It is still being written.
        number = progress.lines + 1
        progress.offset, progress.mark = file.tell(), line[-_MARK_BYTES:]
        progress.lines += line.endswith(b"\n")
        if line.strip(BLANK):
            yield Value(number, len(line), content)
