import json
import time
from collections import defaultdict
from itertools import pairwise

import psycopg

from tests.support.commands import Process
from tests.support.common import (
    SPIN,
    an_eval,
    document,
    eventually,
    flat,
    scored,
    sparing_the_cores,
)
from tests.support.scripted import HANG, HANG_UP, Reply, Scripted

DONE = Reply({"status": "done", "scores": {"a": 2}, "reasoning": {"a": "\0"}, "summary": "s"})


def pending(name, **more):
    return Reply({"status": "pending", "job_id": f"{name}/?"} | more)


# By session: the replies, of which the last repeats; then status, attempts and part of the error.
TABLE = {
    "done": ([DONE], "done", 1, ""),
    "5xx": ([Reply(status=500), Reply(status=503), DONE], "done", 3, ""),
    "429": ([Reply(status=429), DONE], "done", 2, ""),
    "hang-up": ([HANG_UP, DONE], "done", 2, ""),
    "timeout": ([HANG, DONE], "done", 2, ""),
    "always-5xx": ([Reply(status=502)], "error", 3, "HTTP 502 (3 attempts)"),
    "4xx": ([Reply(status=404)], "error", 1, "HTTP 404"),
    "redirect": ([Reply(status=307, headers={"location": "/elsewhere"})], "error", 1, "HTTP 307"),
    "not-json": ([Reply("<html>")], "error", 1, "not JSON"),
    "other-shape": ([Reply({"status": "done", "scores": {"a": "2"}})], "error", 1, "scores.a"),
    "no-job-id": ([Reply({"status": "pending"})], "error", 1, "job_id"),
    "says-error": ([Reply({"status": "error", "error": "no key"})], "error", 1, "no key"),
    "polled": ([pending("polled", next_poll_secs=0), Reply(status=500), DONE], "done", 1, ""),
    "poll-4xx": ([pending("poll-4xx"), Reply(status=410)], "error", 1, "HTTP 410"),
    "poll-5xx": ([pending("poll-5xx"), Reply(status=500)], "error", 1, "(3 attempts)"),
    "for-ever": ([pending("for-ever", next_poll_secs=0.01)], "timeout", 1, "after 20 s"),
}


class Evaluator(Scripted):
    def __init__(self, replies, config):
        self.times = defaultdict(list)

        def script(request):
            if request.path.endswith("/config"):
                return Reply(config)
            polled = request.path.removeprefix("/base/evaluate/").removesuffix("%2F%3F")
            name = json.loads(request.body)["session_id"] if request.body else polled
            self.times[name].append(time.monotonic())
            return replies[name][min(len(self.times[name]), len(replies[name])) - 1]

        super().__init__(script)
        self.env = {"EVALUATOR_ENDPOINT": f"{self.url}/base", "EVALUATOR_TOKEN": "t"}


def test_every_row_of_the_retry_and_polling_table(
    tmp_path, database_flags, as_operator, new_tenant
):
    config = {"inactivity_timeout_secs": 0.2, "default_poll_interval_secs": 2}
    replies = {name: row[0] for name, row in TABLE.items()} | {"silent": [DONE]}
    env = {
        "EVALUATOR_MAX_ATTEMPTS": "3",
        "EVALUATOR_REQUEST_TIMEOUT_MS": "10000",
        "EVALUATOR_MAX_POLL_DURATION_SECS": "20",
        "EVALUATOR_CONFIG_REFRESH_SECS": "1",
        "EVALUATOR_POLLING_INTERVAL_SECS": "3600",
        "EVALFLEET_RETRY_SECONDS": "0.05",
    }
    with (
        Evaluator(replies, config) as outside,
        Process(tmp_path, *database_flags, env=env | outside.env) as server,
    ):
        tenant = as_operator(server)
        new_tenant(server).client.submit(document("of another organisation"))
        tenant.client.add_events([flat("step", session_id="silent")])
        eventually(lambda: "silent" in outside.times)
        ids = [receipt.evaluation_id for receipt in tenant.client.submit_all(map(document, TABLE))]
        polling = eventually(lambda: list(tenant.client.list_jobs(status="polling")))
        assert {job.status for job in polling} == {"polling"}
        list(tenant.client.watch(ids))
        rows = {
            row["session_id"]: row for row in tenant.http.get("/evaluations").json()["evaluations"]
        }
        exported = tenant.http.get("/sessions/done/export").content

    for name, (_, status, attempts, error) in TABLE.items():
        assert (rows[name]["status"], rows[name]["attempt_count"]) == (status, attempts), name
        assert error in (rows[name]["error"] or "")
    done = rows["done"]
    assert (done["scores"], done["reasoning"], done["summary"]) == ({"a": 2}, {"a": "\ufffd"}, "s")
    assert [(run["origin"], run["eval_version"]) for run in done["runs"]] == [("customer", "")]
    assert exported in [request.body for request in outside.requests]
    assert {request.headers["authorization"] for request in outside.requests} == {"Bearer t"}
    assert set(outside.times) == set(replies)
    assert sum(request.path == "/base/config" for request in outside.requests) > 1
    # Only lower bounds: a slow machine can lengthen a wait, but never shorten it.
    assert all(later - earlier >= 0.99 for earlier, later in pairwise(outside.times["for-ever"]))
    assert outside.times["poll-4xx"][1] - outside.times["poll-4xx"][0] >= 1.99


