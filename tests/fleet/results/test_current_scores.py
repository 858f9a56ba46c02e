import pytest

from fleet.core.filters.fields import Filter
from fleet.core.filters.syntax import Ranges
from fleet.core.paging import PageRequest
from fleet.records.listings import RunFilter
from fleet.scorers import attempts
from tests.support.common import ONE, document
from tests.support.local import EVERYTHING, MAY

BROKEN = "EvalResult(Score(1 / 0))"


def scored(local, *names):
    for name in names:
        local.submit(document(name))
    local.work()


def backfilled(local, key="", rescore=True):
    backfill_id = local.backfill(key, rescore)
    local.work()
    return local.do(local.services.backfills.get, backfill_id)


def progress(backfill):
    return backfill.scored, backfill.skipped, backfill.failed, backfill.cancelled


def test_rescoring_after_a_roll_back_leaves_nothing_of_the_bad_version(local):
    local.deploy("a", ONE, condition="session.session_id != 'picky'")
    scored(local, "plain", "picky")
    local.deploy("a", "EvalResult(Score(0), {'extra': 1})", "2")
    backfilled(local)
    local.switch("a", "1", enabled=True)
    assert progress(backfilled(local)) == (1, 1, 0, 0)
    assert local.current() == {"plain": {"a": 1}, "picky": {}}
    [stats] = local.aggregate(latest_per_session=True).score_stats
    assert (stats.key, stats.count, stats.mean, stats.skipped) == ("a", 1, 1, 1)
    wanted = RunFilter(Filter(latest_per_session=True))
    runs = local.do(local.services.results.runs, wanted, EVERYTHING).items
    assert [run.eval_version for run in runs] == ["1", "1"]


def test_a_failed_rescoring_replaces_the_score_and_a_broken_jail_does_not(local):
    local.deploy("a", ONE)
    scored(local, "s1")
    local.re_evaluate()
    [job] = local.jobs()
    local.call(local.database.write(attempts.give_up, job, "sandbox_error", "it broke"))
    assert (local.current(), local.explain()["a"].state) == ({"s1": {"a": 1}}, "scored")
    local.deploy("a", BROKEN, "2")
    assert progress(backfilled(local)) == (0, 0, 1, 0)
    assert (local.current(failed=["a"]), local.explain()["a"].state) == ({"s1": {}}, "failed")


def test_a_backfill_of_one_eval_leaves_the_others_and_the_status_alone(local):
    local.deploy("a", f"{ONE} if session.session_id == 'good' else {BROKEN}")
    scored(local, "good", "bad")
    local.deploy("b", ONE, condition="session.session_id == 'good'")
    backfilled(local, "b", rescore=False)
    found = local.aggregate(latest_per_session=True, score_filters=Ranges("").read("a:0..1"))
    assert (found.total, [each.key for each in found.score_stats]) == (1, ["a", "b"])
    assert list(local.current(status="error")) == list(local.sessions(status="error")) == ["bad"]
    [row] = local.evaluations(latest_per_session=True, session_ids=["good"])
    assert row.evaluation_id == local.evaluations(session_ids=["good"])[-1].evaluation_id


def test_re_evaluating_one_session_does_not_weigh_it_more(local):
    local.deploy("a", "EvalResult(Score(float(session.session_id == 'one')))")
    scored(local, "one", "zero")
    for _ in range(3):
        local.re_evaluate("zero")
        local.work()
    [point] = local.do(local.services.results.version_timeline, "a", MAY)
    assert (point.count, point.mean) == (2, 0.5)
    history = local.aggregate()
    assert (history.total, history.sessions, history.score_stats[0].mean) == (5, 2, 0.2)


def test_a_page_of_current_scores_holds_while_sessions_are_scored_again(local):
    local.deploy("a", ONE)
    for name in "abc":
        scored(local, name)
    wanted, listing = Filter(latest_per_session=True), local.services.results.evaluations
    first = local.do(listing, wanted, PageRequest(1))
    local.re_evaluate("c")
    local.work()
    rest = local.do(listing, wanted, PageRequest.of(9, first.next_token))
    assert [each.session_id for each in first.items + rest.items] == ["c", "b", "a"]


@pytest.mark.parametrize("latest", [False, True])
def test_units_are_kept_apart_and_runs_without_a_value_are_counted(local, latest):
    for version, unit, value in ("1", "ms", 2000), ("2", "s", 2):
        local.deploy("m", f"EvalResult(metrics={{'m': Metric({value}, '{unit}')}})", version)
        scored(local, unit)
    local.deploy("m", "EvalResult(metrics={'m': 1 / 0})", "3")
    local.deploy("never", BROKEN)
    scored(local, "fails")
    found = local.aggregate(latest_per_session=latest)
    assert sorted((s.unit, s.mean, s.failed) for s in found.score_stats) == [
        ("ms", 2000, 1),
        ("s", 2, 1),
    ]
    assert [(c.eval_key, c.succeeded, c.failed) for c in found.run_counts] == [
        ("m", 2, 1),
        ("never", 0, 1),
    ]


def test_enabling_without_a_version_takes_the_one_last_live_with_its_latest_name(local):
    local.deploy("a", ONE, name="First", labels=["old"])
    local.deploy("a", BROKEN, "2", labels=["new"])
    local.switch("a", name="Renamed")
    rolled_back = local.switch("a", "1", enabled=True).eval
    assert (rolled_back.name, rolled_back.labels) == ("Renamed", ["new"])
    local.switch("a", enabled=False)
    [listed] = local.do(local.services.catalog.page, EVERYTHING, current=True).items
    assert listed.eval.version == local.switch("a", enabled=True).eval.version == "1"


def test_disabling_cancels_the_runs_that_wait(local):
    local.deploy("a", ONE)
    local.submit(document())
    assert local.explain()["a"].detail == "waiting its turn"
    local.switch("a", enabled=False)
    local.work()
    [run] = local.evaluations()[0].runs
    assert (run.status, run.reason_code, local.current()) == (
        "cancelled",
        "eval_disabled",
        {"s1": {}},
    )


@pytest.mark.parametrize("stop", ["disable", "cancel"])
def test_a_backfill_that_is_stopped_counts_the_rest_as_cancelled(local, stop):
    scored(local, *(f"s{n}" for n in range(130)))
    local.deploy("a", ONE)
    backfill_id = local.backfill()
    local.chores()
    local.submit(document("live"))
    local.run_jobs()
    assert "live" in local.current() and (done := len(local.current()) - 1) < 10
    if stop == "disable":
        local.switch("a", enabled=False)
    else:
        local.do(local.services.backfills.cancel, backfill_id)
    local.work()
    backfill = local.do(local.services.backfills.get, backfill_id)
    assert (backfill.state, backfill.total) == ("cancelled", 130)
    assert progress(backfill) == (done, 0, 0, 130 - done)


def test_a_waiting_backfill_does_not_run_a_version_that_was_rolled_back(local):
    local.deploy("a", ONE)
    scored(local, "s1")
    local.deploy("a", BROKEN, "2")
    local.backfill(rescore=True)
    local.chores()
    local.switch("a", "1", enabled=True)
    local.work()
    assert (len(local.evaluations()), local.current()) == (2, {"s1": {"a": 1}})
