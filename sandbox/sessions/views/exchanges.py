"""Finds the events that make up each call of a model."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from sandbox.sessions.model import INCOMPLETE, Event
from sandbox.sessions.payloads import text_of


@dataclass
class Exchange:
    """One request to a model, and the responses to it."""

    request: Event | None
    responses: list[Event]
    top_level: bool

    @cached_property
    def text(self) -> str | None:
        """Join the responses' texts. One that repeats and extends the last takes its place."""
        parts: list[str] = []
        for response in self.responses:
            text = text_of(response.payload.get("content", response.payload.get("text")))
            if text is None or (parts and not text):
                continue
            if parts and text.startswith(parts[-1]):
                parts.pop()
            parts.append(text)
        return "\n".join(parts) if parts else None

    @property
    def model(self) -> str | None:
        """Return the model that the latest response names, or else the request."""
        events = filter(None, (*reversed(self.responses), self.request))
        names = (event.payload.get("model") for event in events)
        return next((name for name in names if isinstance(name, str) and name), None)

    @property
    def said(self) -> str | None:
        """Return what the user was told. Some frameworks take that from a tool's argument."""
        return text_of(self.responses[-1].payload.get("answer")) or self.text

    def lacks_text(self, lacks_messages: bool) -> bool:
        """Tell whether the model may have said something that is not shown.

        In a session that lacks messages, that holds unless a response says that it is complete.
        """
        marks = [response.payload.get(INCOMPLETE) for response in self.responses]
        if self.text is not None:
            return False
        return any(mark is True for mark in marks) or (lacks_messages and False not in marks)


def exchanges_in(events: Iterable[tuple[Event, bool]]) -> list[Exchange]:
    """Group events that are in order of time. Each comes with whether its agent is top-level."""
    exchanges = []
    answered: dict[tuple[str | None, str | None], Exchange] = {}
    requests = defaultdict[tuple[str | None, str | None], list[Event]](list)
    for event, top_level in events:
        if event.event_type not in ("model_request", "model_response"):
            continue
        request_id = event.payload.get("request_id")
        named = type(request_id) in (str, int) and request_id != ""
        key = event.agent_id, str(request_id) if named else None
        if event.event_type == "model_request":
            requests[key].append(event)
        elif key in answered:
            answered[key].responses.append(event)
        else:
            # Among several waiting requests, nothing tells which one this answers.
            waiting = requests.pop(key, None) or requests.pop((event.agent_id, None), [])
            request = waiting[0] if len(waiting) == 1 else None
            exchanges.append(Exchange(request, [event], top_level))
            if named:
                answered[key] = exchanges[-1]
    return exchanges
