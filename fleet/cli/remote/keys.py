"""Implements the `keys` commands."""

from typing import Annotated

import typer

from evalfleet.v1.keys_pb2 import CreateKeyResponse, CreateOrganisationResponse, Key
from fleet.cli.options import Json
from fleet.cli.output.terminal import print_json, say
from fleet.cli.remote.connection import connected, show_list, when
from fleet.core.access import PERMISSIONS
from fleet.grpc.messages import plain

keys = typer.Typer(no_args_is_help=True, help="Make, list and revoke keys; make organisations.")
Organisation = Annotated[str, typer.Option(help="For the operator: act in this organisation.")]


@keys.command()
def create(
    name: Annotated[str, typer.Argument(help="What the key is for.")],
    permission: Annotated[
        list[str], typer.Option(help=f"May be repeated. `all`, or: {', '.join(PERMISSIONS)}.")
    ],
    organisation: Organisation = "",
    json: Json = False,
) -> None:
    """Make a key, and print its secret, this once."""
    named = [each.strip() for listed in permission for each in listed.split(",")]
    with connected() as client:
        wanted = PERMISSIONS if named == ["all"] else named
        _show_new(client.create_key(name, wanted, organisation=organisation), json)


@keys.command("list")
def list_(organisation: Organisation = "", json: Json = False) -> None:
    """List keys, newest first."""
    headings = "id", "name", "created", "state", "permissions"
    with connected() as client:
        show_list(client.list_keys(organisation=organisation), headings, _cells, json, "No keys.")


def _cells(key: Key) -> tuple[str, ...]:
    state = "revoked" if key.HasField("revoked_at") else "active"
    allowed = "all" if len(key.permissions) == len(PERMISSIONS) else ",".join(key.permissions)
    return key.key_id, key.name, when(key.created_at), state, allowed


@keys.command()
def revoke(key_id: str, organisation: Organisation = "") -> None:
    """Revoke a key, by the id that `keys list` shows."""
    with connected() as client:
        print(f"revoked {client.revoke_key(key_id, organisation=organisation).key_id}")


@keys.command()
def create_organisation(name: str, json: Json = False) -> None:
    """Make an organisation, and print its first key's secret. Only the operator may."""
    with connected() as client:
        _show_new(client.create_organisation(name), json)


@keys.command()
def list_organisations() -> None:
    """Name every organisation. Only the operator may ask."""
    with connected() as client:
        print(*client.list_organisations(), sep="\n")


def _show_new(new: CreateKeyResponse | CreateOrganisationResponse, json: bool) -> None:
    if json:
        print_json(plain(new))
    else:
        say(f"made key {new.key.key_id} of {new.key.organisation}; its secret is shown only now:")
        print(new.secret)
