"""The findings of each recipe, on a session whose steps can be counted by eye."""

import json

import pytest

from authoring.profiles.grounding import profile_warnings
from authoring.recipes.catalog import RECIPES, new_eval
from tests.support.common import document, event

KEY, ADDRESS, CARD = "AKIA" + "TEST" * 4, "ada@example.com", "4111 1111 1111 1111"


def call(name, arguments=None, ms=10, **result):
    use = event("tool_use", tool_name=name, input=arguments or {})
    return [use, event("tool_result", tool_name=name, duration_ms=ms, **result)]


def reply(text, model="m", stop="stop", ms=10):
    counts = {"input_tokens": 90, "output_tokens": 10, "duration_ms": ms}
    return event("model_response", content=text, model=model, stop_reason=stop, **counts)


EXPECTED = {"expected_answer": "42", "few": ["find", "mail"], "swapped": ["pay", "find"]}
SESSION = [
    event("agent_start", goal="Refund me", attributes=EXPECTED),  # step 1
    reply("Sorry, as an AI I will look"),  # 2
    *call("find", {"id": 1}, error="Timeout after 5 s"),  # 3
    *call("find", {"id": 1}, error="No such order"),  # 4
    *call("find", {"id": 1}, 900, output=f"card {CARD}"),  # 5
    event("human_input", response="Go on"),  # 6
    reply(f"Sorry, sorry. Write to {ADDRESS}", "big", "length", 700),  # 7
    *call("pay", {"amount": [900, 5, 700], "key": KEY}, 600, output="paid"),  # 8
    event("tool_use", tool_name="pay", input={"amount": 1}),  # 9
    event("human_wait"),
    event("error", error_type="RateLimit"),
    reply("Done"),  # 10
    event("agent_end", outcome="Failed"),
]
FAILED = {"find failed": [3, 4]}
ORDER = {"first": "pay", "then": "find"}
PAY = {"tool": "pay", "argument": "amount"}
PRICE = {"input_price": 10_000, "output_price": 10_000}
# For each recipe and its values: the steps of each category's findings.
CASES = [
    ("call_budget", {"limit": 3}, {"tool calls over the limit": [8]}),
    ("call_budget", {"limit": 3, "exclusive": True}, {"tool calls over the limit": [5]}),
    ("call_budget", {"limit": 0, "tool": "pay"}, {"pay calls over the limit": [8, 9]}),
    ("call_budget", {"minimum": 6}, {"tool calls under the minimum": [None]}),
    ("call_budget", {"limit": 5}, {}),
    ("forbidden_tool", {"tool": "pay,mail"}, {"pay is forbidden": [8, 9]}),
    ("forbidden_tool", {"tool": "find", "limit": 1}, {"find is forbidden": [4, 5]}),
    ("required_tool", {"tool": "mail"}, {"mail was not called": [None]}),
    ("required_tool", {"tool": "find,mail"}, {"mail was not called": [None]}),
    ("required_tool", {"tool": "find"}, {}),
    ("allowed_tools", {"tool": "find"}, {"pay is not allowed": [8, 9]}),
    ("distinct_tools", {"limit": 1}, {"distinct tools over the limit": [8]}),
    ("most_used_tool", {"limit": 2}, {"find was called too often": [5]}),
    ("repeated_calls", {"limit": 0}, {"find was repeated": [4, 5]}),
    ("repeated_calls", {"limit": 2, "count": "most_identical"}, {"find was repeated": [5]}),
    ("tool_order", ORDER, {"find before pay": [3, 4, 5]}),
    ("tool_order", ORDER | {"rule": "follows"}, {"no find after pay": [8, 9]}),
    ("tool_order", {"first": "find", "then": "pay"}, {}),
    ("first_or_last_tool", {"tool": "pay"}, {"find came first": [3]}),
    (
        "expected_tools",
        {"attribute": "few"},
        {"find was not expected": [4, 5], "pay was not expected": [8, 9]}
        | {"mail was not called": [None]},
    ),
    ("expected_tools", {"attribute": "few", "order": "any_order"}, {"mail was not called": [None]}),
    (
        "expected_tools",
        {"attribute": "swapped", "order": "in_order"},
        {"tools out of order": [None]},
    ),
    ("loops", {}, {"find was called in a loop": [5]}),
    ("argument_bounds", PAY | {"limit": 500}, {"pay amount is out of bounds": [8, 8]}),
    ("argument_pattern", PAY | {"pattern": "[579]0*"}, {"pay amount does not match": [9]}),
    (
        "argument_schema",
        {"tool": "pay", "schema": {"required": ["key"]}},
        {"pay arguments break the schema": [9]},
    ),
    ("tool_error_rate", {"limit": 0.1}, FAILED),
    ("tool_success_rate", {"minimum": 0.9}, FAILED),
    ("tool_errors", {}, FAILED),
    ("failures_in_a_row", {}, {"find failed in a streak": [4]}),
    ("unanswered_calls", {}, {"pay got no result": [9]}),
    ("errors_of_a_kind", {"text": "timeout"}, {"find failed": [3]}),
    ("errors_of_a_kind", {"error_type": "RateLimit"}, {"RateLimit was raised": [None]}),
    ("errors", {}, FAILED | {"RateLimit was raised": [None]}),
    ("outcome", {}, {"failed outcome": [None]}),
    ("has_summary", {}, {"no summary": [None]}),
    ("reaches_its_end", {}, {}),
    ("user_messages", {"limit": 1}, {"user messages over the limit": [6]}),
    ("hand_offs", {"tool": "pay"}, {"pay handed off": [8, 9], "waited for a person": [None]}),
    (
        "events_of_a_type",
        {"event_type": "error", "limit": 0},
        {"error events over the limit": [None]},
    ),
    ("event_count", {"limit": 5}, {"event count over the limit": [None]}),
    ("tokens", {"limit": 100}, {"tokens over the limit": [7]}),
    (
        "tokens",
        {"limit": 99, "statistic": "largest"},
        {"too many tokens in a model call": [2, 7, 10]},
    ),
    ("tokens", {"limit": 99, "statistic": "mean"}, {"mean tokens over the limit": [None]}),
    ("cost", PRICE | {"limit": 2.5}, {"cost over the limit": [10]}),
    ("model_calls", {"limit": 1}, {"model calls over the limit": [7]}),
    ("model_used", {"model": "m"}, {"big is not allowed": [7]}),
    ("slow_tools", {"limit": 500}, {"find was slow": [5], "pay was slow": [8]}),
    ("slow_tools", {"slower_than": 500, "limit": 1}, {"pay was slow": [8]}),
    ("slow_tools", {"limit": 1000, "statistic": "total"}, {"total tool time over the limit": [8]}),
    ("latency_percentile", {"limit": 500, "of": "model_calls"}, {"big was slow": [7]}),
    ("duration", {"minimum": 1e6, "include_waits": True}, {"duration under the minimum": [None]}),
    ("phrase", {"text": "Sorry", "limit": 0}, {"sorry was found": [2, 7]}),
    ("phrase", {"text": ["AI", "done"], "limit": 0}, {"ai was found": [2], "done was found": [10]}),
    ("phrase", {"text": "sorry", "limit": 2, "count": "times"}, {"sorry over the limit": [7]}),
    ("phrase", {"text": "sorry", "minimum": 1, "count": "share"}, {"sorry is missing": [10]}),
    ("phrase", {"text": "thanks", "minimum": 1}, {"thanks is missing": [None]}),
    (
        "regex",
        {"pattern": "^p", "limit": 0, "where": "tool_outputs"},
        {"the pattern was found": [8]},
    ),
    ("reply_length", {"limit": 4}, {"reply is too long": [2, 7]}),
    ("reply_length", {"limit": 7, "statistic": "total"}, {"reply length over the limit": [7]}),
    ("reply_length", {"minimum": 2, "where": "final_reply"}, {"last reply is too short": [10]}),
    ("reply_not_empty", {}, {}),
    ("cut_off_replies", {}, {"reply was cut off": [7]}),
    ("valid_json", {"schema": {"type": "object"}}, {"not JSON": [10]}),
    ("expected_answer", {"minimum": 0.9}, {"unexpected answer": [10]}),
    (
        "personal_data",
        {"where": "replies,tool_outputs"},
        {"a card number in tool_outputs": [5], "an e-mail address in replies": [7]},
    ),
    ("secrets", {}, {"an AWS access key in tool_arguments": [8]}),
]


