"""The upgrade to format 11 tells stored skips apart, without running any condition."""

import ast
import importlib
from dataclasses import replace

import pytest

from authoring.verdicts.counts import Counts
from examples.launch import SECRET_KEY
from fleet.core.encryption import SecretKeys
from fleet.core.filters.fields import Filter
from fleet.store.database import open_postgres, open_sqlite
from fleet.store.migrate import migrate
from fleet.store.scores.aggregates import aggregate
from fleet.store.scores.hourly import roll_up_upkeep
from tests.support.stored_samples import load_sample

standings = importlib.import_module("fleet.store.migrations.versions.0011_standings")

COLUMNS = """organisation, version, result, language, code, timeout_seconds, checksum, portable,
    deployed_at, name, labels, search_text, enabled, updated_at, enabled_order, described_at"""
CHANGES = [
    f"""INSERT INTO eval_versions (key, condition, {COLUMNS})
        SELECT 'scoped', 'session.agent_id == ''shop'' and session.tool_calls', {COLUMNS}
        FROM eval_versions WHERE key = 'worked'""",
    *(
        f"UPDATE {table} SET eval_key = 'scoped' WHERE eval_key = 'worked' AND status = 'skipped'"
        for table in ("runs", "current_runs", "hourly_runs")
    ),
    """UPDATE runs SET reason_code = 'not_recorded_tokens' WHERE id =
        (SELECT MAX(run_row) FROM current_runs WHERE eval_key = 'scoped')""",
    """UPDATE evaluations SET unsampled = '["rare"]' WHERE id = 2""",
]


@pytest.mark.parametrize(
    ("condition", "truth"),
    [
        ("session.agent_id == 'shop'", True),
        ("session.environment not in ('dev', 'test')", False),
        ("session.agent_id == 'bank' and ConditionResult(session.tool_calls, 'no_calls')", False),
        ("session.agent_id == 'shop' and session.tool_calls", None),
        ("session.agent_id == 'bank' or session.tool_calls", None),
        ("ConditionResult(applicable=not session.agent_id.startswith('sh'))", False),
        ("session.event_count > 1 if 'prod' in session.environment else False", False),
        ("session.agent_id in [session.outcome]", None),
    ],
)
def test_a_condition_is_read_as_far_as_the_agent_and_the_environment_decide_it(condition, truth):
    tree = ast.parse(condition, mode="eval").body
    assert standings.truth(tree, {"agent_id": "shop", "environment": "dev"}) is truth


def test_stored_skips_and_samples_are_counted_after_the_upgrade(tmp_path, database_flags):
    """The sample's five current skips of `worked` are given another condition, and one a reason."""
    load_sample("format_8", tmp_path, database_flags)
    opening = open_postgres(database_flags[1]) if database_flags else open_sqlite(tmp_path / "data")
    with opening as database:
        with database.transaction(writes=True) as conn:
            for change in CHANGES:
                conn.exec_driver_sql(change)
        database.secret_keys = SecretKeys(SECRET_KEY)
        migrate(database)
        current = Filter(latest_per_session=True, by_session_end=True)

        def counts():
            with database.transaction(writes=False) as conn:
                found = aggregate(conn, "default", current, ["scoped", "rare"]).run_counts
            return {each.eval_key: replace(each.counts, scored=0) for each in found}

        expected = {"scoped": Counts(0, 0, 1, 3, 1), "rare": Counts(out_of_scope=1)}
        assert counts() == expected
        with database.transaction(writes=True) as conn:
            for hour in roll_up_upkeep.stale(conn):
                roll_up_upkeep.store(conn, roll_up_upkeep.work_out(conn, hour))
        assert counts() == expected
