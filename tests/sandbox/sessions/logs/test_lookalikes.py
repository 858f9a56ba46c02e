import json

import pytest

from sandbox.paths import Unreadable
from sandbox.sessions.files.reading import read_sessions
from tests.sandbox.sessions.logs.test_chat import ASK, DONE

CALLS = [{"name": "look"}]


def read(folder, value, name="a.json"):
    (folder / name).write_text(json.dumps(value))
    return list(read_sessions([folder]))


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ({"messages": [ASK, DONE], "info": {"mini_version": "1"}}, "mini-swe-agent"),
        ({"trajectory": [], "history": [ASK], "info": {}}, "SWE-agent"),
        ([{"conversations": [{"from": "human", "value": "Hi"}]}] * 3, "ShareGPT"),
        ({"sessionId": "s", "projectHash": "h", "messages": []}, "Gemini CLI"),
        ({"type": "session", "id": "s", "cwd": "/"}, "of pi"),
        ({"simulations": [], "tasks": []}, "tau2-bench"),
        ([{"kind": "request", "parts": []}], "pydantic-ai"),
        ([{"source": "user", "action": "message", "args": {}}], "OpenHands"),
        ({"messages": [ASK, DONE], "tool_calls": CALLS}, "are in tool_calls"),
        ({"messages": [ASK, DONE], "steps": [{"tool": "look"}]}, "are in steps"),
        ([ASK, DONE | {"metadata": {"toolUses": CALLS}}], "toolUses has tool calls"),
        ([ASK, DONE | {"thought": "Hm", "action": "ls"}], "action has tool calls"),
        ([ASK, {"type": "step", "toolCalls": CALLS}, DONE], "toolCalls has tool calls"),
        ([ASK, DONE | {"content": "<tool_call>{}</tool_call>"}], "written as text"),
        ([ASK, DONE, ASK | {"content": "<returncode>0</returncode>"}], "written as text"),
        ([ASK, DONE, ASK | {"content": "Observation: found"}], "written as text"),
    ],
)
def test_what_only_resembles_a_chat_is_refused_once_with_the_cause(tmp_path, value, words):
    [fault] = read(tmp_path, value, "a.traj")
    assert words in fault.message


@pytest.mark.parametrize(
    "value",
    [
        {"messages": [ASK, DONE], "tools": CALLS, "expected_tool_calls": CALLS, "steps": 3},
        {"messages": [ASK, DONE], "function_call": {"name": "look"}, "tool_calls": []},
        [ASK, DONE | {"content": "Write `<tool_call>` first."}],
        [ASK | {"content": "Observation: it rains. What does <tool_call> mean?"}, DONE],
    ],
)
def test_a_chat_that_only_speaks_of_tools_is_read(tmp_path, value):
    [session] = read(tmp_path, value)
    assert not isinstance(session, Unreadable)
