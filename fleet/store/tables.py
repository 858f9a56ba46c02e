"""The tables as they are today. `migrations/` says how a database gets there."""

from typing import Any

import sqlalchemy as sa

from fleet.store.column_types import Json, RowNumber, Text, Time

metadata = sa.MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_N_name)s_uq",
    }
)


def _column(name: str, *kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, *kind, nullable=False, **options)


def _optional(name: str, *kind: Any) -> sa.Column[Any]:
    return sa.Column(name, *kind)


def _skipped_as() -> sa.Column[Any]:
    """The standing of a skipped run that is `unseen` or `out_of_scope`. Other runs have none."""
    return _column("skipped_as", Text, server_default="")


def _table(name: str, *parts: Any) -> sa.Table:
    """A table of one organisation's data, whose row numbers are never used again."""
    return sa.Table(
        name,
        metadata,
        _column("id", RowNumber, primary_key=True),
        _column("organisation", Text, sa.ForeignKey("organisations.name")),
        *parts,
        sqlite_autoincrement=True,
    )


def _partial_index(name: str, *columns: str, where: str, unique: bool = False) -> sa.Index:
    condition = sa.text(where)
    return sa.Index(
        name, *columns, unique=unique, sqlite_where=condition, postgresql_where=condition
    )


organisations = sa.Table(
    "organisations",
    metadata,
    _column("name", Text, primary_key=True),
    _column("created_at", Time),
    # How many times a session was deleted, which tells every process when to empty its caches.
    _column("erasures", sa.BigInteger, default=0),
)

api_keys = _table(
    "api_keys",
    _column("key_id", Text, unique=True),
    _column("secret_hash", Text, unique=True),
    _column("name", Text),
    _column("permissions", Json),
    _column("created_at", Time),
    _optional("revoked_at", Time),
)

# Who is signed in to the pages. The operator's key is not stored, so its sign-ins have a `proof`.
sign_ins = sa.Table(
    "sign_ins",
    metadata,
    _column("token_hash", Text, primary_key=True),
    _optional("key_id", Text),
    _optional("proof", Text),
    _column("expires_at", Time),
    sa.Index("sign_ins_by_key", "key_id", "expires_at"),
)

# Triggers refuse to delete a row, or to change any column above `name`.
eval_versions = _table(
    "eval_versions",
    _column("key", Text),
    _column("version", Text),
    _column("result", Text),
    _column("language", Text),
    _column("code", Text),
    _optional("condition", Text),
    _optional("timeout_seconds", sa.Double),
    _column("checksum", Text),
    _column("portable", sa.Boolean),
    _column("deployed_at", Time),
    _column("name", Text),
    _column("labels", Json),
    _column("search_text", Text),
    _column("enabled", sa.Boolean),
    _column("updated_at", Time),
    _column("enabled_order", sa.BigInteger),  # highest for the key's version that was live last
    _column("described_at", Time),  # when its name and labels were given
    _optional("sample", sa.Double),  # the share of sessions to score, the same for a whole key
    sa.UniqueConstraint("organisation", "key", "version"),
    _partial_index("eval_versions_enabled", "organisation", "key", where="enabled", unique=True),
)

OPEN = "last_batch > ended_batch"
RESUMED = f"{OPEN} AND revision_row IS NOT NULL"
# A session as it last arrived.
sessions = _table(
    "sessions",
    _column("session_id", Text),
    _column("agent_id", Text),
    _column("environment", Text),
    _column("started_at", Time),
    _column("ended_at", Time),
    _column("event_count", sa.Integer),
    _column("arrived_at", Time),
    _optional("revision_row", RowNumber),  # its current content
    _column("event_bytes", sa.BigInteger),
    _column("span_event_count", sa.Integer, default=0),  # These two are the spans' part of those.
    _column("span_bytes", sa.BigInteger, default=0),
    _optional("last_event_at", Time),  # the time of its latest flat event, if that is not its end
    # Its events are in the batches from the first to the last. Those before the first were
    # replaced by a document, and those after `ended_batch` wait for an end or a silence.
    _column("first_batch", RowNumber),
    _column("last_batch", RowNumber),
    _column("ended_batch", RowNumber),
    _optional("last_end_at", Time),  # the latest end of any agent
    _optional("released_through", Time),  # how far a silence or a person had it scored
    _optional("due_at", Time),  # when to decide how much of it to score
    _column("awaits_job", sa.Boolean),  # it is due again once a job under way has finished
    _column("expired", sa.Boolean),  # retention has taken some of its events
    _optional("fault", Text),  # why its current content cannot be scored
    # The newest evaluation of its current content, and the outcome of its current runs.
    _optional("evaluation_row", RowNumber),
    _optional("completed_at", Time),
    _optional("outcome", sa.Integer),
    _optional("unsampled", Json),  # the evals without a current run, whose sample left it out
    _column("sample_point", sa.Double),  # see `fleet.core.sampling`
    _column("results_expired", sa.Boolean),  # retention has taken some of its evaluations
    _partial_index("sessions_open", "arrived_at", where=OPEN),
    _partial_index("sessions_resumed", "arrived_at", where=RESUMED),
    _partial_index("sessions_due", "organisation", "due_at", where="due_at IS NOT NULL"),
    sa.Index("sessions_by_completion", "organisation", "completed_at", "evaluation_row"),
    sa.UniqueConstraint("organisation", "session_id"),
    sa.Index("sessions_by_end", "organisation", "ended_at", "id"),
    sa.Index("sessions_by_arrival", "organisation", "arrived_at", "id"),
)

