"""Adds up the findings of the current runs by eval and category, as a whole and by group."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import sqlalchemy as sa

from fleet.core import limits
from fleet.core.filters.fields import Filter
from fleet.records.causes import CauseCount, CauseGroup, Causes
from fleet.store.database import Connection
from fleet.store.scores import groups, tallies
from fleet.store.scores.group_tallies import by_value
from fleet.store.scores.hourly import roll_ups
from fleet.store.scores.hourly.roll_ups import SplitWindow
from fleet.store.scores.tallies import CAUSE, Test
from sandbox.sessions.views.traits import Trait

_COUNTS = "size", "findings"
_FEW = 5000

type _Name = tuple[str, str]  # an eval and a category
type _Query = sa.Select[*tuple[Any, ...]]
type _Scored = Mapping[str | None, Counter[str]]  # sessions by group, and then by eval


class _Total(NamedTuple):
    eval_key: str
    category: str
    size: int
    findings: int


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
    evals = sorted({key.partition(".")[0] for key in keys})

    def of_evals(table: sa.Table) -> list[Any]:
        return [table.c.eval_key.in_(evals)] if evals else []

    def split(name: str) -> SplitWindow:
        return roll_ups.without_crowded_hours(conn, roll_ups.plan(conn, organisation, wanted, name))

    whole = split("")
    if group_by:
        return _in_groups(conn, whole, split(group_by), of_evals, most)
    if (rows := _if_few(conn, whole, of_evals)) is None:
        first = _first_of_many(conn, _totals(conn, whole, of_evals), most)
    else:
        first = _first_of_few(rows, {}, most)
    return _causes(first, _scored(conn, whole, first), most)


def _if_few(conn: Connection, plan: SplitWindow, test: Test) -> Sequence[Any] | None:
    """Return the counts of each cause in each group, or None if they are too many to sort here.

    An eval can make up a category for each finding. The database then sorts them, in more passes.
    """
    rows = plan.by_value(conn, "causes", CAUSE, test, most=_FEW + 1)
    return rows if len(rows) <= _FEW else None


def _first_of_few(rows: Sequence[Any], moves: Mapping[_Name, int], most: int) -> list[_Total]:
    """Add up the rows of each cause, and return those that moved most, or else the commonest."""
    sizes, findings = Counter[_Name](), Counter[_Name]()
    for row in rows:
        sizes[row.eval_key, row.category] += row.size
        findings[row.eval_key, row.category] += row.findings
    names = sorted(
        sizes, key=lambda name: (-moves.get(name, 0), -sizes[name], -findings[name], name)
    )
    return [_Total(*name, sizes[name], findings[name]) for name in names[: most + 1]]


def _totals(conn: Connection, plan: SplitWindow, test: Test) -> _Query:
    """Select each cause's counts."""
    each = sa.union_all(
        *(
            sa.select(
                *rows.columns(CAUSE),
                *(rows.figures[name] for name in _COUNTS),
            )
            .where(*rows.where, *test(rows.table))
            .group_by(*rows.columns(CAUSE))
            for rows in plan.parts(conn, "causes")
        )
    ).subquery()
    sums = (tallies.total(each.c[name]).label(name) for name in _COUNTS)
    return sa.select(*each.c[*CAUSE], *sums).group_by(*each.c[*CAUSE])


def _first_of_many(conn: Connection, totals: _Query, most: int) -> Sequence[Any]:
    """Return the first causes in the query's own order, and after that the commonest first."""
    column = totals.selected_columns
    names = (tallies.by_code_point(conn, column[name]) for name in CAUSE)
    query = totals.order_by(column.size.desc(), column.findings.desc(), *names)
    return conn.execute(query.limit(most + 1)).all()


def _scored(conn: Connection, plan: SplitWindow, causes: Sequence[Any]) -> Counter[str]:
    """Count the sessions that the evals of these causes have scored."""
    scored = Counter[str]()
    if causes:
        for row in plan.by_value(conn, "runs", ["eval_key"], _succeeded(_of_evals_in(causes))):
            scored[row.eval_key] += row.size
    return scored


