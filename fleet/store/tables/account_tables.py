"""The tables of organisations, keys and sign-ins."""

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
)

# Who is signed in to the pages. The operator's key is not stored, so its sign-ins have a `proof`.
sign_ins = sa.Table(
    "sign_ins",
    metadata,
    column("token_hash", Text, primary_key=True),
    optional("key_id", Text),
    optional("proof", Text),
    column("expires_at", Time),
    sa.Index("sign_ins_by_key", "key_id", "expires_at"),
)
