"""Stores who is signed in to the pages."""

from datetime import datetime

import sqlalchemy as sa

from fleet.core import limits
from fleet.core.clock import now
from fleet.records.accounts import SignIn
from fleet.store.database import Connection, first_as
from fleet.store.tables import api_keys, sign_ins

_FIND = (
    sa.select(*sign_ins.c["proof", "key_id"], *api_keys.c["organisation", "name", "permissions"])
    .outerjoin_from(sign_ins, api_keys, api_keys.c.key_id == sign_ins.c.key_id)
    .where(
        sign_ins.c.token_hash == sa.bindparam("token_hash"),
        sign_ins.c.expires_at > sa.bindparam("now"),
        api_keys.c.revoked_at.is_(None),
    )
)


def add(
    conn: Connection, token_hash: str, key_id: str | None, proof: str | None, expires_at: datetime
) -> None:
    """Store a sign-in. Forget those that have expired, and a key's oldest if it has too many."""
    newest = sa.select(sign_ins.c.token_hash).filter_by(key_id=key_id)
    too_many = newest.order_by(sign_ins.c.expires_at.desc()).offset(limits.SIGN_INS - 1)
    is_over = sa.or_(sign_ins.c.expires_at <= now(), sign_ins.c.token_hash.in_(too_many))
    conn.execute(sign_ins.delete().where(is_over))
    values = {"token_hash": token_hash, "key_id": key_id, "proof": proof, "expires_at": expires_at}
    conn.execute(sign_ins.insert(), values)


def find(conn: Connection, token_hash: str) -> SignIn | None:
    """Return a sign-in, unless it has expired or its key has been revoked."""
    return first_as(SignIn, conn.execute(_FIND, {"token_hash": token_hash, "now": now()}))


def delete(conn: Connection, token_hash: str) -> None:
    """End a sign-in."""
    conn.execute(sign_ins.delete().filter_by(token_hash=token_hash))
