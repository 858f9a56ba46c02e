"""Gives the commands that work on files their sessions and their jails."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from pathlib import Path

from fleet.cli.output.terminal import Exit, fail, say
from sandbox.jail.errors import JailUnavailable
from sandbox.paths import Unreadable
from sandbox.runs.runner import Isolation, Runner
from sandbox.sessions.files.reading import Readers, read_sessions
from sandbox.sessions.model import Session


class SessionFiles:
    """Yields the readable sessions. Anything else is named on stderr and sets `exit_code`."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._paths = paths
        self.exit_code = Exit.FINE
        self.agents: set[str] = set()

    def __iter__(self) -> Iterator[Session]:
        found = False
        readers = Readers()
        for item in read_sessions(self._paths, readers):
            found = True
            if isinstance(item, Unreadable):
                say(item)
                self.exit_code = Exit.BAD_INPUT
            else:
                self.agents.add(item.agent_id)
                yield item
        for note in readers.notes():
            say(note)
        if not found:
            say("there is no session in these files")
            self.exit_code = Exit.BAD_INPUT


def with_runner[R](work: Callable[[Runner], Awaitable[R]], isolation: Isolation = "run") -> R:
    """Run `work` with a runner in a new event loop. Exit if no jail can start."""

    async def main() -> R:
        async with Runner(isolation) as runner:
            return await work(runner)

    try:
        return asyncio.run(main())
    except JailUnavailable as error:
        fail(Exit.NO_JAIL, error)
