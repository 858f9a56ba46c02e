"""The OpenInference conventions, which Arize Phoenix's instrumentations follow."""

import re

from sandbox.sessions.fields import first, word
from sandbox.sessions.messages.plain import ChatMessage, history_in, reply_in, said
from sandbox.sessions.payloads import Usage, as_object, decoded
from sandbox.sessions.spans.records.attributes import Attributes
from sandbox.sessions.spans.records.record import Record, SpanKind
from sandbox.sessions.spans.span import as_label

_KINDS: dict[str, SpanKind] = {
    "LLM": "model",
    "TOOL": "tool",
    "AGENT": "agent",
    "EMBEDDING": "embedding",
    "RERANKER": "embedding",
}
_MAY_FLAG_FAILURES = re.compile(r'"(tool_result|toolResult|status)"')


def kind_of(attributes: Attributes) -> SpanKind | None:
    """Say what the span is."""
    kind = as_label(attributes.peek("openinference.span.kind"))
    return _KINDS.get(kind.upper(), "step") if kind else None


def read_call(record: Record, attributes: Attributes) -> None:
    """Read the model, the token counts and the stop reason."""
    parameters = as_object(decoded(attributes.peek("llm.invocation_parameters")))
    record.offer(
        model=attributes.label("llm.model_name", "embedding.model_name")
        or as_label(first(parameters, "model", "model_name")),
        provider=attributes.label("llm.provider", "llm.system"),
        stop_reason=attributes.label("llm.finish_reason"),
    )
    usage = Usage(
        attributes.count("llm.token_count.prompt", "llm.usage.prompt_tokens"),
        attributes.count("llm.token_count.completion", "llm.usage.completion_tokens"),
        attributes.count("llm.token_count.prompt_details.cache_read"),
        attributes.count("llm.token_count.prompt_details.cache_write"),
    )
    record.offer_tokens(usage, attributes.count("llm.token_count.total"))


def read_messages(record: Record, attributes: Attributes) -> None:
    """Read the history and the reply, from the listed messages or else from the raw values."""
    record.offer(history=_history(record, attributes))
    if record.kind == "agent":
        record.answer = _answer(attributes.value("output.value"))
        if attributes.has_prefix("smolagents."):
            # The model calls a managed agent as a tool, of which this is the only span.
            record.tool_name, record.output = record.name.removesuffix(".run"), record.answer
    if record.kind == "agent" or (record.kind != "model" and not record.has_usage):
        return  # What an agent or a chain returns need not be what a model said.
    raw = decoded(attributes.value("output.value"))
    if isinstance(raw, list) and len(raw) == 1 and as_object(raw[0]).get("object"):
        raw = raw[0]  # The Agents SDK has a whole response in a list.
    for value in attributes.listed("llm.output_messages"), raw:
        if value:
            reply, stop_reason = reply_in(value)
            record.offer(stop_reason=stop_reason)
            if reply and not (record.reply and (record.reply["text"] or record.reply["requests"])):
                record.reply = reply
            elif reply and record.reply:
                _complete(record.reply, reply)
    _add_automatic_calls(record, as_object(raw).get("automatic_function_calling_history"))


def _complete(listed: ChatMessage, raw: ChatMessage) -> None:
    """Add what the list leaves out: results of the provider's tools, and empty arguments."""
    listed["results"] = listed["results"] or raw["results"]
    given = {request["id"]: request["arguments"] for request in raw["requests"]}
    for request in listed["requests"]:
        if request["arguments"] is None and request["id"]:
            request["arguments"] = given.get(request["id"])


def _history(record: Record, attributes: Attributes) -> list[ChatMessage]:
    listed = history_in(attributes.listed("llm.input_messages"))
    raw = attributes.value("input.value")
    if record.kind == "agent" and (task := word(as_object(decoded(raw)), "task")):
        return [said("user", task)]
    if not listed or record.lost_attributes:
        # The raw value is one attribute, so it is whole where the list may have lost messages.
        return max(listed, history_in(raw), key=len)
    results = [result for message in listed for result in message["results"]]
    if results and isinstance(raw, str) and _MAY_FLAG_FAILURES.search(raw):
        # The list has no place for a provider's flag on a tool's result.
        flagged = {each["id"]: each for message in history_in(raw) for each in message["results"]}
        for result in results:
            if result["id"] and result["id"] in flagged and result["failed"] is None:
                result["failed"] = flagged[result["id"]]["failed"]
    return listed


def _answer(output: object) -> str | None:
    """Return what an agent answered, if its output is text or has it under CrewAI's name."""
    found = decoded(output)
    return found if isinstance(found, str) else word(as_object(found), "raw")


def _add_automatic_calls(record: Record, history: object) -> None:
    """Add the functions that Gemini's client called by itself, in requests that have no span."""
    added = history_in(history)[len([m for m in record.history if m["role"] != "system"]) :]
    if record.reply and (requests := [each for m in added for each in m["requests"]]):
        record.traits.append("several_requests")
        record.reply["requests"] = requests + record.reply["requests"]
        record.reply["results"] = [each for message in added for each in message["results"]]


def read_tool(record: Record, attributes: Attributes) -> None:
    """Read a tool's name, arguments and output."""
    name = attributes.label("tool.name", "tool_call.function.name")
    if not name and record.name.startswith("handoff"):
        # The Agents SDK names a hand-off's span after its target, and its tool by this rule.
        target = re.sub(r"\W", "_", record.name.removeprefix("handoff to ")).lower()
        record.tool_name = f"transfer_to_{target}"
        record.traits.append("hand_off")
        return
    record.offer(
        tool_name=name,
        call_id=attributes.label("tool.id", "tool_call.id")
        or word(as_object(decoded(attributes.peek("metadata"))), "lc_tool_call_id"),
        arguments=attributes.value("input.value", "tool_call.function.arguments"),
        output=attributes.value("output.value"),
    )
