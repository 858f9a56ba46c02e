"""Summarises what many sessions hold in their views and events, in bounded memory."""

import pickle
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from authoring.profiles.gaps import Gap, gaps_in
from sandbox.sessions.model import Session
from sandbox.sessions.payloads import decoded, failure_of
from sandbox.sessions.unrecorded import UNRECORDED
from sandbox.sessions.views.items import SEQUENCES, VIEWS, ToolCall
from sandbox.sessions.views.views import Views, is_recorded

type KeyPath = tuple[str | None, ...]  # None stands for the items of a list

EVENT_TYPES = 100
TOOLS = 200
KEYS_PER_TYPE = 200  # of the payload itself, and as many again nested
ARGUMENTS_PER_TOOL = 40
DEPTH = 4
KEY_CHARACTERS = 100
SESSION = "session"  # the entry of `Profile.views` for the views that are single values
_LIST_ITEMS = 10
_VALUES = 200
_FEW = 20
_WORD = re.compile(r"[\w.:/+-]{1,64}")
# These name a kind of thing even when each has been seen only once.
_PAYLOAD_NAMES = frozenset("tool_name model outcome error_type stop_reason hook_name".split())
_VIEW_NAMES = frozenset("name model outcome stop_reason role agent_id".split())
_TYPE_NAMES = {
    str: "text",
    int: "number",
    float: "number",
    bool: "bool",
    dict: "object",
    list: "list",
}


@dataclass
class Values:
    """Short texts, with how often each occurred."""

    seen: Counter[str] = field(default_factory=Counter)
    complete: bool = True  # `seen` holds every text that occurred

    def add(self, value: str) -> None:
        """Count a text, unless there are too many already or it is too long."""
        if value in self.seen or (len(self.seen) < _VALUES and len(value) <= 100):
            self.seen[value] += 1
        else:
            self.complete = False


@dataclass
class Key:
    """One key of some records: in how many it stands, with which types and which texts."""

    count: int = 0
    types: Counter[str] = field(default_factory=Counter)
    values: Values = field(default_factory=Values)


@dataclass
class Records:
    """The keys of many dicts of one kind, such as the payloads of one type of event."""

    naming_keys: frozenset[str] = _PAYLOAD_NAMES
    count: int = 0
    sessions: int = 0
    keys: dict[KeyPath, Key] = field(default_factory=dict)
    cut_short: set[bool] = field(default_factory=set)  # keys were left out: nested (True), or not
    _kept: Counter[bool] = field(default_factory=Counter)

    def add(self, record: dict[str, Any]) -> None:
        """Count one record and its keys."""
        self.count += 1
        self._add_keys(record, (), set())

    def _add_keys(self, value: Any, path: KeyPath, seen: set[KeyPath]) -> None:
        if type(value) is dict:
            children: Iterable[tuple[str | None, Any]] = value.items()
        else:
            children = ((None, item) for item in value[:_LIST_ITEMS])
        for name, child in children:
            inner = (*path, name)
            if not (key := self.keys.get(inner)):
                if self._kept[bool(path)] >= KEYS_PER_TYPE or len(name or "") > KEY_CHARACTERS:
                    self.cut_short.add(bool(path))
                    continue
                self._kept[bool(path)] += 1
                key = self.keys[inner] = Key()
            key.count += inner not in seen
            seen.add(inner)
            key.types[_TYPE_NAMES.get(type(child), "null")] += 1
            if type(child) is str:
                key.values.add(child)
            elif type(child) in (dict, list) and len(inner) < DEPTH:
                self._add_keys(child, inner, seen)

    def most_frequent_first(self) -> list[tuple[KeyPath, Key]]:
        """Return the keys. Among those that are as frequent, the outer ones come first."""
        return sorted(self.keys.items(), key=lambda k: (-k[1].count, len(k[0]), path_text(k[0])))

    def common_values(self, path: KeyPath) -> list[str]:
        """Return a key's values if they are a few recurring words: never prose or ids."""
        values = self.keys[path].values if path in self.keys else Values()
        words = [value for value, _ in values.seen.most_common() if _WORD.fullmatch(value)]
        if self._holds_names(path):
            return words
        few = values.complete and len(words) == len(values.seen) <= _FEW
        recurring = values.seen.total() >= 3 * len(words) and self.sessions >= 3
        return words if few and recurring and not str(path[-1]).endswith("id") else []

    def has_more_values(self, path: KeyPath) -> bool:
        """Tell whether `common_values` lists only some of this key's values."""
        values, listed = self.keys[path].values, self.common_values(path)
        return bool(listed) and not (values.complete and len(listed) == len(values.seen))

    def _holds_names(self, path: KeyPath) -> bool:
        return len(path) == 1 and path[0] in self.naming_keys


