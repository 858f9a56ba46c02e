"""The rule that keys and members share: nobody hands out, or takes away, more than they have."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from fleet.core.access import ROLES, Caller, Permission
from fleet.core.errors import Forbidden, NotFound, Unauthenticated, quoted
from fleet.records.accounts import highest_role
from fleet.store.accounts import keys, members
from fleet.store.database import Connection


@dataclass(frozen=True)
class Grantor:
    """A caller as the database has them now, with what the keys that they make inherit."""

    permissions: frozenset[str]
    name: str
    person_id: str | None = None
    expires_at: datetime | None = None

    def require_all(self, permissions: Iterable[str]) -> None:
        """Refuse to deal with a key or a role that may do more than the grantor."""
        if beyond := sorted(set(permissions) - self.permissions):
            message = f"nobody may grant or take away more than they have; you lack {beyond[0]}"
            raise Forbidden("missing_permission", message)


def acting_in(caller: Caller, needed: Permission, organisation: str) -> str:
    """Return the organisation to act in. Only the operator may name another than their own."""
    own = caller.require(needed)
    if organisation not in ("", own):
        caller.require_operator()
    return organisation or own


def looking_at(caller: Caller, needed: Permission, organisation: str) -> str:
    """Do the same for listing, which a person may do in their own whatever their role."""
    if organisation:
        return acting_in(caller, needed, organisation)
    return caller.require_of_a_key(needed)


def no_organisation(name: str) -> NotFound:
    """Return the refusal of an organisation that does not exist."""
    return NotFound("organisation_not_found", f"there is no organisation {quoted(name)}")


def person_as_caller(conn: Connection, person_id: str) -> Caller | None:
    """Return a person with the role that they have now, or None if they have none."""
    if not (person := members.person(conn, person_id)):
        return None
    admitting = members.admitting(conn, person.email, person.groups, person.organisation)
    if not (role := highest_role(admitting)):
        return None
    return Caller(person.organisation, ROLES[role], person_id, person.email, role=role)


def lock_for(conn: Connection, caller: Caller, needed: Permission, organisation: str) -> Grantor:
    """Lock the organisation, and read the caller again.

    Without that, a request that was under way while its caller was removed could leave a key or
    a member behind.
    """
    if not keys.lock_organisation(conn, organisation):
        raise no_organisation(organisation)
    if caller.role:
        if not (person := person_as_caller(conn, caller.id)):
            raise Unauthenticated("signed_out", "this sign-in has ended; sign in again")
        person.require(needed)
        return Grantor(person.permissions, person.name, person.id)
    if not (key := keys.find(conn, caller.organisation, caller.id)):
        return Grantor(caller.permissions, caller.name)  # The operator's key is not stored.
    if key.state != "active":
        raise Unauthenticated("unknown_key", f"this key is {key.state}")
    name = key.made_by if key.person_id and key.made_by else key.name
    return Grantor(caller.permissions, name, key.person_id, key.expires_at)
