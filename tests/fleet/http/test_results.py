import csv
import io
import random
import statistics
import subprocess

import pytest

from evalfleet.v1.results_pb2 import EvaluationFilter
from examples.launch import COMMAND
from tests.support.common import SPIN, an_eval, cli, document, event, json_lines, scored

VALUE = "session.events[0].payload['v']"


def with_value(name, value, **more):
    return document(name, event("e", v=value), **more)


def evaluations(tenant, **query):
    return tenant.http.get("/evaluations", params=query).raise_for_status().json()["evaluations"]


def test_an_evaluation_field_by_field(tenant):
    code = """EvalResult(Score(0.5), {"n": 3}, {"ok": False}, reasoning="why", summary="so")"""
    tenant.client.deploy(an_eval("good", code))
    tenant.client.deploy(an_eval("bad", "EvalResult(score=Score(1 / 0))"))
    receipt = tenant.client.submit(document(), wait=True)
    [row] = evaluations(tenant)
    assert row.pop("completed_at") == row.pop("created_at") and row.pop("duration_ms") > 0
    assert [(run["eval_version"], run["status"], run["origin"]) for run in row.pop("runs")] == [
        ("1", "failed", "managed"),
        ("1", "succeeded", "managed"),
    ]
    assert row == {
        "evaluation_id": receipt.evaluation_id,
        "id": receipt.evaluation_id,
        "session_id": "s1",
        "agent_id": "agent",
        "environment": "production",
        "status": "done",
        "scores": {"good": 0.5, "good.n": 3, "good.ok": 0},
        "reasoning": {"good": "why"},
        "summary": "so",
        "error": None,
        "attempt_count": 1,
        "finished": True,
    }
    over_grpc = tenant.client.get_evaluation(receipt.evaluation_id)
    assert (over_grpc.reasoning, over_grpc.summary) == ({"good": "why"}, "so")
    assert (over_grpc.attempt_count, over_grpc.HasField("error")) == (1, False)


def test_each_filter_lists_only_the_evaluations_that_match(tenant):
    client = tenant.client
    code = f"{SPIN} if {VALUE} == 'spin' else EvalResult(score=Score({VALUE}))"
    fields = {"code": code, "condition": f"{VALUE} is not None"}
    for name, value in ("a", 0.2), ("a", 0.5), ("b", 0.8), ("c", "spin"), ("d", "x"), ("e", None):
        # Only the run that is to time out has a limit that a busy machine could reach.
        client.deploy(an_eval(version=name, timeout_seconds=0.5 if name == "c" else 60, **fields))
        scored(client, with_value(name, value, environment=f"env-{name}", agent_id=name))

    def found(**query):
        return "".join(row["session_id"] for row in evaluations(tenant, **query))

    assert (found(status="done"), found(status="timeout"), found(status="error")) == (
        "ebaa",
        "c",
        "d",
    )
    assert found(score_filters="check:0.5..0.8") == "ba"
    assert found(score_filters="check:..") == found(environment="env-a, env-b") == "baa"
    assert found(score_filters="check:..0.5,check:0.5..") == "a"
    assert found(latest_per_session="true", session_id="a") == "a"
    assert (
        found(latest_per_session="true", score_filters="check:..0.2")
        == found(score_filters="x:..")
        == ""
    )
    [row] = evaluations(tenant, agent_id="d")
    assert found(ts_from=row["completed_at"], ts_to=row["completed_at"]) == "d"
    assert "must be a number" in row["error"]
    assert tenant.http.get("/evaluations/environments").json() == [f"env-{n}" for n in "abcde"]
    over_grpc = client.list_evaluations(EvaluationFilter(score_filters="check:0.5.."))
    assert [dict(each.scores) for each in over_grpc] == [{"check": 0.8}, {"check": 0.5}]
    assert len(list(client.list_runs(score_filters="check:..", latest_per_session=True))) == 2


@pytest.mark.parametrize(
    "query",
    [
        *({"score_filters": text} for text in ("a", "a:1", ":1..2", "a:x..", "a:nan..", "a:2..1")),
        {"score_filters": ",".join(["a:.."] * 21)},
        {"status": "fine"},
        {"ts_from": "yesterday"},
        {"limit": "0"},
        {"cursor": "x"},
    ],
    ids=str,
)
def test_a_bad_filter_is_a_400_that_names_it(sqlite_tenant, query):
    answer = sqlite_tenant.http.get("/evaluations", params=query)
    assert (answer.status_code, next(iter(query)) in answer.json()["error"]) == (400, True)


