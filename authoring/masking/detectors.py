"""Finds where the values of each kind stand in a text.

The recipes' patterns decide what a value is. They are slow, and Python runs them without letting
another thread work, so they get only a short stretch at a time, and only where there is a clue.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import re2

from authoring.masking.rules import Rules, compiled
from authoring.recipes.sensitive import CARD, CARD_GAP, EMAIL, SECRET_CLUES, SECRETS

WINDOW = 64 * 1024
_OVERLAP = 16 * 1024  # so that a value at the end of a window is seen whole
_CONTEXT = 256

_EMAIL, _CARD = re.compile(EMAIL), re.compile(CARD)
_FROM_AN_AT = re.compile(r"[@\uff20]\S*")
_DIGITS = re.compile(rf"\d\d\d\d{CARD_GAP}?\d\d\d\d(?:{CARD_GAP}?\d){{6,}}+")
_EMAIL_CLUE = r"[^\s][@\x{ff20}][^\s]*\.[A-Za-z]{2}"
# A number in ASCII, or with another kind of gap, or a digit of another script.
_CARD_CLUE = r"(?:[0-9][ -]?){14}|[0-9]{4}[^\x00-\x7f][0-9]{4}|[^\P{Nd}0-9]"
# The recipes need only a private key's first line. Its end may have been cut off.
_REST_OF_A_KEY = re.compile(
    r"[A-Z ]{0,10}-*(?:(?:(?!-----)[^\0]){0,16384}+-----END [A-Z ]{0,40}-*"
    r"|(?:\s{1,20}[A-Za-z0-9+/=]{16,8192}){0,500})"
)
# What a secret's pattern matches before the secret itself.
_LEAD = re.compile(r"[Bb]earer |://[^:]*:")


class Found(NamedTuple):
    """Where a value starts and ends, and its kind."""

    start: int
    end: int
    kind: str


type _Detector = Callable[[str, int, int], Iterator[Found]]


class Detectors:
    """The detectors of one set of rules."""

    def __init__(self, rules: Rules) -> None:
        built_in: list[tuple[str, _Detector]] = []
        if "email" in rules.kinds:
            built_in.append((_EMAIL_CLUE, _emails))
        if "card" in rules.kinds:
            built_in.append((_CARD_CLUE, _cards))
        if "secret" in rules.kinds:
            built_in += [(SECRET_CLUES[name], _secrets(name)) for name in SECRETS]
        self._built_in = [detector for _, detector in built_in]
        self._clues = re2.Set.SearchSet()
        for clue, _ in built_in:
            self._clues.Add(clue)
        self._clues.Compile()
        self._own = [(each.name, compiled(each.pattern)) for each in rules.patterns]

    def find(self, text: str, check_cost: Callable[[], None]) -> Iterator[Found]:
        """Give the values, which may overlap. `check_cost` is called often, and may raise."""
        reached: dict[str, int] = {}
        for start in range(0, len(text), WINDOW):
            check_cost()
            first, last = max(0, start - _CONTEXT), min(len(text), start + WINDOW + _OVERLAP)
            data = text[first:last].encode(errors="replace")
            for number in self._clues.Match(data) or ():
                found = self._built_in[number](text, start, last)
                yield from (each for each in found if each.start < start + WINDOW + _CONTEXT)
            window = data.decode() if self._own else ""
            for name, pattern in self._own:
                for match in pattern.finditer(window, max(start, reached.get(name, 0)) - first):
                    check_cost()
                    if first + match.start() >= start + WINDOW:
                        break
                    reached[name] = first + match.end()
                    begins, ends = _value_in(match)
                    if begins < ends:
                        yield Found(first + begins, first + ends, name)


@lru_cache(maxsize=256)
def detectors_of(rules: Rules) -> Detectors:
    """Return the detectors of these rules, which a process compiles once."""
    return Detectors(rules)


def _value_in(match: Any) -> tuple[int, int]:
    """Return the place of the group named `value`, or else of the whole match."""
    place: tuple[int, int] = match.span(match.re.groupindex.get("value", 0))
    return place


def _emails(text: str, start: int, last: int) -> Iterator[Found]:
    for clue in _FROM_AN_AT.finditer(text, start, last):
        earliest = max(start, clue.start() - _CONTEXT)
        word = max(earliest, text.rfind(" ", earliest, clue.start()))
        match, offset = _EMAIL.search(text, word, clue.end()), 0
        while match:
            end = offset + match.end()
            # Dots, dashes and Markdown's emphasis may touch an address, and are no part of it.
            yield Found(end - len(match[0].lstrip("._+-")), end, "email")
            # An address that touches this one is found only once this one is out of sight.
            match, offset = _EMAIL.match(text[end : min(clue.end(), end + 2 * _CONTEXT)]), end
            if not match:
                match, offset = _EMAIL.search(text, end, clue.end()), 0


def _cards(text: str, start: int, last: int) -> Iterator[Found]:
    for clue in _DIGITS.finditer(text, start, last):
        position = clue.start()
        while match := _CARD.search(text, position, clue.end() + 1):
            position = match.start() + 1
            group = "number" if _passes_luhn(match["number"]) else 0
            if group or _passes_luhn(match[0]):
                # The search goes on inside it, since a real number may overlap one by chance.
                yield Found(*match.span(group), "card")


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in number[::-1] if digit.isdigit()]
    doubled = [2 * digit if digit < 5 else 2 * digit - 9 for digit in digits[1::2]]
    return (sum(digits[::2]) + sum(doubled)) % 10 == 0


def _secrets(name: str) -> _Detector:
    pattern = re.compile(SECRETS[name])
    # A secret begins at most 40 characters before the word of its clue, and ends in the next word.
    clues = re.compile(rf"(?:{SECRET_CLUES[name]})\S*(?=( \S*|))")

    def matches(text: str, start: int, last: int) -> Iterator[re.Match[str]]:
        for clue in clues.finditer(text, start, last):
            word = text.rfind(" ", start, clue.start()) + 1
            yield from pattern.finditer(text, max(start, word - 40), clue.end(1))
            start = max(start, clue.end() - 40)

    def find(text: str, start: int, last: int) -> Iterator[Found]:
        for match in matches(text, start, last):
            if match.end() == last:  # It may go on beyond the window.
                match = pattern.match(text, match.start()) or match
            begins, ends = match.span()
            if match[0].startswith("-----") and (rest := _REST_OF_A_KEY.match(text, ends)):
                ends = rest.end()
            elif lead := _LEAD.match(text, begins, ends):
                begins, ends = lead.end(), ends - match[0].endswith("@")
            yield Found(begins, ends, "secret")

    return find
