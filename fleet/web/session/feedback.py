"""Feedback on a session's page: everyone's, and the dialog that gives some."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from nicegui import ui

from fleet.core import limits
from fleet.core.access import Caller
from fleet.core.errors import Invalid, WrongState
from fleet.core.filters.fields import Filter
from fleet.core.paging import PageRequest
from fleet.records.feedback import Feedback, NewFeedback, Value, consensus
from fleet.records.reviews import USUAL_NAME
from fleet.results.conversation.reading import Excerpt
from fleet.web.session.passages import Note
from fleet.web.session.reader import ConversationPanel
from fleet.web.tab import Tab, Work
from fleet.web.widgets import dialogs, elements
from fleet.web.widgets.elements import Area, box, field, text
from sandbox.figures import counted, exactly, number

_READ = 500
_WORDS = {"good": True, "true": True, "bad": False, "false": False}


def step_in(typed: str, reading: Excerpt) -> int | None:
    """Return the step that was typed, if any. Raise Invalid unless the session has it."""
    if not (typed := typed.strip()):
        return None
    if not (re.fullmatch("[0-9]{1,9}", typed) and int(typed) in reading.passage_of_step):
        steps = counted(len(reading.passage_of_step), "numbered step")
        raise Invalid("invalid_feedback", f"there is no such step; this session has {steps}")
    return int(typed)


def _value_in(typed: str) -> Value:
    if re.fullmatch(r"-?[0-9]*\.?[0-9]+", typed):
        return float(typed)
    return _WORDS.get(typed.casefold(), typed)


def _shown(value: Value | None, write: Callable[[float], str] = exactly) -> tuple[str, str]:
    """Return a value's words and their colour."""
    if isinstance(value, bool):
        return ("good", "green") if value else ("bad", "red")
    if value is None:
        return "no verdict", "amber"
    return value if isinstance(value, str) else write(value), "muted"


class FeedbackPanel:
    """Seeing feedback needs evaluations:read, and giving some also feedback:write."""

    def __init__(
        self, tab: Tab, session_id: str, reader: ConversationPanel | None, refresh: Work
    ) -> None:
        self._tab, self._id, self._reader, self._refresh = tab, session_id, reader, refresh
        self._items: list[Feedback] = []
        self._has_more = False
        with box("card stack tight feedback"):
            with elements.heading("Feedback", "h2"):
                if tab.may("feedback:write"):
                    tab.reopens("feedback", self._open)
                    tab.button("Give feedback", self._open)
            self._list = Area()

    @property
    def _reading(self) -> Excerpt:
        return self._reader.reading if self._reader else Excerpt()

    async def read(self, caller: Caller) -> list[Note]:
        """Read the session's feedback, and return that which names a step."""
        wanted = Filter(session_ids=[self._id])
        page = await self._tab.fleet.feedback.page(caller, wanted, [], PageRequest(_READ))
        self._items, self._has_more = page.items, bool(page.next_token)
        return [
            Note(each.session_revision, each.step, each.author, _titled(each), each.note)
            for each in page.items
            if each.step
        ]

    def show(self, caller: Caller) -> None:
        """Draw what was read."""
        self._list.show(self._draw, self._items, caller.id, self._reading.revision)

    def _draw(self, items: Sequence[Feedback], caller_id: str, revision: str) -> None:
        by_name = defaultdict[str, list[Feedback]](list)
        for each in items:
            by_name[each.name].append(each)
        if not items:
            text("Nobody has given any.", "muted small")
        for name, own in sorted(by_name.items()):
            with box("stack tight result"):
                with box("line tight"):
                    text(name, "prose", "strong")
                    if not self._has_more:  # Otherwise some of its values may not have been read.
                        said = consensus(name, [each.value for each in own])
                        elements.tag(*_shown(said.value, number))
                        if said.disputed:
                            elements.tag(f"{said.authors} authors differ", "amber")
                for each in own:
                    self._draw_one(each, caller_id, revision)
        if self._has_more:
            elements.message(
                "Only the latest is shown; `evalfleet feedback list` has all.", "small"
            )

    def _draw_one(self, each: Feedback, caller_id: str, revision: str) -> None:
        async def withdraw(caller: Caller) -> None:
            await self._tab.fleet.feedback.withdraw(caller, self._id, each.name, each.author)
            await self._refresh(caller)

        with box("finding"):
            text(each.author, tag="span")
            if each.author != each.caller_name:
                text(f"sent by {each.caller_name}", "muted", "span")
            elements.tag(*_shown(each.value))
            elements.moment(each.given_at)
            if each.step and self._reader:
                self._draw_step(self._reader, each.step, each.session_revision, revision)
            if each.caller_id == caller_id and self._tab.may("feedback:write"):
                text("Withdraw", "text-button", "button").on(
                    "click", lambda: self._tab.do(withdraw)
                )
        if each.note:
            text(each.note, "small prose").props("dir=auto")

    def _draw_step(self, reader: ConversationPanel, step: int, then: str, revision: str) -> None:
        if not (then and then == revision):
            text("on a step of content that may differ from this", "amber", "span")
        elif step not in reader.reading.passage_of_step:
            text("on a step that the session does not have", "amber", "span")
        else:
            button = text(f"Step {step:,}", "text-button", "button")
            button.on("click", partial(reader.go_to_step, step))

    async def _open(self, _: Caller, revision: str | None = None) -> None:
        """Open the dialog. `revision` is the content in which a typed step is counted."""
        counted_in = self._reading.revision if revision is None else revision

        async def save(caller: Caller) -> None:
            nonlocal counted_in
            if _typed(step) and counted_in != self._reading.revision:
                counted_in = self._reading.revision
                raise WrongState("session_changed", "the session has changed; check the step")
            said = _value_in(_typed(value)), _typed(note), step_in(_typed(step), self._reading)
            new = NewFeedback(self._id, _typed(name), *said, author=_typed(author))
            await self._tab.fleet.reviews.give(caller, new, self._reading.revision)
            await self._refresh(caller)

        at = self._reader.current_step if self._reader else None
        with dialogs.dialog("Give feedback", "feedback", counted_in) as dialog:
            with box("line"):
                value = field(ui.input("Value", placeholder="good, bad, a number or a short text"))
                for word in "Good", "Bad":
                    elements.button(word, partial(value.set_value, word.lower()))
            note = field(ui.textarea("Note"), "")
            note.props(f"rows=3 maxlength={limits.FEEDBACK_NOTE_CHARACTERS}")
            with box("line"):
                step = field(ui.input("On step", value=str(at or "")))
                name = field(ui.input("Name", value=USUAL_NAME))
                author = field(ui.input("Your name, if you share a key"))
            text("It replaces what you last said under this name.", "muted small")
            self._tab.save_button(dialog, save)


def _typed(control: ui.input) -> str:
    return (control.value or "").strip()


def _titled(each: Feedback) -> str:
    return f"{each.name}: {_shown(each.value)[0]}"
