"""Failures that Codex shows only in text, its compactions, its sub-agents and its waits."""

import json

import pytest

from sandbox.sessions.logs.codex import CodexReader
from sandbox.sessions.logs.codex_outputs import shown_by
from sandbox.sessions.views.views import Views
from tests.support.codex_lines import event, item, message, output, rollout, tokens
from tests.support.log_reading import LOG, feed, read_damaged, said, views

EVERYTHING = ("messages", "model_calls", "tool_calls")
START, ASK, END = event("task_started"), message("user", "Fix it"), event("task_complete")
DONE = message("assistant", "Done.")
SETTINGS = event("thread_settings_applied")


def call(name, answer, call_id="a", **arguments):
    asked = item("function_call", name=name, call_id=call_id, arguments=json.dumps(arguments))
    return [asked, item("function_call_output", call_id=call_id, output=answer)]


def process(state):
    return f"Chunk ID: 1f\nWall time: 0.5 seconds\nProcess {state}\nOutput:\n"


def read(*lines):
    return views(CodexReader, rollout(START, ASK, *lines))


SCRIPT_DONE = "Script completed\nWall time 0.1 seconds\nOutput:\n"


@pytest.mark.parametrize(
    ("name", "text", "failed"),
    [
        ("exec_command", "Command: cat <<E\nOutput:\nE\n" + process("exited with code 2"), True),
        ("exec_command", process("exited with code 0") + process("exited with code 1"), False),
        ("shell", "command timed out after 500 milliseconds", True),
        ("shell", "exec command rejected by user", True),
        ("shell", "something new", None),
        ("deploy", "unsupported call: deploy", True),
        ("find", "failed to parse function arguments: missing field `q`", True),
        ("find", "Wall time: 0.1 seconds\nOutput:\nNo such page", None),
        ("update_plan", "Plan updated", False),
        ("view_image", "unable to locate image at `a.png`", True),
        ("spawn_agent", '{"agent_id": "c"}', False),
        ("spawn_agent", "Too many agents", None),
        ("exec", SCRIPT_DONE + '{"wall_time_seconds":1.2e-5,"exit_code":3}', True),
    ],
)
def test_an_output_shows_failure_or_success_or_else_leaves_it_unrecorded(name, text, failed):
    assert shown_by(name, text).failed is failed
    [found] = read(*call(name, text)).tool_calls
    assert (found.failed, "failed" in found.unrecorded) == (bool(failed), failed is None)


def test_an_event_tells_what_the_output_does_not():
    ended = event("mcp_tool_call_end", call_id="a", result={"Ok": {"content": []}})
    assert read(*call("find", "A page"), ended).tool_calls[0].unrecorded == ()


def test_a_script_that_hides_how_its_command_ended_lacks_failed():
    script = item("custom_tool_call", name="exec", call_id="a", input="tools.exec_command({})")
    assert read(script, output(SCRIPT_DONE)).tool_calls[0].unrecorded == ("failed",)


@pytest.mark.parametrize("events", [[], [event("exec_command_end", call_id="a", exit_code=2)]])
def test_a_command_that_is_polled_fails_once(events):
    started = call("exec_command", process("running with session ID 7"))
    poll = call("write_stdin", process("exited with code 2"), "b", session_id=7)
    calls = read(*started, *events, *poll).tool_calls
    assert [(c.failed, c.unrecorded) for c in calls] == [(True, ()), (False, ())]


def test_a_compaction_is_a_model_call_whose_summary_is_no_message():
    summary = [
        message("assistant", "So far"),
        tokens(300),
        ("compacted", {"message": "A:\nSo far"}),
    ]
    found = read(DONE, tokens(100), END, START, *summary, END)
    assert said(found) == [("user", "Fix it"), ("assistant", "Done.")]
    assert (found.input_tokens, found.final_reply) == (300, "Done.")


def test_a_compaction_without_usage_makes_the_sum_unknown():
    found = read(DONE, tokens(100), ("compacted", {"message": ""}))
    assert ([c.input_tokens for c in found.model_calls], found.input_tokens) == ([100, None], None)


def test_a_call_whose_turn_was_broken_off_before_its_count_makes_the_sum_unknown():
    found = read(DONE, tokens(100), END, START, ASK, call("shell", "")[0], event("turn_aborted"))
    assert (len(found.model_calls), found.input_tokens, found.final_reply) == (2, None, None)


SPAWN = [*call("spawn_agent", '{"task_name": "/root/scout"}'), tokens(100)]
SPAWNED = event("item_completed", item={"kind": "started", "agent_thread_id": "c"})
CHILD = rollout(
    *(message("user", "Look"), *call("grep", "", "g"), tokens(50)),
    id="c",
    source={"subagent": {"thread_spawn": {"parent_thread_id": "t"}}},
)


@pytest.mark.parametrize("lines", [SPAWN, [SPAWNED]])
def test_a_session_lacks_what_a_missing_sub_agent_did(lines):
    found = read(*lines, DONE)
    assert (found.unrecorded, found.final_reply) == (EVERYTHING, "Done.")


def test_a_sub_agent_that_was_refused_is_not_missed():
    assert read(*call("spawn_agent", "Too many agents")).unrecorded == ()


def test_a_sub_agents_thread_joins_its_parent_when_that_is_read():
    reader = CodexReader()
    feed(reader, CHILD, LOG.with_stem("child"))
    assert [each.session.session_id for each in reader.gathered()] == ["c"]
    feed(reader, rollout(START, ASK, *SPAWN, SPAWNED, DONE, tokens(300), END))
    [joined] = reader.gathered()
    found = Views(joined.session)
    assert (joined.replaces, found.unrecorded, found.input_tokens) == (("c",), (), 350)
    assert {call.name for call in found.tool_calls} == {"spawn_agent", "grep"}
    assert said(found) == [("user", "Fix it"), ("assistant", "Done.")]


@pytest.mark.parametrize("place", [0, 3])
def test_a_line_that_cannot_be_read_could_have_held_anything(place):
    reader, lines = CodexReader(), rollout(START, ASK, DONE, END)
    feed(reader, lines[:place])
    reader.lost_a_value(LOG)
    feed(reader, lines[place:])
    assert [Views(each.session).unrecorded for each in reader.gathered()] == [EVERYTHING]


@pytest.mark.parametrize(
    ("lines", "seconds"),
    [
        ([SETTINGS, SETTINGS, START, ASK, DONE, END, SETTINGS, SETTINGS], 3),
        ([START, ASK, DONE, END, SETTINGS, SETTINGS, START, ASK, DONE, END], 6),
        ([START, ASK, DONE, END, SETTINGS, SETTINGS, START, DONE, END], 5),
        ([START, ASK, *call("request_user_input", "{}"), DONE, END], 4),
        ([START, ASK, *call("shell", ""), SETTINGS, ASK, DONE, END], 7),
    ],
)
def test_the_active_time_is_all_the_work_and_none_of_the_waiting(lines, seconds):
    assert views(CodexReader, rollout(*lines)).active_ms == seconds * 1000


def test_wrong_types_raise_only_bad_session():
    poll = call("write_stdin", process("exited with code 2"), "b", session_id=7)
    read_damaged(CodexReader, rollout(START, *SPAWN, SPAWNED, *poll, ("compacted", {})) + CHILD)


def test_the_calls_of_a_review_are_in_another_thread():
    assert read(event("entered_review_mode"), DONE).unrecorded == ("model_calls", "tool_calls")
