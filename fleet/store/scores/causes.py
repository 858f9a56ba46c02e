"""Adds up the findings of the current runs by eval and category, as a whole and by group."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import sqlalchemy as sa

from fleet.core import limits
from fleet.core.filters.fields import Filter
from fleet.records.causes import CauseCount, CauseGroup, Causes
from fleet.store.database import Connection
from fleet.store.scores import groups, roll_ups, tallies
from fleet.store.scores.group_tallies import by_value
from fleet.store.scores.roll_ups import SplitWindow
from fleet.store.scores.tallies import CAUSE, Rows, Test

_COUNTS = "size", "findings"

type _Query = sa.Select[*tuple[Any, ...]]
type _Scored = Mapping[str | None, Counter[str]]  # sessions by group, and then by eval


def count(
    conn: Connection,
    organisation: str,
    wanted: Filter,
    keys: Sequence[str] = (),
    group_by: str = "",
    most: int = limits.DEFAULT_CAUSES,
) -> Causes:
    """Count the `most` commonest causes exactly. With `keys`, other evals are left out.

    Where groups follow one another, it takes instead those that changed most in the last one.
    """
    # Without a window it makes no difference which time counts, and roll-ups go by the end.
    by_end = wanted.by_session_end or not (wanted.since or wanted.until)
    wanted = replace(wanted, latest_per_session=True, by_session_end=by_end)
    evals = {key.partition(".")[0] for key in keys}

    def of_evals(table: sa.Table) -> list[Any]:
        return [table.c.eval_key.in_(evals)] if evals else []

    def split(name: str) -> SplitWindow:
        return roll_ups.without_crowded_hours(conn, roll_ups.plan(conn, organisation, wanted, name))

    whole = split("")
    if group_by:
        return _in_groups(conn, whole, split(group_by), of_evals, most)
    return _first(conn, whole, _totals(conn, whole, of_evals), most)


def _totals(conn: Connection, plan: SplitWindow, test: Test) -> _Query:
    """Select each cause's counts."""
    each = sa.union_all(
        *(
            sa.select(
                *rows.columns(CAUSE),
                *(rows.figures[name].label(name) for name in _COUNTS),
            )
            .where(*rows.where, *test(rows.table))
            .group_by(*rows.columns(CAUSE))
            for rows in plan.parts(conn, "causes")
        )
    ).subquery()
    sums = (tallies.total(each.c[name]).label(name) for name in _COUNTS)
    return sa.select(*each.c[*CAUSE], *sums).group_by(*each.c[*CAUSE])


def _parts(conn: Connection, plan: SplitWindow) -> list[Rows]:
    """Return the rows of causes with only their counts, which the roll-ups' index holds."""
    return [
        replace(rows, own_figures={name: rows.own_figures[name] for name in _COUNTS})
        for rows in plan.parts(conn, "causes")
    ]


def _first(conn: Connection, plan: SplitWindow, totals: _Query, most: int) -> Causes:
    """Return the first causes in the query's own order, and after that the commonest first."""
    column = totals.selected_columns
    # Both databases must put names in the same order, whatever language PostgreSQL sorts by.
    order = "BINARY" if conn.dialect.name == "sqlite" else "C"
    names = (column[name].collate(order) for name in CAUSE)
    query = totals.order_by(column.size.desc(), column.findings.desc(), *names)
    rows = conn.execute(query.limit(most + 1)).all()
    scored = Counter[str]()
    if rows:
        evals = {row.eval_key for row in rows}
        test = _succeeded(lambda table: [table.c.eval_key.in_(evals)])
        for row in tallies.tally(conn, plan.parts(conn, "runs"), ["eval_key"], test):
            scored[row.eval_key] += row.size
    found = [_cause(row.eval_key, row.category, row, scored) for row in rows[:most]]
    return Causes(found, len(rows) > most)


def _cause(eval_key: str, category: str, row: Any, scored: Counter[str]) -> CauseCount:
    return CauseCount(
        eval_key=eval_key,
        category=category,
        sessions=row.size if row else 0,
        count=row.findings if row else 0,
        scored=scored[eval_key],
    )


