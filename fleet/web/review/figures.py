"""Draws an agreement's figures."""

from collections.abc import Mapping, Sequence

from authoring.verdicts.agreement.estimates import FIGURES
from authoring.verdicts.agreement.report import Agreement, Figures, Threshold
from authoring.verdicts.agreement.words import rate
from fleet.web.widgets.elements import box, cell, text
from sandbox.figures import counted, exactly

_COUNTS = "caught", "missed", "false_alarms", "both_passed"
_RATES = "precision", "recall", "kappa"
_MEANINGS = {
    "precision": "Of the sessions that it flags, the share that is bad",
    "recall": "Of the bad sessions, the share that it flags",
    "kappa": "1 is full agreement, and 0 is what chance would give",
    "failure_rate": "Of all scored sessions, the share that is bad",
}


def draw_estimates(found: Agreement) -> None:
    """Draw the rates for a reviewer. Advice on what to review would hint at the next verdict."""
    with box("card stack tight estimates"):
        text("Estimates, with 95% intervals", tag="h2")
        reviewed = f"{found.known:,} of {counted(found.counts.scored, 'scored session')} reviewed"
        text(reviewed, "muted small")
        _table(["Figure", "All"], {_title(name): [_rate(found, name)] for name in FIGURES})


def draw_figures(found: Agreement) -> None:
    """Draw the rates and the counts of reviews, for all sessions and for each part."""
    parts = found, found.tuning, found.held_out
    rows = {_title(name): [_rate(each, name) for each in parts] for name in FIGURES}
    rows |= {_title(name): [f"{getattr(each, name):,}" for each in parts] for name in _COUNTS}
    _table(["Figure", "All", "Tuning", "Held out"], rows)
    text(
        "The rates are estimates for all scored sessions, with 95% intervals, and the counts are"
        " of reviewed ones. A fixed fifth is held out: it is never listed as a disagreement.",
        "muted small",
    )


def draw_thresholds(thresholds: Sequence[Threshold]) -> None:
    """Draw how the eval would do with each threshold."""
    rows = {
        f"{each.flags} {exactly(each.threshold)}": [
            *(rate(getattr(each, name)) for name in _RATES),
            *(f"{getattr(each, name):,}" for name in _COUNTS[:3]),
        ]
        for each in thresholds
    }
    _table(["If it flagged", *map(_title, (*_RATES, *_COUNTS[:3]))], rows)


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _rate(figures: Figures, name: str) -> str:
    """Write a rate so that a narrow column breaks before its interval, and not within it."""
    written = rate(getattr(figures, name), getattr(figures, f"{name}_interval"))
    return written.replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}")


def _table(headings: Sequence[str], rows: Mapping[str, Sequence[str]]) -> None:
    """Draw a table that keeps its columns on a narrow screen, since they need their headings."""
    meanings = {_title(name): meaning for name, meaning in _MEANINGS.items()}
    with box("figure-table", "table"):
        with box("", "thead"), box("", "tr"):
            for heading in headings:
                text(heading, tag="th")
        with box("", "tbody"):
            for title, cells in rows.items():
                with box("", "tr"):
                    head = text(title, tag="th").props("scope=row")
                    if title in meanings:
                        head.props["title"] = meanings[title]
                    for each in cells:
                        cell(each)
