"""The views in one sequence, as a person reads a session. Every event is in exactly one passage."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Literal

from sandbox.sessions.model import OUTER_TASK, TASK, TIME_UNKNOWN, WAITED_MS, Event, Session
from sandbox.sessions.payloads import FAILED_STATUSES, as_object, decoded, text_of
from sandbox.sessions.unrecorded import HOW_TO_RECORD, UNRECORDED
from sandbox.sessions.views.items import ModelCall, ToolCall
from sandbox.sessions.views.pairing import Pair
from sandbox.sessions.views.views import Views

type PassageKind = Literal[
    "user", "assistant", "model", "tool", "start", "end", "error", "wait", "event"
]
type Role = Literal["text", "arguments", "result", "error", "data"]

DEEPEST = 6  # Sub-agents that lie deeper are shown at this depth.

_OF_A_CALL = ("tool_name", "tool_call_id", "duration_ms", "input", "arguments", "output", "error")
# For the events that no view has: their kind of passage, and the keys of its name and of its text.
_OTHERS: dict[str, tuple[PassageKind, str, str]] = {
    "agent_start": ("start", "", "goal"),
    "turn_start": ("start", "", ""),
    "agent_end": ("end", "outcome", "summary"),
    "error": ("error", "error_type", "message"),
    "agent_message": ("assistant", "", "content"),
    "human_wait": ("wait", "", "prompt"),
}


@dataclass(frozen=True)
class Passage:
    """A message, a call or any other event. It stands where the first of its `events` does.

    `step` is its number in `session.steps`, or None if it is no step, as a start or an end is not.
    `within` has a number for each run of a sub-agent that it lies in, the outermost first.
    `unrecorded` names what the source does not show of it: its `text`, or facts of a tool call.
    """

    kind: PassageKind
    events: Sequence[Event]
    name: str | None = None
    parts: Sequence[tuple[Role, Any]] = ()
    failed: bool = False
    call: ToolCall | ModelCall | None = None
    agent_id: str = ""
    offset_ms: float | None = None
    within: tuple[int, ...] = ()
    unrecorded: tuple[str, ...] = ()
    step: int | None = None


def passages_of(session: Session, views: Views) -> list[Passage]:
    """Return the passages in order of time, but keep sub-agents that ran side by side apart."""
    of_views, real = list(_passages_of_views(views)), set(map(id, views.events))
    anchored = {id(passage.events[0]): passage for passage in of_views}
    taken = {id(event) for passage in of_views for event in passage.events}
    # A call that is only a block of a model's response has an event that was made from that one.
    in_responses = defaultdict[tuple[int | str, str], list[Passage]](list)
    for call in of_views:
        if id(call.events[0]) not in real:
            in_responses[call.events[0].id, call.events[0].ts].append(call)
    passages, last_said = [], ""
    places = zip(views.events, views.offsets(views.events), _nesting(session, views), strict=True)
    for event, offset_ms, within in places:
        here = []
        if passage := anchored.get(id(event)):
            here.append(passage)
            if passage.kind == "assistant":
                last_said = passage.parts[-1][1]
        elif "messages" in views.declared and _is_wordless_request(event, within):
            here.append(Passage("user", [event], unrecorded=("text",)))
        elif id(event) not in taken:
            here.append(_other_passage(event, last_said))
        if event.event_type == "model_response":
            here += in_responses.pop((event.id, event.ts), [])
        agent_id = session.agent_of(event)
        passages += [
            replace(s, agent_id=agent_id, offset_ms=offset_ms, within=within) for s in here
        ]
    return list(_untangled(passages, 0))


def raw_passages(session: Session, views: Views, passages: Sequence[Passage]) -> list[Passage]:
    """Return a passage for each event. The event that tells of a passage's failure is marked."""
    failures = {id(passage.events[-1]) for passage in passages if passage.failed}
    return [
        Passage(
            "event",
            [event],
            event.event_type,
            [("data", event.payload)],
            id(event) in failures,
            agent_id=session.agent_of(event),
            offset_ms=offset_ms,
        )
        for event, offset_ms in zip(views.events, views.offsets(views.events), strict=True)
    ]


def _is_wordless_request(event: Event, within: tuple[int, ...]) -> bool:
    """Tell whether the user's words would stand in this event, had they been recorded."""
    if event.event_type in ("human_input", "turn_start"):
        return not text_of(event.payload.get("response"))
    is_own_start = event.event_type == "agent_start" and event.agent_id is None and not within
    return is_own_start and not text_of(event.payload.get("goal"))


