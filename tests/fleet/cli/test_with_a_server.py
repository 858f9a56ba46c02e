import csv
import socket
import subprocess
import tomllib
from functools import partial

import pytest

from tests.support.common import an_eval, cli, document, json_lines, scored, write_eval, write_lines


@pytest.fixture
def command(sqlite_tenant):
    return partial(cli, env=sqlite_tenant.env)


def test_deploy_submit_and_read_results(command, tmp_path):
    evals = write_eval(tmp_path, "EvalResult(score=Score(0.5), reasoning='why', labels=['x'])")
    sessions = write_lines(tmp_path / "s.jsonl", [document("a"), document("b")])
    assert command("deploy", evals).stdout == "deployed check@1\n"
    served = sorted(json_lines(command("submit", sessions, "--wait", "--json")), key=str)
    assert sorted(json_lines(command("results", "--json")), key=str) == served
    local = json_lines(cli("run", evals, "--sessions", sessions, "--json"))
    stored = "duration_ms evaluation_id session_revision origin completed_at".split()
    assert all(row[name] for row in served for name in stored)
    blank = dict.fromkeys(stored)
    assert [row | blank for row in served] == [row | blank for row in local]
    assert "2 had been sent before" in command("submit", sessions).stderr
    assert len(command("results", "--session", "a", "--since", "1h").stdout.splitlines()) == 2
    assert command("explain", "a").stdout.split()[3:] == ["check@1", "scored", "0.5", "why"]
    assert len(json_lines(command("re-evaluate", "a", "--wait", "--json"))) == 1


def test_versions(command, tmp_path):
    first = write_eval(tmp_path, labels=["a"]).read_text()
    command("deploy", tmp_path)
    clash = command("deploy", write_eval(tmp_path, "EvalResult(score=Score(0))"))
    assert (clash.returncode, "new version" in clash.stderr) == (1, True)
    second = write_eval(tmp_path, version="2", labels=["a"])
    assert "in place of 1" in command("deploy", second).stdout
    assert command("evals", "enable", "check@1").stdout == "check@1 is enabled\n"
    assert tomllib.loads(command("evals", "show", "check").stdout) == tomllib.loads(first)
    command("evals", "edit", "check", "--name", "New", "--label", "")
    [live] = json_lines(command("evals", "list", "--enabled", "--json"))
    assert (live["eval"]["name"], live["eval"]["labels"]) == ("New", [])


def test_backfill(command, tmp_path):
    assert "backfill" in command("submit", write_lines(tmp_path / "s.jsonl", [document()])).stderr
    command("deploy", write_eval(tmp_path))
    window = "backfill", "--since", "2026-05-01", "--until", "2026-06-01"
    [preview] = json_lines(command(*window, "--preview", "--json"))
    assert preview["runs_by_eval"] == {"check": 1}
    assert command(*window).stdout.endswith("done: 1 of 1 session scored\n")
    assert "1 of 1 session scored" in command("backfill", "list").stdout


def test_keys(command, sqlite_tenant):
    secret = command("keys", "create", "ci", "--permission", "evaluations:read").stdout.strip()
    as_ci = partial(cli, env=sqlite_tenant.env | {"EVALFLEET_TOKEN": secret})
    assert as_ci("evals").returncode == 0
    command("keys", "revoke", json_lines(command("keys", "list", "--json"))[0]["key_id"])
    after = as_ci("evals")
    assert (after.returncode, "EVALFLEET_TOKEN" in after.stderr) == (2, True)


def test_no_server(sqlite_tenant):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        done = cli("results", env=sqlite_tenant.env | {"EVALFLEET_SERVER": address})
    assert (done.returncode, f"no server answers at {address}" in done.stderr) == (2, True)


def test_a_key_that_may_not_wait_stores_nothing(command, sqlite_tenant, tmp_path):
    key = sqlite_tenant.key_with("events:write")
    sessions = write_lines(tmp_path / "s.jsonl", [document()])
    done = cli("submit", sessions, "--wait", env=sqlite_tenant.env | {"EVALFLEET_TOKEN": key})
    assert (done.returncode, "evaluations:read" in done.stderr) == (2, True)
    assert list(sqlite_tenant.client.list_events()) == []


def test_a_misspelt_name_does_not_look_like_an_answer(command, sqlite_server, tmp_path):
    command("deploy", write_eval(tmp_path))
    assert "did you mean `check`" in command("results", "--eval", "chekc").stderr
    assert "no eval has" not in command("results", "--eval", "check").stderr
    done = cli("keys", "list", "--organisation", "nobody", env=sqlite_server.client_env)
    assert (done.returncode, "there is no organisation" in done.stderr) == (2, True)


