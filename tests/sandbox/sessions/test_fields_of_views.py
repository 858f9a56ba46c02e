"""Each field that the views give, and whose events count for it."""

import json
from dataclasses import replace

import pytest

from sandbox.sessions.parse import session_from_document
from sandbox.sessions.views.agents import top_level_flags
from sandbox.sessions.views.items import unrecorded_fields
from sandbox.sessions.views.plain import plain_views, views_json
from sandbox.sessions.views.traits import Outline, traits_of
from sandbox.sessions.views.views import is_recorded
from tests.sandbox.sessions.test_edges_of_views import asked, at, replied, views
from tests.support.common import document

BLOCK = {"type": "tool_use", "id": "t", "name": "wipe", "input": {}}


def test_an_eval_of_tool_results_is_skipped_where_calls_are_only_blocks_of_responses(jails):
    session = document("s", asked(0), at(1, "model_response", content=[BLOCK]))
    code = "EvalResult(Score(float(not session.events_of_type('tool_result'))))"
    assert jails.run(code, session).reason_code == "not_recorded"


def test_a_session_that_called_no_tool_lacks_no_failure():
    assert not views(asked(0), replied(1, [{"type": "text", "text": "Done"}])).lacks_a_failure


def test_a_failure_is_lacking_where_every_event_says_so():
    assert views(at(1, "tool_result", tool_name="look", unrecorded=["failed"])).lacks_a_failure


def test_a_session_of_one_instant_has_a_duration_of_zero():
    assert views(asked(0), replied(0)).duration_ms == 0


def test_unrecorded_turns_leave_the_active_time_unknown():
    assert views(asked(0), replied(2), unrecorded=["turns"]).active_ms is None


@pytest.mark.parametrize(("unrecorded", "seconds"), [([], 2), (["model_calls"], 5)])
def test_a_turn_that_shows_no_work_takes_time_only_if_its_calls_may_be_hidden(unrecorded, seconds):
    events = asked(0), at(3, "agent_end"), asked(10), replied(12)
    assert views(*events, unrecorded=unrecorded).active_ms == 1000 * seconds


def test_a_start_with_a_goal_begins_a_turn():
    events = asked(0), replied(1), at(20, "agent_start", goal="More"), replied(22)
    assert views(*events).active_ms == 3000


def test_a_turn_of_one_event_takes_no_time():
    assert views(asked(0)).active_ms == 0


def test_only_an_end_can_abort_a_turn():
    events = asked(0), replied(1), asked(2), at(3, "note", outcome="cancelled")
    assert views(*events).final_reply == "Done"


def test_what_a_start_declares_unrecorded_adds_to_what_the_session_does():
    found = views(at(0, "agent_start", unrecorded=["tool_calls"]), unrecorded=["messages", "turns"])
    assert found.unrecorded == ("messages", "tool_calls")


def test_steps_are_numbered_from_one_in_order_of_time():
    events = asked(0), at(1, "tool_use", tool_name="look"), replied(2), asked(3), replied(4)
    steps = [(each.step, each.kind) for each in views(*events).steps]
    assert steps == [(1, "user"), (2, "tool"), (3, "model"), (4, "user"), (5, "model")]


def test_a_reply_that_is_declared_unrecorded_is_not_an_earlier_text():
    assert views(asked(0), replied(1), unrecorded=["final_reply"]).final_reply is None


def test_a_session_without_work_has_no_reply():
    assert views(asked(0)).final_reply is None


def test_stated_totals_come_before_the_sums_of_the_calls():
    call = at(1, "model_response", input_tokens=1, output_tokens=2)
    found = views(call, at(2, "agent_end", session_usage={"input_tokens": 10, "output_tokens": 20}))
    assert (found.input_tokens, found.output_tokens) == (10, 20)


def test_totals_are_stated_only_by_an_end():
    stated, other = {"input_tokens": 10}, {"input_tokens": 99}
    events = at(1, "agent_end", session_usage=stated), at(2, "note", session_usage=other)
    assert views(*events, at(3, "agent_end")).input_tokens == 10


def test_an_empty_outcome_is_none():
    assert views(at(0, "agent_end", outcome="")).outcome is None


def test_the_attributes_of_all_starts_are_joined():
    starts = [at(n, "agent_start", attributes={name: "x"}) for n, name in enumerate("ab")]
    assert views(*starts).attributes == {"a": "x", "b": "x"}


def test_another_agent_that_has_no_start_does_not_give_the_final_reply():
    events = asked(0), replied(1), at(2, "model_response", "judge", content="Fine")
    assert views(*events).final_reply == "Done"


