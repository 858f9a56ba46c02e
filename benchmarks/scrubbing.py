"""Measures what taking deleted bytes out of SQLite's files costs those who write.

python -m benchmarks.scrubbing
"""

import asyncio
import os
import statistics
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from benchmarks.side_by_side import row
from fleet.core import clock
from fleet.store.database import Connection, Database, open_sqlite

_ROWS, _ROW_BYTES = 150_000, 1700  # about 300 MiB, nearly all in pages that must be searched


def _add(conn: Connection, count: int) -> None:
    conn.exec_driver_sql("INSERT INTO filling VALUES (?)", [(os.urandom(_ROW_BYTES),)] * count)


def _delete_some(conn: Connection, turn: int) -> None:
    conn.exec_driver_sql("DELETE FROM filling WHERE rowid % 1000 = ?", (turn,))


async def _writes_during(database: Database, work: asyncio.Future[None]) -> str:
    waits = []
    while not work.done():
        started = time.perf_counter()
        await database.write(_add, 1)
        waits.append((time.perf_counter() - started) * 1000)
    await work
    return f"{statistics.median(waits):.1f} / {max(waits):.0f} ms"


async def _measure(database: Database) -> None:
    await database.write(lambda conn: conn.exec_driver_sql("CREATE TABLE filling (content)"))
    for _ in range(_ROWS // 5000):
        await database.write(_add, 5000)
    await database.scrub()
    row("a write", "median / longest")
    row("… alone", await _writes_during(database, asyncio.ensure_future(asyncio.sleep(1))))
    for turn in range(4):
        await database.write(_delete_some, turn)
        database.note_deletion()
        clock.offset += timedelta(minutes=1)
        started, scrub = time.process_time(), asyncio.ensure_future(database.scrub())
        if turn % 2:
            row("… during a scrub", await _writes_during(database, scrub))
        else:
            await scrub
            row("a scrub", f"{time.process_time() - started:.2f} CPU-seconds")


def main() -> None:
    """Fill a new database, and time writes with and without a scrub beside them."""
    with tempfile.TemporaryDirectory() as name, open_sqlite(Path(name)) as database:
        asyncio.run(_measure(database))
        row("the file", f"{Path(name, 'evalfleet.db').stat().st_size / 2**20:.0f} MiB")


if __name__ == "__main__":
    main()
