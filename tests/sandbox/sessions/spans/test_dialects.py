"""The traces and log records of programs that follow no convention."""

import json
from dataclasses import replace

import pytest

from sandbox.sessions.parse import BadSession
from sandbox.sessions.spans.records.reduce import records_of
from sandbox.sessions.spans.trace import Trace
from tests.support.span_reading import logged, said, session, views
from tests.support.trace_writers import log, span

CLAUDE = "com.anthropic.claude_code.tracing"
CLAUDE_LOGS = "com.anthropic.claude_code.events"


def claude(number, parent, times, name, **fields):
    fields = {"session.id": "s"} | fields
    return span(number, parent, times, fields, name=f"claude_code.{name}", scope=CLAUDE)


def claude_log(name, parent, time, **fields):
    return log(
        name, parent, time, {"session.id": "s", "prompt.id": "p"} | fields, scope=CLAUDE_LOGS
    )


COUNTS = {"input_tokens": 10, "cache_read_tokens": 90, "output_tokens": 5}
BASH = {"tool_name": "Bash", "tool_use_id": "t1"}


def claude_turn(stop_reason="end_turn"):
    def request(number, times, reason):
        fields = COUNTS | {"request_id": f"r{number}", "gen_ai.response.finish_reasons": [reason]}
        return claude(number, 1, times, "llm_request", **fields)

    return [
        claude(1, None, (0, 100), "interaction", user_prompt="<REDACTED>"),
        request(2, (10, 30), "tool_use"),
        claude(3, 1, (25, 50), "tool", **BASH),
        claude(4, 3, (26, 50), "tool.execution", success=False, error="ShellError", **BASH),
        request(5, (60, 90), stop_reason),
    ]


def claude_logs(parent):
    return logged(
        claude_log("user_prompt", parent, 1, prompt="Check it"),
        claude_log("api_request", parent, 30, request_id="r2", duration_ms=20, **COUNTS),
        claude_log("tool_result", parent, 50, success="false", tool_input='{"a": 1}', **BASH),
        claude_log("api_request", parent, 90, request_id="r5", duration_ms=30, **COUNTS),
        claude_log("assistant_response", parent, 90, request_id="r5", response="It fails."),
    )


def test_claude_codes_failure_is_on_a_child_span():
    found = views(*claude_turn())
    assert [(c.name, c.error) for c in found.tool_calls] == [("Bash", "ShellError")]
    assert (found.unrecorded, found.input_tokens) == (("messages",), 200)


def test_a_call_that_claude_code_refused_leaves_the_tool_calls_unrecorded():
    assert "tool_calls" in views(*claude_turn("tool_use")).unrecorded


@pytest.mark.parametrize("has_spans", [True, False])
def test_claude_codes_log_records_have_the_content_with_or_without_spans(has_spans):
    found = views(*claude_turn(), *claude_logs(1)) if has_spans else views(*claude_logs(None))
    assert said(found) == [("user", "Check it"), ("assistant", "It fails.")]
    assert [(c.arguments, c.failed) for c in found.tool_calls] == [({"a": 1}, True)]
    assert (len(found.model_calls), found.input_tokens, found.unrecorded) == (2, 200, ())


def test_claude_codes_compaction_is_a_call_and_its_summary_no_message():
    fields = {"request_id": "r9", "query_source": "compact"}
    summary = logged(
        claude_log("api_request", 1, 55, **fields, **COUNTS),
        claude_log("assistant_response", 1, 55, response="So far", **fields),
    )
    found = views(*claude_turn(), *claude_logs(1), *summary)
    assert (len(found.model_calls), len(found.messages)) == (3, 2)


@pytest.mark.parametrize("has_spans", [True, False])
def test_claude_codes_reply_joins_its_call_behind_a_gateway_that_gives_no_request_id(has_spans):
    parent = 1 if has_spans else None
    spans = [
        claude(1, None, (0, 100), "interaction"),
        claude(2, 1, (10, 90), "llm_request", **COUNTS),
    ]
    logs = logged(
        claude_log("api_request", parent, 90, duration_ms=80, **COUNTS),
        claude_log("assistant_response", parent, 90, response="Hello"),
    )
    found = views(*spans, *logs) if has_spans else views(*logs)
    assert [(call.text, call.input_tokens) for call in found.model_calls] == [("Hello", 100)]


