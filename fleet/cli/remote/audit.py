"""Implements `audit`."""

import json as json_module
from itertools import islice
from typing import Annotated

import typer

from evalfleet.v1.audit_pb2 import AuditEntry
from fleet.cli.filter_options import filtered
from fleet.cli.options import ROWS_FOR_A_PERSON, Json, Limit, Organisation
from fleet.cli.output.terminal import Exit, Table, fail, one_line, print_json, say
from fleet.cli.remote import spreadsheets
from fleet.cli.remote.connection import connected
from fleet.cli.remote.listing import when
from fleet.core.attributes import filter_text
from fleet.core.filters.fields import FIELDS, Filter
from fleet.grpc.messages import plain
from fleet.records.audit import details_in_words

_COLUMNS = "time", "actor", "actor_id", "action", "target", "session_id"


@filtered(*FIELDS.keys() - {"since", "until", "attributes"})
def audit(
    wanted: Filter,
    actor: Annotated[str | None, typer.Option(help="A person, or a key's name or id.")] = None,
    action: Annotated[
        str | None, typer.Option(help="Such as `eval.deploy`, or `eval` for all of that kind.")
    ] = None,
    target: Annotated[str | None, typer.Option(help="Such as an alert's name.")] = None,
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="One session, even a deleted one.")
    ] = None,
    organisation: Organisation = "",
    limit: Limit = None,
    json: Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
) -> None:
    """List who changed something, signed in or exported a session, newest first.

    `--attribute` finds the deletions of sessions that had all of the given attributes.
    """
    if json and as_csv:
        fail(Exit.BAD_INPUT, "give --json or --csv, not both")
    if "" in (actor, action, target, session):  # An unset variable must not widen a choice.
        fail(Exit.BAD_INPUT, "a filter is empty; give a value, or leave it out")
    with connected() as client:
        found = client.list_audit_entries(
            actor=actor or "",
            action=action or "",
            target=target or "",
            session_id=session or "",
            attributes=filter_text(wanted.attributes),
            since=wanted.since,
            until=wanted.until,
            organisation=organisation,
        )
        entries = islice(found, limit or (None if json or as_csv else ROWS_FOR_A_PERSON))
        if json:
            for row in map(plain, entries):
                row["details"] = json_module.loads(row.pop("details_json"))
                print_json(row)
        elif as_csv:
            rows = ([*map(row.get, _COLUMNS), row["details_json"]] for row in map(plain, entries))
            spreadsheets.print_rows([*_COLUMNS, "details"], rows)
        else:
            with Table(
                "time", "actor", "action", "target", "details", empty="No entries."
            ) as table:
                for entry in entries:
                    table.add(*_cells(entry))
            if not limit and next(found, None):
                say(f"These are the newest {ROWS_FOR_A_PERSON}; give --limit for more.")


def _cells(entry: AuditEntry) -> tuple[str, ...]:
    details = one_line(details_in_words(json_module.loads(entry.details_json)))
    return when(entry.time), entry.actor, entry.action, entry.session_id or entry.target, details
