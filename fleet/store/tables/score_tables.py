"""The tables of evaluations, runs and scores, their roll-ups, and dashboards."""

from typing import Any

import sqlalchemy as sa

from fleet.store.column_types import Json, RowNumber, Text, Time
from fleet.store.tables.building import (
    column,
    keyed_table,
    metadata,
    optional,
    organisation_table,
    partial_index,
)


def _skipped_as() -> sa.Column[Any]:
    """The standing of a skipped run that is `unseen` or `out_of_scope`. Other runs have none."""
    return column("skipped_as", Text, server_default="")


evaluations = organisation_table(
    "evaluations",
    column("evaluation_id", Text, unique=True),
    column("session_row", RowNumber, sa.ForeignKey("sessions.id")),
    column("revision_row", RowNumber, sa.ForeignKey("revisions.id")),
    column("agent_id", Text),
    column("environment", Text),
    column("ended_at", Time),  # the session's
    column("cause", Text),
    column("created_at", Time),
    optional("completed_at", Time),
    column("outcome", sa.Integer),  # see `fleet.records.evaluations.STATUS_BY_OUTCOME`
    optional("unsampled", Json),  # the keys of the evals whose sample left the session out
    sa.Index("evaluations_by_completion", "organisation", "completed_at", "id"),
    sa.Index("evaluations_by_environment", "organisation", "environment", "completed_at", "id"),
    sa.Index("evaluations_by_end", "organisation", "ended_at"),
    sa.Index("evaluations_by_session", "session_row", "id"),
    sa.Index("evaluations_by_revision", "revision_row"),
)

runs = organisation_table(
    "runs",
    column("evaluation_row", RowNumber, sa.ForeignKey("evaluations.id")),
    column("origin", Text),
    column("eval_key", Text),
    column("eval_version", Text),
    column("status", Text),
    column("results", Json),
    optional("summary", Text),
    optional("reason_code", Text),
    optional("error_code", Text),
    optional("error_message", Text),
    column("duration_ms", sa.Double),
    column("completed_at", Time),
    column("not_passed", sa.Boolean),
    _skipped_as(),
    optional("findings", Json),  # each as a list of its step, its category and its note
    optional("findings_omitted", sa.Integer),
    sa.UniqueConstraint("evaluation_row", "origin", "eval_key", "eval_version"),
    sa.Index("runs_by_organisation", "organisation", "id"),
    sa.Index("runs_by_eval", "organisation", "eval_key", "id"),
)

# Each result's number again, for filters and aggregates.
scores = keyed_table(
    "scores",
    column("evaluation_row", RowNumber, sa.ForeignKey("evaluations.id"), primary_key=True),
    column("key", Text, primary_key=True),
    column("origin", Text, primary_key=True),
    column("kind", Text),
    column("value", sa.Double),
    column("unit", Text),
)

# How many findings of each category a run has, for filters. Only hosted evals give any.
causes = keyed_table(
    "causes",
    column("evaluation_row", RowNumber, sa.ForeignKey("evaluations.id"), primary_key=True),
    column("category", Text, primary_key=True),
    column("eval_key", Text, primary_key=True),
    column("run_row", RowNumber, primary_key=True),
    column("findings", sa.Integer),
)

# Each session's current run of each eval, their numbers and causes. `scores.current` writes them.
current_runs = keyed_table(
    "current_runs",
    column("session_row", RowNumber, sa.ForeignKey("sessions.id"), primary_key=True),
    column("eval_key", Text, primary_key=True),
    column("origin", Text, primary_key=True),
    column("run_row", RowNumber),
    column("eval_version", Text),
    column("status", Text),
    column("not_passed", sa.Boolean),
    _skipped_as(),
)
current_scores = keyed_table(
    "current_scores",
    column("session_row", RowNumber, sa.ForeignKey("sessions.id"), primary_key=True),
    column("key", Text, primary_key=True),
    column("origin", Text, primary_key=True),
    column("kind", Text),
    column("unit", Text),
    column("value", sa.Double),
)
current_causes = keyed_table(
    "current_causes",
    column("session_row", RowNumber, sa.ForeignKey("sessions.id"), primary_key=True),
    column("category", Text, primary_key=True),
    column("eval_key", Text, primary_key=True),
    column("findings", sa.Integer),
    sa.Index("current_causes_by_category", "category", "eval_key", "session_row"),
)


_ROLL_UP_LEVEL = "organisation", "by_release", "agent_id"


def _roll_up(name: str, *parts: Any, indexed: tuple[str, ...] = ()) -> sa.Table:
    """A table of figures for each hour, which has them for all agents and releases and for each.

    A query that needs only the `indexed` columns reads just the index, which is twice as quick.
    """
    return sa.Table(
        name,
        metadata,
        column("organisation", Text),
        column("by_release", sa.Boolean),  # Otherwise the row is of all releases.
        optional("agent_id", Text),  # Without one, the row is of all agents.
        column("start", Time),
        column("environment", Text),
        optional("release", Text),
        column("outcome", sa.Integer),
        column("size", sa.BigInteger),
        column("first_end", Time),
        column("last_end", Time),
        *parts,
        sa.Index(f"{name}_by_agent", *_ROLL_UP_LEVEL, "start", *indexed),
        sa.Index(f"{name}_by_start", "start", "organisation"),
    )


# Sessions and their current runs and scores, by the hour in which they ended. See `roll_ups`.
hourly_sessions = _roll_up(
    "hourly_sessions",
    column("failing", sa.BigInteger),
    optional("unsampled", Json),
    column("stamp", sa.BigInteger, server_default="0"),  # new each time that the hour is rolled up
)
hourly_runs = _roll_up(
    "hourly_runs",
    *(column(name, Text) for name in ("eval_key", "origin", "eval_version", "status")),
    _skipped_as(),
    sa.Index("hourly_runs_by_key", *_ROLL_UP_LEVEL, "eval_key", "origin", "start"),
)
hourly_scores = _roll_up(
    "hourly_scores",
    *(column(name, Text) for name in ("key", "origin", "kind", "unit")),
    *(column(name, sa.Double) for name in ("mean", "low", "high")),
    optional("variance", sa.Double),  # NULL where it is too large for a float
    sa.Index("hourly_scores_by_key", *_ROLL_UP_LEVEL, "key", "origin", "start"),
)
# An hour with too many causes to keep has only one row, whose category is empty.
hourly_causes = _roll_up(
    "hourly_causes",
    *(column(name, Text) for name in ("eval_key", "category")),
    column("findings", sa.BigInteger),
    partial_index("hourly_causes_crowded", "organisation", "start", where="category = ''"),
    indexed=("eval_key", "category", "release", "size", "findings"),
)
# Triggers add a row for each change to a session that is counted. Current runs and scores never
# change without their session's row being written too.
stale_hours = sa.Table(
    "stale_hours",
    metadata,
    column("id", RowNumber, primary_key=True),
    column("organisation", Text),
    column("start", Time),
    sa.Index("stale_hours_by_start", "start", "organisation"),
    sqlite_autoincrement=True,
)

dashboards = organisation_table(
    "dashboards",
    column("dashboard_id", Text, unique=True),
    column("view", Json),
    column("created_at", Time),
    column("updated_at", Time),
    column("revision", sa.Integer, default=1),
    sa.Index("dashboards_by_organisation", "organisation"),
)
