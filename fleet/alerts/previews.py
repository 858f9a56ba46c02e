"""Replays a rule over the last week, with a check at the end of every minute."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from fractions import Fraction
from typing import NamedTuple

from pydantic import BaseModel, Field

from authoring.verdicts.counts import Counts
from fleet.alerts.readings import needed_runs, of_series, scored_or_not, sessions_behind
from fleet.alerts.rules import Rule
from fleet.alerts.states import Window, blindness, judge
from fleet.core.clock import MICROSECOND
from fleet.core.filters.fields import Filter
from fleet.records.alerts import MINUTE, KindAndUnit
from fleet.results.links import Site
from fleet.store.alerts import windows
from fleet.store.database import Connection

_WEEK = timedelta(days=7)
_EPISODES = 500


class Episode(BaseModel):
    """One time that a rule would have fired, with the value and count at that moment."""

    fired_at: datetime
    resolved_at: datetime | None = None
    value: float
    count: int
    link: str


class Preview(BaseModel):
    """When a rule would have fired, going by the scores as they stand today."""

    since: datetime
    until: datetime
    firings: int
    episodes: list[Episode] = Field(description=f"The latest {_EPISODES}, the earliest first.")
    minutes: dict[str, int] = Field(description="How long it would have been in each state.")
    warning: str = ""


class _Tally(NamedTuple):
    """What one minute adds to a window. `size` and `total` are of the scores that a mean joins."""

    start: datetime
    runs: Counts = Counts()
    scores: int = 0
    size: int = 0
    total: Fraction = Fraction()  # It is exact, so leaving the window leaves no rounding error.
    with_feedback: int = 0


def replay(conn: Connection, organisation: str, rule: Rule, end: datetime, site: Site) -> Preview:
    """Preview a rule over the week up to the end of the minute that `end` lies in."""
    until = end.replace(second=0, microsecond=0) + MINUTE
    since = until - _WEEK
    moments = [since + MINUTE * number for number in range(1, _WEEK // MINUTE + 1)]
    evals = windows.evals_behind(conn, organisation, rule.key)
    wanted = rule.ended(since - rule.window, end)
    tallies, series = _tallies(conn, organisation, rule, wanted)
    is_feedback = windows.is_feedback(conn, organisation, rule.key)
    if is_feedback and rule.statistic == "count":
        in_any_range = scored_or_not(wanted, rule, evals)
        heard = windows.scores_by_minute(conn, organisation, in_any_range, rule.key)
        tallies += [_Tally(each.start, with_feedback=each.count) for each in heard]
    minutes = Counter[str]()
    episodes: list[Episode] = []
    each_window = _slide(rule, tallies, series[0] if series else "", moments, is_feedback)
    for moment, window in zip(moments, each_window, strict=True):
        was_firing = bool(episodes) and episodes[-1].resolved_at is None
        verdict = judge(rule, window, was_firing)
        minutes[verdict.state] += 1
        if verdict.firing and not was_firing:
            value = verdict.value or 0
            episodes.append(Episode(fired_at=moment, value=value, count=verdict.count, link=""))
        elif was_firing and not verdict.firing:
            episodes[-1].resolved_at = moment
    narrowed_to = series if any(each.scores > each.size for each in tallies) else None
    latest = episodes[-_EPISODES:]
    for each in latest:
        each.link = site.sessions(_behind(rule, evals, each.fired_at, narrowed_to))
    firings = len(episodes)
    return Preview(since=since, until=until, firings=firings, episodes=latest, minutes=minutes)


def _behind(rule: Rule, evals: set[str], moment: datetime, series: KindAndUnit | None) -> Filter:
    # A session that ends on the stroke of a minute belongs to the next one.
    behind = replace(sessions_behind(rule, evals, moment), until=moment - MICROSECOND)
    return of_series(behind, rule.key, series) if series else behind


def _tallies(
    conn: Connection, organisation: str, rule: Rule, wanted: Filter
) -> tuple[list[_Tally], KindAndUnit | None]:
    """Return the minutes, and for a mean the kind and unit that it is of."""
    of_each = (
        windows.runs_by_minute(conn, organisation, each.among, each.evals)
        for each in needed_runs(conn, organisation, rule, wanted)
    )
    runs = max(of_each, key=lambda minutes: blindness(sum((c for _, c in minutes), Counts())))
    scores = windows.scores_by_minute(conn, organisation, wanted, rule.key)
    series = None
    if rule.statistic == "mean":
        found = list(dict.fromkeys(each.series for each in reversed(scores)))
        versions = windows.versions(conn, organisation, wanted, rule.key)
        series = windows.series_in_use(conn, organisation, wanted, rule.key, found, versions)
    tallies = [_Tally(start, counts) for start, counts in runs]
    for each in scores:
        size = each.count if each.series == series else 0
        tallies.append(_Tally(each.start, Counts(), each.count, size, Fraction(each.mean) * size))
    return tallies, series


def _slide(
    rule: Rule, tallies: list[_Tally], kind: str, moments: Iterable[datetime], is_feedback: bool
) -> Iterator[Window]:
    """Yield the window that ends at each moment."""
    ahead, within = deque(sorted(tallies, key=lambda each: each.start)), deque[_Tally]()
    runs, scores, size, total, heard = Counter[str](), 0, 0, Fraction(), 0
    for moment in moments:
        while ahead and ahead[0].start < moment:
            within.append(new := ahead.popleft())
            runs.update(vars(new.runs))
            scores, size, total = scores + new.scores, size + new.size, total + new.total
            heard += new.with_feedback
        while within and within[0].start < moment - rule.window:
            old = within.popleft()
            runs.subtract(vars(old.runs))
            scores, size, total = scores - old.scores, size - old.size, total - old.total
            heard -= old.with_feedback
        mean = float(total / size) if size else None
        yield Window(Counts(**runs), scores, kind, mean, size, heard if is_feedback else None)
