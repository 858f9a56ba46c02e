"""Text of any length, of which more can always be asked for."""

from collections.abc import Callable

from nicegui.elements.mixins.text_element import TextElement

from fleet.web.widgets.elements import box, text

_MORE = 40_000  # characters for each press
_BEFORE_A_MATCH = 200


class LongText:
    """Shows the start of a text, or the part around a match, with buttons for the rest."""

    def __init__(
        self,
        content: str,
        classes: str,
        characters: int,
        lines: int,
        found_at: int | None = None,
        is_sought: bool = False,
    ) -> None:
        """At first it shows about so many characters or lines, whichever is less."""
        self._content = content
        self._start, self._end = first_shown(content, characters, lines, found_at)
        self._earlier = _button(self._show_earlier) if self._start else None
        with box(classes).props("dir=auto") as self._body:
            # The browser knows the sought match as the first in the second span.
            cut = found_at if is_sought else self._end
            text(content[self._start : cut], tag="span")
            if is_sought:
                text(content[cut : self._end], "sought", "span")
        self._later = _button(self._show_later) if self._end < len(content) else None
        self._label_buttons()

    def _show_earlier(self) -> None:
        end, self._start = self._start, max(0, self._start - _MORE)
        with self._body:
            text(self._content[self._start : end], tag="span").move(target_index=0)
        self._label_buttons()

    def _show_later(self) -> None:
        start, self._end = self._end, min(len(self._content), self._end + _MORE)
        with self._body:
            text(self._content[start : self._end], tag="span")
        self._label_buttons()

    def _label_buttons(self) -> None:
        sides = (
            (self._earlier, self._start, "before"),
            (self._later, len(self._content) - self._end, "more"),
        )
        for button, hidden, where in sides:
            if button:
                verb = "Show all" if hidden <= _MORE else "Show more"
                button.set_text(f"{verb} ({hidden:,} characters {where})")
                button.set_visibility(hidden > 0)


def _button(on_click: Callable[[], None]) -> TextElement:
    return text("", "text-button", "button").on("click", on_click)


def first_shown(content: str, characters: int, lines: int, found_at: int | None) -> tuple[int, int]:
    """Return the start and the end of what to show at first. It includes the match, if any."""

    def end_from(start: int) -> int:
        end = start + len("\n".join(content[start : start + characters].split("\n")[:lines]))
        # A button is not worth it for so little.
        is_little = len(content) - end < 200 and content.count("\n", end) < 4
        return len(content) if is_little else end

    if found_at is None:
        return 0, end_from(0)
    start = 0
    if found_at >= end_from(0):
        start = max(0, found_at - _BEFORE_A_MATCH)
        start = content.find("\n", start, found_at) + 1 or start
    return start, min(len(content), max(end_from(start), found_at + 2 * _BEFORE_A_MATCH))
