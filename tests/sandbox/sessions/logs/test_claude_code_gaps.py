"""What Claude Code keeps in other files, states as totals, copies or leaves out."""

import pytest

from sandbox.sessions.files.reading import read_sessions
from sandbox.sessions.logs.claude_code import ClaudeCodeReader
from sandbox.sessions.model import Session
from sandbox.sessions.views.views import Views
from tests.support.claude_code_lines import line, model, printed, result, text, use, user
from tests.support.log_reading import LOG, feed, read_damaged, said, sessions, views
from tests.support.log_writers import json_lines

EVERYTHING = ("messages", "model_calls", "tool_calls")


def answer(second, words, **more):
    reply = model(second, f"m{second}{words}", text(words), 5, **more)
    reply["message"]["stop_reason"] = "end_turn"
    return reply


def call(second, call_id, name, **arguments):
    return model(second, f"m{call_id}", use(call_id) | {"name": name, "input": arguments}, 5)


def by_model(calls):
    counts = {"inputTokens": 4 * calls, "cacheReadInputTokens": 96 * calls}
    return {"m": counts | {"outputTokens": 5 * calls}}


def cost_state(calls):
    return {"type": "cost-state", "sessionId": "s", "modelUsage": by_model(calls)}


def ending(calls, added=None, **more):
    fields = {"type": "result", "subtype": "success", "session_id": "s"}
    if added is not None:
        fields["model_usage_since_last_result"] = by_model(added)
    return fields | {"modelUsage": by_model(calls)} | more


def read(*lines):
    return views(ClaudeCodeReader, list(lines))


def folder(root, files):
    for name, lines in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(lines if isinstance(lines, bytes) else json_lines(lines))
    return list(read_sessions([root]))


TURN = [user(0, "Fix it"), answer(1, "Fixed.")]
INIT = {"type": "system", "subtype": "init", "session_id": "s"}
BOUNDARY = line(40, "system", None, subtype="compact_boundary")
COMPACT = [user(38, "<command-name>/compact</command-name>"), BOUNDARY]
OWN = {"isSidechain": True, "agentId": "model-calls"}
CALL = {"type": "model_call", "source": "compact"}
SENT = line(38, "attachment", None, attachment=CALL | {"sent": {"model": "small"}}, **OWN)
CAME = CALL | {"came": {"usage": {"input_tokens": 700, "output_tokens": 40}}}
RECORD = [SENT, line(39, "attachment", None, attachment=CAME, parentUuid=SENT["uuid"], **OWN)]
SCOUT = [
    each | {"isSidechain": True, "agentId": "scout"}
    for each in (user(2, "Look"), call(3, "g", "Grep"), user(4, result("g")), answer(5, "Here."))
]
PROGRESS = [
    line(2, "progress", None, data={"agentId": "scout", "message": each}, parentToolUseID="t")
    for each in SCOUT[:-1]
]


def delegating(*between, answered=None, **details):
    back = user(6, answered or result("t"), toolUseResult=details)
    return [TURN[0], call(1, "t", "Agent", prompt="Look"), *between, back, answer(7, "Found.")]


def test_a_projects_folder_is_read_with_the_files_beside_its_logs(tmp_path):
    request = {"type": "api-request-blob", "sessionId": "s", "message": {"content": "Fix it"}}
    [session] = folder(
        tmp_path,
        {
            "s.jsonl": [request, *delegating(agentId="scout"), *COMPACT],
            "s/subagents/agent-scout.jsonl": SCOUT,
            "s/subagents/agent-scout.meta.json": [{"agentType": "Explore"}],
            "s/subagents/model-calls/calls.jsonl.record": RECORD,
            "s/subagents/workflows/w/journal.jsonl": [{"type": "started", "key": "k"}],
            "s/tool-results/big.json": [[text("A long output")]],
        },
    )
    found = Views(session)
    assert [call.model for call in found.model_calls] == ["m", "m", "m", "m", "small"]
    assert (found.input_tokens, found.final_reply, found.unrecorded) == (1100, "Found.", ())


def test_a_sub_agent_of_which_only_the_description_is_there_is_missing(tmp_path):
    described = {"s/subagents/agent-scout.meta.json": [{"agentType": "Explore"}]}
    [session] = folder(tmp_path, {"s.jsonl": TURN} | described)
    assert session.unrecorded == EVERYTHING


def test_a_compaction_without_its_usage_leaves_the_model_calls_unrecorded():
    found = read(*TURN, *COMPACT)
    assert (found.unrecorded, found.input_tokens) == (("model_calls",), None)


