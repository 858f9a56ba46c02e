"""The OpenInference conventions, which Arize Phoenix's instrumentations follow."""

from sandbox.sessions.formats.spans.attributes import Attributes
from sandbox.sessions.formats.spans.record import Kind, Record
from sandbox.sessions.formats.spans.span import as_label, first_of
from sandbox.sessions.formats.spans.tokens import offer_tokens
from sandbox.sessions.messages import history_in, reply_in
from sandbox.sessions.payloads import as_object, decoded

_KINDS: dict[str, Kind] = {
    "LLM": "model",
    "TOOL": "tool",
    "AGENT": "agent",
    "EMBEDDING": "embedding",
    "RERANKER": "embedding",
}


def kind_of(attributes: Attributes) -> Kind | None:
    """Say what the span is."""
    kind = as_label(attributes.peek("openinference.span.kind"))
    return _KINDS.get(kind.upper(), "step") if kind else None


def read_call(record: Record, attributes: Attributes) -> None:
    """Read the model, the token counts and the stop reason."""
    offer_tokens(
        record,
        attributes.count("llm.token_count.prompt", "llm.usage.prompt_tokens"),
        attributes.count("llm.token_count.completion", "llm.usage.completion_tokens"),
        attributes.count("llm.token_count.prompt_details.cache_read"),
        attributes.count("llm.token_count.prompt_details.cache_write"),
    )
    parameters = as_object(decoded(attributes.peek("llm.invocation_parameters")))
    record.offer(
        model=attributes.label("llm.model_name", "embedding.model_name")
        or as_label(first_of(parameters, "model", "model_name")),
        stop_reason=attributes.label("llm.finish_reason"),
    )


def read_messages(record: Record, attributes: Attributes) -> None:
    """Read the history and the reply, from the listed messages or else from the raw values."""
    listed = history_in(attributes.listed("llm.input_messages"))
    if not listed or record.lost_attributes:
        # The raw value is one attribute, so it is whole where the list may have lost messages.
        listed = max(listed, history_in(attributes.value("input.value")), key=len)
    record.offer(history=listed)
    if record.kind != "model" and not record.has_usage:
        return  # What a chain returns need not be what a model said.
    for value in attributes.listed("llm.output_messages"), attributes.value("output.value"):
        if value:
            reply, stop_reason = reply_in(value)
            record.offer(reply=reply, stop_reason=stop_reason)
            if reply and record.reply and not record.reply["results"]:
                # Only the raw value has the results of the tools that the provider ran.
                record.reply["results"] = reply["results"]


def read_tool(record: Record, attributes: Attributes) -> None:
    """Read a tool's name, arguments and output."""
    arguments = attributes.value("input.value", "tool_call.function.arguments")
    call = as_object(decoded(arguments))
    # Some instrumentations record the Python call, and not the arguments that the model gave.
    if "kwargs" in call and call.keys() <= {"args", "kwargs", "sanitize_inputs_outputs"}:
        arguments = arguments if call.get("args") else call["kwargs"]
    record.offer(
        tool_name=attributes.label("tool.name", "tool_call.function.name"),
        call_id=attributes.label("tool.id", "tool_call.id"),
        arguments=arguments,
        output=attributes.value("output.value"),
    )
