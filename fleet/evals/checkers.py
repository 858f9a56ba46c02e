"""Checker processes for checking and formatting, shared fairly among organisations."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from fleet.core.background import to_its_end
from fleet.core.fairness import Shares, Turns
from sandbox.language.checker import Checker

_MOST = 4


class Checkers:
    """Keeps a few checker processes, and lends them fairly to organisations."""

    def __init__(self, *, function_evals: bool = True) -> None:
        self._turns = Turns(Shares[str](usual=2, most=_MOST))
        self._threads = ThreadPoolExecutor(_MOST, "checker")
        self._stack = ExitStack()
        self._idle = [
            self._stack.enter_context(Checker(function_evals=function_evals)) for _ in range(_MOST)
        ]

    async def use[R](self, organisation: str, work: Callable[[Checker], R]) -> R:
        """Wait for the organisation's turn, then call `work` with a checker in a thread."""
        async with self._turns.turn(organisation):
            checker = self._idle.pop()
            done = asyncio.get_running_loop().run_in_executor(self._threads, work, checker)
            try:
                return await to_its_end(done)
            finally:
                self._idle.append(checker)

    def close(self) -> None:
        """Wait for the work under way, and stop the checker processes."""
        self._threads.shutdown()
        self._stack.close()
