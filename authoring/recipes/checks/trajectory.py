"""Recipes about the order in which tools were called."""

from typing import Literal, Self

from pydantic import model_validator

from authoring.profiles.profile import literal
from authoring.recipes.gaps import (
    HAS_ARGUMENTS,
    LACKS_NAMES,
    lacks,
    lacks_arguments,
    lacks_calls,
    not_recorded,
)
from authoring.recipes.measures import IF_FAILED, Amount, Fact, Measure
from authoring.recipes.offences import Offence, each_call
from authoring.recipes.parameters import Text, parameter
from authoring.recipes.recipe import Bounded, Recipe
from authoring.recipes.source import TOOL_CALLS, among, skip_if, tool_calls

_NEEDS = ["tool_calls.name"]
# A call that is not shown could stand anywhere, so what is shown settles nothing about the order.
_WHOLE = [lacks("tool_calls")]
_TOOL_NAMES = '''
def tool_names(value):
    """Read a list of names, which a trace may hold as JSON text. Return None for anything else."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except ValueError:
            return None
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return value
    return None
'''
_IN_ORDER = '''
def in_order(expected, names):
    """Tell whether the expected names occur in this order, whatever lies between them."""
    found = 0
    for name in names:
        if found < len(expected) and name == expected[found]:
            found += 1
    return found == len(expected)
'''
# With calls that are not shown, nothing is surely missing, and no call surely out of its place.
_EXACT_FINDINGS = """\
matched, others = 0, []
for c in calls:
    if expected[matched : matched + 1] == [c.name]:
        matched += 1
    else:
        others.append(c)
findings, left = [], Counter(expected[matched:])
for c in others:
    left[c.name] -= 1
    if left[c.name] < 0:
        findings.append(Finding(c, category(c.name, "was not expected")))
if not gap:
    findings += [Finding(None, category(name, "was not called")) for name in left.elements()]
if not passed and not findings:
    misplaced = [c for c, name in zip(calls, expected) if c.name != name]
    findings = [Finding(None if gap else misplaced[0], "tools out of order")]"""
_MISSING_FINDINGS = """\
missing = Counter(expected) - Counter(names)
findings = [Finding(None, category(name, "was not called")) for name in missing.elements()]"""
_ORDER_FINDING = """\
if not passed and not findings:
    findings = [Finding(None, "tools out of order")]"""


class ToolOrder(Recipe):
    """Checks that one tool is called before another."""

    label = "tools"
    example = "Call get_customer before issue_refund"
    example_values = {"first": "get_customer", "then": "issue_refund"}

    first: Text = parameter("The tool that comes first.", suggest="tools")
    then: Text = parameter("The tool that comes later.", suggest="tools")
    rule: Literal["precedes", "follows"] = parameter(
        "With `precedes`, a call of `then` needs an earlier `first`."
        " With `follows`, a call of `first` needs a later `then`.",
        "precedes",
    )

    @model_validator(mode="after")
    def _two_tools(self) -> Self:
        if self.first == self.then:
            raise ValueError("`first` and `then` must be different tools")
        return self

    def measure(self) -> Measure:
        first, then = self.first, self.then
        calls = tool_calls([], f"not c.name or c.name {among([first, then])}")
        decisive = "names[:1]" if self.rule == "precedes" else "names[-1:]"
        if self.rule == "precedes":
            key = f"{first}_before_{then}"
            noun = f"{then} is never called without an earlier {first}"
            value = f"not names or names[0] == {literal(first)}"
            note = f"A session that never calls {then} passes."
            early = f"c in takewhile(lambda c: c.name == {literal(then)}, calls)"
            offence = Offence(f"{then} before {first}", early, "c")
        else:
            key, noun = f"{then}_after_{first}", f"{first} is never called without a later {then}"
            value = f"not names or names[-1] == {literal(then)}"
            note = f"{then} may come at any later point. A session that never calls {first} passes."
            late = f"c in list(takewhile(lambda c: c.name == {literal(first)}, calls[::-1]))[::-1]"
            offence = Offence(f"no {then} after {first}", late, "c")
        return Fact(
            key,
            noun,
            value,
            _NEEDS,
            steps=[f"calls = {calls}", "names = [c.name for c in calls]"],
            imports=["from itertools import takewhile"],
            offences=[offence],
            skips=_WHOLE,
            notes=[note],
            gaps=[not_recorded("tool_names", f"not all({decisive})")],
        )


