"""What a source declares as unrecorded survives every way in and out."""

import json

import pytest
from failproofai_sdk.evaluator.protocol import SessionTranscript

from tests.support.commands import Process
from tests.support.common import (
    NO_DELETE,
    SWITCH,
    an_eval,
    document,
    event,
    eventually,
    flat,
    scored,
    without_content,
)
from tests.support.scripted import Reply, Scripted
from tests.support.worker_protocol import ByHand

MESSAGE = f"The session's source does not show every call of a tool. {SWITCH}"
SKIPPED = "skipped", "not_recorded", MESSAGE
NONE_FAILED = "EvalResult(Score(float(not any(c.failed for c in session.tool_calls))))"


def ending(run):
    return run.status, run.reason_code, run.summary


def current_run(local, session_id="s1"):
    local.work()
    return local.explain(session_id)["check"].run


@pytest.fixture
def checked(local):
    local.deploy("check", NO_DELETE)
    return local


def test_a_document_is_skipped_with_its_message(checked):
    checked.submit(without_content())
    assert ending(current_run(checked)) == SKIPPED


def test_flat_events_declare_on_their_start(checked):
    start = flat("agent_start", unrecorded=["tool_calls"], how_to_record={"tool_calls": SWITCH})
    checked.send(start, flat("agent_end", 1))
    assert ending(current_run(checked)) == SKIPPED


def test_a_late_start_takes_away_a_pass(checked):
    checked.send(flat("agent_end", 1))
    assert current_run(checked).status == "succeeded"
    checked.send(flat("agent_start", unrecorded=["tool_calls"]))
    checked.work(after=60)
    assert checked.current() == {"s1": {}}


def test_a_flat_tool_event_declares_in_its_payload(local):
    local.deploy("check", NONE_FAILED)
    local.send(flat("tool_result", tool_name="a", unrecorded=["failed"]), flat("agent_end", 1))
    assert current_run(local).reason_code == "not_recorded"


def test_flat_events_after_a_document_keep_its_declarations(checked):
    checked.submit(without_content())
    checked.work()
    checked.send(flat("agent_end", 5))
    assert ending(current_run(checked)) == SKIPPED
    assert len(checked.evaluations()) == 2
    assert checked.export()["unrecorded"] == ["messages", "tool_calls"]


def test_a_declaration_makes_a_new_revision(checked):
    checked.submit(document())
    checked.work()
    assert not checked.submit(document(unrecorded=["tool_calls"])).duplicate
    checked.work()
    assert checked.current() == {"s1": {}}


def test_a_document_with_everything_replaces_one_that_lacked(checked):
    checked.submit(without_content())
    checked.submit(document())
    assert current_run(checked).status == "succeeded"


def test_an_export_is_the_same_content_when_submitted_again(checked):
    checked.submit(without_content())
    assert checked.submit(checked.export()).duplicate


def test_an_export_of_flat_events_is_skipped_in_another_organisation(local, new_local):
    start = flat("agent_start", unrecorded=["tool_calls"], how_to_record={"tool_calls": SWITCH})
    local.send(start, flat("agent_end", 1))
    (other := new_local()).deploy("check", NO_DELETE)
    other.submit(local.export())
    assert ending(current_run(other)) == SKIPPED


def test_a_declaration_stays_in_its_organisation(checked, new_local):
    (other := new_local()).deploy("check", NO_DELETE)
    checked.submit(without_content())
    other.submit(document())
    assert (current_run(checked).status, current_run(other).status) == ("skipped", "succeeded")


def test_a_backfill_skips(local):
    local.submit(without_content())
    local.work()
    local.deploy("check", NO_DELETE)
    local.backfill()
    assert ending(current_run(local)) == SKIPPED


def test_what_follows_a_deletion_keeps_the_declaration_of_its_lost_start(checked):
    checked.submit(document())
    checked.delete()
    start = event("agent_start", unrecorded=["tool_calls"])
    checked.submit(document("s1", start, event("human_input", "2999-01-01T00:00:00Z")))
    assert current_run(checked).reason_code == "not_recorded"


def test_explain_gives_the_message(checked):
    checked.submit(without_content())
    checked.work()
    assert checked.explain()["check"].detail.endswith(MESSAGE)


def test_grpc_gives_the_message(client):
    client.deploy(an_eval(code=NO_DELETE))
    assert ending(scored(client, without_content())["check"]) == SKIPPED


def test_evaluate_gives_the_message_and_no_score(sqlite_tenant):
    sqlite_tenant.client.deploy(an_eval(code=NO_DELETE))
    answer = sqlite_tenant.http.post("/evaluate", json=without_content()).json()
    assert (answer["scores"], answer["summary"]) == ({}, MESSAGE)


def test_a_workers_sdk_can_read_what_is_unrecorded(sqlite_tenant):
    (worker := ByHand(sqlite_tenant.http)).register()
    sqlite_tenant.client.submit(without_content())
    lease = {"X-FailproofAI-Worker-Id": "w1", "X-FailproofAI-Lease-Generation": "1"}
    sent = sqlite_tenant.http.get(worker.claim()["transcript_url"], headers=lease).json()
    [start] = SessionTranscript.from_wire(sent).events_of_type("agent_start")
    assert sent["unrecorded"] == list(start.payload["unrecorded"]) == ["messages", "tool_calls"]
    assert start.payload["how_to_record"]["tool_calls"] == SWITCH


def test_an_outside_evaluator_is_sent_the_declarations(tmp_path):
    with Scripted(lambda _: Reply({"status": "done", "scores": {}})) as evaluator:
        with Process(tmp_path, env={"EVALUATOR_ENDPOINT": evaluator.url}) as server:
            server.client().submit(without_content())
            sent = json.loads(eventually(lambda: [r.body for r in evaluator.requests if r.body])[0])
    assert sent["unrecorded"] == ["messages", "tool_calls"]
    assert sent["how_to_record"]["tool_calls"] == SWITCH
    assert sent["events"][3]["payload"]["unrecorded"] == ["failed", "output"]
