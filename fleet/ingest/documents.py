"""Sessions that come whole."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import dropwhile
from typing import Any

from fleet.core.access import Caller
from fleet.core.attributes import indexed_attributes
from fleet.core.clock import now
from fleet.core.errors import Invalid, TooLarge
from fleet.core.fairness import Turns
from fleet.core.traits import IndexedTraits, indexable_traits
from fleet.ingest import contents
from fleet.ingest.bodies import expanded_json
from fleet.ingest.earlier_turns import with_only_its_turn
from fleet.ingest.masking import Masking
from fleet.ingest.parts import begins_a_turn
from fleet.records.batches import Batch, compress, tags_of
from fleet.records.evaluations import EvaluationRef
from fleet.records.sessions import StoredSession
from fleet.results.listings import Results
from fleet.scheduling import notifications
from fleet.scheduling.queue import JobQueue
from fleet.store.database import Connection, Database
from fleet.store.scores import evaluations
from fleet.store.sessions import batches, expiry, revisions, sessions, tombstones, traces
from sandbox.limits import SESSION_BYTES
from sandbox.runs.run import Run
from sandbox.sessions.model import Event, Session, time_text
from sandbox.sessions.parse import TOO_LARGE, BadSession, FlatEvent, parse_document
from sandbox.sessions.views.traits import traits_of
from sandbox.sessions.views.views import Views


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


@dataclass(frozen=True)
class Packed:
    """A session made ready to store, outside any transaction."""

    facts: dict[str, Any]
    revision: str
    content: bytes
    batch: Batch
    attributes: dict[str, str]
    traits: IndexedTraits
    other_revisions: list[str]  # the names of the same content under other masking rules

    @classmethod
    def of(cls, session: Session, other_forms: Sequence[Session] = ()) -> "Packed":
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
        tags = tags_of(
            {event.event_type for event in session.events},
            {session.agent_id, *map(session.agent_of, session.events)},
            {session.environment},
        )
        batch = Batch(datetime.fromisoformat(min(times)), datetime.fromisoformat(max(times)), tags)
        indexed, traits = indexed_attributes(session), indexable_traits(traits_of(session))
        others = [each.revision() for each in other_forms]
        return cls(facts, session.revision(), compress(document), batch, indexed, traits, others)


@dataclass
class Documents:
    """A document replaces its session's events, and is scored at once."""

    database: Database
    queue: JobQueue
    results: Results
    turns: Turns[str]

    async def submit(self, caller: Caller, document: bytes) -> Receipt:
        """Decode a document, and store its session."""
        organisation = caller.require("events:write")
        async with self.turns.turn(organisation):
            return await self.store(organisation, await asyncio.to_thread(_parsed, document))

    async def with_runs(self, caller: Caller, receipt: Receipt) -> Receipt:
        """Wait until the hosted evals have run, and return the receipt with their runs."""
        if receipt.deleted:
            return receipt
        evaluation = await self.results.once_hosted(caller, receipt.evaluation.evaluation_id)
        return replace(receipt, runs=evaluation.runs)

    async def store(self, organisation: str, sent: Session) -> Receipt:
        """Store what may be kept of a session, with its jobs. The caller holds a turn."""
        masking = await Masking.of(self.database, organisation)
        session, other_forms = await masking.session(sent)
        packed = await asyncio.to_thread(Packed.of, session, other_forms)
        if masking.masks and packed.facts["event_bytes"] > SESSION_BYTES:
            raise TooLarge("session_too_large", f"once it is masked, {TOO_LARGE}")
        deleted_at = None
        while True:
            stored = await self.database.write(self._store, organisation, packed, deleted_at)
            if isinstance(stored, Receipt):
                self.queue.wake()
                return stored
            deleted_at = stored
            rest = await self.database.search(
                _packed_after, organisation, session, other_forms, deleted_at
            )
            if rest is None:
                nothing = EvaluationRef(0, "")
                return Receipt(packed.facts["session_id"], "", nothing, True, deleted=True)
            packed = rest

    def _store(
        self, conn: Connection, organisation: str, packed: Packed, cut_for: datetime | None
    ) -> Receipt | datetime:
        """Store a document, or return the time of a deletion that it has not been cut for yet."""
        tombstones.hold_off_deleting(conn, organisation)
        session_id = packed.facts["session_id"]
        deletion = tombstones.find(conn, organisation, [session_id]).get(session_id)
        if deletion and deletion.at != cut_for:
            return deletion.at
        if traces.find(conn, organisation, [session_id]):
            traces.lock(conn, organisation)
            for traced in traces.find(conn, organisation, [session_id]).values():
                traces.replace_by_a_document(conn, traced)
        session = sessions.lock_or_add(conn, organisation, packed.facts)
        if repeat := _repeat_in_another_form(conn, session, packed):
            return repeat
        known = revisions.find(conn, session, packed.revision) if session.revision_row else None
        scored = evaluations.latest_whole_of_revision(conn, known) if known else None
        duplicate = bool(scored) and not session.expired
        replaced = bool(session.revision_row) and known != session.revision_row
        is_all_there_is = session.event_count == packed.facts["event_count"]
        if not (duplicate and known == session.revision_row and is_all_there_is):
            session = make_current(conn, session, packed)
            if scored:
                notifications.update_scores(conn, session)
        if not scored:
            scored = self.queue.score(conn, session, self.queue.sources(conn, organisation))
            if self.queue.room(conn, organisation) < 0:
                raise self.queue.backlog_full()
        return Receipt(session.session_id, packed.revision, scored, duplicate, replaced=replaced)


