"""Draws one passage of a conversation."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from nicegui import ui

from fleet.core.access import Caller
from fleet.results.conversation.headings import facts_of, heading_of
from fleet.results.conversation.reading import PassageText, ShownPassage, events_text
from fleet.results.conversation.times import duration
from fleet.web.session.long_text import LongText
from fleet.web.tab import Tab
from fleet.web.widgets import elements
from fleet.web.widgets.elements import box, text
from fleet.web.widgets.finding_lists import draw_finding
from sandbox.runs.run import RunFinding
from sandbox.sessions.views.passages import Passage


@dataclass(frozen=True)
class Setting:
    """What a passage's drawing depends on, besides the passage."""

    agent_id: str
    raw: bool
    is_portion: bool


@dataclass(frozen=True)
class Note:
    """Feedback on a step, which was counted in the content that `revision` names."""

    revision: str
    step: int
    author: str
    title: str
    note: str


def notes_on(
    shown: ShownPassage, notes: Sequence[Note], revision: str
) -> list[tuple[str, RunFinding]]:
    """Return as marks the notes that were given on this very step of this very content."""
    return [
        (each.author, RunFinding(each.step, each.title, each.note))
        for each in notes
        if revision and (each.revision, each.step) == (revision, shown.passage.step)
    ]


def draw_passage(
    tab: Tab,
    shown: ShownPassage,
    setting: Setting,
    address: str,
    marks: Sequence[tuple[str, RunFinding]],
) -> ui.element:
    """Draw a passage with its findings, each beside its eval's key. `address` leads back to it.

    Without an address it is for a reviewer, who gets neither a link nor its raw events.
    """
    passage = shown.passage
    classes = f"passage is-{passage.kind}"
    if passage.failed:
        classes += " failed"
    if marks:
        classes += " marked"
    if passage.within:
        classes += " nested"
    with box(classes, "article").style(f"--depth: {len(passage.within)}") as whole:
        if passage.step:
            whole.props["data-step"] = passage.step
        with box("passage-body") as body:
            with box("passage-head"):
                _heading(passage, setting)
                with box("passage-place"):
                    if address and not setting.raw:
                        _raw_button(tab, passage, body)
                    _place(shown.passage, address)
            for eval_key, finding in marks:
                with box("finding"):
                    draw_finding(finding, eval_key)
            for part in shown.parts:
                _part(passage, part)
    return whole


def appearance_of(shown: ShownPassage) -> object:
    """Return what a passage's drawing shows, without the payloads, which are slow to compare."""
    passage = shown.passage
    facts = (
        passage.kind,
        passage.name,
        passage.failed,
        passage.agent_id,
        passage.offset_ms,
        len(passage.within),
    )
    places = passage.step, [event.ts for event in passage.events]
    return facts, passage.unrecorded, shown.parts, passage.call and facts_of(passage.call), places


def _heading(passage: Passage, setting: Setting) -> None:
    for words, look in heading_of(passage, setting.agent_id, setting.is_portion):
        if look in ("title", "name", "facts"):
            text(words, f"passage-{look}", "span")
        else:
            elements.tag(words, look)


def _place(passage: Passage, address: str) -> None:
    words, hint = [f"step {passage.step}"] if passage.step else [], "Its time was not recorded"
    if (offset := passage.offset_ms) is not None:
        words.insert(0, f"{'+' if offset >= 0 else ''}{duration(offset)}")
        hint = passage.events[0].ts[:23].replace("T", " ") + " UTC"
    elements.link(" · ".join(words) or (address and "link"), address).props["title"] = hint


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
