"""Deleting sessions, so that they stay deleted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import batched

from fleet.core import limits, logs
from fleet.core.access import Caller
from fleet.core.attributes import Pairs
from fleet.core.clock import now
from fleet.core.errors import Invalid, Unavailable
from fleet.ingest.settling import Settler
from fleet.store import attributes, batches, erasure, expiry, sessions, tombstones, traces
from fleet.store.database import Connection, Database
from fleet.store.sessions import StoredSession
from sandbox.sessions.agents import top_level_flags


@dataclass(frozen=True)
class Matches:
    """How many sessions have some attributes, and the ids of the first of them."""

    total: int
    session_ids: Sequence[str]


@dataclass
class Deleter:
    """`forget` empties this process's caches of an organisation's sessions."""

    database: Database
    settler: Settler
    forget: Callable[[str], None]
    _erasures: dict[str, int] = field(default_factory=dict)

    async def delete(self, caller: Caller, session_id: str) -> None:
        """Delete a session with its events, spans, results and jobs."""
        organisation = caller.require("events:delete")
        await self.settler.sort(organisation, session_id)  # Other sessions' spans leave it first.
        await self.database.write(_delete, organisation, session_id)
        self.forget(organisation)
        logs.info("deleted a session", organisation=organisation)

    async def matches(self, caller: Caller, wanted: Pairs) -> Matches:
        """Find the sessions that have, or ever had, these attributes."""
        organisation = caller.require("events:delete")
        if not wanted:
            raise Invalid("invalid_filter", "name at least one attribute, such as user_id:u7")
        return await self.database.search(_matches, organisation, wanted)

    async def follow_deletions(self) -> None:
        """Forget what any process has deleted since the last call."""
        erasures = await self.database.read(erasure.counts)
        for organisation, _ in erasures.items() - self._erasures.items():
            self.forget(organisation)
        self._erasures = erasures


def _delete(conn: Connection, organisation: str, session_id: str) -> None:
    tombstones.hold_off_arrivals(conn, organisation)
    marks, in_turn, time = [], False, now()
    if traced := traces.find(conn, organisation, [session_id]).get(session_id):
        for some in batched(traces.of_session(conn, traced), 1000):
            for trace_id, names in traces.homes(conn, organisation, some).items():
                marks.append(tombstones.of_part(session_id, trace_id) if names[1:] else trace_id)
        traces.drop(conn, [traced])
    if session := sessions.find(conn, organisation, session_id):
        # A host whose clock is fast has dated events after now. Those are known by their content.
        later = [*batches.fingerprints_after(conn, session, time)]
        later += expiry.fingerprints_after(conn, session, time)
        marks += map(tombstones.of_event, later)
        in_turn = _is_in_a_turn(conn, session)
    if not (erasure.erase(conn, organisation, session_id) or traced):
        raise sessions.not_found(organisation, session_id)
    tombstones.add(conn, organisation, dict.fromkeys(marks, time))
    tombstones.add(conn, organisation, {session_id: time}, in_turn=in_turn)


def _is_in_a_turn(conn: Connection, session: StoredSession) -> bool:
    """Tell whether the session's flat events have begun a turn that they have not ended."""
    types = "agent_start", "human_input", "agent_end"
    events = batches.events_between(
        conn, session.id, session.first_batch, session.last_batch, types
    )
    ordered = sorted([] if session.is_document else events, key=lambda event: event.ts)
    flags = top_level_flags(None, ((e.agent_id, e.event_type, e.payload) for e in ordered))
    own = [event for event, top_level in zip(ordered, flags, strict=True) if top_level]
    return bool(own) and own[-1].event_type != "agent_end"


def _matches(conn: Connection, organisation: str, wanted: Pairs) -> Matches:
    if attributes.unindexed(conn, 1, organisation):
        message = "the attributes of sessions from before the upgrade are still being indexed"
        raise Unavailable("still_indexing", message, retry_after=10)
    return Matches(*erasure.that_ever_had(conn, organisation, wanted, limits.DELETED_AT_ONCE))
