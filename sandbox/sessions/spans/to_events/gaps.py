"""Works out what a session's spans do not show.

Most instrumentation sends no content unless it is asked to. An empty view must mean that nothing
happened, so each fact here counts as shown only where the spans prove it.
"""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from sandbox.sessions.spans.records.record import LOST_ATTRIBUTES_ADVICE, Record
from sandbox.sessions.spans.records.senders import sender_of
from sandbox.sessions.spans.to_events.model_calls import was_refused
from sandbox.sessions.spans.to_events.tool_calls import ToolCall, likeness
from sandbox.sessions.spans.trace import Node, Trace
from sandbox.sessions.transcript import Transcript
from sandbox.sessions.unrecorded import CALL_FACTS, WHOLE_VIEWS

_NO_MODEL_SPANS = sender_of(None).how_to_record_models
_SEVERAL_REQUESTS = (
    "Gemini's automatic function calling makes one span of several requests. Switch it off, and"
    " call the functions yourself."
)
_MISSING_SPANS = "A history shows work for which no spans came. Export every span, unsampled."
_MISSING_SUB_AGENT = "A sub-agent was started whose spans did not come. Export traces too."
_UNREADABLE = "Some of its spans could not be read."
_TOOL_SPANS = "Give each tool a span, or have it return a JSON object with `error` or `success`."
_TOKENS = "Have the provider report usage. For OpenAI's streams, set stream_options.include_usage."


@dataclass
class Replies:
    """What the replies so far have shown."""

    has_texts: bool = False
    has_withheld: bool = False
    request_ids: set[str | None] = field(default_factory=set)
    likenesses: set[object] = field(default_factory=set)


def declare_missing_models(transcript: Transcript, shows_tools: bool) -> None:
    """State what a session lacks if it has no span of a model at all."""
    transcript.lacks("model_calls", "messages", how=_NO_MODEL_SPANS)
    transcript.advise("tokens", how=_NO_MODEL_SPANS)
    if not shows_tools:
        transcript.lacks("tool_calls", how=_NO_MODEL_SPANS)


