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
from fleet.grpc.messages import eval_message
from sandbox.evals import Eval

type Outcomes = dict[str, list[Outcome]]  # by fact, one for each session

SETTLE_SECONDS = 1
_PATIENCE_SECONDS = 30
_EVALS = [Eval(fact.key, "1", "score", fact.code) for fact in FACTS]


def deploy(client: evalfleet.Client) -> None:
    for each in _EVALS:
        client.deploy(eval_message(each))


def from_server(client: evalfleet.Client) -> Outcomes:
    """Wait until the organisation's sessions are scored, and return their current runs."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    before = None
    while time.monotonic() < deadline:
        time.sleep(2 * SETTLE_SECONDS)
        sessions = list(client.list_sessions())
        if sessions and sessions == before and all(each.state == "scored" for each in sessions):
            break
        before = sessions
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
