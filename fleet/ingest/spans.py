"""Spans coming in from OpenTelemetry exporters.

A trace's spans are kept with the others of its session. `fleet.ingest.trace_settling` later makes
a session of them. Storing a span twice changes nothing, so a request that fails midway is simply
sent again.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from fleet.core import limits
from fleet.core.access import Caller
from fleet.core.clock import now
from fleet.core.fairness import Turns
from fleet.core.metrics import Metrics
from fleet.ingest.parts import grouped
from fleet.ingest.span_requests import Rejected, read_request
from fleet.scheduling.queue import JobQueue
from fleet.store import tombstones, traces
from fleet.store.database import Connection, Database
from fleet.store.span_chunks import Encoded, pack
from fleet.store.traces import Addition, Traced
from sandbox.limits import KIB
from sandbox.sessions.formats.spans.span import time_of
from sandbox.sessions.formats.spans.trace import Trace
from sandbox.sessions.model import time_text
from sandbox.sessions.parse import TOO_LARGE

_SPANS_AT_ONCE = 256
_BYTES_AT_ONCE = 512 * KIB


@dataclass(frozen=True)
class _Seen:
    """What is stored for some traces. A plan holds for as long as this stays the same."""

    homes: dict[str, str]
    sessions: dict[str, Traced]
    deleted: dict[str, datetime]


@dataclass
class _Plan:
    seen: _Seen
    additions: list[Addition] = field(default_factory=list)
    new_tombstones: dict[str, datetime] = field(default_factory=dict)
    stored: int = 0
    too_many: int = 0


@dataclass
class Spans:
    """Stores spans, and notes when their sessions are due."""

    database: Database
    queue: JobQueue
    turns: Turns[str]
    metrics: Metrics
    settle_seconds: float

    async def add(self, caller: Caller, decode: Callable[[], Any]) -> Rejected:
        """Store the good spans of the request that `decode` gives, as OTLP's JSON has it."""
        organisation = caller.require("events:write")
        async with self.turns.turn(organisation):
            spans, by_trace, rejected = await asyncio.to_thread(read_request, decode)
            for some in grouped(spans, _SPANS_AT_ONCE, _BYTES_AT_ONCE, lambda span: span.size):
                own = {span.record.trace_id: by_trace[span.record.trace_id] for span in some}
                while True:
                    plan = await self.database.read(self._plan, organisation, some, own)
                    if await self.database.write(_carry_out, organisation, own, plan):
                        break
                self.metrics.spans.labels("stored").inc(plan.stored)
                if plan.too_many:
                    rejected.add(plan.too_many, TOO_LARGE)
        self.metrics.spans.labels("rejected").inc(rejected.count)
        return rejected

    def _plan(
        self, conn: Connection, organisation: str, spans: list[Encoded], own: Mapping[str, Trace]
    ) -> _Plan:
        if self.queue.room(conn, organisation) <= 0:
            raise self.queue.backlog_full()
        plan = _Plan(seen := _look_up(conn, organisation, own))
        names = {trace_id: trace.session_id for trace_id, trace in own.items()}
        for trace_id, trace in own.items():
            # If some of its spans are stored under another name, settling takes them all out.
            home = seen.homes.get(trace_id, names[trace_id])
            if home == names[trace_id] and began_before(trace, seen.deleted.get(home)):
                plan.new_tombstones[trace_id] = seen.deleted[home]
        by_home = defaultdict[str, list[Encoded]](list)
        for span in spans:
            trace_id = span.record.trace_id
            is_deleted = _is_dated_before(span.record.start, seen.deleted.get(trace_id))
            if not (is_deleted or trace_id in plan.new_tombstones):
                by_home[seen.homes.get(trace_id, names[trace_id])].append(span)
        earlier = traces.digests(conn, seen.sessions.values())
        for home, some in by_home.items():
            traced = seen.sessions.get(home)
            chunk, new = pack(some, earlier[traced.id] if traced else ())
            if traced and traced.size > limits.TRACED_SESSION_BYTES:
                plan.too_many += len(new)
            elif chunk:
                trace_ids = {record.trace_id for record in new}
                has_agent = any(own[trace_id].has_agent for trace_id in trace_ids)
                names_another = any(names[each] not in (home, each) for each in trace_ids)
                due_at = now() if names_another else due_after(traced, self._quiet, has_agent)
                plan.additions.append(Addition(home, chunk, trace_ids, due_at, has_agent))
                plan.stored += len(new)
        return plan

    @property
    def _quiet(self) -> timedelta:
        return timedelta(seconds=self.settle_seconds)


def due_after(traced: Traced | None, quiet: timedelta, has_agent: bool) -> datetime:
    """Return when to look at a session that gets new spans. Only an agent's put that off."""
    wanted = now() + quiet
    if traced and traced.due_at and (traced.due_at <= now() or not has_agent):
        return min(wanted, traced.due_at)
    return wanted


def began_before(trace: Trace, deleted_at: datetime | None) -> bool:
    """Tell whether a trace was under way when its session was deleted, if that was."""
    return _is_dated_before(trace.start, deleted_at)


def _is_dated_before(nanoseconds: int | None, deleted_at: datetime | None) -> bool:
    return deleted_at is not None and (time_of(nanoseconds) or "") <= time_text(deleted_at)


def _look_up(conn: Connection, organisation: str, own: Mapping[str, Trace]) -> _Seen:
    homes = traces.homes(conn, organisation, own)
    names = {homes.get(trace_id) or trace.session_id for trace_id, trace in own.items()}
    deleted = tombstones.times(conn, organisation, names | own.keys())
    return _Seen(homes, traces.find(conn, organisation, names), deleted)


def _carry_out(conn: Connection, organisation: str, own: Mapping[str, Trace], plan: _Plan) -> bool:
    """Return False, and change nothing, if another writer has been there since the plan."""
    traces.lock(conn, organisation)
    if _look_up(conn, organisation, own) != plan.seen:
        return False
    traces.add(conn, organisation, plan.additions)
    tombstones.add(conn, organisation, plan.new_tombstones)
    return True
