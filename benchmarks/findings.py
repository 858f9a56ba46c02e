"""What 200 findings add to a run's time, in the default isolation, on files and on a server.

python -m benchmarks.findings [SESSIONS]

Both evals go through the same 200 steps and make the same notes. One of them also gives each note
as a finding. A server's time runs from the first submit until the last run is stored.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import workload
from benchmarks.side_by_side import row, timed
from examples.launch import Process
from fleet.grpc.messages import eval_message
from sandbox.evals.eval import Eval
from sandbox.evals.files import toml_text
from sandbox.sessions.model import json_bytes

_COMMAND = str(Path(sys.executable).with_name("evalfleet"))
_ROUNDS = 5
_EVALS = 10
_FINDINGS = 200
_CODE = f"""
def evaluate(session):
    faults = [
        (call, "kind " + str(number % 5), "The call to " + call.name + " went wrong.")
        for number, call in enumerate((session.tool_calls * {_FINDINGS})[:{_FINDINGS}])
    ]
    return EvalResult(Score(len(faults) / {_FINDINGS}), findings=GIVEN)
"""


def _evals(with_findings: bool) -> list[Eval]:
    code = _CODE.replace("GIVEN", "[Finding(*each) for each in faults]" if with_findings else "[]")
    return [Eval(f"e{n}", "1", "score", code, language="function") for n in range(_EVALS)]


def _on_files(folder: Path, sessions: list[str], with_findings: bool) -> float:
    evals = Path(tempfile.mkdtemp(dir=folder))
    for each in _evals(with_findings):
        (evals / f"{each.key}.toml").write_text(toml_text(vars(each)))
    arguments = [_COMMAND, "run", str(evals), *sessions]
    seconds, done = timed(lambda: subprocess.run(arguments, capture_output=True, check=True))
    if (b"kind 4" in done.stdout) != with_findings:
        sys.exit("the findings are wrong")
    return seconds


def _on_a_server(server: Process, documents: list[bytes], with_findings: bool) -> float:
    secret = server.client().create_organisation(f"o{time.monotonic_ns()}").secret
    with server.client(secret) as client:
        for each in _evals(with_findings):
            client.deploy(eval_message(each))
        began = time.perf_counter()
        list(client.submit_all(documents))
        while any(client.list_jobs()):
            time.sleep(0.05)
        seconds = time.perf_counter() - began
        runs = client.aggregate().run_counts
        counted = sum(cause.count for cause in client.count_findings().findings)
    expected = _EVALS * len(documents)
    if (sum(each.succeeded for each in runs), counted) != (
        expected,
        expected * _FINDINGS * with_findings,
    ):
        sys.exit(f"it counted {counted} findings")
    return seconds


def _compare(name: str, measure: Callable[[bool], float], runs: int) -> None:
    pairs = [(measure(False), measure(True)) for _ in range(_ROUNDS)]
    without, with_them = (
        1000 * statistics.median(each) / runs for each in zip(*pairs, strict=True)
    )
    added = [after / before - 1 for before, after in pairs]
    spread = f"{statistics.median(added):+.0%} ({min(added):+.0%} to {max(added):+.0%})"
    row(name, f"{without:.2f} ms a run", f"{with_them:.2f} ms with findings, {spread}")


def main() -> None:
    """Time the runs without findings and with them, in turn."""
    count = int(sys.argv[1]) if sys.argv[1:] else 100
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sessions = workload.write(folder, 0, count)[1:]
        _compare("evalfleet run", partial(_on_files, folder, sessions), _EVALS * count)
        documents = [json_bytes(each) for each in workload.sessions(count)]
        with Process(folder) as server:
            _compare("a server", partial(_on_a_server, server, documents), _EVALS * count)


if __name__ == "__main__":
    main()