class Gaps:
    """The facts that a group of traces lacks. It adds its own replies to `replies`."""

    def __init__(
        self, traces: list[Trace], calls: list[Node], tools: list[ToolCall], replies: Replies
    ) -> None:
        self._traces, self._tools, self._replies = traces, tools, replies
        answered = (call for call in calls if not was_refused(call.record))
        self._calls = [call for call in answered if call.record.kind != "embedding"]
        replies.has_texts |= any(c.record.reply and c.record.reply["text"] for c in self._calls)

    def shows_text(self, call: Record) -> bool:
        """Tell whether all that a model said in this call is shown, even if that is nothing."""
        if call.kind == "embedding" or "aside" in call.traits:
            return True
        if call.reply is None or call.reply["text"]:
            return call.reply is not None
        if "withheld" in call.traits or call.lost_attributes:
            return False
        has_arguments = any(each["arguments"] is not None for each in call.reply["requests"])
        ran_tools = id(call) in self._followed_by_tools or call.asks_for_tools is True
        return call.shows_history or has_arguments or (ran_tools and self._replies.has_texts)

    def of_tool(self, call: ToolCall) -> set[str]:
        """Return the facts of a tool call that are not shown."""
        span, result = call.span, call.result
        lacks = set()
        if call.arguments is None and not (call.asked_by and self.shows_text(call.asked_by)):
            lacks.add("arguments")
        if not call.is_answered:
            return lacks
        raised = span is not None and _raised(span) and "arguments" not in lacks
        if call.output is None and not (raised or (result and call.result_is_shown)):
            lacks.add("output")
        has_flag = span and (span.status or "hides_failure" not in span.traits)
        if not (has_flag or (result and result["failed"] is not None)):
            lacks.add("failed")
        return lacks

    def declare(self, transcript: Transcript, *, hears_user: bool, skips_turns: bool) -> None:
        """State what is lacking. The flags say what reading the user's side has found."""
        records = [node.record for trace in self._traces for node in trace.nodes]
        if any("unreadable" in record.traits for record in records):
            transcript.lacks(*WHOLE_VIEWS, "final_reply", how=_UNREADABLE)
        if any(record.is_cut_call for record in records):
            transcript.advise("messages", "tokens", how=LOST_ATTRIBUTES_ADVICE)
        if agent := next(
            (call.record for call in self._calls if call.record.kind == "agent"), None
        ):
            how = sender_of(agent.scope).how_to_record_models
            transcript.lacks("model_calls", "messages", how=how)
        if any("several_requests" in call.record.traits for call in self._calls):
            transcript.lacks("model_calls", how=_SEVERAL_REQUESTS)
        if self._lacks_a_sub_agent():
            transcript.lacks(*WHOLE_VIEWS, how=_MISSING_SUB_AGENT)
        if skips_turns:
            transcript.lacks("model_calls", how=_MISSING_SPANS)
        transcript.lacks(*self._shown_only_by_histories(), how=_MISSING_SPANS)
        if "model_calls" in transcript.lacking:
            transcript.advise("tokens", how=transcript.lacking["model_calls"])
        switch = self._switch(records)
        if not (hears_user and all(self.shows_text(call.record) for call in self._calls)):
            transcript.lacks("messages", how=switch)
        if not self._shows_all_tools():
            transcript.lacks("tool_calls", how=switch)
        is_flagless = any(call.result and call.result_is_shown for call in self._tools)
        transcript.advise("failed", how=_TOOL_SPANS if is_flagless else switch)
        transcript.advise(*CALL_FACTS, how=switch)
        if any(None in call.record.counts for call in self._calls):
            transcript.advise("tokens", how=_TOKENS)

    def _lacks_a_sub_agent(self) -> bool:
        """Tell whether a tool started a sub-agent, and no call of a model is shown inside it."""
        around_calls = {call.tool.record.call_id for call in self._calls if call.tool}
        return any(
            "starts_agent" in span.traits
            and span.status != "error"
            and span.call_id not in around_calls
            for span in (call.span for call in self._tools if call.span)
        )

    def _switch(self, records: list[Record]) -> str:
        """Return the advice of the library that left content out: a model's, or else a tool's."""
        silent = [call.record for call in self._calls if not self.shows_text(call.record)]
        tools = [call.span for call in self._tools if call.span]
        senders = [sender_of(record.scope) for record in (*silent, *tools, *records)]
        known = (sender for sender in senders if sender != sender_of(None))
        return next(known, sender_of(None)).how_to_record

    def _shows_all_tools(self) -> bool:
        if any(call.request and not call.name for call in self._tools):
            return False
        return all(map(self._shows_tools_of, self._calls))

    def _shows_tools_of(self, call: Node) -> bool:
        record = call.record
        if id(record) in self._followed_by_tools or "aside" in record.traits:
            return True
        if record.kind == "agent":  # Its work happened elsewhere.
            return call.has_tool_spans or bool(record.reply and record.reply["requests"])
        if record.reply and record.reply["requests"]:
            return not record.lost_attributes or call.has_tool_spans
        asked = record.asks_for_tools
        return asked is False or (asked is None and call.has_tool_spans)

    @cached_property
    def _followed_by_tools(self) -> set[int]:
        """Return the `id` of each call after whose start, and before the next one's, a tool ran."""
        starts = defaultdict[object, list[int]](list)
        for tool in self._tools:
            if tool.span:
                starts[_level(tool.node)].append(tool.span.order[0])
        levels = defaultdict[object, list[Record]](list)
        for call in self._calls:
            levels[_level(call)].append(call.record)
        followed = set()
        for level, calls in levels.items():
            times = sorted(starts[level])
            firsts = [bisect_left(times, call.order[0]) for call in calls]
            for record, first, after in zip(calls, firsts, [*firsts[1:], len(times)], strict=True):
                if after > first:
                    followed.add(id(record))
        return followed

    def _shown_only_by_histories(self) -> tuple[str, ...]:
        """Return the views that lack a request which a later history repeats."""
        known = self._replies
        asked = [each for c in self._calls if c.record.reply for each in c.record.reply["requests"]]
        # A trace that names no conversation is a session of its own, whatever came before it.
        if self._calls and self._traces[0].session_id == self._traces[0].trace_id:
            asked += [each for m in self._calls[0].record.history for each in m["requests"]]
        known.request_ids.update(request["id"] for request in asked if request["id"])
        known.likenesses.update(likeness(each["name"], each["arguments"]) for each in asked)
        span_ids = {call.span.call_id for call in self._tools if call.span and call.span.call_id}
        lacks: set[str] = set()
        for record in (call.record for call in self._calls):
            # After a reply that was withheld, what a history repeats may be that reply.
            known.has_withheld |= not (record.reply and self.shows_text(record))
            repeated = () if known.has_withheld else record.history
            for request in (each for message in repeated for each in message["requests"]):
                if request["id"] in known.request_ids:
                    continue
                if likeness(request["name"], request["arguments"]) not in known.likenesses:
                    ran = request["id"] in span_ids
                    lacks.update(("messages", "model_calls") if ran else WHOLE_VIEWS)
        return tuple(lacks)


def _raised(tool: Record) -> bool:
    """Tell whether a tool's error is all that it gave. A bare type of error says less than that."""
    is_bare = tool.error is not None and tool.error == tool.error_type
    return tool.status == "error" and not is_bare and "hides_output" not in tool.traits


def _level(node: Node) -> str | None:
    """Name the tool inside which a span ran, or give None for the top level."""
    return node.tool.record.span_id if node.tool else None
