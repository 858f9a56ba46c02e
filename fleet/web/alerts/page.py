"""The page that lists alerts, and the dialog with one alert's history."""

from fleet.alerts.catalog import Alert
from fleet.alerts.rules import Change
from fleet.alerts.wording import category_in_words, unscored_in_words
from fleet.core.access import Caller
from fleet.core.paging import PageRequest
from fleet.web.alerts.destinations import DestinationList
from fleet.web.alerts.rule_form import RuleAsRead, RuleForm, own_path
from fleet.web.tab import Tab
from fleet.web.widgets import dialogs, elements, outcomes
from fleet.web.widgets.elements import box, cell, text
from sandbox.figures import counted, told_apart

_HISTORY = PageRequest(200)


class AlertsPage:
    """Shows where each alert stands, and the destinations below. It keeps itself up to date."""

    def __init__(self, tab: Tab) -> None:
        self._tab = tab

    async def show(self) -> None:
        """Draw /alerts."""
        tab = self._tab
        async with tab.page("Alerts") as caller:
            self._may_write = tab.may("alerts:write", "evaluations:read")
            with elements.heading("Alerts"):
                if self._may_write:
                    tab.button("New alert", self._open_form, primary=True)
            tab.reopens("alert", self._open_form, RuleAsRead)
            self._list = elements.Area("card flush")
            await self._load(caller)
            await DestinationList(tab).show(caller)
            tab.every(3, self._load)

    async def _open_form(self, caller: Caller, existing: RuleAsRead | None = None) -> None:
        await RuleForm(self._tab, self._load, existing).open(caller)

    async def _load(self, caller: Caller) -> None:
        self._list.show(self._draw, await self._tab.fleet.alerts.all(caller))

    def _draw(self, alerts: list[Alert]) -> None:
        if not alerts:
            advice = (
                "Choose New alert" if self._may_write else "A key with `alerts:write` can make one"
            )
            elements.empty("No alerts yet", f"{advice}, to be told when a score drops.")
            return
        with elements.table("Alert", "State", "Value", "Rests on", "Checked", "Goes to", ""):
            for alert in sorted(alerts, key=_firing_first):
                self._row(alert)

    def _row(self, alert: Alert) -> None:
        rule, standing, reading = alert.rule, alert.standing, alert.standing.reading
        with box("", "tr"):
            with cell(classes="wraps"):
                text(rule.name, "font-medium")
                text(rule.in_words(), "muted small")
                if standing.explanation:
                    text(standing.explanation, "small")
                for cause in reading.causes if reading else ():
                    with box("small prose"):
                        elements.link(category_in_words(cause), own_path(cause.link))
                        size = counted(cause.sessions, "session")
                        text(f" ({cause.eval_key}, {size})", "muted", "span")
                if standing.warning:
                    elements.message(elements.sentence(standing.warning), "amber small")
            with cell(), box("line tight"):
                outcomes.status(standing.state)
                if standing.firing and standing.state != "firing":
                    elements.tag("firing" if standing.state == "blind" else "unresolved", "red")
            value = reading.value if reading else None
            with cell():
                if reading and value is not None:
                    text(f"{told_apart(value, rule.threshold)} {reading.unit}")
            with cell():
                if reading and rule.statistic == "failure_rate":
                    elements.link(f"{reading.failed:,} failed", own_path(reading.link))
                    text(f" of {reading.count:,}", "muted", "span")
                elif reading:
                    elements.link(counted(reading.count, "session"), own_path(reading.link))
                if reading and (unscored := unscored_in_words(reading)):
                    with box("muted small"):
                        elements.link(unscored, own_path(reading.unscored_link))
            with cell():
                if reading:
                    elements.moment(reading.until)
            cell(", ".join(rule.destinations) or "nobody", "muted")
            with cell():
                self._actions(alert)

    def _actions(self, alert: Alert) -> None:
        tab, name = self._tab, alert.rule.name

        async def history(caller: Caller) -> None:
            _show_history(name, (await tab.fleet.alerts.history(caller, name, _HISTORY)).items)

        async def edit(caller: Caller) -> None:
            await self._open_form(caller, RuleAsRead.of(await tab.fleet.alerts.get(caller, name)))

        async def delete(caller: Caller) -> None:
            await tab.fleet.alerts.delete(caller, name)
            await self._load(caller)

        tab.button("History", history)
        if self._may_write:
            tab.button("Edit", edit)
            tab.confirm_button("Delete", f"Delete {name}?", "Its history goes with it.", delete)


def _firing_first(alert: Alert) -> tuple[bool, bool]:
    """Sort the alerts that are firing first, and then those that are blind."""
    return not alert.standing.firing, alert.standing.state != "blind"


def _show_history(name: str, changes: list[Change]) -> None:
    with dialogs.dialog(f"The history of {name}") as dialog:
        if not changes:
            text("It has not been checked yet.", "muted")
        for change in changes:
            with box("stack tight result"):
                with box("line"):
                    outcomes.status(change.state)
                    elements.moment(change.reading.until)
                    elements.link("The sessions", own_path(change.reading.link))
                text(change.text, "prose")
        if len(changes) == _HISTORY.size:
            elements.message("These are the latest; `evalfleet alerts history` has more.", "muted")
        dialogs.dialog_buttons(dialog, "Close")
