"""Works out what a session's spans do not show.

Most instrumentation sends no content unless it is asked to. An empty view must mean that nothing
happened, so each fact here counts as shown only where the spans prove it.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property

from sandbox.sessions.formats.spans.model_calls import was_refused
from sandbox.sessions.formats.spans.record import LOST_ATTRIBUTES_ADVICE, Record
from sandbox.sessions.formats.spans.senders import sender_of
from sandbox.sessions.formats.spans.tool_calls import ToolCall, likeness
from sandbox.sessions.formats.spans.trace import Node, Trace
from sandbox.sessions.formats.transcript import Transcript
from sandbox.sessions.unrecorded import CALL_FACTS, WHOLE_VIEWS

# Stop reasons, without letter case and punctuation.
_FINAL = ("stop", "endturn", "stopsequence", "complete", "contentfilter", "refusal", "eos")
_ASKING = ("toolcalls", "toolcall", "tooluse", "functioncall")
# These providers give the same stop reason whether or not the model asked for a tool.
_VAGUE_PROVIDERS = ("gemini", "google", "vertex", "gcp", "ollama")

_NO_MODEL_SPANS = "Instrument the model's client too, so that each request has a span."
_SEVERAL_REQUESTS = (
    "Gemini's automatic function calling makes one span of several requests. Switch it off, and"
    " call the functions yourself."
)
_MISSING_SPANS = "A history shows work for which no spans came. Export every span, unsampled."
_UNREADABLE = "Some of its spans could not be read."
_TOOL_SPANS = "Give each tool a span, or have it return a JSON object with `error` or `success`."
_TOKENS = "Have the provider report usage. For OpenAI's streams, set stream_options.include_usage."


def asks_for_tools(call: Record) -> bool | None:
    """Tell whether a model's call asked for a tool, or return None if that cannot be told."""
    reason = re.sub("[^a-z]", "", (call.stop_reason or "")[:50].lower())
    if reason in _ASKING or (call.reply and call.reply["requests"]):
        return True
    if call.reply and not call.lost_attributes:
        return False
    # OpenInference gives every call of the Responses API the reason `stop`.
    is_vague = call.is_from(*_VAGUE_PROVIDERS) or call.name.lower().startswith("response")
    return False if reason in _FINAL and not (is_vague or call.stop_reason == "STOP") else None


class Gaps:
    """The facts that one session's spans lack."""

    def __init__(self, traces: list[Trace], calls: list[Node], tools: list[ToolCall]) -> None:
        self._traces, self._tools = traces, tools
        answered = (call for call in calls if not was_refused(call.record))
        self._calls = [call for call in answered if call.record.kind != "embedding"]
        self._has_models = any(call.record.kind != "embedding" for call in calls)
        self._has_texts = any(c.record.reply and c.record.reply["text"] for c in self._calls)

    def shows_text(self, call: Record) -> bool:
        """Tell whether all that a model said in this call is shown, even if that is nothing."""
        if call.kind == "embedding" or "aside" in call.traits:
            return True
        if call.reply is None or call.reply["text"]:
            return call.reply is not None
        if "withheld" in call.traits or call.lost_attributes:
            return False
        has_arguments = any(each["arguments"] is not None for each in call.reply["requests"])
        ran_tools = id(call) in self._followed_by_tools or asks_for_tools(call) is True
        return call.shows_history or has_arguments or (ran_tools and self._has_texts)

    def of_tool(self, call: ToolCall) -> set[str]:
        """Return the facts of a tool call that are not shown."""
        span, result = call.span, call.result
        lacks = set()
        if call.arguments is None and not (call.asked_by and self.shows_text(call.asked_by)):
            lacks.add("arguments")
        if not call.is_answered:
            return lacks
        raised = span is not None and span.status == "error" and "arguments" not in lacks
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
        if not self._has_models or any(call.record.kind == "agent" for call in self._calls):
            transcript.lacks("model_calls", "messages", how=_NO_MODEL_SPANS)
        if any("several_requests" in call.record.traits for call in self._calls):
            transcript.lacks("model_calls", how=_SEVERAL_REQUESTS)
        if skips_turns:
            transcript.lacks("model_calls", how=_MISSING_SPANS)
        transcript.lacks(*self._shown_only_by_histories(), how=_MISSING_SPANS)
        if "model_calls" in transcript.lacking:
            transcript.advise("tokens", how=transcript.lacking["model_calls"])
        switch = self._switch(records)
        if not (hears_user and all(self.shows_text(call.record) for call in self._calls)):
            transcript.lacks("messages", how=switch)
        if not self._shows_all_tools(records):
            transcript.lacks("tool_calls", how=switch)
        is_flagless = any(call.result and call.result_is_shown for call in self._tools)
        transcript.advise("failed", how=_TOOL_SPANS if is_flagless else switch)
        transcript.advise(*CALL_FACTS, how=switch)
        if any(None in call.record.counts for call in self._calls):
            transcript.advise("tokens", how=_TOKENS)

    def _switch(self, records: list[Record]) -> str:
        """Return the advice of the library that left content out: a model's, or else a tool's."""
        silent = [call.record for call in self._calls if not self.shows_text(call.record)]
        tools = [call.span for call in self._tools if call.span]
        senders = [sender_of(record.scope) for record in (*silent, *tools, *records)]
        known = (sender for sender in senders if sender != sender_of(None))
        return next(known, sender_of(None)).how_to_record

    def _shows_all_tools(self, records: list[Record]) -> bool:
        if not self._calls:
            runs_tools = any(sender_of(record.scope).runs_tools for record in records)
            return bool(self._tools) or self._has_models or runs_tools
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
        asked = asks_for_tools(record)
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
        asked = [each for c in self._calls if c.record.reply for each in c.record.reply["requests"]]
        ids = {request["id"] for request in asked} - {None}
        known = {likeness(request["name"], request["arguments"]) for request in asked}
        ran = {call.name for call in self._tools}
        lacks: tuple[str, ...] = ()
        checked: set[int] = set()  # Histories share their messages.
        is_named = self._traces[0].session_id != self._traces[0].trace_id
        # A trace that names no conversation is a session of its own, whatever came before it.
        before = [] if is_named or not self._calls else self._calls[0].record.history
        ids.update(request["id"] for message in before for request in message["requests"])
        for call in self._calls[0 if is_named else 1 :]:
            if not (call.record.reply and self.shows_text(call.record)):
                break  # From here on, what a history repeats may be a reply that was withheld.
            for message in call.record.history:
                if not message["requests"] or id(message) in checked:
                    continue
                checked.add(id(message))
                for request in message["requests"]:
                    if (
                        request["id"] in ids
                        or likeness(request["name"], request["arguments"]) in known
                    ):
                        continue
                    if request["name"] not in ran or not self._has_span(request["id"]):
                        return WHOLE_VIEWS
                    lacks = "messages", "model_calls"
        return lacks

    def _has_span(self, call_id: str | None) -> bool:
        return any(call.span and call.span.call_id == call_id for call in self._tools)


def _level(node: Node) -> str | None:
    """Name the tool inside which a span ran, or give None for the top level."""
    return node.tool.record.span_id if node.tool else None
