"""Counts sessions, runs or scores for each agent, environment, attribute value or trait value."""

import math
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from fleet.store.database import Connection
from fleet.store.scores import tallies
from fleet.store.scores.tallies import Rows, Test, exact, joint_figures, total, weighted_mean

_NO_VALUE = sa.cast(sa.null(), sa.Text)


def by_value(
    conn: Connection,
    parts: Iterable[Rows],
    group_by: str,
    names: Sequence[str],
    test: Test = lambda _: [],
    among: Sequence[str | None] | None = None,
    width: timedelta | None = None,
) -> sa.Select[Any]:
    """Select the figures of all the parts together, for each `value` of what they are grouped by.

    The named columns divide them further, and `among` keeps only some of the values. Scores also
    get their `variance`, which is NULL if it is too large, and the number of their `sessions`.
    With a `width`, the rows are divided by their `bucket` of time too, which comes last.
    """
    each = sa.union_all(*(_each(rows, group_by, names, test, width) for rows in parts)).subquery()
    bucket = ["bucket"] if width else []
    kept = []
    if among is not None:
        with_a_value = each.c.value.in_([value for value in among if value is not None])
        kept.append(with_a_value | each.c.value.is_(None) if None in among else with_a_value)
    if "mean" in each.c:
        each, kept = _with_distances(conn, each, ["value", *names, *bucket], kept), []
    own, figures = each.c, joint_figures(conn.dialect, each.c)
    if "mean" in own:
        variance = weighted_mean(
            exact(conn.dialect, own.variance) + own.distance * own.distance, own.size
        )
        figures["variance"] = sa.case((sa.func.count(own.variance) == sa.func.count(), variance))
        is_history = "session" in own
        figures["sessions"] = (
            sa.func.count(own.session.distinct()) if is_history else total(own.size)
        )
    group, last = [own[name] for name in ("value", *names)], [own[name] for name in bucket]
    query = sa.select(*group, *(figure.label(name) for name, figure in figures.items()), *last)
    return query.where(*kept).group_by(*group, *last)


def _each(
    rows: Rows, group_by: str, names: Sequence[str], test: Test, width: timedelta | None
) -> sa.Select[Any]:
    value = rows.group_value(group_by) if group_by else _NO_VALUE
    figures = list(rows.own_figures.values())
    if width:
        figures.append(tallies.bucket_of(rows.time, width).label("bucket"))
    query = sa.select(value.label("value"), *rows.columns(names), *figures)
    return query.where(*rows.where, *rows.group_join(group_by), *test(rows.table))


def together(rows: Sequence[Any]) -> dict[str, Any]:
    """Return the figures of several rows of `by_value` as one."""
    size, has = sum(row.size for row in rows), rows[0]._fields
    figures: dict[str, Any] = {"size": size}
    if "first_end" in has:
        figures["first_end"] = min(row.first_end for row in rows)
        figures["last_end"] = max(row.last_end for row in rows)
    if "findings" in has:
        figures["findings"] = sum(row.findings for row in rows)
    if "mean" not in has:
        return figures
    mean, variance = tallies.joint_mean(rows), 0.0
    for row in rows:
        within = math.inf if row.variance is None else row.variance
        distance = tallies.finite_mean(row) - mean
        variance += (within + distance * distance) * (row.size / size)
    figures |= {"low": min(row.low for row in rows), "high": max(row.high for row in rows)}
    return figures | {"mean": mean, "variance": variance if math.isfinite(variance) else None}


def _with_distances(
    conn: Connection, each: sa.Subquery, names: Sequence[str], kept: list[Any]
) -> sa.Subquery:
    """Add each row's distance from its group's mean, which keeps large values' variance exact."""
    group, value = [each.c[name] for name in names], exact(conn.dialect, each.c.mean)
    weighted = sa.func.sum(value * each.c.size).over(partition_by=group)
    centre = weighted.op("/")(sa.func.sum(each.c.size).over(partition_by=group))
    return sa.select(each, (value - centre.self_group()).label("distance")).where(*kept).subquery()
