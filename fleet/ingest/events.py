"""Sessions that arrive event by event.

A request is stored whole or not at all, in transactions that are all short. A small one takes one.
A large one is first staged in pieces, which count once the last is there. Its events are then added
to their sessions a few at a time, by another process if this one dies.
"""

import asyncio
import json
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from fleet.core import limits
from fleet.core.access import Caller
from fleet.core.background import to_its_end
from fleet.core.clock import MICROSECOND, now
from fleet.core.errors import FleetError, Invalid, TooLarge
from fleet.core.fairness import Turns
from fleet.ingest.bodies import expanded_json
from fleet.ingest.masking import Masking
from fleet.ingest.parts import Part, grouped, parts_of
from fleet.ingest.settling import Settler
from fleet.records.batches import compress, split_fingerprints
from fleet.records.sessions import StoredSession
from fleet.scheduling.queue import JobQueue
from fleet.store.database import Connection, Database
from fleet.store.sessions import attributes, batches, expiry, sessions, staged, tombstones
from fleet.store.sessions.tombstones import Tombstone, of_events
from sandbox.limits import KIB, MIB
from sandbox.sessions.model import json_bytes
from sandbox.sessions.parse import BadSession, FlatEvent, parse_events

_PARTS_AT_ONCE = 5
_BYTES_AT_ONCE = 512 * KIB
_PARTS_IN_A_PIECE = 500
_TAKE_OVER_AFTER = timedelta(seconds=10)
_DISCARD_AFTER = timedelta(hours=1)

type _Step = Callable[[Connection], None]


@dataclass(frozen=True)
class Accepted:
    """How many events were new, and how many their sessions had, now or before a deletion."""

    accepted: int
    duplicates: int


@dataclass
class _NotReady(Exception):
    """A transaction found work that belongs outside it."""

    unwanted: set[bytes]  # events that are stored already, or from before a deletion
    batches_without_fingerprints: set[int]
    histories_to_cut: set[str]  # deleted sessions, whose events are to lose their earlier history


