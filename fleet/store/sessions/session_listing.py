"""Listing sessions, with their current scores or to try an eval on."""

import math
from dataclasses import replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from fleet.core import limits
from fleet.core.clock import HOUR
from fleet.core.filters.fields import Filter
from fleet.core.paging import Page, PageRequest
from fleet.records.evaluations import Evaluation
from fleet.records.listings import ListedSession, NumberedPage, PagePosition, SessionState
from fleet.records.sessions import StoredSession
from fleet.store import filters
from fleet.store.database import Connection
from fleet.store.evals import evals, jobs
from fleet.store.feedback import values
from fleet.store.paging import latest_first, token_at
from fleet.store.scores import evaluations, scores, tallies
from fleet.store.scores.hourly import hours
from fleet.store.sessions import attributes, traces
from fleet.store.sessions.sessions import COLUMNS, SCORABLE
from fleet.store.tables import current_scores, sessions
from sandbox.sessions.model import json_bytes

type _Query = sa.Select[*tuple[Any, ...]]

_LISTED = sa.select(*COLUMNS, jobs.any_unfinished(sessions.c.id), traces.HAS_WAITING_SPANS)
_SCORABLE = (
    sa.select(*COLUMNS).where(SCORABLE).order_by(sessions.c.arrived_at.desc(), sessions.c.id.desc())
)
_ANY_SCORABLE = _SCORABLE.filter_by(organisation=sa.bindparam("organisation")).limit(
    sa.bindparam("most")
)
_FAULTS: dict[str | None, SessionState] = {
    "session_too_large": "too_large",
    "session_incomplete": "incomplete",
}


def _of_sessions(
    conn: Connection, organisation: str, wanted: Filter, *, for_a_page: bool = False
) -> list[sa.ColumnElement[bool]]:
    by_end = replace(wanted, latest_per_session=not wanted.any_evaluation, by_session_end=True)
    if not wanted.any_evaluation:
        return filters.conditions(conn, organisation, by_end, for_a_page=for_a_page)
    matching = sa.select(filters.subject_of(by_end).rows.c.session_row)
    return [sessions.c.id.in_(matching.where(*filters.completed(conn, organisation, by_end)))]


def count(conn: Connection, organisation: str, wanted: Filter) -> int:
    """Count what an aggregate with this filter would."""
    query = sa.select(sa.func.count()).select_from(filters.subject_of(wanted).rows)
    return conn.execute(query.where(*filters.completed(conn, organisation, wanted))).scalar_one()


def page(
    conn: Connection, organisation: str, wanted: Filter, request: PageRequest
) -> Page[ListedSession]:
    """Return one page of sessions, by their end and the latest first."""
    query = _LISTED.where(*_of_sessions(conn, organisation, wanted, for_a_page=True))
    query = latest_first(query, sessions.c.ended_at, sessions.c.id, request)
    listed = _listed(conn, organisation, query, wanted)
    return request.cut(((token_at(e.session.ended_at, e.session.id), e) for e in listed), _weight)


def numbered_page(
    conn: Connection, organisation: str, wanted: Filter, place: PagePosition
) -> NumberedPage:
    """Count the sessions that match, and return one page of them. Past the last is the last."""
    row, size = sessions.c.id, limits.GRID_ROWS
    where = _of_sessions(conn, organisation, wanted, for_a_page=not place.score)
    is_shown = sa.true() if place.newest is None else row <= place.newest
    matching, newest = _count_and_newest(conn, organisation, wanted)
    total = matching
    if place.newest is not None and (newest or 0) > place.newest:
        total -= conn.execute(sa.select(sa.func.count(row)).where(*where, ~is_shown)).scalar_one()
    number = max(1, min(place.page, math.ceil(total / size)))
    place = replace(place, page=number, newest=newest if place.newest is None else place.newest)
    # Only the numbers of the rows are sorted, so that the rest is read for one page alone.
    query = _in_order(conn, organisation, sa.select(row).where(*where, is_shown), place, wanted)
    rows = conn.scalars(query.offset((number - 1) * size).limit(size)).all()
    items = _listed(conn, organisation, _LISTED.where(row.in_(rows)), wanted)
    items.sort(key=lambda each: rows.index(each.session.id))
    counted = None
    if wanted.any_evaluation:
        every = replace(wanted, latest_per_session=False, by_session_end=True)
        counted = count(conn, organisation, every)
    return NumberedPage(items, place, total, matching - total, counted)


