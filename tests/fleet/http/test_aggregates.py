"""The command, HTTP and the client give the same aggregate."""

import pytest

from evalfleet.v1.results_pb2 import EvaluationFilter
from tests.support.common import an_eval, cli, document, event, json_lines, refused

CODE = "EvalResult(assertions={'ok': session.events[-1].payload['ok']})"
MISSPELT = "no session has an attribute called 'modle'; did you mean 'model'?"


@pytest.fixture
def chat(sqlite_tenant):
    """In each of two releases, one session fails at first and passes in its second turn."""
    sqlite_tenant.client.deploy(an_eval("ok", CODE, result="assertion"))
    for release in "12":
        attributes = {"release": release, "task": "refund", "model": "m"}
        for turns in [False], [False, True]:
            events = [event("e", ok=ok) for ok in turns]
            sqlite_tenant.client.submit(
                document(release, *events, attributes=attributes), wait=True
            )
    return sqlite_tenant


def over_http(tenant, **query):
    return tenant.http.get("/evaluations/aggregate", params=query).raise_for_status().json()


def by_command(tenant, *flags):
    [found] = json_lines(cli("results", "aggregate", "--json", *flags, env=tenant.env))
    return found


def test_each_session_counts_once_by_default(chat):
    assert chat.client.aggregate().score_stats[0].mean == 1
    assert [found["score_stats"][0]["mean"] for found in (over_http(chat), by_command(chat))] == [
        1,
        1,
    ]


def test_every_evaluation_can_be_counted(chat):
    assert chat.client.aggregate(every_evaluation=True).score_stats[0].mean == 0.5
    assert over_http(chat, latest_per_session="false")["score_stats"][0]["mean"] == 0.5
    assert by_command(chat, "--every-evaluation")["score_stats"][0]["mean"] == 0.5
    with refused("invalid_filter"):
        chat.client.aggregate(EvaluationFilter(latest_per_session=True), every_evaluation=True)


def test_groups_are_paired_alike_everywhere(chat):
    [_, newer] = over_http(chat, group_by="release", pair_by="task")["groups"]
    [stats] = newer["score_stats"]
    assert (newer["baseline"], stats["pass_k"], stats["difference"]) == ("1", {"1": 1}, 0)
    assert by_command(chat, "--group-by", "release", "--pair-by", "task")["groups"][1] == newer


def test_a_misspelt_group_is_named(chat):
    done = cli("results", "aggregate", "--group-by", "modle", env=chat.env)
    assert done.stderr.strip() == MISSPELT and "(none)" not in done.stdout
    assert over_http(chat, group_by="modle")["warnings"] == [MISSPELT]


def test_a_misspelt_filter_is_named(chat):
    for path in "/evaluations", "/evaluations/aggregate", "/v1/sessions":
        assert chat.http.get(f"{path}?attributes=modle:m").json()["warnings"] == [MISSPELT]
        assert "warnings" not in chat.http.get(f"{path}?attributes=model:other").json()
    for listing in (
        lambda: list(chat.client.list_runs(attributes="modle:m")),
        lambda: list(chat.client.list_sessions(EvaluationFilter(attributes="modle:m"))),
        lambda: chat.client.preview_deletion("modle:m"),
    ):
        with pytest.warns(UserWarning, match="did you mean 'model'"):
            listing()


def test_every_surface_says_what_a_group_means(chat):
    for found in over_http(chat, group_by="tool"), by_command(chat, "--group-by", "tool"):
        assert (found["grouped_by"], found["groups"][0]["value"]) == ("tool", "(none)")
    assert over_http(chat, tool="lookup")["total"] == 0
    findings = chat.http.get("/v1/findings", params={"group_by": "model"}).json()
    assert findings["grouped_by"] == "attribute"
    printed = cli("results", "aggregate", "--group-by", "model", env=chat.env).stdout
    assert "grouped by their attribute model" in printed
    assert "in each" in cli("results", "findings", "--group-by", "tool", env=chat.env).stderr
