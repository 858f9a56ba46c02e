"""Describes jobs, their sources and their lanes."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

from fleet.core.clock import now

HOSTED = "hosted"
EVALUATOR = "evaluator"  # any other source is a customer's worker


class Lane(NamedTuple):
    """One organisation's hosted jobs of one urgency. They start in the order they came."""

    organisation: str
    name: Literal["live", "history"]


@dataclass(frozen=True)
class Job:
    """Holds the work that one source owes an evaluation, with facts about its session."""

    id: int
    organisation: str
    evaluation_row: int
    session_row: int
    backfill_row: int | None
    source: str
    lane: Literal["live", "history"]
    versions: dict[str, int]
    notes: dict[str, Any]
    running: bool
    attempts: int
    last_error: str | None
    created_at: datetime
    next_attempt_at: datetime
    revision_row: int
    session_id: str
    agent_id: str
    environment: str
    evaluation_id: str
    cause: str
    event_count: int

    @property
    def status(self) -> str:
        """Return "polling" once an evaluator has given a job id to poll, or else "pending"."""
        return "polling" if "job_id" in self.notes else "pending"

    @property
    def neglected_for(self) -> timedelta:
        """Return how long it has waited for an outside source to take it."""
        if self.source == HOSTED:
            return timedelta()
        # Probing an evaluator that is down moves the next attempt, though nothing was taken.
        is_untaken = self.source == EVALUATOR and self.status == "pending"
        return now() - (self.created_at if is_untaken else self.next_attempt_at)

    @property
    def origin(self) -> Literal["managed", "customer"]:
        """Return the origin of its runs."""
        return "managed" if self.source == HOSTED else "customer"
