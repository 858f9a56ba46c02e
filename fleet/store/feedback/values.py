"""Each session's one value of each name, in SQL, to stand beside its scores.

`fleet.records.feedback.consensus` states the rule. Bools come to an assertion and numbers to a
metric. Texts, a tie and a mixture of kinds have no number, and so are in no figure.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from fleet.core.filters.syntax import ScoreFilter
from fleet.records.evaluations import name_of
from fleet.records.feedback import FEEDBACK, KEY_PREFIX, Consensus
from fleet.store.database import Connection
from fleet.store.evals import evals
from fleet.store.feedback.feedback import consensus_by_session, from_callers
from fleet.store.snapshots import once_per_snapshot
from fleet.store.tables import feedback, runs, scores, sessions


def _text(constant: str) -> sa.ColumnClause[str]:
    return sa.literal_column(f"'{constant}'", sa.Text)


# These are said of the rows of one session and one name.
_OWN_KIND, _MEAN = sa.func.min(feedback.c.kind), sa.func.avg(feedback.c.number, type_=sa.Double)
_IS_BOOL, _LEAST = _OWN_KIND == _text("bool"), sa.func.min(feedback.c.number)
_KIND = sa.case((_IS_BOOL, _text("assertion")), else_=_text("metric"))
_VALUE = sa.case(
    (_LEAST == sa.func.max(feedback.c.number), _LEAST),  # A mean would add a rounding error.
    (_IS_BOOL, sa.func.round(_MEAN)),
    else_=_MEAN,
)
_HAS_VALUE = sa.and_(
    _OWN_KIND == sa.func.max(feedback.c.kind),
    (_OWN_KIND == _text("number")) | (_IS_BOOL & (_MEAN != 0.5)),
)
_KEY = _text(KEY_PREFIX) + feedback.c.name
_OWNER = sessions.alias("feedback_owner")
_OF_OWNER = sa.and_(
    feedback.c.organisation == _OWNER.c.organisation, feedback.c.session_id == _OWNER.c.session_id
)

_ORGANISATION = sa.bindparam("organisation", type_=sa.Text)
_FIRST_NAME = sa.select(sa.func.min(feedback.c.name).label("name")).where(
    feedback.c.organisation == _ORGANISATION
)
# It hops along the index from name to name, so the amount of feedback costs nothing.
_FROM_FIRST = _FIRST_NAME.cte("names", recursive=True)
_NAMES = _FROM_FIRST.union_all(
    sa.select(_FIRST_NAME.where(feedback.c.name > _FROM_FIRST.c.name).scalar_subquery()).where(
        _FROM_FIRST.c.name.is_not(None)
    )
)
# A score of an outside evaluator's has a run under its whole key.
_EVAL_KEYS = sa.union_all(
    sa.select(_text(FEEDBACK).label("key")), sa.select(_text(KEY_PREFIX) + _NAMES.c.name)
).subquery()
# PostgreSQL expects any key to have many runs, and would read every score to find those of a key
# that has none. Asking for the nearest key keeps it on the index.
_NEAREST = sa.select(sa.func.min(runs.c.eval_key)).where(
    runs.c.organisation == _ORGANISATION, runs.c.eval_key >= _EVAL_KEYS.c.key
)
_WITH_RUNS = sa.select(_EVAL_KEYS).where(_EVAL_KEYS.c.key == _NEAREST.scalar_subquery())
_TAKEN = (
    sa.select(scores.c.key, scores.c.origin)
    .where(runs.c.organisation == _ORGANISATION, runs.c.eval_key.in_(sa.bindparam("keys")))
    .where(scores.c.evaluation_row == runs.c.evaluation_row, scores.c.key.startswith(KEY_PREFIX))
    .distinct()
)


@once_per_snapshot
def has_any(conn: Connection, organisation: str) -> bool:
    """Tell whether an organisation has any feedback."""
    return conn.scalar(_FIRST_NAME, {"organisation": organisation}) is not None


@once_per_snapshot
def taken_keys(conn: Connection, organisation: str) -> frozenset[str]:
    """Return the keys that feedback cannot have, because an eval's stored results have them."""
    if not (keys := conn.scalars(_WITH_RUNS, {"organisation": organisation}).all()):
        return frozenset()
    rows = conn.execute(_TAKEN, {"organisation": organisation, "keys": keys}).all()
    hosted = evals.keys(conn, organisation)
    return frozenset(name_of(key, origin, hosted) for key, origin in rows)


