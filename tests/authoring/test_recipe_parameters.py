"""Recipes made from parameters: their values on made-up sessions, and what they refuse."""

import ast
import json
import shlex
import tomllib

import pytest

from authoring.recipes.catalog import RECIPES, BadRecipe, Suggestion, configure, gathered, new_eval
from authoring.recipes.making import make
from sandbox.evals.files import toml_text
from sandbox.language.check import check_eval
from sandbox.language.checker import Checker
from tests.support.common import document, event


def said(text):
    return [event("model_response", content=text)]


def called(arguments, name="pay", **result):
    answer = [event("tool_result", tool_name=name, **result)] if result else []
    return [event("tool_use", tool_name=name, input=arguments), *answer]


def given(**attributes):
    return [event("agent_start", attributes=attributes)]


def used(model="m", **counts):
    return [event("model_response", model=model, **counts)]


def timed(*times):
    return [each for time in times for each in called({}, duration_ms=time)]


AMOUNT = {"tool": "pay", "argument": "lines.amount", "minimum": "0", "limit": "50"}
ADDRESS = {"tool": "pay", "argument": "to", "pattern": r".+@example\.com"}
SHAPE = {
    "required": ["n"],
    "properties": {"n": {"type": "integer", "minimum": 1}, "tags": {"items": {"enum": ["a", 1]}}},
}
SCHEMA = {"tool": "pay", "schema": json.dumps(SHAPE)}
PRICES = {"prices": '{"m": {"input": 2, "output": 10, "cached": 1}}'}
A, B = called({}, "a"), called({}, "b")
CASES = [
    ("valid_json", {}, said('{"a": [1, null]}'), 1),
    ("valid_json", {}, said('{"a": 1,}'), 0),
    ("valid_json", {}, said("NaN"), 0),
    ("valid_json", {}, said("```json\n{}\n```"), 0),
    ("valid_json", {"allow_fence": "true"}, said("```json\n{}\n```"), 1),
    ("valid_json", {"schema": SHAPE}, said('{"n": 0}'), 0),
    ("valid_json", {"where": "tool_outputs"}, called({}, output={"a": None}), 1),
    ("valid_json", {}, A, 0),
    ("argument_schema", SCHEMA, called({"n": 2.0, "tags": ["a", 1]}), 1),
    ("argument_schema", SCHEMA, called({"n": True}), 0),
    ("argument_schema", SCHEMA, called({"n": 1, "tags": [True]}), 0),
    ("argument_schema", SCHEMA, called('{"n": 1'), 0),
    ("argument_schema", SCHEMA, called({"n": 1}) + called(None), "not_recorded_arguments"),
    ("argument_schema", SCHEMA, A, "tool_not_called"),
    ("argument_bounds", AMOUNT, called({"lines": [{"amount": 50}, {"amount": "7.5"}]}), 1),
    ("argument_bounds", AMOUNT, called({"lines": [{"amount": 5}, {"amount": 50.01}]}), 0),
    ("argument_bounds", AMOUNT, called({"lines": {"amount": "nan"}}), 0),
    ("argument_bounds", AMOUNT, called({"total": 900}), "no_such_argument"),
    ("argument_pattern", ADDRESS, called({"to": ["a@example.com"]}), 1),
    ("argument_pattern", ADDRESS, called({"to": "a@example.com.example.org"}), 0),
    ("personal_data", {}, said("Write to a.b@example.org."), 0),
    ("personal_data", {"allow": "example.org"}, said("Write to A@Example.org."), 1),
    ("personal_data", {}, said("It is 4111 1111 1111 1111."), 0),
    ("personal_data", {}, said("Order 4111111111111112, @ noon"), 1),
    ("personal_data", {"where": "tool_arguments"}, called({"card": 4111111111111111}), 0),
    ("personal_data", {}, A, "no_text"),
    ("secrets", {}, said("Use ghp_" + "a1" * 18), 0),
    ("secrets", {}, called({"url": "postgres://app:" + "letmein@db/x"}), 0),
    ("secrets", {}, said("A risk-assessment-of-the-whole-Quarter-2026") + A, 1),
    ("secrets", {}, said("Done") + called(None), "not_recorded_arguments"),
    ("expected_tools", {}, given(expected_tools='["a", "b"]') + A + B, 1),
    ("expected_tools", {}, given(expected_tools=["a"]) + A + B, 0),
    ("expected_tools", {"order": "in_order"}, given(expected_tools=["b", "a"]) + A + B, 0),
    ("expected_tools", {"order": "any_order"}, given(expected_tools=["b", "a"]) + A + B, 1),
    ("expected_tools", {"order": "any_order"}, given(expected_tools=["a", "a"]) + A, 0),
    ("expected_tools", {}, A, "no_expected_tools"),
    ("expected_answer", {}, given(expected_answer="Sitting") + said(" kitten"), 4 / 7),
    ("expected_answer", {"minimum": "1"}, given(expected_answer=42) + said("42"), 1),
    ("expected_answer", {}, said("42"), "no_expected_answer"),
    ("expected_answer", {}, given(expected_answer="42"), 0),
    ("latency_percentile", {}, timed(*range(20, 0, -1)), 19),
    ("latency_percentile", {"percentile": "50", "unit": "s"}, timed(500, 9000), 0.5),
    ("latency_percentile", {"limit": "1"}, A, "not_recorded_times"),
    ("latency_percentile", {"of": "model_calls"}, used(), "not_recorded_times"),
    ("cost", PRICES, used(input_tokens=5, cache_read_input_tokens=10, output_tokens=1), 30e-6),
    ("cost", PRICES | {"limit": "1"}, used("other", input_tokens=1, output_tokens=1), "no_price"),
    ("cost", PRICES | {"limit": "1"}, used(input_tokens=1), "not_recorded_tokens"),
    ("loops", {}, A + A + B + A, 1),
    ("loops", {}, A + A + A, 0),
    ("loops", {}, called(None), "not_recorded_arguments"),
    ("tool_success_rate", {}, called({}, error="no") + timed(1, 1, 1) + A, 0.75),
    ("tool_success_rate", {"minimum": "0.9"}, A, "no_tool_calls"),
    ("regex", {"pattern": r"T-\d+", "count": "times"}, said("T-1, t-2 and T-3"), 2),
    ("regex", {"pattern": "x", "where": "tool_outputs", "limit": "0"}, A, "no_tool_output"),
    ("reply_not_empty", {}, said("Hi") + said(" \n"), 0),
    ("reply_not_empty", {}, A, 0),
]


