"""Finds where a session's turns begin, and what the user said in each."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

from sandbox.sessions.spans.records.record import Record
from sandbox.sessions.spans.records.senders import sender_of
from sandbox.sessions.spans.to_events.history import Said, UserMessages
from sandbox.sessions.spans.to_events.model_calls import was_refused
from sandbox.sessions.spans.trace import Node, Trace


@dataclass
class Opening:
    """What was said at one moment. A turn whose words are not shown opens with nothing said."""

    time: int | None
    said: list[Said]
    waited_ms: float | None = None  # since the turn before ended, if this opens a trace


@dataclass
class Conversation:
    """The user's side of a session, read trace by trace in order of time."""

    openings: list[Opening] = field(default_factory=list)
    hears_user: bool = True  # Every message of the user's is shown.
    knows_turns: bool = True
    _user: UserMessages = field(default_factory=UserMessages)
    _last_call: Record | None = None
    _busy_until: int | None = None

    def continued(self) -> "Conversation":
        """Return a conversation that goes on where this one is, and shares its memory."""
        return replace(self, openings=[], hears_user=True, knows_turns=True)

    def add(self, trace: Trace, calls: list[Node]) -> None:
        """Read the next trace, which has these calls of a model."""
        # What a sub-agent or a tool puts to a model in the role of the user is not the user's.
        own = [call.record for call in calls if call.is_top_level and _converses(call.record)]
        sources = _sources(trace, own)
        opens = self._opens_a_turn(trace, is_shown=bool(sources))
        first = Opening(trace.start, [], self._waited_ms(trace))
        later = []
        turn_starts = _turn_starts(trace, sources)
        for record in sources:
            said = self._user.new_in(record)
            if record is sources[0] and not (
                "prompt" in record.traits and record.parent_id is None
            ):
                first.said = said
            elif said or "prompt" in record.traits:
                later.append(Opening(turn_starts.get(record.span_id, record.start), said))
        self.openings += [first, *later] if opens or first.said else later
        if not any(record.shows_history for record in sources[-1:]) and (own or opens):
            self.hears_user = False
            # Without the messages, a reply in the middle of a trace may or may not end a turn.
            if not sources and any(call.asks_for_tools is False for call in own[:-1]):
                self.knows_turns = False
        elif own and sources[-1].kind == "model" and sources[-1] is not own[-1]:
            self.hears_user = False  # The last history was cut, and may have had a new message.
        for record in own:
            self._user.note(record)
        self._last_call = own[-1] if own else self._last_call
        self._busy_until = max(self._busy_until or 0, trace.end or 0) or None

    def _opens_a_turn(self, trace: Trace, *, is_shown: bool) -> bool:
        """Tell whether a trace begins a turn even if it shows no new message of the user's."""
        if self._busy_until is None:
            return True
        if (trace.start or 0) < self._busy_until and not trace.outermost_work:
            return False
        if trace.outermost_work:
            return True
        if is_shown or not any(node.record.kind == "model" for node in trace.nodes):
            return False
        # Without a span around the turn, each call is a trace. The one before tells which this is.
        last = self._last_call
        goes_on = last and (was_refused(last) or last.asks_for_tools)
        if goes_on is None and last:
            if trace.root and trace.root.kind == "other":
                return True
            self.knows_turns = False
        return goes_on is False

    def _waited_ms(self, trace: Trace) -> float | None:
        if self._busy_until is None or trace.start is None:
            return None
        return max(0, trace.start - self._busy_until) // 1000 / 1000


def _turn_starts(trace: Trace, sources: list[Record]) -> dict[str, int]:
    """Return, by span, when the turn began whose first words of the user's that span shows.

    A trace may hold several turns, and an agent may call a tool before it asks its model.
    """
    around: dict[str | None, Record] = {n.record.span_id: n.record for n in trace.outermost_work}
    for node in trace.nodes:
        if node.record.parent_id in around:
            around[node.record.span_id] = around[node.record.parent_id]
    starts = {}
    for before, record in pairwise(sources):
        turn = around.get(record.span_id)
        if turn and turn.start and before.order[1] <= turn.start <= record.order[0]:
            starts[record.span_id] = turn.start
    return starts


def _converses(call: Record) -> bool:
    return call.kind != "embedding" and "aside" not in call.traits


def _sources(trace: Trace, calls: list[Record]) -> list[Record]:
    """Return the records that have the user's words: the models' calls, or else the outermost."""
    outermost: list[Record] = []
    covered: set[Node | None] = set()
    for node in trace.nodes:
        record = node.record
        if node.parent in covered or not node.is_top_level:
            covered.add(node)
        elif record.kind != "model" and (record.shows_history or "prompt" in record.traits):
            covered.add(node)
            outermost.append(record)
    outermost.sort(key=lambda record: record.order)
    if any(sender_of(record.scope).uses_templates for record in outermost):
        return outermost
    return [call for call in calls if call.shows_history] or outermost
