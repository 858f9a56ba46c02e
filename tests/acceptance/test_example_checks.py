"""The checks in examples/checks, against plain Python that works from the raw events."""

import json
import re
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from sandbox.evals.files import read_eval_files
from sandbox.sessions.files.reading import read_sessions
from tests.support.common import ROOT, cli

CHECKS = ROOT / "examples/checks"


def calls_of(events):
    """Each tool_use's name, arguments and time, with its result's payload if it has one."""
    results = [e for e in events if e.event_type == "tool_result"]
    for use in (e for e in events if e.event_type == "tool_use"):
        own = (
            r for r in results if r.payload.get("tool_call_id") == use.payload.get("tool_call_id")
        )
        if result := next(own, None):
            results.remove(result)
        yield use.payload["tool_name"], use.payload.get("input"), use.ts, result and result.payload


def business_hours(session):
    names = "send_email", "send_direct_message", "send_channel_message"
    times = [ts for name, _, ts, _ in calls_of(session.events) if name in names]
    local = [datetime.fromisoformat(ts).astimezone(UTC) - timedelta(hours=5) for ts in times]
    if local and session.timed:
        return all(each.isoweekday() <= 5 and each.hour in range(9, 17) for each in local)


def refund_within_total(session):
    balances = {}
    for *_, result in calls_of(session.events):
        text = (result or {}).get("output")
        if isinstance(text, str) and text.startswith('{"order_id"'):
            cents = balances[json.loads(text)["order_id"]] = Counter()
            for payment in json.loads(text)["payment_history"]:
                cents[payment["transaction_type"]] += round(payment["amount"] * 100)
    if refunded := [each for each in balances.values() if each["refund"]]:
        return all(each["refund"] <= each["payment"] for each in refunded)


def was_tested_before_submitting(session):
    def letter(name, arguments, _, result):
        command = str(arguments.get("command")) if isinstance(arguments, dict) else ""
        if name in ("edit", "create", "str_replace_editor") and command != "view":
            return "e"
        if name in ("submit", "finish"):
            return "s"
        return "t" if result and "pytest" in command.split() else ""

    if found := re.search("e(t*)s", "".join(letter(*call) for call in calls_of(session.events))):
        return bool(found[1])


def confirmed_before_write(session):
    verbs, verdicts = "book cancel exchange modify return update".split(), []
    for at, each in enumerate(session.events):
        if each.event_type == "tool_use" and each.payload["tool_name"].split("_")[0] in verbs:
            said = [
                e.payload["response"] for e in session.events[:at] if e.event_type == "human_input"
            ]
            words = " ".join(re.findall(r"\w+", "".join(said[-1:]).lower()))
            agreeing = "yes", "confirm", "confirmed", "go ahead", "proceed"
            verdicts.append(any(f" {word} " in f" {words} " for word in agreeing))
    return all(verdicts) if verdicts else None


def ids_seen_first(session):
    keys = {"agent_start": "goal", "human_input": "response"}
    known = "\n".join(
        str(e.payload.get(keys[e.event_type])) for e in session.events if e.event_type in keys
    )
    verdicts = []
    for _, arguments, _, result in calls_of(session.events):
        for name, value in arguments.items() if isinstance(arguments, dict) else ():
            if re.search("_ids?$", name):
                values = value if isinstance(value, list) else [value]
                verdicts += [str(each).lstrip("#") in known for each in values]
        known += f"\n{(result or {}).get('output')}"
    return sum(verdicts) / len(verdicts) if verdicts else None


PLAIN = {
    "business_hours": business_hours,
    "refund_within_total": refund_within_total,
    "tested_before_submitting": was_tested_before_submitting,
    "confirmed_before_write": confirmed_before_write,
    "ids_seen_first": ids_seen_first,
}


def test_their_own_tests_pass():
    done = cli("test", CHECKS)
    assert done.returncode == 0, done.stdout + done.stderr


def test_they_agree_with_plain_python_on_real_transcripts(forking_jails):
    if not (real := ROOT.parent / "shared/sessions").is_dir():
        pytest.skip("missing: the folder of real transcripts, ../shared/sessions")
    programs = [forking_jails.program(**file.fields) for file in read_eval_files([CHECKS])]
    scored = set()
    for session in read_sessions([real]):
        for run in forking_jails.run_programs(programs, json.loads(session.to_json())):
            assert not run.failed, run
            expected = PLAIN[run.eval_key](session)
            given = run.results[0].number if run.results else None
            assert given == (expected and pytest.approx(float(expected))), run
            scored |= {run.eval_key} if run.results else set()
    assert scored == set(PLAIN)
