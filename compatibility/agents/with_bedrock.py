"""boto3, on Bedrock's Converse API."""

import json
from typing import Any

import boto3
from opentelemetry.instrumentation.botocore import BotocoreInstrumentor
from plain_loop import SCHEMAS, converse, run_tool
from shop import export_telemetry

export_telemetry()
BotocoreInstrumentor().instrument()
client = boto3.client("bedrock-runtime")
TOOLS = [
    {"toolSpec": {"name": name, "inputSchema": {"json": schema}}}
    for name, schema in SCHEMAS.items()
]


def ask(history: list[Any], streamed: bool) -> dict[str, Any]:
    request = {
        "modelId": "anthropic.claude-sonnet-4-6",
        "messages": history,
        "toolConfig": {"tools": TOOLS},
    }
    if not streamed:
        return client.converse(**request)["output"]["message"]
    text, arguments, call = "", "", None
    for event in client.converse_stream(**request)["stream"]:
        if "contentBlockStart" in event:
            call = event["contentBlockStart"]["start"]["toolUse"]
        delta = event.get("contentBlockDelta", {}).get("delta", {})
        text += delta.get("text", "")
        arguments += delta.get("toolUse", {}).get("input", "")
    blocks: list[Any] = [{"text": text}] if text else []
    if call:
        blocks.append({"toolUse": {**call, "input": json.loads(arguments)}})
    return {"role": "assistant", "content": blocks}


def turn(history: list[Any], text: str, streamed: bool) -> str:
    history.append({"role": "user", "content": [{"text": text}]})
    while True:
        history.append(message := ask(history, streamed))
        last = message["content"][-1]
        if not (call := last.get("toolUse")):
            return last["text"]
        output, failed = run_tool(call["name"], call["input"], turn)
        status = "error" if failed else "success"
        result = {"toolUseId": call["toolUseId"], "content": [{"text": output}], "status": status}
        history.append({"role": "user", "content": [{"toolResult": result}]})


converse(turn)
