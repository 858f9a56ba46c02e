"""The dialog in which an alert's rule is written and previewed."""

from typing import Any, Self
from urllib.parse import urlsplit

from nicegui import ui
from pydantic import BaseModel

from fleet.alerts.catalog import Alert
from fleet.alerts.previews import Preview
from fleet.alerts.rules import Rule
from fleet.core.access import Caller
from fleet.core.errors import Invalid, NotFound, WrongState
from fleet.core.filters.saved import to_save
from fleet.core.forms import filled
from fleet.core.paging import PageRequest
from fleet.records.alerts import SCORE_KINDS
from fleet.web.tab import Conflict, Tab, Work
from fleet.web.widgets import dialogs, elements
from fleet.web.widgets.elements import box, cell, field, text
from fleet.web.widgets.filter_picker import FilterPicker
from fleet.web.widgets.merging import on_top_of
from sandbox.figures import counted, told_apart

_STATISTICS = {"mean": "Mean", "failure_rate": "Share of runs that failed", "count": "Count"}
_BLANK = Rule.model_construct(name="", key="", below=0.8)
_SHOWN_EPISODES = 10


def own_path(link: str) -> str:
    """Return a message's link without its host, which may not be the one the visitor is at."""
    return urlsplit(link)._replace(scheme="", netloc="").geturl()


class RuleAsRead(BaseModel):
    """An alert's rule, and the revision at which a form read it."""

    rule: Rule
    revision: int

    @classmethod
    def of(cls, alert: Alert) -> Self:
        """Take them from an alert."""
        return cls(rule=alert.rule, revision=alert.standing.revision)


class RuleForm:
    """Makes an alert, or edits `existing`."""

    def __init__(self, tab: Tab, saved: Work, existing: RuleAsRead | None = None) -> None:
        self._tab, self._saved, self._existing = tab, saved, existing
        self._rule = existing.rule if existing else _BLANK
        self._controls: dict[str, Any] = {}

    async def open(self, caller: Caller) -> None:
        """Open the dialog, with the scores, filters and destinations that exist on offer."""
        fleet, rule = self._tab.fleet, self._rule
        evals = await fleet.catalog.page(caller, PageRequest(200), enabled=True)
        choices = await fleet.choices.of(caller)
        keys = [*(each.eval.key for each in evals.items), *(each.key for each in choices.series)]
        known = await fleet.destinations.all(caller)
        names = [each.name for each in known if each.kind not in SCORE_KINDS]
        title = "Edit the alert" if self._existing else "New alert"
        with dialogs.dialog(title, "alert", self._existing) as dialog:
            with box("line"):
                self._add("name", ui.input("Name")).props("autofocus")
                self._add("key", _choice("Score or eval", keys, [rule.key], multiple=False))
            with box("line"):
                self._add("statistic", ui.select(_STATISTICS, label="Watch its"), "wide")
                self._direction = ui.select(["below", "above"], label="Fire", value=rule.direction)
                field(self._direction)
                self._threshold = field(ui.number("Threshold", value=rule.threshold))
            with box("line"):
                self._add("window_minutes", ui.number("Window, in minutes"))
                self._add("min_sessions", ui.number("Fewest sessions"))
                self._add("destinations", _choice("Tell", names, rule.destinations), "wide")
            self._picker = FilterPicker(self._tab, choices, rule.ended(None), self._outdate)
            with box("line"):
                self._tab.button("Preview the last week", self._preview)
            self._outlook = box("stack tight")
            self._tab.save_button(dialog, self._save)
        for control in *self._controls.values(), self._direction, self._threshold:
            control.on_value_change(lambda: self._outlook.classes("stale"))

    async def _outdate(self, _: Caller) -> None:
        self._outlook.classes("stale")

    def _add(self, name: str, control: Any, width: str = "field") -> ui.element:
        value = getattr(self._rule, name)
        control.value = None if value == "" and isinstance(control, ui.select) else value
        self._controls[name] = control
        shown: ui.element = field(control, width)
        return shown

    def _typed(self, **instead: str) -> Rule:
        values = {name: control.value for name, control in self._controls.items()} | instead
        if not values["key"]:
            raise Invalid("invalid_request", "choose the score or eval to watch")
        if None in (self._threshold.value, values["window_minutes"], values["min_sessions"]):
            raise Invalid(
                "invalid_request", "give the threshold, the window and the fewest sessions"
            )
        bounds = {"below": None, "above": None, str(self._direction.value): self._threshold.value}
        return filled(Rule, to_save(self._picker.wanted) | values | bounds)

    async def _preview(self, caller: Caller) -> None:
        rule = self._typed(name="preview")
        found = await self._tab.fleet.alerts.preview(caller, rule)
        with self._outlook.clear().classes(remove="stale"):
            _show_preview(rule, found)

    async def _save(self, caller: Caller) -> None:
        await self._store(caller, self._typed(), self._existing)

    async def _store(self, caller: Caller, rule: Rule, over: RuleAsRead | None) -> None:
        alerts = self._tab.fleet.alerts
        if not over:
            await alerts.create(caller, rule)
        else:
            try:
                await alerts.replace(caller, over.rule.name, rule, over.revision)
            except (WrongState, NotFound) as error:
                if error.reason not in ("stale_revision", "alert_not_found"):
                    raise
                raise await self._conflict(caller, over.rule.name) from None
        await self._saved(caller)

    async def _conflict(self, caller: Caller, name: str) -> Conflict:
        try:
            latest = RuleAsRead.of(await self._tab.fleet.alerts.get(caller, name))
            label, happened = "Save my changes on top of theirs", "changed"
        except NotFound:
            latest, label, happened = None, "Save it as a new alert", "deleted or renamed"

        async def take(caller: Caller) -> None:
            rule = self._typed()
            if latest:
                rule = on_top_of(latest.rule, rule, self._rule)
            await self._store(caller, rule, latest)

        message = f"someone else has {happened} this alert since you opened it; nothing was saved"
        return Conflict(message, label, take)


def _choice(label: str, known: list[str], chosen: list[str], *, multiple: bool = True) -> ui.select:
    options = sorted({*known, *filter(None, chosen)})
    return ui.select(options, label=label, multiple=multiple, new_value_mode="add-unique")


def _show_preview(rule: Rule, found: Preview) -> None:
    too_few = found.minutes.get("too_few_sessions", 0)
    text(
        f"It would have fired {counted(found.firings, 'time')}. It had too few sessions in"
        f" {too_few:,} of {sum(found.minutes.values()):,} minutes."
    )
    if blind := found.minutes.get("blind"):
        cause = "most runs failed or were unseen"
        elements.message(f"It was blind for {counted(blind, 'minute')}, when {cause}.", "amber")
    if found.warning:
        elements.message(elements.sentence(found.warning), "amber")
    if not found.episodes:
        return
    with elements.table("Fired", "Resolved", "Value", ""):
        for each in reversed(found.episodes[-_SHOWN_EPISODES:]):
            with box("", "tr"):
                cell(f"{each.fired_at:%Y-%m-%d %H:%M} UTC")
                cell(f"{each.resolved_at:%Y-%m-%d %H:%M} UTC" if each.resolved_at else "not yet")
                cell(f"{told_apart(each.value, rule.threshold)} over {each.count:,}")
                with cell():
                    elements.link("The sessions", own_path(each.link)).props("target=_blank")
    if found.firings > _SHOWN_EPISODES:
        text(f"These are the latest {_SHOWN_EPISODES}.", "muted small")
