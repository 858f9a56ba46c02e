import json

import pytest

from sandbox.sessions.entries import Call, ResultEntry
from sandbox.sessions.logs.log_messages import entries_of
from sandbox.sessions.messages.plain import history_in, message_in, reply_in


def tagged(kind, value="no"):
    output = {"type": kind, "value": value}
    return {"type": "tool-result", "toolCallId": "a", "toolName": "look", "output": output}


def answer(response):
    return {"type": "tool_call_response", "id": "a", "response": response}


def shell(outcome):
    return {"type": "shell_call_output", "call_id": "a", "output": [{"outcome": outcome}]}


def holding(part):
    return {"role": "tool", "content": [part]}


TOOL = {"role": "tool", "tool_call_id": "a", "content": "no"}
BLOCK = {"type": "tool_result", "tool_use_id": "a", "content": "no"}
BEDROCK = {"toolUseId": "a", "content": [{"text": "no"}]}


@pytest.mark.parametrize(
    ("message", "failed"),
    [
        (TOOL, None),
        (TOOL | {"status": "success"}, False),
        (TOOL | {"status": "error"}, True),
        ({"type": "function_call_output", "call_id": "a", "status": "completed"}, None),
        (holding(BLOCK), False),
        (holding(BLOCK | {"is_error": True}), True),
        (holding({"toolResult": BEDROCK}), False),
        (holding({"toolResult": BEDROCK | {"status": "error"}}), True),
        (holding({"functionResponse": {"name": "look", "response": {"output": 1}}}), None),
        (holding({"function_response": {"name": "look", "response": {"error": "no"}}}), True),
        (holding({"codeExecutionResult": {"outcome": "OUTCOME_FAILED"}}), True),
        (holding(tagged("text")), False),
        (holding(tagged("error-text")), True),
        (holding(tagged("") | {"output": {"type": "execution-denied"}}), True),
        (holding(answer("fine")), None),
        (holding(answer("AI_NoSuchToolError: no")), True),
        (holding(answer("AI_InvalidToolInputError: no")), True),
        (holding(answer("The log mentions AI_NoSuchToolError")), None),
        (shell({"type": "exit", "exit_code": 0}), False),
        (shell({"type": "exit", "exit_code": 3}), True),
        (shell({"type": "timeout"}), True),
    ],
)
def test_spans_and_logs_agree_on_whether_a_call_failed(message, failed):
    assert [each["failed"] for each in message_in(message)["results"]] == [failed]
    [entry] = entries_of(message)
    assert isinstance(entry, ResultEntry)
    assert (bool(entry.error), entry.can_flag_failure) == (bool(failed), failed is not None)


def test_a_shell_call_is_read_in_spans_and_logs():
    item = {"type": "shell_call", "call_id": "a", "action": {"commands": ["ls"]}}
    reply, _ = reply_in(json.dumps({"object": "response", "output": [item]}))
    assert reply["requests"] == [{"id": "a", "name": "shell", "arguments": {"commands": ["ls"]}}]
    assert [each.name for each in entries_of(item) if isinstance(each, Call)] == ["shell"]


@pytest.mark.parametrize("content", [None, "__REDACTED__"])
def test_calls_whose_content_is_withheld_survive(content):
    call = {"type": "tool_call", "id": "a", "arguments": content}
    asked, answered = history_in([{"role": "assistant", "parts": [call]}, holding(answer(content))])
    assert asked["requests"] == [{"id": "a", "name": None, "arguments": None}]
    assert answered["results"] == [{"id": "a", "name": None, "output": None, "failed": None}]


def test_a_call_that_is_given_in_two_places_counts_once():
    block = {"type": "tool_use", "id": "a", "name": "look", "input": {}}
    beside = [{"id": "a", "name": "look", "args": {"n": 1}}, {"id": "b", "name": "look"}]
    message = message_in({"type": "ai", "content": [block], "tool_calls": beside})
    assert [(r["id"], r["arguments"]) for r in message["requests"]] == [
        ("a", {"n": 1}),
        ("b", None),
    ]
