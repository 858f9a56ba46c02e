"""Destinations' URLs and keys, encrypted together in one column."""

import json

import sqlalchemy as sa
from alembic import context, op

revision = "12"
down_revision = "11"


def upgrade() -> None:
    conn, encrypt = op.get_bind(), context.config.attributes["encrypt"]
    rows = [dict(row) for row in conn.execute(sa.text("SELECT * FROM destinations")).mappings()]
    # After an update, PostgreSQL would keep the old rows in the table's file.
    is_postgres = conn.dialect.name == "postgresql"
    op.execute("TRUNCATE destinations" if is_postgres else "DELETE FROM destinations")
    op.execute("ALTER TABLE destinations DROP COLUMN secret")
    op.execute("ALTER TABLE destinations DROP COLUMN public_key")
    op.execute("ALTER TABLE destinations RENAME COLUMN url TO credentials")
    for row in rows:
        clear = {name: row.pop(name) for name in ("url", "secret", "public_key")}
        row["credentials"] = encrypt(json.dumps(clear))
        conn.execute(sa.table("destinations", *map(sa.column, row)).insert(), row)
