"""Answers a question by reading only the hours, or the days, that changed since last time.

Each roll-up has a random stamp. While an hour has the same stamp and is not stale, nothing about
its evaluated sessions has changed, whichever process may have written to the database.
"""

import hashlib
from collections import defaultdict, namedtuple
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache
from itertools import chain, groupby
from typing import Any

import sqlalchemy as sa

from fleet.core.clock import EPOCH, HOUR, MICROSECOND, now
from fleet.core.filters.fields import Filter
from fleet.store.database import Connection
from fleet.store.evals import evals
from fleet.store.feedback import values
from fleet.store.hour_memory import ByHour, Figures
from fleet.store.sessions import masking
from fleet.store.snapshots import hour_memory_of, once_per_snapshot
from fleet.store.tables import hourly_sessions, stale_hours

DAY = timedelta(days=1)
_MOST_ROWS = 100_000
_MOST_GAPS = 100
_BY_THE_VALUES = (
    "SELECT set_config('plan_cache_mode', 'force_custom_plan', true),"
    " set_config('jit', 'off', true)"
)
_NUMBER = sa.literal_column(f"start / {HOUR // MICROSECOND}", sa.BigInteger)


def _of_hours(table: sa.Table, *more: Any) -> sa.Select[*tuple[Any, ...]]:
    start, own = table.c.start, table.c.organisation == sa.bindparam("organisation")
    within = start >= sa.bindparam("first"), start < sa.bindparam("end")
    return sa.select(_NUMBER, *more).where(own, *within)


_STALE = _of_hours(stale_hours).distinct()
_STAMPS = _of_hours(hourly_sessions, hourly_sessions.c.stamp).where(
    hourly_sessions.c.by_release == sa.false(), hourly_sessions.c.agent_id.is_(None)
)

type Span = tuple[datetime, datetime]  # from its start up to, but not including, its end
type Queries = Callable[[Filter], Iterable[sa.Select[*tuple[Any, ...]]]]


def start_of(number: int, unit: timedelta = HOUR) -> datetime:
    """Return the start of the hour, or other unit, that has this number, counting from 1970."""
    return EPOCH + number * unit


