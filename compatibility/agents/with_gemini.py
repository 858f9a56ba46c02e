"""Google's GenAI client, with tools that the program runs itself."""

from typing import Any

from google.genai import Client, types
from opentelemetry.instrumentation.google_genai import GoogleGenAiSdkInstrumentor
from plain_loop import SCHEMAS, converse, run_tool
from shop import export_telemetry

export_telemetry()
GoogleGenAiSdkInstrumentor().instrument()
client = Client()
DECLARATIONS = [{"name": name, "parameters": schema} for name, schema in SCHEMAS.items()]
CONFIG = types.GenerateContentConfig(tools=[types.Tool(function_declarations=DECLARATIONS)])


def ask(history: list[Any], streamed: bool) -> list[Any]:
    request = {"model": "gemini-2.5-flash", "contents": history, "config": CONFIG}
    if streamed:
        chunks = list(client.models.generate_content_stream(**request))
    else:
        chunks = [client.models.generate_content(**request)]
    return [part for chunk in chunks for part in chunk.candidates[0].content.parts]


def turn(history: list[Any], text: str, streamed: bool) -> str:
    history.append(types.Content(role="user", parts=[types.Part(text=text)]))
    while True:
        parts = ask(history, streamed)
        history.append(types.Content(role="model", parts=parts))
        if not (call := parts[-1].function_call):
            return "".join(part.text for part in parts)
        output, failed = run_tool(call.name, call.args, turn)
        response = {"error" if failed else "output": output}
        result = types.Part.from_function_response(name=call.name, response=response)
        history.append(types.Content(role="user", parts=[result]))


converse(turn)