revisions = _table(
    "revisions",
    _column("session_row", RowNumber, sa.ForeignKey("sessions.id")),
    _column("revision", Text),
    _column("event_count", sa.Integer),
    _column("arrived_at", Time),
    # The events that it is made of, unless it only ever came as a document.
    _optional("first_batch", RowNumber),
    _optional("last_batch", RowNumber),
    _optional("through", Time),
    # Its row in `documents` then lists the batches of the events that its spans make.
    _column("has_spans", sa.Boolean, default=False),
    sa.UniqueConstraint("session_row", "revision"),
)

# The attributes that filters can find. Revision 0 is what has arrived before any is scored.
attributes = sa.Table(
    "attributes",
    metadata,
    _column("session_row", RowNumber, sa.ForeignKey("sessions.id"), primary_key=True),
    _column("revision_row", RowNumber, primary_key=True),
    _column("name", Text, primary_key=True),
    _column("value", Text),
    sa.Index("attributes_by_value", "name", "value"),
    sqlite_with_rowid=False,
)

# The compressed JSON of a revision that came whole.
documents = sa.Table(
    "documents",
    metadata,
    _column("revision_row", RowNumber, sa.ForeignKey("revisions.id"), primary_key=True),
    _column("arrived_at", Time),
    _column("content", sa.LargeBinary),
    sa.Index("documents_by_arrival", "arrived_at"),
)

evaluations = _table(
    "evaluations",
    _column("evaluation_id", Text, unique=True),
    _column("session_row", RowNumber, sa.ForeignKey("sessions.id")),
    _column("revision_row", RowNumber, sa.ForeignKey("revisions.id")),
    _column("agent_id", Text),
    _column("environment", Text),
    _column("ended_at", Time),  # the session's
    _column("cause", Text),
    _column("created_at", Time),
    _optional("completed_at", Time),
    _column("outcome", sa.Integer),  # see `fleet.records.evaluations.STATUS_BY_OUTCOME`
    _optional("unsampled", Json),  # the keys of the evals whose sample left the session out
    sa.Index("evaluations_by_completion", "organisation", "completed_at", "id"),
    sa.Index("evaluations_by_environment", "organisation", "environment", "completed_at", "id"),
    sa.Index("evaluations_by_end", "organisation", "ended_at"),
    sa.Index("evaluations_by_session", "session_row", "id"),
    sa.Index("evaluations_by_revision", "revision_row"),
)

OUTSIDE_AND_UNFINISHED = "source != 'hosted' AND finished_at IS NULL"
jobs = _table(
    "jobs",
    _column("evaluation_row", RowNumber, sa.ForeignKey("evaluations.id")),
    _column("session_row", RowNumber, sa.ForeignKey("sessions.id")),
    _column("source", Text),
    _column("lane", Text),
    _column("versions", Json),  # by eval key, the rows of the versions to run
    _optional("backfill_row", RowNumber, sa.ForeignKey("backfills.id")),
    _column("running", sa.Boolean),
    _column("attempts", sa.Integer),
    _column("notes", Json),  # what a customer's source needs between calls: a lease, an id to poll
    _optional("last_error", Text),
    _column("created_at", Time),
    _column("next_attempt_at", Time),
    _optional("finished_at", Time),
    sa.UniqueConstraint("evaluation_row", "source"),
    _partial_index(
        "jobs_waiting", "organisation", "source", "lane", "id", where="finished_at IS NULL"
    ),
    _partial_index("jobs_by_session", "session_row", where="finished_at IS NULL"),
    _partial_index("jobs_outside", "next_attempt_at", where=OUTSIDE_AND_UNFINISHED),
    sa.Index("jobs_of_session", "session_row"),
    _partial_index("jobs_by_backfill", "backfill_row", where="finished_at IS NULL"),
)

