"""The edges of turns, of time and of what is unrecorded."""

import pytest

from sandbox.sessions.parse import session_from_document
from sandbox.sessions.views.views import Views
from tests.support.common import document, event


def at(second, event_type, agent_id=None, **payload):
    made = event(event_type, f"2026-05-10T12:00:{second:02}Z", **payload)
    return made | ({"agent_id": agent_id} if agent_id else {})


def views(*events, **more):
    return Views(session_from_document(document("s", *events, **more)))


def asked(second, **payload):
    return at(second, "human_input", response="Go", **payload)


def replied(second, text="Done"):
    return at(second, "model_response", content=text)


@pytest.mark.parametrize(
    ("events", "seconds"),
    [
        pytest.param([asked(0), replied(2), at(3, "agent_end"), at(9, "note")], 3, id="an end"),
        pytest.param([asked(0), replied(2), at(5, "note")], 5, id="no end"),
        pytest.param([asked(0), at(1, "agent_end"), replied(4)], 4, id="work after an end"),
        pytest.param([asked(0), replied(2), asked(30), replied(33)], 5, id="a wait between turns"),
        pytest.param([asked(0), replied(2), asked(30), at(40, "note")], 2, id="a closing thanks"),
        pytest.param([asked(0), at(4, "note")], 4, id="one turn without work"),
        pytest.param([asked(0), replied(2), asked(30, waited_ms=26_000)], 4, id="a stated wait"),
        pytest.param([asked(0), at(9, "error", waited_ms=7000)], 2, id="a wait inside a turn"),
        pytest.param([asked(0, waited_ms=1000), replied(3)], 3, id="a wait before the turn"),
        pytest.param([asked(0), at(2, "error", waited_ms=9000)], 0, id="a wait that is too long"),
    ],
)
def test_the_active_time(events, seconds):
    assert views(*events).active_ms == 1000 * seconds


def test_a_remark_after_a_stated_end_takes_no_active_time():
    found = views(asked(0), replied(2), at(3, "note"), at(9, "note"), ended_at=at(3, "")["ts"])
    assert found.active_ms == 3000


def test_work_after_a_stated_end_is_still_active_time():
    assert views(asked(0), replied(6), at(9, "note"), ended_at=at(3, "")["ts"]).active_ms == 6000


@pytest.mark.parametrize("untimed", [0, 1])
def test_a_turn_has_no_active_time_if_either_of_its_ends_has_no_time(untimed):
    events = [asked(0), replied(2)]
    events[untimed]["payload"]["time_unknown"] = True
    assert views(*events).active_ms is None


def test_a_session_that_begins_in_the_middle_of_its_work_has_no_active_time():
    assert views(replied(1), asked(2), replied(3)).active_ms is None


def test_a_start_after_the_agents_end_begins_a_turn():
    first = at(0, "agent_start"), replied(1), at(2, "agent_end")
    assert views(*first, at(20, "agent_start"), replied(21), at(23, "agent_end")).active_ms == 5000


def test_an_agent_that_is_handed_the_session_carries_on_with_the_turn():
    first = at(0, "agent_start"), replied(1), at(2, "agent_end")
    assert views(*first, at(20, "agent_start", "billing"), replied(21)).active_ms == 21_000


def test_a_start_after_another_agents_end_carries_on_with_the_turn():
    first = at(0, "agent_start"), replied(1), at(2, "agent_end", "billing")
    assert views(*first, at(20, "agent_start"), replied(21)).active_ms == 21_000


def test_an_end_opens_the_way_for_only_one_new_turn():
    first = at(0, "agent_start"), replied(1), at(2, "agent_end")
    second = at(10, "agent_start"), replied(11), at(20, "agent_start"), replied(21)
    assert views(*first, *second).active_ms == 13_000


def test_offsets_are_milliseconds_from_the_start():
    found = views(asked(1), replied(4), at(5, "note", time_unknown=True))
    assert found.offsets(found.events) == [0, 3000, None]


def test_the_outcome_is_that_of_the_last_end():
    ends = [at(n, "agent_end", outcome=outcome) for n, outcome in enumerate(["a", "b", "c"])]
    assert views(*ends).outcome == "c"


def test_what_is_lacking_joins_the_facts_of_the_session_and_of_its_calls():
    call = at(1, "tool_result", tool_name="look", unrecorded=["output"])
    assert views(asked(0), call, unrecorded=["turns"]).lacking == {"turns", "output"}


def test_a_reply_that_may_be_hidden_is_lacking():
    found = views(asked(0), at(1, "model_response"), unrecorded=["messages"])
    assert {"final_reply", "messages"} <= found.lacking


@pytest.mark.parametrize(
    ("facts", "lacks"), [(None, False), (["output"], False), (["failed"], True)]
)
def test_a_failure_is_lacking_only_if_a_call_says_so(facts, lacks):
    said = {"unrecorded": facts} if facts else {}
    assert views(asked(0), at(1, "tool_result", tool_name="look", **said)).lacks_a_failure is lacks


@pytest.mark.parametrize(
    ("last", "unrecorded", "lacks"),
    [
        ("error", ["messages"], False),
        ("error", ["messages", "model_calls"], True),
        ("tool_use", ["messages"], True),
    ],
)
def test_only_an_error_among_whole_model_calls_proves_that_no_reply_came(last, unrecorded, lacks):
    assert views(asked(0), at(1, last), unrecorded=unrecorded).lacks_final_reply is lacks


def test_a_nameless_result_answers_neither_of_two_open_calls():
    uses = at(0, "tool_use", tool_name="a"), at(1, "tool_use", tool_name="b")
    calls = views(*uses, at(2, "tool_result")).tool_calls
    assert [(call.name, call.answered) for call in calls[:2]] == [("a", False), ("b", False)]


def test_tool_blocks_without_ids_each_count_and_a_repeated_id_counts_once():
    blocks = [{"type": "tool_use", "name": "look", "input": {}, "id": id_} for id_ in "aa"]
    blocks += [{"type": "tool_use", "name": "mail", "input": {}}] * 2
    calls = views(at(0, "model_response", content=blocks)).tool_calls
    assert [call.name for call in calls] == ["look", "mail", "mail"]
