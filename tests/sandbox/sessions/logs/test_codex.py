import json
from pathlib import Path

import pytest

from sandbox.sessions.logs.codex import CodexReader
from tests.support.codex_lines import event, item, message, output, rollout, tokens
from tests.support.log_reading import feed, read_damaged, said, sessions, views

ASK = [
    ("turn_context", {"model": "m"}),
    message("developer", "Be careful."),
    message("user", "<environment_context>\n</environment_context>"),
    message("user", "# AGENTS.md instructions for /shop"),
    message("user", "Fix it"),
    event("user_message", message="Fix it"),
]
CALL = item("function_call", name="shell", call_id="a", arguments='{"command": ["ls"]}')
SHOWN, WRITTEN = event("agent_message", message="Done."), message("assistant", "Done.")
END = event("exec_command_end", call_id="a", exit_code=2, duration={"secs": 1, "nanos": 5_000_000})
TURN = [*ASK, CALL, tokens(100), END, output("no"), SHOWN, WRITTEN, tokens(300, 200)]


@pytest.mark.parametrize(
    "lines",
    [
        [CALL, tokens(100), output("ok"), tokens(100), SHOWN, WRITTEN, tokens(300)],
        [CALL, output("ok"), tokens(100), WRITTEN, tokens(300), SHOWN],
        [tokens(100), CALL, output("ok"), tokens(100), SHOWN, tokens(300), WRITTEN],
        [event("token_count", info=None), CALL, output("ok"), tokens(100), SHOWN, tokens(300)],
    ],
)
def test_each_new_total_is_a_model_call_in_every_order_of_lines(lines):
    found = views(CodexReader, rollout(*ASK, *lines))
    assert [(c.model, c.text, c.input_tokens, c.output_tokens) for c in found.model_calls] == [
        ("m", None, 100, 10),
        ("m", "Done.", 200, 20),
    ]
    assert said(found) == [("user", "Fix it"), ("assistant", "Done.")]


def test_the_same_words_in_two_turns_count_twice():
    found = views(CodexReader, rollout(*ASK, SHOWN, WRITTEN, *ASK, SHOWN, WRITTEN))
    assert said(found) == [("user", "Fix it"), ("assistant", "Done.")] * 2


def test_the_lines_of_a_call_are_merged():
    [call] = views(CodexReader, rollout(*TURN)).tool_calls
    assert (call.name, call.arguments, call.output) == ("shell", {"command": ["ls"]}, "no")
    assert (call.error, call.duration_ms) == ("exit code 2", 1005)


@pytest.mark.parametrize(
    ("text", "error", "duration_ms"),
    [
        (json.dumps({"output": "no", "metadata": {"exit_code": 1}}), "exit code 1: no", 1000),
        ("Exit code: 127\nWall time: 0.3 seconds\nOutput:\nno", "exit code 127: no", 300),
        (
            "Chunk ID: a\nWall time: 2 seconds\nProcess exited with code 1\nOutput:",
            "exit code 1",
            2000,
        ),
        ("Exit code: 0\nWall time: 0 seconds\nOutput:\nExit code: 1", None, 0),
        ("Process exited with code 1", None, 1000),
    ],
)
def test_the_exit_code_is_read_from_codexs_own_part_of_an_output(text, error, duration_ms):
    [call] = views(CodexReader, rollout(*ASK, CALL, output(text))).tool_calls
    assert (call.output, call.error, call.duration_ms) == (text, error, duration_ms)


def test_a_call_that_was_written_down_with_its_result_has_no_duration():
    lines = rollout(*ASK, tokens(100), CALL, output("ok"))
    lines[-1]["timestamp"] = lines[-2]["timestamp"]
    assert views(CodexReader, lines).tool_calls[0].duration_ms is None


OTHER_CALLS = [
    item("custom_tool_call", name="apply_patch", call_id="p", input="*** Begin Patch"),
    event("patch_apply_end", call_id="p", success=False, stderr="no such file"),
    item("custom_tool_call_output", call_id="p", output="no such file"),
    item("local_shell_call", call_id="a", status="completed", action={"command": ["ls"]}),
    output("ok"),
    event("web_search_end", call_id="w1", query="one"),
    item("web_search_call", status="completed", action={"query": "one"}),
    item("web_search_call", status="completed", action={"query": "two"}),
    event("web_search_end", call_id="w2", query="two"),
    item("function_call", name="mcp__docs__find", call_id="m", arguments="{}"),
    event("mcp_tool_call_end", call_id="m", result={"Ok": {"content": "gone", "isError": True}}),
    event("mcp_tool_call_end", call_id="n", invocation={"tool": "ping"}, result={"Err": "down"}),
    event("item_completed", item={"type": "CommandExecution", "id": "c", "exit_code": 3}),
]


def test_calls_of_other_kinds():
    found = views(CodexReader, rollout(*ASK, *OTHER_CALLS))
    assert [(c.name, c.error) for c in found.tool_calls] == [
        ("apply_patch", "no such file"),
        ("local_shell", None),
        ("web_search", None),
        ("web_search", None),
        ("mcp__docs__find", "gone"),
        ("ping", "down"),
        ("exec_command", "exit code 3"),
    ]
    assert all(call.answered for call in found.tool_calls)


