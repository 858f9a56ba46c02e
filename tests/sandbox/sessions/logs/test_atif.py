from pathlib import Path

import pytest

from sandbox.sessions.logs.atif import AtifReader
from sandbox.sessions.parse import BadSession
from sandbox.sessions.views.views import Views
from tests.support.log_reading import feed, read_damaged, said, sessions, views


def trajectory(*steps, **more):
    agent = {"name": "solver", "version": "1.2", "model_name": "m"}
    return {"schema_version": "ATIF-v1.7", "agent": agent, "steps": list(steps)} | more


def acting(call_ids, *results, **more):
    calls = [{"tool_call_id": each, "function_name": "run", "arguments": {}} for each in call_ids]
    step = {"source": "agent", "message": "", "tool_calls": calls}
    return step | {"observation": {"results": list(results)}} | more


def answer(text, **more):
    return {"source": "agent", "message": text, "metrics": {"prompt_tokens": 10}} | more


def delegating(**reference):
    return acting("a", {"source_call_id": "a", "subagent_trajectory_ref": [reference]})


ASK = {"source": "user", "message": "Fix it"}
PICTURE = {"type": "image", "source": {"media_type": "image/png", "path": "a.png"}}
METRICS = {"prompt_tokens": 90, "cached_tokens": 60, "prompt_token_ids": [31337]}
WHOLE = trajectory(
    {"source": "system", "message": "Be brief."},
    ASK | {"message": [{"type": "text", "text": "Fix it"}, PICTURE], "timestamp": "2026-05-10"},
    acting(
        "a",
        {"source_call_id": "a", "content": "no", "extra": {"tool_result_is_error": True}},
        metrics=METRICS,
        timestamp="2026-05-10T00:00:01Z",
    ),
    answer("Done.", model_name="n", timestamp="2026-05-10T00:00:03Z"),
    session_id="run",
    extra={"task": "t1"},
)
NESTED = trajectory(
    ASK,
    delegating(trajectory_id="inner"),
    answer("Outer"),
    subagent_trajectories=[trajectory(ASK, answer("Inner"), trajectory_id="inner")],
)


@pytest.mark.parametrize("version", ["ATIF-v1.0", "ATIF-v1.8"])
def test_steps_and_metrics(version):
    found = views(AtifReader, [WHOLE | {"schema_version": version}])
    assert said(found) == [("user", "Fix it"), ("assistant", "Done.")]
    assert [(c.model, c.text, c.input_tokens, c.cached_tokens) for c in found.model_calls] == [
        ("m", None, 90, 60),
        ("n", "Done.", 10, None),
    ]
    assert [(c.error, c.offset_ms, c.duration_ms) for c in found.tool_calls] == [("no", 1000, None)]
    assert (found.duration_ms, found.output_tokens, found.outcome) == (3000, None, None)
    assert found.attributes == {"release": "1.2", "task": "t1"}


def test_the_history_in_token_ids_is_not_kept():
    assert b"31337" not in sessions(AtifReader, [WHOLE])[0].to_json()


def test_copied_steps_and_steps_without_a_model_are_no_model_calls():
    steps = [answer("Old", is_copied_context=True), acting("a", llm_call_count=0)]
    found = views(AtifReader, [trajectory(*steps)])
    assert (found.model_calls, len(found.tool_calls)) == ((), 1)


def test_a_result_without_an_id_answers_a_call_only_if_it_is_clear_which():
    result = {"content": "out"}
    steps = [acting("a", result), acting("bc", result), acting("", result)]
    assert [c.output for c in views(AtifReader, [trajectory(*steps)]).tool_calls] == [
        "out",
        None,
        None,
    ]


def test_an_embedded_sub_agent_is_told_from_its_parent():
    assert [message[:3] for message in views(AtifReader, [NESTED]).messages] == [
        ("user", "Fix it", "solver"),
        ("assistant", "Inner", "solver/inner"),
        ("assistant", "Outer", "solver"),
    ]


