"""The jail's first process: collects a control socket from its standard input, and waits for runs.

Each order is one byte, the names of the libraries that its runs import, and two descriptors: the
session, and a socket that belongs to that order alone. Code and answers pass only over that socket,
so this process never holds them and a later fork cannot inherit them.

An order is for one run, or for several expressions. Each answer is followed by a tab and the
nanoseconds that it took, and then by a line end if the next run has begun.
"""

import _socket
import gc
import marshal
import posix
import resource
import sys
import time

from sandbox.guest.evaluate import OUT_OF_MEMORY, answer
from sandbox.guest.functions import load
from sandbox.guest.session import Session

READY = b"ready"
IN_PLACE = b"i"  # the jail's only order
FORKED = b"f"
# After this long a process begins no further run, so that others who wait for a jail get a turn.
_SLICE_NS = 100_000_000


def main() -> None:
    """Report that the jail is ready, and carry out the host's orders until it hangs up."""
    posix.environ.clear()
    control = _own_socket()
    sys.stdout = sys.stderr = None  # A library's warning must not land in a run's answer.
    gc.disable()
    posix.write(control.fileno(), READY)
    session = None
    while True:
        order, rights, _, _ = control.recvmsg(256, 64)
        if not order:
            posix._exit(0)
        session_fd, run_fd = memoryview(rights[0][2]).cast("i")
        for library in order[1:].decode().split():
            load(library)  # Later forks share this work.
        gc.freeze()
        if order.startswith(IN_PLACE):
            _run(control, run_fd, session_fd, None)
        session = session or _decoded(session_fd)
        child = posix.fork()
        if not child:
            _run(control, run_fd, session_fd, session)
        posix.close(run_fd)
        posix.close(session_fd)
        posix.write(control.fileno(), b"%d" % posix.waitpid(child, 0)[1])


def _own_socket() -> _socket.socket:
    """Collect this jail's control socket, and close all that it shares with later jails."""
    shared = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET, 0, 0)
    _, rights, _, _ = shared.recvmsg(1, 64)
    [fd] = memoryview(rights[0][2]).cast("i")
    shared.close()
    posix.close(1)
    posix.close(2)  # From here on, only nsjail itself writes to its log.
    return _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET, 0, fd)


def _decoded(fd: int) -> Session | None:
    """Return the whole session decoded, for forks to share.

    If it does not fit in memory, return None; each fork then decodes what it can.
    """
    try:
        session = Session(fd)
        session.decode_all()
    except MemoryError:
        return None
    gc.freeze()
    return session


def _run(control: _socket.socket, run_fd: int, session_fd: int, session: Session | None) -> None:
    """Give up the control socket and the right to fork, answer the order's runs, and exit."""

    def load_session() -> Session:
        nonlocal session
        session = session or Session(session_fd)
        return session

    try:
        control.close()
        request = b"".join(iter(lambda: posix.read(run_fd, 1 << 16), b""))
        runs, cpu_seconds = marshal.loads(request)
        resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
        slice_ends = time.monotonic_ns() + _SLICE_NS
        for number, (condition, code, lead) in enumerate(runs, 1):
            began = time.monotonic_ns()
            reply = answer(condition, code, lead, load_session)
            ended = time.monotonic_ns()
            goes_on = number < len(runs) and ended < slice_ends and reply != OUT_OF_MEMORY
            reply += b"\t%d%s" % (ended - began, b"\n" if goes_on else b"")
            while reply:
                reply = reply[posix.write(run_fd, reply) :]
            if not goes_on:
                break
        posix.close(run_fd)
    finally:
        posix._exit(0)
