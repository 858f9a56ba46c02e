"""Indexing the attributes of the sessions that an earlier release stored."""

from dataclasses import dataclass

from fleet.core.attributes import indexed_attributes
from fleet.store.database import Connection, Database
from fleet.store.scores import roll_up_upkeep
from fleet.store.sessions import attributes, revisions

_AT_ONCE = 50


@dataclass
class Indexer:
    """It works in the background, because reading every session would hold up an upgrade."""

    database: Database

    async def index_old_sessions(self) -> None:
        """Index every revision that still needs it."""
        while found := await self.database.read(_read_some):
            await self.database.write(_store, found)


def _read_some(conn: Connection) -> dict[int, dict[str, str]]:
    found = {}
    for row in attributes.unindexed(conn, _AT_ONCE):
        session = revisions.content(conn, row)
        found[row] = indexed_attributes(session) if session else {}
    return found


def _store(conn: Connection, found: dict[int, dict[str, str]]) -> None:
    attributes.catch_up(conn, found)
    roll_up_upkeep.mark_stale(conn, [row for row, indexed in found.items() if "release" in indexed])
