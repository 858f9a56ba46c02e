"""Ingest plans in one transaction and writes in the next. Here another process acts in between."""

import asyncio
import copy
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import sqlalchemy as sa

from fleet.core import clock
from fleet.ingest import settling
from fleet.ingest.traces import spans
from fleet.store.sessions import sessions, traces
from tests.fleet.ingest.test_staying_deleted import later, saying
from tests.fleet.ingest.test_turns import conversation
from tests.support.common import document, event, eventually, flat
from tests.support.local import refusal
from tests.support.span_reading import agent
from tests.support.stored_rows import tables_that_hold
from tests.support.trace_writers import span
from tests.support.turns import PATIENCE, QUIET, TELL, told, turn, words

ADDING_SPANS, MOVING_SPANS, SETTLING = "_carry_out", "carry_out", "Settler._carry_out"


@pytest.fixture
def other(local):
    """Another process, with the same database and the same caller."""
    local.deploy()
    local.deploy("tell", TELL)
    (twin := copy.copy(local)).restart()
    return twin


@pytest.fixture
def just_before(local, monkeypatch):
    """Has something happen just before a function is next run as a write for this organisation."""
    waiting, write = {}, local.database.write

    async def late_write(change, *arguments, **options):
        is_own = local.caller.organisation in repr(arguments)
        if is_own and (action := waiting.pop(getattr(change, "__qualname__", ""), None)):
            await asyncio.to_thread(action)
        return await write(change, *arguments, **options)

    monkeypatch.setattr(local.database, "write", late_write)
    yield waiting.__setitem__
    assert not waiting, "the race never happened"


def test_spans_that_arrive_together_keep_their_own_messages(local, other, just_before):
    just_before(ADDING_SPANS, lambda: other.send_spans(*turn(1)))
    local.send_spans(*turn(2))
    local.work(QUIET)
    assert told(local) == (words(2), ["look", "look"])


def test_spans_are_not_stored_just_after_a_deletion(local, other, just_before):
    local.send(flat("agent_start"))
    just_before(ADDING_SPANS, other.delete)
    local.send_spans(*saying(secret := uuid.uuid4().hex, turn(1)))
    assert (local.sessions(), local.read(tables_that_hold, secret)) == ({}, set())


def test_a_span_that_arrives_while_its_trace_is_moved_is_kept(local, other, just_before):
    first, second, third, root = turn(1, named_inside=False)
    local.send_spans(first, second)
    local.send_spans(root)
    just_before(MOVING_SPANS, lambda: other.send_spans(third))
    local.work(QUIET)
    local.work(QUIET)
    assert told(local) == (words(1), ["look"])


def test_spans_are_not_moved_into_a_session_that_was_just_deleted(local, other, just_before):
    *inner, root = turn(1, named_inside=False)
    local.send(flat("agent_start"))
    local.send_spans(*inner)
    local.send_spans(root)
    just_before(MOVING_SPANS, other.delete)
    local.do(lambda caller: local.services.settler.sort(caller.organisation, root.trace_id))
    assert local.sessions() == {}


def test_a_turn_that_arrives_while_another_is_settled_is_scored(local, other, just_before):
    local.send_spans(*turn(1))
    just_before(SETTLING, lambda: other.send_spans(*turn(2)))
    local.work(QUIET)
    local.work(QUIET)
    assert told(local)[0] == words(2)


def test_spans_that_have_just_left_a_session_are_not_scored_with_it(local, other, just_before):
    def lead_comes():
        other.send_spans(span(1, None, (0, 99_000), agent("lead") | {"session.id": "lead"}))
        other.do(lambda caller: other.services.settler.sort(caller.organisation, "s1"))

    local.send_spans(*conversation("s1", 10), *turn(2))
    just_before(SETTLING, lead_comes)
    local.work(PATIENCE)
    local.work(QUIET)
    assert not any("to s1" in str(each.runs) for each in local.evaluations(session_ids=["s1"]))


def test_an_event_that_arrives_while_its_session_is_settled_is_scored(local, other, just_before):
    just_before(SETTLING, lambda: other.send(flat("step", 1)))
    local.send(flat("agent_start", 0), flat("agent_end", 5))
    local.work(QUIET)
    assert local.current()["s1"]["count"] == 3


def test_an_older_plan_does_not_replace_newer_content(local, other, just_before):
    def next_turn():
        other.send(flat("agent_start", 6), flat("agent_end", 7))
        other.work()

    just_before(SETTLING, next_turn)
    local.send(flat("agent_start", 0), flat("agent_end", 5))
    local.work(QUIET)
    assert local.counts() == [4]


