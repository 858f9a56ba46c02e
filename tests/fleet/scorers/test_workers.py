import os
import subprocess
import sys

from examples.launch import COMMAND
from tests.support.commands import Process
from tests.support.common import an_eval, document, eventually, running, scored
from tests.support.worker_protocol import ByHand

AGENT = """
import failproofai_sdk as sdk, sys
sdk.configure(base_dir=sys.argv[1], environment="production")
with sdk.session("from-the-sdk"), sdk.agent("planner", goal="find it"):
    with sdk.agent("searcher"):
        sdk.event.tool_use(tool_name="search", tool_call_id="1", input={"q": "x"})
        sdk.event.tool_result(tool_name="search", tool_call_id="1", output="y")
"""
WORKER = """
import pathlib, sys, time
from failproofai_sdk.evaluator import EvalResult, Evaluator, Score
app = Evaluator(name="own", version="1")

@app.eval("check", version="1")
def check(session):
    return EvalResult(score=Score(session.event_count / 100), reasoning="theirs")

@app.eval("picky", version="1", when=lambda session: False)
def picky(session):
    raise AssertionError

@app.eval("slow", version="1")
def slow(session):
    if sys.argv[1:]:
        pathlib.Path(sys.argv[1]).touch()
        time.sleep(600)
    return EvalResult(score=Score(1))

app.run_from_env()
"""


def code(answer):
    return answer.status_code, answer.json()["error"]["code"]


def test_the_sdks_agent_and_worker_end_to_end_with_a_worker_killed_in_mid_lease(
    tmp_path, database_flags, as_operator
):
    with Process(tmp_path, *database_flags, env={"EVALFLEET_LEASE_SECONDS": "12"}) as server:
        tenant = as_operator(server)
        tenant.client.deploy(an_eval(code="EvalResult(score=Score(session.count('tool_use') / 2))"))
        env = {
            "FAILPROOFAI_EVALUATOR_URL": server.started["http"],
            "FAILPROOFAI_EVALUATOR_TOKEN": tenant.key_with("evaluations:run"),
            "FAILPROOFAI_HOME": str(tmp_path / "home"),
        }
        stuck, spool = tmp_path / "stuck", tmp_path / "spool"
        with (
            running(sys.executable, "-c", WORKER, stuck, env=env),
            running(COMMAND, "submit", "--follow", spool / "events", env=tenant.env),
        ):
            probe = iter(range(10**6))

            def has_registered():
                receipt = tenant.client.submit(document(f"probe{next(probe)}"), wait=True)
                return not tenant.client.get_evaluation(receipt.evaluation_id).finished

            eventually(has_registered)
            eventually(stuck.exists)
            subprocess.run([sys.executable, "-c", AGENT, spool], env=os.environ | env, check=True)
            eventually(lambda: list(tenant.client.list_runs(session_id="from-the-sdk")))
        with running(sys.executable, "-c", WORKER, env=env):
            eventually(lambda: not list(tenant.client.list_jobs()))
        ours, interrupted, *_ = tenant.http.get("/evaluations").json()["evaluations"]

    assert ours["scores"] == {"check": 0.5, "customer.check": 0.06, "slow": 1}
    assert ours["reasoning"] == {"customer.check": "theirs"}
    assert interrupted["attempt_count"] == 2
    for evaluation in ours, interrupted:
        assert sorted((r["origin"], r["eval_key"], r["status"]) for r in evaluation["runs"]) == [
            ("customer", "check", "succeeded"),
            ("customer", "picky", "skipped"),
            ("customer", "slow", "succeeded"),
            ("managed", "check", "succeeded"),
        ]


def test_replays_conflicts_and_what_a_worker_is_given(tenant):
    tenant.client.deploy(an_eval("judge", "EvalResult(score=Score(1), summary='hosted code')"))
    worker = ByHand(tenant.http)
    assert code(worker.post("assignments/claim", capacity=1)) == (409, "catalog_mismatch")
    assert code(worker.post("workers/register", protocol_version="3"))[0] == 426
    worker.register()
    assert scored(tenant.client, document())["judge"].origin == "managed"
    lease = {"X-FailproofAI-Worker-Id": "w1", "X-FailproofAI-Lease-Generation": "1"}
    given = tenant.http.get(worker.claim()["definitions_url"], headers=lease).json()["definitions"]
    assert [(each["eval_version"], each["execution_mode"]) for each in given] == [("r1", "local")]
    assert worker.claim() is None

    assert code(worker.plan(selected=[])) == (422, "incomplete_plan")
    [run_id] = [run["evaluation_run_id"] for run in worker.plan().json()["runs"]]
    assert worker.plan().json()["idempotent_replay"]
    skipping = [worker.pairs[0] | {"reason_code": "no"}]
    assert code(worker.plan(selected=[], skipped=skipping)) == (409, "plan_conflict")
    assert code(worker.submit(run_id, value=2)) == (422, "invalid_request")
    assert [worker.submit(run_id).json()["idempotent_replay"] for _ in range(2)] == [False, True]
    assert code(worker.submit(run_id, submission_id="b")) == (409, "submission_conflict")

    def matches(text):
        return len(
            tenant.http.get("/evaluations", params={"score_filters": text}).json()["evaluations"]
        )

    assert (matches("customer.judge:..0.5"), matches("judge:..0.5")) == (1, 0)
    assert [(s.key, s.mean) for s in tenant.client.aggregate().score_stats] == [
        ("customer.judge", 0.5),
        ("judge", 1),
    ]


def test_a_new_release_takes_over_a_stale_lease_is_lost_and_five_end_it(tmp_path, as_operator):
    with Process(tmp_path, env={"EVALFLEET_LEASE_SECONDS": "2"}) as server:
        tenant = as_operator(server)
        old = ByHand(tenant.http, keys=("judge", "other"))
        new = ByHand(tenant.http, "w2", "r2", keys=("judge", "other"))
        assert old.register()["evaluator_instance_id"] == new.register()["evaluator_instance_id"]
        receipt = tenant.client.submit(document())
        old.claim()
        first, second = [run["evaluation_run_id"] for run in old.plan().json()["runs"]]
        old.submit(first).raise_for_status()
        assert eventually(new.claim)["lease_generation"] == 2
        assert code(old.submit(second, key="other")) == (409, "lease_lost")
        assert (
            code(old.post("runs/heartbeat", runs=[{"evaluation_run_id": second}]))[1]
            == "lease_lost"
        )
        assert [eventually(new.claim)["lease_generation"] for _ in range(3)] == [3, 4, 5]
        eventually(lambda: new.claim() or not list(tenant.client.list_jobs()))
        runs = tenant.client.get_evaluation(receipt.evaluation_id).runs
    assert [(run.eval_key, run.eval_version, run.error_code) for run in runs] == [
        ("judge", "r1", ""),
        ("other", "r2", "worker_lost"),
    ]
