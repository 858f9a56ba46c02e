"""Counts sessions, runs or scores for each agent, environment, attribute value or trait value."""

from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from fleet.store.database import Connection
from fleet.store.scores.tallies import Rows, Test, exact, joint_figures, total, weighted_mean


def by_value(
    conn: Connection,
    parts: Iterable[Rows],
    group_by: str,
    names: Sequence[str],
    test: Test = lambda _: [],
    among: Sequence[str | None] | None = None,
) -> sa.Select[Any]:
    """Select the figures of all the parts together, for each `value` of what they are grouped by.

    The named columns divide them further, and `among` keeps only some of the values. Scores also
    get their `variance`, which is NULL if it is too large, and the number of their `sessions`.
    """
    each = sa.union_all(*(_each(rows, group_by, names, test) for rows in parts)).subquery()
    kept = []
    if among is not None:
        with_a_value = each.c.value.in_([value for value in among if value is not None])
        kept.append(with_a_value | each.c.value.is_(None) if None in among else with_a_value)
    if "mean" in each.c:
        each, kept = _with_distances(conn, each, ["value", *names], kept), []
    own, figures = each.c, joint_figures(conn, each.c)
    if "mean" in own:
        variance = weighted_mean(exact(conn, own.variance) + own.distance * own.distance, own.size)
        figures["variance"] = sa.case((sa.func.count(own.variance) == sa.func.count(), variance))
        is_history = "session" in own
        figures["sessions"] = (
            sa.func.count(own.session.distinct()) if is_history else total(own.size)
        )
    group = own["value", *names] if names else [own.value]
    query = sa.select(*group, *(figure.label(name) for name, figure in figures.items()))
    return query.where(*kept).group_by(*group)


def _each(rows: Rows, group_by: str, names: Sequence[str], test: Test) -> sa.Select[Any]:
    figures = (figure.label(name) for name, figure in rows.own_figures.items())
    query = sa.select(rows.group_value(group_by).label("value"), *rows.columns(names), *figures)
    return query.where(*rows.where, *rows.group_join(group_by), *test(rows.table))


def _with_distances(
    conn: Connection, each: sa.Subquery, names: Sequence[str], kept: list[Any]
) -> sa.Subquery:
    """Add each row's distance from its group's mean, which keeps large values' variance exact."""
    group, value = [each.c[name] for name in names], exact(conn, each.c.mean)
    weighted = sa.func.sum(value * each.c.size).over(partition_by=group)
    centre = weighted.op("/")(sa.func.sum(each.c.size).over(partition_by=group))
    return sa.select(each, (value - centre.self_group()).label("distance")).where(*kept).subquery()
