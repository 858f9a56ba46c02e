"""The figures, the sessions and the flags that a gate gives with its verdict."""

import pytest

from authoring.verdicts.baselines import baseline_verdicts, difference_of
from authoring.verdicts.gates import Requirement, not_passed_verdicts
from authoring.verdicts.verdict import Allowances
from tests.authoring.test_gates import STRICT, held_to, metric, run, tally, trials
from tests.authoring.test_paired_baselines import named


def judged(text, found):
    [verdict] = Requirement.parse(text).verdicts({"check@1": found}, STRICT)
    return verdict


def test_a_requirement_is_named_as_it_can_be_typed():
    assert judged("check <= 1e4", metric(1)).gate == "check<=10000"


@pytest.mark.parametrize(
    ("text", "found", "figures"),
    [
        ("check>=1", tally(0.99996), "the mean from check@1 is 0.99996 (1 of 1 session)"),
        ("check>=0.5", tally(0.99996, "unseen"), "with the unseen at their worst it is 0.49998"),
        ("check>=0.5", tally(1, "unseen"), "with the unseen at their worst it is 0.5"),
        ("check==0", tally(0, "unseen"), "with the unseen at their worst it is 0.5"),
    ],
)
def test_a_requirement_gives_the_figure_that_decides_it(text, found, figures):
    assert judged(text, found).reason.endswith(figures)


@pytest.mark.parametrize(
    ("text", "bound", "sessions"),
    [("check>0.5", ">=0.5", {"lowest": ["s0"]}), ("check<0.5", "<=0.5", {"highest": ["s1"]})],
)
def test_a_missed_bound_names_the_sessions_on_its_wrong_side(text, bound, sessions):
    verdict = judged(text, tally(0.25, 0.75))
    assert (verdict.accepted_with, named(verdict)) == (f"--require 'check{bound}'", sessions)


def test_a_further_key_may_be_as_rare_as_it_is_in_the_baseline():
    found = tally(1, cost=1)
    for each in range(3):
        found.add(run(1, session_id=f"t{each}"))
    tallies = {"check@1": found}
    [verdict] = Requirement.parse("cost<=1").verdicts(tallies, STRICT, tallies)
    assert verdict.state == "passed"


def test_the_sessions_that_did_not_pass_or_failed_are_named_and_the_rest_counted():
    [verdict] = not_passed_verdicts({"check@1": tally(*[False] * 6, *["failed"] * 7)}, STRICT)
    assert verdict.reason == "check@1 did not pass on 6 sessions; check@1 failed on 7 sessions"
    assert [(each.label, each.names[0], each.more) for each in verdict.named] == [
        ("not passed", "s0", 1),
        ("failed", "s6", 2),
    ]


def test_an_eval_that_fails_as_often_as_it_scores_is_not_spared_the_baseline():
    old, new = ({"check@1": tally(1, "failed"), "other@1": tally(1)} for _ in range(2))
    verdicts = [(each.gate, each.state) for each in baseline_verdicts(old, new, STRICT)]
    assert verdicts == [("check@1", "failed"), ("other@1", "passed")]


@pytest.mark.parametrize(
    ("old", "new"),
    [(metric(1, unit="s"), metric(1)), (metric((1, "s"), (1, "ms")), metric((1, "s"), (1, "ms")))],
)
def test_there_is_no_difference_across_units(old, new):
    assert difference_of(old.leading, new.leading) is None


def test_equal_means_are_written_with_four_digits():
    verdict = held_to(tally(True, True, False), tally(True, True, False))
    assert "from 0.6667 (3 of 3 sessions) to 0.6667 (3 of 3 sessions)" in verdict.reason


def test_a_baseline_gives_both_means_their_difference_and_its_interval():
    verdict = held_to(tally(*[True] * 56, *[False] * 14), tally(*[True] * 48, *[False] * 32))
    assert verdict.reason == (
        "the mean goes from 0.8 (70 of 70 sessions) to 0.6 (80 of 80 sessions);"
        " the difference is -0.2 (95% interval -0.3339 to -0.05243); it may drop by 0"
    )


@pytest.mark.parametrize("drop", [0.1, 0.5])
def test_a_baseline_gives_the_difference_with_the_unseen_at_their_worst(drop):
    verdict = held_to(tally(1, 1), tally(1, "unseen"), Allowances(max_drop=drop))
    assert verdict.reason.endswith("with the unseen at their worst the difference is -0.5")


def test_a_move_is_never_rounded_onto_its_allowance():
    verdict = held_to(tally(1), tally(0.899996), Allowances(max_drop=0.1))
    assert "the difference is -0.100004" in verdict.reason


@pytest.mark.parametrize(
    ("old", "new", "sessions"),
    [
        (tally(1, 1), tally(1, 0), {"lowest": ["s1"]}),
        (metric(1, 1), metric(1, 1.5), {"highest": ["s1"]}),
        (
            trials(a=[1], b=[0.5]),
            trials(a=[0], b=[1]),
            {"worse tasks": ["a"], "better tasks": ["b"]},
        ),
    ],
)
def test_a_baseline_names_what_moved_its_mean(old, new, sessions):
    assert named(held_to(old, new)) == sessions


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (metric(1, 9), metric(2, 9), ["that move is within chance"]),
        (metric(1, 9), metric(1, 9), []),
        (tally(True, False), tally(True, False, False), ["that drop is within chance"]),
        (tally(True, False), tally(True, False), []),
        (tally(True, False), tally(True, True, False), []),
    ],
)
def test_only_a_move_that_could_fail_is_said_to_be_within_chance(old, new, said):
    assert [fact for fact in held_to(old, new).reason.split("; ") if "chance" in fact] == said
