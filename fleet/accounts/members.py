"""Manages who may sign in to an organisation through the provider, and with which role."""

import re
import string
from dataclasses import dataclass, field, replace
from datetime import datetime

from fleet.accounts.granting import acting_in, lock_for, looking_at, no_organisation
from fleet.accounts.keys import revoke_key
from fleet.core import limits
from fleet.core.access import ROLES, SENDING, Caller
from fleet.core.clock import now
from fleet.core.errors import AlreadyExists, Invalid, NotFound, WrongState, quoted
from fleet.records.accounts import Key, Member, MemberKind, highest_role
from fleet.records.audit import differences
from fleet.store.accounts import audit, keys, members
from fleet.store.database import Connection, Database
from sandbox.language.problems import did_you_mean

_ADDRESS = re.compile(r"[^\s@<>,;]+@[^\s@<>,;]+")
# `str.lower` would also make the Kelvin sign a k, and so one person's address another's.
_TO_LOWER_CASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_NO_PROVIDER = "nobody can sign in as a member until the operator sets EVALFLEET_OIDC_ISSUER"


@dataclass(frozen=True)
class SeenPerson:
    """Someone who has signed in, with the role that they have now."""

    email: str
    role: str
    signed_in_at: datetime


@dataclass(frozen=True)
class MemberList:
    """An organisation's members, and the people who have signed in as one of them."""

    members: list[Member]
    people: list[SeenPerson]
    warnings: list[str]


@dataclass(frozen=True)
class MemberChange:
    """A member that was added, changed or removed, and what came of that."""

    member: Member | None
    revoked_keys: list[Key] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def address_of(text: str) -> str | None:
    """Return an e-mail address in the form in which it is compared, or None if it is none."""
    is_address = is_name(text) and _ADDRESS.fullmatch(text)
    return text.translate(_TO_LOWER_CASE) if is_address else None


def is_name(text: str) -> bool:
    """Tell whether a text could be the name of a member."""
    return 0 < len(text) <= limits.MEMBER_NAME_CHARACTERS and text.isprintable()


class Members:
    """Each method takes either an address or a group. Only the operator names an organisation."""

    def __init__(self, database: Database, *, has_provider: bool) -> None:
        self._database = database
        self._warnings = [] if has_provider else [_NO_PROVIDER]

    async def all(self, caller: Caller, organisation: str = "") -> MemberList:
        """Return the members, and the people who have signed in."""
        organisation = looking_at(caller, "members:write", organisation)

        def read(conn: Connection) -> MemberList:
            if not keys.has_organisation(conn, organisation):
                raise no_organisation(organisation)
            listed = members.all_of(conn, organisation)
            seen = [
                SeenPerson(person.email, role, person.signed_in_at)
                for person in members.people_of(conn, organisation)
                if (role := person.role_among(listed))
            ]
            return MemberList(listed, seen, self._warnings)

        return await self._database.read(read)

    async def add(
        self, caller: Caller, role: str, *, email: str = "", group: str = "", organisation: str = ""
    ) -> MemberChange:
        """Add a member. Doing so again with the same role changes nothing."""
        organisation = acting_in(caller, "members:write", organisation)
        new = Member(organisation, *_named(email, group), _checked_role(role), now())

        def add(conn: Connection) -> Member:
            lock_for(conn, caller, "members:write", organisation).require_all(ROLES[role])
            listed = members.all_of(conn, organisation)
            if old := _find(listed, new.kind, new.name):
                if old.role == role:
                    return old
                message = f"{old.name} already has the role {old.role}; change that instead"
                raise AlreadyExists("member_exists", message)
            if len(listed) >= limits.MEMBERS:
                message = f"an organisation may have {limits.MEMBERS} members; add people by group"
                raise WrongState("too_many_members", message)
            members.save(conn, new)
            details = {"kind": new.kind, "role": role}
            audit.record(conn, caller, "member.add", new.name, details, organisation=organisation)
            return new

        return MemberChange(await self._database.write(add), warnings=self._warnings)

    async def set_role(
        self, caller: Caller, role: str, *, email: str = "", group: str = "", organisation: str = ""
    ) -> MemberChange:
        """Change a role at once, and revoke the keys that may now do more than their makers."""
        organisation = acting_in(caller, "members:write", organisation)
        kind, name = _named(email, group)
        _checked_role(role)

        def change(conn: Connection) -> MemberChange:
            grantor = lock_for(conn, caller, "members:write", organisation)
            if not (old := _find(members.all_of(conn, organisation), kind, name)):
                raise _no_member(name)
            grantor.require_all(ROLES[old.role] | ROLES[role])
            new = replace(old, role=role)
            if new != old:
                members.save(conn, new)
                details = {"kind": kind} | differences({"role": old.role}, {"role": role})
                audit.record(conn, caller, "member.edit", name, details, organisation=organisation)
            warnings = [
                f"{name} still has the role {other.role} through the group {other.name}"
                for other in (_groups_of(conn, organisation, name) if kind == "email" else [])
                if ROLES[other.role] > ROLES[role]
            ]
            return MemberChange(new, enforce_roles(conn, caller, organisation), warnings)

        return await self._database.write(change)

    async def remove(
        self, caller: Caller, *, email: str = "", group: str = "", organisation: str = ""
    ) -> MemberChange:
        """Remove a member, end the sign-ins that it allowed, and revoke those people's keys.

        An address is signed out and loses its keys even if it came in by a group, since the groups
        that are known here may be out of date.
        """
        organisation = acting_in(caller, "members:write", organisation)
        kind, name = _named(email, group)

        def remove(conn: Connection) -> MemberChange:
            grantor = lock_for(conn, caller, "members:write", organisation)
            old = _find(members.all_of(conn, organisation), kind, name)
            groups = _groups_of(conn, organisation, name) if kind == "email" else []
            if not (role := highest_role([*groups, old] if old else groups)):
                raise _no_member(name)
            grantor.require_all(ROLES[role])
            if old:
                members.delete(conn, old)
            for person in members.people_of(conn, organisation):
                if kind == "email" and person.email == name:
                    members.forget_person(conn, person.person_id)
            details = {"kind": kind, "role": old.role if old else role}
            audit.record(conn, caller, "member.remove", name, details, organisation=organisation)
            warnings = [
                f"{name} can sign in again for as long as the provider has them in {other.name}"
                for other in groups
            ]
            return MemberChange(old, enforce_roles(conn, caller, organisation), warnings)

        return await self._database.write(remove)


