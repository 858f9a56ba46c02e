"""Spans that come late, twice and in any order."""

import json
import random
from dataclasses import replace

import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st

from fleet.core import clock, limits
from fleet.store.tables import traced_sessions
from sandbox.sessions.files.reading import read_sessions
from sandbox.sessions.parse import session_from_document
from sandbox.sessions.views.items import VIEWS
from sandbox.sessions.views.views import Views
from tests.support.common import document
from tests.support.conversations import Conversation, Reply, Turn, conversations
from tests.support.local import refusal
from tests.support.stored_rows import tables_that_hold
from tests.support.trace_writers import GenAi, OpenInference, otlp_request, span, spans_of

CALLS = "EvalResult(metrics={'calls': len(session.model_calls)})"
QUIET, PATIENCE, TWO_DAYS = 6, 301, 2 * 86_400
STAND_IN = f"{1:032x}"


def root(session_id="s1", trace=1, **more):
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "support"}
    attributes["gen_ai.conversation.id"] = session_id
    return span(1, None, (trace * 1000, trace * 1000 + 900), attributes, trace=trace, **more)


def chat(number=2, trace=1, text="Hello"):
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.usage.output_tokens": 5}
    attributes["gen_ai.output.messages"] = json.dumps(
        [{"role": "assistant", "parts": [{"type": "text", "content": text}]}]
    )
    start = trace * 1000 + number * 10
    return span(number, 1, (start, start + 5), attributes, trace=trace)


def counter(local, name, **labels):
    return local.services.metrics.registry.get_sample_value(f"evalfleet_{name}_total", labels)


def views_of(session):
    return {name: getattr(Views(session), name) for name in VIEWS}


