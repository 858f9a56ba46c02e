"""Puts releases, or other groups, in the order in which they came."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import sqlalchemy as sa

from fleet.core.clock import EPOCH
from fleet.core.filters.fields import Filter
from fleet.store import filters
from fleet.store.database import Connection
from fleet.store.filters import CURRENT
from fleet.store.scores.hourly import roll_ups

_VERSION_NUMBER = re.compile(r"v?[0-9]+(\.[0-9]+)*")


def by_age(
    conn: Connection,
    organisation: str,
    agent_ids: Sequence[str],
    name: str,
    values: Collection[str],
) -> list[str]:
    """Sort values by when their first session ended, and then by which arrived first.

    No window applies, since two releases that run at once both begin at a window's start.
    """
    ever = Filter(agent_ids=agent_ids, latest_per_session=True, by_session_end=True)
    rows = roll_ups.plan(conn, organisation, ever, name).by_value(conn, "sessions", [])
    firsts = dict.fromkeys(values, EPOCH)
    firsts |= {row.value: row.first_end for row in rows if row.value in firsts}
    arrivals = dict[str, int]()
    if tied := [moment for moment, count in Counter(firsts.values()).items() if count > 1]:
        then = filters.completed(
            conn, organisation, replace(ever, since=min(tied), until=max(tied))
        )
        then += filters.group_join(CURRENT, name)
        value = filters.group_value(CURRENT, name).label("value")
        each = sa.select(value, CURRENT.rows.c.id).where(*then).subquery()
        earliest = sa.select(each.c.value, sa.func.min(each.c.id)).group_by(each.c.value)
        arrivals = dict(conn.execute(earliest).all())
    return sorted(values, key=lambda value: (firsts[value], arrivals.get(value, 0), value))


def in_succession(oldest_first: list[str]) -> list[str]:
    """Sort by number if all are version numbers, which holds even if an old one was run last."""
    if not all(map(_VERSION_NUMBER.fullmatch, oldest_first)):
        return oldest_first
    return sorted(oldest_first, key=lambda value: [int(n) for n in value.lstrip("v").split(".")])
