"""The audit trail, organisations' own keys, and who deployed each version."""

import sqlalchemy as sa
from alembic import op

revision = "17"
down_revision = "16"

ROW = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
REFUSAL = "the audit trail never changes"


def upgrade() -> None:
    op.add_column("eval_versions", sa.Column("deployed_by", sa.Text()))
    op.create_table(
        "own_keys",
        sa.Column("organisation", sa.Text(), nullable=False),
        sa.Column("encrypted", sa.Text(), nullable=False),
        _of_an_organisation("own_keys"),
        sa.PrimaryKeyConstraint("organisation", name=op.f("own_keys_pk")),
    )
    texts = "organisation", "actor", "actor_id", "action", "target", "details"
    op.create_table(
        "audit_entries",
        sa.Column("id", ROW, nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in texts),
        sa.Column("session_row", ROW),
        _of_an_organisation("audit_entries"),
        sa.PrimaryKeyConstraint("id", name=op.f("audit_entries_pk")),
        sqlite_autoincrement=True,
    )
    op.create_index("audit_entries_in_order", "audit_entries", ["organisation", "id"])
    op.create_index("audit_entries_by_target", "audit_entries", ["organisation", "target", "id"])
    if op.get_bind().dialect.name == "sqlite":
        for change in "update", "delete":
            op.execute(f"""CREATE TRIGGER audit_entries_refuse_{change} BEFORE {change}
                ON audit_entries BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END""")
    else:
        op.execute(f"""CREATE FUNCTION audit_entries_refuse() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{REFUSAL}'; END $$""")
        op.execute("""CREATE TRIGGER audit_entries_refuse BEFORE UPDATE OR DELETE OR TRUNCATE
            ON audit_entries EXECUTE FUNCTION audit_entries_refuse()""")


def _of_an_organisation(table: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"{table}_organisation_fk")
    return sa.ForeignKeyConstraint(["organisation"], ["organisations.name"], name=name)
