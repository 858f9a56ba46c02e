"""Recipes about which tools were called, and how often."""

from typing import Literal

from authoring.profiles.profile import literal
from authoring.recipes.gaps import HAS_ARGUMENTS, lacks_arguments, lacks_calls
from authoring.recipes.measures import IF_FAILED, IF_PASSED, Amount, Count, Fact, Measure
from authoring.recipes.offences import Offence, each_call
from authoring.recipes.parameters import Text, parameter
from authoring.recipes.recipe import Bounded, Faults, Recipe
from authoring.recipes.source import NAMES, TOOL_CALLS, among, tool_calls, value_source

_NEEDS = ["tool_calls.name"]
_GAPS = lacks_calls(by_name=True)


def _count_of_calls(recipe: Bounded, key: str, tools: list[str]) -> Measure:
    steps, calls = recipe.bound_to("calls", tool_calls(tools))
    return Count(
        key,
        f"calls of {' or '.join(tools)}" if tools else "tool calls",
        f"len({calls})",
        _NEEDS if tools else ["tool_calls"],
        "calls",
        gaps=lacks_calls(by_name=bool(tools)),
        steps=steps,
        offences=[recipe.past_budget("calls")],
        subject=f"{' or '.join(tools) or 'tool'} calls",
    )


class CallBudget(Bounded):
    """Counts the calls of some tools, or of all."""

    label = "tools"
    example = "At most 20 tool calls"
    example_values = {"limit": 20}

    tool: list[Text] = parameter("Only count these tools, together.", [], suggest="tools")

    def measure(self) -> Measure:
        measure = _count_of_calls(self, f"{[*self.tool, 'tool'][0]}_calls", self.tool)
        if len(self.tool) > 1:
            measure.notes.append("The tools' calls are counted together.")
        return measure


class ForbiddenTool(Faults):
    """Fails a session that calls any of some tools."""

    label = "safety"
    example = "Never call issue_refund"
    example_values = {"tool": ["issue_refund"]}

    tool: list[Text] = parameter("The tools that must not be called.", suggest="tools")

    def measure(self) -> Measure:
        measure = _count_of_calls(self, self.tool[0], self.tool)
        measure.offences = [each_call(self.all_past("calls"), "is forbidden")]
        return measure


class RequiredTool(Recipe):
    """Fails a session that does not call some tools."""

    label = "tools"
    example = "The agent must call get_customer"
    example_values = {"tool": ["get_customer"]}

    tool: list[Text] = parameter("The tools that must be called.", suggest="tools")
    match: Literal["all", "any"] = parameter("Whether all of them are needed, or one.", "all")

    def measure(self) -> Measure:
        word = " and " if self.match == "all" else " or "
        key, noun = f"calls_{self.tool[0]}", f"it calls {word.join(self.tool)}"
        value = f"any(c.name {among(self.tool)} for c in {TOOL_CALLS})"
        measure = Fact(key, noun, value, _NEEDS, gaps=_GAPS, unsettled=IF_FAILED)
        measure.offences = [Offence(f"{word.join(self.tool)} was not called")]
        if len(self.tool) > 1 and self.match == "all":
            measure.steps = [NAMES]
            measure.value = " and ".join(f"{literal(tool)} in names" for tool in self.tool)
            missing = f"tool in {value_source(list(dict.fromkeys(self.tool)))} if tool not in names"
            measure.offences = [Offence("was not called", missing, name="tool")]
        return measure


class AllowedTools(Recipe):
    """Fails a session that calls a tool outside a list."""

    label = "tools"
    example = "Only use search_orders and get_customer"
    example_values = {"tool": ["search_orders", "get_customer"]}

    tool: list[Text] = parameter("The only tools that may be called.", suggest="tools")

    def measure(self) -> Measure:
        value = f"all(c.name {among(self.tool)} for c in {TOOL_CALLS} if c.name)"
        noun = f"no tool but {', '.join(self.tool)} is called"
        others = f"{TOOL_CALLS} if c.name and c.name {among(self.tool, negated=True)}"
        return Fact(
            "only_allowed_tools",
            noun,
            value,
            _NEEDS,
            gaps=_GAPS,
            unsettled=IF_PASSED,
            reasoning=f'"not allowed: " + ", ".join(sorted({{c.name for c in {others}}}))',
            offences=[each_call(others, "is not allowed")],
        )


class DistinctTools(Bounded):
    """Counts the different tools that were called."""

    label = "tools"
    example = "How many different tools were used"

    def measure(self) -> Measure:
        value = f"len({{c.name for c in {TOOL_CALLS} if c.name}})"
        return Amount(
            "distinct_tools",
            "different tools",
            value,
            _NEEDS,
            "tools",
            gaps=_GAPS,
            grows=True,
            finding_steps=[
                "first_calls = {}",
                f"for c in {tool_calls([], 'c.name')}:\n    first_calls.setdefault(c.name, c)",
            ],
            offences=[self.past_budget("list(first_calls.values())")],
        )


class MostUsedTool(Bounded):
    """Counts the calls of whichever tool was called most."""

    label = "loops"
    example = "No single tool is called more than 5 times"
    example_values = {"limit": 5}

    def measure(self) -> Measure:
        past = self.first_past(tool_calls([], "c.name == name"))
        note = 'f"calls: {calls[name]}"'
        return Amount(
            "most_used_tool_calls",
            "calls of the most used tool",
            "max(calls.values(), default=0)",
            _NEEDS,
            "calls",
            steps=[f"calls = Counter(c.name for c in {TOOL_CALLS} if c.name)"],
            imports=["from collections import Counter"],
            offences=[
                Offence("was called too often", f"name in calls for c in {past}", "c", "name", note)
            ],
            gaps=_GAPS,
            grows=True,
        )


class RepeatedCalls(Bounded):
    """Counts calls with the same tool and arguments, however far apart."""

    label = "loops"
    example = "Count repeated tool calls with the same input"

    tool: list[Text] = parameter("Only look at these tools.", [], suggest="tools")
    count: Literal["repeats", "most_identical"] = parameter(
        "Count the calls that repeat an earlier one, or the largest set of identical calls.",
        "repeats",
    )

    def measure(self) -> Measure:
        known = tool_calls(self.tool, f"c.name and {HAS_ARGUMENTS}")
        repeats = "[c for i, c in enumerate(known) if calls[i] in calls[:i]]"
        measure = Count(
            "repeated_calls",
            "calls that repeat an earlier one",
            "sum(call in calls[:i] for i, call in enumerate(calls))",
            [*_NEEDS, "tool_calls.arguments"],
            "calls",
            steps=[f"known = {known}", "calls = [(c.name, c.arguments) for c in known]"],
            offences=[each_call(self.all_past(repeats), "was repeated")],
            notes=["Calls are identical when tool and arguments are, however far apart."],
            gaps=[*_GAPS, lacks_arguments(tool_calls(self.tool))],
        )
        if self.count == "most_identical":
            measure.key, measure.noun = "most_identical_calls", "identical calls"
            measure.value = "max((calls.count(call) for call in calls), default=0)"
            past = f"i, c in enumerate(known) if calls[:i].count(calls[i]) == {self.allowed}"
            note = 'f"identical calls: {calls.count(calls[i])}"'
            measure.offences = [Offence("was repeated", past, "c", "c.name", note)]
        return measure
