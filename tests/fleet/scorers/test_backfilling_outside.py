"""Backfills for an outside evaluator and for customers' workers."""

import pytest

from tests.support.common import document, event, flat
from tests.support.local import refusal
from tests.support.scripted import Reply


def progress(local, backfill_id):
    local.chores()
    found = local.do(local.services.backfills.get, backfill_id)
    return found.state, found.total, found.scored, found.failed, found.cancelled


@pytest.fixture
def gaps(outside):
    """The evaluator has scored `fine`, and has failed on `a` and `b`."""
    outside.submit("fine")
    outside.call()
    outside.go_down(Reply(status=404))
    outside.submit("a", "b")
    outside.call()
    outside.recover()
    return outside


@pytest.mark.parametrize("name", ["", "evaluator", "tone"])
def test_only_the_evaluators_gaps_are_filled(local, gaps, name):
    started = local.backfill(name)
    local.chores()
    assert sorted(gaps.call()) == ["a", "b"]
    assert progress(local, started) == ("done", 2, 2, 0, 0)
    assert list(local.current(status="done").values()) == [{"tone": 1}] * 3


def test_a_rescore_sends_every_session(local, gaps):
    local.backfill(rescore=True)
    local.chores()
    assert sorted(gaps.call()) == ["a", "b", "fine"]


def test_a_rescore_that_meets_a_day_of_outage_keeps_the_earlier_score(local, gaps):
    started = local.backfill(rescore=True)
    local.chores()
    gaps.go_down()
    gaps.work(3)
    gaps.call(86_400)
    assert progress(local, started) == ("done", 3, 0, 3, 0)
    assert local.current(status="done") == {"fine": {"tone": 1}}


def test_a_session_counts_once_when_all_its_sources_have_finished(local, gaps):
    local.deploy()
    started = local.backfill()
    local.chores()
    while local.run_jobs():
        pass
    assert progress(local, started) == ("running", 3, 1, 0, 0)
    gaps.call()
    assert progress(local, started) == ("done", 3, 3, 0, 0)


def test_a_backfill_of_a_hosted_eval_leaves_the_evaluator_alone(local, gaps):
    local.deploy()
    local.backfill("count")
    local.work()
    assert gaps.call() == []


def test_two_backfills_fill_each_gap_once(local, gaps):
    local.backfill(), local.backfill()
    local.chores()
    assert sorted(gaps.call()) == ["a", "b"]


def test_cancelling_drops_the_jobs_and_keeps_what_other_sources_scored(local, gaps):
    local.deploy()
    started = local.backfill()
    local.chores()
    while local.run_jobs():
        pass
    local.do(local.services.backfills.cancel, started)
    assert progress(local, started) == ("cancelled", 3, 1, 0, 2)
    assert gaps.call() == [] and local.current()["a"] == {"count": 1}


def test_a_deleted_session_is_not_sent(local, gaps):
    started = local.backfill()
    local.chores()
    local.delete("a")
    assert gaps.call() == ["b"]
    assert progress(local, started) == ("done", 2, 1, 0, 1)


def test_a_session_past_retention_is_not_sent(local, gaps):
    local.restart(retention_days=1)
    local.work(after=2 * 86_400)
    assert progress(local, local.backfill()) == ("done", 0, 0, 0, 0)


def test_a_backfills_answer_never_stands_for_later_content(local, gaps):
    local.backfill()
    local.chores()
    local.submit(document("a", event("step"), event("agent_end")))
    gaps.script = lambda r: Reply({"status": "done", "scores": {"n": len(r.json["events"])}})
    gaps.work(2)
    assert local.current()["a"] == {"n": 2}


def test_another_organisations_sessions_never_reach_the_evaluator(outside, new_local):
    other = new_local()
    other.send(flat("agent_end"))
    other.work()
    with refusal("eval_not_found"):
        other.backfill("evaluator")
    other.deploy()
    other.backfill()
    other.work()
    assert outside.call() == [] and other.current() == {"s1": {"count": 1}}


def test_a_worker_gets_live_sessions_first(local, new_worker):
    local.submit(document("old"))
    worker = new_worker()
    local.backfill()
    local.chores()
    local.submit(document("live"))
    assert [job["session_id"] for job in worker.claim()] == ["live", "old"]


def test_a_worker_runs_only_the_evals_that_a_session_lacks(local, new_worker):
    local.submit(document("old"))
    worker = new_worker("judge", "other")
    for name, expected in ("judge", [["judge"]]), ("", [["other"]]), ("", []):
        started = local.backfill(name)
        local.chores()
        assert [worker.finish(job) for job in worker.claim()] == expected
        assert progress(local, started) == ("done", len(expected), len(expected), 0, 0)
    assert local.current() == {"old": {"judge": 0.5, "other": 0.5}}
