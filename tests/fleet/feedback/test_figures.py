"""Feedback beside the scores."""

from datetime import timedelta

import pytest

from fleet.core.filters.fields import Filter
from fleet.core.filters.syntax import Ranges
from fleet.records.listings import PagePosition, Series
from fleet.results.dashboards import View
from fleet.results.links import Period
from fleet.store.scores.hourly import roll_ups
from tests.support.common import document, flat
from tests.support.feedback import caller_named, give, listed_scores, said
from tests.support.local import EVERYTHING, MAY

KEY = "feedback.thumb"
CURRENT = {"latest_per_session": True, "by_session_end": True}
OPINIONS = {
    "majority": [False, False, True],
    "tie": [True, False],
    "mean": [1, 2, 6],
    "agreed": [0.1, 0.1, 0.1],
    "mixed": [True, 1],
    "text": ["late", "late", "rude"],
}


def figures(local, **wanted):
    found = local.aggregate(**CURRENT | wanted).score_stats
    return {(s.key, s.kind): (s.count, pytest.approx(s.mean)) for s in found}


def matching(local, ranges, **wanted):
    return set(local.sessions(score_filters=Ranges("").read(ranges), **wanted))


def evaluate_without_scores(local):
    """Only evaluated sessions are rolled up."""
    local.deploy(condition="session.event_count > 99")


def roll_up(local):
    local.work()
    local.chores()
    local.chores()
    plan = local.read(roll_ups.plan, local.caller.organisation, Filter(**CURRENT))
    assert len(plan.rolled) == 1 and local.aggregate(**CURRENT).total


def with_opinions(local):
    for name, values in OPINIONS.items():
        local.submit(document(name))
        for number, value in enumerate(values):
            give(local, value, name, author=str(number))
    local.work()


def test_a_session_has_one_value_or_none(local):
    with_opinions(local)
    values = {name: scores.get(KEY) for name, scores in listed_scores(local).items()}
    assert values == dict.fromkeys(OPINIONS) | {"majority": 0, "mean": 3, "agreed": 0.1}
    assert figures(local) == {(KEY, "assertion"): (1, 0), (KEY, "metric"): (2, 1.55)}
    assert matching(local, f"{KEY}:..") == {"majority", "mean", "agreed"}
    assert matching(local, f"{KEY}:0.1..0.1") == {"agreed"}
    assert matching(local, f"{KEY}:..1@assertion") == {"majority"}


def test_a_listing_shows_disputes_and_the_text_of_the_majority(local):
    with_opinions(local)
    rows = local.sessions()
    assert [name for name, row in rows.items() if not row.facts()["disputed"]] == ["agreed"]
    assert [each.value for each in rows["text"].feedback] == ["late"]


def test_feedback_is_listed_by_what_its_session_comes_to(local):
    with_opinions(local)
    found = said(local, score_filters=Ranges("").read(f"{KEY}:..0"))
    assert found == [("majority", value) for value in OPINIONS["majority"]]


def test_sessions_are_sorted_by_it(local):
    with_opinions(local)
    page = local.do(local.services.sessions.numbered_page, Filter(), PagePosition(KEY))
    assert [row.session.session_id for row in page.items[:3]] == ["majority", "mean", "agreed"]
    choices = local.do(local.services.choices.of)
    assert Series(KEY, "assertion", "") in choices.series


def test_it_changes_no_status_count_or_not_passed(local):
    local.deploy("fails", "EvalResult(Score(1 // 0))")
    local.submit(document())
    local.work()
    before = local.aggregate(**CURRENT)
    give(local, False)
    after = local.aggregate(**CURRENT)
    assert (after.status_counts, after.run_counts) == (before.status_counts, before.run_counts)
    assert [stats.failed for stats in after.score_stats] == [0]
    assert local.sessions(not_passed=["*"]) == {}


