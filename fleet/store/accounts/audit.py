"""Stores the audit trail. Entries are only ever added."""

from collections.abc import Mapping
from typing import Any

from fleet.core.access import Caller
from fleet.core.clock import now
from fleet.core.encryption import SecretKeys
from fleet.records.audit import Action, Hasher
from fleet.store.accounts import own_keys
from fleet.store.database import Connection
from fleet.store.tables import audit_entries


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
    conn.execute(audit_entries.insert(), entry)


def hasher(conn: Connection, keys: SecretKeys, organisation: str) -> Hasher:
    """Return what hides ids and values in the entries of this transaction."""
    return Hasher(own_keys.find_or_make(conn, keys, organisation, "audit"))
