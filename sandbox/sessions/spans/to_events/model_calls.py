"""Finds a session's calls of a model, each once, however many spans were made of it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from sandbox.sessions.payloads import Usage
from sandbox.sessions.spans.records.record import Record
from sandbox.sessions.spans.trace import Node, Trace

# Two libraries take the time of one call at slightly different places. A log record comes later.
_SPAN_SLACK, _LOG_SLACK = 2_000_000, 1_000_000_000
_MOST_AT_ONCE = 64  # Calls further apart than this in order of time are not compared.


@dataclass
class ModelCalls:
    """A session's calls in order of time. Their records are copies, made whole."""

    calls: list[Node] = field(default_factory=list)
    # Spans that count the tokens of several calls inside them, which have no counts of their own.
    sums: list[Record] = field(default_factory=list)
    summed: set[Node] = field(default_factory=set)

    @property
    def has_sums(self) -> bool:
        """Tell whether some tokens are known only from a span around calls that are not counted."""
        return bool(self.sums) or any(call.record.kind == "agent" for call in self.calls)

    def totals(self) -> Usage:
        """Return the tokens of all the calls, as far as every part is known."""
        own = [c.record for c in self.calls if c not in self.summed and not was_refused(c.record)]
        if any("several_requests" in record.traits for record in own):
            return Usage()
        counts = [usage_of_call(record)[:2] for record in (*self.sums, *own)]
        columns = zip((0, 0), *counts, strict=True)
        return Usage(*(None if None in column else sum(column) for column in columns))


@dataclass
class _Below:
    """What has been found under a span."""

    calls: list[Node] = field(default_factory=list)
    near_calls: int = 0  # those with no tool or agent in between
    a_call: Node | None = None  # a near one, if there is any
    counted: bool = False
    tokens: int = 0
    has_tools: bool = False

    def add(self, other: "_Below", near: bool) -> None:
        if len(other.calls) > len(self.calls):
            self.calls, other.calls = other.calls, self.calls
        self.calls += other.calls
        self.counted = self.counted or other.counted
        self.tokens += other.tokens
        if near and other.near_calls:
            self.near_calls += other.near_calls
            self.a_call = other.a_call


def model_calls_in(traces: Iterable[Trace]) -> ModelCalls:
    """Return the calls of all these traces."""
    found = ModelCalls()
    for trace in traces:
        _add_calls(trace, found)
    found.calls = _without_twins(sorted(found.calls, key=lambda call: call.record.order))
    _complete_from_histories([call.record for call in found.calls])
    return found


def usage_of_call(call: Record) -> Usage:
    """Return a call's tokens. An embedding has no output."""
    output_tokens = (call.output_tokens or 0) if call.kind == "embedding" else call.output_tokens
    return Usage(call.input_tokens, output_tokens, call.cached_tokens, call.cache_write_tokens)


def was_refused(call: Record) -> bool:
    """Tell whether a call failed with no response at all."""
    answered = call.reply and (call.reply["text"] or call.reply["requests"])
    return call.status == "error" and not answered and not any(call.counts)


def _add_calls(trace: Trace, found: ModelCalls) -> None:
    under = defaultdict[Node | None, _Below](_Below)
    for node in reversed(trace.nodes):
        record, below = node.record, under.pop(node, _Below())
        if _is_a_call(record, below):
            found.calls.append(call := replace(node, record=replace(record)))
            if below.has_tools and _runs_functions_itself(node):
                call.record.traits = [*record.traits, "several_requests"]
            below.add(_Below([call], 1, call, record.has_usage, _tokens(record)), near=True)
        elif (
            below.a_call and below.near_calls == 1 and (record.kind == "model" or record.has_usage)
        ):
            if record.kind == "model":
                below.a_call.record.add_call(record)
            elif len(below.calls) == 1:
                below.a_call.record.add_counts(record)
            below.counted = below.counted or below.a_call.record.has_usage
        elif record.has_usage and not below.counted:
            found.sums.append(record)
            found.summed.update(below.calls)
            below.counted = True
        under[node.parent].add(below, near=record.kind not in ("tool", "agent"))
        under[node.parent].has_tools |= record.kind == "tool"


