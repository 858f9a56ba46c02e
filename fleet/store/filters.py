"""Translates a filter to SQL."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from fleet.core.filters.fields import ANY_EVAL, GROUP_COLUMNS, Filter
from fleet.core.filters.syntax import key_and_category
from fleet.core.traits import FIELD_OF
from fleet.records.evaluations import STATUS_BY_OUTCOME
from fleet.store import tables
from fleet.store.database import Connection
from fleet.store.evals import evals
from fleet.store.feedback import values
from fleet.store.scores import scores
from fleet.store.sessions import attributes, masking
from fleet.store.snapshots import once_per_snapshot
from sandbox.limits import IDENTIFIER_BYTES
from sandbox.sessions.views.traits import Trait


@dataclass(frozen=True, eq=False)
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
_CAUSES = tables.current_causes.alias("looked_up")
_MOST_LOOKED_UP = 20_000  # A value that more revisions have is not worth counting to the end.
_FEW = 1000  # It costs next to nothing to read so many sessions.


def subject_of(wanted: Filter) -> Subject:
    """Return the tables that a filter is about."""
    return CURRENT if wanted.latest_per_session else HISTORY


def time_of(wanted: Filter) -> sa.Column[datetime]:
    """Return the column that a filter's window applies to."""
    return subject_of(wanted).rows.c["ended_at" if wanted.by_session_end else "completed_at"]


def outcomes_of(wanted: Filter) -> list[int]:
    """Return the outcomes that count as a filter's `status`."""
    return [n for n, status in enumerate(STATUS_BY_OUTCOME) if status == wanted.status]


def conditions(
    conn: Connection,
    organisation: str,
    wanted: Filter,
    *,
    owner: sa.Column[str] | None = None,
    past_attributes: bool = False,
    for_a_page: bool = False,
    unevaluated: bool = False,
) -> list[Any]:
    """Translate a filter to conditions on the rows of its subject.

    A query that lists another table gives that table's column of organisations as `owner`, so that
    its own index is used. With `past_attributes`, an attribute matches if the session ever had it.
    A query `for_a_page` goes by time and stops early, so it looks up only a cause that is rare.
    With `unevaluated`, only the rows without a finished job match, which no roll-up holds.
    """
    subject = subject_of(wanted)
    found, (session_row, revision_row) = [], subject.session_and_revision
    choices, of_causes = list[attributes.Choice](), list[Any]()
    part: Filter | None = wanted
    while part:
        part = masking.in_every_form(conn, organisation, part)
        own = replace(part, latest_per_session=wanted.latest_per_session)
        own = replace(own, feedback_from=wanted.feedback_from)
        found += _outside_the_index(conn, organisation, own)
        choices += attributes.choices_in(part.attributes)
        choices += [(t, values) for t, name in FIELD_OF.items() if (values := getattr(part, name))]
        of_causes += _on_causes(_CAUSES, part) if subject is CURRENT else []
        part = part.also
    for choice in choices:
        is_past = past_attributes and not isinstance(choice[0], Trait)
        revision = None if is_past else revision_row
        found.append(attributes.holds(organisation, choice, session_row, revision))
    among = [subject.rows.c.completed_at.is_(None)] if unevaluated else []
    found += among
    # Naming the organisation only beside a few sessions lets both planners start from those.
    if wanted.session_ids:
        return found
    lookups = [_by_choice(organisation, choice) for choice in choices]
    most = _FEW if for_a_page else _MOST_LOOKED_UP
    lookups += [_by_cause(organisation, test, most) for test in of_causes]
    rare = _with_a_rare_value(conn, organisation, wanted, lookups, among) if lookups else None
    owner = subject.rows.c.organisation if owner is None else owner
    return [owner == organisation if rare is None else rare, *found]


class _Lookup(NamedTuple):
    """Selects from an index the rows of some sessions, among which are all that match."""

    sessions: sa.Select[Any]
    entries: sa.Select[Any]  # those of the index that this has to read
    most: int


def _by_choice(organisation: str, choice: attributes.Choice) -> _Lookup:
    found = attributes.sessions_with(organisation, choice)
    return _Lookup(found, found, _MOST_LOOKED_UP)


def _by_cause(organisation: str, test: Any, most: int) -> _Lookup:
    entries = sa.select(_CAUSES.c.session_row).where(test)  # These are of every organisation.
    owner = sa.select(_NAMED.c.organisation).where(_NAMED.c.id == _CAUSES.c.session_row)
    return _Lookup(entries.where(owner.scalar_subquery() == organisation), entries, most)


