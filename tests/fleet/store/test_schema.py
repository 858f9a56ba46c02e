import json
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from evalfleet.v1.results_pb2 import EvaluationFilter
from fleet.core.access import PERMISSIONS
from fleet.core.errors import CannotStart
from fleet.store import tables
from fleet.store.evals import evals
from fleet.store.migrate import migrate
from sandbox.evals.eval import Eval
from tests.support.commands import Process
from tests.support.common import an_eval, document, eventually, fields, flat, scored
from tests.support.stored_samples import load_sample


def execute(database, statement):
    with database.transaction(writes=True) as conn:
        conn.exec_driver_sql(statement)


def test_the_migrations_give_todays_tables(database):
    with database.transaction(writes=False) as conn:
        assert compare_metadata(MigrationContext.configure(conn), tables.metadata) == []


def test_the_database_itself_keeps_versions_immutable(database):
    with database.transaction(writes=True) as conn:
        evals.add(conn, "default", Eval(**fields()), portable=True)
        evals.add(conn, "default", Eval(**fields(version="2")), portable=True)
    changes = "key version result language code condition timeout_seconds checksum".split()
    statements = [f"UPDATE eval_versions SET {name} = '7' WHERE id = 1" for name in changes]
    replace = "REPLACE INTO eval_versions SELECT * FROM eval_versions"
    statements += ["DELETE FROM eval_versions"]
    statements += ["TRUNCATE eval_versions" if database.conninfo else replace]
    for statement in statements:
        with pytest.raises(sa.exc.IntegrityError, match="immutable"):
            execute(database, statement)
    execute(database, "UPDATE eval_versions SET name = 'new'")
    with pytest.raises(sa.exc.IntegrityError):
        execute(database, "UPDATE eval_versions SET enabled = true")


def test_a_newer_format_is_refused(database):
    execute(database, "UPDATE alembic_version SET version_num = '999'")
    with pytest.raises(CannotStart, match="newer evalfleet"):
        migrate(database)


def test_processes_that_start_at_once_on_an_empty_database_all_come_up(tmp_path, postgres):
    flags = "--database-url", postgres.new_database()
    with ExitStack() as stack:
        processes = [
            stack.enter_context(Process(tmp_path, *flags, role=role))
            for role in ("serve", "serve", "worker", "worker")
        ]
        assert all(process.started["ready"] for process in processes)
        processes[0].client().deploy(an_eval())
        assert scored(processes[1].client(), document())["check"].status == "succeeded"


def test_a_database_of_format_2_opens_whole(tmp_path, as_operator):
    (tmp_path / "data").mkdir()
    with closing(sqlite3.connect(tmp_path / "data/evalfleet.db")) as stored:
        stored.executescript(Path(__file__).with_name("format_2.sql").read_text(encoding="utf-8"))
    with Process(tmp_path) as server:
        client, http = (tenant := as_operator(server)).client, tenant.http
        versions = [(v.eval.version, v.eval.name, v.enabled) for v in client.list_evals()]
        assert versions == [("2", "", True), ("1", "Größe", False)]
        payload = json.loads(client.export("whole"))["events"][0]["payload"]
        assert payload == {"text": "\0\ud83d", "big": 2**64 + 1}
        assert [backfill.sessions_done for backfill in client.list_backfills()] == [1]
        assert [key.name for key in client.list_keys()] == ["reader"]
        assert http.get("/v1/dashboards").json()["dashboards"][0]["name"] == "Ops"
        assert client.submit(document("waiting")).duplicate
        client.add_events([flat("agent_end", 1, session_id="open")])
        eventually(lambda: not list(client.list_jobs()))
        counts = {each.session_id: each.scores["check.n"] for each in client.list_evaluations()}
        assert counts == {"whole": 1, "waiting": 1, "open": 2}
        assert client.aggregate(keys=["check"]).score_stats[0].count == 3


def test_a_busy_database_of_format_2_opens_with_the_right_current_scores(
    tmp_path, database_flags, as_operator
):
    load_sample("format_2_busy", tmp_path, database_flags)
    with Process(tmp_path, *database_flags) as server:
        client = as_operator(server).client
        eventually(lambda: "queued" not in {each.state for each in client.list_sessions()})
        found = {s.session_id: (s.state, dict(s.scores)) for s in client.list_sessions()}
        assert found == {
            "expired": ("scored", {"count": 2}),
            "resumed": ("incomplete", {}),
            "plain": ("scored", {"count": 1, "check": 1, "broken": 0}),
            "picky": ("scored", {"count": 1}),  # without the bad version's 0 and its extra metric
            "team": ("scored", {"count": 5, "check": 1}),  # with what its sub-agent did last
            "open": ("running", {}),
            "waiting": ("scored", {"count": 1, "check": 1}),
            "twice": ("scored", {"count": 2, "check": 1}),
        }
        [stats] = client.aggregate(
            EvaluationFilter(latest_per_session=True), keys=["count"]
        ).score_stats
        assert (stats.unit, stats.count, stats.failed) == ("events", 6, 1)
        assert len(list(client.list_runs(eval_key="check", not_passed=["check"]))) == 4
        assert [
            (each.sessions_scored, each.sessions_skipped, each.sessions_failed)
            for each in client.list_backfills()
        ] == [(1, 0, 3), (3, 1, 0), (4, 0, 0)]
        granted = {key.name: set(key.permissions) for key in client.list_keys()}
        assert granted == {"everything": set(PERMISSIONS), "reader": {"events:read"}}
        client.delete_session("twice")

        client.update_eval("check", enabled=False)
        assert client.update_eval("check", enabled=True).eval.version == "1"

        again = [flat("step", 0, "resumed"), flat("agent_end", 1, "resumed")]
        assert client.add_events([flat("agent_start", 0, "open"), *again]).duplicates == 1
        client.add_events([flat("agent_end", 1, "open")])
        eventually(lambda: {each.state for each in client.list_sessions()} == {"scored"})
        counts = {s.session_id: (s.event_count, s.scores["count"]) for s in client.list_sessions()}
        assert (counts["resumed"], counts["open"]) == ((3, 3), (2, 2))
