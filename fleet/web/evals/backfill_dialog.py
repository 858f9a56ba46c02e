"""Scores past sessions: counts them first, and then shows the progress."""

from nicegui import ui

from fleet.core.access import Caller
from fleet.core.clock import EPOCH, now
from fleet.core.errors import FleetError
from fleet.core.filters.fields import Filter
from fleet.core.paging import PageRequest
from fleet.records.backfills import Backfill, Preview, Scope
from fleet.results.links import Period
from fleet.web.tab import Tab, Work
from fleet.web.widgets import dialogs, elements
from fleet.web.widgets.elements import box, text
from fleet.web.widgets.filter_picker import FilterPicker
from fleet.web.widgets.periods import PeriodPicker, span
from sandbox.figures import counted, exact_share


def backfill_progress(backfill: Backfill) -> str:
    """Say how many sessions were scored, and what became of the others."""
    others = {name: getattr(backfill, name) for name in ("skipped", "failed", "cancelled")}
    rest = "".join(f", {count:,} {name}" for name, count in others.items() if count)
    return f"{backfill.scored:,} of {backfill.total:,} scored{rest}"


async def running_backfills(tab: Tab, caller: Caller) -> None:
    """Show how far each running backfill has come, also to someone who may not start one."""
    lines = box("stack tight")

    async def draw(caller: Caller) -> None:
        recent = (await tab.fleet.backfills.page(caller, PageRequest())).items
        with lines.clear():
            for each in recent:
                if each.state == "running":
                    evals = each.scope.eval_key or "every enabled eval"
                    text(f"Backfill of {evals}: {backfill_progress(each)}.", "muted small")

    await draw(caller)
    tab.every(5, draw)


class BackfillDialog:
    """Backfills with one eval, or with every enabled one. `reload` is run when that has ended."""

    def __init__(self, tab: Tab, reload: Work, key: str = "") -> None:
        self._tab, self._reload, self._key = tab, reload, key
        self._backfills = tab.fleet.backfills
        self._running: Backfill | None = None
        self._previews = 0

    async def open(self, caller: Caller) -> None:
        """Open the dialog, on the backfill that is running if there is one."""
        tab, title = self._tab, f"Score past sessions with {self._key or 'every enabled eval'}"
        known = await tab.fleet.choices.of(caller)
        with dialogs.dialog(title, "backfill", self._key) as dialog:
            with box("line") as self._choices:
                self._window = PeriodPicker(tab, Period(hours=168), self._preview, any_time=True)
                self._rescore = ui.checkbox("Also those that have a score").props("dense")
                self._unsampled = ui.checkbox("Also those outside the sample").props("dense")
                self._unsampled.visible = False
                self._picker = FilterPicker(tab, known, Filter(), self._preview)
            self._says = text("Counting…").props("role=status")
            self._bar = ui.linear_progress(0, show_value=False).props("rounded aria-label=Progress")
            with dialogs.dialog_buttons(dialog, "Close"):
                self._stop = tab.button("Stop", self._cancel)
                self._go = tab.button("Score them", self._start, primary=True)
            tab.every(0.5, self._follow)
        self._rescore.on_value_change(lambda: tab.do(self._preview))
        self._unsampled.on_value_change(lambda: tab.do(self._preview))
        recent = (await self._backfills.page(caller, PageRequest())).items
        mine = (b for b in recent if b.state == "running" and b.scope.eval_key == self._key)
        await self._show(caller, next(mine, None))
        if not self._running:
            await self._preview(caller)

    def _scope(self) -> Scope:
        since, until = self._window.period.bounds()
        rescore, among = bool(self._rescore.value), self._picker.wanted
        ignore_sample = bool(self._unsampled.value)
        return Scope(since or EPOCH, until or now(), self._key, rescore, among, ignore_sample)

    async def _preview(self, caller: Caller) -> None:
        self._previews = number = self._previews + 1
        self._go.disable()
        self._bar.visible = False
        self._says.text = "Counting…"
        period = self._window.period
        try:
            found = await self._backfills.preview(caller, self._scope(), any_span=True)
            said, to_score = _in_words(found) + _samples_in_words(found), found.sessions_to_score
            self._unsampled.visible = bool(found.sample_by_eval)
            if period.since or period.until:
                said = f"{span(period.since, period.until)}: {said}"
        except FleetError as error:
            said, to_score = elements.sentence(str(error)), 0
        # A slow count of an earlier window must not stand under a later one.
        if number == self._previews:
            self._says.text = said
            self._go.set_enabled(to_score > 0)

    async def _start(self, caller: Caller) -> None:
        await self._show(caller, await self._backfills.start(caller, self._scope(), any_span=True))

    async def _follow(self, caller: Caller) -> None:
        if self._running:
            await self._show(caller, await self._backfills.get(caller, self._running.backfill_id))

    async def _cancel(self, caller: Caller) -> None:
        if self._running:
            backfill_id = self._running.backfill_id
            await self._show(caller, await self._backfills.cancel(caller, backfill_id))

    async def _show(self, caller: Caller, backfill: Backfill | None) -> None:
        self._running = backfill if backfill and backfill.state == "running" else None
        self._bar.visible = backfill is not None
        self._stop.visible = self._running is not None
        self._go.disable()
        self._choices.visible = self._running is None
        if backfill:
            if not self._running:
                await self._reload(caller)
            self._bar.value = backfill.done / max(1, backfill.total)
            state = "It goes on if you close this" if self._running else backfill.state.capitalize()
            self._says.text = f"{backfill_progress(backfill)}. {state}."


def _in_words(found: Preview) -> str:
    in_window = counted(found.sessions_in_window, "session")
    if not found.sessions_in_window:
        return "No stored session ended in this window. Choose another, or Any time."
    if not found.sessions_to_score and any(found.unsampled_runs_by_eval.values()):
        return f"None of the {in_window} in this window would be scored."
    if not found.sessions_to_score:
        return (
            f"None of the {in_window} in this window lacks a run of an enabled eval."
            " Tick “Also those that have a score” to score them again."
        )
    runs = counted(sum(found.runs_by_eval.values()), "run")
    if found.outside:
        runs += f", which include those of your own {', '.join(found.outside)}"
    return (
        f"{found.sessions_to_score:,} of the {in_window} in this window would be scored,"
        f" in {runs}. Earlier results stay."
    )


def _samples_in_words(found: Preview) -> str:
    return "".join(
        f" The sample of {key} is {exact_share(found.sample_by_eval[key])}, which leaves out"
        f" {counted(left_out, 'session')}."
        for key, left_out in found.unsampled_runs_by_eval.items()
        if left_out
    )
