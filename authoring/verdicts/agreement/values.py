"""Decides which values of an attribute or of feedback say that a session is bad."""

import json
import math
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import mean

from authoring.verdicts.gates import COMPARISONS
from authoring.verdicts.verdict import snapped
from sandbox.figures import exactly

type Value = bool | float | str

_GOOD = frozenset(
    "success successful succeeded pass passed good ok correct resolved solved thumbs_up".split()
)
_BAD = frozenset(
    "failure failed fail error bad incorrect wrong unresolved unsolved thumbs_down".split()
)
_BOOLS = frozenset(("true", "false"))
_GOOD_NAMES = _GOOD | {"reward", "outcome"}
# An attribute with such a name may well be true for a bad session.
_BAD_NAME = re.compile(
    "fail|error|bad|wrong|incorrect|invalid|unres|unsol|unsafe|unsuc|reopen|escalat|abandon|complain"
    "|halluc|toxic|harm|violat|flag|crash|timeout|timed|refus|reject|churn|broke|attack|inject|leak"
    "|(^|[^a-z])(not?|needs?)([^a-z]|$)"
)
_BOUND = re.compile(r"(<=|>=|<|>)(.+)")
_SHOWN = 8


class NotPlain(ValueError):
    """Says that the user must tell which values are bad."""


@dataclass(frozen=True)
class Reading:
    """Says which values are bad and which good, by their texts. Any other is neither."""

    bad: frozenset[str]
    good: frozenset[str]
    in_words: str
    bounds: tuple[Sequence[str], Sequence[str]] | None = None  # `--bad` and `--good`, if all are.
    warnings: tuple[str, ...] = ()

    def votes(self, values: Iterable[Value]) -> list[bool]:
        """Return for each of the values that is bad or good whether it is bad."""
        texts = map(text_of, values)
        return [text in self.bad for text in texts if text in self.bad or text in self.good]

    def is_bad(self, values: Sequence[Value]) -> bool | None:
        """Judge a session by its authors' majority, or their mean by a bound. A tie is None."""
        if self.bounds and len(values) > 1:
            average = text_of(mean(float(text_of(each)) for each in values))
            is_bad, is_good = _sorted({average}, *self.bounds)
            return None if is_bad == is_good else bool(is_bad)
        votes = self.votes(values)
        return None if 2 * sum(votes) == len(votes) else 2 * sum(votes) > len(votes)


def text_of(value: Value) -> str:
    """Write a value so that 1, 1.0 and "1" are equal, and so are True, "true" and "TRUE"."""
    text = value.strip().casefold() if isinstance(value, str) else json.dumps(value)
    number = _number(text)
    return text if number is None else exactly(number).replace(",", "")


def _number(text: str) -> float | None:
    with suppress(ValueError):
        if "_" not in text and math.isfinite(number := float(text)):
            return number
    return None


def read(
    name: str,
    values: Iterable[Value],
    bad: Sequence[str] = (),
    good: Sequence[str] = (),
    *,
    is_feedback: bool = False,
) -> Reading:
    """Sort the values by what the user named, or else by their plain meaning, or raise NotPlain.

    Where only `bad` or only `good` is named, every other value is the opposite.
    """
    texts = {text_of(value) for value in values}
    if bad or good:
        return _as_named(name, texts, bad, good)
    plain_bad, plain_good = set(_BAD), set(_GOOD)
    is_doubtful = bool(_BAD_NAME.search(name.casefold()))
    if is_feedback or not is_doubtful:
        plain_bad.add("false")
        plain_good.add("true")
    if not is_doubtful and _GOOD_NAMES.intersection(re.split("[^a-z]", name.casefold())):
        plain_bad.add("0")
        plain_good.add("1")
    if unclear := texts - plain_bad - plain_good:
        are_numbers = len(texts) > 2 and all(_number(text) is not None for text in texts)
        bound = ", or a bound such as --bad '<3'" if are_numbers else ", once for each"
        raise NotPlain(
            f"`{name}` has {_listed(texts)}, and it is not plain whether"
            f" {_listed([min(unclear)])} is good or bad; name the bad values"
            f" with --bad VALUE{bound}"
        )
    return _reading(name, texts, texts & plain_bad, texts & plain_good)


