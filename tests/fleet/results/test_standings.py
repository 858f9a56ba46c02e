"""Every mean has the runs that it leaves out beside it, read plainly or from roll-ups."""

from dataclasses import replace
from datetime import timedelta

import pytest

from authoring.verdicts.counts import Counts
from fleet.core.filters.fields import Filter
from fleet.results.dashboards import View
from fleet.results.links import Period
from fleet.store.scores.hourly import roll_ups
from tests.support.common import document, event
from tests.support.local import MAY

CURRENT = {"latest_per_session": True, "by_session_end": True}
REASON = "session.events[0].payload['skip']"
CONDITION = f"session.agent_id == 'agent' and ConditionResult(not {REASON}, {REASON} or 'none')"
CODE = "EvalResult(score=Score(session.events[0].payload['value']))"
SESSIONS = {
    "scored": {"skip": "", "value": 1},
    "failed": {"skip": ""},
    "unseen": {"skip": "not_recorded_tokens"},
    "skipped": {"skip": "no_refund"},
    "elsewhere": {"skip": "", "value": 1},
}
ONE_OF_EACH = Counts(1, 1, 1, 1, 1)


def submit(local, name, payload, hours=0):
    end = event("e", (MAY + timedelta(hours=hours)).isoformat(), **payload)
    agent = "other" if name == "elsewhere" else "agent"
    local.submit(document(name, end, agent_id=agent, attributes={"release": "1"}))


def roll_up(local):
    local.work(), local.chores(), local.chores()
    assert local.read(roll_ups.plan, local.caller.organisation, Filter(**CURRENT)).rolled


@pytest.fixture
def each_standing(local):
    """The unseen session ends two days after the others."""
    local.deploy("a", CODE, condition=CONDITION)
    for name, payload in SESSIONS.items():
        submit(local, name, payload, hours=48 if name == "unseen" else 0)
    roll_up(local)
    return local


@pytest.mark.parametrize("wanted", [CURRENT, {"latest_per_session": True}, {}])
def test_an_aggregate_and_its_groups_count_each_standing(each_standing, wanted):
    whole = each_standing.aggregate(**wanted)
    assert [whole.score_stats[0].counts, whole.run_counts[0].counts] == [ONE_OF_EACH] * 2
    group = each_standing.groups("release", **wanted)["1"]
    assert [group.score_stats[0].beside(1), group.run_counts[0].counts] == [ONE_OF_EACH] * 2


def test_a_timeline_counts_them_in_their_buckets(each_standing):
    [stats] = each_standing.aggregate(**CURRENT).score_stats
    assert [point.beside(point.count) for point in stats.timeline] == [Counts(1, 1, 0, 1, 1)]
    assert [(gap.start, gap.unseen) for gap in stats.timeline_gaps] == [
        (MAY + timedelta(days=2), 1)
    ]


def test_a_cards_counts_lead_to_their_own_sessions(each_standing):
    local, period = each_standing, Period(0, MAY, MAY + timedelta(days=3))
    [trend] = local.do(local.services.boards.board, View(name="a"), period).trends
    for name in "scored", "failed", "unseen", "skipped":
        count = getattr(trend.card, name)
        assert (count.number, list(local.sessions(**vars(count.behind)))) == (1, [name])
    assert [dot.left_out for dot in trend.dots] == ["1 failed, 1 skipped, 1 out of scope"]


def test_an_evals_own_figures_count_them(each_standing):
    local, results = each_standing, each_standing.services.results
    assert local.do(results.recent_runs, ["a"]).by_key == {"a": ONE_OF_EACH}
    points = local.do(results.version_timeline, "a", MAY)
    assert sum((point.beside(point.count) for point in points), Counts()) == ONE_OF_EACH


def test_a_session_that_is_recorded_at_last_is_no_longer_unseen(each_standing):
    submit(each_standing, "unseen", SESSIONS["scored"], hours=48)
    roll_up(each_standing)
    [stats] = each_standing.aggregate(**CURRENT).score_stats
    assert stats.counts == replace(ONE_OF_EACH, scored=2, unseen=0)


def test_sessions_outside_a_sample_are_out_of_scope_until_a_backfill_scores_them(local):
    local.deploy("all", CODE), local.deploy("some", CODE, sample=0.5)
    for number in range(8):
        submit(local, f"s{number}", {"value": 1})
    roll_up(local)
    scored = sum("some" in scores for scores in local.current().values())
    assert 0 < scored < 8

    def counts():
        [whole] = local.aggregate("some", **CURRENT).run_counts
        assert local.groups("release", "some", **CURRENT)["1"].run_counts == [whole]
        return whole.counts

    assert counts() == Counts(scored, out_of_scope=8 - scored)
    local.backfill("all", rescore=True), roll_up(local)
    assert counts() == Counts(scored, out_of_scope=8 - scored)
    local.backfill("some", ignore_sample=True), roll_up(local)
    assert counts() == Counts(8)
