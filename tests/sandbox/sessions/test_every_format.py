"""One generated conversation, written in each format, gives the same views."""

import json

import pytest
from hypothesis import given, settings

from sandbox.sessions.files.reading import read_sessions
from sandbox.sessions.parse import parse_document
from sandbox.sessions.views.items import VIEWS
from sandbox.sessions.views.views import Views
from tests.support import log_writers, trace_writers
from tests.support.conversations import conversations, moment


def flat_events(talk):
    def at(milliseconds, kind, **payload):
        names = {name: getattr(talk, name) for name in ("session_id", "agent_id", "environment")}
        return names | {"timestamp": moment(milliseconds).isoformat(), "type": kind} | payload

    for number, turn in enumerate(talk.turns):
        if number:
            yield at(turn.at, "human_input", response=turn.user)
        else:
            yield at(turn.at, "agent_start", goal=turn.user, attributes={"release": talk.release})
        for reply in turn.replies:
            usage = {"output_tokens": reply.output_tokens}
            usage["input_tokens"] = reply.input_tokens - reply.cached_tokens
            usage["cache_read_input_tokens"] = reply.cached_tokens
            stop = "max_tokens" if reply.cut_off else "end_turn"
            yield at(reply.started, "model_request", model=talk.model)
            yield at(
                reply.ended, "model_response", content=reply.text, usage=usage, stop_reason=stop
            )
            for tool in reply.tools:
                call = {"tool_name": tool.name, "tool_call_id": tool.id}
                yield at(tool.started, "tool_use", **call, input=json.dumps(tool.arguments))
                yield at(
                    tool.ended, "tool_result", **call, output=tool.output, is_error=tool.failed
                )


def write_flat_events(talk):
    return log_writers.json_lines(flat_events(talk))


EVERYTHING = "agent environment tokens failures cut_off tool_times model_times"
RECORDED = {
    write_flat_events: EVERYTHING,
    trace_writers.write_otlp_genai: EVERYTHING,
    trace_writers.write_otlp_openinference: EVERYTHING,
    trace_writers.write_otlp_protobuf: EVERYTHING,
    trace_writers.write_jaeger: EVERYTHING,
    trace_writers.write_langfuse: EVERYTHING,
    log_writers.write_openai_chat: "agent environment",
    log_writers.write_openai_responses: "agent environment",
    log_writers.write_anthropic_chat: "agent environment failures",
    log_writers.write_claude_code: "tokens failures cut_off tool_times",
    log_writers.write_codex: "tokens failures tool_times",
    log_writers.write_atif: "agent tokens",
}


@pytest.mark.parametrize("write", RECORDED, ids=lambda write: write.__name__)
@settings(max_examples=30)
@given(talk=conversations())
def test_the_views_are_what_happened_or_else_unknown(tmp_path_factory, write, talk):
    path = tmp_path_factory.getbasetemp() / write.__name__
    path.write_bytes(write(talk))
    [session] = read_sessions([path])
    views, recorded = Views(session), RECORDED[write].split()
    tools, calls = views.tool_calls, views.model_calls

    def same(fact, found, true, unknown=None):
        assert found == (true if fact in recorded else [unknown] * len(true)), fact

    said = []
    for turn in talk.turns:
        said += [("user", turn.user), *(("assistant", r.text) for r in turn.replies if r.text)]
    assert [(message.role, message.text) for message in views.messages] == said
    assert views.final_reply == talk.replies[-1].text
    assert (session.session_id, views.attributes["release"]) == (talk.session_id, talk.release)
    assert [(c.model, c.text) for c in calls] == [(talk.model, r.text) for r in talk.replies]
    assert [(c.id, c.name, c.arguments, c.answered) for c in tools] == [
        (tool.id, tool.name, tool.arguments, True) for tool in talk.tools
    ]
    for call, tool in zip(tools, talk.tools, strict=True):
        assert tool.output in f"{call.output} {call.error}"
    same("failures", [c.failed for c in tools], [t.failed for t in talk.tools], False)
    same("tool_times", [c.duration_ms for c in tools], [t.ended - t.started for t in talk.tools])
    same("model_times", [c.duration_ms for c in calls], [r.ended - r.started for r in talk.replies])
    same("cut_off", [c.cut_off for c in calls], [r.cut_off for r in talk.replies])
    for count in "input_tokens", "output_tokens", "cached_tokens":
        true = [getattr(reply, count) for reply in talk.replies]
        same("tokens", [getattr(call, count) for call in calls], true)
    assert session.agent_id == talk.agent_id or "agent" not in recorded
    same("environment", [session.environment], [talk.environment], "")

    assert list(read_sessions([path])) == [session]
    exported = Views(parse_document(session.to_json()))
    for view in (*VIEWS, "duration_ms"):
        assert getattr(exported, view) == getattr(views, view)


@pytest.mark.parametrize("write", RECORDED, ids=lambda write: write.__name__)
@settings(max_examples=10)
@given(talk=conversations(pause=0))
def test_steps_keep_their_order_where_times_are_equal(tmp_path_factory, write, talk):
    path = tmp_path_factory.getbasetemp() / write.__name__
    path.write_bytes(write(talk))
    [session] = read_sessions([path])
    expected = []
    for turn in talk.turns:
        expected.append(("user", turn.user))
        for reply in turn.replies:
            expected += [("model", reply.text), *(("tool", tool.id) for tool in reply.tools)]
    steps = Views(session).steps
    assert [(s.kind, s.id if s.kind == "tool" else s.text) for s in steps] == expected
    assert [step.step for step in steps] == list(range(1, len(expected) + 1))
