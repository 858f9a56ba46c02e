"""One open page. Its sign-in is checked again for everything that it does."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from nicegui import ui
from pydantic import BaseModel
from starlette.requests import Request

from fleet.app.services import Services
from fleet.core import logs
from fleet.core.access import Caller, Permission
from fleet.core.errors import FleetError, Forbidden, NotFound, Unauthenticated, WrongState
from fleet.web.sign_in_routes import COOKIE
from fleet.web.widgets import dialogs, elements
from fleet.web.widgets.elements import box, text
from fleet.web.widgets.keeper import Keeper, Opener

type Work = Callable[[Caller], Awaitable[object]]

# Each section's path, and the permission without which it is not offered to a key.
_SECTIONS: dict[str, tuple[str, Permission]] = {
    "Evals": ("/evals", "evaluations:read"),
    "Sessions": ("/sessions", "events:read"),
    "Dashboards": ("/dashboards", "dashboards:read"),
    "Alerts": ("/alerts", "alerts:read"),
    "Connect": ("/connect", "events:write"),
    "Keys": ("/keys", "keys:write"),
    "Members": ("/members", "members:write"),
    "Audit": ("/audit", "audit:read"),
}
_SWITCH_THEME = """() => {
    const theme = Quasar.Dark.isActive ? "light" : "dark";
    document.cookie = `theme=${theme}; path=/; max-age=31536000; samesite=lax`;
    emit(theme === "dark");
}"""
_TO_SIGN_IN = (
    'location.href = "/sign-in?next=" + encodeURIComponent(location.pathname + location.search)'
)
_ENTER_PRESSES = """(event) => {
    const typing = event.target.matches("input") && !event.target.closest(".q-select");
    if (event.key === "Enter" && typing && !event.isComposing) getHtmlElement(%d).click();
}"""


class Conflict(WrongState):
    """Refuses a form that a colleague has saved first, and offers to keep both people's work."""

    def __init__(self, message: str, label: str, way_out: Work) -> None:
        super().__init__("stale_revision", message)
        self.label, self.way_out = label, way_out


