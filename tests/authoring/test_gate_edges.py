"""The gates at each bound and branch on which a verdict turns."""

import pytest

from authoring.verdicts.baselines import baseline_verdicts, difference_of
from authoring.verdicts.counts import Counts, mean_at_worst, standing
from authoring.verdicts.gates import Requirement, not_passed_verdicts
from authoring.verdicts.verdict import Allowances
from tests.authoring.test_gates import STRICT, held_to, metric, required, tally, trials


@pytest.mark.parametrize(
    ("status", "reason", "out_of_scope", "expected"),
    [
        ("succeeded", None, False, "scored"),
        ("failed", None, True, "failed"),
        ("timed_out", None, False, "failed"),
        ("skipped", "not_recorded_tokens", True, "unseen"),
        ("skipped", "tokens_not_recorded", False, "skipped"),
        ("skipped", None, False, "skipped"),
        ("skipped", None, True, "out_of_scope"),
        ("cancelled", None, False, "out_of_scope"),
    ],
)
def test_how_a_run_counts(status, reason, out_of_scope, expected):
    assert standing(status, reason, out_of_scope) == expected


def test_a_share_of_no_run_in_scope_is_zero():
    assert Counts(out_of_scope=3).share(0) == 0


@pytest.mark.parametrize(("worst", "mean"), [(0, 0.125), (1, 0.875)])
def test_each_unknown_result_weighs_as_much_as_a_scored_one(worst, mean):
    assert mean_at_worst(0.5, 1, 3, worst) == mean


@pytest.mark.parametrize(
    ("text", "found", "state"),
    [
        ("check<=1000000000", metric(1_000_000_001), "failed"),
        ("check==1700000000000", metric(1_700_000_001_000), "failed"),
        ("check==0", metric(0.1, 0.2, -0.3), "passed"),
        ("check==1", tally(1, "unseen"), "failed"),
        ("check>0.5", tally(1, "unseen"), "failed"),
        ("check>0.49", tally(1, "unseen"), "passed"),
        ("check<0.5", tally(0, "unseen"), "failed"),
        ("check<0.51", tally(0, "unseen"), "passed"),
    ],
)
def test_a_requirement_at_its_bound(text, found, state):
    assert required(text, {"check@1": found}) == [state]


def test_a_further_key_is_judged_only_in_the_evals_that_give_it():
    assert required("cost<=2", {"a@1": tally(1, cost=2), "b@1": tally(1)}) == ["passed"]


@pytest.mark.parametrize(("skips_before", "state"), [(3, "passed"), (0, "failed")])
def test_a_requirement_takes_the_usual_share_scored_from_the_baseline(skips_before, state):
    old, new = ({"check@1": tally(1, *["skipped"] * skips)} for skips in (skips_before, 3))
    [verdict] = Requirement.parse("check>=1").verdicts(new, STRICT, old)
    assert verdict.state == state


@pytest.mark.parametrize(
    ("evals", "states"),
    [
        ([tally(True, False)], ["failed"]),
        ([tally(True, "failed")], ["failed"]),
        ([tally(0.1)], ["not applied"]),
        ([tally(0.1), tally(True, "skipped")], ["passed"]),
        ([tally(True), tally(False)], ["failed"]),
    ],
)
def test_every_result_must_pass_and_one_must_say_so(evals, states):
    found = {f"check@{number}": each for number, each in enumerate(evals)}
    assert [each.state for each in not_passed_verdicts(found, STRICT)] == states


@pytest.mark.parametrize(
    ("old", "new", "state"),
    [
        (tally("skipped"), tally("skipped"), "not applied"),
        (tally("unseen"), tally("unseen"), "not applied"),
        (tally("skipped"), tally("unseen"), "failed"),
        (tally("skipped"), tally("failed"), "failed"),
        (tally("failed"), tally("skipped"), "failed"),
        (tally(1), tally("failed"), "failed"),
        (metric(9), metric(1), "not applied"),
        (metric(9, "failed"), metric(9), "failed"),
        (metric(9), metric("skipped"), "failed"),
        (tally(1), tally(0), "failed"),
    ],
)
def test_which_evals_with_a_requirement_are_spared_the_baseline(old, new, state):
    verdicts = baseline_verdicts({"check@1": old}, {"check@1": new}, STRICT, ["check"])
    assert verdicts[0].state == state


@pytest.mark.parametrize(
    ("old", "new", "allowed", "state"),
    [
        (tally(0.2), tally(0.1), Allowances(max_drop=0.1), "passed"),
        (tally(0.8), tally(0.7), Allowances(max_drop=0.1), "passed"),
        (metric(-10), metric(-12), Allowances(max_drop=0.1), "failed"),
        (metric(10**9), metric(10**9 + 1), STRICT, "failed"),
        (tally(1, 1), tally(1, "unseen"), Allowances(max_unseen=0.5), "passed"),
        (tally(1, 1), tally(1, "unseen"), Allowances(max_drop=0.5), "passed"),
        (tally(1, 1), tally(0.9, "unseen"), Allowances(max_unseen=0.5), "failed"),
        (tally(1, "unseen"), tally(1, 1, "unseen"), STRICT, "passed"),
        (
            trials(a=[1], b=[1]),
            trials(a=[1], b=["skipped"], c=["unseen"]),
            Allowances(min_scored=0),
            "passed",
        ),
        (trials(a=[1], b=[1]), trials(a=[1], b=["skipped"]), Allowances(min_scored=0.5), "passed"),
        (trials(a=[1], b=[1]), trials(a=[1], b=["skipped"]), Allowances(min_scored=0.51), "failed"),
        (tally(1, 1), tally(1, 1), Allowances(min_scored=1), "passed"),
        (trials(a=[1]), tally(1), Allowances(max_unseen=1, min_scored=0), "failed"),
        (tally(1), trials(a=[1]), STRICT, "failed"),
    ],
)
def test_a_baseline_at_the_edge_of_each_allowance(old, new, allowed, state):
    assert held_to(old, new, allowed).state == state


@pytest.mark.parametrize(
    ("old", "new", "flags"),
    [(10, 15, "--max-drop 0.5"), (10, 20, "--max-drop 1"), (10, 21, ""), (0, 1, "")],
)
def test_a_drop_is_suggested_only_if_the_flag_takes_it(old, new, flags):
    assert held_to(metric(old), metric(new)).accepted_with == flags


def test_rounding_alone_is_no_difference_and_lies_within_chance():
    found = difference_of(metric(0.3, 0.3).leading, metric(0.1 + 0.2, 0.1 + 0.2).leading)
    assert (found.mean, found.within_chance) == (0, True)