def test_an_older_releases_compaction_is_a_model_call_and_no_message():
    summary = answer(39, "So far", isSidechain=True, agentId="acompact-1")
    found = read(*TURN, summary, *COMPACT)
    assert (found.input_tokens, found.unrecorded, len(found.messages)) == (200, (), 2)


def test_an_advisor_is_a_call_of_its_own_model_once_for_all_lines_of_the_message():
    advice = {"type": "advisor_message", "model": "wise", "input_tokens": 900, "output_tokens": 60}
    lines = [model(1, "m1", text(words), 5) for words in ("One", "Two")]
    for each in lines:
        each["message"]["usage"]["iterations"] = [{"type": "message", "input_tokens": 4}, advice]
    calls = read(TURN[0], *lines).model_calls
    assert [(c.model, c.input_tokens) for c in calls] == [("wise", 900), ("m", 100)]


@pytest.mark.parametrize(
    ("lines", "unrecorded"),
    [
        (delegating(agentId="scout"), EVERYTHING),
        (delegating(), EVERYTHING),
        (delegating()[:2], EVERYTHING),
        (delegating(agentId="scout", totalToolUseCount=0), ("messages", "model_calls")),
        (delegating(*PROGRESS, agentId="scout"), ("messages", "model_calls")),
        (delegating(*PROGRESS, agentId="scout", totalToolUseCount=2), EVERYTHING),
        (delegating(*PROGRESS, agentId="scout", isAsync=True), EVERYTHING),
        (delegating(*SCOUT), ()),
        (delegating(answered=result("t", is_error=True, content="Agent type 'x' not found")), ()),
    ],
)
def test_a_session_lacks_what_is_not_shown_of_its_sub_agents(lines, unrecorded):
    [session] = sessions(ClaudeCodeReader, lines)
    assert session.unrecorded == unrecorded
    assert all("whole folder" in session.how_to_record[fact] for fact in unrecorded)


@pytest.mark.parametrize("file", [[], SCOUT])
def test_a_sub_agent_in_progress_lines_counts_once(file):
    found = read(*delegating(*PROGRESS, agentId="scout"), *file)
    assert [(c.name, c.agent_id) for c in found.tool_calls][1:] == [("Grep", "scout")]
    assert (found.final_reply, found.input_tokens) == ("Found.", 400 if file else None)


@pytest.mark.parametrize(
    ("lines", "tokens", "unrecorded"),
    [
        ([cost_state(1)], 100, ()),
        ([cost_state(3)], 300, ("model_calls",)),
        ([cost_state(0)], 100, ()),
        ([cost_state(1), user(2, "More"), answer(3, "Done.")], 200, ()),
    ],
)
def test_a_logs_totals_count_if_they_are_its_last_and_cover_its_calls(lines, tokens, unrecorded):
    found = read(*TURN, *lines)
    assert (found.input_tokens, found.unrecorded) == (tokens, unrecorded)


def run(words, end):
    return [INIT, printed(user(0, "Go")), printed(model(0, words, text(words))), end]


@pytest.mark.parametrize(
    "ends", [(ending(1), ending(2)), (ending(1, 1), ending(2, 1)), (ending(1), ending(1, uuid="e"))]
)
def test_printed_totals_are_added_up_whether_or_not_they_go_on_counting(ends):
    found = read(*run("One", ends[0]), *run("Two", ends[1]))
    assert (found.input_tokens, found.output_tokens, found.unrecorded) == (200, 10, ())


def test_printed_totals_above_the_calls_show_that_some_were_left_out():
    found = read(*run("One", ending(2)))
    assert (found.input_tokens, found.unrecorded) == (200, ("model_calls",))


def test_output_that_breaks_off_after_a_result_has_no_output_total():
    assert read(*run("One", ending(1)), *run("Two", INIT)).output_tokens is None


def test_the_output_of_a_resumed_run_alone_is_not_the_whole_session():
    found = read(*run("Two", ending(2, 1)))
    assert (found.unrecorded, found.input_tokens, found.final_reply) == (EVERYTHING, None, "Two")


def test_runs_that_are_given_out_of_order_have_no_known_final_reply():
    assert read(*run("Two", ending(2, 1)), *run("One", ending(1, 1))).lacks_final_reply


@pytest.mark.parametrize("work", [[printed(call(0, "a", "Bash"))], []])
def test_a_printed_turn_without_text_has_no_final_reply(work):
    failed = ending(1 + len(work), subtype="error_max_turns", is_error=True)
    found = read(INIT, printed(answer(0, "Hello.")), ending(1), *work, failed)
    assert (found.final_reply, found.lacks_final_reply) == (None, False)
    assert found.unrecorded == ("messages",)


def test_a_log_and_its_printed_output_are_the_log_with_the_outcome():
    found = read(INIT, printed(TURN[1]), ending(1), *TURN)
    assert (found.duration_ms, found.outcome, found.unrecorded) == (1000, "success", ())


