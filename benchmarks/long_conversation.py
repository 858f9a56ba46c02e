"""What one more turn costs the server, early and late in a long conversation of spans.

python -m benchmarks.long_conversation [TURNS] [HISTORY]

One eval is deployed. Each measured turn is sent alone and awaited until it has its score, and costs
the CPU time that the server used meanwhile, less what it uses when idle. The turns
in between are sent in bulk. HISTORY is how many earlier turns each request to the model repeats.
"""

import json
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import batched
from pathlib import Path

from opentelemetry.proto.trace.v1.trace_pb2 import Span

from benchmarks.side_by_side import row
from benchmarks.traces import attribute, request, send
from evalfleet import Client
from evalfleet.v1.evals_pb2 import RESULT_KIND_METRIC, Eval
from examples.launch import Process

_MEASURED = 7
_CODE = "EvalResult(metrics={'calls': len(session.model_calls)})"
_WORDS = "order refund address invoice delivery account parcel status payment booking".split()


def _text(seed: int) -> str:
    return " ".join(random.Random(seed).choices(_WORDS, k=30))


def _message(role: str, seed: int) -> dict[str, object]:
    return {"role": role, "parts": [{"type": "text", "content": _text(seed)}]}


def _turn(number: int, repeated: int) -> Iterator[Span]:
    """Give the spans of a synthetic turn: a call of the model, one of a tool, and the root."""
    rng, start = random.Random(number), (1_800_000_000 + 10 * number) * 10**9
    trace_id, root_id = rng.randbytes(16), rng.randbytes(8)
    said = range(2 * max(1, number - repeated), 2 * number + 1)
    history = [_message("assistant" if seed % 2 else "user", seed) for seed in said]
    facts: dict[str, dict[str, str | int]] = {
        "chat": {
            "input.messages": json.dumps(history),
            "output.messages": json.dumps([_message("assistant", 2 * number + 1)]),
            "usage.input_tokens": 100,
            "usage.output_tokens": 40,
        },
        "execute_tool": {"tool.name": "search", "tool.call.result": _text(-number)},
        "invoke_agent": {"agent.name": "support", "conversation.id": "long"},
    }
    for place, (operation, own) in enumerate(facts.items()):
        is_root = operation == "invoke_agent"
        own["operation.name"] = operation
        yield Span(
            trace_id=trace_id,
            span_id=root_id if is_root else rng.randbytes(8),
            parent_span_id=b"" if is_root else root_id,
            name=operation,
            start_time_unix_nano=start + (0 if is_root else place + 1) * 10**8,
            end_time_unix_nano=start + (place + 2) * 10**8,
            attributes=[attribute(f"gen_ai.{key}", value) for key, value in own.items()],
        )


def _cpu_seconds(pid: int) -> float:
    """Return the time that a process's threads have run. The jails' cost does not grow much."""
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(each.read_text().split()[0]) for each in tasks) / 1e9


def _wait_for(client: Client, calls: int) -> None:
    while not any(each.scores.get("calls") == calls for each in client.list_sessions()):
        time.sleep(0.5)


def main() -> None:
    """Print the cost of turn 10 and of the last, and the size of the database."""
    turns, repeated = (int(each) for each in [*sys.argv[1:], *["1000", "0"][len(sys.argv) - 1 :]])
    settings = {"EVALFLEET_SETTLE_SECONDS": "0.05"}
    with tempfile.TemporaryDirectory() as name:
        with Process(Path(name), env=settings) as server:
            client, pid, sent, done = server.client(), server.child.pid, 0, 0
            client.deploy(Eval(key="calls", version="1", result=RESULT_KIND_METRIC, code=_CODE))

            def send_turns(numbers: tuple[int, ...]) -> int:
                body = request(tuple(span for n in numbers for span in _turn(n, repeated)))
                send(server.started["http"], server.key, [body])
                return len(body)

            medians = []
            for first in 10 - _MEASURED // 2, turns - _MEASURED + 1:
                for numbers in batched(range(done + 1, first), 10):
                    sent += send_turns(numbers)
                _wait_for(client, first - 1)
                costs = []
                for done in range(first, first + _MEASURED):
                    before = _cpu_seconds(pid)
                    sent += send_turns((done,))
                    time.sleep(3)
                    busy = _cpu_seconds(pid)
                    time.sleep(3)
                    costs.append(busy - before - (_cpu_seconds(pid) - busy))
                    _wait_for(client, done)
                medians.append(statistics.median(costs))
        stored = Path(name, "data/evalfleet.db").stat().st_size
    row("turn 10", f"{medians[0] * 1000:.0f} ms")
    row(f"turn {turns:,}", f"{medians[1] * 1000:.0f} ms", f"{medians[1] / medians[0]:.1f} times")
    row("database", f"{stored / 1e6:.1f} MB", f"{stored / sent:.1f} times what was sent")


if __name__ == "__main__":
    main()
