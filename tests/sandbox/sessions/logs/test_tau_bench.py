import json

from sandbox.sessions.logs.tau_bench import TauBenchReader
from tests.sandbox.sessions.logs.test_chat import ASK, DONE, OPENAI
from tests.support.log_reading import read_damaged, said, sessions, views

RUN = {"task_id": 0, "trial": 1, "reward": 0.0, "info": {}, "traj": OPENAI}


def action(name, **arguments):
    written = json.dumps({"name": name, "arguments": arguments})
    return {"role": "assistant", "content": f"Thought:\nHm.\nAction:\n{written}"}


def test_its_fixed_phrase_flags_a_failure():
    calls = views(TauBenchReader, [RUN]).tool_calls
    assert [(c.failed, c.unrecorded) for c in calls] == [(False, ()), (True, ()), (False, ())]


def test_the_same_task_and_trial_of_two_models_are_two_sessions():
    one, other = sessions(TauBenchReader, [RUN, RUN | {"traj": [ASK, DONE]}])
    assert one.attributes == other.attributes == {"task_id": 0, "trial": 1, "reward": 0.0}
    assert one.session_id != other.session_id


def test_a_crashed_run_lacks_what_it_could_have_held():
    found = views(TauBenchReader, [RUN | {"traj": [], "info": {"error": "timed out"}}])
    assert (found.outcome, found.unrecorded) == (
        "failed",
        ("messages", "model_calls", "tool_calls"),
    )


def test_actions_that_are_written_as_text_are_calls():
    output = {"role": "user", "content": "API output: Unknown action look"}
    traj = [ASK, action("look", n=1), output, action("respond", content="Sorry.")]
    found = views(TauBenchReader, [RUN | {"traj": traj}])
    assert [(c.name, c.arguments, c.failed) for c in found.tool_calls] == [("look", {"n": 1}, True)]
    assert said(found) == [("user", "Refund A1"), ("assistant", "Sorry.")]


def test_wrong_types_raise_only_bad_session():
    read_damaged(TauBenchReader, [RUN])
