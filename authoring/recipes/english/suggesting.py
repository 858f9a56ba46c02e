"""Guesses the recipes that a declined description was after, and fills in what it can."""

import re
from contextlib import suppress
from copy import deepcopy
from functools import cache
from typing import Any

from authoring.profiles.profile import Profile
from authoring.recipes.catalog import RECIPES, BadRecipe, Suggestion, configure
from authoring.recipes.english.bounds import bounds, stated_bounds
from authoring.recipes.english.description import Description
from authoring.recipes.english.lexicon import EXACT, stem
from authoring.recipes.english.reading import Interpretation, Rule, Unclear
from authoring.recipes.recipe import Faults, Rate, Recipe

_SUGGESTIONS = 3
_ONLY_CALLING = ("required_tool", "forbidden_tool")
# Words that point at a recipe. They only ever order suggestions, and never decide a draft.
_CUES = {
    "argument_bounds": "argument amount value quantity price positive negative range dollars",
    "argument_pattern": "argument pattern format regex address domain recipient",
    "argument_schema": "argument schema shape field key parameter valid",
    "valid_json": "json parse parseable",
    "expected_answer": "expected reference similar similarity distance levenshtein correct truth",
    "expected_tools": "expected trajectory sequence plan",
    "personal_data": "pii personal email mail card credit address leak",
    "secrets": "secret key password credential leak api",
    "latency_percentile": "percentile p50 p90 p95 p99 median latency",
    "cost": "cost price dollars cents usd money expensive",
    "regex": "regex pattern url link digits format",
    "reply_not_empty": "empty blank silent",
    "reply_length": "length short concise verbose nothing empty",
    "phrase": "apologise apologize sorry mention",
    "hand_offs": "escalate human",
    "loops": "retry retries loop",
    "duration": "quick fast slow",
}


def suggestions(parsed: Description, profile: Profile, rules: list[Rule]) -> list[Suggestion]:
    """Return the likeliest recipes, each with the values that the description seems to give."""
    by_recipe = {rule.recipe: rule for rule in rules}
    said = {stem(word) for word in re.findall(r"[a-z0-9]+", parsed.text)}

    def likelihood(recipe: type[Recipe]) -> float:
        score = 2.5 * len(said & {stem(cue) for cue in _CUES.get(recipe.name, "").split()})
        score += 0.5 * len(said & _own_words(recipe))
        if parsed.tools:
            score += 1 if _names(recipe) & {"tool", "first"} else -2
        if recipe.name == "tool_order" and len(parsed.tools) == 2 and parsed.has("IF"):
            score += 7
        if recipe.name in _ONLY_CALLING and parsed.has("MAY HAPPEN") and not parsed.has("ONLY"):
            score -= 6
        if rule := by_recipe.get(recipe):
            unmet, stray = rule.misfit(parsed)
            score += 0 if unmet else max(1, 4 - stray)
        return score

    likeliest = sorted(RECIPES.values(), key=likelihood, reverse=True)[:_SUGGESTIONS]
    return [
        Suggestion(recipe, _values(recipe, by_recipe.get(recipe), deepcopy(parsed), profile))
        for recipe in likeliest
    ]


@cache
def _own_words(recipe: type[Recipe]) -> set[str]:
    words = re.findall(r"[a-z]+", f"{recipe.name} {recipe.summary()}".lower())
    return {stem(word) for word in words if EXACT.get(word) != "" and len(word) > 3}


def _names(recipe: type[Recipe]) -> set[str]:
    return {each.name for each in recipe.parameters()}


def _values(
    recipe: type[Recipe], rule: Rule | None, parsed: Description, profile: Profile
) -> dict[str, Any]:
    values, reading = _named(recipe, parsed, profile), Interpretation()
    if recipe.name in _ONLY_CALLING:
        return values
    if rule and not rule.misfit(parsed)[0]:
        with suppress(Unclear, BadRecipe):
            reading = rule.read(parsed, profile)
            measure = configure(recipe.name, values | reading.values).measure()
            values |= reading.values
            if not parsed.has("MAY") or parsed.numbers:
                return values | bounds(parsed, reading, measure)
    lacks_its_unit = parsed.time_unit and "unit" not in values
    if parsed.numbers and "limit" in _names(recipe) and not lacks_its_unit:
        if parsed.percent == issubclass(recipe, Rate):
            with suppress(Unclear):
                values |= stated_bounds(parsed, reading, is_share=parsed.percent)
    elif issubclass(recipe, Faults) and not parsed.flipped:
        values["limit"] = None  # Nothing says that it is unwanted, so it is only counted.
    return values


def _named(recipe: type[Recipe], parsed: Description, profile: Profile) -> dict[str, Any]:
    """Return the names and the unit in the description, for the parameters that take them."""
    found: dict[str, Any] = {
        "tool": parsed.tools,
        "text": parsed.names.get("QUOTE"),
        "model": parsed.names.get("MODEL_NAME"),
        "event_type": parsed.names.get("EVENT_TYPE"),
        "error_type": parsed.names.get("ERROR_TYPE"),
        **parsed.scope,
    }
    if recipe.label == "speed":
        found["unit"] = parsed.time_unit
    if recipe.label == "replies" and parsed.tools:
        found["where"] = "tool_outputs"
    if len(parsed.tools) == 2:
        later_first = parsed.has("IF AFTER") or parsed.flipped
        found["first"], found["then"] = parsed.tools[::-1] if later_first else parsed.tools
    if percentile := re.search(r"\bp(\d\d)\b|\b(\d\d)th\b", parsed.text):
        found["percentile"] = int(percentile[1] or percentile[2])
    keys = [
        key for t in parsed.tools if t in profile.tools for key in profile.tools[t].argument_keys
    ]
    found["argument"] = next((key for key in keys if parsed.mentions(re.escape(key.lower()))), "")
    return {name: value for name, value in found.items() if value and name in _names(recipe)}
