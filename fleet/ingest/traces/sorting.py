"""Moves stored spans to the sessions that they turn out to belong to, before any is scored.

A span that names its session may come after the spans inside it, and one trace may hold several
conversations. Spans that have nothing of an agent, or that belong to what was deleted, are dropped.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from fleet.core import limits
from fleet.core.clock import now
from fleet.ingest.due import Patience
from fleet.ingest.earlier_turns import goes_on_with_an_earlier_turn
from fleet.ingest.traces.deleted_spans import Deletions, tombstones_for
from fleet.ingest.traces.spans import Listing, due_after, store
from fleet.records.span_chunks import encode, pack, unpack
from fleet.records.spans import Addition, Chunk, StoredTrace, TracedSession
from fleet.store.database import Connection
from fleet.store.feedback import feedback, placing
from fleet.store.sessions import erasure, sessions, tombstones, traces
from sandbox.sessions.spans.records.record import Record
from sandbox.sessions.spans.trace import Trace


@dataclass
class _Rewrite:
    """All the spans that a session keeps, after some have been taken from it."""

    chunk: Chunk | None
    scored_spans: dict[str, list[str] | None]  # of each trace that has changed; None if it is gone
    has_agent: bool
    is_empty: bool


@dataclass
class Moves:
    """Changes to the spans of some sessions. They hold while each of those is as it was `seen`."""

    seen: dict[str, TracedSession | None]
    deletions: Deletions
    rewrites: dict[str, _Rewrite] = field(default_factory=dict)
    additions: list[Addition] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    without_agent: int = 0


def dropped_at(trace: Trace, stored: StoredTrace, patience: Patience) -> datetime:
    """Return when a trace that has nothing of an agent is dropped, unless more of it comes."""
    # A root that names a session is worth keeping, in case the agent's spans come late.
    is_whole = trace.ending == "ended" and trace.session_id == trace.trace_id
    wait = patience.quiet if is_whole else max(patience.quiet, limits.ROOT_PATIENCE)
    return stored.arrived_at + wait


@dataclass
class Sorter:
    """Plans the moves of one session's spans. It only reads."""

    conn: Connection
    organisation: str
    patience: Patience
    traced: TracedSession
    stored: dict[str, StoredTrace]
    found: dict[str, Trace]

    def __post_init__(self) -> None:
        self._home = self.traced.session_id
        self._deletions = Deletions(self.organisation)
        self._moves = Moves({self._home: self.traced}, self._deletions)
        self._deleted = self._deletions.get(self.conn, self._home)
        self._traces = {self._home: self.found}  # those of each session that has been read
        # By session and by trace, the part that it is to have in place of what it has, if any.
        self._changes = defaultdict[str, dict[str, Trace | None]](dict)
        self._first_arrivals: dict[str, datetime] = {}

    def moves(self, *, is_listed: bool) -> Moves | None:
        """Return what must change before the session is scored, or None if nothing must."""
        if self._deleted:
            self._deletions.look_up(self.conn, map(tombstones.of_part, self.found))
        for trace_id, trace in self.found.items():
            # What is left of a trace after retention no longer tells where it belongs.
            if trace.span_ids >= self.stored[trace_id].scored_spans:
                self._sort(trace, self.stored[trace_id])
        if self._deleted and not self._changes:
            self._drop_the_rest_of_a_deleted_turn(self._deleted.at)
        for name, changes in self._changes.items():
            self._plan(name, changes)
        moves = self._moves
        if not (moves.rewrites or moves.additions or is_listed):
            moves.listings += filter(None, [Listing.of(self._home, self.found.values())])
        return moves if moves.rewrites or moves.additions or moves.listings else None

    def _sort(self, trace: Trace, stored: StoredTrace) -> None:
        trace_id, home = trace.trace_id, self._home
        is_ready = stored.arrived_at + self.patience.for_trace(trace) <= now()
        sharers = self._sharers(trace_id) if home == trace_id else []
        if sharers and is_ready:
            elsewhere = [record for name in sharers for record in self._records(name, trace_id)]
            parts = Trace([*trace.records, *elsewhere]).by_session()
        elif sharers:
            parts, sharers = trace.by_session(is_shared=True, may_grow=True), []
            parts = parts if trace.has_whole_conversations else {home: trace}
        elif not trace.has_agent and trace.session_id == home:
            parts = {home: trace}
            if dropped_at(trace, stored, self.patience) <= now():
                parts = {}
                self._moves.without_agent += 1
        elif is_ready or trace.has_whole_conversations or len(trace.by_session()) == 1:
            parts = trace.by_session(may_grow=not is_ready and trace.ending != "ended")
        else:
            parts = {home: trace}  # A second id may be a sub-agent's, whose lead is still to come.
        self._first_arrivals[trace_id] = stored.first_arrived_at
        is_shared = bool(sharers) or len(parts) > 1
        left: dict[str, Trace | None] = dict(parts)
        for name, part in parts.items():
            # Spans that name no session yet may still turn out to be another conversation's.
            if is_ready or name != trace_id or self._deletions.get(self.conn, name):
                first = stored.first_arrived_at
                left[name] = self._deletions.what_is_left(self.conn, name, part, first, is_shared)
        for name in {home, *sharers, *left}:
            if name != home or left.get(name) is not trace:
                self._changes[name][trace_id] = left.get(name)

    def _drop_the_rest_of_a_deleted_turn(self, deleted_at: datetime) -> None:
        """Drop the first traces of a deleted session for as long as none begins a new turn."""
        for trace in sorted(self.found.values(), key=lambda each: each.start or 0):
            stored = self.stored[trace.trace_id]
            is_ready = stored.arrived_at + self.patience.for_trace(trace) <= now()
            if not (is_ready and goes_on_with_an_earlier_turn(trace)):
                return
            self._changes[self._home][trace.trace_id] = None
            self._deletions.new |= tombstones_for(trace, deleted_at, is_shared=False)

    def _plan(self, name: str, changes: dict[str, Trace | None]) -> None:
        """Plan an addition to a session, or else a rewrite if it is to lose anything."""
        traced, had = self._row(name), self._traces.get(name, {})
        gained = {trace_id: part for trace_id, part in changes.items() if part}
        if name == self._home and self._deleted:
            loses = True  # A history may have been cut.
        else:
            loses = any(
                not (part and part.span_ids >= had[trace_id].span_ids)
                for trace_id, part in changes.items()
                if trace_id in had
            )
        earlier = traces.digests(self.conn, [traced])[traced.id] if traced and not loses else []
        if loses:
            assert traced
            rewrite = self._moves.rewrites[name] = self._rewrite(traced, had, changes)
            gained = {trace_id: part for trace_id, part in gained.items() if trace_id not in had}
            earlier = [rewrite.chunk] if rewrite.chunk else []
        chunk, new = pack(encode(r for part in gained.values() for r in part.records), earlier)
        if chunk:
            listing = Listing.of(name, gained.values())
            arrivals = {each.trace_id: self._first_arrivals[each.trace_id] for each in new}
            due_at = due_after(traced, self.patience, has_agent=True)
            self._moves.additions.append(Addition(name, chunk, arrivals, due_at, bool(listing)))
            is_deleted = self._deletions.get(self.conn, name)
            if listing and (not is_deleted or sessions.find(self.conn, self.organisation, name)):
                self._moves.listings.append(listing)

    def _rewrite(
        self, traced: TracedSession, had: dict[str, Trace], changes: dict[str, Trace | None]
    ) -> _Rewrite:
        stored = traces.of_session(self.conn, traced)
        now_has = {trace_id: changes.get(trace_id, trace) for trace_id, trace in had.items()}
        kept = [trace for trace in now_has.values() if trace]
        scored_spans = {
            trace_id: sorted(stored[trace_id].scored_spans & part.span_ids) if part else None
            for trace_id, part in changes.items()
            if trace_id in had
        }
        gone = {trace_id for trace_id, ids in scored_spans.items() if ids is None}
        has_expired = any(stored[each].scored_spans for each in stored.keys() - had.keys())
        return _Rewrite(
            pack(encode(record for trace in kept for record in trace.records))[0],
            scored_spans,
            has_agent=has_expired or any(trace.has_agent for trace in kept),
            is_empty=gone == stored.keys(),
        )

    def _sharers(self, trace_id: str) -> list[str]:
        homes = traces.homes(self.conn, self.organisation, [trace_id])[trace_id]
        return [name for name in homes if name != self._home]

    def _records(self, name: str, trace_id: str) -> list[Record]:
        if name not in self._traces:
            traced = self._row(name)
            self._traces[name] = unpack(traces.contents(self.conn, traced)) if traced else {}
        trace = self._traces[name].get(trace_id)
        return trace.records if trace else []

    def _row(self, name: str) -> TracedSession | None:
        if name not in self._moves.seen:
            self._moves.seen[name] = traces.find(self.conn, self.organisation, [name]).get(name)
        return self._moves.seen[name]


