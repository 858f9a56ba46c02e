"""The step between decoding a request and storing it, for an organisation that masks.

What was sent before the rules changed is stored in another form. So this step also finds the
session that an id belongs to, and leaves out what is stored already.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from itertools import batched
from operator import attrgetter
from typing import Any

from authoring.masking.masker import Masker, TooMuchToMask
from fleet.core.errors import TooLarge
from fleet.records.batches import Batch, split_fingerprints
from fleet.records.feedback import NewFeedback
from fleet.records.span_chunks import encode, span_digests_in
from fleet.store.database import Connection, Database
from fleet.store.feedback import feedback
from fleet.store.feedback.feedback import Row
from fleet.store.sessions import batches, masking, sessions, tombstones, traces
from fleet.store.sessions.masking import Masks
from sandbox.sessions.model import Session
from sandbox.sessions.parse import FlatEvent
from sandbox.sessions.spans.records.record import Record

# Every other field of a record is masked, so that a new field cannot be forgotten.
_NOT_CONTENT = """trace_id span_id parent_id kind start end status lost_attributes traits position
    input_tokens output_tokens cached_tokens cache_write_tokens follows""".split()
_CONTENT = [field.name for field in fields(Record) if field.name not in _NOT_CONTENT]
_content_of = attrgetter(*_CONTENT)
_FEEDBACK_COLUMNS = "name", "author", "text", "note"


@dataclass
class Masking:
    """Masks one request. For an organisation that has never masked, it changes nothing."""

    database: Database
    organisation: str
    masks: Masks | None

    @classmethod
    async def of(cls, database: Database, organisation: str) -> "Masking":
        """Read the rules. They are never cached, so a change holds at once on every server."""
        masks = await database.read(masking.masks, organisation)
        needs_no_key = masks and not masks.key and not masks.rules[0]
        return cls(database, organisation, None if needs_no_key else masks)

    async def session(self, sent: Session) -> tuple[Session, list[Session]]:
        """Return a session masked, and the other forms in which the server may have had it."""
        if not (masks := self.masks):
            return sent, []
        masked = await _in_thread(masks.masker(masks.rules[0]).session, sent)
        name = (await self._stored_ids([sent.session_id]))[sent.session_id]
        others = []
        if await self.database.read(_is_known, self.organisation, name):
            for rules in masks.rules[1:]:
                if (other := await _in_thread(masks.masker(rules).session, sent)) is not masked:
                    others += [replace(other, session_id=n) for n in {name, other.session_id}]
        return replace(masked, session_id=name), others

    async def events(self, sent: list[FlatEvent]) -> list[FlatEvent]:
        """Return the events masked, without those that came before in another form."""
        if not (masks := self.masks):
            return sent
        names = await self._stored_ids(event.session_id for event in sent)
        masked = await _in_thread(_events, masks.masker(masks.rules[0]), sent, names)
        known, deleted = await self.database.search(_stored_events, self.organisation, masked)
        numbers = [
            n for n, e in enumerate(masked) if e.session_id in known or e.session_id in deleted
        ]
        repeats: set[int] = set()
        for rules in masks.rules[1:] if numbers else ():
            some = [sent[number] for number in numbers]
            prints = await _in_thread(_fingerprints, masks.masker(rules), some, names)
            gone: set[bytes] = set()
            if deleted:
                every = [each for own in prints for each in own]
                gone = await self.database.read(tombstones.deleted_among, self.organisation, every)
            for number, own in zip(numbers, prints, strict=True):
                if own & gone or not own.isdisjoint(known.get(masked[number].session_id, ())):
                    repeats.add(number)
        return [event for number, event in enumerate(masked) if number not in repeats]

    async def records(self, sent: list[Record]) -> list[Record]:
        """Return the records of spans and logs masked, likewise."""
        if not (masks := self.masks):
            return sent
        names = await self._stored_ids(filter(None, (each.session_id for each in sent)))
        masked = await _in_thread(_records, masks.masker(masks.rules[0]), sent, names)
        ids = {each.trace_id for each in masked}
        trace_ids, digests = await self.database.search(_stored_spans, self.organisation, ids)
        numbers = [n for n, each in enumerate(masked) if each.trace_id in trace_ids]
        repeats: set[int] = set()
        for rules in masks.rules[1:] if numbers else ():
            pairs = [(sent[number], masked[number]) for number in numbers]
            others = await _in_thread(_digests, masks.masker(rules), pairs, names)
            repeats.update(n for n, each in zip(numbers, others, strict=True) if each in digests)
        return [record for number, record in enumerate(masked) if number not in repeats]

    async def feedback(self, sent: Sequence[NewFeedback]) -> Sequence[NewFeedback]:
        """Return feedback masked."""
        if not self.masks:
            return sent
        rows: list[Row] = [
            {name: getattr(each, name) for name in ("session_id", "name", "author", "note")}
            | {"text": each.value if isinstance(each.value, str) else None}
            for each in sent
        ]
        masked = zip(sent, await self.feedback_rows(rows), strict=True)
        return [replace(each, value=row.pop("text") or each.value, **row) for each, row in masked]

    async def feedback_rows(self, sent: list[Row]) -> list[Row]:
        """Return rows of feedback masked."""
        if not (sent and (masks := self.masks)):
            return sent
        texts = [[row[name] for name in _FEEDBACK_COLUMNS] for row in sent]
        masked = await _in_thread(masks.masker(masks.rules[0]).mask, texts)
        names = await self._stored_ids(filter(None, (row["session_id"] for row in sent)))
        rows = [
            row
            | dict(zip(_FEEDBACK_COLUMNS, own, strict=True))
            | {"session_id": names.get(row["session_id"], row["session_id"])}
            for row, own in zip(sent, masked, strict=True)
        ]
        # Whoever has spoken before keeps that form of their name, so that they count once.
        forms = await _in_thread(masks.forms, {row["author"] for row in sent})
        if any(own[1:] for own in forms.values()):
            ids = set(names.values())
            given = await self.database.read(feedback.authors_on, self.organisation, ids)
            for old, row in zip(sent, rows, strict=True):
                own = (
                    f for f in forms[old["author"]] if (row["session_id"], row["name"], f) in given
                )
                row["author"] = next(own, row["author"])
        return rows

    async def _stored_ids(self, sent: Iterable[str]) -> dict[str, str]:
        """Return the id under which each session is kept. A deleted one stays deleted under it.

        Feedback that waits under another form of the id is moved to this one.
        """
        assert self.masks
        forms = await _in_thread(self.masks.forms, set(sent))
        if not any(own[1:] for own in forms.values()):
            return {name: name for name in forms}
        names, new = await self.database.search(_ids_and_tombstones, self.organisation, forms)
        if new:
            await self.database.write(tombstones.add, self.organisation, new)
        moves = {f: names[name] for name, own in forms.items() for f in own if f != names[name]}
        if await self.database.read(feedback.waiting_for, self.organisation, moves):
            await self.database.write(feedback.move, self.organisation, moves)
        return names


async def _in_thread[*A, R](work: Callable[[*A], R], *arguments: *A) -> R:
    try:
        return await asyncio.to_thread(work, *arguments)
    except TooMuchToMask as error:
        message = f"the request cannot be masked, because {error}; nothing was stored"
        raise TooLarge("too_much_to_mask", message) from None


def _ids_and_tombstones(
    conn: Connection, organisation: str, forms: dict[str, list[str]]
) -> tuple[dict[str, str], dict[str, tombstones.Tombstone]]:
    """Return the stored ids, and the tombstones that they lack although another form has one."""
    names = masking.stored_ids(conn, organisation, forms)
    copies = [
        (name_of(form), name_of(names[sent]))
        for sent, own in forms.items()
        for form in own
        for name_of in (str, tombstones.of_events)
        if form != names[sent]
    ]
    found = tombstones.find(conn, organisation, {name for pair in copies for name in pair})
    new = {}
    for old, name in copies:
        if old in found and (name not in found or found[name].at < found[old].at):
            found[name] = new[name] = found[old]
    return names, new


def _is_known(conn: Connection, organisation: str, name: str) -> bool:
    return bool(
        sessions.find(conn, organisation, name) or tombstones.find(conn, organisation, [name])
    )


def _events(masker: Masker, sent: list[FlatEvent], names: dict[str, str]) -> list[FlatEvent]:
    masked = masker.mask([(e.agent_id, e.environment, e.event_type, e.payload) for e in sent])
    return [
        FlatEvent(names[event.session_id], agent, environment, event.ts, kind, payload)
        for event, (agent, environment, kind, payload) in zip(sent, masked, strict=True)
    ]


def _fingerprints(masker: Masker, sent: list[FlatEvent], names: dict[str, str]) -> list[set[bytes]]:
    """Return each event's fingerprints under other rules, in its session or in a deleted one."""
    ids = masker.mask([event.session_id for event in sent])
    return [
        {event._replace(session_id=each).fingerprint() for each in {name, event.session_id}}
        for event, name in zip(_events(masker, sent, names), ids, strict=True)
    ]


