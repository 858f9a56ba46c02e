"""Tells the spans of what was deleted from those of later turns and of other conversations.

A trace whose root has come is over, and its id is all that is kept. Any other trace may go on, with
the rest of the deleted turn, with a later turn, or with another conversation of a batch.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from fleet.core.clock import MICROSECOND
from fleet.ingest.earlier_turns import goes_on_with_an_earlier_turn, without_earlier_turns
from fleet.store.database import Connection
from fleet.store.sessions import tombstones
from fleet.store.sessions.tombstones import Tombstone, of_part, of_span, of_unnamed
from sandbox.sessions.spans.records.record import Record
from sandbox.sessions.spans.span import datetime_of
from sandbox.sessions.spans.trace import Trace


def tombstones_for(part: Trace, deleted_at: datetime, *, is_shared: bool) -> dict[str, Tombstone]:
    """Return what is kept of a session's part of a trace when it is deleted."""
    trace_id = part.trace_id
    if part.root and not is_shared:
        return {trace_id: Tombstone(deleted_at)}
    # What stands around several conversations is still needed by the others.
    own = (n.record for n in part.nodes if n.session_id or n.in_work or n.record.kind != "other")
    found = {of_span(trace_id, record.span_id): Tombstone(deleted_at) for record in own}
    latest = max(deleted_at, datetime_of(part.end or 0))
    found[of_part(trace_id)] = Tombstone(_open_since(part) or latest, not part.remote_root)
    found[of_unnamed(trace_id)] = Tombstone(deleted_at, is_in_a_turn(part))
    return found


def is_in_a_turn(part: Trace) -> bool:
    """Tell whether the span of the agent that is at work in a trace is still to come."""
    has_ended_agent = any("log" not in node.record.traits for node in part.outermost_work)
    return part.ending == "open" or (part.ending == "probably_ended" and not has_ended_agent)


