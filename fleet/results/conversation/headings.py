"""The words that head a passage, for the session's page and for the terminal."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from fleet.results.conversation.times import duration
from sandbox.sessions.views.items import ModelCall, ToolCall
from sandbox.sessions.views.passages import Passage

_TITLES = {
    "user": "User",
    "assistant": "Assistant",
    "model": "Model call",
    "tool": "Tool",
    "start": "Started",
    "end": "Ended",
    "error": "Error",
    "wait": "Waiting for the user",
}
_UNNAMED = {"tool": "name not recorded", "end": "outcome not recorded"}
_UNRECORDED = {
    "text": "text not recorded",
    "arguments": "arguments not recorded",
    "output": "output not recorded",
    "failed": "not recorded whether it failed",
}
_NAME_CHARACTERS = 300


class Words(NamedTuple):
    """A piece of a heading, and how it should look. The last three looks are those of tags."""

    text: str
    look: Literal["title", "name", "facts", "agent", "red", "amber"]


def heading_of(passage: Passage, agent_id: str, is_portion: bool = False) -> Iterator[Words]:
    """Say what a passage is, who acted, and what failed or is unrecorded.

    `agent_id` is the session's own agent. `is_portion` says that only a part of it could be read.
    """
    if passage.within and passage.kind in ("start", "end"):
        yield Words(f"Sub-agent {_TITLES[passage.kind].lower()}", "title")
    elif passage.kind in _TITLES:
        yield Words(_TITLES[passage.kind], "title")
    if name := passage.name:
        yield Words(name[:_NAME_CHARACTERS] + ("…" if name[_NAME_CHARACTERS:] else ""), "name")
    if passage.kind != "user" and (passage.within or passage.agent_id != agent_id):
        yield Words(passage.agent_id, "agent")
    if not passage.name and passage.kind in _UNNAMED:
        yield Words(_UNNAMED[passage.kind], "facts")
    if passage.failed and passage.kind in ("tool", "event"):
        yield Words("failed", "red")
    for fact in passage.unrecorded:
        yield Words(_UNRECORDED[fact], "amber")
    is_unanswered = isinstance(passage.call, ToolCall) and not passage.call.answered
    if is_unanswered and "output" not in passage.unrecorded:
        yield Words("no result in this portion" if is_portion else "no result", "amber")
    if isinstance(passage.call, ModelCall) and passage.call.cut_off:
        yield Words("cut off at the token limit", "amber")
    if passage.call and (facts := facts_of(passage.call)):
        yield Words(" · ".join(facts), "facts")


def facts_of(call: ToolCall | ModelCall) -> list[str]:
    """Return what a call cost, and the parts that a tool call lacks without declaring so."""
    facts = []
    if isinstance(call, ModelCall):
        if call.input_tokens is not None:
            parts = {"cached": call.cached_tokens, "written to the cache": call.cache_write_tokens}
            cache = ", ".join(f"{count:,} {what}" for what, count in parts.items() if count)
            facts.append(f"{call.input_tokens:,} tokens in" + (f" ({cache})" if cache else ""))
        if call.output_tokens is not None:
            facts.append(f"{call.output_tokens:,} {'out' if facts else 'tokens out'}")
    if call.duration_ms is not None:
        facts.append(duration(call.duration_ms))
    if isinstance(call, ToolCall):
        if call.arguments is None and "arguments" not in call.unrecorded:
            facts.append("arguments not recorded")
        is_blank = call.answered and call.output is None and not call.failed
        if is_blank and "output" not in call.unrecorded:
            facts.append("output not recorded")
    return facts
