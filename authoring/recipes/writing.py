"""Writes an eval's fields from a recipe that has its parameters."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from textwrap import indent
from typing import Any

from authoring.profiles.profile import literal
from authoring.recipes.gaps import Skip
from authoring.recipes.measures import IF_PASSED, Count, Fact, Measure, Share
from authoring.recipes.offences import CATEGORY
from authoring.recipes.recipe import Bounded, Recipe
from authoring.recipes.reporting import finding_steps, listed
from authoring.recipes.source import among, skip_if, within
from sandbox.guest.results import clean_text
from sandbox.runs.result_kinds import KINDS

FIRST_VERSION = "1.0.0"


@dataclass(frozen=True)
class Written:
    """Holds an eval's fields, whose code is not yet formatted, and notes for its author."""

    fields: dict[str, Any]
    notes: list[str]


def write(recipe: Recipe, key: str = "") -> Written:
    """Write the first version of a recipe's eval, under this key or else one that describes it."""
    measure = recipe.measure()
    test, words = _demand(recipe, measure)
    key = key or _key(recipe, measure)
    unsettled = _unsettled(recipe, measure) if measure.gaps else ""
    kind, steps, result = _result(key, recipe, measure, test, unsettled)
    is_function = bool(steps or measure.definitions)
    fields = {
        "key": key,
        "version": FIRST_VERSION,
        "name": _name(measure, words),
        "labels": [recipe.label],
        "result": kind,
        "condition": _condition(recipe, [] if is_function else _skips_of_expression(measure)),
        "code": f"{result}\n",
    }
    if is_function:
        fields |= {"language": "function", "code": _module(measure, [*steps, f"return {result}"])}
    if not words:
        passes = "It only reports a number. Give it a limit or a minimum to make it pass or fail."
    elif isinstance(measure, Fact | Share) or words.startswith("there are"):
        passes = f"It passes when {words}."
    else:
        passes = f"It passes with {words}."
    return Written(fields, [passes, *measure.notes])


def as_key(text: str) -> str:
    """Return the key that is most like this text. It is empty if the text has no letter for one."""
    return re.sub(r"[^a-z0-9]+", "_", text.lower()).lstrip("0123456789_")[:60].rstrip("_")


def free_key(key: str, taken: Collection[str]) -> str:
    """Return an unused key, because deploying under a taken one would replace that eval."""
    choices = [key, *(f"{key[:56]}_{number}" for number in range(2, len(taken) + 2))]
    return next(choice for choice in choices if choice not in taken)


def _demand(recipe: Recipe, measure: Measure) -> tuple[str, str]:
    """Return when the eval passes, as source and in words. Both are empty if it only measures."""
    if not isinstance(recipe, Bounded):
        return measure.variable, measure.noun
    low, high, exclusive = recipe.minimum, recipe.limit, recipe.exclusive
    if isinstance(measure, Count) and high == 0:
        return f"{measure.variable} == 0", f"there are no {measure.noun}"

    def shown(number: float) -> str:
        return f"{number * 100:.10g}%" if isinstance(measure, Share) else f"{number:,.12g}"

    bounds = []
    if low is not None:
        bounds.append(f"{'more than' if exclusive else 'at least'} {shown(low)}")
    if high is not None:
        bounds.append(f"{'under' if exclusive else 'at most'} {shown(high)}")
    if high is not None and high == low:
        bounds = [f"exactly {shown(high)}"]
    words = f"{' and '.join(bounds)} {measure.noun}" if bounds else ""
    return within(measure.variable, low, high, exclusive), words


def _key(recipe: Recipe, measure: Measure) -> str:
    key = measure.key
    if isinstance(recipe, Bounded):
        if isinstance(measure, Count) and recipe.limit == 0:
            key = f"never_{key}" if key.startswith(("says_", "matches")) else f"no_{key}"
        elif recipe.limit is not None or recipe.minimum is not None:
            key += "_ok"
    return as_key(key) or "check"


def _name(measure: Measure, words: str) -> str:
    name = words.removeprefix("there are ") or measure.noun
    if not words and (isinstance(measure, Share) or name.startswith(f"{measure.unit} f")):
        name = measure.key.replace("_", " ")
    name = " ".join(name.split())
    if "_" not in name.partition(" ")[0]:
        name = name[:1].upper() + name[1:]
    return clean_text(name, 128)


def _unsettled(recipe: Recipe, measure: Measure) -> str:
    """Return source that tells if a gap could change the verdict, and none if it always could."""
    if not (measure.grows and isinstance(recipe, Bounded)):
        return measure.unsettled
    if recipe.limit is not None:
        return within(measure.variable, None, recipe.limit, recipe.exclusive)
    return within(measure.variable, None, recipe.minimum, not recipe.exclusive)


