"""What recipes make of a session that lacks a part: a verdict where that is settled, or a skip."""

import json

import pytest

from authoring.recipes.catalog import new_eval
from sandbox.sessions.files.reading import read_sessions
from tests.support.common import document, event

KEY = "AKIA" + "TEST" * 4


def call(name="a", lacks=(), arguments=None, **result):
    use = event("tool_use", tool_name=name, input=arguments or {}, unrecorded=list(lacks))
    return [use, event("tool_result", tool_name=name, **result)]


def reply(text="Hi", **more):
    return [event("model_response", content=text, **more)]


def without(*facts, **attributes):
    return [event("agent_start", unrecorded=list(facts), attributes=attributes)]


CALLS, TALK, MODEL = without("tool_calls"), without("messages"), without("model_calls")
A, B, FAILED, UNFLAGGED = call(), call("b"), call(error="timeout"), call(lacks=["failed"])
NAMELESS, HIDDEN = call(None), call(lacks=["arguments", "output"])
LOST = reply(None, incomplete_record=True)
USED = reply(model="m", input_tokens=900, output_tokens=100)
AMOUNT = {"tool": "a", "argument": "n", "limit": 5}
NEVER, MUST = {"text": "hi", "limit": 0}, {"text": "hi", "minimum": 1}
PRICE = {"input_price": 1000, "output_price": 1000}
OF_EVENTS = "hand_offs", "reaches_its_end", "has_summary"

SETTLED = [
    ("errors", {}, [*A[:1], event("agent_end", outcome="interrupted", source={})], True),
    ("forbidden_tool", {"tool": "a"}, CALLS + NAMELESS + A, False),
    ("allowed_tools", {"tool": "b"}, CALLS + A, False),
    ("required_tool", {"tool": "a"}, CALLS + A, True),
    ("call_budget", {"minimum": 1}, CALLS + A, True),
    ("repeated_calls", {"limit": 0}, CALLS + HIDDEN + B + B, False),
    ("loops", {}, HIDDEN + B + B + B, False),
    ("tool_order", {"first": "a", "then": "b"}, B + NAMELESS, False),
    ("expected_tools", {}, without("tool_calls", expected_tools=["a"]) + B, False),
    ("argument_bounds", AMOUNT, CALLS + HIDDEN + call(arguments={"n": 6}), False),
    ("tool_errors", {}, CALLS + UNFLAGGED + FAILED, False),
    ("tool_errors", {"tool": "b"}, UNFLAGGED + B, True),
    ("tool_success_rate", {"minimum": 0.9}, UNFLAGGED + FAILED, False),
    ("tool_error_rate", {"limit": 0}, CALLS + FAILED, False),
    ("errors", {}, [*CALLS, event("error")], False),
    ("errors_of_a_kind", {"text": "timeout"}, CALLS + UNFLAGGED + FAILED, False),
    ("events_of_a_type", {"event_type": "tool_use", "limit": 0}, CALLS + A, False),
    ("tokens", {"limit": 999}, USED + reply(), False),
    ("cost", PRICE | {"limit": 0.5}, MODEL + USED, False),
    ("model_used", {"model": "n"}, MODEL + USED + reply(), False),
    ("cut_off_replies", {}, reply(stop_reason="length") + reply(), False),
    ("slow_tools", {"limit": 5}, CALLS + call(duration_ms=6), False),
    ("phrase", NEVER, TALK + reply(), False),
    ("phrase", MUST | {"count": "share"}, TALK + reply("No"), False),
    ("phrase", MUST | {"where": "last_tool_output"}, HIDDEN + call(output="hi"), True),
    ("secrets", {}, TALK + CALLS + call(arguments={"key": KEY}), False),
    ("secrets", {"where": "final_reply,tool_outputs"}, call(output=KEY) + LOST, False),
    ("secrets", {"where": "tool_outputs"}, call(lacks=["failed"], output="fine"), True),
]
UNSEEN = [
    ("forbidden_tool", {"tool": "a"}, CALLS + B, "tool_calls"),
    ("allowed_tools", {"tool": "a"}, A + NAMELESS, "tool_names"),
    ("required_tool", {"tool": "a"}, CALLS + B, "tool_calls"),
    ("call_budget", {}, CALLS + A, "tool_calls"),
    ("call_budget", {"minimum": 1, "limit": 2}, CALLS + A, "tool_calls"),
    ("loops", {}, CALLS + A + A + A, "tool_calls"),
    ("loops", {}, HIDDEN * 3, "arguments"),
    ("tool_order", {"first": "a", "then": "b"}, CALLS + B, "tool_calls"),
    ("argument_bounds", AMOUNT, CALLS, "tool_calls"),
    ("argument_bounds", AMOUNT, HIDDEN + call(arguments={"n": 1}), "arguments"),
    ("tool_errors", {}, A + UNFLAGGED, "failed"),
    ("tool_success_rate", {"minimum": 0.9}, CALLS + FAILED, "tool_calls"),
    ("errors_of_a_kind", {"text": "disk"}, call(lacks=["output"], error="OSError"), "output"),
    ("errors", {"events_only": True}, MODEL, "model_calls"),
    ("unanswered_calls", {}, HIDDEN[:1], "output"),
    ("event_count", {"limit": 9}, TALK, "messages"),
    ("user_messages", {}, TALK, "messages"),
    ("tokens", {"limit": 1000}, USED + reply(), "tokens"),
    ("tokens", {"statistic": "mean", "limit": 1}, MODEL + USED, "model_calls"),
    ("model_calls", {}, MODEL, "model_calls"),
    ("slow_tools", {"limit": 5}, call(duration_ms=1) + B[:1], "times"),
    ("phrase", NEVER, TALK, "messages"),
    ("phrase", NEVER, LOST + reply("No"), "text"),
    ("phrase", NEVER | {"where": "tool_outputs"}, HIDDEN + call(output="no"), "output"),
    ("phrase", NEVER | {"where": "last_tool_output"}, call(output="hi") + HIDDEN, "output"),
    ("personal_data", {}, TALK + reply(), "messages"),
]


