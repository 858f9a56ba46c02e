"""A database that the release of format 8 wrote. No test depends on what another changes."""

import json
from datetime import timedelta

import httpx
import pytest

from evalfleet.v1.authoring_pb2 import SessionPick
from evalfleet.v1.backfills_pb2 import BackfillScope
from tests.support.commands import Process
from tests.support.common import document, eventually, flat
from tests.support.local import MAY
from tests.support.stored_samples import load_sample
from tests.support.trace_writers import otlp_request, span

# By session: its events, and whether the release found that it called no forbidden tool.
STORED = {
    "whole": (5, 1),
    "deleter": (5, 0),
    "continued": (7, 1),  # a document, and then flat events
    "ended": (3, 1),
    "traced": (8, 1),
    "two_turns": (15, 1),
    "bare": (6, 1),  # spans without content, whose model asked for a tool
    "bare_tools": (8, 0),  # the same, with the tool's span
    "bare_answer": (4, 1),  # without content, and the model asked for no tool
    "bare_continued": (7, 1),  # like `bare`, and then a flat event
    "trace_file": (6, 1),  # like `bare`, sent with `submit`
    "chat_log": (8, 1),
}


class Upgraded:
    """A server on the sample, and what it listed before any test changed anything."""

    def __init__(self, server):
        self.client = server.client()
        permissions = ["events:read", "evaluations:read", "evaluations:trigger"]
        secret = self.client.create_key("all", permissions, organisation="other").secret
        self.other = server.client(secret)
        headers = {"authorization": f"Bearer {server.key}"}
        self.http = httpx.Client(base_url=server.started["http"], headers=headers, timeout=120)
        self.sessions = self.listed()
        self.exports = {name: json.loads(self.client.export(name)) for name in STORED}
        self.runs = list(self.client.list_runs())
        self.others_sessions = list(self.other.list_sessions())

    def listed(self):
        return {each.session_id: each for each in self.client.list_sessions()}

    def wait_for_count(self, session_id, count):
        eventually(lambda: (s := self.listed().get(session_id)) and s.scores.get("count") == count)

    def send_root(self, session_id, trace):
        attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": session_id}
        attributes["gen_ai.agent.name"] = "shop"
        root = span(trace * 100, None, (0, 900), attributes, trace=trace, status="ok")
        self.http.post("/v1/traces", json=otlp_request([root])).raise_for_status()


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def upgraded(request, tmp_path_factory):
    folder, flags = tmp_path_factory.mktemp("format_8"), []
    if request.param == "postgres":
        flags = ["--database-url", request.getfixturevalue("postgres").new_database()]
    load_sample("format_8", folder, flags)
    with Process(folder, *flags, env={"EVALFLEET_SETTLE_SECONDS": "0.1"}) as server:
        yield Upgraded(server)


def test_sessions_keep_their_scores(upgraded):
    found = {name: upgraded.sessions[name] for name in STORED}
    assert {name: (s.event_count, s.scores["no_delete"]) for name, s in found.items()} == STORED
    assert {each.state for each in found.values()} == {"scored"}


def test_nothing_is_scored_again(upgraded):
    counted = [run.session_id for run in upgraded.runs if run.eval_key == "count"]
    # Spans that waited are scored now. The others here had two contents, or two evaluations.
    again = ["whole", "continued", "two_turns", "bare_continued"]
    assert sorted(name for name in counted if name != "rootless") == sorted([*STORED, *again])


def test_every_session_can_be_exported_with_all_its_events(upgraded):
    for name, (count, _) in STORED.items():
        assert len(upgraded.exports[name]["events"]) == count


def test_a_document_is_as_it_was_sent(upgraded):
    stored = json.loads(upgraded.client.export("whole"))
    assert stored["events"][0]["payload"] == {"goal": "Größe \0\ud83d?"}
    assert stored["events"][1]["payload"]["input"] == {"order": 2**64 + 1}
    assert stored["attributes"] == {"user_id": "u7"}
    assert upgraded.client.submit(stored).duplicate


def test_the_second_organisation_has_only_its_own_sessions(upgraded):
    scores = {each.session_id: dict(each.scores) for each in upgraded.others_sessions}
    assert scores == {"whole": {"no_delete": 0}, "bare": {"no_delete": 1}}


