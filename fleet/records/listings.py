"""Describes the rows of listings, and the choices that their filters offer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from fleet.core.filters.fields import Filter
from fleet.records.evaluations import Evaluation
from fleet.records.feedback import Consensus, scores_of
from fleet.records.sessions import StoredSession
from sandbox.sessions.parse import FlatEvent

type SessionState = Literal["queued", "running", "scored", "not_scored", "too_large", "incomplete"]


@dataclass(frozen=True)
class ListedSession:
    """A session, where it stands, and its current scores if it has any."""

    session: StoredSession
    state: SessionState
    current: Evaluation | None
    attributes: dict[str, str]
    feedback: Sequence[Consensus] = ()

    def facts(self) -> dict[str, Any]:
        """Return the fields that the APIs show."""
        names = "session_id agent_id environment started_at ended_at arrived_at event_count expired"
        return {name: getattr(self.session, name) for name in names.split()} | {
            "state": self.state,
            "attributes": self.attributes,
            "evaluation_id": self.current.evaluation_id if self.current else None,
            "status": self.current.status if self.current else None,
            "scores": (self.current.scores if self.current else {}) | scores_of(self.feedback),
            "disputed": [each.name for each in self.feedback if each.disputed],
        }


@dataclass(frozen=True)
class PagePosition:
    """Says which part of a numbered listing to show, and in what order.

    The order is by a `score`, or else by the sessions' ends. Sessions that were first stored after
    the row `newest` are left out, so that they do not shift the others.
    """

    score: str = ""
    rising: bool = False
    page: int = 1
    newest: int | None = None


@dataclass(frozen=True)
class NumberedPage:
    """One numbered page of the `total` sessions that match. `newer` more have arrived since."""

    items: list[ListedSession]
    place: PagePosition
    total: int
    newer: int
    evaluations: int | None  # how many match, if the filter is about any evaluation


@dataclass(frozen=True)
class NumberedEvent:
    """An event with the server's own sequence number."""

    id: int
    event: FlatEvent


class Series(NamedTuple):
    """Results that can be compared: those of one name, kind and unit."""

    key: str
    kind: str
    unit: str


@dataclass(frozen=True)
class Choices:
    """What the latest sessions have, sorted. `evals` also has every eval that was deployed."""

    has_sessions: bool
    agents: list[str]
    environments: list[str]
    attributes: list[str]
    evals: list[str]
    series: list[Series]
    models: list[str]
    tools: list[str]
    outcomes: list[str]
    causes: list[str] = field(default_factory=list)  # as a filter names them
    categories: list[str] = field(default_factory=list)

    @property
    def keys(self) -> list[str]:
        """Return the names of the scores and of the evals."""
        return sorted({*self.evals, *(each.key for each in self.series)})


@dataclass(frozen=True)
class RunFilter:
    """The runs of what `among` matches. Its window applies to when each run was completed."""

    among: Filter = field(default_factory=Filter)
    eval_key: str = ""
    eval_version: str = ""
    status: str = ""


@dataclass(frozen=True)
class EventFilter:
    """An event must fit every field that is set, and in a list any one value.

    The agent, the environment and the window of `among` are the event's own.
    """

    among: Filter = field(default_factory=Filter)
    event_types: Sequence[str] = ()
    search: Sequence[str] = ()  # text within the payload's JSON, in any letter case
