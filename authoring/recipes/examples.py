"""Offers the recipes as a list of examples to start from."""

from dataclasses import dataclass
from typing import Any

from authoring.recipes.catalog import RECIPES, new_eval
from authoring.recipes.recipe import Recipe
from authoring.repair.formatting import format_eval
from sandbox.language.checker import Checker


@dataclass(frozen=True)
class Example:
    """Pairs a recipe with the eval that its example gives."""

    recipe: type[Recipe]
    fields: dict[str, Any]


def examples(checker: Checker) -> list[Example]:
    """Return a formatted eval for each recipe, with the values of its example."""
    drafts = [(each, new_eval(name, each.example_values).fields) for name, each in RECIPES.items()]
    return [Example(recipe, f | format_eval(f, checker).sources) for recipe, f in drafts]
