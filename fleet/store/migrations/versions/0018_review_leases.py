"""The leases by which no two reviewers are given the same session."""

import sqlalchemy as sa
from alembic import op

revision = "18"
down_revision = "17"

ROW = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "review_leases",
        sa.Column("session_row", ROW, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session_row"], ["sessions.id"], name=op.f("review_leases_session_row_fk")
        ),
        sa.PrimaryKeyConstraint("session_row", "name", name=op.f("review_leases_pk")),
        sqlite_with_rowid=False,
    )
    op.create_index("review_leases_by_holder", "review_leases", ["holder"])