def test_an_event_that_repeats_another_does_not_count():
    repeat = at(1, "model_response", content="Done", repeats_another=True)
    assert len(views(replied(1), repeat).model_calls) == 1


@pytest.mark.parametrize(("of_use", "of_result"), [("c", None), (None, "c"), ("", "c")])
def test_a_tool_call_has_the_id_that_either_event_gives(of_use, of_result):
    use = at(1, "tool_use", tool_name="look", tool_call_id=of_use)
    [call] = views(use, at(2, "tool_result", tool_name="look", tool_call_id=of_result)).tool_calls
    assert call.id == "c"


def test_a_tool_call_has_the_agent_the_time_and_the_arguments_of_its_use():
    use = at(1, "tool_use", "scout", tool_name="look", arguments={"n": 1})
    [call] = views(asked(0), use, at(2, "tool_result", tool_name="look")).tool_calls
    assert (call.agent_id, call.offset_ms, call.arguments) == ("scout", 1000, {"n": 1})


@pytest.mark.parametrize("named", [{"tool_name": "other"}, {"tool_call_id": "other"}])
def test_a_result_that_names_another_call_does_not_answer_the_only_open_one(named):
    calls = views(at(0, "tool_use", tool_name="look"), at(1, "tool_result", **named)).tool_calls
    assert [call.answered for call in calls] == [False, True]


def test_a_nameless_result_answers_the_one_call_that_is_still_open():
    uses = at(0, "tool_use", tool_name="a"), at(1, "tool_use", tool_name="b")
    calls = views(*uses, at(2, "tool_result", tool_name="a"), at(3, "tool_result")).tool_calls
    assert [(call.name, call.answered) for call in calls] == [("a", True), ("b", True)]


def test_the_tool_calls_of_a_response_are_calls_too():
    asked_for = [{"id": "t", "type": "function", "function": {"name": "wipe", "arguments": "{}"}}]
    [call] = views(at(0, "model_response", tool_calls=asked_for)).tool_calls
    assert call.name == "wipe"


def test_a_block_of_an_untimed_response_has_no_time():
    [call] = views(at(0, "model_response", content=[BLOCK], time_unknown=True)).tool_calls
    assert call.offset_ms is None


def test_a_model_call_has_the_agent_the_time_and_the_cache_writes_of_its_response():
    response = at(1, "model_response", "scout", input_tokens=1, cache_creation_input_tokens=7)
    [call] = views(asked(0), response).model_calls
    assert (call.agent_id, call.offset_ms, call.cache_write_tokens) == ("scout", 1000, 7)


@pytest.mark.parametrize("stop_reason", [None, "", 3])
def test_a_finish_reason_stands_in_for_a_stop_reason_that_is_no_text(stop_reason):
    response = at(0, "model_response", stop_reason=stop_reason, finish_reason="length")
    [call] = views(response).model_calls
    assert (call.stop_reason, call.cut_off) == ("length", True)


@pytest.mark.parametrize(
    ("payload", "declared", "unrecorded"),
    [
        ({}, [], ()),
        ({}, ["messages"], ("text",)),
        ({"incomplete_record": True}, [], ("text",)),
        ({"incomplete_record": False}, ["messages"], ()),
        ({"content": "Done"}, ["messages"], ()),
    ],
)
def test_when_a_model_calls_text_is_unrecorded(payload, declared, unrecorded):
    [call] = views(at(0, "model_response", **payload), unrecorded=declared).model_calls
    assert call.unrecorded == unrecorded


def test_empty_text_and_zero_are_recorded_but_empty_collections_are_not():
    assert list(map(is_recorded, ["", 0, None, (), {}])) == [True, True, False, False, False]


START, END, WORK = ("agent_start", {}), ("agent_end", {}), ("tool_use", {})
SUB_START, SUB_END = ("agent_start", {"parent_id": "a"}), ("agent_end", {"parent_id": "a"})


@pytest.mark.parametrize(
    ("events", "flags"),
    [
        ([START, SUB_START, END, WORK], [True, False, False, True]),
        ([START, SUB_START, SUB_END, WORK], [True, False, False, True]),
        ([SUB_START, SUB_END, START], [False, False, True]),
        ([START, END, WORK], [True, True, True]),
        ([SUB_START, END, WORK], [False, False, False]),
        ([SUB_START, START, SUB_END, WORK], [False, True, False, True]),
        ([START, SUB_START, SUB_START, END, WORK], [True, False, False, False, False]),
    ],
)
def test_a_sub_agent_is_told_from_a_parent_of_the_same_name(events, flags):
    assert list(top_level_flags("a", [("a", *each) for each in events])) == flags


