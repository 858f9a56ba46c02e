"""The tables of organisations, keys, members and sign-ins."""

import sqlalchemy as sa

from fleet.store.column_types import Json, Text, Time
from fleet.store.tables.building import column, metadata, optional, organisation_table

organisations = sa.Table(
    "organisations",
    metadata,
    column("name", Text, primary_key=True),
    column("created_at", Time),
    # How many times a session was deleted, which tells every process when to empty its caches.
    column("erasures", sa.BigInteger, default=0),
)

api_keys = organisation_table(
    "api_keys",
    column("key_id", Text, unique=True),
    column("secret_hash", Text, unique=True),
    column("name", Text),
    column("permissions", Json),
    column("created_at", Time),
    optional("revoked_at", Time),
    optional("expires_at", Time),
    optional("last_used_at", Time),
    optional("made_by", Text),
    optional("person_id", Text),
)

# The e-mail addresses and the groups that have a role.
members = sa.Table(
    "members",
    metadata,
    column("organisation", Text, sa.ForeignKey("organisations.name"), primary_key=True),
    column("kind", Text, primary_key=True),
    column("name", Text, primary_key=True),
    column("role", Text),
    column("added_at", Time),
    sa.Index("members_by_name", "kind", "name"),
)

# Those who have signed in to an organisation and still have a role there.
people = sa.Table(
    "people",
    metadata,
    column("person_id", Text, primary_key=True),
    column("organisation", Text, sa.ForeignKey("organisations.name")),
    column("subject", Text),
    column("email", Text),
    column("groups", Json),
    column("signed_in_at", Time),
    sa.Index("people_by_subject", "subject"),
    sa.Index("people_by_organisation", "organisation"),
)

# Those whom the provider has vouched for, and who have yet to choose an organisation.
pending_sign_ins = sa.Table(
    "pending_sign_ins",
    metadata,
    column("token_hash", Text, primary_key=True),
    column("subject", Text),
    column("email", Text),
    column("groups", Json),
    column("expires_at", Time),
)

# Who is signed in to the pages. The operator's key is not stored, so its sign-ins have a `proof`.
sign_ins = sa.Table(
    "sign_ins",
    metadata,
    column("token_hash", Text, primary_key=True),
    optional("key_id", Text),
    optional("proof", Text),
    column("expires_at", Time),
    optional("person_id", Text),
    sa.Index("sign_ins_by_key", "key_id", "expires_at"),
    sa.Index("sign_ins_by_person", "person_id"),
)
