"""Writes the part of a recipe's code that gives its findings, and says what was found."""

from textwrap import indent

from authoring.profiles.profile import literal
from authoring.recipes.measures import Fact, Measure
from authoring.recipes.offences import Offence
from authoring.recipes.recipe import Bounded, Recipe
from authoring.recipes.source import within

_CATEGORIES = "sorted({finding.category for finding in findings})"


def listed(offences: list[Offence], *, in_function: bool = True) -> str:
    """Return source for one list of all these findings."""
    return " + ".join(each.source(in_function=in_function) for each in offences) or "[]"


def finding_steps(recipe: Recipe, measure: Measure, why: str) -> tuple[list[str], str]:
    """Return a function's statements that make `findings`, if any, and source for its reasoning.

    `why` is source for what the reasoning says apart from the findings.
    """
    if isinstance(measure, Fact):
        made = [f"findings = {listed(measure.offences)}"] if measure.offences else []
        found = f'"; ".join({_CATEGORIES}) or {literal(measure.noun)}'
        return [*measure.finding_steps, *made], why or found
    assert isinstance(recipe, Bounded)
    steps, given = [f"findings = {listed(measure.faults)}"], list(measure.faults)
    if recipe.limit is not None and measure.offences:
        given += (offences := _of_a_bound(measure, measure.offences, "over the limit"))
        body = [*measure.finding_steps, f"findings += {listed(offences)}"]
        steps.append(_if(recipe.over(measure.variable), body))
    if recipe.minimum is not None and measure.shortfalls:
        given += (shortfalls := _of_a_bound(measure, measure.shortfalls, "under the minimum"))
        is_under = within(measure.variable, None, recipe.minimum, not recipe.exclusive)
        steps.append(_if(is_under, [f"findings += {listed(shortfalls)}"]))
    if not given:
        return [], why
    if why:
        steps, why = [f"measured = {why}", *steps], "measured"
    if any(each.name for each in given):
        why = f'"; ".join([measured] + {_CATEGORIES})' if why else f'"; ".join({_CATEGORIES})'
    return steps, why


def _of_a_bound(measure: Measure, offences: list[Offence], broken: str) -> list[Offence]:
    """Give the offences that have no category of their own that of the bound."""
    what = f"{measure.subject or measure.key.replace('_', ' ')} {broken}"
    return [each if each.what else each._replace(what=what, note="measured") for each in offences]


def _if(test: str, body: list[str]) -> str:
    return f"if {test}:\n" + indent("\n".join(body), "    ")
