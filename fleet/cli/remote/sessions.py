"""Implements `explain`, `events` and `export`."""

import json as json_module
import sys
from itertools import islice
from typing import Annotated

import typer

from fleet.cli.filter_options import filtered
from fleet.cli.options import ROWS_FOR_A_PERSON, Json, Limit
from fleet.cli.output.terminal import Table, print_json, safe
from fleet.cli.remote.connection import connected
from fleet.cli.remote.listing import when
from fleet.core.filters.fields import Filter
from fleet.grpc.filters import filter_fields
from fleet.grpc.messages import plain


def explain(session_id: str, json: Json = False) -> None:
    """Say, for every eval, why a session has its score or has none."""
    with connected() as client:
        explanation = plain(client.explain(session_id))
    if json:
        print_json(explanation)
        return
    with Table("eval", "state", "detail") as table:
        for verdict in explanation["verdicts"]:
            name = f"{verdict['eval_key']}@{verdict['eval_version']}".removesuffix("@")
            tag = " (customer)" if verdict["origin"] == "customer" else ""
            detail = f"{verdict['detail']}\n{verdict['reasoning']}".rstrip()
            table.add(name + tag, verdict["state"], detail)
    for note in explanation["notes"]:
        print(safe(note))


@filtered()
def events(
    wanted: Filter,
    event_type: Annotated[
        list[str] | None, typer.Option("--type", help="Of several, any must match.")
    ] = None,
    search: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Text in the payload. Of several, any will do."),
    ] = None,
    oldest_first: Annotated[bool, typer.Option("--oldest-first")] = False,
    limit: Limit = None,
    json: Json = False,
) -> None:
    """List stored events, the latest to arrive first."""
    headings = "time", "session", "type", "payload"
    with connected() as client, Table(*headings, empty="" if json else "No events.") as table:
        found = client.list_events(
            event_types=event_type or (),
            search=search or (),
            ascending=oldest_first,
            **filter_fields(wanted),
        )
        for event in islice(found, limit or (None if json else ROWS_FOR_A_PERSON)):
            if json:
                row = plain(event)
                row["payload"] = json_module.loads(row.pop("payload_json"))
                print_json(row)
            else:
                text = event.payload_json.decode()
                shown = f"{text[:100]}…" if len(text) > 100 else text
                table.add(when(event.ts), event.session_id, event.event_type, shown)


def export(session_id: str) -> None:
    """Print a stored session's document, which `run`, `try` and `submit` read."""
    with connected() as client:
        document = client.export(session_id)
    if sys.stdout.isatty():
        print(safe(document.decode()))
    else:
        sys.stdout.buffer.write(document + b"\n")
