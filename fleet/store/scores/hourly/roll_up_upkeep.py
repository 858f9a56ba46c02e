"""Works out the figures of stale hours again, and stores them for `roll_ups` to read."""

import secrets
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import product
from typing import Any, NamedTuple

import sqlalchemy as sa

from fleet.core import limits
from fleet.core.clock import HOUR, MICROSECOND, now
from fleet.core.filters.fields import ANY_EVAL, Filter
from fleet.store.database import Connection, lock_name
from fleet.store.feedback.values import has_any
from fleet.store.scores import group_tallies, tallies
from fleet.store.scores.hourly.roll_ups import RELEASE, TABLES
from fleet.store.scores.tallies import Counted
from fleet.store.tables import stale_hours

_MARKS_AT_ONCE = 2000
_STALE = (
    sa.select(*stale_hours.c["organisation", "start"], sa.func.max(stale_hours.c.id))
    .where(stale_hours.c.start <= sa.bindparam("latest"))
    .group_by(*stale_hours.c["organisation", "start"])
)
_OF_HOUR: dict[str, Any] = {name: sa.bindparam(name) for name in ("organisation", "start")}
_MARKS = sa.select(stale_hours.c.id).filter_by(**_OF_HOUR)
_SOME_MARKS = _MARKS.limit(sa.bindparam("most"))
_DELETE_MARK = stale_hours.delete().where(stale_hours.c.id == sa.bindparam("mark"))
_DELETE_FIGURES = {
    counted: table.delete().filter_by(**_OF_HOUR) for counted, (table, _) in TABLES.items()
}


class Hour(NamedTuple):
    """One hour of one organisation."""

    organisation: str
    start: datetime


@dataclass(frozen=True)
class Fresh:
    """An hour's figures, and the marks of all the changes that they take in."""

    hour: Hour
    marks: set[int]
    rows: dict[Counted, list[dict[str, Any]]]


def stale(conn: Connection) -> dict[Hour, int]:
    """Return each hour that is over and stale, with the number of its newest mark."""
    return {Hour(*row[:2]): row[2] for row in conn.execute(_STALE, {"latest": now() - HOUR})}


def merge_marks(conn: Connection, hour: Hour) -> bool:
    """Put one mark in the place of many, and return False if the hour has only a few.

    A busy hour has a mark for each session, and deleting them all at once would hold up every
    other writer. The mark is a new one, so that no figures from before it are stored.
    """
    _lock(conn, hour)
    many = conn.scalars(_SOME_MARKS, hour._asdict() | {"most": _MARKS_AT_ONCE}).all()
    if len(many) < _MARKS_AT_ONCE:
        return False
    conn.execute(stale_hours.delete().where(stale_hours.c.id.in_(many)))
    conn.execute(stale_hours.insert(), hour._asdict())
    return True


def _lock(conn: Connection, hour: Hour) -> None:
    lock_name(conn, f"roll up {hour.organisation} {hour.start}")


def work_out(conn: Connection, hour: Hour) -> Fresh | None:
    """Compute an hour's figures from one snapshot. Return None if it is no longer stale."""
    if not (marks := _marks(conn, hour)):
        return None
    whole = Filter(latest_per_session=True, by_session_end=True)
    whole = replace(whole, since=hour.start, until=hour.start + HOUR - MICROSECOND)
    rows = _if_crowded(conn, hour, whole)
    rows |= {each: _figures(conn, hour, whole, each) for each in TABLES if each not in rows}

    def group_of(row: dict[str, Any]) -> tuple[Any, ...]:
        names = "by_release", "agent_id", "release", "environment", "outcome", "unsampled"
        return tuple(row[name] for name in names)

    failing = _figures(conn, hour, replace(whole, failed=[ANY_EVAL]), "sessions")
    sizes = {group_of(row): row["size"] for row in failing}
    # It is random, since a counter could repeat itself after a database has been restored.
    stamp = 1 + secrets.randbits(62)
    for row in rows["sessions"]:
        row |= {"failing": sizes.get(group_of(row), 0), "stamp": stamp}
    return Fresh(hour, marks, rows)


def _if_crowded(conn: Connection, hour: Hour, whole: Filter) -> dict[Counted, list[dict[str, Any]]]:
    """Return one row to store in place of an hour's causes, if they are too many.

    An eval can make up a category for each finding, and storing those would hold up other writers.
    """
    part = tallies.stored(conn, hour.organisation, whole, "causes")
    causes = sa.select(*part.columns(tallies.CAUSE)).where(*part.where).distinct()
    if not conn.execute(causes.offset(limits.ROLLED_UP_CAUSES).limit(1)).first():
        return {}
    mark = hour._asdict() | {"by_release": False, "first_end": hour.start, "last_end": hour.start}
    mark |= dict.fromkeys(["environment", *tallies.CAUSE], "")
    return {"causes": [mark | dict.fromkeys(["outcome", "size", "findings"], 0)]}


def _marks(conn: Connection, hour: Hour) -> set[int]:
    return set(conn.scalars(_MARKS, hour._asdict()))


def _figures(
    conn: Connection, hour: Hour, wanted: Filter, counted: Counted
) -> list[dict[str, Any]]:
    """Return the rows for each agent and for all, both by release and of all releases."""
    names = ["environment", "outcome", *TABLES[counted][1]]
    parts = [tallies.stored(conn, hour.organisation, wanted, counted)]
    if counted == "scores" and has_any(conn, hour.organisation):
        parts.append(tallies.feedback(conn, hour.organisation, wanted, is_evaluated=True))
    members = defaultdict[tuple[Any, ...], list[Any]](list)
    for row in conn.execute(group_tallies.by_value(conn, parts, RELEASE, ["agent_id", *names])):
        values = (row._mapping[name] for name in names)
        own = [tuple(each) if isinstance(each, list) else each for each in values]
        for agent_id, by_release in product((row.agent_id, None), (True, False)):
            members[agent_id, by_release, row.value if by_release else None, *own].append(row)
    columns = "agent_id", "by_release", "release", *names
    return [
        hour._asdict() | dict(zip(columns, group, strict=True)) | group_tallies.together(rows)
        for group, rows in members.items()
    ]


def store(conn: Connection, fresh: Fresh) -> None:
    """Replace an hour's figures, unless it has changed or been stored since they were computed."""
    hour = fresh.hour
    _lock(conn, hour)
    if _marks(conn, hour) != fresh.marks:
        return
    # Only these marks go, since on PostgreSQL another may have been committed just now.
    conn.execute(_DELETE_MARK, [{"mark": mark} for mark in fresh.marks])
    for counted, (table, _) in TABLES.items():
        conn.execute(_DELETE_FIGURES[counted], hour._asdict())
        if fresh.rows[counted]:
            conn.execute(table.insert(), fresh.rows[counted])
