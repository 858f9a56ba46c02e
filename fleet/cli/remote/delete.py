"""Implements `delete`."""

import sys
from collections.abc import Iterable
from typing import Annotated

import typer

import evalfleet
from fleet.cli.filter_options import filtered
from fleet.cli.options import Json
from fleet.cli.output.terminal import Exit, fail, print_json, safe, say, show
from fleet.cli.remote.connection import connected
from fleet.core.filters.fields import Filter
from fleet.grpc.filters import filter_fields
from fleet.grpc.messages import plain
from sandbox.figures import counted

_SHOWN = 20


@filtered("session_ids")
def delete(
    wanted: Filter,
    session_ids: Annotated[list[str] | None, typer.Argument(metavar="[SESSION...]")] = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Only show what the filters match.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Delete what the filters match without asking.")
    ] = False,
    json: Json = False,
) -> None:
    """Delete sessions with their events and results, for good."""
    if bool(session_ids) == any(wanted.given()):
        fail(Exit.BAD_INPUT, "name sessions, or else filter, such as by --attribute user_id=u7")
    if preview and session_ids:
        fail(
            Exit.BAD_INPUT, "--preview goes with --attribute or another filter; nothing was deleted"
        )
    with connected() as client:
        if session_ids:
            unknown = _delete_each(client, dict.fromkeys(session_ids), json)
            for error in unknown:
                say(error)
            raise typer.Exit(Exit.BAD_INPUT if unknown else Exit.FINE)
        found = client.preview_deletion(**filter_fields(wanted))
        say(f"{counted(found.total, 'session')} to delete")
        if preview and json:
            print_json(plain(found))
        elif preview or not yes:
            for session_id in found.session_ids[:_SHOWN]:
                print(safe(session_id), file=sys.stdout if preview else sys.stderr)
            if found.total > _SHOWN:
                say(f"and {found.total - _SHOWN:,} more")
        if preview or not found.total:
            return
        if not (yes or (sys.stdin.isatty() and typer.confirm("Delete them for good?", err=True))):
            fail(Exit.BAD_INPUT, "nothing was deleted; give --yes to delete these")
        while True:
            _delete_each(client, found.session_ids, json)
            if found.total == len(found.session_ids):
                return
            found = client.preview_deletion(**filter_fields(wanted))


def _delete_each(
    client: evalfleet.Client, session_ids: Iterable[str], json: bool
) -> list[evalfleet.Error]:
    """Return the refusals for the sessions that were not there."""
    unknown = []
    for session_id in session_ids:
        try:
            client.delete_session(session_id)
        except evalfleet.Error as error:
            if error.reason != "session_not_found":
                raise
            unknown.append(error)
            continue
        show({"session_id": session_id, "deleted": True}, f"deleted {session_id}", json)
    return unknown