def _repeat_in_another_form(
    conn: Connection, session: StoredSession, packed: Packed
) -> Receipt | None:
    """Answer for a session that has just this content, as it was masked when it first came."""
    if not packed.other_revisions or session.expired:
        return None
    current = revisions.get(conn, session.revision_row)
    if not (current and current.name in packed.other_revisions):
        return None
    scored = evaluations.latest_whole_of_revision(conn, current.row)
    if scored and session.event_count == packed.facts["event_count"]:
        return Receipt(session.session_id, current.name, scored, duplicate=True)
    return None


def make_current(conn: Connection, session: StoredSession, packed: Packed) -> StoredSession:
    """Make a document all the content of a locked session."""
    is_new = not (session.revision_row or session.last_batch)
    row = revisions.find_or_add(
        conn,
        session,
        packed.revision,
        packed.facts["event_count"],
        packed.attributes,
        packed.traits,
    )
    revisions.keep_document(conn, row, packed.content)
    if session.first_batch == session.last_batch and not is_new:
        batches.drop_document(conn, session)
    if session.expired:
        expiry.forget(conn, session)
    batch = batches.add(conn, session, replace(packed.batch, revision_row=row))
    end = max(packed.facts["ended_at"], packed.batch.last_ts)
    return contents.withdraw(
        conn,
        session,
        **packed.facts,
        last_event_at=None,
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


def _packed_after(
    conn: Connection,
    organisation: str,
    session: Session,
    other_forms: list[Session],
    deleted_at: datetime,
) -> Packed | None:
    """Pack what a document has beyond what was deleted. Events without times count as deleted."""
    deleted = time_text(deleted_at)
    if not session.timed:
        return None
    events = sorted(session.events, key=lambda event: event.ts)
    # An event may have been stored with all its history, or after an earlier deletion without it.
    numbers = {
        FlatEvent(
            form.session_id, form.agent_of(e), form.environment, *e[1:3], payload
        ).fingerprint(): number
        for form in (session, *other_forms)
        for number, e in enumerate(sorted(form.events, key=lambda event: event.ts), 1)
        for payload in (e.payload, with_only_its_turn(e.payload))
    }
    known = [numbers[each] for each in tombstones.deleted_among(conn, organisation, numbers)]
    cut = max([*known, sum(event.ts <= deleted for event in events)])
    if not cut and session.events:
        return Packed.of(replace(session, events=_without_earlier_turns(session.events)))
    later = _without_earlier_turns(events[cut:])
    marks = [e for e in events[:cut] if begins_a_turn(e) or e.event_type == "agent_end"]
    if marks and marks[-1].event_type != "agent_end":  # The rest of that turn goes too.
        later = list(dropwhile(lambda event: not begins_a_turn(event), later))
    if not later:
        return None
    # The start that declared what the source lacks may be among the events that are left out.
    lacks, start = tuple(sorted(Views(session).declared)), min(event.ts for event in later)
    return Packed.of(replace(session, events=later, started_at=start, unrecorded=lacks))


def _without_earlier_turns(events: list[Event]) -> list[Event]:
    return [event._replace(payload=with_only_its_turn(event.payload)) for event in events]


def _parsed(body: bytes) -> Session:
    document = expanded_json(body, SESSION_BYTES, TooLarge("session_too_large", TOO_LARGE))
    try:
        return parse_document(document)
    except BadSession as error:
        where = f"line {error.line}: " if error.line else ""
        raise Invalid("invalid_session", f"{where}{error}") from None
