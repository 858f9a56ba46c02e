"""Deleting sessions, so that they stay deleted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import batched

from fleet.core import limits, logs
from fleet.core.access import Caller
from fleet.core.clock import now
from fleet.core.encryption import SecretKeys
from fleet.core.errors import Invalid, NotFound
from fleet.core.filters.fields import GROUP_COLUMNS, Filter
from fleet.ingest.due import TURN_MARKS, has_an_open_turn
from fleet.ingest.feedback import place_due
from fleet.ingest.settling import Settler
from fleet.ingest.traces.deleted_spans import is_in_a_turn, tombstones_for
from fleet.ingest.traces.span_cache import DecodedSpans
from fleet.records.feedback import KEY_PREFIX
from fleet.records.sessions import not_found
from fleet.records.spans import TracedSession
from fleet.store.accounts import audit
from fleet.store.database import Connection, Database
from fleet.store.feedback import feedback, placing
from fleet.store.scores.unknown_names import unknown_attributes
from fleet.store.sessions import (
    attributes,
    batches,
    erasure,
    expiry,
    masking,
    sessions,
    tombstones,
    traces,
)
from fleet.store.sessions.tombstones import Tombstone


@dataclass(frozen=True)
class Matches:
    """How many sessions match, and the ids of the first of them."""

    total: int
    session_ids: Sequence[str]
    warnings: Sequence[str]


@dataclass
class Deleter:
    """`forget` empties this process's caches of an organisation's sessions."""

    database: Database
    settler: Settler
    forget: Callable[[str], None]
    _erasures: dict[str, int] = field(default_factory=dict)

    async def delete(self, caller: Caller, session_id: str) -> None:
        """Delete a session with its events, spans, results, jobs and feedback."""
        organisation = caller.require("events:delete")
        forms, absent = await self.database.read(masking.forms, organisation, session_id), 0
        for form in forms:  # Masking may have changed the id.
            try:
                await self._delete_stored(caller, form)
            except NotFound:
                absent += 1
        if absent == len(forms):
            raise not_found(organisation, session_id)

    async def _delete_stored(self, caller: Caller, session_id: str) -> None:
        organisation = caller.organisation
        await self.settler.sort(organisation, session_id)  # Other sessions' spans leave it first.
        spans = await self.database.search(_spans_of, organisation, session_id)
        await self.database.write(_delete, caller, self.database.secret_keys, session_id, spans)
        await place_due(self.database, organisation)  # This drops what waited for its spans.
        self.forget(organisation)
        logs.info("deleted a session", organisation=organisation)

    async def matches(self, caller: Caller, wanted: Filter) -> Matches:
        """Find the sessions that match. An attribute matches if they ever had it."""
        organisation = caller.require("events:delete", *wanted.permissions)
        if not any(wanted.given()):
            raise Invalid("invalid_filter", "give a filter, such as the attribute user_id:u7")
        names = (each.name for each in wanted.score_filters)
        if wanted.feedback_from and not any(name.startswith(KEY_PREFIX) for name in names):
            message = "whose feedback counts leaves out no session; also give a range of feedback"
            raise Invalid("invalid_filter", f"{message}, such as feedback.thumb:..0")
        return await self.database.search(_matches, organisation, wanted)

    async def follow_deletions(self) -> None:
        """Forget what any process has deleted since the last call."""
        erasures = await self.database.read(erasure.counts)
        for organisation, _ in erasures.items() - self._erasures.items():
            self.forget(organisation)
        self._erasures = erasures


def _delete(
    conn: Connection, caller: Caller, secret_keys: SecretKeys, session_id: str, spans: DecodedSpans
) -> None:
    organisation = caller.organisation
    tombstones.hold_off_arrivals(conn, organisation)
    traced = traces.find(conn, organisation, [session_id]).get(session_id)
    time, events_in_turn = now(), False
    new, spans_in_turn = _drop_spans(conn, organisation, traced, spans) if traced else ({}, False)
    if session := sessions.find(conn, organisation, session_id):
        # A host whose clock is fast has dated events after now. Those are known by their content.
        later = [*batches.fingerprints_after(conn, session, time)]
        later += expiry.fingerprints_after(conn, session, time)
        new |= dict.fromkeys(map(tombstones.of_event, later), Tombstone(time))
        own = session.id, session.first_batch, session.last_batch
        marks = batches.events_between(conn, *own, TURN_MARKS)
        events_in_turn = not session.is_document and has_an_open_turn(marks)
    had_attributes = attributes.ever(conn, session.id) if session else []
    had_feedback = feedback.erase(conn, organisation, session_id)
    if not (erasure.erase(conn, organisation, session_id) or traced or had_feedback):
        raise not_found(organisation, session_id)
    of_events = tombstones.of_events(session_id)
    earlier = tombstones.find(conn, organisation, [of_events]).get(of_events, Tombstone(time))
    new[of_events] = Tombstone(max(time, earlier.at), events_in_turn)
    new[session_id] = Tombstone(time, spans_in_turn)
    tombstones.add(conn, organisation, new)
    hasher = audit.hasher(conn, secret_keys, organisation)
    hashes = sorted({hasher.attribute(name, value) for name, value in had_attributes})
    details = {"events": session.event_count if session else 0, "attributes": hashes}
    audit.record(conn, caller, "session.delete", hasher.session(session_id), details)
    placing.note_traces(conn, organisation, [session_id])  # The id may be a trace's.


def _drop_spans(
    conn: Connection, organisation: str, traced: TracedSession, spans: DecodedSpans
) -> tuple[dict[str, Tombstone], bool]:
    """Delete a session's spans. Return their tombstones, and whether a turn was under way."""
    time, rows = now(), traces.of_session(conn, traced)
    found = spans.catch_up(conn, traced).traces if _is_readable(traced) else {}
    new: dict[str, Tombstone] = {}
    for some in batched(rows, 1000):
        for trace_id, names in traces.homes(conn, organisation, some).items():
            scored, is_shared = rows[trace_id].scored_spans, len(names) > 1
            has_expired = bool(scored) and _is_readable(traced)
            if part := found.get(trace_id):
                new |= tombstones_for(part, time, is_shared=is_shared)
            elif is_shared or has_expired:
                ids = (tombstones.of_span(trace_id, span_id) for span_id in scored)
                new |= dict.fromkeys([tombstones.of_part(trace_id), *ids], Tombstone(time))
            else:
                new[trace_id] = Tombstone(time)
    traces.drop(conn, traced)
    placing.forget_traces(conn, organisation, rows, new)
    return new, any(part.has_agent and is_in_a_turn(part) for part in found.values())


def _spans_of(conn: Connection, organisation: str, session_id: str) -> DecodedSpans:
    """Decode a session's spans ahead of its deletion, so that the transaction is short."""
    traced = traces.find(conn, organisation, [session_id]).get(session_id)
    spans = DecodedSpans()
    return spans.catch_up(conn, traced) if traced and _is_readable(traced) else spans


def _is_readable(traced: TracedSession) -> bool:
    return traced.size <= limits.TRACED_SESSION_BYTES


def _matches(conn: Connection, organisation: str, wanted: Filter) -> Matches:
    if any(name not in GROUP_COLUMNS for name in wanted.lacks):
        message = (
            "a deletion cannot go by an attribute that is lacking, because filters do not see long"
            " or nested values; list those sessions, and delete them by their ids"
        )
        raise Invalid("invalid_filter", message)
    total, session_ids = erasure.matching(conn, organisation, wanted, limits.DELETED_AT_ONCE)
    return Matches(
        total, session_ids, unknown_attributes(conn, organisation, dict(wanted.attributes))
    )
