"""Describes API keys and sign-ins."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Key:
    """Describes an API key, without its secret."""

    key_id: str
    organisation: str
    name: str
    permissions: list[str]
    created_at: datetime
    revoked_at: datetime | None = None


@dataclass(frozen=True)
class SignIn:
    """Holds the operator's proof, or else the organisation and permissions of a live key."""

    proof: str | None
    organisation: str | None
    permissions: list[str] | None
    key_id: str | None
