"""Describes API keys, members, people and sign-ins."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from fleet.core.access import ROLES, Caller
from fleet.core.clock import now

type MemberKind = Literal["email", "group"]


@dataclass(frozen=True)
class Key:
    """Describes an API key, without its secret.

    `person_id` is the person who made it, directly or through other keys. `made_by` is that
    person's address or, if there is none, the name of the key that made it.
    """

    key_id: str
    organisation: str
    name: str
    permissions: list[str]
    created_at: datetime
    revoked_at: datetime | None = None
    expires_at: datetime | None = None
    last_used_at: datetime | None = None
    made_by: str | None = None
    person_id: str | None = None

    @property
    def caller(self) -> Caller:
        """Return who calls with this key."""
        return Caller(self.organisation, frozenset(self.permissions), self.key_id, self.name)

    @property
    def state(self) -> str:
        """Return "active", "revoked" or "expired"."""
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= now() else "active"


@dataclass(frozen=True)
class Member:
    """An e-mail address, or a group of the provider, that has a role in an organisation."""

    organisation: str
    kind: MemberKind
    name: str
    role: str
    added_at: datetime


def highest_role(members: Iterable[Member]) -> str | None:
    """Return the role that allows the most, or None if there are no members."""
    return max((member.role for member in members), key=list(ROLES).index, default=None)


@dataclass(frozen=True)
class Identity:
    """What the provider says of someone. `subject` is a hash of its name and their id there."""

    subject: str
    email: str
    groups: list[str]


@dataclass(frozen=True)
class Person:
    """Someone who has signed in to an organisation, as the provider last described them."""

    person_id: str
    organisation: str
    subject: str
    email: str
    groups: list[str]
    signed_in_at: datetime

    def is_admitted_by(self, member: Member) -> bool:
        """Tell whether a member of their organisation is their address or one of their groups."""
        return member.name == self.email if member.kind == "email" else member.name in self.groups

    def role_among(self, members: Iterable[Member]) -> str | None:
        """Return the highest role that these members of their organisation give them, or None."""
        return highest_role(filter(self.is_admitted_by, members))


@dataclass(frozen=True)
class SignIn:
    """Stands for a key, for a person, or for the operator, of whose key it holds a proof."""

    expires_at: datetime
    key_id: str | None = None
    person_id: str | None = None
    proof: str | None = None
