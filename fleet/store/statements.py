"""Inserts that say what to do on a conflict, on either database, and reading a single row."""

from collections.abc import Callable
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from fleet.store.database import Connection


def insert(conn: Connection, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """Return an INSERT in the connection's dialect, which can say what to do on a conflict."""
    return _insert(conn.dialect.name, table)


@cache  # A statement never changes, and its `excluded` columns are slow to make.
def _insert(dialect: str, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    return (sqlite if dialect == "sqlite" else postgresql).insert(table)  # type: ignore[no-any-return]


def insert_if_new(conn: Connection, table: sa.Table, *returned: str) -> sa.Insert:
    """Return an INSERT that skips the rows which are there, and gives these columns of the rest."""
    return _insert_if_new(conn.dialect.name, table, returned)


@cache
def _insert_if_new(dialect: str, table: sa.Table, returned: tuple[str, ...]) -> sa.Insert:
    statement = _insert(dialect, table).on_conflict_do_nothing()
    return statement.returning(*table.c[returned]) if returned else statement


def upsert(
    conn: Connection, table: sa.Table, *replaced: str, key: tuple[str, ...] = (), time: str = ""
) -> sa.Insert:
    """Return an INSERT that only replaces these columns of a row whose key is there.

    `key` names unique columns in place of the primary key. A row with a later `time` stays.
    """
    return _upsert(conn.dialect.name, table, replaced, key, time)


@cache
def _upsert(
    dialect: str, table: sa.Table, replaced: tuple[str, ...], key: tuple[str, ...], time: str
) -> sa.Insert:
    statement = _insert(dialect, table)
    return statement.on_conflict_do_update(
        index_elements=key or list(table.primary_key),
        set_={name: statement.excluded[name] for name in replaced},
        where=statement.excluded[time] >= table.c[time] if time else None,
    )


def first_as[R](record: Callable[..., R], result: sa.Result[*tuple[Any, ...]]) -> R | None:
    """Return the first row as a record whose fields are its columns, or None if there is none."""
    row = result.first()
    return record(*row) if row else None