def test_aggregates_equal_plain_arithmetic_and_paging_holds_while_rows_arrive(tenant):
    client, rng = tenant.client, random.Random(1)
    code = f"EvalResult(metrics={{'m': {VALUE}, 'big': 1e300}}, assertions={{'up': {VALUE} > 0}})"
    client.deploy(an_eval("m", code, result="metric"))
    values = [rng.uniform(-5, 100) for _ in range(14)]
    sessions = [with_value(f"s{n}", value) for n, value in enumerate([*values, "fails"])]
    list(client.watch(receipt.evaluation_id for receipt in client.submit_all(sessions)))

    for query, chosen in ({}, values), (
        {"score_filters": "m:20.."},
        [v for v in values if v >= 20],
    ):
        found = tenant.http.get(
            "/evaluations/aggregate", params=query | {"featured_keys": "m"}
        ).json()
        assert found["status_counts"] == {
            "done": len(chosen),
            "error": int(not query),
            "timeout": 0,
        }
        timeline = found["timeline"]
        assert (timeline["bucket_unit"], timeline["from"]) == ("minute", None)
        assert found["total"] == sum(point["count"] for point in timeline["points"])
        assert [point["means"] for point in timeline["points"] if point["means"]] == [
            {"m": point["mean"]} for point in found["score_stats"][0]["timeline"]
        ]
        expected = {
            "m": chosen,
            "m.big": [1e300] * len(chosen),
            "m.up": [float(v > 0) for v in chosen],
        }
        assert [stats["key"] for stats in found["score_stats"]] == list(expected)
        for stats in found["score_stats"]:
            assert (stats["avg"], stats["p50"]) == (stats["mean"], stats["median"])
            measures = len, statistics.fmean, min, max, statistics.median
            wanted = [measure(expected[stats["key"]]) for measure in measures]
            assert [stats[n] for n in ("count", "mean", "min", "max", "median")] == pytest.approx(
                wanted
            )

    client.deploy(an_eval("m", version="2"))
    seen, cursor = [], ""
    while cursor is not None:
        page = tenant.http.get("/evaluations", params={"limit": 4, "cursor": cursor}).json()
        seen += [row["session_id"] for row in page["evaluations"]]
        cursor = page["next_cursor"]
        scored(client, document(f"later{len(seen)}"))
    assert sorted(seen) == sorted(each["session_id"] for each in sessions)
    by_kind = client.aggregate(keys=["m"]).score_stats
    assert sorted((stats.key, stats.count) for stats in by_kind) == [("m", 4), ("m", 14)]


def test_the_command_gives_the_same_and_csv_cells_stay_text(sqlite_tenant):
    code = f"EvalResult(metrics={{'check': -1}}, reasoning={VALUE})"
    sqlite_tenant.client.deploy(an_eval(code=code, result="metric"))
    scored(sqlite_tenant.client, with_value("=1+1", ' @SUM(A1),"é"\nnext'))
    env = sqlite_tenant.env
    [row] = csv.DictReader(
        io.StringIO(cli("results", "--csv", env=env).stdout.removeprefix("\ufeff"))
    )
    assert (row["session_id"], row["reasoning"]) == ("'=1+1", '\' @SUM(A1),"é"\nnext')
    assert row["numeric_value"] == "-1.0"
    [found] = json_lines(cli("results", "aggregate", "--score", "check:..0", "--json", env=env))
    assert (found["total"], found["score_stats"][0]["median"]) == (1, -1)
    assert "check=-1" in cli("results", "evaluations", env=env).stdout
    assert json_lines(cli("events", "--json", env=env))[0]["payload"]["v"].endswith("next")


def test_csv_keeps_a_carriage_return_and_the_table_owns_up_to_counting_twice(sqlite_tenant):
    client, env = sqlite_tenant.client, sqlite_tenant.env
    client.deploy(an_eval(code=f"EvalResult(Score(1), reasoning={VALUE})"))
    client.deploy(an_eval("broken", "EvalResult(Score(1 / 0))"))
    scored(client, with_value("s", "a\r\nb\rc\td"))
    command = [COMMAND, "results", "--csv", "--eval", "check"]
    written = subprocess.run(command, env=env, capture_output=True).stdout.decode("utf-8-sig")
    assert next(csv.DictReader(io.StringIO(written, newline="")))["reasoning"] == "a\r\nb\rc\td"
    list(client.watch([client.re_evaluate("s")]))
    assert (
        "count more than once" in cli("results", "aggregate", "--every-evaluation", env=env).stdout
    )
    *head, last = cli("results", "aggregate", "--latest", env=env).stdout.splitlines()
    assert (len(head), last.split()) == (3, ["broken", *"-0----010"])
    assert "check=1" in cli("results", "sessions", "--failed", "broken", env=env).stdout


