"""Reads an eval's current verdicts beside feedback.

The sessions are added up in SQL, and only those that have feedback are read one by one.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import sqlalchemy as sa

from authoring.verdicts.agreement.evidence import Evidence, GroupKey, Known
from authoring.verdicts.counts import Counts, Standing, standing
from fleet.core.clock import HOUR
from fleet.core.filters.fields import Filter
from fleet.records.evaluations import key_and_origin
from fleet.records.jobs import EVALUATOR
from fleet.records.sessions import StoredSession
from fleet.store import filters
from fleet.store.column_types import Text
from fleet.store.database import Connection
from fleet.store.evals import evals
from fleet.store.feedback.feedback import OF_SESSION, from_callers, value_of
from fleet.store.scores import tallies
from fleet.store.scores.hourly import hours
from fleet.store.scores.unknown_names import not_known, unknown_attributes
from fleet.store.sessions.sessions import COLUMNS, SCORABLE
from fleet.store.tables import current_runs, evaluations, feedback, runs, sessions
from sandbox.runs.run import Result

_FLAGGED, _PASSED = sa.literal_column("1", sa.Integer), sa.literal_column("0", sa.Integer)

type _Version = tuple[str, str]  # the key and the version of an eval that drew sessions for review


def verdict_of_current() -> sa.ColumnElement[int]:
    """Select 1 if a row of `current_runs` flags its session, 0 if it passes it, or else NULL."""
    own = runs.alias()
    passed = sa.select(_verdict(own)).where(own.c.id == current_runs.c.run_row)
    return sa.case(
        (current_runs.c.not_passed, _FLAGGED),
        (current_runs.c.status == "succeeded", passed.correlate(current_runs).scalar_subquery()),
    )


def _verdict(run: sa.FromClause) -> sa.ColumnElement[int]:
    # Results are compact JSON, in whose texts every quotation mark has a backslash before it.
    says_passed = sa.type_coerce(run.c.results, Text).contains('"bool_value":true', autoescape=True)
    return sa.case((run.c.not_passed, _FLAGGED), (says_passed, _PASSED))


def _verdict_by(eval_key: str, version: str) -> sa.ColumnElement[int]:
    """Select the verdict of a hosted version's last run on a session that it could score."""
    run, evaluation = runs.alias(), evaluations.alias()

    def is_own(table: sa.FromClause) -> sa.ColumnElement[bool]:
        column = table.c
        named = column.eval_key == eval_key, column.eval_version == version
        return sa.and_(*named, column.origin == "managed", column.status == "succeeded")

    last = (
        sa.select(_verdict(run))
        .join_from(evaluation, run, run.c.evaluation_row == evaluation.c.id)
        .where(evaluation.c.session_row == sessions.c.id, is_own(run))
        .order_by(evaluation.c.id.desc())
        .limit(1)
    )
    return sa.case(
        (is_own(current_runs), verdict_of_current()),
        (current_runs.c.status == "succeeded", last.correlate(sessions).scalar_subquery()),
    )


def _evaluator_failed() -> sa.Exists:
    """Match the sessions on which an outside evaluator failed, which it does under its own name."""
    run = current_runs.alias()
    named = run.c.eval_key == EVALUATOR, run.c.origin == "customer"
    has_failed = run.c.status.in_(("failed", "timed_out"))
    return sa.exists().where(run.c.session_row == sessions.c.id, *named, has_failed)


class _Reading(NamedTuple):
    """Holds the parts of the queries about one eval and one name of feedback."""

    eval_key: str
    origin: str
    wanted: Filter
    matching: list[Any]  # the conditions on the sessions
    counted: list[Any]  # the conditions on the feedback
    with_run: sa.Join
    facts: list[Any]
    versions: list[_Version]


def _reading(conn: Connection, organisation: str, key: str, name: str, wanted: Filter) -> _Reading:
    eval_key, origin = key_and_origin(key, evals.keys(conn, organisation))
    wanted = replace(wanted, latest_per_session=True, by_session_end=True)
    matching = filters.conditions(conn, organisation, wanted)
    with_run = sessions.outerjoin(
        current_runs,
        sa.and_(
            current_runs.c.session_row == sessions.c.id,
            current_runs.c.eval_key == eval_key,
            current_runs.c.origin == origin,
        ),
    )
    counted = [feedback.c.organisation == organisation, feedback.c.name == name]
    counted += from_callers(wanted.feedback_from)
    drawn = sa.select(*feedback.c["drawn_eval_key", "drawn_eval_version"]).distinct()
    drawn = drawn.join_from(feedback, sessions, OF_SESSION)
    drawn = drawn.where(*counted, *matching, feedback.c.drawn_eval_key.is_not(None))
    versions: list[_Version] = sorted(map(tuple, conn.execute(drawn)))
    facts = [
        *current_runs.c["status", "skipped_as", "eval_version"],
        verdict_of_current().label("verdict"),
        *(_verdict_by(*version).label(f"by_{n}") for n, version in enumerate(versions)),
    ]
    if origin == "customer":
        facts.append(_evaluator_failed().label("evaluator_failed"))
    return _Reading(eval_key, origin, wanted, matching, counted, with_run, facts, versions)


