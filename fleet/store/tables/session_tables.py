"""The tables of sessions, their events, spans and revisions, and tombstones."""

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

OPEN = "last_batch > ended_batch"
RESUMED = f"{OPEN} AND revision_row IS NOT NULL"
# A session as it last arrived.
sessions = organisation_table(
    "sessions",
    column("session_id", Text),
    column("agent_id", Text),
    column("environment", Text),
    column("started_at", Time),
    column("ended_at", Time),
    column("event_count", sa.Integer),
    column("arrived_at", Time),
    optional("revision_row", RowNumber),  # its current content
    column("event_bytes", sa.BigInteger),
    column("span_event_count", sa.Integer, default=0),  # These two are the spans' part of those.
    column("span_bytes", sa.BigInteger, default=0),
    optional("last_event_at", Time),  # the time of its latest flat event, if that is not its end
    # Its events are in the batches from the first to the last. Those before the first were
    # replaced by a document, and those after `ended_batch` wait for an end or a silence.
    column("first_batch", RowNumber),
    column("last_batch", RowNumber),
    column("ended_batch", RowNumber),
    optional("last_end_at", Time),  # the latest end of any agent
    optional("released_through", Time),  # how far a silence or a person had it scored
    optional("due_at", Time),  # when to decide how much of it to score
    column("awaits_job", sa.Boolean),  # it is due again once a job under way has finished
    column("expired", sa.Boolean),  # retention has taken some of its events
    optional("fault", Text),  # why its current content cannot be scored
    # The newest evaluation of its current content, and the outcome of its current runs.
    optional("evaluation_row", RowNumber),
    optional("completed_at", Time),
    optional("outcome", sa.Integer),
    optional("unsampled", Json),  # the evals without a current run, whose sample left it out
    column("sample_point", sa.Double),  # see `fleet.core.sampling`
    column("results_expired", sa.Boolean),  # retention has taken some of its evaluations
    partial_index("sessions_open", "arrived_at", where=OPEN),
    partial_index("sessions_resumed", "arrived_at", where=RESUMED),
    partial_index("sessions_due", "organisation", "due_at", where="due_at IS NOT NULL"),
    sa.Index("sessions_by_completion", "organisation", "completed_at", "evaluation_row"),
    # With `completed_at` in it, SQLite prefers it to the other two even without statistics.
    partial_index(
        "sessions_unevaluated",
        "organisation",
        "completed_at",
        "ended_at",
        where="completed_at IS NULL",
    ),
    sa.UniqueConstraint("organisation", "session_id"),
    sa.Index("sessions_by_end", "organisation", "ended_at", "id"),
    sa.Index("sessions_by_arrival", "organisation", "arrived_at", "id"),
)

revisions = organisation_table(
    "revisions",
    column("session_row", RowNumber, sa.ForeignKey("sessions.id")),
    column("revision", Text),
    column("event_count", sa.Integer),
    column("arrived_at", Time),
    # The events that it is made of, unless it only ever came as a document.
    optional("first_batch", RowNumber),
    optional("last_batch", RowNumber),
    optional("through", Time),
    # Its row in `documents` then lists the batches of the events that its spans make.
    column("has_spans", sa.Boolean, default=False),
    sa.UniqueConstraint("session_row", "revision"),
)

# The attributes and traits that filters can find. Revision 0 is what has arrived before any is
# scored, and has no traits. Every other has at least one value of each.
attributes = keyed_table(
    "attributes",
    column("session_row", RowNumber, sa.ForeignKey("sessions.id"), primary_key=True),
    column("revision_row", RowNumber, primary_key=True),
    column("is_trait", sa.Boolean, primary_key=True),
    column("name", Text, primary_key=True),
    column("place", sa.Integer, primary_key=True),  # among the values of one trait, from 0
    column("value", Text),
    column("organisation", Text),
    sa.Index("attributes_by_value", "organisation", "is_trait", "name", "value", "session_row"),
)

# The compressed JSON of a revision that came whole.
documents = sa.Table(
    "documents",
    metadata,
    column("revision_row", RowNumber, sa.ForeignKey("revisions.id"), primary_key=True),
    column("arrived_at", Time),
    column("content", sa.LargeBinary),
    sa.Index("documents_by_arrival", "arrived_at"),
)

