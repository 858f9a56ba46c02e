"""A filter as a row of chips, whose parts are picked from what exists."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from nicegui import background_tasks, ui

from fleet.core import limits
from fleet.core.access import Caller
from fleet.core.errors import Invalid
from fleet.core.filters.fields import ANY_EVAL, FIELDS, Filter, ScoreFilter
from fleet.core.filters.surfaces import parts, read_filter, written
from fleet.core.filters.syntax import Evals, list_text
from fleet.records.listings import Choices, Series
from fleet.web.tab import Tab, Work
from fleet.web.widgets import dialogs, elements
from fleet.web.widgets.elements import box, field, text
from fleet.web.widgets.keeper import Remembered

# A question draws its fields. Its answer reads them, and adds what they say to a filter.
type Answer = Callable[[Filter], Filter]
type Question = Callable[[], Answer]


def series_label(series: Series) -> str:
    """Name a series together with its scale."""
    scales = {"assertion": "passed or not", "score": "0 to 1", "metric": series.unit or "number"}
    return f"{series.key} ({scales[series.kind]})" if series.kind else series.key


class FilterPicker:
    """Shows and edits `wanted`. It offers every field but the window, and the one `without`."""

    def __init__(
        self,
        tab: Tab,
        choices: Choices,
        wanted: Filter,
        changed: Work | None = None,
        *,
        without: str = "",
    ) -> None:
        self._tab, self._choices, self._changed = tab, choices, changed
        self.wanted = wanted
        self._questions: dict[str, Question] = {}
        if tab.may("evaluations:read"):
            self._questions["Eval"] = self._ask_eval
        own_forms = {"score_filters": self._ask_range, "attributes": self._ask_attribute}
        for name, each in FIELDS.items():
            if name not in ("since", "until", without) and (not each.needs or tab.may(each.needs)):
                self._questions[each.label] = own_forms.get(name, partial(self._ask, name))
        with box("line tight chips"):
            self._chips = box("contents")
            with elements.button("Add a filter").props("icon=add"), ui.menu():
                for title in self._questions:
                    ui.menu_item(title, partial(self._open, title)).props("dense role=menuitem")
        self._kept = Remembered("Filter", written("message", wanted)).on_value_change(self._restore)
        tab.reopens("filter", self._reopen)
        self._show_chips()

    def _restore(self) -> None:
        if self._kept.value != written("message", self.wanted):
            kept = read_filter("message", self._kept.value)
            self.wanted = replace(self.wanted, **{name: getattr(kept, name) for name in FIELDS})
            self._show_chips()
            if self._changed:
                background_tasks.create(self._tab.do(self._changed))

    async def _reopen(self, _: Caller, title: str) -> None:
        self._open(title)

    def _show_chips(self) -> None:
        with self._chips.clear():
            for words, rest in parts(self.wanted):
                with box("chip"):
                    text(words, tag="span").props["title"] = words
                    remove = partial(self._tab.do, partial(self._set, rest))
                    elements.icon_button("close", f"Remove {words}").on_click(remove)

    async def _set(self, wanted: Filter, caller: Caller) -> None:
        self.wanted = wanted
        self._kept.value = written("message", wanted)
        self._show_chips()
        if self._changed:
            await self._changed(caller)

    def _open(self, title: str) -> None:
        async def add(caller: Caller) -> None:
            # Only the new part is checked, so that a misspelt older one does not bar the way.
            await self._tab.fleet.choices.check(caller, self._choices, answer(Filter()))
            await self._set(answer(self.wanted), caller)

        with dialogs.dialog(f"Filter: {title.lower()}", "filter", title) as dialog:
            answer = self._questions[title]()
            self._tab.save_button(dialog, add, "Add")

    def _ask_eval(self) -> Answer:
        key = _pick("Has a result of", self._choices.keys)
        return lambda wanted: _with_range(wanted, ScoreFilter(_chosen(key, "an eval")))

    def _ask(self, name: str) -> Answer:
        declared, syntax = FIELDS[name], FIELDS[name].syntax
        control: Any
        if isinstance(syntax, Evals):
            options = {ANY_EVAL: "Any eval"} | {key: key for key in self._choices.evals}
            control = ui.select(options, label="Eval", value=ANY_EVAL, new_value_mode="add-unique")
            field(control, "")
        elif declared.offered or syntax.choices:
            control = _pick(declared.label, syntax.choices or vars(self._choices)[declared.offered])
        else:
            control = field(ui.input(declared.label, placeholder=syntax.metavar), "")
        text(declared.help.replace("`", ""), "muted small")

        def answer(wanted: Filter) -> Filter:
            if not control.value:
                raise Invalid("invalid_filter", "give a value")
            if not syntax.must_match:
                return replace(wanted, **{name: syntax.read(control.value)})
            others = [each for each in getattr(wanted, name) if each != ANY_EVAL]
            [new] = syntax.read(list_text([control.value]))
            return replace(wanted, **{name: _with(others, new)})  # type: ignore[arg-type]

        return answer

    def _ask_range(self) -> Answer:
        known = self._choices.series
        options = dict(enumerate(map(series_label, known)))
        place = field(ui.select(options, label="Score", with_input=True), "")
        with box("line"):
            bounds = [field(ui.number(label)) for label in ("At least", "At most")]
        text("Both bounds count. A pass is 1, and anything else 0.", "muted small")

        def answer(wanted: Filter) -> Filter:
            if place.value is None:
                raise Invalid("invalid_filter", "choose a score")
            key, kind, unit = known[place.value]
            low, high = (each.value for each in bounds)
            given = [bound for bound in (low, high) if bound is not None]
            if not given or not all(map(math.isfinite, given)):
                raise Invalid("invalid_filter", "give a number for one bound or for both")
            if given != sorted(given):
                raise Invalid("invalid_filter", "the lower bound is above the upper one")
            if kind != "metric" and not 0 <= given[0] <= given[-1] <= 1:
                raise Invalid("invalid_filter", f"the values of {key} lie between 0 and 1")
            # A bound means nothing in another unit, so a metric's range keeps to its own.
            if unit or sum(each.key == key for each in known) > 1:
                return _with_range(wanted, ScoreFilter(key, low, high, kind, unit))
            return _with_range(wanted, ScoreFilter(key, low, high))

        return answer

    def _ask_attribute(self) -> Answer:
        async def offer_values(caller: Caller) -> None:
            found = await self._tab.fleet.choices.values(caller, name.value or "")
            value.set_options(_with(found, value.value) if value.value else found)

        name, value = _pick("Attribute", self._choices.attributes), _pick("Value", [])
        name.on_value_change(lambda: self._tab.do(offer_values))

        def answer(wanted: Filter) -> Filter:
            pair = _chosen(name, "an attribute"), _chosen(value, "a value")
            return replace(wanted, attributes=_with(wanted.attributes, pair))

        return answer


def _pick(label: str, options: Sequence[str]) -> ui.select:
    """Offer what the latest sessions have. What only older ones have can be typed."""
    made = ui.select(list(options), label=label, with_input=True, new_value_mode="add-unique")
    return field(made, "").props('placeholder="Choose or type"')


def _chosen(control: ui.select, what: str) -> str:
    if control.value is None:
        raise Invalid("invalid_filter", f"choose {what}")
    return str(control.value)


def _with[T](items: Sequence[T], new: T) -> list[T]:
    return list(dict.fromkeys([*items, new]))


def _with_range(wanted: Filter, new: ScoreFilter) -> Filter:
    if len(wanted.score_filters) >= limits.SCORE_FILTERS:
        raise Invalid("invalid_filter", f"a filter may have {limits.SCORE_FILTERS} ranges")
    return replace(wanted, score_filters=_with(wanted.score_filters, new))