def test_completed_items_are_messages_too():
    def completed(kind, text):
        return event("item_completed", item={"type": kind, "content": [{"text": text}]})

    lines = [*ASK[:-1], completed("UserMessage", "Fix it"), completed("AgentMessage", "Done.")]
    found = views(CodexReader, rollout(*lines, WRITTEN))
    assert said(found) == [("user", "Fix it"), ("assistant", "Done.")]


def test_the_oldest_rollouts_have_bare_items_and_no_times():
    header = {"id": "t", "timestamp": "2025-06-01T09:00:00Z", "instructions": None}
    items = [payload for _, payload in (*ASK[1:-1], CALL, output("ok"), WRITTEN)]
    found = views(CodexReader, [header, {"record_type": "state"}, *items])
    assert [c.text for c in found.model_calls] == [None, "Done."]
    assert (found.duration_ms, found.input_tokens, len(found.tool_calls)) == (None, None, 1)


def test_a_fork_leaves_out_the_turns_that_it_copied():
    parent, old, own, new = (f"0199000{n}-0000-7000-8000-000000000000" for n in range(4))
    copied = [("session_meta", {"id": parent}), event("task_started", turn_id=old), *TURN[1:]]
    turn = [event("task_started", turn_id=new), *ASK, WRITTEN, tokens(350)]
    found = views(CodexReader, rollout(*copied, *turn, id=own, forked_from_id=parent))
    assert (found.input_tokens, found.tool_calls, len(found.messages)) == (50, (), 2)
    assert found.attributes == {"release": "0.99.0", "parent_session_id": parent}


def test_only_an_aborted_or_failed_turn_says_how_the_run_ended():
    ends = [event("task_complete"), event("turn_aborted", reason="interrupted")]
    ends.append(event("task_complete", error={"message": "overloaded"}))
    outcomes = [views(CodexReader, rollout(*TURN, end)).outcome for end in ends]
    assert outcomes == [None, "interrupted", "error"]


def test_a_session_is_unfinished_until_its_turn_ends():
    reader = CodexReader()
    lines = rollout(event("task_started"), *TURN, event("task_complete"))
    feed(reader, lines[:-1])
    assert [each.finished for each in reader.gathered()] == [False]
    feed(reader, lines[-1:])
    assert [each.finished for each in reader.gathered()] == [True]


def test_a_file_that_is_read_again_or_copied_counts_once():
    reader, lines = CodexReader(), rollout(*TURN)
    feed(reader, lines + lines)
    feed(reader, lines[:-2], Path("archived.jsonl"))
    assert [each.session for each in reader.gathered()] == sessions(CodexReader, lines)


def test_wrong_types_raise_only_bad_session():
    read_damaged(CodexReader, rollout(*TURN, *OTHER_CALLS, event("task_complete", error="no")))


@pytest.mark.parametrize(
    ("code", "failed"), [("1", True), (-1.0, True), ("0", False), (None, False)]
)
def test_an_exit_code_may_be_written_as_text_or_with_a_point(code, failed):
    end = event("exec_command_end", call_id="a", exit_code=code)
    assert views(CodexReader, rollout(*ASK, CALL, end)).tool_calls[0].failed is failed


def script(call_id, command):
    code = f"text(await tools.exec_command({{cmd: {json.dumps(command)}}}))"
    return item("custom_tool_call", name="exec", call_id=call_id, input=code)


def script_output(call_id, state="completed"):
    blocks = [{"type": "input_text", "text": f"Script {state}\nWall time 0.5 seconds\nOutput:\n"}]
    return item("custom_tool_call_output", call_id=call_id, output=blocks)


def ran(command, exit_code):
    fields = {"id": f"exec-{command}", "command": ["sh", "-c", command], "exit_code": exit_code}
    return event("item_completed", item={"type": "CommandExecution"} | fields)


def test_a_script_and_the_commands_that_it_ran_are_one_call():
    lines = [
        *(script("a", "make"), script_output("a")),
        *(script("b", "ls"), ran("make", 2), ran("ls", 0), script_output("b")),
        *(script("c", "cat"), ran("cat", 1), script_output("c")),
        *(script("d", "rm"), script_output("d", "failed")),
    ]
    calls = views(CodexReader, rollout(*ASK, *lines)).tool_calls
    assert [(call.id, call.failed) for call in calls] == [
        ("a", True),
        ("b", False),
        ("c", True),
        ("d", True),
    ]
    assert (calls[0].error, calls[0].duration_ms) == ("exit code 2", 500)


@pytest.mark.parametrize(("name", "failed"), [("apply_patch", True), ("read", False)])
def test_a_patch_that_does_not_fit_has_failed(name, failed):
    call = item("custom_tool_call", name=name, call_id="a", input="patch")
    lines = rollout(*ASK, call, output("apply_patch verification failed: no such line"))
    assert views(CodexReader, lines).tool_calls[0].failed is failed


def test_records_of_usage_count_once_and_need_no_token_count():
    def record(response_id, count):
        return "token_usage_record", {"response_id": response_id, "usage": {"input_tokens": count}}

    lines = [
        *(CALL, record("r1", 100), output("ok"), tokens(100, 100), record("r1", 100)),
        *(record("r2", 900), ("compacted", {}), SHOWN, WRITTEN, record("r3", 200)),
    ]
    calls = views(CodexReader, rollout(*ASK, *lines)).model_calls
    assert [(c.text, c.input_tokens) for c in calls] == [(None, 100), (None, 900), ("Done.", 200)]
