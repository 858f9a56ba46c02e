"""Deployed versions."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from fleet.core.clock import now
from fleet.core.paging import Page, PageRequest
from fleet.records.evals import EvalVersion, KeyState, LiveVersion
from fleet.store.database import Connection
from fleet.store.paging import newest_first
from fleet.store.snapshots import once_per_snapshot
from fleet.store.tables import eval_versions as table
from sandbox.evals.eval import Eval
from sandbox.language.check import FIELD_NAMES

# Spelt as in the partial index, or SQLite would not use it.
_ENABLED = sa.select(table.c.key, table.c.id, table.c.sample).where(
    table.c.organisation == sa.bindparam("organisation"), sa.text("enabled")
)
_RECENCY = table.c["enabled", "enabled_order", "id"]
_OWN = table.c.organisation == sa.bindparam("organisation")
_KEYS = sa.select(table.c.key).where(_OWN).distinct()
_STATES = (
    sa.select(*table.c["key", "version", "enabled", "deployed_at", "sample"])
    .where(_OWN)
    .order_by(*_RECENCY)
)
_LIVE_LAST = (
    table.select()
    .where(_OWN, table.c.key == sa.bindparam("key"))
    .order_by(*(each.desc() for each in _RECENCY))
    .limit(1)
)
_NAMED = _LIVE_LAST.filter_by(version=sa.bindparam("version"))
_IN_ROWS = table.select().where(_OWN, table.c.id.in_(sa.bindparam("rows")))


def _version(row: sa.Row[*tuple[Any, ...]]) -> EvalVersion:
    eval_ = Eval(**{name: row._mapping[name] for name in FIELD_NAMES})
    times = row.deployed_at, row.updated_at, row.described_at
    return EvalVersion(row.id, eval_, row.enabled, row.portable, *times, row.deployed_by or "")


def _description(eval_: Eval) -> dict[str, Any]:
    return {
        "name": eval_.name,
        "labels": eval_.labels,
        "search_text": "\n".join([eval_.key, eval_.name, *eval_.labels]).casefold(),
        "updated_at": now(),
        "described_at": now(),
    }


def add(
    conn: Connection, organisation: str, eval_: Eval, portable: bool, deployed_by: str | None = None
) -> int:
    """Store a version, disabled."""
    values = vars(eval_) | _description(eval_)
    values |= {"organisation": organisation, "checksum": eval_.checksum, "portable": portable}
    values |= {"enabled": False, "enabled_order": 0, "deployed_at": values["updated_at"]}
    values["deployed_by"] = deployed_by
    return int(conn.execute(table.insert().returning(table.c.id), values).scalar_one())


def describe(conn: Connection, organisation: str, row: int, eval_: Eval) -> None:
    """Give a version this eval's name and labels."""
    statement = table.update().filter_by(organisation=organisation, id=row)
    conn.execute(statement.values(_description(eval_)))


def set_sample(conn: Connection, organisation: str, key: str, sample: float) -> None:
    """Give every version of a key this sample, so that a roll-back keeps it."""
    statement = table.update().filter_by(organisation=organisation, key=key)
    conn.execute(statement.values(sample=sample if sample < 1 else None))


def set_enabled(conn: Connection, organisation: str, row: int, enabled: bool) -> None:
    """Switch one version on or off."""
    statement = table.update().filter_by(organisation=organisation, id=row)
    if enabled:
        last = sa.select(sa.func.max(table.c.enabled_order)).filter_by(organisation=organisation)
        statement = statement.values(enabled_order=(conn.scalar(last) or 0) + 1)
    conn.execute(statement.values(enabled=enabled, updated_at=now()))


def find(conn: Connection, organisation: str, key: str, version: str = "") -> EvalVersion | None:
    """Return a version. Without one named, that is the live one, or else the one live last."""
    wanted = {"organisation": organisation, "key": key, "version": version}
    row = conn.execute(_NAMED if version else _LIVE_LAST, wanted).first()
    return _version(row) if row else None


def by_rows(conn: Connection, organisation: str, rows: Collection[int]) -> list[EvalVersion]:
    """Return the versions in these rows."""
    found = conn.execute(_IN_ROWS, {"organisation": organisation, "rows": list(rows)})
    return [_version(row) for row in found]


def enabled_rows(conn: Connection, organisation: str) -> dict[str, int]:
    """Return the row of each key's live version, in the order of the keys."""
    return {key: live.row for key, live in enabled(conn, organisation).items()}


def enabled(conn: Connection, organisation: str) -> dict[str, LiveVersion]:
    """Return each key's live version, in the order of the keys."""
    rows = sorted(map(tuple, conn.execute(_ENABLED, {"organisation": organisation}).all()))
    return {key: LiveVersion(row, sample or 1.0) for key, row, sample in rows}


@once_per_snapshot
def keys(conn: Connection, organisation: str) -> frozenset[str]:
    """Return every key that has ever been deployed."""
    return frozenset(conn.scalars(_KEYS, {"organisation": organisation}))


def key_states(conn: Connection, organisation: str) -> list[KeyState]:
    """Return the state of every key, in the order of the keys."""
    states: dict[str, KeyState] = {}
    for row in conn.execute(_STATES, {"organisation": organisation}):
        earlier = states.get(row.key)
        first = min(earlier.first_deployed_at, row.deployed_at) if earlier else row.deployed_at
        states[row.key] = KeyState(row.key, row.version, row.enabled, first, row.sample)
    return [states[key] for key in sorted(states)]


def page(
    conn: Connection,
    organisation: str,
    request: PageRequest,
    search: str,
    enabled: bool | None,
    key: str,
    current: bool,
) -> Page[EvalVersion]:
    """Return a page of versions. With `current`, a key has only the one that was live last."""
    query = table.select().filter_by(organisation=organisation)
    if current:
        other = table.alias("other")
        rival = sa.exists().where(other.c.organisation == organisation, other.c.key == table.c.key)
        its_recency = sa.tuple_(*(other.c[each.name] for each in _RECENCY))
        query = query.where(~rival.where(its_recency > sa.tuple_(*_RECENCY)))
    if search:
        query = query.where(table.c.search_text.contains(search.casefold(), autoescape=True))
    if enabled is not None:
        query = query.filter_by(enabled=enabled)
    if key:
        query = query.filter_by(key=key)
    rows = conn.execute(newest_first(query, table.c.id, request)).all()
    return request.cut(
        ((row.id, _version(row)) for row in rows),
        lambda version: len(f"{version.eval.code}{version.eval.condition}".encode()) + 2000,
    )
