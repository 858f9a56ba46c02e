"""OpenTelemetry's `gen_ai.evaluation.result` events."""

import json
import uuid
from dataclasses import replace

import pytest

from tests.fleet.ingest.test_spans import STAND_IN, chat, root
from tests.support.feedback import caller_named, give, listed, said
from tests.support.stored_rows import tables_that_hold
from tests.support.trace_writers import log, logs_request, otlp_request, span
from tests.support.turns import PATIENCE, QUIET

EVENT = "gen_ai.evaluation.result"
RESPONSE = {"gen_ai.response.id": "chatcmpl-0123456789abcdef"}


def result(value=0.25, **more):
    own = {"name": "relevance", "score.value": value, "explanation": "off topic"} | more
    return {f"gen_ai.evaluation.{key}": each for key, each in own.items() if each is not None}


def answer():
    return replace(chat(), attributes=chat().attributes | RESPONSE)


def with_event(each, attributes=None):
    return replace(each, events=[{"name": EVENT, "attributes": attributes or result()}])


def send_logs(local, *logs, caller=None):
    return local.call(local.services.spans.add(caller or local.caller, lambda: logs_request(logs)))


WAYS = {
    "conversation": log(EVENT, attributes=result() | {"gen_ai.conversation.id": "s1"}),
    "span": log(EVENT, 2, attributes=result() | {"gen_ai.operation.name": "chat"}),
    "a span that was not sent": log(EVENT, 99, attributes=result()),
    "response": log(EVENT, attributes=result() | RESPONSE),
    "response, in a judge's trace": log(EVENT, 2, attributes=result() | RESPONSE, trace=7),
    "body": log(EVENT, 2, body=result()),
}


@pytest.mark.parametrize("comes_first", [True, False])
def test_a_log_record_finds_its_session(local, new_local, comes_first):
    neighbour = new_local()
    neighbour.send_spans(answer(), root("theirs"))
    local.deploy()
    steps = [
        lambda: [
            local.call(
                local.services.spans.add(caller_named(local, way), lambda r=r: logs_request([r]))
            )
            for way, r in WAYS.items()
        ],
        lambda: local.send_spans(answer(), root()),
    ]
    for step in steps if comes_first else steps[::-1]:
        step()
        local.work(QUIET)
        local.chores()
    found = {each.author: (each.session_id, each.value, each.note) for each in listed(local)}
    assert found == dict.fromkeys(WAYS, ("s1", 0.25, "off topic"))
    assert len(local.evaluations()) == 1 and "off topic" not in json.dumps(local.export())
    assert said(neighbour) == []


def test_a_span_event_is_feedback_that_no_eval_reads(local):
    local.send_spans(with_event(chat()), root())
    local.work(QUIET)
    local.chores()
    assert said(local) == [("s1", 0.25)]
    assert "off topic" not in json.dumps(local.export())


@pytest.mark.parametrize("place", [{"parent": 2}, {"trace": 5, "attributes": {"session.id": "s1"}}])
def test_a_later_span_that_only_carries_an_event_starts_no_scoring(local, place):
    local.deploy()
    local.send_spans(chat(), root())
    local.work(QUIET)
    before = local.export()
    local.send_spans(with_event(span(9, times=(10**9, 10**9 + 5), **place)))
    local.work(PATIENCE)
    local.chores()
    assert said(local) == [("s1", 0.25)]
    assert (len(local.evaluations()), local.export()) == (1, before)


def test_each_conversation_of_a_shared_trace_gets_its_own(local):
    send_logs(local, *(log(EVENT, n, attributes=result(n)) for n in (2, 3)))
    for number in 2, 3:
        named = root(f"s{number}").attributes
        local.send_spans(span(number, 1, (number * 10, number * 10 + 5), named))
        local.work(PATIENCE)
        local.work(PATIENCE)
        local.chores()
    assert sorted(said(local)) == [("s2", 2), ("s3", 3)]


def test_it_follows_a_trace_that_names_its_session_late(local):
    local.send_spans(with_event(chat()))
    local.work(PATIENCE)
    give(local, True, STAND_IN)
    local.chores()
    assert {name for name, _ in said(local)} == {STAND_IN}
    local.send_spans(root())
    local.work(QUIET)
    local.work(QUIET)
    local.chores()
    assert sorted(said(local)) == [("s1", 0.25), ("s1", True)]


def test_a_response_id_of_two_sessions_is_given_to_neither(local):
    local.send_spans(answer(), root(), replace(answer(), trace_id=f"{2:032x}"), root("s2", 2))
    local.work(QUIET)
    send_logs(local, WAYS["response"])
    local.chores()
    assert said(local) == [("", 0.25)]


def test_the_later_event_stays_whichever_arrives_last(local):
    for time in 2, 1:
        send_logs(local, log(EVENT, None, time, result(time) | {"session.id": "s1"}))
    assert said(local) == [("s1", 2)]


def test_a_label_is_the_value_where_there_is_no_score(local):
    named = {"session.id": "s1"}
    labels = ["fail", "Pass", "not_relevant"]
    logs = [result(None, name=each, **{"score.label": each}) for each in labels]
    logs.append(result(None) | {"error.type": "timeout"})
    assert not send_logs(local, *(log(EVENT, attributes=each | named) for each in logs)).count
    assert [value for _, value in said(local)] == [False, True, "not_relevant"]


def test_a_bad_event_is_refused_alone(local):
    logs = log(EVENT, attributes=result()), log(EVENT, 2, attributes=result(None))
    assert send_logs(local, *logs, WAYS["conversation"]).count == 2
    assert said(local) == [("s1", 0.25)]


@pytest.mark.parametrize("is_scored", [True, False])
def test_a_deletion_takes_what_waited_and_drops_what_follows(local, is_scored):
    local.send_spans(answer(), root())
    local.work(QUIET if is_scored else 0)
    send_logs(local, *WAYS.values())
    local.delete()
    assert said(local) == []
    send_logs(local, *WAYS.values())
    local.chores()
    assert said(local) == []


def test_a_deletion_leaves_no_id_of_a_trace(local):
    trace_id = uuid.uuid4().hex
    local.send_spans(*(replace(each, trace_id=trace_id) for each in (answer(), root())))
    local.delete()
    assert local.read(tables_that_hold, trace_id) == set()


def test_a_key_without_the_permission_keeps_its_traces(local):
    agent = caller_named(local, "agent", "events:write")
    request = otlp_request([with_event(chat()), root()])
    answered = local.call(local.services.spans.add(agent, lambda: request))
    assert answered.count == 0 and "feedback:write" in answered.warning
    assert send_logs(local, WAYS["conversation"], caller=agent).count == 1
    local.work(QUIET)
    assert (list(local.sessions()), said(local)) == (["s1"], [])


def test_a_key_for_feedback_alone_stores_no_spans(local):
    judge = caller_named(local, "judge", "feedback:write")
    request = otlp_request([with_event(chat()), root()])
    assert local.call(local.services.spans.add(judge, lambda: request)).count == 2
    local.work(QUIET)
    assert (local.sessions(), len(said(local))) == ({}, 1)
