"""Counts sessions, runs or scores in groups, from the rows themselves or from their roll-ups."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import lru_cache, partial
from typing import Any, Literal

import sqlalchemy as sa

from fleet.core.clock import MICROSECOND
from fleet.core.filters.fields import Filter
from fleet.records.evaluations import key_and_origin
from fleet.records.jobs import EVALUATOR
from fleet.store import filters
from fleet.store.database import Connection
from fleet.store.feedback import values
from fleet.store.scores import scores
from fleet.store.snapshots import once_per_snapshot

SERIES = ["key", "origin", "kind", "unit"]  # Scores are summed up only if they share these.
CAUSE = ["eval_key", "category"]

type Counted = Literal["sessions", "runs", "scores", "causes"]
type Test = Callable[[sa.Table], Sequence[Any]]


@dataclass(frozen=True)
class Rows:
    """Some rows of a table, each of which stands for one thing or for many.

    Their figures are `size`, `first_end` and `last_end`, and for scores `mean`, `low` and `high`.
    The size of a cause is its sessions, beside which it has its `findings`.
    """

    table: sa.Table
    beside: sa.Table  # the table of any column that `table` lacks
    where: list[Any]
    time: sa.Column[datetime]
    figures: dict[str, Any]  # of many rows together, each labelled with its name
    own_figures: dict[str, Any]  # of each row alone, with the `variance` of its scores
    group_value: Callable[[str], sa.ColumnElement[str]]
    group_join: Callable[[str], list[Any]] = field(default=lambda _: [])  # see `filters.group_join`

    def columns(self, names: Sequence[str]) -> list[Any]:
        """Return the columns of these names."""
        return [(self.table if name in self.table.c else self.beside).c[name] for name in names]


def stored(conn: Connection, organisation: str, wanted: Filter, counted: Counted) -> Rows:
    """Return the very rows that a filter matches."""
    subject = filters.subject_of(wanted)
    table = subject.rows if counted == "sessions" else getattr(subject, counted)
    where = filters.completed(conn, organisation, wanted)
    return _rows(conn, wanted, counted, table, where, filters.time_of(wanted))


@once_per_snapshot
def feedback(
    conn: Connection,
    organisation: str,
    wanted: Filter,
    taken: Collection[str] = (),
    is_evaluated: bool | None = None,
) -> Rows:
    """Return as scores the feedback on what a filter matches, but none under the `taken` keys.

    A session counts once, and counts without an evaluation too, unless `is_evaluated` says which.
    """
    subject, time = filters.subject_of(wanted), filters.time_of(wanted)
    column, session_row = subject.rows.c, subject.session_and_revision[0]
    where: list[Any]
    if not wanted.latest_per_session:
        newest = sa.select(sa.func.max(column.id)).group_by(session_row).correlate(None)
        where = [column.id.in_(newest.where(*filters.completed(conn, organisation, wanted)))]
    else:
        among, where = replace(wanted, only_completed=False), []
        if not wanted.by_session_end:
            time = sa.func.coalesce(time, column.ended_at)  # type: ignore[assignment]
            among = replace(among, since=None, until=None)
            where += [time >= wanted.since] if wanted.since else []
            where += [time <= wanted.until] if wanted.until else []
        where += filters.conditions(conn, organisation, among, unevaluated=is_evaluated is False)
    if is_evaluated:
        where.append(column.completed_at.is_not(None))
    link = column.id.label(subject.link)
    table = values.as_scores(link, session_row, where, wanted.feedback_from, taken)
    return _rows(conn, wanted, "scores", table, [], time)


def behind(conn: Connection, organisation: str, wanted: Filter, key: str) -> Rows:
    """Return the very rows among which a key's values are: those of feedback, or of scores."""
    if values.is_key(conn, organisation, key):
        return feedback(conn, organisation, wanted)
    return stored(conn, organisation, wanted, "scores")


def _rows(
    conn: Connection,
    wanted: Filter,
    counted: Counted,
    table: Any,
    where: list[Any],
    time: sa.Column[datetime],
) -> Rows:
    subject = filters.subject_of(wanted)
    # The rows of feedback are a new subquery each time.
    make = _unfiltered_table if isinstance(table, sa.Table) else _unfiltered
    rows = make(conn.dialect, subject, counted, table, time)
    return replace(rows, where=[*where, *rows.where])


def _unfiltered(
    dialect: sa.Dialect,
    subject: filters.Subject,
    counted: Counted,
    table: Any,
    time: sa.Column[datetime],
) -> Rows:
    figures: dict[str, Any] = {"size": sa.func.count()}
    figures |= {"first_end": sa.func.min(time), "last_end": sa.func.max(time)}
    own: dict[str, Any] = {"size": sa.literal_column("1"), "first_end": time, "last_end": time}
    where = [] if counted == "sessions" else [subject.belongs(table)]
    if counted == "causes":
        figures["findings"], own["findings"] = total(table.c.findings), table.c.findings
    if counted == "scores":
        value = table.c.value
        figures["mean"] = mean(dialect, value)
        figures |= {"low": sa.func.min(value), "high": sa.func.max(value)}
        own |= {"mean": value, "low": value, "high": value, "variance": sa.literal_column("0.0")}
        if subject is filters.HISTORY:
            own["session"] = subject.session_and_revision[0]
    # An attribute and a trait of one name are equal as texts, but not of one type.
    value_of = lru_cache(32, typed=True)(partial(filters.group_value, subject))
    join = partial(filters.group_join, subject)
    return Rows(table, subject.rows, where, time, labelled(figures), labelled(own), value_of, join)


