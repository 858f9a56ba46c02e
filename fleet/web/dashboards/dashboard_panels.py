"""A dashboard's counts, cards and charts."""

from collections.abc import Sequence

from nicegui import ui

from fleet.core.access import Caller
from fleet.core.errors import Invalid
from fleet.records.aggregates import ScoreStats
from fleet.results.boards import Board, Trend
from fleet.results.cards import Count, Topic
from fleet.results.dashboards import View
from fleet.results.thresholds import Threshold
from fleet.web.dashboards import side_by_side
from fleet.web.tab import Tab, Work
from fleet.web.widgets import charts, elements
from fleet.web.widgets.causes_panel import CausesPanel
from fleet.web.widgets.elements import Area, box, text
from fleet.web.widgets.figure_links import count_link, run_links
from sandbox.figures import counted

_SHOWN_KEYS = 24
_LEVELS = {"green": "good", "amber": "fair", "red": "poor"}
_STATUSES = {
    "done": "a run succeeded, or none failed",
    "error": "no run succeeded",
    "timeout": "none succeeded in time",
}


class Panels:
    """Draws a board, and remembers what its reader has unfolded when it is drawn again."""

    def __init__(self, tab: Tab, reload: Work) -> None:
        self._tab, self._area, self._reload = tab, Area(), reload
        self._unfolded: set[str] = set()
        self._causes = CausesPanel(linked=tab.may("events:read"))

    @property
    def wants_medians(self) -> bool:
        """Tell whether its reader has asked for medians, which take longer to work out."""
        return "medians" in self._unfolded

    def show_fault(self, error: Invalid) -> None:
        """Say why there are no figures."""
        self._area.show(_draw_fault, str(error))

    def show(self, view: View, board: Board) -> None:
        """Draw the panels that the view asks for."""
        self._view, self._board = view, board
        self._area.show(self._draw, view, board, frozenset(self._unfolded))

    def _draw(self, view: View, board: Board, unfolded: frozenset[str]) -> None:
        noun = "session" if view.latest_per_session else "evaluation"
        self._frame = frame = charts.Frame(board.window, self._tab.may("events:read"), noun)
        trends = self._shown_trends()
        if not board.total.number:
            with box("card"):
                advice = "Choose another range above."
                elements.empty("No evaluated session ended in this window", advice)
        elif "counts" in view.panels:
            self._counts()
        if "cards" in view.panels:
            with box("tiles cards"):
                for trend in trends:
                    self._card(trend)
        with box("line tight unfold"):
            self._offer("keys", f"Show all {len(board.trends):,} keys", trends != board.trends)
            has_means = any(t.card.stats and not t.card.topic.kind.is_pass_or_fail for t in trends)
            self._offer("medians", "Show medians", has_means and "cards" in view.panels)
        if board.columns:
            with box("card flush"):
                topics, whole = [t.card.topic for t in trends], "groups" in unfolded
                cut = side_by_side.table(frame, view, board, topics, whole)
                self._offer("groups", f"Show all {len(board.columns):,}", cut)
        if board.causes:
            self._causes.draw(board.causes, board.group_name)
        self._charts(trends)

    def _shown_trends(self) -> list[Trend]:
        """Fold away the keys past the first few, but never one that has failed or unseen runs."""
        return [
            trend
            for place, trend in enumerate(self._board.trends)
            if place < _SHOWN_KEYS
            or trend.card.failed.number
            or trend.card.unseen.number
            or "keys" in self._unfolded
        ]

    def _offer(self, part: str, label: str, is_useful: bool) -> None:
        async def unfold(caller: Caller) -> None:
            self._unfolded.add(part)
            if part == "medians":
                await self._reload(caller)
            self.show(self._view, self._board)

        if is_useful and part not in self._unfolded:
            self._tab.button(label, unfold)

    def _counts(self) -> None:
        board, noun = self._board, self._frame.noun
        of_sessions = f"of {counted(board.sessions, 'session')}"
        with box("tiles counts"):
            self._count(f"{noun}s", board.total, "evaluated" if noun == "session" else of_sessions)
            self._count("with a failed run", board.with_a_failed_run, "of any eval", "red")
            for status, count in board.statuses.items():
                self._count(status, count, _STATUSES[status], "" if status == "done" else "red")

    def _count(self, title: str, count: Count, meaning: str, colour: str = "") -> None:
        with box("card stack tight count-tile"):
            text(title.capitalize(), "card-title")
            classes = f"figure {colour if count.number else ''}"
            count_link(self._frame, count, f"{count.number:,}", classes)
            text(meaning, "muted small")

    def _card(self, trend: Trend) -> None:
        card, frame, topic = trend.card, self._frame, trend.card.topic
        colour, count = topic.colour(card.mean), card.scored.number
        with box("card stack tight score-card"):
            with box("line"):
                text(topic.title, "card-title wide prose !basis-0")
                if colour:  # in words too, for those who cannot tell colours apart
                    elements.tag(_LEVELS[colour], colour)
            if card.mean is None:
                text("No result", "figure red" if card.failed.number else "figure muted")
            else:
                count_link(frame, card.scored, topic.write(card.mean), f"figure {colour}")
            with box("line notes small"):
                if card.mean is None and topic.is_feedback:
                    text("No feedback in the window comes to a verdict or a number.", "muted")
                elif card.mean is None and not card.has_runs_left_out:
                    text("No run gave this result in the window.", "muted")
                elif topic.kind.is_pass_or_fail:
                    passed = f"{count - card.not_passed.number:,} of {count:,} passed"
                    count_link(frame, card.scored, passed, "muted")
                elif count:
                    count_link(frame, card.scored, f"mean of {count:,}", "muted")
                    if isinstance(card.stats, ScoreStats) and card.stats.median is not None:
                        text(f"median {topic.write(card.stats.median)}", "muted")
                run_links(frame, card)
            if trend.dots:
                _footnotes(trend)
                charts.sparkline(frame, topic.series, trend.dots, topic.threshold, colour)

    def _charts(self, trends: Sequence[Trend]) -> None:
        panels, frame = self._view.panels, self._frame
        with box("tiles large"):
            for trend in trends:
                topic = trend.card.topic
                if "charts" in panels and trend.dots:
                    key, _, unit = topic.series
                    shown = "share passed" if topic.kind.is_pass_or_fail else "mean"
                    with _chart_card(f"{key}: {shown}" + (f", in {unit}" if unit else "")):
                        lines = {key: trend.dots}
                        charts.over_time(frame, topic.series, lines, trend.changes, topic.threshold)
            if "volume" in panels and self._board.volume:
                with _chart_card(f"{frame.noun.capitalize()}s"):
                    charts.volume(frame, self._board.volume)


def _chart_card(title: str) -> ui.element:
    with box("card stack tight") as card, elements.heading(title, "h2"):
        text("UTC", "muted small")
    return card


def _footnotes(trend: Trend) -> None:
    topic = trend.card.topic
    if topic.misfit:
        text("Its thresholds are not set for this scale.", "amber small")
    elif topic.threshold:
        text(_threshold_in_words(topic, topic.threshold), "muted small")
    if trend.changes:
        latest = trend.changes[-1].version
        text(f"The version changed to {latest} in this window.", "muted small prose")


def _threshold_in_words(topic: Topic, threshold: Threshold) -> str:
    sign = "≤" if threshold.lower_is_better else "≥"
    good = f"Good {sign} {topic.write(threshold.green)}"
    if threshold.green == threshold.amber:
        return good
    return f"{good}, fair {sign} {topic.write(threshold.amber)}"


def _draw_fault(fault: str) -> None:
    with box("card"):
        elements.empty("These figures cannot be shown", elements.sentence(fault))