def _as_named(name: str, texts: set[str], bad: Sequence[str], good: Sequence[str]) -> Reading:
    if not all(each.strip() for each in (*bad, *good)):
        raise NotPlain("--bad or --good is empty; give a value, or leave it out")
    words = [text for text in texts if _number(text) is None]
    if words and any(map(_bound, (*bad, *good))):
        raise NotPlain(f"a bound is for numbers, but `{name}` has {_listed(words)}")
    are_bad, are_good = _sorted(texts, bad, good)
    if both := are_bad & are_good:
        raise NotPlain(f"--bad and --good both name {_listed(both)}")
    warnings = []
    for flag, named, matched in ("--bad", bad, are_bad), ("--good", good, are_good):
        absent = [each for each in named if not _bound(each) and text_of(each) not in texts]
        if absent and texts:
            fault = f"{flag} names {_listed(absent)}, but `{name}` has only {_listed(texts)}"
            if not matched and _is_a_slip(absent, texts):
                raise NotPlain(fault)
            warnings.append(fault)
    if odd := are_good & _BAD if not good else None:
        warnings.append(f"{_listed(odd)} is taken as good, because --bad does not name it")
    bounds = (bad, good) if all(map(_bound, (*bad, *good))) else None
    return _reading(name, texts, are_bad, are_good, bounds, tuple(warnings))


def _sorted(texts: set[str], bad: Sequence[str], good: Sequence[str]) -> tuple[set[str], set[str]]:
    """Return the bad texts and the good ones. Where one sort is not named, it is all the rest."""
    are_bad, are_good = ({t for t in texts if _matches(t, named)} for named in (bad, good))
    return are_bad if bad else texts - are_good, are_good if good else texts - are_bad


def _is_a_slip(absent: Sequence[str], texts: set[str]) -> bool:
    """Tell whether values that no session has were misspelt, and have not merely failed to occur.

    Going on after a slip would make every session alike, so that the agent never seems to fail.
    """
    words = {text for text in texts if _number(text) is None}
    if texts <= _BOOLS and _BOOLS.isdisjoint(map(text_of, absent)):
        return True
    if not words:
        return all(_number(text_of(each)) is None for each in absent)
    return len(words) > 1


def _bound(named: str) -> tuple[str, float] | None:
    found = _BOUND.fullmatch(named.strip())
    number = _number(found[2]) if found else None
    return (found[1], number) if found and number is not None else None


def _matches(text: str, named: Iterable[str]) -> bool:
    def matches(each: str) -> bool:
        if bound := _bound(each):
            sign, number = bound
            return bool(COMPARISONS[sign](snapped(float(text), number), number))
        return text == text_of(each)

    return any(map(matches, named))


def _reading(
    name: str,
    texts: set[str],
    bad: set[str],
    good: set[str],
    bounds: tuple[Sequence[str], Sequence[str]] | None = None,
    warnings: tuple[str, ...] = (),
) -> Reading:
    sorts = {"bad": bad, "good": good, "neither": texts - bad - good}
    parts = [f"{_listed(own)} as {sort}" for sort, own in sorts.items() if own]
    if bounds:
        named = {sort: own for sort, own in zip(("bad", "good"), bounds, strict=True) if own}
        parts = [f"a number {' or '.join(own)} as {sort}" for sort, own in named.items()]
        parts.append(f"any other as {next(sort for sort in sorts if sort not in named)}")
    words = f"Of `{name}`, it takes {'; '.join(parts)}." if texts else ""
    return Reading(frozenset(bad), frozenset(good), words, bounds, warnings)


def _listed(texts: Collection[str]) -> str:
    ordered = sorted(texts, key=lambda text: (_number(text) or 0, text))
    more = f" and {len(ordered) - _SHOWN:,} more" if len(ordered) > _SHOWN else ""
    return ", ".join(f"`{text[:60]}`" for text in ordered[:_SHOWN]) + more
