"""Claude Code's session logs, and what it prints with `--output-format stream-json`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sandbox.sessions.entries import LostLine, Reply, Said, session_of
from sandbox.sessions.fields import word
from sandbox.sessions.logs.claude_code_agents import is_at_rest
from sandbox.sessions.logs.claude_code_lines import entries_in, is_printed
from sandbox.sessions.logs.claude_code_log import AGENT, Lines, Log
from sandbox.sessions.model import Session, derived_id
from sandbox.sessions.parse import BadSession, check_nesting
from sandbox.sessions.payloads import as_object
from sandbox.sessions.reader import Gathered, Reader

# Lines without a session's id that a log may begin with, and a key that each of them has.
_OPENINGS = {"summary": "leafUuid", "file-history-snapshot": "snapshot"}
_BOOKKEEPING = frozenset("""
    queue-operation permission-mode mode custom-title ai-title last-prompt agent-name agent-color
    agent-setting tag pr-link worktree-state bridge-session progress attachment
    api-request-route cost-state""".split())


class ClaudeCodeReader(Reader):
    """Gathers the lines of each session, whichever files hold them."""

    owns_file = True

    def __init__(self) -> None:
        self._logs: dict[tuple[str, bool], Log] = {}  # by the session, and whether it is printed
        # The session of each file's latest line, and the lines among which that went.
        self._place_in: dict[Path, tuple[str, Lines]] = {}
        self._losses: dict[Path, list[Lines | None]] = {}  # None until the file's session is known
        self._announced = defaultdict[str, set[str]](set)  # the sub-agents with a `.meta.json`
        self._holders = defaultdict[str, list[str]](list)  # the sessions that have each line
        self._changed: dict[str, None] = {}
        self._empty: set[str] = set()
        self._only_sub_agents: set[str] = set()
        self._forks: set[str] = set()

    def recognises(self, value: Any) -> bool:
        if _describes_a_sub_agent(value):
            return True
        if not isinstance(value, dict) or not (kind := word(value, "type")):
            return False
        has_message = kind in ("user", "assistant") and "content" in as_object(value.get("message"))
        if "session_id" in value and "sessionId" not in value:
            if kind == "system":
                return value.get("subtype") in ("init", "hook_started", "hook_response")
            return has_message and ("parent_tool_use_id" in value or "timestamp" not in value)
        if kind in _OPENINGS:
            return _OPENINGS[kind] in value
        if "sessionId" in value:
            return has_message or kind in _BOOKKEEPING or "isSidechain" in value
        return has_message and "uuid" in value

    def restart(self, path: Path) -> None:
        place = self._place_in.pop(path, None)
        if place and path in self._losses:
            self._changed[place[0]] = None
        for number, lines in enumerate(self._losses.pop(path, [])):
            if lines is not None:
                del lines[f"{path}:{number}"]

    def lost_a_value(self, path: Path) -> None:
        losses = self._losses.setdefault(path, [])
        if path not in self._place_in:
            losses[:] = [None]
            return
        session_id, lines = self._place_in[path]
        lines[f"{path}:{len(losses)}"] = [LostLine()]
        losses.append(lines)
        self._changed[session_id] = None

    def add(self, value: Any, path: Path) -> Iterable[Session]:
        if not isinstance(value, dict):
            raise BadSession("a line of a Claude Code log must be an object")
        if _describes_a_sub_agent(value):
            if path.parent.name == "subagents":
                session_id = path.parent.parent.name
                self._announced[session_id].add(path.name.partition(".")[0].removeprefix("agent-"))
                self._changed[session_id] = None
            return ()
        entries = entries_in(value)
        known = self._place_in[path][0] if path in self._place_in else None
        named = word(value, "sessionId", "session_id") or known
        uuid = word(value, "uuid")
        if not (entries or (named and (uuid or value.get("type") == "queue-operation"))):
            return ()
        if not uuid:
            check_nesting([value])
        line_id = uuid or derived_id("line", value)
        session_id, printed = named or derived_id(AGENT, line_id), is_printed(value)
        if "session_id" not in value and "sessionId" not in value:
            printed = (session_id, True) in self._logs
        log = self._logs.setdefault((session_id, printed), Log(path, printed))
        size_before = log.size
        lines = log.add(value, line_id, entries, path)
        # What a main conversation repeats of a sub-agent stands in the main conversation's file.
        self._place_in[path] = session_id, lines if value.get("isSidechain") is True else log.main
        if self._losses.get(path) == [None]:
            del self._losses[path]
            self.lost_a_value(path)
        if log.size > size_before:
            self._changed[session_id] = None
        if uuid in log.main and not printed and session_id not in self._holders[line_id]:
            self._holders[line_id].append(session_id)
            self._changed |= dict.fromkeys(self._holders[line_id])
        return ()

    def gathered(self) -> Iterator[Gathered]:
        changed, self._changed = self._changed, {}
        for session_id in changed:
            logged, printed = self._logs.get((session_id, False)), self._logs.get(
                (session_id, True)
            )
            # A log has all that was printed, and more.
            if not (log := logged if logged and logged.main else printed or logged):
                continue
            copied = set() if log.printed else self._copied_by(session_id)
            lead = log.lead(copied, self._announced[session_id])
            if printed and not log.printed and log.last_message() == printed.last_message():
                lead.outcome = lead.outcome or printed.lead((), set()).outcome
            if copied or log.own_lines() is not log.main:
                self._forks.add(session_id)
            self._only_sub_agents.discard(session_id)
            self._empty.discard(session_id)
            if lead.is_empty:
                self._empty.add(session_id)
            elif not log.main:
                # These lines bear their session's id, and would take the place of the whole.
                self._only_sub_agents.add(session_id)
            else:
                try:
                    session = session_of(lead, session_id, attributes=dict(log.attributes))
                except BadSession as error:
                    yield Gathered(error, log.path)
                else:
                    yield Gathered(session, log.path, is_at_rest(lead))

    def _copied_by(self, session_id: str) -> set[str]:
        """Return the lines that belong to another session, though this one does not mark them."""
        lines = self._logs[session_id, False].own_lines()
        others = {each for key in lines for each in self._holders.get(key, ())} - {session_id}
        earlier = (
            each for each in others if self._age(each, session_id) < self._age(session_id, each)
        )
        return {
            key for each in earlier for key in self._logs[each, False].own_lines()
        } & lines.keys()

    def _age(self, session_id: str, beside: str) -> tuple[str, str]:
        """Order two sessions that share lines. The older ended with them, or went on first."""
        log, other = self._logs[session_id, False], self._logs[beside, False]
        own = (entries[0] for key, entries in log.main.items() if key not in other.main)
        times = (entry.ts or "" for entry in own if isinstance(entry, Said | Reply))
        return next(times, ""), session_id

    def notes(self) -> Iterable[str]:
        if self._empty:
            yield f"Claude Code logs left out because nothing was said in them: {len(self._empty)}."
        if self._only_sub_agents:
            yield (
                "Claude Code logs left out because they hold only sub-agents:"
                f" {len(self._only_sub_agents)}. Give a command the project's whole folder, or"
                " upload its files at once, to have them read together."
            )
        if self._forks:
            yield (
                "Claude Code sessions that were resumed or forked from another:"
                f" {len(self._forks)}. The turns that they copied count only in that other session."
            )


def _describes_a_sub_agent(value: object) -> bool:
    """Tell the content of the `.meta.json` that stands beside a sub-agent's log."""
    fields = as_object(value)
    others = ("type", "messages", "events", "steps", "session_id")
    return isinstance(fields.get("agentType"), str) and fields.keys().isdisjoint(others)
