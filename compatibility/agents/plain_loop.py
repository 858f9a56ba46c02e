"""The agent that someone with only a provider's client writes. It has no spans for tools."""

from collections.abc import Callable
from typing import Any

from opentelemetry import trace
from shop import FIRST, SECOND, SESSION_ID, look_up, refund

# It takes the history, the user's text and whether to stream, and gives the reply.
type Turn = Callable[[list[Any], str, bool], str]

SCHEMAS = {
    name: {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
    for name, argument in [("look_up", "order"), ("refund", "order"), ("ask_billing", "task")]
}


def converse(turn: Turn) -> None:
    history: list[Any] = []
    for question, streamed in (FIRST, False), (SECOND, True):
        with _agent_span("support"):
            turn(history, question, streamed)


def run_tool(name: str, arguments: dict[str, Any], turn: Turn) -> tuple[str, bool]:
    """Return a tool's output, and whether it failed."""
    if name == "ask_billing":
        with _agent_span("billing"):
            return turn([], arguments["task"], False), False
    try:
        return {"look_up": look_up, "refund": refund}[name](**arguments), False
    except RuntimeError as error:
        return str(error), True


def _agent_span(name: str) -> Any:
    attributes = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": name,
        "gen_ai.conversation.id": SESSION_ID,
    }
    return trace.get_tracer("shop").start_as_current_span(
        f"invoke_agent {name}", attributes=attributes
    )
