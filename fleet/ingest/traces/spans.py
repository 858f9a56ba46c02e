"""Spans and log records coming in from OpenTelemetry exporters.

A trace's records are kept with the others of its session, which is listed from then on.
`fleet.ingest.settling` later has it scored. Storing a record twice changes nothing, so a request
that fails midway is simply sent again.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import batched
from typing import Any

from fleet.core import limits
from fleet.core.access import Caller
from fleet.core.attributes import Pairs, indexable
from fleet.core.clock import now
from fleet.core.fairness import Turns
from fleet.core.metrics import Metrics
from fleet.ingest.due import Patience
from fleet.ingest.masking import Masking
from fleet.ingest.parts import grouped
from fleet.ingest.traces.deleted_spans import Deletions
from fleet.ingest.traces.evaluation_events import late_carriers
from fleet.ingest.traces.span_requests import Rejected, prepared, read_request
from fleet.records.span_chunks import Encoded, encode, pack
from fleet.records.spans import Addition, TracedSession
from fleet.scheduling.queue import JobQueue
from fleet.store.database import Connection, Database
from fleet.store.feedback import placing
from fleet.store.sessions import attributes, sessions, tombstones, traces
from sandbox.limits import KIB
from sandbox.sessions.parse import TOO_LARGE
from sandbox.sessions.spans.outermost_spans import agent_name, attributes_of
from sandbox.sessions.spans.records.record import Record
from sandbox.sessions.spans.span import datetime_of
from sandbox.sessions.spans.trace import Trace

_SPANS_AT_ONCE = 256
_FEEDBACK_AT_ONCE = 1000
_BYTES_AT_ONCE = 512 * KIB


@dataclass(frozen=True)
class Listing:
    """What lists a session until it has been scored."""

    facts: dict[str, Any]
    attributes: Pairs  # each value that they have had, in order

    @classmethod
    def of(cls, session_id: str, some: Iterable[Trace]) -> "Listing | None":
        """Describe a session by some of its traces, unless they have nothing of an agent."""
        parts = (trace.by_session().get(session_id, trace) for trace in some)
        if not (own := [trace for trace in parts if trace.has_agent]):
            return None
        times = [datetime_of(t) for trace in own for t in (trace.start, trace.end) if t] or [now()]
        environments = (node.record.environment for trace in own for node in trace.nodes)
        facts = {
            "session_id": session_id,
            "agent_id": agent_name(own),
            "environment": next(filter(None, environments), ""),
            "started_at": min(times),
            "ended_at": max(times),
            "event_count": 0,
            "event_bytes": 0,
        }
        found = (indexable(attributes_of([trace])).items() for trace in own)
        return cls(facts, [pair for pairs in found for pair in pairs])


@dataclass(frozen=True)
class _Seen:
    """What is stored for some traces. A plan holds for as long as this stays the same."""

    homes: dict[str, str]
    sessions: dict[str, TracedSession]


@dataclass
class _Writes:
    seen: _Seen
    deletions: Deletions
    additions: list[Addition] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)  # those that are new
    too_many: int = 0


@dataclass
class Spans:
    """Stores spans, and notes when their sessions are due."""

    database: Database
    queue: JobQueue
    turns: Turns[str]
    metrics: Metrics
    patience: Patience

    async def add(self, caller: Caller, decode: Callable[[], Any]) -> Rejected:
        """Store the good spans of the request that `decode` gives, as OTLP's JSON has it."""
        organisation = organisation_of_exporter(caller)
        async with self.turns.turn(organisation):
            masking = await Masking.of(self.database, organisation)
            records, feedback, holders, rejected = await asyncio.to_thread(
                read_request, caller, decode
            )
            records, feedback = await masking.records(records), await masking.feedback_rows(
                feedback
            )
            spans, by_trace, carriers = await asyncio.to_thread(prepared, records, holders)
            if carriers:
                late = await self.database.search(late_carriers, organisation, carriers, by_trace)
                spans = [s for s in spans if (s.record.trace_id, s.record.span_id) not in late]
                for row in feedback:
                    row["span_id"] = late.get((row["trace_id"], row["span_id"]), row["span_id"])
            for some in grouped(spans, _SPANS_AT_ONCE, _BYTES_AT_ONCE, lambda span: span.size):
                own = {span.record.trace_id: by_trace[span.record.trace_id] for span in some}
                while True:
                    plan = await self.database.read(self._plan, organisation, some, own)
                    if await self.database.write(_carry_out, organisation, own, plan):
                        break
                self.metrics.spans.labels("stored").inc(len(plan.records))
                if plan.too_many:
                    rejected.add(plan.too_many, TOO_LARGE)
            for rows in batched(feedback, _FEEDBACK_AT_ONCE):
                await self.database.write(placing.add, organisation, rows)
        self.metrics.spans.labels("rejected").inc(rejected.count)
        return rejected

    def _plan(
        self, conn: Connection, organisation: str, spans: list[Encoded], own: Mapping[str, Trace]
    ) -> _Writes:
        if self.queue.room(conn, organisation) <= 0:
            raise self.queue.backlog_full()
        plan = _Writes(seen := _look_up(conn, organisation, own), Deletions(organisation))
        named = (trace.session_id for trace in own.values())
        plan.deletions.look_up(conn, [*named, *own, *map(tombstones.of_part, own), *seen.sessions])
        by_trace = defaultdict[str, list[Encoded]](list)
        for span in spans:
            by_trace[span.record.trace_id].append(span)
        by_home = defaultdict[str, list[Encoded]](list)
        for trace_id, some in by_trace.items():
            if some := _not_deleted(conn, own[trace_id], some, plan):
                by_home[seen.homes.get(trace_id, own[trace_id].session_id)] += some
        earlier = traces.digests(conn, seen.sessions.values())
        for home, some in by_home.items():
            traced = seen.sessions.get(home)
            chunk, new = pack(some, earlier[traced.id] if traced else ())
            if traced and traced.size > limits.TRACED_SESSION_BYTES:
                plan.too_many += len(new)
            elif chunk:
                added = [own[trace_id] for trace_id in sorted({each.trace_id for each in new})]
                listing = Listing.of(home, added)
                due_at = due_after(traced, self.patience, has_agent=listing is not None)
                if any(trace.session_id not in (home, trace.trace_id) for trace in added):
                    due_at, listing = now(), None  # They are about to be moved.
                ids = [trace.trace_id for trace in added]
                has_agent = any(trace.has_agent for trace in added)
                plan.additions.append(Addition(home, chunk, dict.fromkeys(ids), due_at, has_agent))
                # What comes for a deleted session is listed once it is known to be a new turn.
                is_deleted = plan.deletions.get(conn, home)
                if listing and (not is_deleted or sessions.find(conn, organisation, home)):
                    plan.listings.append(listing)
                plan.records += new
        return plan


