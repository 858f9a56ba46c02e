"""Joins the three records of a tool call: the model's request, the span and the result.

Any of them may be missing. The result is the one that the next model call has in its history, or
that the reply itself has if the provider ran the tool.
"""

from dataclasses import dataclass
from typing import Any

from sandbox.sessions.messages.plain import ChatMessage, ToolRequest, ToolResult
from sandbox.sessions.model import json_bytes
from sandbox.sessions.payloads import decoded, text_of
from sandbox.sessions.spans.records.record import Record
from sandbox.sessions.spans.records.senders import sender_of
from sandbox.sessions.spans.to_events.tool_spans import tool_spans_in
from sandbox.sessions.spans.trace import Node, Trace
from sandbox.sessions.waiting import Waiting

_Key = tuple[str | None, ...]
_ANY: _Key = ("any",)
_MILLISECOND = 1_000_000


@dataclass(eq=False)
class ToolCall:
    """One call. `node` is its span, or the model call that asked for it if it has none."""

    node: Node
    request: ToolRequest | None = None
    asked_by: Record | None = None
    span: Record | None = None
    result: ToolResult | None = None
    result_is_shown: bool = False  # The history that has the result has content.

    @property
    def name(self) -> str | None:
        """Return the name that the model used, or else the span's."""
        return (self.request["name"] if self.request else None) or self._of_span("tool_name")

    @property
    def id(self) -> str | None:
        """Return the id that the model gave, or else the span's."""
        return (self.request["id"] if self.request else None) or self._of_span("call_id")

    @property
    def arguments(self) -> Any:
        """Return the arguments that the model gave, or else those that the span has."""
        asked = self.request["arguments"] if self.request else None
        return self._of_span("arguments") if asked is None else asked

    @property
    def output(self) -> Any:
        """Return the span's output, or else the one that a model was shown."""
        output = self._of_span("output")
        return self.result["output"] if output is None and self.result else output

    @property
    def is_answered(self) -> bool:
        """Tell whether the call has ended. One that waits for a person has not."""
        span = self.span
        if self.result or not span or "paused" in span.traits:
            return self.result is not None
        return bool(span.end or span.status or span.output is not None)

    @property
    def error(self) -> str | None:
        """Return why the call failed, if its span or its result says that it did."""
        span, output = self.span, self.output
        if not ((span and span.status == "error") or (self.result and self.result["failed"])):
            return None
        said = text_of(decoded(output)) or text_of(output)
        said = said or (json_bytes(output).decode() if output else None)
        reasons = (span.error, said, span.error_type) if span else (said,)
        given = (reason for reason in reasons if reason and reason.strip())
        return next(given, "the tool failed, and gave no reason")

    def _of_span(self, name: str) -> Any:
        return getattr(self.span, name) if self.span else None


def tool_calls_in(traces: list[Trace], model_calls: list[Node]) -> list[ToolCall]:
    """Return each call of a session once."""
    spans = tool_spans_in(traces)
    span_ids = {node.record.call_id for node in spans}
    span_names = {node.record.tool_name for node in spans}
    # Where no span is marked as a tool's, a step that is named after a requested tool is its span.
    steps = [node for trace in traces for node in trace.nodes if node.record.kind == "step"]
    steps = [node for node in steps if node.record.name not in span_names]
    models = set(model_calls)
    agents = (node for trace in traces for node in trace.nodes if node.record.kind == "agent")
    steps += [node for node in agents if node.record.tool_name and node.in_work]
    calls: list[ToolCall] = []
    last_asked: list[ToolCall] = []
    for_span, for_result = Waiting[ToolCall](), Waiting[ToolCall]()
    for node in sorted([*model_calls, *spans, *steps], key=lambda n: _turn(n, n in models)):
        record = node.record
        if node in models:
            _take_results(record, for_result)
            # A template gives results as prose, in which they cannot be found.
            hides_results = not record.shows_history or sender_of(record.scope).uses_templates
            if hides_results and not node.tool and record.kind != "embedding":
                _take_unseen_results(last_asked)
            requests = record.reply["requests"] if record.reply else []
            asked = [ToolCall(node, request, record) for request in requests]
            for each, request in zip(asked, requests, strict=True):
                keys: list[_Key] = [("id", request["id"])] if request["id"] else []
                for_result.add(each, [*keys, ("name", request["name"])], node)
                if not request["id"] or request["id"] not in span_ids:
                    keys += [*_likenesses(request["name"], request["arguments"]), _ANY]
                for_span.add(each, keys, node)
            calls += asked
            last_asked = asked if not node.tool else last_asked
            if record.reply:  # It has the results of the tools that the provider ran itself.
                _take_own_results(record.reply, asked, for_result)
            continue
        keys = [
            ("id", record.call_id),
            *_likenesses(record.tool_name or record.name, record.arguments),
        ]
        # A hand-off's span does not have the name of a tool that the author has renamed.
        if call := for_span.take([*keys, _ANY] if "hand_off" in record.traits else keys):
            call.span = record
            if record.kind != "agent":  # Or the agent that was called would seem to be the caller.
                call.node = node
        elif record.kind == "tool":
            calls.append(call := ToolCall(node, span=record))
            for_result.add(call, [("id", record.call_id)] if record.call_id else [], node)
        if call and "paused" in record.traits:
            # It will run again.
            for_span.add(call, keys[:1] if record.call_id else keys[1:], call.node)
    return calls


