"""The names that an organisation's sessions and results go by, for filters to be picked from."""

import sqlalchemy as sa

from fleet.core import limits
from fleet.core.filters.syntax import cause_name
from fleet.records.evaluations import key_and_origin, name_of
from fleet.records.listings import Choices, Series
from fleet.store import tables
from fleet.store.database import Connection
from fleet.store.evals import evals
from fleet.store.evals.worker_registrations import declared_kind
from fleet.store.feedback import values as feedback
from fleet.store.scores import scores
from fleet.store.sessions import attributes
from fleet.store.tables import current_causes, current_runs, current_scores, sessions
from sandbox.sessions.views.traits import Trait


def survey(conn: Connection, organisation: str) -> Choices:
    """Look at the latest sessions, so that the cost does not grow with the organisation."""
    latest, hosted = _latest(organisation), evals.keys(conn, organisation)

    def distinct(query: sa.Select[*tuple[str, ...]]) -> list[sa.Row[*tuple[str, ...]]]:
        return list(conn.execute(query.distinct().limit(limits.CHOICES)))

    places = distinct(sa.select(latest.c.agent_id, latest.c.environment))
    run, score, rows = current_runs.c, current_scores.c, sa.select(latest.c.id)
    runs = distinct(sa.select(run.eval_key, run.origin).where(run.session_row.in_(rows)))
    results = distinct(
        sa.select(*score["key", "origin", "kind", "unit"]).where(score.session_row.in_(rows))
    )
    series = {Series(name_of(r.key, r.origin, hosted), r.kind, r.unit) for r in results}
    if feedback.has_any(conn, organisation):
        link, taken = sessions.c.id.label("row"), feedback.taken_keys(conn, organisation)
        said = feedback.as_scores(link, sessions.c.id, [sessions.c.id.in_(rows)], (), taken)
        series |= {Series(*row) for row in distinct(sa.select(*said.c["key", "kind", "unit"]))}
    scored = {each.key for each in series}
    series |= {each for each in _declared(conn, organisation) if each.key not in scored}
    cause = current_causes.c
    counted = sa.select(cause.eval_key, cause.category).where(cause.session_row.in_(rows))
    commonest = counted.group_by(cause.eval_key, cause.category).order_by(sa.func.count().desc())
    causes = conn.execute(commonest.limit(limits.CHOICES)).all()
    return Choices(
        has_sessions=bool(places),
        agents=sorted({row.agent_id for row in places} - {""}),
        environments=sorted({row.environment for row in places} - {""}),
        attributes=attribute_names(conn, organisation),
        evals=sorted(hosted | {name_of(row.eval_key, row.origin, hosted) for row in runs}),
        series=sorted(series),
        models=values(conn, organisation, Trait.MODEL),
        tools=values(conn, organisation, Trait.TOOL),
        outcomes=values(conn, organisation, Trait.OUTCOME),
        causes=sorted(cause_name(*row) for row in causes),
        categories=sorted({row.category for row in causes}),
    )


def _declared(conn: Connection, organisation: str) -> list[Series]:
    """Return what the live evals will give. A metric's unit is not known until it has run."""
    version = tables.eval_versions.c
    query = sa.select(version.key, version.result).where(version.result != "metric")
    rows = conn.execute(query.filter_by(organisation=organisation, enabled=True))
    return [Series(key, kind, "") for key, kind in rows]


def attribute_names(conn: Connection, organisation: str) -> list[str]:
    """Return, sorted, the names of the attributes that the latest sessions have."""
    query = sa.select(tables.attributes.c.name).where(*_recent_attributes(organisation))
    query = query.where(attributes.IS_ATTRIBUTE)
    return sorted(conn.scalars(query.distinct().limit(limits.CHOICES)))


def values(conn: Connection, organisation: str, name: str) -> list[str]:
    """Return, sorted, the values that an attribute or a trait has in the latest sessions."""
    column = tables.attributes.c
    query = sa.select(column.value).where(*_recent_attributes(organisation))
    query = query.filter_by(is_trait=isinstance(name, Trait), name=str(name))
    return sorted(conn.scalars(query.distinct().limit(limits.CHOICES)))


def _latest(organisation: str) -> sa.Subquery:
    revision = attributes.CURRENT_REVISION.label("revision")
    query = sa.select(*sessions.c["id", "agent_id", "environment"], revision)
    query = query.filter_by(organisation=organisation)
    query = query.order_by(sessions.c.ended_at.desc(), sessions.c.id.desc())
    return query.limit(limits.SURVEYED_SESSIONS).subquery()


def _recent_attributes(organisation: str) -> list[sa.ColumnElement[bool]]:
    column, latest = tables.attributes.c, _latest(organisation)
    return [column.session_row == latest.c.id, column.revision_row == latest.c.revision]


def has_key(conn: Connection, organisation: str, name: str) -> bool:
    """Tell whether any run, score or feedback goes by this name, or a worker registered it."""
    if feedback.is_key(conn, organisation, name) and feedback.kinds_of(conn, organisation, name):
        return True
    hosted, runs = evals.keys(conn, organisation), tables.runs.c
    key, origin = key_and_origin(name, hosted)
    own = runs.organisation == organisation, runs.origin == origin
    has_run = sa.exists().where(*own, runs.eval_key == key)
    has_score = sa.exists().where(
        *own,
        runs.eval_key == key.partition(".")[0],
        tables.scores.c.evaluation_row == runs.evaluation_row,
        scores.named(tables.scores.c.key, name, hosted),
    )
    is_stored = conn.scalar(sa.select(has_run | has_score))
    return bool(is_stored or declared_kind(conn, organisation, key))
