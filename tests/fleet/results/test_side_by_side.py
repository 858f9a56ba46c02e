"""Releases follow one another, and are compared with the one before, task by task."""

from datetime import timedelta

import pytest

from authoring.verdicts.tasks import Task, interval_over_tasks, paired_difference
from fleet.core import limits
from fleet.core.filters.fields import Filter
from fleet.results.dashboards import View
from fleet.results.links import Period
from tests.support.common import document, event
from tests.support.local import MAY, refusal

CODE = "EvalResult(assertions={'ok': session.events[0].payload['ok']})"
CURRENT = Filter(latest_per_session=True)
BEFORE = {"a": [1, 1], "b": [1, 0], "c": [0, 0], "gone": [1, 1]}
AFTER = {"a": [0, 0], "b": [1, 0], "c": [1, 0], None: [1]}


def release(local, name, trials, hours=0):
    for task, outcomes in trials.items():
        attributes = {"release": name} | ({"task": task} if task else {})
        for number, ok in enumerate(outcomes):
            end = event("e", (MAY + timedelta(hours=hours)).isoformat(), ok=bool(ok))
            local.submit(document(f"{name}-{task}-{number}-{hours}", end, attributes=attributes))
    local.work()


def grouped(local, wanted=CURRENT, group_by="release", **more):
    return local.do(local.services.results.grouped, wanted, [], group_by, **more)


def succession(local, wanted=CURRENT):
    return {each.value: (each.baseline, each.newest) for each in grouped(local, wanted).groups}


def tasks(trials):
    return {name: Task(len(own), sum(own) / len(own)) for name, own in trials.items()}


@pytest.fixture
def deployed(local):
    local.deploy("ok", CODE, result="assertion")
    return local


@pytest.fixture
def both(deployed):
    release(deployed, "before", BEFORE), release(deployed, "after", AFTER)
    return deployed


def test_paired_releases_get_the_statistics_of_their_tasks(both):
    found = {group.value: group.score_stats[0] for group in grouped(both, pair_by="task").groups}
    before, after = found["before"], found["after"]
    assert (before.pass_k, before.difference) == ({"1": 0.625, "2": 0.5}, None)
    assert (after.tasks, after.without_task, after.baseline_mean) == (3, 1, 0.625)
    assert (after.better, after.worse, after.missing) == (["c"], ["a"], ["gone"])
    assert after.difference == pytest.approx(-0.5 / 3)
    expected = paired_difference("assertion", tasks(BEFORE), tasks(AFTER))
    assert after.difference_interval == pytest.approx(expected.interval)
    assert after.interval == pytest.approx(interval_over_tasks("assertion", tasks(AFTER).values()))


def test_without_pairing_the_difference_is_that_of_the_means(both):
    [after] = [each.score_stats[0] for each in grouped(both).groups if each.value == "after"]
    low, high = after.difference_interval
    assert low < after.difference == pytest.approx(3 / 7 - 5 / 8) and high > 0


def test_equal_means_do_not_differ_by_rounding(local):
    cost = "0.1 + 0.2 if session.events[0].payload['ok'] else 0.3"
    local.deploy("cost", f"EvalResult(metrics={{'cost': {cost}}})")
    release(local, "1", {"a": [0, 0]}), release(local, "2", {"a": [1, 1]})
    [stats] = grouped(local).groups[1].score_stats
    assert stats.difference == 0 and stats.difference_interval[0] <= 0


def test_a_task_leads_to_its_trials_in_both_releases(both):
    release(both, "older", {"a": [1]}, hours=-1)
    view = View(name="a", group_by="release", pair_by="task")
    columns = both.do(both.services.boards.board, view, Period(0, MAY - timedelta(days=1))).columns
    assert [each.value for each in columns] == ["after", "before", "older"]
    found = both.sessions(**vars(columns[0].trials_of("a")))
    assert sorted(found) == ["after-a-0-0", "after-a-1-0", "before-a-0-0", "before-a-1-0"]


def test_the_newest_release_is_given_however_small_it_is(deployed, monkeypatch):
    monkeypatch.setattr(limits, "GROUPS", 3)
    for hours, (name, size) in enumerate({"f3": 3, "e9": 2, "d1": 2, "c4": 1, "a7": 1}.items()):
        release(deployed, name, {"a": [1] * size}, hours)
    assert succession(deployed) == {"f3": (None, False), "c4": ("f3", False), "a7": ("c4", True)}


def test_a_window_does_not_change_which_release_is_older(deployed):
    for name, hours in ("old", 0), ("new", 5), ("old", 6):
        release(deployed, name, {"a": [1]}, hours)
    window = Filter(since=MAY + timedelta(hours=4), latest_per_session=True, by_session_end=True)
    assert succession(deployed, window) == {"old": (None, False), "new": ("old", True)}


def test_version_numbers_follow_one_another_by_number(deployed):
    release(deployed, "1.10", {"a": [1]}), release(deployed, "1.9", {"a": [1]}, hours=1)
    assert succession(deployed) == {"1.9": (None, True), "1.10": ("1.9", False)}


def test_groups_scored_by_different_versions_say_so_until_they_are_rescored(deployed):
    release(deployed, "1", {"a": [1]})
    deployed.deploy("ok", CODE, "2", result="assertion")
    release(deployed, "2", {"a": [1]})
    [warning] = grouped(deployed).warnings
    assert "different versions of ok (1, 2)" in warning
    deployed.backfill("ok", rescore=True), deployed.work()
    assert grouped(deployed).warnings == []


@pytest.mark.parametrize(
    ("wanted", "group_by"), [(CURRENT, ""), (CURRENT, "task"), (Filter(), "release")]
)
def test_a_pairing_that_would_mislead_is_refused(local, wanted, group_by):
    with refusal("invalid_filter"):
        grouped(local, wanted, group_by, pair_by="task")


def test_too_many_tasks_are_refused(both, monkeypatch):
    monkeypatch.setattr(limits, "PAIRED_TASKS", 7)
    with refusal("too_many_tasks"):
        grouped(both, pair_by="task")


def test_another_organisations_attributes_are_neither_known_nor_suggested(both, new_local):
    assert grouped(both, group_by="relase", pair_by="Task").warnings == [
        "no session has an attribute called 'Task'; did you mean 'task'?",
        "no session has an attribute called 'relase'; did you mean 'release'?",
    ]
    assert grouped(new_local()).warnings == ["no session has an attribute called 'release'"]
