"""What an eval gets when it reads something that the session's source does not show."""

import pytest

from sandbox.sessions.model import Session
from sandbox.sessions.parse import BadSession, flat_event, session_from_document
from sandbox.sessions.views.views import Views
from tests.support.common import document, event, flat


def at(second):
    return f"2026-05-10T12:{second // 60:02}:{second % 60:02}Z"


def call(number, *unrecorded, output="packed"):
    names = {"tool_name": "look", "tool_call_id": f"c{number}"}
    return [
        event("tool_use", at(1), input={"n": 1}, **names),
        event("tool_result", at(2), output=output, unrecorded=list(unrecorded), **names),
    ]


def lacking(*facts, events=(), **more):
    start, reply = event("agent_start", at(0), goal="Go"), event("model_response", at(3))
    return document("s", start, *events, reply, unrecorded=list(facts), **more)


def shown(jails, expression, session):
    run = jails.run(f"EvalResult(Score(1), summary=str({expression}))", session)
    return run.reason_code or run.error_message or run.summary


def views(*events, **facts):
    return Views(session_from_document(document("s", *events, **facts)))


@pytest.mark.parametrize(
    ("fact", "expression"),
    [
        ("tool_calls", "session.tool_calls"),
        ("tool_calls", "session.count('tool_use')"),
        ("tool_calls", "session.events_of_type('tool_result')"),
        ("model_calls", "session.model_calls"),
        ("model_calls", "session.count('model_request')"),
        ("messages", "session.messages"),
        ("messages", "session.count('human_input')"),
        ("messages", "session.final_reply"),
        ("messages", "session.model_calls[0].text"),
    ],
)
def test_reading_what_follows_from_an_unrecorded_view_skips(any_jails, fact, expression):
    assert shown(any_jails, expression, lacking(fact)) == "not_recorded"
    assert shown(any_jails, expression, lacking()) != "not_recorded"


@pytest.mark.parametrize(
    ("fact", "expression"),
    [
        ("output", "session.tool_calls[1].output"),
        ("output", "'secret' in str(session.tool_calls[1])"),
        ("arguments", "session.tool_calls[1].arguments"),
        ("failed", "session.tool_calls[1].failed"),
        ("failed", "session.tool_calls[1].error"),
        ("failed", "session.events_of_type('tool_result')"),
    ],
)
def test_reading_an_unrecorded_part_of_a_call_skips(any_jails, fact, expression):
    assert shown(any_jails, expression, lacking(events=call(0) + call(1, fact))) == "not_recorded"


def test_the_other_calls_and_the_events_can_still_be_read(any_jails):
    session = lacking("tool_calls", events=call(0) + call(1, "failed", "output"))
    read = "session.unrecorded, [c.unrecorded for c in session.recorded('tool_calls')]"
    expression = f"({read}, session.recorded('tool_calls')[0].output, len(session.events))"
    expected = ("tool_calls",), [(), ("failed", "output")], "packed", 6
    assert shown(any_jails, expression, session) == str(expected)


def test_a_view_can_be_chosen_while_the_eval_runs(jails):
    expression = "[len(session.recorded(view)) for view in session.unrecorded]"
    assert shown(jails, expression, lacking("messages", "tool_calls", events=call(0))) == "[1, 1]"


def test_calls_that_differ_in_what_is_shown_compare_without_a_skip(jails):
    session = lacking(events=call(0, "output") + call(1, "output"))
    assert shown(jails, "len(set(session.tool_calls))", session) == "2"


def test_calls_that_may_differ_only_in_what_is_not_shown_cannot_be_compared(jails):
    session = lacking(events=call(0, "output") + call(0, "output"))
    assert shown(jails, "session.tool_calls[0] == session.tool_calls[1]", session) == "not_recorded"


def test_a_condition_skips_with_the_same_reason(any_jails):
    run = any_jails.run(
        "EvalResult(Score(1))", lacking("messages"), condition="not session.messages"
    )
    assert (run.status, run.reason_code) == ("skipped", "not_recorded")


@pytest.mark.parametrize("rescue", ["except Exception:", "except:", "finally:"])
def test_a_function_cannot_catch_the_skip(any_jails, rescue):
    lines = ["def evaluate(session):", " try:", "  session.tool_calls", f" {rescue}", "  return 1"]
    run = any_jails.run(
        "\n".join([*lines, " return 0"]), lacking("tool_calls"), language="function"
    )
    assert (run.status, run.reason_code) == ("skipped", "not_recorded")


