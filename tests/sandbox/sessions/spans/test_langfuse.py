"""Langfuse's exports."""

import json
from pathlib import Path

import pytest

from sandbox.sessions.spans.exports.langfuse import LangfuseReader
from sandbox.sessions.views.views import Views

TRACE = {
    "id": "t1",
    "timestamp": "2026-05-10T12:00:00Z",
    "name": "helper",
    "sessionId": "s",
    "userId": "u",
    "release": "1.0",
    "metadata": '{"expected": "42", "scope": {}}',
    "bookmarked": False,
}


def observation(number, kind="GENERATION", parent=None, **fields):
    return {
        "id": f"o{number}",
        "traceId": "t1",
        "type": kind,
        "parentObservationId": parent and f"o{parent}",
        "startTime": f"2026-05-10T12:00:0{number}Z",
        "endTime": f"2026-05-10T12:00:0{number}.5Z",
        **fields,
    }


def read(*values):
    reader = LangfuseReader()
    for value in values:
        assert reader.recognises(value)
        reader.add(value, Path("export.json"))
    return [each.session for each in reader.gathered()]


def views(*observations, **trace):
    (session,) = read(TRACE | trace | {"observations": list(observations)})
    return Views(session)


NESTED = [
    observation(1, input="Hi", output="Hello", usageDetails={}, inputUsage=0, outputUsage=0),
    observation(2, parent=1, model="m", usageDetails={"input": 9, "output": 2, "total": 11}),
]


@pytest.mark.parametrize(
    "values",
    [
        [TRACE | {"observations": NESTED}],
        [{"trace": TRACE, "observations": NESTED}],
        [{"data": [TRACE | {"observations": ["o1", "o2"]}]}, {"data": NESTED, "meta": {}}],
        [*NESTED, TRACE],
    ],
)
def test_each_shape_of_export(values):
    (session,) = read(*values)
    assert (session.session_id, session.agent_id) == ("s", "helper")
    assert session.attributes == {"expected": "42", "release": "1.0", "user_id": "u"}
    found = Views(session)
    assert [(c.model, c.text, c.input_tokens) for c in found.model_calls] == [("m", "Hello", 9)]
    assert [message.text for message in found.messages] == ["Hi", "Hello"]


def test_traces_are_grouped_by_their_session():
    first = TRACE | {"observations": NESTED}
    sessions = read(first, first | {"id": "t2"}, first | {"id": "t3", "sessionId": None})
    assert [(s.session_id, Views(s).input_tokens) for s in sessions] == [("s", 18), ("t3", 9)]


@pytest.mark.parametrize(
    ("fields", "counts"),
    [
        ({"usageDetails": {"input": 2, "input_cache_read": 1, "output": 5, "total": 8}}, (3, 5, 1)),
        ({"usageDetails": {"input": 2, "input_cache_read": 1, "output": 5, "total": 7}}, (2, 5, 1)),
        ({"usageDetails": {"output": 2, "output_reasoning_tokens": 3}}, (None, 5, None)),
        ({"usage": {"input": 2, "output": 5, "unit": "TOKENS"}}, (2, 5, None)),
        ({"usage": {"input": 2, "output": 5, "unit": "CHARACTERS"}}, (None, None, None)),
        ({"promptTokens": 0, "completionTokens": 0}, (None, None, None)),
    ],
)
def test_token_counts(fields, counts):
    (call,) = views(observation(1, **fields)).model_calls
    assert (call.input_tokens, call.output_tokens, call.cached_tokens) == counts


def test_a_plain_span_that_is_named_after_a_requested_tool_is_its_call():
    asks = {"role": "assistant", "tool_calls": [{"id": "c", "name": "find", "args": {"q": 1}}]}
    found = views(
        observation(1, output=asks),
        observation(2, "SPAN", name="find", level="ERROR", statusMessage="Down"),
        observation(3, "SPAN", name="tidy up"),
    )
    calls = [(c.name, c.arguments, c.error, c.duration_ms) for c in found.tool_calls]
    assert calls == [("find", {"q": 1}, "Down", 500)]


def test_the_input_of_the_trace_stands_in_for_a_missing_history():
    found = views(observation(1, output='"Quoted"'), input=json.dumps("Hi"))
    assert [message.text for message in found.messages] == ["Hi", '"Quoted"']


def test_a_flat_event_is_not_mistaken_for_a_trace():
    assert not LangfuseReader().recognises(TRACE | {"type": "save", "session_id": "s"})


def test_a_langchain_message_has_its_stop_reason_in_its_metadata():
    reply = {"type": "ai", "content": "Hel", "response_metadata": {"finish_reason": "MAX_TOKENS"}}
    (call,) = views(observation(1, output=reply)).model_calls
    assert (call.text, call.cut_off) == ("Hel", True)


@pytest.mark.parametrize("written", [list, json.dumps])
def test_tool_calls_in_place_of_content_are_no_text(written):
    calls = [{"id": "a", "type": "function", "function": {"name": "add", "arguments": {"n": 1}}}]
    found = views(observation(1, output=[{"role": "assistant", "content": written(calls)}]))
    assert found.final_reply is None
    assert [(c.id, c.name, c.arguments) for c in found.tool_calls] == [("a", "add", {"n": 1})]
