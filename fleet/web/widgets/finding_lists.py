"""Findings as lines of text, for a session's page and for a try-out."""

from collections.abc import Callable, Sequence

from fleet.web.widgets import elements
from fleet.web.widgets.elements import box, text
from sandbox.figures import counted
from sandbox.runs.run import RunFinding

_AT_FIRST = 5


def draw_finding(finding: RunFinding, eval_key: str = "") -> None:
    """Draw what a finding says, inside a line of the caller's."""
    if eval_key:
        text(eval_key, "muted", "span")
    elements.tag(finding.category, "amber")
    if finding.note:
        text(finding.note, "prose", "span").props("dir=auto")


def draw_findings(
    findings: Sequence[RunFinding],
    eval_key: str = "",
    draw_step: Callable[[int], object] = lambda step: text(f"Step {step:,}", tag="span"),
) -> None:
    """Draw a line for each of the first few, which begins with its step, and a button for all."""

    def draw(some: Sequence[RunFinding]) -> None:
        with lines:
            for finding in some:
                with box("finding"):
                    if finding.step is None:
                        text("Whole session", tag="span")
                    else:
                        draw_step(finding.step)
                    draw_finding(finding, eval_key)

    def draw_rest() -> None:
        if button.visible:
            button.set_visibility(False)
            draw(findings[_AT_FIRST:])

    lines = box("stack tight")
    draw(findings[:_AT_FIRST])
    if findings[_AT_FIRST:]:
        button = text(f"Show all {len(findings):,} findings", "text-button", "button")
        button.on("click", draw_rest)


def omitted_words(omitted: int) -> str:
    """Say that a run gave so many more findings than it keeps."""
    return f"{counted(omitted, 'more finding')} omitted, past the most that a run keeps."