def carry_out(conn: Connection, organisation: str, planned: list[Moves]) -> int:
    """Make the moves that still hold, and return how many traces without an agent were dropped."""
    traces.lock(conn, organisation)
    feedback.lock(conn, organisation)
    dropped = 0
    for moves in planned:
        found = traces.find(conn, organisation, moves.seen)
        if any(found.get(name) != seen for name, seen in moves.seen.items()):
            continue
        if not moves.deletions.are_unchanged(conn):
            continue
        gains = {each.session_id for each in moves.additions}
        for name, rewrite in moves.rewrites.items():
            traces.rewrite(conn, found[name], rewrite.chunk, rewrite.scored_spans)
            was_a_stand_in = any(name in each.trace_ids for each in moves.additions)
            placing.follow_move(conn, organisation, name, rewrite.scored_spans, was_a_stand_in)
            if rewrite.is_empty and name not in gains:
                traces.drop(conn, found[name])
            if not (rewrite.has_agent or name in gains):
                _withdraw(conn, organisation, name)
        store(conn, organisation, moves.additions, moves.listings)
        tombstones.add(conn, organisation, moves.deletions.new)
        if moves.deletions.new:
            changed = {each for rewrite in moves.rewrites.values() for each in rewrite.scored_spans}
            placing.forget_traces(conn, organisation, changed, moves.deletions.new)
        dropped += moves.without_agent
    return dropped


def _withdraw(conn: Connection, organisation: str, session_id: str) -> None:
    """Take away a session whose spans have all left, or have its flat events scored alone."""
    if not (session := erasure.lock(conn, organisation, session_id)):
        return
    if session.last_batch:
        sessions.update(conn, session, due_at=sessions.next_due_at(session, now()))
    else:
        erasure.erase(conn, organisation, session_id)
