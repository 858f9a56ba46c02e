"""What the client takes as a session or an eval, and the plain values of its runs."""

import gzip
import itertools
import json
from dataclasses import dataclass
from datetime import timedelta

import pytest
from openai.types.chat import ChatCompletionMessage

import evalfleet
from authoring.verdicts.counts import standing
from evalfleet._bodies import body_of
from evalfleet._eval_files import chosen_evals
from evalfleet.v1.results_pb2 import Result, Run, RunStatus
from evalfleet.v1.sessions_pb2 import SubmitSessionResponse
from tests.client.outside.scripted_agent import chat
from tests.support.common import ROOT, an_eval, without_content, write_eval

RULES = ROOT / "tests/client/outside/refund_rules.toml"
YES, NO, HALF = Result(bool_value=True), Result(bool_value=False), Result(numeric_value=0.5)


def as_objects(messages):
    return [ChatCompletionMessage(**m) if m["role"] == "assistant" else m for m in messages]


def test_every_form_of_a_chat_gives_the_same_finding(sqlite_tenant, tmp_path):
    messages, path = chat(asks=False), tmp_path / "chat.json.gz"
    path.write_bytes(gzip.compress(json.dumps(messages).encode()))
    objects = as_objects(messages)
    for form in messages, objects, {"messages": objects}, path, str(path), path.read_bytes():
        [run] = sqlite_tenant.client.score(form, RULES).runs
        assert (run.passed, run.value) == (False, False)
        assert [(each.step, each.category) for each in run.findings] == [(5, "not_agreed")]
    assert not list(sqlite_tenant.client.list_sessions())


def test_submit_takes_facts_beside_messages_and_still_returns_the_messages(sqlite_tenant):
    client = sqlite_tenant.client
    client.deploy(chosen_evals(RULES)[1][0])
    facts = {"session_id": "c1", "agent": "shop", "environment": "ci", "attributes": {"plan": "a"}}
    receipt = client.submit(as_objects(chat(asks=True)), wait=True, **facts)
    [run] = receipt.runs
    assert type(receipt) is SubmitSessionResponse and type(run) is Run
    assert run.passed is True and run.value is True and not run.findings
    [stored] = client.list_sessions()
    assert (stored.session_id, stored.agent_id, stored.environment) == ("c1", "shop", "ci")
    assert stored.attributes == {"plan": "a"}


def test_score_runs_the_named_evals_or_else_all(sqlite_tenant):
    client = sqlite_tenant.client
    for key in "abc":
        client.deploy(an_eval(key))
    for evals, keys in (None, "abc"), ("b", "b"), ("c,a", "ca"), (["b", an_eval("d")], "bd"):
        assert [run.eval_key for run in client.score(chat(True), evals).runs] == list(keys)


def test_score_keeps_the_callers_deadline(sqlite_tenant):
    with pytest.raises(evalfleet.Error) as raised:
        sqlite_tenant.client.score(chat(True), an_eval(), timeout=0)
    assert raised.value.code.name == "DEADLINE_EXCEEDED"


def test_views_have_no_key_for_what_is_unrecorded(sqlite_tenant):
    client = sqlite_tenant.client
    client.submit(chat(True), session_id="whole")
    client.submit(without_content("bare"))
    assert client.views("whole")["final_reply"] == "Refunded."
    bare = client.views("bare")
    assert "messages" in bare["unrecorded"] and "messages" not in bare


@pytest.mark.parametrize(
    "status, results, passed, value",
    [
        ("SUCCEEDED", [YES], True, True),
        ("SUCCEEDED", [NO], False, False),
        ("SUCCEEDED", [YES, NO], False, True),
        ("SUCCEEDED", [HALF], False, 0.5),
        ("SUCCEEDED", [HALF, YES], True, 0.5),
        ("SUCCEEDED", [Result(numeric_value=0, bool_value=True)], True, 0.0),
        *((status, [YES], False, None) for status in ("SKIPPED", "FAILED", "TIMED_OUT")),
        *((status, [], False, None) for status in ("SUCCEEDED", "CANCELLED", "UNSPECIFIED")),
    ],
)
def test_only_a_scored_run_that_says_so_has_passed(status, results, passed, value):
    run = Run(status=f"RUN_STATUS_{status}", results=results)
    assert run.passed is passed and run.value == value and type(run.value) is type(value)


def test_a_runs_standing_is_the_one_that_the_server_counts():
    reasons = None, "no_refund", "not_recorded", "not_recorded_tokens"
    for name, reason, outside in itertools.product(RunStatus.keys()[1:], reasons, (False, True)):
        run = Run(status=name, reason_code=reason, out_of_scope=outside)
        assert run.standing == standing(name.removeprefix("RUN_STATUS_").lower(), reason, outside)


def test_dataclasses_and_bytes_are_sent_as_json():
    @dataclass
    class Message:
        role: str
        content: bytes

    assert body_of((Message("user", b"\xff"),)) == b'[{"role":"user","content":"/w=="}]'


def test_a_duration_is_sent_as_seconds():
    assert body_of([{"took": timedelta(milliseconds=1500)}]) == b'[{"took":1.5}]'


def test_what_is_no_session_is_refused_with_its_cause(tmp_path):
    with (tmp_path / "large.json").open("wb") as file:
        file.truncate(26 * 2**20)
    causes = (tmp_path, "folder"), (tmp_path / "large.json", "25 MiB"), ('[{"role": 1}]', "bytes")
    for session, cause in *causes, ([object()], "cannot be sent"):
        with pytest.raises((ValueError, TypeError), match=cause):
            body_of(session)


@pytest.mark.parametrize("evals", [[], "", "a,", ()])
def test_an_empty_choice_of_evals_does_not_mean_all(evals):
    with pytest.raises(ValueError, match="empty"):
        chosen_evals(evals)


@pytest.mark.parametrize(
    "line, cause",
    [
        ("conditon = 'True'", "no field 'conditon'"),
        ("labels = 'ab'", "`labels`"),
        ("timeout_seconds = '5'", "`timeout_seconds`"),
        ("name = 5", "`name`"),
        ("name =", "not TOML"),
    ],
)
def test_a_fault_in_an_eval_file_is_named(tmp_path, line, cause):
    path = write_eval(tmp_path)
    path.write_text(path.read_text() + line)
    with pytest.raises(ValueError, match=cause):
        chosen_evals(path)


def test_an_eval_file_saved_on_windows_and_with_tests_reads_the_same(tmp_path):
    text = RULES.read_text() + "\n[[tests]]\nsessions = 'x.json'\nexpect = true\n"
    (tmp_path / "saved.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert chosen_evals(tmp_path) == chosen_evals(RULES)
