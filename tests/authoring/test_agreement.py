"""The statistics of agreement, and how values are read as good or bad."""

from collections import Counter
from functools import cache
from random import Random
from statistics import fmean

import pytest
from pytest import approx

from authoring.verdicts.agreement import estimates, values, words
from authoring.verdicts.agreement.estimates import (
    FIGURES,
    Group,
    draws_flagged,
    intervals_of,
    table_of,
)
from authoring.verdicts.agreement.evidence import Evidence, GroupKey, Subject
from authoring.verdicts.agreement.gate import agreement_verdict
from authoring.verdicts.agreement.held_out import is_held_out
from authoring.verdicts.agreement.report import agreement
from authoring.verdicts.agreement.versions import contest
from authoring.verdicts.counts import Counts
from authoring.verdicts.gates import Requirement
from authoring.verdicts.verdict import Allowances
from benchmarks.agreement_coverage import LATER_VERSION, ONE_VERSION, coverage
from fleet.core.sampling import sample_point
from sandbox.runs.run import Result, Run

FLAGS, PASSES = (Result("k", "assertion", bool_value=each) for each in (False, True))
WORKED = [Group(True, 100, 40, 10), Group(False, 900, 5, 45)]


def measured(*kinds):
    """Each kind is a count, a result or a status, and whether the session is good, if known."""
    evidence = Evidence()
    for count, result, value in kinds:
        status, results = (result, []) if isinstance(result, str) else ("succeeded", [result])
        for _ in range(count):
            evidence.add(
                Run(f"s{evidence.counts.total}", "k", "1", status, results), Subject.of(value)
            )
    return agreement("k", "good", evidence, values.read("good", [True, False]))


def contested(sessions):
    """Each session is the old and the new version's verdict, and whether it is bad, if known."""
    reviews = [(tuple(map(GroupKey, verdicts)), is_bad) for verdicts, is_bad in sessions]
    return contest(Counter(verdicts for verdicts, _ in reviews), reviews)


def worked_example():
    flagged = (40, FLAGS, False), (10, FLAGS, True), (50, FLAGS, None)
    return measured(*flagged, (5, PASSES, False), (45, PASSES, True), (850, PASSES, None))


def test_reviews_are_weighted_by_their_groups():
    found = worked_example()
    assert (found.caught, found.missed, found.false_alarms, found.both_passed) == (40, 5, 10, 45)
    assert (found.precision, found.recall, found.failure_rate) == approx((0.8, 80 / 170, 0.17))
    assert found.kappa == approx((0.89 - 0.764) / (1 - 0.764))
    assert "It catches about half of the bad sessions." in words.summary(found)


def test_the_same_reviews_give_the_same_intervals():
    assert intervals_of(WORKED) == intervals_of(WORKED[::-1])
    # These are the quantiles of Beta(40.5, 10.5).
    assert intervals_of(WORKED)["precision"] == approx((0.674, 0.892), abs=0.01)


def test_without_an_unflagged_review_recall_is_unknown():
    found = measured((8, FLAGS, False), (2, FLAGS, True), (90, PASSES, None))
    assert found.precision == 0.8
    assert {found.recall, found.recall_interval, found.kappa, found.failure_rate} == {None}
    assert "Review some of the 90 unflagged sessions." in words.summary(found)[-1]


def test_a_large_group_without_a_review_makes_its_side_unknown():
    assert table_of([*WORKED, Group(False, 500)]).missed is None


def test_a_small_group_without_a_review_widens_the_interval():
    groups = [*WORKED, Group(True, 20)]
    assert table_of(groups).caught == approx(96)
    assert intervals_of(groups)["precision"][0] < intervals_of(WORKED)["precision"][0] - 0.04


def test_a_run_with_no_verdict_is_never_counted_as_passed():
    plain = Result("k", "score", 1.0)
    others = ((3, each, False) for each in ("skipped", "failed", "timed_out", plain))
    found = measured((2, FLAGS, False), (4, PASSES, True), *others)
    assert (found.missed, found.both_passed, found.unflagged, found.no_verdict) == (0, 4, 4, 3)
    assert (found.counts.skipped, found.counts.failed, found.bad_left_out) == (3, 6, 12)
    assert "all of the bad sessions on which it gives a verdict" in words.summary(found)[1]


def test_the_held_out_fifth_is_independent_of_sampling():
    ids = [f"s{n}" for n in range(20_000)]
    for among in ids, [each for each in ids if sample_point(each) < 0.2]:
        assert sum(map(is_held_out, among)) / len(among) == approx(0.2, abs=0.015)