# How many hosted jobs are unfinished, so that nobody has to count them.
backlogs = sa.Table(
    "backlogs",
    metadata,
    _column("organisation", Text, sa.ForeignKey("organisations.name"), primary_key=True),
    _column("lane", Text, primary_key=True),
    _column("jobs", sa.BigInteger),
)

runs = _table(
    "runs",
    _column("evaluation_row", RowNumber, sa.ForeignKey("evaluations.id")),
    _column("origin", Text),
    _column("eval_key", Text),
    _column("eval_version", Text),
    _column("status", Text),
    _column("results", Json),
    _optional("summary", Text),
    _optional("reason_code", Text),
    _optional("error_code", Text),
    _optional("error_message", Text),
    _column("duration_ms", sa.Double),
    _column("completed_at", Time),
    _column("not_passed", sa.Boolean),
    _skipped_as(),
    sa.UniqueConstraint("evaluation_row", "origin", "eval_key", "eval_version"),
    sa.Index("runs_by_organisation", "organisation", "id"),
    sa.Index("runs_by_eval", "organisation", "eval_key", "id"),
)

backfills = _table(
    "backfills",
    _column("backfill_id", Text, unique=True),
    _column("since", Time),
    _column("until", Time),
    _column("eval_key", Text),
    _column("rescore", sa.Boolean),
    _column("state", Text),
    _column("total", sa.BigInteger),
    _column("queued", sa.BigInteger),
    _column("cursor_time", Time),
    _column("cursor_row", RowNumber),
    _column("created_at", Time),
    _optional("finished_at", Time),
    _column("scored", sa.BigInteger),  # These three count sessions whose job has finished.
    _column("skipped", sa.BigInteger),
    _column("failed", sa.BigInteger),
    _column("choices", Json),  # the rest of its scope
    _partial_index("backfills_running", "organisation", where="finished_at IS NULL"),
)

# Each result's number again, for filters and aggregates.
scores = sa.Table(
    "scores",
    metadata,
    _column("evaluation_row", RowNumber, sa.ForeignKey("evaluations.id"), primary_key=True),
    _column("key", Text, primary_key=True),
    _column("origin", Text, primary_key=True),
    _column("kind", Text),
    _column("value", sa.Double),
    _column("unit", Text),
    sqlite_with_rowid=False,
)

# Each session's current run of each eval, and their numbers. `scores.current` writes them.
current_runs = sa.Table(
    "current_runs",
    metadata,
    _column("session_row", RowNumber, sa.ForeignKey("sessions.id"), primary_key=True),
    _column("eval_key", Text, primary_key=True),
    _column("origin", Text, primary_key=True),
    _column("run_row", RowNumber),
    _column("eval_version", Text),
    _column("status", Text),
    _column("not_passed", sa.Boolean),
    _skipped_as(),
    sqlite_with_rowid=False,
)
current_scores = sa.Table(
    "current_scores",
    metadata,
    _column("session_row", RowNumber, sa.ForeignKey("sessions.id"), primary_key=True),
    _column("key", Text, primary_key=True),
    _column("origin", Text, primary_key=True),
    _column("kind", Text),
    _column("unit", Text),
    _column("value", sa.Double),
    sqlite_with_rowid=False,
)


_ROLL_UP_LEVEL = "organisation", "by_release", "agent_id"


def _roll_up(name: str, *parts: Any) -> sa.Table:
    """A table of figures for each hour, which has them for all agents and releases and for each."""
    return sa.Table(
        name,
        metadata,
        _column("organisation", Text),
        _column("by_release", sa.Boolean),  # Otherwise the row is of all releases.
        _optional("agent_id", Text),  # Without one, the row is of all agents.
        _column("start", Time),
        _column("environment", Text),
        _optional("release", Text),
        _column("outcome", sa.Integer),
        _column("size", sa.BigInteger),
        _column("first_end", Time),
        _column("last_end", Time),
        *parts,
        sa.Index(f"{name}_by_agent", *_ROLL_UP_LEVEL, "start"),
        sa.Index(f"{name}_by_start", "start", "organisation"),
    )


