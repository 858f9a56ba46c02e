"""Connects a command to a server."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from grpc import StatusCode

import evalfleet
from fleet.cli.output.terminal import Exit, fail, say

REFUSED_SESSION = ("invalid_session", "session_too_large")
_REFUSED_EVAL = ("invalid_eval", "version_exists", "too_many_enabled", "masking_changes_verdict")
_HINTS = {
    StatusCode.UNAUTHENTICATED: "Set EVALFLEET_TOKEN; the server's data folder has admin.key.",
    StatusCode.UNAVAILABLE: (
        "Start `evalfleet serve`, or set EVALFLEET_SERVER to its gRPC address, such as"
        " 127.0.0.1:50051: no http://, and not the pages' port. For TLS, set EVALFLEET_TLS=1."
    ),
}


def exit_code_of(error: evalfleet.Error) -> Exit:
    """Return the exit code that stands for a failed call to the server."""
    if error.reason == "no_jail":
        return Exit.NO_JAIL
    return Exit.REFUSED_OR_FAILED if error.reason in _REFUSED_EVAL else Exit.BAD_INPUT


@contextmanager
def connected() -> Iterator[evalfleet.Client]:
    """Yield a client set up from the environment. A failed call exits, and warnings are said."""
    try:
        try:
            client = evalfleet.Client()
        except OSError as error:
            fail(Exit.BAD_INPUT, f"cannot read EVALFLEET_CA_FILE: {error.strerror}")
        with client, warnings.catch_warnings(action="always", category=UserWarning):
            warnings.showwarning = lambda message, *_, **__: say(message)
            yield client
    except evalfleet.Error as error:
        answered = error.reason and error.code == StatusCode.UNAVAILABLE
        hint = "" if answered or error.reason == "missing_key" else _HINTS.get(error.code, "")
        fail(exit_code_of(error), f"{error}\n{hint}".strip())
    except UnicodeEncodeError:
        fail(Exit.BAD_INPUT, "an argument is not UTF-8 text")
