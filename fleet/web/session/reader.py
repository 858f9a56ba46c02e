"""The conversation: a range of its passages, and the ways to move through all of them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from nicegui import ui

from fleet.core.access import Caller
from fleet.results.conversation.placing import Focus, Placed, place
from fleet.results.conversation.reading import Excerpt, ExcerptRequest
from fleet.results.links import session_path
from fleet.web.session.address import Target, address_of, request_in
from fleet.web.session.findings import FindingBar
from fleet.web.session.moving import next_among, next_match
from fleet.web.session.passage_list import PassageList
from fleet.web.session.passages import Note
from fleet.web.session.toolbar import Toolbar, noun_for
from fleet.web.tab import Tab, Work
from fleet.web.widgets import elements
from fleet.web.widgets.elements import box, text
from sandbox.figures import counted
from sandbox.runs.run import Run

_AT_ONCE = 100
_KEPT = 200  # passages on the page; when more are asked for, those at the other end make room
_MOST = 400  # passages on the page of a session that is growing
_BEFORE_A_TARGET = 10
_SCRIPT = Path(__file__).with_name("marks.js").read_text(encoding="utf-8")


class ConversationPanel:
    """Holds only the passages that are on the page. The address keeps the search and the place.

    A `blind` one is for a reviewer. It has no raw events, and nothing in it names its session.
    """

    def __init__(self, tab: Tab, session_id: str, *, blind: bool = False) -> None:
        self._tab, self._id, self._blind = tab, session_id, blind
        query = {} if blind else dict(tab.request.query_params)
        self._target: Target | None = Target.of(query)  # It is None once it has been looked for.
        self._focus = self._target.focus
        self._current: int | None = None
        self._wanted = replace(request_in(query), count=_AT_ONCE, blind=blind)
        self._runs: Sequence[Run] = []
        self._notes: Sequence[Note] = []
        self._placed = Placed()
        self.reading = Excerpt()
        self._lock = asyncio.Lock()
        with box("card flush conversation", "section"):
            self._draw_toolbar()
            self._missed = text("", "amber small prose px-3 pt-2").props("role=status")
            self._earlier = self._more_row(self._show_earlier, "Go to the start", self._to_start)
            self._passages = PassageList(tab)
            self._later = self._more_row(self._show_later, "Go to the end", self._to_end)
            self._portions = box("line more-passages")
        self._has_arrived = False
        tab.client.on_connect(self._arrive)
        ui.add_body_html(f'<script type="module">{_SCRIPT}</script>')

    async def open(self, caller: Caller, session_id: str) -> None:
        """Show another session, from its start."""
        async with self._lock:
            self._id, self._current, self._passages.drawn = session_id, None, {}
            self._missed.set_visibility(False)
            await self._read(caller, ExcerptRequest(count=_AT_ONCE, blind=self._blind))
            self._toolbar.search.set_value("")
            self._tab.client.run_javascript("scrollTo(0, 0)")

    def close(self) -> None:
        """Take the session's text off the page."""
        self._passages.drawn, self.reading = {}, Excerpt()
        self._passages.element.clear()

    @property
    def current_step(self) -> int | None:
        """Return the step that the reader is at, if it is at one."""
        steps = {} if self._wanted.raw else self.reading.passage_of_step
        return next((step for step, number in steps.items() if number == self._current), None)

    async def move_by_step(self, direction: int) -> None:
        """Go to the next step, or to the one before."""

        async def move(caller: Caller) -> None:
            numbers = sorted(self.reading.passage_of_step.values())
            await self._go_to(caller, next_among(numbers, self._current, direction))

        await self._action(move)()

    async def go_to_step(self, step: int) -> None:
        """Go to the step with this number."""

        async def go(caller: Caller) -> None:
            if self._wanted.raw:
                await self._switch_view(caller)
            await self._go_to(caller, self.reading.passage_of_step.get(step))

        await self._action(go)()

    async def refresh(
        self, caller: Caller, runs: Sequence[Run], notes: Sequence[Note] = ()
    ) -> None:
        """Read the session again, and mark what these runs found and these notes say.

        If its end was on the page, new passages are added below.
        """
        async with self._lock:
            self._runs, self._notes, wanted = runs, notes, self._wanted
            if self._target:
                await self._find_target(caller, self._target)
                wanted = replace(wanted, first=max(0, (self._current or 0) - _BEFORE_A_TARGET))
            elif (
                self._passages.drawn and max(self._passages.drawn) + 1 == self.reading.passage_count
            ):
                count = max(wanted.count, min(_MOST, len(self._passages.drawn) + _AT_ONCE))
                wanted = replace(wanted, count=count)
            await self._read(caller, wanted)

    async def show_findings_of(self, eval_key: str, caller: Caller) -> bool:
        """Go to an eval's first finding that is on a step, and tell whether it has one."""
        async with self._lock:
            if not self._placed.stops(Focus(eval_key)):
                return False
            self._focus = Focus(eval_key)
            await self._to_finding(1, caller, from_the_start=True)
            return True

    async def _find_target(self, caller: Caller, target: Target) -> None:
        outline = ExcerptRequest(count=0, with_fingerprint=bool(target.content))
        reading = await self._tab.fleet.conversations.read(caller, self._id, outline)
        self._current, missed = target.find(reading, place(self._runs, reading))
        if self._wanted.raw and target.passage is None:  # Raw events have other numbers.
            self._current = None
        self._target = None
        self._missed.set_text(missed)
        self._missed.set_visibility(bool(missed))

    def _draw_toolbar(self) -> None:
        self._toolbar = Toolbar(
            self._wanted,
            find=self._action(self._find),
            to_match=lambda direction: self._action(partial(self._to_match, direction))(),
            to_failure=self._action(self._to_failure),
            switch_view=self._action(self._switch_view),
        )
        with self._toolbar.element:
            self._finding_bar = FindingBar(
                lambda direction: self._action(partial(self._to_finding, direction))(),
                self._action(self._drop_focus),
            )

    def _more_row(self, more: Work, label: str, leap: Work) -> ui.button:
        with box("line more-passages") as row:
            button = elements.button("", self._action(more))
            elements.button(label, self._action(leap))
        row.bind_visibility_from(button)
        return button

    def _action(self, work: Work) -> Callable[[], Awaitable[bool]]:
        """Return a handler that does the work when no other is changing the page."""

        async def locked(caller: Caller) -> None:
            async with self._lock:
                await work(caller)

        return partial(self._tab.do, locked)

    def _arrive(self) -> None:
        if not self._has_arrived:
            self._has_arrived = True
            self._passages.scroll_to(self._current)

    async def _find(self, caller: Caller) -> None:
        search = self._toolbar.typed
        if search == self._wanted.search:
            return
        await self._read(caller, replace(self._wanted, search=search, sought=None))
        if self.reading.matches:
            await self._seek(caller, (min(self.reading.matches), 0))
        else:
            self._note_place()

    async def _to_match(self, direction: int, caller: Caller) -> None:
        if self._toolbar.typed != self._wanted.search:
            await self._find(caller)
        elif sought := next_match(self.reading.matches, self._current, self._within, direction):
            await self._seek(caller, sought)

    @property
    def _within(self) -> int:
        """Return the number of the match that the reader is at, within the current passage."""
        sought = self._wanted.sought
        return sought[1] if sought and sought[0] == self._current else 0

    async def _seek(self, caller: Caller, sought: tuple[int, int]) -> None:
        self._wanted = replace(self._wanted, sought=sought)
        if sought[0] in self._passages.drawn:
            await self._read(caller, self._wanted)
        await self._go_to(caller, sought[0])

    async def _to_failure(self, caller: Caller) -> None:
        await self._go_to(caller, next_among(self.reading.failures, self._current, 1))

    async def _to_finding(
        self, direction: int, caller: Caller, *, from_the_start: bool = False
    ) -> None:
        if self._wanted.raw:
            await self._switch_view(caller)
        stops, current = list(self._placed.stops(self._focus)), self._current
        await self._go_to(caller, next_among(stops, None if from_the_start else current, direction))

    async def _drop_focus(self, _: Caller) -> None:
        self._focus = Focus()
        self._show_state()
        self._note_place()

    async def _to_start(self, caller: Caller) -> None:
        await self._go_to(caller, 0)

    async def _to_end(self, caller: Caller) -> None:
        first = max(0, self.reading.passage_count - _AT_ONCE)
        await self._read(caller, replace(self._wanted, first=first, count=_AT_ONCE))
        await self._go_to(caller, max(self._passages.drawn, default=None))

    async def _show_earlier(self, caller: Caller) -> None:
        was_first = self._wanted.first
        first = max(0, was_first - _AT_ONCE)
        count = min(_KEPT, len(self._passages.drawn) + was_first - first)
        await self._read(caller, replace(self._wanted, first=first, count=count))
        self._passages.scroll_to(was_first - 1)

    async def _show_later(self, caller: Caller) -> None:
        was_last = max(self._passages.drawn, default=0)
        end = min(was_last + 1 + _AT_ONCE, self.reading.passage_count)
        first = max(self._wanted.first, end - _KEPT)
        await self._read(caller, replace(self._wanted, first=first, count=end - first))
        self._passages.scroll_to(was_last)

    async def _switch_view(self, caller: Caller) -> None:
        self._current = None
        raw = not self._wanted.raw
        await self._read(
            caller, replace(self._wanted, first=0, count=_AT_ONCE, raw=raw, sought=None)
        )
        self._note_place()
        self._tab.client.run_javascript("scrollTo(0, 0)")

    async def _go_to(self, caller: Caller, number: int | None) -> None:
        if number is None:
            return
        if number not in self._passages.drawn:
            first = max(0, number - _BEFORE_A_TARGET)
            await self._read(caller, replace(self._wanted, first=first, count=_AT_ONCE))
        self._current = number
        self._missed.set_visibility(False)
        self._show_state()
        self._note_place()
        self._passages.scroll_to(number)

    def _note_place(self) -> None:
        if self._blind:
            return
        here = (shown for shown in self.reading.passages if shown.number == self._current)
        target = replace(Target.at(next(here, None)), focus=self._focus)
        ui.navigate.history.replace(address_of(self._id, self._wanted, target))

    async def _read(self, caller: Caller, wanted: ExcerptRequest) -> None:
        reading = await self._tab.fleet.conversations.read(caller, self._id, wanted)
        if self._passages.element.is_deleted:
            return
        first = reading.passages[0].number if reading.passages else 0
        self.reading, self._wanted = reading, replace(wanted, first=first)
        self._placed = place(self._runs, reading)
        if not self._placed.stops(self._focus):
            self._focus = Focus()
        self._passages.show(self._id, self._wanted, reading, self._placed, self._notes)
        self._draw_portions()
        self._show_state()

    def _draw_portions(self) -> None:
        later, is_first = self.reading.next_portion, not self._wanted.portion
        is_at_end = self._wanted.first + len(self._passages.drawn) == self.reading.passage_count
        if self._blind:
            later, is_first = "", True
        self._portions.set_visibility(is_at_end and (bool(later) or not is_first))
        with self._portions.clear():
            if later:
                onward = replace(self._wanted, portion=later)
                elements.link_button(
                    "Read the next portion", address_of(self._id, onward, Target())
                )
            if not is_first:
                elements.link_button("Back to the first portion", session_path(self._id))

    def _show_state(self) -> None:
        reading, wanted = self.reading, self._wanted
        self._toolbar.show(wanted, reading, self._current, self._within)
        later = reading.passage_count - wanted.first - len(self._passages.drawn)
        for button, hidden, word in (
            (self._earlier, wanted.first, "earlier"),
            (self._later, later, "later"),
        ):
            button.set_text(f"Show {word} ({counted(hidden, noun_for(wanted))})")
            button.set_visibility(hidden > 0)
        self._finding_bar.show(self._placed, self._focus, None if wanted.raw else self._current)
        self._passages.highlight(self._current)
