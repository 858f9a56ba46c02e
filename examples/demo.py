"""The demo starts a server, deploys the example evals and prints the scores of synthetic sessions.

Six sessions are submitted from a file, and one arrives as OpenTelemetry spans. Then a faulty
release is scored, to show its commonest cause and a step that has it.
"""

import json
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from examples import releases, synthetic, traced_agent
from examples.launch import COMMAND, Process

EVALS = Path(__file__).with_name("evals")
REFUND_RULES = Path(__file__).with_name("refund_rules.toml")
_PATIENCE_SECONDS = 60


def main() -> None:
    """Run the demo, and exit with an error if a step fails."""
    settings = {"EVALFLEET_SETTLE_SECONDS": "0.5"}
    with tempfile.TemporaryDirectory() as name, Process(Path(name), env=settings) as server:
        sessions = Path(name, "sessions.jsonl")
        documents = synthetic.recent(6, timedelta(hours=1))
        sessions.write_text("".join(json.dumps(document) + "\n" for document in documents))
        print(f"A server is listening on {server.started['grpc']}. The sessions are synthetic.")
        _show(server, "deploy examples/evals", "deploy", str(EVALS))
        _show(server, "submit sessions.jsonl --wait", "submit", str(sessions), "--wait")
        _show(server, "explain synthetic-0001", "explain", "synthetic-0001")
        _send_spans(server)
        _wait_for_scores(server, traced_agent.SESSION_ID)
        _show(server, f"explain {traced_agent.SESSION_ID}", "explain", traced_agent.SESSION_ID)
        _show_a_cause(server, Path(name, "release.jsonl"))
    print("\nThe server has stopped. `make serve` keeps one running, with its pages.")


def _show_a_cause(server: Process, path: Path) -> None:
    path.write_text("".join(json.dumps(each) + "\n" for each in releases.sessions("1.1")))
    print("\nFindings lead from a score to its cause; docs/findings.md says how.")
    _show(server, "deploy examples/refund_rules.toml", "deploy", str(REFUND_RULES))
    _show(server, "submit release.jsonl --wait", "submit", str(path), "--wait")
    arguments = "show", "synthetic-1.1-07", "--finding", "not_agreed"
    _show(server, " ".join(arguments), *arguments)


def _show(server: Process, shown: str, *arguments: str) -> None:
    print(f"\n$ evalfleet {shown}", flush=True)
    _run(server.client_env, COMMAND, *arguments)


def _run(env: dict[str, str], *command: str) -> None:
    if code := subprocess.run(command, env=env).returncode:
        sys.exit(code)


def _send_spans(server: Process) -> None:
    # The user's own OpenTelemetry settings could send the spans, and the key, somewhere else.
    env = {k: v for k, v in server.client_env.items() if not k.startswith("OTEL_")}
    env["no_proxy"] = "*"
    env["OTEL_EXPORTER_OTLP_ENDPOINT"] = server.started["http"]
    env["OTEL_EXPORTER_OTLP_HEADERS"] = f"Authorization=Bearer%20{server.key}"
    print("\nAn agent can also send its traces as it runs; docs/connect.md says how.")
    print(f"$ export OTEL_EXPORTER_OTLP_ENDPOINT={server.started['http']}")
    print("$ export OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20$KEY")
    print(f"$ python -m {traced_agent.__name__}", flush=True)
    _run(env, sys.executable, "-m", traced_agent.__name__)


def _wait_for_scores(server: Process, session_id: str) -> None:
    command = [COMMAND, "results", "sessions", "--session", session_id, "--json"]
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        time.sleep(0.5)
        rows = subprocess.check_output(command, env=server.client_env).splitlines()
        if any(json.loads(row)["state"] == "scored" for row in rows):
            return
    sys.exit(f"{session_id} was not scored within {_PATIENCE_SECONDS} seconds.")


if __name__ == "__main__":
    main()
