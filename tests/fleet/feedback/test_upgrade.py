import sqlalchemy as sa

from fleet.store.database import open_sqlite
from fleet.store.migrate import migrate
from fleet.store.tables import api_keys
from tests.support.local import MAY

OF_FORMAT_8 = """evaluations:read evaluations:trigger evaluations:run events:read events:write
    events:delete evals:write dashboards:read dashboards:write dashboards:delete alerts:read
    alerts:write keys:write""".split()


def test_only_a_key_that_had_every_permission_may_send_feedback(tmp_path):
    with open_sqlite(tmp_path) as database:
        migrate(database, "15")
        with database.transaction(writes=True) as conn:
            for name, held in ("all", OF_FORMAT_8), ("most", OF_FORMAT_8[1:]):
                texts = dict.fromkeys(("key_id", "secret_hash", "name"), name)
                rest = {"organisation": "default", "permissions": held, "created_at": MAY}
                conn.execute(api_keys.insert().values(texts | rest))
        migrate(database)
        with database.transaction(writes=False) as conn:
            keys = conn.execute(sa.select(api_keys.c.name, api_keys.c.permissions)).all()
    assert [name for name, held in keys if "feedback:write" in held] == ["all"]
