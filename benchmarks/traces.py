"""Spans stored a second, beside Arize Phoenix.

python -m benchmarks.traces [PHOENIX_PROGRAM]     (such as phoenix-env/bin/phoenix)
python -m benchmarks.traces --masking             (the server's CPU time with and without masking)

Both get the same requests over OTLP/HTTP, one at a time, and both store them in SQLite. Phoenix
acknowledges before it stores, so it is timed until its database holds the last span.
"""

import json
import os
import random
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import batched
from pathlib import Path
from typing import Any

import httpx
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans, ScopeSpans, Span

from benchmarks import masking
from benchmarks.side_by_side import row
from examples.launch import Process

_TRACES = 500
_STEPS = 5  # A trace is a root, and so many calls of the model and of a tool.
_SPANS = _TRACES * (2 * _STEPS + 1)
_BATCH = 512  # as the SDK's batch processor sends them
_WORDS = "order refund address invoice delivery account parcel status payment booking".split()


def trace(number: int, *, with_values: bool = False) -> Iterator[Span]:
    """Give the spans of one synthetic conversation, in OpenInference's conventions."""
    rng, start = random.Random(number), time.time_ns()
    trace_id, root_id = rng.randbytes(16), rng.randbytes(8)

    def text() -> str:
        words = " ".join(rng.choices(_WORDS, k=30))
        return masking.with_values(words, rng) if with_values else words

    def span(kind: str, first: int, last: int, attributes: dict[str, Any]) -> Span:
        attributes |= {"openinference.span.kind": kind, "session.id": f"trace-{number}"}
        return Span(
            trace_id=trace_id,
            span_id=root_id if kind == "AGENT" else rng.randbytes(8),
            parent_span_id=b"" if kind == "AGENT" else root_id,
            name=kind.lower(),
            start_time_unix_nano=start + first * 10**6,
            end_time_unix_nano=start + last * 10**6,
            attributes=[attribute(*each) for each in attributes.items()],
        )

    def message(prefix: str, role: str, content: str) -> dict[str, Any]:
        return {f"{prefix}.message.role": role, f"{prefix}.message.content": content}

    history = message("llm.input_messages.0", "user", text())
    for step in range(_STEPS):
        reply, output = text(), text()
        usage = {"llm.token_count.prompt": 200 * step + 50, "llm.token_count.completion": 40}
        said = message("llm.output_messages.0", "assistant", reply)
        yield span("LLM", 4 * step, 4 * step + 1, history | said | usage | {"llm.model_name": "m"})
        call = {"tool.name": "search", "input.value": json.dumps({"page": step})}
        yield span("TOOL", 4 * step + 2, 4 * step + 3, call | {"output.value": output})
        history |= message(f"llm.input_messages.{2 * step + 1}", "assistant", reply)
        history |= message(f"llm.input_messages.{2 * step + 2}", "tool", output)
    yield span("AGENT", 0, 4 * _STEPS, {"agent.name": "support"})


def attribute(key: str, value: str | int) -> KeyValue:
    """Return an attribute as OTLP has it."""
    tagged = AnyValue(string_value=value) if isinstance(value, str) else AnyValue(int_value=value)
    return KeyValue(key=key, value=tagged)


def request(spans: tuple[Span, ...]) -> bytes:
    """Return the body of an export request."""
    group = ResourceSpans(scope_spans=[ScopeSpans(spans=spans)])
    return ExportTraceServiceRequest(resource_spans=[group]).SerializeToString()


def send(url: str, key: str, bodies: list[bytes], *, may_be_refused: bool = False) -> None:
    """Post export requests, one at a time."""
    headers = {"content-type": "application/x-protobuf", "authorization": f"Bearer {key}"}
    with httpx.Client(headers=headers, timeout=600, trust_env=False) as http:
        for body in bodies:
            answer = http.post(f"{url}/v1/traces", content=body).raise_for_status()
            if answer.content and not may_be_refused:
                sys.exit("some spans were refused")


def wait_for(condition: Callable[[], object]) -> None:
    """Wait until something holds, also while the server that is asked is starting."""
    while True:
        with suppress(httpx.TransportError, sqlite3.OperationalError):
            if condition():
                return
        time.sleep(0.1)


def _rows(path: Path, table: str) -> int:
    with closing(sqlite3.connect(path)) as database:
        return int(database.execute(f"SELECT count(*) FROM {table}").fetchone()[0])


def _free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


@contextmanager
def phoenix(program: str, folder: Path) -> Iterator[str]:
    """Run Phoenix on loopback, and give its URL."""
    settings = {
        "WORKING_DIR": str(folder),
        "HOST": "127.0.0.1",
        "PORT": _free_port(),
        "GRPC_PORT": _free_port(),
        "TELEMETRY_ENABLED": "false",
        "ALLOW_EXTERNAL_RESOURCES": "false",
    }
    env = os.environ | {f"PHOENIX_{name}": value for name, value in settings.items()}
    url, quiet = f"http://127.0.0.1:{settings['PORT']}", subprocess.DEVNULL
    with subprocess.Popen([program, "serve"], env=env, stdout=quiet, stderr=quiet) as child:
        try:
            wait_for(lambda: child.poll() or httpx.get(f"{url}/healthz", trust_env=False))
            yield url
        finally:
            child.kill()


def main() -> None:
    """Print both rates, and their ratio."""
    if sys.argv[1:] == ["--masking"]:
        spans = [span for number in range(150) for span in trace(number, with_values=True)]
        bodies = [request(batch) for batch in batched(spans, _BATCH)]
        return masking.cost("spans", "/v1/traces", "application/x-protobuf", bodies)
    spans = [span for number in range(_TRACES) for span in trace(number)]
    bodies = [request(batch) for batch in batched(spans, _BATCH)]
    with tempfile.TemporaryDirectory() as name:
        with Process(Path(name), env={"EVALFLEET_SETTLE_SECONDS": "0"}) as server:
            url, started = server.started["http"], time.perf_counter()
            send(url, server.key, bodies)
            ours = _SPANS / (time.perf_counter() - started)
            wait_for(lambda: _rows(Path(name, "data/evalfleet.db"), "revisions") == _TRACES)
            whole = _SPANS / (time.perf_counter() - started)
        row("evalfleet, stored", f"{ours:,.0f} spans/s")
        row("… and made into sessions", f"{whole:,.0f} spans/s")
        for program in sys.argv[1:]:
            with phoenix(program, Path(name, "phoenix")) as url:
                started = time.perf_counter()
                send(url, "none", bodies)
                wait_for(lambda: _rows(Path(name, "phoenix/phoenix.db"), "spans") == _SPANS)
                theirs = _SPANS / (time.perf_counter() - started)
            row("Phoenix, stored", f"{theirs:,.0f} spans/s")
            row("ratio", f"{ours / theirs:.1f}", f"{whole / theirs:.1f} with sessions")


if __name__ == "__main__":
    main()
