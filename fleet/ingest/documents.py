"""Sessions that come whole."""

import asyncio
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from fleet.core.access import Caller
from fleet.core.attributes import indexed_attributes
from fleet.core.clock import now
from fleet.core.errors import Invalid, TooLarge
from fleet.core.fairness import Turns
from fleet.ingest.bodies import expanded_json
from fleet.results.listings import Results
from fleet.scheduling import news
from fleet.scheduling.queue import JobQueue
from fleet.store import batches, evaluations, expiry, revisions, sessions, tombstones
from fleet.store.batches import Batch
from fleet.store.database import Connection, Database
from fleet.store.evaluations import EvaluationRef
from fleet.store.sessions import StoredSession
from fleet.store.types import compress
from sandbox.limits import SESSION_BYTES
from sandbox.runs import Run
from sandbox.sessions.model import Session, time_text
from sandbox.sessions.parse import TOO_LARGE, BadSession, parse_document
from sandbox.sessions.views import Views


@dataclass(frozen=True)
class Receipt:
    """A session has been stored. It is a `duplicate` if the server had this content already."""

    session_id: str
    session_revision: str
    evaluation: EvaluationRef
    duplicate: bool
    runs: list[Run] = field(default_factory=list)
    deleted: bool = False  # Nothing was stored, because all of it is from before a deletion.
    replaced: bool = False  # The session had other content until now.


@dataclass
class _Deleted(Exception):
    """A document has events from before its session was deleted."""

    at: datetime


@dataclass(frozen=True)
class Packed:
    """A session made ready to store, outside any transaction."""

    facts: dict[str, Any]
    revision: str
    content: bytes
    batch: Batch
    attributes: dict[str, str]
    timed: bool

    @classmethod
    def of(cls, session: Session) -> "Packed":
        """Pack a session. One without times is listed under its arrival."""
        document, arrival = session.to_json(), time_text(now())
        start, end = (session.started_at, session.ended_at) if session.timed else (arrival, arrival)
        facts = {
            "session_id": session.session_id,
            "agent_id": session.agent_id,
            "environment": session.environment,
            "started_at": datetime.fromisoformat(start),
            "ended_at": datetime.fromisoformat(end),
            "event_count": len(session.events),
            "event_bytes": len(document),
        }
        times = [event.ts for event in session.events if session.timed] or [start]
        tags = batches.tags_of(
            {event.event_type for event in session.events},
            {session.agent_id, *map(session.agent_of, session.events)},
            {session.environment},
        )
        batch = Batch(datetime.fromisoformat(min(times)), datetime.fromisoformat(max(times)), tags)
        indexed = indexed_attributes(session)
        return cls(facts, session.revision(), compress(document), batch, indexed, session.timed)


@dataclass
class Documents:
    """A document replaces its session's events, and is scored at once."""

    database: Database
    queue: JobQueue
    results: Results
    turns: Turns[str]

    async def submit(self, caller: Caller, document: bytes, *, wait: bool = False) -> Receipt:
        """Store a session with its jobs. With `wait`, return once the hosted evals have run."""
        organisation = caller.require("events:write")
        if wait:
            caller.require("evaluations:read")
        async with self.turns.turn(organisation):
            receipt = await self._store_what_may_be_kept(organisation, document)
        self.queue.wake()
        if receipt.deleted or not wait:
            return receipt
        evaluation = await self.results.once_hosted(caller, receipt.evaluation.evaluation_id)
        return replace(receipt, runs=evaluation.runs)

    async def _store_what_may_be_kept(self, organisation: str, document: bytes) -> Receipt:
        packed = await asyncio.to_thread(lambda: Packed.of(_parsed(document)))
        while True:
            try:
                return await self.database.write(self._store, organisation, packed)
            except _Deleted as deletion:
                rest = await asyncio.to_thread(_packed_after, document, deletion.at)
            if rest is None:
                nothing = EvaluationRef(0, "")
                return Receipt(packed.facts["session_id"], "", nothing, True, deleted=True)
            packed = rest

    def _store(self, conn: Connection, organisation: str, packed: Packed) -> Receipt:
        tombstones.hold_off_deleting(conn, organisation)
        for deleted_at in tombstones.times(
            conn, organisation, [packed.facts["session_id"]]
        ).values():
            if packed.batch.first_ts <= deleted_at or not packed.timed:
                raise _Deleted(deleted_at)
        session = sessions.lock_or_add(conn, organisation, packed.facts)
        known = revisions.find(conn, session, packed.revision) if session.revision_row else None
        scored = evaluations.latest_whole_of_revision(conn, known) if known else None
        duplicate = bool(scored) and not session.expired
        replaced = bool(session.revision_row) and known != session.revision_row
        is_all_there_is = session.event_count == packed.facts["event_count"]
        if not (duplicate and known == session.revision_row and is_all_there_is):
            session = make_current(conn, session, packed)
            if scored:
                news.update_scores(conn, session)
        if not scored:
            scored = self.queue.score(conn, session, self.queue.sources(conn, organisation))
            if self.queue.room(conn, organisation) < 0:
                raise self.queue.backlog_full()
        return Receipt(session.session_id, packed.revision, scored, duplicate, replaced=replaced)


def make_current(conn: Connection, session: StoredSession, packed: Packed) -> StoredSession:
    """Make a document all the content of a locked session."""
    is_new = not (session.revision_row or session.last_batch)
    row = None if is_new else revisions.find(conn, session, packed.revision)
    row = row or revisions.add(
        conn, session, packed.revision, packed.facts["event_count"], packed.attributes
    )
    revisions.keep_document(conn, row, packed.content)
    if session.is_document and not is_new:
        batches.drop_document(conn, session)
    if session.expired:
        expiry.forget(conn, session)
    batch = batches.add(conn, session, replace(packed.batch, revision_row=row))
    end = max(packed.facts["ended_at"], packed.batch.last_ts)
    return sessions.update(
        conn,
        session,
        **packed.facts,
        **dict.fromkeys(("first_batch", "last_batch", "ended_batch"), batch),
        revision_row=row,
        arrived_at=now(),
        last_end_at=end,
        released_through=end,
        due_at=None,
        awaits_job=False,
        expired=False,
        fault=None,
    )


def _packed_after(body: bytes, deleted_at: datetime) -> Packed | None:
    """Pack the events that are dated after a deletion. Those without times count as before it."""
    session, deleted = _parsed(body), time_text(deleted_at)
    later = [event for event in session.events if event.ts > deleted and session.timed]
    if not later:
        return None
    # The start that declared what the source lacks may be among the events that are left out.
    lacks, start = tuple(sorted(Views(session).declared)), min(event.ts for event in later)
    return Packed.of(replace(session, events=later, started_at=start, unrecorded=lacks))


def _parsed(body: bytes) -> Session:
    document = expanded_json(body, SESSION_BYTES, TooLarge("session_too_large", TOO_LARGE))
    try:
        return parse_document(document)
    except BadSession as error:
        where = f"line {error.line}: " if error.line else ""
        raise Invalid("invalid_session", f"{where}{error}") from None
