"""Replaces values by placeholders, in texts, in JSON values and in sessions."""

import hmac
import json
import re
import time
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate
from operator import is_
from typing import Any

from authoring.masking.detectors import WINDOW, Found, detectors_of
from authoring.masking.rules import KIND_NAME, Rules
from authoring.recipes.sensitive import AT_IN_A_URL, placeholder_of
from sandbox.limits import MIB
from sandbox.sessions.fields import ERROR_CHARACTERS
from sandbox.sessions.model import Event, Session
from sandbox.sessions.payloads import loaded

MOST_VALUES = 250_000
MOST_SECONDS = 20  # of CPU time
MOST_GROWTH = 32 * MIB

PLACEHOLDER = re.compile(placeholder_of(KIND_NAME))
# Texts are searched many at a time, with this between them. No value reaches across it.
_BETWEEN = "\n\0\n"
_ESCAPE = re.compile(r"\\(?<!\\\\)\\*+(?:u([0-9a-fA-F]{4})|[nrt/])|" + AT_IN_A_URL)
_JSON_START = re.compile(r'\s*[\[{"]')
_JSON_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|-?\d[\d.eE+-]*')
# JSON is taken apart only if a value is found in it as it is written, which is far quicker. That
# would miss the matches of a pattern that is not plain: one with ^ or $, or that may match a quote.
_PLAIN = re.compile(r"(?:\\[dwbs.+()-]|(?!\[:| -)[\w @#/,:<>=(){}\[\]|?*+-])*")
_JSON_LEVELS = 8  # JSON that is inside more texts than this is masked as plain text.
_LEAST_NUMBER = 10**7  # Smaller numbers are counts and durations, whatever a pattern says.
_LEAST_PART = 3  # Fewer characters of a value say nothing, and are alike by chance.
_ID_KEYS = frozenset(("trace_id", "span_id", "parent_span_id"))
_HEX_ID = re.compile("[0-9a-f]{16}|[0-9a-f]{32}")


class TooMuchToMask(Exception):
    """Masking was given up at one of its limits."""


