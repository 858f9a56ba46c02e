"""Jails started ahead of time. Each is handed out once and never comes back."""

import asyncio
from collections import deque
from contextlib import suppress
from typing import Self

from sandbox.jail.config import config_text, nsjail_binary
from sandbox.jail.errors import JailUnavailable
from sandbox.jail.handover import SealedMemory
from sandbox.jail.jail import Jail
from sandbox.jail.supervisor import Supervisor

_REFILL_DELAY_SECONDS = 0.01  # lets a short run finish before its replacement takes the CPU
_ONE_START_SECONDS = 0.015
_MOST_AHEAD = 10


class JailPool:
    """Keeps from `ahead` to twice as many jails started, so that a run need not wait for one."""

    def __init__(self, ahead: int, *, forks: bool) -> None:
        self.forks = forks
        self.starts = 0
        self.start_failures = 0
        self.supervisors: set[Supervisor] = set()
        self._ahead = ahead
        self._config: SealedMemory | None = None
        self._waiting: deque[Jail] = deque()
        self._taken: set[Jail] = set()

    @property
    def ready(self) -> int:
        """Return how many living jails are waiting to be taken. Any thread may ask."""
        return sum(not jail.ended.done() for jail in self._waiting.copy())

    async def __aenter__(self) -> Self:
        self._refill()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._ahead = 0
        for supervisor in self.supervisors:
            supervisor.end()
        while self._waiting:
            self._waiting.pop().end()
        if self.supervisors:
            await asyncio.wait([supervisor.exited for supervisor in self.supervisors])

    async def take(self) -> Jail:
        """Return a jail that is ready for a run. The caller must end it."""
        while self._waiting and self._waiting[0].ended.done():
            self._waiting.popleft().end()
        jail = None
        try:
            jail = self._waiting.popleft() if self._waiting else self._start()
            await jail.wait_until_ready()
        except BaseException as error:
            self.start_failures += isinstance(error, JailUnavailable)
            if jail:
                jail.end()
            raise
        self._taken.add(jail)
        jail.ended.add_done_callback(lambda _: self._take_in_the_next(jail))
        asyncio.get_running_loop().call_later(_REFILL_DELAY_SECONDS, self._refill)
        return jail

    def expect(self, runs: int) -> None:
        """Start more than usual, until the first of these runs comes.

        They start one by one, so that whatever prepares the runs keeps a core to itself.
        """
        wanted = min(runs, _MOST_AHEAD * self._ahead)
        if not (self.forks or self._taken) and len(self._waiting) < wanted:
            self._refill(len(self._waiting) + 1)
            asyncio.get_running_loop().call_later(_ONE_START_SECONDS, self.expect, runs)

    def _refill(self, wanted: int = 0) -> None:
        coming = sum(jail.is_ending and jail.supervisor.goes_on for jail in self._taken)
        with suppress(JailUnavailable):  # the next `take` meets it again, and reports it
            while len(self._waiting) + coming < (wanted or self._ahead):
                self._waiting.append(self._start(once=bool(wanted)))

    def _take_in_the_next(self, ended: Jail) -> None:
        """Keep the jail that a supervisor has begun on its own, unless enough are waiting."""
        self._taken.remove(ended)
        supervisor = ended.supervisor
        with suppress(OSError):
            if supervisor.goes_on and len(self._waiting) < 2 * self._ahead:
                self._waiting.append(self._newest_of(supervisor))
                return
        supervisor.end()
        self._refill()

    def _start(self, *, once: bool = False) -> Jail:
        binary, supervisor = nsjail_binary(), None
        self._config = self._config or SealedMemory(
            lambda file: file.write(config_text(forks=self.forks))
        )
        try:
            supervisor = Supervisor(binary, self._config.fd, once=once)
            self.supervisors.add(supervisor)
            supervisor.exited.add_done_callback(lambda _: self.supervisors.discard(supervisor))
            return self._newest_of(supervisor)
        except OSError as error:
            if supervisor:
                supervisor.end()
            raise JailUnavailable(
                f"cannot run {binary}: {error.strerror}",
                "Check EVALFLEET_NSJAIL, and this user's limits on processes and open files.",
            ) from None

    def _newest_of(self, supervisor: Supervisor) -> Jail:
        jail = Jail(supervisor)
        self.starts += 1
        return jail
