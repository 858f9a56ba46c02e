"""Draws one passage of a conversation."""

import asyncio
from dataclasses import dataclass

from nicegui import ui

from fleet.core.access import Caller
from fleet.results.conversation.reading import PassageText, ShownPassage, events_text
from fleet.web.session.long_text import LongText
from fleet.web.session.times import duration
from fleet.web.tab import Tab
from fleet.web.widgets import widgets
from fleet.web.widgets.widgets import box, text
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


@dataclass(frozen=True)
class Setting:
    """What a passage's drawing depends on, besides the passage."""

    agent_id: str
    raw: bool
    is_portion: bool


def draw_passage(tab: Tab, shown: ShownPassage, setting: Setting, address: str) -> ui.element:
    """Draw a passage. `address` leads back to it."""
    passage = shown.passage
    classes = f"passage is-{passage.kind}"
    if passage.failed:
        classes += " failed"
    if passage.within:
        classes += " nested"
    with box(classes, "article").style(f"--depth: {len(passage.within)}") as whole:
        with box("passage-body") as body:
            with box("passage-head"):
                _heading(passage, setting)
                with box("passage-place"):
                    if not setting.raw:
                        _raw_button(tab, passage, body)
                    _place(shown, address)
            for part in shown.parts:
                _part(passage, part)
    return whole


def _heading(passage: Passage, setting: Setting) -> None:
    if passage.within and passage.kind in ("start", "end"):
        text(f"Sub-agent {_TITLES[passage.kind].lower()}", "passage-title", "span")
    elif passage.kind in _TITLES:
        text(_TITLES[passage.kind], "passage-title", "span")
    if passage.name:
        name = passage.name[:_NAME_CHARACTERS] + ("…" if passage.name[_NAME_CHARACTERS:] else "")
        text(name, "passage-name", "span")
    if passage.kind != "user" and (passage.within or passage.agent_id != setting.agent_id):
        widgets.tag(passage.agent_id, "agent")
    if not passage.name and passage.kind in _UNNAMED:
        text(_UNNAMED[passage.kind], "passage-facts", "span")
    if passage.failed and passage.kind in ("tool", "event"):
        widgets.tag("failed", "red")
    for fact in passage.unrecorded:
        widgets.tag(_UNRECORDED[fact], "amber")
    is_unanswered = isinstance(passage.call, ToolCall) and not passage.call.answered
    if is_unanswered and "output" not in passage.unrecorded:
        widgets.tag("no result in this portion" if setting.is_portion else "no result", "amber")
    if isinstance(passage.call, ModelCall) and passage.call.cut_off:
        widgets.tag("cut off at the token limit", "amber")
    if passage.call and (facts := facts_of(passage.call)):
        text(" · ".join(facts), "passage-facts", "span")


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


def _place(shown: ShownPassage, address: str) -> None:
    label, hint = f"#{shown.number + 1}", "Its time was not recorded"
    if (offset := shown.passage.offset_ms) is not None:
        label = f"{'+' if offset >= 0 else ''}{duration(offset)} · {label}"
        hint = shown.passage.events[0].ts[:23].replace("T", " ") + " UTC"
    widgets.link(label, address).props["title"] = hint


def _part(passage: Passage, part: PassageText) -> None:
    if part.role == "text":
        LongText(part.text, "said", 20_000, 500, part.found_at, part.is_sought)
        return
    with box(f"part is-{part.role}"):
        if passage.kind == "tool":
            text("Other" if part.role == "data" else part.role.capitalize(), "part-label")
        with box("part-value"):
            if part.text.strip():
                LongText(part.text, "code", 1200, 12, part.found_at, part.is_sought)
            else:
                text("empty", "muted small")


def _raw_button(tab: Tab, passage: Passage, body: ui.element) -> None:
    """Offer the events behind a passage, which are written out when they are first asked for."""
    panels: list[ui.element] = []

    async def toggle(_: Caller) -> None:
        if panels:
            panels[0].set_visibility(not panels[0].visible)
            return
        with body:
            panels.append(box("part is-raw"))
        written = await asyncio.to_thread(events_text, passage)
        if not body.is_deleted:
            with panels[0], box("part-value"):
                LongText(written, "code", 8000, 200)

    text("Raw", "text-button", "button").on("click", lambda: tab.do(toggle))
