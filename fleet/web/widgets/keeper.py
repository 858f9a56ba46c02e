"""Keeps a visitor's work through a lost connection and through a restart of the server.

The browser sends each event until it is confirmed. If the page has to be loaded again, it reports
the dialogs that were open and what their fields showed, and they are opened and filled in again.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from nicegui import Client, core, ui
from nicegui.elements.mixins.value_element import ValueElement
from pydantic import BaseModel

from fleet.core.access import Caller
from fleet.core.forms import filled
from fleet.web.widgets import dialogs

# It is given what the dialog named as its subject.
type Opener = Callable[[Caller, Any], Awaitable[object]]


@core.sio.on("numbered_event")  # type: ignore[untyped-decorator]
def _take_once(_: str, event: dict[str, Any]) -> int:
    """Handle a page's events once each and in order, and confirm the last that was handled."""
    client = Client.instances.get(event["client_id"])
    if not client or not client.has_socket_connection:
        return 0
    if event["number"] == client.storage.get("events", 0) + 1:
        client.storage["events"] = event["number"]
        client.handle_event(event)
    return int(client.storage.get("events", 0))


class Remembered(ValueElement[Any]):
    """A hidden field, for what a form holds outside its controls. Its value is any JSON."""

    def __init__(self, label: str, value: Any) -> None:
        super().__init__(tag="span", value=value)
        self.props["label"] = label
        self.visible = False


class _Form(BaseModel):
    name: str
    subject: Any
    fields: list[tuple[str, Any]]


class _Report(BaseModel):
    forms: list[_Form]


class Keeper(ui.element, component="keeper.js", dependencies=["browser/*.js"]):
    """Comes first on every page. What the browser keeps is shown only to the key `owner`."""

    def __init__(self, owner: str) -> None:
        super().__init__()
        self.props["owner"] = owner
        self.openers: dict[str, tuple[Opener, type[BaseModel] | None]] = {}

    async def reopen(self, report: Any, caller: Caller) -> None:
        """Open the dialogs that the browser reports, unless the page has, and fill them in."""
        for form in filled(_Report, report).forms:
            if not self._dialog_of(form) and form.name in self.openers:
                (opener, model), subject = self.openers[form.name], form.subject
                await opener(caller, filled(model, subject) if model and subject else subject)
            if dialog := self._dialog_of(form):
                _fill(dialog, form.fields)

    def _dialog_of(self, form: _Form) -> dialogs.Dialog | None:
        for each in self.client.elements.values():
            if isinstance(each, dialogs.Dialog) and each.value and each.form == form.name:
                return each
        return None


def _fill(dialog: ui.dialog, fields: list[tuple[str, Any]]) -> None:
    """Fill in the fields from the top, since one may add or rename those below it."""
    done = set[int]()
    for label, shown in fields:
        for control in dialog.descendants():
            own = control.props.get("label", getattr(control, "text", None))
            if isinstance(control, ValueElement) and own == label and control.id not in done:
                done.add(control.id)
                _set(control, shown)
                break


def _set(control: ValueElement[Any], shown: Any) -> None:
    if isinstance(control, ui.select):
        _choose(control, shown)
    elif isinstance(control, ui.number):
        control.value = None
        with suppress(ValueError, TypeError):
            control.value = float(shown)
    else:
        control.value = shown


def _choose(select: ui.select, labels: list[str]) -> None:
    options = select.options
    pairs = options.items() if isinstance(options, dict) else zip(options, options, strict=True)
    values = {str(label): value for value, label in pairs}
    if "new-value-mode" in select.props:
        new = {label: label for label in labels if label not in values}
        values |= new
        select.set_options(options | new if isinstance(options, dict) else [*options, *new])
    chosen = [values[label] for label in dict.fromkeys(labels) if label in values]
    if select.multiple:
        select.value = chosen
    elif chosen or not labels:
        select.value = chosen[0] if chosen else None