@dataclass
class Tool:
    """The calls of one tool."""

    calls: int = 0
    failed: int = 0
    failed_unrecorded: int = 0  # calls of which the source does not show whether they failed
    json_text_outputs: int = 0  # outputs that are text holding a JSON object or array
    argument_keys: Counter[str] = field(default_factory=Counter)
    arguments_cut_short: bool = False

    def add(self, call: ToolCall) -> None:
        """Count one call."""
        self.calls += 1
        self.failed += call.failed
        self.failed_unrecorded += "failed" in call.unrecorded
        self.json_text_outputs += decoded(call.output) is not call.output
        for key in call.arguments if isinstance(call.arguments, dict) else ():
            has_room = len(self.argument_keys) < ARGUMENTS_PER_TOOL and len(key) <= KEY_CHARACTERS
            if key in self.argument_keys or has_room:
                self.argument_keys[key] += 1
            else:
                self.arguments_cut_short = True


@dataclass
class Unrecorded:
    """The sessions that lack one fact, and what their sources say would record it."""

    sessions: int = 0
    advice: Counter[str] = field(default_factory=Counter)

    def add(self, gap: Gap) -> None:
        """Count one session."""
        self.sessions += 1
        if gap.advice and (gap.advice in self.advice or len(self.advice) < _FEW):
            self.advice[gap.advice] += 1

    def commonest_advice(self) -> list[str]:
        """Return the distinct advice, that of the most sessions first."""
        return [advice for advice, _ in self.advice.most_common()]


def _empty_views() -> dict[str, Records]:
    return {name: Records(_VIEW_NAMES) for name in (SESSION, *SEQUENCES)}


