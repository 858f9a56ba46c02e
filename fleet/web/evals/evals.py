"""The list of deployed evals, at /evals."""

from dataclasses import replace

from nicegui import ui

from fleet.core.access import Caller
from fleet.core.filters.fields import Filter
from fleet.core.paging import PageRequest
from fleet.records.aggregates import RECENT_SESSIONS, RecentRuns
from fleet.records.evals import EvalVersion
from fleet.results.links import sessions_path
from fleet.web import addresses
from fleet.web.connect import first_steps, has_a_session
from fleet.web.evals.backfill_dialog import BackfillDialog, running_backfills
from fleet.web.evals.eval_actions import (
    EditDialog,
    may_write_evals,
    reopen_dialogs,
    switch,
)
from fleet.web.evals.typed_fields import percent_text
from fleet.web.tab import Tab
from fleet.web.widgets import elements, outcomes
from fleet.web.widgets.elements import box, cell, field, text
from sandbox.figures import percent

_STATES = {"all": None, "enabled": True, "disabled": False}
_HEADINGS = (
    *("Eval", "Version", "State", "Result", "Runs on", "Timeout"),
    *("Labels", "Checksum", "Changed", "Recent runs", ""),
)


class EvalsPage:
    """Lists each key by its version that was live last."""

    def __init__(self, tab: Tab) -> None:
        self._tab = tab

    async def show(self) -> None:
        """Draw the page."""
        tab = self._tab
        async with tab.page("Evals") as caller:
            reopen_dialogs(tab, self._load)
            with elements.heading("Evals"):
                if tab.may("evaluations:trigger"):
                    tab.button("Score past sessions", BackfillDialog(tab, self._load).open)
                elements.link_button("Recipes", "/recipes")
                if may_write_evals(tab):
                    elements.link_button("New eval", "/evals/new", primary=True)
            with box("line"):
                self._search = field(ui.input("Search keys, names and labels"), "wide")
                self._search.props("debounce=200 clearable")
                self._state = field(ui.select(list(_STATES), label="State", value="all"), "w-32")
            self._list = box("card flush")
            await self._load(caller)
            await running_backfills(tab, caller)
            if tab.may("events:read") and not await has_a_session(tab, caller):
                with box("card"):
                    await first_steps(tab)
            for control in self._search, self._state:
                control.on_value_change(lambda: tab.do(self._load))

    async def _load(self, caller: Caller) -> None:
        fleet, search = self._tab.fleet, self._search.value or ""
        enabled = _STATES[self._state.value]
        page = await fleet.catalog.page(
            caller, PageRequest(200), search=search, enabled=enabled, current=True
        )
        recent = await fleet.results.recent_runs(caller, [each.eval.key for each in page.items])
        with self._list.clear():
            if page.items:
                with elements.table(*_HEADINGS):
                    for version in sorted(page.items, key=lambda each: each.eval.key):
                        self._row(version, recent)
            elif search or enabled is not None:
                elements.empty("No eval matches", "Clear the search, or choose another state.")
            else:
                advice = "You may not deploy one; that takes `evals:write` and `events:read`."
                if may_write_evals(self._tab):
                    advice = (
                        "Pick a recipe, describe a check under New eval, or `evalfleet deploy`."
                    )
                elements.empty("No evals yet", advice)
            if page.next_token:
                text("These are the newest; search to find the others.", "muted small p-3")

    def _row(self, version: EvalVersion, recent: RecentRuns) -> None:
        eval_ = version.eval
        with box("", "tr"):
            with cell(classes="wraps"):
                elements.link(eval_.name or eval_.key, addresses.eval_address(eval_.key))
                text(eval_.key, "mono muted")
            cell(eval_.version, "mono")
            with cell():
                outcomes.status("enabled" if version.enabled else "disabled")
            cell(eval_.result)
            cell(_runs_on(version), "muted")
            cell(f"{eval_.timeout:g} s limit", "muted")
            with cell(), box("line tight"):
                for label in eval_.labels:
                    elements.tag(label)
            cell(f"#{eval_.checksum[7:15]}", "mono muted").props["title"] = eval_.checksum
            with cell():
                elements.moment(version.updated_at)
            with cell(), box("stack tight"):
                self._recent_runs(eval_.key, recent)
            with cell():
                self._menu(version)

    def _recent_runs(self, key: str, recent: RecentRuns) -> None:
        counts, among = recent.by_key[key], recent.among
        failed, ran = counts.failed, counts.scored + counts.failed
        title = f"On the {RECENT_SESSIONS:,} sessions that ended last"

        def show(words: str, colour: str, behind: Filter | None = None) -> None:
            address = sessions_path(behind) if behind and self._tab.may("events:read") else ""
            elements.link(words, address).classes(colour).props["title"] = title

        if failed:
            said = f"{failed:,} of {ran:,} failed ({percent(failed, ran)})"
            show(said, "red", replace(among, failed=[key]))
        elif ran or not counts.total:
            show(f"0 of {ran:,} failed" if ran else "no recent runs", "muted")
        if counts.unseen:
            show(f"{counts.unseen:,} unseen", "amber", replace(among, unseen=[key]))
        if counts.skipped:
            show(f"{counts.skipped:,} skipped", "muted", replace(among, skipped=[key]))
        if counts.out_of_scope:
            show(f"{counts.out_of_scope:,} out of scope", "muted")

    def _menu(self, version: EvalVersion) -> None:
        tab, key = self._tab, version.eval.key
        with (
            elements.icon_button("more_horiz", f"Actions for {key}"),
            ui.menu(),
            ui.list().props("dense"),
        ):
            if may_write_evals(tab):
                ui.menu_item(
                    "New version", lambda: ui.navigate.to(addresses.address("evals", "new", of=key))
                )
            if tab.may("evals:write"):
                ui.menu_item(
                    "Edit name, labels and sample", lambda: EditDialog(tab, version, self._load)
                )
                label = "Disable" if version.enabled else "Enable"
                ui.menu_item(label, lambda: tab.do(switch(tab, version, version, self._load)))
            if version.enabled and tab.may("evaluations:trigger"):
                ui.menu_item(
                    "Score past sessions", lambda: tab.do(BackfillDialog(tab, self._load, key).open)
                )
            ui.menu_item(
                "Versions and roll-back", lambda: ui.navigate.to(addresses.eval_address(key))
            )


def _runs_on(version: EvalVersion) -> str:
    eval_ = version.eval
    if not eval_.sample:
        return "conditional" if eval_.condition else "every session"
    sample = f"{percent_text(eval_.sample)}% of sessions"
    return f"{sample}, conditional" if eval_.condition else sample
