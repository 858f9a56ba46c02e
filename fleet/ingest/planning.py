"""Reads what is stored for a session that is due, and plans what is to become of it.

Nothing here writes. `fleet.ingest.settling` carries a plan out if the session has not changed.
"""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from fleet.core import limits
from fleet.core.clock import now
from fleet.ingest.contents import Content, content_of, unscorable
from fleet.ingest.due import STARTS_AND_ENDS, Arrived, Due, Patience, Stored, all_of, what_is_due
from fleet.ingest.traces.sorting import Moves, Sorter, dropped_at
from fleet.ingest.traces.span_cache import DecodedSpans, SpanCache
from fleet.records.sessions import Revision, StoredSession
from fleet.records.spans import StoredTrace, TracedSession
from fleet.store.database import Connection
from fleet.store.evals import jobs
from fleet.store.sessions import batches, expiry, masking, revisions, traces
from sandbox.sessions.parse import BadSession

_WAIT_FOR_THE_KEY = timedelta(seconds=30)


@dataclass
class ScoringPlan:
    """What is to be scored of a session. It has no `content` if that is unchanged or postponed."""

    seen: StoredSession | None  # None while its spans have nothing of an agent
    traced: TracedSession | None
    through: datetime | None = None  # None if nothing of it is due
    ended_through: datetime | None = None  # The same, counting only the ends that were sent.
    content: Content | None = None
    postponed: bool = False  # because every source was busy with the session
    scored_spans: dict[str, list[str]] = field(default_factory=dict)  # of the traces that gain some
    again_at: datetime | None = None  # when more of its spans are due
    growing: bool = False  # Some spans of an agent are still to be scored.


@dataclass
class Planner:
    """Makes plans. It keeps long conversations decoded between them."""

    patience: Patience
    cache: SpanCache = field(default_factory=SpanCache)

    def moves(self, conn: Connection, organisation: str, session_id: str) -> Moves | None:
        """Plan only the moves of a session's spans, if any are needed."""
        traced = traces.find(conn, organisation, [session_id]).get(session_id)
        if not traced or traced.size > limits.TRACED_SESSION_BYTES:
            return None
        with self.cache.spans(conn, organisation, traced) as spans:
            rows = traces.of_session(conn, traced)
            sorter = Sorter(conn, organisation, self.patience, traced, rows, spans.traces)
            return sorter.moves(is_listed=True)

    def plan(
        self,
        conn: Connection,
        organisation: str,
        seen: tuple[StoredSession | None, TracedSession | None],
        sources: set[str] | None,
    ) -> ScoringPlan | Moves:
        """Plan for a session and its spans. With no `sources`, take all of it as it stands."""
        session, traced = seen
        plan = ScoringPlan(session, traced)
        if session and traced and traced.size > limits.TRACED_SESSION_BYTES:
            plan.through = plan.ended_through = session.latest_time
            if session.fault != "session_too_large":
                plan.content = unscorable(conn, session, "session_too_large", traced.size)
            return plan
        rows = traces.of_session(conn, traced) if traced else {}
        with self.cache.spans(conn, organisation, traced) as spans:
            if traced:
                sorter = Sorter(conn, organisation, self.patience, traced, rows, spans.traces)
                if moves := sorter.moves(is_listed=session is not None):
                    return moves
            arrived, waits = [], []
            for trace_id, trace in spans.traces.items():
                row = rows[trace_id]
                if trace.has_agent or row.scored_spans:
                    arrived.append(Arrived(trace, row.arrived_at, row.scored_spans))
                else:
                    waits.append(dropped_at(trace, row, self.patience))
            if session:
                revision = revisions.get(conn, session.revision_row)
                stored = _stored(conn, session, revision, arrived)
                if sources is None:
                    due = all_of(stored, session.latest_time)
                else:
                    due = what_is_due(stored, now(), self.patience)
                by_itself = due
                if sources is None or stored.released_through:
                    unreleased = replace(stored, released_through=None)
                    by_itself = what_is_due(unreleased, now(), self.patience)
                plan.ended_through = by_itself.through
                waits += filter(None, [due.again_at])
                try:
                    _fill(conn, plan, revision, due, rows, spans, sources)
                except masking.Incomparable:
                    if sources is None:
                        raise
                    # A process that has the secret key may be the next to look.
                    plan.scored_spans, plan.growing = {}, True
                    waits.append(now() + _WAIT_FOR_THE_KEY)
                plan.growing = plan.growing or due.again_at is not None
            plan.again_at = min(waits, default=None)
        return plan


