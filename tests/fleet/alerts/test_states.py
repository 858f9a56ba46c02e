"""What a rule makes of a window, with no database."""

import random
from statistics import fmean

import pytest

from authoring.verdicts.counts import Counts
from fleet.alerts.rules import Rule
from fleet.alerts.states import Window, judge, messages_for


def rule(**more):
    return Rule(name="n", key="k", **more)


def window(values, kind="score", **others):
    size = len(values)
    return Window(Counts(size, **others), size, kind, fmean(values) if values else None, size)


@pytest.mark.parametrize(
    "others, state",
    [
        ({"failed": 1, "unseen": 1}, "ok"),
        ({"failed": 2, "unseen": 1}, "blind"),
        ({"unseen": 3, "out_of_scope": 100}, "blind"),
        ({"failed": 3, "skipped": 1}, "ok"),
        ({"skipped": 100}, "ok"),
    ],
)
def test_blind_is_over_half_of_the_runs_in_scope(others, state):
    assert judge(rule(below=0.5), window([1, 1], **others), False).state == state


def test_too_few_sessions_do_not_hide_blindness():
    verdict = judge(rule(below=0.5, min_sessions=20), window([0], failed=6), False)
    assert (verdict.state, verdict.firing) == ("blind", False)


def test_runs_at_their_worst_never_fire_an_alert():
    assert not judge(rule(below=0.9), window([1, 1], failed=1), False).firing


def test_the_worst_is_one_for_a_score_that_must_stay_low():
    verdict = judge(rule(above=0.2), window([0, 0, 0], unseen=1), True)
    assert (verdict.state, verdict.held, verdict.worst_value) == ("firing", True, 0.25)


def test_a_metric_has_no_worst_so_only_blindness_holds_it():
    windows = [window([1, 1], "metric", failed=failed) for failed in (2, 3)]
    assert [judge(rule(above=5), each, True).firing for each in windows] == [False, True]


def test_a_failure_rate_is_blinded_by_unseen_runs_and_not_by_failures():
    rate = rule(statistic="failure_rate", above=0.1)
    assert judge(rate, window([], failed=7), False).state == "firing"
    verdict = judge(rate, window([1], unseen=6), True)
    assert (verdict.state, verdict.firing) == ("blind", True)


def test_a_count_does_not_resolve_because_runs_fail():
    assert judge(rule(statistic="count", below=1), window([1], failed=6), True).firing
    assert judge(rule(statistic="count", above=2), window([1, 1], failed=1), True).held


def test_turning_scores_into_failed_or_unseen_runs_never_resolves_an_alert():
    chance, resolved = random.Random(1), 0
    for _ in range(3000):
        kind = chance.choice(["score", "assertion"])
        values = [chance.random() for _ in range(chance.randint(1, 12))]
        values = values if kind == "score" else list(map(round, values))
        bound = {chance.choice(["below", "above"]): chance.uniform(0.05, 0.95)}
        watching = rule(**bound, min_sessions=chance.randint(0, 4))
        others = {name: chance.randint(0, 2) for name in ("failed", "unseen", "skipped")}
        firing = judge(watching, window(values, kind, **others), True).firing
        resolved += not firing
        while firing and values:
            values.pop(chance.randrange(len(values)))
            others[chance.choice(["failed", "unseen"])] += 1
            verdict = judge(watching, window(values, kind, **others), True)
            assert verdict.firing and "alert.resolved" not in messages_for(verdict, True, False)
    assert resolved > 300  # An alert that never resolved would pass the rest.
