from pathlib import Path

import pytest

from sandbox.sessions.logs.claude_code import ClaudeCodeReader
from sandbox.sessions.parse import BadSession
from sandbox.sessions.views.views import Views
from tests.support.claude_code_lines import line, model, printed, result, text, use, user
from tests.support.log_reading import feed, read_damaged, said, sessions, views

MAIN = [
    {"type": "file-history-snapshot", "snapshot": {}},
    user(0, "Fix it"),
    model(1, "m1", text("Trying.")),
    model(2, "m1", use("a")),
    user(3, result("a", is_error=True), toolUseResult={"stdout": "x" * 500, "interrupted": False}),
    model(4, "m1", use("b"), 30),
    user(9, result("b")),
    model(10, "m2", text("Fixed."), 5),
]
SIDE = [
    user(5, "Look around", isSidechain=True, agentId="scout"),
    user(6, "Look further", isSidechain=True, agentId="scout"),
    model(20, "m3", text("Nothing."), isSidechain=True, agentId="scout"),
]


def test_the_lines_of_a_message_are_one_call_with_the_last_counts():
    found = views(ClaudeCodeReader, MAIN)
    assert [(c.text, c.input_tokens, c.output_tokens) for c in found.model_calls] == [
        ("Trying.", 100, 30),
        ("Fixed.", 100, 5),
    ]
    assert [(c.error, c.duration_ms) for c in found.tool_calls] == [("out", 1000), (None, 5000)]
    assert (found.duration_ms, found.outcome) == (10_000, None)
    assert found.model_calls[0].duration_ms is None
    assert found.attributes == {"release": "2.0.1"}


def test_a_tools_output_is_not_kept_twice():
    assert b"xxx" not in sessions(ClaudeCodeReader, MAIN)[0].to_json()


@pytest.mark.parametrize(
    "extra",
    [
        user(11, "Expanded prompt", isMeta=True),
        user(11, "So far", isCompactSummary=True),
        user(11, "<command-name>/model</command-name>\n <command-args></command-args>"),
        user(11, "<local-command-stdout>Set</local-command-stdout>"),
        user(11, "Agent done", origin={"kind": "task-notification"}),
        user(11, [text("[Request interrupted by user]")]),
        model(11, "x", text("No response requested."), name="<synthetic>"),
        model(11, "x", text("API Error: 529"), name="<synthetic>", isApiErrorMessage=True),
        {"type": "a-kind-of-the-future", "sessionId": "s"},
    ],
)
def test_what_the_program_wrote_is_nobodys_message(extra):
    found, plain = views(ClaudeCodeReader, [*MAIN, extra]), views(ClaudeCodeReader, MAIN)
    assert (found.messages, found.model_calls) == (plain.messages, plain.model_calls)


def test_the_users_words_are_kept_beside_injected_ones():
    queued = {"type": "queued_command", "prompt": "Hurry", "commandMode": "prompt"}
    lines = [
        user(0, [text("<ide_opened_file>a.py</ide_opened_file>"), text("<b>Why?</b>")]),
        user(1, "<system-reminder>Plan</system-reminder>\nGo"),
        line(2, "attachment", None, attachment=queued),
    ]
    assert [words for _, words in said(views(ClaudeCodeReader, lines))] == [
        "<b>Why?</b>",
        "Go",
        "Hurry",
    ]


def test_an_interruption_is_the_outcome_until_the_work_goes_on():
    stopped = [*MAIN, user(11, "[Request interrupted by user for tool use]")]
    assert views(ClaudeCodeReader, stopped).outcome == "interrupted"
    assert views(ClaudeCodeReader, [*stopped, user(12, "Go on")]).outcome is None


def test_a_side_chain_in_another_file_is_a_sub_agent_whichever_is_read_first():
    reader = ClaudeCodeReader()
    feed(reader, SIDE, Path("agent-scout.jsonl"))
    feed(reader, MAIN)
    [gathered] = reader.gathered()
    assert [gathered.session] == sessions(ClaudeCodeReader, MAIN + SIDE)
    found = Views(gathered.session)
    assert [c.agent_id for c in found.model_calls] == ["claude-code", "claude-code", "scout"]
    assert [words for role, words in said(found) if role == "user"] == ["Fix it"]
    assert found.final_reply == "Fixed."


