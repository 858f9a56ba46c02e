"""The draft as the browser sends it, and its translation to and from an eval's fields."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from fleet.evals.catalog import revision_of
from fleet.records.evals import EvalVersion
from fleet.web.evals.typed_fields import labels_in, percent_text, share_in

type Texts = dict[str, str]

TITLES = {
    "name": "Name",
    "key": "Key",
    "version": "Version",
    "result": "Result",
    "language": "Language",
    "labels": "Labels",
    "timeout_seconds": "Timeout (s)",
    "sample": "Sample (%)",
    "condition": "Condition",
    "code": "Code",
}
SOURCES = "condition", "code"
WHAT_RUNS = "key", "result", "language", "condition", "code", "timeout_seconds"
BLANK = dict.fromkeys(TITLES, "") | {
    "version": "1.0.0",
    "result": "score",
    "language": "expression",
}


class Base(BaseModel):
    """Names the live version that a draft was begun from, as it then stood."""

    key: str
    version: str
    revision: str

    @classmethod
    def of(cls, live: EvalVersion) -> "Base":
        """Return the base of a draft that begins now."""
        return cls(key=live.eval.key, version=live.eval.version, revision=revision_of(live))


class DraftChoices(BaseModel):
    """Holds what an author has entered beside the eval: its description, and sessions to try."""

    description: str = ""
    agent: str = ""
    environment: str = ""
    hours: int = 0
    attributes: str = ""
    address: str = ""  # of the sessions' page, whose filters apply as well
    sessions: list[str] = []

    @property
    def narrows_sessions(self) -> bool:
        """Tell whether the author has said anything about which sessions to try."""
        return any(value for name, value in self if name != "description")


class Snapshot(BaseModel):
    """Holds all that was on screen at one moment. The server keeps no text of its own."""

    fields: Texts
    choices: DraftChoices = DraftChoices()
    base: Base | None = None
    drafted: Texts = {}  # The fields that the last draft wrote, as it wrote them.
    serial: int = 0
    before: dict[str, Any] = {}  # What the last replacement replaced, when that is to be shown.

    @property
    def texts(self) -> Texts:
        """Return the text of each of the eval's fields."""
        return {name: self.fields.get(name, "") for name in TITLES}

    @property
    def values(self) -> dict[str, Any]:
        """Return the eval's fields as a check takes them. A number that is none stays text."""
        texts = self.texts
        values: dict[str, Any] = {name: text.strip() or None for name, text in texts.items()}
        values |= {name: texts[name] for name in SOURCES if values[name]}
        values["labels"] = labels_in(texts["labels"])
        if timeout := values["timeout_seconds"]:
            values["timeout_seconds"] = _number_in(timeout)
        if sample := values["sample"]:
            values["sample"] = share_in(sample) or sample
        return values

    @property
    def what_runs(self) -> Texts:
        """Return the fields that decide what a run gives."""
        return {name: self.texts[name] for name in WHAT_RUNS}


def _number_in(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def texts_of(fields: Mapping[str, Any]) -> Texts:
    """Return the given fields of an eval as the form shows them."""
    return {name: _text(name, value) for name, value in fields.items() if name in TITLES}


def _text(name: str, value: Any) -> str:
    if not value:
        return BLANK[name]
    if name == "labels":
        return ", ".join(value)
    if name == "sample":
        return percent_text(value)
    if name == "timeout_seconds":
        return repr(float(value)).removesuffix(".0")
    return re.sub(r"\r\n?", "\n", value)
