import json

import pytest

from sandbox.sessions.files.growing import GrowingFiles
from sandbox.sessions.files.reading import Readers, read_sessions
from sandbox.sessions.logs.chat import ChatReader
from sandbox.sessions.views.views import Views
from tests.sandbox.sessions.logs.test_chat import ASK, DONE
from tests.support.log_reading import read_damaged, said, views

N = {"n": 1}
GEMINI = [
    {"parts": [{"text": "Refund A1"}]},
    {
        "role": "model",
        "parts": [{"text": "Hm", "thought": True}, {"functionCall": {"name": "pay", "args": N}}],
    },
    {"role": "user", "parts": [{"functionResponse": {"name": "pay", "response": {"error": "no"}}}]},
    {"role": "model", "parts": [{"text": "Do"}]},
    {"role": "model", "parts": [{"text": "ne.", "function_call": None}]},
]
BEDROCK = [
    {"role": "user", "content": [{"guardContent": {"text": {"text": "Refund A1"}}}]},
    {"role": "assistant", "content": [{"toolUse": {"toolUseId": "a", "name": "pay", "input": N}}]},
    {
        "role": "user",
        "content": [
            {"toolResult": {"toolUseId": "a", "content": [{"text": "no"}], "status": "error"}}
        ],
    },
    {"role": "assistant", "content": [{"text": "Done."}]},
]
CALL = {"toolCallId": "a", "toolName": "pay", "input": N}
VERCEL = [
    ASK,
    {"role": "assistant", "content": [CALL | {"type": "tool-call"}]},
    {
        "role": "tool",
        "content": [
            {
                "type": "tool-result",
                "toolCallId": "a",
                "output": {"type": "error-text", "value": "no"},
            }
        ],
    },
    DONE,
]
STEP = {"type": "step-start"}
FAILED = {
    "type": "tool-pay",
    "toolCallId": "a",
    "input": N,
    "state": "output-error",
    "errorText": "no",
}
OLDER = CALL | {"state": "result", "result": {"error": "no"}}


def in_ui(part):
    parts = [STEP, part, STEP, {"type": "text", "text": "Done.", "state": "done"}]
    return [
        {"role": "user", "parts": [{"type": "text", "text": "Refund A1"}]},
        {"role": "assistant", "parts": parts},
    ]


LOGS = {
    "Gemini": {"contents": GEMINI},
    "Gemini's automatic calls": {
        "request": {"contents": GEMINI[:1]},
        "response": {
            "automatic_function_calling_history": GEMINI[:3],
            "candidates": [{"content": {"parts": [{"text": "Done."}]}}],
        },
    },
    "Bedrock": {"messages": BEDROCK},
    "Bedrock's response": {"messages": BEDROCK[:3], "output": {"message": BEDROCK[3]}},
    "Vercel": VERCEL,
    "Vercel's response": {"messages": [ASK], "response": {"messages": VERCEL[1:]}},
    "Vercel UI": in_ui(FAILED),
    "Vercel UI, dynamic": in_ui(FAILED | {"type": "dynamic-tool", "toolName": "pay"}),
    "Vercel UI 4": in_ui({"type": "tool-invocation", "toolInvocation": OLDER}),
    "Vercel UI 3": [ASK, DONE | {"toolInvocations": [OLDER]}],
}


@pytest.mark.parametrize("name", LOGS)
def test_every_provider_tells_the_same_conversation(name):
    found = views(ChatReader, [LOGS[name]])
    assert [(c.name, c.arguments, c.error) for c in found.tool_calls] == [("pay", N, "no")]
    assert said(found) == [("user", "Refund A1"), ("assistant", "Done.")]
    assert len(found.model_calls) == 2


def test_geminis_answer_without_an_error_does_not_show_success():
    answer = {"parts": [{"functionResponse": {"name": "pay", "response": {"output": "no"}}}]}
    [call] = views(ChatReader, [{"contents": [*GEMINI[:2], answer]}]).tool_calls
    assert call.unrecorded == ("failed",)


def test_geminis_response_has_its_counts_and_stop_reason():
    response = {
        "candidates": [{"content": GEMINI[3], "finishReason": "MAX_TOKENS"}],
        "usageMetadata": {
            "promptTokenCount": 8,
            "candidatesTokenCount": 1,
            "thoughtsTokenCount": 2,
        },
        "modelVersion": "m",
    }
    [call] = views(ChatReader, [{"contents": GEMINI[:1], "response": response}]).model_calls
    assert (call.model, call.input_tokens, call.output_tokens, call.cut_off) == ("m", 8, 3, True)


@pytest.mark.parametrize("position", range(3))
def test_every_conversation_of_a_file_lacks_what_a_bad_line_could_have_held(tmp_path, position):
    lines = [json.dumps(ASK | {"conversation_id": name}) for name in "ab"]
    lines.insert(position, '{"role": "assistant", "tool_ca')
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    _, *found = read_sessions([tmp_path])
    assert ["tool_calls" in Views(each).unrecorded for each in found] == [True, True]


def test_a_followed_conversation_is_whole_again_when_its_line_is_mended(tmp_path):
    files = GrowingFiles([tmp_path], readers := Readers())
    lacking = []
    for rest in "", "{cut\n", json.dumps(DONE) + "\n":
        (tmp_path / "a.jsonl").write_text(json.dumps(ASK) + "\n" + rest)
        for path in files.changed():
            list(files.read(path))
        lacking += [bool(each.session.unrecorded) for each in readers.gathered()]
    assert lacking == [False, True, False]


def test_wrong_types_raise_only_bad_session():
    read_damaged(ChatReader, list(LOGS.values()))


def test_the_text_parts_of_one_reply_of_geminis_are_one_text():
    reply = {"role": "model", "parts": [{"text": "No ref"}, {"text": "und."}]}
    assert views(ChatReader, [{"contents": [GEMINI[0], reply]}]).final_reply == "No refund."
