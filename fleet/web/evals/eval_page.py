"""The page of one eval, at /evals/KEY."""

from datetime import timedelta
from functools import partial

from nicegui import ui

from authoring.trials.bundles import bundle
from fleet.core.access import Caller
from fleet.core.clock import EPOCH, now
from fleet.core.paging import PageRequest
from fleet.records.evals import EvalVersion
from fleet.records.listings import RunFilter
from fleet.results.cards import Count
from fleet.results.eval_counts import causes_of, run_counts
from fleet.results.links import session_path, sessions_path
from fleet.web import addresses
from fleet.web.authoring.merging import version_differences
from fleet.web.evals.backfill_dialog import BackfillDialog
from fleet.web.evals.eval_actions import (
    EditDialog,
    may_write_evals,
    reopen_dialogs,
    switch,
)
from fleet.web.evals.typed_fields import percent_text
from fleet.web.evals.version_chart import version_chart
from fleet.web.review.agreement import AgreementPanel
from fleet.web.tab import Tab, Work
from fleet.web.widgets import dialogs, elements, outcomes, periods
from fleet.web.widgets.causes_panel import CausesPanel
from fleet.web.widgets.elements import box, cell, field, text
from sandbox.runs.run import Run

_FOLLOW_SECONDS = 5
_LATEST_RUNS = 10


async def eval_page(tab: Tab, key: str) -> None:
    """Show one eval: its versions, its source and how its runs went."""
    async with tab.page(key) as caller:
        await _EvalPage(tab, key).show(caller)


class _EvalPage:
    """Its figures follow new runs. Its buttons stay as drawn, so none changes under the pointer."""

    def __init__(self, tab: Tab, key: str) -> None:
        self._tab, self._key, self._results = tab, key, tab.fleet.results
        self._shown_runs: list[Run] = []
        self._top = box("stack tight")
        with box("card stack"):
            with elements.heading("Current results, by when sessions ended (UTC)", "h2"):
                windows = periods.WINDOWS | {0: "Any time"}
                self._window = field(ui.select(windows, label="Window", value=720), "w-40")
                self._window.on_value_change(lambda: tab.do(self._draw_results))
            self._figures = box("stack")
        self._causes, self._panel = box("stack"), CausesPanel(linked=tab.may("events:read"))
        self._agreement = AgreementPanel(tab, key)
        with box("split even"):
            self._left, self._runs = box("stack"), box("card stack")

    async def show(self, caller: Caller) -> None:
        await self._load(caller)
        await self._agreement.follow(caller)
        self._tab.every(_FOLLOW_SECONDS, self._follow)
        self._tab.every(_FOLLOW_SECONDS, self._agreement.follow)

    async def _load(self, caller: Caller) -> None:
        catalog = self._tab.fleet.catalog
        live = await catalog.get(caller, self._key)
        versions = (await catalog.page(caller, PageRequest(100), key=self._key)).items
        with self._top.clear():
            _head(self._tab, live, self._load)
        with self._left.clear():
            _versions(self._tab, live, versions, self._load)
            _source(live)
        await self._draw_results(caller)

    async def _follow(self, caller: Caller) -> None:
        if await self._latest_runs(caller) != self._shown_runs:
            await self._draw_results(caller)

    async def _latest_runs(self, caller: Caller) -> list[Run]:
        wanted = RunFilter(eval_key=self._key)
        return (await self._results.runs(caller, wanted, PageRequest(_LATEST_RUNS))).items

    async def _draw_results(self, caller: Caller) -> None:
        hours, runs = self._window.value, await self._latest_runs(caller)
        since = now() - timedelta(hours=hours) if hours else None
        counts, out_of_scope = await run_counts(self._results, caller, self._key, since)
        points = await self._results.version_timeline(caller, self._key, since or EPOCH)
        causes = await causes_of(self._results, caller, self._key, since)
        if hours != self._window.value:
            return
        is_empty = not (out_of_scope or any(count.number for count in counts.values()))
        if is_empty and runs and hours and not self._shown_runs:
            # Its first runs are on older sessions, as after a backfill, so all time is shown.
            self._shown_runs, self._window.value = runs, 0
            await self._draw_results(caller)
            return
        self._shown_runs = runs
        with self._figures.clear():
            if not is_empty:
                _counts(self._tab, counts)
                if out_of_scope:
                    said = f"{out_of_scope:,} out of scope, by its sample, agent or environment."
                    text(said, "muted small")
            else:
                backfill = (
                    ", or score past sessions" if self._tab.may("evaluations:trigger") else ""
                )
                elements.empty("No results in this window", f"Choose a longer one{backfill}.")
            version_chart(self._tab, self._key, since, points)
        with self._causes.clear():
            if causes.rows:
                self._panel.draw(causes)
        with self._runs.clear():
            _runs(self._tab, runs)


