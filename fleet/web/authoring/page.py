"""/evals/new. With `?of=KEY` it is a new version, and with `?recipe=NAME` it fills in a recipe.

With `?session=ID` it begins by trying the eval on that session.
"""

import json
from contextlib import suppress
from functools import partial

from nicegui import ui

from authoring.profiles.profile import Profile
from authoring.recipes.catalog import RECIPES, Suggestion
from authoring.trials.trying import TRY_OUT_SESSIONS, TryOut
from fleet.core.access import Caller
from fleet.core.errors import Invalid
from fleet.records.evals import EvalVersion
from fleet.web import addresses
from fleet.web.authoring.browser_draft import BrowserDraft
from fleet.web.authoring.deploying import (
    deploy,
    free_version,
    live_version,
    refuse_if_faulty,
    surprise,
)
from fleet.web.authoring.describing import Describing
from fleet.web.authoring.form import EvalForm, show_problems
from fleet.web.authoring.merging import Change, differences
from fleet.web.authoring.payload_keys import payload_keys
from fleet.web.authoring.repairing import Repairing
from fleet.web.authoring.snapshot import BLANK, WHAT_RUNS, Base, Snapshot, Texts, texts_of
from fleet.web.authoring.trying import (
    SessionPicker,
    chosen_sessions,
    filtered_sessions,
    show_comparison,
    show_try_out,
)
from fleet.web.tab import Tab
from fleet.web.widgets import dialogs, elements
from fleet.web.widgets.elements import box, text
from sandbox.figures import counted


