"""Recipes about the arguments of tool calls. None of them quotes an argument's value."""

from typing import Self

from pydantic import model_validator

from authoring.profiles.profile import literal
from authoring.recipes.gaps import HAS_ARGUMENTS, Skip, lacks_arguments, lacks_calls
from authoring.recipes.measures import IF_PASSED, Fact, Measure
from authoring.recipes.offences import Offence, each_call
from authoring.recipes.parameters import Pattern, Text, number_source, parameter
from authoring.recipes.recipe import Recipe, check_bounds
from authoring.recipes.schemas import Schema, add_validator
from authoring.recipes.source import pattern_source, tool_calls, value_source, within

_NEEDS = ["tool_calls.name", "tool_calls.arguments"]
_GAPS = [*lacks_calls(by_name=True), Skip("not calls", "tool_not_called"), lacks_arguments("calls")]
_VALUES_AT = '''
def values_at(value, path):
    """Return the values at a path of keys, going through each item of any list on the way."""
    if isinstance(value, list):
        return [found for item in value for found in values_at(item, path)]
    if not path:
        return [] if value is None else [value]
    return values_at(value.get(path[0]), path[1:]) if isinstance(value, dict) else []
'''
_IS_FINE_NUMBER = '''
def is_fine(value):
    """Tell whether a value is a number within the bounds. It may be written as text."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return not isinstance(value, bool) and math.isfinite(number) and {}
'''
_IS_FINE_TEXT = '''
def is_fine(value):
    """Tell whether the whole of a value matches. A number is matched as it is written."""
    return not isinstance(value, (bool, dict)) and bool(PATTERN.fullmatch(str(value)))
'''


class _OneArgument(Recipe):
    tool: list[Text] = parameter("The tools whose calls are checked.", suggest="tools")
    argument: Text = parameter(
        "Its key, or a path such as `payment.amount`. Each item of a list is checked.",
        suggest="argument_keys",
    )

    def _each_value(self, key: str, should: str, wrong: str) -> Measure:
        """Return a measure that holds each value of the argument against `is_fine`."""
        path = value_source(self.argument.replace("[]", "").split("."))
        readable = "all(isinstance(c.arguments, dict) for c in calls)"
        return Fact(
            f"{self.tool[0]}_{self.argument}_{key}",
            f"every {self.argument} of {' or '.join(self.tool)} {should}",
            "not wrong",
            _NEEDS,
            steps=[
                f"calls = {tool_calls(self.tool)}",
                f"given = [c for c in calls if {HAS_ARGUMENTS}]",
                f"values = [(c, value) for c in given for value in values_at(c.arguments, {path})]",
                "wrong = [c for c, value in values if not is_fine(value)]",
            ],
            gaps=[
                *_GAPS,
                Skip(f"not {readable}", "no_arguments"),
                Skip("not values", "no_such_argument"),
            ],
            unsettled=IF_PASSED,
            notes=["A call without the argument is not judged. Sessions with none are skipped."],
            definitions=[_VALUES_AT],
            reasoning=literal(f"{self.argument} {wrong}") + ' + f": {len(wrong)} of {len(values)}"',
            offences=[each_call("wrong", f"{self.argument} {wrong}")],
        )


class ArgumentBounds(_OneArgument):
    """Checks that a tool's argument is a number within bounds."""

    label = "arguments"
    example = "The amount of every issue_refund is at most 500"
    example_values = {"tool": ["issue_refund"], "argument": "amount", "limit": 500}

    limit: float | None = parameter("The most that the argument may be.", None)
    minimum: float | None = parameter("The least that the argument may be.", None)
    exclusive: bool = parameter("A number that equals a bound does not pass.", False)

    @model_validator(mode="after")
    def _has_bounds(self) -> Self:
        if self.limit is None and self.minimum is None:
            raise ValueError("give `limit`, `minimum` or both")
        check_bounds(self.minimum, self.limit, self.exclusive)
        return self

    def measure(self) -> Measure:
        words = ("over", "under") if self.exclusive else ("at least", "at most")
        bounds = zip(words, (self.minimum, self.limit), strict=True)
        should = " and ".join(f"{word} {number_source(n)}" for word, n in bounds if n is not None)
        measure = self._each_value("in_bounds", f"is {should}", "is out of bounds")
        test = within("number", self.minimum, self.limit, self.exclusive)
        measure.imports.append("import math")
        measure.definitions.append(_IS_FINE_NUMBER.format(test))
        return measure


class ArgumentPattern(_OneArgument):
    """Checks that a tool's argument matches a regular expression."""

    label = "arguments"
    example = "Every address that send_email is given ends in @example.com"
    example_values = {"tool": ["send_email"], "argument": "to", "pattern": r".+@example\.com"}

    pattern: Pattern = parameter("A Python regular expression that the whole value must match.")
    ignore_case: bool = parameter("Match in any case.", False)

    def measure(self) -> Measure:
        measure = self._each_value("matches", "matches the pattern as a whole", "does not match")
        constant = f"PATTERN = {pattern_source(self.pattern, self.ignore_case)}"
        measure.imports.append("import re")
        measure.definitions = [constant, *measure.definitions, _IS_FINE_TEXT]
        return measure


class ArgumentSchema(Recipe):
    """Checks that the arguments of a tool's calls fit a JSON Schema."""

    label = "arguments"
    example = "Every issue_refund has an order_id, and an amount that is a number"
    example_values = {
        "tool": ["issue_refund"],
        "schema": {
            "type": "object",
            "required": ["order_id", "amount"],
            "properties": {"amount": {"type": "number"}},
        },
    }

    tool: list[Text] = parameter("The tools whose calls are checked.", suggest="tools")
    json_schema: Schema = parameter("The JSON Schema of the arguments.", alias="schema")

    def measure(self) -> Measure:
        measure = Fact(
            f"{self.tool[0]}_arguments_fit",
            f"the arguments of every {' or '.join(self.tool)} fit the schema",
            "not found",
            _NEEDS,
            steps=[
                f"calls = {tool_calls(self.tool)}",
                f"found = [(c, fault) for c in calls if {HAS_ARGUMENTS}"
                " for fault in faults(c.arguments, SCHEMA, c.name)]",
            ],
            gaps=_GAPS,
            unsettled=IF_PASSED,
            notes=["Sessions that never call the tool are skipped."],
            reasoning='"; ".join(fault for c, fault in found[:10])',
            offences=[
                Offence("arguments break the schema", "c, fault in found", "c", "c.name", "fault")
            ],
        )
        # Without this, arguments that are broken JSON would pass a schema that only lists keys.
        add_validator(measure, {"type": "object"} | self.json_schema)
        return measure
