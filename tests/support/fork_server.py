"""Imports what `evalfleet` needs once, and then forks a process for each command that is asked for.

This is the program that `tests.support.commands` starts. Its standard input is a socket, on which
each request brings the arguments, environment, folder and standard streams of one command.
"""

import atexit
import gc
import json
import os
import pkgutil
import socket
import sys
import time
from importlib import import_module

_LOADED_LATE = (
    "black",
    "evalfleet._client",
    "fleet.grpc.server",
    "fleet.http.app",
    "fleet.scheduling.postgres_dispatch",
    "fleet.scorers.evaluator",
    "fleet.web.app",
    "openai.resources.chat",
    "sqlalchemy.dialects.postgresql.psycopg",
    "typer.rich_utils",
    "uvicorn.protocols.http.auto",
    "uvicorn.protocols.websockets.auto",
    "uvloop",
)
_REQUEST_BYTES = 1 << 20


def import_everything():
    gc.disable()
    os.environ["GRPC_VERBOSITY"] = "NONE"  # The command sets this before it imports gRPC.
    for module in pkgutil.walk_packages(import_module("fleet.cli").__path__, "fleet.cli."):
        import_module(module.name)
    for name in _LOADED_LATE:
        import_module(name)
    assert len(os.listdir("/proc/self/task")) == 1, "a fork would lose the other threads"
    gc.freeze()
    gc.enable()


def fork_for_each_request():
    """Returns only in a new process, with its request and streams.

    It forks twice, and the process in between ends at once, so that the test adopts the new one.
    """
    with socket.socket(fileno=os.dup(0)) as tests:
        while True:
            request, streams, _, _ = socket.recv_fds(tests, _REQUEST_BYTES, 3)
            if not request:
                os._exit(0)
            read_pid, write_pid = os.pipe()
            if not (between := os.fork()):
                if pid := os.fork():
                    os.write(write_pid, b"%d" % pid)
                    os._exit(0)
                os.close(read_pid)
                os.close(write_pid)
                return json.loads(request), streams
            os.waitpid(between, 0)
            for fd in write_pid, *streams:
                os.close(fd)
            tests.send(os.read(read_pid, 16))
            os.close(read_pid)


def take_on(request, streams):
    for number, fd in enumerate(streams):
        os.dup2(fd, number)
        os.close(fd)
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    time.tzset()
    sys.argv = request["argv"]


def run_the_command():
    """Ends as Python does, but does not take all the modules apart, which costs half a second."""
    status = []
    atexit.register(lambda: status and leave(*status))  # The first to be registered runs last.
    import_everything()
    take_on(*fork_for_each_request())
    try:
        import_module("fleet.cli.main").main()
    except SystemExit as ending:
        if isinstance(ending.code, int):
            status.append(ending.code)
        raise


def leave(status):
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    run_the_command()
