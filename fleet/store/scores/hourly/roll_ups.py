"""Reads figures that are kept for each hour, so that a long window costs little.

A change to a session marks its hour as stale, in the same transaction. A stale hour, and the part
of an hour at a window's edge, are read from the sessions themselves, so every answer is exact.
A question that roll-ups cannot answer goes to `hours`, which remembers what it has read.
It also remembers what each day's roll-ups add up to in groups, since sorting those takes long.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import pairwise
from operator import itemgetter
from types import SimpleNamespace
from typing import Any

import sqlalchemy as sa

from fleet.core.clock import HOUR
from fleet.core.filters.fields import ANY_EVAL, GROUP_COLUMNS, Filter
from fleet.records.feedback import FEEDBACK
from fleet.store import filters
from fleet.store.database import Connection
from fleet.store.feedback import values
from fleet.store.scores import group_tallies, run_counts, tallies
from fleet.store.scores.hourly import hours
from fleet.store.scores.hourly.hours import DAY, Span
from fleet.store.scores.tallies import Counted, Rows, Test
from fleet.store.sessions import masking
from fleet.store.snapshots import once_per_snapshot
from fleet.store.tables import (
    hourly_causes,
    hourly_runs,
    hourly_scores,
    hourly_sessions,
)

TABLES: dict[Counted, tuple[sa.Table, list[str]]] = {
    "sessions": (hourly_sessions, ["unsampled"]),
    "runs": (hourly_runs, run_counts.COLUMNS),
    "scores": (hourly_scores, tallies.SERIES),
    "causes": (hourly_causes, tallies.CAUSE),
}
_REQUIRED = {"latest_per_session", "by_session_end"}
_ALLOWED = _REQUIRED | {"agent_ids", "environments", "status", "since", "until", "only_completed"}
_ALLOWED |= {"attributes", "lacks"}
RELEASE = "release"  # the one attribute that roll-ups know
_GROUPS = GROUP_COLUMNS | {RELEASE: RELEASE}
_FIGURES = "size", "first_end", "last_end", "mean", "low", "high", "variance", "findings"
_MOST_GAPS = 10


@dataclass(frozen=True)
class SplitWindow:
    """Says which hours of a filter's window are read from roll-ups, and what is left."""

    organisation: str
    wanted: Filter
    rolled: list[Span]
    group_by: str = ""
    reads_feedback: bool = True  # A question about other keys need not.

    @property
    def gaps(self) -> list[Filter]:
        """Return the filters of the sessions that lie outside the rolled-up hours."""
        return hours.outside(self.wanted, self.rolled)

    def tally(
        self,
        conn: Connection,
        counted: Counted,
        names: Sequence[str],
        test: Test = lambda _: [],
        width: timedelta | None = None,
    ) -> list[Any]:
        """Do as `tallies.tally` does for the whole window. A group may come in many rows."""
        if width and width < HOUR:
            unsplit = replace(self, rolled=[]).parts(conn, counted)
            return tallies.tally(conn, unsplit, names, test, width)

        def queries(gap: Filter) -> list[Any]:
            parts = self._evaluated(conn, gap, counted)
            return [tallies.tally_of(rows, names, test, HOUR) for rows in parts]

        found, asked = None, ("tally", names)
        if not self.rolled:
            found = self._remembered(conn, counted, test, asked, queries, width or HOUR, HOUR)
        if found is None:
            return tallies.tally(conn, self.parts(conn, counted), names, test, width)
        rest = self.only_with_feedback(conn) if counted == "scores" else []
        return found + tallies.tally(conn, rest, names, test, width)

    def by_value(
        self,
        conn: Connection,
        counted: Counted,
        names: Sequence[str],
        test: Test = lambda _: [],
        among: Sequence[str | None] | None = None,
        most: int | None = None,
    ) -> Sequence[Any]:
        """Return the rows of `group_tallies.by_value`. With `most`, those are only the largest."""
        name, unit = self.group_by, DAY if self.rolled else HOUR

        def queries(gap: Filter) -> list[Any]:
            parts = self._within(gap)._evaluated_parts(conn, counted)
            return [group_tallies.by_value(conn, parts, name, names, test, width=unit)]

        asked = "by value", name, names
        found = self._remembered(conn, counted, test, asked, queries, unit, unit)
        if found is None:
            query = group_tallies.by_value(
                conn, self.parts(conn, counted), name, names, test, among
            )
            if most:
                column = query.selected_columns
                value = tallies.by_code_point(conn, column.value).nulls_last()
                query = query.order_by(column.size.desc(), value).limit(most)
            return conn.execute(query).all()
        if counted == "scores" and (rest := self.only_with_feedback(conn)):
            found += conn.execute(group_tallies.by_value(conn, rest, name, names, test))
        return sorted(_joined(found, names, among), key=largest_first)[:most]

    def _remembered(
        self,
        conn: Connection,
        counted: Counted,
        test: Test,
        asked: object,
        queries: hours.Queries,
        width: timedelta,
        unit: timedelta,
    ) -> list[Any] | None:
        if not hours.can_remember(conn, self.organisation, self.wanted, unit):
            return None
        table = getattr(filters.CURRENT, "rows" if counted == "sessions" else counted)
        tests = [(str(sql), sql.params) for sql in (each.compile() for each in test(table))]
        asked = counted, asked, tests
        return hours.remembered(conn, self.organisation, self.wanted, asked, queries, width, unit)

    def _within(self, part: Filter) -> "SplitWindow":
        """Return the same for a part of the window."""
        first, end = hours.whole_hours(part)
        spans = [(max(since, first), min(until, end)) for since, until in self.rolled]
        return replace(self, wanted=part, rolled=[each for each in spans if each[0] < each[1]])

    def parts(self, conn: Connection, counted: Counted) -> list[Rows]:
        """Return rows that together stand for all that the filter matches, each thing once."""
        if not self.rolled:
            return self._evaluated(conn, self.wanted, counted, or_not=True)
        rest = self.only_with_feedback(conn) if counted == "scores" else []
        return [*self._evaluated_parts(conn, counted), *rest]

    def _evaluated_parts(self, conn: Connection, counted: Counted) -> list[Rows]:
        """Return the same without the feedback on sessions that have no evaluation."""
        found = [rows for gap in self.gaps for rows in self._evaluated(conn, gap, counted)]
        if not self.rolled:
            return found
        hourly = self._hourly(conn, counted)
        if counted == "scores" and self._has_feedback(conn):
            if taken := values.taken_keys(conn, self.organisation):
                column = hourly.table.c
                hourly.where.append((column.origin != FEEDBACK) | column.key.not_in(taken))
        return [*found, _only_counts(hourly) if counted == "causes" else hourly]

    def _evaluated(
        self, conn: Connection, gap: Filter, counted: Counted, *, or_not: bool = False
    ) -> list[Rows]:
        """Return the rows of a gap's evaluated sessions. With `or_not`, all feedback counts."""
        found = [tallies.stored(conn, self.organisation, gap, counted)]
        if counted == "scores" and self._has_feedback(conn):
            taken, which = values.taken_keys(conn, self.organisation), None if or_not else True
            found.append(tallies.feedback(conn, self.organisation, gap, taken, which))
        return list(map(_only_counts, found)) if counted == "causes" else found

    def _has_feedback(self, conn: Connection) -> bool:
        return self.reads_feedback and values.has_any(conn, self.organisation)

    def only_with_feedback(self, conn: Connection) -> list[Rows]:
        """Return the feedback on sessions without an evaluation, which no count includes."""
        if not (self.wanted.latest_per_session and self._has_feedback(conn)):
            return []
        taken = values.taken_keys(conn, self.organisation)
        return [tallies.feedback(conn, self.organisation, self.wanted, taken, False)]

    def with_a_failed_run(self, conn: Connection) -> int:
        """Count the matches that have a run which failed or timed out."""
        if not self.rolled:
            plan = replace(self, wanted=self.wanted.narrowed(failed=[ANY_EVAL]))
            return sum(row.size for row in plan.tally(conn, "sessions", []))
        failing = [gap.narrowed(failed=[ANY_EVAL]) for gap in self.gaps]
        parts = [tallies.stored(conn, self.organisation, each, "sessions") for each in failing]
        size = tallies.total(hourly_sessions.c.failing).label("size")
        parts.append(replace(self._hourly(conn, "sessions"), figures={"size": size}))
        return sum(row.size for row in tallies.tally(conn, parts, []))

    def _hourly(self, conn: Connection, counted: Counted) -> Rows:
        table, wanted = TABLES[counted][0], self.wanted
        column = table.c
        by_release = bool(self.group_by == RELEASE or wanted.attributes or wanted.lacks)
        where = [column.organisation == self.organisation, column.by_release == by_release]
        if wanted.agent_ids:
            where.append(column.agent_id.in_(wanted.agent_ids))
        elif _GROUPS.get(self.group_by) == "agent_id":
            where.append(column.agent_id.is_not(None))
        else:
            where.append(column.agent_id.is_(None))
        where += [column.start >= self.rolled[0][0], column.start < self.rolled[-1][1]]
        for (_, gap_start), (gap_end, _) in pairwise(self.rolled):
            where.append((column.start < gap_start) | (column.start >= gap_end))
        if wanted.environments:
            where.append(column.environment.in_(wanted.environments))
        if wanted.status:
            where.append(column.outcome.in_(filters.outcomes_of(wanted)))
        if wanted.attributes:
            releases = masking.in_every_form(conn, self.organisation, wanted).attributes
            where.append(column.release.in_([value for _, value in releases]))
        if wanted.lacks:
            where.append(column.release.is_(None))
        return replace(_every_hour(conn.dialect, table), where=where)


