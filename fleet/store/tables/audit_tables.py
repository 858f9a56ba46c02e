"""The tables of the audit trail, and of the keys under which it hashes."""

import sqlalchemy as sa

from fleet.store.column_types import Json, RowNumber, Text, Time
from fleet.store.tables.building import column, metadata, optional, organisation_table

# Triggers refuse to change or delete a row.
audit_entries = organisation_table(
    "audit_entries",
    column("time", Time),
    column("actor", Text),
    column("actor_id", Text),
    column("action", Text),
    column("target", Text),
    column("details", Json),
    # A session's id is looked up by this row, so the trail loses it when the session is deleted.
    optional("session_row", RowNumber),
    sa.Index("audit_entries_in_order", "organisation", "id"),
    sa.Index("audit_entries_by_target", "organisation", "target", "id"),
)

own_keys = sa.Table(
    "own_keys",
    metadata,
    column("organisation", Text, sa.ForeignKey("organisations.name"), primary_key=True),
    column("encrypted", Text),
)