def test_evals_keep_their_versions(upgraded):
    versions = {(v.eval.key, v.eval.version): v.enabled for v in upgraded.client.list_evals()}
    live = [("count", "2"), ("no_delete", "1"), ("polite", "1"), ("worked", "1")]
    assert versions == {("count", "1"): False} | dict.fromkeys(live, True)


def test_who_deployed_an_earlier_version_is_unknown(upgraded):
    assert {each.deployed_by for each in upgraded.client.list_evals()} == {""}


def test_stored_functions_and_expressions_still_run(upgraded):
    [evaluation] = upgraded.client.watch([upgraded.client.re_evaluate("traced")])
    assert dict(evaluation.scores) == {"count": 8, "no_delete": 1, "polite": 1, "worked": 1}


def outcome_of(run):
    return run.reason_code or run.results[0].bool_value


@pytest.mark.parametrize(
    "session_id, no_delete, polite, worked",
    [
        ("bare", "not_recorded", "not_recorded", "not_recorded"),
        ("bare_continued", "not_recorded", "not_recorded", "not_recorded"),
        ("bare_tools", False, "not_recorded", True),
        ("bare_answer", True, "not_recorded", "condition_false"),
        ("chat_log", True, True, "not_recorded"),
        ("two_turns", True, True, True),
        ("continued", True, True, True),
    ],
)
def test_a_re_evaluation_skips_only_what_was_not_recorded(
    upgraded, session_id, no_delete, polite, worked
):
    [evaluation] = upgraded.client.watch([upgraded.client.re_evaluate(session_id)])
    found = {run.eval_key: outcome_of(run) for run in evaluation.runs if run.eval_key != "count"}
    assert found == {"no_delete": no_delete, "polite": polite, "worked": worked}


def test_a_backfill_takes_away_a_pass_that_was_not_seen(upgraded):
    other = upgraded.other
    other.start_backfill(BackfillScope(since=MAY, until=MAY + timedelta(days=30), rescore=True))
    eventually(lambda: [each.sessions_done for each in other.list_backfills()] == [2])
    scores = {each.session_id: dict(each.scores) for each in other.list_sessions()}
    assert scores == {"whole": {"no_delete": 0}, "bare": {}}
    assert "capture of content" in other.explain("bare").verdicts[0].detail


def test_a_try_out_skips_a_trace_file_without_content(upgraded):
    stored = upgraded.client.get_eval("no_delete").eval
    tried = upgraded.client.try_out(stored, SessionPick(session_ids=["trace_file"]))
    assert [run.reason_code for run in tried.runs] == ["not_recorded"]


def test_keys_keep_their_permissions_and_stay_revoked(upgraded):
    keys = upgraded.client.list_keys()
    assert {key.name: (list(key.permissions), key.HasField("revoked_at")) for key in keys} == {
        "reader": (["events:read"], False),
        "revoked": (["events:write"], True),
    }


def test_the_dashboard_the_alert_and_the_destinations_are_there(upgraded):
    client = upgraded.client
    [dashboard] = upgraded.http.get("/v1/dashboards").json()["dashboards"]
    assert (dashboard["name"], dashboard["featured_keys"]) == ("Ops", ["no_delete"])
    assert list(client.get_alert("deletions").rule.destinations) == ["hook"]
    assert "alert.firing" in [change.type for change in client.list_alert_changes("deletions")]
    kinds = {each.name: each.kind for each in client.list_destinations()}
    assert kinds == {"scores": "langfuse", "hook": "webhook"}


@pytest.mark.parametrize("session_id", ["deleted", "traced_deleted"])
def test_a_deleted_session_stays_deleted(upgraded, session_id):
    assert upgraded.client.submit(document(session_id)).deleted


def test_an_open_session_can_be_ended(upgraded):
    assert upgraded.sessions["open"].state == "running"
    upgraded.client.add_events([flat("agent_end", 1, "open")])
    upgraded.wait_for_count("open", 2)


def test_stored_spans_without_content_still_skip_when_a_late_one_comes(upgraded):
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.response.finish_reasons": ["length"]}
    late = span(1001, 200, (600, 700), attributes, trace=2)
    upgraded.http.post("/v1/traces", json=otlp_request([late])).raise_for_status()
    upgraded.wait_for_count("bare", 8)
    assert dict(upgraded.listed()["bare"].scores) == {"count": 8}


def test_waiting_spans_are_joined_by_their_root(upgraded):
    upgraded.send_root("rootless", 7)
    upgraded.wait_for_count("rootless", 8)
