"""Which sessions or evaluations match: the one filter, and its one translation to SQL."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from fleet.core.attributes import Pairs
from fleet.store import tables
from fleet.store.database import Connection
from fleet.store.evals import evals
from fleet.store.scores import scores
from fleet.store.sessions import attributes

ANY_EVAL = "*"
STATUSES = ("done", "error", "timeout")
# An outcome is the highest of its runs': none, timed out, failed, succeeded.
STATUS_BY_OUTCOME = ("done", "timeout", "error", "done", "error")
# Sessions are grouped by these columns under these names, and by an attribute under any other.
GROUP_COLUMNS = {"agent": "agent_id", "agent_id": "agent_id", "environment": "environment"}


@dataclass(frozen=True)
class ScoreFilter:
    """A score's name, and the inclusive bounds that it must lie within.

    With a `kind`, only results of that kind and of that `unit` match.
    """

    name: str
    low: float | None = None
    high: float | None = None
    kind: str = ""
    unit: str = ""


@dataclass(frozen=True)
class Subject:
    """What a filter is applied to: every evaluation, or each session with its current scores."""

    rows: sa.Table
    evaluation_row: sa.Column[int]
    session_and_revision: tuple[Any, Any]
    runs: sa.Table
    scores: sa.Table
    link: str  # the column by which `runs` and `scores` name one of `rows`

    def belongs(self, table: sa.Table) -> sa.ColumnElement[bool]:
        """Join `runs` or `scores` to the rows."""
        return table.c[self.link] == self.rows.c.id


HISTORY = Subject(
    tables.evaluations,
    tables.evaluations.c.id,
    (tables.evaluations.c.session_row, tables.evaluations.c.revision_row),
    tables.runs,
    tables.scores,
    "evaluation_row",
)
CURRENT = Subject(
    tables.sessions,
    tables.sessions.c.evaluation_row,
    (tables.sessions.c.id, attributes.CURRENT_REVISION),
    tables.current_runs,
    tables.current_scores,
    "session_row",
)


@dataclass(frozen=True)
class Filter:
    """Every field that is set must hold. In a list of names any one will do."""

    session_ids: Sequence[str] = ()
    agent_id: str = ""
    environments: Sequence[str] = ()
    status: str = ""
    since: datetime | None = None
    until: datetime | None = None
    score_filters: Sequence[ScoreFilter] = ()  # all of these
    failed: Sequence[str] = ()  # evals whose run failed or timed out
    not_passed: Sequence[str] = ()  # evals with a result that did not pass
    attributes: Pairs = ()  # Each name must have one of its values.
    latest_per_session: bool = False
    by_session_end: bool = False  # for the window and the timeline, in place of completion
    id_part: str = ""  # text within the session's id, in any case
    skipped: Sequence[str] = ()  # evals whose run was skipped, and is in scope and not unseen
    unseen: Sequence[str] = ()  # evals whose run needed something that was not recorded
    versions: Pairs = ()  # Each of these evals must have run in this version.
    lacks: Sequence[str] = ()  # The session has no value to be grouped by under any of these names.
    only_completed: bool = False  # as in an aggregate, which leaves out what is still being scored
    # A listing of sessions goes by their current scores, unless this lets any evaluation match.
    any_evaluation: bool = False

    @property
    def subject(self) -> Subject:
        """Return the tables that this filter is about."""
        return CURRENT if self.latest_per_session else HISTORY

    @property
    def outcomes(self) -> list[int]:
        """Return the outcomes that count as its `status`."""
        return [n for n, status in enumerate(STATUS_BY_OUTCOME) if status == self.status]

    @property
    def evals_by_standing(self) -> tuple[Sequence[str], ...]:
        """Return the lists of evals whose runs must have gone a certain way."""
        return self.failed, self.not_passed, self.skipped, self.unseen

    @property
    def tests_runs(self) -> bool:
        """Tell whether it asks anything of runs or their results."""
        return any((self.score_filters, self.versions, *self.evals_by_standing))

    @property
    def time(self) -> sa.Column[datetime]:
        """Return the column that the window applies to."""
        return self.subject.rows.c["ended_at" if self.by_session_end else "completed_at"]


def conditions(conn: Connection, organisation: str, wanted: Filter) -> list[Any]:
    """Translate a filter to conditions on the rows of its subject."""
    subject, column = wanted.subject, wanted.subject.rows.c
    found: list[Any] = [_owned(organisation, wanted)]
    if wanted.agent_id:
        found.append(column.agent_id == wanted.agent_id)
    if wanted.environments:
        found.append(column.environment.in_(wanted.environments))
    if wanted.status:
        found += [column.outcome.in_(wanted.outcomes), column.completed_at.is_not(None)]
    if wanted.since:
        found.append(wanted.time >= wanted.since)
    if wanted.until:
        found.append(wanted.time <= wanted.until)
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
    subject, found = wanted.subject, list[Any]()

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
    is_completed = wanted.subject.rows.c.completed_at.is_not(None)
    return [is_completed, *conditions(conn, organisation, wanted)]


def _owned(organisation: str, wanted: Filter) -> sa.ColumnElement[bool]:
    if not wanted.session_ids:
        return wanted.subject.rows.c.organisation == organisation
    # Naming the organisation only beside the ids lets both planners start from those sessions.
    named = tables.sessions.alias("named")
    rows = sa.select(named.c.id).where(
        named.c.organisation == organisation, named.c.session_id.in_(wanted.session_ids)
    )
    session_row: sa.Column[int] = wanted.subject.session_and_revision[0]
    return session_row.in_(rows)
