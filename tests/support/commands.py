"""Starts `evalfleet` without the seconds that its imports take.

Each command is still a real child process, with its own arguments, environment, folder and
streams. It is forked from `tests.support.fork_server`, which has done the imports. A test of the
start itself, such as of what gets imported, runs `COMMAND` with `subprocess` instead.
"""

import atexit
import ctypes
import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from examples import launch
from examples.launch import COMMAND

_PR_SET_CHILD_SUBREAPER = 36
_READ_AS_PYTHON_STARTS = "PYTHON", "LANG", "LC_", "LD_"
_one_at_a_time = threading.Lock()


class Forked(subprocess.Popen):
    """A Popen that forks `COMMAND`. Of the options, it takes only `cwd`, `env` and the streams'."""

    def __init__(
        self, args, *, cwd=None, env=None, text=None, stdin=None, stdout=None, stderr=None
    ):
        super().__init__(
            args, cwd=cwd, env=env, text=text, stdin=stdin, stdout=stdout, stderr=stderr
        )

    def _execute_child(self, *arguments):
        argv, _, _, _, _, cwd, env = arguments[:7]
        env = os.environ if env is None else env
        if argv[0] != COMMAND or _python_settings(env) != _python_settings(os.environ):
            return super()._execute_child(*arguments)
        pipes = stdin, _, _, stdout, _, stderr = arguments[10:16]
        streams = [n if fd == -1 else fd for n, fd in enumerate([stdin, stdout, stderr])]
        request = {"argv": argv, "cwd": Path(cwd or ".").absolute(), "env": dict(env)}
        self.pid = _fork(json.dumps(request, default=os.fspath).encode(), streams)
        self._child_created = True
        self._close_pipe_fds(*pipes)


class Process(launch.Process):
    """A real server or worker."""

    popen = Forked


def _python_settings(env):
    return {name: value for name, value in env.items() if name.startswith(_READ_AS_PYTHON_STARTS)}


def _fork(request, streams):
    with _one_at_a_time:
        server = _fork_server()
        with _adopting_orphans():
            socket.send_fds(server, [request], streams)
            pid = server.recv(16)
    assert pid, "the fork server has ended; `python -m tests.support.fork_server` tells why"
    return int(pid)


@cache
def _fork_server():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    command = [sys.executable, "-P", Path(__file__).with_name("fork_server.py")]
    with theirs:
        # Python chooses how to buffer its output by what that is when it starts.
        process = subprocess.Popen(command, stdin=theirs, stdout=subprocess.PIPE)
    atexit.register(process.communicate)
    atexit.register(ours.close)
    return ours


@contextmanager
def _adopting_orphans():
    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    try:
        yield
    finally:
        prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(0))
