"""Finds out which of a request's options a provider takes, from what it refuses."""

import re
from dataclasses import dataclass, replace
from typing import Any

from authoring.model.failures import ProviderError

_CAP_IS_TOO_HIGH = re.compile(
    r"max_(?:completion_|new_)?tokens.{0,80}(?:too large|at most|less than|must be <=|range|> \d)"
    r"|\d+ in the completion|requested \d+ output tokens",
    re.IGNORECASE,
)
_JSON_MODE = re.compile(r"response_format|json_object|json mode", re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    """Says how to ask for JSON and for a limit on tokens.

    `max_tokens` is tried first because every server knows it, even those that refuse it.
    `lasting` is false after a change that one question needed, and the next may not.
    """

    json_mode: bool = True
    cap: str | None = "max_tokens"
    lasting: bool = True

    def options(self, tokens: int) -> dict[str, Any]:
        """Return the options to send with a question."""
        options: dict[str, Any] = {self.cap: tokens} if self.cap else {}
        if self.json_mode:
            options["response_format"] = {"type": "json_object"}
        return options

    def after(self, refusal: ProviderError) -> "Dialect | None":
        """Return this dialect without the one option that was refused, or None if none was."""
        if refusal.status not in (400, 422) or refusal.is_cut_off:
            return None
        said = refusal.said
        if self.cap and _CAP_IS_TOO_HIGH.search(said):
            # The server's own limit is lower than the cap, so the reply is still bounded.
            return replace(self, cap=None, lasting=False)
        if refusal.cause:
            return None
        if self.cap == "max_tokens" and "max_tokens" in said:
            return replace(self, cap="max_completion_tokens")
        if self.json_mode:
            # Some servers refuse JSON mode without naming it.
            named = bool(_JSON_MODE.search(said))
            return replace(self, json_mode=False, lasting=self.lasting and named)
        return None
