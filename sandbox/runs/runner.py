"""Runs checked evals on a session, in jails, and gives each run its verdict."""

import asyncio
import marshal
import math
import os
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, aclosing
from dataclasses import replace
from typing import Literal, NamedTuple, Self

from sandbox import limits
from sandbox.evals.eval import Program
from sandbox.jail.answer import failed, read_answer, split_answer
from sandbox.jail.errors import JailBroke, StackOverflow
from sandbox.jail.handover import SealedSession
from sandbox.jail.jail import Jail
from sandbox.jail.pool import JailPool
from sandbox.runs.run import Run
from sandbox.runs.skips import KnownSkips

type Isolation = Literal["run", "session"]
type JailSlot = Callable[[], AbstractAsyncContextManager[object]]

_SHARED_BYTES = 256 * limits.KIB  # of the code that follows the first in one process


class _Order(NamedTuple):
    """A program that is still to run. Unless it `needs_own_jail`, it may use the session's."""

    position: int
    program: Program
    needs_own_jail: bool

    @property
    def may_share(self) -> bool:
        """Tell whether it may run in one process with others."""
        return not self.needs_own_jail and self.program.eval.language == "expression"


def cores() -> int:
    """Return how many CPUs this process is allowed to run on."""
    return len(os.sched_getaffinity(0))


class Runner:
    """Runs evals in jails: a fresh jail for each run, or for each session, by `isolation`.

    In a session's jail each function has a process of its own. Expressions can change nothing, so
    one process runs them one after another.
    """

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
        """Return one run for each program, in order. Each process holds a `turn`.

        Raises JailUnavailable when no jail starts. `on_run` hears of each run as it ends. A skip
        that is known from an earlier run of the same `owner` takes no jail.
        """
        turn = turn or (lambda: self._turns)
        runs: dict[int, Run] = {}
        waiting = deque(_Order(n, each, not self.pool.forks) for n, each in enumerate(programs))

        def keep(order: _Order, run: Run) -> None:
            runs[order.position] = run
            on_run(run)

        async def work_through_queue() -> None:
            jail, is_first = None, True
            try:
                while waiting:
                    order = waiting.popleft()
                    if known := self._skips.find(owner, order.program, session):
                        keep(order, known)
                        continue
                    orders = [order, *self._companions(order, waiting, session, owner)]
                    # If one process can do all that there is, the jail's own will serve.
                    forks = not (order.needs_own_jail or (is_first and not waiting))
                    is_first = False
                    async with turn():
                        jail = jail or await self.pool.take()
                        left, sound = await self._run_in(jail, forks, orders, session, owner, keep)
                        waiting.extendleft(reversed(left))
                        if not (sound and forks):
                            jail.end()
                            jail = None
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

    def _companions(
        self, first: _Order, waiting: deque[_Order], session: SealedSession, owner: str | None
    ) -> list[_Order]:
        """Take the orders out of `waiting` that may follow this one in its process."""
        if not first.may_share:
            return []
        taken, room = [], _SHARED_BYTES
        for _ in range(len(waiting)):
            order = waiting.popleft()
            size = len(order.program.code) + len(order.program.condition or b"")
            fits = order.may_share and size <= room
            if fits and not self._skips.find(owner, order.program, session):
                taken.append(order)
                room -= size
            else:
                waiting.append(order)
        return taken

    async def _run_in(
        self,
        jail: Jail,
        forks: bool,
        orders: list[_Order],
        session: SealedSession,
        owner: str | None,
        keep: Callable[[_Order, Run], None],
    ) -> tuple[list[_Order], bool]:
        """Run orders in one process. Return those still to run, and whether the jail is sound.

        A run that may have suffered from sharing is to be run again in a jail of its own. Even a
        fork has less memory than that, because it begins with the whole session decoded.
        """
        programs = [order.program for order in orders]
        libraries = sorted({name for program in programs for name in program.libraries})
        answers = jail.exchange(session, _request(programs), libraries, forks=forks)
        async with aclosing(answers):
            for done, order in enumerate(orders):
                run, goes_on, sound = await self._next_run(answers, order.program, session, owner)
                left = orders[done + 1 :]
                lacked_memory = run.error_code == "memory_limit" and (forks or len(orders) > 1)
                if lacked_memory or (run.error_code == "sandbox_error" and len(orders) > 1):
                    return [order._replace(needs_own_jail=True), *left], False
                keep(order, run)
                if not goes_on:
                    return left, sound
        return [], False  # The jail claims to have begun a run that it was not given.

    async def _next_run(
        self,
        answers: AsyncIterator[tuple[bytes, bool]],
        program: Program,
        session: SealedSession,
        owner: str | None,
    ) -> tuple[Run, bool, bool]:
        """Wait for a run. Also return whether the next has begun, and whether the jail is sound."""
        eval_ = program.eval
        blank = Run(session.session_id, eval_.key, eval_.version, "succeeded")
        started = time.perf_counter()
        try:
            async with asyncio.timeout(eval_.timeout):
                sent, goes_on = await anext(answers)
            # An answer may have waited to be read, so the time that the guest took counts too.
            answer, seconds = split_answer(sent)
            if seconds > eval_.timeout:
                raise TimeoutError
            seconds = max(seconds, time.perf_counter() - started)
            blank = replace(blank, duration_ms=round(seconds * 1000, 3))
            run = read_answer(answer, program, blank, session.how_to_record)
            if owner is not None and run.status == "skipped":
                self._skips.learn(owner, program, session, answer)
            return run, goes_on, True
        except TimeoutError:
            run = failed(blank, "eval_timeout", f"the eval was stopped after {eval_.timeout:g} s")
        except StackOverflow:
            run = failed(blank, "memory_limit", "the eval nested values too deeply for its stack")
        except JailBroke as error:
            run = failed(blank, "sandbox_error", str(error))
        seconds = time.perf_counter() - started
        return replace(run, duration_ms=round(seconds * 1000, 3)), False, False


def _request(programs: list[Program]) -> bytes:
    """Return what the guest reads: each run, and the CPU seconds after which it is killed."""
    runs = []
    for program in programs:
        eval_ = program.eval
        lead = (eval_.key, eval_.result) if eval_.language == "function" else None
        runs.append((program.condition, program.code, lead))
    return marshal.dumps((runs, math.ceil(max(each.eval.timeout for each in programs)) + 2))
