"""What spans do not show, and so must not read as if it had not happened."""

import json
from dataclasses import replace

import pytest

from sandbox.sessions.files.reading import read_sessions
from sandbox.sessions.model import Session
from tests.support.span_reading import agent, ask, chat, logged, said, session, tool, usage, views
from tests.support.trace_writers import log, logs_bytes, otlp_bytes, otlp_request, span

CHAT = {"gen_ai.operation.name": "chat"} | usage(10)
NAMED = {"gen_ai.conversation.id": "c"}


def stopped(reason, **more):
    return CHAT | {"gen_ai.response.finish_reasons": [reason]} | more


@pytest.mark.parametrize(
    ("attributes", "name", "is_known"),
    [
        (stopped("stop"), "chat", True),
        (stopped("end_turn"), "chat", True),
        (stopped("tool_calls"), "chat", False),
        (stopped("length"), "chat", False),
        (CHAT, "chat", False),
        (stopped("STOP"), "chat", False),
        (stopped("stop") | {"gen_ai.request.model": "gemini-2.5-pro"}, "chat", False),
        (stopped("stop"), "Response", False),
    ],
)
def test_only_some_stop_reasons_prove_that_no_tool_was_asked_for(attributes, name, is_known):
    lacks = views(span(1, attributes=attributes, name=name)).unrecorded
    assert lacks == (("messages",) if is_known else ("messages", "tool_calls"))


def test_tool_spans_after_a_silent_call_show_its_tools_but_not_their_content():
    found = views(
        span(2, 1, (0, 1), stopped("tool_calls")),
        span(3, 1, (2, 3), tool("wipe")),
        span(4, 1, (4, 5), stopped("stop")),
    )
    assert found.unrecorded == ("messages",)
    assert [(c.name, c.unrecorded) for c in found.tool_calls] == [("wipe", ("arguments", "output"))]


@pytest.mark.parametrize(("reason", "is_known"), [("STOP", True), ("tool_calls", False)])
def test_a_framework_that_runs_the_tools_is_believed_unless_a_stop_reason_differs(reason, is_known):
    found = views(
        span(1, attributes=agent("a"), scope="gcp.vertex.agent"),
        span(2, 1, (1, 2), stopped(reason)),
    )
    assert ("tool_calls" not in found.unrecorded) == is_known


def test_tool_spans_alone_lack_the_model_calls():
    assert views(span(1, attributes=tool("a"))).unrecorded == ("messages", "model_calls")


def test_an_agent_that_runs_elsewhere_gives_its_reply_and_its_total_and_nothing_else():
    found = views(span(1, attributes=chat(["Hi"], "Hello", tokens=7) | agent("remote")))
    assert (found.final_reply, found.input_tokens) == ("Hello", 7)
    assert found.unrecorded == ("messages", "model_calls", "tool_calls")


def test_a_total_on_the_agents_span_is_no_call_of_its_own():
    calls = (span(n, 1, (n, n + 1), chat(["Hi"], "Hello")) for n in (2, 4))
    found = views(span(1, attributes=agent("a") | usage(10)), *calls)
    assert (len(found.model_calls), found.input_tokens) == (2, 10)


def test_automatic_function_calling_gives_no_sum_of_tokens():
    scope = "opentelemetry.instrumentation.google_genai"
    found = views(span(1, attributes=CHAT, scope=scope), span(2, 1, (1, 2), tool("a"), scope=scope))
    assert ("model_calls" in found.unrecorded, found.input_tokens) == (True, None)


def test_the_advice_is_the_senders_own():
    whole = session(span(1, attributes=CHAT, scope="pydantic-ai"))
    assert "include_content=True" in whole.how_to_record["messages"]


def test_a_fully_recorded_trace_lacks_nothing():
    whole = session(span(1, attributes=chat(["Hi"], "Hello", tokens=3), status="ok"))
    assert (whole.unrecorded, whole.how_to_record) == ((), {})


def test_a_tools_message_without_a_flag_leaves_its_failure_unrecorded():
    asked = {"role": "assistant", "tool_calls": [ask("total", "c1")]}
    result = {"role": "tool", "tool_call_id": "c1", "content": "It is down."}
    found = views(
        span(2, 1, (0, 1), chat(["Go"], calls=[ask("total", "c1")])),
        span(3, 1, (5, 6), chat(["Go", asked, result], "Done")),
    )
    assert found.tool_calls[0].unrecorded == ("failed",)


def test_a_history_that_reaches_back_shows_both_sides():
    found = views(span(1, attributes=chat(["One", "Two", "Three"], "Four")))
    assert ([text for _, text in said(found)], found.unrecorded) == (
        (["One", "Two", "Three", "Four"], ())
    )


