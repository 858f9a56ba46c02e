"""The page of an organisation's keys."""

from datetime import timedelta

from nicegui import ui

from fleet.core.access import PERMISSIONS, Caller
from fleet.core.clock import now
from fleet.core.paging import PageRequest
from fleet.records.accounts import Key
from fleet.web.tab import Tab
from fleet.web.widgets import dialogs, elements, outcomes
from fleet.web.widgets.elements import box, cell, field, text

_USES: dict[str, list[str]] = {
    "An agent": ["events:write"],
    "A reader": [name for name in PERMISSIONS if name.endswith(":read") and name != "audit:read"],
    "A deploy job": ["evals:write", "evaluations:read", "events:read"],
    "Everything": list(PERMISSIONS),
}
_LIFETIMES = {0: "Not by itself", 1: "In a day", 7: "In 7 days", 30: "In 30 days", 365: "In a year"}


class KeysPage:
    """Lists keys, and makes and revokes those that may do no more than the visitor's."""

    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._pages = 1

    async def show(self) -> None:
        """Draw /keys."""
        async with self._tab.page("Keys") as caller:
            with elements.heading("Keys"):
                if self._tab.may("keys:write"):
                    self._tab.button("New key", self._open_form, primary=True)
            self._tab.reopens("key", lambda caller, _: self._open_form(caller))
            self._secret = box("stack")
            self._list = box("card flush")
            await self._load(caller)

    async def _load(self, caller: Caller) -> None:
        found, token = [], ""
        for _ in range(self._pages):
            page = await self._tab.fleet.keys.page(caller, PageRequest.of(100, token))
            found += page.items
            if not (token := page.next_token):
                break
        with self._list.clear():
            if not found:
                elements.empty("No keys yet", "The operator's key is not listed.")
                return
            headings = "Name", "Id", "State", "Made", "Last used", "Permissions", ""
            with elements.table(*headings):
                for key in found:
                    self._row(caller, key)
            if token:
                self._tab.button("Show more", self._load_more).classes("m-2")

    async def _load_more(self, caller: Caller) -> None:
        self._pages += 1
        await self._load(caller)

    def _row(self, caller: Caller, key: Key) -> None:
        async def revoke(caller: Caller) -> None:
            await self._tab.fleet.keys.revoke(caller, key.key_id)
            await self._load(caller)

        consequence = "Whatever uses it stops at once, and so does anyone who signed in with it."
        with box("", "tr"):
            cell(key.name, "wraps")
            cell(key.key_id, "mono muted")
            with cell():
                outcomes.status(key.state)
                if key.expires_at and key.state == "active":
                    text(f"until {key.expires_at:%Y-%m-%d %H:%M} UTC", "muted small")
            with cell():
                elements.moment(key.created_at)
                if key.made_by:
                    text(f"by {key.made_by}", "muted small")
            with cell():
                if key.last_used_at:
                    elements.moment(key.last_used_at)
                else:
                    text("not yet" if key.made_by else "not recorded", "muted")
            with cell(classes="wraps"), box("line tight"):
                has_all = len(key.permissions) == len(PERMISSIONS)
                for name in ["all"] if has_all else key.permissions:
                    elements.tag(name)
            with cell():
                if key.state == "active" and caller.permissions >= {"keys:write", *key.permissions}:
                    self._tab.confirm_button("Revoke", f"Revoke {key.name}?", consequence, revoke)

    async def _open_form(self, caller: Caller) -> None:
        def choose(wanted: list[str]) -> None:
            for permission, control in boxes.items():
                control.value = permission in wanted

        async def save(caller: Caller) -> None:
            chosen = [permission for permission, control in boxes.items() if control.value]
            ends = now() + timedelta(days=days.value) if days.value else None
            new = await self._tab.fleet.keys.create(caller, name.value or "", chosen, "", ends)
            with self._secret.clear(), box("card stack"):
                text(f"This is the secret of {new.key.name}. It is shown only now.", tag="h2")
                elements.to_copy(new.secret, "Copy the secret")
            await self._load(caller)

        caller.require("keys:write")
        with dialogs.dialog("New key", "key") as dialog:
            name = field(ui.input("Name", placeholder="What it is for"), "").props("autofocus")
            with box("line tight"):
                for use, wanted in _USES.items():
                    if caller.permissions.issuperset(wanted):
                        elements.button(use, lambda wanted=wanted: choose(wanted))
            with box("permissions"):
                own = [each for each in PERMISSIONS if each in caller.permissions]
                boxes = {each: ui.checkbox(each).props("dense") for each in own}
            days = field(ui.select(_LIFETIMES, label="Expires", value=0), "")
            self._tab.save_button(dialog, save, "Make the key")