class Tab:
    """Gives a page its frame, its caller, and the one way to act on the caller's behalf."""

    def __init__(self, services: Services, request: Request) -> None:
        self.fleet = services
        self.request = request
        self.client = ui.context.client
        self._token = request.cookies.get(COOKIE, "")
        self._permissions: frozenset[str] = frozenset()
        self._in_order = asyncio.Lock()

    async def caller(self) -> Caller:
        """Return who is signed in now, or raise Unauthenticated."""
        caller = await self.fleet.sign_ins.caller(self._token)
        self._permissions = caller.permissions
        return caller

    def may(self, *permissions: Permission) -> bool:
        """Tell whether to offer something. The services decide what is allowed."""
        return self._permissions.issuperset(permissions)

    @asynccontextmanager
    async def page(self, title: str) -> AsyncIterator[Caller]:
        """Draw the frame around a page, and show a refusal in the page's place."""
        caller = await self.caller()
        self._keeper = keeper = Keeper(caller.id)
        keeper.on("reopen", lambda event: self.do(partial(keeper.reopen, event.args)))
        ui.page_title(f"{title} · evalfleet")
        ui.colors(primary="#3556d4")
        mode = ui.dark_mode(
            {"dark": True, "light": False}.get(self.request.cookies.get("theme", ""))
        )
        with box("bar", "header"):
            text("evalfleet", "brand")
            with box("", "nav"):
                self._show_sections(caller)
            person = f" · {caller.name} ({caller.role})" if caller.role else ""
            text(caller.organisation + person, "muted small organisation")
            elements.icon_button("contrast", "Switch between light and dark").on(
                "click", lambda event: mode.set_value(event.args is True), js_handler=_SWITCH_THEME
            )
            with box("", "form").props("method=post action=/sign-out"):
                elements.icon_button("logout", "Sign out").props("type=submit")
        ui.timer(5, self._check_key, immediate=False)
        with box("content stack", "main") as main:
            try:
                yield caller
            except FleetError as error:
                with main.clear():
                    _show_refusal(error, caller)

    def reopens(self, form: str, opener: Opener, model: type[BaseModel] | None = None) -> None:
        """Say how to open the dialog with this name again, after the page was loaded anew.

        If the dialog's subject is a `model`, it is read back as one.
        """
        self._keeper.openers[form] = opener, model

    def _show_sections(self, caller: Caller) -> None:
        for name, (path, permission) in _SECTIONS.items():
            if self.may(permission) or (caller.role and permission != "audit:read"):
                link = elements.link(name, path)
                if self.request.url.path.startswith(path.removesuffix("s")):
                    link.props("aria-current=page")

    async def _check_key(self) -> None:
        with suppress(FleetError):
            try:
                await self.caller()
            except Unauthenticated:
                self.client.run_javascript(_TO_SIGN_IN)

    async def do(self, work: Work) -> bool:
        """Do some work, and tell whether it went well. Whatever goes wrong is said on the page."""
        try:
            # Two look-ups at once may end in either order, but actions must begin as they came.
            async with self._in_order:
                caller = await self.caller()
            with self.client:
                await work(caller)
            return True
        except Unauthenticated:
            self.client.run_javascript(_TO_SIGN_IN)
        except FleetError as error:
            self.say(str(error), "negative")
        except Exception:
            logs.exception("a page's action failed")
            self.say("Something went wrong on the server; its log says where.", "negative")
        return False

    def every(self, seconds: float, work: Work) -> ui.timer:
        """Do some work again and again while the page is open. A refusal skips one round."""

        async def once() -> None:
            with suppress(FleetError):
                await work(await self.caller())

        return ui.timer(seconds, once, immediate=False)

    def confirm_button(
        self, label: str, question: str, consequence: str, work: Work, answer: str = ""
    ) -> None:
        """Draw a button that asks before doing something that cannot be undone."""

        def ask() -> None:
            with dialogs.dialog(question) as dialog:
                text(consequence, "prose")
                self.save_button(dialog, work, answer or f"{label} it")

        elements.button(label, ask)

    def say(self, message: str, kind: Any = None) -> None:
        """Show a passing message."""
        with self.client:
            shown = elements.plain_message(elements.sentence(message))
            ui.notify(shown, type=kind, timeout=8000 if kind else 3000)

    def button(self, label: str, work: Work, *, primary: bool = False) -> ui.button:
        """Draw a button that does some work."""
        button = elements.button(label, primary=primary)
        return button.on_click(lambda: self.press(button, work))

    async def press(self, control: ui.element, work: Work) -> None:
        """Do a control's work. Meanwhile it is busy, and cannot be pressed again."""
        if "loading" not in control.props:
            control.props("loading aria-disabled=true")
            await self.do(work)
            if not control.is_deleted:
                control.props(remove="loading aria-disabled")

    def save_button(self, dialog: ui.dialog, work: Work, label: str = "Save") -> None:
        """End a dialog with Cancel and a button that Enter also presses.

        The work is done once, however often it is pressed, and then the dialog closes. If the work
        is refused, the dialog says why and keeps what was typed.
        """
        way_out = box("stack tight way-out")
        fault = text("", "red prose").props("role=alert")

        async def save(work: Work, caller: Caller) -> None:
            if not dialog.value:
                return
            try:
                await work(caller)
            except FleetError as error:
                fault.set_text(elements.plain_message(elements.sentence(str(error))))
                if isinstance(error, Conflict):
                    with way_out.clear():
                        offer = self.button(error.label, partial(save, error.way_out))
                        offer.props("outline").classes("self-start")
            else:
                dialog.close()

        with dialogs.dialog_buttons(dialog):
            button = self.button(label, partial(save, work), primary=True)
        card = dialog.default_slot.children[0]
        card.on("keydown", js_handler=_ENTER_PRESSES % button.id)


def _show_refusal(error: FleetError, caller: Caller) -> None:
    if isinstance(error, Forbidden) and caller.role:
        title, advice = "Your role may not see that", "An admin can give you another."
    elif isinstance(error, Forbidden):
        title, advice = "This key may not see that", "Sign out, and sign in with a key that may."
    elif isinstance(error, NotFound):
        title, advice = "Not found", "Choose a section above."
    else:
        title, advice = "That did not work", "Check the address, or try again shortly."
    with box("card"):
        elements.empty(title, f"{elements.sentence(str(error))} {advice}")
