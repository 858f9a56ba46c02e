"""Cuts a request's events into parts, each of one session and small enough to store quickly."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from fleet.core.attributes import Pairs, indexable
from fleet.ingest.earlier_turns import with_only_its_turn
from fleet.records.batches import Batch
from sandbox.limits import KIB
from sandbox.sessions.model import Event, json_bytes, time_text
from sandbox.sessions.parse import FlatEvent
from sandbox.sessions.payloads import attributes_in

_PART_EVENTS = 1000
_PART_BYTES = 256 * KIB


@dataclass(frozen=True)
class Part:
    """Some events of one session, by their fingerprints."""

    events: dict[bytes, FlatEvent]
    batch: Batch
    size: int  # a little less than they would take in a document
    is_last: bool = False  # of its session in the request
    follows_an_end: bool = False  # An earlier part of its session has an end.
    histories_are_cut: bool = False  # because its session was deleted

    @classmethod
    def of(cls, events: dict[bytes, FlatEvent]) -> "Part":
        """Pack events."""
        return cls(events, Batch.of(events), len(json_bytes([e[3:] for e in events.values()])))

    @property
    def first(self) -> FlatEvent:
        """Return its earliest event."""
        return min(self.events.values(), key=lambda event: event.ts)

    @property
    def last_end_at(self) -> datetime | None:
        """Return the time of its latest `agent_end`."""
        ends = [event.ts for event in self.events.values() if event.event_type == "agent_end"]
        return datetime.fromisoformat(max(ends)) if ends else None

    @property
    def first_turn_at(self) -> datetime | None:
        """Return the time of its earliest event that begins a turn."""
        times = [event.ts for event in self.events.values() if begins_a_turn(event)]
        return datetime.fromisoformat(min(times)) if times else None

    @property
    def attributes(self) -> Pairs:
        """Return the attributes of its top-level starts that filters can find, in their order."""
        starts = (event for event in self.events.values() if event.event_type == "agent_start")
        own = (attributes_in(e.payload) for e in starts if not e.payload.get("parent_id"))
        return [pair for each in own for pair in indexable(each).items()]

    def dated_through(self, time: datetime) -> set[bytes]:
        """Return the fingerprints of its events that are dated no later than this."""
        text = time_text(time)
        return {key for key, event in self.events.items() if event.ts <= text}

    def without(self, fingerprints: set[bytes]) -> "Part | None":
        """Return the part with only its other events, if there are any."""
        if fingerprints.isdisjoint(self.events):
            return self
        if not (rest := {key: e for key, e in self.events.items() if key not in fingerprints}):
            return None
        return self._with(rest)

    def without_earlier_turns(self) -> "Part":
        """Return the part with every history cut to its own turn."""
        cut = (e._replace(payload=with_only_its_turn(e.payload)) for e in self.events.values())
        return replace(
            self._with({event.fingerprint(): event for event in cut}), histories_are_cut=True
        )

    def _with(self, events: dict[bytes, FlatEvent]) -> "Part":
        packed = Part.of(events)
        return replace(self, events=events, batch=packed.batch, size=packed.size)


def begins_a_turn(event: FlatEvent | Event) -> bool:
    """Tell whether this is a message of the user's, or the start of a top-level agent."""
    if event.event_type == "agent_start":
        return not event.payload.get("parent_id")
    return event.event_type in ("human_input", "turn_start")


def parts_of(events: Iterable[FlatEvent]) -> list[Part]:
    """Return the parts in the order of their sessions' ids, with each event only once."""
    by_session = defaultdict[str, dict[bytes, FlatEvent]](dict)
    for event in events:
        by_session[event.session_id].setdefault(event.fingerprint(), event)
    parts = []
    for session_id in sorted(by_session):
        own, ended = by_session[session_id].items(), False
        for some in grouped(own, _PART_EVENTS, _PART_BYTES, lambda each: len(json_bytes(each[1]))):
            parts.append(replace(Part.of(dict(some)), follows_an_end=ended))
            ended = ended or parts[-1].last_end_at is not None
        parts[-1] = replace(parts[-1], is_last=True)
    return parts


def grouped[T](
    items: Iterable[T], most: int, most_bytes: int, size_of: Callable[[T], int]
) -> Iterator[list[T]]:
    """Give the items in order, in groups that end at a count or on passing a size."""
    group: list[T] = []
    size = 0
    for item in items:
        group.append(item)
        size += size_of(item)
        if len(group) == most or size >= most_bytes:
            yield group
            group, size = [], 0
    if group:
        yield group