@dataclass
class Events:
    """Stores flat events, and notes when their sessions are due."""

    database: Database
    queue: JobQueue
    settler: Settler
    turns: Turns[str]
    settle_seconds: float

    async def add(self, caller: Caller, body: bytes) -> Accepted:
        """Store all of a request's events or none. What they end is queued before this returns."""
        organisation = caller.require("events:write")
        async with self.turns.turn(organisation):
            masking = await Masking.of(self.database, organisation)
            sent = await asyncio.to_thread(_parsed, body)
            count, parts = len(sent), await asyncio.to_thread(parts_of, await masking.events(sent))
            has_end = any(part.last_end_at for part in parts)
            if len(_transactions(parts)) > 1:
                storing = asyncio.create_task(self._stage_and_store(organisation, parts, has_end))
                accepted = await to_its_end(storing)
            else:
                accepted = await self._store(organisation, parts, needs_room=True)
        if has_end and accepted:
            with suppress(FleetError):  # The events are stored, so the background can go on.
                await self.settler.settle(organisation)
        return Accepted(accepted, count - accepted)

    async def resume_uploads(self) -> None:
        """Finish the large requests whose process died, and discard those that were not whole."""
        for complete, patience in (True, _TAKE_OVER_AFTER), (False, _DISCARD_AFTER):
            left = await self.database.read(staged.abandoned, complete, now() - patience)
            for upload, organisation in left:
                while piece := await self.database.read(staged.first_piece, upload):
                    parts = await asyncio.to_thread(_unstaged, piece[1]) if complete else []
                    await self._store_piece(organisation, upload, piece[0], parts)

    async def _stage_and_store(self, organisation: str, parts: list[Part], has_end: bool) -> int:
        pieces = list(grouped(parts, _PARTS_IN_A_PIECE, _BYTES_AT_ONCE, lambda part: part.size))
        upload, numbers = 0, list[int]()

        def stage(conn: Connection, content: bytes) -> tuple[int, int]:
            if has_end and not upload and self.queue.room(conn, organisation) <= 0:
                raise self.queue.backlog_full()
            own = upload or staged.begin(conn, organisation)
            staged.touch(conn, own, complete=len(numbers) + 1 == len(pieces))
            return own, staged.add_piece(conn, own, content)

        try:
            for piece in pieces:
                content = await asyncio.to_thread(_staged, piece)
                upload, number = await self.database.write(stage, content)
                numbers.append(number)
        except FleetError:
            with suppress(FleetError):  # A full disk needs the room back.
                for number in numbers:
                    await self.database.write(staged.drop_piece, upload, number)
            raise
        accepted = 0
        for number, piece in zip(numbers, pieces, strict=True):
            accepted += await self._store_piece(organisation, upload, number, piece)
        return accepted

    async def _store_piece(
        self, organisation: str, upload: int, piece: int, parts: list[Part]
    ) -> int:
        *first, last = _transactions(parts) or [[]]
        accepted = 0
        for some in first:
            accepted += await self._store(organisation, some, partial(staged.touch, upload=upload))
        drop = partial(staged.drop_piece, upload=upload, piece=piece)
        return accepted + await self._store(organisation, last, drop)

    async def _store(
        self,
        organisation: str,
        parts: list[Part],
        step: _Step | None = None,
        *,
        needs_room: bool = False,
    ) -> int:
        """Add a few parts to their sessions, in one transaction with `step`."""
        while True:
            try:
                return await self.database.write(self._add, organisation, parts, step, needs_room)
            except _NotReady as lack:
                if numbers := list(lack.batches_without_fingerprints):
                    found = await self.database.read(batches.work_out_fingerprints, numbers)
                    await self.database.write(batches.add_fingerprints, found)
                parts = await asyncio.to_thread(_without, parts, lack)

    def _add(
        self,
        conn: Connection,
        organisation: str,
        parts: list[Part],
        step: _Step | None,
        needs_room: bool,
    ) -> int:
        tombstones.hold_off_deleting(conn, organisation)
        if step:
            step(conn)
        deleted = tombstones.find(conn, organisation, {part.first.session_id for part in parts})
        lack, accepted, ends_one = _NotReady(set(), set(), set()), 0, False
        for part in parts:
            deletion = deleted.get(part.first.session_id)
            if deletion and (unwanted := _deleted_in(conn, organisation, part)):
                lack.unwanted |= unwanted
                continue
            if deletion and not part.histories_are_cut:
                lack.histories_to_cut.add(part.first.session_id)
                continue
            session = sessions.lock_or_add(conn, organisation, _first_facts(part))
            stored = (
                batches.fingerprints_around(conn, session, part.batch) if session.last_batch else {}
            )
            unknown = {number for number, joined in stored.items() if joined is None}
            known = {key for each in stored.values() for key in split_fingerprints(each or b"")}
            if part.events.keys() <= known:
                continue
            if unknown or not known.isdisjoint(part.events):
                lack.batches_without_fingerprints |= unknown
                lack.unwanted |= known & part.events.keys()
                continue
            self._extend(conn, session, part)
            accepted += len(part.events)
            ends_one = ends_one or part.last_end_at is not None
        if lack.unwanted or lack.batches_without_fingerprints or lack.histories_to_cut:
            raise lack
        if needs_room and ends_one and self.queue.room(conn, organisation) <= 0:
            raise self.queue.backlog_full()
        return accepted

    def _extend(self, conn: Connection, session: StoredSession, part: Part) -> None:
        batch, count = part.batch, len(part.events)
        is_first = batch.first_ts < session.started_at and not session.revision_row
        changes = _first_facts(part) if is_first else {}
        new = count
        if session.expired:
            new -= expiry.strike_off(conn, session, batch, part.events)
            # Whether all its spans are back too is found out when it is settled.
            changes["expired"] = bool(session.span_event_count) or expiry.lacks_events(
                conn, session
            )
        changes |= {
            "last_batch": batches.add(conn, session, batch),
            "last_event_at": (
                max(batch.last_ts, session.latest_event_at) if session.last_batch else batch.last_ts
            ),
            # Once it has been scored, its end is that of its content.
            "ended_at": (
                session.ended_at if session.revision_row else max(batch.last_ts, session.ended_at)
            ),
            "arrived_at": now(),
            "event_count": session.event_count + new,
            "event_bytes": session.event_bytes + part.size * new // count,
            "last_end_at": max(filter(None, (part.last_end_at, session.last_end_at)), default=None),
        }
        if wanted := self._when_due(session, part, restores=new < count):
            changes["due_at"] = sessions.next_due_at(session, wanted)
        sessions.update(conn, session, **changes)
        attributes.put_as_arrived(conn, session.organisation, {session.id: part.attributes})

    def _when_due(self, session: StoredSession, part: Part, restores: bool) -> datetime | None:
        """Say when these events may have changed what is scored. `fleet.ingest.due` decides."""
        after_an_end = part.last_end_at is not None or part.follows_an_end
        if after_an_end and part.is_last:
            return now()
        scored_through = filter(None, (session.last_end_at, session.released_through))
        is_late = any(part.batch.first_ts <= time for time in scored_through)
        if after_an_end or is_late or restores:
            return now() + timedelta(seconds=self.settle_seconds)
        return None