@dataclass
class Deletions:
    """The tombstones that a plan has read, and those that it is to write."""

    organisation: str
    seen: dict[str, Tombstone | None] = field(default_factory=dict)
    new: dict[str, Tombstone] = field(default_factory=dict)

    def look_up(self, conn: Connection, names: Iterable[str]) -> None:
        """Read the tombstones of these names, unless they have been read."""
        if unknown := {name for name in names if name not in self.seen}:
            self.seen |= dict.fromkeys(unknown) | tombstones.find(conn, self.organisation, unknown)

    def get(self, conn: Connection, name: str) -> Tombstone | None:
        """Return a tombstone as it is once the plan has been carried out."""
        self.look_up(conn, [name])
        return self.new.get(name) or self.seen[name]

    def are_unchanged(self, conn: Connection) -> bool:
        """Tell whether every tombstone that was read, or found missing, is still so."""
        found = tombstones.find(conn, self.organisation, self.seen)
        return all(found.get(name) == seen for name, seen in self.seen.items())

    def without_resent(self, conn: Connection, trace: Trace) -> Trace | None:
        """Take from arriving spans the deleted ones that no session's id would give away."""
        trace_id = trace.trace_id
        if self.get(conn, trace_id):
            return None
        if not self.get(conn, of_part(trace_id)):
            return trace
        unnamed = [node.record for node in trace.nodes if not node.session_id]
        ids = {each for record in unnamed for each in (record.span_id, record.parent_id) if each}
        self.look_up(conn, (of_span(trace_id, each) for each in ids))
        gone = {each for each in ids if self.seen[of_span(trace_id, each)]}
        for record in unnamed:  # Parents come before their children.
            if record.parent_id in gone:
                gone.add(record.span_id)
        return _of(trace, [record for record in trace.records if record.span_id not in gone])

    def what_is_left(
        self, conn: Connection, name: str, part: Trace, first_arrived_at: datetime, is_shared: bool
    ) -> Trace | None:
        """Return what may be kept of a session's part of a trace. It is `part` if that is all."""
        trace_id, deleted = part.trace_id, self.get(conn, name)
        if not (deleted or name == trace_id):
            return part
        turns = self.get(conn, of_part(trace_id))
        if not deleted:
            return self._left_of_unnamed(conn, part, turns) if turns else part
        if turns:
            records = self._after(part, turns, deleted.at)
        elif first_arrived_at <= deleted.at:
            records = []
            self.new |= tombstones_for(part, deleted.at, is_shared=is_shared)
        elif datetime_of(part.start or 0) <= deleted.at:
            old = Trace(record for record in part.records if _start(record) <= deleted.at)
            self.new |= tombstones_for(old, deleted.at, is_shared=is_shared)
            turns = self.new.get(of_part(trace_id))
            records = self._after(part, turns, deleted.at) if turns else []
        else:
            records = part.records
        if deleted.in_turn:
            self._note_the_end_of_the_turn(conn, name, part, _of(part, records), deleted.at)
        return _of(part, without_earlier_turns(records))

    def _left_of_unnamed(self, conn: Connection, part: Trace, turns: Tombstone) -> Trace | None:
        """Spans that name no session are taken for the deleted turn's while its agent works."""
        unnamed = self.get(conn, of_unnamed(part.trace_id))
        if turns.in_turn and ((unnamed and unnamed.in_turn) or _end_of_the_turn(part, turns.at)):
            return _of(part, self._after(part, turns, turns.at))
        return part

    def _after(self, part: Trace, turns: Tombstone, deleted_at: datetime) -> list[Record]:
        """Return the records of the turns that began after the deleted ones had ended."""
        if not (ended_at := _end_of_the_turn(part, turns.at) if turns.in_turn else turns.at):
            return []
        through = max(ended_at, deleted_at)
        for record in sorted(part.records, key=_start):
            if _start(record) <= through:
                through = max(through, datetime_of(record.order[1]))
        # A turn of which nothing had come by the deletion may have been under way all the same.
        unseen = _of(part, [r for r in part.records if ended_at < _start(r) <= through])
        since = _open_since(unseen) if unseen else None
        self.new[of_part(part.trace_id)] = Tombstone(since or through, since is not None)
        return [] if since else [record for record in part.records if _start(record) > through]

    def _note_the_end_of_the_turn(
        self, conn: Connection, name: str, part: Trace, kept: Trace | None, deleted_at: datetime
    ) -> None:
        """Let a session's flat events in again, once its spans show the deleted turn to be over."""
        turns = self.new.get(of_part(part.trace_id))
        if kept and kept.can_begin_a_turn and not goes_on_with_an_earlier_turn(kept):
            end = datetime_of(kept.start or 0) - MICROSECOND
        elif not kept and (part.root or (part.outermost_work and turns and not turns.in_turn)):
            end = datetime_of(part.end or 0)
        else:
            return
        if events := self.get(conn, tombstones.of_events(name)):
            self.new[name] = Tombstone(deleted_at)
            self.new[tombstones.of_events(name)] = events._replace(at=max(events.at, end))


def _of(trace: Trace, records: list[Record]) -> Trace | None:
    """Return the trace of these records, which is `trace` itself if they are just its own."""
    if set(map(id, records)) == set(map(id, trace.records)):
        return trace
    return Trace(records) if records else None


def _start(record: Record) -> datetime:
    """Return when a span began, or when a log record was written."""
    return datetime_of(record.order[1] if "log" in record.traits else record.order[0])


def _open_since(part: Trace) -> datetime | None:
    """Return the start of the earliest span that awaits a parent of its own process."""
    tops = (node.record for node in part.nodes if node.parent is None and node.record.parent_id)
    return min((_start(top) for top in tops if "remote_parent" not in top.traits), default=None)


def _end_of_the_turn(part: Trace, time: datetime) -> datetime | None:
    """Return the end of the turn that was under way at this time, if these records show it.

    The span around it does, if its parent is remote. Where there are no spans, a new prompt does.
    """
    for record in sorted(part.records, key=_start):
        start, end = _start(record), datetime_of(record.order[1])
        if "remote_parent" in record.traits and start <= time <= end:
            return end
        if "prompt" in record.traits and record.parent_id is None and start > time:
            return start - MICROSECOND
    return None
