"""Describes API keys and sign-ins."""

from dataclasses import dataclass
from datetime import datetime

from fleet.core.access import Caller


@dataclass(frozen=True)
class Key:
    """Describes an API key, without its secret."""

    key_id: str
    organisation: str
    name: str
    permissions: list[str]
    created_at: datetime
    revoked_at: datetime | None = None

    @property
    def caller(self) -> Caller:
        """Return who calls with this key."""
        return Caller(self.organisation, frozenset(self.permissions), self.key_id, self.name)


@dataclass(frozen=True)
class SignIn:
    """Holds the operator's proof, or else what is known of a live key."""

    proof: str | None
    key_id: str | None
    organisation: str | None
    name: str | None
    permissions: list[str] | None
