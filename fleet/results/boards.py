"""Works out all that a dashboard shows for one window of time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from fleet.core.access import Caller
from fleet.core.clock import EPOCH, now
from fleet.core.errors import Invalid
from fleet.core.filters.fields import ANY_EVAL, GROUP_COLUMNS, Filter
from fleet.core.traits import NONE, UNKNOWN
from fleet.records.aggregates import Aggregate, Group, VersionChange
from fleet.results import cards, timelines
from fleet.results.cards import Card, Count, Topic
from fleet.results.cause_tables import CauseTable, cause_table
from fleet.results.dashboards import View
from fleet.results.links import Period
from fleet.results.listings import Results
from fleet.results.timelines import Dot
from fleet.store.database import Connection, Database
from fleet.store.evals import evals
from fleet.store.feedback import values
from fleet.store.scores import version_changes
from fleet.store.scores.hourly import roll_ups
from sandbox.sessions.views.traits import Trait

_FAR_OFF = datetime(3000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Trend:
    """A card for the whole window, its points over time, and where its eval's version changed."""

    card: Card
    dots: list[Dot]
    changes: list[VersionChange]


@dataclass(frozen=True)
class Column:
    """One group, with a card for each trend. Those that lack the attribute have no `value`."""

    value: str | None
    total: Count
    cards: list[Card]
    baseline: str | None  # the value of the group that it is compared with
    newest: bool
    with_baseline: Filter  # matches the sessions of both
    pair_by: str

    def trials_of(self, task: str) -> Filter:
        """Return the filter of a task's sessions, in this group and in its baseline."""
        return _within(self.with_baseline, self.pair_by, task)


@dataclass(frozen=True)
class Board:
    """The figures of a window that no longer moves, so that their links go on meaning it."""

    window: tuple[datetime, datetime]
    total: Count
    sessions: int
    statuses: dict[str, Count]
    with_a_failed_run: Count
    volume: list[Dot]
    trends: list[Trend]
    columns: list[Column]
    has_more_groups: bool
    group_name: str
    group_notes: Sequence[str]
    causes: CauseTable | None  # It is None unless the view has that panel.
    warnings: list[str]


@dataclass
class Boards:
    """Every call needs evaluations:read."""

    database: Database
    results: Results

    async def board(
        self, caller: Caller, view: View, period: Period, *, medians: bool = False
    ) -> Board:
        """Sum up a view over a period. An open end is now, and an open start the view's window."""
        since, until = _window(view, period)
        wanted, keys = view.wanted(since, until), view.featured_keys
        grouped = await self.results.grouped(
            caller, wanted, keys, view.group_by, pair_by=view.pair_by, median=medians
        )
        whole, failing = grouped.whole, wanted.narrowed(failed=[ANY_EVAL])
        width = timelines.width_for(until - since, timedelta(seconds=whole.bucket_seconds))
        may_have_failed = bool(keys) or any(r.failed or r.timed_out for r in whole.run_counts)
        named = {*keys, *(each.key for each in whole.score_stats)}

        def rest(
            conn: Connection, organisation: str
        ) -> tuple[int, list[str], dict[str, list[VersionChange]], set[str]]:
            return (
                (
                    roll_ups.plan(conn, organisation, wanted).with_a_failed_run(conn)
                    if may_have_failed
                    else 0
                ),
                list(evals.enabled(conn, organisation)),
                version_changes.by_eval(conn, organisation, wanted, keys, width),
                {key for key in named if values.is_key(conn, organisation, key)},
            )

        failed, live, changes, of_feedback = await self.database.search(rest, caller.organisation)
        topics, trends = _topics(view, whole, live, of_feedback), []
        points = {(s.key, s.kind, s.unit): s.timeline + s.timeline_gaps for s in whole.score_stats}
        for topic in topics:
            card = cards.card(topic, whole.score_stats, whole.run_counts, wanted)
            dots = timelines.dots(points.get(topic.series, []), width, card.scored.behind)
            trends.append(Trend(card, dots, changes.get(topic.eval_key, [])))
        name = grouped.name
        in_order = _in_order(grouped.groups, name)
        columns = [_column(name, view.pair_by, group, topics, wanted) for group in in_order]
        causes = None
        if "causes" in view.panels and whole.total:
            filters = {column.value: column.total.behind for column in columns}
            of_evals = [key for key in keys if key not in of_feedback]
            causes = await cause_table(
                self.results, caller, wanted, of_evals, view.group_by, filters
            )
        return Board(
            window=(since, until),
            total=Count(whole.total, wanted),
            sessions=whole.sessions,
            statuses={
                status: Count(number, replace(wanted, status=status))
                for status, number in whole.status_counts.items()
            },
            with_a_failed_run=Count(failed, failing),
            volume=timelines.dots(whole.timeline, width, wanted),
            trends=trends,
            columns=columns,
            causes=causes,
            has_more_groups=grouped.truncated,
            group_name=str(name),
            group_notes=grouped.about.group_notes,
            warnings=grouped.warnings,
        )