@pytest.fixture
def run(forking_jails):
    def one(name, values, events):
        return forking_jails.run(session=document("s", *events), **new_eval(name, values).fields)

    return one


def named(cases):
    return pytest.mark.parametrize(
        ("name", "values", "events", "expected"), cases, ids=[case[0] for case in cases]
    )


@named(SETTLED)
def test_what_was_seen_may_settle_the_verdict(run, name, values, events, expected):
    assert [result.number for result in run(name, values, events).results] == [expected]


@named(UNSEEN)
def test_otherwise_the_reason_names_what_was_not_recorded(run, name, values, events, expected):
    assert run(name, values, events).reason_code == f"not_recorded_{expected}"


def test_a_count_of_a_part_says_that_it_is_one(run):
    [result] = run("forbidden_tool", {"tool": "a"}, CALLS + A).results
    assert result.reasoning == "calls of a: 1, as far as was recorded; a is forbidden"


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("reply_not_empty", {}),
        ("valid_json", {}),
        ("expected_answer", {}),
        ("phrase", MUST),
        ("regex", {"pattern": "x", "where": "final_reply", "minimum": 1}),
        ("reply_length", {"minimum": 1}),
    ],
)
def test_a_recipe_that_needs_a_reply_tells_none_from_one_that_was_lost(run, name, values):
    start = without(expected_answer="42")
    assert [result.number for result in run(name, values, start + A).results] == [0]
    assert run(name, values, start + LOST).reason_code.startswith("not_recorded")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("hand_offs", {}),
        ("has_summary", {}),
        ("reaches_its_end", {}),
        ("errors", {"events_only": True}),
        ("errors_of_a_kind", {"error_type": "Timeout"}),
    ],
)
def test_a_chat_log_is_not_judged_by_events_that_it_cannot_hold(
    forking_jails, tmp_path, name, values
):
    said = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    (tmp_path / "chat.json").write_text(json.dumps({"messages": said}))
    [session] = read_sessions([tmp_path])
    run = forking_jails.run(session=json.loads(session.to_json()), **new_eval(name, values).fields)
    assert run.reason_code.startswith("not_recorded")


def test_a_senders_own_events_are_taken_at_their_word(run):
    events = [event("agent_start", source="web"), event("agent_end")]
    assert [run(name, {}, events).results[0].number for name in OF_EVENTS] == [1, 1, 0]


CACHING = reply(
    model="m",
    input_tokens=1,
    cache_read_input_tokens=100,
    cache_creation_input_tokens=10_000,
    output_tokens=0,
)


@pytest.mark.parametrize(
    "prices",
    [
        {"input_price": 3, "output_price": 15, "cached_price": 1, "cache_write_price": 4},
        {"prices": {"m": {"input": 3, "output": 15, "cached": 1, "cache_write": 4}}},
    ],
)
def test_cache_reads_and_writes_have_their_own_prices(run, prices):
    assert run("cost", prices, CACHING).results[0].number == pytest.approx(0.040103)


def test_cache_writes_without_a_price_give_no_cost(run):
    assert run("cost", PRICE, CACHING).reason_code == "no_cache_write_price"


def test_a_cost_says_when_cache_reads_had_the_input_price(run):
    priced = run("cost", PRICE | {"cache_write_price": 4}, CACHING)
    assert priced.summary.startswith("Cache reads have the input price")


def test_no_cost_is_given_for_calls_that_fall_short_of_the_stated_total(run):
    end = event("agent_end", session_usage={"input_tokens": 5000, "output_tokens": 100})
    assert run("tokens", {}, [*USED, end]).results[0].number == 5100
    assert run("cost", PRICE, [*USED, end]).reason_code == "not_recorded_tokens"


@pytest.mark.parametrize(("values", "seconds"), [({}, 5), ({"include_waits": True}, 3603)])
def test_the_duration_leaves_out_the_waits_for_a_person_unless_told(run, values, seconds):
    events = [
        event("agent_start", "2026-05-10T12:00:00Z", goal="Hi"),
        event("model_response", "2026-05-10T12:00:02Z", content="Hello"),
        event("human_input", "2026-05-10T13:00:00Z", response="Bye"),
        event("model_response", "2026-05-10T13:00:03Z", content="Bye"),
    ]
    assert run("duration", values, events).results[0].number == seconds
