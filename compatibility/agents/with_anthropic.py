"""The Anthropic client."""

from typing import Any

from anthropic import Anthropic
from opentelemetry.instrumentation.genai.anthropic import AnthropicInstrumentor
from plain_loop import SCHEMAS, converse, run_tool
from shop import export_telemetry

export_telemetry()
AnthropicInstrumentor().instrument()
client = Anthropic()
TOOLS = [{"name": name, "input_schema": schema} for name, schema in SCHEMAS.items()]


def ask(history: list[Any], streamed: bool) -> Any:
    request = {
        "model": "claude-sonnet-4-6",
        "max_tokens": 1000,
        "messages": history,
        "tools": TOOLS,
    }
    if not streamed:
        return client.messages.create(**request)
    with client.messages.stream(**request) as stream:
        return stream.get_final_message()


def turn(history: list[Any], text: str, streamed: bool) -> str:
    history.append({"role": "user", "content": text})
    while True:
        blocks = ask(history, streamed).content
        history.append({"role": "assistant", "content": blocks})
        call = blocks[-1]
        if call.type != "tool_use":
            return call.text
        output, failed = run_tool(call.name, call.input, turn)
        result = {
            "type": "tool_result",
            "tool_use_id": call.id,
            "content": output,
            "is_error": failed,
        }
        history.append({"role": "user", "content": [result]})


converse(turn)
