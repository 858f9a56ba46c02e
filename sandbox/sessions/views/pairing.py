"""Finds the events of each tool call: a `tool_use`, and the result that belongs to it."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sandbox.sessions.model import TIME_UNKNOWN, Event
from sandbox.sessions.unrecorded import UNRECORDED
from sandbox.sessions.views.exchanges import Exchange


@dataclass(eq=False)
class Pair:
    """The one or two events of a tool call."""

    use: Event | None
    result: Event | None = None
    asked_in: Event | None = None  # The model's response, if the call is only a block of it.

    @property
    def name(self) -> str | None:
        """Return the name of the tool, if either event gives it."""
        return tool_name(self.use) or tool_name(self.result)

    @property
    def place(self) -> Event:
        """Return the event of the session at which the call stands."""
        event = self.asked_in or self.use or self.result
        assert event
        return event


def tool_name(event: Event | None) -> str | None:
    """Return the name of the tool that an event speaks of."""
    return _label(event, "tool_name")


def call_id(event: Event | None) -> str | None:
    """Return the id of the call that an event speaks of, as text."""
    return _label(event, "tool_call_id")


def _label(event: Event | None, key: str) -> str | None:
    value = event.payload.get(key) if event else None
    return str(value) if type(value) in (str, int) and value != "" else None


def paired(events: Iterable[Event]) -> list[Pair]:
    """Return the calls among events that are in order of time.

    A result answers the earliest waiting call that has its id, or its name where either lacks an
    id. A call of the same agent comes first, because agents that run side by side reuse ids.
    """
    pairs = []
    waiting: defaultdict[Any, deque[Pair]] = defaultdict(deque)
    unanswered: set[Pair] = set()

    def earliest(key: Any) -> Pair | None:
        queue = waiting.get(key)
        while queue and queue[0].result:
            queue.popleft()
        return queue[0] if queue else None

    for event in events:
        if event.event_type not in ("tool_use", "tool_result"):
            continue
        name, identity = tool_name(event), call_id(event)
        if event.event_type == "tool_use":
            pairs.append(pair := Pair(event))
            unanswered.add(pair)
            for key in ("name", name), ("id", identity) if identity else ("no id", name):
                waiting[key].append(pair)
                waiting[key, event.agent_id].append(pair)
            continue
        keys = [("id", identity), ("no id", name)] if identity else [("name", name)]
        found = (earliest(each) for key in keys for each in ((key, event.agent_id), key))
        answered = next(filter(None, found), None)
        if not (answered or name or identity) and len(unanswered) == 1:
            answered = unanswered.pop()
        if answered:
            answered.result = event
            unanswered.discard(answered)
        else:
            pairs.append(Pair(None, event))
    return pairs


def calls_in_responses(exchanges: Iterable[Exchange]) -> list[Pair]:
    """Return the calls that models asked for, in a session that has no events of tools."""
    pairs = []
    for exchange in exchanges:
        seen = set()  # The responses to one request may repeat each other.
        for response in exchange.responses:
            for use in _tool_uses_in(response):
                if call_id(use) is None or call_id(use) not in seen:
                    seen.add(call_id(use))
                    pairs.append(Pair(use, asked_in=response))
    return pairs


def _tool_uses_in(response: Event) -> Iterator[Event]:
    """Give a `tool_use` for each tool block of a response. What came of it is not shown."""
    payload = response.payload
    if not (isinstance(payload.get("content"), list) or payload.get("tool_calls")):
        return
    # Most sessions never need the parser of providers' messages, so it is loaded only here.
    from sandbox.sessions.messages.plain import message_in

    blocks = {key: payload.get(key) for key in ("content", "tool_calls")}
    message = message_in(blocks | {"role": "assistant"})
    for request in message["requests"] if message else ():
        use = {
            "tool_name": request["name"],
            "tool_call_id": request["id"],
            "input": request["arguments"],
            TIME_UNKNOWN: payload.get(TIME_UNKNOWN),
            UNRECORDED: ["failed", "output"],
        }
        yield response._replace(event_type="tool_use", payload=use)