def _succeeded(among: Test) -> Test:
    """Match the runs that could have given findings, which only hosted evals do."""

    def test(table: sa.Table) -> list[Any]:
        return [table.c.origin == "managed", table.c.status == "succeeded", *among(table)]

    return test


def _in_groups(
    conn: Connection, whole: SplitWindow, plan: SplitWindow, test: Test, most: int
) -> Causes:
    sizes, succession, _, has_more = groups.choose(conn, plan, False)
    kept, name = list(sizes), plan.group_by
    scored = defaultdict[str | None, Counter[str]](Counter)
    versions = defaultdict[str, set[str]](set)
    runs = plan.parts(conn, "runs")
    query = by_value(conn, runs, name, ["eval_key", "eval_version"], _succeeded(test), kept)
    for row in conn.execute(query):
        scored[row.value][row.eval_key] += row.size
        versions[row.eval_key].add(row.eval_version)

    baselines: dict[str | None, str] = {new: old for old, new in pairwise(succession)}
    totals = _totals(conn, whole, test)
    if baselines:
        totals = _by_change(conn, plan, totals, scored, *succession[-2:])
    found = _first(conn, whole, totals, min(most, limits.GROUPED_CAUSES))
    counts = _by_group(conn, plan, found.findings, kept, scored)
    for new, old in baselines.items():
        pairs = zip(counts[new], counts[old], strict=True)
        counts[new] = [own.compared_with(before) for own, before in pairs]
    shown = sorted({cause.eval_key for cause in found.findings}) if len(kept) > 1 else []
    return replace(
        found,
        **vars(groups.about(conn, plan.organisation, plan.wanted, name, kept)),
        groups=[CauseGroup(each, sizes[each], baselines.get(each), counts[each]) for each in kept],
        groups_truncated=has_more,
        ordered_by=succession[-1] if baselines else None,
        warnings=list(groups.mixed_versions({key: versions[key] for key in shown})),
    )


def _by_change(
    conn: Connection, plan: SplitWindow, totals: _Query, scored: _Scored, old: str, new: str
) -> _Query:
    """Order the causes by how far their share moved, and put those without a change last.

    The database sorts them, because an eval may have made very many categories.
    """
    if not (evals := scored[old].keys() & scored[new].keys()):
        return totals
    pair = by_value(conn, _parts(conn, plan), plan.group_by, CAUSE, among=[old, new]).subquery()

    def share(value: str) -> Any:
        sessions = sa.func.sum(sa.case((pair.c.value == value, pair.c.size), else_=0))
        of_eval = sa.case({key: scored[value][key] for key in evals}, value=pair.c.eval_key)
        return sa.cast(sessions, sa.Double) / sa.cast(of_eval, sa.Double)

    # It is rounded, so that equal changes do not differ in their last digit.
    distance = sa.func.round(sa.func.abs(share(new) - share(old)) * 1e12).label("distance")
    moves = sa.select(*pair.c[*CAUSE], distance).group_by(*pair.c[*CAUSE]).subquery()
    each = totals.subquery()
    same = sa.and_(*(each.c[name] == moves.c[name] for name in CAUSE))
    query = sa.select(each).outerjoin_from(each, moves, same)
    return query.order_by(sa.func.coalesce(moves.c.distance, 0).desc())


def _by_group(
    conn: Connection,
    plan: SplitWindow,
    causes: Sequence[CauseCount],
    values: Sequence[str | None],
    scored: _Scored,
) -> dict[str | None, list[CauseCount]]:
    """Count these causes in each group, even in one that has none of them."""
    names = [(cause.eval_key, cause.category) for cause in causes]

    def is_named(table: sa.Table) -> list[Any]:
        return [table.c.category.in_({category for _, category in names})]

    query = by_value(conn, _parts(conn, plan), plan.group_by, CAUSE, is_named, values)
    rows = {(row.value, row.eval_key, row.category): row for row in conn.execute(query)}
    return {
        value: [_cause(*name, rows.get((value, *name)), scored[value]) for name in names]
        for value in values
    }