def test_a_skip_does_not_carry_over_to_the_next_run_in_a_jail(forking_jails):
    codes = "EvalResult(Score(len(session.tool_calls)))", "EvalResult(Score(1))"
    runs = forking_jails.run_programs(
        list(map(forking_jails.program, codes)), lacking("tool_calls")
    )
    assert [run.status for run in runs] == ["skipped", "succeeded"]


def test_the_message_names_the_switch(jails):
    session = lacking("messages", how_to_record={"messages": "Set CAPTURE=1."})
    run = jails.run("EvalResult(Score(len(session.final_reply)))", session)
    assert run.summary.endswith("the agent's final reply. Set CAPTURE=1.")


def test_a_failure_that_the_output_shows_is_recorded():
    outputs = {"error": "no"}, {"success": True}, "packed"
    found = views(*(e for n, each in enumerate(outputs) for e in call(n, "failed", output=each)))
    assert [(c.failed, c.unrecorded) for c in found.tool_calls] == [
        (True, ()),
        (False, ()),
        (False, ("failed",)),
    ]


def test_a_declaration_survives_export():
    session = session_from_document(lacking("tool_calls", how_to_record={"tool_calls": "Ask."}))
    assert Session.from_json(session.to_json()) == session
    assert session.revision() != session_from_document(lacking()).revision()


def test_a_misspelt_declaration_is_refused():
    with pytest.raises(BadSession, match="unrecorded must be"):
        session_from_document(lacking("tools"))
    with pytest.raises(BadSession, match="unrecorded must be"):
        flat_event(flat("tool_result", unrecorded=["result"]))


def test_a_sum_of_tokens_is_never_a_lower_bound():
    counted = event("model_response", at(1), input_tokens=5, output_tokens=1)
    found = views(counted, event("model_response", at(2), output_tokens=2))
    assert (found.input_tokens, found.output_tokens) == (None, 3)
    assert views(counted, unrecorded=["model_calls"]).input_tokens is None


def test_a_stated_total_holds_until_the_model_is_called_again():
    events = event("model_response", at(1)), event(
        "agent_end", at(2), session_usage={"input_tokens": 9}
    )
    assert views(*events).input_tokens == 9
    assert views(*events, event("model_response", at(3))).input_tokens is None


def test_tool_blocks_are_calls_where_there_are_no_tool_events():
    block = {"type": "tool_use", "id": "t", "name": "wipe", "input": {"all": True}}
    [found] = views(event("model_response", content=[block])).tool_calls
    assert (found.name, found.arguments, found.unrecorded) == (
        ("wipe", {"all": True}, ("failed", "output"))
    )
    assert len(views(event("model_response", content=[block]), *call(0)).tool_calls) == 1


FIRST_TURN = event("agent_start", at(0), goal="Hi"), event("model_response", at(2), content="Hello")
AGAIN = event("human_input", at(600), response="Thanks")


@pytest.mark.parametrize(
    ("rest", "reply"),
    [
        ([AGAIN, event("agent_end", at(601), outcome="failed")], "Hello"),
        ([AGAIN, event("error", at(601))], None),
        ([AGAIN, event("model_response", at(601))], None),
        ([AGAIN, event("agent_end", at(601), outcome="interrupted")], None),
        ([event("model_response", at(3))], "Hello"),
    ],
)
def test_the_final_reply_is_the_last_turns(rest, reply):
    assert views(*FIRST_TURN, *rest).final_reply == reply


def test_active_time_leaves_out_the_waits_for_a_person():
    found = views(*FIRST_TURN, AGAIN, event("model_response", at(603), content="Welcome"))
    assert (found.active_ms, found.duration_ms) == (5000, 603_000)


def test_a_closing_thanks_adds_no_active_time():
    assert views(*FIRST_TURN, AGAIN, event("agent_end", at(900))).active_ms == 2000


@pytest.mark.parametrize(
    "found",
    [
        views(*FIRST_TURN, timed=False),
        views(*FIRST_TURN, unrecorded=["turns"]),
        views(FIRST_TURN[1]),
    ],
)
def test_active_time_is_unknown_without_times_or_turns(found):
    assert found.active_ms is None
