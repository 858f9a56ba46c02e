"""The frameworks that are tried: their packages, their scripts and their switches."""

from dataclasses import dataclass, field
from pathlib import Path

from compatibility import scripts
from compatibility.scripts import Call, Script

AGENTS = Path(__file__).with_name("agents")
_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_IN_SPANS = {_CAPTURE: "SPAN_ONLY"}
_HIDDEN = {"OPENINFERENCE_HIDE_INPUTS": "true", "OPENINFERENCE_HIDE_OUTPUTS": "true"}
_CLAUDE_CONTENT = {
    "OTEL_LOG_USER_PROMPTS": "1",
    "OTEL_LOG_TOOL_DETAILS": "1",
    "OTEL_LOG_TOOL_CONTENT": "1",
}
_CODEX_CONTENT = {"log_user_prompt": "true", "log_agent_responses": "true"}


@dataclass(frozen=True)
class Framework:
    """`switches` has the variables of each run other than that on default settings, by its name.

    Lower bounds and `@latest` keep an installer from taking an old release, because it suits the
    newest OpenTelemetry or this machine's Node.js.
    """

    name: str
    packages: list[str]
    script: Script = scripts.SHOP
    switches: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def program(self) -> Path:
        """Return the file of its agent."""
        return next(AGENTS.glob(f"with_{self.name.replace('-', '_')}.*"))

    @property
    def settings(self) -> dict[str, dict[str, str]]:
        """Return the variables of each run, by the run's name."""
        return {"default": {}} | self.switches


FRAMEWORKS = [
    Framework("pydantic-ai", ["pydantic-ai-slim[openai]>=2"]),
    Framework(
        "langgraph",
        ["langgraph>=1", "langchain-openai", "openinference-instrumentation-langchain"],
        switches={"hidden": _HIDDEN},
    ),
    Framework(
        "openai-agents",
        ["openai-agents>=0.30", "openinference-instrumentation-openai-agents"],
        scripts.handing_off(Call("transfer_to_billing", {})),
        {"hidden": {"OPENAI_AGENTS_TRACE_INCLUDE_SENSITIVE_DATA": "false"}},
    ),
    Framework(
        "google-adk",
        ["google-adk>=2.17"],
        scripts.handing_off(Call("transfer_to_agent", {"agent_name": "billing"})),
        {
            "content": _IN_SPANS | {"OTEL_SEMCONV_STABILITY_OPT_IN": "gen_ai_latest_experimental"},
            "content-in-logs": {_CAPTURE: "true"},
        },
    ),
    Framework("strands", ["strands-agents>=1.70"]),
    Framework(
        "smolagents",
        ["smolagents[openai]>=1.26", "openinference-instrumentation-smolagents"],
        scripts.SMOLAGENTS,
        {"hidden": _HIDDEN},
    ),
    Framework(
        "crewai",
        [
            "crewai>=1",
            "openinference-instrumentation-crewai",
            "openinference-instrumentation-openai",
        ],
        switches={"hidden": _HIDDEN},
    ),
    Framework(
        "claude-agent-sdk",
        ["claude-agent-sdk", "openinference-instrumentation-claude-agent-sdk"],
        scripts.CLAUDE,
        {"hidden": _HIDDEN},
    ),
    Framework(
        "openai",
        ["openai", "opentelemetry-instrumentation-genai-openai"],
        switches={"content": _IN_SPANS, "content-in-logs": {_CAPTURE: "EVENT_ONLY"}},
    ),
    Framework(
        "anthropic",
        ["anthropic", "opentelemetry-instrumentation-genai-anthropic"],
        switches={"content": _IN_SPANS},
    ),
    Framework(
        "gemini",
        ["google-genai", "opentelemetry-instrumentation-google-genai[instruments]>=1.3b0"],
        switches={"content": _IN_SPANS},
    ),
    Framework(
        "bedrock",
        ["boto3", "opentelemetry-instrumentation-botocore"],
        switches={"content": {_CAPTURE: "true"}},
    ),
    Framework(
        "vercel-ai",
        [
            "ai@latest",
            "@ai-sdk/otel@latest",
            "@ai-sdk/openai@latest",
            "zod",
            "@opentelemetry/sdk-trace-node",
            "@opentelemetry/exporter-trace-otlp-http",
            "node@24",
        ],
    ),
    Framework(
        "claude-code",
        ["@anthropic-ai/claude-code@latest"],
        scripts.CLAUDE,
        {
            "content": _CLAUDE_CONTENT,
            "logs-only": _CLAUDE_CONTENT | {"OTEL_TRACES_EXPORTER": "none"},
        },
    ),
    Framework(
        "codex",
        ["@openai/codex@latest"],
        scripts.CODEX,
        {"content": _CODEX_CONTENT, "logs-only": _CODEX_CONTENT | {"trace_exporter": '"none"'}},
    ),
]
