"""A source that is down for every session loses no score."""

import pytest

from tests.fleet.scorers.conftest import SCORED
from tests.support.common import document
from tests.support.scripted import HANG_UP, Reply

DAY = 86_400
NAMES = [f"s{number}" for number in range(9)]


@pytest.mark.parametrize("reply", [Reply(status=500), Reply(status=429), HANG_UP])
def test_jobs_wait_through_an_outage_and_use_no_attempts(outside, reply):
    outside.go_down(reply)
    outside.submit(*NAMES)
    outside.work(12)
    assert [job.attempts for job in outside.local.jobs()] == [0] * len(NAMES)
    outside.recover()
    outside.work(3)
    assert outside.local.current() == {name: {"tone": 1} for name in NAMES}


def test_an_evaluator_that_refuses_connections_costs_no_attempt(outside):
    outside.server.__exit__()
    outside.submit("s1")
    outside.work(1)
    [job] = outside.local.jobs()
    assert job.attempts == 0 and "cannot be reached" in job.last_error


def test_the_only_session_of_an_outage_keeps_its_score(outside):
    outside.submit("before")
    outside.call()
    outside.go_down()
    outside.submit("during")
    outside.work(7)
    outside.recover()
    outside.work(1)
    assert outside.local.current()["during"] == {"tone": 1}


def test_an_evaluator_that_is_down_gets_one_call_and_then_a_pause(outside):
    outside.go_down()
    outside.submit(*NAMES)
    outside.work(6)
    assert [len(outside.call(after)) for after in (11, 0, 0, 11)] == [1, 0, 0, 1]


@pytest.mark.parametrize("before, after", [(["good"], []), ([], ["good"])])
def test_sessions_that_alone_make_it_fail_use_up_their_attempts(outside, before, after):
    outside.script = lambda r: SCORED if r.json["session_id"] == "good" else Reply(status=500)
    outside.submit(*before)
    outside.work(1)
    outside.submit("bad", "worse")
    outside.work(2)
    outside.submit(*after)
    outside.work(10)
    found = {each.session_id: each for each in outside.local.evaluations()}
    assert found["good"].scores == {"tone": 1}
    assert ["(5 attempts)" in found[name].error for name in ("bad", "worse")] == [True, True]


def test_after_a_day_the_evaluation_is_an_error_though_its_hosted_runs_succeeded(outside):
    outside.local.deploy()
    outside.go_down()
    outside.submit(*NAMES)
    outside.work(2)
    outside.call(DAY - 600)
    assert len(outside.local.jobs()) == len(NAMES)
    outside.call(600)
    for latest in True, False:
        lost = outside.local.evaluations(status="error", latest_per_session=latest)
        assert [(each.status, each.scores) for each in lost] == [("error", {"count": 1})] * len(
            NAMES
        )
    assert "HTTP 500, and this job has waited a day" in lost[0].error


def test_an_evaluation_that_is_done_without_the_evaluator_says_so(outside):
    outside.local.deploy()
    outside.go_down(Reply(status=400))
    outside.submit("s1")
    outside.work(1)
    [found] = outside.local.evaluations()
    assert found.error == "evaluator: the evaluator answered with HTTP 400"


def test_waiting_jobs_leave_room_for_new_sessions(outside):
    outside.local.restart(max_backlog=2)
    outside.local.deploy()
    outside.go_down()
    for name in NAMES[:5]:
        outside.submit(name)
        outside.work(1)
    assert len(outside.local.current()) == len(outside.local.jobs()) == 5


def test_a_session_that_the_evaluator_forgot_in_an_outage_is_sent_again(outside):
    outside.go_down(Reply({"status": "pending", "job_id": "j"}))
    outside.submit("a", "b")
    outside.call()
    outside.go_down()
    outside.work(4, seconds=3000)
    outside.script = lambda request: SCORED if request.body else Reply(status=404)
    outside.work(5)
    assert outside.local.current() == {"a": {"tone": 1}, "b": {"tone": 1}}


def test_an_outage_does_not_count_towards_the_time_for_polling(outside):
    pending = Reply({"status": "pending", "job_id": "j"})
    outside.go_down(pending)
    outside.submit("a", "b")
    outside.call()
    outside.go_down()
    outside.work(4, seconds=3000)
    outside.go_down(pending)
    outside.work(3)
    assert [job.status for job in outside.local.jobs()] == ["polling"] * 2


def test_a_worker_that_dies_on_every_session_uses_no_leases(local, new_worker):
    worker = new_worker()
    for name in "ab":
        local.submit(document(name))
    assert [len(worker.claim(after=121)) for _ in range(8)] == [2] * 8
    for job in worker.claim(after=121):
        worker.finish(job)
    assert local.current() == {"a": {"judge": 0.5}, "b": {"judge": 0.5}}


def test_sessions_that_alone_stop_a_worker_use_up_their_leases(local, new_worker):
    worker = new_worker()
    for name in "bad", "worse":
        local.submit(document(name))
    for number in range(6):
        local.submit(document(f"good{number}"))
        worker.finish(worker.claim(after=121)[-1])
    lost = local.evaluations(status="error")
    assert [run.error_code for each in lost for run in each.runs] == ["worker_lost"] * 2


@pytest.mark.parametrize("takes_jobs", [True, False])
def test_a_workers_jobs_fail_visibly_after_a_day(local, new_worker, takes_jobs):
    worker = new_worker()
    local.deploy()
    for name in "ab":
        local.submit(document(name))
    local.work()
    if takes_jobs:
        worker.claim()
        assert worker.claim(after=DAY + 1) == []
    else:
        local.work(after=DAY + 1)
        local.call(local.services.workers.give_up_abandoned())
    assert [each.status for each in local.evaluations(status="error")] == ["error"] * 2


def test_a_session_can_be_re_evaluated_without_an_evaluator_that_is_down(outside):
    outside.local.deploy()
    outside.go_down()
    outside.submit("s1")
    outside.work(7, seconds=60)
    outside.local.re_evaluate()
    outside.local.work()
    assert outside.local.counts() == [1, 1]