def test_a_command_that_fails_in_the_background_fails_its_call():
    report = "<tool-use-id>a</tool-use-id><status>failed</status><summary>exit code 4</summary>"
    notified = user(3, f"<task-notification>{report}</task-notification>")
    found = read(TURN[0], call(1, "a", "Bash"), user(2, result("a")), notified)
    assert [call.error for call in found.tool_calls] == ["exit code 4"]


LATER = [user(30, "And now?"), answer(31, "Nothing.")]
QUEUED = {"type": "queue-operation", "sessionId": "s", "timestamp": LATER[0]["timestamp"]}


@pytest.mark.parametrize(
    "copy",
    [
        [TURN[0], TURN[1] | {"requestSessionId": "old"}],
        [each | {"forkedFrom": {"sessionId": "old"}} for each in TURN],
        [QUEUED, *TURN],
    ],
)
def test_a_fork_leaves_out_the_turns_that_it_copied_and_their_totals(copy):
    found = read(*copy, *LATER, cost_state(2))
    assert said(found) == [("user", "And now?"), ("assistant", "Nothing.")]
    assert (found.input_tokens, found.unrecorded) == (100, ())


@pytest.mark.parametrize("order", [1, -1])
def test_turns_that_are_copied_without_a_mark_count_in_the_older_session(order):
    reader, found = ClaudeCodeReader(), {}
    for lines in [TURN, [each | {"sessionId": "new"} for each in TURN + LATER]][::order]:
        feed(reader, lines, LOG.with_stem(lines[0]["sessionId"]))
        found |= {each.session.session_id: Views(each.session) for each in reader.gathered()}
    assert (found["s"].input_tokens, found["new"].input_tokens) == (100, 100)
    assert (found["s"].final_reply, found["new"].final_reply) == ("Fixed.", "Nothing.")


@pytest.mark.parametrize(("place", "lacks_reply"), [(0, False), (2, False), (3, True), (4, True)])
def test_a_line_that_cannot_be_read_could_have_held_anything(tmp_path, place, lacks_reply):
    lines = TURN + LATER
    damaged = json_lines(lines[:place]) + b'{"type": "assis\n' + json_lines(lines[place:])
    [session] = [each for each in folder(tmp_path, {"s.jsonl": damaged}) if type(each) is Session]
    found = Views(session)
    assert (found.unrecorded, found.input_tokens, found.active_ms) == (EVERYTHING, None, None)
    assert found.lacks_final_reply is lacks_reply


def test_a_sub_agents_lost_line_leaves_the_final_reply():
    reader = ClaudeCodeReader()
    feed(reader, delegating(agentId="scout") + SCOUT)
    reader.lost_a_value(LOG)
    [found] = [Views(each.session) for each in reader.gathered()]
    assert (found.unrecorded, found.final_reply) == (EVERYTHING, "Found.")


def test_a_file_that_was_mended_lacks_nothing():
    reader = ClaudeCodeReader()
    feed(reader, TURN)
    reader.lost_a_value(LOG)
    list(reader.gathered())
    reader.restart(LOG)
    feed(reader, TURN)
    assert [each.session.unrecorded for each in reader.gathered()] == [()]


HURRY = line(5, "attachment", None, attachment={"type": "queued_command", "prompt": "Hurry"})


@pytest.mark.parametrize(
    ("lines", "seconds"),
    [
        ([TURN[1], *LATER], 2),
        ([TURN[1], user(30, [{"type": "image"}]), LATER[1]], 2),
        ([TURN[1], *COMPACT, *RECORD], 1),
        ([TURN[1], user(20, "Done", origin={"kind": "task-notification"}), answer(22, "Ok")], 3),
        ([call(1, "a", "AskUserQuestion"), user(20, result("a")), answer(22, "Ok")], 3),
        ([call(1, "a", "Bash"), HURRY, user(20, result("a")), answer(22, "Ok")], 22),
        ([call(1, "a", "Bash"), user(9, "[Request interrupted by user]"), *LATER], 10),
        ([model(1, "m", {"type": "thinking"}), model(8, "m", text("Ok"))], 8),
    ],
)
def test_the_active_time_is_all_the_work_and_none_of_the_waiting(lines, seconds):
    assert read(TURN[0], *lines).active_ms == seconds * 1000


def test_wrong_types_raise_only_bad_session():
    lines = [QUEUED, *delegating(*PROGRESS, agentId="scout"), HURRY, *RECORD, cost_state(3)]
    read_damaged(ClaudeCodeReader, lines)
    read_damaged(ClaudeCodeReader, run("One", ending(2, 1)))
