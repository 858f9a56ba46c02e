"""Makes finished evals of recipes: from a user's values, or from each recipe's example."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from authoring.recipes.catalog import RECIPES, BadRecipe, new_eval
from authoring.recipes.recipe import Recipe
from authoring.recipes.writing import Written, free_key
from authoring.repair.formatting import format_eval
from sandbox.language.check import check_eval
from sandbox.language.checker import Checker, TooComplex


def make(
    name: str, values: Mapping[str, Any], key: str, taken: Collection[str], checker: Checker
) -> Written:
    """Return an eval that can be deployed as it is, or raise BadRecipe.

    Without a key it gets one that describes it and is not among those `taken`.
    """
    # The checker's limits also hold for compiling the regular expressions among the values.
    try:
        written = checker.call(new_eval, name, dict(values), key)
        usual = written.fields["key"]
        if not key and usual in taken:
            written = checker.call(new_eval, name, dict(values), free_key(usual, taken))
    except TooComplex:
        raise BadRecipe("these values are too complex to be checked") from None
    fields = written.fields | format_eval(written.fields, checker).sources
    for problem in check_eval(fields, checker).problems:
        if problem.severity == "error":
            raise BadRecipe(f"{name} gives an eval that is refused: {problem.message}")
    return Written(fields, written.notes)


@dataclass(frozen=True)
class Example:
    """Pairs a recipe with the eval that its example gives."""

    recipe: type[Recipe]
    fields: dict[str, Any]


def examples(checker: Checker) -> list[Example]:
    """Return a formatted eval for each recipe, with the values of its example."""
    drafts = [(each, new_eval(name, each.example_values).fields) for name, each in RECIPES.items()]
    return [Example(recipe, f | format_eval(f, checker).sources) for recipe, f in drafts]