# Sessions and their current runs and scores, by the hour in which they ended. See `roll_ups`.
hourly_sessions = _roll_up(
    "hourly_sessions", _column("failing", sa.BigInteger), _optional("unsampled", Json)
)
hourly_runs = _roll_up(
    "hourly_runs",
    *(_column(name, Text) for name in ("eval_key", "origin", "eval_version", "status")),
    _skipped_as(),
    sa.Index("hourly_runs_by_key", *_ROLL_UP_LEVEL, "eval_key", "origin", "start"),
)
hourly_scores = _roll_up(
    "hourly_scores",
    *(_column(name, Text) for name in ("key", "origin", "kind", "unit")),
    *(_column(name, sa.Double) for name in ("mean", "low", "high")),
    _optional("variance", sa.Double),  # NULL where it is too large for a float
    sa.Index("hourly_scores_by_key", *_ROLL_UP_LEVEL, "key", "origin", "start"),
)
# Triggers add a row for each change to a session that is counted. Current runs and scores never
# change without their session's row being written too.
stale_hours = sa.Table(
    "stale_hours",
    metadata,
    _column("id", RowNumber, primary_key=True),
    _column("organisation", Text),
    _column("start", Time),
    sa.Index("stale_hours_by_start", "start", "organisation"),
    sqlite_autoincrement=True,
)

# Some events of one session, compressed; or all those of a revision that came as a document.
event_batches = _table(
    "event_batches",
    _column("session_row", RowNumber, sa.ForeignKey("sessions.id")),
    _optional("revision_row", RowNumber, sa.ForeignKey("revisions.id")),
    _column("first_ts", Time),
    _column("last_ts", Time),
    _column("tags", Text),  # its types, agents and environments, to search without unpacking
    _column("arrived_at", Time),
    _optional("content", sa.LargeBinary),
    _optional("fingerprints", sa.LargeBinary),  # of its events, to know them when they come again
    # Only a batch of events that spans make has a name. It is empty once another has replaced it.
    _optional("piece", Text),
    sa.Index("event_batches_by_organisation", "organisation", "id"),
    sa.Index("event_batches_by_session", "session_row", "id"),
    sa.Index("event_batches_by_arrival", "arrived_at"),
    sa.Index("event_batches_by_time", "session_row", "last_ts"),
)

# What is left of a batch that retention took, so that its events are known when they come again.
expired_batches = sa.Table(
    "expired_batches",
    metadata,
    _column("id", RowNumber, primary_key=True),
    _column("session_row", RowNumber, sa.ForeignKey("sessions.id")),
    _column("first_ts", Time),
    _column("last_ts", Time),
    _column("events", sa.Integer),
    _optional("fingerprints", sa.LargeBinary),
    sa.Index("expired_batches_by_session", "session_row", "last_ts"),
)

# A request with more events than one short transaction can take, while it is being stored.
uploads = _table("uploads", _column("complete", sa.Boolean), _column("touched_at", Time))
staged_pieces = sa.Table(
    "staged_pieces",
    metadata,
    _column("id", RowNumber, primary_key=True),
    _column("upload_row", RowNumber, sa.ForeignKey("uploads.id")),
    _column("content", sa.LargeBinary),
    sa.Index("staged_pieces_by_upload", "upload_row", "id"),
    sqlite_autoincrement=True,
)

