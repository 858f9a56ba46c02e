"""The panel of the commonest causes, for a dashboard and for an eval's page."""

from collections.abc import Sequence

from fleet.core.comparisons import difference_words
from fleet.results.cause_tables import CauseCell, CauseRow, CauseTable
from fleet.results.links import sessions_path
from fleet.web.widgets import elements
from fleet.web.widgets.elements import box, cell, text
from sandbox import figures
from sandbox.figures import counted
from sandbox.runs.result_kinds import ASSERTION

_AT_FIRST = 8


class CausesPanel:
    """Draws causes, and remembers whether its reader has asked for all when it is drawn again."""

    def __init__(self, *, linked: bool) -> None:
        """Without `linked`, as for a key that may not list sessions, its counts are plain text."""
        self._linked, self._shows_all = linked, False

    def draw(self, table: CauseTable, group_by: str = "") -> None:
        """Draw a card with a row for each cause, and a column for each group."""

        def show_all() -> None:
            self._shows_all = True
            with card.clear():
                self._fill(table, group_by)

        with box("card flush causes", "section") as card:
            self._fill(table, group_by)
            if len(table.rows) > _AT_FIRST and not self._shows_all:
                with box("line pager"):
                    elements.button(f"Show {len(table.rows):,} causes", show_all)

    def _fill(self, table: CauseTable, group_by: str) -> None:
        with box("line count"):
            text(title_of(table), tag="h2")
            meaning = "Each share is of the sessions that the eval scored, with its 95% interval."
            whose = f" from {' or '.join(table.evals)}" if table.evals else ""
            none = f"There is no finding{whose} in this window."
            text(meaning if table.rows else none, "muted small prose")
        if not table.rows:
            return
        names = [group.value or f"No {group_by}" for group in table.groups]
        with elements.table(
            "Cause", *names, "All" if names else "Sessions", classes="side-by-side"
        ):
            self._rows(table, table.rows if self._shows_all else table.rows[:_AT_FIRST])
        if table.has_more_causes and self._shows_all:
            text(f"These are the first {len(table.rows):,} causes.", "muted small p-3")
        if table.has_more_groups:
            text(f"Only {counted(len(names), 'group')} are side by side here.", "muted small p-3")

    def _rows(self, table: CauseTable, rows: Sequence[CauseRow]) -> None:
        for row in rows:
            cause = row.whole.cause
            with box("", "tr"):
                with cell(classes="cause"), box("stack tight"):
                    self._link(row.whole, cause.category, "card-title prose")
                    text(f"{cause.eval_key} · {counted(cause.count, 'finding')}", "muted small")
                for group, each in zip(table.groups, row.by_group, strict=True):
                    self._figures(each, group.baseline)
                self._figures(row.whole, None)

    def _figures(self, shown: CauseCell, baseline: str | None) -> None:
        cause = shown.cause
        with cell(), box("stack tight"):
            if cause.share is None or cause.interval is None:
                text("Not scored", "muted")
                return
            with box("line baseline"):
                text(figures.share(cause.share), "mean")
                words = f"{cause.sessions:,} of {counted(cause.scored, 'session')}"
                self._link(shown, words, "behind muted small")
            text(" to ".join(map(figures.share, cause.interval)), "muted small")
            if cause.difference is not None:
                words = difference_words(cause.difference, cause.difference_interval, _points)
                text(words, "difference")
                text(f"against {baseline}", "muted small clipped")

    def _link(self, shown: CauseCell, label: str, classes: str) -> None:
        count = shown.having
        address = sessions_path(count.behind) if count.number and self._linked else ""
        elements.link(label, address).classes(classes).props["data-count"] = count.number


def title_of(table: CauseTable) -> str:
    """Say by what the causes are ordered."""
    if table.rows and table.ordered_by is not None:
        return f"Causes, by how much they changed in {table.ordered_by}"
    return "Commonest causes"


def _points(change: float) -> str:
    return ASSERTION.write_change(change, "")
