"""The result files of tau-bench, in which each run of a task is a session."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

from sandbox.sessions.entries import Agent, ErrorEntry, Gap, ResultEntry, session_of
from sandbox.sessions.fields import Fields, error_of, objects_in, rest, word
from sandbox.sessions.files.lookalikes import refuse_hidden_calls
from sandbox.sessions.logs.chat import Chat
from sandbox.sessions.model import Session, derived_id
from sandbox.sessions.parse import BadSession, check_nesting
from sandbox.sessions.payloads import as_object, decoded, text_of
from sandbox.sessions.reader import Reader
from sandbox.sessions.unrecorded import SESSION_FACTS

_FAILURES = ("Error: ", "Unknown action ")
_TOOL_OUTPUT = "API output: "
_CRASHED = "tau-bench keeps no messages of a run that crashed. Run the task again."


class TauBenchReader(Reader):
    """Reads one item of a result file's array."""

    def recognises(self, value: Any) -> bool:
        return isinstance(value, dict) and {"task_id", "reward", "traj"} <= value.keys()

    def add(self, value: Any, path: Path) -> Iterable[Session]:
        if not self.recognises(value):
            raise BadSession("a result of tau-bench must have task_id, reward and traj")
        check_nesting([value])
        chat = Chat()
        chat.extend(_with_actions_as_calls(objects_in(value["traj"], "traj")), "traj")
        refuse_hidden_calls({}, chat.entries)
        for entry in chat.entries:
            if isinstance(entry, ResultEntry):
                entry.can_flag_failure = True
                if (text_of(entry.output) or "").startswith(_FAILURES):
                    entry.error = error_of({"is_error": True}, entry.output)
        info = as_object(value.get("info"))
        lead = Agent("", chat.entries, source=rest(value, "traj", "task_id", "trial", "reward"))
        if crash := word(info, "error", "traceback"):
            lead.entries.append(ErrorEntry(None, crash))
            lead.outcome = "failed"
        attributes = {key: value[key] for key in ("task_id", "trial", "reward") if key in value}
        # The files of two models, or of two domains, have the same tasks and trials.
        name = f"tau-{word(value, 'task_id')}-{word(value, 'trial') or 0}"
        if not value["traj"]:
            lead.entries.append(Gap(_CRASHED, SESSION_FACTS))
        return [session_of(lead, derived_id(name, value), "", attributes)]


def _with_actions_as_calls(messages: list[Fields]) -> list[Fields]:
    """Rewrite the messages of the `act` and `react` agents, which write their actions as text."""
    rewritten = list(messages)
    for position, (message, following) in enumerate(pairwise([*messages, {}])):
        if message.get("role") != "assistant" or message.get("tool_calls"):
            continue
        thought, marker, written = (text_of(message.get("content")) or "").rpartition("Action:")
        action = as_object(decoded(written.strip()))
        answer = text_of(following.get("content")) or ""
        own = {"role": "assistant", "thought": thought}
        if "name" in action and answer.startswith(_TOOL_OUTPUT):
            rewritten[position] = own | {"tool_calls": [action]}
            rewritten[position + 1] = {"role": "tool", "content": answer.removeprefix(_TOOL_OUTPUT)}
        elif marker and action.get("name") == "respond":
            words = as_object(action.get("arguments")).get("content")
            rewritten[position] = own | {"content": words}
    return rewritten
