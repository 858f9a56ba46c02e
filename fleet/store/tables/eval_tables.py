"""The tables of deployed evals, jobs and backfills."""

import sqlalchemy as sa

from fleet.store.column_types import Json, RowNumber, Text, Time
from fleet.store.tables.building import (
    column,
    metadata,
    optional,
    organisation_table,
    partial_index,
)

# Triggers refuse to delete a row, or to change any column above `name`.
eval_versions = organisation_table(
    "eval_versions",
    column("key", Text),
    column("version", Text),
    column("result", Text),
    column("language", Text),
    column("code", Text),
    optional("condition", Text),
    optional("timeout_seconds", sa.Double),
    column("checksum", Text),
    column("portable", sa.Boolean),
    column("deployed_at", Time),
    column("name", Text),
    column("labels", Json),
    column("search_text", Text),
    column("enabled", sa.Boolean),
    column("updated_at", Time),
    column("enabled_order", sa.BigInteger),  # highest for the key's version that was live last
    column("described_at", Time),  # when its name and labels were given
    optional("sample", sa.Double),  # the share of sessions to score, the same for a whole key
    optional("deployed_by", Text),  # Format 8 and earlier did not record this.
    sa.UniqueConstraint("organisation", "key", "version"),
    partial_index("eval_versions_enabled", "organisation", "key", where="enabled", unique=True),
)

OUTSIDE_AND_UNFINISHED = "source != 'hosted' AND finished_at IS NULL"
jobs = organisation_table(
    "jobs",
    column("evaluation_row", RowNumber, sa.ForeignKey("evaluations.id")),
    column("session_row", RowNumber, sa.ForeignKey("sessions.id")),
    column("source", Text),
    column("lane", Text),
    column("versions", Json),  # by eval key, the rows of the versions to run
    optional("backfill_row", RowNumber, sa.ForeignKey("backfills.id")),
    column("running", sa.Boolean),
    column("attempts", sa.Integer),
    column("notes", Json),  # what a customer's source needs between calls: a lease, an id to poll
    optional("last_error", Text),
    column("created_at", Time),
    column("next_attempt_at", Time),
    optional("finished_at", Time),
    sa.UniqueConstraint("evaluation_row", "source"),
    partial_index(
        "jobs_waiting", "organisation", "source", "lane", "id", where="finished_at IS NULL"
    ),
    partial_index("jobs_by_session", "session_row", where="finished_at IS NULL"),
    partial_index("jobs_outside", "next_attempt_at", where=OUTSIDE_AND_UNFINISHED),
    sa.Index("jobs_of_session", "session_row"),
    partial_index("jobs_by_backfill", "backfill_row", where="finished_at IS NULL"),
)

# How many hosted jobs are unfinished, so that nobody has to count them.
backlogs = sa.Table(
    "backlogs",
    metadata,
    column("organisation", Text, sa.ForeignKey("organisations.name"), primary_key=True),
    column("lane", Text, primary_key=True),
    column("jobs", sa.BigInteger),
)

backfills = organisation_table(
    "backfills",
    column("backfill_id", Text, unique=True),
    column("since", Time),
    column("until", Time),
    column("eval_key", Text),
    column("rescore", sa.Boolean),
    column("state", Text),
    column("total", sa.BigInteger),
    column("queued", sa.BigInteger),
    column("cursor_time", Time),
    column("cursor_row", RowNumber),
    column("created_at", Time),
    optional("finished_at", Time),
    column("scored", sa.BigInteger),  # These three count sessions whose job has finished.
    column("skipped", sa.BigInteger),
    column("failed", sa.BigInteger),
    column("choices", Json),  # the rest of its scope
    partial_index("backfills_running", "organisation", where="finished_at IS NULL"),
)

# What a customer's worker has said that it can run.
catalogs = organisation_table(
    "catalogs",
    column("revision", Text),
    column("source", Text),
    column("definitions", Json),
    column("seen_at", Time),
    sa.UniqueConstraint("organisation", "revision"),
)
