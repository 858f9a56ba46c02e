"""Real processes, killed in mid-work."""

import os
import shutil
import signal
import sqlite3
import threading
from collections import Counter
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import httpx

import evalfleet
from examples import launch
from examples.launch import COMMAND
from tests.support.commands import Process
from tests.support.common import (
    SPIN,
    alive,
    an_eval,
    descendants,
    document,
    event,
    eventually,
    missing,
    refused,
    scored,
    sparing_the_cores,
    spinning,
)

KEYS = "abcde"
SESSIONS = [document(f"s{number}") for number in range(500)]
QUICK = {"EVALFLEET_TAKEOVER_SECONDS": "2", "EVALFLEET_RETRY_SECONDS": "0.05"}
FORKED = "--isolation", "session"  # the same jobs, in a fifth of the jails


def assert_each_run_once(client, receipts):
    list(client.watch(receipt.evaluation_id for receipt in receipts))
    runs = list(client.list_runs())
    counts = Counter((run.session_id, run.eval_key) for run in runs)
    assert set(counts.values()) == {1}
    assert set(counts) >= {(receipt.session_id, key) for receipt in receipts for key in KEYS}
    assert all(run.results for run in runs)


def test_a_server_killed_midway_loses_and_repeats_nothing(tmp_path):
    acknowledged, killed = [], threading.Event()

    def sessions():
        """The last ones wait, so that the server cannot finish before the test has killed it."""
        yield from SESSIONS[:450]
        killed.wait(120)
        yield from SESSIONS[450:]

    with Process(tmp_path, *FORKED) as server, server.client() as client:
        for key in KEYS:
            client.deploy(an_eval(key))
        with suppress(evalfleet.Error):
            for receipt in client.submit_all(sessions()):
                acknowledged.append(receipt)
                if len(acknowledged) == 300:
                    family = descendants(server.child.pid)
                    server.child.kill()
                    server.child.wait()
                    killed.set()
        eventually(lambda: not any(map(alive, family)), 20)
    assert 300 <= len(acknowledged) < 500
    # This one is started afresh, so that its sets come in another order than the first one's.
    with launch.Process(tmp_path, *FORKED, env=QUICK) as server, server.client() as client:
        assert_each_run_once(client, acknowledged)
        assert_each_run_once(client, list(client.submit_all(SESSIONS)))


def test_a_worker_killed_and_the_database_restarted(tmp_path, own_postgres):
    flags = "--database-url", own_postgres.new_database(), *FORKED
    with ExitStack() as stack:
        # With no jail of its own, the server leaves every job to the workers.
        server = stack.enter_context(
            Process(tmp_path, *flags, env={"EVALFLEET_NSJAIL": "/bin/false", "QUEUE_TABLE": "no"})
        )
        client = stack.enter_context(server.client())
        for key in KEYS:
            client.deploy(an_eval(key))
        receipts = list(client.submit_all(SESSIONS))
        doomed, survivor = (
            stack.enter_context(Process(tmp_path, *flags, role="worker", env=QUICK)) for _ in "12"
        )
        assert doomed.started and survivor.started
        list(client.watch([receipts[100].evaluation_id]))
        doomed.child.kill()
        list(client.watch([receipts[200].evaluation_id]))
        own_postgres.crash()
        with refused("database_unavailable"):
            client.submit(document("during the outage"))
        own_postgres.start()
        assert_each_run_once(client, receipts)
        assert len(list(client.list_runs())) == 2500
        assert any("died" in row.get("fault", "") for row in survivor.log())


def test_a_job_that_keeps_killing_its_process_ends_as_an_error(tmp_path):
    for _ in range(5):
        with Process(tmp_path, env=QUICK) as server, server.client() as client:
            client.deploy(an_eval(code=SPIN, timeout_seconds=60))
            client.submit(document())
            eventually(lambda: spinning(server.child.pid))
            server.child.kill()
    with Process(tmp_path, env=QUICK) as server, server.client() as client:
        run = scored(client, document())["check"]
    assert run.error_code == "sandbox_error"
    assert run.error_message == "the process that ran this job died (5 attempts)"


