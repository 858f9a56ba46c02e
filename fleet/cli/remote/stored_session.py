"""Fetches a session and its current runs from the server, for `show`."""

import typer
from grpc import StatusCode

import evalfleet
from fleet.cli.output.session_report import ScoredSession
from fleet.cli.output.terminal import one_line, say
from fleet.cli.remote.connection import connected
from fleet.core.filters.fields import Filter
from fleet.grpc.filters import filter_fields
from fleet.grpc.messages import run_of
from sandbox.runs.run import Run
from sandbox.sessions.model import Session

_NOT_WHOLE = ("session_too_large", "session_incomplete")
_CHANGED = "The session has changed since it was scored, which can give its steps other numbers."
_HIDDEN = "The conversation cannot be shown."


def stored_session(session_id: str, with_runs: bool, *, may_be_a_path: bool) -> ScoredSession:
    """Return what the key may read of a session, and say what it may not.

    The export names its own revision, so events that come between the two calls mislead nobody.
    """
    try:
        with connected() as client:
            session, revision = _content(client, session_id, is_needed=not with_runs)
            runs = _current_runs(client, session_id, is_needed=not session) if with_runs else []
    except typer.Exit:
        if may_be_a_path:
            say(one_line(f"No file is called {session_id}, so it was taken for a session's id."))
        raise
    own = [run for run in runs if revision and run.session_revision == revision]
    others = [run for run in runs if run not in own]
    return ScoredSession(session_id, session, own, others, _CHANGED if session else _HIDDEN)


def _content(
    client: evalfleet.Client, session_id: str, *, is_needed: bool
) -> tuple[Session | None, str]:
    try:
        exported = client.export_with_revision(session_id)
    except evalfleet.Error as error:
        is_withheld = error.code == StatusCode.PERMISSION_DENIED or error.reason in _NOT_WHOLE
        if is_needed or not is_withheld:
            raise
        say(f"no conversation: {error}")
        return None, ""
    return Session.from_json(exported.session_json), exported.session_revision


def _current_runs(client: evalfleet.Client, session_id: str, *, is_needed: bool) -> list[Run]:
    wanted = filter_fields(Filter(session_ids=[session_id]))
    wanted["latest_per_session"] = True
    try:
        runs = list(map(run_of, client.list_runs(**wanted)))
    except evalfleet.Error as error:
        if is_needed or error.code != StatusCode.PERMISSION_DENIED:
            raise
        say(f"no scores: {error}")
        return []
    if not runs:
        say("It has no score; `evalfleet explain` says why.")
    return runs