def whole_hours(wanted: Filter) -> Span:
    """Return the whole hours that are over within a filter's window. The span may be empty."""
    # The databases round times before 1970 the other way, so those are always read as they are.
    since = min(max(wanted.since or EPOCH, EPOCH + HOUR), now())
    until = max(min(wanted.until or now(), now()), EPOCH)
    return start_of(-((EPOCH - since) // HOUR)), start_of((until + MICROSECOND - EPOCH) // HOUR)


def outside(wanted: Filter, spans: Sequence[Span]) -> list[Filter]:
    """Return the filters of the sessions that lie outside these sorted spans."""
    starts = [wanted.since, *(end for _, end in spans)]
    ends = [*(start - MICROSECOND for start, _ in spans), wanted.until]
    return [
        replace(wanted, since=since, until=until)
        for since, until in zip(starts, ends, strict=True)
        if not (since and until and since > until)
    ]


@once_per_snapshot
def _plan_by_the_values(conn: Connection) -> None:
    """Have PostgreSQL plan this transaction's queries for their own windows, and not compile them.

    It would otherwise give a repeated query one plan, whether it reads an hour or a month.
    """
    if conn.dialect.name == "postgresql":
        conn.exec_driver_sql(_BY_THE_VALUES)


@once_per_snapshot
def stale_within(conn: Connection, organisation: str, span: Span) -> frozenset[int]:
    """Return the numbers of the hours that have changed since they were rolled up."""
    _plan_by_the_values(conn)  # Every question about a window begins by asking this.
    return frozenset(conn.scalars(_STALE, _bounds(organisation, span)))


@once_per_snapshot
def stamps_within(conn: Connection, organisation: str, span: Span) -> Mapping[int, int]:
    """Return the stamp of each hour that has evaluated sessions and is not stale."""
    stale = stale_within(conn, organisation, span)
    rows = conn.execute(_STAMPS, _bounds(organisation, span)).all()
    return {hour: stamp for hour, stamp in rows if hour not in stale}


def _bounds(organisation: str, span: Span) -> dict[str, Any]:
    return {"organisation": organisation, "first": span[0], "end": span[1]}


def sweep(conn: Connection, organisation: str) -> None:
    """Take out of this process's memory the figures of an organisation's changed hours."""
    if memory := hour_memory_of(conn):
        memory.sweep(organisation, stamps_within(conn, organisation, whole_hours(Filter())))


@dataclass(frozen=True)
class _Window:
    """The hours or days of a filter's window, and all else that decides what the filter matches."""

    unit: timedelta
    stamps: Mapping[int, int]
    in_order: list[int]  # Only these have any session. Those that are stale have no stamp.
    meaning: str


@once_per_snapshot
def _window(conn: Connection, organisation: str, wanted: Filter, unit: timedelta) -> _Window | None:
    is_by_hour = wanted.latest_per_session and wanted.by_session_end
    if not is_by_hour or wanted.session_ids or wanted.id_part:  # A search is seldom repeated.
        return None
    span = whole_hours(wanted)
    if span[0] >= span[1]:
        return None
    stamps, stale = stamps_within(conn, organisation, span), stale_within(conn, organisation, span)
    if unit == DAY:
        stamps, stale = _by_day(stamps, stale, span)
    if not stamps:
        return None
    # A window that slides stays the same question, and one of another length is another.
    length = wanted.since and ((wanted.until or now()) - wanted.since + HOUR / 2) // HOUR
    names = sorted(evals.keys(conn, organisation)), sorted(values.taken_keys(conn, organisation))
    masks = len(masking.history(conn, organisation))  # Each adds a form of a filter's values.
    meaning = repr((replace(wanted, since=None, until=None), length, unit, names, masks))
    return _Window(unit, stamps, sorted({*stamps, *stale}), meaning)


def _by_day(
    stamps: Mapping[int, int], stale: frozenset[int], span: Span
) -> tuple[Mapping[int, int], frozenset[int]]:
    """Return the stamps of a span's whole days, made of their hours', and the stale days."""
    size, whole = DAY // HOUR, range(-((EPOCH - span[0]) // DAY), (span[1] - EPOCH) // DAY)
    stale_days = frozenset(hour // size for hour in stale)
    days = groupby(sorted(stamps.items()), lambda each: each[0] // size)
    fresh = {day: hash(tuple(own)) for day, own in days if day in whole and day not in stale_days}
    return fresh, stale_days


def can_remember(
    conn: Connection, organisation: str, wanted: Filter, unit: timedelta = HOUR
) -> bool:
    """Tell whether a filter's window has hours, or days, whose figures could be kept."""
    return bool(hour_memory_of(conn) and _window(conn, organisation, wanted, unit))


def remembered(
    conn: Connection,
    organisation: str,
    wanted: Filter,
    asked: object,
    queries: Queries,
    width: timedelta = HOUR,
    unit: timedelta = HOUR,
) -> list[Any] | None:
    """Return a question's rows for each hour, or None if they cannot be kept or are too many.

    `queries` selects them for a part of the window, from evaluated sessions alone and with the
    number of the hour last, as `bucket`. The `repr` of `asked` must tell the queries from all
    others. The buckets that are returned have the given width, which is of whole hours.
    With a `unit` of `DAY`, days take the place of hours in all of this.
    """
    memory = hour_memory_of(conn)
    if not (memory and (window := _window(conn, organisation, wanted, unit))):
        return None
    # Only a hash is kept, since a filter may name a person whose sessions are deleted later.
    question = organisation, hashlib.sha256(repr((window.meaning, asked)).encode()).digest()
    if (before := memory.get(question)) is None:
        return None
    known, spans = _still_known(before.hours, window)
    read, fields = defaultdict[int, list[tuple[Any, ...]]](list), before.fields
    room = _MOST_ROWS - sum(len(rows) for _, rows in known.values())
    for query in (query for gap in outside(wanted, spans) for query in queries(gap)):
        result = conn.execute(query.limit(room + 1))
        fields, rows = tuple(result.keys()), result.all()
        if (room := room - len(rows)) < 0:
            memory.put(question, None)
            return None
        for row in rows:
            read[row[-1]].append(tuple(row))
    new = {h: (stamp, read.get(h, [])) for h, stamp in window.stamps.items() if h not in known}
    if new or len(known) < len(before.hours):
        memory.put(question, Figures(fields, known | new))
    every = chain(*read.values(), *(rows for _, rows in known.values()))
    return _records(fields, every, width // unit)


def _still_known(before: ByHour, window: _Window) -> tuple[ByHour, list[Span]]:
    """Return the figures that still hold, and the spans of time that they stand for."""

    def holds(hour: int) -> bool:
        return hour in before and before[hour][0] == window.stamps.get(hour)

    stretches = [list(hours) for is_known, hours in groupby(window.in_order, holds) if is_known]
    longest = sorted(sorted(stretches, key=len)[-_MOST_GAPS:])
    unit = window.unit
    spans = [(start_of(hours[0], unit), start_of(hours[-1] + 1, unit)) for hours in longest]
    return {hour: before[hour] for hours in longest for hour in hours}, spans


def _records(fields: tuple[str, ...], rows: Iterable[tuple[Any, ...]], hours: int) -> list[Any]:
    """Give rows their names, and in place of their hour its bucket of so many hours."""
    if hours > 1:  # It rounds towards zero, as the databases do.
        rows = ((*row[:-1], int(row[-1] / hours)) for row in rows)
    return list(map(_record_type(fields)._make, rows))


@cache
def _record_type(fields: tuple[str, ...]) -> Any:
    return namedtuple("Record", fields)
