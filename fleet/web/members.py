"""The page of an organisation's members."""

from nicegui import ui

from fleet.accounts.members import MemberChange, SeenPerson
from fleet.core.access import ROLES, Caller
from fleet.records.accounts import Member
from fleet.web.tab import Tab
from fleet.web.widgets import dialogs, elements
from fleet.web.widgets.elements import box, cell, field, text

_KINDS = {"email": "E-mail address", "group": "Group"}
_ABOUT_ROLES = {
    "viewer": "viewer: reads evals, sessions, dashboards and alerts",
    "reviewer": "reviewer: also gives feedback",
    "author": "author: also writes evals, backfills, alerts and dashboards",
    "admin": "admin: may do everything",
}
_KEYS_END = "The keys that they made are revoked, except those that can only send."


class MembersPage:
    """Lists members, and adds, changes and removes those who may do no more than the visitor."""

    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._members = tab.fleet.members

    async def show(self) -> None:
        """Draw /members."""
        async with self._tab.page("Members") as caller:
            with elements.heading("Members"):
                if self._tab.may("members:write"):
                    self._tab.button("Add a member", self._open_form, primary=True)
            self._tab.reopens("member", lambda caller, _: self._open_form(caller))
            self._outcome = box("stack tight").props("role=status")
            self._lists = box("stack")
            await self._load(caller)

    async def _load(self, caller: Caller) -> None:
        found = await self._members.all(caller)
        with self._lists.clear():
            for warning in found.warnings:
                text(elements.sentence(warning), "card prose")
            with box("card flush"):
                if found.members:
                    with elements.table("Member", "Kind", "Role", "Added", ""):
                        for member in found.members:
                            self._member_row(caller, member)
                else:
                    elements.empty("No members yet", "Add an e-mail address or a group.")
            if found.people:
                text("People who have signed in", tag="h2")
                with box("card flush"), elements.table("Person", "Role", "Signed in", ""):
                    for person in found.people:
                        self._person_row(caller, person)

    def _member_row(self, caller: Caller, member: Member) -> None:
        named: dict[str, str] = {member.kind: member.name}

        async def remove(caller: Caller) -> None:
            await self._show_change(await self._members.remove(caller, **named))

        async def ask_for_role(caller: Caller) -> None:
            async def save(caller: Caller) -> None:
                await self._show_change(await self._members.set_role(caller, role.value, **named))

            with dialogs.dialog(f"The role of {member.name}") as dialog:
                role = _role_field(caller, member.role)
                advice = "Their keys that may do more than the new role are revoked, except those"
                text(f"It takes effect at once. {advice} that can only send.", "muted prose")
                self._tab.save_button(dialog, save)

        who = "They are" if member.kind == "email" else "Those who have no other role here are"
        with box("", "tr"):
            cell(member.name, "wraps")
            cell(_KINDS[member.kind], "muted")
            cell(member.role)
            with cell():
                elements.moment(member.added_at)
            with cell(), box("line tight justify-end"):
                if _may_change(caller, member.role):
                    self._tab.button("Change role", ask_for_role)
                    question, consequence = f"Remove {member.name}?", f"{who} signed out at once."
                    consequence += f" {_KEYS_END}"
                    self._tab.confirm_button("Remove", question, consequence, remove, "Remove them")

    def _person_row(self, caller: Caller, person: SeenPerson) -> None:
        async def remove(caller: Caller) -> None:
            await self._show_change(await self._members.remove(caller, email=person.email))

        with box("", "tr"):
            cell(person.email, "wraps")
            cell(person.role)
            with cell():
                elements.moment(person.signed_in_at)
            with cell(), box("line tight justify-end"):
                if _may_change(caller, person.role):
                    question = f"Remove {person.email}?"
                    consequence = f"They are signed out at once. {_KEYS_END}"
                    self._tab.confirm_button("Remove", question, consequence, remove, "Remove them")

    async def _show_change(self, change: MemberChange) -> None:
        with self._outcome.clear():
            if change.revoked_keys:
                names = ", ".join(key.name for key in change.revoked_keys)
                text(f"These keys were revoked: {names}.", "card prose")
            for warning in change.warnings:
                text(f"{warning}.", "card prose")
        await self._load(await self._tab.caller())  # The visitor's own role may have changed.

    async def _open_form(self, caller: Caller) -> None:
        async def save(caller: Caller) -> None:
            await self._members.add(caller, role.value or "", **{kind.value: name.value or ""})
            self._outcome.clear()
            await self._load(caller)

        caller.require("members:write")
        with dialogs.dialog("Add a member", "member") as dialog:
            kind = field(ui.select(_KINDS, label="Kind", value="email"), "")
            name = field(ui.input("Address or group"), "").props("autofocus")
            role = _role_field(caller, "viewer")
            self._tab.save_button(dialog, save, "Add")


def _may_change(caller: Caller, role: str) -> bool:
    return caller.permissions >= {"members:write", *ROLES[role]}


def _role_field(caller: Caller, chosen: str) -> ui.select:
    offered = {
        role: about for role, about in _ABOUT_ROLES.items() if caller.permissions >= ROLES[role]
    }
    return field(ui.select(offered, label="Role", value=chosen if chosen in offered else None), "")