@settings(max_examples=25)
@given(
    talk=conversations(),
    convention=st.sampled_from([GenAi, OpenInference]),
    seed=st.integers(0, 999),
)
def test_any_order_of_arrival_ends_with_the_views_of_the_file(
    new_local, tmp_path_factory, talk, convention, seed
):
    spans, rng = spans_of(talk, convention), random.Random(seed)
    path = tmp_path_factory.getbasetemp() / "trace.json"
    path.write_text(json.dumps(otlp_request(spans)))
    [from_file] = read_sessions([path])

    before = clock.offset
    try:
        local = new_local()
        local.deploy("calls", CALLS)
        waiting = spans + rng.sample(spans, len(spans) // 2)
        rng.shuffle(waiting)
        while waiting:
            size = rng.randint(1, 6)
            assert not local.send_spans(*waiting[:size]).count
            del waiting[:size]
            if pause := rng.choice([0, 0, 1, QUIET, PATIENCE]):
                local.work(pause)
        local.work(QUIET)
        local.work(QUIET)
        live = session_from_document(local.export(talk.session_id))
        assert views_of(live) == views_of(from_file)
        assert (live.started_at, live.ended_at) == (from_file.started_at, from_file.ended_at)
        assert local.current() == {talk.session_id: {"calls": len(talk.replies)}}
        assert list(local.sessions()) == [talk.session_id]
    finally:
        clock.offset = before


def test_a_session_is_scored_once_it_has_its_root_and_is_quiet(local):
    local.deploy("calls", CALLS)
    local.send_spans(chat())
    local.work(QUIET)
    local.send_spans(root())
    local.work(3)
    local.send_spans(chat(3))
    local.work(3)
    assert not local.evaluations()
    local.work(QUIET)
    local.send_spans(chat(), root())
    local.work(QUIET)
    assert [(each.session_id, each.scores) for each in local.evaluations()] == [
        ("s1", {"calls": 2})
    ]
    assert counter(local, "spans", outcome="stored") == 3


def test_a_next_turn_shows_as_running_until_it_is_scored(local):
    local.deploy("calls", CALLS)
    local.send_spans(chat(), root())
    local.work(QUIET)
    local.send_spans(chat(trace=2), root(trace=2))
    assert (local.sessions()["s1"].state, local.explain()["calls"].state) == (
        "running",
        "awaiting_end",
    )
    local.work(QUIET)
    assert (local.sessions()["s1"].state, local.current()) == ("scored", {"s1": {"calls": 2}})


def test_a_stand_in_is_withdrawn_with_its_scores_when_the_root_names_a_session(local):
    local.deploy("calls", CALLS)
    local.send_spans(chat())
    local.work(PATIENCE - 10)
    assert (local.sessions()[STAND_IN].state, local.evaluations()) == ("running", [])
    local.work(10)
    assert local.current() == {STAND_IN: {"calls": 1}}
    local.send_spans(root())
    local.work()
    local.work(QUIET)
    assert [each.session_id for each in local.evaluations()] == list(local.sessions()) == ["s1"]
    assert local.aggregate().score_stats[0].count == 1


def test_a_trace_with_nothing_of_an_agent_is_counted_and_not_kept(local):
    request = span(1, None, attributes={"http.request.method": "GET"}, name="GET /kettle", trace=77)
    local.send_spans(request)
    local.work(QUIET)
    assert (local.sessions(), counter(local, "traces_without_agent")) == ({}, 1)
    assert not local.read(tables_that_hold, "kettle") | local.read(tables_that_hold, f"{77:032x}")


def test_a_bad_span_is_refused_alone(local):
    local.deploy("calls", CALLS)
    bad = (
        replace(chat(3), trace_id="0" * 32),
        replace(chat(4, 3), span_id="abc"),
        root("x" * 600, 2),
    )
    rejected = local.send_spans(chat(), *bad, root())
    local.work(QUIET)
    assert (rejected.count, local.current()) == (3, {"s1": {"calls": 1}})


def test_organisations_may_use_the_same_ids(local, new_local):
    other = new_local()
    for each, spans in (local, [chat()]), (other, [chat(), chat(3)]):
        each.deploy("calls", CALLS)
        each.send_spans(*spans, root())
    local.work(QUIET)
    other.work()
    assert (local.current(), other.current()) == ({"s1": {"calls": 1}}, {"s1": {"calls": 2}})


def test_storage_grows_in_step_with_the_turns(new_local):
    def stored(turns):
        rng, local = random.Random(1), new_local()

        def turn(at):
            reply = Reply(rng.randbytes(200).hex(), (), 9, 0, 9, False, at + 1, at + 2)
            return Turn(rng.randbytes(200).hex(), at, (reply,))

        spans = spans_of(Conversation(tuple(map(turn, range(0, 10 * turns, 10)))), GenAi)
        for at in range(0, len(spans), 2):
            local.send_spans(*spans[at : at + 2])
        size = sa.select(traced_sessions.c.size).filter_by(organisation=local.caller.organisation)
        return local.read(lambda conn: conn.scalar(size))

    assert stored(40) < 4.2 * stored(10)


def test_a_turn_after_retention_gives_no_score_until_every_span_is_back(local):
    local.restart(retention_days=1)
    local.deploy("calls", CALLS)
    local.send_spans(chat(text="marmalade"), root())
    local.work(QUIET)
    local.work(TWO_DAYS)
    assert not local.read(tables_that_hold, "marmalade")
    local.send_spans(chat(trace=2), root(trace=2))
    local.work(QUIET)
    assert (local.current(), local.explain()["calls"].state) == ({"s1": {}}, "incomplete")
    local.send_spans(chat(text="marmalade"), root())
    local.work(QUIET)
    assert local.current() == {"s1": {"calls": 2}}
    local.work(TWO_DAYS)


def test_a_session_that_outgrows_the_limit_says_so(local, monkeypatch):
    monkeypatch.setattr(limits, "TRACED_SESSION_BYTES", 5000)
    local.deploy("calls", CALLS)
    local.send_spans(chat(), root())
    local.work(QUIET)
    local.send_spans(chat(3, text="x" * 6000))
    assert local.send_spans(chat(4)).count == 1
    local.work(QUIET)
    assert (local.sessions()["s1"].state, local.current()) == ("too_large", {"s1": {}})


def test_a_full_backlog_refuses_spans_until_there_is_room(local):
    local.restart(max_backlog=1)
    local.deploy("calls", CALLS)
    local.submit(document("first"))
    with refusal("backlog_full"):
        local.send_spans(chat(), root())
    local.work()
    local.send_spans(chat(), root())
    local.work(QUIET)
    assert local.current()["s1"] == {"calls": 1}


def test_a_backfill_scores_a_session_by_the_times_of_its_spans(local):
    local.send_spans(chat(), root())
    local.work(QUIET)
    local.deploy("calls", CALLS)
    local.backfill()
    local.work()
    assert local.current() == {"s1": {"calls": 1}}


def test_a_span_that_lost_attributes_is_taken_with_a_warning(local):
    answer = local.send_spans(replace(chat(text=""), lost_attributes=True), root()).response()
    assert answer.partial_success.rejected_spans == 0
    assert "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT" in answer.partial_success.error_message
    local.work(QUIET)
    events = local.export("s1")["events"]
    assert sum(event["payload"].get("incomplete_record", 0) for event in events) == 1
