"""Members and people, and when a key ends, when it was last used and who made it."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "20"
down_revision = "19"


def _required(name: str, kind: Any = sa.Text) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _of_an_organisation(table: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"{table}_organisation_fk")
    return sa.ForeignKeyConstraint(["organisation"], ["organisations.name"], name=name)


def upgrade() -> None:
    op.add_column("api_keys", sa.Column("expires_at", sa.BigInteger()))
    op.add_column("api_keys", sa.Column("last_used_at", sa.BigInteger()))
    op.add_column("api_keys", sa.Column("made_by", sa.Text()))
    op.add_column("api_keys", sa.Column("person_id", sa.Text()))
    op.add_column("sign_ins", sa.Column("person_id", sa.Text()))
    op.create_index("sign_ins_by_person", "sign_ins", ["person_id"])
    op.create_table(
        "members",
        *map(_required, ["organisation", "kind", "name", "role"]),
        _required("added_at", sa.BigInteger),
        sa.PrimaryKeyConstraint("organisation", "kind", "name", name=op.f("members_pk")),
        _of_an_organisation("members"),
    )
    op.create_index("members_by_name", "members", ["kind", "name"])
    op.create_table(
        "people",
        *map(_required, ["person_id", "organisation", "subject", "email", "groups"]),
        _required("signed_in_at", sa.BigInteger),
        sa.PrimaryKeyConstraint("person_id", name=op.f("people_pk")),
        _of_an_organisation("people"),
    )
    op.create_index("people_by_subject", "people", ["subject"])
    op.create_index("people_by_organisation", "people", ["organisation"])
    op.create_table(
        "pending_sign_ins",
        *map(_required, ["token_hash", "subject", "email", "groups"]),
        _required("expires_at", sa.BigInteger),
        sa.PrimaryKeyConstraint("token_hash", name=op.f("pending_sign_ins_pk")),
    )
