"""Ties patterns of concepts to a recipe, and to the function that reads its parameters."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from authoring.profiles.profile import Profile
from authoring.recipes.english.description import Description
from authoring.recipes.recipe import Recipe

COMPARISONS = "ABOVE BELOW AT_LEAST AT_MOST EXACTLY CAP BETWEEN"
# These say what is asked of a measure, and not which measure it is.
FRAME = f"FLAG MUST MAY NEG IF WHETHER MEASURE TIMES ANY SOME FORBIDS USE HAPPEN {COMPARISONS}"


class Unclear(Exception):
    """The recipe may be the right one, but the description leaves something open."""


@dataclass
class Interpretation:
    """Holds a recipe's parameters as a description gives them, and how to read its bounds."""

    values: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    settled: bool = False  # the values already say when it passes
    faults: bool = False  # it counts something that nobody wants
    more_is_better: bool = False
    of_each: bool = False  # the largest stands for each, so only an upper bound means the same


type Interpreter = Callable[[Description, Profile], Interpretation]


@dataclass(frozen=True)
class Rule:
    """Says which descriptions mean a recipe.

    A pattern reads "NEEDED EITHER|OR / ALLOWED ALSO_ALLOWED".
    """

    recipe: type[Recipe]
    patterns: tuple[str, ...]
    # A recipe that takes only bounds has nothing to read.
    read: Interpreter = lambda parsed, profile: Interpretation()

    def misfit(self, parsed: Description) -> tuple[int, int]:
        """Return how many concepts its nearest pattern lacks, and how many it cannot place."""
        distances = []
        for pattern in self.patterns:
            needed, _, allowed = pattern.partition(" / ")
            needs = [need.split("|") for need in needed.split()]
            known = set(FRAME.split()).union(allowed.split(), *needs)
            unmet = sum(sum(map(parsed.concepts.count, need)) < needs.count(need) for need in needs)
            distances.append((unmet, len(set(parsed.concepts) - known)))
        return min(distances)


def rule(recipe: type[Recipe], *patterns: str) -> Callable[[Interpreter], Rule]:
    """Return a decorator that makes a Rule of the function that reads a recipe's parameters."""
    return lambda read: Rule(recipe, patterns, read)


def require_wanted(parsed: Description, *, names_the_fault: bool) -> None:
    """Raise Unclear unless the description asks for the good side of what it names."""
    asks_whether = parsed.has("WHETHER") and not parsed.has("NEG FLAG")
    if parsed.flipped != names_the_fault and not asks_whether:
        raise Unclear("this seems to ask for the opposite of what that checks")
