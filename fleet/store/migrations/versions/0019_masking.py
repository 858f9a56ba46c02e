"""The rules by which each organisation masks what arrives."""

import sqlalchemy as sa
from alembic import op

revision = "19"
down_revision = "18"

ROW = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "masking_rules",
        sa.Column("id", ROW, nullable=False),
        sa.Column("organisation", sa.Text(), nullable=False),
        sa.Column("rules", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["organisation"], ["organisations.name"], name=op.f("masking_rules_organisation_fk")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("masking_rules_pk")),
        sqlite_autoincrement=True,
    )
    op.create_index("masking_rules_in_order", "masking_rules", ["organisation", "id"])
