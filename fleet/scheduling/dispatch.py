"""Delivers hosted jobs to the process that will do them, at least once."""

import math
from collections.abc import Callable
from typing import Protocol

from fleet.records.jobs import Lane
from fleet.store.database import Connection, Database
from fleet.store.evals import jobs

TAKEN_OVER = math.inf  # in place of a delay: another process now holds the job's delivery


class Dispatch(Protocol):
    """Hands each hosted job to a process, and again if that process does not finish it."""

    def enqueue(self, conn: Connection, lane: Lane, job_row: int) -> None:
        """Queue a job for delivery, within the transaction that stores it."""

    async def take(self, lane: Lane) -> int | None:
        """Hold and return the lane's next job that is due, or that a dead process held."""

    async def settle(self, job_row: int, retry_in: float | None) -> None:
        """Let go of a job: for good, or to be delivered again in so many seconds."""

    async def keep_alive(self, on_change: Callable[[], None]) -> None:
        """Run in the background, and report when another process adds or finishes a job."""


class LocalDispatch:
    """Delivers jobs on SQLite, where the only process takes them straight from the job rows."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._held: set[int] = set()

    def enqueue(self, conn: Connection, lane: Lane, job_row: int) -> None:
        """Do nothing, because the job's row is all that delivery needs."""

    async def take(self, lane: Lane) -> int | None:
        """Hold and return the lane's oldest due job that is not held already, if any."""
        row = await self._database.read(jobs.next_due, lane, list(self._held))
        if row is not None:
            self._held.add(row)
        return row

    async def settle(self, job_row: int, retry_in: float | None) -> None:
        """Stop holding a job. Its row says whether and when it is due again."""
        self._held.discard(job_row)

    async def keep_alive(self, on_change: Callable[[], None]) -> None:
        """Do nothing, because there is no other process."""
