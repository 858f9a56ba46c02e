"""The grid of sessions. Its address holds its filters, its order and its page."""

from dataclasses import replace
from functools import partial

from nicegui import ui

from fleet.core import limits
from fleet.core.access import Caller
from fleet.core.errors import Invalid
from fleet.core.filters.fields import Filter
from fleet.records.listings import NumberedPage, PagePosition
from fleet.results.links import Period, filter_in, grid_path, period_in, place_in
from fleet.web import connect
from fleet.web.sessions import session_rows
from fleet.web.tab import Tab
from fleet.web.widgets import elements, periods
from fleet.web.widgets.elements import box, field, text
from fleet.web.widgets.filter_picker import FilterPicker
from sandbox.figures import counted

# Opening a session pins the list, so that Back finds the same rows however many have arrived.
_PIN = """event => {
    const {pinned} = event.currentTarget.dataset;
    if (event.target.closest("tbody a")) history.replaceState(null, "", pinned);
}"""


class SessionsPage:
    """Lists and counts the sessions that match a filter."""

    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._place = PagePosition()
        self._loads = 0

    async def show(self) -> None:
        """Draw the page as its address says."""
        tab, query = self._tab, self._tab.request.query_params
        async with tab.page("Sessions") as caller:
            caller.require("events:read")
            self._choices = await tab.fleet.choices.of(caller)
            heading = elements.heading("Sessions")
            if not self._choices.has_sessions:
                await connect.first_steps(tab)
                return
            try:
                wanted = filter_in(query)
                period, self._place = period_in(query), place_in(query)
            except Invalid as error:
                with box("card"):
                    _show_fault(error)
                return
            with heading:
                tab.button("Refresh", self._from_the_top)
            self._show_controls(wanted, period)
            self._list = box("card flush session-grid").on("click", js_handler=_PIN)
            await self._load(caller)

    def _show_controls(self, wanted: Filter, period: Period) -> None:
        tab = self._tab
        with box("line controls"):
            self._search = field(ui.input("Search by part of an id", value=wanted.id_part), "wide")
            self._search.props("debounce=300 clearable maxlength=512")
            self._search.on_value_change(lambda: tab.do(self._from_the_top))
            self._window = periods.PeriodPicker(tab, period, self._from_the_top, any_time=True)
            self._show_order()
        rest = replace(wanted, id_part="", since=None, until=None)
        self._picker = FilterPicker(tab, self._choices, rest, self._from_the_top, without="id_part")

    def _show_order(self) -> None:
        async def sort(caller: Caller) -> None:
            score, rising = orders[order.value]
            self._place = PagePosition(score, rising)
            await self._from_the_top(caller)

        keys = sorted({*(each.key for each in self._choices.series), self._place.score} - {""})
        orders = [("", False), ("", True), *((key, up) for key in keys for up in (True, False))]
        labels = ["Latest first", "Earliest first"]
        labels += [f"{key}, {end} first" for key in keys for end in ("lowest", "highest")]
        chosen = orders.index((self._place.score, self._place.rising))
        order = field(ui.select(dict(enumerate(labels)), label="Order", value=chosen), "choice")
        order.on_value_change(lambda: self._tab.do(sort))

    def _wanted(self) -> Filter:
        since, until = period_in(self._window.period.query()).bounds()
        id_part = (self._search.value or "").strip()
        return replace(self._picker.wanted, id_part=id_part, since=since, until=until)

    async def _from_the_top(self, caller: Caller) -> None:
        await self._go(replace(self._place, page=1, newest=None), caller)

    async def _go(self, place: PagePosition, caller: Caller) -> None:
        self._place = place
        if address := await self._load(caller):
            ui.navigate.history.replace(address)

    async def _to_page(self, place: PagePosition, caller: Caller) -> None:
        await self._go(place, caller)
        ui.run_javascript("scrollTo(0, 0)")

    async def _load(self, caller: Caller) -> str:
        """Show the list and return its address, unless a later load has overtaken this one."""
        fleet, place = self._tab.fleet, self._place
        self._loads = own = self._loads + 1
        try:
            wanted = self._wanted()
            await fleet.choices.check(caller, self._choices, wanted, [place.score])
            listing = await fleet.sessions.numbered_page(caller, wanted, place)
        except Invalid as error:
            if own == self._loads:
                with self._list.clear():
                    _show_fault(error)
            return ""
        if own != self._loads:
            return ""
        self._list.props["data-pinned"] = grid_path(wanted, self._window.period, listing.place)
        with self._list.clear():
            self._show_count(listing)
            if listing.items:
                session_rows.table(listing.items, wanted, place.score)
                self._show_pager(listing)
            else:
                elements.empty("No session matches", "Remove a filter, or widen the range.")
        return grid_path(wanted, self._window.period, place)

    def _show_count(self, listing: NumberedPage) -> None:
        count, period = counted(listing.total, "session"), self._window.period
        if listing.evaluations is not None and not listing.newer:
            count = f"{counted(listing.evaluations, 'evaluation')} of {count}"
        with box("line count"):
            text(count, tag="h2").props("role=status")
            if period.since or period.until:
                text(f"ended {periods.span(*period.bounds())}", "muted")
            if listing.evaluations is not None:
                text("Each row shows its current scores, which may be from a later one.", "muted")
            if listing.newer:
                self._tab.button(
                    f"Show {listing.newer:,} more that arrived since", self._from_the_top
                )

    def _show_pager(self, listing: NumberedPage) -> None:
        if listing.total <= limits.GRID_ROWS:
            return
        number = listing.place.page
        before = (number - 1) * limits.GRID_ROWS
        last = before + len(listing.items)
        with box("line pager"):
            text(f"{before + 1:,} to {last:,} of {listing.total:,}", "muted wide")
            for label, page, exists in (
                ("Previous", number - 1, number > 1),
                ("Next", number + 1, last < listing.total),
            ):
                go = partial(self._to_page, replace(listing.place, page=page))
                self._tab.button(label, go).set_enabled(exists)


def _show_fault(error: Invalid) -> None:
    with elements.empty("This filter cannot be used", elements.sentence(str(error))):
        elements.link("Show all sessions", "/sessions")