def _passages_of_views(views: Views) -> Iterator[Passage]:
    for message, events in views.message_events:
        if message.role == "user":
            yield Passage("user", events, parts=[("text", message.text)], step=message.step)
    for call, (request, responses) in zip(views.model_calls, views.model_events, strict=True):
        events = [*responses, request] if request else responses
        passage = Passage("model", events, call.model, call=call, step=call.step)
        # Some frameworks take the agent's answer from a tool's argument, and not from the text.
        said = call.text, text_of(responses[-1].payload.get("answer"))
        if texts := [text for text in dict.fromkeys(said) if text]:
            yield replace(passage, kind="assistant", parts=[("text", text) for text in texts])
        else:
            yield replace(passage, unrecorded=call.unrecorded)
    for tool, pair in zip(views.tool_calls, views.tool_pairs, strict=True):
        events = [event for event in (pair.use, pair.result) if event]
        parts = list(_tool_parts(tool, pair))
        yield Passage(
            "tool",
            events,
            tool.name,
            parts,
            tool.failed,
            tool,
            unrecorded=tool.unrecorded,
            step=tool.step,
        )


def _tool_parts(call: ToolCall, pair: Pair) -> Iterator[tuple[Role, Any]]:
    if call.arguments is not None:
        yield "arguments", call.arguments
    elif rest := _other_fields(pair.use, *_OF_A_CALL):
        yield "data", rest
    if call.output is not None and not _is_only_the_error(call):
        yield "result", decoded(call.output)
    if call.error:
        yield "error", decoded(call.error)
    elif call.output is None and (rest := _other_fields(pair.result, *_OF_A_CALL)):
        yield "data", rest


def _is_only_the_error(call: ToolCall) -> bool:
    blocks = call.output if isinstance(call.output, list) else [call.output]
    return call.failed and None not in map(text_of, blocks) and text_of(blocks) == call.error


def _other_fields(event: Event | None, *shown: str) -> dict[str, Any]:
    """Return what else an event has, since a sender may use keys that no view knows."""
    left_out = "source", TIME_UNKNOWN, WAITED_MS, UNRECORDED, HOW_TO_RECORD, *shown
    return {key: v for key, v in event.payload.items() if key not in left_out} if event else {}


def _other_passage(event: Event, last_said: str) -> Passage:
    rest = _other_fields(event)
    if event.event_type not in _OTHERS:
        return Passage("event", [event], event.event_type, [("data", rest)] if rest else [])
    kind, name_key, text_key = _OTHERS[event.event_type]
    given = event.payload.get(name_key) if name_key else None
    name = str(given) if isinstance(given, str | int | float) and given != "" else None
    parts: list[tuple[Role, Any]] = []
    text = text_of(event.payload.get(text_key))
    # Many agents sum up with their last reply, which stands just above.
    if text and not (kind == "end" and last_said.strip().startswith(text.strip())):
        parts.append(("error" if kind == "error" else "text", text))
    if kind == "error":
        shown = {name_key if name else None, text_key if text else None}
        if rest := {key: value for key, value in rest.items() if key not in shown}:
            parts.append(("data", rest))
    failed = kind == "error" or (kind == "end" and (name or "").lower() in FAILED_STATUSES)
    return Passage(kind, [event], name, parts, failed)


def _nesting(session: Session, views: Views) -> Iterator[tuple[int, ...]]:
    """Give for each event the runs of sub-agents that it lies in. A run's number is its place.

    Runs of one sub-agent that overlap are told apart by the task that a reader has noted. Without
    that, nothing says whose an event is, so they share a number and stay in order of time.
    """
    running = defaultdict[str, list[tuple[int, ...]]](list)
    latest: dict[str, tuple[int, ...]] = {}
    of_task: dict[tuple[str, int | None], tuple[int, ...]] = {}
    for place, (event, top_level) in enumerate(zip(views.events, views.top_level, strict=True)):
        if top_level:
            yield ()
            continue
        agent, task = session.agent_of(event), _noted(event, TASK)
        runs = running[agent]
        if event.event_type == "agent_start":
            parent = str(event.payload.get("parent_id"))
            # Siblings may share their parent's name, so one of the same name is no parent.
            outer = running[parent][-1] if running.get(parent) and parent != agent else ()
            outer = of_task.get((parent, _noted(event, OUTER_TASK)), outer)[: DEEPEST - 1]
            is_shared = task is None and runs and runs[-1][:-1] == outer
            runs.append(runs[-1] if is_shared else (*outer, place))
            if task is not None:
                of_task[agent, task] = runs[-1]
        latest[agent] = runs[-1] if runs else latest.get(agent, (place,))
        yield (own := of_task.get((agent, task), latest[agent]))
        if event.event_type == "agent_end" and runs:
            runs.pop(runs.index(own) if task is not None and own in runs else -1)


def _noted(event: Event, key: str) -> int | None:
    number = as_object(event.payload.get("source")).get(key)
    return number if isinstance(number, int) else None


def _untangled(passages: list[Passage], depth: int) -> Iterator[Passage]:
    """Gather each sub-agent's passages, without moving any past a passage of its parent's."""
    for is_deeper, adjacent in groupby(passages, lambda passage: len(passage.within) > depth):
        if not is_deeper:
            yield from adjacent
            continue
        by_run = defaultdict[int, list[Passage]](list)
        for passage in adjacent:
            by_run[passage.within[depth]].append(passage)
        for own in by_run.values():
            yield from _untangled(own, depth + 1)