def _head(tab: Tab, live: EvalVersion, reload: Work) -> None:
    eval_ = live.eval
    reopen_dialogs(tab, reload)
    with elements.heading(eval_.name or eval_.key):
        if live.enabled and tab.may("evaluations:trigger"):
            tab.button("Score past sessions", BackfillDialog(tab, reload, eval_.key).open)
        file = bundle(eval_)
        elements.button("Download", lambda: ui.download.content(file.content, file.name))
        if tab.may("evals:write"):
            elements.button("Edit", lambda: EditDialog(tab, live, reload))
        if may_write_evals(tab):
            elements.link_button(
                "New version", addresses.address("evals", "new", of=eval_.key), primary=True
            )
    with box("line"):
        text(eval_.versioned_key, "mono")
        outcomes.status("enabled" if live.enabled else "disabled")
        for label in eval_.result, eval_.language, f"{eval_.timeout:g} s", *eval_.labels:
            elements.tag(label)
        if eval_.sample:
            elements.tag(f"{percent_text(eval_.sample)}% of sessions")


def _counts(tab: Tab, counts: dict[str, Count]) -> None:
    with box("run-counts"):
        for title, count in counts.items():
            is_link = count.number and tab.may("events:read")
            with box("", "a" if is_link else "div") as tile:
                text(title, "muted small")
                is_bad = count.number and title == "Failed runs"
                text(f"{count.number:,}", "figure red" if is_bad else "figure")
            if is_link:
                tile.props["href"] = sessions_path(count.behind)


def _runs(tab: Tab, runs: list[Run]) -> None:
    text("Latest runs", tag="h2")
    if not runs:
        elements.empty("No runs yet", "While it is enabled, it scores sessions as they arrive.")
        return
    with elements.table("Session", "Version", "Result"):
        for run in runs:
            with box("", "tr"):
                with cell(classes="session-id"):
                    address = session_path(run.session_id) if tab.may("events:read") else ""
                    elements.link(run.session_id, address)
                cell(run.eval_version, "mono")
                with cell(classes="wraps"):
                    outcomes.outcome(run)


def _source(live: EvalVersion) -> None:
    with box("card stack tight"):
        for title, source in ("Condition", live.eval.condition), ("Code", live.eval.code):
            if source:
                text(title, tag="h2")
                text(source.rstrip(), "source", "pre")
        text(live.eval.checksum, "mono muted prose")


def _versions(tab: Tab, live: EvalVersion, versions: list[EvalVersion], reload: Work) -> None:
    def show_changes(other: EvalVersion) -> None:
        with dialogs.dialog(f"From {other.eval.version} to {live.eval.version}") as dialog:
            elements.diff(version_differences(other.eval, live.eval) or " They run the same.")
            dialogs.dialog_buttons(dialog, "Close")

    with box("card flush"), elements.table("Version", "State", "Deployed", "By", ""):
        for version in versions:
            with box("", "tr"):
                cell(version.eval.version, "mono")
                with cell():
                    outcomes.status("enabled" if version.enabled else "disabled")
                with cell():
                    elements.moment(version.deployed_at)
                cell(version.deployed_by or "(unknown)", "muted wraps")
                with cell(classes="text-right"):
                    if version.row != live.row:
                        elements.button("Diff", partial(show_changes, version))
                    older = live.enabled and version.row < live.row
                    label = "Disable" if version.enabled else "Roll back" if older else "Enable"
                    if tab.may("evals:write"):
                        tab.button(label, switch(tab, version, live, reload))
