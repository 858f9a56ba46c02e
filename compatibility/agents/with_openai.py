"""The OpenAI client, on Chat Completions."""

import json
from typing import Any

from openai import OpenAI
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor
from plain_loop import SCHEMAS, converse, run_tool
from shop import export_telemetry

export_telemetry()
OpenAIInstrumentor().instrument()
client = OpenAI()
TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": schema}}
    for name, schema in SCHEMAS.items()
]


def ask(history: list[Any], streamed: bool) -> Any:
    request = {"model": "gpt-4.1", "messages": history, "tools": TOOLS}
    if not streamed:
        return client.chat.completions.create(**request)
    with client.chat.completions.stream(
        **request, stream_options={"include_usage": True}
    ) as stream:
        return stream.get_final_completion()


def turn(history: list[Any], text: str, streamed: bool) -> str:
    history.append({"role": "user", "content": text})
    while True:
        message = ask(history, streamed).choices[0].message
        history.append(message.model_dump(exclude_none=True))
        if not message.tool_calls:
            return message.content
        for call in message.tool_calls:
            output, failed = run_tool(call.function.name, json.loads(call.function.arguments), turn)
            content = json.dumps({"error": output}) if failed else output
            history.append({"role": "tool", "tool_call_id": call.id, "content": content})


converse(turn)
