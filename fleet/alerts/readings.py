"""Measures a rule's window with the aggregate that dashboards use, so the two always agree."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from functools import partial

from authoring.verdicts.counts import Counts
from fleet.alerts import cause_links
from fleet.alerts.rules import Reading, Rule
from fleet.alerts.states import Verdict, Window, judge
from fleet.core.clock import HOUR
from fleet.core.filters.fields import Filter, ScoreFilter
from fleet.core.filters.syntax import key_and_category
from fleet.records.alerts import KindAndUnit
from fleet.results.links import Site
from fleet.store.alerts import windows
from fleet.store.database import Connection
from fleet.store.scores import aggregates


def read(
    conn: Connection, organisation: str, rule: Rule, moment: datetime, site: Site, was_firing: bool
) -> tuple[Reading, Verdict]:
    """Measure and judge the window that ends at this moment."""
    wanted = rule.window_until(moment)
    evals = windows.evals_behind(conn, organisation, rule.key)
    tried = scored_or_not(wanted, rule, evals)
    needed = needed_evals(rule, evals)
    names = sorted({rule.key}.union(*needed))
    sum_up = partial(aggregates.aggregate, conn, organisation, median=False, least_width=HOUR)
    found = sum_up(wanted, names)
    is_the_same = list(tried.given()) == list(wanted.given())
    of_tried = found if is_the_same else sum_up(tried, names)

    def runs_of(group: set[str]) -> Counts:
        return sum(
            (each.counts for each in of_tried.run_counts if each.eval_key in group), Counts()
        )

    least_seen = max(needed, key=lambda group: runs_of(group).unknown)
    runs = runs_of(least_seen)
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
        heard = sum(each.count for each in of_tried.score_stats if each.key == rule.key)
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
    tried = replace(tried, only_completed=True)
    if runs.unseen > runs.failed:
        reading.unscored_link = site.sessions(tried.narrowed(unseen=sorted(least_seen)))
    elif runs.failed:
        reading.unscored_link = site.sessions(tried.narrowed(failed=sorted(least_seen)))
    return reading, verdict


def needed_evals(rule: Rule, evals: set[str]) -> list[set[str]]:
    """Return the key's evals, and then each other eval whose causes choose the sessions.

    A run that failed has no findings, so the one that has failed most says whether a rule can see.
    """
    if rule.statistic == "failure_rate":
        return [evals]
    others = {key_and_category(name)[0] for name in rule.ended(None).causes} - evals
    return [evals, *({key} for key in sorted(others))]


def scored_or_not(wanted: Filter, rule: Rule, evals: Collection[str]) -> Filter:
    """Drop the filters that a session cannot pass once a needed eval has failed on it."""
    key = rule.key
    others = [
        each
        for each in wanted.score_filters
        if each.name != key and each.name.rpartition(".")[0] not in evals and each.name not in evals
    ]
    status = "" if wanted.status == "done" else wanted.status
    wanted = replace(wanted, score_filters=others, status=status)
    if rule.statistic == "failure_rate":  # It can only name other evals' causes.
        return wanted
    return replace(wanted, findings=(), causes=())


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
