"""The ways in which instrumentations write one model call or one tool call."""

import json

import pytest

from sandbox.sessions.spans.records.reduce import record_of
from tests.support.trace_writers import flattened, span

CHAT = {"gen_ai.operation.name": "chat"}
LLM = {"openinference.span.kind": "LLM"}
GENERATION = {"langfuse.observation.type": "generation"}
USER = [{"role": "user", "content": "Hi"}]
FUNCTION = {"name": "find", "arguments": '{"q": 1}'}
REPLY = {"role": "assistant", "content": "Hello", "tool_calls": [{"id": "c", "function": FUNCTION}]}
USE = {"id": "c", "name": "find", "input": {"q": 1}}


def event(name, **attributes):
    return {"name": name, "attributes": attributes}


def raw(history, reply):
    return LLM | {"input.value": json.dumps(history), "output.value": json.dumps(reply)}


def langchain(kind, **fields):
    return {"lc": 1, "type": "constructor", "id": ["langchain", kind], "kwargs": fields}


CALLS = {
    "indexed": CHAT
    | flattened("gen_ai.prompt", [{"role": "user", "content": '[{"type":"text","text":"Hi"}]'}])
    | flattened("gen_ai.completion", [REPLY | {"tool_calls": [{"id": "c", **FUNCTION}]}]),
    "older pydantic-ai": CHAT
    | {
        "events": json.dumps(
            [
                {"event.name": "gen_ai.user.message", "content": "Hi"},
                {"event.name": "gen_ai.choice", "message": REPLY},
            ]
        )
    },
    "Google ADK": {
        "gen_ai.request.model": "m",
        "gcp.vertex.agent.llm_request": json.dumps(
            {
                "contents": [
                    {"role": "user", "parts": [{"text": "Hi"}]},
                    {"role": "user", "parts": [{"text": "For context:"}, {"text": "[a] said: x"}]},
                ]
            }
        ),
        "gcp.vertex.agent.llm_response": json.dumps(
            {
                "content": {
                    "role": "model",
                    "parts": [
                        {"text": "Hm", "thought": True},
                        {"text": "Hello"},
                        {"function_call": {"id": "c", "name": "find", "args": {"q": 1}}},
                    ],
                }
            }
        ),
    },
    "Vercel": {
        "ai.operationId": "ai.generateText.doGenerate",
        "ai.prompt.messages": json.dumps(USER),
        "ai.response.text": "Hello",
        "ai.response.toolCalls": '[{"toolCallId": "c", "toolName": "find", "input": {"q": 1}}]',
    },
    "OpenAI chat": raw({"messages": USER}, {"choices": [{"message": REPLY}, {"message": REPLY}]}),
    "OpenAI Responses": raw(
        {"input": "Hi"},
        {
            "object": "response",
            "output": [
                {"type": "reasoning", "content": [{"type": "text", "text": "Hm"}]},
                {"role": "assistant", "content": [{"type": "output_text", "text": "Hello"}]},
                {"type": "function_call", "id": "item", "call_id": "c", **FUNCTION},
            ],
        },
    ),
    "Anthropic": raw(
        USER,
        {
            "role": "assistant",
            "content": [{"type": "text", "text": "Hello"}, {"type": "tool_use", **USE}],
        },
    ),
    "LangChain": raw(
        {"messages": [[langchain("HumanMessage", content="Hi")]]},
        {"generations": [[{"message": langchain("AIMessage", content="Hello", tool_calls=[USE])}]]},
    ),
    "Langfuse": GENERATION
    | {
        "langfuse.observation.input": "Hi",
        "langfuse.observation.output": {
            "role": "assistant",
            "content": "Hello",
            "additional_kwargs": {"tool_calls": REPLY["tool_calls"]},
        },
    },
}
EVENTS = {
    "Strands": [
        event("gen_ai.user.message", content='[{"text": "Hi"}]'),
        event("gen_ai.choice", message=json.dumps([{"text": "Hello"}, {"toolUse": USE}])),
    ],
    "content events": [
        event("gen_ai.content.prompt", **{"gen_ai.prompt": json.dumps(USER)}),
        event("gen_ai.content.completion", **{"gen_ai.completion": json.dumps([REPLY])}),
    ],
    "operation details": [
        event(
            "gen_ai.client.inference.operation.details",
            **{"gen_ai.input.messages": USER, "gen_ai.output.messages": [REPLY]},
        )
    ],
}


