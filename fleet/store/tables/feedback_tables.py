"""The table of feedback, and that of the responses by which feedback may name its session."""

import sqlalchemy as sa

from fleet.store.column_types import RowNumber, Text, Time
from fleet.store.tables.building import (
    column,
    keyed_table,
    optional,
    organisation_table,
    partial_index,
)

# It names its session by id and not by row, because it may come first.
feedback = organisation_table(
    "feedback",
    optional("session_id", Text),  # NULL until its trace or its response has led to a session
    column("name", Text),
    column("caller_id", Text),
    column("author", Text),
    column("caller_name", Text),
    column("kind", Text),
    optional("number", sa.Double),  # A bool is 1 or 0.
    optional("text", Text),
    column("note", Text),
    optional("step", sa.Integer),
    optional("revision_row", RowNumber),  # the session's content when it was given
    column("given_at", Time),  # An event of OpenTelemetry's brings its own time.
    column("arrived_at", Time),
    column("may_be_waiting", sa.Boolean),  # Its session had not come when that was last checked.
    # The verdict by which a review drew the session.
    optional("drawn_eval_key", Text),
    optional("drawn_eval_version", Text),
    optional("drawn_flagged", sa.Boolean),
    # What an event that names no session is about.
    optional("trace_id", Text),
    optional("span_id", Text),
    optional("response_hash", Text),
    column("is_due", sa.Boolean),  # Its session may be found now.
    sa.UniqueConstraint("organisation", "session_id", "name", "caller_id", "author"),
    sa.Index("feedback_by_name", "organisation", "name", "id"),
    sa.Index("feedback_by_arrival", "organisation", "arrived_at", "id"),
    partial_index("feedback_waiting", "organisation", "arrived_at", where="may_be_waiting"),
    partial_index("feedback_due", "organisation", where="is_due"),
    partial_index("feedback_by_trace", "organisation", "trace_id", where="trace_id IS NOT NULL"),
    partial_index(
        "feedback_by_response", "organisation", "response_hash", where="response_hash IS NOT NULL"
    ),
)

# The span of each model's response that has an id.
responses = keyed_table(
    "responses",
    column("organisation", Text, primary_key=True),
    column("trace_id", Text, primary_key=True),
    column("response_hash", Text, primary_key=True),
    column("span_id", Text),
    sa.Index("responses_by_hash", "organisation", "response_hash"),
)

# The sessions that are on a reviewer's screen. `holder` is a random name of one open page.
review_leases = keyed_table(
    "review_leases",
    column("session_row", RowNumber, sa.ForeignKey("sessions.id"), primary_key=True),
    column("name", Text, primary_key=True),  # of the feedback that the review will give
    column("holder", Text),
    column("expires_at", Time),
    sa.Index("review_leases_by_holder", "holder"),
)
