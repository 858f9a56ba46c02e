"""Tells why a provider gave no reply: in fixed words for authors, in its own for the operator."""

import json
import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass

# A server's log takes these records. A command sets up no log, so Python prints them to stderr.
_logger = logging.getLogger("evalfleet.model")

_SAID_CHARACTERS = 500
# Providers quote a key that they refuse, either whole or with its middle masked.
_LIKE_A_KEY = r"(?<![\w-])(?:sk-[\w.*-]+|[\w-]*\*{3,}[\w-]*)|(?<=Bearer )\S+"
# Each cause has the statuses that mean it, and the words by which providers name it.
_CAUSES: list[tuple[str, tuple[int, ...], str]] = [
    ("it refused the key", (401,), r"invalid_api_key|api key not valid"),
    ("its quota is used up", (402,), r"insufficient_quota|current quota|credit balance"),
    ("it is limiting the rate of questions", (429,), r"rate_limit"),
    (
        "the question is too long for its context",
        (413,),
        r"context[ _](?:length|size|window)|prompt is too long",
    ),
    (
        "it does not know the model's name, or the URL is wrong",
        (404,),
        r"model_not_found|(?:invalid|unknown|not a valid) model",
    ),
    ("its content filter stopped the question or the reply", (), r"content_filter"),
]


class ModelUnavailable(Exception):
    """Asking again would not help. The text is safe to show to any tenant."""


@dataclass
class ProviderError(Exception):
    """Holds an error as the provider sent it, which may come with the status 200."""

    status: int
    body: object

    @property
    def said(self) -> str:
        """Return the provider's own words, which may hold the operator's secrets."""
        return _words(self.body)

    @property
    def cause(self) -> str | None:
        """Return the cause in fixed words, if it is a known one."""
        code = self.body.get("code") if isinstance(self.body, dict) else None
        said = self.said
        for cause, statuses, words in _CAUSES:
            if self.status in statuses or code in statuses or re.search(words, said, re.I):
                return cause
        return None

    @property
    def is_cut_off(self) -> bool:
        """Tell whether the model thought until it reached the cap, which OpenAI makes an error."""
        return self.status == 400 and "output limit was reached" in self.said

    @property
    def summary(self) -> str:
        """Return what any tenant may be told."""
        if self.status == 200:
            return self.cause or "it reported an error"
        if cause := self.cause:
            return f"{cause} (HTTP {self.status})"
        return f"it answered with HTTP {self.status}"


def reported(summary: str, said: str, secrets: Iterable[str]) -> ModelUnavailable:
    """Log a failure with the provider's words, and return an error that leaves them out."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        # A placeholder such as "x" is hidden only where it stands alone.
        edge = r"\b" if len(secret) < 8 and secret.isalnum() else ""
        said = re.sub(edge + re.escape(secret) + edge, "***", said)
    said = re.sub(_LIKE_A_KEY, "***", said[: 10 * _SAID_CHARACTERS])
    said = "".join(c for c in " ".join(said.split()) if c.isprintable())[:_SAID_CHARACTERS]
    _logger.warning("The model failed: %s", f"{summary}: {said}" if said else summary)
    return ModelUnavailable(summary)


def _words(error: object, depth: int = 0) -> str:
    """Return an error's message and codes, without the fields that repeat the question."""
    if error is None or depth > 6:
        return ""
    if isinstance(error, list):
        return " ".join(filter(None, (_words(each, depth + 1) for each in error[:10])))
    if not isinstance(error, dict):
        return error if isinstance(error, str) else json.dumps(error)
    names = "error", "detail", "loc", "msg", "message", "metadata", "raw"
    message = _words([error.get(name) for name in names], depth)
    codes = [error.get(name) for name in ("type", "code", "param")]
    named = ", ".join(dict.fromkeys(code for code in codes if code and isinstance(code, str)))
    return f"{message} [{named}]".lstrip() if named else message
