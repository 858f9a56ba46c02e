"""Flat events and spans of one session make one content, in any order of arrival."""

from dataclasses import replace
from itertools import permutations

import pytest

from sandbox.sessions.parse import session_from_document
from sandbox.sessions.views.views import Views
from tests.support.common import document, event, flat
from tests.support.stored_rows import tables_that_hold
from tests.support.turns import PATIENCE, QUIET, TELL, told, turn, words

TWO_DAYS = 2 * 86_400


@pytest.fixture(autouse=True)
def _telling(local):
    local.deploy("tell", TELL)


def views(local, session_id="s1"):
    return Views(session_from_document(local.export(session_id)))


def tool_events(second, name, call_id=None, **result):
    names = {"tool_name": name} | ({"tool_call_id": call_id} if call_id else {})
    return [flat("tool_use", second, **names), flat("tool_result", second, **names, **result)]


def test_every_order_of_events_and_spans_gives_the_same_session(local):
    exports = []
    for number, order in enumerate(permutations(range(3))):
        name = f"s{number}"
        spans = [replace(each, trace_id=f"{number + 1:032x}") for each in turn(1, name)]
        for part in order:
            if part == 0:
                local.send(*(each | {"session_id": name} for each in tool_events(10, "mail", "m")))
            else:
                local.send_spans(*(spans[:2] if part == 1 else spans[2:]))
            local.work(QUIET)
        assert told(local, name) == (words(1), ["mail", "look"])
        exports.append([(e["ts"], e["event_type"]) for e in local.export(name)["events"]])
    assert exports == [exports[0]] * 6


@pytest.mark.parametrize("call_id", ["c1", None])
def test_a_call_that_both_show_counts_once_and_both_are_kept(local, call_id):
    local.deploy("uses", "EvalResult(metrics={'uses': session.count('tool_use')})")
    local.send(*tool_events(10, "look", call_id))
    local.send_spans(*turn(1))
    local.work(QUIET)
    assert (told(local)[1], local.current()["s1"]["uses"]) == (["look"], 1)
    assert [each["event_type"] for each in local.export()["events"]].count("tool_use") == 2


@pytest.mark.parametrize("call_id", ["c1", None])
def test_a_failure_that_only_the_flat_events_show_counts(local, call_id):
    local.send(*tool_events(10, "look", call_id, error="down"))
    local.send_spans(*turn(1))
    local.work(QUIET)
    assert [call.error for call in views(local).tool_calls] == ["down"]


def test_an_agent_that_tells_everything_both_ways_is_counted_once(local):
    local.send(
        flat("agent_start", 10, goal="question1", attributes={"plan": "gold"}),
        flat("model_response", 10, content="answer1", input_tokens=12),
        flat("agent_end", 11, outcome="resolved"),
    )
    local.send_spans(*turn(1))
    local.work(QUIET)
    found = views(local)
    assert (told(local), found.input_tokens) == ((words(1), ["look"]), 12)
    assert (found.outcome, found.final_reply) == ("resolved", "answer1")
    assert local.sessions()["s1"].attributes == {"plan": "gold"}


def test_a_flat_end_finishes_a_turn_whose_root_never_comes(local):
    local.send_spans(*turn(1)[:3])
    local.send(flat("agent_end", 11))
    assert told(local) is None
    local.work(QUIET)
    assert told(local) == (words(1), ["look"])


@pytest.mark.parametrize("way", ["events", "spans", "document"])
def test_a_rating_the_next_day_is_part_of_it_but_does_not_stretch_it(local, way):
    if way == "spans":
        local.send_spans(*turn(1))
    elif way == "events":
        local.send(flat("agent_start", 0), flat("agent_end", 5))
    else:
        local.submit(document("s1", event("agent_start")))
    local.work(QUIET)
    before, ended_at = views(local), local.sessions()["s1"].session.ended_at
    local.send(flat("rating", stars=1) | {"timestamp": "2026-05-11T12:00:00Z"})
    local.work(PATIENCE)
    after = views(local)
    assert (len(after.events) - len(before.events), len(local.evaluations())) == (1, 2)
    assert (after.duration_ms, after.active_ms) == (before.duration_ms, before.active_ms)
    listed = local.sessions()["s1"]
    assert (listed.state, listed.session.ended_at) == ("scored", ended_at)


def test_a_silence_of_flat_events_does_not_score_a_turn_that_is_open(local):
    local.send_spans(*turn(1))
    local.work(QUIET)
    local.send_spans(turn(2)[0])
    local.send(*tool_events(21, "mail"))
    local.work(PATIENCE)
    assert told(local) == (words(1), ["look"])


def test_a_backfill_sees_both(local):
    local.send(*tool_events(10, "mail", "m"))
    local.send_spans(*turn(1))
    local.work(QUIET)
    local.restart()
    local.backfill(rescore=True)
    local.work()
    assert (len(local.evaluations()), told(local)[1]) == (2, ["mail", "look"])


def test_spans_after_a_document_join_it(local):
    local.submit(document("s1", event("tool_use", tool_name="mail")))
    local.send_spans(*turn(1))
    local.work(QUIET)
    local.send_spans(*turn(2))
    local.work(QUIET)
    assert told(local) == (words(2), ["mail", "look", "look"])


@pytest.mark.parametrize("last", ["event", "spans"])
def test_a_conversation_expires_whole_from_its_last_arrival(local, last):
    local.restart(retention_days=1)
    local.switch("tell", enabled=False)
    local.send(flat("note", 10, text="marzipan"))
    local.send_spans(*turn(1))
    local.work(QUIET)
    local.work(80_000)
    local.send(flat("note", 10)) if last == "event" else local.send_spans(*turn(2))
    local.work(QUIET)
    local.work(80_000)
    assert "question1" in str(local.export()) and "marzipan" in str(local.export())
    local.work(7000)
    assert not local.read(tables_that_hold, "marzipan")
    assert not local.read(tables_that_hold, "question1") - {"runs"}
