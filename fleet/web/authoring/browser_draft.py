"""The server's side of the draft that the browser owns, and the controls that edit it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from nicegui import ui
from nicegui.elements import codemirror
from nicegui.events import GenericEventArguments

from fleet.core.access import Caller
from fleet.core.errors import Unavailable
from fleet.core.forms import filled
from fleet.web.authoring.merging import Change
from fleet.web.authoring.snapshot import Base, DraftChoices, Snapshot, Texts
from fleet.web.tab import Tab, Work
from fleet.web.widgets import elements
from sandbox.guest.results import clean_text
from sandbox.language.problems import Problem

type Action = Callable[[Caller, Snapshot], Awaitable[object]]

_PATIENCE_SECONDS = 60
_ = codemirror  # Importing it offers CodeMirror's library to the editors' script.


class BrowserDraft(ui.element, component="draft_keeper.js", dependencies=["browser/*.js"]):
    """Shows kept drafts and Undo. It must come before the controls, whose values it sets up."""

    def __init__(
        self, tab: Tab, of: str, start: Texts, base: Base | None, sessions: list[str]
    ) -> None:
        super().__init__()
        self._tab = tab
        self.props["place"] = of
        self.props["start"] = {
            "fields": start,
            "choices": DraftChoices(sessions=sessions).model_dump(),
            "base": base.model_dump() if base else None,
        }

    def when(self, event: str, action: Action) -> None:
        """Act on the whole draft when it is edited ("change") or its diff is wanted ("changes")."""
        self.on(event, lambda sent: self._tab.do(_work(action, sent)))

    def on_click[E: ui.element](self, control: E, action: Action) -> E:
        """Have a click send the whole draft to an action, which runs once at a time."""

        async def clicked(sent: GenericEventArguments) -> None:
            await self._tab.press(control, _work(action, sent))

        return control.on("click", clicked, js_handler=f"() => getElement({self.id}).send(emit)")

    def button(self, label: str, action: Action, *, primary: bool = False) -> ui.button:
        """Draw a button that acts on what is on screen when it is pressed."""
        return self.on_click(elements.button(label, primary=primary), action)

    async def propose(self, change: Change, basis: Mapping[str, str]) -> Snapshot | None:
        """Make a change that can be undone, if the fields in `basis` still read so.

        Otherwise nothing changes, and the draft is returned as it now is.
        """
        newer = await self._ask("propose", change.label, change.texts, basis, change.origin)
        return filled(Snapshot, newer) if newer else None

    async def read(self) -> Snapshot:
        """Ask the browser for the draft, on behalf of a dialog that has no button of the page's."""
        return filled(Snapshot, await self._ask("snapshot"))

    async def _ask(self, method: str, *arguments: object) -> Any:
        try:
            return await self.run_method(method, *arguments, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise Unavailable("no_answer", "the connection was lost; try again") from None

    def underline(self, checked: Snapshot, problems: Sequence[Problem]) -> None:
        """Underline problems, unless the text has changed since it was checked."""
        marks = [vars(each) | {"message": clean_text(each.message, 2000)} for each in problems]
        self.run_method("underline", checked.serial, marks)

    def leave(self, deployed: Snapshot, address: str) -> None:
        """Forget a draft that was deployed, and go to another page."""
        self.run_method("leave", deployed.texts, address)


def _work(action: Action, sent: GenericEventArguments) -> Work:
    return lambda caller: action(caller, filled(Snapshot, sent.args))


class DraftInput(ui.element, component="draft_input.js"):
    """Edits one value of the draft, as text or as a choice among `options`."""

    def __init__(self, name: str, label: str, options: Mapping[Any, str] | None = None) -> None:
        super().__init__()
        self.props.update(name=name, label=label)
        if options is not None:
            self.offer(options)

    def offer(self, options: Mapping[Any, str]) -> None:
        """Set what there is to choose from. What has been chosen stays."""
        self.props["options"] = [{"value": v, "label": label} for v, label in options.items()]


class DraftEditor(ui.element, component="draft_editor.js", default_classes="editor"):
    """Edits the draft's condition or code. `placeholders` has a text for each language."""

    def __init__(
        self, name: str, title: str, vocabulary: Mapping[str, Any], placeholders: Texts
    ) -> None:
        super().__init__()
        self.props.update(name=name, title=title, vocabulary=vocabulary, placeholders=placeholders)
        self.props.update({"role": "group", "aria-label": title})


def presses(control: ui.element, button: ui.button) -> None:
    """Have Enter in an input, or Ctrl+Enter in an editor, press a button."""
    control.on("submit", js_handler=f"() => getHtmlElement({button.id}).click()")
