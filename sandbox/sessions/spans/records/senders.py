"""What is known of each library that sends spans, by the name of its instrumentation scope."""

from dataclasses import dataclass
from functools import lru_cache

_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_IN_SPANS = (
    f"Set {_CAPTURE}=SPAN_ONLY and OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental where"
    " the agent runs."
)
_IN_LOGS = f"Set {_CAPTURE}=true where the agent runs, and export its logs beside its traces."
_NOT_HIDDEN = "Unset the OPENINFERENCE_HIDE_* variables where the agent runs."
_VERCEL = "Leave recordInputs and recordOutputs on in the AI SDK's telemetry settings."


@dataclass(frozen=True)
class Sender:
    """How a library records, and the sentence that says how to make it record content."""

    how_to_record: str = (
        f"Have the agent's instrumentation capture content. For most, the switch is {_CAPTURE}."
    )
    # It runs the tools itself and gives each a span, so no span means no call.
    runs_tools: bool = False
    # Its count of input tokens leaves out those that were read from a cache or written to it.
    cache_on_top: bool = False
    # It wraps the user's request in a template, and its answer need not be a model's text.
    uses_templates: bool = False
    # A reply that calls tools is recorded without its text, which the next request then repeats.
    omits_text_beside_calls: bool = False
    # Its counts of tokens leave some out, and nothing shows how many.
    counts_too_low: bool = False
    how_to_record_models: str = (
        "Instrument the model's client too, so that each request has a span."
    )


# The first name that begins a scope decides.
_SENDERS = {
    "pydantic-ai": Sender(
        "Use InstrumentationSettings(include_content=True) in pydantic-ai.", runs_tools=True
    ),
    "gcp.vertex.agent": Sender(_IN_SPANS, runs_tools=True),
    "strands": Sender(runs_tools=True),
    "openinference.instrumentation.openai_agents": Sender(
        f"Set OPENAI_AGENTS_TRACE_INCLUDE_SENSITIVE_DATA=true. {_NOT_HIDDEN}", runs_tools=True
    ),
    "openinference.instrumentation.smolagents": Sender(_NOT_HIDDEN, uses_templates=True),
    "openinference.instrumentation.crewai": Sender(_NOT_HIDDEN, uses_templates=True),
    # It has each reply's output count from the start of its stream, and no sub-agent's counts.
    "openinference.instrumentation.claude_agent_sdk": Sender(
        _NOT_HIDDEN,
        counts_too_low=True,
        how_to_record_models="Export the telemetry of Claude Code itself, which the SDK runs.",
    ),
    "openinference": Sender(_NOT_HIDDEN),
    "@arizeai/openinference": Sender(_NOT_HIDDEN),
    "opentelemetry.instrumentation.openai_v2": Sender(_IN_LOGS),
    "opentelemetry.instrumentation.botocore": Sender(
        _IN_LOGS, cache_on_top=True, omits_text_beside_calls=True
    ),
    "opentelemetry.instrumentation.genai": Sender(_IN_SPANS),
    "opentelemetry.instrumentation.google_genai": Sender(_IN_SPANS),
    "opentelemetry.util.genai": Sender(_IN_SPANS),
    "opentelemetry.instrumentation.bedrock": Sender(
        "Set TRACELOOP_TRACE_CONTENT=true where the agent runs.", cache_on_top=True
    ),
    "opentelemetry.instrumentation.": Sender(
        f"Set TRACELOOP_TRACE_CONTENT=true (OpenLLMetry) or {_CAPTURE}=true where the agent runs."
    ),
    "langsmith": Sender("Unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS."),
    "com.anthropic.claude_code": Sender(
        "Set OTEL_LOG_USER_PROMPTS=1, OTEL_LOG_ASSISTANT_RESPONSES=1, OTEL_LOG_TOOL_DETAILS=1,"
        " OTEL_LOG_TOOL_CONTENT=1 and OTEL_LOGS_EXPORTER=otlp for Claude Code. It never sends a"
        " call that it refused; the files in ~/.claude/projects have everything.",
        runs_tools=True,
    ),
    "codex": Sender(
        "Under [otel] in Codex's config.toml, set `trace_exporter`, `exporter`,"
        " `log_user_prompt = true` and `log_agent_responses = true`. It sends only the last reply"
        " of a turn; the files in ~/.codex/sessions have everything.",
        runs_tools=True,
    ),
    "gemini-cli": Sender("Set `traces` and `logPrompts` to true under Gemini CLI's `telemetry`."),
}
_VERCEL_SCOPES = ("ai", "gen_ai")


@lru_cache(maxsize=256)
def sender_of(scope: str | None) -> Sender:
    """Return what is known of the library with this scope."""
    if scope in _VERCEL_SCOPES:
        return Sender(_VERCEL)
    known = (sender for name, sender in _SENDERS.items() if (scope or "").startswith(name))
    return next(known, Sender())
