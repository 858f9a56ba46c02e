"""Ten checks that teams run, as recipes, against plain Python that works from the raw events.

The real transcripts have no attributes and no secrets, so each is given an expected trajectory and
answer from itself or its neighbour, and some get a made-up key.
"""

import json
import re
from collections import Counter
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from itertools import groupby

import pytest

from authoring.recipes.catalog import new_eval
from sandbox.runs.batch import run_each
from sandbox.sessions.files.reading import read_sessions
from tests.support.common import ROOT, last_words

KEY = "AKIA" + "TEST" * 4
ORDER = {
    "required": ["order_id"],
    "properties": {"order_id": {"type": "string", "pattern": r"^#W\d{7}$"}},
    "additionalProperties": False,
}
ORDER_TOOLS = ["get_order_details", "cancel_pending_order"]


def payloads(session, kind):
    return [each.payload for each in session.events if each.event_type == kind]


def replies(session):
    return [each["content"] for each in payloads(session, "model_response") if each.get("content")]


def names(session):
    return [each["tool_name"] for each in payloads(session, "tool_use")]


def valid_json(session):
    if (reply := last_words(session)) is not None:
        try:
            json.loads(reply)
        except ValueError:
            return False
        return True
    return False


def argument_schema(session):
    given = [u["input"] for u in payloads(session, "tool_use") if u["tool_name"] in ORDER_TOOLS]
    ids = [each["order_id"] if list(each) == ["order_id"] else "" for each in given]
    if given:
        return all(len(each) == 9 and each[:2] == "#W" and each[2:].isdigit() for each in ids)


def personal_data(session):
    def is_address(word):
        user, _, domain = word.strip(".").partition("@")
        return bool(user) and "." in domain and domain.split(".")[-1].isalpha()

    def is_card(word):
        digits = [int(each) for each in word[::-1]] if word.isdigit() else []
        total = sum(sum(divmod(digit * (1 + n % 2), 10)) for n, digit in enumerate(digits))
        return 14 <= len(digits) <= 19 and word[0] in "23456" and total % 10 == 0

    words = re.findall(r"[\w.@+-]+", " ".join(replies(session)).replace("\\n", " "))
    if words:
        return not any(is_address(word) or is_card(word.strip(".")) for word in words)


def secrets(session):
    if KEY in str([replies(session), payloads(session, "tool_use")]):
        return False
    return True if replies(session) or names(session) else None


def attribute(session, name):
    return payloads(session, "agent_start")[0]["attributes"][name]


def in_order(session):
    rest = iter(names(session))
    return all(name in rest for name in attribute(session, "expected_tools"))


def similarity(session):
    if (one := last_words(session)) is None:
        return 0
    other = attribute(session, "expected_answer")
    table = {(i, -1): i + 1 for i in range(-1, len(one))}
    table |= {(-1, j): j + 1 for j in range(len(other))}
    for i, mine in enumerate(one):
        for j, theirs in enumerate(other):
            changed = table[i - 1, j - 1] + (mine != theirs)
            table[i, j] = min(changed, table[i - 1, j] + 1, table[i, j - 1] + 1)
    return 1 - table[len(one) - 1, len(other) - 1] / max(len(one), len(other), 1)


def p95(session):
    asked, times = {}, []
    for each in session.events:
        call = each.payload.get("tool_call_id")
        if each.event_type == "tool_use":
            asked[call] = datetime.fromisoformat(each.ts)
        elif each.event_type == "tool_result":
            gap = (datetime.fromisoformat(each.ts) - asked[call]).total_seconds() * 1000
            times.append(each.payload.get("duration_ms", gap if session.timed else None))
    if times and None not in times and len(times) == len(names(session)):
        return min(t for t in times if 100 * sum(u <= t for u in times) >= 95 * len(times))


def cost(session):
    calls = payloads(session, "model_response")
    if calls and all("input_tokens" in each for each in calls):
        spent = sum(3 * each["input_tokens"] + 15 * each["output_tokens"] for each in calls)
        return Decimal(spent) / 1_000_000


def longest_loop(session):
    calls = [(use["tool_name"], use["input"]) for use in payloads(session, "tool_use")]
    return max((len(list(same)) for _, same in groupby(calls)), default=0)


def tool_success(session):
    if results := payloads(session, "tool_result"):
        return sum(not each.get("error") for each in results) / len(results)


CHECKS = {
    "json": ("valid_json", {}, valid_json),
    "schema": ("argument_schema", {"tool": ORDER_TOOLS, "schema": ORDER}, argument_schema),
    "personal": ("personal_data", {}, personal_data),
    "secrets": ("secrets", {}, secrets),
    "exact": ("expected_tools", {}, lambda s: names(s) == attribute(s, "expected_tools")),
    "in_order": ("expected_tools", {"order": "in_order"}, in_order),
    "any_order": (
        "expected_tools",
        {"order": "any_order"},
        lambda s: Counter(attribute(s, "expected_tools")) <= Counter(names(s)),
    ),
    "distance": ("expected_answer", {"verbatim": True}, similarity),
    "p95": ("latency_percentile", {}, p95),
    "cost": ("cost", {"input_price": 3, "output_price": 15}, cost),
    "loops": ("loops", {"limit": None}, longest_loop),
    "success": ("tool_success_rate", {}, tool_success),
}


def prepared(number, session, neighbour):
    own = names(session)
    expected = {
        "expected_tools": [own, own[::2], own[::-1], names(neighbour)][number % 4],
        "expected_answer": (last_words(neighbour) or "")[:15],
    }
    events = []
    for each in session.events:
        more = {"attributes": expected} if each.event_type == "agent_start" else {}
        if number % 9 == 0 and each.event_type == "tool_use":
            more = {"input": each.payload["input"] | {"headers": [f"key:\n{KEY}"]}}
        events.append(each._replace(payload=each.payload | more))
    return replace(session, events=events)


def test_the_recipes_equal_plain_python_on_the_real_transcripts(forking_jails):
    if not (folder := ROOT.parent / "shared/sessions").is_dir():
        pytest.skip("missing: the folder of real transcripts, ../shared/sessions")
    real = list(read_sessions([folder]))
    sessions = [prepared(n, each, real[n - 1]) for n, each in enumerate(real)]
    programs = [
        forking_jails.program(**new_eval(name, values, key).fields)
        for key, (name, values, _) in CHECKS.items()
    ]

    async def run_all():
        return [runs async for runs in run_each(forking_jails.runner, programs, sessions)]

    seen, differences = {key: set() for key in CHECKS}, []
    for session, runs in zip(sessions, forking_jails.wait(run_all()), strict=True):
        for run in runs:
            expected = CHECKS[run.eval_key][2](session)
            if expected is None:
                agrees = run.status == "skipped" and run.reason_code
            else:
                agrees = run.results and run.results[0].number == pytest.approx(float(expected))
                seen[run.eval_key].add(expected)
            if isinstance(expected, bool):
                agrees = agrees and bool(run.findings) != expected and KEY not in str(run)
            if not agrees:
                differences.append((expected, run))
    assert differences == []
    assert [key for key, values in seen.items() if len(values) < 2] == []