def _turn(node: Node, is_model: bool) -> tuple[Any, ...]:
    """Sort by time. JavaScript and Langfuse cut starts to milliseconds, so ties are common.

    Only a model call that is over within that millisecond can have asked for a tool that ties.
    """
    start, end = node.record.order[:2]
    return start, not (is_model and end - start < _MILLISECOND), node.record.order


def likeness(name: str | None, arguments: Any) -> _Key:
    """Return a key that is the same for two records of one call, whatever their ids."""
    if isinstance(arguments, dict) and len(arguments) == 1:
        (arguments,) = arguments.values()  # LangChain records a lone argument without its name.
    text = (
        arguments if isinstance(arguments, str) else json_bytes(arguments, sort_keys=True).decode()
    )
    return "arguments", name, text


def _likenesses(name: str | None, arguments: Any) -> list[_Key]:
    """Return the keys that match a request with a span when ids cannot, the surest first."""
    return [likeness(name, arguments), ("name", name)]


def _take_results(model_call: Record, waiting: Waiting[ToolCall]) -> None:
    history, is_shown = model_call.history, model_call.shows_history
    replies = (n for n in reversed(range(len(history))) if history[n]["role"] == "assistant")
    fresh = next(replies, -1) + 1
    newest = _merged([result for message in history[fresh:] for result in message["results"]])
    if fresh:
        requests = history[fresh - 1]["requests"]
        # A history may give a call another id than its reply did, so its name is needed too.
        names = {request["id"]: request["name"] for request in requests if request["id"]}
        newest = [
            result | {"name": result["name"] or names.get(result["id"] or "")}
            for result in _in_order_of(requests, newest)
        ]
    unclaimed = []
    for result in newest:
        if call := waiting.take([("id", result["id"])]):
            call.result, call.result_is_shown = result, is_shown
        elif result["name"]:
            unclaimed.append(result)
    # Only the newest results can go by their names.
    for result in unclaimed:
        if call := waiting.take([("name", result["name"])]):
            call.result, call.result_is_shown = result, is_shown
    # Older ones go newest first, because ids are reused.
    for message in reversed(history[:fresh]):
        for result in reversed(message["results"]):
            if call := waiting.take([("id", result["id"])]):
                call.result, call.result_is_shown = result, is_shown


def _merged(results: list[ToolResult]) -> list[ToolResult]:
    """Keep one of a result that is given in two forms, of which one has a flag for failure."""
    flagged = {result["id"] for result in results if result["id"] and result["failed"] is not None}
    return [each for each in results if each["failed"] is not None or each["id"] not in flagged]


def _in_order_of(requests: list[ToolRequest], results: list[ToolResult]) -> list[ToolResult]:
    """Give results their requests' ids by position, where the sender made up other ones."""
    ids = {request["id"] for request in requests}
    if len(requests) != len(results) or {result["id"] for result in results} == ids:
        return results
    if any(result["name"] for result in results):
        return results
    pairs = zip(results, requests, strict=True)
    return [result | {"id": request["id"], "name": request["name"]} for result, request in pairs]


def _take_unseen_results(asked: list[ToolCall]) -> None:
    """Note that the model was called again, so these were answered, though it is not shown how."""
    for call in asked:
        if call.result is None and call.span is None:
            call.result = ToolResult(id=call.id, name=call.name, output=None, failed=None)


def _take_own_results(
    reply: ChatMessage, asked: list[ToolCall], waiting: Waiting[ToolCall]
) -> None:
    # Gemini gives neither an id nor a name, so its results answer the calls in their order.
    in_order = (call.request["name"] for call in asked if call.request and not call.result)
    for result in reply["results"]:
        key = ("id", result["id"]) if result["id"] else ("name", next(in_order, None))
        if call := waiting.take([key]):
            call.result, call.result_is_shown = result, True