@dataclass
class Profile:
    """Summarises what many sessions hold. In `views`, what is None or unrecorded is absent."""

    sessions: int = 0
    sampled: bool = False  # there were more sessions than it looked at
    agents: Values = field(default_factory=Values)
    environments: Values = field(default_factory=Values)
    event_types: dict[str, Records] = field(default_factory=dict)
    event_types_cut_short: bool = False
    views: dict[str, Records] = field(default_factory=_empty_views)
    tools: dict[str, Tool] = field(default_factory=dict)
    tools_cut_short: bool = False
    failure_keys: Counter[str] = field(default_factory=Counter)  # how failures were recorded
    unrecorded: dict[str, Unrecorded] = field(default_factory=dict)  # by fact

    @classmethod
    def of(cls, sessions: Iterable[Session]) -> "Profile":
        """Return the profile of all these sessions."""
        profile = cls()
        for session in sessions:
            profile.add(session)
        return profile

    @cached_property
    def pickled(self) -> bytes:
        """Return it packed for the checker process, which an editor asks at every keystroke."""
        return pickle.dumps(self)

    def add(self, session: Session) -> None:
        """Count one session."""
        vars(self).pop("pickled", None)
        self.sessions += 1
        self.agents.add(session.agent_id)
        self.environments.add(session.environment)
        for name in dict.fromkeys(event.event_type for event in session.events):
            if name in self.event_types or len(self.event_types) < EVENT_TYPES:
                self.event_types.setdefault(name, Records()).sessions += 1
            else:
                self.event_types_cut_short = True
        for event in session.events:
            if payloads := self.event_types.get(event.event_type):
                payloads.add(event.payload)
        self._add_views(views := Views(session))
        for gap in gaps_in(session, views):
            self.unrecorded.setdefault(gap.fact, Unrecorded()).add(gap)

    def _add_views(self, views: Views) -> None:
        others = *SEQUENCES, "steps", UNRECORDED
        singles = [name for name in (*VIEWS, "duration_ms") if name not in others]
        values = {name: value for name in singles if is_recorded(value := getattr(views, name))}
        self.views[SESSION].sessions += 1
        self.views[SESSION].add(values)
        for name in SEQUENCES:
            items = getattr(views, name)
            self.views[name].sessions += bool(items)
            for item in items:
                fields = _recorded_fields(item)
                if isinstance(fields.get("output"), dict | list):
                    fields["output"] = type(fields["output"])()  # Its keys would crowd out others.
                self.views[name].add(fields)
        for call, pair in zip(views.tool_calls, views.tool_pairs, strict=True):
            if call.failed and pair.result and (failure := failure_of(pair.result.payload)):
                self.failure_keys[failure.key] += 1
            if call.name is None:
                continue
            has_room = len(self.tools) < TOOLS and len(call.name) <= KEY_CHARACTERS
            if call.name in self.tools or has_room:
                self.tools.setdefault(call.name, Tool()).add(call)
            else:
                self.tools_cut_short = True

    def unrecorded_by_sessions(self) -> list[tuple[str, Unrecorded]]:
        """Return the facts that sessions lack, the one that most of them lack first."""
        return sorted(self.unrecorded.items(), key=lambda item: -item[1].sessions)

    def gaps(self) -> list[Gap]:
        """Return each fact that any session lacks, once for each way to record it."""
        return [
            Gap(fact, advice)
            for fact, found in self.unrecorded_by_sessions()
            for advice in found.commonest_advice() or [""]
        ]

    def tools_by_calls(self) -> list[tuple[str, Tool]]:
        """Return the tools, the most called first."""
        return sorted(self.tools.items(), key=lambda item: (-item[1].calls, item[0]))

    def attributes(self) -> list[tuple[KeyPath, Key]]:
        """Return the keys within `session.attributes`, the most frequent first."""
        keys = self.views[SESSION].most_frequent_first()
        return [(path, key) for path, key in keys if path[0] == "attributes" and len(path) > 1]

    def has(self, event_type: str, *path: str) -> bool:
        """Tell whether an event of this type occurred, and with this key if one is given."""
        found = self.event_types.get(event_type)
        return bool(found and (not path or path in found.keys))

    def has_view(self, view: str, *path: str) -> bool:
        """Tell whether a session recorded this view, and this field of its items if given."""
        if view == "steps":
            return any(self.has_view(part) for part in SEQUENCES)
        if view not in SEQUENCES:
            return (view, *path) in self.views[SESSION].keys
        return path in self.views[view].keys if path else self.views[view].count > 0

    def values(self, event_type: str, key: str) -> list[str]:
        """Return the common values of a payload's key."""
        found = self.event_types.get(event_type)
        return found.common_values((key,)) if found else []


def _recorded_fields(item: Any) -> dict[str, Any]:
    left_out = "step", "kind", UNRECORDED, *getattr(item, UNRECORDED, ())
    fields = item._asdict().items()
    return {name: value for name, value in fields if value is not None and name not in left_out}


def path_text(path: KeyPath) -> str:
    """Write a path as `input.items[].id`."""
    return "".join("[]" if name is None else f".{name}" for name in path).removeprefix(".")


def access_code(path: KeyPath, view: str | None = None) -> str:
    """Return an expression that reads this key, or the list that it lies in.

    It reads the payload of an event `e`; or with `view` the session, a call `c` or a message `m`.
    """
    keys = path[: path.index(None)] if None in path else path
    code = "e.payload"
    if view:
        owner = {SESSION: "session", "messages": "m"}.get(view, "c")
        code, keys = f"{owner}.{keys[0]}", keys[1:]
    for depth, name in enumerate(keys):
        if depth or view == "tool_calls":
            code = f"({code} or {{}})"
        code = f"{code}.get({literal(str(name))})"
    return code


def literal(text: str) -> str:
    """Return Python source for this text, in double quotes where that is simple."""
    shown = repr(text)
    return f'"{shown[1:-1]}"' if '"' not in text and "'" not in text else shown
