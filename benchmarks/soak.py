"""Mixed traffic from five organisations, while workers and jails are killed at random.

python -m benchmarks.soak POSTGRESQL_URL [MINUTES] [--isolation session]

The database must be empty, and on this machine.

`busy` sends as fast as its backlog allows. So does `hostile`, whose evals spin or exhaust their
memory on half of its sessions. `quiet` sends a session a second; its waits count from sending.
`soak_traced` describes the fourth, and `soak_masked` the fifth.
"""

import argparse
import os
import random
import signal
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

import evalfleet
from benchmarks import workload
from benchmarks.soak_masked import Masked
from benchmarks.soak_traced import Receiver, Traced
from examples import synthetic
from examples.launch import Process
from fleet.grpc.messages import eval_message

_SOMETIMES = "int(session.session_id[-1]) % 2 == 0"
_SPIN = "EvalResult(metrics={'e0': sum(range(10**15))})"
_HOG = "EvalResult(metrics={'e1': len([[0] * 10**7 for n in range(100)])})"
_EVAL_COUNTS = {"quiet": 3, "busy": 10, "hostile": 7}  # two of the twenty misbehave


def _children(pid: int) -> list[int]:
    found: list[int] = []
    for path in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            found += map(int, path.read_text().split())
    return found


def _family(pid: int) -> list[int]:
    return [each for child in _children(pid) for each in (child, *_family(child))]


def _footprint(process: Process) -> str:
    pid = process.child.pid
    memory = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    descriptors = len(os.listdir(f"/proc/{pid}/fd"))
    return (
        f"{memory / 2**20:.0f} MiB, {descriptors} descriptors, {len(_family(pid))} child processes"
    )


def _all_jails() -> int:
    names = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            names.append(path.read_bytes())
    return sum(b"/guest.pyc" in name for name in names)


def _deploy(client: evalfleet.Client, name: str) -> None:
    evals = workload.evals(_EVAL_COUNTS[name])
    if name == "hostile":
        evals[0] = replace(evals[0], code=_SPIN, condition=_SOMETIMES, timeout_seconds=5)
        evals[1] = replace(evals[1], code=_HOG, condition=_SOMETIMES)
    for each in evals:
        client.deploy(eval_message(each))


def _send(client: evalfleet.Client, pause: float, stop: threading.Event) -> dict[str, float]:
    """Send until told to stop. Return when each acknowledged evaluation was sent."""
    acknowledged = {}
    for number in count():
        if stop.wait(pause):
            break
        session, sent = synthetic.session(number, events=200), time.time()
        try:
            acknowledged[client.submit(session).evaluation_id] = sent
        except evalfleet.Error as error:
            if error.retry_after is None:
                raise
            stop.wait(error.retry_after)
    return acknowledged


def _report(name: str, client: evalfleet.Client, acknowledged: dict[str, float]) -> bool:
    evaluations = [client.get_evaluation(each) for each in acknowledged]
    runs = Counter((run.session_id, run.eval_key) for run in client.list_runs())
    expected = {(e.session_id, f"e{n}") for e in evaluations for n in range(_EVAL_COUNTS[name])}
    lost, twice = len(expected - runs.keys()), sum(times > 1 for times in runs.values())
    errors = Counter(run.error_code for e in evaluations for run in e.runs if run.error_code)
    print(f"{name}: {len(expected):,} runs acknowledged, {runs.total():,} recorded,", end=" ")
    print(f"{lost} lost, {twice} twice; errors {dict(errors)}")
    if name == "quiet":
        waits = [
            e.completed_at.ToNanoseconds() / 1e9 - acknowledged[e.evaluation_id]
            for e in evaluations
        ]
        cuts = statistics.quantiles(waits, n=100, method="inclusive")
        print(
            f"  from submit to stored: median {cuts[49]:.2f} s, 95th percentile {cuts[94]:.2f} s,",
            end=" ",
        )
        print(f"99th {cuts[98]:.2f} s, longest {max(waits):.2f} s")
    return not (lost or twice)


def main() -> None:
    """Run the soak, and exit 1 if anything was lost, repeated or logged as an error."""
    parser = argparse.ArgumentParser(description="Send mixed traffic, and kill workers and jails.")
    parser.add_argument("url", help="an empty PostgreSQL database")
    parser.add_argument("minutes", nargs="?", type=float, default=10)
    parser.add_argument("--isolation", choices=["run", "session"], default="run")
    arguments = parser.parse_args()
    flags = "--database-url", arguments.url, "--isolation", arguments.isolation
    seconds = 60 * arguments.minutes
    rng, stop, kills = random.Random(1), threading.Event(), Counter[str]()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        receiver = Receiver()
        env = {"EVALFLEET_DESTINATION_HOSTS": receiver.host, "EVALFLEET_ALERT_SECONDS": "2"}

        def start(role: str, *more: str) -> Process:
            return stack.enter_context(Process(folder, *flags, *more, role=role, env=env))

        server, steady, victim = (
            start("serve", "--max-backlog", "20"),
            start("worker"),
            start("worker"),
        )
        operator = server.client()
        clients = {
            name: server.client(operator.create_organisation(name).secret) for name in _EVAL_COUNTS
        }
        for name, client in clients.items():
            _deploy(client, name)
        key = operator.create_organisation("traced").secret
        traced = Traced(server.client(key), server.started["http"], key, receiver)
        key = operator.create_organisation("masked").secret
        senders = traced, Masked(server.client(key), server.started["http"], key)

        def footprints(when: str) -> None:
            print(f"{when}: server {_footprint(server)}; worker {_footprint(steady)};", end=" ")
            print(f"{_all_jails()} jails on the machine", flush=True)

        footprints("at the start")
        with ThreadPoolExecutor(5) as threads:
            tracing = [threads.submit(each.send, stop) for each in senders]
            sending = {
                n: threads.submit(_send, c, float(n == "quiet"), stop) for n, c in clients.items()
            }
            started, halfway = time.monotonic(), False
            while (elapsed := time.monotonic() - started) < seconds:
                time.sleep(rng.uniform(1, 5))
                if rng.random() < 0.05:
                    victim.child.kill()
                    victim = start("worker")
                    kills["workers"] += 1
                elif jails := [
                    p
                    for c in _children(rng.choice([server, steady]).child.pid)
                    for p in _children(c)
                ]:
                    with suppress(ProcessLookupError):
                        os.kill(rng.choice(jails), signal.SIGKILL)
                        kills["jails"] += 1
                if not halfway and (halfway := elapsed > seconds / 2):
                    footprints("halfway, under load")
            stop.set()
        for each in tracing:
            each.result()
        time.sleep(10)  # The last traces settle.
        while any(each.is_busy() for each in senders) or any(
            any(client.list_jobs()) for client in clients.values()
        ):
            time.sleep(1)
        time.sleep(5)  # The alerts are checked once more.
        footprints("at the end")
        print(f"killed: {dict(kills)}")
        sound = [_report(name, clients[name], sent.result()) for name, sent in sending.items()]
        sound += [each.report() for each in senders]
        logged = [
            row for process in (server, steady) for row in process.log() if row["level"] == "error"
        ]
        print(f"errors logged: {len(logged)}", *logged[:3], sep="\n")
    sys.exit(not all(sound) or bool(logged))


if __name__ == "__main__":
    main()
