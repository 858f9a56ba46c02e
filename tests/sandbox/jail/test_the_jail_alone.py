"""Plain Python, past the language policy. Whatever holds here is the jail's doing."""

import ast
import json
import marshal
import os
import socket
import textwrap
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pytest

from sandbox.evals.eval import Eval, Program
from sandbox.guest.functions import LIBRARIES
from sandbox.jail.handover import SealedSession
from sandbox.runs.runner import Runner
from sandbox.sessions.parse import session_from_document
from tests.support.common import ONE, descendants, document, eventually


def plain_python(script, timeout=20):
    """`script` has all builtins, and every library is loaded. Its `seen` is the summary."""
    prelude = """
import posix, sys, _socket
seen = None
def attempt(action):
    try:
        return action()
    except (OSError, ValueError, RuntimeError, ImportError):
        return "denied"
def answer_fd():
    frame = sys._getframe()
    while "run_fd" not in frame.f_locals:
        frame = frame.f_back
    return frame.f_locals["run_fd"]
"""
    builtins = "EvalResult.__init__.__globals__['__builtins__']"
    source = prelude + textwrap.dedent(script)
    scope = f"{{'__builtins__': {builtins}, 'session': session}}"
    code = (
        f"({builtins}['exec']({source!r}, scope := {scope})"
        " or EvalResult(score=Score(1), summary=f\"{scope['seen']!r}\"))"
    )
    eval_ = Eval("check", "1", "score", code, timeout_seconds=timeout)
    return Program(
        eval_, None, marshal.dumps(compile(code, "<code>", "eval")), libraries=frozenset(LIBRARIES)
    )


@pytest.fixture(params=["a run's jail", "a session's jail", "a fork there"])
def inside(request, jails, forking_jails):
    chosen = jails if request.param == "a run's jail" else forking_jails
    others = [as_function(plain_python(""))] if request.param == "a fork there" else []

    def seen(script):
        run, *_ = chosen.run_programs([plain_python(script), *others])
        assert run.status == "succeeded", run
        return ast.literal_eval(run.summary)

    return seen


def test_plain_python_does_run(inside):
    assert inside("seen = attempt(lambda: posix.getuid())") == 65534


def test_a_library_is_loaded_only_if_it_is_imported(any_jails):
    program = plain_python(f"seen = sorted(set({list(LIBRARIES)}) & set(sys.modules))")
    programs = [replace(program, libraries=frozenset(names)) for names in ([], ["math"])]
    runs = [any_jails.run_programs([each])[0] for each in (*programs, program)]
    assert [ast.literal_eval(run.summary) for run in runs] == [[], ["math"], sorted(LIBRARIES)]


def test_no_network(inside):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        socket.create_connection(address).close()
        listener.accept()[0].close()
        assert inside(f"seen = attempt(lambda: _socket.socket().connect({address}))") == "denied"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_no_host_files(inside):
    planted = f"/tmp/evalfleet-planted-{os.getpid()}"
    with open(planted, "w") as file:
        file.write("secret")
    os.chmod(planted, 0o644)
    try:
        paths = [planted, f"/python/../..{planted}", "/etc/passwd", "/proc/1/environ", __file__]
        seen = inside(f"seen = [attempt(lambda: open(p).read()) for p in {paths}]")
    finally:
        os.unlink(planted)
    assert seen == ["denied"] * len(paths)
    assert set(inside("seen = posix.listdir('/')")) <= {"python", "guest.pyc", "lib", "lib64"}


def test_no_terminal(inside):
    assert inside("""
        channel = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM, 0, answer_fd())
        an_ioctl = attempt(lambda: channel.setblocking(True))
        channel.detach()
        seen = {an_ioctl, attempt(lambda: open("/dev/tty").close())}
        """) == {"denied"}


def test_a_jail_yields_the_cpu_to_its_server(any_jails):
    jail = any_jails.wait(any_jails.runner.pool.take())
    try:
        [guest] = descendants(jail.supervisor.pid)
        assert os.getpriority(os.PRIO_PROCESS, guest) > os.getpriority(os.PRIO_PROCESS, 0)
        assert os.getsid(guest) == os.getsid(0)  # priorities count only within a session
    finally:
        any_jails.call(jail.end)


def test_no_host_variables(jails, monkeypatch):
    # The guest clears its own copy, so this reads what the kernel gave each process.
    monkeypatch.setenv("PLANTED_SECRET", "hunter2")

    def environment_of(pid):
        return Path(f"/proc/{pid}/environ").read_bytes()

    async def environments():
        async with Runner("run", jails=1) as runner:
            jail = await runner.pool.take()
            family = jail.supervisor.pid, *descendants(jail.supervisor.pid)
            return list(map(environment_of, family))

    found = jails.wait(environments())
    assert any(b"PYTHONHASHSEED=0" in each for each in found)
    assert not any(b"hunter2" in each for each in found)