def test_only_the_run_whose_jail_broke_is_retried(tmp_path, database_flags):
    with Process(tmp_path, *database_flags, env=QUICK) as server, server.client() as client:
        client.deploy(an_eval("quick"))
        client.deploy(an_eval("slow", SPIN, timeout_seconds=10))
        client.submit(document())
        os.kill(eventually(lambda: spinning(server.child.pid))[0], signal.SIGKILL)
        [early] = eventually(lambda: list(client.list_runs()))
        with sparing_the_cores(server):
            runs = client.submit(document(), wait=True).runs
        assert (runs[0], runs[1].error_code) == (early, "eval_timeout")
        assert [row["will_retry"] for row in server.log() if "fault" in row] == [True]


def test_sigterm_finishes_what_it_can_and_puts_the_rest_back(tmp_path, database_flags):
    env = {"EVALFLEET_DRAIN_SECONDS": "8"}
    with Process(tmp_path, *database_flags, env=env) as server, server.client() as client:
        client.deploy(an_eval("long", SPIN, timeout_seconds=60))
        client.deploy(an_eval("short", SPIN, timeout_seconds=2))
        client.submit(document())
        eventually(lambda: spinning(server.child.pid))
        family = descendants(server.child.pid)
        server.child.terminate()
        with sparing_the_cores(server), refused("shutting_down"):
            client.submit(document(), wait=True)
        assert server.child.wait() == 0
        assert not any(map(alive, family))
    with Process(tmp_path, *database_flags, env={"EVALFLEET_NSJAIL": "/bin/false"}) as server:
        details = [verdict.detail for verdict in server.client().explain("s1").verdicts]
    assert details == ["waiting its turn", "eval_timeout: the eval was stopped after 2 s"]


@contextmanager
def on_a_small_disk(folder, *flags):
    """Gives a server, and the path of its data folder, where 3 of 8 MiB are free."""
    if os.geteuid():
        missing("root, to mount a small disk")
    (folder / "data").mkdir()
    mount = 'mount -t tmpfs -o size=8m none data && head -c 5M /dev/zero > data/filler && exec "$@"'
    command = "unshare", "--mount", "sh", "-c", mount, "sh", COMMAND
    with Process(folder, *flags, command=command, env={"EVALFLEET_ADMIN_KEY": "key"}) as server:
        assert server.started
        yield server, Path(f"/proc/{server.child.pid}/root{folder}/data")


def readiness(server):
    return httpx.get(server.started["http"] + "/ready", timeout=120).status_code


def test_on_a_full_disk_retention_makes_room(tmp_path):
    with on_a_small_disk(tmp_path, "--retention-days", "3e-5") as (server, _):
        client = server.client()
        with refused("disk_full"):
            for number in range(1000):
                client.submit(document(f"s{number}", event("e", x=os.urandom(99_000).hex())))
        eventually(lambda: all(session.expired for session in client.list_sessions()))
        eventually(lambda: readiness(server) == 200)
        assert not client.submit(document("new", event("e", x=os.urandom(99_000).hex()))).duplicate


def test_a_full_disk_refuses_the_submit_and_corrupts_nothing(tmp_path):
    with on_a_small_disk(tmp_path) as (server, data), server.client() as client:
        for key in KEYS:
            client.deploy(an_eval(key))
        sessions = [document(f"s{n}", event("e", x=os.urandom(99_000).hex())) for n in range(25)]
        acknowledged = []
        with refused("disk_full") as caught:
            for session in sessions:
                acknowledged.append(client.submit(session))
        assert caught.value.retry_after and acknowledged
        eventually(lambda: readiness(server) == 503)
        (data / "filler").unlink()
        eventually(lambda: readiness(server) == 200)
        assert_each_run_once(client, acknowledged)
        assert not client.submit(sessions[len(acknowledged)], wait=True).duplicate
        server.child.send_signal(signal.SIGSTOP)
        shutil.copytree(data, tmp_path / "copy")
        server.child.kill()
    with closing(sqlite3.connect(tmp_path / "copy/evalfleet.db")) as copy:
        assert copy.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert copy.execute("SELECT count(*) FROM sessions").fetchone() == (len(acknowledged) + 1,)
