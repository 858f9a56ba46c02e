"""Releases, or any other groups of sessions, side by side in a table."""

from collections.abc import Sequence
from functools import partial

from fleet.core import limits
from fleet.core.comparisons import difference_words, pass_k_words
from fleet.records.aggregates import GroupStats
from fleet.results.boards import Board, Column
from fleet.results.cards import Card, Topic
from fleet.results.dashboards import View
from fleet.results.links import sessions_path
from fleet.web.widgets import dialogs, elements
from fleet.web.widgets.charts import Frame
from fleet.web.widgets.elements import box, cell, text
from fleet.web.widgets.figure_links import count_link, run_links
from sandbox import figures
from sandbox.figures import counted

_SHOWN = 8
_TASKS_IN_A_CELL, _TASKS_IN_A_DIALOG = 3, 1000


def table(frame: Frame, view: View, board: Board, topics: Sequence[Topic], whole: bool) -> bool:
    """Draw a row for each group, and tell whether some are left out. The newest never is."""
    name, columns = board.group_name, board.columns
    shown = [each for place, each in enumerate(columns) if whole or place < _SHOWN or each.newest]
    with box("line count"):
        text(f"By {name}" + (f", paired by {view.pair_by}" if view.pair_by else ""), tag="h2")
        text("Each mean and each difference has its 95% interval.", "muted small")
    if board.group_notes:
        text(" ".join(board.group_notes), "muted small prose px-3 pb-2")
    for warning in board.warnings:
        text(elements.sentence(warning), "amber small prose px-3 pb-2")
    with elements.table(name, *(topic.title for topic in topics), classes="side-by-side"):
        for group in shown:
            with box("", "tr"):
                with cell(), box("stack tight"):
                    _group(frame, name, group)
                for card in group.cards:
                    if card.topic in topics:
                        with cell(), box("stack tight"):
                            _figures(frame, group, card)
    if board.has_more_groups:
        text(f"These are {limits.GROUPS} groups; smaller ones are left out.", "amber small p-3")
    return len(shown) < len(columns)


def _group(frame: Frame, name: str, group: Column) -> None:
    label = group.value or f"No {name}"
    text(label, "card-title clipped").props["title"] = label
    count_link(frame, group.total, counted(group.total.number, frame.noun), "muted small")
    if group.newest:
        text("newest", "muted small")
    if group.baseline:
        text(f"against {group.baseline}", "muted small clipped").props["title"] = group.baseline


def _figures(frame: Frame, group: Column, card: Card) -> None:
    topic, stats = card.topic, card.stats
    with box("line baseline"):
        if card.mean is None:
            text("No result", "muted")
        else:
            count_link(
                frame, card.scored, topic.write(card.mean), f"mean {topic.colour(card.mean)}"
            )
            text(f"of {card.scored.number:,}", "muted small")
    if isinstance(stats, GroupStats) and stats.interval:
        low, high = map(topic.write, stats.interval)
        text(f"{low.removesuffix(f' {topic.series.unit}')} to {high}", "muted small")
    with box("line notes small"):
        run_links(frame, card)
    if isinstance(stats, GroupStats):
        _comparison(frame, group, topic, stats)


def _comparison(frame: Frame, group: Column, topic: Topic, stats: GroupStats) -> None:
    if stats.tasks:
        chances = pass_k_words(stats.pass_k, figures.share)
        text(counted(stats.tasks, "task") + (f": {chances}" if chances else ""), "muted small")
    if stats.without_task:
        text(f"{counted(stats.without_task, 'session')} without a task", "amber small")
    if stats.difference is not None:
        write = partial(topic.kind.write_change, unit=topic.series.unit)
        text(difference_words(stats.difference, stats.difference_interval, write), "difference")
    elif stats.missing:
        text("No task was scored in both", "amber small")
    for name, word in topic.kind.moves.items():
        if tasks := getattr(stats, name):
            title = f"{len(tasks):,} {word}"
            with box("line notes small tasks"):
                text(f"{title}:", "muted")
                _task_links(frame, group, tasks[:_TASKS_IN_A_CELL])
                if len(tasks) > _TASKS_IN_A_CELL:
                    heading = f"{topic.title} in {group.value}: {title}"
                    elements.button("All", partial(_show_all, frame, group, heading, tasks))


def _task_links(frame: Frame, group: Column, tasks: Sequence[str]) -> None:
    for task in tasks:
        address = sessions_path(group.trials_of(task)) if frame.linked else ""
        elements.link(task, address).classes("clipped")


def _show_all(frame: Frame, group: Column, heading: str, tasks: Sequence[str]) -> None:
    with dialogs.dialog(heading) as dialog:
        with box("line"):
            _task_links(frame, group, tasks[:_TASKS_IN_A_DIALOG])
        if len(tasks) > _TASKS_IN_A_DIALOG:
            text(f"These are the first {_TASKS_IN_A_DIALOG:,}; the API gives all.", "muted small")
        dialogs.dialog_buttons(dialog, "Close")
