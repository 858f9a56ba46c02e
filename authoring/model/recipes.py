"""Asks a model which recipe fits a description, and then for that recipe's parameters."""

import json
from functools import partial
from typing import Any

from authoring.model.client import BadReply, Messages, Model
from authoring.profiles.profile import Profile
from authoring.recipes.catalog import RECIPES, BadRecipe, configure, recipe_named
from authoring.recipes.parameters import Parameter
from authoring.recipes.recipe import Recipe
from authoring.repair.fix import Say, conversation


async def chosen_recipe(
    model: Model, profile: Profile, description: str, say: Say
) -> Recipe | None:
    """Return the recipe that the model chose and filled in, or None if it found none that fits."""

    def asking(question: str, key: str) -> Messages:
        # The form of the answer comes last, or a small model answers with a bare name.
        asked = f"Description: {json.dumps(description, ensure_ascii=False)}"
        form = f'Answer with the JSON object {{"{key}": ...}}.'
        return conversation(profile, f"{question}\n\n{asked}\n\n{form}")

    try:
        say("Asking the model for a recipe")
        messages = asking(_which_recipe(), "recipe")
        if not (kind := await model.ask_and_read(messages, "recipe", _kind, say)):
            return None
        say(f"Asking for the parameters of {kind.name}")
        messages = asking(_which_values(kind), "parameters")
        return await model.ask_and_read(messages, "parameters", partial(_filled, kind), say)
    except BadReply:
        return None


def _which_recipe() -> str:
    listed = "\n".join(f"{name}: {kind.summary()}" for name, kind in RECIPES.items())
    return f"""These recipes are ready-made evals:
{listed}
Each can be limited to some agents or environments, and a number can be given bounds.

Which recipe measures exactly what the description below asks? Answer {{"recipe": "its_name"}}.
If none does, or it takes judgement, or data that the sessions lack, answer {{"recipe": null}}."""


def _which_values(kind: type[Recipe]) -> str:
    listed = "\n".join(map(_explained, kind.parameters()))
    return f"""The recipe {kind.name}: {kind.summary()} Its parameters:
{listed}
For {json.dumps(kind.example)} the answer is {json.dumps({"parameters": kind.example_values})}.

Answer in that form for the description below. Set only the parameters that it calls for.
If this recipe cannot measure all that it asks, answer {{"parameters": null}}."""


def _explained(parameter: Parameter) -> str:
    kind = " or ".join(map(json.dumps, parameter.choices)) or parameter.type
    facts = [f"list of {kind}" if parameter.many else kind]
    if parameter.required:
        facts.append("required")
    elif parameter.default not in (None, []):
        facts.append(f"default {json.dumps(parameter.default)}")
    return f"- {parameter.name} ({', '.join(facts)}): {parameter.help}"


def _kind(reply: dict[str, Any]) -> type[Recipe] | None:
    if reply["recipe"] in (None, "", "null", "none"):
        return None
    try:
        return recipe_named(str(reply["recipe"]))
    except BadRecipe:
        raise BadReply('its "recipe" was neither a name from the list nor null') from None


def _filled(kind: type[Recipe], reply: dict[str, Any]) -> Recipe | None:
    values = reply["parameters"]
    if values is None:
        return None
    if not isinstance(values, dict):
        raise BadReply('its "parameters" was neither an object nor null')
    try:
        return configure(kind.name, values)
    except BadRecipe as error:
        raise BadReply(str(error)) from None
