"""The page of an organisation's audit trail."""

from nicegui import ui

from fleet.accounts.audit import ACTION_NAMES
from fleet.core.access import Caller
from fleet.core.filters.surfaces import read_filter
from fleet.core.paging import PageRequest
from fleet.records.audit import Entry, EntryFilter, details_in_words
from fleet.web import addresses
from fleet.web.tab import Tab
from fleet.web.widgets import elements
from fleet.web.widgets.elements import box, cell, field, text

_ROWS = 100
# Each typed filter's name in a link to the page, with its label and an example.
_TYPED = {
    "actor": ("Actor", "A person or a key"),
    "session": ("Session", "Its id, even if deleted"),
    "attributes": ("Deleted with", "user_id:u7"),
    "from": ("From (UTC)", "7d or 2026-05-10T12:00"),
    "to": ("To (UTC)", "1d or 2026-05-10T12:00"),
}


class AuditPage:
    """Lists entries, the newest first. What is typed stays out of the address and the history."""

    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._wanted = EntryFilter()
        self._next_token = ""

    async def show(self) -> None:
        """Draw /audit."""
        async with self._tab.page("Audit") as caller:
            caller.require("audit:read")
            elements.heading("Audit trail")
            self._draw_filters()
            self._list = box("stack")
            await self._search(caller)

    def _draw_filters(self) -> None:
        given = self._tab.request.query_params
        actions = {"": "Any"} | {name: name for name in ACTION_NAMES}
        with box("line"):
            chosen = given["action"] if given.get("action") in actions else ""
            self._action = field(ui.select(actions, label="Action", value=chosen))
            self._typed = {
                name: field(ui.input(label, placeholder=example, value=given.get(name, "")))
                for name, (label, example) in _TYPED.items()
            }
            self._tab.button("Search", self._search, primary=True)
        self._action.on_value_change(lambda: self._tab.do(self._search))
        for control in self._typed.values():
            control.on("keydown.enter", lambda: self._tab.do(self._search))

    async def _search(self, caller: Caller) -> None:
        typed = {name: (control.value or "").strip() for name, control in self._typed.items()}
        read = read_filter("link", {name: typed[name] for name in ("attributes", "from", "to")})
        self._wanted = wanted = EntryFilter(
            actor=typed["actor"],
            action=self._action.value,
            session_id=typed["session"],
            attributes=read.attributes,
            since=read.since,
            until=read.until,
        )
        page = await self._tab.fleet.audit.page(caller, wanted, PageRequest(_ROWS))
        if wanted is not self._wanted:  # A later search has begun meanwhile.
            return
        with self._list.clear():
            for warning in page.warnings:
                elements.message(elements.sentence(warning), "amber prose")
            with box("card flush"):
                if not page.items:
                    elements.empty("No entries", "Nothing that was recorded matches.")
                    return
                with elements.table("Time (UTC)", "Actor", "Action", "Target", "Details") as body:
                    self._body = body
                self._more = self._tab.button("Show more", self._load_more).classes("m-2")
        self._add(page.items, page.next_token)

    async def _load_more(self, caller: Caller) -> None:
        wanted, request = self._wanted, PageRequest.of(_ROWS, self._next_token)
        page = await self._tab.fleet.audit.page(caller, wanted, request)
        if wanted is self._wanted:
            self._add(page.items, page.next_token)

    def _add(self, entries: list[Entry], next_token: str) -> None:
        self._next_token, self._more.visible = next_token, bool(next_token)
        with self._body:
            for entry in entries:
                _row(entry)


def _row(entry: Entry) -> None:
    with box("", "tr"):
        cell(entry.time.strftime("%Y-%m-%d %H:%M:%S"), "muted whitespace-nowrap")
        with cell(classes="wraps"):
            text(entry.actor)
            if entry.actor_id != entry.actor:
                text(entry.actor_id, "mono muted small")
        with cell():
            elements.tag(entry.action)
        with cell(classes="mono wraps"):
            address = addresses.address("session", id=entry.session_id) if entry.session_id else ""
            elements.link(entry.session_id or entry.target, address)
        cell(details_in_words(entry.details), "muted small wraps")
