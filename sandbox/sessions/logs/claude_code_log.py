"""Holds the lines of one Claude Code session, and says what is missing among them."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sandbox.sessions.entries import (
    Agent,
    Call,
    Context,
    Entry,
    Gap,
    LostLine,
    Reply,
    ResultEntry,
    Said,
    entries_within,
)
from sandbox.sessions.fields import Fields, time_of, word
from sandbox.sessions.logs.claude_code_agents import (
    agent_of,
    is_at_rest,
    mark_printed_turns,
    pauses_in,
    take_logged_totals,
    take_printed_totals,
)
from sandbox.sessions.logs.claude_code_lines import ATTRIBUTES, Compacted, TaskEnded, entries_in
from sandbox.sessions.payloads import as_object, count_of, usage_of

AGENT = "claude-code"
# The side chain of `calls.jsonl.record`, in which Claude Code notes its own calls of a model.
_RECORD = "model-calls"
# Older releases give such a call a side chain of its own. What it wrote is nobody's message.
_SIDE_CALLS = (_RECORD, "acompact-", "aprompt_suggestion-")
_STARTS_A_SUB_AGENT = ("Agent", "Task")
_NEVER_STARTED = re.compile(r"<tool_use_error>|Agent type |Permission to use |PreToolUse")
_GIVE_THE_FOLDER = (
    "Claude Code keeps its sub-agents and its own calls of a model in other files. Give the"
    " project's whole folder under ~/.claude/projects."
)

type Lines = dict[str, list[Entry]]


@dataclass(eq=False)
class Log:
    """The lines of one session, from all its files. Each is held under its own id."""

    path: Path
    printed: bool
    main: Lines = field(default_factory=dict)
    side_chains: dict[str, Lines] = field(default_factory=dict)
    # What the main conversation repeats of each sub-agent, by the call that started it.
    relayed: dict[str, Lines] = field(default_factory=dict)
    agent_of_call: dict[str, str] = field(default_factory=dict)
    attributes: Fields = field(default_factory=dict)
    size: int = 0  # how many lines with entries it holds
    # Old releases name no agent, so a line's side chain is that of its parent line.
    _chain_of: dict[str, str] = field(default_factory=dict)
    _latest_chain: str | None = None
    _model_of: dict[str, str | None] = field(default_factory=dict)  # by each line of the record
    _opened_at: str | None = None  # when a prompt was queued, if that came before all messages
    _last_copy: str | None = None  # the last line that shows itself to be another session's

    def add(self, line: Fields, line_id: str, entries: list[Entry], path: Path) -> Lines:
        """Take a line with its entries, and return the lines among which it belongs."""
        progress = as_object(line.get("data")) if line.get("type") == "progress" else {}
        inner = as_object(progress.get("message"))
        call_id = word(line, "parent_tool_use_id")
        if inner.get("type") in ("user", "assistant"):
            entries, line_id = entries_in(inner), word(inner, "uuid") or line_id
            call_id = word(line, "parentToolUseID") or word(progress, "agentId") or "sub-agent"
            if agent_id := word(progress, "agentId"):
                self.agent_of_call[call_id] = agent_id
        if call_id:
            lines = self.relayed.setdefault(call_id, {})
        elif line.get("isSidechain") is True:
            chain = self._side_chain(line, line_id, entries)
            lines = self.side_chains.setdefault(chain, {})
            if chain == _RECORD:
                entries = self._recorded_call(line, line_id)
        else:
            lines, self.path = self.main, path
            self._note_origin(line, line_id, entries)
        if entries and line_id not in lines:
            lines[line_id] = entries
            self.size += 1
        return lines

    def last_message(self) -> str | None:
        """Return the id of the line with the main conversation's last message."""
        latest_first = reversed(self.main.items())
        return next(
            (key for key, entries in latest_first if not isinstance(entries[0], Context)), None
        )

    def _side_chain(self, line: Fields, line_id: str, entries: list[Entry]) -> str:
        if agent_id := word(line, "agentId"):
            return agent_id
        parent = word(line, "parentUuid", "logicalParentUuid") or ""
        chain = self._chain_of.get(line_id) or self._chain_of.get(parent)
        if not chain and not any(isinstance(entry, Said) for entry in entries):
            chain = self._latest_chain
        chain = chain or f"sidechain-{len(self.side_chains) + 1}"
        self._latest_chain = self._chain_of[line_id] = chain
        return chain

    def _recorded_call(self, line: Fields, line_id: str) -> list[Entry]:
        """Read a line of the record, where the request has the model and the answer the usage."""
        call = as_object(line.get("attachment"))
        inherited = self._model_of.get(word(line, "parentUuid") or "")
        model = self._model_of[line_id] = word(as_object(call.get("sent")), "model") or inherited
        came = as_object(call.get("came"))
        if not (came.get("usage") or came.get("isAnswered")):
            return []
        ts, source = time_of(line.get("timestamp")), {"purpose": word(call, "source")}
        return [Reply([], model, usage_of(came), word(came, "stop_reason"), ts=ts, source=source)]

    def _note_origin(self, line: Fields, line_id: str, entries: list[Entry]) -> None:
        """Take the session's attributes from a line, and the signs that it is a copy."""
        for key, name in ATTRIBUTES.items():
            if found := word(line, key):
                self.attributes.setdefault(name, found)
        if line.get("type") == "queue-operation" and not self.main:
            self._opened_at = self._opened_at or time_of(line.get("timestamp"))
        if not entries or line_id in self.main:
            return
        origin = word(as_object(line.get("forkedFrom")), "sessionId")
        origin = origin or word(line, "requestSessionId")
        if origin and origin != word(line, "sessionId"):
            self._last_copy, self.attributes["parent_session_id"] = line_id, origin
        elif isinstance(entries[0], Reply) and "" < (entries[0].ts or "") < (self._opened_at or ""):
            self._last_copy = line_id

    def own_lines(self) -> Lines:
        """Return the main conversation, without the turns that it marks as copied from another."""
        lines = list(self.main.items())
        if self._last_copy is None:
            return self.main
        after = list(self.main).index(self._last_copy) + 1
        # The results of the last copied calls bear no mark.
        while after < len(lines) and isinstance(lines[after][1][0], ResultEntry):
            after += 1
        return dict(lines[after:])

    def lead(self, copied: Container[str], announced: set[str]) -> Agent:
        """Return the session's agent with its sub-agents.

        `copied` has the lines that belong to another session, and `announced` the sub-agents that
        are known to have run.
        """
        own = {key: entries for key, entries in self.own_lines().items() if key not in copied}
        replies: dict[str, Reply] = {}
        lead = agent_of(AGENT, own.values(), replies)
        if self.printed:
            mark_printed_turns(lead)
        filed = self._filed_agents(replies)
        side_calls = [
            entry
            for name in filter(_is_side_call, filed)
            for entry in filed[name].entries
            if isinstance(entry, Reply)
        ]
        lead.entries += list(pauses_in(lead, side_calls))
        relayed = self._relayed_agents(lead, filed, replies)
        lead.entries = list(_interleaved(lead.entries, relayed | filed))
        lead.entries += self._gaps(lead, filed, relayed)
        if announced - self.side_chains.keys() - {agent.name for agent in relayed.values()}:
            lead.entries.append(Gap(_GIVE_THE_FOLDER))
        if self.printed:
            take_printed_totals(lead, _GIVE_THE_FOLDER)
        elif len(own) == len(self.main):  # A fork goes on counting from its parent's totals.
            take_logged_totals(lead, _GIVE_THE_FOLDER)
        return lead

    def _filed_agents(self, replies: dict[str, Reply]) -> dict[str, Agent]:
        """Return the side chains, each without its copy of another agent's conversation."""
        agents, seen = {}, set(self.main)
        for name in sorted(self.side_chains, key=lambda name: (_is_side_call(name), name)):
            lines = self.side_chains[name]
            agent = agent_of(name, (lines[key] for key in lines if key not in seen), replies)
            seen.update(lines)
            if _is_side_call(name):
                agent.entries = [
                    each for each in agent.entries if isinstance(each, Reply | LostLine)
                ]
                for reply in agent.entries:
                    if isinstance(reply, Reply):
                        reply.texts = []
            if agent.entries:
                agents[name] = agent
        return agents

    def _relayed_agents(
        self, lead: Agent, filed: dict[str, Agent], replies: dict[str, Reply]
    ) -> dict[str, Agent]:
        """Return the sub-agents that have no file, by the call that started each."""
        results = {entry.id: entry for entry in lead.entries if isinstance(entry, ResultEntry)}
        calls = {entry.id for entry in lead.entries if isinstance(entry, Call)}
        copied_calls = {
            entry.id
            for entries in self.main.values()
            for entry in entries
            if isinstance(entry, Call)
        } - calls
        agents = {}
        for call_id, lines in self.relayed.items():
            name = self.agent_of_call.get(call_id, call_id)
            named = word(_details(results.get(call_id)), "agentId")
            if not (name in filed or named in filed or call_id in copied_calls):
                agents[call_id] = agent_of(name, lines.values(), replies)
        return agents

    def _gaps(self, lead: Agent, filed: dict[str, Agent], relayed: dict[str, Agent]) -> list[Gap]:
        """Return what is missing of the sub-agents and compactions that the lines tell of."""
        entries = list(entries_within(lead))
        calls = {entry.id: entry for entry in entries if isinstance(entry, Call)}
        results = {entry.id: entry for entry in entries if isinstance(entry, ResultEntry)}
        ended = {entry.call_id for entry in entries if isinstance(entry, TaskEnded)}
        tasks = [task for agent in filed.values() if (task := _task_of(agent))]
        lacks: set[str] = set()
        for call_id in calls | results:
            result, prompt = results.get(call_id), _prompt_of(calls.get(call_id))
            details = _details(result)
            name = word(details, "agentId") or self.agent_of_call.get(call_id or "")
            stated = count_of(details.get("totalToolUseCount"))
            if part := relayed.get(call_id or ""):
                shown = sum(isinstance(entry, Call) for entry in part.entries)
                is_over = call_id in ended or (result is not None and not details.get("isAsync"))
                if not is_at_rest(part):
                    lacks |= {"messages", "model_calls"}
                if shown < (stated or 0) or not (is_over or is_at_rest(part)):
                    lacks.add("tool_calls")
                continue
            if name:
                is_missing = name not in filed
            else:
                is_refused = result is not None and _NEVER_STARTED.match(result.error or "")
                is_missing = prompt is not None and not (
                    is_refused or any(prompt in task for task in tasks)
                )
            if is_missing:
                lacks |= {"messages", "model_calls"} | (set() if stated == 0 else {"tool_calls"})
        if sum(isinstance(entry, Compacted) for entry in entries) > _compactions_in(filed):
            lacks.add("model_calls")
        return [Gap(_GIVE_THE_FOLDER, tuple(sorted(lacks)))]


def _is_side_call(name: str) -> bool:
    return name.startswith(_SIDE_CALLS)


def _details(result: ResultEntry | None) -> Fields:
    return as_object(result.source.get("toolUseResult")) if result else {}


def _prompt_of(call: Call | None) -> str | None:
    """Return the task that a call gives to a sub-agent, if it starts one."""
    if call is None or call.name not in _STARTS_A_SUB_AGENT:
        return None
    return word(as_object(call.arguments), "prompt")


def _task_of(agent: Agent) -> str | None:
    return next((entry.text for entry in agent.entries if isinstance(entry, Said)), None)


def _compactions_in(filed: dict[str, Agent]) -> int:
    recorded = filed[_RECORD].entries if _RECORD in filed else []
    in_the_record = sum(entry.source.get("purpose") == "compact" for entry in recorded)
    return in_the_record + sum(name.startswith("acompact-") for name in filed)


def _interleaved(entries: list[Entry], sub_agents: dict[str, Agent]) -> Iterator[Entry]:
    """Put each sub-agent after the call that it is named for. The times place the others."""
    for entry in entries:
        yield entry
        if isinstance(entry, Call) and entry.id in sub_agents:
            yield sub_agents.pop(entry.id)
    yield from sub_agents.values()
