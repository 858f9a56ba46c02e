"""What the agent did: one reading of a session's events, for evals, the profile and the pages.

A number that was not recorded is None. Any other view gives the part that is shown, and `lacking`
says what is not; the jail skips an eval that reads such a thing. Each view is worked out when it is
first asked for.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from itertools import zip_longest
from operator import attrgetter
from typing import Any

from sandbox.sessions.model import (
    MILLISECOND,
    REPEAT,
    SESSION_USAGE,
    TIME_UNKNOWN,
    WAITED_MS,
    Event,
    Session,
    milliseconds_between,
)
from sandbox.sessions.payloads import (
    Usage,
    as_object,
    attributes_in,
    decoded,
    duration_of,
    failure_of,
    reached_token_limit,
    shows_how_it_went,
    usage_of,
)
from sandbox.sessions.unrecorded import (
    CALL_FACTS,
    EVENTS_OF_VIEW,
    SESSION_FACTS,
    UNRECORDED,
    WHOLE_VIEWS,
    facts_in,
)
from sandbox.sessions.views.agents import top_level_flags
from sandbox.sessions.views.exchanges import Exchange, exchanges_in
from sandbox.sessions.views.items import Message, ModelCall, Step, ToolCall
from sandbox.sessions.views.pairing import Pair, call_id, calls_in_responses, paired
from sandbox.sessions.views.spoken import messages_in
from sandbox.sessions.views.turns import Turn, turns_in


class Views:
    """The views of one session."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def duration_ms(self) -> float | None:
        """Return the session's length, unless it has no times or ends before it starts."""
        session = self._session
        if not session.timed or session.ended_at < session.started_at:
            return None
        return milliseconds_between(session.started_at, session.ended_at)

    @cached_property
    def active_ms(self) -> float | None:
        """Return the time inside turns, without the waits for a person between them."""
        turns = self._turns
        if "turns" in self.declared or not (turns and turns[0].is_opened):
            return None
        total = 0.0
        for turn, following in zip_longest(turns, turns[1:]):
            if not turn.has_work and len(turns) > 1 and "model_calls" not in self.declared:
                continue
            first, last, waited = turn.events[0], turn.last_event(self._session.ended_at), None
            if following:
                waited = duration_of(following.events[0].payload.get(WAITED_MS))
                last = last if waited is None else following.events[0]
            if not (self._has_time(first) and self._has_time(last)):
                return None
            inside = (duration_of(event.payload.get(WAITED_MS)) for event in turn.events[1:])
            waited = sum(filter(None, (waited, *inside)))
            total += max(0.0, milliseconds_between(first.ts, last.ts) - waited)
        return total

    @cached_property
    def declared(self) -> set[str]:
        """Return the facts that the session, or the start of one of its agents, says it lacks."""
        facts = set(self._session.unrecorded)
        for event in self._session.events:
            if event.event_type == "agent_start" and UNRECORDED in event.payload:
                facts |= facts_in(event.payload[UNRECORDED], SESSION_FACTS)
        return facts

    @property
    def unrecorded(self) -> tuple[str, ...]:
        """Return the sequences that the source does not show in full."""
        return tuple(view for view in WHOLE_VIEWS if view in self.declared)

    @property
    def lacking(self) -> set[str]:
        """Return every fact that is unrecorded, of the session or of any of its calls."""
        facts = self.declared | ({"final_reply"} if self.lacks_final_reply else set())
        facts = facts.union(*(call.unrecorded for call in self.tool_calls))
        return facts.union(*(call.unrecorded for call in self.model_calls))

    @property
    def lacks_a_failure(self) -> bool:
        """Tell whether any tool call lacks `failed`."""
        events = self._session.events
        if not any(event.event_type in EVENTS_OF_VIEW["tool_calls"] for event in events):
            return bool(self.tool_pairs)  # These are blocks of responses, which show no result.
        if not any(UNRECORDED in event.payload for event in events):
            return False
        return any("failed" in call.unrecorded for call in self.tool_calls)

    def offsets(self, events: Iterable[Event]) -> list[float | None]:
        """Return the milliseconds from the session's start to each event that has a time."""
        start = datetime.fromisoformat(self._session.started_at)
        return [
            (datetime.fromisoformat(e.ts) - start) / MILLISECOND if self._has_time(e) else None
            for e in events
        ]

    @cached_property
    def tool_pairs(self) -> list[Pair]:
        """Return the events behind `tool_calls`, in the same order."""
        return paired(self.events) or calls_in_responses(self._exchanges)

    @cached_property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        """Return every call of a tool, by any agent."""
        return tuple(map(self._tool_call, self.tool_pairs))

    @cached_property
    def model_calls(self) -> tuple[ModelCall, ...]:
        """Return every call of a model, by any agent."""
        return tuple(map(self._model_call, self._exchanges))

    @cached_property
    def messages(self) -> tuple[Message, ...]:
        """Return what was said, each once. Empty text says nothing."""
        return tuple(message for message, _ in self.message_events)

    @property
    def steps(self) -> tuple[Step, ...]:
        """Return the user's messages, the model calls and the tool calls, in order."""
        asked = [message for message in self.messages if message.role == "user"]
        return tuple(sorted([*asked, *self.model_calls, *self.tool_calls], key=attrgetter("step")))

    @property
    def model_events(self) -> list[tuple[Event | None, list[Event]]]:
        """Return the request and the responses behind each of `model_calls`, in the same order."""
        return [(exchange.request, exchange.responses) for exchange in self._exchanges]

    @property
    def message_events(self) -> list[tuple[Message, list[Event]]]:
        """Return each of `messages` with the events at which it was said."""
        numbers = self._step_numbers
        return [
            (message._replace(step=_first_known(numbers.get(id(e)) for e in events)), events)
            for message, events in self._unnumbered_messages
        ]

    @cached_property
    def _step_numbers(self) -> dict[int, int]:
        """Number the steps, by the `id` of a user's event, a model's response or a tool's pair.

        A model call stands at its first response, ahead of the tool calls that are blocks of it.
        """
        position = {id(event): number for number, event in enumerate(self.events)}
        asked = [at[0] for message, at in self._unnumbered_messages if message.role == "user"]
        answered = [exchange.responses[0] for exchange in self._exchanges]
        places = {id(event): position[id(event)] for event in (*asked, *answered)}
        places |= {id(pair): position[id(pair.place)] for pair in self.tool_pairs}
        return {key: n for n, key in enumerate(sorted(places, key=places.__getitem__), 1)}

    @cached_property
    def _unnumbered_messages(self) -> list[tuple[Message, list[Event]]]:
        return messages_in(self._session, self._flagged_events(), self._exchanges)

    @property
    def final_reply(self) -> str | None:
        """Return the top-level agent's last text in the last turn, even if it is empty."""
        return None if self.lacks_final_reply else self._last_words[0]

    @property
    def lacks_final_reply(self) -> bool:
        """Tell whether the last turn may have ended with a reply that is not shown."""
        return "final_reply" in self.declared or self._last_words[1]

    @property
    def input_tokens(self) -> int | None:
        """Return the input of all model calls, cached tokens included, if all of it is known."""
        counts = [call.input_tokens for call in self.model_calls]
        return self._total(self._stated_usage.input_tokens, counts)

    @property
    def output_tokens(self) -> int | None:
        """Return the output of all model calls, if all of it is known."""
        counts = [call.output_tokens for call in self.model_calls]
        return self._total(self._stated_usage.output_tokens, counts)

    @property
    def outcome(self) -> str | None:
        """Return the outcome in the top-level agent's last end."""
        ends = self._top_level_events("agent_end")
        outcome = ends[-1].payload.get("outcome") if ends else None
        return str(outcome) if isinstance(outcome, str | int | float) and outcome != "" else None

    @cached_property
    def attributes(self) -> dict[str, Any]:
        """Return what the sender attached to the top-level agent's starts and to the session."""
        found: dict[str, Any] = {}
        for start in self._top_level_events("agent_start"):
            found |= attributes_in(start.payload)
        return found | self._session.attributes

    @cached_property
    def events(self) -> list[Event]:
        """Return the events that count, in order of time. Ties keep the order sent."""
        return counted_events(self._session.events)

    @cached_property
    def top_level(self) -> list[bool]:
        """Say for each of `events` whether a top-level agent acted in it."""
        agent_of = self._session.agent_of
        events = ((agent_of(event), event.event_type, event.payload) for event in self.events)
        return list(top_level_flags(self._session.agent_id, events))

    @cached_property
    def _turns(self) -> list[Turn]:
        return turns_in(self._flagged_events())

    @cached_property
    def _last_words(self) -> tuple[str | None, bool]:
        """Return the last text of the last turn, and whether a later one may not be shown."""
        last = next((turn for turn in reversed(self._turns) if turn.has_work), Turn([]))
        inside = set(map(id, last.events))
        own = [e for e in self._exchanges if e.top_level and id(e.responses[-1]) in inside]
        lacks_messages = "messages" in self.declared
        for exchange in reversed(own):
            if exchange.said is not None or exchange.lacks_text(lacks_messages):
                return exchange.said, exchange.said is None
        # With every model call shown, a turn that has only an error truly had no reply.
        has_failed = any(event.event_type == "error" for event in last.events)
        is_shown = "model_calls" not in self.declared and has_failed
        return None, lacks_messages and not (own or is_shown)

    @property
    def _stated_usage(self) -> Usage:
        """Return the totals that the source states, unless a model was called after that."""
        for event in reversed(self.events):
            if event.event_type == "model_response":
                break
            if event.event_type == "agent_end" and SESSION_USAGE in event.payload:
                return usage_of(as_object(event.payload[SESSION_USAGE]))
        return Usage()

    def _total(self, stated: int | None, counts: list[int | None]) -> int | None:
        if stated is not None or not counts or None in counts or "model_calls" in self.declared:
            return stated
        return sum(filter(None, counts))

    def _flagged_events(self) -> Iterator[tuple[Event, bool]]:
        return zip(self.events, self.top_level, strict=True)

    def _top_level_events(self, event_type: str) -> list[Event]:
        return [e for e, top in self._flagged_events() if top and e.event_type == event_type]

    @cached_property
    def _exchanges(self) -> list[Exchange]:
        return exchanges_in(self._flagged_events())

    def _tool_call(self, pair: Pair) -> ToolCall:
        use, result = pair.use, pair.result
        first = use or result
        assert first
        answer = result.payload if result else {}
        failure = failure_of(answer)
        lacks = facts_in(first.payload.get(UNRECORDED), CALL_FACTS)
        lacks |= facts_in(answer.get(UNRECORDED), CALL_FACTS)
        if "failed" in lacks and shows_how_it_went(answer):
            lacks.remove("failed")
        return ToolCall(
            name=pair.name,
            id=call_id(use) or call_id(result),
            arguments=decoded(first.payload.get("input", first.payload.get("arguments"))),
            output=answer.get("output"),
            error=failure.text if failure else None,
            failed=failure is not None,
            answered=result is not None,
            duration_ms=self._duration(use, result),
            agent_id=self._session.agent_of(first),
            offset_ms=self.offsets([first])[0],
            unrecorded=tuple(sorted(lacks)),
            step=self._step_numbers[id(pair)],
        )

    def _model_call(self, exchange: Exchange) -> ModelCall:
        request, responses = exchange.request, exchange.responses
        latest_first = [response.payload for response in reversed(responses)]
        counts = zip(*map(usage_of, latest_first), strict=True)
        input_tokens, output_tokens, cached_tokens, written_tokens = map(_first_known, counts)
        stop_reason = _first_text(latest_first, "stop_reason", "finish_reason")
        return ModelCall(
            model=exchange.model,
            text=exchange.text,
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            cached_tokens=cached_tokens,
            stop_reason=stop_reason,
            cut_off=reached_token_limit(stop_reason) if stop_reason else None,
            duration_ms=self._duration(request, responses[-1]),
            agent_id=self._session.agent_of(responses[0]),
            offset_ms=self.offsets(responses[:1])[0],
            cache_write_tokens=written_tokens,
            unrecorded=("text",) if exchange.lacks_text("messages" in self.declared) else (),
            step=self._step_numbers[id(responses[0])],
        )

    def _has_time(self, event: Event) -> bool:
        return self._session.timed and not event.payload.get(TIME_UNKNOWN)

    def _duration(self, start: Event | None, end: Event | None) -> float | None:
        if end and (recorded := duration_of(end.payload.get("duration_ms"))) is not None:
            return recorded
        if start and end and self._has_time(start) and self._has_time(end):
            return milliseconds_between(start.ts, end.ts)
        return None


def counted_events(events: Iterable[Event]) -> list[Event]:
    """Leave out the events that repeat others, and sort the rest by time."""
    counted = (event for event in events if event.payload.get(REPEAT) is not True)
    return sorted(counted, key=attrgetter("ts"))


def is_recorded(value: object) -> bool:
    """Tell whether a view's value holds anything. Empty text and a count of 0 do."""
    return value is not None and value != () and value != {}


def _first_known(counts: Iterable[int | None]) -> int | None:
    return next((count for count in counts if count is not None), None)


def _first_text(payloads: list[dict[str, Any]], *keys: str) -> str | None:
    values = (payload.get(key) for payload in payloads for key in keys)
    return next((value for value in values if isinstance(value, str) and value), None)
