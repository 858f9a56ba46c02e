"""The ways to begin an eval: from a sentence, from an example or from a recipe's form."""

from collections.abc import Callable, Mapping
from contextlib import aclosing
from functools import partial
from typing import Any

from nicegui import ui

from authoring.drafting.drafts import Declined, Draft
from authoring.profiles.profile import Profile
from authoring.recipes.catalog import RECIPES, Suggestion
from authoring.recipes.recipe import Recipe
from authoring.recipes.writing import Written
from authoring.trials.trying import TryOut
from fleet.core.access import Caller
from fleet.core.errors import Invalid
from fleet.web.authoring.browser_draft import BrowserDraft, DraftInput, presses
from fleet.web.authoring.merging import OWN_CONDITION, Change, Merged, has_own_code, merged
from fleet.web.authoring.snapshot import BLANK, WHAT_RUNS, Snapshot, Texts, texts_of
from fleet.web.authoring.suggestion import SuggestionPanel
from fleet.web.recipes.form import RecipeForm
from fleet.web.recipes.gallery import gallery, title_of
from fleet.web.tab import Tab
from fleet.web.widgets import dialogs, elements
from fleet.web.widgets.elements import box, field, text

_HINT = "Fail if more than 10% of tool calls error, in production"
_CONDITION_NOTES = {
    "joined": "The condition now demands both what yours did and what the draft's does.",
    "kept": "Your condition was kept. The draft has another, which its code may rely on:",
}


class Describing:
    """Draws the first card of the page. `show_tried` is given a draft's try-out and its fields."""

    def __init__(
        self,
        tab: Tab,
        draft: BrowserDraft,
        profile: Profile,
        show_tried: Callable[[TryOut, Texts], None],
    ) -> None:
        self._tab, self._draft, self._profile, self._show_tried = tab, draft, profile, show_tried
        tab.reopens("recipe", self._reopen_recipe)
        with box("line"):
            description = field(DraftInput("description", "Describe what to check"), "wide")
            description.props["placeholder"] = _HINT
            presses(description, draft.button("Draft", self._from_sentence, primary=True))
            elements.button("Recipes", self._open_gallery)
            with (
                elements.button("Examples").props("icon-right=expand_more"),
                ui.menu(),
                ui.list().props("dense"),
            ):
                for recipe in RECIPES.values():
                    item = ui.menu_item(recipe.example).props("clickable")
                    draft.on_click(item, partial(self._from_example, recipe))
        self._notes = box("stack tight").props("role=status")
        self._suggestion = SuggestionPanel(draft)

    def clear(self) -> None:
        """Remove what was said of the last draft."""
        self._notes.clear()
        self._suggestion.clear()

    async def _reopen_recipe(self, _: Caller, name: str) -> None:
        self.open_recipe(Suggestion(RECIPES[name]))

    def open_recipe(self, suggestion: Suggestion) -> None:
        """Open a recipe's form, whose eval then goes into the editor."""

        async def use(_: Caller, written: Written) -> None:
            notes = [f"From the recipe {suggestion.name}.", *written.notes]
            await self._use(await self._draft.read(), written.fields, notes)

        RecipeForm(self._tab, self._profile, suggestion, "Use it", use)

    def _open_gallery(self) -> None:
        def choose(recipe: type[Recipe]) -> None:
            dialog.close()
            self.open_recipe(Suggestion(recipe))

        with dialogs.dialog("Recipes") as dialog:
            dialog.classes("gallery")
            gallery(choose)
            dialogs.dialog_buttons(dialog, "Close")

    async def _from_example(self, recipe: type[Recipe], caller: Caller, now: Snapshot) -> None:
        written = await self._tab.fleet.authoring.from_recipe(
            caller, recipe.name, recipe.example_values
        )
        notes = [f"This is the example “{recipe.example}”.", *written.notes]
        await self._use(now, written.fields, notes)

    async def _from_sentence(self, caller: Caller, now: Snapshot) -> None:
        self.clear()
        if not now.choices.description.strip():
            raise Invalid("invalid_description", "first say what to check, or pick a recipe")
        drafting = self._tab.fleet.authoring.draft(caller, now.choices.description)
        async with aclosing(drafting) as steps:
            async for step in steps:
                if isinstance(step, Draft):
                    await self._drafted(now, step)
                elif isinstance(step, Declined):
                    self._declined(step)
                else:
                    with self._notes.clear():
                        text(f"{step}…", "muted small")

    def _declined(self, declined: Declined) -> None:
        with self._notes.clear():
            elements.message(elements.sentence(declined.reason), "amber prose")
            with box("line tight"):
                if declined.nearest:
                    text("Fill in a recipe instead:", "muted small")
                for each in declined.nearest:
                    button = elements.button(title_of(each.recipe), partial(self.open_recipe, each))
                    button.props["title"] = each.recipe.summary()
                elements.button("All recipes", self._open_gallery)

    async def _drafted(self, now: Snapshot, draft: Draft) -> None:
        origin = f"From the recipe {draft.recipe}." if draft.recipe else "Written by a model."
        notes = [origin, *draft.notes]
        if errors := draft.tried.errors:
            why = f"The draft did not pass the check, so nothing was replaced: {errors[0].message}"
            self._declined(Declined(why))
        elif now.texts["code"].strip() and not draft.tried.ok:
            self._offer(now, draft.fields, notes, "This draft does not run, so your code was kept.")
        else:
            await self._use(now, draft.fields, notes, draft.tried)

    async def _use(
        self,
        now: Snapshot,
        fields: Mapping[str, Any],
        notes: list[str],
        tried: TryOut | None = None,
    ) -> None:
        self.clear()
        result = merged(now, fields)
        label = "The draft replaced your code." if has_own_code(now) else "The draft was filled in."
        basis = {name: now.texts[name] for name in ("key", *result.texts)}
        change = Change(label, result.texts, {"drafted": result.drafted})
        if newer := await self._draft.propose(change, basis):
            self._offer(newer, fields, notes, "You have typed since, so nothing was replaced.")
            return
        with self._notes:
            self._explain(result, notes)
        # Its try-out says nothing of an eval that differs from it, or of other sessions.
        was_tried, texts = BLANK | texts_of(fields), now.texts | result.texts
        is_same = all(was_tried[name] == texts[name] for name in WHAT_RUNS)
        if tried and is_same and not now.choices.narrows_sessions:
            self._show_tried(tried, texts)

    def _offer(self, now: Snapshot, fields: Mapping[str, Any], notes: list[str], why: str) -> None:
        async def accept(_: Caller, then: Snapshot) -> None:
            await self._use(then, fields, notes)

        self._notes.clear()
        said = [(" ".join(notes), "muted"), (why, "amber")]
        self._suggestion.offer(
            "Suggested draft", now.texts, merged(now, fields).texts, said, accept
        )

    def _explain(self, result: Merged, notes: list[str]) -> None:
        async def use_its_condition(_: Caller, now: Snapshot) -> None:
            texts = {"condition": result.condition}
            origin = {"drafted": now.drafted | texts | {OWN_CONDITION: ""}}
            await self._draft.propose(Change("The condition was replaced.", texts, origin), {})
            choice.delete()

        kept = [f"Kept as they were: {', '.join(result.kept)}."] if result.kept else []
        elements.message(" ".join([*notes, *kept]), "muted small prose")
        if result.own_condition:
            with box("line tight") as choice:
                text(_CONDITION_NOTES[result.own_condition], "amber small")
                if result.own_condition == "kept":
                    text(result.condition.strip(), "source w-full", "pre")
                self._draft.button("Use only the draft's", use_its_condition)
