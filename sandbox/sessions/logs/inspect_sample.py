"""Finds what happened in one sample of an Inspect log.

Its events have every call of a model or a tool, with times and counts, but also those of the
scorers. Its messages have the conversation as it stood at the end. Both are needed.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from sandbox.sessions.entries import (
    Agent,
    Call,
    Context,
    Entry,
    ErrorEntry,
    Reply,
    ResultEntry,
)
from sandbox.sessions.fields import Fields, error_of, objects_in, time_of, word
from sandbox.sessions.logs.log_messages import entries_of, stamp
from sandbox.sessions.payloads import Usage, as_object, count_of, text_of

# The spans, and the origins of calls, that belong to the benchmark and not to the agent under test.
_NOT_THE_AGENT = frozenset("""
    scorers scorer init setup sentinel approval review environment""".split())
_DEEPEST_AGENT = 20
# What Inspect's agent tells a model that has stopped without submitting an answer.
_NUDGE = "Please proceed to the next step using your best judgement."


class _Scope(NamedTuple):
    """Where an event stands: in the work of which sub-agents, and whether in the agent's at all."""

    agents: tuple[tuple[str, str], ...] = ()  # The span's id and the name of each, outermost first.
    in_agent_span: bool = False
    is_apart: bool = False

    def inside(self, kind: str | None, span_id: str, name: str) -> "_Scope":
        if kind in _NOT_THE_AGENT:
            return self._replace(is_apart=True)
        if kind == "agent" and not (self.in_agent_span or self.agents):
            return self._replace(in_agent_span=True)  # This is the session's own agent.
        if kind == "agent" and not self.in_agent_span:  # A tool that is an agent takes its name.
            return _Scope((*self.agents[:-1], (span_id, name)), True, self.is_apart)
        if kind in ("agent", "tool") and len(self.agents) < _DEEPEST_AGENT:
            return _Scope((*self.agents, (span_id, name)), kind == "agent", self.is_apart)
        return self


def entries_of_sample(sample: Fields) -> list[Entry]:
    """Return the entries of the sample's agent. Raises BadSession if the sample is malformed."""
    events = [each for each in _scoped(sample.get("events"), _Scope()) if not each[1].is_apart]
    reading = _Sample(sample, [event for event, _ in events])
    for event, scope in events:
        if event.get("event") == "model":
            reading.add_model_call(event, scope)
        elif event.get("event") == "tool":
            reading.add_tool_call(event, scope)
    reading.finish()
    return reading.lead.entries


def _scoped(events: object, outer: _Scope) -> Iterator[tuple[Fields, _Scope]]:
    """Give each event with its scope. Older logs have steps and nested events in place of spans."""
    spans: dict[str | None, _Scope] = {}
    steps = [outer]
    for event in objects_in(events, "events"):
        kind, name = event.get("event"), word(event, "name", "agent", "function") or "agent"
        own_id = word(event, "id") or ""
        scope = spans.get(
            word(event, "parent_id" if kind == "span_begin" else "span_id"), steps[-1]
        )
        if kind == "span_begin":
            spans[own_id] = scope.inside(word(event, "type"), own_id, name)
        elif kind == "step" and event.get("action") == "begin":
            steps.append(scope.inside(word(event, "type"), own_id, name))
        elif kind == "step" and len(steps) > 1:
            steps.pop()
        elif word(event, "origin") not in _NOT_THE_AGENT:
            yield event, scope
            inner = scope.inside("tool", own_id, name) if kind == "tool" else scope
            yield from _scoped(event.get("events"), inner)


