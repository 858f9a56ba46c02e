"""Dialogs, which can come back after the page has been loaded again."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from nicegui import ui
from pydantic import BaseModel

from fleet.web.widgets.elements import box, button, text


class Dialog(ui.dialog):
    """A dialog that a stray click beside it does not close."""

    def __init__(self, title: str, form: str, subject: object) -> None:
        super().__init__()
        self.form = form
        self.props("no-backdrop-dismiss no-refocus").props["aria-label"] = title
        if form:
            kept = subject.model_dump(mode="json") if isinstance(subject, BaseModel) else subject
            self.props["data-form"] = json.dumps({"name": form, "subject": kept})


@contextmanager
def dialog(title: str, form: str = "", subject: object = None) -> Iterator[ui.dialog]:
    """Open a dialog.

    One that names its `form` comes back, as it was filled in, when the page is loaded again. What
    `Tab.reopens` has for that name is then given `subject`. The browser keeps that as JSON,
    and it holds the revision that the form read. A field of the class "secret" is not kept.
    """
    with (
        ui.context.client.content,
        Dialog(title, form, subject) as made,
        box("card stack dialog-card").props("tabindex=-1"),
    ):
        text(title, tag="h2")
        yield made
    made.on("hide", made.delete).open()


def dialog_buttons(made: ui.dialog, close: str = "Cancel") -> ui.element:
    """Draw a dialog's last line. Enter it to add buttons."""
    with box("line justify-end") as row:
        button(close, made.close)
    return row