def _is_a_call(record: Record, below: _Below) -> bool:
    if not below.calls:
        # An agent that runs elsewhere leaves one span, which has its reply.
        replied = record.kind == "agent" and (record.reply or record.answer) is not None
        return record.kind == "model" or record.has_usage or replied
    if record.kind != "model" or below.near_calls:
        return False
    # Google ADK runs the tools and agents that a model asked for inside the model's span.
    if record.has_usage:
        return _tokens(record) != below.tokens
    return bool(record.reply and record.reply["requests"])


def _runs_functions_itself(node: Node) -> bool:
    """Tell Gemini's automatic function calling, whose span counts only its last request."""
    scope = node.record.scope or ""
    return "google_gen" in scope and not node.has_tool_spans


def _tokens(record: Record) -> int:
    return (record.input_tokens or 0) + (record.output_tokens or 0)


def _without_twins(calls: list[Node]) -> list[Node]:
    """Join the spans that two libraries made of one call, side by side or in different traces."""
    kept: list[Node] = []
    joined: set[tuple[Node, str | None]] = set()
    for call in sorted(calls, key=lambda call: "log" in call.record.traits):
        record = call.record
        near = kept if "log" in record.traits else kept[-_MOST_AT_ONCE:]
        twins = [o for o in near if _are_twins(o, call) and (o, record.scope) not in joined]
        if twin := max(twins, key=lambda o: o.record.counts == record.counts, default=None):
            twin.record.add_call(record)
            joined.add((twin, record.scope))
        else:
            kept.append(call)
    return sorted(kept, key=lambda call: call.record.order)


def _are_twins(earlier: Node, later: Node) -> bool:
    one, other = earlier.record, later.record
    if not _are_simultaneous(one, other) or one.kind == "embedding" != other.kind:
        return False
    if one.response_id and one.response_id == other.response_id and one.scope != other.scope:
        return True
    replies = [record.reply for record in (one, other) if record.reply]
    if len(replies) == 2 and _gist(one) != _gist(other):
        return False
    if one.has_usage and other.has_usage:
        # Libraries differ on cached input, so with equal replies the output is enough.
        is_equal = one.output_tokens == other.output_tokens if replies[1:] else False
        if not (is_equal or one.counts == other.counts):
            return False
    elif one.trace_id == other.trace_id and earlier.tool is not later.tool:
        return False
    if one.scope != other.scope:
        return True
    # Langfuse gives all its integrations one scope, but each names its spans in its own way.
    is_langfuse = one.scope is None or one.scope.startswith("langfuse")
    return is_langfuse and one.name != other.name and len(replies) == 2 and one.model == other.model


def _are_simultaneous(one: Record, other: Record) -> bool:
    """Tell whether the later of two spans lies within the earlier, or they end together."""
    if one.end is None or other.end is None:
        return False
    if "log" in other.traits:
        return abs(other.end - one.end) <= _LOG_SLACK
    begins_inside = other.order[0] < one.end
    begin_together = other.order[0] - one.order[0] <= _SPAN_SLACK
    return begins_inside and (other.end <= one.end + _SPAN_SLACK or begin_together)


def _gist(call: Record) -> tuple[str, list[str | None]]:
    assert call.reply
    return (call.reply["text"] or "").strip(), [each["name"] for each in call.reply["requests"]]


def _complete_from_histories(calls: list[Record]) -> None:
    """Give a reply the text that stood beside its tool calls, if only the next request has it."""
    lacking: dict[str | None, Record] = {}
    for call in calls:
        replies = (m for m in reversed(call.history) if m["role"] == "assistant")
        repeated = next(replies, None) if lacking and call.shows_history else None
        for request in repeated["requests"][:1] if repeated else ():
            if (earlier := lacking.pop(request["id"], None)) and earlier.reply and repeated:
                earlier.reply = earlier.reply | {"text": repeated["text"]}
                earlier.traits = [each for each in earlier.traits if each != "withheld"]
        if "withheld" in call.traits and call.reply and call.reply["requests"]:
            lacking[call.reply["requests"][0]["id"]] = call
