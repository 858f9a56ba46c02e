"""Stores what customers' workers have registered."""

import sqlalchemy as sa

from fleet.core import limits
from fleet.core.clock import now
from fleet.records.evals import WorkerCatalog
from fleet.store.database import Connection
from fleet.store.statements import first_as
from fleet.store.tables import catalogs

_CATALOGS = sa.select(*catalogs.c["revision", "source", "definitions", "seen_at"])
_PRESENT = (
    sa.select(catalogs.c.source)
    .where(
        catalogs.c.organisation == sa.bindparam("owner"), catalogs.c.seen_at > sa.bindparam("since")
    )
    .distinct()
)


def present_sources(conn: Connection, organisation: str) -> list[str]:
    """Return, sorted, the sources whose workers have been heard from lately."""
    since = now() - limits.WORKER_ABSENCE
    return sorted(conn.scalars(_PRESENT, {"owner": organisation, "since": since}))


def newest(conn: Connection, organisation: str) -> list[WorkerCatalog]:
    """Return the organisation's 200 latest catalogs, the newest first."""
    query = _CATALOGS.filter_by(organisation=organisation).order_by(catalogs.c.id.desc())
    return [WorkerCatalog(*row) for row in conn.execute(query.limit(200))]


def declared_kind(conn: Connection, organisation: str, eval_key: str) -> str:
    """Return the kind that a worker last registered for an eval, or "" if none did."""
    for catalog in newest(conn, organisation):
        for definition in catalog.definitions:
            if definition["eval_key"] == eval_key:
                return str(definition["result_kind"])
    return ""


def find(conn: Connection, organisation: str, revision: str) -> WorkerCatalog | None:
    """Return the organisation's catalog of this revision, or None."""
    query = _CATALOGS.filter_by(organisation=organisation, revision=revision)
    return first_as(WorkerCatalog, conn.execute(query))


def add(conn: Connection, organisation: str, catalog: WorkerCatalog) -> None:
    """Store a catalog whose revision the organisation has not registered before."""
    conn.execute(catalogs.insert(), vars(catalog) | {"organisation": organisation})


def mark_seen(conn: Connection, organisation: str, revision: str) -> None:
    """Record that a worker with this catalog was heard from just now."""
    statement = catalogs.update().filter_by(organisation=organisation, revision=revision)
    conn.execute(statement.values(seen_at=now()))
