"""Runs a server that holds a week of synthetic sessions, until Ctrl-C. Its data stays in .demo/."""

import os
import sys
import tomllib
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import httpx

import evalfleet
from examples import releases, synthetic
from examples.demo import EVALS, REFUND_RULES
from examples.launch import Process
from fleet.grpc.messages import eval_message
from sandbox.evals.eval import Eval

_SESSIONS = 240
_DASHBOARD = {
    "name": "Production (synthetic)",
    "environments": ["production"],
    "featured_keys": ["tool_success", "finished_well", "tokens"],
    "thresholds": {
        "tool_success": {"green": 0.85, "amber": 0.7},
        "tokens": {"green": 15_000, "amber": 20_000},
    },
}


def fill(client: evalfleet.Client, http: httpx.Client, count: int = _SESSIONS) -> None:
    """Deploy the example evals, have a week of sessions scored, and save a dashboard."""
    evals = {path.stem: Eval(**tomllib.loads(path.read_text())) for path in EVALS.glob("*.toml")}
    for each in evals.values():
        client.deploy(eval_message(each))
    sessions = list(synthetic.recent(count, timedelta(days=7)))
    ids = [client.submit(session).evaluation_id for session in sessions[: count // 2]]
    first = evals["tool_success"]
    stricter = first.code.replace("c.failed", "c.failed or (c.duration_ms or 0) > 2000")
    client.deploy(eval_message(replace(first, version="2.1.0", code=stricter)))
    ids += [client.submit(session).evaluation_id for session in sessions[count // 2 :]]
    http.post("/v1/dashboards", json=_DASHBOARD).raise_for_status()
    list(client.watch(ids))


def _add_releases(client: evalfleet.Client) -> None:
    """Have two releases scored, of which the later has a new cause."""
    client.deploy(eval_message(Eval(**tomllib.loads(REFUND_RULES.read_text()))))
    sessions = [*releases.sessions("1.0"), *releases.sessions("1.1")]
    list(client.watch([client.submit(session).evaluation_id for session in sessions]))


def main() -> None:
    """Start the server, fill it if it is empty, and print how to sign in."""
    model = {
        name: value for name, value in os.environ.items() if name.startswith("EVALFLEET_MODEL_")
    }
    addresses = "--grpc", "127.0.0.1:50051", "--http", "127.0.0.1:8080"
    with Process(Path(".demo").absolute(), *addresses, *sys.argv[1:], env=model) as server:
        try:
            url, key_file = server.started["http"], server.started["key_file"]
        except RuntimeError as error:
            sys.exit(f"{error}For other ports: make serve ARGS='--http HOST:PORT --grpc HOST:PORT'")
        headers = {"authorization": f"Bearer {server.key}"}
        with (
            server.client() as client,
            httpx.Client(base_url=url, headers=headers, trust_env=False) as http,
        ):
            if not any(client.list_evals()):
                print("Scoring synthetic sessions…", flush=True)
                fill(client, http)
                _add_releases(client)
        print(f"\nOpen {url} and sign in with this key:\n\n  {server.key}\n")
        print(f"For the command: export EVALFLEET_SERVER={server.started['grpc']}", end=" ")
        print(f"EVALFLEET_TOKEN=$(cat {key_file})\nCtrl-C stops the server.", flush=True)
        with suppress(KeyboardInterrupt):
            server.child.wait()


if __name__ == "__main__":
    main()
