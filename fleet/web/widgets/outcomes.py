"""States, results and runs, each in its colour."""

from nicegui.elements.mixins.text_element import TextElement

from fleet.results.thresholds import USUAL_THRESHOLD
from fleet.web.widgets.elements import box, tag, text
from sandbox.runs.run import Result, Run

_COLOURS = {
    "green": ("done", "succeeded", "scored", "enabled", "ok", "delivered", "active"),
    "red": (
        "firing",
        "given_up",
        "error",
        "timeout",
        "failed",
        "timed_out",
        "too_large",
        "incomplete",
    ),
    "amber": ("queued", "running", "awaiting_end", "waiting", "too_few_sessions", "blind"),
}


def status(name: str) -> TextElement:
    """Draw a state in its colour."""
    colour = next((colour for colour, names in _COLOURS.items() if name in names), "muted")
    return tag(name.replace("_", " "), colour)


def result(found: Result, name: str = "") -> TextElement:
    """Show a result with its unit, in digits that agree with its colour."""
    if found.bool_value is not None:
        colour = "green" if found.bool_value else "red"
    else:
        colour = USUAL_THRESHOLD.colour(found.number) if found.kind.is_bounded else "muted"
    return tag(f"{name} {found.shown.removesuffix(f' {name}')}".strip(), colour)


def outcome(run: Run, *, explained: bool = True) -> None:
    """Draw a run's results, or why it has none. If `explained`, a skip comes with its message."""
    with box("stack tight"):
        with box("line tight"):
            for each in run.results:
                result(each, "" if each.result_key == run.eval_key else each.result_key)
            if not run.results:
                status(run.status)
                text(run.reason_code or run.error_code or "", "muted small")
            elif run.results[0].reasoning:
                text(run.results[0].reasoning, "muted small prose")
        if explained and run.status == "skipped" and run.summary:
            text(run.summary, "muted small prose")
        if run.error_message:
            text(run.error_message, "red", "pre")
