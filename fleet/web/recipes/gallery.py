"""Lists the recipes by what they are about."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from nicegui import ui

from authoring.recipes.catalog import RECIPES
from authoring.recipes.recipe import Recipe
from fleet.web.widgets import elements
from fleet.web.widgets.elements import box, field, text


def title_of(recipe: type[Recipe]) -> str:
    """Return a recipe's name in words."""
    return recipe.name.replace("_", " ").capitalize().replace("json", "JSON")


def _matches(recipe: type[Recipe], search: str) -> bool:
    about = " ".join([recipe.name, recipe.label, recipe.summary(), recipe.example]).casefold()
    return all(word in about for word in search.casefold().split())


def gallery(choose: Callable[[type[Recipe]], object]) -> None:
    """Draw a search field and a card for each recipe. A click hands its recipe to `choose`."""

    # Cards are hidden and never drawn anew, since a click on one that was replaced would be lost.
    def narrow() -> None:
        for recipe, card in cards.items():
            card.visible = _matches(recipe, search.value or "")
        for label, group in groups.items():
            group.visible = any(cards[recipe].visible for recipe in by_label[label])
        nothing.visible = not any(group.visible for group in groups.values())

    by_label = defaultdict[str, list[type[Recipe]]](list)
    cards: dict[type[Recipe], ui.element] = {}
    groups: dict[str, ui.element] = {}
    for recipe in RECIPES.values():
        by_label[recipe.label].append(recipe)
    search = field(ui.input("Search recipes", on_change=narrow), "").props("debounce=150 autofocus")
    with box("stack recipes"):
        nothing = elements.empty("No recipe matches", "Try fewer words, or others.")
        nothing.visible = False
        for label, recipes in by_label.items():
            with box("stack", "section") as groups[label]:
                text(label.capitalize(), tag="h2")
                with box("tiles"):
                    for recipe in recipes:
                        cards[recipe] = _card(recipe).on("click", partial(choose, recipe), args=[])


def _card(recipe: type[Recipe]) -> ui.element:
    with box("recipe stack tight", "button") as card:
        text(title_of(recipe), "font-semibold")
        text(elements.plain_message(recipe.summary()), "small")
        text(f"“{recipe.example}”", "muted small")
    return card
