"""When a session that comes event by event is scored, and on which events."""

import os
from datetime import timedelta
from itertools import count, permutations
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from fleet.core import clock
from fleet.core.clock import now
from fleet.ingest import events, settling
from fleet.ingest.due import Patience, Stored, what_is_due
from fleet.store import tables
from fleet.store.sessions.sessions import organisations_with_due
from sandbox.sessions.parse import FlatEvent
from tests.support.common import TIME, document, event, flat
from tests.support.local import refusal

SETTLE, SILENCE = 6, 301


@pytest.fixture(autouse=True)
def _counting(local):
    local.deploy()


def test_late_events_are_scored_after_a_quiet_and_later_ones_after_a_silence(local):
    local.send(flat("agent_start", 0), flat("agent_end", 5))
    local.work()
    local.send(flat("step", 3), flat("step", 6))
    local.work()
    assert (local.counts(), local.explain()["count"].state) == ([2], "queued")
    local.send(flat("step", 5))
    local.work(SETTLE)
    assert (local.counts(), local.explain()["count"].state) == ([2, 4], "awaiting_end")
    local.work(SILENCE)
    assert (local.counts(), local.explain()["count"].state) == ([2, 4, 5], "scored")


@pytest.mark.parametrize("scout", ["scout", "agent"])
def test_every_order_of_a_parent_and_its_sub_agent_ends_the_same(local, scout):
    sent = [
        flat("agent_start", 0),
        flat("agent_start", 1, agent_id=scout, parent_id="agent"),
        flat("agent_end", 2),
        flat("agent_end", 4, agent_id=scout),
    ]
    orders = list(permutations(sent))
    for step in range(len(sent)):
        local.send(*(order[step] | {"session_id": f"s{n}"} for n, order in enumerate(orders)))
        local.work()
    local.work(SETTLE)
    assert list(local.current().values()) == [{"count": 4}] * len(orders)


def test_an_end_that_turns_out_to_be_a_sub_agents_takes_the_score_back(local):
    local.send(flat("agent_end", 2, agent_id="scout"))
    local.work()
    local.send(flat("agent_start", 0), flat("agent_start", 1, agent_id="scout", parent_id="agent"))
    local.work(SILENCE)
    assert (local.current(), local.sessions()["s1"].state) == ({}, "running")


def test_one_event_from_the_future_does_not_make_the_others_late(local):
    local.send(flat("agent_end", 0), flat("step") | {"timestamp": "2099-01-01T00:00:00Z"})
    for second in range(1, 21):
        local.send(flat("step", second))
        local.work(SETTLE)
    local.send(flat("agent_end", 30))
    local.work()
    assert local.counts() == [1, 22]


def test_ends_during_a_job_are_scored_after_it_and_not_beside_it(local):
    for second in range(3):
        local.send(flat("agent_end", second))
    local.send(flat("agent_start", 3))
    assert len(local.jobs()) == 1
    with refusal("under_way"):
        local.re_evaluate()
    local.work()
    local.re_evaluate()
    local.work()
    assert local.counts() == [1, 3, 4]


@pytest.mark.parametrize("cancelled", [False, True])
def test_a_waiting_backfill_does_not_hold_a_resumed_session_up(local, cancelled):
    local.send(flat("agent_end", 0))
    local.work()
    backfill = local.backfill(rescore=True)
    local.chores()
    local.send(flat("agent_end", 1))
    assert sorted(job.lane for job in local.jobs()) == ["history", "live"]
    if cancelled:
        local.do(local.services.backfills.cancel, backfill)
    local.work()
    assert local.current() == {"s1": {"count": 2}}


def test_a_document_sent_again_becomes_current_again_with_its_runs(local):
    a, b = document("s1", event("a")), document("s1", event("a"), event("b"))
    first = local.submit(a)
    local.work()
    local.submit(b)
    local.work()
    again = local.submit(a)
    assert (again.duplicate, again.evaluation, local.jobs()) == (True, first.evaluation, [])
    [row] = local.evaluations(latest_per_session=True)
    assert (row.evaluation_id, row.scores) == (first.evaluation.evaluation_id, {"count": 1})
    assert len(local.export()["events"]) == 1


def test_the_job_of_replaced_content_still_runs_and_does_not_become_current(local):
    local.send(flat("step", 0), flat("agent_end", 1))
    local.submit(document("s1", event("a"), attributes={"release": "1"}))
    local.work()
    assert (sorted(local.counts()), local.current()) == ([1, 2], {"s1": {"count": 1}})
    assert local.send(flat("a"), flat("agent_end", 1)).accepted == 1
    local.work()
    assert (local.current(), local.export()["attributes"]) == (
        {"s1": {"count": 2}},
        {"release": "1"},
    )


