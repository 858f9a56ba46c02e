"""Data that is written once and read by many jails, in memory that none of them can change."""

import ctypes
import fcntl
import gc
import marshal
import os
import weakref
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import partial
from itertools import batched
from typing import Any, BinaryIO

from sandbox.guest.session import REPEATS, TRAILER_BYTES
from sandbox.limits import MIB
from sandbox.sessions.model import REPEAT, Event, Session
from sandbox.sessions.unrecorded import EVENTS_OF_VIEW
from sandbox.sessions.views.items import SEQUENCES, unrecorded_fields
from sandbox.sessions.views.views import Views

# From linux/fcntl.h; some builds of Python leave the names out.
_ADD_SEALS = 1033
_ALL_SEALS = 0xF  # seal, shrink, grow, write
_MEMFD_FLAGS = 0x3  # close on exec, allow sealing
_LIBC = ctypes.CDLL(None, use_errno=True)
# A column comes in blocks, so that neither side needs room for a second copy of all of it.
_VALUES_IN_A_BLOCK = 256

type _Extent = tuple[int, int]  # a block's start and size
type _Table = tuple[int, dict[str, list[_Extent]]]  # the number of items, and each column's blocks


class _Ledger:
    """Tracks open sealed memory, and calls the garbage collector when there is much more.

    A run that is cancelled, or whose jail dies, leaves its session in a reference cycle within
    asyncio. The collector sees neither its size nor its descriptor, so it would not run by
    itself.
    """

    _LEAST = 4 * MIB  # what a small one counts for
    _SLACK = 64 * MIB

    def __init__(self) -> None:
        self._sizes: dict[int, int] = {}
        self._limit = self._SLACK

    def add(self, fd: int, size: int) -> None:
        """Record a new descriptor, and collect garbage if the total has passed the limit."""
        self._sizes[fd] = max(size, self._LEAST)
        held = sum(self._sizes.values())
        if held > self._limit:
            gc.collect()
            self._limit = 2 * sum(self._sizes.values()) + self._SLACK
        else:
            self._limit = min(self._limit, 2 * held + self._SLACK)

    def close(self, fd: int) -> None:
        """Close a descriptor, and stop counting its size."""
        self._sizes.pop(fd, None)
        os.close(fd)


_ledger = _Ledger()


class SealedMemory:
    """Holds a memory file that nobody can change after `write`. It closes when it is collected."""

    def __init__(self, write: Callable[[BinaryIO], object]) -> None:
        self.fd = _new_memory_file()
        weakref.finalize(self, _ledger.close, self.fd)
        with open(self.fd, "wb", closefd=False) as file:
            write(file)
            self.size = file.tell()
        fcntl.fcntl(self.fd, _ADD_SEALS, _ALL_SEALS)
        _ledger.add(self.fd, self.size)


class SealedSession(SealedMemory):
    """Holds a session in sealed memory, laid out for the guest to read.

    The layout is marshalled blocks for each column and each view, their index, and its extent.

    Only the views that are named are worked out, once, however many evals then read them.
    """

    def __init__(self, session: Session, views: Collection[str] = ()) -> None:
        self.session_id = session.session_id
        self.agent_id = session.agent_id
        self.environment = session.environment
        self.views = frozenset(views)
        self.how_to_record = session.how_to_record
        super().__init__(partial(_write_session, session, views))


def _write_session(session: Session, views: Collection[str], file: BinaryIO) -> None:
    if "steps" in views:  # The guest puts them together from the sequences.
        views = {*views, *SEQUENCES} - {"steps"}
    reading, size = Views(session), 0

    def block(value: object) -> _Extent:
        nonlocal size
        start = size
        size += file.write(marshal.dumps(value))  # type: ignore[arg-type]
        return start, size - start

    def column(values: Iterable[object]) -> list[_Extent]:
        return [block(some) for some in batched(values, _VALUES_IN_A_BLOCK)]

    def event_table(events: dict[int, Event]) -> _Table:
        ids, times, _, payloads, agents = zip(*events.values(), strict=True)
        return len(events), {
            "position": column(events),
            "id": column(map(str, ids)),
            "ts": column(times),
            "offset_ms": column(reading.offsets(events.values())),
            "payload": column(payloads),
            "agent_id": column([agent or session.agent_id for agent in agents]),
        }

    def view_table(view: str) -> tuple[str, _Table]:
        kind, items = SEQUENCES[view], getattr(reading, view)
        items = list(map(_with_gaps, items))
        columns = {name: column([i[n] for i in items]) for n, name in enumerate(kind._fields)}
        return kind.__name__, (len(items), columns)

    by_type: defaultdict[str, dict[int, Event]] = defaultdict(dict)
    for position, event in enumerate(session.events):
        is_repeat = event.payload.get(REPEAT) is True
        by_type[event.event_type + REPEATS * is_repeat][position] = event
    index = {event_type: event_table(events) for event_type, events in by_type.items()}
    sequences = {view: view_table(view) for view in views if view in SEQUENCES}
    values = {view: block(getattr(reading, view)) for view in views if view not in SEQUENCES}
    fields = {
        "session_id": session.session_id,
        "agent_id": session.agent_id,
        "environment": session.environment,
        "started_at": session.started_at,
        "ended_at": session.ended_at,
        "duration_ms": reading.duration_ms,
        "event_count": len(session.events),
    }
    for number in block((fields, index, sequences, values, _lacks(reading, views))):
        file.write(number.to_bytes(TRAILER_BYTES // 2))


def _with_gaps(item: Any) -> Any:
    """Return a view's item with an ellipsis in place of each field that was not recorded."""
    names = unrecorded_fields(item)
    return item._replace(**dict.fromkeys(names, ...)) if names else item


def _lacks(reading: Views, views: Collection[str]) -> tuple[set[str], dict[str, str]]:
    """Return the facts that an eval cannot read, and the view that each such event type needs."""
    facts = set(reading.unrecorded)
    if "final_reply" in views and reading.lacks_final_reply:
        facts.add("final_reply")
    if reading.lacks_a_failure:
        facts.add("failed")
    return facts, {name: view for view in reading.unrecorded for name in EVENTS_OF_VIEW[view]}


def _new_memory_file() -> int:
    """Call the C library, because conda-forge's builds of Python lack `os.memfd_create`."""
    fd: int = _LIBC.memfd_create(b"evalfleet", _MEMFD_FLAGS)
    if fd < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return fd
