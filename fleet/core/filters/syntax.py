"""The ways in which a field's value is read from text, written back, and put into words."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote, unquote

from fleet.core import limits
from fleet.core.attributes import attribute_filters, filter_text
from fleet.core.clock import now
from fleet.core.errors import Invalid, quoted
from sandbox.sessions.model import time_text
from sandbox.sessions.parse import BadSession, parse_time

ANY_EVAL = "*"
_ENTRY = re.compile(r"(?:\\[\\, ]|[^, ]| ++(?=[^,]))++")
_SERIES = re.compile(r"(.*:[^:@]*)@(score|metric|assertion)(?:/([^:@]*))?", re.DOTALL)
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}

type Parts = Iterator[tuple[str, Any]]


@dataclass(frozen=True)
class ScoreFilter:
    """A score's name, and the inclusive bounds that it must lie within.

    With a `kind`, only results of that kind and of that `unit` match.
    """

    name: str
    low: float | None = None
    high: float | None = None
    kind: str = ""
    unit: str = ""


@dataclass(frozen=True)
class Text:
    """One text, or one of some `choices`. The other syntaxes build on this."""

    metavar: str
    choices: Sequence[str] = ()

    must_match = ""  # With several values, the help says whether "any" or "all" must match.
    is_list = False  # Protobuf and JSON hold the value as a list, and not as one text.
    most = limits.FILTER_VALUES

    def read(self, text: str) -> Any:
        """Return the value that a text stands for, or raise Invalid."""
        if self.choices and text not in self.choices:
            raise Invalid("invalid_filter", f"give one of {', '.join(self.choices)}")
        return text

    def joined(self, given: Iterable[str]) -> str:
        """Return one text for an option or a parameter that may have been given several times."""
        return ",".join(given)

    def write(self, value: Any) -> str:
        """Write what `read` reads."""
        return str(value)

    def parts(self, label: str, value: Any) -> Parts:
        """Give each part of a value in words, with the value that is left without it."""
        yield f"{label}: {self.write(value)}", None


class Moment(Text):
    """An age, such as `7d`, or a time."""

    def read(self, text: str) -> datetime:
        try:
            if ago := re.fullmatch(r"(\d+(?:\.\d+)?)([mhdw])", text):
                return now() - timedelta(**{_UNITS[ago[2]]: float(ago[1])})
            # In an address, an unescaped `+` before the zone arrives as a space.
            text = re.sub(r"(?<=:\d\d)((?:\.\d+)?) (?=\d\d:?\d\d$)", r"\1+", text)
            return datetime.fromisoformat(parse_time(text, "it"))
        except (BadSession, OverflowError):
            message = "give an age (30m, 12h, 7d) or an ISO 8601 time such as 2026-05-10T12:00:00Z"
            raise Invalid("invalid_filter", message) from None

    def write(self, value: datetime) -> str:
        return time_text(value)


class AnyOf(Text):
    """Names that are separated by commas, of which one must match."""

    must_match = "any"
    is_list = True

    def read(self, text: str) -> Sequence[Any]:
        return escaped_list(text)

    def write(self, value: Sequence[Any]) -> str:
        return list_text(value)

    def parts(self, label: str, value: Sequence[Any]) -> Parts:
        yield f"{label}: {_any_of(_as_given(value))}", None


class Ids(AnyOf):
    """The same in one text, which may also be a single id that has a comma."""

    is_list = False

    def read(self, text: str) -> list[str]:
        return one_or_listed(text)

    def write(self, value: Sequence[str]) -> str:
        return list_text(value) if _as_given(value) == value else value[0]


class Evals(AnyOf):
    """The keys of evals, or `*` for any eval."""

    def parts(self, label: str, value: Sequence[str]) -> Parts:
        yield f"{label}: {'any eval' if ANY_EVAL in value else _any_of(value)}", None


class Categories(AnyOf):
    """Categories of findings. One that has a comma may be given as it is."""

    def joined(self, given: Iterable[str]) -> str:
        return list_text(each for entry in given for each in one_or_listed(entry))


class CauseNames(AnyOf):
    """Categories that are each of one eval, such as `tool_errors:timeout`."""

    def read(self, text: str) -> list[str]:
        names = escaped_list(text)
        if not (names and all(all(key_and_category(name)) for name in names)):
            message = r"give KEY:CATEGORY, such as tool_errors:timeout, and a comma in it as \,"
            raise Invalid("invalid_filter", message)
        return names


class AllOf(AnyOf):
    """Names that must all match."""

    must_match = "all"

    def parts(self, label: str, value: Sequence[Any]) -> Parts:
        for each in value:
            yield self.words(label, each), [other for other in value if other != each]

    def words(self, label: str, item: Any) -> str:
        """Put one item into words."""
        return f"{label} {self.write([item])}"


class Versions(AllOf):
    """Versions of evals, such as `tone@2`."""

    def read(self, text: str) -> list[tuple[str, str]]:
        entries = [entry.partition("@") for entry in escaped_list(text)]
        if not all(sign for _, sign, _ in entries):
            raise Invalid("invalid_filter", "give KEY@VERSION, such as tone@2")
        return [(key, version) for key, _, version in entries]

    def write(self, value: Sequence[tuple[str, str]]) -> str:
        return list_text(map("@".join, value))


class Ranges(AllOf):
    """Ranges such as `helpfulness:0.5..0.8,cost:..3`, or `wait:..3@metric/s` for one unit."""

    is_list = False
    most = limits.SCORE_FILTERS

    def read(self, text: str) -> list[ScoreFilter]:
        # Commas alone are refused, and do not stand for no filter.
        return [_range(entry) for entry in escaped_list(text.strip()) or text.split()]

    def write(self, value: Sequence[ScoreFilter]) -> str:
        return list_text(map(_range_text, value))

    def words(self, label: str, item: ScoreFilter) -> str:
        low, high = (f"{bound or 0:,}".removesuffix(".0") for bound in (item.low, item.high))
        name = f"{item.name} ({item.unit or item.kind})" if item.kind else item.name
        if item.low is None:
            return f"Has {name}" if item.high is None else f"{name} ≤ {high}"
        if item.high is None:
            return f"{name} ≥ {low}"
        return f"{name} = {low}" if item.low == item.high else f"{name} from {low} to {high}"


class Attributes(Text):
    """Pairs such as `release:1.4.0,user_id:u7`."""

    must_match = "all names, each with any of its values,"

    def read(self, text: str) -> Sequence[tuple[str, str]]:
        return attribute_filters(text)

    def write(self, value: Sequence[tuple[str, str]]) -> str:
        return filter_text(value)

    def parts(self, label: str, value: Sequence[tuple[str, str]]) -> Parts:
        for name in dict(value):
            values = [own for each, own in value if each == name]
            yield f"{name}: {_any_of(values)}", [pair for pair in value if pair[0] != name]


def cause_name(eval_key: str, category: str) -> str:
    """Return the name by which a filter knows one category of one eval."""
    return f"{eval_key}:{category}"


def key_and_category(name: str) -> tuple[str, str]:
    """Undo `cause_name`. A key never has a colon, though a category may."""
    key, _, category = name.partition(":")
    return key, category


def escaped_list(text: str) -> list[str]:
    """Read a list in which a backslash escapes a comma, a space or another backslash."""
    entries = (entry.lstrip(" ") for entry in _ENTRY.findall(text))
    return [re.sub(r"\\([\\, ])", r"\1", entry) for entry in entries if entry]


def one_or_listed(text: str) -> list[str]:
    """Return the same, after the whole text, which may be one name that nobody has escaped."""
    is_escaped = "\\" in text and list_text(escaped_list(text)) == text
    whole = [] if is_escaped else [text]
    return list(dict.fromkeys([*whole, *escaped_list(text)]))


def list_text(names: Iterable[str]) -> str:
    """Write what `escaped_list` reads."""
    return ",".join(re.sub(r"^ |[\\,]| $", r"\\\g<0>", name) for name in names)


def absent_from(found: set[str], names: Sequence[str]) -> set[str]:
    """Return the names that were not found. One text with commas is either a name or a list."""
    if _as_given(names) == names:
        return set(names) - found
    return set() if names[0] in found else set(names[1:]) - found


def _as_given(names: Sequence[str]) -> Sequence[str]:
    """Undo `one_or_listed`."""
    return names[:1] if len(names) > 1 and names == one_or_listed(names[0]) else names


def _any_of(names: Sequence[str]) -> str:
    return " or ".join(name or "(empty)" for name in names)


def _range_text(each: ScoreFilter) -> str:
    low, high = ("" if bound is None else repr(bound) for bound in (each.low, each.high))
    series = f"@{each.kind}/{quote(each.unit, safe='')}".removesuffix("/") if each.kind else ""
    return f"{each.name}:{low}..{high}{series}"


def _range(entry: str) -> ScoreFilter:
    series = _SERIES.fullmatch(entry)
    named_range, kind, unit = series.groups("") if series else (entry, "", "")
    name, _, bounds = named_range.rpartition(":")
    try:
        low, high = (float(bound) if bound.strip() else None for bound in bounds.split(".."))
        given = [bound for bound in (low, high) if bound is not None]
        if (
            name
            and "..." not in bounds
            and all(map(math.isfinite, given))
            and given == sorted(given)
        ):
            return ScoreFilter(name, low, high, kind, unquote(unit))
    except ValueError:
        pass
    message = f"{quoted(entry)} is not KEY:LOW..HIGH, such as helpfulness:0.5..0.8"
    raise Invalid("invalid_filter", message)