@lru_cache(16)
def _every_hour(dialect: sa.Dialect, table: sa.Table) -> Rows:
    column = table.c
    own = tallies.labelled({name: column[name] for name in _FIGURES if name in column})
    figures = tallies.labelled(tallies.joint_figures(dialect, column))
    return Rows(table, table, [], column.start, figures, own, lambda by: column[_GROUPS[by]])


def _only_counts(rows: Rows) -> Rows:
    """Leave rows of causes with only the figures that the roll-ups' index holds."""
    return replace(
        rows, own_figures={name: rows.own_figures[name] for name in ("size", "findings")}
    )


def _joined(
    rows: Sequence[Any], names: Sequence[str], among: Sequence[str | None] | None
) -> list[Any]:
    """Make one row of all those that share a value and the named columns."""
    if "unsampled" in names:
        rows = [row._replace(unsampled=tuple(row.unsampled or ())) for row in rows]
    members, group_of = defaultdict[Any, list[Any]](list), itemgetter(slice(1 + len(names)))
    for row in rows:
        members[group_of(row)].append(row)
    found = []
    for group, own in members.items():
        if among is None or group[0] in among:
            figures = group_tallies.together(own)
            figures |= dict(zip(("value", *names), group, strict=True))
            found.append(SimpleNamespace(**figures, sessions=figures["size"]))
    return found


