"""Customers' own code gets the views, and the example judge that reads them."""

import json
import sys

import pytest

from examples.judge_worker import NoVerdict, verdict_in
from sandbox.sessions.parse import session_from_document
from sandbox.sessions.views.items import VIEWS
from sandbox.sessions.views.plain import plain_views
from tests.support.common import (
    ROOT,
    SWITCH,
    document,
    event,
    eventually,
    running,
    without_content,
)
from tests.support.scripted import Scripted, says
from tests.support.worker_protocol import ByHand


def talk(session_id, reply):
    said = event("human_input", response="Refund me"), event("model_response", content=reply)
    return document(session_id, *said, event("agent_end"))


def test_what_is_unrecorded_has_no_key():
    views = plain_views(session_from_document(without_content()))
    assert not {"messages", "tool_calls", "steps", "final_reply"} & views.keys()
    [call] = views["recorded"]["tool_calls"]
    assert call["name"] == "lookup"
    assert not {"arguments", "output", "failed", "error"} & call.keys()
    assert {"messages", "tool_calls", "final_reply", "failed"} <= set(views["unrecorded"])
    assert views["how_to_record"]["final_reply"] == SWITCH


@pytest.mark.parametrize("session", [talk("s1", "Done"), without_content()], ids=["whole", "not"])
def test_a_view_is_absent_exactly_where_a_hosted_eval_is_skipped(forking_jails, session):
    views = plain_views(session_from_document(session))
    codes = [f"EvalResult(Score(float(session.{view} is None)))" for view in VIEWS]
    runs = forking_jails.run_programs(list(map(forking_jails.program, codes)), session)
    expected = ["succeeded" if view in views else "skipped" for view in VIEWS]
    assert [run.status for run in runs] == expected


def test_an_export_has_the_views_if_asked_and_can_still_be_submitted(sqlite_tenant):
    sqlite_tenant.client.submit(talk("s1", "Done"))
    plain, rich = (
        sqlite_tenant.http.get("/v1/sessions/s1/export", params={"views": views}).json()
        for views in (False, True)
    )
    assert sqlite_tenant.client.submit(rich).duplicate
    views = rich.pop("views")
    assert (rich, views["final_reply"], views["unrecorded"]) == (plain, "Done", [])
    assert [(step["step"], step["kind"]) for step in views["steps"]] == [(1, "user"), (2, "model")]


def test_a_worker_gets_the_views_of_its_job_for_as_long_as_it_holds_it(sqlite_tenant, new_tenant):
    tenant, worker = sqlite_tenant, ByHand(sqlite_tenant.http)
    worker.register()
    tenant.client.submit(talk("s1", "First"))
    url = f"/v1/evaluator/assignments/{worker.claim()['assignment_id']}/views"
    tenant.client.submit(talk("s1", "Second"))
    narrow = {"authorization": f"Bearer {tenant.key_with('evaluations:run')}"}
    assert tenant.http.get(url, headers=narrow).json()["final_reply"] == "First"
    assert new_tenant(tenant.server).http.get(url).status_code == 404
    worker.submit(worker.plan().json()["runs"][0]["evaluation_run_id"]).raise_for_status()
    assert tenant.http.get(url).json()["error"]["code"] == "lease_lost"


def test_a_deleted_session_has_no_views_for_its_worker(sqlite_tenant):
    (worker := ByHand(sqlite_tenant.http)).register()
    sqlite_tenant.client.submit(talk("s1", "First"))
    url = f"/v1/evaluator/assignments/{worker.claim()['assignment_id']}/views"
    sqlite_tenant.client.delete_session("s1")
    assert sqlite_tenant.http.get(url).status_code == 404


@pytest.mark.parametrize(
    "reply",
    [
        says("Yes, it passed."),
        says(None),
        says({"passed": "false"}),
        says("true"),
        says('{"passed": true} {"passed": false}'),
        says({"passed": True}, "length"),
    ],
)
def test_the_judge_does_not_guess(reply):
    with pytest.raises(NoVerdict):
        verdict_in(reply.body["choices"][0])


def test_the_judge_reads_a_verdict_in_a_code_fence():
    reply = says('```json\n{"reason": "No refund", "passed": false}\n```')
    assert verdict_in(reply.body["choices"][0]) == (False, "No refund")


def stand_in(request):
    reply = json.loads(request.json["messages"][1]["content"])[-1]["text"]
    return says("Hard to say" if reply == "Hm" else {"reason": reply, "passed": reply == "Done"})


def test_the_judge_scores_sessions_and_its_agreement_is_measured(sqlite_tenant, tmp_path):
    client = sqlite_tenant.client
    # By session: the agent's reply, and whether the user then said that it had helped.
    known = {"both": ("Done", True), "missed": ("Done", False), "alarm": ("No", True)}
    known |= {"caught": ("No", False), "caught2": ("No", False), "garbled": ("Hm", False)}
    with Scripted(stand_in) as model:
        env = {
            "FAILPROOFAI_EVALUATOR_URL": sqlite_tenant.server.started["http"],
            "FAILPROOFAI_EVALUATOR_TOKEN": sqlite_tenant.key_with("evaluations:run"),
            "FAILPROOFAI_HOME": str(tmp_path),
            "JUDGE_URL": f"{model.url}/v1",
            "JUDGE_MODEL": "stand-in",
            "JUDGE_API_KEY": "dummy",
        }
        with running(sys.executable, ROOT / "examples/judge_worker.py", env=env):
            probes = (document(f"probe{number}") for number in range(10**6))

            def has_registered():
                receipt = client.submit(next(probes), wait=True)
                return not client.get_evaluation(receipt.evaluation_id).finished

            eventually(has_registered)
            for name, (reply, _) in known.items():
                client.submit(talk(name, reply))
            client.submit(without_content("blind"))
            eventually(lambda: not list(client.list_jobs()))
    asked = {(each.path, each.headers["authorization"]) for each in model.requests}
    assert (asked, len(model.requests)) == ({("/v1/chat/completions", "Bearer dummy")}, len(known))
    client.add_feedback(
        [{"session_id": name, "name": "thumbs", "value": up} for name, (_, up) in known.items()]
    )
    question = {"eval_key": "helped", "against": "thumbs", "bad": "false"}
    found = sqlite_tenant.http.get("/v1/agreement", params=question).json()
    counts = {"caught": 2, "missed": 1, "false_alarms": 1, "both_passed": 1}
    counts |= {"scored": 5, "failed": 1, "unseen": 1}
    assert {name: found[name] for name in counts} == counts
