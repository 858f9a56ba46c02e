"""evalfleet beside its peers, in one run, with every answer checked.

python -m benchmarks.side_by_side [rates] [conditions] [try] [score] [large] [scaling] [check]
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from benchmarks import peers, workload
from evalfleet.v1.authoring_pb2 import SessionPick
from examples.launch import COMMAND, Process
from fleet.grpc.messages import eval_message
from sandbox.evals.eval import Eval
from sandbox.runs.runner import cores
from sandbox.sessions.model import Session, json_bytes
from sandbox.sessions.parse import session_from_document

type Answers = Iterable[tuple[str, str, float]]  # session, eval, value

SESSIONS = {"run": 30, "session": 200}


def row(name: str, figure: str, ratio: str = "") -> None:
    """Print one line of a report."""
    print(f"{name:58}{figure:>16}  {ratio}", flush=True)


def timed[R](work: Callable[[], R]) -> tuple[float, R]:
    """Return how many seconds some work takes, and its result."""
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def parsed(count: int, events: int = 200) -> list[Session]:
    """Return synthetic sessions, already parsed."""
    return [session_from_document(each) for each in workload.sessions(count, events)]


@cache
def _right(count: int, events: int) -> dict[tuple[str, str], float]:
    return {
        (session.session_id, eval_.key): run(number)
        for session in parsed(count, events)
        for run in [peers.no_isolation(session)]
        for number, eval_ in enumerate(peers.EVALS)
    }


def verify(answers: Answers, count: int, events: int = 200) -> int:
    """Exit unless these are the right answers, and return how many there are."""
    given = sorted(((session, key), value) for session, key, value in answers)
    if given != sorted(_right(count, events).items()):
        sys.exit("the answers differ")
    return len(given)


def peer_rate(peer: peers.Peer, count: int, events: int = 200, threads: int = 0) -> float:
    """Return a peer's runs a second."""
    prepared = [(session.session_id, peer(session)) for session in parsed(count, events)]
    work = [(name, number, run) for name, run in prepared for number in range(len(peers.EVALS))]
    with ThreadPoolExecutor(threads or 2 * cores()) as pool:
        seconds, answers = timed(
            lambda: list(pool.map(lambda w: (w[0], peers.EVALS[w[1]].key, w[2](w[1])), work))
        )
    return verify(answers, count, events) / seconds


def monty_rate(count: int) -> float:
    """Return Monty's runs a second."""
    with peers.monty() as monty, ThreadPoolExecutor(2 * cores()) as pool:
        prepared = {session.session_id: monty(session) for session in parsed(count)}
        numbers = range(len(peers.EVALS))
        seconds, values = timed(lambda: list(pool.map(lambda run: run(numbers), prepared.values())))
    answers = [
        (session_id, eval_.key, value)
        for session_id, own in zip(prepared, values, strict=True)
        for eval_, value in zip(peers.EVALS, own, strict=True)
    ]
    return verify(answers, count) / seconds


def command(arguments: list[str], isolation: str) -> tuple[float, int, Answers]:
    """Run `evalfleet run`, and return its seconds, its peak memory in MiB and its answers."""
    started = time.perf_counter()
    line = [COMMAND, "run", *arguments, "--isolation", isolation, "--json"]
    peak = 0
    with subprocess.Popen(line, stdout=subprocess.PIPE) as process:
        lines = []
        for number, each in enumerate(process.stdout or ()):
            lines.append(each)
            if number % 20 == 0:
                found = re.search(
                    r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()
                )
                peak = int(found[1]) // 1024 if found else peak
    seconds = time.perf_counter() - started
    runs = map(json.loads, lines)
    return (
        seconds,
        peak,
        [(r["session_id"], r["eval_key"], r["results"][0]["numeric_value"]) for r in runs],
    )


def served_rate(folder: Path, isolation: str, count: int) -> float:
    """Return the runs a second from a gRPC submit to stored results."""
    documents = [json_bytes(each) for each in workload.sessions(count)]
    with Process(folder / isolation, "--isolation", isolation) as server, server.client() as client:
        for each in peers.EVALS:
            client.deploy(eval_message(each))
        started = time.perf_counter()
        ids = [getattr(receipt, "evaluation_id", "") for receipt in client.submit_all(documents)]
        runs = [run for evaluation in client.watch(ids) for run in evaluation.runs]
        seconds = time.perf_counter() - started
    return (
        verify([(r.session_id, r.eval_key, r.results[0].numeric_value) for r in runs], count)
        / seconds
    )