def _with_a_rare_value(
    conn: Connection, organisation: str, wanted: Filter, lookups: list[_Lookup], among: list[Any]
) -> sa.ColumnElement[bool] | None:
    """Match the sessions of the smallest lookup, if the window holds far more than those.

    Neither planner can tell `user_id=u7` from `tier=free`, so both sides are counted, each only as
    far as is needed to see which is smaller.
    """

    def count(query: sa.Select[Any], most: int) -> int:
        counting = sa.select(sa.func.count()).select_from(query.limit(most).subquery())
        return conn.execute(counting).scalar_one()

    subject = subject_of(wanted)
    window = sa.select(time_of(wanted)).where(subject.rows.c.organisation == organisation)
    window = window.where(*_in_window(wanted), *among).order_by(time_of(wanted))
    is_small = (size := count(window, _FEW)) < _FEW
    fewest, rarest = size // 2 + 1 if is_small else _MOST_LOOKED_UP, None
    for lookup in lookups:
        most = min(fewest, lookup.most)
        if (number := count(lookup.entries, most)) < most:
            fewest, rarest = number, lookup.sessions
    if rarest is None or (2 * fewest > size and count(window, 2 * fewest) < 2 * fewest):
        return None
    session_row: sa.Column[int] = subject.session_and_revision[0]
    if conn.dialect.name == "sqlite":
        return session_row.in_(rarest)
    # PostgreSQL makes an array first, while it might answer an IN by reading every session.
    return session_row == sa.any_(sa.func.array(rarest.scalar_subquery()))


def _in_window(wanted: Filter) -> list[Any]:
    since = [time_of(wanted) >= wanted.since] if wanted.since else []
    return [*since, time_of(wanted) <= wanted.until] if wanted.until else since


def _outside_the_index(conn: Connection, organisation: str, wanted: Filter) -> list[Any]:
    """Translate the fields that do not ask for the value of an attribute or a trait."""
    subject, column = subject_of(wanted), subject_of(wanted).rows.c
    found = _in_window(wanted)
    if wanted.session_ids:
        is_named = _NAMED.c.session_id.in_(wanted.session_ids)
        rows = sa.select(_NAMED.c.id).where(_NAMED.c.organisation == organisation, is_named)
        found.append(subject.session_and_revision[0].in_(rows))
    if wanted.agent_ids:
        found.append(column.agent_id.in_(wanted.agent_ids))
    if wanted.environments:
        found.append(column.environment.in_(wanted.environments))
    if wanted.status:
        found += [column.outcome.in_(outcomes_of(wanted)), column.completed_at.is_not(None)]
    of_feedback = [f for f in wanted.score_filters if values.is_key(conn, organisation, f.name)]
    session_row = subject.session_and_revision[0]
    found += [values.matches(each, session_row, wanted.feedback_from) for each in of_feedback]
    # The figures of feedback take in sessions that no eval has scored, and so do their links.
    if wanted.only_completed and not of_feedback:
        found.append(column.completed_at.is_not(None))
    if wanted.id_part:
        found.append(_id_holds(subject, wanted.id_part))
    for name in wanted.lacks:
        value = group_value(subject, name)
        found.append(value == "" if name in GROUP_COLUMNS else value.is_(None))
    if wanted.tests_runs:
        of_evals = [each for each in wanted.score_filters if each not in of_feedback]
        found += _on_runs(replace(wanted, score_filters=of_evals), evals.keys(conn, organisation))
    return found


def group_value(subject: Subject, name: str) -> sa.ColumnElement[str]:
    """Select what a row is grouped by under this name. A missing attribute is NULL.

    A trait needs `group_join` too.
    """
    if isinstance(name, Trait):
        return attributes.MEMBER.c.value
    if name in GROUP_COLUMNS:
        return subject.rows.c[GROUP_COLUMNS[name]]
    return attributes.value_of(name, *subject.session_and_revision)


def group_join(subject: Subject, name: str) -> list[Any]:
    """Return the conditions that repeat a row for each of its groups. Only a trait has any."""
    if not isinstance(name, Trait):
        return []
    return attributes.membership(name, *subject.session_and_revision)


def _id_holds(subject: Subject, part: str) -> sa.ColumnElement[bool]:
    holds = tables.sessions.c.session_id.icontains(part, autoescape=True)
    if not part.isascii():  # SQLite knows the cases of no other letters, nor may PostgreSQL.
        letters = part[: IDENTIFIER_BYTES + 1]  # No id holds as many.
        holds = tables.sessions.c.session_id.regexp_match("".join(map(_in_any_case, letters)))
    if subject is CURRENT:
        return holds
    own = tables.sessions.c.id == subject.session_and_revision[0]
    return sa.exists().where(own, holds).correlate_except(tables.sessions)


def _in_any_case(letter: str) -> str:
    """Return a regular expression that both databases read alike."""
    cases = {each for each in (letter, letter.lower(), letter.upper()) if len(each) == 1}
    return f"(?:{'|'.join(map(re.escape, sorted(cases)))})"


def _on_causes(table: sa.FromClause, wanted: Filter) -> list[Any]:
    """Return the conditions, each of which one of a session's causes must meet."""
    cause = table.c
    found: list[Any] = [cause.category.in_(wanted.findings)] if wanted.findings else []
    if wanted.causes:
        pairs = map(key_and_category, wanted.causes)
        either = ((cause.eval_key == key) & (cause.category == own) for key, own in pairs)
        found.append(sa.or_(*either))
    return found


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
    found += [has(subject.causes, test) for test in _on_causes(subject.causes, wanted)]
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
    return list(_completed(conn, organisation, wanted))


@once_per_snapshot
def _completed(conn: Connection, organisation: str, wanted: Filter) -> tuple[Any, ...]:
    is_completed = subject_of(wanted).rows.c.completed_at.is_not(None)
    return is_completed, *conditions(conn, organisation, wanted)
