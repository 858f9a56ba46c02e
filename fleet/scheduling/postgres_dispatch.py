"""Uses PgQueuer for delivery, heartbeats and takeover across hosts.

Each lane is one PgQueuer entrypoint. Its queries are called directly, and not through its
QueueManager, because lanes come and go and the scheduler must choose which one to serve next.
"""

import asyncio
import math
import time
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Any, cast

import psycopg
from pgqueuer.adapters.persistence import qb
from pgqueuer.db import PsycopgDriver
from pgqueuer.domain.settings import DBSettings
from pgqueuer.domain.types import QueueEntrypoint, QueueManagerId
from pgqueuer.models import Job
from pgqueuer.queries import EntrypointExecutionParameter, Queries, SyncQueries
from psycopg.rows import dict_row

from fleet.core.background import repeat
from fleet.records.jobs import Lane
from fleet.scheduling.dispatch import TAKEN_OVER
from fleet.store.database import Connection, translating

# Use PgQueuer's defaults, or it would read environment variables such as CHANNEL and QUEUE_TABLE.
_NAMES = DBSettings.model_construct()
_QUEUE = qb.QueryQueueBuilder(_NAMES)
_OTHER_BUILDERS: dict[str, Any] = {
    "qbe": qb.QueryBuilderEnvironment(_NAMES),
    "qbs": qb.QuerySchedulerBuilder(_NAMES),
}


def _entrypoint(lane: Lane) -> QueueEntrypoint:
    return QueueEntrypoint(f"{lane.organisation}/{lane.name}")


class _WithinTransaction:
    """A PgQueuer driver that, unlike its own, does not commit."""

    def __init__(self, conn: Connection) -> None:
        self._connection = cast(psycopg.Connection[Any], conn.connection.driver_connection)

    def fetch(self, query: str, *args: object) -> list[dict[str, object]]:
        """Run a query in the caller's transaction, and return its rows as dicts."""
        cursor = psycopg.RawCursor(self._connection, row_factory=dict_row)
        return cursor.execute(query.encode(), args).fetchall()


class PostgresDispatch:
    """Delivers jobs among processes. One silent for `takeover_seconds` loses its jobs."""

    def __init__(self, conninfo: str, takeover_seconds: float) -> None:
        self._conninfo = conninfo
        self._takeover = timedelta(seconds=takeover_seconds)
        self._id = QueueManagerId(uuid.uuid4())
        self._held: dict[int, Job] = {}
        self._open: tuple[psycopg.AsyncConnection[Any], Queries] | None = None
        self._opening = asyncio.Lock()
        self._reopened_at = -math.inf

    @asynccontextmanager
    async def _queries(self) -> AsyncIterator[Queries]:
        with translating():
            async with self._opening:
                if not self._open or self._open[0].closed:
                    connection = await self._connect()
                    if self._open:
                        self._reopened_at = time.monotonic()
                    driver = PsycopgDriver(connection)
                    self._open = connection, Queries(driver, qbq=_QUEUE, **_OTHER_BUILDERS)
                connection, queries = self._open
            try:
                yield queries
            except psycopg.InternalError:  # after a failover, it may lead to a standby
                await connection.close()
                raise

    async def _connect(self) -> psycopg.AsyncConnection[Any]:
        return await psycopg.AsyncConnection.connect(self._conninfo, autocommit=True)

    async def install(self) -> None:
        """Create or upgrade PgQueuer's tables, one process at a time."""
        async with self._queries() as queries, queries.schema_lock():
            await (queries.upgrade() if await queries.schema_is_installed() else queries.install())

    async def close(self) -> None:
        """Close the queue's connection, if one was opened."""
        if self._open:
            await self._open[0].close()

    def enqueue(self, conn: Connection, lane: Lane, job_row: int) -> None:
        """Queue a job for delivery, within the transaction that stores it."""
        queries = SyncQueries(_WithinTransaction(conn), qbq=_QUEUE)
        queries.enqueue(_entrypoint(lane), b"%d" % job_row)

    async def take(self, lane: Lane) -> int | None:
        """Hold and return the lane's next job that is due, or whose heartbeats have stopped."""
        wanted = {_entrypoint(lane): EntrypointExecutionParameter(concurrency_limit=0)}
        async with self._queries() as queries:
            # After an outage every heartbeat is old, so the living get time to send a new one.
            recovering = time.monotonic() - self._reopened_at < self._takeover.total_seconds()
            silence = timedelta(days=365) if recovering else self._takeover
            while found := await queries.dequeue(1, wanted, self._id, None, silence):
                row = int(found[0].payload or 0)
                if row not in self._held:  # after a long stall, one's own jobs look abandoned
                    self._held[row] = found[0]
                    return row
        return None

    async def settle(self, job_row: int, retry_in: float | None) -> None:
        """Let go of a job: for good, or to be delivered again in so many seconds.

        If this fails, the heartbeats stop and the job is delivered again.
        """
        delivery = self._held.pop(job_row)
        if retry_in == TAKEN_OVER:
            return
        async with self._queries() as queries:
            if retry_in is None:
                await queries.log_jobs([(delivery, "successful", None)])
            else:
                await queries.retry_job(delivery, timedelta(seconds=retry_in), None)

    async def keep_alive(self, on_change: Callable[[], None]) -> None:
        """Send heartbeats, clear the queue's log and report its changes, until cancelled."""

        async def send_heartbeats() -> None:
            if self._held:
                async with self._queries() as queries:
                    await queries.update_heartbeat([job.id for job in self._held.values()])

        async def clear_log() -> None:
            # Nothing reads it. PgQueuer's own TRUNCATE would stall every submit during a backup.
            async with self._queries() as queries:
                await queries.driver.execute(f"DELETE FROM {queries.qbq.qualified.queue_table_log}")

        async def listen() -> None:
            with translating():
                async with await self._connect() as connection:
                    channel = psycopg.sql.Identifier(_NAMES.channel)
                    await connection.execute(psycopg.sql.SQL("LISTEN {}").format(channel))
                    async for _ in connection.notifies():
                        on_change()

        beat = self._takeover.total_seconds() / 4
        await asyncio.gather(
            repeat(send_heartbeats, beat), repeat(clear_log, 60), repeat(listen, 1)
        )
