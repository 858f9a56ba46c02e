"""Work that repeats for as long as the process lives."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

from fleet.core import logs
from fleet.core.errors import FleetError

_BUSY_SECONDS = 10
_IDLE_TURN_SECONDS = 2


class Pace:
    """Lets repeated work slow down while a process is idle, and wakes it when that ends."""

    def __init__(self) -> None:
        self._busy_at = time.monotonic()
        self._slowed: set[asyncio.Event] = set()

    def note_activity(self) -> None:
        """Say that something has happened which may give rise to work."""
        self._busy_at = time.monotonic()
        while self._slowed:
            self._slowed.pop().set()

    def pause(self, seconds: float, wake: asyncio.Event) -> float:
        """Return how long to wait for the next turn, which is usually `seconds`."""
        if seconds >= _IDLE_TURN_SECONDS or time.monotonic() - self._busy_at < _BUSY_SECONDS:
            return seconds
        self._slowed.add(wake)
        return _IDLE_TURN_SECONDS


async def repeat(
    work: Callable[[], Awaitable[object]],
    seconds: float,
    wake: asyncio.Event | None = None,
    pace: Pace | None = None,
) -> None:
    """Do `work` every so often, and whenever `wake` is set. A failure is logged, and no more."""
    wake = wake or asyncio.Event()
    failing = False
    while True:
        wake.clear()
        try:
            await work()
            failing = False
        except FleetError as error:
            if not failing:
                logs.warning("background work is held up", work=work.__name__, reason=str(error))
            failing = True
        except Exception:
            logs.exception("background work failed", work=work.__name__)
            failing = True
        if failing:
            await asyncio.sleep(min(seconds, 0.5))
            continue
        with suppress(TimeoutError):
            async with asyncio.timeout(pace.pause(seconds, wake) if pace else seconds):
                await wake.wait()


async def to_its_end[R](work: asyncio.Future[R]) -> R:
    """Await work that cannot be stopped, holding back cancellation until it has ended.

    A caller who hangs up thus keeps their turn for as long as the work runs.
    """
    try:
        return await asyncio.shield(work)
    finally:
        while not work.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([work])
        del work  # Its exception refers to this frame, and that cycle would keep a body in memory.


@asynccontextmanager
async def running(*loops: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """Run these loops as tasks during the block, then cancel them and wait for them to end."""
    tasks = [asyncio.create_task(loop) for loop in loops]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


class BackgroundTasks[N]:
    """Runs work in the background under names, never twice at once under one name."""

    def __init__(self) -> None:
        self._tasks: dict[N, asyncio.Task[None]] = {}

    def start(self, name: N, work: Callable[[N], Awaitable[None]]) -> None:
        """Begin `work(name)`, unless work of that name is under way. A failure is logged."""

        async def logging_failures() -> None:
            try:
                await work(name)
            except FleetError as error:
                logs.warning("background work is held up", work=work.__name__, reason=str(error))
            except Exception:
                logs.exception("background work failed", work=work.__name__)
            finally:
                del self._tasks[name]

        if name not in self._tasks:
            self._tasks[name] = asyncio.create_task(logging_failures())

    async def wait(self) -> None:
        """Wait until all the work that is under way has ended."""
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def cancel(self) -> None:
        """Stop all the work that is under way."""
        for task in self._tasks.values():
            task.cancel()
        await self.wait()