def test_files_that_refer_to_each_other_are_one_session():
    reader = AtifReader()
    following = trajectory(ASK | {"is_copied_context": True}, answer("Outer"), session_id="next")
    feed(reader, [following], Path("run/next.json"))
    assert [each.session.session_id for each in reader.gathered()] == ["next"]
    steps = ASK, delegating(trajectory_path="inner.json")
    opening = trajectory(*steps, session_id="run", continued_trajectory_ref="next.json")
    feed(reader, [opening], Path("run/first.json"))
    assert "inner.json" in next(iter(reader.notes()))
    feed(reader, [trajectory(ASK, answer("Inner"))], Path("run/inner.json"))
    [joined] = reader.gathered()
    assert (joined.session.session_id, joined.replaces) == ("run", ("next",))
    assert [text for _, text in said(Views(joined.session))] == ["Fix it", "Inner", "Outer"]
    assert list(reader.notes()) == []


def test_a_file_that_refers_to_itself_or_is_read_twice_counts_once():
    steps = delegating(trajectory_path="log.jsonl"), answer("Done.")
    ring = trajectory(*steps, continued_trajectory_ref="log.jsonl")
    assert [c.input_tokens for c in views(AtifReader, [ring, ring]).model_calls] == [None, 10]


def test_a_bad_step_is_named():
    with pytest.raises(BadSession, match=r"steps\[1\]\.tool_calls must be an array"):
        sessions(AtifReader, [trajectory(ASK, answer("", tool_calls="ls"))])


def test_wrong_types_raise_only_bad_session():
    read_damaged(AtifReader, [WHOLE, NESTED, trajectory(delegating(trajectory_path="a.json"))])


def test_steps_marked_as_a_side_chain_are_a_sub_agents():
    mark = {"extra": {"is_sidechain": True, "agent_id": "scout"}}
    found = views(
        AtifReader, [trajectory(ASK, answer("Outer"), ASK | mark, answer("Inner", **mark))]
    )
    assert [message.agent_id for message in found.messages] == ["solver", "solver", "scout"]
    assert found.final_reply == "Outer"


@pytest.mark.parametrize(
    ("more", "unrecorded"),
    [
        ({}, ("failed",)),
        ({"extra": {"is_error": False}}, ()),
        ({"extra": {"tool_result_metadata": {}}}, ()),
        ({"content": '{"error": "gone"}'}, ()),
    ],
)
def test_a_result_without_a_flag_lacks_failed(more, unrecorded):
    step = acting("a", {"source_call_id": "a", "content": "No such file"} | more)
    assert views(AtifReader, [trajectory(step)]).tool_calls[0].unrecorded == unrecorded


def test_calls_that_share_one_observation_lack_their_outputs():
    calls = views(AtifReader, [trajectory(acting("ab", {"content": "out"}))]).tool_calls
    assert [(c.answered, c.unrecorded) for c in calls] == [(True, ("failed", "output"))] * 2


def test_codexs_outputs_show_its_exit_codes():
    step = acting("a", {"content": "Exit code: 2\nWall time: 1 seconds\nOutput:\n"})
    [call] = views(AtifReader, [trajectory(step, agent={"name": "codex"})]).tool_calls
    assert call.error == "exit code 2"


@pytest.mark.parametrize("reference", [{"trajectory_path": "gone.json"}, {"session_id": "gone"}])
def test_a_missing_sub_agent_could_have_done_anything(reference):
    found = views(AtifReader, [trajectory(ASK, delegating(**reference), answer("Done."))])
    assert found.unrecorded == ("messages", "model_calls", "tool_calls")
    assert found.final_reply == "Done."


def test_a_missing_continuation_has_the_final_reply():
    opening = trajectory(ASK, answer("So far"), continued_trajectory_ref="gone.json")
    assert views(AtifReader, [opening]).lacks_final_reply


@pytest.mark.parametrize(
    ("steps", "unrecorded"),
    [
        ([acting("a"), answer("Done.")], ()),
        ([answer("Done.")], ("model_calls",)),
        ([acting("a", llm_call_count=2), answer("Done.")], ("model_calls",)),
    ],
)
def test_the_stated_totals_stand_in_for_counts_that_steps_lack(steps, unrecorded):
    found = views(AtifReader, [trajectory(*steps, final_metrics={"total_prompt_tokens": 30})])
    assert (found.input_tokens, found.unrecorded) == (30, unrecorded)
