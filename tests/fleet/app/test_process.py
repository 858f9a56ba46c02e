import grpc
import httpx
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

from sandbox.jail.config import nsjail_binary
from tests.support.commands import Process
from tests.support.common import (
    an_eval,
    cli,
    document,
    event,
    eventually,
    refused,
    scored,
    write_lines,
)

METRICS = "--metrics", "127.0.0.1:0"


def samples(process):
    text = httpx.get(process.started["metrics"] + "/metrics", timeout=120).text
    return {
        (sample.name.removeprefix("evalfleet_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def serving(server):
    with grpc.insecure_channel(server.started["grpc"]) as channel:
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    return answer.status == answer.SERVING


def test_without_a_jail_it_keeps_sessions_says_why_and_recovers(tmp_path):
    link = tmp_path / "nsjail"
    with Process(tmp_path, *METRICS, env={"EVALFLEET_NSJAIL": str(link)}) as server:
        client = server.client()
        assert not serving(server)
        assert httpx.get(server.started["http"] + "/ready", timeout=120).json() == {
            "status": "not ready"
        }
        assert (
            "EVALFLEET_NSJAIL"
            in httpx.get(server.started["metrics"] + "/ready", timeout=120).json()["cause"]
        )
        client.deploy(an_eval())
        sessions = write_lines(tmp_path / "s.jsonl", [document()])
        done = cli("submit", sessions, "--wait", env=server.client_env)
        assert (done.returncode, "cannot start a jail" in done.stderr) == (3, True)
        found = samples(server)
        assert found["backlog_jobs", "live"] == 1
        assert found["backlog_age_seconds", "live"] > 0 < found["jail_failures_total",]
        link.symlink_to(nsjail_binary())
        eventually(lambda: serving(server))
        assert scored(client, document())["check"].status == "succeeded"


def test_it_is_not_ready_while_the_database_is_away(tmp_path, own_postgres):
    flags = "--database-url", own_postgres.new_database(), *METRICS
    with Process(tmp_path, *flags, role="worker") as worker:

        def ready():
            return httpx.get(worker.started["metrics"] + "/ready", timeout=120).status_code == 200

        assert ready()
        own_postgres.crash()
        eventually(lambda: not ready())
        assert samples(worker)["jail_starts_total",] > 0
        own_postgres.start()
        eventually(ready)


def test_metrics_and_logs_hold_nothing_that_a_user_chose(tmp_path):
    with Process(tmp_path, *METRICS) as server, server.client() as client:
        client.deploy(an_eval("own_key", "{}[session.events[0].payload['text']]"))
        assert (
            "private"
            in scored(client, document("own_id", event("e", text="private")))[
                "own_key"
            ].error_message
        )
        with refused("invalid_session"):
            client.submit(document("s", event("e", "private")))
        found = eventually(lambda: (s := samples(server)).get(("runs_total", "failed")) and s)
    assert found["rpcs_total", "OK", "SubmitSession"] == 1
    assert found["queue_seconds_count", "live"] == found["run_seconds_count",] == 1
    assert "own_" not in str(found)
    assert "private" not in server.log_path.read_text()
    assert len(server.log()) == len(server.log_path.read_text().splitlines())


def test_a_second_server_on_one_folder_or_port_is_refused(sqlite_server, tmp_path):
    address = sqlite_server.started["grpc"]
    same_folder = cli("serve", "--data", sqlite_server.log_path.parent / "data")
    assert (same_folder.returncode, "already using" in same_folder.stderr) == (2, True)
    same_port = cli("serve", "--data", tmp_path, "--grpc", address)
    assert (same_port.returncode, f"cannot listen on {address}" in same_port.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "mentions"),
    [
        ("serve --grpc 50051", "HOST:PORT"),
        ("serve --database-url mysql://u:hunter2@h/d", "postgresql://"),
        ("serve --database-url postgresql://u:hunter2@/d?host=/absent", "cannot open the database"),
        ("serve --tls-key /etc/passwd", "go together"),
        ("serve --data /etc/passwd/data", "cannot use"),
        ("worker", "needs --database-url"),
    ],
)
def test_bad_settings_are_named(tmp_path, arguments, mentions):
    done = cli(*arguments.split(), cwd=tmp_path, timeout=60)
    assert done.returncode == 2
    assert mentions in done.stderr and "hunter2" not in done.stderr
