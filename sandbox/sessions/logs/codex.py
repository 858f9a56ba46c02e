"""The rollout files in which Codex keeps its threads."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sandbox.sessions.entries import DEEPEST_SUB_AGENT, Agent, Call, Gap, ResultEntry, session_of
from sandbox.sessions.fields import Fields, rest, time_of, word
from sandbox.sessions.logs.codex_rollout import Rollout
from sandbox.sessions.model import Session, derived_id
from sandbox.sessions.parse import BadSession, check_nesting
from sandbox.sessions.payloads import as_object, decoded
from sandbox.sessions.reader import Gathered, Reader

_AGENT = "codex"
_LINE_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
# Version 7 begins with the time of its making, so that such ids sort as time does.
_TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[0-9a-f-]{17}")
_TIME_DIGITS = len("00000000-0000")
_GIVE_THE_FOLDER = "A sub-agent's rollout is missing. Give Codex's whole `sessions` folder."
_NO_FLAG = (
    "Codex does not write down whether some of its tools failed. Ask a call's `unrecorded` before"
    " its `failed`."
)


class CodexReader(Reader):
    """Gathers a session for each thread. A sub-agent's joins its parent's, if that is read."""

    owns_file = True

    def __init__(self) -> None:
        self._reading: dict[Path, _Thread] = {}
        self._threads: dict[str, dict[tuple[Path, str], _Thread]] = {}
        self._changed: dict[str, None] = {}
        self._empty: set[str] = set()
        self._parents: dict[str, str] = {}  # by each sub-agent's thread
        self._children: dict[str, set[str]] = {}
        self._given: set[str] = set()
        self._lost_at_top: set[Path] = set()

    def recognises(self, value: Any) -> bool:
        if not isinstance(value, dict):
            return False
        if value.get("type") in _LINE_TYPES:
            return isinstance(value.get("payload"), dict) and "session_id" not in value
        if _is_old_header(value):
            return "instructions" in value or "git" in value
        return value == {"record_type": "state"}

    def restart(self, path: Path) -> None:
        self._reading.pop(path, None)
        self._lost_at_top.discard(path)

    def lost_a_value(self, path: Path) -> None:
        if thread := self._reading.get(path):
            thread.rollout.lost_a_line()
            self._changed[thread.id] = None
        else:
            self._lost_at_top.add(path)

    def add(self, value: Any, path: Path) -> Iterable[Session]:
        if not isinstance(value, dict):
            raise BadSession("a line of a Codex rollout must be an object")
        if value.get("type") in _LINE_TYPES and not isinstance(value.get("payload"), dict):
            raise BadSession("payload must be an object")
        header = _header(value)
        thread = self._reading.get(path)
        if thread is None or (header and thread.ends_before(value, header)):
            check_nesting([value])
            thread = self._reading[path] = _Thread(path, value, header)
            self._threads.setdefault(thread.id, {})[path, thread.opening] = thread
            if parent := word(_spawn(header), "parent_thread_id"):
                self._parents[thread.id] = parent
                self._children.setdefault(parent, set()).add(thread.id)
            if path in self._lost_at_top:
                thread.rollout.lost_a_line()
        if not header:
            thread.add(value)
        self._changed[thread.id] = None
        return ()

    def gathered(self) -> Iterator[Gathered]:
        changed, self._changed = self._changed, {}
        for thread_id in dict.fromkeys(map(self._root, changed)):
            joined: list[str] = []
            lead = self._agent(thread_id, joined, 0)
            if lead.is_empty:
                self._empty.add(thread_id)
                continue
            self._empty.discard(thread_id)
            parts = self._parts(thread_id)
            opening, latest = parts[0], parts[-1]
            try:
                session = session_of(lead, thread_id, attributes=_attributes(opening.header))
            except BadSession as error:
                yield Gathered(error, latest.path)
            else:
                replaces = tuple(each for each in joined[1:] if each in self._given)
                self._given.add(thread_id)
                yield Gathered(session, latest.path, not latest.rollout.under_way, replaces)

    def _root(self, thread_id: str) -> str:
        """Return the outermost thread above this one that was read. In a ring, that is itself."""
        root = thread_id
        for _ in range(DEEPEST_SUB_AGENT):
            if (parent := self._parents.get(root)) is None or parent not in self._threads:
                return root
            root = parent
        return thread_id

    def _parts(self, thread_id: str) -> list["_Thread"]:
        """Return a thread's files in order. Of the copies of one file the longest counts."""
        copies = sorted(self._threads[thread_id].values(), key=lambda thread: thread.lines)
        longest = {thread.opening: thread for thread in copies}
        return sorted(longest.values(), key=lambda part: part.started_at or "")

    def _agent(self, thread_id: str, joined: list[str], depth: int) -> Agent:
        """Return a thread's agent with its sub-agents, and add their threads to `joined`."""
        joined.append(thread_id)
        parts = self._parts(thread_id)
        opening, latest = parts[0], parts[-1]
        entries = [entry for part in parts for entry in part.rollout.entries()]
        name = f"{_AGENT}/{thread_id}" if depth else _AGENT
        agent = Agent(name, entries, latest.rollout.outcome, latest.ended_at, how_to_flag=_NO_FLAG)
        agent.ts, agent.source = opening.started_at, rest(opening.header, "id")
        children = self._children.get(thread_id, set()).difference(joined)
        if depth == DEEPEST_SUB_AGENT:
            children = set()
        named = {each for part in parts for each in part.rollout.spawned}
        if named - children or _spawns(agent) > len(children):
            entries.append(Gap(_GIVE_THE_FOLDER))
        entries += [self._agent(child, joined, depth + 1) for child in sorted(children)]
        return agent

    def notes(self) -> Iterable[str]:
        if self._empty:
            yield f"Codex threads left out because nothing was said in them: {len(self._empty)}."


