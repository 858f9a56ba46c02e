"""The tables of alerts, destinations and the outbox."""

import sqlalchemy as sa

from fleet.store.column_types import Json, RowNumber, Text, Time
from fleet.store.tables.building import column, optional, organisation_table, partial_index

alerts = organisation_table(
    "alerts",
    column("name", Text),
    column("rule", Json),
    column("revision", sa.Integer),
    column("created_at", Time),
    column("updated_at", Time),
    column("state", Text),
    column("firing", sa.Boolean),  # It has fired, and has not resolved since.
    optional("reading", Json),  # what the last check found
    column("checks", sa.BigInteger),  # rises with every check and edit, so that only one counts
    column("next_check_at", Time),
    sa.UniqueConstraint("organisation", "name"),
    sa.Index("alerts_by_next_check", "next_check_at"),
)
alert_changes = organisation_table(
    "alert_changes",
    column("alert_row", RowNumber, sa.ForeignKey("alerts.id")),
    column("change", Json),
    sa.Index("alert_changes_by_alert", "alert_row", "id"),
)

destinations = organisation_table(
    "destinations",
    column("name", Text),
    column("kind", Text),
    column("credentials", Text),  # its URL and keys, encrypted
    column("events", Json),
    column("created_at", Time),
    column("given_up", sa.BigInteger),
    column("free_at", Time),  # Until then a server is delivering to it, or it has asked for rest.
    sa.UniqueConstraint("organisation", "name"),
)

WAITING = "state = 'waiting'"
# Messages to deliver, and the latest that are done with. Their destination has no foreign key, so
# that deleting it can never fail a transaction that records runs.
outbox = organisation_table(
    "outbox",
    column("destination_row", RowNumber),
    column("message_id", Text),
    column("type", Text),
    column("subject", Text),  # Messages on one subject are delivered in order.
    column("urgent", sa.Boolean),
    optional("session_row", RowNumber),
    column("details", Json),
    column("created_at", Time),
    column("state", Text),
    column("attempts", sa.Integer),
    column("next_attempt_at", Time),
    optional("last_attempt_at", Time),
    optional("error", Text),
    sa.Index("outbox_by_destination", "destination_row", "state", "urgent", "id"),
    sa.Index("outbox_by_session", "session_row"),
    partial_index("outbox_due", "destination_row", "next_attempt_at", where=WAITING),
    partial_index("outbox_by_subject", "destination_row", "subject", "id", where=WAITING),
)
