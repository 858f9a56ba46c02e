"""Measures what small requests that unpack to millions of values cost, and large honest ones.

python -m benchmarks.crowded [PART_OF_A_CASE'S_NAME ...]

Each case gets a new server. Meanwhile another organisation sends one event after another.
"""

import gzip
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from google.protobuf.wrappers_pb2 import BytesValue

from examples.launch import Process

_JSON, _PROTOBUF = "application/json", "application/x-protobuf"
_PATIENCE_SECONDS = 60
_EVENT = {"session_id": "s", "type": "step", "timestamp": "2026-05-10T12:00:00Z"}


def field(number: int, content: bytes) -> bytes:
    """Return a field of protobuf that holds these bytes. Its number must be below 16."""
    return bytes([number << 3 | 2]) + (BytesValue(value=content).SerializeToString()[1:] or b"\0")


def request_of(items: bytes, resource: bytes = b"") -> bytes:
    """Return an export request with these spans or log records."""
    return field(1, field(1, resource) + field(2, items))


def span(number: int, more: bytes = b"") -> bytes:
    """Return a span with ids of its own, and any other fields."""
    return field(2, field(1, (number + 1).to_bytes(16)) + field(2, b"spanspan") + more)


def attribute(key: str, text: bytes, number: int = 9) -> bytes:
    """Return an attribute, by default as a span's field."""
    return field(number, field(1, key.encode()) + field(2, field(1, text)))


def empty_objects(count: int) -> bytes:
    """Return a JSON array."""
    return b"[" + b"{}," * (count - 1) + b"{}]"


def collectors_batch(as_json: bool) -> bytes:
    """Return 8,192 spans of 100 attributes each."""
    if not as_json:
        attributes = b"".join(attribute(f"app.key.{n}", b"value") for n in range(100))
        return request_of(b"".join(span(n, attributes) for n in range(8192)))
    pairs = [{"key": f"app.key.{n}", "value": {"stringValue": "value"}} for n in range(100)]
    spans = [
        {"traceId": f"{n + 1:032x}", "spanId": "1" * 16, "attributes": pairs} for n in range(8192)
    ]
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).encode()


def _history(count: int) -> bytes:
    chat = attribute("gen_ai.operation.name", b"chat")
    return chat + attribute("gen_ai.input.messages", empty_objects(count))


def _session() -> bytes:
    event = {"ts": _EVENT["timestamp"], "event_type": "step", "payload": {"n": [1, 2], "m": {}}}
    return json.dumps({"session_id": "s", "events": [event] * 250_000}).encode()


_CASES: dict[str, tuple[str, str, Callable[[], bytes]]] = {
    "empty objects as spans": (
        "/v1/traces",
        _JSON,
        lambda: b'{"resourceSpans":[{"scopeSpans":[{"spans":%b}]}]}' % empty_objects(20_000_000),
    ),
    "empty objects as events": ("/events", _JSON, lambda: empty_objects(8_000_000)),
    "empty spans": ("/v1/traces", _PROTOBUF, lambda: request_of(b"\x12\0" * 20_000_000)),
    "empty attributes": (
        "/v1/traces",
        _PROTOBUF,
        lambda: request_of(span(0, b"\x4a\0" * 16_000_000)),
    ),
    "tiny attributes": (
        "/v1/traces",
        _PROTOBUF,
        lambda: request_of(span(0, attribute("k", b"v") * 3_000_000)),
    ),
    "one history on many spans": (
        "/v1/traces",
        _PROTOBUF,
        lambda: request_of(b"".join(span(n, _history(10_000)) for n in range(1000))),
    ),
    "just within, histories": (
        "/v1/traces",
        _PROTOBUF,
        lambda: request_of(b"".join(span(n, _history(10_000)) for n in range(240))),
    ),
    "honest protobuf": ("/v1/traces", _PROTOBUF, lambda: collectors_batch(as_json=False)),
    "honest JSON": ("/v1/traces", _JSON, lambda: collectors_batch(as_json=True)),
    "honest session": ("/evaluate", _JSON, _session),
}


def _used(pid: int) -> tuple[float, float]:
    """Return a process's CPU seconds and its peak memory in MiB."""
    times = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    peak = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    return sum(map(int, times)) / os.sysconf("SC_CLK_TCK"), int(peak) / 1024


def _measure(server: Process, path: str, media_type: str, body: bytes) -> str:
    other = server.client().create_organisation("other").secret

    def send() -> str:
        headers = {"authorization": f"Bearer {server.key}", "content-type": media_type}
        try:
            return str(http.post(path, content=body, headers=headers).status_code)
        except httpx.TimeoutException:
            return "no answer"

    def wait_of_another() -> float:
        started = time.perf_counter()
        http.post("/events", json=_EVENT, headers={"authorization": f"Bearer {other}"})
        return time.perf_counter() - started

    url, waits = server.started["http"], [0.0]
    with httpx.Client(base_url=url, timeout=_PATIENCE_SECONDS, trust_env=False) as http:
        wait_of_another()
        before = _used(server.child.pid)
        with ThreadPoolExecutor() as threads:
            answer = threads.submit(send)
            while not answer.done():
                waits.append(wait_of_another())
                time.sleep(0.05)
        seconds, memory = (a - b for a, b in zip(_used(server.child.pid), before, strict=True))
    return f"{answer.result()}, {seconds:.1f} CPU s, +{memory:,.0f} MiB, waited {max(waits):.2f} s"


def main() -> None:
    """Print each case's answer and cost, and the longest wait of the other organisation."""
    for name, (path, media_type, make) in _CASES.items():
        if any(part in name for part in sys.argv[1:] or [""]):
            body = gzip.compress(make(), 6)
            with tempfile.TemporaryDirectory() as folder, Process(Path(folder)) as server:
                print(f"{name} ({len(body) // 1000} kB):", _measure(server, path, media_type, body))
                server.child.kill()


if __name__ == "__main__":
    main()