def test_waits_double_are_capped_at_an_hour_and_an_idle_process_looks_again(tmp_path, postgres):
    replies = {"far": [pending("far", next_poll_secs=1e9)], "down": [Reply(status=500)]}
    replies["fine"] = [DONE]  # Without it, `down` could not be told from an outage.
    flags = "--database-url", postgres.new_database()
    env = {"EVALUATOR_MAX_POLL_DURATION_SECS": "86400", "EVALUATOR_POLL_IDLE_SECS": "0.1"}
    with Evaluator(replies, {}) as outside:
        env |= outside.env | {"EVALFLEET_RETRY_SECONDS": "0.2"}
        with Process(tmp_path, *flags, env=env) as server, server.client() as client:
            started = time.time()
            list(client.submit_all(map(document, replies)))
            [job] = eventually(lambda: list(client.list_jobs(status="polling")))
            assert started + 3599 <= job.next_attempt_at.seconds <= time.time() + 3600
            eventually(lambda: len(outside.times["down"]) == 5)
            eventually(lambda: not list(client.list_jobs(status="pending")))
            with psycopg.connect(flags[1]) as elsewhere:  # which wakes nobody
                elsewhere.execute("UPDATE jobs SET next_attempt_at = 0")
            eventually(lambda: len(outside.times["far"]) == 2)
    for doublings, (earlier, later) in enumerate(pairwise(outside.times["down"])):
        assert later - earlier >= 0.1 * 2**doublings


def test_a_dead_evaluator_holds_only_its_slots_and_polling_survives_a_crash(tmp_path, as_operator):
    replies = defaultdict(lambda: [HANG], slow=[pending("slow")])
    env = {"EVALUATOR_WORKERS": "1", "EVALUATOR_CLAIM_BATCH": "2"}
    env |= {"EVALUATOR_POLLING_INTERVAL_SECS": "1", "EVALUATOR_REQUEST_TIMEOUT_MS": "600000"}
    with Evaluator(replies, {}) as outside:
        with Process(tmp_path, env=env | outside.env) as server, server.client() as client:
            client.deploy(an_eval())
            slow = client.submit(document("slow")).evaluation_id
            eventually(lambda: len(outside.times["slow"]) > 1)
            for number in range(4):
                assert scored(client, document(f"s{number}"))["check"].status == "succeeded"
            eventually(lambda: "s1" in outside.times)
            assert set(outside.times) == {"slow", "s0", "s1"}
            server.child.kill()
        replies["slow"] = replies["s2"] = replies["s3"] = [DONE]
        with Process(tmp_path, env=env | outside.env) as server:
            [evaluation] = server.client().watch([slow])
    assert dict(evaluation.scores) == {"a": 2, "check": 1}
    assert sum(b'"slow"' in request.body for request in outside.requests) == 1


def test_one_evalfleet_is_anothers_outside_evaluator(tmp_path, sqlite_tenant, as_operator):
    theirs = sqlite_tenant
    theirs.client.deploy(an_eval("check", "EvalResult(Score(0.25), {'n': 4}, reasoning='why')"))
    theirs.client.deploy(
        an_eval("slow", SPIN, condition="session.session_id == 'slow'", timeout_seconds=11)
    )
    key = theirs.key_with("events:write", "evaluations:read")
    env = {"EVALUATOR_ENDPOINT": theirs.server.started["http"], "EVALUATOR_TOKEN": key}
    with Process(tmp_path, env=env) as server, sparing_the_cores(theirs.server):
        ours = as_operator(server)
        ours.client.deploy(an_eval())
        ids = [ours.client.submit(document(name)).evaluation_id for name in ("quick", "slow")]
        eventually(lambda: [job for job in ours.client.list_jobs() if job.status == "polling"])
        for evaluation in ours.client.watch(ids):
            assert evaluation.scores == {"check": 1, "customer.check": 0.25, "customer.check.n": 4}
    again = theirs.http.post("/evaluate", json=document("quick")).json()
    assert (again["status"], again["reasoning"]) == ("done", {"check": "why"})
    assert len(list(theirs.client.list_runs(session_id="quick", eval_key="check"))) == 1