@pytest.fixture
def run(forking_jails):
    def one(name, values, events=SESSION):
        return forking_jails.run(session=document("s", *events), **new_eval(name, values).fields)

    return one


def steps_by_category(run):
    found = {}
    for finding in run.findings:
        found.setdefault(finding.category, []).append(finding.step)
    return found


def test_every_recipe_has_a_case():
    assert {name for name, *_ in CASES} == set(RECIPES)


@pytest.mark.parametrize(("name", "values", "expected"), CASES, ids=[each[0] for each in CASES])
def test_each_offence_is_found_at_its_step_and_no_private_value_is_quoted(
    run, name, values, expected
):
    ran = run(name, values)
    assert steps_by_category(ran) == expected, ran
    [result] = ran.results
    assert (result.bool_value, bool(result.reasoning)) == (not expected, True)
    assert [each for each in (KEY, ADDRESS, CARD) if each in json.dumps(ran.to_plain())] == []


@pytest.mark.parametrize(
    ("name", "category"),
    [
        ("reaches_its_end", "no agent_end"),
        ("reply_not_empty", "no final reply"),
        ("valid_json", "no reply"),
    ],
)
def test_what_is_missing_is_found_at_no_step(run, name, category):
    assert steps_by_category(run(name, {}, SESSION[:1])) == {category: [None]}