class Masker:
    """Masks what one request holds. The limits apply to all of its calls together.

    Each method returns the very object that it was given if there was nothing to mask. With
    `only`, it masks just the values that have those placeholders.
    """

    def __init__(self, rules: Rules, key: bytes, only: Container[str] | None = None) -> None:
        self.rules = rules
        self._only = only
        self.placeholders: dict[tuple[str, str], str] = {}  # by the kind and the value
        self._key = key
        self._detectors = detectors_of(rules)
        self._allowed = {form for value in rules.allow for form in _allowed_forms(value)}
        self._values = self._growth = 0
        self._seconds_left: float = MOST_SECONDS
        self._deadline = 0.0

    def mask(self, value: Any) -> Any:
        """Mask each text, key and long number in a JSON value. A masked number becomes a text."""
        if not self.rules:
            return value
        self._deadline = time.thread_time() + self._seconds_left
        changed = self._changed(texts_in(value), _JSON_LEVELS)
        self._seconds_left = self._deadline - time.thread_time()
        return self._rebuilt(value, changed) if changed else value

    def session(self, session: Session) -> Session:
        """Mask all of a session but its times."""
        names = "session_id", "agent_id", "environment", "attributes", "how_to_record"
        sent = [getattr(session, name) for name in names], session.events
        if (masked := self.mask(sent)) is sent:
            return session
        events = [
            self._without_a_cut_value(old, Event(new[0], old.ts, *new[2:]))
            for old, new in zip(sent[1], masked[1], strict=True)
        ]
        return replace(session, **dict(zip(names, masked[0], strict=True)), events=events)

    def digest(self, text: str) -> str:
        """Return the HMAC of a text, in hex."""
        return hmac.digest(self._key, text.encode(errors="surrogatepass"), "sha256").hex()

    def _without_a_cut_value(self, sent: Event, masked: Event) -> Event:
        """Take the first part of a value off the end of an error, where no detector knows it.

        Readers make a tool's error of the beginning of its output, which has the value whole.
        """
        error = sent.payload.get("error")
        if not (isinstance(error, str) and len(error) == ERROR_CHARACTERS):
            return masked
        starts = []
        for _, values in self._find(sorted(texts_in(sent.payload))):
            for _, value in values:
                self._check_time()
                start = error.find(value[:_LEAST_PART], max(0, len(error) - len(value) + 1))
                while start >= 0 and not value.startswith(error[start:]):
                    start = error.find(value[:_LEAST_PART], start + 1)
                starts += [start] if start > 0 else []
        if not starts:
            return masked
        return masked._replace(payload=masked.payload | {"error": self.mask(error[: min(starts)])})

    def _rebuilt(self, value: Any, changed: dict[str, str]) -> Any:
        if isinstance(value, str):
            if (new := changed.get(value)) is None:
                return value
            self._growth += len(new) - len(value)
            if self._growth > MOST_GROWTH:
                raise TooMuchToMask(f"its placeholders would add over {MOST_GROWTH // MIB} MiB")
            return new
        if isinstance(value, dict):
            fields = value
            for key, item in value.items():
                if type(item) is str and (item not in changed or _is_id(key, item)):
                    continue
                if (inner := self._rebuilt(item, changed)) is not item:
                    fields = dict(value) if fields is value else fields
                    fields[key] = inner
            if changed.keys().isdisjoint(value):
                return fields
            return {changed.get(key, key): item for key, item in fields.items()}
        if isinstance(value, (list, tuple)):
            items = [self._rebuilt(item, changed) for item in value]
            return value if all(map(is_, items, value)) else items
        return changed.get(_digits_of(value), value) if value else value

    def _changed(self, texts: set[str], json_levels: int) -> dict[str, str]:
        """Return the masked form of each of these texts that has one."""
        changed, documents = {}, set[str]()
        if json_levels and not all(_PLAIN.fullmatch(own.pattern) for own in self.rules.patterns):
            documents = set(filter(is_json, texts))
        for some in _groups(texts - documents):
            for text, found in self._find(some):
                if json_levels and is_json(text):
                    documents.add(text)
                else:
                    changed[text] = self._with_placeholders(text, found)
        return changed | self._changed_json(documents, json_levels - 1) if documents else changed

    def _find(self, texts: list[str]) -> Iterator[tuple[str, list[tuple[Found, str]]]]:
        """Give each text that holds values, with each value as it reads without its escapes."""
        views = [_ESCAPE.sub(_unescaped, text) if _may_escape(text) else text for text in texts]
        # What is masked already is blanked, so that sending it again changes nothing.
        joined = PLACEHOLDER.sub(lambda match: "\n" * len(match[0]), _BETWEEN.join(views))
        if not (found := sorted(set(self._counted(joined)), key=lambda f: (f.start, -f.end, f))):
            return
        starts = [0, *accumulate(len(view) + len(_BETWEEN) for view in views)]
        by_text = defaultdict[int, list[tuple[Found, str]]](list)
        for start, end, kind in found:
            number = bisect_right(starts, start) - 1
            own = Found(start - starts[number], end - starts[number], kind)
            value = views[number][own.start : own.end]
            if value and not self._is_allowed(kind, value):
                by_text[number].append((own, value))
        for number, values in by_text.items():
            yield texts[number], values

    def _counted(self, text: str) -> Iterator[Found]:
        for found in self._detectors.find(text, self._check_time):
            self._values += 1
            if self._values > MOST_VALUES:
                raise TooMuchToMask(f"it holds over {MOST_VALUES:,} values to mask")
            yield found

    def _check_time(self) -> None:
        if time.thread_time() > self._deadline:
            raise TooMuchToMask(f"masking it takes over {MOST_SECONDS} s")

    def _is_allowed(self, kind: str, value: str) -> bool:
        if not self._allowed:
            return False
        if kind == "email":
            address = value.replace("\uff20", "@").lower()
            return not self._allowed.isdisjoint((address, address[address.index("@") :]))
        return (re.sub(r"\D", "", value) if kind == "card" else value) in self._allowed

    def _with_placeholders(self, text: str, values: list[tuple[Found, str]]) -> str:
        """Replace the values. Kinds that overlap each get a placeholder, so none is hidden."""
        places, pieces, done, reached = _Places(text), list[str](), 0, dict[str, int]()
        for found, value in values:
            start, end, kind = places.of(found.start), places.of(found.end), found.kind
            if end <= reached.get(kind, 0):
                continue
            if (placeholder := self.placeholders.get((kind, value))) is None:
                placeholder = f"[{kind}:{self.digest(f'{kind}:{value}')[:20]}]"
                self.placeholders[kind, value] = placeholder
            if self._only is not None and placeholder not in self._only:
                continue
            # A number in JSON that stands within prose, or in JSON Lines, must become a text.
            is_number = value.isdigit() and text[end : end + 1] in (",", "}", "\n")
            if is_number and text.endswith(('":', '": '), 0, start):
                placeholder = f'"{placeholder}"'
            pieces += text[done:start], placeholder
            done, reached[kind] = max(done, end), end
        return "".join(pieces) + text[done:]

    def _changed_json(self, documents: set[str], json_levels: int) -> dict[str, str]:
        """Mask the texts and numbers inside JSON texts, and leave all else as it was written."""
        tokens: dict[str, str] = {}
        for document in documents:
            for match in _JSON_TOKEN.finditer(document):
                if (token := match[0]) not in tokens:
                    value = json.loads(token)
                    tokens[token] = value if isinstance(value, str) else _digits_of(value)
        inner = self._changed(set(tokens.values()), json_levels)
        new = {
            token: json.dumps(inner[text], ensure_ascii=token.isascii())
            for token, text in tokens.items()
            if text in inner
        }
        masked = {each: _JSON_TOKEN.sub(lambda m: new.get(m[0], m[0]), each) for each in documents}
        return {old: text for old, text in masked.items() if text != old}