_unfiltered_table = lru_cache(64)(_unfiltered)  # Building these costs more than a small query.


def labelled(figures: dict[str, Any]) -> dict[str, Any]:
    """Give each figure its name as a label."""
    return {name: figure.label(name) for name, figure in figures.items()}


def joint_figures(dialect: sa.Dialect, own: Any) -> dict[str, Any]:
    """Select the figures of many rows together, from the columns that hold each one's own."""
    figures: dict[str, Any] = {"size": total(own.size)}
    if "first_end" in own:
        figures |= {"first_end": sa.func.min(own.first_end), "last_end": sa.func.max(own.last_end)}
    if "findings" in own:
        figures["findings"] = total(own.findings)
    if "mean" in own:
        figures["mean"] = weighted_mean(exact(dialect, own.mean), own.size)
        figures |= {"low": sa.func.min(own.low), "high": sa.func.max(own.high)}
    return figures


def total(column: sa.ColumnElement[int]) -> sa.Cast[int]:
    """Select the sum of some counts."""
    return sa.cast(sa.func.sum(column), sa.BigInteger)


def weighted_mean(value: sa.ColumnElement[Any], size: sa.ColumnElement[int]) -> Any:
    """Select the mean of values of which each counts `size` times."""
    return sa.type_coerce(sa.func.sum(value * size).op("/")(sa.func.sum(size)), sa.Double)


def tally(
    conn: Connection,
    parts: Iterable[Rows],
    names: Sequence[str],
    test: Test = lambda _: [],
    width: timedelta | None = None,
) -> list[Any]:
    """Return the figures of each group, once for each part in which it occurs.

    Rows are grouped by the named columns and, with a `width`, by their `bucket` of time.
    """
    queries = (tally_of(rows, names, test, width) for rows in parts)
    return [row for query in queries for row in conn.execute(query) if row.size]


def tally_of(
    rows: Rows, names: Sequence[str], test: Test, width: timedelta | None
) -> sa.Select[*tuple[Any, ...]]:
    """Select the figures of each group of one part."""
    group = rows.columns(names)
    bucket = [bucket_of(rows.time, width).label("bucket")] if width else []
    query = sa.select(*group, *rows.figures.values(), *bucket)
    return query.where(*rows.where, *test(rows.table)).group_by(*group, *bucket)


def runs_behind(keys: Sequence[str], hosted: Collection[str]) -> Test:
    """Match the runs of the evals that give these keys, or every run if there are no keys."""
    named = [key_and_origin(name, hosted) for name in keys]
    pairs = {(k, origin) for key, origin in named for k in (key, key.partition(".")[0])}
    if any(origin == "customer" for _, origin in named):
        pairs.add((EVALUATOR, "customer"))  # An outside evaluator fails under its own name.

    return partial(_of_evals, tuple(sorted(pairs)))


@lru_cache(256)
def _of_evals(pairs: tuple[tuple[str, str], ...], table: sa.Table) -> Sequence[Any]:
    either = [(table.c.eval_key == key) & (table.c.origin == origin) for key, origin in pairs]
    return [sa.or_(*either)] if pairs else []


def scores_named(keys: Sequence[str], hosted: Collection[str]) -> Test:
    """Match the scores of these names, or every score if there are none."""
    return partial(_of_scores, tuple(keys), frozenset(hosted))


@lru_cache(256)
def _of_scores(keys: tuple[str, ...], hosted: frozenset[str], table: sa.Table) -> Sequence[Any]:
    return [sa.or_(*(scores.named(table.c.key, name, hosted) for name in keys))] if keys else []


def bucket_of(time: sa.Column[datetime], width: timedelta) -> sa.ColumnClause[int]:
    """Select how many whole spans of this width lie between 1970 and a row's time."""
    return sa.literal_column(f"{time} / {width // MICROSECOND}", sa.BigInteger)


def by_code_point(conn: Connection, text: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
    """Return a text to sort as Python does, whatever language PostgreSQL sorts by."""
    return text.collate("BINARY" if conn.dialect.name == "sqlite" else "C")


def exact(dialect: sa.Dialect, value: sa.ColumnElement[float]) -> sa.ColumnElement[Any]:
    """Return a value to calculate with. PostgreSQL's floats fail when their squares overflow."""
    return value if dialect.name == "sqlite" else sa.cast(value, sa.Numeric)


def mean(dialect: sa.Dialect, value: sa.ColumnElement[float]) -> sa.Function[float]:
    """Select the mean of a value."""
    return sa.func.avg(exact(dialect, value), type_=sa.Double)


def finite_mean(row: Any) -> float:
    """Return a row's mean. SQLite's sum overflows when values near the largest float meet."""
    overflowed = row.mean is None or math.isinf(row.mean)
    return float(row.low / 2 + row.high / 2 if overflowed else row.mean)


def joint_mean(rows: Sequence[Any]) -> float:
    """Return the mean of all the values behind these rows, which rounding keeps within them."""
    count = sum(row.size for row in rows)
    joint = math.fsum(finite_mean(row) * (row.size / count) for row in rows)
    return float(min(max(joint, min(row.low for row in rows)), max(row.high for row in rows)))
