"""Feedback, and the responses by which it may name its session."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "15"
down_revision = "14"

ROW = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    text, time, flag = sa.Text(), sa.BigInteger(), sa.Boolean()
    op.create_table(
        "feedback",
        _column("id", ROW),
        _column("organisation", text),
        sa.Column("session_id", text),
        *(_column(name, text) for name in ("name", "caller_id", "author", "caller_name", "kind")),
        sa.Column("number", sa.Double()),
        sa.Column("text", text),
        _column("note", text),
        sa.Column("step", sa.Integer()),
        sa.Column("revision_row", ROW),
        _column("given_at", time),
        _column("arrived_at", time),
        _column("may_be_waiting", flag),
        sa.Column("drawn_eval_key", text),
        sa.Column("drawn_eval_version", text),
        sa.Column("drawn_flagged", flag),
        *(sa.Column(name, text) for name in ("trace_id", "span_id", "response_hash")),
        _column("is_due", flag),
        sa.ForeignKeyConstraint(
            ["organisation"], ["organisations.name"], name=op.f("feedback_organisation_fk")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("feedback_pk")),
        sa.UniqueConstraint(
            *("organisation", "session_id", "name", "caller_id", "author"),
            name=op.f("feedback_organisation_session_id_name_caller_id_author_uq"),
        ),
        sqlite_autoincrement=True,
    )
    op.create_index("feedback_by_name", "feedback", ["organisation", "name", "id"])
    op.create_index("feedback_by_arrival", "feedback", ["organisation", "arrived_at", "id"])
    _partial_index("feedback_waiting", "may_be_waiting", "arrived_at")
    _partial_index("feedback_due", "is_due")
    _partial_index("feedback_by_trace", "trace_id IS NOT NULL", "trace_id")
    _partial_index("feedback_by_response", "response_hash IS NOT NULL", "response_hash")
    key = "organisation", "trace_id", "response_hash"
    op.create_table(
        "responses",
        *(_column(name, text) for name in (*key, "span_id")),
        sa.PrimaryKeyConstraint(*key, name=op.f("responses_pk")),
        sqlite_with_rowid=False,
    )
    op.create_index("responses_by_hash", "responses", ["organisation", "response_hash"])


def _column(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _partial_index(name: str, condition: str, *columns: str) -> None:
    where = sa.text(condition)
    op.create_index(
        name, "feedback", ["organisation", *columns], sqlite_where=where, postgresql_where=where
    )
