"""Spans as format 8 stored them, once they are migrated and read again by today's readers."""

import json
import zlib
from importlib import import_module

import pytest

from fleet.records.span_chunks import unpack
from sandbox.sessions.spans.assemble import session_of_traces
from sandbox.sessions.views.views import Views

migration = import_module("fleet.store.migrations.versions.0009_unrecorded")


def message(role, text=None, requests=(), results=()):
    return {"role": role, "text": text, "requests": list(requests), "results": list(results)}


def record(number, name, kind, parent=None, **more):
    ids = {"trace_id": "t", "span_id": str(number), "parent_id": parent and str(parent)}
    times = {"start": number * 10**9, "end": (number if parent else 9) * 10**9 + 10**8}
    return ids | times | {"name": name, "kind": kind} | more


def read_again(*records, messages=()):
    """A record's `history` is how many of the messages it was shown."""
    lines = [[each, [[0, each.pop("history", 0)]]] for each in records]
    chunk = migration.amended_chunk(json.dumps([list(messages), lines]).encode())
    return session_of_traces(unpack([zlib.compress(chunk)]).values())


@pytest.mark.parametrize(("failed", "lacks"), [(False, ("failed",)), (True, ())])
def test_a_result_in_which_no_flag_was_found_is_not_a_success(failed, lacks):
    asks = message("assistant", requests=[{"id": "c", "name": "delete", "arguments": {}}])
    result = {"id": "c", "name": None, "output": "permission denied", "failed": failed}
    session = read_again(
        record(1, "shop", "agent"),
        record(2, "chat", "model", 1, history=1, reply=asks),
        record(3, "chat", "model", 1, history=3, reply=message("assistant", "No.")),
        messages=[message("user", "Delete it."), asks, message("tool", results=[result])],
    )
    assert [(call.failed, call.unrecorded) for call in Views(session).tool_calls] == [
        (failed, lacks)
    ]


def test_a_tool_of_claude_code_does_not_show_whether_it_failed():
    tool = record(2, "claude_code.tool", "tool", 1, tool_name="Bash")
    [call] = Views(read_again(record(1, "claude_code.interaction", "agent"), tool)).tool_calls
    assert "failed" in call.unrecorded


@pytest.mark.parametrize(
    "inner",
    [
        record(2, "handle_responses", "other", 1, scope="codex_exec", input_tokens=9),
        record(2, "tool_call", "step", 1, scope="gemini-cli"),
    ],
)
def test_a_program_whose_tools_were_not_recognised_lacks_its_tool_calls(inner):
    call = record(3, "chat", "model", 1, scope=inner["scope"], stop_reason="end_turn")
    assert "tool_calls" in read_again(record(1, "turn", "other"), inner, call).unrecorded


def test_a_session_that_was_named_after_a_models_span_keeps_its_agent():
    assert read_again(record(1, "ChatCompletion", "model")).agent_id == "ChatCompletion"


def test_an_answer_that_only_the_agents_span_has_is_the_final_reply():
    scope = "openinference.instrumentation.smolagents"
    asks = message("assistant", requests=[{"id": "c", "name": "final_answer", "arguments": {}}])
    session = read_again(
        record(1, "Agent.run", "agent", scope=scope, reply=message("assistant", "Shipped.")),
        record(2, "generate", "model", 1, scope=scope, history=1, reply=asks),
        messages=[message("user", "Where is it?")],
    )
    assert Views(session).final_reply == "Shipped."