class _Thread:
    """One thread in one file, without the history that a fork copies from its parent."""

    def __init__(self, path: Path, first_line: Fields, header: Fields) -> None:
        self.path = path
        self.header = header
        self.opening = derived_id(_AGENT, first_line)
        self.id = word(header, "id", "session_id") or self.opening
        self.started_at = time_of(first_line.get("timestamp"))
        self.ended_at: str | None = None
        self.rollout = Rollout()
        self.lines = 0
        self._has_parent = _parent(header) is not None
        self._in_copied_turn = False

    def ends_before(self, line: Fields, header: Fields) -> bool:
        """Tell whether a header begins another thread, or this file again from its top."""
        if word(header, "id", "session_id") != self.id:
            return not self._has_parent  # A fork repeats its parent's header.
        check_nesting([line])
        return derived_id(_AGENT, line) == self.opening

    def add(self, line: Fields) -> None:
        kind, payload = line.get("type"), as_object(line.get("payload"))
        ts = time_of(line.get("timestamp"))
        self.lines += 1
        was_under_way = self.rollout.under_way
        if kind == "turn_context" or payload.get("type") in ("task_started", "turn_started"):
            self._in_copied_turn = self._is_copied(word(payload, "turn_id") or "")
        try:
            if kind == "response_item":
                self.rollout.item(payload, ts)
            elif kind == "event_msg":
                self.rollout.event(payload, ts)
            elif kind == "token_usage_record":
                self.rollout.usage_record(payload, ts)
            elif kind == "turn_context":
                self.rollout.turn_context(payload)
            elif kind == "compacted":
                self.rollout.compacted(payload, ts)
            elif kind and "payload" not in line:
                self.rollout.item(line, ts)  # The first releases wrote bare items.
        except BadSession as error:
            raise BadSession(f"payload.{error}" if payload else str(error)) from None
        if self._in_copied_turn:
            self.rollout.forget()
        elif ts and (was_under_way or self.rollout.under_way or not self.rollout.marks_turns):
            self.ended_at = max(ts, self.ended_at or ts)

    def _is_copied(self, turn_id: str) -> bool:
        """Tell a turn that is older than its thread. A copy's timestamps may all be new."""
        if not (self._has_parent and all(map(_TIME_ORDERED_ID.fullmatch, (turn_id, self.id)))):
            return False
        return turn_id[:_TIME_DIGITS] < self.id[:_TIME_DIGITS]


def _is_old_header(line: Fields) -> bool:
    keys = line.keys()
    return {"id", "timestamp"} <= keys <= {"id", "timestamp", "instructions", "git", "cwd", "model"}


def _header(line: Fields) -> Fields:
    if line.get("type") == "session_meta":
        return as_object(line.get("payload"))
    return line if _is_old_header(line) else {}


def _spawn(header: Fields) -> Fields:
    source = as_object(header.get("source"))
    return as_object(as_object(source.get("subagent")).get("thread_spawn"))


def _parent(header: Fields) -> str | None:
    return word(_spawn(header), "parent_thread_id") or word(
        header, "parent_thread_id", "forked_from_id"
    )


def _spawns(agent: Agent) -> int:
    """Count the calls that started sub-agents. One that was refused is answered in prose."""
    calls = (entry for entry in agent.entries if isinstance(entry, Call))
    ids = {call.id for call in calls if call.name in ("spawn_agent", "spawn_agents_on_csv")}
    results = (
        entry for entry in agent.entries if isinstance(entry, ResultEntry) and entry.id in ids
    )
    return sum(isinstance(decoded(result.output), dict) and not result.error for result in results)


def _attributes(header: Fields) -> Fields:
    return rest(
        {
            "release": word(header, "cli_version"),
            "cwd": word(header, "cwd"),
            "git_branch": word(as_object(header.get("git")), "branch"),
            "parent_session_id": _parent(header),
        }
    )
