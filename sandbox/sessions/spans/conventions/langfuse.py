"""The `langfuse.observation.*` attributes, which Langfuse's SDKs send and its exports map to."""

from sandbox.sessions.fields import first
from sandbox.sessions.messages.plain import history_in, reply_in
from sandbox.sessions.payloads import Usage, as_object, count_of, decoded, usage_of
from sandbox.sessions.spans.records.attributes import Attributes
from sandbox.sessions.spans.records.record import Record, SpanKind
from sandbox.sessions.spans.span import as_label

TYPE = "langfuse.observation.type"
INPUT = "langfuse.observation.input"
OUTPUT = "langfuse.observation.output"
MODEL = "langfuse.observation.model.name"
USAGE = "langfuse.observation.usage_details"

_KINDS: dict[str, SpanKind] = {"tool": "tool", "agent": "agent", "embedding": "embedding"}
_CACHE_READS = (
    *("input_cached_tokens", "input_cache_read", "cache_read_input_tokens"),
    *("prompt_details.cache_read", "cached_tokens", "cached_content_token_count"),
)
_CACHE_WRITES = ("input_cache_creation", "cache_creation_input_tokens", "input_cache_write")


def kind_of(attributes: Attributes) -> SpanKind | None:
    """Say what the span is."""
    kind = (as_label(attributes.peek(TYPE)) or "").lower()
    if kind == "generation":  # Embeddings were generations until they got a type of their own.
        return "embedding" if "embed" in (as_label(attributes.peek(MODEL)) or "") else "model"
    if kind in _KINDS:
        return _KINDS[kind]
    return "step" if kind and not attributes.has_prefix("http.", "db.") else None


def read_call(record: Record, attributes: Attributes) -> None:
    """Read the model and the token counts."""
    record.offer(model=attributes.label(MODEL))
    details = as_object(decoded(attributes.value(USAGE)))
    counts = {key: n for key, value in details.items() if (n := count_of(value)) is not None}
    # Langfuse writes zeros where it was told nothing.
    if not any(counts.values()):
        return
    if "input" not in counts and "output" not in counts:
        record.offer_tokens(usage_of(details), counts.get("total_tokens"))
        return
    input_tokens, output_tokens = counts.get("input"), counts.get("output")
    # Cached and reasoning tokens are counted apart, unless the total shows that they are inside.
    if counts.get("total") != (input_tokens or 0) + (output_tokens or 0):
        input_tokens, output_tokens = _sum_of(counts, "input"), _sum_of(counts, "output")
    reads, writes = first(counts, *_CACHE_READS), first(counts, *_CACHE_WRITES)
    record.offer_tokens(Usage(input_tokens, output_tokens, reads, writes), counts.get("total"))


def _sum_of(counts: dict[str, int], word: str) -> int | None:
    return sum(count for key, count in counts.items() if word in key) if word in counts else None


def read_messages(record: Record, attributes: Attributes) -> None:
    """Read the history and the reply."""
    if not record.history:
        record.offer(history=history_in(attributes.value(INPUT)))
    output = attributes.value(OUTPUT)
    if output is not None and (record.kind == "model" or record.has_usage):
        reply, stop_reason = reply_in(output, any_json=True)
        record.offer(reply=reply, stop_reason=stop_reason)


def read_tool(record: Record, attributes: Attributes) -> None:
    """Read a tool's arguments and output."""
    record.offer(arguments=attributes.value(INPUT), output=attributes.value(OUTPUT))
