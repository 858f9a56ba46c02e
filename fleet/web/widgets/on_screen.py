"""Waits for the browser's answer to a question."""

from collections.abc import Awaitable
from typing import Any

from fleet.core.errors import Unavailable

PATIENCE_SECONDS = 60


async def answer_of(question: Awaitable[Any]) -> Any:
    """Return the browser's answer, or raise Unavailable if none comes."""
    try:
        return await question
    except TimeoutError:
        raise Unavailable("no_answer", "the connection was lost; try again") from None
