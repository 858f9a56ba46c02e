"""Runs evals on a stream of sessions, a few at a time, so that memory does not grow with it."""

import asyncio
import os
from collections import deque
from collections.abc import AsyncGenerator, Iterable, Sequence
from typing import Protocol

from sandbox.evals.eval import Program, views_read_by
from sandbox.jail.handover import SealedSession
from sandbox.runs.run import Run
from sandbox.runs.runner import JailSlot
from sandbox.sessions.model import Session


class Sealable(Protocol):
    """A session that its owner seals, so that the owner can keep the result for another time."""

    session_id: str
    agent_id: str
    environment: str

    def sealed(self, views: frozenset[str]) -> SealedSession | None:
        """Return the session sealed with at least these views, or None if it is gone."""


class Running(Protocol):
    """A `Runner`, or something that looks over a runner's runs before they count."""

    jails: int

    async def run(
        self,
        programs: Sequence[Program],
        session: SealedSession,
        turn: JailSlot | None,
        *,
        owner: str,
    ) -> list[Run]:
        """Return one run for each program, in order."""


async def run_each(
    runner: Running,
    programs: Sequence[Program],
    sessions: Iterable[Session | Sealable],
    turn: JailSlot | None = None,
) -> AsyncGenerator[list[Run]]:
    """Yield each session's runs, in the order of the sessions."""
    views = views_read_by(programs)
    owner = os.urandom(16).hex()  # What these runs learn of their conditions holds for no others.
    found = (
        SealedSession(each, views) if isinstance(each, Session) else each.sealed(views)
        for each in sessions
    )
    sealed = filter(None, found)
    under_way: deque[asyncio.Task[list[Run]]] = deque()
    try:
        # Reading a large session takes long enough to spoil the deadlines of those running.
        while session := await asyncio.to_thread(next, sealed, None):
            under_way.append(asyncio.create_task(runner.run(programs, session, turn, owner=owner)))
            while under_way and (len(under_way) > runner.jails or under_way[0].done()):
                yield await under_way.popleft()
        while under_way:
            yield await under_way.popleft()
    finally:
        for task in under_way:
            task.cancel()
        await asyncio.gather(*under_way, return_exceptions=True)
