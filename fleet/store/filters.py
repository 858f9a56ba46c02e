"""Translates a filter to SQL."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from fleet.core.filters.fields import ANY_EVAL, GROUP_COLUMNS, Filter
from fleet.core.filters.syntax import key_and_category
from fleet.records.evaluations import STATUS_BY_OUTCOME
from fleet.store import tables
from fleet.store.database import Connection
from fleet.store.evals import evals
from fleet.store.scores import scores
from fleet.store.sessions import attributes


@dataclass(frozen=True)
class Subject:
    """What a filter is applied to: every evaluation, or each session with its current scores."""

    rows: sa.Table
    evaluation_row: sa.Column[int]
    session_and_revision: tuple[Any, Any]
    runs: sa.Table
    scores: sa.Table
    causes: sa.Table
    link: str  # the column by which those three name one of `rows`

    def belongs(self, table: sa.Table) -> sa.ColumnElement[bool]:
        """Join `runs`, `scores` or `causes` to the rows."""
        return table.c[self.link] == self.rows.c.id


HISTORY = Subject(
    tables.evaluations,
    tables.evaluations.c.id,
    (tables.evaluations.c.session_row, tables.evaluations.c.revision_row),
    tables.runs,
    tables.scores,
    tables.causes,
    "evaluation_row",
)
CURRENT = Subject(
    tables.sessions,
    tables.sessions.c.evaluation_row,
    (tables.sessions.c.id, attributes.CURRENT_REVISION),
    tables.current_runs,
    tables.current_scores,
    tables.current_causes,
    "session_row",
)
_NAMED = tables.sessions.alias("named")


def subject_of(wanted: Filter) -> Subject:
    """Return the tables that a filter is about."""
    return CURRENT if wanted.latest_per_session else HISTORY


def time_of(wanted: Filter) -> sa.Column[datetime]:
    """Return the column that a filter's window applies to."""
    return subject_of(wanted).rows.c["ended_at" if wanted.by_session_end else "completed_at"]


def outcomes_of(wanted: Filter) -> list[int]:
    """Return the outcomes that count as a filter's `status`."""
    return [n for n, status in enumerate(STATUS_BY_OUTCOME) if status == wanted.status]


def conditions(conn: Connection, organisation: str, wanted: Filter) -> list[Any]:
    """Translate a filter to conditions on the rows of its subject."""
    subject, column = subject_of(wanted), subject_of(wanted).rows.c
    found: list[Any] = [_owned(organisation, wanted)]
    if wanted.agent_ids:
        found.append(column.agent_id.in_(wanted.agent_ids))
    if wanted.environments:
        found.append(column.environment.in_(wanted.environments))
    if wanted.status:
        found += [column.outcome.in_(outcomes_of(wanted)), column.completed_at.is_not(None)]
    if wanted.since:
        found.append(time_of(wanted) >= wanted.since)
    if wanted.until:
        found.append(time_of(wanted) <= wanted.until)
    if wanted.only_completed:
        found.append(column.completed_at.is_not(None))
    if wanted.id_part:
        found.append(_id_holds(subject, wanted.id_part))
    found += attributes.matching(wanted.attributes, *subject.session_and_revision)
    for name in wanted.lacks:
        value = group_value(subject, name)
        found.append(value == "" if name in GROUP_COLUMNS else value.is_(None))
    if wanted.tests_runs:
        found += _on_runs(wanted, evals.keys(conn, organisation))
    if wanted.also:
        also = replace(wanted.also, latest_per_session=wanted.latest_per_session)
        found += conditions(conn, organisation, also)
    return found


def group_value(subject: Subject, name: str) -> sa.ColumnElement[str]:
    """Select what a row is grouped by under this name. A missing attribute is NULL."""
    if name in GROUP_COLUMNS:
        return subject.rows.c[GROUP_COLUMNS[name]]
    return attributes.value_of(name, *subject.session_and_revision)


def _id_holds(subject: Subject, part: str) -> sa.ColumnElement[bool]:
    holds = tables.sessions.c.session_id.icontains(part, autoescape=True)
    if subject is CURRENT:
        return holds
    own = tables.sessions.c.id == subject.session_and_revision[0]
    return sa.exists().where(own, holds).correlate_except(tables.sessions)


def _on_runs(wanted: Filter, hosted: Collection[str]) -> list[Any]:
    subject, found = subject_of(wanted), list[Any]()

    def has(table: sa.Table, *tests: Any) -> sa.Exists:
        return sa.exists().where(subject.belongs(table), *tests).correlate_except(table)

    def of_eval(name: str) -> sa.ColumnElement[bool]:
        return scores.named(run.eval_key, name, hosted)

    score, run = subject.scores.c, subject.runs.c
    # An alert on `eval_key.result_key` links to the failed runs of the eval behind that result.
    failed = [key if (key := name.partition(".")[0]) in hosted else name for name in wanted.failed]
    for each in wanted.score_filters:
        tests = [scores.named(score.key, each.name, hosted)]
        if each.low is not None:
            tests.append(score.value >= each.low)
        if each.high is not None:
            tests.append(score.value <= each.high)
        if each.kind:
            tests += [score.kind == each.kind, score.unit == each.unit]
        found.append(has(subject.scores, *tests))
    for name, version in wanted.versions:
        found.append(has(subject.runs, of_eval(name), run.eval_version == version))
    cause = subject.causes.c
    if wanted.findings:
        found.append(has(subject.causes, cause.category.in_(wanted.findings)))
    if wanted.causes:
        pairs = map(key_and_category, wanted.causes)
        either = ((cause.eval_key == key) & (cause.category == own) for key, own in pairs)
        found.append(has(subject.causes, sa.or_(*either)))
    for names, test in (
        (failed, run.status.in_(("failed", "timed_out"))),
        (wanted.not_passed, run.not_passed),
        (wanted.skipped, (run.status == "skipped") & (run.skipped_as == "")),
        (wanted.unseen, run.skipped_as == "unseen"),
    ):
        if ANY_EVAL in names:
            found.append(has(subject.runs, test))
        elif names:
            found.append(has(subject.runs, test, sa.or_(*map(of_eval, names))))
    return found


def completed(conn: Connection, organisation: str, wanted: Filter) -> list[Any]:
    """Return the same, for only the rows that have a finished job."""
    is_completed = subject_of(wanted).rows.c.completed_at.is_not(None)
    return [is_completed, *conditions(conn, organisation, wanted)]


def _owned(organisation: str, wanted: Filter) -> sa.ColumnElement[bool]:
    if not wanted.session_ids:
        return subject_of(wanted).rows.c.organisation == organisation
    # Naming the organisation only beside the ids lets both planners start from those sessions.
    rows = sa.select(_NAMED.c.id).where(
        _NAMED.c.organisation == organisation, _NAMED.c.session_id.in_(wanted.session_ids)
    )
    session_row: sa.Column[int] = subject_of(wanted).session_and_revision[0]
    return session_row.in_(rows)
