"""Making or changing a dashboard, without losing what was typed or what a colleague saved."""

from functools import partial
from typing import Any

from nicegui import ui

from fleet.core.access import Caller
from fleet.core.errors import Invalid, NotFound, WrongState
from fleet.core.filters.fields import GROUP_COLUMNS, Filter
from fleet.core.filters.saved import LINE_CHARACTERS, to_save
from fleet.core.forms import filled
from fleet.core.traits import LONG_NAMES
from fleet.records.listings import Choices
from fleet.results.dashboards import PANELS, Dashboard, View
from fleet.web import addresses
from fleet.web.dashboards.threshold_form import ThresholdForm
from fleet.web.tab import Conflict, Tab, Work
from fleet.web.widgets import dialogs, periods
from fleet.web.widgets.elements import box, field
from fleet.web.widgets.filter_picker import FilterPicker
from fleet.web.widgets.merging import on_top_of
from sandbox.sessions.views.traits import Trait

_PANEL_NAMES = dict(
    zip(PANELS, ("Counts", "Score cards", "Causes", "Score charts", "Volume"), strict=True)
)
_PARTS = {
    "name": "name",
    "window_hours": "window",
    "group_by": "grouping",
    "pair_by": "pairing",
    "featured_keys": "featured keys",
    "thresholds": "thresholds",
    "panels": "panels",
    "latest_per_session": "way of counting",
}
# The long names go on meaning the same if an attribute called `model` arrives later.
_TRAIT_LABELS = {
    LONG_NAMES[Trait.MODEL]: "By model called",
    LONG_NAMES[Trait.TOOL]: "By tool called",
    LONG_NAMES[Trait.OUTCOME]: "By recorded outcome",
}


def group_options(choices: Choices, current: str) -> dict[str, str]:
    """Return what sessions can be put side by side by, with the label of each."""
    names = "agent", "environment", *_TRAIT_LABELS, *choices.attributes, current
    in_order = sorted(names, key=lambda name: name != "release")
    return {"": "Nothing"} | {name: f"By {name}" for name in in_order if name} | _TRAIT_LABELS


def pair_options(choices: Choices, current: str) -> dict[str, str]:
    """Return the attributes that could name a session's task, with the label of each."""
    names = [name for name in choices.attributes if name not in ("release", *GROUP_COLUMNS)]
    return {"": "Not paired"} | {name: f"By {name}" for name in (*names, current) if name}


class DashboardForm:
    """A dialog. After an edit it calls `saved`, and after making a dashboard it opens that."""

    def __init__(self, tab: Tab, saved: Work | None = None) -> None:
        self._tab, self._saved = tab, saved
        self._dialog: ui.dialog | None = None
        self._is_leaving = False
        tab.reopens("dashboard", self.open, Dashboard)

    async def open(self, caller: Caller, existing: Dashboard | None = None) -> None:
        """Open it on a dashboard, or else on a new one."""
        self._choices = await self._tab.fleet.choices.of(caller)
        if self._is_leaving or (self._dialog and self._dialog.value):
            return
        release = "release" if "release" in self._choices.attributes else ""
        self._at_first = view = (
            existing.view if existing else View(name="Overview", group_by=release)
        )
        title = "Edit the dashboard" if existing else "New dashboard"
        with dialogs.dialog(title, "dashboard", existing) as dialog:
            self._dialog = dialog
            self._show_fields(view)
            self._tab.save_button(dialog, partial(self._save, existing))

    def _show_fields(self, view: View) -> None:
        hours = sorted({*periods.WINDOWS, view.window_hours})
        windows = {each: periods.last_hours(each) for each in hours}
        groups = group_options(self._choices, view.group_by)
        pairs = pair_options(self._choices, view.pair_by)
        keys = sorted({*view.featured_keys, *self._choices.keys})
        self._controls: dict[str, Any] = {}
        with box("line"):
            for name, control, width in (
                ("name", ui.input("Name").props("autofocus maxlength=128"), "wide"),
                ("window_hours", ui.select(windows, label="Window"), "field"),
                ("group_by", ui.select(groups, label="Side by side"), "field"),
                ("pair_by", ui.select(pairs, label="Pair tasks"), "field"),
            ):
                self._controls[name] = field(control, width)
                control.value = getattr(view, name)
        self._picker = FilterPicker(self._tab, self._choices, view.ended(None))
        featured = ui.select(
            keys,
            label="Featured keys (none: all)",
            value=list(view.featured_keys),
            multiple=True,
            new_value_mode="add-unique",
        )
        self._controls["featured_keys"] = field(featured, "").props("use-chips max-values=20")
        self._thresholds = ThresholdForm(self._choices.series, view.thresholds)
        with box("line"):
            self._panels = {
                panel: ui.checkbox(label, value=panel in view.panels)
                for panel, label in _PANEL_NAMES.items()
            }
        self._controls["latest_per_session"] = ui.checkbox(
            "Count only each session's current scores", value=view.latest_per_session
        )

    def _typed(self) -> dict[str, Any]:
        return {name: control.value for name, control in self._controls.items()} | {
            "name": (self._controls["name"].value or "").strip(),
            "featured_keys": list(self._controls["featured_keys"].value or ()),
            **to_save(self._picker.wanted),
            "panels": [panel for panel, control in self._panels.items() if control.value],
        }

    async def _read(self, caller: Caller) -> View:
        values = self._typed()
        if not values["name"]:
            raise Invalid("invalid_request", "a dashboard needs a name")
        if not (values["panels"] or values["group_by"]):
            raise Invalid("invalid_request", "choose at least one panel")
        if max(map(len, to_save(self._picker.wanted).values())) > LINE_CHARACTERS:
            raise Invalid("invalid_request", "these filters are too long to save; remove one")
        new_keys = set(values["featured_keys"]) - set(self._at_first.featured_keys)
        await self._tab.fleet.choices.check(caller, self._choices, Filter(), new_keys)
        return filled(View, values | {"thresholds": self._thresholds.read()})

    async def _save(self, existing: Dashboard | None, caller: Caller) -> None:
        await self._store(caller, await self._read(caller), existing)

    async def _store(self, caller: Caller, view: View, over: Dashboard | None) -> None:
        dashboards = self._tab.fleet.dashboards
        if not over:
            made = await dashboards.save(caller, view)
            self._is_leaving = True
            ui.navigate.to(addresses.address("dashboards", made.dashboard_id))
            return
        try:
            await dashboards.save(caller, view, over.dashboard_id, over.revision)
        except (WrongState, NotFound):
            raise await self._conflict(caller, over.dashboard_id) from None
        if self._saved:
            await self._saved(caller)

    async def _conflict(self, caller: Caller, dashboard_id: str) -> Conflict:
        try:
            latest = await self._tab.fleet.dashboards.get(caller, dashboard_id)
            theirs = [name for name, value in self._at_first if value != getattr(latest.view, name)]
            parts = ", ".join(dict.fromkeys(_PARTS.get(name, "filters") for name in theirs))
            happened = f"changed its {parts}" if parts else "saved this dashboard"
            label = "Save my changes on top of theirs"
        except NotFound:
            latest, label, happened = None, "Save it as a new dashboard", "deleted this dashboard"

        async def take(caller: Caller) -> None:
            view = await self._read(caller)
            if latest:
                view = on_top_of(latest.view, view, self._at_first)
            await self._store(caller, view, latest)

        message = f"someone has {happened} since you opened this form, so nothing was saved"
        return Conflict(message, label, take)