def largest_first(row: Any) -> tuple[int, bool, str]:
    """Return what rows of `by_value` are sorted by."""
    return -row.size, row.value is None, row.value or ""


@once_per_snapshot
def plan(conn: Connection, organisation: str, wanted: Filter, group_by: str = "") -> SplitWindow:
    """Find the whole, fresh hours of a window. A question that roll-ups cannot answer has none."""
    first, end = span = hours.whole_hours(wanted)
    if not (_can_answer(wanted, group_by) and first < end):
        return SplitWindow(organisation, wanted, [], group_by)
    stale = list(map(hours.start_of, sorted(hours.stale_within(conn, organisation, span))))
    return SplitWindow(organisation, wanted, _longest(_between(first, end, stale)), group_by)


def _can_answer(wanted: Filter, group_by: str) -> bool:
    given = {name for name, value in vars(wanted).items() if value}
    attributes = {*dict(wanted.attributes), *wanted.lacks}
    return _REQUIRED <= given <= _ALLOWED and attributes <= {RELEASE} and group_by in ("", *_GROUPS)


def without_crowded_hours(conn: Connection, window: SplitWindow) -> SplitWindow:
    """Leave to the sessions those hours that had too many causes to be rolled up."""
    marked = sa.select(hourly_causes.c.start).filter_by(organisation=window.organisation)
    crowded = sorted(conn.scalars(marked.where(sa.text("category = ''"))))
    spans: list[Span] = []
    for first, end in window.rolled:
        spans += _between(first, end, [start for start in crowded if first <= start < end])
    return replace(window, rolled=_longest(spans))


def _between(first: datetime, end: datetime, left_out: list[datetime]) -> list[Span]:
    """Return what is left of a span without the hours that start at these sorted times."""
    spans = zip([first, *(start + HOUR for start in left_out)], [*left_out, end], strict=True)
    return [(start, end) for start, end in spans if start < end]


def _longest(spans: list[Span]) -> list[Span]:
    return sorted(sorted(spans, key=lambda span: span[0] - span[1])[:_MOST_GAPS])