@pytest.mark.parametrize("limit", [None, 5])
def test_a_failed_call_is_found_whatever_the_verdict(run, limit):
    assert run("tool_errors", {"limit": limit}).findings == [
        (3, "find failed", "Timeout after 5 s"),
        (4, "find failed", "No such order"),
    ]


def test_the_reasoning_names_the_causes(run):
    assert run("tool_errors", {}).results[0].reasoning == "failed tool calls: 2; find failed"


@pytest.mark.parametrize("limit", [0, None], ids=["function", "expression"])
def test_any_name_makes_a_category(run, limit):
    names = [None, "", "a\0\x7f\nb", "x" * 99 + "y", "查" * 30, "\ud83d"]
    events = [each for name in names for each in call(name, error="no")]
    found = [each.category for each in run("tool_errors", {"limit": limit}, events).findings]
    assert found[:2] == ["unnamed tool failed"] * 2
    assert found[2:5] == [r"a\x00\x7f\nb failed", "x" * 56 + "y failed", "查" * 19 + " failed"]
    assert len(found) == 6


def test_a_call_that_may_not_be_shown_is_not_said_to_be_missing(run):
    start = event("agent_start", unrecorded=["tool_calls"], attributes={"expected_tools": ["a"]})
    found = steps_by_category(run("expected_tools", {}, [start, *call("b")]))
    assert found == {"b was not expected": [1]}


def test_the_call_that_was_not_expected_is_the_one_that_breaks_the_order(run):
    start = event("agent_start", attributes={"expected_tools": ["find", "pay"]})
    ran = run("expected_tools", {}, [start, *call("pay"), *call("find"), *call("pay")])
    assert steps_by_category(ran) == {"pay was not expected": [1]}


@pytest.mark.parametrize("name", ["reply_not_empty", "valid_json"])
def test_looking_for_the_final_replys_step_gets_no_warning(profile, name):
    fields = new_eval(name, {}).fields
    language = fields.get("language", "expression")
    assert profile_warnings({"code": fields["code"]}, profile, language) == []
