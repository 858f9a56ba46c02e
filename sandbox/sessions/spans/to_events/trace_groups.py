"""Writes one group of a session's traces, which is most often one turn, as events."""

from collections import defaultdict
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sandbox.sessions.model import Session
from sandbox.sessions.payloads import Usage
from sandbox.sessions.spans.outermost_spans import (
    attributes_of,
    deciding_spans,
    give_answer,
    outcome_of,
)
from sandbox.sessions.spans.records.record import Record
from sandbox.sessions.spans.span import time_of
from sandbox.sessions.spans.to_events.conversation import Conversation, Opening
from sandbox.sessions.spans.to_events.gaps import Gaps, Replies
from sandbox.sessions.spans.to_events.history import UserMessages
from sandbox.sessions.spans.to_events.model_calls import model_calls_in, usage_of_call, was_refused
from sandbox.sessions.spans.to_events.reply_times import ReplyTimes
from sandbox.sessions.spans.to_events.tool_calls import ToolCall, tool_calls_in
from sandbox.sessions.spans.trace import Node, Trace
from sandbox.sessions.transcript import Occurrence, Transcript

# At one moment, work that began earlier finishes first. Then an agent starts, acts, and ends last.
_FINISHES, _STARTS, _ACTS, _ENDS = range(4)


@dataclass
class EarlierGroups:
    """What the groups so far have shown, and the next one goes on from."""

    session_id: str
    agent: str
    has_begun: bool = False
    conversation: Conversation = field(default_factory=Conversation)
    replies: Replies = field(default_factory=Replies)
    system_prompts: set[str] = field(default_factory=set)


def copied[T](memory: T) -> T:
    """Return a copy of `EarlierGroups`, or of a part of it, that can be added to on its own."""
    other = copy(memory)
    for name, value in vars(memory).items():
        is_part = isinstance(value, Conversation | Replies | UserMessages)
        setattr(other, name, copied(value) if is_part else copy(value))
    return other


@dataclass(frozen=True)
class WrittenGroup:
    """A group as a session of its own, with what the whole session needs to know of it."""

    session: Session
    has_models: bool
    shows_tools: bool
    totals: Usage
    states_totals: bool
    # The session's end, if this is its last group. It is None while the turn is open.
    end: Occurrence | None
    outcome: str | None


