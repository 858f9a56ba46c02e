"""Turns a description into a whole eval that has been tried."""

import asyncio
from dataclasses import replace

from authoring.drafting.drafts import Declined, Draft, from_recipe
from authoring.model.client import BadReply, Model, ModelUnavailable
from authoring.model.drafting import from_model
from authoring.recipes.matching import NoRecipe, match
from authoring.repair.fix import Say
from authoring.trials.trying import AuthoringContext

DESCRIPTION_CHARACTERS = 2000


async def draft(
    context: AuthoringContext, model: Model | None, description: str, say: Say = lambda _: None
) -> Draft | Declined:
    """Draft an eval with the model, or from a recipe if there is no model or it fails."""
    if model is None:
        return await _from_sentence(context, description, say)
    try:
        modelled = await from_model(context, model, description, say)
    except (ModelUnavailable, BadReply) as error:
        trouble = f"The model gave no draft: {error}."
        match await _from_sentence(context, description, say):
            case Draft() as drafted:
                return replace(drafted, notes=[trouble, *drafted.notes])
            case declined:
                return replace(declined, reason=f"{trouble} {declined.reason}")
    if isinstance(modelled, Draft) and not modelled.tried.ok:
        other = await _from_sentence(context, description, say)
        if isinstance(other, Draft) and other.tried.ok:
            return replace(other, notes=["The model's draft still failed.", *other.notes])
    return modelled


async def _from_sentence(context: AuthoringContext, description: str, say: Say) -> Draft | Declined:
    say("Looking for a recipe")
    try:
        found = await asyncio.to_thread(match, description, context.profile)
    except NoRecipe as error:
        return Declined(str(error), error.nearest)
    say(f"Trying the recipe {found.recipe.name}")
    return await from_recipe(context, found.recipe, found.notes)
