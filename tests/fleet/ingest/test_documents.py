import json
import math
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import grpc
import pytest

import evalfleet
from tests.support.commands import Process
from tests.support.common import SPIN, an_eval, document, event, refused, scored, sparing_the_cores

COUNT = "EvalResult(metrics={'count': session.event_count})"


def test_a_submitted_session_gets_a_stored_run_of_every_enabled_eval(client):
    client.deploy(an_eval("good"))
    client.deploy(an_eval("bad", "EvalResult(score=Score(1 / 0))"))
    client.deploy(an_eval("picky", condition="False"))
    client.deploy(an_eval("off"))
    client.update_eval("off", enabled=False)
    receipt = client.submit(document(), wait=True)
    assert [run.eval_key for run in receipt.runs] == ["bad", "good", "picky"]
    assert list(client.list_runs()) == list(receipt.runs)[::-1]
    for run in receipt.runs:
        stamp = run.evaluation_id, run.session_revision, run.origin
        assert stamp == (receipt.evaluation_id, receipt.session_revision, "managed")


def test_the_same_content_is_scored_once_and_changed_content_again(client):
    client.deploy(an_eval("count", COUNT, result="metric"))
    first = client.submit(document(), wait=True)
    again = client.submit(json.dumps(document(), indent=2).encode("utf-16"), wait=True)
    assert (again.duplicate, again.runs) == (True, first.runs)
    changed = client.submit(document("s1", event("a"), event("b")), wait=True)
    assert changed.session_revision != first.session_revision
    assert [run.results[0].numeric_value for run in client.list_runs()] == [2, 1]


def test_the_same_session_sent_at_once_is_one_evaluation(client):
    client.deploy(an_eval())
    with ThreadPoolExecutor(8) as threads:
        receipts = list(threads.map(lambda _: client.submit(document(), wait=True), range(8)))
    assert len({receipt.evaluation_id for receipt in receipts}) == 1
    assert sum(not receipt.duplicate for receipt in receipts) == 1
    assert len(list(client.list_runs())) == 1


def test_awkward_payloads_reach_the_jail_exactly(client):
    payload = {"text": "a\0b\ud83d", "big": 2**64 + 1, "nan": math.nan, "\0": -0.0}
    shown = "EvalResult(score=Score(1), summary=f'{session.events[0].payload!a}')"
    client.deploy(an_eval(code=shown))
    assert scored(client, document("s", event("e", **payload)))["check"].summary == ascii(payload)


def test_a_session_of_25_mib_is_scored_and_a_larger_one_refused(client):
    size = "EvalResult(metrics={'check': len(session.events[0].payload['text'])})"
    client.deploy(an_eval(code=size, result="metric"))
    room = 25 * 2**20 - len(json.dumps(document("s", event("e", text=""))))

    def with_text(length):
        return json.dumps(document("s", event("e", text="x" * length))).encode()

    assert scored(client, with_text(room))["check"].results[0].number == room
    with refused("session_too_large"):
        client.submit(with_text(room + 1))


def test_a_stream_answers_each_session_in_order_and_outlives_a_refusal(client):
    client.deploy(an_eval())
    a, bad, b, again = client.submit_all([document("a"), b"{", document("b"), document("a")])
    assert (bad.code, bad.reason) == (grpc.StatusCode.INVALID_ARGUMENT, "invalid_session")
    assert (a.session_id, b.session_id, again.duplicate) == ("a", "b", True)
    finished = list(client.watch([a.evaluation_id, b.evaluation_id, again.evaluation_id]))
    assert sorted((e.session_id, e.finished, len(e.runs)) for e in finished) == [
        ("a", True, 1),
        ("b", True, 1),
    ]


def test_a_missed_deadline_loses_nothing_and_a_timeout_is_not_retried(tenant):
    client = tenant.client
    client.deploy(an_eval(code=SPIN, timeout_seconds=5))
    receipt = client.submit(document())
    with pytest.raises(evalfleet.Error) as caught:
        client.submit(document(), wait=True, timeout=0.1)
    assert caught.value.code == grpc.StatusCode.DEADLINE_EXCEEDED
    with refused("under_way"):
        client.re_evaluate("s1")
    with sparing_the_cores(tenant.server):
        [evaluation] = client.watch([receipt.evaluation_id])
    assert [run.error_code for run in evaluation.runs] == ["eval_timeout"]
    assert not [row for row in tenant.server.log() if row.get("will_retry")]


def test_re_evaluating_adds_to_the_history(client):
    client.deploy(an_eval())
    first = client.submit(document(), wait=True)
    client.deploy(an_eval(version="2"))
    [second] = client.watch([client.re_evaluate("s1")])
    assert [(run.evaluation_id, run.eval_version) for run in client.list_runs()] == [
        (second.evaluation_id, "2"),
        (first.evaluation_id, "1"),
    ]


def test_filters_on_runs(client):
    client.deploy(an_eval("a"))
    client.deploy(an_eval("b", condition="False"))
    scored(client, document("x", agent_id="one", environment="dev"))
    last = scored(client, document("y", agent_id="two"))

    def found(**filters):
        return sorted(run.session_id + run.eval_key for run in client.list_runs(**filters))

    assert found(session_id="x") == found(agent_id="one") == ["xa", "xb"]
    assert found(environments=["dev", "other"], status="skipped") == ["xb"]
    assert found(eval_key="a", eval_version="1") == ["xa", "ya"]
    moment = datetime.fromisoformat(last["a"].completed_at)
    assert found(since=moment, until=moment) == ["ya", "yb"]
    assert found(since=datetime.now(UTC) + timedelta(days=1)) == []


def test_a_full_backlog_refuses_that_organisation_only(tmp_path, database_flags, new_tenant):
    env = {"EVALFLEET_DRAIN_SECONDS": "0.1"}
    with Process(tmp_path, "--max-backlog", "3", *database_flags, env=env) as server:
        busy, calm = new_tenant(server).client, new_tenant(server).client
        busy.deploy(an_eval(code=SPIN, timeout_seconds=60))
        calm.deploy(an_eval())
        *_, fourth = busy.submit_all(document(f"s{n}") for n in range(4))
        assert (fourth.code, fourth.retry_after) == (grpc.StatusCode.RESOURCE_EXHAUSTED, 2)
        with refused("backlog_full") as caught:
            busy.submit(document("s3"))
        assert caught.value.retry_after == 2
        with refused("session_not_found"):
            busy.explain("s3")
        assert busy.submit(document("s0")).duplicate
        assert scored(calm, document())["check"].status == "succeeded"


def test_content_sent_again_is_answered_with_its_latest_whole_evaluation(client):
    assert scored(client, document()) == {}
    client.deploy(an_eval())
    client.re_evaluate("s1")
    assert list(scored(client, document())) == ["check"]
    assert len(list(client.list_runs())) == 1


def test_a_fault_in_the_callers_own_sessions_loses_no_receipt(sqlite_tenant):
    receipts = sqlite_tenant.client.submit_all([document("a"), document("b"), {"x": object()}])
    assert [next(receipts).session_id for _ in "ab"] == ["a", "b"]
    with pytest.raises(TypeError, match="type object cannot be sent"):
        next(receipts)
