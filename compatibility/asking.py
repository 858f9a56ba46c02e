"""Asks evalfleet for the facts, with one eval for each, run in a jail."""

import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

import tomlkit

import evalfleet
from compatibility.facts import FACTS, Outcome
from examples.launch import COMMAND
from fleet.core import limits
from fleet.grpc.messages import eval_message
from sandbox.evals.eval import Eval

type Outcomes = dict[str, list[Outcome]]  # by fact, one for each session

SETTLE_SECONDS = 1
_QUIET_SECONDS = 10
# Nothing marks the end of a turn of which only log records came, so the server waits for more.
_PATIENCE_SECONDS = limits.ROOT_PATIENCE.total_seconds() + 30
_EVALS = [Eval(fact.key, "1", "score", fact.code) for fact in FACTS]


def deploy(client: evalfleet.Client) -> None:
    for each in _EVALS:
        client.deploy(eval_message(each))


def from_server(client: evalfleet.Client, sent_at: float) -> Outcomes:
    """Wait until the organisation's sessions are scored, and return their current runs.

    `sent_at` is the time, by `time.monotonic`, at which the last request was answered.
    """
    time.sleep(max(0, sent_at + _QUIET_SECONDS - time.monotonic()))
    while time.monotonic() < sent_at + _PATIENCE_SECONDS:
        states = {each.state for each in client.list_sessions()}
        if states and not states & {"running", "queued"}:
            break
        time.sleep(1)
    found = defaultdict(list)
    for run in client.list_runs(latest_per_session=True):
        value = run.results[0].reasoning if run.results else None
        found[run.eval_key].append(Outcome(value, run.reason_code or run.error_message))
    return found


def from_files(sessions: Path) -> Outcomes:
    """Return what `evalfleet run` makes of the same OTLP as files."""
    with tempfile.TemporaryDirectory() as folder:
        for each in _EVALS:
            fields = {name: value for name, value in asdict(each).items() if value}
            Path(folder, f"{each.key}.toml").write_text(tomlkit.dumps(fields))
        arguments = ["run", folder, "--sessions", str(sessions), "--isolation", "session", "--json"]
        done = subprocess.run([COMMAND, *arguments], capture_output=True, check=False)
    if done.returncode:  # Otherwise it only explains the skips.
        sys.stderr.buffer.write(done.stderr)
    found = defaultdict(list)
    for run in map(json.loads, done.stdout.splitlines()):
        value = run["results"][0]["reasoning"] if run["results"] else None
        found[run["eval_key"]].append(Outcome(value, run["reason_code"] or run["error_message"]))
    return found