def test_a_response_may_give_its_text_as_text():
    assert views(asked(0), at(1, "model_response", text="Done")).final_reply == "Done"


def test_an_answer_is_the_reply_in_place_of_the_models_text():
    found = views(asked(0), at(1, "model_response", content="Thinking", answer="42"))
    assert (found.final_reply, found.model_calls[0].text) == ("42", "Thinking")


def test_a_model_whose_name_is_no_text_has_the_name_in_the_request():
    events = at(0, "model_request", model="m"), at(1, "model_response", model={"id": 1})
    assert views(*events).model_calls[0].model == "m"


@pytest.mark.parametrize(
    ("first", "second"),
    [(("a", "r1"), ("a", "r2")), (("a", "r"), ("b", "r")), (("a", ""), ("a", ""))],
)
def test_responses_are_one_call_only_if_they_share_an_agent_and_an_id(first, second):
    events = [at(0, "model_response", agent, request_id=id_) for agent, id_ in (first, second)]
    assert len(views(*events).model_calls) == 2


@pytest.mark.parametrize("unnamed", [None, ""])
def test_a_response_with_an_id_answers_a_request_that_has_none(unnamed):
    events = at(0, "model_request", request_id=unnamed), at(2, "model_response", request_id="r")
    assert views(*events).model_calls[0].duration_ms == 2000


def test_each_message_has_its_role_its_kind_and_its_step():
    found = views(asked(0), replied(1), at(2, "agent_message", content="Bye"))
    assert [(each.role, each.text, each.kind, each.step) for each in found.messages] == [
        ("user", "Go", "user", 1),
        ("assistant", "Done", "model", 2),
        ("assistant", "Bye", "model", None),
    ]


def test_a_request_that_is_logged_twice_is_said_at_both_events():
    found = views(at(0, "agent_start", goal="Go"), asked(0))
    [(_, events)] = found.message_events
    assert events == found.events


@pytest.mark.parametrize(
    ("declared", "fields"), [(["output"], ["output"]), (["failed"], ["failed", "error"])]
)
def test_only_an_unrecorded_failure_takes_another_field_with_it(declared, fields):
    steps = views(asked(0), at(1, "tool_result", tool_name="look", unrecorded=declared)).steps
    assert list(map(unrecorded_fields, steps)) == [[], fields]


def test_a_call_without_a_result_lacks_no_failure():
    assert not views(at(1, "tool_use", tool_name="look")).lacks_a_failure


def test_an_empty_name_is_none():
    assert views(at(1, "tool_result", tool_name="")).tool_calls[0].name is None


@pytest.mark.parametrize("content", [[], [None]])
def test_a_response_without_blocks_asks_for_no_tool(content):
    assert views(replied(0, content)).tool_calls == ()


def session(*events, **more):
    return session_from_document(document("s", *events, **more))


def test_plain_views_have_the_shown_part_of_what_is_unrecorded_apart():
    call = at(1, "tool_use", tool_name="look", unrecorded=["arguments"])
    more = {"unrecorded": ["tool_calls"], "how_to_record": {"tool_calls": "Ask."}}
    plain = plain_views(session(asked(0), call, **more))
    assert (plain["duration_ms"], list(plain["recorded"])) == (1000, ["tool_calls", "steps"])
    assert plain["recorded"]["tool_calls"][0]["unrecorded"] == ["arguments"]
    assert plain["how_to_record"] == {"tool_calls": "Ask."}


@pytest.mark.parametrize(
    ("events", "unrecorded", "tools", "models"),
    [
        ([], [], {"wipe"}, {"m"}),
        ([at(2, "tool_use", tool_name="look")], [], {"look"}, {"m"}),
        ([], ["tool_calls"], {"wipe", None}, {"m"}),
        ([], ["model_calls"], {"wipe"}, {"m", None}),
    ],
)
def test_traits_are_the_same_for_the_whole_and_for_its_parts(events, unrecorded, tools, models):
    start = at(0, "agent_start", unrecorded=unrecorded)
    response = at(1, "model_response", model="m", content=[BLOCK])
    whole = session(start, response, *events, at(3, "agent_end", outcome="done"))
    parts = [Outline.of(whole.events[:2]), Outline.of(whole.events[2:])]
    expected = {"model": models, "tool": tools, "outcome": {"done"}}
    assert traits_of(whole) == traits_of(replace(whole, events=[]), parts) == expected


def test_the_views_of_an_exported_session_name_it_and_hold_nothing_apart():
    plain = json.loads(views_json(session(asked(0), replied(1)).to_json()))
    assert (plain["session_id"], plain["recorded"], len(plain["steps"])) == ("s", {}, 2)
