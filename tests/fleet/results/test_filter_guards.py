"""What a filter may not give away, hide from an alert, or add to a deletion."""

from dataclasses import replace
from datetime import timedelta

import pytest
import typer
from typer.testing import CliRunner

import evalfleet
from evalfleet.v1.sessions_pb2 import PreviewDeletionRequest
from fleet.alerts.rules import Rule
from fleet.cli.remote.delete import delete
from fleet.core.errors import Forbidden
from fleet.core.filters.fields import FIELDS, Filter
from fleet.core.filters.surfaces import read_filter
from fleet.evals.authoring import Pick
from fleet.grpc.filters import filter_fields
from fleet.grpc.sessions import SessionServicer
from fleet.records.backfills import Scope
from fleet.records.listings import EventFilter, PagePosition
from tests.fleet.results.test_one_filter import only
from tests.support.common import document, event, fields
from tests.support.local import COUNT, EVERYTHING, MAY, refusal

STANDINGS = "failed", "not_passed", "skipped", "unseen"
ON_RESULTS = (
    "status",
    "score_filters",
    "versions",
    "findings",
    "causes",
    "feedback_from",
    *STANDINGS,
)
VERDICT = (
    "EvalResult(score=Score(1 / (session.agent_id != 'broken'), passed=session.agent_id == 'good'))"
)
CONDITION = (
    "ConditionResult(False, 'not_recorded_tokens') if session.session_id == 'blind'"
    " else session.session_id != 'idle'"
)


def previewed(local, **given):
    servicer = SessionServicer(local.services)
    return local.do(servicer.PreviewDeletion, PreviewDeletionRequest(filter=given)).session_ids


@pytest.fixture
def scored(local):
    local.deploy("tone", VERDICT, condition=CONDITION)
    local.submit(document("good", event("agent_end"), agent_id="good", attributes={"user": "u"}))
    for name in "bad", "broken", "idle", "blind":
        local.submit(document(name, agent_id=name))
    local.work()
    return local


@pytest.mark.parametrize("standing", STANDINGS)
def test_an_alert_may_not_filter_on_how_its_own_eval_went(local, standing):
    alerts = local.services.alerts
    local.do(alerts.create, Rule(name="a", key="tone", below=0.5, **{standing: ["other"]}))
    for key, named in ("tone", "tone"), ("tone", "*"), ("tone.x", "tone"), ("tone", "other,tone"):
        rule = Rule(name="b", key=key, below=0.5, **{standing: [named]})
        for method, *first in (alerts.create,), (alerts.preview,), (alerts.replace, "a"):
            with refusal("invalid_filter"):
                local.do(method, *first, rule)


def test_only_the_filters_on_results_need_a_further_permission():
    assert {name for name in FIELDS if only(name).permissions} == set(ON_RESULTS)


@pytest.mark.parametrize("name", ON_RESULTS)
def test_a_filter_on_results_needs_leave_to_read_them(local, name):
    services, draft = local.services, fields(COUNT, key="count", result="metric")
    caller = replace(local.caller, permissions=local.caller.permissions - {"evaluations:read"})
    for wanted in only(name), Filter(id_part="a", also=only(name)):
        scope = Scope(MAY, MAY + timedelta(days=1), among=wanted)
        for call in (
            services.sessions.page(caller, wanted, EVERYTHING),
            services.sessions.numbered_page(caller, wanted, PagePosition()),
            services.sessions.events(caller, EventFilter(wanted), EVERYTHING, ascending=True),
            services.deleter.matches(caller, wanted),
            services.backfills.preview(caller, scope),
            services.backfills.start(caller, scope),
            services.authoring.sessions(caller, Pick(wanted)),
            services.authoring.fix(caller, draft, Pick(wanted)),
            services.authoring.try_out(caller, draft, Pick(wanted)),
        ):
            with pytest.raises(Forbidden, match="evaluations:read"):
                local.call(call)


def test_a_deletion_takes_the_sessions_that_a_listing_shows(scored):
    for option, text, expected in (
        ("--failed", "tone", {"broken"}),
        ("--not-passed", "*", {"bad"}),
        ("--skipped", "tone", {"idle"}),
        ("--unseen", "tone", {"blind"}),
        ("--status", "error", {"broken"}),
        ("--score", "tone:1..", {"good", "bad"}),
        ("--run-by", "tone@2", set()),
        ("--id-part", "B", {"bad", "broken", "blind"}),
        ("--agent", "good,idle", {"good", "idle"}),
        ("--lacks", "agent", set()),
        ("--failed", "tnoe", set()),
    ):
        wanted = read_filter("option", {option: text})
        assert set(previewed(scored, **filter_fields(wanted))) == expected, option
        assert scored.sessions(**vars(wanted)).keys() == expected, option


@pytest.mark.parametrize("name", ["user", "usre"])
def test_a_deletion_by_a_lacking_attribute_is_refused(scored, name):
    with refusal("invalid_filter"):
        previewed(scored, lacks=[name])


@pytest.mark.parametrize("blank", [{"agent_id": ""}, {"environments": []}, {"agent_id": None}])
def test_the_client_sends_no_deletion_with_an_empty_value(blank):
    with evalfleet.Client("127.0.0.1:1", "key") as client, pytest.raises(ValueError, match="empty"):
        client.preview_deletion("user_id:u7", **blank)


@pytest.mark.parametrize("session_id", [r"\\host\job", r"C:\x, 1", "a,b"])
def test_an_id_is_found_as_it_was_written(local, session_id):
    for each in session_id, "other":
        local.submit(document(each))
    wanted = read_filter("option", {"--session": session_id})
    assert list(local.sessions(**vars(wanted))) == [session_id]


@pytest.mark.parametrize(
    "blank", [{"attributes": ","}, {"score_filters": " "}, {"lacks": [""]}, {"versions": [","]}]
)
def test_a_blank_value_does_not_widen_a_deletion(local, blank):
    with refusal("invalid_filter"):
        previewed(local, environments=["production"], **blank)


def test_a_deletion_without_a_filter_is_refused(local):
    with refusal("invalid_filter"):
        previewed(local, latest_per_session=True)


@pytest.mark.parametrize(
    "bad", [("--failed", ""), ("--lacks", " , "), ("--score", "tone"), ("--status", "eror")]
)
def test_the_command_refuses_a_bad_filter_before_it_connects(bad, monkeypatch):
    monkeypatch.setattr("fleet.cli.remote.delete.connected", lambda: pytest.fail("it connected"))
    app = typer.Typer()
    app.command()(delete)
    result = CliRunner().invoke(app, ["--yes", "--environment", "production", *bad])
    assert result.exit_code == 2 and bad[0] in result.stderr


def test_a_try_out_takes_several_ids_in_one_text(local):
    def tried(ids):
        pick = Pick(read_filter("message", {"session_id": ids}))
        runs = local.do(local.services.authoring.try_out, fields(), pick).runs
        return sorted(run.session_id for run in runs)

    for name in "a", "b", "c,d":
        local.submit(document(name, event("e")))
    assert (tried("a,b"), tried("c,d")) == (["a", "b"], ["c,d"])
    with refusal("session_not_found"):
        tried("a,typo")
