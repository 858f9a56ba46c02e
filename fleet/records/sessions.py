"""Describes a stored session, its revisions, and why it may not be scored."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from fleet.core.errors import FleetError, NotFound, TooLarge, quoted
from sandbox.sessions.parse import TOO_LARGE

type SessionFault = Literal["session_too_large", "session_incomplete"]
FAULTS: dict[SessionFault, str] = {
    "session_too_large": f"{TOO_LARGE}; its events are kept",
    "session_incomplete": (
        "retention took this session's earlier events before it went on, so a score would be of"
        " only a part; send all its events again to have it scored"
    ),
}


@dataclass(frozen=True)
class StoredSession:
    """A row of `tables.sessions`, where each column is explained."""

    id: int
    organisation: str
    session_id: str
    agent_id: str
    environment: str
    started_at: datetime
    ended_at: datetime
    event_count: int
    arrived_at: datetime
    revision_row: int | None
    event_bytes: int
    span_event_count: int
    span_bytes: int
    last_event_at: datetime | None
    first_batch: int
    last_batch: int
    ended_batch: int
    last_end_at: datetime | None
    released_through: datetime | None
    due_at: datetime | None
    awaits_job: bool
    expired: bool
    fault: SessionFault | None
    evaluation_row: int | None
    sample_point: float
    results_expired: bool

    @property
    def is_open(self) -> bool:
        """Tell whether it has events that neither an end nor a silence has followed."""
        return self.last_batch > self.ended_batch

    @property
    def awaits_end(self) -> bool:
        """Tell whether it is open, and has events that nobody has had scored as they stand."""
        released = self.released_through
        return self.is_open and not (released and released >= self.latest_event_at)

    @property
    def is_document(self) -> bool:
        """Tell whether it came as one document, with nothing added since."""
        return self.first_batch == self.last_batch != 0 and not self.span_event_count

    @property
    def latest_event_at(self) -> datetime:
        """Return the time of its latest flat event, scored or not."""
        return self.last_event_at or self.ended_at

    @property
    def latest_time(self) -> datetime:
        """Return a time that none of its events is after."""
        return max(self.ended_at, self.latest_event_at, self.released_through or self.ended_at)

    @property
    def is_due(self) -> bool:
        """Tell whether something has arrived that is about to be scored."""
        return self.due_at is not None or self.awaits_job


def not_found(organisation: str, session_id: str) -> NotFound:
    """Return the refusal of a caller who names a session that is not there."""
    message = f"no session {quoted(session_id)} has arrived in the organisation {organisation}"
    return NotFound("session_not_found", message)


def refusal_of(fault: SessionFault) -> FleetError:
    """Return the error for a caller who wants the content of a session that has this fault."""
    if fault == "session_too_large":
        return TooLarge(fault, FAULTS[fault])
    return NotFound("session_expired", "this session's events are past the retention period")


@dataclass(frozen=True)
class Extent:
    """The events in a session's batches from `first_batch` to `last_batch`, up to a time."""

    first_batch: int
    last_batch: int
    through: datetime


@dataclass(frozen=True)
class Revision:
    """`extent` is None for one that has no flat events, or only ever came as a document."""

    row: int
    name: str
    organisation: str
    has_spans: bool
    session_row: int
    event_count: int
    arrived_at: datetime
    extent: Extent | None
