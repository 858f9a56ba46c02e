"""The list of dashboards, and one dashboard, which follows its edits while it is open."""

from urllib.parse import urlencode

from nicegui import ui

from fleet.core.access import Caller
from fleet.core.errors import Invalid, NotFound
from fleet.core.filters.surfaces import parts
from fleet.results.dashboards import Dashboard, View
from fleet.results.links import Period, period_in, sessions_path
from fleet.web import addresses
from fleet.web.dashboards.dashboard_form import DashboardForm, group_options, pair_options
from fleet.web.dashboards.dashboard_panels import Panels
from fleet.web.tab import Tab
from fleet.web.widgets import elements, periods
from fleet.web.widgets.elements import box, field, text

_FOLLOW_SECONDS, _REFRESH_SECONDS = 3, 60


async def dashboards_page(tab: Tab) -> None:
    """Draw /dashboards."""
    async with tab.page("Dashboards") as caller:
        found = await tab.fleet.dashboards.all(caller)
        advice = "Someone whose key has `dashboards:write` can make one."
        with elements.heading("Dashboards"):
            if tab.may("dashboards:write"):
                tab.button("New dashboard", DashboardForm(tab).open, primary=True)
                advice = "Choose New dashboard to save a view that your organisation shares."
        if not found:
            with box("card"):
                elements.empty("No dashboards yet", advice)
        with box("tiles"):
            for each in found:
                with box("card stack tight"):
                    address = addresses.address("dashboards", each.dashboard_id)
                    elements.link(each.view.title, address).classes("prose card-title")
                    _scope(each.view, periods.last_hours(each.view.window_hours))


async def dashboard_page(tab: Tab, dashboard_id: str) -> None:
    """Draw /dashboards/ID."""
    async with tab.page("Dashboard") as caller:
        DashboardForm(tab)  # An open form comes back even if its dashboard was deleted meanwhile.
        dashboard = await tab.fleet.dashboards.get(caller, dashboard_id)
        await _OpenDashboard(tab, dashboard).show(caller)