def test_a_document_that_is_sent_again_replaces_what_is_being_settled(local, other, just_before):
    whole = document("s1", event("agent_start"))
    local.submit(whole)
    local.work()
    just_before(SETTLING, lambda: other.submit(whole))
    local.send(flat("agent_end", 5))
    local.work(QUIET)
    assert local.counts() == [1]


def test_a_session_that_is_deleted_while_it_is_settled_stays_deleted(local, other, just_before):
    just_before(SETTLING, other.delete)
    local.send(flat("agent_end"))
    local.work(QUIET)
    assert (local.sessions(), local.evaluations()) == ({}, [])


def test_a_re_evaluation_does_not_take_back_what_a_silence_released(local, other, just_before):
    def goes_on_and_falls_silent():
        other.send(flat("step", 2))
        clock.offset += timedelta(seconds=PATIENCE)
        silent = other.read(lambda conn: [sessions.find(conn, other.caller.organisation, "s1")])
        other.call(other.database.write(settling._release_if_still_silent, silent))

    local.send(flat("agent_end", 0))
    local.work()
    just_before("Settler._evaluate_again", goes_on_and_falls_silent)
    local.re_evaluate()
    local.work(PATIENCE)
    assert local.current()["s1"]["count"] == 2


def test_a_session_that_has_just_expired_is_not_evaluated_again(local, other, just_before):
    def expire():
        other.restart(retention_days=1)
        other.work(2 * 86_400)

    local.send(flat("agent_start"))
    just_before("Settler._evaluate_again", expire)
    with refusal("session_expired"):
        local.re_evaluate()


def test_a_session_is_not_released_by_a_silence_that_has_just_ended(local, other, just_before):
    local.send(flat("agent_end", 0))
    local.send(flat("agent_start", 1))
    local.work()
    just_before("_release_if_still_silent", lambda: other.send(flat("step", 2)))
    local.work(PATIENCE)
    assert local.counts() == [1]


def test_content_that_waited_for_a_job_is_scored_if_that_just_ended(local, other, just_before):
    local.send(flat("agent_end", 0))
    just_before(SETTLING, other.run_jobs)
    local.send(flat("agent_end", 1))
    local.work(QUIET)
    assert local.counts() == [1, 2]


def test_a_document_is_cut_again_after_a_second_deletion(local, other, just_before):
    def deleted_again():
        other.submit(document("s1", event("human_input", later(1), response="Again")))
        clock.offset += timedelta(seconds=10)
        other.delete()

    local.submit(document())
    local.delete()
    just_before("Documents._store", lambda: just_before("Documents._store", deleted_again))
    assert local.submit(document("s1", event("human_input", later(2), response="More"))).deleted


def while_spans_are_written(local, monkeypatch, action):
    """Send a turn, and start an action after its last check. Go on once that waits or is done."""
    store, waiting = spans.store, sa.text("SELECT count(*) FROM pg_locks WHERE NOT granted")

    def late_store(conn, *arguments):
        monkeypatch.setattr(spans, "store", store)
        started.append(pool.submit(action))
        if conn.dialect.name != "sqlite":  # which has only one writer
            eventually(lambda: started[0].done() or conn.scalar(waiting))
        store(conn, *arguments)

    started = []
    monkeypatch.setattr(spans, "store", late_store)
    with ThreadPoolExecutor() as pool:
        local.send_spans(*turn(2))
        started[0].result()


def test_an_organisations_spans_have_one_writer_at_a_time(local, other, monkeypatch):
    while_spans_are_written(local, monkeypatch, lambda: other.send_spans(*turn(1)))
    local.work(QUIET)
    assert told(local) == (words(2), ["look", "look"])


def test_a_deletion_waits_for_the_spans_that_are_being_written(local, other, monkeypatch):
    local.send(flat("agent_start"))
    while_spans_are_written(local, monkeypatch, other.delete)
    assert local.sessions() == {}


@pytest.mark.parametrize("new_local", ["postgres"], indirect=True)
@pytest.mark.parametrize("way", ["events", "spans"])
def test_retention_spares_a_session_that_goes_on_before_it_is_locked(
    local, other, monkeypatch, way
):
    """SQLite has no second writer."""
    send, module = {
        "events": (lambda n: other.send(flat("note", n, text=f"question{n}")), sessions),
        "spans": (lambda n: other.send_spans(*turn(n)), traces),
    }[way]
    send(1)
    local.work(QUIET)
    own = local.caller.organisation, local.sessions()["s1"].session.id
    lock = module.lock

    def late_lock(conn, what):
        if what in own:
            monkeypatch.setattr(module, "lock", lock)
            send(2)
        return lock(conn, what)

    monkeypatch.setattr(module, "lock", late_lock)
    local.restart(retention_days=1)
    local.work(2 * 86_400)
    local.work(QUIET)
    assert all(f"question{n}" in str(local.export()) for n in (1, 2))
