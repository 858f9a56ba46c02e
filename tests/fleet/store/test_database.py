import asyncio
import sqlite3
import threading
import time

import pytest
import sqlalchemy as sa

from fleet.core.errors import CannotStart, Unavailable
from fleet.ingest.documents import Packed, make_current
from fleet.records.jobs import HOSTED
from fleet.scheduling.dispatch import TAKEN_OVER, LocalDispatch
from fleet.scheduling.queue import JobQueue
from fleet.scorers import attempts
from fleet.store.database import open_postgres, open_sqlite, ping
from fleet.store.evals import evals, jobs
from fleet.store.sessions import sessions
from sandbox.evals.eval import Eval
from sandbox.sessions.parse import session_from_document
from tests.support.common import awaited, document, fields


def test_abandoned_searches_leave_threads_for_everyone_else(database):
    release, started = threading.Event(), []

    def slow(conn, organisation):
        started.append(organisation)
        release.wait()

    async def main():
        tasks = []
        try:
            for _ in range(20):
                tasks.append(asyncio.create_task(database.search(slow, "greedy")))
                await asyncio.sleep(0.01)
                tasks[-1].cancel()
            async with asyncio.timeout(60):
                await database.read(ping)
                return await database.search(lambda conn, organisation: organisation, "other")
        finally:
            release.set()

    assert awaited(main()) == "other"
    assert len(started) == 3


def test_a_wrong_statement_is_no_outage(database):
    with pytest.raises(sa.exc.DBAPIError), database.transaction(writes=False) as conn:
        conn.exec_driver_sql("SELECT * FROM absent")


def test_postgres_ends_the_transaction_of_a_silent_client(postgres):
    with open_postgres(postgres.new_database()) as database:
        setting = "idle_in_transaction_session_timeout"
        with pytest.raises(Unavailable), database.transaction(writes=True) as conn:
            assert conn.exec_driver_sql(f"SHOW {setting}").scalar() == "1min"
            conn.exec_driver_sql(f"SET {setting} = 1")
            for _ in range(1000):
                time.sleep(0.05)
                conn.exec_driver_sql("SELECT 1")


def test_a_connection_that_turns_read_only_is_an_outage_and_is_dropped(postgres):
    with open_postgres(postgres.new_database()) as database:
        with database.transaction(writes=True) as conn:
            conn.exec_driver_sql("SET default_transaction_read_only = on")
        with (
            pytest.raises(Unavailable, match="ReadOnly"),
            database.transaction(writes=True) as conn,
        ):
            conn.exec_driver_sql("CREATE TABLE a ()")
        with database.transaction(writes=True) as conn:
            conn.exec_driver_sql("CREATE TABLE a ()")


def test_an_attempt_that_was_taken_over_leaves_its_successor_alone(database):
    packed = Packed.of(session_from_document(document()))
    with database.transaction(writes=True) as conn:
        evals.set_enabled(conn, "default", evals.add(conn, "default", Eval(**fields()), True), True)
        session = make_current(conn, sessions.lock_or_add(conn, "default", packed.facts), packed)
        JobQueue(LocalDispatch(database), 9).score(conn, session, [HOSTED])
        [job] = jobs.of_session(conn, session)
        stalled = attempts.begin(conn, job.id, 0)
        assert "died" in attempts.begin(conn, job.id, 0).fault
        attempts.begin(conn, job.id, 0)
        assert attempts.put_back(conn, stalled.job, []).retry_in == TAKEN_OVER
        assert attempts.end(conn, stalled.job, [], "a fault", 0).retry_in == TAKEN_OVER
        job = jobs.lock(conn, job.id)
    assert (job.running, job.attempts) == (True, 2)


def test_an_old_sqlite_is_refused_at_the_start(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(CannotStart, match=r"needs 3\.35 or newer.*--database-url"):
        open_sqlite(tmp_path).__enter__()