def _stored(
    conn: Connection, session: StoredSession, revision: Revision | None, arrived: list[Arrived]
) -> Stored:
    if not session.last_batch:
        return Stored(traces=arrived)
    own = session.id, session.first_batch
    # A document that no event has followed ended when it came, and need not be unpacked.
    is_one_document = session.first_batch == session.last_batch
    events = batches.events_between(conn, *own, session.last_batch, STARTS_AND_ENDS)
    scored = revision.extent.through if revision and revision.extent else None
    return Stored(
        [] if is_one_document else list(events),
        came_whole=batches.document_among(conn, *own) is not None,
        released_through=session.released_through,
        scored_through=session.released_through if session.is_document else scored,
        traces=arrived,
    )


def _fill(
    conn: Connection,
    plan: ScoringPlan,
    revision: Revision | None,
    due: Due,
    rows: dict[str, StoredTrace],
    spans: DecodedSpans,
    sources: set[str] | None,
) -> None:
    """Give a plan the content that is due, unless the session has that already."""
    session = plan.seen
    assert session
    new = {name: ids for name, ids in due.spans.items() if not ids <= rows[name].scored_spans}
    lost_spans = any(
        name not in spans.traces or not spans.traces[name].span_ids >= row.scored_spans
        for name, row in rows.items()
        if row.scored_spans
    )
    is_incomplete = lost_spans or (session.expired and expiry.lacks_events(conn, session))
    plan.through = due.through or (session.ended_at if lost_spans else None)
    if plan.through is None:
        return
    if is_incomplete:  # Sending some of it again changes nothing.
        is_same = not new and revision is not None and session.event_count == revision.event_count
    else:
        has_spans = bool(due.spans or session.span_event_count)
        is_same = not has_spans and _has_these_events(conn, session, revision, plan.through)
    if is_same:
        return
    if sources is not None and session.revision_row and sources <= jobs.busy_sources(conn, session):
        plan.postponed, plan.growing = True, bool(new)
        return
    plan.scored_spans = {name: sorted(ids | rows[name].scored_spans) for name, ids in new.items()}
    span_count = sum(len(row.scored_spans) for row in rows.values()) + len(new)
    if is_incomplete:
        plan.content = unscorable(conn, session, "session_incomplete", span_count)
        return
    masks = masking.masks(conn, session.organisation) if due.spans else None
    try:
        assembled = spans.assemble(due.spans, masks) if due.spans else None
    except BadSession:
        plan.content = unscorable(conn, session, "session_too_large", span_count)
        return
    plan.content = content_of(conn, session, plan.through, assembled)
    if plan.content is None:
        plan.through = None
    elif revision and plan.content.name == revision.name and not session.expired:
        if plan.content.spans and not plan.content.spans.new and not plan.content.extent:
            plan.content = None


def _has_these_events(
    conn: Connection, session: StoredSession, revision: Revision | None, through: datetime
) -> bool:
    """Tell, without reading its flat events, whether the current revision is what is wanted."""
    if session.is_document and not session.fault:
        return True
    extent = revision.extent if revision and not session.expired else None
    if not (extent and extent.through == through and extent.first_batch == session.first_batch):
        return False
    return not batches.has_later_one_within(conn, session, extent.last_batch, through)