def _steps(measure: Measure, is_bounded: bool, unsettled: str) -> tuple[list[str], str]:
    """Return a function's statements up to its result, and source for its value."""
    steps = [*(skip_if(*each) for each in measure.skips), *measure.steps]
    if not unsettled:
        steps += [skip_if(*each) for each in measure.gaps]
        if not is_bounded and len(measure.value) <= 30:
            return steps, measure.value
    steps.append(f"{measure.variable} = {measure.value}")
    if unsettled:
        steps += ["# What was seen may settle the verdict, whatever else is missing.", "gap = None"]
        for number, (test, reason) in enumerate(measure.gaps):
            steps.append(f"{'elif' if number else 'if'} {test}:\n    gap = {literal(reason)}")
        steps.append(f"if gap and {unsettled}:\n    return ConditionResult(False, gap)")
    return steps, measure.variable


def _result(
    key: str, recipe: Recipe, measure: Measure, test: str, unsettled: str
) -> tuple[str, list[str], str]:
    """Return the kind of result, the statements that lead up to it, and its source."""
    steps: list[str] = []
    value, why = measure.value, measure.reasoning
    is_bounded = bool(test) and not isinstance(measure, Fact)
    is_function = bool(is_bounded or measure.steps or measure.definitions)
    if is_function:
        steps, value = _steps(measure, is_bounded, unsettled)
    elif isinstance(measure, Fact):
        return "assertion", [], _either_verdict(key, measure)
    if isinstance(measure, Fact):
        kind = "assertion"
    elif test:
        kind, value = "assertion", test
        noun = measure.noun.replace("{", "{{").replace("}", "}}")
        why = why or "f" + literal(measure.shown.format(noun=noun))
        if unsettled:
            why += ' + (", as far as was recorded" if gap else "")'
    elif isinstance(measure, Share):
        kind = "score"
    else:
        kind, value = "metric", f"Metric({value}, unit={literal(measure.unit)})"
    findings = listed(measure.faults, in_function=False) if measure.faults else ""
    if is_function:
        more, why = finding_steps(recipe, measure, why)
        steps, findings = steps + more, "findings" if more else ""
    leading = KINDS[kind].leading(key, value)
    arguments = f"{leading}, reasoning={why}" if why else leading
    if measure.summary:
        arguments += f", summary={measure.summary}"
    if findings:
        arguments += f", findings={findings}"
    return kind, steps, f"EvalResult({arguments})"


def _either_verdict(key: str, fact: Fact) -> str:
    """Return an expression that tests a fact once, and says what it found if that is false."""
    passes, fails = (KINDS["assertion"].leading(key, each) for each in ("True", "False"))
    why = fact.reasoning or literal(fact.offences[0].what)
    findings = listed(fact.offences, in_function=False)
    return (
        f"(EvalResult({passes}, reasoning={literal(fact.noun)}) if {fact.value}"
        f" else EvalResult({fails}, reasoning={why}, findings={findings}))"
    )


def _module(measure: Measure, body: list[str]) -> str:
    imports = sorted(set(measure.imports), key=lambda line: (line.startswith("from"), line))
    evaluate = "def evaluate(session):\n" + indent("\n".join(body), "    ")
    definitions = measure.definitions + ([CATEGORY] if "category(" in evaluate else [])
    parts = ["\n".join(imports), *(each.strip() for each in definitions), evaluate]
    return "\n\n".join(part for part in parts if part) + "\n"


def _skips_of_expression(measure: Measure) -> list[Skip]:
    """Return the skips that an expression's condition makes, since its code cannot make any."""
    if not measure.unsettled:
        return [*measure.skips, *measure.gaps]
    unsettled = measure.value if measure.unsettled == IF_PASSED else f"not ({measure.value})"
    gaps = [Skip(f"({test}) and {unsettled}", reason) for test, reason in measure.gaps]
    return [*measure.skips, *gaps]


def _condition(recipe: Recipe, skips: list[Skip]) -> str | None:
    scopes = (
        ("environment", recipe.environment, False),
        ("environment", recipe.except_environment, True),
        ("agent_id", recipe.agent, False),
        ("agent_id", recipe.except_agent, True),
    )
    tests = [f"session.{name} {among(some, negated=out)}" for name, some, out in scopes if some]
    if skips:
        branches = [
            f"ConditionResult(False, {literal(why)}) if {test} else " for test, why in skips
        ]
        tests.append(f"({''.join(branches)}True)")
    return " and ".join(tests) or None
