"""MLflow's traces. It writes every attribute but the GenAI ones as JSON text."""

from dataclasses import replace

from sandbox.sessions.fields import word
from sandbox.sessions.payloads import as_object, from_json
from sandbox.sessions.spans.dialects.writing import stating
from sandbox.sessions.spans.span import Span

_OPERATIONS = {
    **dict.fromkeys(("CHAT_MODEL", "LLM"), "chat"),
    **dict.fromkeys(("EMBEDDING", "RERANKER"), "embeddings"),
    "TOOL": "execute_tool",
    "AGENT": "invoke_agent",
}


def sent(span: Span) -> bool:
    """Tell whether MLflow made this."""
    return (span.scope or "").startswith("mlflow")


def translated(span: Span) -> Span:
    """Rewrite a span."""
    fields = {k: v if k.startswith("gen_ai.") else from_json(v) for k, v in span.attributes.items()}
    inputs, outputs = fields.pop("mlflow.spanInputs", None), fields.pop("mlflow.spanOutputs", None)
    span = replace(span, attributes=fields)
    if not (kind := word(fields, "mlflow.spanType")):
        return span
    operation = _OPERATIONS.get(kind, "chain")
    span = stating(span, operation=operation)
    if operation == "execute_tool":
        return stating(span, tool=span.name, arguments=inputs, output=outputs)
    if operation not in ("chat", "embeddings"):
        return span
    usage = as_object(fields.get("mlflow.chat.tokenUsage"))
    return stating(
        span,
        model=word(fields, "mlflow.llm.model", "model"),
        history=inputs,
        reply=outputs,
        input_tokens=usage.get("input_tokens"),
        output_tokens=usage.get("output_tokens"),
        cache_reads=usage.get("cache_read_input_tokens"),
        cache_writes=usage.get("cache_creation_input_tokens"),
    )
