"""Refuses the files that only resemble a chat log.

Their tool calls stand where a chat's reader would pass over them, so it would report none.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sandbox.sessions.entries import Call, Entry, Reply, ResultEntry, Said
from sandbox.sessions.fields import Fields, first_object, listed, rest, word
from sandbox.sessions.logs.log_messages import NAMES_A_CALL
from sandbox.sessions.model import Session
from sandbox.sessions.parse import BadSession
from sandbox.sessions.payloads import as_object
from sandbox.sessions.reader import Reader

_ADVICE = "Give the calls as `tool_calls`, or convert the file to ATIF"
_LISTS_OF_STEPS = ("steps", "intermediate_steps", "trajectory", "actions", "events", "history")
_PLACES_FOR_EXTRAS = ("extra", "metadata", "additional_kwargs")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
# How models are prompted or trained to write a call as text.
_WRITTEN_CALL = re.compile(
    r"<(?:tool_call|tool_use|function_calls|functioncall|use_mcp_tool|execute_bash|execute_ipython)>"
    r"|<function=|<invoke name=|\[TOOL_CALLS\]|<\|python_tag\|>|^Action Input:",
    re.MULTILINE,
)
# How such agents hand a tool's output back, in the user's role.
_WRITTEN_RESULT = re.compile(
    r"\s*(?:<(?:tool_response|tool_result|function_results|returncode|observation)>"
    r"|(?:Observation|OBSERVATION|API output|FUNCTION RESPONSE):|EXECUTION RESULT of \["
    r"|\[\w+(?: for [^\n]{1,300})?\] Result:|exitcode: \d+ \(execution)"
)


class LookalikeReader(Reader):
    """Reads nothing, and says once for each file which format it met."""

    def __init__(self) -> None:
        self._told: set[Path] = set()

    def recognises(self, value: Any) -> bool:
        return _format_of(value) is not None

    def restart(self, path: Path) -> None:
        self._told.discard(path)

    def add(self, value: Any, path: Path) -> Iterable[Session]:
        if path in self._told:
            return ()
        name = _format_of(value)
        if not name:
            raise BadSession("not in a format that evalfleet reads")
        self._told.add(path)
        raise BadSession(f"this is {name}, which evalfleet does not read. Convert it to ATIF")


def _format_of(value: Any) -> str | None:
    fields = first_object(value) if isinstance(value, list) else as_object(value)
    keys = fields.keys()
    if "mini_version" in as_object(fields.get("info")) or (
        (word(fields, "trajectory_format") or "").startswith("mini-swe-agent")
    ):
        # From its second release on, it usually writes a chat log with OpenAI's tool calls.
        has_calls = any(as_object(each).get("tool_calls") for each in listed(fields, "messages"))
        return None if has_calls else "a trajectory of mini-swe-agent"
    if "trajectory" in keys and ({"history", "info"} <= keys or "replay_config" in keys):
        return "a trajectory of SWE-agent"
    turns = (fields, *(first_object(fields.get(key)) for key in ("conversations", "messages")))
    if any({"from", "value"} <= turn.keys() for turn in turns):
        return "a ShareGPT conversation"
    if {"sessionId", "projectHash"} <= keys:
        return "a session of Gemini CLI"
    if fields.get("type") == "session" and {"id", "cwd"} <= keys:
        return "a session of pi"
    if {"simulations", "tasks"} <= keys:
        return "a result file of tau2-bench"
    if fields.get("kind") in ("request", "response") and "parts" in keys and "role" not in keys:
        return "a message history of pydantic-ai"
    if any(
        {"source", "action", "args"} <= f.keys()
        for f in (fields, first_object(fields.get("history")))
    ):
        return "a trajectory of OpenHands"
    return None


def refuse_unread_calls(message: Fields, entries: list[Entry]) -> None:
    """Refuse a message that gave no tool's entry, although one of its fields is named for one."""
    if any(isinstance(entry, Call | ResultEntry) for entry in entries):
        return
    name = word(message, "type") or ""
    if not NAMES_A_CALL.search(name):
        name = _key_of_calls(message)
    if not name and any(isinstance(entry, Reply) for entry in entries):
        name = _key_of_actions(message)
    if name:
        raise BadSession(f"{name[:40]} has tool calls in an unknown form. {_ADVICE}")


def refuse_hidden_calls(log: Fields, entries: list[Entry]) -> None:
    """Refuse a chat with no tool calls, if it shows some beside its messages or in their text."""
    if any(isinstance(entry, Call) for entry in entries):
        return
    if name := _key_of_calls(log) or next(
        filter(lambda k: _has_steps(log, k), _LISTS_OF_STEPS), ""
    ):
        raise BadSession(f"this only resembles a chat log: its tool calls are in {name}. {_ADVICE}")
    has_replied = False
    for entry in entries:
        found = None
        if isinstance(entry, Reply):
            has_replied = True
            found = _WRITTEN_CALL.search(_CODE.sub("", entry.text or ""))
        elif isinstance(entry, Said) and has_replied:
            found = _WRITTEN_RESULT.match(entry.text)
        if found:
            raise BadSession(
                "this only resembles a chat log: its tool calls are written as text, such as"
                f" {found[0].strip()[:40]!a}. {_ADVICE}"
            )


def _places(fields: Fields) -> list[Fields]:
    return [fields, *(as_object(fields.get(key)) for key in _PLACES_FOR_EXTRAS)]


def _key_of_calls(fields: Fields) -> str:
    """Return a key that is named for tool calls and holds some, or else an empty text."""
    for place in _places(fields):
        for key, value in rest(place).items():
            # A request's `function_call` may only name the function that the model must call.
            is_choice = isinstance(value, dict) and value.keys() == {"name"}
            if NAMES_A_CALL.fullmatch(key) and isinstance(value, dict | list) and not is_choice:
                return key
    return ""


def _key_of_actions(reply: Fields) -> str:
    """Return the key under which SWE-agent and its kin note the actions in a reply's text."""
    for place in _places(reply):
        for key in "action", "actions":
            if place.get(key) and (isinstance(place[key], dict | list) or "thought" in place):
                return key
    return ""


def _has_steps(log: Fields, key: str) -> bool:
    steps = listed(log, key)
    if key == "intermediate_steps":
        return bool(steps)
    return any(
        _key_of_calls(step)
        or NAMES_A_CALL.search(word(step, "type") or "")
        or not {"action", "observation", "tool", "tool_name"}.isdisjoint(rest(step))
        for step in map(as_object, steps)
    )