def evidence(conn: Connection, organisation: str, key: str, name: str, wanted: Filter) -> Evidence:
    """Count the matching sessions in their groups, and list those with feedback of this name."""
    reading = _reading(conn, organisation, key, name, wanted)
    eval_key, origin, wanted, matching, counted, with_run, facts, versions = reading
    found = Evidence()
    each = sa.select(*facts).select_from(with_run)
    sizes = _sizes(conn, organisation, wanted, each, (eval_key, origin, versions))
    # An outside evaluator's runs have no version.
    is_the_evaluators = origin == "customer" and any(row.eval_version == "" for row in sizes)
    for row in sizes:
        if not (how := _standing(row, is_the_evaluators)):
            found.not_run += row.size
            continue
        found.counts += Counts.of(how, row.size)
        if group := _group(row, versions):
            found.sizes[group] += row.size
            found.versions.add(row.eval_version)

    said = "session_id kind number text drawn_eval_key drawn_eval_version drawn_flagged".split()
    query = sa.select(*feedback.c[*said], *facts, runs.c.results).select_from(
        with_run.join(feedback, OF_SESSION).outerjoin(runs, runs.c.id == current_runs.c.run_row)
    )
    by_session = defaultdict[str, list[Any]](list)
    for row in conn.execute(query.where(*counted, *matching).order_by(feedback.c.id)):
        by_session[row.session_id].append(row)
    for rows in by_session.values():
        _add_known(found, rows, _standing(rows[0], is_the_evaluators), versions)
    return found


def drawing_evals(conn: Connection, organisation: str, name: str) -> list[str]:
    """Return the keys of the evals for which sessions were drawn to get this feedback."""
    key = feedback.c.drawn_eval_key
    query = sa.select(key).filter_by(organisation=organisation, name=name).where(key.is_not(None))
    return sorted(conn.scalars(query.distinct()))


def scorable_groups(
    conn: Connection, organisation: str, key: str, name: str, wanted: Filter
) -> Iterator[tuple[int, str, GroupKey | None]]:
    """Give the row, the id and the group of every matching session that an eval can be run on."""
    reading = _reading(conn, organisation, key, name, wanted)
    query = sa.select(*sessions.c["id", "session_id"], *reading.facts).select_from(reading.with_run)
    for row in conn.execute(query.where(SCORABLE, *reading.matching)):
        yield row.id, row.session_id, _group(row, reading.versions)


def scorable_at(conn: Connection, rows: Collection[int]) -> list[StoredSession]:
    """Return the sessions in these rows, in the order in which they were first stored."""
    query = sa.select(*COLUMNS).where(sessions.c.id.in_(rows)).order_by(sessions.c.id)
    return [StoredSession(*row) for row in conn.execute(query)]


def _sizes(
    conn: Connection, organisation: str, wanted: Filter, facts: sa.Select[Any], asked: object
) -> list[Any]:
    """Count the matching sessions that have the same facts. One kind may come in many rows."""

    def counting(where: list[Any]) -> sa.Select[*tuple[Any, ...]]:
        hour = tallies.bucket_of(sessions.c.ended_at, HOUR).label("bucket")
        each = facts.add_columns(hour).where(*where).subquery()
        *columns, bucket = each.c
        return sa.select(*columns, sa.func.count().label("size"), bucket).group_by(*each.c)

    def queries(gap: Filter) -> list[Any]:
        return [counting(filters.completed(conn, organisation, gap))]

    found = hours.remembered(conn, organisation, wanted, ("agreement", asked), queries)
    rest = filters.conditions(conn, organisation, wanted, unevaluated=found is not None)
    return [*(found or ()), *conn.execute(counting(rest))]


def _standing(row: Any, is_the_evaluators: bool) -> Standing | None:
    if row.status is None:
        return "failed" if is_the_evaluators and row.evaluator_failed else None
    return row.skipped_as or standing(row.status, None, False)


def _group(row: Any, versions: Sequence[_Version]) -> GroupKey | None:
    if row.status != "succeeded":
        return None
    verdicts = row.verdict, *(getattr(row, f"by_{n}") for n in range(len(versions)))
    current, *earlier = (None if each is None else bool(each) for each in verdicts)
    return GroupKey(current, tuple(earlier))


def _add_known(
    found: Evidence, rows: list[Any], how: Standing | None, versions: Sequence[_Version]
) -> None:
    """Add one session. It keeps the verdict by which it was drawn, whatever late events did."""
    first = rows[0]
    drawn = {
        (row.drawn_eval_key, row.drawn_eval_version): row.drawn_flagged
        for row in rows
        if row.drawn_eval_key
    }
    if group := _group(first, versions):
        found.sizes[group] -= 1
        earlier = (drawn.get(v, own) for v, own in zip(versions, group.earlier, strict=True))
        group = GroupKey(group.flagged, tuple(earlier))
        found.sizes[group] += 1
    lead = Result(**first.results[0]) if first.results else None
    values = [value_of(row) for row in rows]
    found.known.append(Known(first.session_id, values, how, group, lead, not drawn))


def feedback_names(conn: Connection, organisation: str) -> list[str]:
    """Return some of the names under which an organisation has feedback."""
    query = sa.select(feedback.c.name).filter_by(organisation=organisation).distinct()
    return list(conn.scalars(query.limit(1000)))


def why_nothing_is_known(
    conn: Connection, organisation: str, name: str, among: Filter
) -> list[str]:
    """Name the attributes and the feedback that were asked for, if the organisation lacks them."""
    found = list(unknown_attributes(conn, organisation, dict(among.attributes)))
    if name not in (names := feedback_names(conn, organisation)):
        found.append(not_known("no feedback is called", name, names))
    return found
