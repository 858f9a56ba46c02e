"""Stores each organisation's own key, which is random, made at its first use, and never changed."""

import hmac
import secrets
from typing import Literal

import sqlalchemy as sa

from fleet.core import logs
from fleet.core.encryption import WRONG_KEY, SecretKeys
from fleet.store.database import Connection
from fleet.store.statements import insert
from fleet.store.tables import own_keys

# Each purpose gets a key of its own, so that a hash made for one says nothing about another's.
type Purpose = Literal["audit", "masking"]

_FIND = sa.select(own_keys.c.encrypted).filter_by(organisation=sa.bindparam("organisation"))


def find(conn: Connection, keys: SecretKeys, organisation: str, purpose: Purpose) -> bytes | None:
    """Return the key for a purpose, or None if there is none yet or `keys` cannot decrypt it."""
    encrypted = conn.scalar(_FIND, {"organisation": organisation})
    own = keys.decrypt(encrypted) if encrypted else None
    return hmac.digest(own.encode(), purpose.encode(), "sha256") if own else None


def exists(conn: Connection, organisation: str) -> bool:
    """Tell whether the organisation's key has been made, whether or not it can be decrypted."""
    query = sa.select(own_keys.c.organisation).filter_by(organisation=organisation)
    return conn.scalar(query) is not None


def find_or_make(
    conn: Connection, keys: SecretKeys, organisation: str, purpose: Purpose
) -> bytes | None:
    """Return the key for a purpose, or None if the server has no secret key or the wrong one.

    Making the key is a lock that others wait for, so a transaction takes its other locks first.
    """
    if (found := find(conn, keys, organisation, purpose)) or not keys:
        return found
    new = {"organisation": organisation, "encrypted": keys.encrypt(secrets.token_hex(32))}
    conn.execute(insert(conn, own_keys).on_conflict_do_nothing(), new)
    return find(conn, keys, organisation, purpose)


def rotate(conn: Connection, keys: SecretKeys) -> None:
    """Encrypt every own key under the first of several keys, and report those that none opens."""
    unreadable = 0
    for row in conn.execute(own_keys.select().order_by(own_keys.c.organisation)).all():
        if (own := keys.decrypt(row.encrypted)) is None:
            unreadable += 1
        elif len(keys) > 1:
            statement = own_keys.update().filter_by(organisation=row.organisation)
            conn.execute(statement.values(encrypted=keys.encrypt(own)))
    if unreadable:
        message = f"an organisation's own key cannot be used, because {WRONG_KEY}"
        logs.warning(message, organisations=unreadable)