def _window(view: View, period: Period) -> tuple[datetime, datetime]:
    since, until = period.bounds()
    until = until or now()
    if not all(EPOCH <= each < _FAR_OFF for each in (since or until, until)):
        raise Invalid("invalid_filter", "the range must lie between the years 1970 and 2999")
    since = since or until - timedelta(hours=view.window_hours)
    if since > until:
        raise Invalid("invalid_filter", "the range ends before it begins")
    return since, until


def _topics(view: View, whole: Aggregate, live: list[str], of_feedback: set[str]) -> list[Topic]:
    """Return the featured keys in their order, or else every key and eval by name."""
    expected = view.featured_keys or [*live, *(each.eval_key for each in whole.run_counts)]
    found = cards.topics(
        whole.score_stats, whole.run_counts, expected, view.thresholds, of_feedback
    )
    places = {key: place for place, key in enumerate(view.featured_keys)}
    return sorted(found, key=lambda topic: (places.get(topic.series.key, 0), topic.series.key))


def _in_order(groups: list[Group], group_name: str) -> list[Group]:
    """Put each group before its baseline. Those that have no succession go by name, 1.10 first."""

    def place(group: Group) -> tuple[int, bool, list[str | int]]:
        steps, value = 0, group.value
        while value := baselines[value]:
            steps += 1
        pieces = re.split("([0-9]+)", group.value or "")
        name = [int(each) if n % 2 else each for n, each in enumerate(pieces)]
        return steps, bool(group.value), name

    baselines = {group.value: group.baseline for group in groups}
    if isinstance(group_name, Trait) and not any(baselines.values()):
        # Names of tools have no order of their own, so the largest groups stay first.
        return sorted(groups, key=lambda group: group.value in (NONE, UNKNOWN))
    return sorted(groups, key=place, reverse=True)


def _column(name: str, pair_by: str, group: Group, topics: list[Topic], wanted: Filter) -> Column:
    among = both = _within(wanted, name, group.value)
    if group.baseline and group.value and isinstance(name, Trait):
        both = wanted.with_trait(name, group.value, group.baseline)
    elif group.baseline and name == "environment":
        both = replace(among, environments=[*among.environments, group.baseline])
    elif group.baseline and name in GROUP_COLUMNS:
        both = replace(among, agent_ids=[*among.agent_ids, group.baseline])
    elif group.baseline:
        both = replace(among, attributes=[*among.attributes, (name, group.baseline)])
    own = [cards.card(topic, group.score_stats, group.run_counts, among) for topic in topics]
    total = Count(group.total, among)
    return Column(group.value, total, own, group.baseline, group.newest, both, pair_by)


def _within(wanted: Filter, name: str, value: str | None) -> Filter:
    if value is None or (name in GROUP_COLUMNS and not value):
        return replace(wanted, lacks=[*wanted.lacks, name])
    if isinstance(name, Trait):
        return wanted.with_trait(name, value)
    if name == "environment":
        return replace(wanted, environments=[value])
    if name in GROUP_COLUMNS:
        return replace(wanted, agent_ids=[value])
    # Any of a name's values will do in a filter, so the dashboard's own must make way.
    others = [pair for pair in wanted.attributes if pair[0] != name]
    return replace(wanted, attributes=[*others, (name, value)])