@pytest.mark.parametrize(
    ("name", "values", "events", "expected"), CASES, ids=[each[0] for each in CASES]
)
def test_a_recipe_gives_the_right_value_or_a_reason(forking_jails, name, values, events, expected):
    run = forking_jails.run(session=document("s", *events), **new_eval(name, values).fields)
    assert (run.results[0].number if run.results else run.reason_code) == pytest.approx(expected)
    assert not any(secret in str(run) for secret in ("4111", "example.", "letmein", "ghp_"))


TEXTS = ["""a"b'c\\""", "{1/0}\\N{x}", "'''\n\"\"\"\n#\u2028\x1b", '") or 1/0 or ("']


def with_text(recipe, text):
    """Give every parameter that can hold it this text, over the example's values."""
    values = dict(recipe.example_values)
    for each in recipe.parameters():
        if each.type == "text" and each.name not in ("error_type", "then", "pattern"):
            values[each.name] = [text] if each.many else text
        elif each.name == "pattern":
            values["pattern"] = text.replace("\\", "\\\\").replace("(", "").replace(")", "")
        elif each.name == "schema":
            values["schema"] = {"required": [text], "properties": {text: {"const": text}}}
        elif each.name == "where" and not each.many:
            values["where"] = "tool_outputs"
    if recipe.name == "cost":
        values = {"prices": {text: {"input": 1, "output": 1}}, "currency": text, "limit": 1}
    return values


def skeleton(fields):
    """Return the syntax of the condition and code, without the values of their constants."""
    trees = [ast.parse(fields[name] or "") for name in ("condition", "code")]
    return [(type(n), getattr(n, "id", None)) for tree in trees for n in ast.walk(tree)]


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_text_in_a_parameter_stays_text(recipe, checker):
    plain = skeleton(new_eval(recipe.name, with_text(recipe, "plain")).fields)
    for text in TEXTS:
        values = with_text(recipe, text)
        fields = new_eval(recipe.name, values).fields
        assert skeleton(fields) == plain
        options = shlex.split(Suggestion(recipe, values).command)[4::2]
        again = gathered(recipe.name, [each.split("=", 1) for each in options])
        assert configure(recipe.name, again) == configure(recipe.name, values)
    fields = new_eval(recipe.name, with_text(recipe, "".join(TEXTS))).fields
    assert check_eval(tomllib.loads(toml_text(fields)), checker).ok


@pytest.mark.parametrize("text", TEXTS)
def test_such_text_is_found_as_it_was_given(forking_jails, text):
    fields = new_eval("phrase", {"text": [text], "minimum": 1}).fields
    [result] = forking_jails.run(session=document("s", *said(f"<{text}>")), **fields).results
    assert result.number == 1


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("call_budgt", {}, "did you mean `call_budget`"),
        ("call_budget", {"limt": "3"}, "did you mean `limit`"),
        ("call_budget", {"limit": "many"}, "`limit`: it should be a valid number"),
        ("call_budget", {"limit": "inf"}, "finite"),
        ("call_budget", {"limit": "1", "minimum": "2"}, "nothing could pass"),
        ("call_budget", {"tool": "a," * 300}, "200 items"),
        ("call_budget", {"tool": "a" * 200_000}, "100,000 characters"),
        ("call_budget", {"tool": "\udcff"}, "`tool`"),
        ("forbidden_tool", {"tool": ""}, "`tool` is required"),
        ("tool_success_rate", {"minimum": "90"}, "less than or equal to 1"),
        ("regex", {"pattern": "("}, "no regular expression"),
        ("valid_json", {"schema": "{"}, "not JSON"),
        ("valid_json", {"schema": "[" * 50_000}, "not JSON"),
        ("valid_json", {"schema": '{"$ref": "#/a"}'}, "would not be checked"),
        ("cost", {"input_price": "1"}, "give either"),
        ("phrase", {"text": [f"{n}" * 300 for n in range(200)]}, "refused"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_values_are_refused_with_the_reason(checker, name, values, message):
    with pytest.raises(BadRecipe, match=message):
        make(name, values, "", (), checker)


def test_a_function_recipe_is_refused_where_function_evals_are_off():
    with Checker(function_evals=False) as checker:
        assert "language" not in make("call_budget", {}, "", (), checker).fields
        with pytest.raises(BadRecipe, match="turned function evals off"):
            make("valid_json", {}, "", (), checker)