def test_side_chains_without_names_are_told_apart_by_their_parents():
    one, two = (user(5, task, isSidechain=True) for task in ("One", "Two"))
    answers = [
        model(6, u["uuid"], text("Ok"), isSidechain=True, parentUuid=u["uuid"]) for u in (two, one)
    ]
    found = views(ClaudeCodeReader, [*MAIN, one, two, *answers])
    assert {c.agent_id for c in found.model_calls} == {"claude-code", "sidechain-1", "sidechain-2"}


def test_repeated_lines_count_once():
    copied = [each | {"isSidechain": True, "agentId": "fork"} for each in MAIN]
    assert sessions(ClaudeCodeReader, MAIN + MAIN + copied) == sessions(ClaudeCodeReader, MAIN)


def test_a_session_is_unfinished_while_a_turn_is_under_way():
    reader, states = ClaudeCodeReader(), []
    for lines in (MAIN[:2], MAIN[2:4], MAIN[4:7], MAIN[7:], MAIN):
        feed(reader, lines)
        states += [each.finished for each in reader.gathered()]
    assert states == [False, False, False, True]


def test_a_log_without_a_conversation_is_left_out_with_a_note():
    reader = ClaudeCodeReader()
    feed(reader, [user(0, "<command-name>/exit</command-name>")])
    assert list(reader.gathered()) == [] and len(list(reader.notes())) == 1


STREAM = [
    {"type": "system", "subtype": "init", "session_id": "s"},
    printed(model(0, "m1", use("a"))),
    printed(model(0, "m2", text("Inner")), "a"),
    printed(user(0, result("a"))),
    printed(model(0, "m3", text("Outer"))),
    {"type": "result", "subtype": "error_max_turns", "session_id": "s", "is_error": True},
]


def test_printed_output_has_an_outcome_but_no_times_and_no_output_counts():
    found = views(ClaudeCodeReader, STREAM)
    assert said(found) == [("assistant", "Inner"), ("assistant", "Outer")]
    assert (found.outcome, found.duration_ms) == ("error_max_turns", None)
    assert (found.input_tokens, found.output_tokens) == (300, None)


def test_wrong_types_raise_only_bad_session():
    read_damaged(ClaudeCodeReader, MAIN + SIDE + STREAM)


@pytest.mark.parametrize(
    ("count", "stop_reason", "expected"), [(2, None, None), (90, None, 90), (2, "end_turn", 2)]
)
@pytest.mark.parametrize("block", [text("word " * 80), use("a") | {"input": {"a": "word " * 80}}])
def test_a_count_from_the_start_of_the_stream_is_unknown(block, count, stop_reason, expected):
    reply = model(1, "m1", block, count)
    reply["message"]["stop_reason"] = stop_reason
    (call,) = views(ClaudeCodeReader, [user(0, "Write"), reply]).model_calls
    assert (call.input_tokens, call.output_tokens) == (100, expected)


def test_a_command_that_prompts_the_model_is_the_users_message():
    name, shown = "<command-name>/mend</command-name>", "<command-message>mend</command-message>"
    lines = [
        user(0, f"{name}\n{shown}\n<command-args>run locally</command-args>"),
        user(1, f"{shown}\n{name}\n<command-args>the <b> tag</command-args>"),
        user(1, "The command's own long prompt", isMeta=True),
        user(2, f"{shown}\n{name}"),
    ]
    assert said(views(ClaudeCodeReader, lines)) == [
        ("user", "/mend the <b> tag"),
        ("user", "/mend"),
    ]


def test_a_tools_recorded_duration_is_believed():
    lines = [model(1, "m1", use("a")), user(9, result("a"), toolUseResult={"durationMs": 54})]
    assert views(ClaudeCodeReader, lines).tool_calls[0].duration_ms == 54


def test_a_sub_agents_file_alone_is_never_the_session():
    reader = ClaudeCodeReader()
    feed(reader, SIDE)
    assert list(reader.gathered()) == []
    assert "only sub-agents" in "".join(reader.notes())
    feed(reader, MAIN, Path("other.jsonl"))
    assert (len(list(reader.gathered())), list(reader.notes())) == (1, [])


def test_a_message_under_an_unknown_type_is_refused_and_not_passed_over():
    with pytest.raises(BadSession, match=r"type must be .* not 'Assistant'"):
        sessions(ClaudeCodeReader, [*MAIN[:-1], MAIN[-1] | {"type": "Assistant"}])