class _Sample:
    """Merges a sample's events, in their order, with its messages."""

    def __init__(self, sample: Fields, events: list[Fields]) -> None:
        self.lead = Agent("")
        self.messages = _conversation(sample)
        self._started_at = time_of(sample.get("started_at"))
        self._added = 0  # How many of the messages have been dealt with.
        self._agents: dict[tuple[str, str], Agent] = {}
        self._open_calls: dict[str | None, Agent] = {}
        self._last_reply: Reply | None = None
        self._handed_off = False  # The messages that come next retell another agent's work.
        self._run = {word(e, "id"): e for e in events if e.get("event") == "tool"}
        replies = [_reply_of(event) for event in events if event.get("event") == "model"]
        self._generated = {key for reply in replies if reply for key in self._forms_of(reply)}
        self._with_events = {*self._run, *(key for reply in replies for key in _call_ids(reply))}
        self._positions = defaultdict[str, deque[int]](deque)
        for position, message in enumerate(self.messages):
            if message.get("role") == "assistant" and message.get("source") != "input":
                for key in _keys(message):
                    self._positions[key].append(position)
        self._has_conversation = not self._generated.isdisjoint(self._positions)
        # The tools of an agent that runs outside Inspect show only in what its model is sent.
        sent = [as_object(sample.get("events_data")).get("messages")]
        sent += [event.get("input") for event in events if event.get("event") == "model"]
        self._answers = {
            word(message, "tool_call_id"): message
            for messages in (*sent, self.messages)
            for message in objects_in(messages, "input")
            if message.get("role") == "tool"
        }

    def add_model_call(self, event: Fields, scope: _Scope) -> None:
        output, message = as_object(event.get("output")), _reply_of(event)
        began = time_of(event.get("timestamp"))
        ended = time_of(event.get("completed")) or began
        if not scope.agents and not self._added:
            given = (n for n, each in enumerate(self.messages) if not _is_given(each))
            self.add_messages(next(given, len(self.messages)), self._started_at or began)
        if not message or event.get("error"):
            failure = word(event, "error") or word(output, "error") or "the model gave no response"
            self._agent(scope).entries.append(ErrorEntry("model_error", failure, ts=ended))
            return
        position = None if scope.agents else self._position_of(message)
        if position is not None:
            self.add_messages(position, began)
            self._added, self._handed_off = position + 1, False
        elif not scope.agents and self._is_aside(event, message):
            name = word(event, "role", "origin") or "helper"
            scope = _Scope((("", "helper" if name == "agent" else name),))
        entries = entries_of(message | {"role": "assistant"})
        stamp(entries, ended)
        if isinstance(reply := entries[0], Reply):
            reply.model = word(event, "model") or reply.model
            reply.stop_reason = word(_choice_of(event), "stop_reason")
            # A response from Inspect's own cache repeats the counts of the call that it stored.
            reply.usage = Usage(0, 0) if event.get("cache") == "read" else _usage(output)
            if position is not None and (text := text_of(self.messages[position].get("content"))):
                reply.texts = [text]
            if not scope.agents:
                self._last_reply = reply
        self._add(self._agent(scope), entries)

    def add_tool_call(self, event: Fields, scope: _Scope) -> None:
        call_id, name = word(event, "id"), word(event, "function")
        began, ended = time_of(event.get("timestamp")), time_of(event.get("completed"))
        agent = self._open_calls.pop(call_id, None)
        if agent is None:  # No model asked for it, or not in a form that the log shows.
            # The event may stand inside the span that was opened for it.
            is_own_span = bool(scope.agents) and scope.agents[-1][1] == name
            agent = self._agent(_Scope(scope.agents[:-1]) if is_own_span else scope)
            agent.entries.append(Call(name, call_id, event.get("arguments"), ts=began))
        self._handed_off |= bool(event.get("agent"))
        if not event.get("pending"):
            output = event.get("result")
            flags = {"error": event.get("error"), "is_error": event.get("failed")}
            agent.entries.append(
                ResultEntry(name, call_id, output, error_of(flags, output), ts=ended)
            )

    def finish(self) -> None:
        """Add the last messages. A solver may have rewritten the reply that ends them."""
        last = self.messages[-1] if self._added < len(self.messages) else {}
        text = text_of(last.get("content"))
        if self._last_reply and last.get("role") == "assistant" and text:
            self._last_reply.texts = [text]
        self.add_messages(len(self.messages), None)

    def add_messages(self, end: int, ts: str | None) -> None:
        """Add those of the messages before `end` that no event stands for."""
        for message in self.messages[self._added : end]:
            role = message.get("role")
            if role == "tool" or (role == "assistant" and self._generated & set(_keys(message))):
                continue
            if self._is_context(message):
                self.lead.entries.append(Context(source=message))
            else:
                entries = [
                    entry
                    for entry in entries_of(message)
                    if not (isinstance(entry, Call) and entry.id in self._with_events)
                ]
                stamp(entries, ts)
                self._add(self.lead, entries)
        self._added = max(self._added, end)

    def _is_context(self, message: Fields) -> bool:
        """Tell a message that the program put in, such as an example in the prompt."""
        if message.get("role") == "assistant":
            # A solver may call a model past Inspect. That model's tool calls must not be lost.
            has_own_calls = not self._with_events.issuperset(_call_ids(message))
            return message.get("source") == "input" or bool(self._generated and not has_own_calls)
        text = text_of(message.get("content")) or ""
        return self._handed_off or text.lstrip().startswith(_NUDGE)

    def _forms_of(self, reply: Fields) -> list[str]:
        """Return the keys of a reply, and of the message that it becomes if it submits an answer.

        Inspect's agent then takes the call out of the message, and writes the answer in its place.
        """
        keys, text = _keys(reply), text_of(reply.get("content"))
        for call in objects_in(reply.get("tool_calls"), "tool_calls"):
            answer = text_of(self._run.get(word(call, "id"), {}).get("result"))
            if answer and answer in as_object(call.get("arguments")).values():
                keys += [f"text {answer}", f"text {text}\n\n{answer}"]
        return keys

    def _add(self, agent: Agent, entries: list[Entry]) -> None:
        agent.entries += entries
        for call in entries:
            if not isinstance(call, Call):
                continue
            if call.id in self._run:
                self._open_calls[call.id] = agent
            elif answer := self._answers.pop(call.id, None):
                agent.entries += entries_of({"error": None} | answer)

    def _agent(self, scope: _Scope) -> Agent:
        agent = self.lead
        for key in scope.agents:
            if key not in self._agents:
                self._agents[key] = Agent(key[1])
                agent.entries.append(self._agents[key])
            agent = self._agents[key]
        return agent

    def _position_of(self, message: Fields) -> int | None:
        """Return the place of a model's reply among the messages that are still to come."""
        for key in self._forms_of(message):
            positions = self._positions[key]
            while positions and positions[0] < self._added:
                positions.popleft()
            if positions:
                return positions[0]
        return None

    def _is_aside(self, event: Fields, message: Fields) -> bool:
        """Tell a call that was no turn of the conversation, such as one for a summary."""
        if origin := word(event, "origin"):
            if origin != "agent" or event.get("utility"):
                return True
        return self._has_conversation and not message.get("tool_calls")


