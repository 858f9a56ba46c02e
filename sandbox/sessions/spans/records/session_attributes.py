"""Finds the attributes that a sender attached to its session, among those of its libraries."""

from collections.abc import Iterator
from typing import Any

from sandbox.sessions.payloads import as_object, decoded, from_json
from sandbox.sessions.spans.records.record import Record

# Each library's place for its caller's attributes, and whether it writes the values as JSON text.
_PLACES = {
    "langfuse.trace.metadata.": True,
    "ai.telemetry.metadata.": False,
    "ai.settings.context.": False,
    "langsmith.metadata.": False,
    "traceloop.association.properties.": False,
}
_OBJECT_PLACES = ("metadata", "langfuse.trace.metadata")
# The keys that conventions and libraries own begin with one of these words and a dot.
_OWNED = frozenset("""
    agent ai aws client cloud code container crewai db deployment enduser error event event_loop
    exception faas gcp gen_ai graph host http input k8s langfuse langsmith llm logfire mcp messaging
    mlflow net network openai openinference operation os otel output process pydantic_ai resource
    rpc server service session smolagents telemetry thread tool traceloop url user user_agent
    """.split())
_OWNED_KEYS = frozenset("""
    agent_name model_name final_result metadata events system_prompt retry_attempts model tools
    """.split())
_LANGSMITHS_OWN = ("LANGSMITH_", "LANGCHAIN_", "langgraph_", "ls_", "lc_")
# These programs put nothing of their user's on a span, only on the resource.
_CLOSED_SENDERS = ("com.anthropic.claude_code", "codex")
LEFT_OUT = "characters left out)"


def senders_own(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the attributes that no convention or library owns."""
    return {
        key: value
        for key, value in fields.items()
        if key not in _OWNED_KEYS and not ("." in key and key.partition(".")[0] in _OWNED)
    }


def attached_to(record: Record) -> dict[str, Any]:
    """Return what the sender attached to a span, without the prefixes of the libraries."""
    if (record.scope or "").startswith(_CLOSED_SENDERS):
        return {}
    fields = {
        key: value
        for key, value in record.unread.items()
        if not (isinstance(value, str) and value.endswith(LEFT_OUT))
    }
    found = senders_own(fields)
    for place in _OBJECT_PLACES:
        found |= as_object(decoded(fields.get(place)))
    return found | dict(_in_places(fields))


def _in_places(fields: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in fields.items():
        for prefix, is_encoded in _PLACES.items():
            if key.startswith(prefix) and not key.startswith(_LANGSMITHS_OWN, len(prefix)):
                yield key.removeprefix(prefix), from_json(value) if is_encoded else decoded(value)
