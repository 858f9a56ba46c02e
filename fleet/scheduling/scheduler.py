"""Chooses whose job starts next in this process."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from fleet.core import logs
from fleet.core.background import repeat
from fleet.core.errors import FleetError
from fleet.core.fairness import Shares
from fleet.records.jobs import Lane
from fleet.scheduling.dispatch import Dispatch
from fleet.store.database import Database
from fleet.store.evals import jobs

_IDLE_SECONDS = 0.5


def lane_shares(usual: int, most: int) -> Shares[Lane]:
    """Return shares in which history lanes go after live ones."""
    return Shares(usual, most, yields=lambda lane: lane.name == "history")


@dataclass
class Scheduler:
    """Starts hosted jobs as slots come free, sharing the slots fairly among lanes.

    `do_job` does a job, and returns in how many seconds to deliver it again, if at all.
    """

    database: Database
    dispatch: Dispatch
    do_job: Callable[[int], Awaitable[float | None]]
    slots: Shares[Lane]
    may_start: Callable[[], bool]
    on_finish: Callable[[], None]

    def __post_init__(self) -> None:
        self.wake = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._starting = asyncio.Lock()
        self._lacks_slots = False  # Some lane may have a job that is due.

    @property
    def is_idle(self) -> bool:
        """Tell whether no job is running."""
        return not self._tasks

    async def run(self) -> None:
        """Start jobs at short intervals and whenever woken, until cancelled."""
        await repeat(self.start_jobs, _IDLE_SECONDS, self.wake, self.database.pace)

    async def start_jobs(self) -> None:
        """Start due jobs until none is left or no more may start."""
        async with self._starting:
            lanes = set(await self.database.read(jobs.backlog_by_lane))
            while self.may_start():
                # An organisation's history waits for as long as it has a live job that could start.
                lane = self.slots.next_of(
                    lane
                    for lane in lanes
                    if lane.name == "live" or Lane(lane.organisation, "live") not in lanes
                )
                if lane is None:
                    self._lacks_slots = bool(lanes)
                    return
                if (row := await self.dispatch.take(lane)) is None:
                    lanes.remove(lane)
                    continue
                self.slots.take(lane)
                task = asyncio.create_task(self._do(lane, row))
                self._tasks.add(task)
                task.add_done_callback(self._tasks.discard)

    async def _do(self, lane: Lane, row: int) -> None:
        retry_in: float | None = 1
        try:
            retry_in = await self.do_job(row)
            self.on_finish()
        except FleetError:  # the database is down or full; do not spin on it
            await asyncio.sleep(1)
        except Exception:
            logs.exception("a job could not be recorded", job=row)
            await asyncio.sleep(1)
        try:
            with suppress(FleetError):
                await self.dispatch.settle(row, retry_in)
        finally:
            self.slots.give_back(lane)
            if self._lacks_slots or retry_in is not None:
                self.wake.set()

    async def wait(self, seconds: float | None) -> None:
        """Wait for the running jobs, for at most so long."""
        async with self._starting:
            if self._tasks:
                await asyncio.wait(self._tasks, timeout=seconds)
