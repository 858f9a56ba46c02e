import pytest

from tests.support.common import document, event, flat
from tests.support.local import refusal

TWO_DAYS = 2 * 86_400
FIRST = [*(flat("step", second) for second in range(9)), flat("agent_end", 9)]
RESUMED = [flat("step", 10), flat("agent_end", 11)]


@pytest.fixture(autouse=True)
def _a_day_of_retention(local):
    local.restart(retention_days=1)
    local.deploy()


def expired(local, *events):
    local.send(*events)
    local.work()
    local.work(TWO_DAYS)


def test_it_takes_the_events_and_keeps_the_results(local):
    expired(local, *FIRST)
    assert "retention" in local.do(local.services.explainer.explain, "s1").notes[0]
    for use in local.re_evaluate, local.export:
        with refusal("session_expired"):
            use()
    assert local.current() == {"s1": {"count": 10}}


def test_it_leaves_a_session_that_waits_for_its_job(local):
    local.send(*FIRST)
    local.work(TWO_DAYS)
    assert local.counts() == [10]


def test_a_session_resumed_afterwards_has_no_score_until_it_is_whole_again(local):
    expired(local, *FIRST)
    local.send(*RESUMED)
    local.work()
    verdict = local.explain()["count"]
    assert (local.current(), verdict.state) == ({"s1": {}}, "incomplete")
    assert "retention" in verdict.detail
    local.send(*FIRST[:9], flat("late", 3))
    local.work(6)
    assert (local.current(), local.sessions()["s1"].session.event_count) == ({"s1": {}}, 13)
    local.send(*FIRST)
    local.work()
    assert (local.current(), local.sessions()["s1"].session.event_count) == (
        {"s1": {"count": 13}},
        13,
    )


def test_expired_events_sent_again_count_once_and_keep_their_score(local):
    expired(local, *FIRST)
    for part in FIRST[5:], FIRST:
        local.send(*part)
        local.work(6)
        assert (local.counts(), local.sessions()["s1"].session.event_count) == ([10], 10)
    local.re_evaluate()
    local.work()
    assert local.counts() == [10, 10]


def test_an_expired_document_sent_again_is_restored(local):
    local.submit(sent := document("s1", event("a")))
    local.work()
    local.work(TWO_DAYS)
    assert not local.submit(sent).duplicate
    assert (local.jobs(), local.counts(), len(local.export()["events"])) == ([], [1], 1)
    assert local.submit(sent).duplicate


def test_a_document_makes_an_incomplete_session_whole(local):
    expired(local, *FIRST)
    local.send(*RESUMED)
    local.submit(document("s1", event("a")))
    local.work()
    assert (local.current(), local.sessions()["s1"].state) == ({"s1": {"count": 1}}, "scored")


def test_results_have_a_period_of_their_own(local):
    local.restart(retention_days=None, result_retention_days=1)
    local.submit(document("old"))
    local.work()
    local.work(TWO_DAYS / 4)
    local.submit(document("new"))
    local.work()
    local.work(TWO_DAYS / 3)
    assert (list(local.current()), local.aggregate().total) == (["new"], 1)
    assert (local.explain("old")["count"].state, local.sessions()["old"].state) == (
        "expired",
        "not_scored",
    )
    local.re_evaluate("old")
    local.work()
    assert local.current()["old"] == {"count": 1}
