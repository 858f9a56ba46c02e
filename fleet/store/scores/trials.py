"""Reads the scores of each group as trials of tasks."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

import sqlalchemy as sa

from authoring.verdicts.tasks import Task
from fleet.core import limits
from fleet.core.errors import Invalid
from fleet.store.database import Connection
from fleet.store.scores import tallies
from fleet.store.scores.tallies import SERIES, Rows, Test


@dataclass
class Trials:
    """Holds one series in one group. A session that names no task is `alone`."""

    tasks: dict[str, Task] = field(default_factory=dict)
    alone: list[Task] = field(default_factory=list)


def by_group(
    conn: Connection,
    current_scores: Rows,
    test: Test,
    group_by: str,
    pair_by: str,
    among: Collection[str | None],
) -> dict[tuple[str | None, ...], Trials]:
    """Return the trials by the group's value and the series, or refuse if there are too many."""
    rows, task = current_scores, current_scores.group_value(pair_by)
    each = sa.select(
        rows.group_value(group_by).label("group_value"),
        task.label("task"),
        *rows.columns([*SERIES, "value", "session_row"]),
    )
    own = each.where(*rows.where, *rows.group_join(group_by), *test(rows.table)).subquery().c
    group = [own.group_value, *own[*SERIES], own.task]
    query = sa.select(
        *group,
        sa.func.count().label("size"),
        tallies.mean(conn.dialect, own.value).label("mean"),
        sa.func.min(own.value).label("low"),
        sa.func.max(own.value).label("high"),
    )
    query = query.group_by(*group, sa.case((own.task.is_(None), own.session_row)))
    is_kept = own.group_value.is_(None) | own.group_value.in_(set(among) - {None})
    found = conn.execute(query.where(is_kept).limit(limits.PAIRED_TASKS + 1)).all()
    if len(found) > limits.PAIRED_TASKS:
        message = (
            f"pairing takes at most {limits.PAIRED_TASKS:,} tasks, counted in each group and for"
            " each key; name fewer keys, or narrow the filter"
        )
        raise Invalid("too_many_tasks", message)
    trials = defaultdict[tuple[str | None, ...], Trials](Trials)
    for row in found:
        of_series = trials[tuple(row[: len(group) - 1])]
        scored = Task(row.size, tallies.joint_mean([row]))
        if row.task is None:
            of_series.alone.append(scored)
        else:
            of_series.tasks[row.task] = scored
    return dict(trials)
