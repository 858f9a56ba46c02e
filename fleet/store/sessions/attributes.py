"""The index of sessions' attributes and traits.

A name that is a `Trait` stands for that trait, and any other text for an attribute.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from fleet.core.attributes import Pairs
from fleet.core.traits import IndexedTraits
from fleet.store.database import Connection
from fleet.store.statements import upsert
from fleet.store.tables import attributes, sessions
from sandbox.sessions.views.traits import Trait

AS_ARRIVED = 0  # stands for the revision of a session that has none yet
CURRENT_REVISION = sa.func.coalesce(sessions.c.revision_row, AS_ARRIVED)
IS_ATTRIBUTE = attributes.c.is_trait == sa.false()
# Joined by `membership`, it repeats a row for each value that the row's session has of a trait.
MEMBER = attributes.alias("member")
_OWN, _FOUND = attributes.alias("own"), attributes.alias("found")
_CURRENT = (
    sa.select(*attributes.c["session_row", "name", "value"])
    .join(sessions)
    .where(sessions.c.id.in_(sa.bindparam("rows")), IS_ATTRIBUTE)
    .where(attributes.c.revision_row == CURRENT_REVISION)
)

type Choice = tuple[str, Sequence[str]]  # a name, and the values of which any will do
type _Entry = tuple[int, int, str, int, str]  # the session, revision, name, place and value


def put(
    conn: Connection,
    organisation: str,
    rows: tuple[int, int],
    found: Mapping[str, str],
    traits: IndexedTraits,
) -> None:
    """Index the attributes and the traits of one revision. `rows` are the session's and its own."""
    entries: list[_Entry] = [(*rows, name, 0, value) for name, value in found.items()]
    for trait, values in traits.items():
        entries += [(*rows, trait, place, value) for place, value in enumerate(values)]
    _put(conn, organisation, entries)


def replace_traits(
    conn: Connection, organisation: str, rows: tuple[int, int], traits: IndexedTraits
) -> None:
    """Index anew a revision that has come again. An upgrade may have found its content expired."""
    own = attributes.delete().filter_by(session_row=rows[0], revision_row=rows[1], is_trait=True)
    conn.execute(own)
    put(conn, organisation, rows, {}, traits)


def put_as_arrived(
    conn: Connection, organisation: str, by_session_row: Mapping[int, Pairs]
) -> None:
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
    _put(conn, organisation, [(*key, 0, value) for key, value in values.items() - stored.items()])


def _put(conn: Connection, organisation: str, entries: Sequence[_Entry]) -> None:
    values = [
        {"organisation": organisation, "session_row": session_row, "revision_row": revision_row}
        | {"is_trait": isinstance(name, Trait), "name": str(name), "place": place, "value": value}
        for session_row, revision_row, name, place, value in entries
    ]
    if values:
        conn.execute(upsert(conn, attributes, "value"), values)


def choices_in(pairs: Pairs) -> list[Choice]:
    """Gather the values that a filter gives for each attribute."""
    values_by_name = defaultdict[str, list[str]](list)
    for name, value in pairs:
        values_by_name[name].append(value)
    return list(values_by_name.items())


def holds(organisation: str, choice: Choice, session_row: Any, revision_row: Any) -> sa.Exists:
    """Test one session's revision. With None for `revision_row`, any revision will do."""
    own = [attributes.c.session_row == session_row]
    if revision_row is not None:
        own.append(attributes.c.revision_row == revision_row)
    chosen = _chosen(attributes, organisation, choice)
    return sa.exists().where(*own, *chosen).correlate_except(attributes)


def sessions_with(organisation: str, choice: Choice) -> sa.Select[Any]:
    """Select the row of a session once for each of its revisions that has a chosen value."""
    return sa.select(_FOUND.c.session_row).where(*_chosen(_FOUND, organisation, choice))


def is_in_use(conn: Connection, organisation: str, name: str) -> bool:
    """Tell whether any stored session has, or ever had, this attribute."""
    query = sa.select(attributes.c.value).where(*_named(attributes, name))
    # The order keeps PostgreSQL on the index, however common the name is in other organisations.
    query = query.filter_by(organisation=organisation).order_by(attributes.c.value)
    return conn.scalar(query.limit(1)) is not None


def value_of(name: str, session_row: Any, revision_row: Any) -> sa.ScalarSelect[str]:
    """Select one attribute's value, which is NULL where the session lacks it."""
    query = sa.select(_OWN.c.value).where(*_of_revision(_OWN, name, session_row, revision_row))
    return query.correlate_except(_OWN).scalar_subquery()


def membership(trait: Trait, session_row: Any, revision_row: Any) -> list[Any]:
    """Return the conditions that join `MEMBER` to a session's revision."""
    return _of_revision(MEMBER, trait, session_row, revision_row)


def current(conn: Connection, session_rows: Collection[int]) -> defaultdict[int, dict[str, str]]:
    """Return the indexed attributes that each of these sessions has now."""
    found = defaultdict[int, dict[str, str]](dict)
    for row, name, value in conn.execute(_CURRENT, {"rows": list(session_rows)}):
        found[row][name] = value
    return found


def ever(conn: Connection, session_row: int) -> Pairs:
    """Return every indexed attribute that a session has had, in any of its revisions."""
    query = sa.select(attributes.c.name, attributes.c.value).filter_by(session_row=session_row)
    return [(name, value) for name, value in conn.execute(query.where(IS_ATTRIBUTE).distinct())]


def _named(table: sa.FromClause, name: str) -> list[Any]:
    return [table.c.is_trait == isinstance(name, Trait), table.c.name == str(name)]


def _chosen(table: sa.FromClause, organisation: str, choice: Choice) -> list[Any]:
    name, values = choice
    return [table.c.organisation == organisation, *_named(table, name), table.c.value.in_(values)]


def _of_revision(table: sa.FromClause, name: str, session_row: Any, revision_row: Any) -> list[Any]:
    own = table.c.session_row == session_row, table.c.revision_row == revision_row
    return [*own, *_named(table, name)]
