import io
import json

import pytest

from sandbox.sessions.files.packed import zipfile
from sandbox.sessions.files.reading import read_sessions
from sandbox.sessions.logs.inspect_log import InspectReader
from sandbox.sessions.parse import BadSession
from tests.support.log_reading import read_damaged, said, sessions, views

USAGE = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
ASK = {"id": "u", "role": "user", "source": "input", "content": "Think first. Where is A1?"}


def reply(name, text="", **calls):
    listed = [{"id": key, "function": key, "arguments": value} for key, value in calls.items()]
    return {"id": name, "role": "assistant", "content": text, "tool_calls": listed}


def model(message, usage=USAGE, **fields):
    output = {"choices": [{"message": message, "stop_reason": "stop"}], "usage": usage}
    return {"event": "model", "model": "m", "input": [], "output": output} | fields


def tool(name, result="", **fields):
    return {"event": "tool", "id": name, "function": name, "result": result} | fields


def span(name, kind, parent=None):
    return {"event": "span_begin", "id": name, "name": name, "type": kind, "parent_id": parent}


def log(messages, events, **fields):
    sample = {"id": 7, "epoch": 2, "input": "Where is A1?", "messages": messages, "events": events}
    run = {"task": "desk", "model": "m", "eval_id": "e"}
    return {"version": 2, "eval": run, "samples": [sample | fields]}


def archive(value, method=zipfile.ZIP_ZSTANDARD):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as packed:
        packed.writestr(
            zipfile.ZipInfo("header.json"), json.dumps(value | {"samples": None}), method
        )
        for each in value["samples"]:
            packed.writestr(
                zipfile.ZipInfo(f"samples/{each['id']}_epoch_2.json"), json.dumps(each), method
            )
    return data.getvalue()


LOOK, DONE = reply("1", look={"q": "attachment://h"}, mail={}), reply("2", "On its way.")
LOG = log(
    [ASK, LOOK, DONE],
    [
        model(LOOK),
        tool("look", "found"),
        tool("mail", error={"type": "timeout", "message": "too slow"}),
        model(DONE),
        span("judge", "scorers"),
        model(reply("3", "GRADE: C"), span_id="judge"),
    ],
    attachments={"h": "A1"},
    scores={"match": {"value": "C"}},
    metadata={"level": 1},
)


def test_a_sample_is_a_session_without_its_scorers_calls():
    found = views(InspectReader, [LOG])
    assert [(c.name, c.arguments, c.error, c.unrecorded) for c in found.tool_calls] == [
        ("look", {"q": "A1"}, None, ()),
        ("mail", {}, "too slow", ()),
    ]
    assert said(found) == [("user", "Where is A1?"), ("assistant", "On its way.")]
    assert found.input_tokens == 20


def test_scores_task_and_trial_are_attributes():
    [session] = sessions(InspectReader, [LOG])
    expected = {"task": "desk", "sample_id": 7, "trial": 2, "scores": {"match": "C"}, "level": 1}
    assert session.attributes.items() >= expected.items()


def test_each_epoch_and_each_run_has_an_id_of_its_own():
    logs = [
        log([], []),
        log([], [], epoch=3),
        log([], []) | {"eval": {"task": "desk", "model": "n"}},
    ]
    assert len({each.session_id for each in sessions(InspectReader, logs)}) == 3


@pytest.mark.parametrize("method", [zipfile.ZIP_ZSTANDARD, zipfile.ZIP_DEFLATED])
def test_an_archive_gives_what_the_json_gives(tmp_path, method):
    (tmp_path / "a.eval").write_bytes(archive(LOG, method))
    assert list(read_sessions([tmp_path])) == sessions(InspectReader, [LOG])


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        (
            {"input_tokens_cache_read": 5, "input_tokens_cache_write": 3, "total_tokens": 19},
            (18, 1),
        ),
        ({"input_tokens_cache_read": 5}, (10, 1)),
        ({"reasoning_tokens": 4, "total_tokens": 15}, (10, 5)),
        ({"reasoning_tokens": 1}, (10, 1)),
    ],
)
def test_the_total_tells_what_the_counts_include(counts, expected):
    found = views(InspectReader, [log([ASK, DONE], [model(DONE, USAGE | counts)])])
    assert (found.input_tokens, found.output_tokens) == expected


@pytest.mark.parametrize("text", ["Friday", "Answer: Friday"])
def test_a_submitted_answer_is_the_final_reply_and_no_further_call(text):
    nudge = {
        "role": "user",
        "content": "\nPlease proceed to the next step using your best judgement.",
    }
    events = [model(DONE), model(reply("3", submit={"answer": "Friday"})), tool("submit", "Friday")]
    found = views(InspectReader, [log([ASK, DONE, nudge, reply("edited", text)], events)])
    assert (found.final_reply, len(found.model_calls)) == (text, 2)
    assert [role for role, _ in said(found)] == ["user", "assistant", "assistant"]


def test_a_hand_off_is_one_call_and_its_retelling_is_no_message():
    hand = reply("1", transfer={})
    retold = [reply("r", "[clerk] look()"), {"role": "user", "content": "found"}]
    events = [model(hand), span("transfer", "tool"), tool("transfer", agent="clerk")]
    events += [span("clerk", "agent", "transfer"), model(reply("s", look={}), span_id="clerk")]
    events += [tool("look", "found", span_id="clerk"), model(DONE)]
    found = views(InspectReader, [log([ASK, hand, *retold, DONE], events)])
    assert [(c.agent_id, c.name) for c in found.tool_calls] == [
        ("desk", "transfer"),
        ("clerk", "look"),
    ]
    assert said(found) == [("user", "Where is A1?"), ("assistant", "On its way.")]
    assert found.input_tokens == 30


def test_the_tools_of_a_bridged_agent_are_answered_in_the_next_request():
    asks, answer = reply("1", look={}), {"role": "tool", "tool_call_id": "look", "content": "found"}
    found = views(InspectReader, [log([ASK, DONE], [model(asks), model(DONE, input=[answer])])])
    assert [(c.name, c.output) for c in found.tool_calls] == [("look", "found")]


@pytest.mark.parametrize("events", [[], [model(DONE)], [tool("look")], [tool("look"), model(DONE)]])
def test_a_call_without_a_models_event_counts_once(events):
    found = views(InspectReader, [log([ASK, reply("1", look={}), DONE], events)])
    assert [call.name for call in found.tool_calls] == ["look"]


def test_an_older_logs_scorer_is_a_step():
    step = {"event": "step", "action": "begin", "type": "scorer", "name": "judge"}
    found = views(InspectReader, [log([ASK, DONE], [model(DONE), step, model(reply("3", "C"))])])
    assert len(found.model_calls) == 1


def test_a_sample_that_crashed_with_nothing_logged_is_not_taken_as_idle():
    found = views(InspectReader, [log([], [], error={"message": "no sandbox"})])
    assert (found.outcome, found.unrecorded) == (
        "failed",
        ("messages", "model_calls", "tool_calls"),
    )


def test_a_text_that_is_referred_to_past_all_bounds_is_refused():
    asks = {"role": "user", "content": [{"type": "text", "text": "attachment://h"}] * 2000}
    with pytest.raises(BadSession, match="larger than the limit"):
        sessions(InspectReader, [log([asks], [], attachments={"h": "x" * 100_000})])


def test_a_log_without_samples_is_refused():
    with pytest.raises(BadSession, match="has no samples"):
        sessions(InspectReader, [LOG | {"samples": None}])


def test_wrong_types_raise_only_bad_session():
    read_damaged(InspectReader, [LOG])
