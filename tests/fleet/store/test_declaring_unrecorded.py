"""The rules of the migration to format 9, on events as the readers of format 8 wrote them."""

import json
from importlib import import_module

import pytest

from sandbox.sessions.model import Session
from sandbox.sessions.parse import session_from_document
from sandbox.sessions.views.views import Views
from tests.support.common import document, event

migration = import_module("fleet.store.migrations.versions.0009_unrecorded")


def source(attributes=None, name="chat", trace="t1"):
    return {"trace_id": trace, "span_id": "s", "name": name, "attributes": attributes or {}}


def call(stop_reason=None, source=source(), **more):  # noqa: B008
    response = event("model_response", stop_reason=stop_reason, source=source, **more)
    return [event("model_request"), response]


def tool(**more):
    return [event("tool_use", tool_name="a", source=source(), **more), event("tool_result")]


def stored(*events, goal=None):
    start = event("agent_start", goal=goal, source=source())
    return session_from_document(document("s", start, *events, event("agent_end"))).to_json()


def upgraded(content):
    return Views(Session.from_json(migration.amended(content) or content))


OPENINFERENCE = {"openinference.span.kind": "LLM"}


@pytest.mark.parametrize(
    "events",
    [
        call("tool_calls") + call("stop"),
        call("tool_calls") + tool() + call("tool_calls") + call("stop"),
        call(),
        call("length"),
        call("STOP"),
        call("stop", model="gemini-2.5-flash"),
        call("stop", source(OPENINFERENCE, "Response")),
        call("tool_calls") + call("stop", content="A reply that only the agent's span had."),
        call(content="Done.", source=source({"gen_ai.operation.name": "invoke_agent"})),
        [],
    ],
)
def test_tool_calls_are_unrecorded_where_one_may_be_hidden(events):
    assert "tool_calls" in upgraded(stored(*events)).unrecorded


@pytest.mark.parametrize(
    "events",
    [
        call("stop"),
        call("end_turn"),
        call("tool_calls") + tool() + call("stop"),
        call("STOP", source({"gcp.vertex.agent.event_id": "e"})),
        call("STOP", content="Done."),
    ],
)
def test_tool_calls_are_recorded_where_none_can_be_hidden(events):
    assert "tool_calls" not in upgraded(stored(*events)).unrecorded


def test_tool_spans_alone_lack_the_model_calls():
    assert upgraded(stored(*tool())).unrecorded == ("messages", "model_calls")


def test_a_tool_span_without_content_lacks_its_arguments_and_output():
    assert upgraded(stored(*tool())).tool_calls[0].unrecorded == ("arguments", "output")


def test_a_call_without_a_span_lacks_its_failure():
    events = event("tool_use", input={}), event("tool_result", output="No such order.")
    [found] = upgraded(stored(*call("tool_calls"), *events, goal="Hi")).tool_calls
    assert found.unrecorded == ("failed",)


def test_turns_without_words_have_no_active_time():
    assert upgraded(stored(*call("stop"), *call("stop", source(trace="t2")))).active_ms is None


def test_an_embedding_leaves_the_sum_of_tokens_known():
    embedding = call(source=source({"gen_ai.operation.name": "embeddings"}), input_tokens=3)
    views = upgraded(stored(*embedding, *call(content="Hi", output_tokens=5), goal="Hi"))
    assert (views.output_tokens, views.unrecorded) == (5, ())


def test_a_trace_with_everything_is_left_alone():
    assert migration.amended(stored(*call("stop", content="Hello"), goal="Hi")) is None


def log(call_id, output="No such order.", **more):
    events = [
        event("agent_start", goal="Hi"),
        event("model_request"),
        event("model_response"),
        event("tool_use", tool_call_id=call_id),
        event("tool_result", tool_call_id=call_id, output=output),
        event("agent_end"),
    ]
    return session_from_document(document("s", *events, **more)).to_json()


def test_an_openai_log_lacks_its_failures():
    assert upgraded(log("call_1", timed=False)).lacking == {"failed"}


@pytest.mark.parametrize("code, lacking", [(0, set()), (3, {"failed"})])
def test_a_codex_command_succeeded_only_if_its_exit_code_says_so(code, lacking):
    output = f"Command: make\nProcess exited with code {code}\nOutput:\nExit code: 0"
    assert upgraded(log("call_1", output, agent_id="codex", timed=False)).lacking == lacking


@pytest.mark.parametrize("content", [log("toolu_1", timed=False), log("call_1")])
def test_an_anthropic_log_and_a_senders_own_document_are_left_alone(content):
    assert migration.amended(content) is None


@pytest.mark.parametrize("odd", [None, 7, "text", [1], {"a": [float("inf"), "\ud83d"]}])
def test_odd_payloads_are_kept_and_never_stop_the_upgrade(odd):
    keys = "source stop_reason model tool_name tool_call_id content incomplete_record".split()
    kinds = "model_response", "model_request", "tool_use", "tool_result"
    content = stored(*(event(kind, **dict.fromkeys(keys, odd)) for kind in kinds), *call())
    old, new = (json.loads(each)["events"] for each in (content, migration.amended(content)))
    for before, after in zip(old, new, strict=True):
        assert {key: after["payload"][key] for key in before["payload"]} == before["payload"]