# Some events of one session, compressed; or all those of a revision that came as a document.
event_batches = organisation_table(
    "event_batches",
    column("session_row", RowNumber, sa.ForeignKey("sessions.id")),
    optional("revision_row", RowNumber, sa.ForeignKey("revisions.id")),
    column("first_ts", Time),
    column("last_ts", Time),
    column("tags", Text),  # its types, agents and environments, to search without unpacking
    column("arrived_at", Time),
    optional("content", sa.LargeBinary),
    optional("fingerprints", sa.LargeBinary),  # of its events, to know them when they come again
    # Only a batch of events that spans make has a name. It is empty once another has replaced it.
    optional("piece", Text),
    sa.Index("event_batches_by_organisation", "organisation", "id"),
    sa.Index("event_batches_by_session", "session_row", "id"),
    sa.Index("event_batches_by_arrival", "arrived_at"),
    sa.Index("event_batches_by_time", "session_row", "last_ts"),
)

# What is left of a batch that retention took, so that its events are known when they come again.
expired_batches = sa.Table(
    "expired_batches",
    metadata,
    column("id", RowNumber, primary_key=True),
    column("session_row", RowNumber, sa.ForeignKey("sessions.id")),
    column("first_ts", Time),
    column("last_ts", Time),
    column("events", sa.Integer),
    optional("fingerprints", sa.LargeBinary),
    sa.Index("expired_batches_by_session", "session_row", "last_ts"),
)

# A request with more events than one short transaction can take, while it is being stored.
uploads = organisation_table("uploads", column("complete", sa.Boolean), column("touched_at", Time))
staged_pieces = sa.Table(
    "staged_pieces",
    metadata,
    column("id", RowNumber, primary_key=True),
    column("upload_row", RowNumber, sa.ForeignKey("uploads.id")),
    column("content", sa.LargeBinary),
    sa.Index("staged_pieces_by_upload", "upload_row", "id"),
    sqlite_autoincrement=True,
)

# The spans that have come for a session. Until a trace names its session, its own id stands in.
traced_sessions = organisation_table(
    "traced_sessions",
    column("session_id", Text),
    column("version", sa.BigInteger),  # rises with every change to it, its traces or its chunks
    column("edition", sa.BigInteger, default=0),  # rises with every change but an addition
    optional("waiting_since", Time),  # the first arrival since it was last settled
    column("size", sa.BigInteger),  # of its chunks, before compression
    column("arrived_at", Time),
    optional("due_at", Time),
    column("growing", sa.Boolean),  # it has spans of an agent that are still to be scored
    sa.UniqueConstraint("organisation", "session_id"),
    partial_index("traced_sessions_due", "organisation", "due_at", where="due_at IS NOT NULL"),
    partial_index("traced_sessions_by_arrival", "arrived_at", where="size > 0"),
)
traces = sa.Table(
    "traces",
    metadata,
    column("organisation", Text, primary_key=True),
    column("trace_id", Text, primary_key=True),
    column("traced_row", RowNumber, sa.ForeignKey("traced_sessions.id"), primary_key=True),
    column("first_arrived_at", Time),
    column("arrived_at", Time),
    column("scored_spans", Json),  # their ids, which outlast retention
    sa.Index("traces_by_session", "traced_row"),
)
# `fleet.records.span_chunks` says what these hold.
span_chunks = sa.Table(
    "span_chunks",
    metadata,
    column("id", RowNumber, primary_key=True),
    column("traced_row", RowNumber, sa.ForeignKey("traced_sessions.id")),
    column("span_digests", sa.LargeBinary),
    column("message_digests", sa.LargeBinary),
    column("content", sa.LargeBinary),
    sa.Index("span_chunks_by_session", "traced_row", "id"),
    sqlite_autoincrement=True,
)

# What is left of a deleted session, trace or event: a hash, so that it is known if it returns.
tombstones = keyed_table(
    "tombstones",
    column("organisation", Text, primary_key=True),
    column("id_hash", Text, primary_key=True),
    column("deleted_at", Time),
    column("in_turn", sa.Boolean, default=False),  # The deleted turn is still to end.
)

# The last row is in force. The earlier ones tell in which forms a value may have been stored.
masking_rules = organisation_table(
    "masking_rules",
    column("rules", Json),
    sa.Index("masking_rules_in_order", "organisation", "id"),
)
