"""Reads a chat completion, and finds the answer among a model's thoughts and prose."""

import json
import re
from dataclasses import dataclass
from typing import Any

from authoring.model.failures import ProviderError

_REPLY_CHARACTERS = 50_000
_OBJECT_OR_END_OF_THOUGHT = re.compile(r'\{\s*"|</think>')


@dataclass(frozen=True)
class Reply:
    """Holds what a model wrote, and whether it was stopped before it had finished."""

    text: str
    cut_off: bool

    @classmethod
    def read(cls, body: bytes) -> "Reply":
        """Read a chat completion. Raise Refusal if it holds an error, and ValueError if neither."""
        try:
            completion = json.loads(body)
            if error := completion.get("error"):
                raise ProviderError(200, error)
            choice = completion["choices"][0]
            finish = choice.get("finish_reason")
            if choice.get("error") or finish in ("error", "content_filter"):
                raise ProviderError(200, choice.get("error") or f"finish_reason: {finish}")
            if refusal := choice["message"].get("refusal"):
                raise ProviderError(200, refusal)
            content = choice["message"].get("content") or ""
            if isinstance(content, list):
                content = "".join(part["text"] for part in content if part["type"] == "text")
        except (AttributeError, LookupError, TypeError, RecursionError) as error:
            raise ValueError("not a chat completion") from error
        text = str(content)
        still_thinking = text.lstrip().startswith("<think>") and "</think>" not in text
        return cls(text, still_thinking or finish in ("length", "model_length", "max_tokens"))

    def answer(self, needed: str) -> dict[str, Any] | None:
        """Return the last JSON object that has the key `needed`, unless it was only a thought."""
        text = self.text[-_REPLY_CHARACTERS:]
        decoder = json.JSONDecoder(strict=False)  # Models break lines inside strings.
        found, end = None, 0
        for mark in _OBJECT_OR_END_OF_THOUGHT.finditer(text):
            if mark.start() < end:
                continue
            if mark[0] == "</think>":
                found = None
                continue
            try:
                value, after = decoder.raw_decode(text, mark.start())
            except (ValueError, RecursionError):
                continue
            if needed in value:
                found, end = value, after
        return found
