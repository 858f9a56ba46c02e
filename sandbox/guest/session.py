"""The `session` that an eval sees, read piece by piece from sealed shared memory.

`sandbox.jail.handover` writes the layout. The events of one type are a table, and so is each view
that is a sequence. Each attribute of a table's items is a column, decoded only when the eval
reaches for it. An ellipsis stands for a value that was not recorded.
"""

import marshal
import posix

from sandbox.guest.results import AtStep
from sandbox.guest.skips import NotRecorded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

TRAILER_BYTES = 16
# This ends the name of the table of events that only repeat others. No event type can hold it.
REPEATS = "\0"
COLUMNS = ("id", "ts", "offset_ms", "payload", "agent_id")

# Deployed evals compare, hash and print items, so fields that were added later take no part.
_LATER_FIELDS = ("unrecorded", "cache_write_tokens", "step", "kind")
_FACT_OF_FIELD = {"error": "failed"}
_PARTS_OF_STEPS = ("messages", "model_calls", "tool_calls")


class Event:
    """An event as an eval sees it. Each attribute is decoded when it is first read."""

    __slots__ = ("_table", "event_type", *COLUMNS)

    def __init__(self, table: "_Table") -> None:
        self._table = table
        self.event_type = table.name.removesuffix(REPEATS)

    def __getattr__(self, name: str) -> "Any":
        if name not in COLUMNS:
            key = "key" if name == "get" else name
            raise AttributeError(
                f'an event has no attribute {name!r}; use e.payload.get("{key}") for its data'
            )
        self._table.decode(name)
        return getattr(self, name)

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Event)
            and (self.id, self.ts, self.event_type) == (other.id, other.ts, other.event_type)
            and self.payload == other.payload
        )

    def __repr__(self) -> str:
        # The portable core fixes this text: `"refund" in str(e)` and `len(str(e))` depend on it.
        return (
            f"TranscriptEvent(id={self.id!r}, ts={self.ts!r},"
            f" event_type={self.event_type!r}, payload={self.payload!r})"
        )


class Item(AtStep):
    """A tool call, a model call or a message. It compares and prints by its fields."""

    def __init__(self, table: "_Table") -> None:
        self._table = table

    def __getattr__(self, name: str) -> "Any":
        table = self._table
        if name not in table.extents:
            known = ", ".join(table.extents)
            raise AttributeError(f"a {table.name} has no attribute {name!r}; it has {known}")
        table.decode(name)
        if name not in vars(self):
            raise NotRecorded(_FACT_OF_FIELD.get(name, name))
        return getattr(self, name)

    def _recorded_fields(self) -> "dict[str, Any]":
        """Return the fields that count, with an ellipsis for each that was not recorded."""
        names = [name for name in self._table.extents if name not in _LATER_FIELDS]
        for name in names:
            self._table.decode(name)
        return {name: vars(self).get(name, ...) for name in names}

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if not isinstance(other, Item) or self._table is not other._table:
            return False
        mine, theirs = self._recorded_fields(), other._recorded_fields()
        unknown = [name for name in mine if mine[name] is ... or theirs[name] is ...]
        if any(mine[name] != theirs[name] for name in mine if name not in unknown):
            return False
        if unknown:
            raise NotRecorded(_FACT_OF_FIELD.get(unknown[0], unknown[0]))
        return True

    def __hash__(self) -> int:
        # Only text is hashed, because arguments and outputs may be dicts.
        fields = [value for value in self._recorded_fields().values() if isinstance(value, str)]
        return hash(tuple(fields))

    def __repr__(self) -> str:
        fields = [f"{name}={getattr(self, name)!r}" for name in self._recorded_fields()]
        return f"{self._table.name}({', '.join(fields)})"


class _Table:
    """The events of one type, or the items of one view."""

    def __init__(self, fd: int, kind: "type[Event | Item]", name: str, entry: "Any") -> None:
        self.name = name
        self.count, self.extents = entry
        self._fd = fd
        self._kind = kind
        self._items: tuple[Any, ...] = ()
        self._decoded: set[str] = set()

    def items(self) -> "tuple[Any, ...]":
        """Return the table's items, which are made once and start with nothing decoded."""
        if not self._items:
            self._items = tuple([self._kind(self) for _ in range(self.count)])
        return self._items

    def with_column(self, name: str) -> "Iterable[tuple[Any, Any]]":
        """Decode one column, and pair each item with its value."""
        values = []
        for extent in self.extents[name]:
            values += _load(self._fd, extent)
        return zip(self.items(), values, strict=True)

    def decode(self, name: str) -> None:
        """Set one attribute on every item of the table that has it recorded."""
        if name in self._decoded:
            return
        for item, value in self.with_column(name):
            if value is not ...:
                setattr(item, name, value)
        self._decoded.add(name)