@pytest.mark.parametrize("name", [*CALLS, *EVENTS])
def test_a_model_call(name):
    record = record_of(span(1, attributes=CALLS.get(name, CHAT), events=EVENTS.get(name, [])))
    assert record.kind == "model"
    assert [each["text"] for each in record.history if each["text"]] == ["Hi"]
    assert record.reply["text"] == "Hello"
    assert record.reply["requests"] == [{"id": "c", "name": "find", "arguments": {"q": 1}}]


@pytest.mark.parametrize(
    "attributes",
    [
        LLM | {"input.value": "__REDACTED__", "output.value": "__REDACTED__"},
        LLM | {"output.value": '{"unknown": "response"}'},
        CHAT | {"gen_ai.input.messages": '[{"role": "user", "parts": [{"type": "te'},
        CHAT | {"gen_ai.output.messages": '[{"role": "assistant", "parts": [{"type": "text"}]}]'},
        CHAT | {"gen_ai.output.messages": [REPLY | {"content": "ResponseFunctionToolCall(id=1)"}]},
        {"gen_ai.operation.name": "embeddings", "gen_ai.prompt": "A document"},
    ],
)
def test_no_text_is_invented(attributes):
    record = record_of(span(1, attributes=attributes))
    assert not any(each and each["text"] for each in [*record.history, record.reply])


def test_a_history_that_is_one_text_is_split_by_its_roles():
    record = record_of(span(1, attributes=CHAT | {"gen_ai.prompt": "system: Be\nbrief\nuser: Hi"}))
    found = [(each["role"], each["text"]) for each in record.history]
    assert found == [("system", "Be\nbrief"), ("user", "Hi")]


def test_a_reply_that_is_json_stays_its_text():
    record = record_of(span(1, attributes=GENERATION | {"langfuse.observation.output": '{"a": 1}'}))
    assert record.reply["text"] == '{"a": 1}'


@pytest.mark.parametrize(
    "attributes",
    [
        {"gen_ai.usage.prompt_tokens": "110", "gen_ai.usage.cache_read_input_tokens": 100},
        {"gen_ai.usage.input_tokens": 10, "gen_ai.usage.cache_read.input_tokens": 100},
        {"llm.token_count.prompt": 110, "llm.token_count.prompt_details.cache_read": 100},
        {"ai.usage.inputTokens": 110, "ai.usage.cachedInputTokens": 100},
    ],
)
def test_cached_tokens_count_once(attributes):
    record = record_of(span(1, attributes=attributes))
    assert (record.input_tokens, record.cached_tokens, record.output_tokens) == (110, 100, None)


@pytest.mark.parametrize(
    "attributes",
    [
        {"gen_ai.tool.name": "find", "tool_arguments": '{"q": 1}', "tool_response": "found"},
        {
            "traceloop.span.kind": "tool",
            "traceloop.entity.name": "find",
            "traceloop.entity.input": '{"args": [], "kwargs": {"q": 1}}',
            "traceloop.entity.output": "found",
        },
        {
            "ai.operationId": "ai.toolCall",
            "ai.toolCall.name": "find",
            "ai.toolCall.args": '{"q": 1}',
            "ai.toolCall.result": '"found"',
        },
        {
            "openinference.span.kind": "TOOL",
            "tool.name": "find",
            "input.value": '{"q": 1}',
            "output.value": '{"type": "tool", "data": {"content": "found", "tool_call_id": "c"}}',
        },
    ],
)
def test_a_tool_call(attributes):
    record = record_of(span(1, attributes=attributes))
    found = record.kind, record.tool_name, record.arguments, record.output
    assert found == ("tool", "find", {"q": 1}, "found")
