"""Gives one form to the values that a session holds both raw and masked.

That happens to a session that is under way when the rules change. An eval would see the two forms
differ, and a model call's history would seem to hold messages that were never sent.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from authoring.masking.masker import PLACEHOLDER, Masker, TooMuchToMask, is_json, texts_in
from authoring.masking.rules import Rules
from sandbox.sessions.model import Event, Session
from sandbox.sessions.spans.records.record import Record
from sandbox.sessions.spans.trace import Trace

_NOT_CONTENT = "session_id", "trace_id", "span_id", "parent_id", "start", "end"


class CannotCompare(Exception):
    """A session may hold a value in two forms, and that cannot be found out."""

    def __init__(self, why: str) -> None:
        super().__init__(f"the session's masked and raw values cannot be compared, because {why}")


class Forms:
    """Follows one session. A value gets the form that the rules in force would give it.

    `rules` are all that the organisation has had, those in force first.
    """

    def __init__(self, rules: Sequence[Rules], key: bytes | None) -> None:
        self._current, self._ever, self._key = rules[0], Rules.joined(rules), key
        self._traces: set[Trace] = set()
        self._unsearched: list[Any] = []
        self._stored: set[str] = set()  # the placeholders that the session holds
        self._raw: dict[str, str] = {}  # the values that it holds, by their placeholders
        self._masked_now: set[str] = set()  # those of them that the rules in force mask

    def session(self, session: Session) -> Session:
        """Return the session with each value in one form. It keeps its id."""
        content = session.attributes, session.events
        self._note(content)
        if not (twice := self._in_both_forms()):
            return session
        attributes, events = self._in_one_form(content, twice)
        pairs = zip(session.events, events, strict=True)
        kept = [Event(old.id, old.ts, *new[2:]) for old, new in pairs]
        return replace(session, attributes=attributes, events=kept)

    def traces(self, traces: list[Trace]) -> list[Trace]:
        """Do the same for the traces of a session. Only those that are new are searched."""
        for trace in traces:
            if trace not in self._traces:
                self._note(list(map(_content_of, trace.records)))
        self._traces = set(traces)
        if not (twice := self._in_both_forms()):
            return traces
        old = [list(map(_content_of, trace.records)) for trace in traces]
        return [
            Trace(replace(record, **each) for record, each in zip(trace.records, new, strict=True))
            for trace, new in zip(traces, self._in_one_form(old, twice), strict=True)
        ]

    def _note(self, content: Any) -> None:
        self._stored.update(placeholders_in(content))
        self._unsearched.append(content)

    def _in_both_forms(self) -> set[str]:
        """Return the placeholders whose values the session holds too."""
        if not self._stored:
            return set()
        if found := self._values_in(self._unsearched, self._ever):
            self._masked_now.update(self._values_in(self._unsearched, self._current))
            self._raw |= found
        self._unsearched = []
        if not self._key and kinds_of(self._stored) & kinds_of(self._raw):
            raise CannotCompare("this process lacks the right EVALFLEET_SECRET_KEY")
        return self._stored & self._raw.keys()

    def _values_in(self, content: Any, rules: Rules) -> dict[str, str]:
        masker = Masker(rules, self._key or b"")
        _mask(masker, content)
        return {placeholder: value for (_, value), placeholder in masker.placeholders.items()}

    def _in_one_form(self, content: Any, twice: set[str]) -> Any:
        # All are masked first, since that also turns a number into a text in each of its places.
        masked = _mask(Masker(self._ever, self._key or b"", only=twice), content)
        raw = {each: self._raw[each] for each in twice - self._masked_now}
        return _restored(masked, raw) if raw else masked


def placeholders_in(content: Any) -> set[str]:
    """Return the placeholders in a JSON value."""
    return set(PLACEHOLDER.findall("\n".join(texts_in(content))))


def kinds_of(placeholders: Iterable[str]) -> set[str]:
    """Return the names of the kinds and patterns that made these placeholders."""
    return {each[1:].partition(":")[0] for each in placeholders}


def _mask(masker: Masker, content: Any) -> Any:
    try:
        return masker.mask(content)
    except TooMuchToMask as error:
        raise CannotCompare(str(error)) from None


def _content_of(record: Record) -> dict[str, Any]:
    return {name: value for name, value in vars(record).items() if name not in _NOT_CONTENT}


def _restored(content: Any, raw: dict[str, str]) -> Any:
    """Put these values in the places of their placeholders."""
    if isinstance(content, dict):
        return {_restored(key, raw): _restored(item, raw) for key, item in content.items()}
    if isinstance(content, (list, tuple)):
        return [_restored(item, raw) for item in content]
    if not (isinstance(content, str) and PLACEHOLDER.search(content)):
        return content
    if is_json(content):
        raw = {each: json.dumps(value, ensure_ascii=False)[1:-1] for each, value in raw.items()}
    return PLACEHOLDER.sub(lambda match: raw.get(match[0], match[0]), content)
