from datetime import timedelta

from fleet.core.sampling import sample_point
from fleet.records.backfills import Scope
from tests.support.common import document, event
from tests.support.local import COUNT, MAY, refusal

NAMES = [f"s{number}" for number in range(12)]
CHOSEN = {name for name in NAMES if sample_point(name) < 0.5}


def scored(local, key="count"):
    return {name for name, scores in local.current().items() if key in scores}


def submit_all(local, *events):
    for name in NAMES:
        local.submit(document(name, *events))
    local.work()


def test_the_share_is_kept_and_the_choice_never_changes():
    assert 950 < sum(sample_point(f"session-{n}") < 0.1 for n in range(10_000)) < 1050
    assert sample_point("") == 0xE3B0C44298FC / 2**48


def test_every_turn_and_eval_takes_the_same_sessions_and_the_rest_cost_no_job(local):
    local.deploy(sample=0.5)
    local.deploy("other", "EvalResult(Score(1))", sample=0.5)
    for name in NAMES:
        local.submit(document(name))
    assert {job.session_id for job in local.jobs()} == CHOSEN
    submit_all(local, event("a"), event("b"))
    assert scored(local) == scored(local, "other") == CHOSEN
    left_out = min(set(NAMES) - CHOSEN)
    assert "not sampled" in local.explain(left_out)["count"].detail
    assert local.aggregate(latest_per_session=True).total == len(CHOSEN)


def test_backfills_keep_to_it_unless_told_otherwise(local):
    submit_all(local)
    local.deploy(sample=0.5)
    local.backfill()
    local.work()
    assert scored(local) == CHOSEN
    local.backfill(ignore_sample=True)
    local.work()
    assert scored(local) == set(NAMES)


def test_it_is_no_part_of_the_version(local):
    first = local.deploy().version
    local.switch("count", sample=0.5)
    local.deploy(code=COUNT + " ", version="2")
    rolled_back = local.switch("count", "1", enabled=True)
    assert (rolled_back.eval.sample, rolled_back.eval.checksum) == (0.5, first.eval.checksum)
    submit_all(local)
    local.switch("count", sample=1)
    assert local.explain(min(set(NAMES) - CHOSEN))["count"].state == "not_sampled"
    for share in 0, 1.5, float("nan"):
        with refusal("invalid_eval"):
            local.switch("count", sample=share)


def test_a_session_that_grows_outside_the_sample_loses_its_earlier_score(local):
    local.deploy()
    submit_all(local)
    local.switch("count", sample=0.5)
    submit_all(local, event("a"), event("b"))
    with_scores = {name: scores for name, scores in local.current().items() if scores}
    assert with_scores == {name: {"count": 2} for name in CHOSEN}


def test_a_preview_says_what_the_sample_leaves_out(local):
    submit_all(local)
    local.deploy(sample=0.5)
    found = local.do(local.services.backfills.preview, Scope(MAY, MAY + timedelta(days=30)))
    assert (found.sessions_to_score, found.sample_by_eval) == (len(CHOSEN), {"count": 0.5})
    assert found.unsampled_runs_by_eval == {"count": len(NAMES) - len(CHOSEN)}
