"""Sessions' attributes as filters see them: short names with short values, as text."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from fleet.core import limits
from fleet.core.errors import Invalid, quoted
from sandbox.sessions.model import Session
from sandbox.sessions.payloads import attributes_in
from sandbox.sessions.views.views import Views

type Pairs = Sequence[tuple[str, str]]

_ALWAYS_INDEXED = "release", "user_id"
# An entry leaves out the spaces around it, unless they are escaped.
_ENTRY = re.compile(r"(?:\\.|[^, ]| ++(?=[^,]))++", re.DOTALL)
_PAIR = re.compile(r"((?:\\.|[^:\\])+):(.*)", re.DOTALL)


def indexed_attributes(session: Session) -> dict[str, str]:
    """Return those of a session's attributes that filters can find."""
    starts = (event for event in session.events if event.event_type == "agent_start")
    if any(attributes_in(start.payload) for start in starts):
        return indexable(Views(session).attributes)
    return indexable(session.attributes)  # Most sessions need no view to be worked out.


def indexable(attributes: Mapping[str, Any]) -> dict[str, str]:
    """Return the attributes that filters can find. A number or a bool is written as in JSON."""
    names = sorted(attributes, key=lambda name: (name not in _ALWAYS_INDEXED, name))
    scalars = (name for name in names if isinstance(attributes[name], str | int | float))
    pairs = ((name, _as_text(attributes[name])) for name in scalars)
    return dict(islice((pair for pair in pairs if fits(*pair)), limits.INDEXED_ATTRIBUTES))


def _as_text(value: str | float) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def fits(name: str, value: str) -> bool:
    """Tell whether the index can hold this name and this value."""
    return (
        0 < len(name) <= limits.ATTRIBUTE_NAME_CHARACTERS
        and len(value) <= limits.ATTRIBUTE_VALUE_CHARACTERS
        and not re.search("[\0\ud800-\udfff]", name + value)
    )


def attribute_filters(text: str) -> Pairs:
    """Read a filter such as `release:1.4.0,user_id:u7`. A backslash escapes what follows it."""
    entries = [entry.lstrip(" ") for entry in _ENTRY.findall(text)]
    return tuple(_pair(entry) for entry in entries if entry)


def _pair(entry: str) -> tuple[str, str]:
    if not (found := _PAIR.fullmatch(entry)):
        message = (
            f"{quoted(entry)} is not NAME:VALUE, such as release:1.4.0; write a comma"
            " within a value as \\,"
        )
        raise Invalid("invalid_filter", message)
    name, value = (re.sub(r"(?s)\\(.)", r"\1", part) for part in found.groups())
    if not fits(name, value):
        message = (
            f"{quoted(entry)} cannot be searched for; only names of up to"
            f" {limits.ATTRIBUTE_NAME_CHARACTERS} characters with values of up to"
            f" {limits.ATTRIBUTE_VALUE_CHARACTERS} are indexed"
        )
        raise Invalid("invalid_filter", message)
    return name, value


def filter_text(pairs: Iterable[tuple[str, str]]) -> str:
    """Write what `attribute_filters` reads."""
    return ",".join(
        re.sub(r"^ |[\\,:]", r"\\\g<0>", name) + ":" + re.sub(r"[\\,]| $", r"\\\g<0>", value)
        for name, value in pairs
    )


def all_hold(wanted: Pairs, found: Mapping[str, str]) -> bool:
    """Tell whether indexed attributes pass a filter. Of several values for a name, any will do."""
    return all((name, found.get(name)) in wanted for name, _ in wanted)
