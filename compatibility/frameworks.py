"""The frameworks that are tried: their packages, their scripts and their switches for content."""

from dataclasses import dataclass, field
from pathlib import Path

from compatibility import scripts
from compatibility.scripts import Call, Script

AGENTS = Path(__file__).with_name("agents")
_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"


@dataclass(frozen=True)
class Framework:
    """`content` has the variables that switch content on, and is empty if it is on by default.

    Lower bounds and `@latest` keep an installer from taking an old release, because it suits the
    newest OpenTelemetry or this machine's Node.js.
    """

    name: str
    packages: list[str]
    script: Script = scripts.SHOP
    content: dict[str, str] = field(default_factory=dict)

    @property
    def program(self) -> Path:
        """Return the file of its agent."""
        return next(AGENTS.glob(f"with_{self.name.replace('-', '_')}.*"))

    @property
    def settings(self) -> dict[str, dict[str, str]]:
        """Return the variables of each run, by the run's name."""
        return {"default": {}, "content": self.content} if self.content else {"default": {}}


FRAMEWORKS = [
    Framework("pydantic-ai", ["pydantic-ai-slim[openai]>=2"]),
    Framework(
        "langgraph", ["langgraph>=1", "langchain-openai", "openinference-instrumentation-langchain"]
    ),
    Framework(
        "openai-agents",
        ["openai-agents>=0.30", "openinference-instrumentation-openai-agents"],
        scripts.handing_off(Call("transfer_to_billing", {})),
    ),
    Framework(
        "google-adk",
        ["google-adk>=2.17"],
        scripts.handing_off(Call("transfer_to_agent", {"agent_name": "billing"})),
        {_CAPTURE: "SPAN_ONLY", "OTEL_SEMCONV_STABILITY_OPT_IN": "gen_ai_latest_experimental"},
    ),
    Framework("strands", ["strands-agents>=1.70"]),
    Framework(
        "smolagents",
        ["smolagents[openai]>=1.26", "openinference-instrumentation-smolagents"],
        scripts.SMOLAGENTS,
    ),
    Framework(
        "crewai",
        [
            "crewai>=1",
            "openinference-instrumentation-crewai",
            "openinference-instrumentation-openai",
        ],
    ),
    Framework(
        "claude-agent-sdk",
        ["claude-agent-sdk", "openinference-instrumentation-claude-agent-sdk"],
        scripts.CLAUDE,
    ),
    Framework(
        "openai",
        ["openai", "opentelemetry-instrumentation-genai-openai"],
        content={_CAPTURE: "SPAN_ONLY"},
    ),
    Framework(
        "anthropic",
        ["anthropic", "opentelemetry-instrumentation-genai-anthropic"],
        content={_CAPTURE: "SPAN_ONLY"},
    ),
    Framework(
        "gemini",
        ["google-genai", "opentelemetry-instrumentation-google-genai[instruments]>=1.3b0"],
        content={_CAPTURE: "SPAN_ONLY"},
    ),
    Framework(
        "bedrock", ["boto3", "opentelemetry-instrumentation-botocore"], content={_CAPTURE: "true"}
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
        {"OTEL_LOG_USER_PROMPTS": "1", "OTEL_LOG_TOOL_DETAILS": "1", "OTEL_LOG_TOOL_CONTENT": "1"},
    ),
    Framework(
        "codex",
        ["@openai/codex@latest"],
        scripts.CODEX,
        {"log_user_prompt": "true", "log_agent_responses": "true"},
    ),
]
