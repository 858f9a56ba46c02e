import uuid
from dataclasses import replace
from datetime import timedelta

import pytest

from fleet.core import clock
from fleet.core.filters.fields import Filter
from fleet.core.paging import PageRequest
from fleet.evals.authoring import Pick
from fleet.store.evals import jobs
from tests.fleet.ingest.test_spans import PATIENCE, QUIET, chat, root
from tests.support.common import SPIN, document, event, fields, flat
from tests.support.local import refusal
from tests.support.stored_rows import tables_that_hold

QUOTING = "EvalResult(Score(1), reasoning=str(session.events), summary=session.session_id)"


def in_a_minute():
    return clock.now() + timedelta(minutes=1)


def as_events(local, name, text):
    start = flat("agent_start", 0, name, attributes={"user_id": text})
    local.send(start, flat("step", 1, name, text=text), flat("agent_end", 2, name))


def as_a_document(local, name, text):
    local.submit(document(name, event("step", text=text), attributes={"user_id": text}))


def as_spans(local, name, text):
    local.send_spans(chat(text=text), root(name))


WAYS_IN = pytest.mark.parametrize("send", [as_events, as_a_document, as_spans])


@WAYS_IN
def test_nothing_of_it_is_left_and_sending_it_again_changes_nothing(local, send):
    name, marker = uuid.uuid4().hex, uuid.uuid4().hex
    local.deploy("quote", QUOTING)
    local.submit(document("kept"))
    send(local, name, marker)
    local.work(QUIET)
    local.re_evaluate(name)
    local.work()
    local.backfill(rescore=True)
    local.work()
    assert {"runs"} < local.read(tables_that_hold, marker)

    local.delete(name)
    for _ in range(2):
        assert not local.read(tables_that_hold, marker) | local.read(tables_that_hold, name)
        assert (list(local.sessions()), local.aggregate().sessions) == (["kept"], 1)
        assert local.aggregate(latest_per_session=True).score_stats[0].count == 1
        local.restart()
        send(local, name, marker)
        local.work(PATIENCE)
    with refusal("session_not_found"):
        local.delete(name)


@WAYS_IN
def test_another_organisation_keeps_its_session_of_that_name(local, new_local, send):
    other = new_local()
    other.deploy()
    send(local, "s1", "text")
    local.work(QUIET)
    local.delete()
    send(other, "s1", "text")
    other.work(QUIET)
    assert list(other.current()) == ["s1"]


def test_a_job_that_is_running_does_not_bring_it_back(local):
    local.deploy("slow", SPIN, timeout_seconds=1)
    local.submit(document("s1"))
    local.call(local.services.hosted.scheduler.start_jobs())
    local.delete()
    local.work()
    assert (local.evaluations(), local.sessions(), local.jobs()) == ([], {}, [])
    lanes = local.read(jobs.backlog_by_lane)
    assert not [lane for lane in lanes if lane.organisation == local.caller.organisation]


def test_a_backfill_ends_when_its_waiting_sessions_are_deleted(local):
    for name in "s1", "s2":
        local.submit(document(name))
    local.deploy()
    local.backfill()
    local.chores()
    local.delete()
    local.work()
    [backfill] = local.do(local.services.backfills.page, PageRequest()).items
    assert (backfill.state, backfill.scored, list(local.current())) == ("done", 1, ["s2"])


def test_later_events_may_use_the_id_again(local):
    local.deploy()
    as_events(local, "s1", "old")
    local.delete()
    later = flat("agent_end") | {"timestamp": in_a_minute().isoformat()}
    assert local.send(flat("step", 1, text="old"), later).accepted == 1
    local.work()
    assert local.current() == {"s1": {"count": 1}}


def test_a_log_that_has_grown_since_keeps_only_what_is_new(local):
    local.deploy()
    local.submit(document("s1", event("old")))
    local.delete()
    local.submit(document("s1", event("old"), event("new", in_a_minute().isoformat())))
    assert [each["event_type"] for each in local.export()["events"]] == ["new"]


def test_spans_that_do_not_name_the_deleted_session_are_known_by_their_trace(local):
    local.deploy()
    as_spans(local, "s1", "text")
    local.work(QUIET)
    local.delete()
    local.send_spans(chat(), chat(3))
    local.work(PATIENCE)
    assert not local.sessions()
    start = int(in_a_minute().timestamp() * 1e9)
    new = [replace(each, start=start, end=start + 9) for each in (chat(trace=2), root(trace=2))]
    local.send_spans(*new)
    local.work(QUIET)
    assert list(local.current()) == ["s1"]


def test_a_trace_that_was_under_way_goes_when_its_root_names_the_deleted_session(local):
    as_spans(local, "s1", "text")
    local.work(QUIET)
    local.send_spans(chat(trace=2, text=(marker := uuid.uuid4().hex)))
    local.delete()
    local.send_spans(root(trace=2))
    local.work(PATIENCE)
    assert not local.sessions() and not local.read(tables_that_hold, marker)


def test_no_server_goes_on_showing_it_to_authors(local):
    as_a_document(local, "s1", "text")
    first = local.services
    pick = Pick(Filter(session_ids=["s1"]))
    assert local.do(first.authoring.try_out, fields(QUOTING), pick).runs
    local.restart()
    local.delete()
    assert local.do(first.authoring.profile).sessions == 0
    with refusal("session_not_found"):
        local.do(first.authoring.try_out, fields(QUOTING), pick)


def test_an_attribute_finds_sessions_that_had_it_earlier_too(local):
    for name, user in ("s1", "u7"), ("s2", "u7"), ("s2", "u8"), ("s3", "u8"):
        as_a_document(local, name, user)
    found = local.do(local.services.deleter.matches, Filter(attributes=[("user_id", "u7")]))
    assert (found.total, list(found.session_ids)) == (2, ["s1", "s2"])
