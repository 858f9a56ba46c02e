"""Shows how to get sessions in: the lines for an agent, and an upload."""

import shlex
from itertools import islice

from nicegui import ui

from authoring.masking.rules import Rules
from authoring.profiles.gaps import in_sentences
from fleet.core.access import Caller
from fleet.core.filters.fields import Filter
from fleet.core.paging import PageRequest
from fleet.web.sign_in_routes import site_of
from fleet.web.tab import Tab
from fleet.web.upload import draw_upload
from fleet.web.widgets import elements
from fleet.web.widgets.elements import box, message, text

_SHOWN = 10
_CONTENT_IS_OFF = (
    "Most instrumentation sends no messages, arguments or outputs until you switch that on, and"
    " evals that need them are skipped. Once a session has come, this page says what it lacks."
)


async def connect_page(tab: Tab) -> None:
    """Draw /connect."""
    async with tab.page("Connect") as caller:
        elements.heading("Connect an agent")
        _ways_in(tab)
        if caller.role or tab.may("masking:write"):
            _show_masking(await tab.fleet.masking.get(caller))
        if not tab.may("events:read"):
            return
        if await has_a_session(tab, caller):
            await _show_gaps(tab, caller)
        else:
            _notice_the_first(tab)


async def first_steps(tab: Tab) -> None:
    """Tell someone who has no session yet how to get one, and say when the first has arrived."""
    with box("stack p-3"):
        if tab.may("events:write") or tab.may("keys:write"):
            elements.empty("No sessions yet", "Connect an agent, or upload a trace or a log.")
            _ways_in(tab)
        else:
            advice = "You cannot send any. An admin, or a key with `events:write`, can."
            elements.empty("No sessions yet", advice)
        _notice_the_first(tab)


async def has_a_session(tab: Tab, caller: Caller) -> bool:
    """Tell whether the organisation has any session."""
    return bool((await tab.fleet.sessions.page(caller, Filter(), PageRequest(1))).items)


def _show_masking(rules: Rules) -> None:
    with box("card stack tight"):
        text(f"Masking is {'on' if rules else 'off'}", tag="h2")
        if not rules:
            message("Sessions are stored as sent. `evalfleet masking set` changes that.", "muted")
            return
        masked = [*rules.kinds, *(f"{own.name} ({own.pattern})" for own in rules.patterns)]
        text(f"Masked: {', '.join(masked)}", "prose")
        if rules.allow:
            text(f"Allowed: {', '.join(rules.allow)}", "prose")


async def _show_gaps(tab: Tab, caller: Caller) -> None:
    """Say what the recent sessions do not show, if they lack anything."""
    profile = await tab.fleet.authoring.profile(caller)
    if not profile.unrecorded:
        return
    with box("card stack tight"):
        text("Recent sessions do not show everything", "amber", "h2")
        text("An eval skips a session that lacks what it needs.", "muted")
        for sentence in islice(in_sentences(profile.gaps()), _SHOWN):
            message(sentence, "prose")


def _notice_the_first(tab: Tab) -> None:
    async def show_if_arrived(caller: Caller) -> None:
        if await has_a_session(tab, caller):
            timer.cancel()
            with line.clear():
                text("The first session has arrived.", "green wide", "h2")
                elements.link_button("See it", "/sessions", primary=True)
            with gaps:
                await _show_gaps(tab, caller)

    with box("card line").props("role=status") as line:
        ui.spinner(size="sm")
        text("Waiting for the first session…", "muted")
    gaps = box("stack")
    timer = tab.every(2, show_if_arrived)


def _ways_in(tab: Tab) -> None:
    with box("split even"):
        _lines_for_an_agent(tab)
        with box("card stack"):
            text("From a file", tag="h2")
            if tab.may("events:write"):
                draw_upload(tab)
            else:
                message("Uploading needs a key with `events:write`.", "muted")


def _lines_for_an_agent(tab: Tab) -> None:
    address = site_of(tab.fleet, tab.request)

    def lines(key: str) -> str:
        return (
            f"export OTEL_EXPORTER_OTLP_ENDPOINT={shlex.quote(address)}\n"
            "export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf\n"
            f'export OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer%20{key}"'
        )

    async def make_key(caller: Caller) -> None:
        new = await tab.fleet.keys.create(caller, "agent", ["events:write"])
        shown.set_text(lines(new.secret))
        with advice.clear():
            text("The lines now hold a key that can only send. It is shown this once.", "muted")
            if ends := new.key.expires_at:
                text(f"Like your own key, it expires on {ends:%Y-%m-%d}.", "muted")

    with box("card stack"):
        text("From a running agent", tag="h2")
        text("Set these where an agent that sends OpenTelemetry traces runs.", "muted")
        shown = elements.to_copy(lines("$KEY"), "Copy the lines")
        with box("line") as advice:
            message("`KEY` is a key with `events:write`.", "muted wide")
            if tab.may("keys:write", "events:write"):
                tab.button("Make a key", make_key)
        text(_CONTENT_IS_OFF, "muted")
