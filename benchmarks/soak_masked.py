"""The soak's fifth organisation: masking, log records, feedback, deletions and a filtered alert."""

import random
import threading
import time
from itertools import count
from typing import Any

import httpx

import evalfleet
from evalfleet.v1.alerts_pb2 import AlertRule
from evalfleet.v1.evals_pb2 import RESULT_KIND_SCORE, Eval

_DOMAIN = "customers.example.org"
_HOUR = 3600 * 10**9
# Only a log record has the reply, so a session without its record gets no score.
_CODE = """
def evaluate(session):
    return int(session.final_reply.split()[1]) % 3 == 0
"""


def _pairs(values: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"key": key, "value": _value(value)} for key, value in values.items()]


def _value(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return {"kvlistValue": {"values": _pairs(value)}}
    return {"stringValue": value} if isinstance(value, str) else {"intValue": value}


def _requests(number: int) -> list[tuple[str, dict[str, Any]]]:
    """Return the exports of one conversation, which ended in one of the last twelve hours."""
    rng, start = random.Random(number), time.time_ns() - (1 + number % 12) * _HOUR
    trace, root, chat = (rng.randbytes(size).hex() for size in (16, 8, 8))
    whose = {"gen_ai.conversation.id": f"masked-{number}", "user.id": f"u{number % 2}"}

    def span(own: str, parent: str, operation: str) -> dict[str, Any]:
        times = {"startTimeUnixNano": start, "endTimeUnixNano": start + 10**9}
        attributes = _pairs(whose | {"gen_ai.operation.name": operation})
        ids = {"traceId": trace, "spanId": own, "parentSpanId": parent}
        return ids | times | {"name": operation, "attributes": attributes}

    reply = {"role": "assistant", "content": f"Order {number} goes to person{number}@{_DOMAIN}"}
    verdict = {"gen_ai.evaluation.name": "judge", "gen_ai.evaluation.score.value": number}
    about = {"traceId": trace, "spanId": chat, "timeUnixNano": start + 10**8}
    records = [
        about | {"eventName": "gen_ai.choice", "body": _value({"index": 0, "message": reply})},
        about | {"eventName": "gen_ai.evaluation.result", "attributes": _pairs(verdict)},
    ]
    spans = [span(chat, root, "chat"), span(root, "", "invoke_agent")]
    return [
        ("/v1/logs", {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}),
        ("/v1/traces", {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}),
    ]


class Masked:
    """Sends a conversation a second with its feedback, deletes every fifth, and sends it again."""

    def __init__(self, client: evalfleet.Client, url: str, key: str) -> None:
        self.client, self._kept, self._deleted = client, set[int](), 0
        headers = {"authorization": f"Bearer {key}"}
        self._http = httpx.Client(base_url=url, headers=headers, timeout=600, trust_env=False)
        client.set_masking(["email"])
        version = Eval(key="third", version="1", code=_CODE, language="function")
        version.result = RESULT_KIND_SCORE
        client.deploy(version)
        rule = AlertRule(name="third", key="third", below=0.9, window_minutes=30 * 24 * 60)
        rule.attributes = "user_id:u0"  # No roll-up answers this.
        client.create_alert(rule)

    def send(self, stop: threading.Event) -> None:
        """Go on until told to stop."""
        sent = {}
        for number in count():
            if stop.wait(1):
                return
            sent[number] = _requests(number)
            self._post(random.sample(sent[number], 2))
            said = {"session_id": f"masked-{number}", "name": "thumb", "value": number % 4 > 0}
            self.client.add_feedback(said | {"note": f"Write to person{number}@{_DOMAIN}"})
            self._kept.add(number)
            if number % 5 == 4:
                old = random.choice(sorted(self._kept))
                self.client.delete_session(f"masked-{old}")
                self._kept.remove(old)
                self._deleted += 1
                self._post(sent.pop(old))

    def _post(self, requests: list[tuple[str, dict[str, Any]]]) -> None:
        for path, body in requests:
            self._http.post(path, json=body).raise_for_status()

    def is_busy(self) -> bool:
        """Tell whether sessions are still to be scored."""
        return any(each.state in ("queued", "running") for each in self.client.list_sessions())

    def report(self) -> bool:
        """Print what became of it all, and tell whether that is right."""
        scores = {each.session_id: dict(each.scores) for each in self.client.list_sessions()}
        right = {
            f"masked-{n}": {"third": n % 3 == 0, "feedback.thumb": n % 4 > 0, "feedback.judge": n}
            for n in self._kept
        }
        wrong = sum(scores.get(name) != right.get(name) for name in scores.keys() | right.keys())
        feedback = list(self.client.list_feedback())
        texts = [self.client.export(name).decode() for name in scores]
        leaks = sum(_DOMAIN in text for text in [*texts, *(each.note for each in feedback)])
        reading = self.client.get_alert("third").reading
        watched = [n % 3 == 0 for n in self._kept if n % 2 == 0]
        agrees = (reading.count, round(reading.value * reading.count)) == (
            len(watched),
            sum(watched),
        )
        print(
            f"masked: {len(right)} sessions kept and {self._deleted} deleted, {wrong} wrong;"
            f" {len(feedback)} items of feedback, where {2 * len(right)} are right;"
            f" {leaks} addresses unmasked; the alert counts {reading.count} of {len(watched)}"
            f" sessions, and its mean is {'right' if agrees else 'WRONG'}"
        )
        return agrees and len(feedback) == 2 * len(right) and not (wrong or leaks)
