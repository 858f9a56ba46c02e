"""Recipes about which tools were called, and how often."""

from typing import Literal

from authoring.profiles.profile import literal
from authoring.recipes.gaps import HAS_ARGUMENTS, lacks_arguments, lacks_calls
from authoring.recipes.measures import IF_FAILED, IF_PASSED, Amount, Count, Fact, Measure
from authoring.recipes.parameters import Text, parameter
from authoring.recipes.recipe import Bounded, Faults, Recipe
from authoring.recipes.source import NAMES, TOOL_CALLS, among, tool_calls

_NEEDS = ["tool_calls.name"]
_GAPS = lacks_calls(by_name=True)


def _count_of_calls(key: str, tools: list[str]) -> Measure:
    return Count(
        key,
        f"calls of {' or '.join(tools)}" if tools else "tool calls",
        f"len({tool_calls(tools)})",
        _NEEDS if tools else ["tool_calls"],
        "calls",
        gaps=lacks_calls(by_name=bool(tools)),
    )


class CallBudget(Bounded):
    """Counts the calls of some tools, or of all."""

    label = "tools"
    example = "At most 20 tool calls"
    example_values = {"limit": 20}

    tool: list[Text] = parameter("Only count these tools, together.", [], suggest="tools")

    def measure(self) -> Measure:
        measure = _count_of_calls(f"{[*self.tool, 'tool'][0]}_calls", self.tool)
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
        return _count_of_calls(self.tool[0], self.tool)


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
        if len(self.tool) > 1 and self.match == "all":
            measure.steps = [NAMES]
            measure.value = " and ".join(f"{literal(tool)} in names" for tool in self.tool)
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
        return Fact("only_allowed_tools", noun, value, _NEEDS, gaps=_GAPS, unsettled=IF_PASSED)


class DistinctTools(Bounded):
    """Counts the different tools that were called."""

    label = "tools"
    example = "How many different tools were used"

    def measure(self) -> Measure:
        value = f"len({{c.name for c in {TOOL_CALLS} if c.name}})"
        return Amount(
            "distinct_tools", "different tools", value, _NEEDS, "tools", gaps=_GAPS, grows=True
        )


class MostUsedTool(Bounded):
    """Counts the calls of whichever tool was called most."""

    label = "loops"
    example = "No single tool is called more than 5 times"
    example_values = {"limit": 5}

    def measure(self) -> Measure:
        return Amount(
            "most_used_tool_calls",
            "calls of the most used tool",
            "max(calls.values(), default=0)",
            _NEEDS,
            "calls",
            steps=[f"calls = Counter(c.name for c in {TOOL_CALLS} if c.name)"],
            imports=["from collections import Counter"],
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
        known = tool_calls(self.tool, f"c.name and {HAS_ARGUMENTS}", take="(c.name, c.arguments)")
        measure = Count(
            "repeated_calls",
            "calls that repeat an earlier one",
            "sum(call in calls[:i] for i, call in enumerate(calls))",
            [*_NEEDS, "tool_calls.arguments"],
            "calls",
            steps=[f"calls = {known}"],
            notes=["Calls are identical when tool and arguments are, however far apart."],
            gaps=[*_GAPS, lacks_arguments(tool_calls(self.tool))],
        )
        if self.count == "most_identical":
            measure.key, measure.noun = "most_identical_calls", "identical calls"
            measure.value = "max((calls.count(call) for call in calls), default=0)"
        return measure