def _count_and_newest(
    conn: Connection, organisation: str, wanted: Filter
) -> tuple[int, int | None]:
    """Count the sessions that match, and return the row of the one that was stored last."""
    counting = sa.select(sa.func.count().label("size"), sa.func.max(sessions.c.id).label("newest"))
    hour = tallies.bucket_of(sessions.c.ended_at, HOUR).label("bucket")

    def queries(gap: Filter) -> list[Any]:
        where = filters.completed(conn, organisation, gap)
        return [counting.add_columns(hour).where(*where).group_by(hour)]

    found, by_end = None, replace(wanted, latest_per_session=True, by_session_end=True)
    # An index alone counts the sessions of a window, which is quicker than going by the hour.
    is_filtered = any(name not in ("since", "until") for name, _, _ in wanted.given())
    if (is_filtered or wanted.only_completed) and not wanted.any_evaluation:
        found = hours.remembered(conn, organisation, by_end, "grid", queries)
    if found is None:
        rest = _of_sessions(conn, organisation, wanted)
    else:
        rest = filters.conditions(conn, organisation, by_end, unevaluated=True)
    parts = [each for each in (*(found or ()), *conn.execute(counting.where(*rest))) if each.size]
    return sum(each.size for each in parts), max((each.newest for each in parts), default=None)


def _in_order(
    conn: Connection, organisation: str, query: _Query, place: PagePosition, wanted: Filter
) -> _Query:
    direction = sa.asc if place.rising else sa.desc
    if not place.score:
        return query.order_by(direction(sessions.c.ended_at), direction(sessions.c.id))
    latest = sessions.c.ended_at.desc(), sessions.c.id.desc()
    if values.is_key(conn, organisation, place.score):
        kind, value = values.kind_and_value(place.score, wanted.feedback_from)
        return query.order_by(kind.nulls_last(), direction(value), *latest)
    score = current_scores.alias("sorted_by")
    is_named = scores.named(score.c.key, place.score, evals.keys(conn, organisation))
    is_listed = sessions.c.completed_at.is_not(None)  # A row shows no scores before that.
    query = query.outerjoin_from(
        sessions, score, sa.and_(score.c.session_row == sessions.c.id, is_named, is_listed)
    )
    # Values of different kinds or units cannot be compared, so each sort stays together.
    by_value = score.c.kind.nulls_last(), score.c.unit, direction(score.c.value)
    return query.order_by(*by_value, *latest)


def _listed(
    conn: Connection, organisation: str, query: _Query, wanted: Filter
) -> list[ListedSession]:
    rows = conn.execute(query).all()
    scored = [row.evaluation_row for row in rows if row.evaluation_row]
    current = evaluations.load(conn, organisation, scored, current=True)
    listed = []
    indexed = attributes.current(conn, [row.id for row in rows])
    ids = [row.session_id for row in rows]
    said = values.by_session(conn, organisation, ids, wanted.feedback_from)
    for *columns, has_job, has_new_spans in rows:
        session = StoredSession(*columns)
        own = current.get(session.evaluation_row or 0)
        own = own if own and own.completed_at else None
        state = "running" if has_new_spans else _state(session, has_job, own)
        feedback = said.get(session.session_id, ())
        listed.append(ListedSession(session, state, own, indexed[session.id], feedback))
    return listed


def _weight(listed: ListedSession) -> int:
    own = len(json_bytes(listed.attributes)) + 300 * len(listed.feedback)
    return own + (listed.current.weight() if listed.current else 0)


def _state(session: StoredSession, has_job: bool, current: Evaluation | None) -> SessionState:
    if has_job or session.is_due:
        return "queued"
    if session.fault:
        return _FAULTS[session.fault]
    if session.is_open:
        return "running"
    return "scored" if current and current.runs else "not_scored"


def scorable(
    conn: Connection,
    organisation: str,
    wanted: Filter,
    most: int,
    arrived_after: datetime | None = None,
) -> list[StoredSession]:
    """Return sessions that an eval can be run on, the latest to arrive first."""
    if not (arrived_after or any(vars(wanted).values())):  # An author's every step asks this.
        rows = conn.execute(_ANY_SCORABLE, {"organisation": organisation, "most": most})
        return [StoredSession(*row) for row in rows]
    query = _SCORABLE.where(*_of_sessions(conn, organisation, wanted))
    if arrived_after:
        query = query.where(sessions.c.arrived_at >= arrived_after)
    return [StoredSession(*row) for row in conn.execute(query.limit(most))]
