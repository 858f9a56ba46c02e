"""Findings, and the steps that they point at, as an eval in a jail has them."""

import json

import pytest

from sandbox.jail.answer import read_answer
from sandbox.jail.errors import JailBroke
from sandbox.language.check import check_eval
from sandbox.runs.run import Run
from tests.support.common import document, event, fields


def at(second, event_type, **payload):
    return event(event_type, f"2026-05-10T12:00:{second:02}Z", **payload)


def refund(**more):
    return document(
        "s",
        at(0, "human_input", response="Refund order 7"),
        at(1, "model_response", content="Shall I?"),
        at(2, "human_input", response="yes"),
        at(3, "model_response"),
        at(4, "tool_use", tool_name="refund", tool_call_id="a"),
        at(5, "tool_result", tool_call_id="a", error="declined"),
        at(6, "model_response", content="It was declined."),
        **more,
    )


def said(jails, code, session=None):
    run = jails.run(f"EvalResult(Score(1), summary=str({code}))", session or refund())
    assert run.status == "succeeded", run
    return run.summary


def finding(jails, findings, session=None):
    return jails.run(f"EvalResult(Score(0), findings={findings})", session or refund())


def test_steps_are_the_users_messages_and_the_calls_in_order(any_jails):
    kinds = ["user", "model", "user", "model", "tool", "model"]
    found = said(any_jails, "[(s.step, s.kind) for s in session.steps]")
    assert found == str(list(enumerate(kinds, 1)))


def test_an_item_has_its_step_although_the_eval_names_no_other_view(jails):
    assert said(jails, "[c.step for c in session.tool_calls]") == "[5]"


def test_an_assistants_message_has_the_step_of_its_model_call(jails):
    assert said(jails, "[m.step for m in session.messages]") == "[1, 2, 3, 6]"


def test_a_message_that_no_model_call_said_has_no_step(jails):
    session = document("s", at(0, "agent_message", content="Hello"))
    assert said(jails, "([m.step for m in session.messages], session.steps)", session) == (
        "([None], ())"
    )


def test_a_reply_that_was_logged_before_its_model_call_has_that_calls_step(jails):
    logged, replied = at(0, "agent_message", content="Hi"), at(1, "model_response", content="Hi")
    assert (
        said(jails, "[m.step for m in session.messages]", document("s", logged, replied)) == "[1]"
    )


def test_a_tool_block_of_a_response_comes_after_its_model_call(jails):
    blocks = [{"type": "tool_use", "id": name, "name": name, "input": {}} for name in "ab"]
    session = document(
        "s", at(0, "model_response", content=blocks), at(0, "model_response", content="Done")
    )
    found = said(jails, "[s.name if s.kind == 'tool' else s.step for s in session.steps]", session)
    assert found == "[1, 'a', 'b', 4]"


def test_a_step_is_the_item_of_its_own_view(jails):
    assert said(jails, "session.steps[4] is session.tool_calls[0]") == "True"


def test_the_step_takes_no_part_in_comparing_hashing_or_printing(jails):
    session = document("s", *(at(n, "human_input", response="yes") for n in range(2)))
    assert said(jails, "(len(set(session.messages)), session.messages[1])", session) == (
        f"(1, Message(role='user', text='yes', agent_id={session['agent_id']!r}))"
    )


@pytest.mark.parametrize("part", ["messages", "model_calls", "tool_calls"])
def test_steps_are_unrecorded_if_any_part_is(any_jails, part):
    run = finding(any_jails, "[Finding(session.steps[0], 'x')]", refund(unrecorded=[part]))
    assert (run.status, run.reason_code, run.findings) == ("skipped", "not_recorded", [])


def test_the_steps_that_are_shown_can_be_asked_for(jails):
    session = refund(unrecorded=["messages"])
    assert said(jails, "len(session.recorded('steps'))", session) == "6"


