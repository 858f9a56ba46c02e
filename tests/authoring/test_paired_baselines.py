"""What a baseline's gate does with the tasks that only one side has scored."""

from authoring.verdicts.counts import Counts
from authoring.verdicts.verdict import Allowances
from tests.authoring.test_gates import held_to, trials


def named(verdict):
    return {each.label: each.names for each in verdict.named}


def test_sessions_of_new_tasks_are_counted_and_named():
    verdict = held_to(trials(a=[1.0]), trials(a=[1.0], b=[0.0, 0.0], c=[0.0]))
    assert verdict.state == "passed"
    assert "leaves out 3 scored sessions of no baseline task" in verdict.reason
    assert named(verdict) == {"new tasks": ["b", "c"]}


def test_nothing_is_said_to_be_left_out_if_every_task_is_paired():
    assert "leaves out" not in held_to(trials(a=[1.0], b=[1.0]), trials(a=[1.0], b=[1.0])).reason


def test_a_task_that_is_now_skipped_is_named():
    verdict = held_to(trials(a=[1.0], b=[1.0]), trials(a=[1.0], b=["skipped"]))
    assert named(verdict) == {"tasks that are no longer scored": ["b"]}


def test_new_tasks_do_not_make_up_for_baseline_tasks_that_are_now_skipped():
    old, new = trials(a=[1.0], b=[1.0] * 3), trials(a=[1.0], b=["skipped"], c=[1.0] * 9)
    assert held_to(old, new, Allowances(min_scored=0.3)).state == "failed"
    assert held_to(old, new, Allowances(min_scored=0.2)).state == "passed"


def test_a_task_that_is_wholly_unseen_counts_as_a_drop_to_zero():
    old, new = trials(a=[1.0], b=[0.5]), trials(a=[1.0], b=["unseen"])
    assert held_to(old, new, Allowances(max_drop=0.24)).state == "failed"
    assert held_to(old, new, Allowances(max_drop=0.25)).state == "passed"


def test_each_sum_of_counts_takes_its_own_standings():
    counts = Counts(scored=3, failed=5, unseen=7, skipped=11, out_of_scope=13)
    assert (counts.unknown, counts.in_scope, counts.total) == (12, 26, 39)


def test_what_a_mean_leaves_out_does_not_name_the_scored():
    assert Counts(scored=3, unseen=2).left_out == "2 unseen"