class GroupWriter:
    """Collects the steps with their times, and then writes them in that order."""

    def __init__(self, traces: list[Trace], earlier: EarlierGroups) -> None:
        self._earlier = earlier
        self._found = model_calls_in(traces)
        self._calls = defaultdict[str, list[Node]](list)
        for call in self._found.calls:
            self._calls[call.record.trace_id].append(call)
        # A trace that only repeats a call which another library recorded is no turn.
        self._traces = [t for t in traces if self._calls[t.trace_id] or not _is_only_calls(t)]
        self._traces = self._traces or traces
        self._agent = earlier.agent
        self._transcript = Transcript(has_started=earlier.has_begun)
        self._task_of_call: dict[tuple[str, str], Node | None] = {}  # by the ids of its span
        self._steps: list[tuple[int, int, Callable[[], None]]] = []
        self._system_prompts = earlier.system_prompts
        # A tool that calls a model is a sub-agent, even if no span gives that agent a name.
        self._unnamed_agents = {
            call.tool: call.tool.record.tool_name or "tool"
            for call in self._found.calls
            if call.tool and call.agent == call.tool.agent and call.record.kind != "embedding"
        }

    def written(self) -> WrittenGroup:
        """Write the traces, which are in order, and add what they show to the earlier groups."""
        earlier = self._earlier
        conversation = earlier.conversation = earlier.conversation.continued()
        for trace in self._traces:
            give_answer(trace, self._calls[trace.trace_id])
            conversation.add(trace, self._calls[trace.trace_id])
        tools = tool_calls_in(self._traces, self._found.calls)
        gaps = Gaps(self._traces, self._found.calls, tools, earlier.replies)
        openings = filter(None, (opening.time for opening in conversation.openings))
        replied = ReplyTimes(self._found.calls, tools, openings)
        self._add_conversation(conversation, gaps)
        for trace in self._traces:
            self._add_agents(trace, self._calls[trace.trace_id])
            for call in self._calls[trace.trace_id]:
                self._add_model_call(call, replied.of(call.record), gaps)
            self._add_failure(trace, self._calls[trace.trace_id])
        self._add_tools(tools, replied, gaps)
        for _, _, write in sorted(self._steps, key=lambda step: step[:2]):
            write()
        earlier.has_begun = True
        records = (node.record for trace in self._traces for node in trace.nodes)
        environment = next(filter(None, (record.environment for record in records)), "")
        attributes = attributes_of(self._traces)
        is_whole = self._found.has_sums or "model_calls" not in self._transcript.lacking
        return WrittenGroup(
            self._transcript.session(earlier.session_id, self._agent, environment, attributes),
            any(call.record.kind != "embedding" for call in self._found.calls),
            bool(tools) or any(node.has_tool_spans for t in self._traces for node in t.nodes),
            self._found.totals() if is_whole else Usage(),
            self._found.has_sums,
            *self._end(),
        )

    def _at(self, time: int | None, rank: int, write: Callable[..., None], *args: Any) -> None:
        self._steps.append((time or 0, rank, partial(write, *args)))

    def _actor(self, node: Node) -> str | None:
        if node.tool in self._unnamed_agents and node.tool and node.agent == node.tool.agent:
            return self._unnamed_agents[node.tool]
        return node.agent

    def _act_of(self, node: Node, time: int | None, source: Any = None) -> Occurrence:
        """Return an occurrence in a call's span, with the agent and the task that made the call."""
        task = self._task_of_call.get((node.record.trace_id, node.record.span_id))
        return Occurrence(time_of(time), self._actor(node), source, task)

    def _find_tasks(self, trace: Trace, beginnings: set[Node]) -> dict[Node | None, Node | None]:
        """Return for each span the nearest of `beginnings`, which is itself or lies above it."""
        task_of: dict[Node | None, Node | None] = {None: None}
        for node in trace.nodes:
            task_of[node] = node if node in beginnings else task_of[node.parent]
            # A tool that stands for a sub-agent is itself called from outside that sub-agent.
            caller = node.parent if node in self._unnamed_agents else node
            self._task_of_call[node.record.trace_id, node.record.span_id] = task_of[caller]
        return task_of

    def _add_conversation(self, conversation: Conversation, gaps: Gaps) -> None:
        first = self._traces[0]
        openings = conversation.openings
        for each in openings if self._earlier.has_begun else self._start(openings):
            self._add_opening(each)
        said = [message for each in conversation.openings for message in each.said]
        skips_turns = first.session_id != first.trace_id and any(
            message.earlier and message.role == "assistant" for message in said
        )
        gaps.declare(self._transcript, hears_user=conversation.hears_user, skips_turns=skips_turns)
        if not conversation.knows_turns:
            self._transcript.lacks("turns")

    def _start(self, openings: list[Opening]) -> list[Opening]:
        """Start the session with the user's first message, and return what else was said."""
        opening, *others = openings
        if not opening.said and others and others[0].time == opening.time:
            opening, *others = others
        first = self._traces[0]
        step = Occurrence(
            time_of(first.start), source=(first.root or first.nodes[0].record).source()
        )
        self._transcript.start(step, opening.said[0].text if opening.said else None)
        return [Opening(opening.time, opening.said[1:]), *others] if opening.said[1:] else others

    def _add_opening(self, opening: Opening) -> None:
        transcript, time, waited_ms = self._transcript, opening.time, opening.waited_ms
        step = Occurrence(time_of(time))
        if not opening.said:
            self._at(time, _STARTS, transcript.turn_began, step, waited_ms)
        for role, text, _ in opening.said:
            if role == "user":
                self._at(time, _STARTS, transcript.user_said, step, text, waited_ms)
                waited_ms = None
            else:
                self._at(time, _STARTS, transcript.agent_said, step, text)

    def _add_agents(self, trace: Trace, calls: list[Node]) -> None:
        """Add the starts and ends of sub-agents, and of agents that the session was handed to."""
        others = [
            node
            for node in trace.nodes
            if node in self._unnamed_agents
            or (node.begins_agent and (node.outer_agent or node.agent != self._agent))
        ]
        if not others:
            return
        task_of = self._find_tasks(trace, set(others))
        # An agent's goal is the last message of the user's in its first model call.
        goals = {
            self._task_of_call[trace.trace_id, call.record.span_id]: message["text"]
            for call in reversed(calls)
            for message in call.record.history
            if message["role"] == "user" and message["text"]
        }
        for node in others:
            name, parent = node.agent, node.outer_agent
            if node in self._unnamed_agents:
                name, parent = self._unnamed_agents[node], node.agent or self._agent or "agent"
            elif not (parent or node.is_top_level):
                parent = self._agent or "agent"
            time = time_of(node.record.start or node.record.end)
            step = Occurrence(time, name, node.record.source(), node, task_of[node.parent])
            goal = goals.get(node) if parent else None
            self._at(node.record.order[0], _STARTS, self._transcript.start, step, goal, parent)
        for node in reversed(others):
            name = self._unnamed_agents.get(node, node.agent)
            step = Occurrence(time_of(node.record.end), name, task=node)
            outcome = outcome_of([node.record])
            self._at(node.record.order[1], _ENDS, self._transcript.end, step, outcome)

    def _add_failure(self, trace: Trace, calls: list[Node]) -> None:
        failed = [record for record in deciding_spans(trace) if record.status == "error"]
        # A failed model call or tool has its own event, and a model's failure is often passed up.
        told = {call.record.error for call in calls if call.record.status == "error"}
        if failed and failed[0].kind not in ("model", "tool") and failed[0].error not in told:
            self._add_error(failed[0], Occurrence(time_of(failed[0].end), None, failed[0].source()))

    def _add_error(self, record: Record, step: Occurrence) -> None:
        end, write = record.order[1], self._transcript.error
        self._at(end, _rank(record, end), write, step, record.error_type, record.error)

    def _add_model_call(self, call: Node, replied_at: int | None, gaps: Gaps) -> None:
        record = call.record
        if not was_refused(record):
            is_spoken = record.reply is not None and "aside" not in record.traits
            write = partial(
                self._transcript.model_call,
                self._act_of(call, replied_at, self._source_of_call(record)),
                text=record.reply["text"] if record.reply and is_spoken else None,
                model=record.model,
                usage=usage_of_call(record),
                stop_reason=record.stop_reason,
                requested_at=time_of(record.start),
                ended_at=time_of(record.end),
                incomplete=not gaps.shows_text(record),
                answer=record.answer,
            )
            time = replied_at or record.order[1]
            self._at(time, _rank(record, time), write)
        if record.status == "error" and record.kind == "model":
            self._add_error(record, self._act_of(call, record.end, record.source()))

    def _source_of_call(self, record: Record) -> dict[str, Any]:
        """Return the span's source, with its system prompt if no call has had that one yet."""
        source = record.source()
        prompts = (each["text"] for each in record.history if each["role"] == "system")
        prompt = "\n".join(filter(None, prompts))
        if prompt and prompt not in self._system_prompts:
            self._system_prompts.add(prompt)
            source["system_prompt"] = prompt
        return source

    def _add_tools(self, calls: list[ToolCall], replied: ReplyTimes, gaps: Gaps) -> None:
        busy_until = defaultdict[str | None, int](int)
        for call in sorted(calls, key=lambda call: call.node.record.order[:2]):
            name, call_id, span = call.name, call.id, call.span
            if span:
                start, end = span.order[:2]
                # Without an id, calls of one tool that overlap could be given each other's results.
                if not call_id and start < busy_until[name]:
                    call_id = span.span_id
                busy_until[name] = max(busy_until[name], end)
                step = self._act_of(call.node, span.start, span.source())
            else:
                asked_at = replied.of(call.node.record)
                start = end = asked_at or call.node.record.order[1]
                step = self._act_of(call.node, asked_at)
            timed_by = span or call.node.record
            lacks = gaps.of_tool(call)
            write = partial(self._transcript.tool_use, unrecorded=lacks & {"arguments"})
            self._at(start, _rank(timed_by, start), write, step, name, call_id, call.arguments)
            if call.is_answered:
                step = self._act_of(call.node, span.end if span else None)
                lacks.discard("arguments")
                write = partial(self._transcript.tool_result, error=call.error, unrecorded=lacks)
                self._at(end, _rank(timed_by, end), write, step, name, call_id, call.output)

    def _end(self) -> tuple[Occurrence | None, str | None]:
        """Return the end and the outcome of the last turn, unless that is still under way."""
        last = next(
            (trace for trace in reversed(self._traces) if trace.outermost_work), self._traces[-1]
        )
        if (last.end or 0) < (self._traces[-1].start or 0):
            last = self._traces[-1]
        if not (deciding := deciding_spans(last)):
            return None, None
        end = max(trace.end or 0 for trace in self._traces) or None
        return Occurrence(time_of(end), source=deciding[0].source()), outcome_of(deciding)


def _rank(record: Record, time: int) -> int:
    """Rank something that happened in a span among all else that happened at that time."""
    return _FINISHES if record.order[0] < time else _ACTS


def _is_only_calls(trace: Trace) -> bool:
    return all(node.record.kind in ("model", "other") for node in trace.nodes) and not any(
        "prompt" in node.record.traits and node.record.parent_id is None for node in trace.nodes
    )
