"""One reply as each provider's API gives it, whole or streamed."""

import json
import struct
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from fastapi import Response
from fastapi.responses import JSONResponse

from compatibility.scripts import Reply

type Json = dict[str, Any]


@dataclass(frozen=True)
class Answer:
    """A reply with its usage. `input` includes both cached parts, and `output` the thinking."""

    reply: Reply
    number: int
    model: str
    input: int
    cached: int
    cache_write: int
    output: int
    thinking: int

    @property
    def uncached(self) -> int:
        return self.input - self.cached - self.cache_write

    @property
    def pieces(self) -> list[str]:
        """Return the text as a stream gives it."""
        text = self.reply.text
        return [text[start : start + 8] for start in range(0, len(text), 8)]


type Provider = Callable[[Answer, bool], Response]


def _events(events: Iterable[Json], *, named: bool = False, end: str = "") -> Response:
    lines = [
        (f"event: {event['type']}\n" if named else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    ]
    return Response("".join(lines) + end, media_type="text/event-stream")


def openai_chat(answer: Answer, streamed: bool) -> Response:
    head: Json = {"id": f"chatcmpl-{answer.number}", "created": 1, "model": answer.model}
    usage = {
        "prompt_tokens": answer.input,
        "completion_tokens": answer.output,
        "total_tokens": answer.input + answer.output,
        "prompt_tokens_details": {"cached_tokens": answer.cached},
        "completion_tokens_details": {"reasoning_tokens": answer.thinking},
    }
    calls: list[Json] = []
    if call := answer.reply.call:
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        calls = [{"id": f"call_{answer.number}", "type": "function", "function": function}]
    reason = "tool_calls" if calls else "stop"
    if not streamed:
        message: Json = {"role": "assistant", "content": answer.reply.text or None}
        if calls:
            message["tool_calls"] = calls
        choice: Json = {"index": 0, "message": message, "finish_reason": reason}
        return JSONResponse(
            {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
        )
    deltas: list[Json] = [{"role": "assistant"}, *({"content": piece} for piece in answer.pieces)]
    deltas += [{"tool_calls": [{"index": 0, **each}]} for each in calls]
    choices: list[Json] = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": reason})
    head["object"] = "chat.completion.chunk"
    chunks: list[Json] = [{**head, "choices": [choice]} for choice in choices]
    return _events([*chunks, {**head, "choices": [], "usage": usage}], end="data: [DONE]\n\n")


def openai_responses(answer: Answer, streamed: bool) -> Response:
    items: list[Json] = []
    if text := answer.reply.text:
        part = {"type": "output_text", "text": text, "annotations": []}
        items.append(
            {
                "type": "message",
                "id": f"msg_{answer.number}",
                "role": "assistant",
                "phase": "commentary" if answer.reply.call else "final_answer",
                "content": [part],
            }
        )
    if call := answer.reply.call:
        items.append(
            {
                "type": "function_call",
                "id": f"fc_{answer.number}",
                "call_id": f"call_{answer.number}",
                "name": call.name,
                "arguments": json.dumps(call.arguments),
                **({"namespace": call.namespace} if call.namespace else {}),
            }
        )
    begun = {
        "id": f"resp_{answer.number}",
        "object": "response",
        "created_at": 1,
        "model": answer.model,
        "status": "in_progress",
        "output": [],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
    }
    usage = {
        "input_tokens": answer.input,
        "input_tokens_details": {"cached_tokens": answer.cached},
        "output_tokens": answer.output,
        "output_tokens_details": {"reasoning_tokens": answer.thinking},
        "total_tokens": answer.input + answer.output,
    }
    items = [{**item, "status": "completed"} for item in items]
    whole = {**begun, "status": "completed", "output": items, "usage": usage}
    if not streamed:
        return JSONResponse(whole)
    events: list[Json] = [{"type": "response.created", "response": begun}]
    for index, item in enumerate(items):
        events += [{**event, "output_index": index} for event in _item_events(item, answer)]
    events.append({"type": "response.completed", "response": whole})
    return _events(({**e, "sequence_number": n} for n, e in enumerate(events)), named=True)


def _item_events(item: Json, answer: Answer) -> list[Json]:
    inner: list[Json]
    if item["type"] == "message":
        empty: Json = {**item, "content": []}
        [part] = item["content"]
        inner = [
            {"type": "response.content_part.added", "part": {**part, "text": ""}},
            *({"type": "response.output_text.delta", "delta": piece} for piece in answer.pieces),
            {"type": "response.output_text.done", "text": part["text"]},
            {"type": "response.content_part.done", "part": part},
        ]
        inner = [{**event, "content_index": 0} for event in inner]
    else:
        empty = {**item, "arguments": ""}
        inner = [
            {"type": "response.function_call_arguments.delta", "delta": item["arguments"]},
            {"type": "response.function_call_arguments.done", "arguments": item["arguments"]},
        ]
    return [
        {"type": "response.output_item.added", "item": {**empty, "status": "in_progress"}},
        *({**event, "item_id": item["id"]} for event in inner),
        {"type": "response.output_item.done", "item": item},
    ]


def anthropic(answer: Answer, streamed: bool) -> Response:
    blocks: list[Json] = [{"type": "text", "text": answer.reply.text}] if answer.reply.text else []
    if call := answer.reply.call:
        blocks.append(
            {
                "type": "tool_use",
                "id": f"toolu_{answer.number}",
                "name": call.name,
                "input": call.arguments,
            }
        )
    usage = {
        "input_tokens": answer.uncached,
        "cache_read_input_tokens": answer.cached,
        "cache_creation_input_tokens": answer.cache_write,
        "output_tokens": answer.output,
    }
    head = {
        "id": f"msg_{answer.number}",
        "type": "message",
        "role": "assistant",
        "model": answer.model,
    }
    stop = {"stop_reason": "tool_use" if call else "end_turn", "stop_sequence": None}
    if not streamed:
        return JSONResponse({**head, **stop, "content": blocks, "usage": usage})
    begun: Json = {
        **head,
        "stop_reason": None,
        "content": [],
        "usage": {**usage, "output_tokens": 1},
    }
    events: list[Json] = [{"type": "message_start", "message": begun}]
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            empty = {**block, "text": ""}
            deltas = [{"type": "text_delta", "text": piece} for piece in answer.pieces]
        else:
            empty = {**block, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        events.append({"type": "content_block_start", "index": index, "content_block": empty})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events.append({"type": "message_delta", "delta": stop, "usage": usage})
    return _events([*events, {"type": "message_stop"}], named=True)


def gemini(answer: Answer, streamed: bool) -> Response:
    texts = answer.pieces if streamed else [answer.reply.text]
    parts: list[Json] = [{"text": text} for text in texts if text]
    if call := answer.reply.call:
        parts.append({"functionCall": {"name": call.name, "args": call.arguments}})
    chunks: list[Json] = [
        {
            "responseId": f"response-{answer.number}",
            "modelVersion": answer.model,
            "candidates": [{"index": 0, "content": {"role": "model", "parts": some}}],
        }
        for some in ([[part] for part in parts] if streamed else [parts])
    ]
    chunks[-1]["candidates"][0]["finishReason"] = "STOP"
    chunks[-1]["usageMetadata"] = {
        "promptTokenCount": answer.input,
        "cachedContentTokenCount": answer.cached,
        "candidatesTokenCount": answer.output - answer.thinking,
        "thoughtsTokenCount": answer.thinking,
        "totalTokenCount": answer.input + answer.output,
    }
    return _events(chunks) if streamed else JSONResponse(chunks[0])


def bedrock(answer: Answer, streamed: bool) -> Response:
    blocks: list[Json] = [{"text": answer.reply.text}] if answer.reply.text else []
    if call := answer.reply.call:
        use = {"toolUseId": f"tooluse_{answer.number}", "name": call.name}
        blocks.append({"toolUse": {**use, "input": call.arguments}})
    stop = {"stopReason": "tool_use" if call else "end_turn"}
    usage = {
        "inputTokens": answer.uncached,
        "cacheReadInputTokens": answer.cached,
        "cacheWriteInputTokens": answer.cache_write,
        "outputTokens": answer.output,
        "totalTokens": answer.input + answer.output,
    }
    metadata = {"usage": usage, "metrics": {"latencyMs": 1}}
    if not streamed:
        message = {"role": "assistant", "content": blocks}
        return JSONResponse({"output": {"message": message}, **stop, **metadata})
    frames = [_frame("messageStart", {"role": "assistant"})]
    for index, block in enumerate(blocks):
        at = {"contentBlockIndex": index}
        deltas: list[Json] = [{"text": piece} for piece in answer.pieces]
        if "toolUse" in block:
            frames.append(_frame("contentBlockStart", {**at, "start": {"toolUse": use}}))
            deltas = [{"toolUse": {"input": json.dumps(block["toolUse"]["input"])}}]
        frames += [_frame("contentBlockDelta", {**at, "delta": delta}) for delta in deltas]
        frames.append(_frame("contentBlockStop", at))
    frames += [_frame("messageStop", stop), _frame("metadata", metadata)]
    return Response(b"".join(frames), media_type="application/vnd.amazon.eventstream")


def _frame(event_type: str, payload: Json) -> bytes:
    """Return one message of AWS's event stream: lengths, headers and payload, with checksums."""
    text_type = 7
    headers = b"".join(
        bytes([len(name)]) + name + struct.pack(">BH", text_type, len(value)) + value
        for name, value in [(b":message-type", b"event"), (b":event-type", event_type.encode())]
    )
    body = json.dumps(payload).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    message = lengths + struct.pack(">I", zlib.crc32(lengths)) + headers + body
    return message + struct.pack(">I", zlib.crc32(message))


BY_PATH_ENDING: dict[str, Provider] = {
    "/chat/completions": openai_chat,
    "/responses": openai_responses,
    "/messages": anthropic,
    ":generateContent": gemini,
    ":streamGenerateContent": gemini,
    "/converse": bedrock,
    "/converse-stream": bedrock,
}
WRITE_TO_A_CACHE = (anthropic, bedrock)
