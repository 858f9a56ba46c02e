"""Removes from SQLite's files the bytes that deleted rows leave behind.

`secure_delete` overwrites a row where it stands. That misses two places: the write-ahead log, and
the unused middle of a page, which can keep a copy of a row that SQLite once moved elsewhere.
The layout of a page is that of https://sqlite.org/fileformat.html#b_tree_pages.
"""

import os
import shutil
import sqlite3
import struct
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from fleet.core import logs
from fleet.store.disk import PAGE_BYTES

_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}  # by the first byte of a table's or an index's page
# Any other page begins with a page number, whose first byte is 0 or 1 in a file up to this size.
_MOST_PAGES = 2 << 24
_COUNT_AND_CONTENT = struct.Struct(">3xHH")
_ZEROS = bytes(PAGE_BYTES)
_PAGES_AT_ONCE = 256
_LONGEST_PATIENCE_MS = 16_000
_REWRITTEN = 1  # as `user_version`: all that was deleted from this file has been overwritten


class Scrubber:
    """Works on a database's files. Close it only after the last connection.

    Closing any descriptor of a file drops all of the process's locks on it, SQLite's included.
    """

    def __init__(self, path: Path, connect: Callable[[], sqlite3.Connection]) -> None:
        self._path = path
        self._log = path.with_name(f"{path.name}-wal")
        self._connect = connect
        self._file = os.open(path, os.O_RDWR)
        self._patience_ms = 250

    def close(self) -> None:
        """Close the file."""
        os.close(self._file)

    def rewrite_once(self, reserve: int) -> None:
        """Rebuild a file in which an earlier release may have deleted without overwriting."""
        with closing(self._connect()) as connection:
            if connection.execute("PRAGMA user_version").fetchone()[0] == _REWRITTEN:
                return
            size = connection.execute("PRAGMA page_count").fetchone()[0] * PAGE_BYTES
            why = "the disk has less than twice the database's size free"
            if shutil.disk_usage(self._path.parent).free > 2 * size + reserve:
                try:
                    connection.executescript(f"VACUUM; PRAGMA user_version = {_REWRITTEN}")
                    return
                except sqlite3.OperationalError as error:
                    why = str(error)
            logs.warning("what an earlier release deleted stays until a later start", reason=why)

    def log_is_empty(self) -> bool:
        """Tell whether the write-ahead log holds nothing."""
        return not (self._log.exists() and self._log.stat().st_size)

    def empty_log(self) -> bool:
        """Move the log into the database and cut it to nothing, unless a reader still needs it.

        Writers wait while this waits for readers, so it is patient only after it has failed.
        """
        with closing(self._connect()) as connection:
            connection.execute(f"PRAGMA busy_timeout = {self._patience_ms}")
            busy = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        self._patience_ms = min(4 * self._patience_ms, _LONGEST_PATIENCE_MS) if busy else 250
        return not busy

    def pages_with_leftovers(self) -> list[int]:
        """Return the offsets of the pages whose unused middle is not blank. It takes no lock."""
        size, found = os.fstat(self._file).st_size, list[int]()
        if size >= _MOST_PAGES * PAGE_BYTES:
            logs.warning("the database is too large to be searched for copies of deleted rows")
            return found
        step = _PAGES_AT_ONCE * PAGE_BYTES
        for start in range(PAGE_BYTES, size, step):  # The first page holds only the schema.
            data = os.pread(self._file, step, start)
            pages = range(0, len(data) - PAGE_BYTES + 1, PAGE_BYTES)
            found += (start + page for page in pages if _leftovers(data, page))
        return found

    def blank(self, offsets: Iterable[int]) -> bool:
        """Overwrite the unused middle of these pages, or return False if the log is in use."""
        if not self.empty_log():
            return False
        with closing(self._connect()) as connection:
            # With the write lock held and the log empty, nothing else can change the file.
            connection.execute("BEGIN IMMEDIATE")
            if not self.log_is_empty():
                return False
            layout = connection.execute("SELECT * FROM pragma_page_size, pragma_auto_vacuum")
            if layout.fetchone() != (PAGE_BYTES, 0):
                logs.warning("copies of deleted rows stay: page_size or auto_vacuum was changed")
                return True
            for offset in offsets:
                page = os.pread(self._file, PAGE_BYTES, offset)
                if len(page) == PAGE_BYTES and (unused := _leftovers(page, 0)):
                    os.pwrite(self._file, bytes(len(unused)), offset + unused.start)
            os.fsync(self._file)
            # A write makes every other connection drop the pages that it has cached, which it
            # could otherwise store again as they were.
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            connection.execute(f"PRAGMA user_version = {version}")
            connection.execute("COMMIT")
        return True


def _leftovers(data: bytes, page: int) -> range | None:
    """Return where the unused middle of the page at this offset is, unless it is blank."""
    if not (header := _HEADER_BYTES.get(data[page])):
        return None
    cells, content = _COUNT_AND_CONTENT.unpack_from(data, page)
    start, end = page + header + 2 * cells, page + content
    is_blank = start >= end or data[start:end] == _ZEROS[: end - start]
    return None if is_blank else range(start, end)