def _conversation(sample: Fields) -> list[Fields]:
    """Return the sample's messages, with its input as it was before any prompt template."""
    given = sample.get("input")
    messages = objects_in(sample.get("messages"), "messages")
    if not isinstance(given, str):
        return messages or [{"source": "input"} | each for each in objects_in(given, "input")]
    asked = {"role": "user", "content": given, "source": "input"}
    for position, message in enumerate(messages):
        if message.get("role") == "user" and message.get("source") == "input":
            return [*messages[:position], asked, *messages[position + 1 :]]
    return messages or [asked]


def _is_given(message: Fields) -> bool:
    return message.get("role") != "assistant" or message.get("source") == "input"


def _choice_of(event: Fields) -> Fields:
    choices = objects_in(as_object(event.get("output")).get("choices"), "output.choices")
    return choices[0] if choices and not event.get("pending") else {}


def _reply_of(event: Fields) -> Fields:
    return as_object(_choice_of(event).get("message"))


def _call_ids(message: Fields) -> list[str | None]:
    return [word(call, "id") for call in objects_in(message.get("tool_calls"), "tool_calls")]


def _keys(message: Fields) -> list[str]:
    """Return what a reply is known by: its id, and its content, as not every copy keeps the id."""
    calls = _call_ids(message)
    content = f"calls {calls}" if calls else f"text {text_of(message.get('content'))}"
    return [f"id {name}", content] if (name := word(message, "id")) else [content]


def _usage(output: Fields) -> Usage:
    """Read Inspect's counts. The stated total tells what the input and the output include."""
    usage: dict[str, Any] = as_object(output.get("usage"))
    asked, written, total, read, stored, thought = (
        count_of(usage.get(key))
        for key in (
            *("input_tokens", "output_tokens", "total_tokens"),
            *("input_tokens_cache_read", "input_tokens_cache_write", "reasoning_tokens"),
        )
    )
    if asked is None or written is None or not (asked or written or total):
        return Usage()
    cache, thought = (read or 0) + (stored or 0), thought or 0
    if total == asked + written + cache:
        asked += cache
    elif total == asked + written + thought:
        written += thought
    elif total == asked + written + cache + thought:
        asked, written = asked + cache, written + thought
    elif total != asked + written or cache > asked:
        asked += cache
    return Usage(asked, written, read, stored)
