"""What the sessions hold, listed beside the editor."""

from collections.abc import Callable

from authoring.profiles.profile import SESSION, Profile, Records, access_code, literal, path_text
from fleet.web.widgets import elements
from fleet.web.widgets.elements import box, text
from sandbox.figures import percent

_SHOWN = 40


def payload_keys(profile: Profile, insert: Callable[[str], None]) -> None:
    """List views, tools and payload keys. A click hands `insert` the code that reads one."""

    def entry(label: str, aside: str, code: str, hint: str = "", classes: str = "!pl-4") -> None:
        with box(f"key {classes}", "button").on("click", lambda: insert(code), args=[]) as made:
            text(label, "mono", "span")
            text(aside, "muted small", "span")
        made.props["title"] = f"{code}\n{hint}".strip()

    def heading(label: str, count: int, code: str) -> None:
        entry(label, f"{count:,}", code, classes="font-bold mt-2")

    def note_the_rest(total: int, cut_short: bool) -> None:
        if total > _SHOWN or cut_short:
            text("There are more; `evalfleet profile` lists them.", "muted small pl-4")

    def keys(found: Records, view: str | None = None) -> None:
        for path, key in found.most_frequent_first()[:_SHOWN]:
            share = f"{'/'.join(key.types)} {percent(key.count, found.count)}"
            common = ", ".join(found.common_values(path)[:20])
            entry(path_text(path), share, access_code(path, view), common)
        note_the_rest(len(found.keys), bool(found.cut_short))

    with box("card stack tight", "aside"):
        text("What the sessions hold", tag="h2")
        if not profile.sessions:
            elements.empty("No recent sessions", "Their keys will show here once some arrive.")
            return
        text(f"From {profile.sessions:,} recent sessions. Click to insert.", "muted small")
        with box("keys"):
            if profile.unrecorded:
                text("Unrecorded", "font-bold mt-2")
            for fact, lacking in profile.unrecorded_by_sessions():
                share = f"lacking in {percent(lacking.sessions, profile.sessions)}"
                entry(fact, share, literal(fact), "\n".join(lacking.commonest_advice()))
            for view, found in profile.views.items():
                code = "session" if view == SESSION else f"session.{view}"
                heading(code, found.count, code)
                keys(found, view)
            if profile.tools:
                heading("tools", len(profile.tools), "[c.name for c in session.tool_calls]")
            for name, tool in profile.tools_by_calls()[:_SHOWN]:
                arguments = ", ".join(key for key, _ in tool.argument_keys.most_common())
                entry(name, f"{tool.calls:,}", literal(name), arguments)
            note_the_rest(len(profile.tools), profile.tools_cut_short)
            for name, found in profile.event_types.items():
                heading(name, found.count, f"session.events_of_type({literal(name)})")
                keys(found)
