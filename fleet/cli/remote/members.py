"""Implements the `members` commands."""

from collections.abc import Iterable
from typing import Annotated

import typer

from evalfleet.v1.keys_pb2 import Key
from evalfleet.v1.members_pb2 import Member, Person
from fleet.cli.options import Json, Organisation
from fleet.cli.output.terminal import say
from fleet.cli.remote.connection import connected
from fleet.cli.remote.listing import show_list, when
from fleet.core.access import ROLES

members = typer.Typer(no_args_is_help=True, help="Say who may use single sign-on, in which role.")
Email = Annotated[str, typer.Argument(help="An e-mail address.", show_default=False)]
Group = Annotated[str, typer.Option(help="A group of the provider, in place of an address.")]
Role = Annotated[str, typer.Option(help=f"One of {', '.join(ROLES)}.")]


@members.command()
def add(role: Role, email: Email = "", group: Group = "", organisation: Organisation = "") -> None:
    """Add an e-mail address or a group."""
    with connected() as client:
        added = client.add_member(role, email=email, group=group, organisation=organisation)
        print(f"{added.name} has the role {added.role} in {added.organisation}")


@members.command("list")
def list_(
    people: Annotated[
        bool, typer.Option("--people", help="List those who have signed in instead.")
    ] = False,
    organisation: Organisation = "",
    json: Json = False,
) -> None:
    """List the addresses and groups that are members."""
    with connected() as client:
        found = client.list_members(organisation=organisation)
    if people:
        headings = "address", "role", "signed in"
        show_list(found.people, headings, _person_cells, json, "Nobody has signed in.")
    else:
        show_list(found.members, ("member", "kind", "role", "added"), _cells, json, "No members.")


def _cells(member: Member) -> tuple[str, ...]:
    return member.name, member.kind, member.role, when(member.added_at)


def _person_cells(person: Person) -> tuple[str, ...]:
    return person.email, person.role, when(person.signed_in_at)


@members.command()
def set_role(
    role: Role, email: Email = "", group: Group = "", organisation: Organisation = ""
) -> None:
    """Change a role. Their keys that may do more are revoked, except those that only send."""
    with connected() as client:
        done = client.set_member_role(role, email=email, group=group, organisation=organisation)
        print(f"{done.member.name} has the role {done.member.role} in {done.member.organisation}")
        _show_revoked(done.revoked_keys)


@members.command()
def remove(email: Email = "", group: Group = "", organisation: Organisation = "") -> None:
    """Remove a member, sign them out and revoke their keys, except those that only send."""
    with connected() as client:
        done = client.remove_member(email=email, group=group, organisation=organisation)
        print(f"removed {email or group}")
        _show_revoked(done.revoked_keys)


def _show_revoked(keys: Iterable[Key]) -> None:
    for key in keys:
        say(f"revoked key {key.key_id} ({key.name})")
