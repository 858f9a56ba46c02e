"""Stores who is signed in to the pages, and who has yet to choose an organisation."""

from dataclasses import fields
from datetime import datetime

import sqlalchemy as sa

from fleet.core import limits
from fleet.core.clock import now
from fleet.records.accounts import Identity, SignIn
from fleet.store.database import Connection
from fleet.store.statements import first_as
from fleet.store.tables import pending_sign_ins, sign_ins

_FIND = sa.select(*(sign_ins.c[field.name] for field in fields(SignIn))).where(
    sign_ins.c.token_hash == sa.bindparam("token_hash"), sign_ins.c.expires_at > sa.bindparam("now")
)


def add(conn: Connection, token_hash: str, sign_in: SignIn) -> None:
    """Store a sign-in. Forget those that have expired, and its owner's oldest of too many."""
    owner = {"key_id": sign_in.key_id, "person_id": sign_in.person_id}
    newest = sa.select(sign_ins.c.token_hash).filter_by(**owner)
    too_many = newest.order_by(sign_ins.c.expires_at.desc()).offset(limits.SIGN_INS - 1)
    is_over = sa.or_(sign_ins.c.expires_at <= now(), sign_ins.c.token_hash.in_(too_many))
    conn.execute(sign_ins.delete().where(is_over))
    conn.execute(sign_ins.insert(), vars(sign_in) | {"token_hash": token_hash})


def find(conn: Connection, token_hash: str) -> SignIn | None:
    """Return a sign-in, unless it has expired."""
    return first_as(SignIn, conn.execute(_FIND, {"token_hash": token_hash, "now": now()}))


def delete(conn: Connection, token_hash: str) -> None:
    """End a sign-in."""
    conn.execute(sign_ins.delete().filter_by(token_hash=token_hash))


def add_pending(conn: Connection, token_hash: str, who: Identity, expires_at: datetime) -> None:
    """Store whom the provider has vouched for, and forget those who never chose."""
    conn.execute(pending_sign_ins.delete().where(pending_sign_ins.c.expires_at <= now()))
    values = vars(who) | {"token_hash": token_hash, "expires_at": expires_at}
    conn.execute(pending_sign_ins.insert(), values)


def find_pending(conn: Connection, token_hash: str) -> Identity | None:
    """Return who is choosing an organisation with this token, unless their time is over."""
    query = sa.select(*(pending_sign_ins.c[field.name] for field in fields(Identity)))
    query = query.filter_by(token_hash=token_hash).where(pending_sign_ins.c.expires_at > now())
    return first_as(Identity, conn.execute(query))


def delete_pending(conn: Connection, token_hash: str) -> bool:
    """Use up a token for choosing. Return False if another request already has."""
    return conn.execute(pending_sign_ins.delete().filter_by(token_hash=token_hash)).rowcount > 0
