"""Finds recipes by name, and makes evals of them from values given as text or JSON."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from pydantic import ValidationError

from authoring.recipes.parameters import Parameter
from authoring.recipes.recipe import Recipe
from authoring.recipes.writing import Written, write
from sandbox.guest.results import KEY_RULE, is_key
from sandbox.language.problems import did_you_mean

# The modules in checks/, in the order in which their recipes are listed.
_SUBJECTS = "tool_use trajectory arguments failures outcomes cost speed replies answers privacy"
# Every class in these modules that has an example is a recipe. The others are their bases.
RECIPES: dict[str, type[Recipe]] = {
    each.name: each
    for subject in _SUBJECTS.split()
    for each in vars(import_module(f"authoring.recipes.checks.{subject}")).values()
    if isinstance(each, type) and issubclass(each, Recipe) and "example" in vars(each)
}
_ITEMS = 200
_CHARACTERS = 100_000


class BadRecipe(ValueError):
    """There is no such recipe, or the values do not fit it. The message says what would."""


def new_eval(name: str, values: Mapping[str, Any], key: str = "") -> Written:
    """Return the fields and notes of the eval that a recipe gives, or raise BadRecipe.

    Each value is text, as on a command line, or what JSON decodes to. The code is not formatted.
    """
    if key and not is_key(key):
        raise BadRecipe(f"the key {KEY_RULE}")
    return write(configure(name, values), key)


def recipe_named(name: str) -> type[Recipe]:
    """Return the recipe with this name, or raise BadRecipe."""
    if name not in RECIPES:
        advice = did_you_mean(name[:80], RECIPES, "`evalfleet recipes` lists them")
        raise BadRecipe(f"there is no recipe `{name[:80]}`; {advice}")
    return RECIPES[name]


def configure(name: str, values: Mapping[str, Any]) -> Recipe:
    """Return a recipe with these values for its parameters, or raise BadRecipe."""
    recipe = recipe_named(name)
    given = {}
    for each, raw in values.items():
        parameter = _parameter(recipe, each)
        value = _read(recipe, parameter, raw)
        # No value lifts a usual limit. Elsewhere it leaves the default in place.
        if value is not None or each == "limit":
            given[each] = value
    try:
        return recipe.model_validate(given)
    except ValidationError as error:
        faults = dict.fromkeys(_fault(recipe, each) for each in error.errors()[:5])
        raise BadRecipe(f"{name}: {'; '.join(faults)}") from None


def gathered(name: str, settings: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Return the values of a command's `--set` options, in which a list may be set repeatedly."""
    recipe = recipe_named(name)
    values: dict[str, Any] = {}
    for each, text in settings:
        if (parameter := _parameter(recipe, each)).many:
            values[each] = values.get(each, []) + (_read(recipe, parameter, text) or [])
        elif each in values:
            raise BadRecipe(f"{name}: `{each}` takes one value, and is set twice")
        else:
            values[each] = text
    return values


@dataclass(frozen=True)
class Suggestion:
    """Holds a recipe, and as many of its values as are known."""

    recipe: type[Recipe]
    values: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, recipe: Recipe) -> "Suggestion":
        """Return the suggestion that makes this configured recipe again."""
        return cls(type(recipe), recipe.model_dump(by_alias=True, exclude_unset=True))

    @property
    def name(self) -> str:
        """Return the recipe's name."""
        return self.recipe.name

    @property
    def example(self) -> str:
        """Return the recipe's example, in English."""
        return self.recipe.example

    @property
    def missing(self) -> list[str]:
        """Return the names of the required parameters that have no value yet."""
        required = [each.name for each in self.recipe.parameters() if each.required]
        return [name for name in required if name not in self.texts]

    @property
    def texts(self) -> dict[str, str]:
        """Return the values as the text that `new_eval` takes, leaving out the defaults."""
        return {
            each.name: each.text(self.values[each.name]) or "none"
            for each in self.recipe.parameters()
            if self.values.get(each.name, each.default) not in (each.default, [])
        }

    @property
    def command(self) -> str:
        """Return the shell command for it. A required value that is unknown is left empty."""
        words = ["evalfleet", "new", self.recipe.name]
        for name, text in (self.texts | dict.fromkeys(self.missing, "")).items():
            words += ["--set", f"{name}={shlex.quote(text) if text else ''}"]
        return " ".join(words)


def _parameter(recipe: type[Recipe], name: str) -> Parameter:
    known = {each.name: each for each in recipe.parameters()}
    if name not in known:
        advice = did_you_mean(name[:80], known, f"it has {', '.join(known)}")
        raise BadRecipe(f"{recipe.name} has no parameter `{name[:80]}`; {advice}")
    return known[name]


def _read(recipe: type[Recipe], parameter: Parameter, raw: Any) -> Any:
    try:
        if isinstance(raw, str) and len(raw) > _CHARACTERS:
            raise ValueError(f"a value may take {_CHARACTERS:,} characters")
        value = parameter.read(raw)
        if isinstance(value, list) and len(value) > _ITEMS:
            raise ValueError(f"a list may hold {_ITEMS} items")
        return value
    except ValueError as error:
        raise BadRecipe(f"{recipe.name}: `{parameter.name}`: {error}") from None


def _fault(recipe: type[Recipe], error: Mapping[str, Any]) -> str:
    message: str = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    place = ".".join(str(step)[:80] for step in error["loc"] if isinstance(step, str))
    if error["type"] == "missing" and len(error["loc"]) == 1:
        return f"`{place}` is required ({_parameter(recipe, place).help.rstrip('.')})"
    return f"`{place}`: {message}" if place else message