def enforce_roles(conn: Connection, caller: Caller, organisation: str) -> list[Key]:
    """Sign out those who have no role, and revoke the keys that may do more than their makers.

    Keys that can only send are spared, so that no agent's traces are lost. The organisation must
    be locked. Return the keys that were revoked.
    """
    listed = members.all_of(conn, organisation)
    allowed: dict[str | None, frozenset[str]] = {}
    for person in members.people_of(conn, organisation):
        if role := person.role_among(listed):
            allowed[person.person_id] = ROLES[role]
        else:
            members.forget_person(conn, person.person_id)
    return [
        revoke_key(conn, caller, key, because=f"{key.made_by} may no longer do what it may")
        for key in keys.made_by_people(conn, organisation)
        if key.state == "active"
        and not SENDING.issuperset(key.permissions)
        and not allowed.get(key.person_id, frozenset()).issuperset(key.permissions)
    ]


def _groups_of(conn: Connection, organisation: str, email: str) -> list[Member]:
    """Return the member groups that an address was in when it last signed in."""
    people = [each for each in members.people_of(conn, organisation) if each.email == email]
    return [
        member
        for member in members.all_of(conn, organisation)
        if member.kind == "group" and any(each.is_admitted_by(member) for each in people)
    ]


def _find(listed: list[Member], kind: MemberKind, name: str) -> Member | None:
    return next((each for each in listed if (each.kind, each.name) == (kind, name)), None)


def _named(email: str, group: str) -> tuple[MemberKind, str]:
    email, group = email.strip(), group.strip()
    if bool(email) == bool(group):
        raise Invalid("invalid_member", "give either an e-mail address or a group")
    if group:
        if not is_name(group):
            most = limits.MEMBER_NAME_CHARACTERS
            raise Invalid("invalid_member", f"a group is one line of at most {most} characters")
        return "group", group
    if not (address := address_of(email)) or address.startswith("*@"):
        message = f"{quoted(email)} is not one e-mail address, such as ann@example.com"
        raise Invalid("invalid_member", message)
    return "email", address


def _checked_role(role: str) -> str:
    if role not in ROLES:
        advice = did_you_mean(role, list(ROLES), f"the roles are {', '.join(ROLES)}")
        raise Invalid("invalid_role", f"no role {quoted(role)}; {advice}")
    return role


def _no_member(name: str) -> NotFound:
    return NotFound("member_not_found", f"there is no member {quoted(name)}")
