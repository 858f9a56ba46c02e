"""Writes what a reader found as the events that docs/sessions.md lists."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from sandbox.sessions.fields import ERROR_CHARACTERS
from sandbox.sessions.model import (
    INCOMPLETE,
    OUTER_TASK,
    PLACEHOLDER_TIME,
    SESSION_USAGE,
    TASK,
    TIME_UNKNOWN,
    WAITED_MS,
    Event,
    Session,
    milliseconds_between,
)
from sandbox.sessions.parse import check_nesting, identifier
from sandbox.sessions.payloads import Usage, failure_of, shows_how_it_went
from sandbox.sessions.unrecorded import CALL_FACTS, UNRECORDED


@dataclass(frozen=True)
class Occurrence:
    """When something happened, who did it, and what else the source said about it."""

    ts: str | None = None  # as `time_text` writes it, or None if it was not recorded
    agent_id: str | None = None  # None for the session's own agent
    source: dict[str, Any] | None = None  # kept in the payload, where no view reads it
    task: Hashable = None  # It stands for one start of a sub-agent, with all that follows from it.
    outer_task: Hashable = None  # On a start, it stands for the task of the agent that made it.


class Transcript:
    """The events of one session, added in the order in which they happened.

    A step without a time takes that of the step before it, and is marked so that no duration is
    worked out from it. If no step has a time, the whole session is marked.
    """

    def __init__(self, *, has_started: bool = False) -> None:
        """With `has_started`, this goes on from a transcript in which the agent has started."""
        self._events: list[tuple[Occurrence, str, dict[str, Any]]] = []
        self._started = has_started
        self._lacks: set[str] = set()
        self._advice: dict[str, str] = {}

    def lacks(self, *facts: str, how: str | None = None) -> None:
        """State that the source does not show these facts of the session, and what would."""
        self._lacks.update(facts)
        self.advise(*facts, how=how)

    @property
    def lacking(self) -> dict[str, str | None]:
        """Return the facts that have been stated as lacking, each with its advice."""
        return {fact: self._advice.get(fact) for fact in self._lacks}

    def advise(self, *facts: str, how: str | None) -> None:
        """Say in a sentence how to record these facts. The first advice on a fact stays."""
        if how:
            self._advice = dict.fromkeys(facts, how) | self._advice

    def start(
        self, step: Occurrence, goal: str | None = None, parent_id: str | None = None
    ) -> None:
        """Record that an agent began. A sub-agent has a `parent_id`, which must not be empty."""
        self._started = self._started or parent_id is None
        self._add(step, "agent_start", goal=goal, parent_id=parent_id)

    def user_said(self, step: Occurrence, text: str | None, waited_ms: float | None = None) -> None:
        """Record a message of the user's. It starts the top-level agent if nothing else has.

        `waited_ms` is the time since the turn before ended, if that was after its last event.
        """
        if self._started:
            self._add(step, "human_input", response=text, **{WAITED_MS: waited_ms})
        else:
            self.start(step, goal=text)

    def turn_began(self, step: Occurrence, waited_ms: float | None = None) -> None:
        """Record the beginning of a turn that shows no message of the user's."""
        self._add(step, "turn_start", **{WAITED_MS: waited_ms})

    def agent_said(self, step: Occurrence, text: str) -> None:
        """Record a message of the agent's whose model call is not shown."""
        self._add(step, "agent_message", content=text)

    def model_call(
        self,
        step: Occurrence,
        *,
        text: str | None,
        model: str | None = None,
        usage: Usage | None = None,
        stop_reason: str | None = None,
        requested_at: str | None = None,
        ended_at: str | None = None,
        incomplete: bool = False,
        answer: str | None = None,
    ) -> None:
        """Record one whole call of a model. The step's time is that of its response.

        A response that was streamed may have `ended_at` a later time.
        It is `incomplete` if the model may have said something that the source does not show.
        `answer` is what the agent told the user after it, if that is not the model's text.
        """
        self._add(replace(step, ts=requested_at, source=None), "model_request", model=model)
        self._add(
            step,
            "model_response",
            model=model,
            content=text,
            answer=answer,
            **(usage or Usage())._asdict(),
            stop_reason=stop_reason,
            duration_ms=_duration(requested_at, ended_at or step.ts),
            **{INCOMPLETE: incomplete if text is None or incomplete else None},
        )

    def tool_use(
        self,
        step: Occurrence,
        name: str | None,
        call_id: str | None,
        arguments: Any,
        unrecorded: Iterable[str] = (),
    ) -> None:
        """Record that a tool was called, and which facts of the call the source does not show."""
        fields = {"tool_name": name, "tool_call_id": call_id, "input": arguments}
        self._add(step, "tool_use", **fields, **{UNRECORDED: sorted(unrecorded) or None})

    def tool_result(
        self,
        step: Occurrence,
        name: str | None,
        call_id: str | None,
        output: Any,
        *,
        error: str | None = None,
        duration_ms: float | None = None,
        unrecorded: Iterable[str] = (),
    ) -> None:
        """Record a tool's answer. It failed if `error` has text, or if its output says so."""
        result = {"output": output, "error": error}
        check_nesting([result])
        # Portable evals look for failures under `error` alone.
        if not error and (failure := failure_of(result)):
            error = failure.text[:ERROR_CHARACTERS]
        lacks = set(unrecorded)
        if "failed" in lacks and shows_how_it_went(result):
            lacks.remove("failed")
        self._add(
            step,
            "tool_result",
            tool_name=name,
            tool_call_id=call_id,
            output=output,
            error=error,
            duration_ms=duration_ms,
            **{UNRECORDED: sorted(lacks) or None},
        )

    def error(self, step: Occurrence, error_type: str | None, message: str | None) -> None:
        """Record a failure that is not a tool's, such as a model's provider refusing a call."""
        self._add(step, "error", error_type=error_type, message=message)

    def end(
        self, step: Occurrence, outcome: str | None = None, totals: Usage | None = None
    ) -> None:
        """Record that an agent ended, with the outcome and totals that the source states."""
        usage = totals._asdict() if totals else None
        self._add(step, "agent_end", outcome=outcome, **{SESSION_USAGE: usage})

    def session(
        self,
        session_id: object,
        agent_id: object = "",
        environment: object = "",
        attributes: dict[str, Any] | None = None,
    ) -> Session:
        """Return the session so far, ordered by time. Raises BadSession past a session's limits."""
        agent = identifier(agent_id, "agent_id", required=False)
        known = [step.ts for step, _, _ in self._events if step.ts]
        ts = known[0] if known else PLACEHOLDER_TIME
        events = []
        tasks = self._task_numbers()
        for step, event_type, payload in self._events:
            ts = step.ts or ts
            if step.task in tasks:
                marks = {TASK: tasks[step.task]}
                if step.outer_task in tasks:
                    marks[OUTER_TASK] = tasks[step.outer_task]
                payload = payload | {"source": (step.source or {}) | marks}
            if known and not step.ts:
                payload = payload | {TIME_UNKNOWN: True}
            actor = identifier(step.agent_id, "agent_id", required=False) or agent
            events.append(Event(0, ts, event_type, payload, None if actor == agent else actor))
        events.sort(key=lambda event: event.ts)
        check_nesting([attributes or {}, *(event.payload for event in events)])
        return Session(
            identifier(session_id, "session_id"),
            agent,
            identifier(environment, "environment", required=False),
            min(known, default=PLACEHOLDER_TIME),
            max(known, default=PLACEHOLDER_TIME),
            [Event(number, *event[1:]) for number, event in enumerate(events, 1)],
            attributes or {},
            timed=bool(known),
            unrecorded=tuple(sorted(self._lacks)),
            how_to_record=self._needed_advice(),
        )

    def _task_numbers(self) -> dict[Hashable, int]:
        """Number the sub-agents' tasks, unless the agents' names are enough to tell them apart."""
        edges = [
            (step, event_type)
            for step, event_type, _ in self._events
            if step.task is not None and event_type in ("agent_start", "agent_end")
        ]
        at_work = Counter[str | None]()
        for step, event_type in sorted(edges, key=lambda edge: edge[0].ts or ""):
            at_work[step.agent_id] += 1 if event_type == "agent_start" else -1
            if at_work[step.agent_id] > 1:
                tasks = dict.fromkeys(each.task for each, _ in edges)
                return {task: number for number, task in enumerate(tasks, 1)}
        return {}

    def _needed_advice(self) -> dict[str, str]:
        """Leave out the advice on facts of tool calls that no call lacks."""
        lacked = {fact for _, _, payload in self._events for fact in payload.get(UNRECORDED, ())}
        advice = sorted(self._advice.items())
        return {fact: how for fact, how in advice if fact in lacked or fact not in CALL_FACTS}

    def _add(self, step: Occurrence, event_type: str, **fields: Any) -> None:
        payload = {name: value for name, value in fields.items() if value is not None}
        if step.source:
            payload["source"] = step.source
        self._events.append((step, event_type, payload))


def _duration(start: str | None, end: str | None) -> float | None:
    return milliseconds_between(start, end) if start and end and start <= end else None
