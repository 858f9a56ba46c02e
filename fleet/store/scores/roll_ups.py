"""Reads figures that are kept for each hour, so that a long window costs little.

A change to a session marks its hour as stale, in the same transaction. A stale hour, and the part
of an hour at a window's edge, are read from the sessions themselves, so every answer is exact.
"""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise

import sqlalchemy as sa

from fleet.core.clock import EPOCH, MICROSECOND, now
from fleet.core.filters.fields import ANY_EVAL, GROUP_COLUMNS, Filter
from fleet.records.feedback import FEEDBACK
from fleet.store import filters
from fleet.store.database import Connection
from fleet.store.feedback import values
from fleet.store.scores import run_counts, tallies
from fleet.store.scores.tallies import Counted, Rows
from fleet.store.tables import (
    hourly_causes,
    hourly_runs,
    hourly_scores,
    hourly_sessions,
    stale_hours,
)

HOUR = timedelta(hours=1)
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

type _Span = tuple[datetime, datetime]  # from its start up to, but not including, its end


@dataclass(frozen=True)
class SplitWindow:
    """Says which hours of a filter's window are read from roll-ups, and what is left."""

    organisation: str
    wanted: Filter
    rolled: list[_Span]
    group_by: str = ""

    @property
    def gaps(self) -> list[Filter]:
        """Return the filters of the sessions that lie outside the rolled-up hours."""
        wanted = self.wanted
        starts = [wanted.since, *(end for _, end in self.rolled)]
        ends = [*(start - MICROSECOND for start, _ in self.rolled), wanted.until]
        return [
            replace(wanted, since=since, until=until)
            for since, until in zip(starts, ends, strict=True)
            if not (since and until and since > until)
        ]

    def parts(self, conn: Connection, counted: Counted) -> list[Rows]:
        """Return rows that together stand for all that the filter matches, each thing once."""
        found = [tallies.stored(conn, self.organisation, gap, counted) for gap in self.gaps]
        hourly = [self._hourly(conn, counted)] if self.rolled else []
        if counted == "scores" and values.has_any(conn, self.organisation):
            taken = values.taken_keys(conn, self.organisation)
            found += self._feedback(conn, taken)
            for rows in hourly if taken else ():
                rows.where.append(
                    (rows.table.c.origin != FEEDBACK) | rows.table.c.key.not_in(taken)
                )
        return [*found, *hourly]

    def only_with_feedback(self, conn: Connection) -> list[Rows]:
        """Return the feedback on sessions without an evaluation, which no count includes."""
        if not (self.wanted.latest_per_session and values.has_any(conn, self.organisation)):
            return []
        taken = values.taken_keys(conn, self.organisation)
        return [tallies.feedback(conn, self.organisation, self.wanted, taken, False)]

    def _feedback(self, conn: Connection, taken: set[str]) -> list[Rows]:
        """Return the feedback that is in no roll-up. Those have only evaluated sessions."""
        if not self.rolled:
            return [tallies.feedback(conn, self.organisation, self.wanted, taken)]
        found = [tallies.feedback(conn, self.organisation, gap, taken, True) for gap in self.gaps]
        return [*found, tallies.feedback(conn, self.organisation, self.wanted, taken, False)]

    def with_a_failed_run(self, conn: Connection) -> int:
        """Count the matches that have a run which failed or timed out."""
        failing = [gap.narrowed(failed=[ANY_EVAL]) for gap in self.gaps]
        parts = [tallies.stored(conn, self.organisation, each, "sessions") for each in failing]
        if self.rolled:
            size = tallies.total(hourly_sessions.c.failing)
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
            where.append(column.release.in_([value for _, value in wanted.attributes]))
        if wanted.lacks:
            where.append(column.release.is_(None))
        own = {name: column[name] for name in _FIGURES if name in column}
        figures = tallies.joint_figures(conn, column)
        return Rows(table, table, where, column.start, figures, own, lambda by: column[_GROUPS[by]])


def hour_of(moment: datetime) -> datetime:
    """Return the start of the hour in which a moment lies."""
    return EPOCH + (moment - EPOCH) // HOUR * HOUR


def plan(conn: Connection, organisation: str, wanted: Filter, group_by: str = "") -> SplitWindow:
    """Find the whole, fresh hours of a window. A question that roll-ups cannot answer has none."""
    # The databases round times before 1970 the other way, so those are always read as they are.
    since = max(wanted.since or EPOCH, EPOCH + HOUR)
    until = min(wanted.until or now(), now())
    if not (_can_answer(wanted, group_by) and since < until):
        return SplitWindow(organisation, wanted, [], group_by)
    first, end = hour_of(since - MICROSECOND) + HOUR, hour_of(until + MICROSECOND)
    marked = sa.select(stale_hours.c.start).filter_by(organisation=organisation).distinct()
    stale = sorted(
        conn.scalars(marked.where(stale_hours.c.start.between(first, end - MICROSECOND)))
    )
    return SplitWindow(organisation, wanted, _longest(_between(first, end, stale)), group_by)


def _can_answer(wanted: Filter, group_by: str) -> bool:
    given = {name for name, value in vars(wanted).items() if value}
    attributes = {*dict(wanted.attributes), *wanted.lacks}
    return _REQUIRED <= given <= _ALLOWED and attributes <= {RELEASE} and group_by in ("", *_GROUPS)


def without_crowded_hours(conn: Connection, window: SplitWindow) -> SplitWindow:
    """Leave to the sessions those hours that had too many causes to be rolled up."""
    marked = sa.select(hourly_causes.c.start).filter_by(organisation=window.organisation)
    crowded = sorted(conn.scalars(marked.where(sa.text("category = ''"))))
    spans: list[_Span] = []
    for first, end in window.rolled:
        spans += _between(first, end, [start for start in crowded if first <= start < end])
    return replace(window, rolled=_longest(spans))


def _between(first: datetime, end: datetime, left_out: list[datetime]) -> list[_Span]:
    """Return what is left of a span without the hours that start at these sorted times."""
    spans = zip([first, *(start + HOUR for start in left_out)], [*left_out, end], strict=True)
    return [(start, end) for start, end in spans if start < end]


def _longest(spans: list[_Span]) -> list[_Span]:
    return sorted(sorted(spans, key=lambda span: span[0] - span[1])[:_MOST_GAPS])