def is_key(conn: Connection, organisation: str, key: str) -> bool:
    """Tell whether a key stands for feedback, which need not have come yet."""
    return key.startswith(KEY_PREFIX) and key not in taken_keys(conn, organisation)


def kinds_of(
    conn: Connection, organisation: str, key: str, callers: Sequence[str] = ()
) -> Counter[str]:
    """Count the latest feedback under a key, of these callers or of all, by its kind of value."""
    query = sa.select(feedback.c.kind).filter_by(organisation=organisation, name=_name_in(key))
    query = query.where(*from_callers(callers))
    return Counter(conn.scalars(query.order_by(feedback.c.id.desc()).limit(1000)))


def _name_in(key: str) -> str:
    return key.removeprefix(KEY_PREFIX)


def as_scores(
    link: sa.Label[int],
    session_row: sa.Column[int],
    where: Sequence[Any],
    callers: Sequence[str],
    taken: Collection[str] = (),
) -> sa.Subquery:
    """Select the values of the rows that match, with the columns of a table of scores."""
    series = _KEY.label("key"), _text(FEEDBACK).label("origin"), _KIND.label("kind")
    query = sa.select(link, *series, _text("").label("unit"), _VALUE.label("value"))
    query = query.where(*where, _OWNER.c.id == session_row, _OF_OWNER, *from_callers(callers))
    if taken:
        query = query.where(_KEY.not_in(taken))
    return query.group_by(link.element, feedback.c.name).having(_HAS_VALUE).subquery()


def _of_one(key: str, session_row: sa.Column[int], callers: Sequence[str]) -> sa.Select[Any]:
    """Select one session's value.

    Having no join, and the `+` on the name, keep both planners on the index that begins with the
    session, even before PostgreSQL has statistics of a large import.
    """
    owner = session_row.table
    session_id: Any = sessions.c.session_id
    if owner is not sessions:
        named = sa.select(_OWNER.c.session_id).where(_OWNER.c.id == session_row)
        session_id = named.correlate_except(_OWNER).scalar_subquery()
    own = feedback.c.organisation == owner.c.organisation, feedback.c.session_id == session_id
    query = sa.select(_VALUE).where(*own, feedback.c.name + "" == _name_in(key))
    query = query.where(*from_callers(callers)).group_by(feedback.c.name)
    return query.having(_HAS_VALUE).correlate_except(feedback)


def matches(wanted: ScoreFilter, session_row: sa.Column[int], callers: Sequence[str]) -> sa.Exists:
    """Match the sessions whose value lies within a range."""
    query = _of_one(wanted.name, session_row, callers)
    if wanted.low is not None:
        query = query.having(_VALUE >= wanted.low)
    if wanted.high is not None:
        query = query.having(_VALUE <= wanted.high)
    if wanted.kind:
        query = query.having(sa.false() if wanted.unit else _KIND == wanted.kind)
    return query.exists()


def kind_and_value(key: str, callers: Sequence[str]) -> tuple[Any, Any]:
    """Select what a row of `sessions` is sorted by."""
    value = _of_one(key, sessions.c.id, callers)
    return value.with_only_columns(_KIND).scalar_subquery(), value.scalar_subquery()


def by_session(
    conn: Connection, organisation: str, session_ids: Collection[str], callers: Sequence[str]
) -> Mapping[str, list[Consensus]]:
    """Return what these sessions' feedback comes to, for a listing."""
    found = consensus_by_session(conn, organisation, session_ids, callers)
    taken = taken_keys(conn, organisation) if found else ()
    return {
        session_id: [replace(each, has_key=KEY_PREFIX + each.name not in taken) for each in own]
        for session_id, own in found.items()
    }
