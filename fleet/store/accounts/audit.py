"""Stores the audit trail. Entries are only ever added."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from fleet.core.access import Caller
from fleet.core.clock import now
from fleet.core.encryption import SecretKeys
from fleet.core.paging import Page, PageRequest
from fleet.records.audit import ACTIONS, NO_HASH, Action, Entry, EntryFilter, Hasher
from fleet.store.accounts import own_keys
from fleet.store.database import Connection
from fleet.store.paging import newest_first
from fleet.store.sessions import masking
from fleet.store.tables import audit_entries, sessions

_ADD = audit_entries.insert()


def record(
    conn: Connection,
    caller: Caller,
    action: Action,
    target: str,
    details: Mapping[str, Any] | None = None,
    *,
    organisation: str = "",
    session_row: int | None = None,
) -> None:
    """Add an entry in the transaction of the change, so that both are stored or neither is.

    It goes into the trail of `organisation`, which by default is the caller's. It is kept for ever,
    so `target` and `details` must hold no secret, and nothing from a session but through `hasher`.
    """
    entry = {
        "organisation": organisation or caller.organisation,
        "time": now(),
        "actor": caller.name,
        "actor_id": caller.id,
        "action": action,
        "target": target,
        "details": dict(details or {}),
        "session_row": session_row,
    }
    conn.execute(_ADD, entry)


def hasher(conn: Connection, keys: SecretKeys, organisation: str) -> Hasher:
    """Return what hides ids and values in the entries of this transaction."""
    return Hasher(own_keys.find_or_make(conn, keys, organisation, "audit"))


def record_on_session(
    conn: Connection,
    caller: Caller,
    keys: SecretKeys,
    action: Action,
    session_id: str,
    details: Mapping[str, Any] | None = None,
) -> None:
    """Add an entry whose target is a session. It holds the id's hash, and never the id."""
    own = {"organisation": caller.organisation, "session_id": session_id}
    row = conn.scalar(sa.select(sessions.c.id).filter_by(**own))
    target = hasher(conn, keys, caller.organisation).session(session_id)
    record(conn, caller, action, target, details, session_row=row)


def page(
    conn: Connection, organisation: str, wanted: EntryFilter, hashes: Hasher, request: PageRequest
) -> Page[Entry]:
    """Return a page of the entries that match, the newest first."""
    column = audit_entries.c
    shown = column["time", "actor", "actor_id", "action", "target", "details"]
    query = sa.select(*shown, sa.func.coalesce(sessions.c.session_id, ""), column.id)
    query = query.outerjoin_from(audit_entries, sessions, sessions.c.id == column.session_row)
    query = query.where(column.organisation == organisation)
    if wanted.actor:
        query = query.where((column.actor == wanted.actor) | (column.actor_id == wanted.actor))
    if wanted.action:
        named = [each for each in ACTIONS if wanted.action in (each, each.partition(".")[0])]
        query = query.where(column.action.in_(named))
    if wanted.target:
        query = query.where(column.target == wanted.target)
    if wanted.session_id:
        ids = masking.forms(conn, organisation, wanted.session_id)
        query = query.where(sa.or_(*(_is_about(conn, organisation, each, hashes) for each in ids)))
    for name, value in wanted.attributes:
        text = sa.type_coerce(column.details, sa.Text)
        forms = masking.forms(conn, organisation, value) if hashes.key else []
        has_it = sa.or_(sa.false(), *(text.contains(hashes.attribute(name, f)) for f in forms))
        query = query.where(column.action == "session.delete", has_it)
    if wanted.since:
        query = query.where(column.time >= wanted.since)
    if wanted.until:
        query = query.where(column.time <= wanted.until)
    rows = conn.execute(newest_first(query, column.id, request)).all()
    return request.cut(
        ((row.id, Entry(*row[:-1])) for row in rows), lambda entry: len(ascii(entry))
    )


def _is_about(
    conn: Connection, organisation: str, session_id: str, hashes: Hasher
) -> sa.ColumnElement[bool]:
    """Match by the id's hash. An entry without one is known only while its session is stored."""
    column, own = audit_entries.c, {"organisation": organisation, "session_id": session_id}
    row = conn.scalar(sa.select(sessions.c.id).filter_by(**own))
    by_row = sa.false() if row is None else column.session_row == row
    if hashes.key is None:
        return by_row
    return (column.target == hashes.session(session_id)) | ((column.target == NO_HASH) & by_row)


def has_unhashed(conn: Connection, organisation: str) -> bool:
    """Tell whether an entry about a session was made while the server could not hash its id."""
    query = sa.select(audit_entries.c.id).filter_by(organisation=organisation, target=NO_HASH)
    return conn.scalar(query.limit(1)) is not None