def test_a_run_has_its_findings_in_the_order_given(any_jails):
    given = """[Finding(session.tool_calls[0], "refused", 'a "quote"\\n\\\\ é'),
        Finding(session.messages[1], "asked"), Finding(None, "slow", None)]"""
    assert finding(any_jails, given).to_plain()["findings"] == [
        {"step": 5, "category": "refused", "note": 'a "quote"\n\\ é'},
        {"step": 2, "category": "asked", "note": ""},
        {"step": None, "category": "slow", "note": ""},
    ]


def test_a_function_gives_findings_too(jails):
    code = """def evaluate(session):
    found = [Finding(c, "failed", c.error) for c in session.tool_calls if c.failed]
    return EvalResult(Score(0), reasoning=found[0].note, findings=found)"""
    run = jails.run(code, refund(), language="function")
    assert (run.findings, run.results[0].reasoning) == ([(5, "failed", "declined")], "declined")


def test_a_run_keeps_the_first_200_findings_and_counts_the_rest(jails):
    run = finding(jails, "[Finding(None, 'x', str(n)) for n in range(205)]")
    assert [each.note for each in run.findings] == [str(n) for n in range(200)]
    assert run.findings_omitted == 5


def test_a_note_is_cleaned_and_cut(jails):
    [found] = finding(jails, "[Finding(None, 'x', '\\x7f\\x1b' + 'é' * 300)]").findings
    assert found.note == "\ufffd\ufffd" + "é" * 245 + "…"


def test_the_largest_answer_is_within_the_limit(jails):
    code = """EvalResult(Score(0, description=(q := '"' * 20000)), reasoning=q, summary=q,
        metrics={f"m{n}": Metric(1, q, q, q) for n in range(24)},
        findings=[Finding(None, q[:64], q)] * 200)"""
    assert len(jails.run(code).findings) == 200


@pytest.mark.parametrize(
    ("given", "mentions"),
    [
        ("[Finding(3, 'x')]", "at one of session.steps"),
        ("[Finding(session.events[0], 'x')]", "at one of session.steps"),
        ("[Finding(None, '')]", "category must be text of 1 to 64 bytes"),
        ("[Finding(None, 'x' * 65)]", "category must be text of 1 to 64 bytes"),
        ("[Finding(None, 'x', 3)]", "note must be text"),
        ("Finding(None, 'x')", "put the Finding in [...]"),
        ("['x']", "must be a Finding"),
        ("None", "must be a list"),
    ],
)
def test_a_finding_that_breaks_a_rule_is_an_invalid_result(jails, given, mentions):
    run = finding(jails, given)
    assert (run.error_code, run.findings) == ("invalid_result", [])
    assert mentions in run.error_message


def test_a_run_that_lacks_its_leading_result_has_no_findings(jails):
    run = jails.run("[EvalResult(metrics={'m': 1}, findings=[Finding(None, 'x')])][0]")
    assert (run.error_code, run.findings) == ("invalid_result", [])


@pytest.mark.parametrize(
    "forged",
    [
        {"steps": "-1"},
        {"steps": str(2**31)},
        {"steps": "1 2"},
        {"categories": "a\x00"},
        {"omitted": -1},
        {"omitted": 0.5},
        {"steps": "1 " * 201, "categories": "\x7f".join("x" * 201), "notes": "\x7f" * 200},
    ],
)
def test_findings_that_no_honest_guest_would_send_are_refused(jails, forged):
    program = jails.program("EvalResult(Score(1))")
    result = {"score": {"value": 1}, "metrics": {}, "assertions": {}}
    honest = {"steps": "1", "categories": "x", "notes": "", "omitted": 0}

    def read(findings):
        answer = json.dumps({"result": result, "findings": findings}).encode()
        return read_answer(answer, program, Run("s", "check", "1", "succeeded"), {})

    assert read(honest).findings == [(1, "x", "")]
    with pytest.raises(JailBroke):
        read(honest | forged)


@pytest.mark.parametrize("findings", ["[]", "[Finding(None, 'x')]"])
def test_an_eval_with_findings_is_not_portable(checker, findings):
    report = check_eval(fields(f"EvalResult(Score(1), findings={findings})"), checker)
    assert (report.ok, report.portable, report.problems) == (True, False, [])
