"""A separate process for parsing, compiling and formatting untrusted text.

CPython's compiler and black both have inputs that crash them or keep them busy for minutes, and
neither can be interrupted from within. A checker only reads users' code; it never runs it.
"""

import os
import pickle
import resource
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO, Self

from sandbox import limits

CPU_SECONDS = 5
_MEMORY_BYTES = 2048 * limits.MIB


class TooComplex(Exception):
    """The checker ran out of time or memory on this input, or crashed."""


class Checker:
    """Manages a checker process, started at the first call and again if an input kills it."""

    def __init__(self, *, fork: bool = False, function_evals: bool = True) -> None:
        """`fork` starts it sooner, and is safe only in a process without threads.

        Without `function_evals`, an eval that is checked here must be an expression.
        """
        self.function_evals = function_evals
        self._fork = fork
        self._lock = threading.Lock()
        self._child: tuple[int, BinaryIO, BinaryIO] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._stop()

    def call[*A, R](self, function: Callable[[*A], R], *arguments: *A) -> R:
        """Call a module-level function in the checker process, and return or raise as it does."""
        with self._lock:
            while True:
                was_running = self._child is not None
                _, requests, replies = self._child = self._child or self._start()
                try:
                    pickle.dump((function, arguments), requests)
                    requests.flush()
                    reply: R | Exception = pickle.load(replies)
                    break
                except (EOFError, BrokenPipeError, pickle.UnpicklingError):
                    # A process killed from outside while idle is no fault of this input: retry.
                    if self._stop() != -signal.SIGKILL or not was_running:
                        raise TooComplex from None
        if isinstance(reply, MemoryError | RecursionError):
            raise TooComplex
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _start(self) -> tuple[int, BinaryIO, BinaryIO]:
        their_requests, requests = os.pipe()
        replies, their_replies = os.pipe()
        if not self._fork:
            pid = os.posix_spawn(
                sys.executable,
                [sys.executable, "-P", "-c", f"import {__name__} as m; m.serve(0, 1)"],
                os.environ,
                file_actions=[
                    (os.POSIX_SPAWN_DUP2, their_requests, 0),
                    (os.POSIX_SPAWN_DUP2, their_replies, 1),
                ],
                setpgroup=0,
            )
        elif not (pid := os.fork()):
            os.close(requests)
            serve(their_requests, their_replies)
        os.close(their_requests)
        os.close(their_replies)
        return pid, open(requests, "wb"), open(replies, "rb")

    def _stop(self) -> int | None:
        if self._child is None:
            return None
        (pid, requests, replies), self._child = self._child, None
        os.kill(pid, signal.SIGKILL)
        with suppress(BrokenPipeError):
            requests.close()
        replies.close()
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def serve(requests_fd: int, replies_fd: int) -> None:
    """Answer calls until the caller is gone."""
    try:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # already held to less
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
        with open(requests_fd, "rb") as requests, open(replies_fd, "wb") as replies:
            while True:
                function, arguments = pickle.load(requests)
                signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)  # the signal kills the process
                try:
                    reply = function(*arguments)
                except Exception as error:
                    reply = error
                signal.setitimer(signal.ITIMER_PROF, 0)
                pickle.dump(reply, replies)
                replies.flush()
    finally:
        os._exit(0)
