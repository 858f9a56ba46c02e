"""Keys that had every permission of format 8 get those that have been added since."""

import json

import sqlalchemy as sa
from alembic import op

revision = "16"
down_revision = "15"

EVERY_PERMISSION = set(
    """evaluations:read evaluations:trigger evaluations:run events:read events:write events:delete
    evals:write dashboards:read dashboards:write dashboards:delete alerts:read alerts:write
    keys:write""".split()
)
NEW_PERMISSIONS = [
    "evaluations:score",
    "feedback:write",
    "audit:read",
    "masking:write",
    "members:write",
]


def upgrade() -> None:
    conn = op.get_bind()
    grant = sa.text("UPDATE api_keys SET permissions = :permissions WHERE id = :row")
    for row, text in conn.execute(sa.text("SELECT id, permissions FROM api_keys")).all():
        if (held := set(json.loads(text))) >= EVERY_PERMISSION:
            permissions = json.dumps(sorted(held.union(NEW_PERMISSIONS)))
            conn.execute(grant, {"row": row, "permissions": permissions})
