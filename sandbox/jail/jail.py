"""The host's side of the conversation with one jail. `sandbox.guest.main` is the other."""

import asyncio
import os
import signal
import socket
from collections.abc import AsyncGenerator, Iterable

from sandbox import limits
from sandbox.guest.main import FORKED, IN_PLACE, READY
from sandbox.jail.diagnosis import diagnose
from sandbox.jail.errors import JailBroke, JailUnavailable, StackOverflow
from sandbox.jail.handover import SealedMemory
from sandbox.jail.supervisor import Supervisor

_START_SECONDS = 30
_EXIT_SECONDS = 0.5


class Jail:
    """Sends runs to a supervisor's newest jail, over a control socket that no other jail has."""

    def __init__(self, supervisor: Supervisor) -> None:
        self._loop = asyncio.get_running_loop()
        self._is_idle = False
        self.is_ending = False
        self.supervisor = supervisor
        self._control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._control.setblocking(False)
        with theirs:
            self.ended = supervisor.hand_over(theirs)

    async def wait_until_ready(self) -> None:
        """Wait for the guest to report ready, or raise JailUnavailable with the cause."""
        try:
            async with asyncio.timeout(_START_SECONDS):
                if await self._loop.sock_recv(self._control, 64) == READY:
                    self._is_idle = True
                    return
                code = await asyncio.shield(self.ended)
        except TimeoutError:
            raise JailUnavailable(
                f"nsjail was not ready after {_START_SECONDS} s",
                "The machine is probably overloaded; check its load and free memory.",
            ) from None
        raise diagnose(self.supervisor.log.decode(errors="replace"), code)

    async def exchange(
        self, session: SealedMemory, request: bytes, libraries: Iterable[str], *, forks: bool
    ) -> AsyncGenerator[tuple[bytes, bool]]:
        """Send runs, and yield each untrusted answer with whether the next run has begun.

        Unless it `forks` for them, the jail ends with these runs. The caller keeps the deadlines.
        """
        self._is_idle = False
        ours, theirs = socket.socketpair()
        try:
            with ours:
                with theirs:
                    order = FORKED if forks else IN_PLACE
                    order += " ".join(libraries).encode()
                    socket.send_fds(self._control, [order], [session.fd, theirs.fileno()])
                ours.setblocking(False)
                await self._loop.sock_sendall(ours, request)
                ours.shutdown(socket.SHUT_WR)
                answer = b""
                while chunk := await self._loop.sock_recv(ours, 64 * limits.KIB):
                    *whole, answer = (answer + chunk).split(b"\n")
                    if max(map(len, [*whole, answer])) > limits.ANSWER_BYTES:
                        raise JailBroke(f"the jail sent more than {limits.ANSWER_BYTES} bytes")
                    for each in whole:
                        yield each, True
            code = 0 if answer and not forks else await self._exit_code(forks)
        except ConnectionError:
            raise JailBroke("the jail died before it had read its run") from None
        if code == -signal.SIGSEGV:
            raise StackOverflow
        if not answer:
            raise JailBroke(f"the run ended without an answer (exit code {code})")
        self._is_idle = True
        yield answer, False

    async def _exit_code(self, forks: bool) -> int:
        if forks and (status := await self._loop.sock_recv(self._control, 8)).isdigit():
            return os.waitstatus_to_exitcode(int(status))
        return await asyncio.shield(self.ended)

    def end(self) -> None:
        """Have the jail end, without waiting for that.

        An idle one exits when its socket closes. Any other is killed, and its supervisor too.
        """
        self.is_ending = True
        self._control.close()
        if self.ended.done():
            return
        if self._is_idle and self.supervisor.goes_on:
            patience = self._loop.call_later(_EXIT_SECONDS, self.supervisor.end)
            self.ended.add_done_callback(lambda _: patience.cancel())
        else:
            self.supervisor.end()