def test_held_out_sessions_are_counted_but_never_listed():
    found = measured((50, FLAGS, True), (50, PASSES, False), (50, "skipped", False))
    listed = [each.session_id for each in found.disagreements + found.left_out]
    assert sorted(listed) == sorted(f"s{n}" for n in range(150) if not is_held_out(f"s{n}"))
    assert found.held_out.missed + found.tuning.missed == found.missed == 50
    assert found.held_out.reviewed == sum(is_held_out(f"s{n}") for n in range(100))


def test_an_eval_that_is_tuned_to_the_examples_is_told_so():
    evidence = Evidence()
    for n in range(300):
        is_flagged = (n % 2 and not is_held_out(f"s{n}")) or n % 14 == 0
        run = Run(f"s{n}", "k", "1", "succeeded", [FLAGS if is_flagged else PASSES])
        evidence.add(run, Subject.of(not n % 2))
    found = agreement("k", "good", evidence, values.read("good", [True, False]))
    assert (found.tuning.recall, found.held_out.recall) == (1, 0)
    assert "tuned to the examples" in words.warnings(found)[-1]


def test_a_threshold_is_weighted_as_the_verdicts_are():
    low, high = Result("k", "score", 0.2, False), Result("k", "score", 2 / 3, True)
    kinds = (40, low, False), (10, low, True), (50, low, None), (5, high, False), (45, high, True)
    [only] = measured(*kinds, (850, high, None)).thresholds
    assert (only.flags, only.threshold, only.caught, only.missed) == ("below", 0.666, 40, 5)
    assert only.recall == approx(80 / 170)


def test_the_evals_own_threshold_has_its_figures_although_a_small_group_has_no_review():
    low, high = Result("k", "score", 0.2, False), Result("k", "score", 0.8, True)
    evidence = Evidence()
    for n, (result, value) in enumerate([(low, False)] * 4 + [(high, True), (high, False)] * 4):
        evidence.add(Run(f"s{n}", "k", "1", "succeeded", [result]), Subject.of(value))
    evidence.sizes[GroupKey(False, (True,))] = 2
    found = agreement("k", "good", evidence, values.read("good", [True, False]))
    [only] = found.thresholds
    assert (only.recall, only.kappa) == approx((found.recall, found.kappa))


def test_a_metric_with_no_verdict_is_tried_both_ways():
    found = measured((3, Result("k", "metric", 10), True), (1, Result("k", "metric", 90), False))
    tried = [(each.flags, each.threshold, each.kappa) for each in found.thresholds]
    assert tried == [("below", 90, approx(-0.6)), ("above", 10, 1)]
    assert (found.both_passed, found.recall, found.failure_rate) == (0, None, 0.25)


@pytest.mark.parametrize(
    ("name", "given", "named", "bad"),
    [
        ("thumb", [True, "FALSE"], [], {"false"}),
        ("outcome", ["Success", "failure ", "error"], [], {"failure", "error"}),
        ("reward", [1.0, 0, "1"], [], {"0"}),
        ("escalated", [True, False], ["true"], {"true"}),
        ("stars", [1, 2.0, 5], ["1", "2"], {"1", "2"}),
        ("stars", [1, 2.5, 3], ["<3"], {"1", "2.5"}),
    ],
)
def test_values_are_read_by_their_plain_meaning_or_as_named(name, given, named, bad):
    reading = values.read(name, given, named)
    assert (reading.bad, reading.good) == (bad, set(map(values.text_of, given)) - bad)


@pytest.mark.parametrize(
    ("name", "given", "named"),
    [
        ("stars", [1, 5], []),
        ("retries", [0, 1], []),
        ("escalated", [True, False], []),
        ("label", ["yes", "no"], []),
        ("outcome", ["success", "interrupted"], []),
        ("outcome", ["success", "failure"], ["falure"]),
        ("label", [0, 1], ["false"]),
        ("reopened", [True], ["yes"]),
        ("reopened", [True], ["1"]),
        ("reward", [0, 1], ["failure"]),
        ("outcome", ["success", 3], ["<3"]),
        ("outcome", ["success"], [""]),
    ],
)
def test_a_direction_is_never_guessed(name, given, named):
    with pytest.raises(values.NotPlain):
        values.read(name, given, named)


def test_authors_are_taken_by_their_majority_or_their_mean():
    by_words = values.read("v", ["awful", "poor", "fine", "n/a"], ["awful", "poor"], ["fine"])
    said = ["awful", "poor", "fine"], ["poor", "fine"], ["n/a"], ["n/a", "fine"]
    assert list(map(by_words.is_bad, said)) == [True, None, None, False]
    assert values.read("v", [1, 4], ["<3"]).is_bad([1, 4]) is True