def test_claude_code_does_not_send_what_a_failed_command_printed():
    [call] = views(*claude_turn(), *claude_logs(1)).tool_calls
    assert (call.failed, call.unrecorded) == (True, ("output",))


CODEX_CALL = {"conversation.id": "s", "tool_name": "exec_command", "call_id": "c1"}
CODEX_RESULT = CODEX_CALL | {"event.name": "codex.tool_result", "success": True}
CODEX_USAGE = {"gen_ai.usage.input_tokens": 30, "gen_ai.usage.output_tokens": 3}
CODEX_SPANS = [
    span(*place, fields, name=name, scope="codex_exec", **more)
    for *place, name, fields, more in [
        (1, None, (0, 100), "session_task.turn", {"thread.id": "s"}, {}),
        (2, 1, (10, 90), "run_sampling_request", {"model": "m"}, {}),
        (3, 2, (30, 80), "exec_command", CODEX_CALL | {"codex.tool.phase": "dispatch"}, {}),
        (4, 3, (31, 79), "dispatch", {}, {"events": [{"name": "e", "attributes": CODEX_RESULT}]}),
        (5, 2, (32, 35), "handle_responses", CODEX_USAGE, {}),
    ]
]


def codex_logs(parent):
    counts = {"conversation.id": "s", "input_token_count": 30, "output_token_count": 3}
    output = "Wall time: 0.1 seconds\nProcess exited with code 3\nOutput:\n"
    return logged(
        log("codex.sse_event", None, 35, counts, scope="codex_otel"),
        log("", parent, 79, CODEX_RESULT | {"output": output}, scope="codex_otel"),
    )


def test_codexs_flag_on_a_command_is_not_believed():
    found = views(*CODEX_SPANS)
    assert [(c.name, "failed" in c.unrecorded) for c in found.tool_calls] == [
        ("exec_command", True)
    ]
    assert [(c.model, c.duration_ms) for c in found.model_calls] == [("m", 25)]


@pytest.mark.parametrize("has_spans", [True, False])
def test_codexs_log_records_have_the_exit_code_with_or_without_spans(has_spans):
    spans = [*CODEX_SPANS, *codex_logs(4)] if has_spans else codex_logs(None)
    found = views(*spans)
    assert ([call.failed for call in found.tool_calls], found.input_tokens) == ([True], 30)
    assert (session(*spans).session_id, found.lacks_final_reply) == ("s", True)


def codex_answer(parent, **fields):
    fields = {"conversation.id": "s", "response": "Done.", "response_truncated": False} | fields
    return logged(log("codex.agent_response", parent, 85, fields, scope="codex_otel"))


def test_codexs_final_answer_is_the_final_reply():
    found = views(*CODEX_SPANS, *codex_answer(2))
    assert (found.final_reply, found.lacks_final_reply) == ("Done.", False)
    assert (len(found.model_calls), found.unrecorded) == (1, ("messages",))


@pytest.mark.parametrize(("parent", "cut"), [(2, True), (99, False)])
def test_an_answer_of_codexs_that_is_cut_or_has_no_turn_is_neither_reply_nor_call(parent, cut):
    found = views(*CODEX_SPANS, *codex_answer(parent, response_truncated=cut))
    assert (len(found.model_calls), found.lacks_final_reply) == (1, True)


SPAWN = CODEX_RESULT | {"tool_name": "spawn_agent"}


def codex_spawning():
    ready = {"name": "e", "attributes": SPAWN | {"event.name": "codex.tool_result_ready"}}
    dispatch = CODEX_CALL | {"codex.tool.phase": "dispatch", "tool_name": "teamspawn_agent"}
    return [
        *(each for each in CODEX_SPANS if each.name not in ("exec_command", "dispatch")),
        span(3, 2, (30, 80), dispatch, events=[ready], scope="codex_exec"),
    ]


