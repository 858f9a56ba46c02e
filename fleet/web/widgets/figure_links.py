"""Figures that lead to the sessions behind them."""

from fleet.results.cards import Card, Count
from fleet.results.links import sessions_path
from fleet.web.widgets import elements
from fleet.web.widgets.charts import Frame


def count_link(frame: Frame, count: Count, label: str, classes: str = "") -> None:
    """Show a figure as a link, or as text if nothing is behind it or the key may not see that."""
    if count.number and frame.linked:
        shown = elements.link(label, sessions_path(count.behind)).classes(f"behind {classes}")
        shown.props["data-count"] = count.number
    else:
        elements.text(label, classes)


def run_links(frame: Frame, card: Card) -> None:
    """Show those of a card's counts of runs that are not zero."""
    for count, words, colour in (
        (card.not_passed, "not passed", "muted"),
        (card.failed, "failed to run", "red"),
        (card.unseen, "unseen", "amber"),
        (card.skipped, "skipped", "muted"),
    ):
        if count.number:
            count_link(frame, count, f"{count.number:,} {words}", colour)
    if card.out_of_scope:
        elements.text(f"{card.out_of_scope:,} out of scope", "muted")
