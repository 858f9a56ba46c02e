"""Runs checked evals on a session, in jails, and gives each run its verdict."""

import asyncio
import marshal
import math
import os
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from typing import Literal, Self

from sandbox.evals.eval import Program
from sandbox.jail.answer import failed, read_answer
from sandbox.jail.errors import JailBroke, StackOverflow
from sandbox.jail.handover import SealedSession
from sandbox.jail.jail import Jail
from sandbox.jail.pool import JailPool
from sandbox.runs.run import Run
from sandbox.runs.skips import KnownSkips

type Isolation = Literal["run", "session"]
type JailSlot = Callable[[], AbstractAsyncContextManager[object]]


def cores() -> int:
    """Return how many CPUs this process is allowed to run on."""
    return len(os.sched_getaffinity(0))


class Runner:
    """Runs evals in jails: a fresh jail for each run, or for each session, by `isolation`."""

    def __init__(
        self, isolation: Isolation = "run", jails: int | None = None, spare: int = 0
    ) -> None:
        """Let `jails` run at once where no `turn` is given, and keep `jails + spare` ready."""
        self.jails = jails or max(2, cores())
        self.pool = JailPool(self.jails + spare, forks=isolation == "session")
        self._turns = asyncio.Semaphore(self.jails)
        self._skips = KnownSkips()

    async def __aenter__(self) -> Self:
        await self.pool.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.pool.__aexit__()

    async def run(
        self,
        programs: Sequence[Program],
        session: SealedSession,
        turn: JailSlot | None = None,
        on_run: Callable[[Run], None] = lambda _: None,
        owner: str | None = None,
    ) -> list[Run]:
        """Return one run for each program, in order. Each holds a `turn` while it has a jail.

        Raises JailUnavailable when no jail starts. `on_run` hears of each run as it ends. A skip
        that is known from an earlier run of the same `owner` takes no jail.
        """
        turn = turn or (lambda: self._turns)
        runs: dict[int, Run] = {}
        queue = iter(enumerate(programs))

        async def work_through_queue() -> None:
            jail = None
            try:
                for position, program in queue:
                    if owner is not None and (known := self._skips.find(owner, program, session)):
                        runs[position] = known
                        on_run(known)
                        continue
                    async with turn():
                        jail = jail or await self.pool.take()
                        runs[position], sound = await self._run_in(jail, program, session, owner)
                        if not (sound and self.pool.forks):
                            jail.end()
                            jail = None
                    on_run(runs[position])
            finally:
                if jail:
                    jail.end()

        width = 1 if self.pool.forks else min(self.jails, len(programs))
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(width):
                    group.create_task(work_through_queue())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        return [runs[position] for position in range(len(programs))]

    async def _run_in(
        self, jail: Jail, program: Program, session: SealedSession, owner: str | None
    ) -> tuple[Run, bool]:
        """Run one program, and return the run and whether the jail can still be used."""
        eval_ = program.eval
        blank = Run(session.session_id, eval_.key, eval_.version, "succeeded")
        lead = (eval_.key, eval_.result) if eval_.language == "function" else None
        cpu_seconds = math.ceil(eval_.timeout) + 1
        request = marshal.dumps((program.condition, program.code, lead, cpu_seconds))
        started = time.perf_counter()
        sound = False
        try:
            async with asyncio.timeout(eval_.timeout):
                answer = await jail.exchange(session, request, program.libraries)
            run, sound = read_answer(answer, program, blank, session.how_to_record), True
            if owner is not None and run.status == "skipped":
                self._skips.learn(owner, program, session, answer)
        except TimeoutError:
            run = failed(blank, "eval_timeout", f"the eval was stopped after {eval_.timeout:g} s")
        except StackOverflow:
            run = failed(blank, "memory_limit", "the eval nested values too deeply for its stack")
        except JailBroke as error:
            run = failed(blank, "sandbox_error", str(error))
        return replace(run, duration_ms=round((time.perf_counter() - started) * 1000, 3)), sound
