"""A session's traits: the models and the tools that it called, and its outcome.

They say what `model_calls`, `tool_calls` and `outcome` say, without the cost of those views, and
can be worked out one turn at a time.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from sandbox.sessions.model import Event, Session
from sandbox.sessions.views.exchanges import exchanges_in
from sandbox.sessions.views.pairing import calls_in_responses, paired
from sandbox.sessions.views.views import Views, counted_events


class Trait(StrEnum):
    """Something that the views say of a session, by which sessions are grouped and filtered."""

    MODEL = "model"
    OUTCOME = "outcome"
    TOOL = "tool"


# None among the values means that the session has one, or may have one, that is not shown.
type Traits = dict[Trait, set[str | None]]


@dataclass(frozen=True)
class Outline:
    """What some whole turns add to their session's traits."""

    models: set[str | None]
    tools: set[str | None]
    requested_tools: set[str | None]  # These count only in a session without events of tools.
    starts_and_ends: list[Event]

    @classmethod
    def of(cls, events: Sequence[Event]) -> "Outline":
        """Outline the events of one or more turns."""
        counted = counted_events(events)
        exchanges = exchanges_in((event, True) for event in counted)
        tools = {pair.name for pair in paired(counted)}
        return cls(
            {exchange.model for exchange in exchanges},
            tools,
            set() if tools else {pair.name for pair in calls_in_responses(exchanges)},
            [event for event in events if event.event_type in ("agent_start", "agent_end")],
        )


def traits_of(session: Session, outlines: Sequence[Outline] = ()) -> Traits:
    """Return a session's traits. If `outlines` are given, they stand for its events."""
    parts = outlines or [Outline.of(session.events)]
    views = Views(replace(session, events=[e for part in parts for e in part.starts_and_ends]))
    models = {name for part in parts for name in part.models}
    tools = {name for part in parts for name in part.tools}
    tools = tools or {name for part in parts for name in part.requested_tools}
    for view, names in ("model_calls", models), ("tool_calls", tools):
        if view in views.declared:
            names.add(None)
    return {Trait.MODEL: models, Trait.OUTCOME: {views.outcome}, Trait.TOOL: tools}