def test_the_address_of_the_pages_is_not_the_server(sqlite_tenant):
    address = sqlite_tenant.server.started["http"].removeprefix("http://")
    done = cli("results", env=sqlite_tenant.env | {"EVALFLEET_SERVER": address})
    assert (done.returncode, "its gRPC address" in done.stderr) == (2, True)


def test_releases_side_by_side_sampling_and_deleting(sqlite_tenant, tmp_path):
    def run(*arguments):
        return cli(*arguments, env=sqlite_tenant.env, stdin=subprocess.DEVNULL)

    sessions = [
        document(f"s{n}", attributes={"release": f"1.{n % 2}", "user_id": f"u,{n // 3}"})
        for n in range(5)
    ]
    path = write_lines(tmp_path / "sessions.jsonl", sessions)
    run("deploy", write_eval(tmp_path))
    run("submit", path, "--wait")
    [found] = json_lines(run("results", "aggregate", "--group-by", "release", "--json"))
    assert [(each["value"], each["total"]) for each in found["groups"]] == [("1.0", 3), ("1.1", 2)]
    assert "0.4385 to 1" in run("results", "aggregate", "--group-by", "release").stdout
    assert len(json_lines(run("results", "--attribute", "release=1.1", "--json"))) == 2
    query = "/evaluations/aggregate?group_by=release&attributes=user_id:u\\,1"
    assert [each["total"] for each in sqlite_tenant.http.get(query).json()["groups"]] == [1, 1]

    run("evals", "edit", "check", "--sample", "0.1")
    assert "sample = 0.1" in run("evals", "show", "check").stdout

    of_a_user = "delete", "--attribute", "user_id=u,0"
    assert run(*of_a_user, "--preview").stdout.split() == ["s0", "s1", "s2"]
    assert run(*of_a_user).returncode == 2
    assert run(*of_a_user, "--yes").returncode == 0
    assert run("delete", "s3", "nobody").returncode == 2
    assert "stays deleted" in run("submit", path).stderr
    assert [each["session_id"] for each in json_lines(run("results", "--json"))] == ["s4"]


def test_the_runs_of_many_sessions_are_summed_up_and_only_failures_listed(
    command, sqlite_tenant, tmp_path
):
    sqlite_tenant.client.deploy(
        an_eval(code="EvalResult(Score(1 / int(session.session_id != 's7')))")
    )
    sessions = write_lines(tmp_path / "s.jsonl", [document(f"s{n}") for n in range(21)])
    rows = [line.split() for line in command("submit", sessions, "--wait").stdout.splitlines()]
    assert [row[0] for row in rows if "check@1" in row] == ["s7", "check@1"]
    assert rows[-1][:4] == ["check@1", "20", "0", "1"]


def test_csv_has_the_facts_of_each_session_as_text(command, sqlite_tenant):
    sqlite_tenant.client.deploy(an_eval())
    for name in "a,b", "c":
        facts = {"agent_id": "=cmd()", "attributes": {"release": "1.10"}}
        scored(sqlite_tenant.client, document(name) | facts)
    for view, score in ("runs", "numeric_value"), ("sessions", "score.check"):
        lines = command("results", view, "--csv").stdout.removeprefix("\ufeff").splitlines()
        rows = {row["session_id"]: row for row in csv.DictReader(lines)}
        assert rows.keys() == {"a,b", "c"}
        for row in rows.values():
            assert (row["agent_id"], row["environment"]) == ("'=cmd()", "production")
            assert (row["attributes"], row[score]) == ('{"release": "1.10"}', "1.0")
            assert row["ended_at"].startswith("2026-05-10T12:00")


def test_csv_of_runs_needs_no_leave_to_read_sessions(sqlite_tenant):
    sqlite_tenant.client.deploy(an_eval())
    scored(sqlite_tenant.client, document())
    env = sqlite_tenant.env | {"EVALFLEET_TOKEN": sqlite_tenant.key_with("evaluations:read")}
    done = cli("results", "--csv", env=env)
    [row] = csv.DictReader(done.stdout.splitlines())
    of_the_session = "agent_id", "environment", "started_at", "ended_at", "attributes"
    assert (row["eval_key"], {row[name] for name in of_the_session}) == ("check", {""})
    assert "lacks events:read" in done.stderr
