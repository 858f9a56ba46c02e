"""The controls above a conversation: the search, the failures and the choice of view."""

from collections.abc import Callable
from functools import partial

from nicegui import ui

from fleet.results.conversation.reading import Excerpt, ExcerptRequest
from fleet.results.conversation.service import SEARCH_CHARACTERS
from fleet.web.session.moving import failure_words, match_words
from fleet.web.widgets import elements
from fleet.web.widgets.elements import box, text


class Toolbar:
    """Calls the given handlers. `to_match` gets 1 for the next match, and -1 for the one before."""

    def __init__(
        self,
        wanted: ExcerptRequest,
        *,
        find: Callable[[], object],
        to_match: Callable[[int], object],
        to_failure: Callable[[], object],
        switch_view: Callable[[], object],
    ) -> None:
        with box("toolbar") as self.element:
            with box("line tight finder"):
                self.search = elements.field(ui.input(value=wanted.search), "wide")
                self.search.props(f"type=search debounce=300 maxlength={SEARCH_CHARACTERS}")
                self.search.props('placeholder="Search this session"')
                self.search.props('aria-label="Search this session"')
                self.search.on_value_change(find)
                self.search.on("keydown.enter.exact", partial(to_match, 1))
                self.search.on("keydown.enter.shift", partial(to_match, -1))
                self._found = text("", "muted small", "span").props("role=status")
                self._match_buttons = [
                    elements.icon_button(icon, label).on_click(partial(to_match, direction))
                    for icon, label, direction in (
                        ("expand_less", "Previous match", -1),
                        ("expand_more", "Next match", 1),
                    )
                ]
            with box("line tight"):
                self._failed = text("", "muted small", "span").props("role=status")
                self._next_failure = elements.button("Next failure", to_failure)
                self._view = elements.button("", switch_view)
                self._view.set_visibility(not wanted.blind)

    @property
    def typed(self) -> str:
        """Return the text in the search field."""
        return (self.search.value or "").strip()

    def show(
        self, wanted: ExcerptRequest, reading: Excerpt, current: int | None, within: int
    ) -> None:
        """Say where the reader is: at the passage `current`, and at its match `within`."""
        self.element.set_visibility(reading.passage_count > 0)
        found = match_words(reading.matches, current, within, noun_for(wanted))
        self._found.set_text(found if wanted.search else "")
        for button in self._match_buttons:
            button.set_visibility(bool(reading.matches))
        self._failed.set_text(failure_words(reading, current))
        # With the outcome hidden, a reviewer must not be told that nothing failed.
        self._failed.set_visibility(bool(reading.failures) or not wanted.blind)
        self._next_failure.set_visibility(bool(reading.failures))
        self._view.set_text("Conversation" if wanted.raw else "Raw events")


def noun_for(wanted: ExcerptRequest) -> str:
    """Return what one item is called in the view that is asked for."""
    return "event" if wanted.raw else "passage"