class _Places:
    """Turns places in a text without its escapes into places in the text as it was written."""

    def __init__(self, text: str) -> None:
        self._escapes, self._removed = list[int](), [0]
        for match in _ESCAPE.finditer(text) if _may_escape(text) else ():
            self._escapes.append(match.start() - self._removed[-1])
            self._removed.append(self._removed[-1] + len(match[0]) - 1)

    def of(self, place: int) -> int:
        return place + self._removed[bisect_left(self._escapes, place)]


def _may_escape(text: str) -> bool:
    return "\\" in text or "%40" in text


def _unescaped(escape: re.Match[str]) -> str:
    """Read an escape as the recipes do, which take a line break or a tab for a space."""
    if escape[1]:
        return chr(int(escape[1], 16))
    if escape[0] == "%40":
        return "@"
    return "/" if escape[0].endswith("/") else " "


def _is_id(key: str, text: str) -> bool:
    """Tell whether this is a trace's or a span's id, which may look like a card by chance."""
    return key in _ID_KEYS and bool(_HEX_ID.fullmatch(text))


def is_json(text: str) -> bool:
    """Tell whether a text is a JSON object, array or string."""
    if not _JSON_START.match(text):
        return False
    try:
        loaded(text)
    except (ValueError, RecursionError):
        return False
    return True


def texts_in(value: Any) -> set[str]:
    """Return the texts and keys in a JSON value, and the digits of its long numbers."""
    texts, level = set[str](), [value]
    while level:
        inner: list[Any] = []
        for item in level:
            if (kind := type(item)) is str:
                texts.add(item)
            elif kind is dict:
                texts.update(item)
                inner += item.values()
            elif kind is int or kind is float:
                texts.add(_digits_of(item))
            elif item and isinstance(item, (list, tuple)):
                inner += item
        level = inner
    return texts


def _digits_of(number: float) -> str:
    """Write a number that is long enough to be a value. A data frame turns 12 into 12.0."""
    if not _LEAST_NUMBER <= abs(number) < 1e40:
        return ""
    return str(int(number) if number == int(number) else number)


def _groups(texts: Iterable[str]) -> Iterator[list[str]]:
    """Gather texts up to a window's size. A longer one stands alone, so it is always cut alike."""
    group: list[str] = []
    size = 0
    for text in texts:
        size += len(text) + len(_BETWEEN)
        if group and size > WINDOW:
            yield group
            group, size = [], len(text) + len(_BETWEEN)
        group.append(text)
    yield group


def _allowed_forms(value: str) -> list[str]:
    """Return an allowed value as given, as an address or a domain, and as a card's digits."""
    address = value.lower() if "@" in value else f"@{value.lower()}"
    return [value, address, re.sub("[ -]", "", value)]
