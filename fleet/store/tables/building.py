"""The metadata, and the functions with which tables are declared."""

from typing import Any

import sqlalchemy as sa

from fleet.store.column_types import RowNumber, Text

metadata = sa.MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_N_name)s_uq",
    }
)


def column(name: str, *kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, *kind, nullable=False, **options)


def optional(name: str, *kind: Any) -> sa.Column[Any]:
    return sa.Column(name, *kind)


def organisation_table(name: str, *parts: Any) -> sa.Table:
    """A table of one organisation's data, whose row numbers are never used again."""
    return sa.Table(
        name,
        metadata,
        column("id", RowNumber, primary_key=True),
        column("organisation", Text, sa.ForeignKey("organisations.name")),
        *parts,
        sqlite_autoincrement=True,
    )


def keyed_table(name: str, *parts: Any) -> sa.Table:
    """A table whose rows have no numbers, and which SQLite keeps in the order of their keys."""
    return sa.Table(name, metadata, *parts, sqlite_with_rowid=False)


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> sa.Index:
    condition = sa.text(where)
    return sa.Index(
        name, *columns, unique=unique, sqlite_where=condition, postgresql_where=condition
    )
