"""What keeps a deleted session from coming back: hashes of its ids, with the time."""

import hashlib
from collections.abc import Collection, Mapping
from datetime import datetime
from itertools import batched
from typing import NamedTuple

import sqlalchemy as sa

from fleet.store.database import Connection, lock_name
from fleet.store.statements import upsert
from fleet.store.tables import tombstones

_FOUND_AT_ONCE = 5000
_FIND = sa.select(*tombstones.c["id_hash", "deleted_at", "in_turn"]).where(
    tombstones.c.organisation == sa.bindparam("organisation"),
    tombstones.c.id_hash.in_(sa.bindparam("hashes")),
)


class Tombstone(NamedTuple):
    """A time, and whether the turn that was under way then is still to end."""

    at: datetime
    in_turn: bool = False


def _hash(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:32]


# A session's id or a trace's id is the name of all of it. The names below can be neither.
def of_part(trace_id: str) -> str:
    """Return the name of the deleted turns of a trace in which others may follow."""
    return f"\npart {trace_id}"


def of_unnamed(trace_id: str) -> str:
    """Return the name of those spans of such a trace that name no session."""
    return f"\nunnamed {trace_id}"


def of_span(trace_id: str, span_id: str) -> str:
    """Return the name of one span of such a trace."""
    return f"\nspan {trace_id} {span_id}"


def of_response(response_hash: str) -> str:
    """Return the name of a model's response, by which feedback may come."""
    return f"\nresponse {response_hash}"


def of_events(session_id: str) -> str:
    """Return the name of a session's flat events, up to the first turn after its deletion."""
    return f"\nevents {session_id}"


def of_event(fingerprint: bytes) -> str:
    """Return the name of one event."""
    return f"\n{fingerprint.hex()}"


def hold_off_deleting(conn: Connection, organisation: str) -> None:
    """Wait for a deletion that is under way, and let none begin during this transaction.

    Whatever stores arriving data takes this lock before any other, and then looks for tombstones.
    """
    lock_name(conn, f"arrivals of {organisation}", shared=True)


def hold_off_arrivals(conn: Connection, organisation: str) -> None:
    """Take the other side of that lock, to delete."""
    lock_name(conn, f"arrivals of {organisation}")


def find(conn: Connection, organisation: str, names: Collection[str]) -> dict[str, Tombstone]:
    """Return the tombstones of these names, leaving out those that have none."""
    by_hash = {_hash(name): name for name in names}
    return {
        by_hash[id_hash]: Tombstone(*rest)
        for some in batched(by_hash, _FOUND_AT_ONCE)
        for id_hash, *rest in conn.execute(_FIND, {"organisation": organisation, "hashes": some})
    }


def deleted_among(
    conn: Connection, organisation: str, fingerprints: Collection[bytes]
) -> set[bytes]:
    """Return the fingerprints of those events that were deleted although they are dated later."""
    by_name = {of_event(each): each for each in fingerprints}
    return {by_name[name] for name in find(conn, organisation, by_name)}


def add(conn: Connection, organisation: str, new: Mapping[str, Tombstone]) -> None:
    """Store tombstones by their names, in place of any earlier ones."""
    values = [
        {"organisation": organisation, "id_hash": _hash(name), "deleted_at": at, "in_turn": in_turn}
        for name, (at, in_turn) in sorted(new.items())
    ]
    if values:
        conn.execute(upsert(conn, tombstones, "deleted_at", "in_turn"), values)