@pytest.mark.parametrize(("bad", "good"), [(["<3.5"], []), ([], [">=3.5"]), (["<3.5"], [">=3.5"])])
def test_a_bound_takes_the_authors_mean_whichever_option_gives_it(bad, good):
    reading = values.read("stars", [1, 3, 4, 5], bad, good)
    assert [reading.is_bad(each) for each in ([1, 4, 4], [3, 3, 5], [3, 5])] == [True, False, False]


def test_a_mean_between_two_bounds_is_neither_bad_nor_good():
    assert values.read("stars", [1, 4], ["<3"], [">3"]).is_bad([1, 4, 4]) is None


@pytest.mark.parametrize(
    ("text", "counts", "state"),
    [
        ("recall>=0.45", Counts(1000), "passed"),
        ("recall>=0.5", Counts(1000), "failed"),
        ("recall>=0.45", Counts(1000, failed=1), "failed"),
        ("recall>=0.45", Counts(1000, unseen=2), "passed"),
        ("recall>=0.45", Counts(1000, unseen=20), "failed"),
        ("precision>=0.75", Counts(1000, unseen=20), "failed"),
        ("failure_rate<=0.18", Counts(1000, unseen=20), "failed"),
        ("recall>=0.45", Counts(1000, skipped=1001), "failed"),
    ],
)
def test_a_gate_counts_what_the_eval_did_not_see(text, counts, state):
    required = Requirement.parse(text)
    value = FIGURES[required.key](table_of(WORKED))
    assert agreement_verdict(required, value, WORKED, counts, Allowances()).state == state


def test_an_unknown_figure_passes_no_gate():
    groups, required = [WORKED[0], Group(False, 900)], Requirement.parse("recall>=0")
    assert agreement_verdict(required, None, groups, Counts(1000), Allowances()).state == "failed"


@pytest.mark.parametrize(
    ("right", "wrong", "better", "chance"),
    [(4, 0, "new", True), (12, 8, "new", True), (15, 2, "new", False), (1, 12, "old", False)],
)
def test_two_versions_are_compared_where_they_differ(right, wrong, better, chance):
    alike = [((True, True), True)] * 200 + [((False, False), False)] * 200
    found = contested(alike + [((False, True), True)] * right + [((False, True), False)] * wrong)
    assert (found.now_right, found.now_wrong) == (right, wrong)
    assert (found.better, found.could_be_chance) == (better, chance)


@pytest.mark.parametrize(("one_in", "chance"), [(1, False), (20, True)])
def test_a_small_lead_in_a_sample_could_be_chance(one_in, chance):
    def key(old, new):
        return GroupKey(old, (), one_in), GroupKey(new, (), one_in)

    # Of the bad sessions, the new version catches 1,100 more and misses 1,000 more.
    kinds = {key(False, True): True, key(True, False): True, key(False, False): False}
    sizes = Counter(dict(zip(kinds, (1100, 1000, 9000), strict=True)))
    found = contest(sizes, list(kinds.items()) * 50)
    assert (found.better, found.could_be_chance) == ("new", chance)


def test_no_version_is_better_if_their_differences_have_no_review():
    alike = [((True, True), True)] * 50 + [((False, False), False)] * 50
    assert contested([*alike, ((False, True), None)]).better is None


def test_the_next_review_is_mostly_drawn_where_it_narrows_most():
    def share(*groups):
        random = Random(1)
        return sum(draws_flagged(groups, random) for _ in range(200)) / 200

    assert 0.05 < share(Group(True, 100, 40, 10), Group(False, 900, 1, 4)) < 0.25
    assert 0.75 < share(Group(True, 100, 2, 1), Group(False, 900, 30, 270)) < 0.95
    assert share(Group(True, 5, 4, 1), Group(False, 900, 30, 270)) == 0
    assert draws_flagged([Group(True, 5, 4, 1)], Random(1)) is None


@pytest.mark.parametrize("cases", [ONE_VERSION, LATER_VERSION], ids=["one version", "a later one"])
def test_intervals_cover_the_truth_when_review_is_uneven(cases, monkeypatch):
    # A fifth of the draws keeps this quick. The benchmark uses them all, and more trials.
    monkeypatch.setattr(estimates, "DRAWS", 399)
    monkeypatch.setattr(estimates, "drawn_shares", cache(estimates.drawn_shares.__wrapped__))
    found = [coverage(case, 750 // len(cases)) for case in cases.values()]
    for name in FIGURES:
        assert fmean(each[name] for each in found) >= 0.93, name