def rates(folder: Path) -> None:
    """Print the throughput of ours, of the peers, and of the limits."""
    base = peer_rate(peers.reference, 3)

    def show(name: str, rate: float, more: str = "") -> None:
        row(name, f"{rate:,.1f} runs/s", f"{rate / base:,.1f} x the reference{more}")

    show("reference sandbox (a subprocess, no jail)", base)
    for isolation, count in SESSIONS.items():
        seconds, _, answers = command(workload.write(folder, 20, count), isolation)
        local, served = verify(answers, count) / seconds, served_rate(folder, isolation, count)
        show(f"evalfleet run, whole command, --isolation {isolation}", local)
        show("  gRPC submit to stored results", served, f"; {served / local:.0%} of the command")
    show("Monty, warm pool (workers reused, no jail)", monty_rate(SESSIONS["session"]))
    with ThreadPoolExecutor(2 * cores()) as pool:
        seconds, _ = timed(lambda: list(pool.map(peers.bare_nsjail, range(200))))
    show("limit: bare nsjail python -S -c pass", 200 / seconds)
    show("limit: no isolation, one core", peer_rate(peers.no_isolation, 30, threads=1))


def conditions(folder: Path) -> None:
    """Time 100 evals, each for one of ten agents, on a server that has seen none of them.

    BASELINE may name the `evalfleet` program of another release, to be timed too.
    """
    evals = [
        replace(each, condition=f'session.agent_id == "agent-{number % 10}"')
        for number, each in enumerate(workload.evals(100))
    ]

    def rate(program: str, count: int) -> float:
        sessions = enumerate(workload.sessions(count))
        documents = [json_bytes(each | {"agent_id": f"agent-{n % 10}"}) for n, each in sessions]
        with Process(folder / f"conditions-{count}", command=(program,)) as server:
            client = server.client()
            for each in evals:
                client.deploy(eval_message(each))
            started = time.perf_counter()
            ids = [getattr(each, "evaluation_id", "") for each in client.submit_all(documents)]
            scored = [len(each.scores) for each in client.watch(ids) if len(each.runs) == 100]
            if scored != [10] * count:
                sys.exit("the answers differ")
            return count / (time.perf_counter() - started)

    ours = rate(COMMAND, 100)
    row("100 evals for ten agents, through a server", f"{ours:.1f} sessions/s")
    if baseline := os.environ.get("BASELINE"):
        theirs = rate(baseline, 20)
        row("  the baseline", f"{theirs:.1f} sessions/s", f"ours is {ours / theirs:.1f} x")


def median_ms(work: Callable[[int], object], times: int, pause: float = 0.15) -> float:
    """Return the median time of some work, after one call to warm it up."""

    def once(number: int) -> float:
        time.sleep(pause)
        return timed(partial(work, number % len(peers.EVALS)))[0]

    once(0)
    return 1000 * statistics.median(map(once, range(1, times + 1)))


def one_try(folder: Path) -> None:
    """Print how long it takes to try one eval on one session."""
    [session] = parsed(1)
    base = median_ms(peers.reference(session), 7)
    row("one eval on one session: the reference", f"{base:,.1f} ms")
    with Process(folder / "try") as server, server.client() as client:
        client.submit(session.to_json())

        def tried(number: int, skip: bool) -> None:
            eval_ = peers.EVALS[number]
            [run] = client.try_out(
                eval_message(eval_), SessionPick(limit=1), skip_edge_sessions=skip
            ).runs
            if run.results[0].numeric_value != _right(1, 200)[session.session_id, eval_.key]:
                sys.exit("the answers differ")

        for name, skip in ("  TryEval over gRPC", True), (
            "  with the two edge sessions as well",
            False,
        ):
            ours = median_ms(partial(tried, skip=skip), 19, pause=0.3)
            row(name, f"{ours:,.1f} ms", f"1/{base / ours:.0f} of the reference")
    with peers.monty() as monty:
        in_monty = monty(session)
        theirs = median_ms(lambda number: in_monty([number]), 19)
    row(
        "  Monty, called in process", f"{theirs:,.1f} ms", f"1/{base / theirs:.0f} of the reference"
    )