def _stored_events(
    conn: Connection, organisation: str, events: list[FlatEvent]
) -> tuple[dict[str, set[bytes]], set[str]]:
    """Return by session the fingerprints of stored events of these times, and who was deleted."""
    times = defaultdict[str, list[str]](list)
    for event in events:
        times[event.session_id].append(event.ts)
    known = {}
    for some in batched(times, 1000):
        for name, session in sessions.find_all(conn, organisation, some).items():
            first, last = (datetime.fromisoformat(pick(times[name])) for pick in (min, max))
            if stored := batches.fingerprints_around(conn, session, Batch(first, last, "")):
                if unknown := [number for number, joined in stored.items() if joined is None]:
                    stored.update(batches.work_out_fingerprints(conn, unknown))
                known[name] = set(split_fingerprints(b"".join(filter(None, stored.values()))))
    return known, set(tombstones.find(conn, organisation, times))


def _records(masker: Masker, sent: list[Record], names: dict[str, str]) -> list[Record]:
    contents = list(map(_content_of, sent))
    masked = []
    for record, old, new in zip(sent, contents, masker.mask(contents), strict=True):
        name = names.get(record.session_id or "", record.session_id)
        if new is old and name == record.session_id:
            masked.append(record)
            continue
        changes: dict[str, Any] = dict(zip(_CONTENT, new, strict=True), session_id=name)
        # A log record's ids are plain hashes of what it holds, which would confirm a guess.
        if "log" in record.traits and new is not old:
            changes["span_id"] = masker.digest(record.span_id)[:16]
        if "log" in record.traits and not record.parent_id and name != record.session_id:
            changes["trace_id"] = masker.digest(record.trace_id)[:32]
        masked.append(replace(record, **changes))
    return masked


def _digests(
    masker: Masker, pairs: list[tuple[Record, Record]], names: dict[str, str]
) -> list[bytes | None]:
    """Return each sent record's digest under other rules, unless they make the same of it."""
    others = _records(masker, [sent for sent, _ in pairs], names)
    return [
        None if other is masked else encode([other])[0].digest
        for other, (_, masked) in zip(others, pairs, strict=True)
    ]


def _stored_spans(
    conn: Connection, organisation: str, trace_ids: set[str]
) -> tuple[set[str], set[bytes]]:
    """Return which of these traces are stored, and the digests of their sessions' spans."""
    stored, digests = set[str](), set[bytes]()
    for some in batched(trace_ids, 1000):
        if homes := traces.homes(conn, organisation, some):
            stored.update(homes)
            found = traces.find(conn, organisation, {n for own in homes.values() for n in own})
            for chunks in traces.digests(conn, found.values()).values():
                digests.update(span_digests_in(chunks))
    return stored, digests