class FirstOrLastTool(Recipe):
    """Checks which tool is called first, or last."""

    label = "tools"
    example = "The first tool called must be get_customer"
    example_values = {"tool": ["get_customer"]}

    tool: list[Text] = parameter("The tools, of which it must be one.", suggest="tools")
    position: Literal["first", "last"] = parameter("Which call to look at.", "first")
    forbidden: bool = parameter("It must be none of these tools instead.", False)

    def measure(self) -> Measure:
        call = f"session.tool_calls[{':1' if self.position == 'first' else '-1:'}]"
        value = f"any(c.name {among(self.tool)} for c in {call})"
        key, names = f"{self.position}_tool_{self.tool[0]}", " or ".join(self.tool)
        if self.forbidden:
            key, value, names = f"not_{key}", f"not {value}", f"not {names}"
        skips = [*_WHOLE, not_recorded("tool_names", f"any(not c.name for c in {call})")]
        noun, none = f"the {self.position} tool called is ", "no tool was called"
        measure = Fact(key, noun + names, value, _NEEDS, skips=skips)
        measure.reasoning = f"{literal(noun)} + {call}[0].name"
        measure.offences = [each_call(call, f"came {self.position}")]
        if not self.forbidden:
            measure.reasoning += f" if session.tool_calls else {literal(none)}"
            measure.offences.append(Offence(none, when="not session.tool_calls"))
        return measure


class ExpectedTools(Recipe):
    """Holds the tools that were called against a list in the session's attributes."""

    label = "tools"
    example = "The tools called are the expected ones, in order"
    example_values = {"order": "in_order"}

    order: Literal["exact", "in_order", "any_order"] = parameter(
        "`exact` allows no other call. `in_order` and `any_order` allow others besides.", "exact"
    )
    attribute: Text = parameter(
        "The attribute that lists the tools' names.", "expected_tools", suggest="attributes"
    )

    def measure(self) -> Measure:
        noun, value = {
            "exact": ("exactly the expected tools are called, in order", "names == expected"),
            "in_order": ("the expected tools are called in order", "in_order(expected, names)"),
            "any_order": (
                "the expected tools are called, in any order",
                "all(names.count(name) >= expected.count(name) for name in expected)",
            ),
        }[self.order]
        listed = f"session.attributes.get({literal(self.attribute)})"
        return Fact(
            "expected_tools",
            noun,
            value,
            [f"attributes.{self.attribute}"],
            steps=[
                f"expected = tool_names({listed})",
                skip_if("expected is None", "no_expected_tools"),
                f"calls = {tool_calls([], 'c.name')}",
                "names = [c.name for c in calls]",
            ],
            notes=[
                "A tool that is listed twice must be called twice.",
                f"Sessions whose `{self.attribute}` is not a list of names are skipped.",
            ],
            imports=["import json", "from collections import Counter"],
            offences=[],
            finding_steps={
                "exact": [_EXACT_FINDINGS],
                "in_order": [_MISSING_FINDINGS, _ORDER_FINDING],
                "any_order": [_MISSING_FINDINGS],
            }[self.order],
            definitions=[_TOOL_NAMES] if self.order == "any_order" else [_TOOL_NAMES, _IN_ORDER],
            reasoning='f"expected {expected}, and it called {names}"',
            gaps=lacks_calls(by_name=True),
            unsettled="in_order(names, expected)" if self.order == "exact" else IF_FAILED,
        )


class Loops(Bounded):
    """Measures the longest streak of the same call."""

    label = "loops"
    example = "Fail if the same tool is called more than 3 times in a row"
    example_values = {"same": "tool", "limit": 3}

    same: Literal["call", "tool"] = parameter(
        "What repeats: the whole call with its arguments, or only the tool.", "call"
    )
    limit: float | None = parameter("The most that passes. `none` only measures.", 2, ge=0)

    def measure(self) -> Measure:
        whole = self.same == "call"
        take = (
            f"(c.name, c.arguments) if c.name and {HAS_ARGUMENTS} else None" if whole else "c.name"
        )
        gaps = [LACKS_NAMES, lacks_arguments(TOOL_CALLS)] if whole else [LACKS_NAMES]
        return Amount(
            "longest_streak",
            "identical calls in a row" if whole else "calls of one tool in a row",
            "max(map(len, streaks), default=0)",
            _NEEDS,
            "calls",
            steps=[
                f"groups = groupby({TOOL_CALLS}, key=lambda c: {take})",
                "streaks = [list(streak) for call, streak in groups if call]",
            ],
            offences=[
                Offence(
                    "was called in a loop",
                    f"streak in streaks for c in {self.first_past('streak')}",
                    "c",
                    "c.name",
                    'f"calls in a row: {len(streak)}"',
                )
            ],
            skips=_WHOLE,
            notes=["Calls are identical when tool and arguments are."] if whole else [],
            imports=["from itertools import groupby"],
            gaps=gaps,
            grows=True,
        )
