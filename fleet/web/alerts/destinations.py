"""The list of destinations, with the dialogs that make one and show its deliveries."""

from typing import get_args

from nicegui import ui

from fleet.alerts.destinations import Delivery, Destination, Event, Target
from fleet.core.access import Caller
from fleet.core.errors import WrongState
from fleet.core.forms import filled
from fleet.core.paging import PageRequest
from fleet.records.alerts import SCORE_KINDS
from fleet.web.tab import Tab
from fleet.web.widgets import dialogs, elements, outcomes
from fleet.web.widgets.elements import box, cell, field, text
from fleet.web.widgets.keeper import Remembered

_KINDS = {"webhook": "Webhook", "slack": "Slack", "phoenix": "Phoenix", "langfuse": "Langfuse"}
_RECENT = PageRequest(50)


class DestinationList:
    """Shows each destination with how its messages fare."""

    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._may_write = tab.may("alerts:write", "evaluations:read")

    async def show(self, caller: Caller) -> None:
        """Draw the list, and keep it up to date."""
        with elements.heading("Destinations", "h2").classes("mt-4"):
            if self._may_write:
                elements.button("New destination", lambda: self._open_form(None))
        self._tab.reopens("destination", self._reopen, Destination)
        self._secret = box("stack")
        self._list = elements.Area("card flush")
        await self._load(caller)
        self._tab.every(3, self._load)

    async def _load(self, caller: Caller) -> None:
        self._list.show(self._draw, await self._tab.fleet.destinations.all(caller))

    def _draw(self, found: list[Destination]) -> None:
        if found:
            with elements.table("Destination", "Kind", "Gets", "Messages", ""):
                for each in found:
                    self._row(each)
        elif self._tab.fleet.settings.destination_hosts:
            advice = "Alerts can go to a webhook or Slack, and scores to Phoenix or Langfuse."
            elements.empty("No destinations yet", advice)
        else:
            advice = "Ask the operator to list the hosts in `EVALFLEET_DESTINATION_HOSTS`."
            elements.empty("This server may not call any host", advice)

    def _row(self, destination: Destination) -> None:
        tab, name, service = self._tab, destination.name, self._tab.fleet.destinations

        async def test(caller: Caller) -> None:
            if error := (await service.test(caller, name)).error:
                tab.say(f"The test failed: {error}", "negative")
            else:
                tab.say("The test was taken.", "positive")

        async def deliveries(caller: Caller) -> None:
            _show_deliveries(name, (await service.deliveries(caller, name, _RECENT)).items)

        async def edit(caller: Caller) -> None:
            self._open_form(*await service.to_edit(caller, name))

        async def delete(caller: Caller) -> None:
            await service.delete(caller, name)
            await self._load(caller)

        with box("", "tr"):
            with cell(classes="wraps"):
                text(name, "font-medium")
                text(destination.origin, "muted small")
            cell(_KINDS[destination.kind])
            cell(_gets(destination), "muted")
            with cell(), box("line tight"):
                elements.tag(
                    f"{destination.waiting:,} waiting", "amber" if destination.waiting else "muted"
                )
                if destination.given_up:
                    elements.tag(f"{destination.given_up:,} given up", "red")
            with cell():
                tab.button("Deliveries", deliveries)
                if self._may_write:
                    tab.button("Test", test)
                    tab.button("Edit", edit)
                    consequence = "Its waiting messages go too."
                    tab.confirm_button("Delete", f"Delete {name}?", consequence, delete)

    async def _reopen(self, _: Caller, old: Destination | None) -> None:
        self._open_form(old)
        self._tab.say("The URL and keys are secret, so this browser did not keep them.", "info")

    async def _replace(self, caller: Caller, target: Target, revision: Remembered) -> None:
        """Save an edit. After a colleague's change, say what that was, and expect it next time."""
        service = self._tab.fleet.destinations
        try:
            await service.replace(caller, target.name, target, revision.value)
        except WrongState as error:
            latest, revision.value = await service.to_edit(caller, target.name)
            message = (
                "someone else has changed this destination since you opened it, so nothing was"
                f" saved. It now goes to {latest.origin} and gets {_gets(latest)}."
                " Save again to replace their change with yours"
            )
            raise WrongState(error.reason, message) from None

    def _open_form(self, old: Destination | None, read_at: int = 0) -> None:
        async def save(caller: Caller) -> None:
            service = self._tab.fleet.destinations
            values = {"name": name.value, "kind": kind.value, "url": url.value}
            given = {each: control.value for each, control in optional.items() if control.visible}
            target = filled(Target, values | given)
            if old:
                await self._replace(caller, target, revision)
            elif secret := (await service.create(caller, target))[1]:
                with self._secret.clear(), box("card stack"):
                    heading = f"Messages to {target.name} are signed with this secret."
                    text(f"{heading} It is shown only now.", tag="h2")
                    elements.to_copy(secret, "Copy the secret")
            await self._load(caller)

        def suit_the_kind() -> None:
            events.visible = kind.value not in SCORE_KINDS
            api_key.visible = kind.value in SCORE_KINDS
            api_key.label = "Secret key" if kind.value == "langfuse" else "API key, if it needs one"
            public_key.visible = kind.value == "langfuse"

        title = "Edit the destination" if old else "New destination"
        with dialogs.dialog(title, "destination", old) as dialog:
            revision = Remembered("Revision", read_at)
            with box("line"):
                name = field(ui.input("Name", value=old.name if old else ""), "wide")
                kind = field(ui.select(_KINDS, label="Kind", value=old.kind if old else "webhook"))
            url = field(ui.input("URL", placeholder=old.origin if old else "https://"), "secret")
            events = ui.select(list(get_args(Event)), label="Besides alerts, send", multiple=True)
            field(events, "").value = old.events if old else []
            public_key = field(ui.input("Public key"), "secret")
            api_key = field(ui.input("Key", password=True), "secret")
            api_key.props("autocomplete=new-password")
            optional = {"events": events, "api_key": api_key, "public_key": public_key}
            if old:
                name.enabled = kind.enabled = False
                text("The URL and keys are secret, so give them again.", "muted small")
            (url if old else name).props("autofocus")
            kind.on_value_change(suit_the_kind)
            suit_the_kind()
            self._tab.save_button(dialog, save)


def _gets(destination: Destination) -> str:
    return (
        "scores" if destination.kind in SCORE_KINDS else ", ".join(["alerts", *destination.events])
    )


def _show_deliveries(name: str, deliveries: list[Delivery]) -> None:
    with dialogs.dialog(f"The latest messages to {name}") as dialog:
        if not deliveries:
            text("There has been none.", "muted")
        for each in deliveries:
            with box("stack tight result"):
                with box("line"):
                    outcomes.status(each.state)
                    text(each.type, "mono")
                    text(each.about, "prose wide")
                    elements.moment(each.created_at)
                if each.error:
                    again = each.next_attempt_at
                    then = f" The next is at {again:%Y-%m-%d %H:%M:%S} UTC." if again else ""
                    attempt = f"Attempt {each.attempts}: " if each.attempts else ""
                    text(f"{attempt}{each.error}.{then}", "red small prose")
        dialogs.dialog_buttons(dialog, "Close")
