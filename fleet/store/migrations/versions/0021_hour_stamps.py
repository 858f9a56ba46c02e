"""Each roll-up gains a stamp. Current causes and sessions without an evaluation gain an index.

The hours that are rolled up already share the stamp 0, which no later roll-up gets.
"""

import sqlalchemy as sa
from alembic import op

revision = "21"
down_revision = "20"


def upgrade() -> None:
    stamp = sa.Column("stamp", sa.BigInteger(), nullable=False, server_default="0")
    op.add_column("hourly_sessions", stamp)
    by_category = ["category", "eval_key", "session_row"]
    op.create_index("current_causes_by_category", "current_causes", by_category)
    where = sa.text("completed_at IS NULL")
    by_end = ["organisation", "completed_at", "ended_at"]
    op.create_index(
        "sessions_unevaluated", "sessions", by_end, sqlite_where=where, postgresql_where=where
    )
