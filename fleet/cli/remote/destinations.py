"""Implements the `destinations` commands."""

from itertools import islice
from typing import Annotated, Literal

import typer

from evalfleet.v1.alerts_pb2 import (
    CreateDestinationResponse,
    Delivery,
    Destination,
    DestinationTarget,
)
from fleet.cli.options import Json, Latest
from fleet.cli.output.terminal import Exit, fail, print_json, safe, say
from fleet.cli.remote.connection import connected
from fleet.cli.remote.listing import show_list, when
from fleet.grpc.messages import plain

destinations = typer.Typer(no_args_is_help=True, help="Say where alerts and scores are sent.")


@destinations.command()
def create(
    name: str,
    kind: Annotated[Literal["webhook", "slack", "phoenix", "langfuse"], typer.Option()],
    url: Annotated[
        str, typer.Option(envvar="DESTINATION_URL", help="For Phoenix or Langfuse, its base URL.")
    ],
    event: Annotated[
        list[str] | None,
        typer.Option(help="Also send evaluation.completed or run.not_passed; may be repeated."),
    ] = None,
    api_key: Annotated[
        str,
        typer.Option(envvar="DESTINATION_API_KEY", help="Phoenix's key, or Langfuse's secret key."),
    ] = "",
    public_key: Annotated[str, typer.Option(help="Langfuse's public key.")] = "",
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace the one of this name, if there is one.")
    ] = False,
    json: Json = False,
) -> None:
    """Make a destination. A webhook's secret is printed, this once."""
    target = DestinationTarget(
        name=name, kind=kind, url=url, events=event, api_key=api_key, public_key=public_key
    )
    with connected() as client:
        exists = replace and name in [each.name for each in client.list_destinations()]
        if exists:
            made = CreateDestinationResponse(destination=client.update_destination(target))
        else:
            made = client.create_destination(target)
    if json:
        print_json(plain(made))
    elif made.secret:
        say(f"made {name}; its messages are signed with this secret, which is shown only now:")
        print(made.secret)
    else:
        say(f"{'replaced' if exists else 'made'} {name}; try it with `evalfleet destinations test`")


@destinations.command("list")
def list_(json: Json = False) -> None:
    """List the destinations, with how many messages wait and how many were given up."""
    headings = "name", "kind", "origin", "waiting", "given up", "events"
    with connected() as client:
        show_list(client.list_destinations(), headings, _cells, json, "No destinations.")


def _cells(each: Destination) -> tuple[str, ...]:
    counts = f"{each.waiting:,}", f"{each.given_up:,}"
    return each.name, each.kind, each.origin, *counts, ",".join(each.events)


@destinations.command()
def test(name: str, json: Json = False) -> None:
    """Send a test message now, and exit 1 if it is not taken."""
    with connected() as client:
        delivery = client.test_destination(name)
    if json:
        print_json(plain(delivery))
    if delivery.error:
        fail(Exit.REFUSED_OR_FAILED, f"{name} did not take the test: {delivery.error}")
    say(f"{name} took the test")


@destinations.command()
def deliveries(
    name: str,
    state: Annotated[str, typer.Option(help="waiting, delivered, given_up or obsolete.")] = "",
    limit: Latest = 50,
    json: Json = False,
) -> None:
    """List a destination's waiting and recent messages with their errors, newest first."""
    headings = "made", "type", "about", "state", "attempts", "error"
    with connected() as client:
        found = islice(client.list_deliveries(name, state=state), limit)
        show_list(found, headings, _delivery, json, "No messages.")


def _delivery(each: Delivery) -> tuple[object, ...]:
    error = each.error
    if error and each.state == "waiting":
        error += f"; next attempt at {when(each.next_attempt_at)}"
    return when(each.created_at), each.type, each.about, each.state, each.attempts, error


@destinations.command()
def delete(name: str) -> None:
    """Delete a destination that no alert names, with its waiting messages."""
    with connected() as client:
        client.delete_destination(name)
    print(safe(f"deleted {name}"))
