"""Measures what storing events costs as sessions grow, and how long other organisations wait.

python -m benchmarks.ingest [POSTGRESQL_URL]     (an empty database; without one, SQLite)
python -m benchmarks.ingest --masking            (the server's CPU time with and without masking)
"""

import base64
import json
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import batched, count
from pathlib import Path
from typing import Any

import httpx

from benchmarks import masking, workload
from benchmarks.side_by_side import row
from evalfleet.v1.evals_pb2 import RESULT_KIND_SCORE, Eval
from examples.launch import Process

_COUNT = Eval(key="n", version="1", result=RESULT_KIND_SCORE, code="EvalResult(Score(1))")
_seconds = count()


def _event(session: str, kind: str = "step", size: int = 0) -> dict[str, Any]:
    when = datetime(2026, 5, 10, tzinfo=UTC) + timedelta(seconds=next(_seconds))
    text = base64.b85encode(os.urandom(size * 4 // 5)).decode()
    return {"session_id": session, "type": kind, "timestamp": when.isoformat(), "text": text}


def _body(events: Iterable[dict[str, Any]]) -> bytes:
    return "\n".join(map(json.dumps, events)).encode()


def _post(http: httpx.Client, body: bytes) -> float:
    """Return the milliseconds that the request took."""
    started = time.perf_counter()
    http.post("/events", content=body).raise_for_status()
    return (time.perf_counter() - started) * 1000


def _one_event(http: httpx.Client, session: str) -> float:
    return statistics.median(_post(http, _body([_event(session)])) for _ in range(100))


def _waits(quiet: httpx.Client, load: Callable[[], object]) -> str:
    with ThreadPoolExecutor(1) as thread:
        loading, waits = thread.submit(load), []
        while not loading.done():
            waits.append(_post(quiet, _body([_event("quiet")])))
            time.sleep(0.02)
        loading.result()
    high = statistics.quantiles(waits * 2, n=20, method="inclusive")[-1]
    return f"{statistics.median(waits):.0f} / {high:.0f} / {max(waits):.0f} ms"


def _score(http: httpx.Client, end: bytes) -> None:
    _post(http, end)
    while http.get("/evaluation-jobs?limit=1").json()["jobs"]:
        time.sleep(0.05)


def _chat(folder: Path, flags: list[str]) -> None:
    sent = 0
    with Process(folder, *flags) as server, server.client() as client:
        client.deploy(_COUNT)
        for _ in range(192):
            turn = [_event("chat", "agent_start"), _event("chat", size=9500)]
            client.add_events(body := _body([*turn, _event("chat", "agent_end")]))
            sent += len(body)
            while any(client.list_jobs()):
                time.sleep(0.005)
    stored = sum(path.stat().st_size for path in folder.glob("data/evalfleet.db*"))
    row("a chat of 192 turns", f"sent {sent / 2**20:.1f} MiB", f"stored {stored / sent:.1f} x")


def _masking() -> None:
    """Send the same synthetic sessions as documents, and as events in batches of 200."""
    rng, documents, events = random.Random(0), list(workload.sessions(60)), []
    for document in documents:
        for event in document["events"]:
            payload = event["payload"]
            for name in sorted(payload.keys() & {"content", "output"}):
                payload[name] = masking.with_values(payload[name], rng)
            flat = {"type": event["event_type"], "timestamp": event["ts"]}
            if event["event_type"] != "agent_end":  # An end would add the cost of settling.
                events.append(payload | flat | {"session_id": document["session_id"]})
    masking.cost("events", "/events", "application/json", list(map(_body, batched(events, 200))))
    masking.cost("documents", "/v1/sessions", "application/json", [_body([d]) for d in documents])


def main() -> None:
    """Send events to a new server in several ways, and print the times."""
    if sys.argv[1:] == ["--masking"]:
        return _masking()
    flags = ["--database-url", sys.argv[1]] if sys.argv[1:] else []
    with tempfile.TemporaryDirectory() as name, Process(Path(name, "a"), *flags) as server:
        with server.client() as client:
            client.deploy(_COUNT)
            keys = server.key, client.create_organisation("quiet").secret
        busy, quiet = (
            httpx.Client(
                base_url=server.started["http"],
                headers={"authorization": f"Bearer {key}"},
                timeout=600,
            )
            for key in keys
        )
        row("one event in a new session", f"{_one_event(busy, 'new'):.1f} ms")
        for some in batched((_event("long") for _ in range(50_000)), 20):
            _post(busy, _body(some))
        row("… in one of 50,000 events", f"{_one_event(busy, 'long'):.1f} ms")

        row("another organisation's event", "median / 95th / longest")
        row("… on an idle server", _waits(quiet, lambda: time.sleep(2)))
        for _ in range(19):
            _post(busy, _body(_event("large", size=5000) for _ in range(200)))
        end = _body([_event("large", "agent_end")])
        row("… as 19 MiB end", _waits(quiet, lambda: _score(busy, end)))
        kinds = "agent_start", "step", "agent_end"
        many = _body(_event(f"s{n}", kind, 200) for n in range(4000) for kind in kinds)
        row("… as 4,000 sessions come", _waits(quiet, lambda: _post(busy, many)))
    if not flags:
        with tempfile.TemporaryDirectory() as name:
            _chat(Path(name), ["--isolation", "session"])


if __name__ == "__main__":
    main()