def test_sessions_are_listed_with_their_scores_for_a_key_that_may_read_those(tenant):
    tenant.client.deploy(an_eval(code=f"EvalResult(Score({VALUE}, passed={VALUE} > 0.5))"))
    for name, value in ("a", 0.25), ("b", 1), ("c", "fails"):
        scored(tenant.client, with_value(name, value))

    def found(key=tenant.key, **query):
        headers = {"authorization": f"Bearer {key}"}
        return tenant.http.get("/v1/sessions", params=query, headers=headers)

    first = found(limit=2).json()
    rows = first["sessions"] + found(cursor=first["next_cursor"]).json()["sessions"]
    assert [(row["session_id"], row["status"], row["scores"]) for row in rows] == [
        ("c", "error", {}),
        ("b", "done", {"check": 1}),
        ("a", "done", {"check": 0.25}),
    ]
    for query, name in ({"failed": "*"}, "c"), ({"not_passed": "x,check"}, "a"):
        assert [row["session_id"] for row in found(**query).json()["sessions"]] == [name]
        assert [row["session_id"] for row in evaluations(tenant, **query)] == [name]
    narrow = tenant.key_with("events:read")
    assert [row["scores"] for row in found(narrow).json()["sessions"]] == [{}] * 3
    assert found(narrow, score_filters="check:1..").status_code == 403


def test_a_list_of_environments_that_is_cut_says_so(sqlite_tenant):
    client, http = sqlite_tenant.client, sqlite_tenant.http
    list(client.submit_all(document(f"s{n}", environment=f"e{n}") for n in range(1000)))
    assert "x-truncated" not in http.get("/evaluations/environments").headers
    client.submit(document("last", environment="z"))
    answer = http.get("/evaluations/environments")
    assert (len(answer.json()), answer.headers["x-truncated"]) == (1000, "true")
    assert "more environments" in cli("results", "environments", env=sqlite_tenant.env).stderr


VIEW = {"name": "Ops", "thresholds": {"a": {"green": 0.9, "amber": 0.5}}}


@pytest.fixture
def address(tenant):
    """That of a saved dashboard."""
    return "/v1/dashboards/" + tenant.http.post("/v1/dashboards", json=VIEW).json()["dashboard_id"]


def test_a_changed_dashboard_is_listed_as_it_was_saved(tenant, address):
    assert tenant.http.put(address, json=VIEW | {"window_hours": 1}).status_code == 200
    [saved] = tenant.http.get("/v1/dashboards").json()["dashboards"]
    assert saved == tenant.http.get(address).json()
    assert (saved["window_hours"], saved["thresholds"]) == (1, VIEW["thresholds"])


def test_a_dashboard_can_be_sent_back_as_it_was_read(tenant, address):
    saved = tenant.http.get(address).json()
    renamed = tenant.http.put(address, json=saved | {"name": "New"}).json()
    assert renamed == saved | {"name": "New", "updated_at": renamed["updated_at"], "revision": 2}


def test_a_stale_revision_neither_changes_nor_deletes_a_dashboard(tenant, address):
    http, saved = tenant.http, tenant.http.get(address).json()
    renamed = http.put(address, json=saved | {"name": "New"}).json()
    for stale in http.put(address, json=saved), http.delete(address, params={"revision": 1}):
        assert (stale.status_code, stale.json()["reason"]) == (409, "stale_revision")
    assert http.get(address).json() == renamed


def test_a_bad_change_leaves_a_dashboard_as_it_was(tenant, address):
    saved = tenant.http.get(address).json()
    for bad in VIEW | {"score_filters": "torn"}, {"name": " "}:
        assert tenant.http.put(address, json=bad).status_code == 400
    assert tenant.http.get(address).json() == saved


def test_a_deleted_dashboard_is_not_found(tenant, address):
    assert [tenant.http.delete(address).status_code for _ in range(2)] == [204, 404]