class _OpenDashboard:
    """Its address keeps a window, a grouping and a pairing that differ from the saved ones."""

    def __init__(self, tab: Tab, dashboard: Dashboard) -> None:
        query = tab.request.query_params
        self._tab, self._dashboard = tab, dashboard
        self._own_period = period_in(query)
        self._own = {name: query[name] for name in ("by", "pair_by") if name in query}
        self._form = DashboardForm(tab, self._follow)
        self._loads = 0

    @property
    def _period(self) -> Period:
        saved = Period(self._dashboard.view.window_hours)
        return saved if self._own_period == Period() else self._own_period

    @property
    def _view(self) -> View:
        view = self._dashboard.view
        group_by = self._own.get("by", view.group_by)
        pair_by = self._own.get("pair_by", view.pair_by)
        if group_by in ("", pair_by):
            pair_by = ""
        return view.model_copy(update={"group_by": group_by, "pair_by": pair_by})

    async def show(self, caller: Caller) -> None:
        """Draw the dashboard, and keep it up to date."""
        tab = self._tab
        self._choices = await tab.fleet.choices.of(caller)
        with box("stack") as self._whole:
            self._head = box("stack")
            self._panels = Panels(tab, self._load)
        self._timers = (
            tab.every(_FOLLOW_SECONDS, self._follow),
            tab.every(_REFRESH_SECONDS, self._load),
        )
        self._show_head()
        await self._load(caller)

    def _show_head(self) -> None:
        tab, view = self._tab, self._view
        with self._head.clear():
            with box("stack tight"):
                with elements.heading(view.title):
                    self._to_sessions = elements.link_button("Open in sessions", "/sessions")
                    self._to_sessions.visible = tab.may("events:read")
                    if tab.may("dashboards:delete"):
                        self._delete_button()
                    if tab.may("dashboards:write"):
                        tab.button("Edit", self._edit, primary=True)
                _scope(view)
            groups = group_options(self._choices, view.group_by)
            pairs = pair_options(self._choices, view.pair_by)
            with box("line controls"):
                self._picker = periods.PeriodPicker(tab, self._period, self._picked, any_time=False)
                self._choice("by", "Side by side", groups, view.group_by)
                self._pair = self._choice("pair_by", "Pair tasks", pairs, view.pair_by)
                self._window = text("", "muted small wide text-right")

    async def _edit(self, caller: Caller) -> None:
        latest = await self._tab.fleet.dashboards.get(caller, self._dashboard.dashboard_id)
        await self._form.open(caller, latest)

    async def _picked(self, caller: Caller) -> None:
        self._own_period = self._picker.period
        await self._changed(caller)

    def _choice(self, name: str, label: str, options: dict[str, str], value: str) -> ui.select:
        async def chosen(caller: Caller) -> None:
            self._own[name] = select.value
            await self._changed(caller)

        select = field(ui.select(options, label=label, value=value), "choice")
        return select.on_value_change(lambda: self._tab.do(chosen))

    async def _changed(self, caller: Caller) -> None:
        query = {name: value for name, value in self._own_period.query().items() if value}
        path = addresses.address("dashboards", self._dashboard.dashboard_id)
        ui.navigate.history.replace(f"{path}?{urlencode(query | self._own)}".removesuffix("?"))
        await self._load(caller)

    async def _load(self, caller: Caller) -> None:
        self._loads = own = self._loads + 1
        fleet, view = self._tab.fleet, self._view
        self._pair.visible = bool(view.group_by)
        try:
            medians = self._panels.wants_medians
            board = await fleet.boards.board(caller, view, self._period, medians=medians)
            if not board.total.number:
                await fleet.choices.check(caller, self._choices, board.total.behind)
        except Invalid as error:
            if own == self._loads:
                self._window.set_text("")
                self._panels.show_fault(error)
            return
        if own == self._loads:
            self._to_sessions.props["href"] = sessions_path(board.total.behind)
            self._window.set_text(f"Sessions that ended {periods.span(*board.window)}")
            self._panels.show(view, board)

    async def _follow(self, caller: Caller) -> None:
        """Show the dashboard anew if it has been edited, and stop if it has been deleted."""
        try:
            latest = await self._tab.fleet.dashboards.get(caller, self._dashboard.dashboard_id)
        except NotFound:
            self._show_deleted()
            return
        if latest.revision > self._dashboard.revision:
            before, self._dashboard = self._dashboard.view, latest
            if latest.view.window_hours != before.window_hours and self._own_period.hours:
                self._own_period = Period()
            if latest.view.group_by != before.group_by:
                self._own.pop("by", None)
            if latest.view.pair_by != before.pair_by:
                self._own.pop("pair_by", None)
            self._show_head()
            with self._tab.client:
                await self._changed(caller)

    def _show_deleted(self) -> None:
        self._loads += 1
        for timer in self._timers:
            timer.cancel()
        with self._whole.clear(), box("card"):
            advice = "The results that it showed are still there."
            with elements.empty(f"{self._dashboard.view.title} has been deleted", advice):
                elements.link("See the other dashboards", "/dashboards")

    def _delete_button(self) -> None:
        shown = self._dashboard

        async def delete(caller: Caller) -> None:
            await self._tab.fleet.dashboards.delete(caller, shown.dashboard_id, shown.revision)
            ui.navigate.to("/dashboards")

        title = f"Delete {shown.view.title} for everyone?"
        self._tab.confirm_button("Delete", title, "The results that it shows stay.", delete)


def _scope(view: View, *first: str) -> None:
    saved = view.ended(None)
    names = [*first, *(words for words, _ in parts(saved))]
    if not view.latest_per_session:
        names.append("Counts every evaluation")
    if names:
        with box("line tight"):
            for name in names:
                elements.tag(name)