def test_a_conversation_whose_earlier_turn_has_no_spans_lacks_its_model_calls():
    found = views(span(1, attributes=chat(["One", "Two", "Three"], "Four", tokens=5) | NAMED))
    assert (found.unrecorded, found.input_tokens) == (("model_calls",), None)


def test_a_request_that_only_a_history_shows_makes_the_tool_calls_unrecorded():
    asked = {"role": "assistant", "tool_calls": [ask("wipe", "c1")]}
    found = views(span(1, attributes=chat(["Go", asked], "Done") | NAMED))
    assert "tool_calls" in found.unrecorded


def test_text_that_was_cut_to_a_length_is_no_reply():
    whole = json.dumps({"choices": [{"message": {"content": "word " * 50}}]})
    attributes = {
        "openinference.span.kind": "LLM",
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.content": ("word " * 50)[:100],
        "output.value": whole[:100],
    }
    assert views(span(1, attributes=attributes)).lacks_final_reply


def test_a_line_that_cannot_be_read_leaves_the_files_sessions_unrecorded(tmp_path):
    line = json.dumps(otlp_request([span(1, attributes=chat(["Hi"], "Hello"))]))
    (tmp_path / "traces.jsonl").write_text(f"{line}\n{line[:50]}\n")
    [whole] = (each for each in read_sessions([tmp_path]) if isinstance(each, Session))
    assert "tool_calls" in whole.unrecorded


def choice(parent, time, **message):
    return log("gen_ai.choice", parent, time, body={"message": {"role": "assistant"} | message})


SILENT_CALLS = span(2, 1, (0, 2), stopped("tool_calls")), span(3, 1, (4, 6), stopped("stop"))
CONTENT = [
    log("gen_ai.user.message", 2, 0, body={"content": "Go"}),
    choice(2, 2, tool_calls=[ask("wipe", "c1", all=True)]),
    log("gen_ai.user.message", 3, 4, body={"content": "Go"}),
    log("gen_ai.assistant.message", 3, 4, body={"tool_calls": [ask("wipe", "c1", all=True)]}),
    log("gen_ai.tool.message", 3, 4, body={"id": "c1", "content": "gone"}),
    choice(3, 6, content="Done"),
]


def test_log_records_name_the_tools_even_without_content():
    named = choice(2, 2, tool_calls=[{"id": "c1", "function": {"name": "wipe"}}])
    found = views(*SILENT_CALLS, *logged(named, choice(3, 6)))
    assert found.unrecorded == ("messages",)
    assert [(c.name, c.answered, c.unrecorded) for c in found.tool_calls] == [
        ("wipe", True, ("arguments", "failed", "output"))
    ]


def test_log_records_give_their_spans_the_content():
    found = views(*SILENT_CALLS, *logged(*CONTENT), *logged(*CONTENT))
    assert (said(found), found.unrecorded) == ([("user", "Go"), ("assistant", "Done")], ())
    assert [(c.arguments, c.output) for c in found.tool_calls] == [({"all": True}, "gone")]


def test_log_records_in_protobuf_are_read_beside_their_traces(tmp_path):
    (tmp_path / "logs.pb").write_bytes(logs_bytes(CONTENT))
    (tmp_path / "traces.pb").write_bytes(otlp_bytes(SILENT_CALLS))
    assert list(read_sessions([tmp_path])) == [session(*SILENT_CALLS, *logged(*CONTENT))]


def test_an_applications_own_log_records_change_nothing():
    noise = logged(
        log("", 2, 1, body="connected"), log("cart.opened", None, 1, {"session.id": "x"})
    )
    assert session(*SILENT_CALLS, *noise) == session(*SILENT_CALLS)


def test_a_result_is_found_though_the_history_gives_its_call_another_id():
    repeated = {"role": "assistant", "tool_calls": [ask("refund", "refund_0", order="A1")]}
    result = {"role": "tool", "tool_call_id": "refund_0", "content": "Paid."}
    found = views(
        span(1, None, (0, 9), agent("a")),
        span(2, 1, (1, 2), chat(["Hi"], calls=[ask("refund", "adk-1", order="A1")])),
        span(3, 1, (3, 4), tool("refund", "adk-1")),
        span(4, 1, (5, 6), chat(["Hi", repeated, result], "Done.")),
    )
    assert [call.output for call in found.tool_calls] == ["Paid."]


def test_a_bare_type_of_error_is_not_a_tools_output():
    fields = tool("refund", arguments="{}") | {"error.type": "TOOL_ERROR"}
    failed = replace(span(1, attributes=fields, status="error"), status_message="TOOL_ERROR")
    assert [call.unrecorded for call in views(failed).tool_calls] == [("output",)]
