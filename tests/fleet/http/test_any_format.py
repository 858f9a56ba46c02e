"""Sessions in any format through the APIs: storing them, and scoring them without storing."""

import gzip
import json
from http.client import HTTPConnection

import grpc
import httpx
import pytest
from hypothesis import find

from evalfleet.v1 import sessions_pb2, sessions_pb2_grpc
from tests.sandbox.sessions.logs.test_inspect import LOG, archive
from tests.sandbox.sessions.test_every_format import RECORDED
from tests.support.common import (
    SPIN,
    an_eval,
    cli,
    document,
    eventually,
    json_lines,
    spinning,
    write_eval,
)
from tests.support.conversations import conversations

CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
EVALS = {
    "failures": "EvalResult(score=Score(float(any(c.failed for c in session.tool_calls))))",
    "steps": "EvalResult(score=Score(1 / len(session.steps)), summary=str(session.steps)[:900])",
}
OF_A_STORED_RUN = "evaluation_id", "session_revision", "origin", "completed_at"


def rpc(tenant, method, key=None, timeout=None, **fields):
    with grpc.insecure_channel(tenant.server.started["grpc"]) as channel:
        call = getattr(sessions_pb2_grpc.SessionServiceStub(channel), method)
        request = getattr(sessions_pb2, f"{method}Request")(**fields)
        return call(request, timeout, [("authorization", f"Bearer {key or tenant.key}")])


def without(runs, *names):
    return [run | dict.fromkeys(("duration_ms", *names)) for run in runs]


def test_both_routes_give_the_runs_of_the_command_in_every_format(sqlite_tenant, tmp_path):
    talk = find(conversations(), lambda talk: talk.tools)
    bodies = [write(talk) for write in RECORDED] + [archive(LOG)]
    evals = [write_eval(tmp_path, code, key=key) for key, code in EVALS.items()]
    sqlite_tenant.client.deploy(an_eval("failures", EVALS["failures"]))
    sqlite_tenant.client.deploy(an_eval("steps", EVALS["steps"]))
    form = {"content-type": "application/x-www-form-urlencoded"}  # as curl sends it
    for number, body in enumerate(bodies):
        (path := tmp_path / "session").write_bytes(body)
        done = cli("run", *evals, "--sessions", path, "--json", "--isolation", "session")
        expected = without(json_lines(done))
        assert len(expected) == 2
        sent = {"content": gzip.compress(body) if number % 2 else body, "headers": form}
        assert without(sqlite_tenant.http.post("/v1/score", **sent).json()["runs"]) == expected
        stored = sqlite_tenant.http.post("/v1/sessions?wait=true", **sent).json()
        assert without(stored["runs"], *OF_A_STORED_RUN) == expected


def test_facts_are_given_in_the_query(sqlite_tenant):
    def stored(attributes):
        facts = {"session_id": "a/b", "agent_id": "desk", "environment": "dev"}
        http = sqlite_tenant.http
        answer = http.post("/v1/sessions", params=facts | {"attributes": attributes}, json=CHAT)
        assert answer.json()["session_id"] == answer.json()["sessions"][0]["session_id"] == "a/b"
        found = json.loads(sqlite_tenant.client.export("a/b"))
        assert facts.items() <= found.items()
        return found["attributes"]

    assert stored("release:1.4,user_id:u7") == {"release": "1.4", "user_id": "u7"}
    assert stored('{"trial": 2}') == {"trial": 2}


def test_the_rpc_answers_several_sessions_with_a_receipt_each_and_all_runs(sqlite_tenant):
    sqlite_tenant.client.deploy(an_eval())
    body, facts = json.dumps([document("a"), document("b")]).encode(), {"agent_id": "desk"}
    answer = rpc(sqlite_tenant, "SubmitSession", session_json=body, facts=facts, wait=True)
    assert (answer.session_id, [each.session_id for each in answer.sessions]) == ("", ["a", "b"])
    assert [run.session_id for run in answer.runs] == ["a", "b"]
    assert {each.agent_id for each in sqlite_tenant.client.list_sessions()} == {"desk"}


def test_evals_are_named_with_commas_and_an_empty_list_is_refused(sqlite_tenant):
    for key in "abc":
        sqlite_tenant.client.deploy(an_eval(key))
    answer = sqlite_tenant.http.post("/v1/score?evals=c,a", json=CHAT).json()
    assert (list(answer), [run["eval_key"] for run in answer["runs"]]) == (["runs"], ["c", "a"])
    assert sqlite_tenant.http.post("/v1/score?evals=", json=CHAT).status_code == 400


def test_the_rpc_runs_an_undeployed_eval_and_shows_the_steps_of_its_findings(sqlite_tenant):
    code = "EvalResult(Score(0), findings=[Finding(session.steps[1], 'curt', 'One word')])"
    asked = {"undeployed": [an_eval(code=code)], "with_excerpts": True}
    answer = rpc(sqlite_tenant, "ScoreSession", session_json=json.dumps(CHAT).encode(), **asked)
    [run], [excerpt] = answer.runs, answer.excerpts
    assert [(finding.step, finding.category) for finding in run.findings] == [(2, "curt")]
    assert (
        excerpt.index("│ Hi") < excerpt.index("! curt (check): One word") < excerpt.index("│ Hello")
    )


@pytest.mark.parametrize("api", ["http", "grpc"])
def test_the_jail_ends_when_the_caller_gives_up(sqlite_tenant, api):
    tenant, body = sqlite_tenant, json.dumps(CHAT).encode()
    tenant.client.deploy(an_eval(code=SPIN, timeout_seconds=60))
    server, header = tenant.server, ("authorization", f"Bearer {tenant.key}")
    others = set(spinning(server.child.pid))

    def its_jails():
        return set(spinning(server.child.pid)) - others

    if api == "grpc":
        with grpc.insecure_channel(server.started["grpc"]) as channel:
            score = sessions_pb2_grpc.SessionServiceStub(channel).ScoreSession
            call = score.future(sessions_pb2.ScoreSessionRequest(session_json=body), 3, [header])
            eventually(lambda: its_jails() or call.done())
            assert call.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    else:
        address = httpx.URL(server.started["http"])
        connection = HTTPConnection(address.host, address.port)
        connection.request("POST", "/v1/score", body, dict([header]))
        eventually(its_jails)
        connection.close()
    eventually(lambda: not its_jails(), seconds=30)  # Left alone, it would spin for 60.
