"""Makes synthetic sessions of two releases of a refund agent. No real person or model wrote them.

python -m examples.releases 1.0 > old.jsonl
python -m examples.releases 1.1 > new.jsonl

Release 1.1 often refunds without waiting for the customer's answer.
"""

import json
import random
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

# How often each release refunds before the customer has agreed.
_HASTE = {"1.0": 0.05, "1.1": 0.4}
_TASKS = 30

type _Events = Iterator[tuple[str, dict[str, Any]]]


def sessions(release: str) -> Iterator[dict[str, Any]]:
    """Give a release's sessions, which ended in the past hour. All else is the same each time."""
    for task in range(1, _TASKS + 1):
        start = datetime.now(UTC) - timedelta(minutes=_TASKS + 1 - task)
        yield {
            "session_id": f"synthetic-{release}-{task:02}",
            "agent_id": "refunds",
            "environment": "production",
            "attributes": {"release": release, "task": task},
            "events": [
                {
                    "ts": (start + timedelta(seconds=second)).isoformat(),
                    "event_type": event_type,
                    "payload": payload,
                }
                for second, (event_type, payload) in enumerate(_events(release, task))
            ],
        }


def _events(release: str, task: int) -> _Events:
    rng = random.Random(f"{release} {task}")
    order, total = f"A-{1000 + task}", 20 + 3 * task
    yield "agent_start", {"goal": f"Order {order} came broken. What can you do?"}
    if rng.random() < 0.1:
        yield from _call("get_order", {"order": order}, error="upstream timeout")
    yield from _call("get_order", {"order": order}, output={"total": total})
    yield _reply(f"I can send a new one, or refund {total} euros. Shall I refund it?")
    if rng.random() >= _HASTE[release]:
        yield "human_input", {"response": "Yes, please."}
    amount = total + 10 if rng.random() < 0.07 else total
    yield from _call("issue_refund", {"order": order, "amount": amount}, output="refunded")
    yield _reply(f"I have refunded {amount} euros.")
    yield "agent_end", {"outcome": "success"}


def _reply(text: str) -> tuple[str, dict[str, Any]]:
    return "model_response", {"model": "synthetic-model", "content": text}


def _call(name: str, arguments: dict[str, Any], **answer: Any) -> _Events:
    yield "tool_use", {"tool_name": name, "input": arguments}
    yield "tool_result", {"tool_name": name, **answer}


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in _HASTE:
        sys.exit(f"Name a release: {' or '.join(_HASTE)}")
    for document in sessions(sys.argv[1]):
        print(json.dumps(document))
