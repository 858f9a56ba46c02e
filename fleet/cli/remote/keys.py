"""Implements the `keys` commands."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from evalfleet.v1.keys_pb2 import CreateKeyResponse, CreateOrganisationResponse, Key
from fleet.cli.options import Json, Organisation
from fleet.cli.output.terminal import Exit, fail, print_json, say
from fleet.cli.remote.connection import connected
from fleet.cli.remote.listing import show_list, when
from fleet.core.access import PERMISSIONS
from fleet.grpc.messages import plain

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}

keys = typer.Typer(no_args_is_help=True, help="Make, list and revoke keys; make organisations.")


@keys.command()
def create(
    name: Annotated[str, typer.Argument(help="What the key is for.")],
    permission: Annotated[
        list[str], typer.Option(help=f"May be repeated. `all`, or: {', '.join(PERMISSIONS)}.")
    ],
    expires: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="After so long (12h, 30d), or at an ISO 8601 time."),
    ] = None,
    organisation: Organisation = "",
    json: Json = False,
) -> None:
    """Make a key, and print its secret, this once."""
    named = [each.strip() for listed in permission for each in listed.split(",")]
    ends = None if expires is None else _expiry(expires)
    with connected() as client:
        wanted = PERMISSIONS if named == ["all"] else named
        _show_new(client.create_key(name, wanted, organisation=organisation, expires=ends), json)


def _expiry(text: str) -> datetime:
    try:
        if span := re.fullmatch(r"(\d+(?:\.\d+)?)([smhdw])", text):
            return datetime.now(UTC) + timedelta(**{_UNITS[span[2]]: float(span[1])})
        given = datetime.fromisoformat(text)
        return given.replace(tzinfo=given.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        fail(Exit.BAD_INPUT, "--expires takes a span such as 12h or 30d, or an ISO 8601 time")


@keys.command("list")
def list_(organisation: Organisation = "", json: Json = False) -> None:
    """List keys, newest first."""
    headings = "id", "name", "created", "by", "state", "expires", "last used", "permissions"
    with connected() as client:
        show_list(client.list_keys(organisation=organisation), headings, _cells, json, "No keys.")


def _cells(key: Key) -> tuple[str, ...]:
    expires = when(key.expires_at) if key.HasField("expires_at") else "never"
    used = when(key.last_used_at) if key.HasField("last_used_at") else "-"
    allowed = "all" if len(key.permissions) == len(PERMISSIONS) else ",".join(key.permissions)
    return (
        key.key_id,
        key.name,
        when(key.created_at),
        key.made_by or "-",
        key.state,
        expires,
        used,
        allowed,
    )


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
        if new.key.HasField("expires_at"):
            say(f"the key expires at {when(new.key.expires_at)}")
        say(f"made key {new.key.key_id} of {new.key.organisation}; its secret is shown only now:")
        print(new.secret)
