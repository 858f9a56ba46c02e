"""What comes of drafting: a draft, or the reason why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from authoring.profiles.profile import Profile
from authoring.recipes.catalog import Suggestion
from authoring.recipes.recipe import Recipe
from authoring.recipes.writing import free_key, write
from authoring.trials.trying import AuthoringContext, TryOut


@dataclass(frozen=True)
class Draft:
    """Holds a proposed eval's fields, notes for its author, and how its try-out went."""

    fields: dict[str, Any]
    notes: list[str]
    tried: TryOut
    recipe: str = ""  # empty when a model wrote it


@dataclass(frozen=True)
class Declined:
    """Says why no eval was drafted, and which recipes are likeliest, with what was understood."""

    reason: str
    nearest: list[Suggestion] = field(default_factory=list)


async def from_recipe(
    context: AuthoringContext, recipe: Recipe, notes: Sequence[str] = ()
) -> Draft:
    """Write, format and try a configured recipe's eval, under a key that is not taken."""
    written = write(recipe, free_key(write(recipe).fields["key"], context.taken_keys))
    fields = written.fields | (await context.format(written.fields)).sources
    sessions = await context.recent([*recipe.agent, ""][0], [*recipe.environment, ""][0])
    said = [*written.notes, *_how_failures_show(recipe, context.profile), *notes]
    return Draft(fields, said, await context.try_out(fields, sessions), recipe.name)


def _how_failures_show(recipe: Recipe, profile: Profile) -> list[str]:
    if "c.failed" not in write(recipe).fields["code"] or not profile.sessions:
        return []
    if keys := " or ".join(f"`{key}`" for key, _ in profile.failure_keys.most_common()):
        return [f"These sessions record a failed call by {keys}."]
    return ["No call in these sessions is recorded as failed; check that a failure would be."]
