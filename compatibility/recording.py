"""Runs one scripted agent, and keeps what it sent beside the ledger of what it did."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from compatibility.frameworks import Framework
from compatibility.relay import Relay
from compatibility.scripts import QUESTIONS, SESSION_ID
from compatibility.serving import serving
from compatibility.stand_in import OffScript, StandIn

_SECONDS = 240
_DUMMY_KEYS = (
    "OPENAI_API_KEY",
    "ANTHROPIC_API_KEY",
    "GOOGLE_API_KEY",
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
)
# Nothing could get out anyway. These spare the wait, and change nothing that is sent as OTLP.
_NO_CALLS_HOME = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "HF_HUB_OFFLINE": "1",
}


def record(
    framework: Framework, setting: str, installed: Path, folder: Path, server_url: str, key: str
) -> None:
    """Fill `folder` with `otlp/`, `ledger.json` and the logs of the run. Raises OffScript."""
    shutil.rmtree(folder, ignore_errors=True)
    home = folder / "home"
    for each in home, folder / "otlp":
        each.mkdir(parents=True)
    (home / "order.txt").write_text("A1 is in transit\n")  # The coding agents look it up here.
    model = StandIn(framework.script, folder / "requests.jsonl")
    with (
        serving(model.answer) as model_url,
        serving(Relay(server_url, folder / "otlp").answer) as otlp_url,
    ):
        variables = {
            "HOME": str(home),
            "PATH": f"{installed}/bin:{installed}/node_modules/.bin:{_system_path()}",
            "LANG": "C.UTF-8",
            "SESSION_ID": SESSION_ID,
            "FIRST_QUESTION": QUESTIONS[0],
            "SECOND_QUESTION": QUESTIONS[1],
            "OPENAI_BASE_URL": f"{model_url}/v1",
            "ANTHROPIC_BASE_URL": model_url,
            "GOOGLE_GEMINI_BASE_URL": model_url,
            "AWS_ENDPOINT_URL": model_url,
            "AWS_DEFAULT_REGION": "us-east-1",
            "EVALFLEET_KEY": key,
            "OTEL_EXPORTER_OTLP_ENDPOINT": otlp_url,
            "OTEL_EXPORTER_OTLP_HEADERS": f"Authorization=Bearer%20{key}",
            **dict.fromkeys(_DUMMY_KEYS, "dummy"),
            **_NO_CALLS_HOME,
            **framework.settings[setting],
        }
        _run(_command(framework.program, installed), variables, folder / "agent.log")
    own_id = home / "session_id.txt"
    ledger = model.ledger(own_id.read_text().strip() if own_id.exists() else SESSION_ID)
    (folder / "ledger.json").write_text(json.dumps(ledger, indent=2))


def _system_path() -> str:
    node = shutil.which("node")
    return f"{Path(node).parent}:{os.defpath}" if node else os.defpath


def _command(program: Path, installed: Path) -> list[str]:
    if program.suffix == ".mjs":  # Node looks for packages beside the file.
        return ["node", str(shutil.copy(program, installed))]
    return ["python" if program.suffix == ".py" else "sh", str(program)]


def _run(command: list[str], variables: dict[str, str], log: Path) -> None:
    with log.open("w") as output:
        agent = subprocess.Popen(
            command,
            env=variables,
            cwd=variables["HOME"],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        if code := agent.wait(_SECONDS):
            raise OffScript(f"the agent exited with {code}")
    except subprocess.TimeoutExpired:
        raise OffScript(f"the agent had not finished after {_SECONDS} s") from None
    finally:
        with suppress(ProcessLookupError):
            os.killpg(agent.pid, signal.SIGKILL)
