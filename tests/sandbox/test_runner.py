import asyncio
import gc
import os
import signal
import subprocess
import weakref
from contextlib import suppress

import pytest

from examples.launch import COMMAND
from sandbox.jail.handover import SealedSession
from sandbox.sessions.parse import session_from_document
from tests.sandbox.jail.test_the_jail_alone import plain_python
from tests.support.common import (
    HOG,
    ONE,
    SPIN,
    alive,
    descendants,
    document,
    event,
    eventually,
    spinning,
    write_eval,
    write_lines,
)


def start_spinning(jails):
    async def start():
        sealed = SealedSession(session_from_document(document()))
        return asyncio.create_task(jails.runner.run([program], sealed))

    def spinners():
        return [p for each in jails.runner.pool.supervisors.copy() for p in spinning(each.pid)]

    program = jails.program(SPIN, timeout_seconds=60)
    eventually(lambda: not spinners())  # That of an earlier test may not be dead yet.
    task = jails.wait(start())
    [spinner] = eventually(spinners)
    return task, spinner


def test_more_runaways_than_jails_then_a_trivial_eval(any_jails):
    runaways = [any_jails.program(SPIN, timeout_seconds=0.3), any_jails.program(HOG)] * 3
    last = [any_jails.program("EvalResult(score=Score(1 / 0))"), any_jails.program(ONE)]
    runs = any_jails.run_programs(runaways + last)
    assert [(run.status, run.error_code) for run in runs] == [
        *[("timed_out", "eval_timeout"), ("failed", "memory_limit")] * 3,
        ("failed", "eval_error"),
        ("succeeded", None),
    ]


def test_waiting_for_a_jail_is_not_run_time(any_jails):
    sleeps = "import _thread\nlock = _thread.allocate_lock()\nlock.acquire()\nlock.acquire()"
    slow = [plain_python(sleeps, timeout=5.2)] * 2
    runs = any_jails.run_programs([*slow, any_jails.program(ONE, timeout_seconds=5)])
    assert [run.status for run in runs] == ["timed_out", "timed_out", "succeeded"]


def test_the_timeout_covers_the_condition(jails):
    run = jails.run(ONE, condition="sum(range(10**15)) > 0", timeout_seconds=0.3)
    assert run.status == "timed_out"


def test_a_killed_jail_is_its_own_verdict(any_jails):
    task, spinner = start_spinning(any_jails)
    os.kill(spinner, signal.SIGKILL)
    [run] = any_jails.wait(asyncio.wait_for(task, 60))
    assert run.error_code == "sandbox_error"


def test_a_cancelled_call_leaves_no_process(any_jails):
    task, spinner = start_spinning(any_jails)
    task.get_loop().call_soon_threadsafe(task.cancel)
    eventually(lambda: not alive(spinner), 20)


@pytest.mark.parametrize("isolation", ["run", "session"])
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_command_leaves_no_process(tmp_path, sent, isolation):
    sessions = write_lines(tmp_path / "s.jsonl", [document()])
    arguments = write_eval(tmp_path, SPIN, timeout_seconds=60), "--sessions", sessions
    command = [COMMAND, "run", *arguments, "--isolation", isolation]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        eventually(lambda: spinning(process.pid))
        family = descendants(process.pid)
        process.send_signal(sent)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode in (130, -signal.SIGKILL)
    eventually(lambda: not any(map(alive, family)), 20)


def test_every_run_gets_a_new_jail(jails):
    before = jails.runner.pool.starts
    jails.run_programs([jails.program(ONE)] * 10)
    assert jails.runner.pool.starts - before >= 10 - 2 * jails.runner.jails


def test_an_error_gives_the_exception_and_its_place(jails):
    run = jails.run('EvalResult(Score(1),\n  summary="é" + session.events[0].payload["gone"])')
    assert run.error_message.splitlines() == [
        "KeyError: 'gone' (code, line 2, column 17)",
        '  summary="é" + session.events[0].payload["gone"])',
        " " * 16 + "^",
    ]


def test_sets_and_text_are_the_same_on_every_run(any_jails):
    session = document("s", *(event(f"type_{n}") for n in range(30)))
    shown = "[{e.event_type for e in session.events}, session]"
    code = f"EvalResult(score=Score(1), reasoning=str({shown}))"
    runs = any_jails.run_programs([any_jails.program(code)] * 4, session)
    assert len({run.results[0].reasoning for run in runs}) == 1
    assert "0x" not in runs[0].results[0].reasoning


def test_sessions_of_cancelled_runs_do_not_pile_up(jails):
    program, session = jails.program(SPIN), session_from_document(document())

    async def cancel_one():
        sealed = SealedSession(session)
        with suppress(TimeoutError):
            async with asyncio.timeout(0):
                await jails.runner.run([program], sealed, lambda: asyncio.Semaphore(0))
        return weakref.ref(sealed)

    gc.collect()
    gc.disable()  # the collector does not see how large they are, so it may not come for hours
    try:
        sealed = [jails.wait(cancel_one()) for _ in range(200)]
        assert sum(each() is not None for each in sealed) < 50
    finally:
        gc.enable()