@pytest.mark.parametrize("by_session_end", [True, False])
def test_a_session_that_no_eval_has_scored_counts(local, by_session_end):
    local.send(flat("agent_start", agent_id="new"))
    give(local, False)
    wanted = CURRENT | {"by_session_end": by_session_end, "since": MAY}
    assert figures(local, **wanted) == {(KEY, "assertion"): (1, 0)}
    assert local.groups("agent", **wanted)["new"].score_stats[0].count == 1
    assert matching(local, f"{KEY}:..0", only_completed=True) == {"s1"}


def test_a_session_with_two_evaluations_counts_once(local):
    local.deploy()
    local.submit(document())
    local.work()
    local.re_evaluate()
    local.work()
    give(local, 4)
    assert figures(local, latest_per_session=False) == {
        ("count", "metric"): (2, 1),
        (KEY, "metric"): (1, 4),
    }
    assert len(local.evaluations(score_filters=Ranges("").read(f"{KEY}:4.."))) == 2
    assert local.groups("agent", KEY)["agent"].score_stats[0].count == 1


def test_roll_ups_follow_every_change(local):
    evaluate_without_scores(local)
    for name in "s1", "s2":
        local.submit(document(name))
    local.send(flat("agent_start", session_id="running"))
    give(local, True, "running")
    for change, expected in (
        (lambda: give(local, True), (2, 1)),
        (lambda: give(local, False, "s2"), (3, 2 / 3)),
        (lambda: give(local, False), (3, 1 / 3)),
        (lambda: local.do(local.services.feedback.withdraw, "s1", "thumb"), (2, 1 / 2)),
        (lambda: local.delete("s2"), (1, 1)),
    ):
        change()
        assert figures(local) == {(KEY, "assertion"): expected}
        roll_up(local)
        assert figures(local) == {(KEY, "assertion"): expected}


def test_figures_can_be_limited_to_some_callers(local):
    evaluate_without_scores(local)
    local.submit(document())
    give(local, False, by="staff")
    for author in "staff", "other":
        give(local, True, by="app", author=author)
    roll_up(local)
    assert figures(local) == {(KEY, "assertion"): (1, 1)}
    for who in ["staff"], ["staff-id"]:
        assert figures(local, feedback_from=who) == {(KEY, "assertion"): (1, 0)}
        assert listed_scores(local, feedback_from=who) == {"s1": {KEY: 0}}
        assert matching(local, f"{KEY}:..0", feedback_from=who) == {"s1"}


def test_the_results_of_an_eval_called_feedback_win(local):
    evaluate_without_scores(local)
    for name in "early", "s1":
        give(local, 9, name)
    give(local, True, name="solved")
    local.submit(document("early"))
    roll_up(local)
    local.deploy("feedback", "EvalResult(Score(1), metrics={'thumb': 2})")
    local.submit(document())
    roll_up(local)
    own = {"feedback": 1, KEY: 2, "feedback.solved": 1}
    assert listed_scores(local) == {"early": {}, "s1": own}
    assert {key: pair for (key, _), pair in figures(local).items()} == {
        key: (1, value) for key, value in own.items()
    }
    assert matching(local, f"{KEY}:..") == matching(local, "feedback.solved:1..") == {"s1"}


def test_a_dashboard_has_a_card_that_leads_to_its_sessions(local):
    for name, value in ("s1", True), ("s2", False):
        local.submit(document(name, attributes={"release": name, "task": "t"}))
        give(local, value, name)
    local.work()
    view = View(name="a", group_by="release", pair_by="task")
    period = Period(since=MAY, until=MAY + timedelta(days=30))
    board = local.do(local.services.boards.board, view, period, medians=True)
    [card] = [trend.card for trend in board.trends]
    assert (card.topic.title, card.mean) == (KEY, 0.5)
    assert set(local.sessions(**vars(card.not_passed.behind))) == {"s2"}
    assert [column.cards[0].stats.tasks for column in board.columns] == [1, 1]


def test_a_listing_hides_it_without_the_permission_for_scores(local):
    local.submit(document())
    give(local, True)
    reader = caller_named(local, "reader", "events:read")
    [row] = local.call(local.services.sessions.page(reader, Filter(), EVERYTHING)).items
    assert row.facts()["scores"] == {}