class Session:
    """The `session` of an eval, which decodes events and views only as they are read."""

    def __init__(self, fd: int) -> None:
        trailer = posix.pread(fd, TRAILER_BYTES, posix.fstat(fd).st_size - TRAILER_BYTES)
        extent = int.from_bytes(trailer[:8]), int.from_bytes(trailer[8:])
        fields, index, sequences, self._values, lacks = _load(fd, extent)
        self._lacking, self._lacking_events = lacks
        vars(self).update(fields)
        self._fd = fd
        self._by_type = {name: _Table(fd, Event, name, entry) for name, entry in index.items()}
        self._sequences = {view: _Table(fd, Item, *table) for view, table in sequences.items()}

    def __getattr__(self, name: str) -> "Any":
        if name == "events":
            value: Any = self._events_as_sent()
        elif name == "steps":
            if lacking := [view for view in _PARTS_OF_STEPS if view in self._lacking]:
                raise NotRecorded(lacking[0])
            value = self._recorded_steps()
        elif name in self._lacking:
            raise NotRecorded(name)
        elif name in self._sequences:
            value = self._sequences[name].items()
        elif name in self._values:
            value = _load(self._fd, self._values[name])
        else:
            raise AttributeError(f"a session has no attribute {name!r}")
        setattr(self, name, value)
        return value

    def _events_as_sent(self) -> "tuple[Event | None, ...]":
        ordered: list[Event | None] = [None] * self.event_count
        for table in self._by_type.values():
            for event, position in table.with_column("position"):
                ordered[position] = event
        return tuple(ordered)

    def _recorded_steps(self) -> "tuple[Any, ...]":
        messages, model_calls, tool_calls = map(self.recorded, _PARTS_OF_STEPS)
        asked = [message for message in messages if message.kind == "user"]
        steps: list[Any] = [*asked, *model_calls, *tool_calls]
        return tuple(sorted(steps, key=lambda item: item.step))

    def count(self, event_type: object) -> int:
        """Return how many events have this type, without decoding any."""
        table = self._table(event_type)
        return table.count if table else 0

    def events_of_type(self, event_type: object) -> tuple[Event, ...]:
        """Return the events of this type, in the order in which they were sent."""
        table = self._table(event_type)
        if event_type == "tool_result" and "failed" in self._lacking:
            raise NotRecorded("failed")
        return table.items() if table else ()

    def recorded(self, view: object) -> "tuple[Item, ...]":
        """Return the part of a view that the source shows, even if it does not show all."""
        if view == "steps":
            return self._recorded_steps()
        if not (isinstance(view, str) and view in self._sequences):
            raise ValueError('recorded takes "tool_calls", "model_calls", "messages" or "steps"')
        return self._sequences[view].items()

    def _table(self, event_type: object) -> _Table | None:
        if not isinstance(event_type, str):
            return None
        if event_type in self._lacking_events:
            raise NotRecorded(self._lacking_events[event_type])
        return self._by_type.get(event_type)

    def decode_all(self) -> None:
        """Decode everything now, so that forked runs share the work."""
        for table in (*self._by_type.values(), *self._sequences.values()):
            for name in table.extents.keys() - {"position"}:
                table.decode(name)
        for name in ("events", *self._sequences, *self._values):
            if name not in self._lacking:
                getattr(self, name)

    def __eq__(self, other: object) -> bool:  # drops the hash, which would be an address
        return self is other

    def __repr__(self) -> str:
        names = "session_id agent_id environment started_at ended_at event_count events".split()
        return f"Session({', '.join([f'{name}={getattr(self, name)!r}' for name in names])})"


def _load(fd: int, extent: tuple[int, int]) -> "Any":
    start, size = extent
    return marshal.loads(posix.pread(fd, size, start))
