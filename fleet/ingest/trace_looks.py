"""What is to become of a session's stored spans. Nothing here writes."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from fleet.core import limits
from fleet.core.clock import now
from fleet.ingest.documents import Packed
from fleet.ingest.spans import began_before, due_after
from fleet.store import tombstones, traces
from fleet.store.database import Connection
from fleet.store.sessions import Fault
from fleet.store.span_chunks import encode, pack, unpack
from fleet.store.traces import Addition, Chunk, StoredTrace, Traced
from sandbox.limits import SESSION_BYTES
from sandbox.sessions.formats.spans.assemble import session_of_traces
from sandbox.sessions.formats.spans.trace import Trace
from sandbox.sessions.parse import BadSession


@dataclass
class Departures:
    """Traces that leave a session: for another one, or for good."""

    seen: Traced
    targets: dict[str, Traced | None] = field(default_factory=dict)  # as they were seen
    additions: list[Addition] = field(default_factory=list)
    without_agent: list[str] = field(default_factory=list)
    deleted: dict[str, datetime] = field(default_factory=dict)
    rest: Chunk | None = None
    leaves_nothing: bool = False
    withdraws: bool = False  # All that has been scored of the session is among them.

    @property
    def is_only_a_drop(self) -> bool:
        """Tell whether this just drops a session that never had anything of an agent."""
        return self.leaves_nothing and not (self.targets or self.deleted or self.withdraws)


@dataclass
class Outcome:
    """A session's new content or fault, if it has any, and when to look at it again."""

    seen: Traced
    due_at: datetime | None
    growing: bool
    packed: Packed | None = None
    fault: Fault | None = None
    scored_spans: dict[str, list[str]] = field(default_factory=dict)


def look(
    conn: Connection, organisation: str, traced: Traced, quiet: timedelta
) -> Departures | Outcome:
    """Decide what happens next to a session that is due. Traces leave before the rest is scored."""
    if traced.size > limits.TRACED_SESSION_BYTES:
        return Outcome(traced, None, False, fault="session_too_large")
    stored = traces.of_session(conn, traced)
    found = unpack(traces.contents(conn, traced))
    spans = _Spans(traced, stored, found, quiet)
    return spans.departures(conn, organisation) or spans.outcome()


@dataclass
class _Spans:
    traced: Traced
    stored: dict[str, StoredTrace]
    found: dict[str, Trace]
    quiet: timedelta

    def departures(self, conn: Connection, organisation: str) -> Departures | None:
        leaving = Departures(self.traced)
        # What is left of a trace after retention no longer tells where it belongs.
        whole = {key: trace for key, trace in self.found.items() if not self._has_lost_spans(key)}
        deleted = tombstones.times(conn, organisation, {t.session_id for t in whole.values()})
        moving = defaultdict[str, list[Trace]](list)
        for trace_id, trace in whole.items():
            if began_before(trace, deleted.get(trace.session_id)):
                leaving.deleted[trace_id] = deleted[trace.session_id]
            elif not trace.has_agent:
                if self._settles_at(trace) <= now():
                    leaving.without_agent.append(trace_id)
            elif trace.session_id != self.traced.session_id:
                moving[trace.session_id].append(trace)
        gone = {trace.trace_id for some in moving.values() for trace in some}
        gone.update(leaving.without_agent, leaving.deleted)
        if not gone:
            return None
        if moving:
            self._plan_moves(conn, organisation, moving, leaving)
        staying = [trace for trace_id, trace in self.found.items() if trace_id not in gone]
        leaving.rest, _ = pack(encode(node.record for each in staying for node in each.nodes))
        scored = {trace_id for trace_id, each in self.stored.items() if each.scored_spans}
        leaving.leaves_nothing = gone == self.stored.keys()
        leaving.withdraws = bool(scored) and scored <= gone
        return leaving

    def _plan_moves(
        self,
        conn: Connection,
        organisation: str,
        moving: dict[str, list[Trace]],
        leaving: Departures,
    ) -> None:
        known = traces.find(conn, organisation, moving)
        earlier = traces.digests(conn, known.values())
        for name, some in moving.items():
            leaving.targets[name] = target = known.get(name)
            spans = encode(node.record for trace in some for node in trace.nodes)
            chunk, _ = pack(spans, earlier[target.id] if target else ())
            assert chunk, "a trace is kept under one session only"
            trace_ids = [trace.trace_id for trace in some]
            due_at = due_after(target, self.quiet, has_agent=True)
            leaving.additions.append(Addition(name, chunk, trace_ids, due_at, has_agent=True))

    def outcome(self) -> Outcome:
        of_agents = [t for key, t in self.found.items() if t.has_agent or self._was_scored(key)]
        arrivals = [self.stored[trace.trace_id].arrived_at for trace in of_agents]
        if arrivals and (quiet_at := max(arrivals) + self.quiet) > now():
            return Outcome(self.traced, quiet_at, growing=True)
        times = {trace: self._settles_at(trace) for trace in self.found.values()}
        ready = [trace for trace in of_agents if times[trace] <= now()]
        due_at = min((times[trace] for trace in times.keys() - ready), default=None)
        outcome = Outcome(self.traced, due_at, growing=len(ready) < len(of_agents))
        for trace in ready:
            scored = set(self.stored[trace.trace_id].scored_spans)
            if not self._span_ids(trace.trace_id) <= scored:
                outcome.scored_spans[trace.trace_id] = sorted(
                    scored | self._span_ids(trace.trace_id)
                )
        if any(map(self._has_lost_spans, self.stored)):
            # Sending only some of the expired spans again changes nothing.
            outcome.fault = "session_incomplete" if outcome.scored_spans else None
        elif ready:
            outcome.packed = _packed(ready)
            outcome.fault = None if outcome.packed else "session_too_large"
        return outcome

    def _settles_at(self, trace: Trace) -> datetime:
        """Return when a trace is taken to be whole, unless more of it comes."""
        # A root that names a session is worth keeping, in case the agent's spans come late.
        awaits_agent = not trace.has_agent and trace.session_id != trace.trace_id
        is_whole = self._was_scored(trace.trace_id) or (trace.root and not awaits_agent)
        patience = self.quiet if is_whole else max(self.quiet, limits.ROOT_PATIENCE)
        return self.stored[trace.trace_id].arrived_at + patience

    def _was_scored(self, trace_id: str) -> bool:
        return bool(self.stored[trace_id].scored_spans)

    def _has_lost_spans(self, trace_id: str) -> bool:
        return not self._span_ids(trace_id).issuperset(self.stored[trace_id].scored_spans)

    def _span_ids(self, trace_id: str) -> set[str]:
        trace = self.found.get(trace_id)
        return {node.record.span_id for node in trace.nodes} if trace else set()


def _packed(ready: list[Trace]) -> Packed | None:
    """Return the session that these traces make, or None if it is past a session's limits."""
    try:
        packed = Packed.of(session_of_traces(ready))
    except BadSession:
        return None
    return packed if packed.facts["event_bytes"] <= SESSION_BYTES else None
