"""Describes alerts, destinations and the messages that wait for them."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

type DeliveryState = Literal["waiting", "delivered", "given_up", "obsolete"]
type KindAndUnit = tuple[str, str]

SCORE_KINDS = ("phoenix", "langfuse")  # These take scores, and the other kinds take messages.
SCORE, WITHDRAWN = "score", "score.withdrawn"
MINUTE = timedelta(minutes=1)


@dataclass(frozen=True)
class StoredAlert:
    """A row of `tables.alerts`."""

    id: int
    organisation: str
    name: str
    rule: dict[str, Any]
    revision: int
    created_at: datetime
    updated_at: datetime
    state: str
    firing: bool
    reading: dict[str, Any] | None
    checks: int


@dataclass(frozen=True)
class StoredDestination:
    """A row of `tables.destinations`. Its `credentials` are encrypted."""

    id: int
    organisation: str
    name: str
    kind: str
    credentials: str
    events: list[str]
    created_at: datetime
    given_up: int


@dataclass(frozen=True)
class NewMessage:
    """Something to tell a destination. What is `urgent` goes first, and is never crowded out."""

    type: str
    subject: str
    details: dict[str, Any]
    session_row: int | None = None
    urgent: bool = False


@dataclass(frozen=True)
class StoredMessage:
    """A row of `tables.outbox`."""

    id: int
    message_id: str
    type: str
    session_row: int | None
    details: dict[str, Any]
    created_at: datetime
    state: DeliveryState
    attempts: int
    next_attempt_at: datetime
    last_attempt_at: datetime | None
    error: str | None

    @property
    def is_of_erased_session(self) -> bool:
        """Tell whether it withdraws a score of a session that is no longer stored."""
        return self.type == WITHDRAWN and self.session_row is None


@dataclass(frozen=True)
class Minute:
    """The values of one kind and unit, from the sessions that ended within one minute."""

    start: datetime
    series: KindAndUnit
    count: int
    mean: float
