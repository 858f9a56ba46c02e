"""Divides a session's events into turns. A turn is a request of the user's, and the work on it."""

from collections.abc import Iterable
from dataclasses import dataclass

from sandbox.sessions.model import Event

_OPENINGS = ("human_input", "turn_start")
_WORK = ("model_request", "model_response", "tool_use", "tool_result", "error")
_RESUMING = ("agent_start", *_WORK)
_ABORTS = ("interrupted", "aborted", "cancelled", "canceled")


@dataclass
class Turn:
    """The events from one request up to the next."""

    events: list[Event]

    @property
    def is_opened(self) -> bool:
        """Tell whether this begins with a request, and not in the middle of the work."""
        return self.events[0].event_type in ("agent_start", *_OPENINGS)

    def last_event(self, session_ended_at: str) -> Event:
        """Return the event with which it ended. What only remarks on it afterwards is left out."""
        deciding = (e for e in self.events[::-1] if e.event_type in ("agent_end", *_RESUMING))
        last = next(deciding, self.events[0])
        if last.event_type == "agent_end":
            return last
        end = max(last.ts, session_ended_at)
        return next(event for event in self.events[::-1] if event.ts <= end)

    @property
    def has_work(self) -> bool:
        """Tell whether the agent started on it. A closing "thanks" has no work."""
        return any(event.event_type in _WORK or _is_abort(event) for event in self.events)


def turns_in(events: Iterable[tuple[Event, bool]]) -> list[Turn]:
    """Divide events that are in order of time. Each comes with whether its agent is top-level."""
    turns: list[Turn] = []
    has_ended = False
    for event, top_level in events:
        opens = event.event_type in _OPENINGS
        if top_level and event.event_type == "agent_start":
            # An agent that the session is handed to carries on with the same turn.
            opens = bool(event.payload.get("goal")) or (has_ended and event.agent_id is None)
        elif top_level and event.event_type == "agent_end" and event.agent_id is None:
            has_ended = True
        if opens or not turns:
            turns.append(Turn([]))
            has_ended = False
        turns[-1].events.append(event)
    return turns


def end_of(events: list[Event], last_end: str | None = None) -> str:
    """Return when a session ended, given its events in order of time and any end that is known.

    An event after the last end, such as a rating, does not stretch it unless the agent went on.
    """
    for event in events[::-1]:
        if last_end and event.ts <= last_end:
            break
        if event.event_type == "agent_end":
            return event.ts
        if event.event_type in _RESUMING:
            return events[-1].ts
    return last_end or events[-1].ts


def _is_abort(event: Event) -> bool:
    outcome = event.payload.get("outcome") if event.event_type == "agent_end" else None
    return isinstance(outcome, str) and outcome.lower() in _ABORTS
