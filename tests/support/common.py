"""Evals, sessions and small helpers that many tests use."""

import asyncio
import json
import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE

import pytest

import evalfleet
from evalfleet.v1 import evals_pb2
from examples.launch import COMMAND
from fleet.grpc.messages import run_of
from sandbox.evals.files import toml_text
from tests.support.commands import Forked

ROOT = Path(__file__).parents[2]
ONE = "EvalResult(score=Score(1))"
SPIN = "EvalResult(score=Score(sum(range(10**15))))"
HOG = "EvalResult(score=Score(len('x' * session.event_count * 10**9)))"
NO_DELETE = "EvalResult(Score(float(all(c.name != 'delete' for c in session.tool_calls))))"
SWITCH = "Set CAPTURE=true where the agent runs."
TIME = "2026-05-10T12:00:00Z"


def missing(what):
    """Skip, or fail where CI has promised that nothing is missing."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"missing: {what}")


def fields(code=ONE, **more):
    return {"key": "check", "version": "1", "result": "score", "code": code} | more


def an_eval(key="check", code=ONE, version="1", result="score", **more):
    kind = f"RESULT_KIND_{result.upper()}"
    return evals_pb2.Eval(key=key, version=version, result=kind, code=code, **more)


def event(event_type, ts=TIME, **payload):
    return {"ts": ts, "event_type": event_type, "payload": payload}


def document(session_id="s1", *events, **more):
    facts = {"session_id": session_id, "agent_id": "agent", "environment": "production"}
    return facts | {"events": list(events) or [event("agent_end")]} | more


def last_words(session):
    """Give the last text since the last message of the user's on which the agent started."""
    text, asked = None, False
    for each in session.events:
        if each.event_type == "human_input":
            asked = True
        elif each.event_type.startswith(("model_", "tool_", "error")) and asked:
            text, asked = None, False
        if each.event_type == "model_response" and each.payload.get("content") is not None:
            text = each.payload["content"]
    return text


def flat(event_type, second=0, session_id="s1", agent_id="agent", **payload):
    facts = {"session_id": session_id, "agent_id": agent_id, "environment": "production"}
    return facts | {"type": event_type, "timestamp": f"2026-05-10T12:00:{second:02}Z"} | payload


def without_content(session_id="s1"):
    """A document whose model asked for tools, of which its source shows only one."""
    events = [
        event("agent_start"),
        event("model_response", stop_reason="tool_calls"),
        event("tool_use", tool_name="lookup", unrecorded=["arguments"]),
        event("tool_result", tool_name="lookup", unrecorded=["failed", "output"]),
        event("agent_end"),
    ]
    facts = "messages", "tool_calls", "arguments", "failed", "output"
    advice = dict.fromkeys(facts, SWITCH)
    return document(session_id, *events, unrecorded=list(facts[:2]), how_to_record=advice)


def write_eval(folder, code=ONE, **more):
    path = folder / f"{more.get('key', 'check')}.toml"
    path.write_text(toml_text(fields(code, **more)))
    return path


def write_lines(path, values):
    path.write_text("".join(json.dumps(value) + "\n" for value in values))
    return path


def cli(*arguments, env=None, timeout=None, **options):
    command = [COMMAND, *map(str, arguments)]
    with Forked(command, env=env, stdout=PIPE, stderr=PIPE, text=True, **options) as process:
        try:
            out, err = process.communicate(timeout=timeout)
        finally:
            process.kill()
    done = subprocess.CompletedProcess(command, process.returncode, out, err)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def certificate(folder):
    """Makes a self-signed certificate for loopback, and returns its path and its key's."""
    cert, key = folder / "cert.pem", folder / "key.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    names = "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    return cert, key


@contextmanager
def running(*command, env):
    with Forked(command, env=os.environ | env) as process:
        try:
            yield process
        finally:
            process.kill()


def json_lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def scored(client, session):
    """By eval key, the runs of a session that is submitted and waited for."""
    return {run.eval_key: run_of(run) for run in client.submit(session, wait=True).runs}


def awaited(coroutine):
    """Runs it in another thread, because after a browser test this one has a running loop."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


def eventually(condition, seconds=120):
    """The limit only keeps a broken test from hanging; nothing is timed."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
        pause = min(1.2 * pause, 0.2)  # Asking takes CPU from the work that is waited for.
    return value


@contextmanager
def refused(reason):
    with pytest.raises(evalfleet.Error) as caught:
        yield caught
    assert caught.value.reason == reason, caught.value


def _stat(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None


def alive(pid):
    return bool(stat := _stat(pid)) and stat[0] != "Z"


def descendants(pid):
    parents = {int(p): int(s[1]) for p in os.listdir("/proc") if p.isdigit() and (s := _stat(p))}
    found = {pid}
    while more := {child for child, parent in parents.items() if parent in found} - found:
        found |= more
    return found - {pid}


def spinning(pid):
    """The jailed processes under `pid` that have used more CPU than starting takes."""
    return [
        child
        for child in descendants(pid)
        if (stat := _stat(child)) and int(stat[11]) >= 25 and stat[16] == "5" and alive(child)
    ]


@contextmanager
def sparing_the_cores(server):
    """Suspends each eval that spins under a server, for tests that only wait for its time to pass.

    Limits go by the clock, so the eval keeps its jail and times out as it would have, and it still
    counts as `spinning`. The block must see to it that each one ends.
    """
    has_ended = threading.Event()

    def watch():
        while not has_ended.wait(0.3):
            for pid in spinning(server.child.pid):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGSTOP)

    with ThreadPoolExecutor(1) as thread:
        watching = thread.submit(watch)
        try:
            yield
        finally:
            has_ended.set()
        watching.result()
