from authoring.recipes.catalog import RECIPES
from tests.support.common import document, event, refused


def test_recipes_are_listed_filled_in_and_suggested(sqlite_tenant):
    client = sqlite_tenant.client
    listed = {each.name: each for each in client.list_recipes()}
    assert list(listed) == list(RECIPES)
    schema = listed["argument_schema"]
    tool = schema.parameters[0]
    assert (tool.name, tool.required, tool.many, tool.suggestions) == ("tool", True, True, "tools")
    assert client.new_eval(schema.name, schema.values).eval == schema.eval

    values = {"tool": ["a,b", "é"], "limit": 0}
    made = client.new_eval("call_budget", values)
    assert made.notes[0] == "It passes when there are no calls of a,b or é."
    assert list(client.list_evals()) == []
    client.submit(document("s", event("tool_use", tool_name="é")))
    assert client.try_out(made.eval).runs[0].results[0].reasoning.endswith(": 1")
    client.deploy(made.eval)
    assert client.new_eval("call_budget", values).eval.key == f"{made.eval.key}_2"
    assert client.new_eval("call_budget", values, key=made.eval.key).eval == made.eval
    with refused("invalid_recipe"):
        client.new_eval("call_budget", {"limit": -1})

    best = list(client.draft("Tool errors are fine"))[-1].declined.nearest[0]
    assert best.command == "evalfleet new tool_errors --set limit=none"
    assert client.new_eval(best.name, best.values).eval.key == "tool_errors"


def test_a_share_in_a_reasoning_is_not_rounded_across_its_bound(local):
    made = local.do(local.services.authoring.from_recipe, "tool_success_rate", {"minimum": 0.667})
    local.do(local.services.catalog.deploy, made.fields)
    events = []
    for name, more in ("a", {}), ("b", {}), ("c", {"error": "down"}):
        events += event("tool_use", tool_name=name), event("tool_result", tool_name=name, **more)
    local.submit(document("s1", *events))
    local.work()
    [evaluation] = local.evaluations()
    [result] = evaluation.named_results.values()
    assert (result.bool_value, result.reasoning) == (
        False,
        "66.6667% of tool calls succeed; c failed",
    )
