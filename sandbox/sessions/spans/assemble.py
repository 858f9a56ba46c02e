"""Puts the records of one session's spans together.

A session is built group by group. A group is a series of traces that belong together, and most
often one turn. A conversation that has gained a turn therefore costs only that turn's work.
"""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sandbox.sessions.model import Event, Session, json_bytes
from sandbox.sessions.parse import BadSession
from sandbox.sessions.payloads import Usage
from sandbox.sessions.spans.ordering import in_order
from sandbox.sessions.spans.outermost_spans import agent_name
from sandbox.sessions.spans.to_events.gaps import declare_missing_models
from sandbox.sessions.spans.to_events.trace_groups import (
    EarlierGroups,
    GroupWriter,
    WrittenGroup,
    copied,
)
from sandbox.sessions.spans.trace import Trace
from sandbox.sessions.transcript import Transcript
from sandbox.sessions.views.traits import Outline, Traits, traits_of

_TO_RECORD_AN_OUTCOME = "Set the status of the agent's span to OK when it succeeds."


@dataclass(frozen=True, eq=False)
class Piece:
    """Some events of a session, in order of time. They get their numbers when all are joined."""

    events: list[Event]

    @cached_property
    def content(self) -> bytes:
        """Return the events as JSON, without their numbers."""
        return json_bytes([event[1:] for event in self.events])

    @cached_property
    def digest(self) -> str:
        """Return a name that is the same for equal pieces."""
        return hashlib.sha256(self.content).hexdigest()[:32]

    @cached_property
    def outline(self) -> Outline:
        """Return what the events add to the session's traits."""
        return Outline.of(self.events)


@dataclass(frozen=True)
class Assembled:
    """A session in pieces. `head` is all of it but the events."""

    head: Session
    pieces: list[Piece]

    def traits(self) -> Traits:
        """Return the session's traits. Only the pieces that are new are read."""
        return traits_of(self.head, [piece.outline for piece in self.pieces])

    def session(self) -> Session:
        """Return the whole session."""
        events = (event for piece in self.pieces for event in piece.events)
        return replace(self.head, events=[Event(n, *e[1:]) for n, e in enumerate(events, 1)])


def session_of_traces(traces: Iterable[Trace]) -> Session:
    """Return the session of these traces, whatever their order.

    Raises BadSession past a session's limits, and if no trace has anything of an agent in it.
    """
    return Assembler().assemble(traces).session()


class Assembler:
    """Assembles one session again and again, and reuses the groups that have not changed."""

    def __init__(self) -> None:
        self._groups: list[list[Trace]] = []
        self._written: list[tuple[WrittenGroup, Piece]] = []
        # What had been learnt before the last group and after it, by the number of groups.
        self._checkpoints: dict[int, EarlierGroups] = {}

    def assemble(self, traces: Iterable[Trace]) -> Assembled:
        """Return the session of these traces. Raises BadSession as `session_of_traces` does."""
        ordered = in_order(trace for trace in traces if trace.has_agent)
        if not ordered:
            raise BadSession("no span is of an agent, a model or a tool")
        groups = list(_groups(ordered))
        earlier = EarlierGroups(ordered[0].session_id, agent_name(ordered))
        done = 0
        for count, known in sorted(self._checkpoints.items()):
            is_same = (known.session_id, known.agent) == (earlier.session_id, earlier.agent)
            if is_same and self._groups[:count] == groups[:count]:
                done, earlier = count, known
        written, checkpoints = self._written[:done], {done: earlier}
        earlier = copied(earlier)
        for number, group in enumerate(groups[done:], done):
            if number == len(groups) - 1:
                checkpoints = {number: copied(earlier)}
            part = GroupWriter(group, earlier).written()
            written.append((part, Piece(part.session.events)))
        self._groups, self._written = groups, written
        self._checkpoints = checkpoints | {len(groups): earlier}
        return _joined(written, earlier)


def _groups(traces: list[Trace]) -> Iterator[list[Trace]]:
    """Cut between two traces wherever nothing that began before the cut goes on after it."""
    group: list[Trace] = []
    busy_until = 0
    for trace in traces:
        is_apart = bool(busy_until) and (trace.start or 0) > busy_until
        if is_apart and not group[-1].leaves_a_call_open and trace.can_begin_a_turn:
            yield group
            group = []
        group.append(trace)
        busy_until = max(busy_until, trace.end or 0)
    yield group


def _joined(written: list[tuple[WrittenGroup, Piece]], earlier: EarlierGroups) -> Assembled:
    parts = [part for part, _ in written]
    # The end, and what holds only of the whole, are written anew each time.
    closing = Transcript()
    attributes: dict[str, Any] = {}
    for part in parts:
        attributes |= part.session.attributes
    if not any(part.has_models for part in parts):
        declare_missing_models(closing, any(part.shows_tools for part in parts))
    if parts[-1].outcome is None:
        closing.advise("outcome", how=_TO_RECORD_AN_OUTCOME)
    if parts[-1].end:
        closing.end(parts[-1].end, parts[-1].outcome, _stated_totals(parts))
    sessions = [*(part.session for part in parts), closing.session(earlier.session_id)]
    first, last = sessions[0], sessions[-1]
    if not last.timed and last.events:
        last.events[0] = last.events[0]._replace(ts=sessions[-2].ended_at)
    advice: dict[str, str] = {}
    for session in reversed(sessions):
        advice |= session.how_to_record
    head = replace(
        first,
        environment=next(filter(None, (session.environment for session in sessions)), ""),
        ended_at=max(last.ended_at, sessions[-2].ended_at),
        events=[],
        attributes=attributes,
        unrecorded=tuple(sorted({fact for session in sessions for fact in session.unrecorded})),
        how_to_record=dict(sorted(advice.items())),
    )
    pieces = [*(piece for _, piece in written), Piece(last.events)]
    return Assembled(head, [piece for piece in pieces if piece.events])


def _stated_totals(parts: list[WrittenGroup]) -> Usage | None:
    """Return the session's tokens, where some are known only from a span around several calls."""
    if not any(part.states_totals for part in parts):
        return None
    columns = zip(*(part.totals for part in parts), strict=True)
    return Usage(*(None if None in column else sum(column) for column in columns))
