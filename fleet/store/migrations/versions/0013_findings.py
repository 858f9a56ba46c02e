"""Runs' findings, and their counts by category: for each run, for each session and by the hour.

No earlier run has findings, so the roll-ups of earlier hours stay right as they are.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "13"
down_revision = "12"

ROW = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
OPTIONAL = "agent_id", "release"
COUNTED = "eval_key", "category", "release", "size", "findings"


def upgrade() -> None:
    op.add_column("runs", sa.Column("findings", sa.Text()))
    op.add_column("runs", sa.Column("findings_omitted", sa.Integer()))
    _counts("causes", "evaluations", "evaluation_row", "run_row")
    _counts("current_causes", "sessions", "session_row")
    kinds: dict[str, Any] = {"organisation": sa.Text(), "by_release": sa.Boolean()}
    kinds |= {"agent_id": sa.Text(), "start": sa.BigInteger()}
    kinds |= {"environment": sa.Text(), "release": sa.Text(), "outcome": sa.Integer()}
    kinds |= dict.fromkeys(["size", "first_end", "last_end"], sa.BigInteger())
    kinds |= {"eval_key": sa.Text(), "category": sa.Text(), "findings": sa.BigInteger()}
    op.create_table("hourly_causes", *_columns(kinds))
    level = ["organisation", "by_release", "agent_id"]
    op.create_index("hourly_causes_by_agent", "hourly_causes", [*level, "start", *COUNTED])
    op.create_index("hourly_causes_by_start", "hourly_causes", ["start", "organisation"])
    crowded = sa.text("category = ''")
    op.create_index(
        "hourly_causes_crowded",
        "hourly_causes",
        ["organisation", "start"],
        sqlite_where=crowded,
        postgresql_where=crowded,
    )


def _columns(kinds: dict[str, Any]) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=name in OPTIONAL) for name, kind in kinds.items()]


def _counts(name: str, owner: str, link: str, *more: str) -> None:
    key: dict[str, Any] = {link: ROW, "category": sa.Text(), "eval_key": sa.Text()}
    key |= dict.fromkeys(more, ROW)
    op.create_table(
        name,
        *_columns(key | {"findings": sa.Integer()}),
        sa.PrimaryKeyConstraint(*key, name=op.f(f"{name}_pk")),
        sa.ForeignKeyConstraint([link], [f"{owner}.id"], name=op.f(f"{name}_{link}_fk")),
        sqlite_with_rowid=False,
    )
