"""A recipe's parameters as a short form, which says in words what the eval would check."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from nicegui import ui

from authoring.profiles.profile import Profile
from authoring.recipes.catalog import Suggestion
from authoring.recipes.parameters import Parameter
from authoring.recipes.recipe import Recipe
from authoring.recipes.writing import Written
from fleet.core.access import Caller
from fleet.core.errors import Invalid
from fleet.web.recipes.gallery import title_of
from fleet.web.recipes.suggestions import first_values, suggested
from fleet.web.tab import Tab
from fleet.web.widgets import dialogs, elements
from fleet.web.widgets.elements import box, field, text

type _Control = ui.input | ui.select | ui.checkbox

_SELDOM_SET = {*Recipe.model_fields, "exclusive"}


class RecipeForm:
    """Opens a dialog. Its button, which has `label`, hands the finished eval to `use`."""

    def __init__(
        self,
        tab: Tab,
        profile: Profile,
        suggestion: Suggestion,
        label: str,
        use: Callable[[Caller, Written], Awaitable[object]],
    ) -> None:
        self._tab, self._profile, self._recipe = tab, profile, suggestion.recipe
        self._controls: dict[str, _Control] = {}
        self._previewed: object = None
        values, parameters = first_values(suggestion, profile), self._recipe.parameters()
        seldom = [p for p in parameters if p.name in _SELDOM_SET and values[p.name] == p.default]

        async def finish(caller: Caller) -> None:
            await use(caller, await self._written(caller))

        with dialogs.dialog(title_of(self._recipe), "recipe", self._recipe.name) as dialog:
            elements.message(self._recipe.summary(), "muted")
            self._fields([each for each in parameters if each not in seldom], values)
            with box("", "details"):
                text("More options", "muted small", "summary")
                self._fields(seldom, values)
            self._outcome = box("stack tight outcome").props("role=status")
            tab.save_button(dialog, finish, label)
            ui.timer(0.3, self._preview_if_changed)

    def _fields(self, parameters: list[Parameter], values: dict[str, Any]) -> None:
        with box("parameters"):
            for each in parameters:
                with box("stack tight"):
                    self._controls[each.name] = self._control(each, values[each.name])
                    elements.message(each.help.replace("`none`", "An empty field"), "muted small")

    def _control(self, parameter: Parameter, value: Any) -> _Control:
        label = parameter.name.replace("_", " ").capitalize()
        if parameter.type == "bool":
            return ui.checkbox(label, value=bool(value)).props("dense")
        if parameter.type == "choice":
            choices = {each: each.replace("_", " ") for each in parameter.choices}
            return field(ui.select(choices, label=label, value=value, multiple=parameter.many), "")
        if parameter.type == "json":
            return field(ui.textarea(f"{label} (JSON)", value=parameter.text(value)), "").props(
                "autogrow"
            )
        seen = suggested(self._profile, parameter.suggestions)
        if not seen:
            several = ", separated by commas" if parameter.many and not parameter.prose else ""
            return field(ui.input(label + several, value=parameter.text(value)), "")
        given = value if parameter.many else [value]
        select = ui.select(
            list(dict.fromkeys([*seen, *filter(None, given or ())])),
            label=label,
            value=list(value or ()) if parameter.many else value,
            multiple=parameter.many,
            new_value_mode="add-unique",
        )
        return field(select, "").props("use-chips" if parameter.many else "")

    def _values(self) -> dict[str, Any]:
        return {name: control.value for name, control in self._controls.items()}

    async def _written(self, caller: Caller) -> Written:
        try:
            return await self._tab.fleet.authoring.from_recipe(
                caller, self._recipe.name, self._values()
            )
        except Invalid as error:
            raise Invalid(error.reason, in_a_sentence(str(error), self._recipe.name)) from None

    async def _preview_if_changed(self) -> None:
        if (values := repr(self._values())) != self._previewed:
            self._previewed = values
            await self._tab.do(self._preview)

    async def _preview(self, caller: Caller) -> None:
        try:
            said, colour = " ".join((await self._written(caller)).notes), ""
        except Invalid as error:
            said, colour = str(error), "amber"
        if not self._outcome.is_deleted:
            with self._outcome.clear():
                elements.message(said, f"{colour} prose")


def in_a_sentence(fault: str, recipe: str) -> str:
    """Reword what is wrong with a recipe's values for someone who sees its form."""
    fault = fault.removeprefix(f"{recipe}: ")
    fault = re.sub(r"a valid (number|integer), [^;]*", r"a \1", fault)
    fault = fault.replace("a integer", "a whole number")
    fault = re.sub(r"`(\w+)`: it should", r"`\1` should", fault)
    fault = re.sub(r" is required \([^;]*\)", " needs a value", fault)
    fault = re.sub(r"(^|(?<=; ))`(\w+)`", lambda m: m[2].replace("_", " ").capitalize(), fault)
    return elements.sentence(fault.replace("; ", ". "))