def test_new_content_that_no_eval_scores_has_no_score(local):
    local.submit(document("s1", event("a")))
    local.work()
    local.switch("count", enabled=False)
    local.submit(document("s1", event("b")))
    assert local.current() == {}


def test_a_session_too_large_to_score_shows_and_loses_its_old_score(local):
    local.send(flat("agent_end", 0))
    local.work()
    for second in 1, 2:
        local.send(flat("step", second, text="x" * 13 * 2**20))
    local.send(flat("agent_end", 3))
    [row] = local.evaluations(latest_per_session=True, failed=["count"])
    assert (row.status, row.scores, row.runs[0].error_code) == ("error", {}, "session_too_large")
    counted = "evalfleet_unscorable_sessions_total", {"reason": "session_too_large"}
    assert local.services.metrics.registry.get_sample_value(*counted) == 1


def test_a_batch_may_end_more_sessions_than_the_backlog_holds(local):
    local.restart(max_backlog=3)
    assert local.send(*(flat("agent_end", session_id=f"s{n}") for n in range(12))).accepted == 12
    assert len(local.jobs()) == 3
    with refusal("backlog_full"):
        local.send(flat("agent_end", session_id="other"))
    local.work()
    assert local.counts() == [1] * 12


@pytest.mark.parametrize(("dies_in", "stored"), [("_staged", 0), ("_store", 600)])
def test_a_large_batch_is_stored_whole_or_not_at_all(local, monkeypatch, dies_in, stored):
    owner = events.Events if dies_in == "_store" else events
    real, calls = getattr(owner, dies_in), []

    def dying(*arguments):
        calls.append(1)
        if len(calls) == 2:
            raise RuntimeError("the process died")
        return real(*arguments)

    with monkeypatch.context() as patch, pytest.raises(RuntimeError):
        patch.setattr(owner, dies_in, dying)
        local.send(*(flat("step", session_id=f"s{n}") for n in range(600)))
    local.restart()
    local.work(3601)
    assert len(local.sessions()) == stored
    count = sa.select(sa.func.count()).select_from(tables.staged_pieces)
    assert local.read(lambda conn: conn.scalar(count)) == 0


def test_a_long_chat_stores_each_event_once(local):
    def stored_bytes(conn):
        sizes = [sa.func.length(t.c.content) for t in (tables.event_batches, tables.documents)]
        return sum(conn.scalar(sa.select(sa.func.coalesce(sa.func.sum(s), 0))) for s in sizes)

    before = local.read(stored_bytes)
    for turn in range(20):
        local.send(flat("step", turn, text=os.urandom(5000).hex()), flat("agent_end", turn))
        local.work()
    assert local.counts() == list(range(2, 42, 2))
    assert local.read(stored_bytes) - before < 20 * 10_000


@pytest.mark.parametrize(
    "sent, has_ended",
    [
        ([("agent_start", "agent"), ("agent_end", None)], False),
        ([("agent_start", None), ("agent_start", "agent"), ("agent_end", None)], False),
        ([("agent_start", None), ("agent_end", None)], True),
        (
            [
                ("agent_start", None),
                ("agent_start", "agent"),
                ("agent_end", "agent"),
                ("agent_end", None),
            ],
            True,
        ),
    ],
)
def test_starts_and_ends_of_one_moment_are_read_as_they_would_nest(sent, has_ended):
    own = [FlatEvent("s1", "agent", "", TIME, kind, {"parent_id": of}) for kind, of in sent]
    for order in permutations(own):
        due = what_is_due(Stored(order), now(), Patience(*[timedelta()] * 3))
        assert (due.through is not None) == has_ended


def test_re_evaluating_scores_a_session_without_ending_it(local):
    local.send(flat("agent_start", 0), flat("step", 2))
    local.re_evaluate()
    local.work(SILENCE)
    assert (local.sessions()["s1"].state, local.explain()["count"].state) == ("running", "scored")
    local.send(flat("step", 1))
    local.work(SILENCE)
    assert local.sessions()["s1"].session.is_open
    local.send(flat("agent_end", 3))
    local.work(SETTLE)
    assert (local.sessions()["s1"].state, local.counts()) == ("scored", [2, 3, 4])


def test_catching_up_goes_on_after_a_turn_while_sessions_are_due(local, monkeypatch):
    names = [f"s{number}" for number in range(12)]
    local.send(*(flat("agent_end", 5, name) for name in names))
    local.work()
    local.send(*(flat("step", 3, name) for name in names))
    clock.offset += timedelta(seconds=SETTLE)
    one_transaction_a_turn = SimpleNamespace(monotonic=count(step=1.5).__next__)
    monkeypatch.setattr(settling, "time", one_transaction_a_turn)
    assert local.caller.organisation in local.read(organisations_with_due)
    local.call(local.services.settler.catch_up())
    assert local.caller.organisation not in local.read(organisations_with_due)
