"""The page of the recipes' gallery, at /recipes."""

from nicegui import ui

from authoring.profiles.profile import Profile
from authoring.recipes.catalog import RECIPES, Suggestion
from authoring.recipes.recipe import Recipe
from authoring.recipes.writing import Written
from fleet.core.access import Caller
from fleet.web import addresses
from fleet.web.evals.eval_actions import may_write_evals
from fleet.web.recipes.form import RecipeForm
from fleet.web.recipes.gallery import gallery
from fleet.web.tab import Tab
from fleet.web.widgets import elements
from fleet.web.widgets.elements import text
from sandbox.evals.files import toml_text


async def recipes_page(tab: Tab) -> None:
    """Show the gallery. A recipe goes to the editor, or to a file if the key may not write."""

    async def download(_: Caller, written: Written) -> None:
        ui.download.content(toml_text(written.fields), f"{written.fields['key']}.toml")

    async def open_form(recipe: type[Recipe], caller: Caller) -> None:
        may_read = tab.may("events:read")
        profile = await tab.fleet.authoring.profile(caller) if may_read else Profile()
        RecipeForm(tab, profile, Suggestion(recipe), "Download", download)

    async def choose(recipe: type[Recipe]) -> None:
        if may_write_evals(tab):
            ui.navigate.to(addresses.address("evals", "new", recipe=recipe.name))
        else:
            await tab.do(lambda caller: open_form(recipe, caller))

    async with tab.page("Recipes") as caller:
        caller.require("evaluations:read")
        tab.reopens("recipe", lambda caller, name: open_form(RECIPES[name], caller))
        elements.heading("Recipes")
        if may_write_evals(tab):
            text("Each is a short form. You can then try its eval, edit it and deploy it.", "muted")
        else:
            text("Each is a short form. You may not deploy, so it gives a file.", "muted")
        gallery(choose)