def organisation_of_exporter(caller: Caller) -> str:
    """Refuse a caller that may send neither spans nor feedback, before its request is read."""
    if "feedback:write" in caller.permissions:
        return caller.organisation
    return caller.require("events:write")


def due_after(traced: TracedSession | None, patience: Patience, has_agent: bool) -> datetime:
    """Return when to settle a session that gets new spans. Only an agent's put that off."""
    wanted = now() + patience.quiet
    if traced and traced.waiting_since:
        wanted = min(wanted, traced.waiting_since + patience.longest)
    if traced and traced.due_at and (traced.due_at <= now() or not has_agent):
        return min(wanted, traced.due_at)
    return wanted


def store(
    conn: Connection, organisation: str, additions: Sequence[Addition], listings: Sequence[Listing]
) -> None:
    """Add chunks to their sessions and list those. The caller holds `traces.lock`."""
    traces.add(conn, organisation, additions)
    names = [each.session_id for each in additions]
    rows = sessions.note_arrivals(conn, organisation, names, [each.facts for each in listings])
    found = {rows[each.facts["session_id"]]: each.attributes for each in listings}
    attributes.put_as_arrived(conn, organisation, found)


def _not_deleted(
    conn: Connection, trace: Trace, spans: list[Encoded], plan: _Writes
) -> list[Encoded]:
    """Return what may be stored of these spans of a trace."""
    name, deletions = trace.session_id, plan.deletions
    left = deletions.without_resent(conn, trace)
    # Where the trace has other sessions' spans, or is kept under another name, sorting decides.
    if left and plan.seen.homes.get(trace.trace_id, name) == name and len(left.by_session()) == 1:
        left = deletions.what_is_left(conn, name, left, now(), is_shared=False)
    if left is trace:
        return spans
    wanted = {span.record.span_id for span in spans}
    return encode(each for each in left.records if each.span_id in wanted) if left else []


def _look_up(conn: Connection, organisation: str, own: Mapping[str, Trace]) -> _Seen:
    # The new spans of a trace that several sessions share wait under its own id, to be sorted.
    found = traces.homes(conn, organisation, own).items()
    homes = {trace_id: trace_id if names[1:] else names[0] for trace_id, names in found}
    names = {homes.get(trace_id) or trace.session_id for trace_id, trace in own.items()}
    return _Seen(homes, traces.find(conn, organisation, names))


def _carry_out(
    conn: Connection, organisation: str, own: Mapping[str, Trace], plan: _Writes
) -> bool:
    """Return False, and change nothing, if another writer has been there since the plan."""
    traces.lock(conn, organisation)
    if _look_up(conn, organisation, own) != plan.seen or not plan.deletions.are_unchanged(conn):
        return False
    store(conn, organisation, plan.additions, plan.listings)
    placing.note_responses(conn, organisation, plan.records)
    tombstones.add(conn, organisation, plan.deletions.new)
    return True