def one_score(folder: Path) -> None:
    """Print how long one eval takes on a chat that is not stored, beside a try-out on that chat."""
    roles = ["user", "assistant"] * 10
    chat = json_bytes(
        [{"role": role, "content": f"Where is order {n}? " * 10} for n, role in enumerate(roles)]
    )
    eval_ = eval_message(
        Eval("said", "1", "metric", "EvalResult(metrics={'said': len(session.messages)})")
    )
    with Process(folder / "score") as server, server.client() as client:
        client.submit(chat, wait=True)
        client.deploy(eval_)
        ways: dict[str, Callable[[], Any]] = {
            "a try-out": lambda: client.try_out(eval_, named, skip_edge_sessions=True),
            "ScoreSession": lambda: client.score(chat),
        }
        named = SessionPick(session_ids=[each.session_id for each in client.list_sessions()])
        times: dict[str, list[float]] = {name: [] for name in ways}
        for _ in range(20):  # They take turns, so that a busy moment costs both alike.
            for name, call in ways.items():
                time.sleep(0.3)
                seconds, answer = timed(call)
                if [run.results[0].numeric_value for run in answer.runs] != [len(roles)]:
                    sys.exit("the answers differ")
                times[name].append(1000 * seconds)
    tried, scored = (statistics.median(each[1:]) for each in times.values())
    row("one eval on a 20-message chat: TryEval over gRPC", f"{tried:,.1f} ms")
    row(
        "  ScoreSession over gRPC",
        f"{scored:,.1f} ms",
        f"{scored / tried:.2f} x; the target is 1.5",
    )


def large(folder: Path) -> None:
    """Print how long 20 evals take on a 13 MiB session."""
    events = workload.LARGE_EVENTS
    size = len(parsed(1, events)[0].to_json()) / 2**20
    theirs = 20 / peer_rate(peers.reference, 1, events)
    ours, _, answers = command(workload.write(folder, 20, 1, events), "run")
    verify(answers, 1, events)
    row(f"a {size:.0f} MiB session, 20 evals: the reference", f"{theirs:.2f} s")
    row(
        "  evalfleet run, whole command, a jail per run",
        f"{ours:.2f} s",
        f"{theirs / ours:.1f} x as fast",
    )


def scaling(folder: Path) -> None:
    """Print how time grows, less the command's fixed cost, which would flatter the ratios."""
    fixed = min(command(workload.write(folder, 1, 1, 4), "session")[0] for _ in range(3))
    for name, small, big in (
        ("events", (20, 8, 2000), (20, 8, 20_000)),
        ("evals", (10, 30, 200), (100, 30, 200)),
        ("sessions", (20, 20, 200), (20, 200, 200)),
    ):
        (short, low, _), (long, high, _) = (
            command(workload.write(folder, *size), "session") for size in (small, big)
        )
        ratio = f"{(long - fixed) / (short - fixed):.1f} x the time"
        row(f"ten times the {name}", ratio, f"peak memory from {low} to {high} MiB")


def check(folder: Path) -> None:
    """Print how long `evalfleet check` takes."""
    path = Path(workload.write(folder, 1, 1)[0], "e0.toml")
    ours, base = (
        median_ms(lambda _, line=line: subprocess.run(line, check=True, capture_output=True), 21, 0)  # type: ignore[misc]
        for line in ([COMMAND, "check", str(path)], [sys.executable, "-c", "import pydantic"])
    )
    row(
        "evalfleet check, whole command", f"{ours:.0f} ms", f"{ours / base:.1f} x `import pydantic`"
    )


def main() -> None:
    """Run the parts that the arguments name, or else all."""
    parts = {"rates": rates, "conditions": conditions, "try": one_try, "large": large}
    parts |= {"score": one_score, "scaling": scaling, "check": check}
    print(f"{cores()} cores, {os.uname().machine}, Python {sys.version.split()[0]}")
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
