"""How much of a session is to be scored, given all that is stored for it.

Nothing here depends on the order in which things came, or reads a clock or a database.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from fleet.core import limits
from sandbox.sessions.parse import FlatEvent
from sandbox.sessions.spans.span import datetime_of
from sandbox.sessions.spans.trace import Trace
from sandbox.sessions.views.agents import top_level_flags

STARTS_AND_ENDS = ("agent_start", "agent_end")
TURN_MARKS = (*STARTS_AND_ENDS, "human_input", "turn_start")


@dataclass(frozen=True)
class Patience:
    """How long to wait for more of a session."""

    quiet: timedelta  # after a turn has ended, for what is sent late
    open_turn: timedelta  # for the end of a turn that is under way
    longest: timedelta  # before the ended turns of a session that is never quiet are scored

    def for_trace(self, trace: Trace) -> timedelta:
        """Return the silence after which a trace is taken as it stands."""
        if trace.ending == "ended":
            return self.quiet
        return max(self.quiet, self.open_turn if trace.ending == "open" else limits.ROOT_PATIENCE)


class Arrived(NamedTuple):
    """A trace, when it last had a new span, and the ids of its spans that have been scored."""

    trace: Trace
    at: datetime
    scored: frozenset[str]


@dataclass(frozen=True)
class Stored:
    """What decides how much of a session is due."""

    starts_and_ends: Sequence[FlatEvent] = ()
    came_whole: bool = False
    released_through: datetime | None = None  # by a silence, or by a person
    scored_through: datetime | None = None
    traces: Sequence[Arrived] = ()


@dataclass
class Due:
    """What is to be scored now."""

    through: datetime | None  # Flat events up to this time are, ties included. None is nothing.
    spans: dict[str, frozenset[str]] = field(default_factory=dict)  # by the id of their trace
    again_at: datetime | None = None  # when more is due, even if nothing more arrives


def what_is_due(stored: Stored, now: datetime, patience: Patience) -> Due:
    """Return the part of a session that consists of turns which have ended."""
    ended_through = _ended_through(stored.starts_and_ends, stored.came_whole)
    due = Due(max(filter(None, (ended_through, stored.released_through)), default=None))
    waiting: list[tuple[Trace, datetime]] = []
    for each in stored.traces:
        trace = each.trace
        ready_at = each.at + patience.for_trace(trace)
        if ended_through and trace.end and datetime_of(trace.end) <= ended_through:
            ready_at = each.at + patience.quiet  # A flat event says that its turn has ended.
        if ready_at <= now or trace.span_ids <= each.scored:
            due.spans[trace.trace_id] = trace.span_ids
        else:
            waiting.append((trace, ready_at))
            if ended := trace.span_ids & (each.scored | trace.earlier_turns):
                due.spans[trace.trace_id] = ended
    if waiting:
        _leave_out_the_turn_under_way(stored.traces, due, waiting)
    taken = [each.trace for each in stored.traces if each.trace.trace_id in due.spans]
    last_end = max((t.end_of(due.spans[t.trace_id]) for t in taken), default=0)
    if due.spans:
        due.through = max(filter(None, (due.through, datetime_of(last_end))))
    due.again_at = min((time for _, time in waiting), default=None)
    _stop_before(due, [trace for trace, _ in waiting if trace.trace_id not in due.spans], stored)
    return due


def all_of(stored: Stored, latest_time: datetime) -> Due:
    """Return the whole session as it stands, for someone who asks to have it scored."""
    return Due(latest_time, {each.trace.trace_id: each.trace.span_ids for each in stored.traces})


def _leave_out_the_turn_under_way(
    traces: Sequence[Arrived], due: Due, waiting: list[tuple[Trace, datetime]]
) -> None:
    """Hold back the last calls of an agent that has a trace for each call and none for the turn."""
    ready = (each for each in traces if due.spans.get(each.trace.trace_id) == each.trace.span_ids)
    for trace, _, scored in sorted(ready, key=lambda each: each.trace.start or 0, reverse=True):
        if scored or trace.outermost_work or not trace.leaves_a_call_open:
            return
        del due.spans[trace.trace_id]
        waiting.append((trace, min(time for _, time in waiting)))


def _stop_before(due: Due, waiting: list[Trace], stored: Stored) -> None:
    """Leave out the flat events of a turn whose spans still wait, unless they have been scored."""
    starts = [datetime_of(trace.start) for trace in waiting if trace.start]
    if not (due.through and starts and min(starts) <= due.through):
        return
    before = min(starts) - timedelta(microseconds=1)
    ended = (e for e in stored.starts_and_ends if datetime.fromisoformat(e.ts) <= before)
    earlier_end = before if due.spans else _ended_through(ended, stored.came_whole)
    due.through = max(filter(None, (earlier_end, stored.scored_through)), default=None)


def _ended_through(starts_and_ends: Iterable[FlatEvent], came_whole: bool) -> datetime | None:
    """Return the last end of any agent, once a top-level agent or a whole document has ended."""
    ends = [(e, top) for e, top in _in_order(starts_and_ends) if e.event_type == "agent_end"]
    if ends and (came_whole or any(top_level for _, top_level in ends)):
        return datetime.fromisoformat(ends[-1][0].ts)
    return None


def has_an_open_turn(turn_marks: Iterable[FlatEvent]) -> bool:
    """Tell whether a session's events of the types in `TURN_MARKS` leave a turn under way."""
    own = [event for event, top_level in _in_order(turn_marks) if top_level]
    last = {event.event_type for event in own if event.ts == own[-1].ts}
    if last.issuperset(STARTS_AND_ENDS):  # It is a whole turn, or one's end and the next's start.
        types = [event.event_type for event in own]
        return types.count("agent_start") > types.count("agent_end")
    return bool(last - {"agent_end"})


def _in_order(events: Iterable[FlatEvent]) -> Iterable[tuple[FlatEvent, bool]]:
    """Give the events in order of time, each with whether a top-level agent acted in it."""
    ordered = sorted(events, key=_place_in_time)
    flags = top_level_flags(None, ((e.agent_id, e.event_type, e.payload) for e in ordered))
    return zip(ordered, flags, strict=True)


def _place_in_time(event: FlatEvent) -> tuple[str, int]:
    """Order one moment's events as they would nest: parents start first, and end last."""
    of_sub_agent = bool(event.payload.get("parent_id"))
    if event.event_type == "agent_start":
        return event.ts, 2 if of_sub_agent else 0
    if event.event_type == "agent_end":
        return event.ts, 3 if of_sub_agent else 4
    return event.ts, 1
