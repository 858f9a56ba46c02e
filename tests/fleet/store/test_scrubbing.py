"""What is deleted leaves SQLite's files."""

import random
import re
import shutil
import sqlite3
import threading
from contextlib import AsyncExitStack, closing
from datetime import timedelta

import pytest

from fleet.app.services import open_store
from fleet.app.settings import Settings
from fleet.core import clock
from fleet.store import tables
from fleet.store.database import ping
from fleet.store.scrubbing import Scrubber
from tests.support.common import document, event, flat
from tests.support.local import Local
from tests.support.stored_samples import load_sample

QUOTE = "EvalResult(Score(1), reasoning=session.events[0].payload['text'])"
WORDS = "my card number is " + random.Random(0).randbytes(40).hex()


@pytest.fixture
def start(forking_jails, checkers, monkeypatch):
    """Opens the services on a data folder."""
    monkeypatch.setattr(clock, "offset", clock.offset)
    stack = AsyncExitStack()

    def start(folder):
        store = forking_jails.wait(stack.enter_async_context(open_store(Settings(data=folder))))
        return Local(forking_jails, checkers, *store)

    yield start
    forking_jails.wait(stack.aclose())


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir() if path.name != "reserve")


def store_secret(local, folder):
    """Returns the words, plain and in pieces of each compressed value that holds them."""
    local.deploy("quote", QUOTE)
    local.submit(document("whole", event("agent_end") | {"payload": {"text": WORDS}}))
    local.send(flat("agent_end", session_id="flat", text=WORDS))
    local.work()

    def blobs(conn):
        found = [conn.scalars(table.select().with_only_columns(table.c.content)) for table in kept]
        return [blob[-48:] for each in found for blob in each if blob]

    kept = tables.documents, tables.event_batches
    traces = [WORDS.encode(), *local.read(blobs)]
    assert len(left(folder, traces)) == len(traces) >= 3
    return traces


def left(folder, traces):
    stored = on_disk(folder)
    return [each for each in traces if each in stored]


def delete(local):
    local.delete("whole")
    local.delete("flat")


def test_a_deleted_sessions_words_leave_every_file(start, tmp_path):
    local = start(tmp_path)
    traces = store_secret(local, tmp_path)
    delete(local)
    assert left(tmp_path, traces)
    local.work(after=30)
    assert not left(tmp_path, traces)


def test_an_expired_sessions_words_leave_every_file(start, tmp_path):
    local = start(tmp_path)
    traces = store_secret(local, tmp_path)
    local.restart(retention_days=1, result_retention_days=1)
    local.work(after=2 * 86_400)
    local.work(after=30)
    assert not left(tmp_path, traces)


def test_the_next_start_scrubs_what_a_crash_left(start, tmp_path):
    local = start(tmp_path / "before")
    traces = store_secret(local, tmp_path / "before")
    delete(local)
    crashed = shutil.copytree(
        tmp_path / "before", tmp_path / "crashed", ignore=shutil.ignore_patterns("reserve")
    )
    assert left(crashed, traces)
    start(crashed).work()
    assert not left(crashed, traces)


def test_a_scrub_that_a_reader_holds_up_is_done_at_the_next_turn(start, tmp_path):
    local = start(tmp_path)
    traces = store_secret(local, tmp_path)
    with local.database.transaction(writes=False) as conn:
        ping(conn)
        delete(local)
        local.work(after=30)
        assert left(tmp_path, traces)
    local.work()
    assert not left(tmp_path, traces)


def test_what_an_earlier_release_freed_is_gone_after_the_upgrade(start, tmp_path):
    load_sample("format_8", tmp_path, [])
    with closing(sqlite3.connect(tmp_path / "data/evalfleet.db")) as old:
        old.executescript("PRAGMA secure_delete = OFF; CREATE TABLE gone (words)")
        old.executemany("INSERT INTO gone VALUES (?)", [[WORDS]] * 20_000)
        old.executescript("DROP TABLE gone")
    assert left(tmp_path / "data", [WORDS.encode()])
    start(tmp_path / "data").work()
    assert not left(tmp_path / "data", [WORDS.encode()])


@pytest.mark.parametrize("setting", ["page_size = 1024", "auto_vacuum = FULL"])
def test_a_file_with_another_layout_is_never_written_to_directly(tmp_path, setting):
    path = tmp_path / "other.db"
    with closing(sqlite3.connect(path)) as other:
        other.executescript(f"""PRAGMA {setting}; PRAGMA journal_mode = WAL; CREATE TABLE t (words);
            INSERT INTO t SELECT hex(randomblob(150)) FROM pragma_function_list, pragma_module_list;
            PRAGMA secure_delete = OFF; DELETE FROM t WHERE rowid % 3""")
    before = path.read_bytes()
    scrubber = Scrubber(path, lambda: sqlite3.connect(path, isolation_level=None))
    pages = scrubber.pages_with_leftovers()
    assert pages
    scrubber.blank(pages)
    scrubber.close()
    assert path.read_bytes() == before


def test_copies_of_rows_that_sqlite_moved_go_too_while_others_read_and_write(start, tmp_path):
    local, chance, kept, deleted = start(tmp_path), random.Random(1), {}, set()
    database, stop, written = local.database, threading.Event(), []
    with database.transaction(writes=True) as conn:
        run = conn.exec_driver_sql
        run("CREATE TABLE churn (id INTEGER PRIMARY KEY, words UNIQUE)")
        for number in range(6000):
            kept[number] = f"{chance.random()}<{number:06}>" + "x" * chance.randrange(600)
            run("INSERT INTO churn VALUES (?, ?)", (number, kept[number]))
            if kept.pop(gone := chance.randrange(number + 1), None):
                deleted.add(gone)
                run("DELETE FROM churn WHERE id = ?", (gone,))

    def on_pages():
        return deleted & set(map(int, re.findall(rb"<(\d{6})>", on_disk(tmp_path))))

    def write(conn):
        written.append(words := f"{chance.random()}")
        conn.exec_driver_sql("INSERT INTO churn VALUES (?, ?)", (10_000 + len(written), words))

    def keep_busy(call, work):
        while not stop.is_set():
            local.call(call(work))

    assert database._scrubber.empty_log() and on_pages()
    loads = (database.write, write), (database.read, ping), (database.read, ping)
    threads = [threading.Thread(target=keep_busy, args=load) for load in loads]
    for thread in threads:
        thread.start()
    try:
        for _ in range(5):
            clock.offset += timedelta(seconds=30)
            local.call(database.scrub())
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    assert not on_pages()
    with database.transaction(writes=False) as conn:
        assert conn.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        rows = conn.exec_driver_sql("SELECT words FROM churn ORDER BY id").scalars().all()
    assert rows == [*kept.values(), *written]
