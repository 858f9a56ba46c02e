"""Dates each model call's reply, so that it comes before whatever followed from it.

That is most often the end of its span. But an agent that streams starts a tool as soon as the
request for it has come, while the span is still open.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable

from sandbox.sessions.spans.records.record import Record
from sandbox.sessions.spans.to_events.tool_calls import ToolCall
from sandbox.sessions.spans.trace import Node

# JavaScript cuts a span's start to the millisecond, so it may seem to begin that much too early.
_MILLISECOND = 1_000_000


class ReplyTimes:
    """The times of a group's replies. `openings` are the times at which the user spoke."""

    def __init__(self, calls: list[Node], tools: list[ToolCall], openings: Iterable[int]) -> None:
        self._early: dict[int, int] = {}  # by the `id` of a call's record
        self._by_level = defaultdict[tuple[Node | None, str | None], list[Record]](list)
        for call in sorted(calls, key=lambda call: _end(call.record)):
            if _is_one_request(call.record):
                self._by_level[call.tool, call.agent].append(call.record)
        for tool in tools:
            if tool.span and tool.span.start and (asker := self._asker(tool, tool.span)):
                self._date(asker, tool.span.start)
        spoken = sorted(openings)
        for record in (call.record for call in calls):
            place = bisect_right(spoken, max(record.order[0], _end(record) - _MILLISECOND))
            if place < len(spoken):
                self._date(record, spoken[place])

    def of(self, call: Record) -> int | None:
        """Return when this call's reply came."""
        return self._early.get(id(call), call.end)

    def _date(self, call: Record, latest: int) -> None:
        if latest < (self.of(call) or 0):
            self._early[id(call)] = max(latest, call.start or 0)

    def _asker(self, tool: ToolCall, span: Record) -> Record | None:
        """Return the call that asked for a tool, or else the only one that was under way."""
        if tool.asked_by:
            return tool.asked_by if _is_one_request(tool.asked_by) else None
        calls = self._by_level[tool.node.tool, tool.node.agent]
        place = bisect_right(calls, span.order[0], key=_end)
        if place == len(calls):
            return None
        call = calls[place]
        if call.kind == "other" and _lies_within(tool.node, call):
            return None  # This span only counts tokens, and may stand for all of the agent's work.
        cannot_have_read_it = _end(call) < _end(span)
        if call.start is None:
            return call if cannot_have_read_it else None
        is_alone = place == 0 or _end(calls[place - 1]) < call.start + _MILLISECOND
        may_have_asked = cannot_have_read_it or call.asks_for_tools is not False
        return call if call.start < span.order[0] and is_alone and may_have_asked else None


def _end(record: Record) -> int:
    return record.order[1]


def _is_one_request(call: Record) -> bool:
    """Tell a turn of the conversation from a span whose reply follows the tools within it."""
    return call.kind in ("model", "other") and not {"several_requests", "aside"} & set(call.traits)


def _lies_within(node: Node | None, call: Record) -> bool:
    while node and node.record.span_id != call.span_id:
        node = node.parent
    return node is not None
