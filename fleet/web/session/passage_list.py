"""The passages of a conversation that are on the page."""

from collections.abc import Sequence
from dataclasses import replace

from nicegui import ui

from fleet.results.conversation.placing import Placed
from fleet.results.conversation.reading import Excerpt, ExcerptRequest
from fleet.web.session.address import Target, address_of
from fleet.web.session.passages import Note, Setting, appearance_of, draw_passage, notes_on
from fleet.web.tab import Tab
from fleet.web.widgets import elements
from fleet.web.widgets.elements import box


class PassageList:
    """Keeps each passage's appearance and its element in `drawn`, by the passage's number."""

    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self.element = box("passages")
        self.drawn: dict[int, tuple[object, ui.element]] = {}

    def show(
        self,
        session_id: str,
        wanted: ExcerptRequest,
        reading: Excerpt,
        placed: Placed,
        notes: Sequence[Note],
    ) -> None:
        """Draw what is new or has changed, so that the rest stays as the reader has opened it."""
        setting, drawn = Setting(reading.agent_id, wanted.raw, reading.totals is None), {}
        for shown in reading.passages:
            marks = [] if wanted.raw else placed.marks.get(shown.number, [])
            marks = marks + notes_on(shown, notes, reading.revision)
            appearance = appearance_of(shown), setting, marks
            if shown.number in self.drawn and self.drawn[shown.number][0] == appearance:
                drawn[shown.number] = self.drawn[shown.number]
            else:
                address = address_of(session_id, replace(wanted, search=""), Target.at(shown))
                with self.element:
                    drawn[shown.number] = appearance, draw_passage(
                        self._tab, shown, setting, "" if wanted.blind else address, marks
                    )
        self.drawn = drawn
        in_order = [element for _, element in drawn.values()]
        for stale in set(self.element.default_slot.children).difference(in_order):
            stale.delete()
        self.element.default_slot.children[:] = in_order
        self.element.props["data-search"] = wanted.search
        self.element.update()
        if not in_order:
            with self.element:
                elements.empty("No events", "None of this session's events is stored.")

    def highlight(self, number: int | None) -> None:
        """Mark this passage, if it is on the page, as the only one that the reader is at."""
        for own, (_, element) in self.drawn.items():
            if own == number:
                element.classes("current")
            elif "current" in element.classes:
                element.classes(remove="current")

    def scroll_to(self, number: int | None) -> None:
        """Scroll to this passage, if it is on the page."""
        if number in self.drawn:
            self._tab.client.run_javascript(f"scrollToPassage({self.drawn[number][1].id})")