def _parsed(body: bytes) -> list[FlatEvent]:
    limit = limits.EVENT_BODY_BYTES
    message = f"a batch of events may take {limit // MIB} MiB; send it in parts"
    try:
        return parse_events(expanded_json(body, limit, TooLarge("body_too_large", message)))
    except BadSession as error:
        where = f"line {error.line}: " if error.line else ""
        raise Invalid("invalid_event", f"{where}{error}; nothing was stored") from None


def _deleted_in(conn: Connection, organisation: str, part: Part) -> set[bytes]:
    """Return the events that were deleted, or are the rest of a turn that was under way then."""
    session_id = part.first.session_id
    found = tombstones.find(conn, organisation, [session_id, of_events(session_id)])
    deletion = found[session_id]
    events = found.get(of_events(session_id), deletion)
    unwanted = part.dated_through(events.at)
    unwanted |= tombstones.deleted_among(conn, organisation, part.events.keys() - unwanted)
    if unwanted or not (events.in_turn or deletion.in_turn):
        return unwanted
    if not (begun_at := part.first_turn_at):
        return set(part.events)
    before = begun_at - MICROSECOND
    new = {session_id: Tombstone(deletion.at), of_events(session_id): Tombstone(before)}
    tombstones.add(conn, organisation, new)
    return part.dated_through(before)


def _transactions(parts: list[Part]) -> list[list[Part]]:
    return list(grouped(parts, _PARTS_AT_ONCE, _BYTES_AT_ONCE, lambda part: part.size))


def _without(parts: list[Part], lack: _NotReady) -> list[Part]:
    """Take the unwanted events out. Only when none is left are histories cut."""
    if lack.unwanted:
        return [rest for part in parts if (rest := part.without(lack.unwanted))]
    return [
        part.without_earlier_turns() if part.first.session_id in lack.histories_to_cut else part
        for part in parts
    ]


def _staged(parts: list[Part]) -> bytes:
    return compress(json_bytes([event for part in parts for event in part.events.values()]))


def _unstaged(content: bytes) -> list[Part]:
    return parts_of(FlatEvent(*fields) for fields in json.loads(zlib.decompress(content)))


def _first_facts(part: Part) -> dict[str, Any]:
    first, start = part.first, part.batch.first_ts
    names = {name: getattr(first, name) for name in ("session_id", "agent_id", "environment")}
    return names | {"started_at": start, "ended_at": start, "event_count": 0, "event_bytes": 0}