class AuthoringPage:
    """Lays out the page, and checks the draft whenever the browser reports that it has changed."""

    def __init__(self, tab: Tab) -> None:
        self._tab, self._authoring, self._catalog = tab, tab.fleet.authoring, tab.fleet.catalog
        self._of = tab.request.query_params.get("of", "")
        self._to_try = tab.request.query_params.getlist("session")[:TRY_OUT_SESSIONS]
        self._latest: Snapshot | None = None
        self._is_checking = False
        self._tried_ids: list[str] = []
        self._ran: dict[ui.element, Texts] = {}  # What each panel of results was made with.

    async def show(self) -> None:
        """Draw the page."""
        title = f"New version of {self._of}" if self._of else "New eval"
        async with self._tab.page(title) as caller:
            caller.require("evals:write", "events:read", "evaluations:read")
            start, base = await self._start(caller)
            profile = await self._authoring.profile(caller)
            heading = elements.heading(title)
            self._draft = draft = BrowserDraft(self._tab, self._of, start, base, self._to_try)
            draft.when("change", self._changed)
            draft.when("changes", _show_changes)
            with heading:
                draft.button("Start over", self._start_over)
                draft.button("Download", self._download)
                deploys = partial(deploy, self._tab, draft)
                self._deploy_button = draft.button("Deploy", deploys, primary=True)
            self._warning = text("", "draft-notice amber").props("role=alert")
            with box("split"):
                with box("stack"):
                    self._cards(profile)
                payload_keys(profile, self._form.insert)
            self._open_recipe_asked_for()

    async def _start(self, caller: Caller) -> tuple[Texts, Base | None]:
        if not self._of:
            return BLANK, None
        live = await self._catalog.get(caller, self._of)
        version = await free_version(self._catalog, caller, self._of)
        return texts_of(vars(live.eval) | {"version": version}), Base.of(live)

    def _cards(self, profile: Profile) -> None:
        tab, draft = self._tab, self._draft
        with box("card stack"):
            self._describing = Describing(tab, draft, profile, self._show_tried)
        with box("card stack"):
            self._form = EvalForm(profile)
            with box("line items-start"):
                self._problems = box("stack tight wide").props("role=status")
                buttons = box("line")
            self._repairing = Repairing(tab, draft, self._show_tried)
        with buttons:
            draft.button("Format", self._repairing.format)
            draft.button("Fix", self._repairing.fix)
        with box("card stack"):
            with elements.heading("Try it on sessions", "h2"):
                self._form.run_with(draft.button("Run", self._try_out, primary=True))
            self._picker = SessionPicker(tab, profile)
            self._results = box("stack")
        with box("card stack") as self._against_live:
            with elements.heading("Against the live version", "h2"):
                draft.button("Compare", self._compare)
            self._diff, self._comparison = box("stack"), box("stack")
        self._against_live.visible = False

    def _open_recipe_asked_for(self) -> None:
        if recipe := RECIPES.get(self._tab.request.query_params.get("recipe", "")):
            self._describing.open_recipe(Suggestion(recipe))
            address = json.dumps(addresses.address("evals", "new", of=self._of))
            ui.run_javascript(f"history.replaceState(null, '', {address})")

    async def _changed(self, caller: Caller, now: Snapshot) -> None:
        """Check the newest draft. Those that come during a check make one more check, not many."""
        if self._latest and now.serial < self._latest.serial:
            return
        self._latest = now
        self._dim_stale_results()
        if self._is_checking:
            return
        self._is_checking = True
        try:
            checked = None
            while checked is not self._latest:
                await self._check(caller, checked := self._latest)
        finally:
            self._is_checking = False
        if self._to_try:
            self._to_try = []
            await self._try_out(caller, self._latest)

    async def _check(self, caller: Caller, now: Snapshot) -> None:
        values = now.values
        report = await self._authoring.lint(caller, values)
        live = await live_version(self._catalog, caller, values["key"])
        with suppress(Invalid):  # A filter may be half typed. Run says what is wrong with it.
            await self._picker.follow(caller, now)
        if now is not self._latest:
            return
        if await self._repairing.follow_key(caller, now, report.problems):
            return  # The browser reports the renamed code, which is checked in its turn.
        self._draft.underline(now, report.problems)
        with self._problems.clear():
            show_problems(report.problems)
        named = f" {values['key']}@{values['version']}" if report.ok else ""
        self._deploy_button.text = f"Deploy{named}"
        self._deploy_button.set_enabled(report.ok)
        self._warning.set_text(surprise(now, live))
        self._against_live.visible = live is not None
        if live:
            with self._diff.clear():
                _show_against_live(now, live)

    async def _start_over(self, caller: Caller, now: Snapshot) -> None:
        start, base = await self._start(caller)
        origin = {"base": base.model_dump() if base else None, "drafted": {}}
        change = Change("You started over.", start | {"description": ""}, origin)
        if await self._draft.propose(change, now.texts):
            self._tab.say("you have typed since, so nothing was replaced", "warning")
            return
        self._tried_ids = []
        for panel in self._describing, self._repairing.suggestion, self._results, self._comparison:
            panel.clear()

    async def _try_out(self, caller: Caller, now: Snapshot) -> None:
        tried = await self._authoring.try_out(caller, now.values, chosen_sessions(now))
        self._show_tried(tried, now.texts, now)

    def _show_tried(self, tried: TryOut, texts: Texts, now: Snapshot | None = None) -> None:
        self._tried_ids = [run.session_id for run in tried.runs]
        with self._results.clear():
            show_try_out(tried, lambda: self._draft.button("Fix this", self._repairing.fix))
        self._made_with(self._results, texts, now)

    async def _compare(self, caller: Caller, now: Snapshot) -> None:
        await refuse_if_faulty(self._catalog, caller, now)
        found = await self._authoring.compare(caller, None, now.values, filtered_sessions(now))
        with self._comparison.clear():
            show_comparison(found)
        self._made_with(self._comparison, now.texts, now)

    def _made_with(self, panel: ui.element, texts: Texts, now: Snapshot | None) -> None:
        """Note what a panel shows. It is dimmed at once if typing went on while it was made."""
        self._ran[panel] = {name: texts[name] for name in WHAT_RUNS}
        panel.classes(remove="stale")
        if now and self._latest and self._latest.serial > now.serial:
            self._dim_stale_results()

    def _dim_stale_results(self) -> None:
        for panel, then in self._ran.items():
            if self._latest and then != self._latest.what_runs:
                panel.classes(add="stale")
            else:
                panel.classes(remove="stale")

    async def _download(self, caller: Caller, now: Snapshot) -> None:
        await refuse_if_faulty(self._catalog, caller, now)
        ids = now.choices.sessions or self._tried_ids
        made = await self._authoring.bundle(caller, now.values, ids)
        ui.download.content(made.content, made.name)
        said = [f"It has no tests{'' if ids else '; those are the sessions that you run it on'}."]
        if made.tested:
            said = [f"It holds {counted(len(made.tested), 'session')} in full, as its tests."]
        if left_out := len(ids) - len(made.tested):
            said.append(
                f"{counted(left_out, 'session')} gave no test: a run failed, or it is gone."
            )
        self._tab.say(" ".join(said), "warning" if left_out else None)


async def _show_changes(_: Caller, now: Snapshot) -> None:
    before = {name: value for name, value in now.before.items() if isinstance(value, str)}
    with dialogs.dialog("What changed") as dialog:
        elements.diff(differences(before, now.texts) or " The eval is the same.")
        dialogs.dialog_buttons(dialog, "Close")


def _show_against_live(now: Snapshot, live: EvalVersion) -> None:
    eval_, result = live.eval, now.texts["result"]
    text(f"Deploying replaces {eval_.versioned_key}. Its results stay.", "muted small")
    if eval_.result != result:
        kinds = f"from {eval_.result} to {result}"
        text(f"The result kind changes {kinds}; they are never pooled.", "amber small")
    if changes := differences(texts_of(vars(eval_) | {"version": now.texts["version"]}), now.texts):
        elements.diff(changes)
