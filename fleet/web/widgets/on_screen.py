"""Asks the browser what is on screen, since a keystroke can be lost on its way to the server."""

from collections.abc import Awaitable
from typing import Any

from nicegui import ui

from fleet.core.errors import Unavailable

PATIENCE_SECONDS = 60


async def answer_of(question: Awaitable[Any]) -> Any:
    """Return the browser's answer, or raise Unavailable if none comes."""
    try:
        return await question
    except TimeoutError:
        raise Unavailable("no_answer", "the connection was lost; try again") from None


async def refresh_from_screen(*inputs: ui.input) -> None:
    """Give each input the text that it shows."""
    script = f"{[each.id for each in inputs]}.map(id => getHtmlElement(id).value)"
    shown = await answer_of(ui.run_javascript(script, timeout=PATIENCE_SECONDS))
    for each, text in zip(inputs, shown, strict=True):
        each.value = text