def test_nothing_can_be_written(inside):
    assert inside("""
        paths = ["/new", "/guest.pyc", "/python/new", sys.path[1] + "/os.py",
                 sys.path[1] + "/site-packages/new"]
        seen = {attempt(lambda: open(path, "a").close()) for path in paths}
        seen |= {attempt(lambda: posix.mkdir("/tmp")), attempt(lambda: posix.unlink("/guest.pyc"))}
        if hasattr(posix, "memfd_create"):  # conda-forge's builds of Python lack it.
            seen |= {attempt(lambda: posix.memfd_create("x"))}
        """) == {"denied"}


def test_the_session_cannot_be_changed_for_other_runs(inside):
    script = "seen = attempt(lambda: posix.write(session._fd, b'x'))"
    assert inside(script) == "denied"


def test_no_program_process_or_thread_can_start(inside):
    assert inside("""
        import _thread, resource
        programs = ["/lib64/" + name for name in attempt(lambda: posix.listdir("/lib64"))]
        seen = {attempt(lambda: posix.execv(path, [path])) for path in programs + ["/bin/sh"]}
        seen |= {attempt(lambda: posix.execve(posix.open(p, 0), [p], {})) for p in programs}
        seen |= {attempt(lambda: resource.setrlimit(resource.RLIMIT_NPROC, (9, 9)))}
        seen |= {attempt(posix.fork), attempt(lambda: _thread.start_new_thread(int, ()))}
        """) == {"denied"}


def test_no_signals_privileges_or_namespaces(inside):
    assert inside("""
        import resource
        seen = {attempt(action) for action in (
            lambda: posix.kill(1, 9), lambda: posix.kill(-1, 9), lambda: posix.setuid(0),
            lambda: posix.unshare(posix.CLONE_NEWUSER), lambda: posix.chroot("/python"),
            lambda: resource.setrlimit(resource.RLIMIT_AS, (-1, -1)),
        )}
        """) == {"denied"}


VANDAL = "sys.mark = 1; session.events[0].payload['mark'] = 1"
WITNESS = "seen = hasattr(sys, 'mark'), session.events[0].payload"


def as_function(program):
    """The same plain Python, where a function eval would be."""
    module = f"def evaluate(session):\n    return {program.eval.code}"
    code = marshal.dumps(compile(module, "<code>", "exec"))
    return replace(program, eval=replace(program.eval, language="function"), code=code)


def test_with_a_jail_per_run_a_run_leaves_nothing_for_the_next(jails):
    vandal, witness = plain_python(VANDAL), plain_python(WITNESS)
    runs = jails.run_programs([vandal, vandal, witness, witness])
    assert [run.summary for run in runs[2:]] == ["(False, {})"] * 2


def test_a_function_shares_its_process_with_no_other_run(forking_jails):
    vandal, witness = plain_python(VANDAL), plain_python(WITNESS)
    runs = forking_jails.run_programs([as_function(vandal), witness, vandal, as_function(witness)])
    assert [run.summary for run in runs] == ["None", "(False, {})"] * 2


def test_a_sessions_expressions_share_a_process(forking_jails):
    runs = forking_jails.run_programs([plain_python("seen = posix.getpid()")] * 20)
    assert len({run.summary for run in runs}) < 10  # A busy machine may end a slice early.


def test_an_expression_that_lacks_memory_which_another_left_behind_is_run_again(forking_jails):
    hoarder = plain_python("sys.kept = bytes(300 << 20)")
    needy = plain_python("seen = len(bytes(300 << 20))")
    runs = forking_jails.run_programs([hoarder, needy, needy])
    assert [run.status for run in runs] == ["succeeded"] * 3


def test_an_expression_whose_process_dies_through_another_is_run_again(forking_jails):
    victim = plain_python("if hasattr(sys, 'mark'): posix._exit(1)")
    runs = forking_jails.run_programs([plain_python(VANDAL), victim, victim])
    assert [run.status for run in runs] == ["succeeded"] * 3


def test_an_expression_that_used_up_its_time_is_not_run_again(forking_jails):
    victim = plain_python("while hasattr(sys, 'mark'): pass", timeout=2)
    for _ in range(10):  # A busy machine may end the slice before the second begins.
        runs = forking_jails.run_programs([plain_python(VANDAL), victim, plain_python("")])
        if runs[1].status != "succeeded":
            break
    assert [run.status for run in runs] == ["succeeded", "timed_out", "succeeded"]


def test_a_run_that_took_too_long_by_the_guests_clock_has_timed_out(any_jails):
    [run] = any_jails.run_programs([forging(result() + b"\t21000000000")])
    assert run.status == "timed_out"


def test_answers_to_runs_that_were_not_given_are_dropped(any_jails):
    twice = forging(result(summary="first") + b"\n" + result(summary="second"))
    runs = any_jails.run_programs([as_function(twice), any_jails.program(ONE)])
    assert [run.summary for run in runs] == ["first", None]


