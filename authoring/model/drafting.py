"""Has a model draft an eval from a description, which is then tried, repaired and reviewed."""

import re
from dataclasses import replace
from typing import Any

from authoring.drafting.drafts import Declined, Draft, from_recipe
from authoring.model import prompts
from authoring.model.client import BadReply, Model, ModelUnavailable
from authoring.model.recipes import chosen_recipe
from authoring.recipes.catalog import Suggestion
from authoring.recipes.writing import FIRST_VERSION, as_key, free_key
from authoring.repair.fix import Say, conversation, mended, storable, with_model
from authoring.repair.formatting import sources_of
from authoring.trials.trying import AuthoringContext
from sandbox.guest.results import clean_text
from sandbox.language.check import field_problems
from sandbox.runs.result_kinds import RESULT_KINDS

DOUBT = "It may not measure what you asked."


async def from_model(
    context: AuthoringContext, model: Model, description: str, say: Say
) -> Draft | Declined:
    """Draft from the recipe that the model chooses, or else have it write the code."""
    if recipe := await chosen_recipe(model, context.profile, description, say):
        say(f"Trying the recipe {recipe.name}")
        origin = clean_text(f"A model chose it, as: {Suggestion.of(recipe).command}", 2000)
        draft = await from_recipe(context, recipe, [origin])
        if draft.tried.ok:
            review = await _review(context, model, description, draft.fields, say)
            if not any(note.startswith(DOUBT) for note in review):
                return replace(draft, notes=draft.notes + review)
    return await _from_code(context, model, description, say)


async def _from_code(
    context: AuthoringContext, model: Model, description: str, say: Say
) -> Draft | Declined:
    functions = await context.use_checker(lambda checker: checker.function_evals)
    say("Asking the model")
    request = prompts.draft(description, "function" if functions else "expression")
    reply = await model.ask_and_read(
        conversation(context.profile, request), "code", _with_code, say
    )
    notes = _texts(reply.get("notes"))
    if reply["code"] is None:
        return Declined(" ".join(["The model says that code cannot measure this.", *notes]))
    say("Trying the draft")
    sessions = await context.recent("", "")
    best = await mended(context, _fields(reply, context, functions), sessions)
    best = await with_model(context, model, replace(best, notes=[]), sessions, say)
    notes += [note for note in best.notes if note.startswith("The model could not")]
    if not best.tried.errors:
        notes += await _review(context, model, description, best.fields, say)
    return Draft(best.fields, notes, best.tried)


def _with_code(reply: dict[str, Any]) -> dict[str, Any]:
    """Return a reply that holds code or declines. Only a null declines."""
    if reply["code"] is not None and "code" not in sources_of(reply):
        raise BadReply('its "code" was neither Python source in a string nor null')
    return reply


async def _review(
    context: AuthoringContext, model: Model, asked: str, fields: dict[str, Any], say: Say
) -> list[str]:
    say("Checking that it measures what was asked")
    try:
        messages = conversation(context.profile, prompts.review(asked, fields))
        verdict = await model.ask(messages, "measures_it")
    except (ModelUnavailable, BadReply) as error:
        return [f"It was not checked for whether it measures what you asked: {error}."]
    if str(verdict["measures_it"]).lower() == "true":
        return []
    return [" ".join([DOUBT, *_texts(verdict.get("why"))])]


def _fields(reply: dict[str, Any], context: AuthoringContext, functions: bool) -> dict[str, Any]:
    """Return the eval in a model's reply, correcting simple fields without asking again."""
    key = as_key(str(reply.get("key") or reply.get("name") or "")) or "new_eval"
    key = free_key(key, context.taken_keys)
    sources = storable(sources_of(reply))
    kind = str(reply.get("result")).lower()
    if kind not in RESULT_KINDS:
        kind = next((k for k in ("assertion", "metric") if f"{k}s=" in sources["code"]), "score")
    fields = {"key": key, "version": FIRST_VERSION, "result": kind, **sources}
    if functions and re.search(r"^def evaluate\b", sources["code"], re.MULTILINE):
        fields["language"] = "function"
    extras = {name: reply.get(name) for name in ("name", "labels")}
    return fields | {k: v for k, v in extras.items() if not any(field_problems({k: v}))}


def _texts(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [clean_text(item, 500) for item in items[:10] if isinstance(item, str) and item]
