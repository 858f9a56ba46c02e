"""Two versions that are not deployed, held against the feedback on stored sessions."""

from dataclasses import replace

import pytest
from pytest import approx

from authoring.verdicts.agreement.held_out import is_held_out
from authoring.verdicts.agreement.published import published
from fleet.core.errors import FleetError
from fleet.core.filters.fields import Filter
from fleet.evals.authoring import Pick
from fleet.records.reviews import Against
from tests.fleet.results.test_agreement import ask, flags_below, say, score
from tests.support.common import document, fields, without_content
from tests.support.local import refusal


def compare(local, old, new, key="check", limit=0, name="verdict", **among):
    codes = (flags_below(each) if isinstance(each, int) else each for each in (old, new))
    versions = (fields(code, key=key, version=str(n)) for n, code in enumerate(codes, 1))
    pick = Pick(Filter(**among), limit)
    return local.do(local.services.authoring.compare_against, *versions, pick, Against(name))


def review_unevenly(local):
    """Both flagged sessions are reviewed, and only two of the six others."""
    score(local, range(8))
    for n, value in (0, False), (1, False), (2, True), (7, True):
        say(local, n, value, ("1", n < 2))


def test_it_foretells_the_agreement_after_a_deploy_and_stores_nothing(local):
    review_unevenly(local)
    before, stored = published(ask(local)), local.evaluations()
    _, found = compare(local, 2, 6)
    assert (found["old"], local.evaluations()) == (before, stored)
    assert (found["better"], found["now_wrong"], found["could_be_chance"]) == ("old", 1, True)
    assert found["new"]["precision"] == approx(1 / 3)  # The plain ratio is 2/3.
    local.deploy("check", flags_below(6), "2")
    local.backfill("check", rescore=True)
    local.work()
    assert found["new"] == published(ask(local))


def test_an_eval_that_was_never_deployed_is_weighted_by_the_one_that_drew_the_reviews(local):
    review_unevenly(local)
    _, found = compare(local, 0, 8, key="other")
    assert found["new"]["precision"] == approx(1 / 4)  # The plain ratio is 1/2.
    assert "as in the agreement of check" in " ".join(found["summary"])


def test_at_the_limit_a_sample_stands_for_all_the_sessions(local):
    review_unevenly(local)
    comparison, found = compare(local, 2, 0, limit=5)
    assert (comparison.looked_at, found["old"]["scored"]) == (5, 8)
    assert found["old"]["failure_rate"] == approx(1 / 4)
    assert "a sample of 5 of the 8, with 3 of the 4 that have feedback" in found["summary"][-1]
    with refusal("too_many_sessions"):
        compare(local, 2, 0, limit=2001)


def test_an_unseen_or_failed_run_is_no_verdict(local):
    for session in document("s0", attributes={"n": 0}), document("s1"), without_content("s2"):
        local.submit(session)
    local.work()
    for n in range(3):
        say(local, n, False)
    new = "EvalResult(Score(1, passed=len(session.tool_calls) > session.attributes['n']))"
    _, found = compare(local, "EvalResult(Score(1, passed=True))", new)
    assert [found["new"][n] for n in ("caught", "missed", "failed", "unseen")] == [1, 0, 1, 1]
    assert (found["now_right"], found["new"]["bad_left_out"]) == (1, 2)


def test_a_held_out_session_is_counted_and_never_named(local):
    held_out, tuning = (
        next(n for n in range(99) if is_held_out(f"s{n}") == each) for each in (True, False)
    )
    score(local, [held_out, tuning], bound=0)
    for n in held_out, tuning:
        say(local, n, True)
    comparison, found = compare(local, 0, 99)
    assert (comparison.changed, found["now_wrong"]) == (2, 2)
    assert [pair.session_id for pair in comparison.flipped] == [f"s{tuning}"]
    assert [each["session_id"] for each in found["new"]["disagreements"]] == [f"s{tuning}"]


def test_a_session_that_is_not_scored_counts_only_with_feedback_of_its_own(local):
    for n in 5, 6:
        local.submit(document(f"s{n}", attributes={"n": n}))
    local.work()
    score(local, [0])
    for n in 0, 5:
        say(local, n, False)
    comparison, found = compare(local, 2, 9)
    assert (comparison.looked_at, found["now_right"]) == (2, 1)
    assert "It leaves out 1 session that check has not scored." in found["summary"]


def test_feedback_on_deleted_sessions_and_of_other_organisations_is_not_used(local, new_local):
    other = new_local()
    for each in local, other:
        score(each, range(2))
    say(other, 0, False)
    say(local, 1, False)
    local.delete("s1")
    with refusal("feedback_not_found"):
        compare(local, 2, 0)


def test_the_feedback_on_an_expired_session_is_said_to_be_left_out(local):
    local.restart(retention_days=1)
    score(local, [0])
    local.work(after=2 * 86400)
    score(local, [1])
    for n in 0, 1:
        say(local, n, False)
    comparison, found = compare(local, 0, 2)
    assert (comparison.looked_at, found["now_right"]) == (1, 1)
    assert "The feedback on 1 session is not used" in found["summary"][-1]


def test_it_needs_the_permission_to_read_feedback(local):
    local.caller = replace(local.caller, permissions=frozenset({"evals:write", "events:read"}))
    with pytest.raises(FleetError, match="evaluations:read"):
        compare(local, 2, 0)
