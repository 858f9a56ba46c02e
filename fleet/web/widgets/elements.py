"""The small pieces that every page is made of."""

import re
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from nicegui import ui
from nicegui.elements.mixins.text_element import TextElement

from fleet.core.clock import now
from sandbox.guest.results import clean_text

_TEXT_BYTES = 200_000
_LATE_CLICK_SECONDS = 30
_CODE = re.compile("`([^`]+)`")
_COPY = """() => {
    const lines = getHtmlElement(%d);
    getSelection().selectAllChildren(lines);
    navigator.clipboard?.writeText(lines.textContent)
        .then(() => Quasar.Notify.create("Copied."), () => {});
}"""


def box(classes: str = "", tag: str = "div") -> ui.element:
    """Draw a container."""
    return ui.element(tag).classes(classes)


def text(content: object, classes: str = "", tag: str = "div") -> TextElement:
    """Draw text, which is never read as markup."""
    return TextElement(tag=tag, text=clean_text(str(content), _TEXT_BYTES)).classes(classes)


def message(content: str, classes: str = "") -> ui.element:
    """Draw one of our own messages, which put code between backticks."""
    with box(classes) as whole:
        for place, piece in enumerate(_CODE.split(content, maxsplit=50)):
            text(piece, tag="code" if place % 2 else "span")
    return whole


def plain_message(content: str) -> str:
    """Return such a message for a place that takes only text, with quotes for its backticks."""
    return _CODE.sub("\u201c\\1\u201d", content)


def link(label: str, address: str) -> TextElement:
    """Draw a link or, without an address, only its text."""
    if not address:
        return text(label, tag="span")
    anchor = text(label, tag="a")
    anchor.props["href"] = address
    return anchor


def button(
    label: str, on_click: Callable[..., Any] | None = None, *, primary: bool = False
) -> ui.button:
    """Draw a button."""
    made = ui.button(label, on_click=on_click, color="primary" if primary else None)
    return (
        made.props("no-caps unelevated") if primary else made.props("no-caps flat").classes("quiet")
    )


def link_button(label: str, to: str, *, primary: bool = False) -> ui.button:
    """Draw a link that looks like a button."""
    made = button(label, primary=primary)
    made.props["href"] = to
    return made


def icon_button(icon: str, label: str) -> ui.button:
    """Draw a button that shows an icon, and tells its label to screen readers."""
    made = ui.button(icon=icon, color=None).props("flat round dense")
    made.props["aria-label"] = made.props["title"] = label
    return made


def field[E: ui.element](element: E, width: str = "field") -> E:
    """Give a control the style that all have."""
    if isinstance(element, ui.select):
        element.props("behavior=menu")  # On a phone, Quasar would open a dialog of its own.
    return element.props("outlined dense options-dense stack-label").classes(width)


def heading(title: str, tag: str = "h1") -> ui.element:
    """Draw a heading. Enter it to put buttons at its right."""
    with box("line") as row:
        text(title, "wide", tag)
    return row


def empty(title: str, advice: str) -> ui.element:
    """Say that there is nothing to show, and what to do about it."""
    with box("empty stack tight") as whole:
        text(title, tag="h2")
        message(advice, "muted")
    return whole


@contextmanager
def table(*headings: str, classes: str = "grid-table") -> Iterator[ui.element]:
    """Draw a table, and yield its body."""
    with box("scroll"), box(classes, "table"):
        with box("", "thead"), box("", "tr"):
            for each in headings:
                text(each, tag="th")
        with box("", "tbody") as body:
            yield body


def cell(content: object = None, classes: str = "") -> ui.element:
    """Draw a table's cell. Without content, enter it to fill it."""
    return box(classes, "td") if content is None else text(content, classes, "td")


class Area:
    """A place on the page that is drawn again only when what it shows has changed."""

    def __init__(self, classes: str = "stack") -> None:
        self._element = box(classes)
        self._shown: object = None
        self._replaced = deque[tuple[float, list[ui.element]]]()

    def show[T, *A](self, draw: Callable[[T, *A], object], subject: T | None, *more: *A) -> None:
        """Fill it by calling `draw` with the other arguments. Without a subject it is empty."""
        if (subject, more) != self._shown:
            self._shown = subject, more
            self._empty()
            if subject is not None:
                with self._element:
                    draw(subject, *more)

    def _empty(self) -> None:
        """What it held is deleted only later, because a click on that may be on its way."""
        while self._replaced and self._replaced[0][0] < time.monotonic() - _LATE_CLICK_SECONDS:
            self._element.client.remove_elements(self._replaced.popleft()[1])
        self._replaced.append((time.monotonic(), list(self._element.descendants())))
        self._element.default_slot.children.clear()
        self._element.update()


def tag(label: str, colour: str = "muted") -> TextElement:
    """Draw a small coloured label."""
    return text(label, f"tag {colour}", "span")


def diff(unified: str) -> None:
    """Draw a unified diff."""
    with box("diff"):
        for line in unified.splitlines()[:1000]:
            if line.startswith("+++ "):
                text(line[4:], "muted", "pre")
            elif not line.startswith(("--- ", "@@")):
                text(line, {"+": "green", "-": "red"}.get(line[:1], ""), "pre")


def moment(when: datetime, classes: str = "muted") -> TextElement:
    """Draw how long ago something was, with its exact time on hovering."""
    seconds, exact = (now() - when).total_seconds(), when.strftime("%Y-%m-%d %H:%M UTC")
    shown = "just now" if -60 < seconds < 60 else exact
    for unit, size, most in ("min", 60, 60), ("h", 3600, 48), ("d", 86_400, 14):
        if shown == exact and 1 <= seconds // size < most:
            shown = f"{seconds // size:.0f} {unit} ago"
    made = text(shown, classes, "span")
    made.props["title"] = exact
    return made


def sentence(words: str) -> str:
    """Give a message a capital and a full stop."""
    first, _, _ = words.partition(" ")
    capital = words[:1].upper() + words[1:] if first.isalpha() else words
    return clean_text(capital, 2000) + ("" if words.endswith((".", "?")) else ".")


def to_copy(lines: str, label: str) -> TextElement:
    """Show lines with a button that copies them. Without TLS a browser can only select them."""
    with box("to-copy"):
        shown = text(lines, "source", "pre")
        icon_button("content_copy", label).on("click", js_handler=_COPY % shown.id)
    return shown