@pytest.mark.parametrize(
    "script",
    [
        "import _signal\nfor n in 2, 14, 15: _signal.signal(n, _signal.SIG_IGN)\nwhile 1: pass",
        "import _thread\nlock = _thread.allocate_lock()\nlock.acquire()\nlock.acquire()",
    ],
    ids=["ignores signals", "sleeps"],
)
def test_time_limit(any_jails, script):
    [run] = any_jails.run_programs([plain_python(script, timeout=0.5)])
    assert (run.status, run.error_code) == ("timed_out", "eval_timeout")


def test_memory_limit(inside):
    held = inside("""
        blocks = []
        try:
            while len(blocks) < 40:
                blocks.append(bytes(32 << 20))
        except MemoryError:
            seen = 32 * len(blocks)
            blocks.clear()
        """)
    assert 256 <= held <= 512


def result(**changes):
    plain = {"score": {"value": 1}, "metrics": {}, "assertions": {}} | changes
    return json.dumps({"result": plain}).encode()


def forging(answer):
    return plain_python(f"posix.write(answer_fd(), {answer!r}); posix._exit(0)")


@pytest.mark.parametrize(
    "answer",
    [
        b"\xff\xfe not JSON",
        b"[" * 50_000,
        b"9" * 10_000,
        b'{"status": "succeeded"}',
        b'{"error_code": "eval_timeout", "message": "", "place": null}',
        b'{"reason_code": "Not A Key"}',
        result(score={"value": 7}),
        result(score={"value": float("nan")}),
        result(metrics={f"m{n}": {"value": 1} for n in range(30)}),
        result(metrics=[]),
        result(labels=["\x1b[2J"]),
        result(session_id="another"),
        marshal.dumps({"result": 1}),
        b"cos\nsystem\n(S'false'\ntR.",
    ],
    ids=lambda answer: repr(answer[:50]),
)
def test_forged_answers_are_a_broken_jail(any_jails, answer):
    forged, honest = any_jails.run_programs([forging(answer), any_jails.program(ONE)])
    assert (forged.error_code, forged.results) == ("sandbox_error", [])
    assert honest.status == "succeeded"


def test_forged_text_is_cleaned_again(any_jails):
    [run] = any_jails.run_programs([forging(result(summary="\0\ud83d" + "x" * 9000))])
    assert run.summary == "\ufffd\ufffd" + "x" * 4087 + "…"


def test_an_endless_answer_is_cut_off(any_jails):
    flood = plain_python("while True: posix.write(answer_fd(), b' ' * 65536)")
    flooded, honest = any_jails.run_programs([flood, any_jails.program(ONE)])
    assert flooded.error_code == "sandbox_error"
    assert "more than" in flooded.error_message
    assert honest.status == "succeeded"


def test_a_run_holds_no_descriptor_of_another_run_or_of_the_supervisor(any_jails):
    """All that it has open is its own answer, and its session, which it cannot write to."""
    count = plain_python("""
        held = {fd for fd in range(1024) if attempt(lambda: posix.fstat(fd)) != "denied"}
        seen = sorted(held - {answer_fd(), session._fd})
        seen = [fd for fd in seen if posix.fstat(fd).st_ino != posix.fstat(session._fd).st_ino]
        """)
    assert [run.summary for run in any_jails.run_programs([count] * 6)] == ["[]"] * 6


@pytest.mark.parametrize("isolation", ["run", "session"])
def test_the_jails_of_one_supervisor_share_nothing(jails, isolation):
    vandal = plain_python("""
        sys.mark = 1
        for fd in set(range(16)) - {answer_fd()}:
            attempt(lambda: posix.write(fd, b"ready"))
        """)
    witness = plain_python("seen = session.session_id, hasattr(sys, 'mark'), id(sys), id(None)")

    async def in_turn():
        by_supervisor, views = defaultdict(list), []
        async with Runner(isolation, jails=1) as runner:
            take = runner.pool.take

            async def watched():
                jail = await take()
                [guest] = descendants(jail.supervisor.pid)
                by_supervisor[jail.supervisor].append(guest)
                return jail

            runner.pool.take = watched
            for number in range(8):
                session = SealedSession(session_from_document(document(f"s{number}")))
                await runner.run([vandal], session)
                views += await runner.run([witness], session)
        return by_supervisor, [ast.literal_eval(run.summary) for run in views]

    by_supervisor, views = jails.wait(in_turn())
    guests = [guest for each in by_supervisor.values() for guest in each]
    assert len(by_supervisor) < len(guests) == len(set(guests)) == 16
    assert [view[:2] for view in views] == [(f"s{number}", False) for number in range(8)]
    assert len({view[2:] for view in views}) == 8  # Each interpreter has its own addresses.


def test_a_run_that_answers_and_then_lingers_is_killed(jails):
    linger = plain_python(f"""
        posix.write(answer_fd(), {result()!r})
        posix.close(answer_fd())
        while True: pass
        """)
    runs = jails.run_programs([linger] * 2)
    runs += jails.run_programs([jails.program(ONE)] * 8)
    assert {run.status for run in runs} == {"succeeded"}
    pool = jails.runner.pool
    eventually(lambda: len(pool.supervisors) == pool.ready)
