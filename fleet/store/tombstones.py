"""What keeps a deleted session from coming back: hashes of its ids, with the time."""

import hashlib
from collections.abc import Collection, Mapping
from datetime import datetime
from itertools import batched

import sqlalchemy as sa

from fleet.store.database import Connection, insert, lock_name
from fleet.store.tables import tombstones

_FOUND_AT_ONCE = 5000
_FIND = sa.select(tombstones.c.id_hash, tombstones.c.deleted_at).where(
    tombstones.c.organisation == sa.bindparam("organisation"),
    tombstones.c.id_hash.in_(sa.bindparam("hashes")),
)


def _hash(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:32]


def of_part(session_id: str, trace_id: str) -> str:
    """Return the name of a session's part of a trace that other sessions share."""
    return f"\n{trace_id} {session_id}"


def of_event(fingerprint: bytes) -> str:
    """Return the name of one event. Neither kind of name can be a session's id."""
    return f"\n{fingerprint.hex()}"


def hold_off_deleting(conn: Connection, organisation: str) -> None:
    """Wait for a deletion that is under way, and let none begin during this transaction.

    Whatever stores arriving data takes this lock before any other, and then looks for tombstones.
    """
    lock_name(conn, f"arrivals of {organisation}", shared=True)


def hold_off_arrivals(conn: Connection, organisation: str) -> None:
    """Take the other side of that lock, to delete."""
    lock_name(conn, f"arrivals of {organisation}")


def times(conn: Connection, organisation: str, ids: Collection[str]) -> dict[str, datetime]:
    """Return when each of these sessions or traces was deleted, leaving out those that were not."""
    by_hash = {_hash(name): name for name in ids}
    return {
        by_hash[id_hash]: deleted_at
        for some in batched(by_hash, _FOUND_AT_ONCE)
        for id_hash, deleted_at in conn.execute(
            _FIND, {"organisation": organisation, "hashes": some}
        )
    }


def deleted_among(
    conn: Connection, organisation: str, fingerprints: Collection[bytes]
) -> set[bytes]:
    """Return the fingerprints of those events that were deleted although they are dated later."""
    by_name = {of_event(each): each for each in fingerprints}
    return {by_name[name] for name in times(conn, organisation, by_name)}


def is_in_turn(conn: Connection, organisation: str, session_id: str) -> bool:
    """Tell whether a session was deleted in the middle of a turn, and no other has begun."""
    own = {"organisation": organisation, "id_hash": _hash(session_id)}
    return bool(conn.scalar(sa.select(tombstones.c.in_turn).filter_by(**own)))


def add(
    conn: Connection, organisation: str, deleted: Mapping[str, datetime], *, in_turn: bool = False
) -> None:
    """Record when these sessions, traces or events were deleted."""
    if not deleted:
        return
    statement = insert(conn, tombstones)
    statement = statement.on_conflict_do_update(
        index_elements=list(tombstones.primary_key),
        set_={"deleted_at": statement.excluded.deleted_at, "in_turn": in_turn},
    )
    values = [
        {"organisation": organisation, "id_hash": _hash(name), "deleted_at": deleted_at}
        | {"in_turn": in_turn}
        for name, deleted_at in deleted.items()
    ]
    conn.execute(statement, values)