def _of_evals_in(causes: Sequence[Any]) -> Test:
    evals = sorted({cause.eval_key for cause in causes})
    return lambda table: [table.c.eval_key.in_(evals)]


def _causes(first: Sequence[Any], scored: Counter[str], most: int) -> Causes:
    found = [_cause(row.eval_key, row.category, row, scored) for row in first[:most]]
    return Causes(found, len(first) > most)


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
    kept, name, most = list(sizes), plan.group_by, min(most, limits.GROUPED_CAUSES)
    rows = _if_few(conn, plan, test)
    scored = defaultdict[str | None, Counter[str]](Counter)
    versions = defaultdict[str, set[str]](set)
    behind = _succeeded(test if rows is None else _of_evals_in(rows))
    for row in plan.by_value(conn, "runs", ["eval_key", "eval_version"], behind, kept):
        scored[row.value][row.eval_key] += row.size
        versions[row.eval_key].add(row.eval_version)

    baselines: dict[str | None, str] = {new: old for old, new in pairwise(succession)}
    overlap = isinstance(name, Trait)  # A session may be in several of a trait's groups.
    each_once = _if_few(conn, whole, test) if overlap and rows else rows
    first: Sequence[Any]
    if rows is None or each_once is None:
        totals = _totals(conn, whole, test)
        if baselines:
            totals = _by_change(conn, plan, totals, scored, *succession[-2:])
        first = _first_of_many(conn, totals, most)
        categories = sorted({row.category for row in first})
        rows = plan.by_value(conn, "causes", CAUSE, lambda t: [t.c.category.in_(categories)], kept)
    else:
        moves = _moves(rows, scored, *succession[-2:]) if baselines else {}
        first = _first_of_few(each_once, moves, most)
    in_all = _scored(conn, whole, first) if overlap or has_more else sum(scored.values(), Counter())
    found = _causes(first, in_all, most)
    counts = _by_group(rows, found.findings, kept, scored)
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


def _moves(rows: Sequence[Any], scored: _Scored, old: str, new: str) -> dict[_Name, int]:
    """Say how far each cause's share moved. Rounding keeps equal changes equal."""
    evals, changes = scored[old].keys() & scored[new].keys(), defaultdict[_Name, float](float)
    for row in rows:
        if row.value in (old, new) and row.eval_key in evals:
            share = row.size / scored[row.value][row.eval_key]
            changes[row.eval_key, row.category] += share if row.value == new else -share
    return {name: round(abs(change) * 1e12) for name, change in changes.items()}


def _by_change(
    conn: Connection, plan: SplitWindow, totals: _Query, scored: _Scored, old: str, new: str
) -> _Query:
    """Have the database order the causes by their `_moves`."""
    if not (evals := scored[old].keys() & scored[new].keys()):
        return totals
    parts = plan.parts(conn, "causes")
    pair = by_value(conn, parts, plan.group_by, CAUSE, among=[old, new]).subquery()

    def share(value: str) -> Any:
        sessions = sa.func.sum(sa.case((pair.c.value == value, pair.c.size), else_=0))
        of_eval = sa.case({key: scored[value][key] for key in evals}, value=pair.c.eval_key)
        return sa.cast(sessions, sa.Double) / sa.cast(of_eval, sa.Double)

    distance = sa.func.round(sa.func.abs(share(new) - share(old)) * 1e12).label("distance")
    moves = sa.select(*pair.c[*CAUSE], distance).group_by(*pair.c[*CAUSE]).subquery()
    each = totals.subquery()
    same = sa.and_(*(each.c[name] == moves.c[name] for name in CAUSE))
    query = sa.select(each).outerjoin_from(each, moves, same)
    return query.order_by(sa.func.coalesce(moves.c.distance, 0).desc())


def _by_group(
    rows: Sequence[Any],
    causes: Sequence[CauseCount],
    values: Sequence[str | None],
    scored: _Scored,
) -> dict[str | None, list[CauseCount]]:
    """Count these causes in each group, even in one that has none of them."""
    names = [(cause.eval_key, cause.category) for cause in causes]
    by_name = {(row.value, row.eval_key, row.category): row for row in rows}
    return {
        value: [_cause(*name, by_name.get((value, *name)), scored[value]) for name in names]
        for value in values
    }
