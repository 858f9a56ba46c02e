"""Measures a rule's window with the aggregate that dashboards use, so the two always agree."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from authoring.verdicts.counts import Counts
from fleet.alerts import cause_links
from fleet.alerts.rules import Reading, Rule
from fleet.alerts.states import Verdict, Window, blindness, judge
from fleet.core.clock import HOUR
from fleet.core.filters.fields import Filter, ScoreFilter
from fleet.core.filters.syntax import key_and_category
from fleet.records.alerts import KindAndUnit
from fleet.results.links import Site
from fleet.store.alerts import windows
from fleet.store.database import Connection
from fleet.store.scores import aggregates


class NeededRuns(NamedTuple):
    """Names some evals, and the sessions on which a rule needs their runs to have gone well."""

    evals: set[str]
    among: Filter


def read(
    conn: Connection, organisation: str, rule: Rule, moment: datetime, site: Site, was_firing: bool
) -> tuple[Reading, Verdict]:
    """Measure and judge the window that ends at this moment."""
    wanted = rule.window_until(moment)
    needed = needed_runs(conn, organisation, rule, wanted)
    evals = needed[0].evals
    names = sorted({rule.key}.union(*(each.evals for each in needed)))
    sum_up = partial(aggregates.aggregate, conn, organisation, median=False, least_width=HOUR)
    found = sum_up(wanted, names)
    figures = []
    for among, sharing in groupby(needed, attrgetter("among")):
        summed = found if list(among.given()) == list(wanted.given()) else sum_up(among, names)
        figures += [summed for _ in sharing]
    counts = [
        sum((one.counts for one in its.run_counts if one.eval_key in each.evals), Counts())
        for each, its in zip(needed, figures, strict=True)
    ]
    least_seen, runs = max(zip(needed, counts, strict=True), key=lambda pair: blindness(pair[1]))
    by_series = {(each.kind, each.unit): each for each in found.score_stats if each.key == rule.key}
    scores = sum(each.count for each in by_series.values())
    versions = windows.versions(conn, organisation, wanted, rule.key)
    window, unit, left_out = Window(runs, scores), "", 0
    behind = sessions_behind(rule, evals, moment)
    if rule.statistic == "mean":
        series = windows.series_in_use(conn, organisation, wanted, rule.key, [*by_series], versions)
        if stats := series and by_series.get(series):
            window, unit = Window(runs, scores, stats.kind, stats.mean, stats.count), stats.unit
        left_out = scores - window.size
        if left_out and series:
            behind = of_series(behind, rule.key, series)
    if is_feedback := windows.is_feedback(conn, organisation, rule.key):
        heard = sum(each.count for each in figures[0].score_stats if each.key == rule.key)
        window = replace(window, with_feedback=heard)
    verdict = judge(rule, window, was_firing)
    reading = Reading(
        **vars(verdict),  # It takes those fields of these two that it has too.
        **vars(runs),
        in_scope=runs.in_scope,
        unit=unit,
        left_out=left_out,
        versions=versions,
        version_changed=len(versions) > 1,
        since=moment - rule.window,
        until=moment,
        link=site.sessions(behind),
    )
    if verdict.firing and rule.statistic != "failure_rate":  # A run that failed has no findings.
        # Feedback is of no eval, and the findings of sessions without any do not explain it.
        among, own = (
            (behind, set()) if is_feedback else (replace(wanted, only_completed=True), evals)
        )
        reading.causes = cause_links.in_window(conn, organisation, among, own, site)
    unscored = replace(least_seen.among, only_completed=True)
    if runs.unseen > runs.failed:
        reading.unscored_link = site.sessions(unscored.narrowed(unseen=sorted(least_seen.evals)))
    elif runs.failed:
        reading.unscored_link = site.sessions(unscored.narrowed(failed=sorted(least_seen.evals)))
    return reading, verdict


def needed_runs(
    conn: Connection, organisation: str, rule: Rule, wanted: Filter
) -> list[NeededRuns]:
    """Return the runs behind the rule's key, and then those whose results choose its sessions.

    A session drops out of the filter if such a run fails, so the rule must notice that too.
    """
    own = windows.evals_behind(conn, organisation, rule.key)
    needed = [NeededRuns(own, scored_or_not(wanted, rule, own))]
    if rule.statistic == "failure_rate":
        return needed
    keys = {*wanted.not_passed, *(each.name for each in wanted.score_filters)}
    keys |= {key_and_category(name)[0] for name in wanted.causes}
    if wanted.findings:
        keys |= windows.evals_finding(conn, organisation, wanted.findings)
    others = [windows.evals_behind(conn, organisation, key) for key in sorted(keys - {rule.key})]
    among = scored_or_not(wanted, rule, own.union(keys, *others))  # They may all fail at once.
    return needed + [NeededRuns(evals, among) for evals in others if evals != own]


def scored_or_not(wanted: Filter, rule: Rule, evals: Collection[str]) -> Filter:
    """Drop the filters that a session cannot pass once these evals have failed on it."""

    def is_theirs(name: str) -> bool:
        return name == rule.key or name in evals or name.rpartition(".")[0] in evals

    others = [each for each in wanted.score_filters if not is_theirs(each.name)]
    status = "" if wanted.status == "done" else wanted.status
    wanted = replace(wanted, score_filters=others, status=status)
    if rule.statistic == "failure_rate":  # It can only name other evals' causes.
        return wanted
    if any(map(is_theirs, wanted.not_passed)):
        wanted = replace(wanted, not_passed=())
    if any(is_theirs(key_and_category(name)[0]) for name in wanted.causes):
        wanted = replace(wanted, causes=())
    return replace(wanted, findings=())  # A category alone does not say which eval gives it.


def sessions_behind(rule: Rule, evals: Collection[str], moment: datetime) -> Filter:
    """Match the sessions that have the score or, for a failure rate, those whose run failed."""
    wanted = replace(rule.window_until(moment), only_completed=True)
    if rule.statistic == "failure_rate":
        return scored_or_not(wanted, rule, evals).narrowed(failed=sorted(evals))
    return replace(wanted, score_filters=[*wanted.score_filters, ScoreFilter(rule.key)])


def of_series(behind: Filter, key: str, series: KindAndUnit) -> Filter:
    """Narrow the sessions behind a mean to those whose score has this kind and unit."""
    kind, unit = series
    own = ScoreFilter(key, kind=kind, unit=unit)
    return replace(behind, score_filters=[*behind.score_filters[:-1], own])
