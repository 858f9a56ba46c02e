"""The index of sessions' attributes."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa

from fleet.core.attributes import Pairs
from fleet.store.database import Connection, upsert
from fleet.store.tables import attributes, sessions

AS_ARRIVED = 0  # stands for the revision of a session that has none yet
CURRENT_REVISION = sa.func.coalesce(sessions.c.revision_row, AS_ARRIVED)
_OWN = attributes.alias("own")


def put(conn: Connection, session_row: int, revision_row: int, found: Mapping[str, str]) -> None:
    """Index the attributes of one revision of a session."""
    _put(conn, {(session_row, revision_row, name): value for name, value in found.items()})


def put_as_arrived(conn: Connection, by_session_row: Mapping[int, Pairs]) -> None:
    """Index attributes that are still waiting to be scored, so that a deletion can find them.

    The last value of a name is the session's own. One that it replaces may never be part of a
    revision, so it is kept under a negative number that stands for the value.
    """
    if not (rows := [row for row, pairs in by_session_row.items() if pairs]):
        return
    query = sa.select(*attributes.c["session_row", "revision_row", "name", "value"])
    query = query.where(attributes.c.session_row.in_(rows)).filter_by(revision_row=AS_ARRIVED)
    stored = {(row, number, name): value for row, number, name, value in conn.execute(query)}
    values = dict(stored)
    for row in rows:
        for name, value in by_session_row[row]:
            if (earlier := values.get((row, AS_ARRIVED, name), value)) != value:
                number = int.from_bytes(hashlib.sha256(earlier.encode()).digest()[:7])
                values[row, -1 - number, name] = earlier
            values[row, AS_ARRIVED, name] = value
    _put(conn, dict(values.items() - stored.items()))


def _put(conn: Connection, by_key: Mapping[tuple[int, int, str], str]) -> None:
    values = [
        {"session_row": session_row, "revision_row": revision_row, "name": name, "value": value}
        for (session_row, revision_row, name), value in by_key.items()
    ]
    if values:
        conn.execute(upsert(conn, attributes, "value"), values)


def matching(wanted: Pairs, session_row: Any, revision_row: Any) -> list[sa.ColumnElement[bool]]:
    """Translate a filter to conditions. With None for `revision_row`, any revision will do."""
    values_by_name = defaultdict[str, list[str]](list)
    for name, value in wanted:
        values_by_name[name].append(value)
    own = [attributes.c.session_row == session_row]
    if revision_row is not None:
        own.append(attributes.c.revision_row == revision_row)
    return [
        sa.exists()
        .where(*own, attributes.c.name == name, attributes.c.value.in_(values))
        .correlate_except(attributes)
        for name, values in values_by_name.items()
    ]


def value_of(name: str, session_row: Any, revision_row: Any) -> sa.ScalarSelect[str]:
    """Select one attribute's value, which is NULL where the session lacks it."""
    own = _OWN.c
    query = sa.select(own.value).where(
        own.session_row == session_row, own.revision_row == revision_row, own.name == name
    )
    return query.correlate_except(_OWN).scalar_subquery()


def current(conn: Connection, session_rows: Collection[int]) -> defaultdict[int, dict[str, str]]:
    """Return the indexed attributes that each of these sessions has now."""
    query = sa.select(*attributes.c["session_row", "name", "value"]).join(sessions)
    query = query.where(sessions.c.id.in_(session_rows))
    query = query.where(attributes.c.revision_row == CURRENT_REVISION)
    found = defaultdict[int, dict[str, str]](dict)
    for row, name, value in conn.execute(query):
        found[row][name] = value
    return found
