import random
from itertools import combinations
from statistics import fmean

import pytest

from authoring.verdicts.counts import Counts, standing
from authoring.verdicts.intervals import unpaired_interval, wilson
from authoring.verdicts.tasks import Task, interval_over_tasks, paired_difference, pass_k

RATES = 0.5, 0.6, 0.7, 0.8, 0.9, 0.95
TRIALS = 4


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (("succeeded", None, False), "scored"),
        (("timed_out", None, False), "failed"),
        (("skipped", "not_recorded_tokens", False), "unseen"),
        (("skipped", "condition_false", True), "out_of_scope"),
        (("skipped", "condition_false", False), "skipped"),
        (("cancelled", "eval_disabled", False), "out_of_scope"),
    ],
)
def test_how_a_run_counts(fields, expected):
    assert standing(*fields) == expected


def test_only_counts_that_are_not_zero_are_written():
    counts = Counts(scored=1200, unseen=2) + Counts(out_of_scope=3)
    assert (counts.words, counts.in_scope) == ("1,200 scored, 2 unseen, 3 out of scope", 1202)


def test_pass_k_is_the_share_of_draws_in_which_all_pass():
    tasks = [[1, 1, 0], [1, 1, 1, 1, 0], [0, 0, 0, 0], [1, 1, 1]]
    drawn = {k: fmean(fmean(map(all, combinations(t, k))) for t in tasks) for k in (1, 2, 3)}
    assert pass_k("assertion", [Task(len(each), fmean(each)) for each in tasks]) == pytest.approx(
        drawn
    )


def test_more_trials_that_agree_add_no_certainty():
    few, many = ([Task(trials, n % 2) for n in range(20)] for trials in (1, 50))
    assert interval_over_tasks("assertion", few) == pytest.approx(
        interval_over_tasks("assertion", many)
    )


def test_a_few_equal_moves_do_not_look_certain():
    same = {name: Task(1, 1.0) for name in "abcde"}
    margin = 2.7764 * (1 / (5 * 4)) ** 0.5
    assert paired_difference("assertion", same, same).interval == pytest.approx((-margin, margin))


def test_the_unpaired_interval_is_newcombes():
    found = unpaired_interval(48 / 80, wilson(80, 48 / 80), 56 / 70, wilson(70, 56 / 70))
    assert found == pytest.approx((0.0524, 0.3339), abs=1e-4)


def coverage(tasks, rate, correlation, repeats):
    """Return how often the pass rate's interval, and that of a drop by a tenth, hold the truth."""
    chance, weight = random.Random(f"{tasks} {rate} {correlation}"), 1 / correlation - 1
    of_rate = of_drop = 0
    for _ in range(repeats):
        ease = [chance.betavariate(rate * weight, (1 - rate) * weight) for _ in range(tasks)]
        old, new = (
            {
                str(n): Task(
                    TRIALS, sum(chance.random() < p * kept for _ in range(TRIALS)) / TRIALS
                )
                for n, p in enumerate(ease)
            }
            for kept in (1, 0.9)
        )
        low, high = interval_over_tasks("assertion", old.values())
        of_rate += low <= rate <= high
        low, high = paired_difference("assertion", old, new).interval
        of_drop += low <= -0.1 * rate <= high
    return of_rate / repeats, of_drop / repeats


@pytest.mark.parametrize("correlation", [0.2, 0.6])
@pytest.mark.parametrize(("tasks", "repeats"), [(20, 1000), (200, 300)])
def test_intervals_cover_the_truth_when_trials_are_correlated(tasks, repeats, correlation):
    found = [coverage(tasks, rate, correlation, repeats) for rate in RATES]
    for shares in zip(*found, strict=True):
        assert fmean(shares) >= 0.93
        assert min(shares) >= 0.9