# The spans that have come for a session. Until a trace names its session, its own id stands in.
traced_sessions = _table(
    "traced_sessions",
    _column("session_id", Text),
    _column("version", sa.BigInteger),  # rises with every change to it, its traces or its chunks
    _column("edition", sa.BigInteger, default=0),  # rises with every change but an addition
    _optional("waiting_since", Time),  # the first arrival since it was last settled
    _column("size", sa.BigInteger),  # of its chunks, before compression
    _column("arrived_at", Time),
    _optional("due_at", Time),
    _column("growing", sa.Boolean),  # it has spans of an agent that are still to be scored
    sa.UniqueConstraint("organisation", "session_id"),
    _partial_index("traced_sessions_due", "organisation", "due_at", where="due_at IS NOT NULL"),
    _partial_index("traced_sessions_by_arrival", "arrived_at", where="size > 0"),
)
traces = sa.Table(
    "traces",
    metadata,
    _column("organisation", Text, primary_key=True),
    _column("trace_id", Text, primary_key=True),
    _column("traced_row", RowNumber, sa.ForeignKey("traced_sessions.id"), primary_key=True),
    _column("first_arrived_at", Time),
    _column("arrived_at", Time),
    _column("scored_spans", Json),  # their ids, which outlast retention
    sa.Index("traces_by_session", "traced_row"),
)
# `fleet.records.span_chunks` says what these hold.
span_chunks = sa.Table(
    "span_chunks",
    metadata,
    _column("id", RowNumber, primary_key=True),
    _column("traced_row", RowNumber, sa.ForeignKey("traced_sessions.id")),
    _column("span_digests", sa.LargeBinary),
    _column("message_digests", sa.LargeBinary),
    _column("content", sa.LargeBinary),
    sa.Index("span_chunks_by_session", "traced_row", "id"),
    sqlite_autoincrement=True,
)

# What is left of a deleted session, trace or event: a hash, so that it is known if it returns.
tombstones = sa.Table(
    "tombstones",
    metadata,
    _column("organisation", Text, primary_key=True),
    _column("id_hash", Text, primary_key=True),
    _column("deleted_at", Time),
    _column("in_turn", sa.Boolean, default=False),  # The deleted turn is still to end.
    sqlite_with_rowid=False,
)

# What a customer's worker has said that it can run.
catalogs = _table(
    "catalogs",
    _column("revision", Text),
    _column("source", Text),
    _column("definitions", Json),
    _column("seen_at", Time),
    sa.UniqueConstraint("organisation", "revision"),
)

dashboards = _table(
    "dashboards",
    _column("dashboard_id", Text, unique=True),
    _column("view", Json),
    _column("created_at", Time),
    _column("updated_at", Time),
    _column("revision", sa.Integer, default=1),
    sa.Index("dashboards_by_organisation", "organisation"),
)

alerts = _table(
    "alerts",
    _column("name", Text),
    _column("rule", Json),
    _column("revision", sa.Integer),
    _column("created_at", Time),
    _column("updated_at", Time),
    _column("state", Text),
    _column("firing", sa.Boolean),  # It has fired, and has not resolved since.
    _optional("reading", Json),  # what the last check found
    _column("checks", sa.BigInteger),  # rises with every check and edit, so that only one counts
    _column("next_check_at", Time),
    sa.UniqueConstraint("organisation", "name"),
    sa.Index("alerts_by_next_check", "next_check_at"),
)
alert_changes = _table(
    "alert_changes",
    _column("alert_row", RowNumber, sa.ForeignKey("alerts.id")),
    _column("change", Json),
    sa.Index("alert_changes_by_alert", "alert_row", "id"),
)

destinations = _table(
    "destinations",
    _column("name", Text),
    _column("kind", Text),
    _column("url", Text),
    _column("events", Json),
    _column("secret", Text),  # a webhook's signing secret, or the key to Phoenix or Langfuse
    _column("public_key", Text),
    _column("created_at", Time),
    _column("given_up", sa.BigInteger),
    _column("free_at", Time),  # Until then a server is delivering to it, or it has asked for rest.
    sa.UniqueConstraint("organisation", "name"),
)

WAITING = "state = 'waiting'"
# Messages to deliver, and the latest that are done with. Their destination has no foreign key, so
# that deleting it can never fail a transaction that records runs.
outbox = _table(
    "outbox",
    _column("destination_row", RowNumber),
    _column("message_id", Text),
    _column("type", Text),
    _column("subject", Text),  # Messages on one subject are delivered in order.
    _column("urgent", sa.Boolean),
    _optional("session_row", RowNumber),
    _column("details", Json),
    _column("created_at", Time),
    _column("state", Text),
    _column("attempts", sa.Integer),
    _column("next_attempt_at", Time),
    _optional("last_attempt_at", Time),
    _optional("error", Text),
    sa.Index("outbox_by_destination", "destination_row", "state", "urgent", "id"),
    sa.Index("outbox_by_session", "session_row"),
    _partial_index("outbox_due", "destination_row", "next_attempt_at", where=WAITING),
    _partial_index("outbox_by_subject", "destination_row", "subject", "id", where=WAITING),
)