def test_codexs_turn_is_open_after_its_root_until_the_spans_between_have_come():
    root = span(9, None, (0, 1), name="turn/start", scope="codex_exec")
    turn, *work = CODEX_SPANS
    under_way = Trace(records_of([root, *work]))
    assert (under_way.ending, under_way.has_whole_conversations) == ("open", False)
    assert Trace(records_of([root, replace(turn, parent_id=root.span_id), *work])).ending == "ended"


def test_a_tool_of_codexs_is_named_without_its_namespace():
    assert [call.name for call in views(*codex_spawning()).tool_calls] == ["spawn_agent"]


def test_a_sub_agent_of_codexs_counts_in_its_leads_session():
    work = [
        span(6, 3, (40, 70), {"thread.id": "sub"}, name="session_task.turn", scope="codex_exec"),
        span(7, 6, (41, 60), {"model": "m"}, name="run_sampling_request", scope="codex_exec"),
        span(8, 7, (55, 56), CODEX_USAGE, name="handle_responses", scope="codex_exec"),
    ]
    found = views(*codex_spawning(), *work)
    assert (found.input_tokens, found.unrecorded) == (60, ("messages",))


def test_the_counts_that_codex_logs_under_a_sub_agents_id_make_no_session():
    counts = {"conversation.id": "sub", "input_token_count": 30, "output_token_count": 3}
    with pytest.raises(BadSession, match="no span is of an agent"):
        session(*logged(log("codex.sse_event", None, 56, counts, scope="codex_otel")))


def test_without_spans_codexs_sub_agent_joins_the_session_of_the_call_that_names_it():
    def of(thread, name, time, **fields):
        return log(name, None, time, fields | {"conversation.id": thread}, scope="codex_otel")

    counts = {"input_token_count": 30, "output_token_count": 3}
    spawn = SPAWN | {"agent_name": "/root", "output": '{"agent_id": "sub"}'}
    records = logged(
        of("s", "codex.user_prompt", 1, prompt="Hi"),
        of("s", "codex.sse_event", 2000, **counts),
        of("s", "", 2001, **spawn),
        of("sub", "codex.user_prompt", 2002, prompt="A task"),
        of("sub", "codex.sse_event", 4000, **counts),
        of("s", "codex.agent_response", 6000, response="Done.", response_truncated=False),
        of("s", "codex.sse_event", 6001, **counts),
    )
    found = views(*records)
    assert (session(*records).session_id, found.input_tokens) == ("s", 90)
    assert said(found) == [("user", "Hi"), ("assistant", "Done.")]
    assert found.unrecorded == ("messages",)


def test_without_spans_a_sub_agent_that_codex_does_not_name_is_unrecorded():
    usage, _ = codex_logs(None)
    found = views(usage, *logged(log("", None, 79, SPAWN, scope="codex_otel")))
    assert (found.unrecorded, found.input_tokens) == (
        ("messages", "model_calls", "tool_calls"),
        None,
    )


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ({"status": "success"}, (False, False)),
        ({"status": "error"}, (True, False)),
        ({"status": "success", "response": {"data": {"exitCode": 3}}}, (True, False)),
        (None, (False, True)),
    ],
)
def test_gemini_clis_failure_is_in_its_content(answer, expected):
    fields = {"gen_ai.operation.name": "tool_call", "gen_ai.tool.name": "run_shell_command"}
    fields["gen_ai.output.messages"] = answer and json.dumps(answer)
    [call] = views(span(1, attributes=fields, status="ok", scope="gemini-cli")).tool_calls
    assert (call.failed, "failed" in call.unrecorded) == expected


def test_mlflows_attributes_are_json_text():
    fields = {
        "session.id": "talk",
        "mlflow.spanType": "CHAT_MODEL",
        "mlflow.spanInputs": {"messages": [{"role": "user", "content": "Hi"}]},
        "mlflow.spanOutputs": {"choices": [{"message": {"role": "assistant", "content": "Hello"}}]},
    }
    encoded = {key: json.dumps(value) for key, value in fields.items()}
    one = span(1, attributes=encoded, scope="mlflow.tracing.provider")
    assert (session(one).session_id, views(one).final_reply) == ("talk", "Hello")
