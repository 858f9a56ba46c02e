"""Stores organisations and their keys."""

from collections.abc import Mapping
from dataclasses import fields
from datetime import datetime

import sqlalchemy as sa

from fleet.core.clock import now
from fleet.core.paging import Page, PageRequest
from fleet.records.accounts import Key
from fleet.store.database import Connection
from fleet.store.paging import newest_first
from fleet.store.statements import first_as, insert
from fleet.store.tables import api_keys, organisations

_KEYS = sa.select(*(api_keys.c[field.name] for field in fields(Key)))
_BY_ID = _KEYS.filter_by(organisation=sa.bindparam("organisation"), key_id=sa.bindparam("id"))
_BY_SECRET = _KEYS.where(
    api_keys.c.secret_hash == sa.bindparam("secret_hash"), api_keys.c.revoked_at.is_(None)
)


def add_organisation(conn: Connection, name: str) -> bool:
    """Store an organisation. Return False if it was there already."""
    statement = insert(conn, organisations).values(name=name, created_at=now())
    return bool(conn.scalar(statement.on_conflict_do_nothing().returning(organisations.c.name)))


def has_organisation(conn: Connection, name: str) -> bool:
    """Tell whether an organisation of this name exists, without locking it."""
    return bool(conn.scalar(sa.select(organisations.c.name).filter_by(name=name)))


def lock_organisation(conn: Connection, name: str) -> bool:
    """Wait for others who change its catalog, keys or backfills. Tell whether it exists."""
    query = sa.select(organisations.c.name).where(organisations.c.name == name)
    return bool(conn.scalar(query.with_for_update(key_share=True)))


def organisation_names(conn: Connection) -> list[str]:
    """Return the names of all organisations, sorted."""
    return sorted(conn.scalars(sa.select(organisations.c.name)))


def add(conn: Connection, key: Key, secret_hash: str) -> None:
    """Store a key with the hash of its secret."""
    conn.execute(api_keys.insert(), vars(key) | {"secret_hash": secret_hash})


def by_secret(conn: Connection, secret_hash: str) -> Key | None:
    """Return the key whose secret has this hash, or None if it is unknown or revoked."""
    return first_as(Key, conn.execute(_BY_SECRET, {"secret_hash": secret_hash}))


def by_id(conn: Connection, key_id: str) -> Key | None:
    """Return the key that a sign-in stands for, in whatever state it is."""
    return first_as(Key, conn.execute(_KEYS.filter_by(key_id=key_id)))


def made_by_people(conn: Connection, organisation: str) -> list[Key]:
    """Return the unrevoked keys that go back to a person, the oldest first."""
    query = _KEYS.filter_by(organisation=organisation, revoked_at=None)
    query = query.where(api_keys.c.person_id.is_not(None)).order_by(api_keys.c.id)
    return [Key(*row) for row in conn.execute(query)]


def find(conn: Connection, organisation: str, key_id: str) -> Key | None:
    """Return the organisation's key with this id, even if it is revoked, or None."""
    return first_as(Key, conn.execute(_BY_ID, {"organisation": organisation, "id": key_id}))


def page(conn: Connection, organisation: str, request: PageRequest) -> Page[Key]:
    """Return a page of the organisation's keys, the newest first, revoked ones included."""
    query = _KEYS.filter_by(organisation=organisation).add_columns(api_keys.c.id)
    rows = conn.execute(newest_first(query, api_keys.c.id, request))
    return request.cut((row.id, Key(*row[:-1])) for row in rows.all())


def revoke(conn: Connection, organisation: str, key_id: str, when: datetime) -> None:
    """Mark a key as revoked at `when`. Its row stays."""
    statement = api_keys.update().filter_by(organisation=organisation, key_id=key_id)
    conn.execute(statement.values(revoked_at=when))


def record_uses(conn: Connection, uses: Mapping[str, datetime]) -> None:
    """Store when keys were last used, by their ids. A later time from another server stays.

    A key that another transaction is changing is passed over, so that neither waits for the other.
    """
    for key_id, when in uses.items():
        is_older = sa.or_(api_keys.c.last_used_at.is_(None), api_keys.c.last_used_at < when)
        row = sa.select(api_keys.c.id).filter_by(key_id=key_id).where(is_older)
        if row_id := conn.scalar(row.with_for_update(skip_locked=True)):
            conn.execute(api_keys.update().filter_by(id=row_id).values(last_used_at=when))
