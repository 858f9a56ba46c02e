"""A deleted session does not come back with what is sent after its deletion."""

import uuid
from dataclasses import replace
from datetime import timedelta

import pytest

from fleet.core import clock
from fleet.core.filters.fields import Filter
from tests.fleet.ingest.test_turns import BATCH, conversation, in_one_trace
from tests.support.common import document, event, flat
from tests.support.span_reading import agent, chat
from tests.support.stored_rows import tables_that_hold
from tests.support.trace_writers import log, logs_request, span
from tests.support.turns import HOUR, QUIET, TELL, from_now, told, turn, words


@pytest.fixture(autouse=True)
def _telling(local):
    local.deploy("tell", TELL)


@pytest.fixture
def secret():
    return uuid.uuid4().hex


def saying(secret, spans):
    """Put the secret in place of the first question."""

    def changed(value):
        return value.replace("question1", secret) if isinstance(value, str) else value

    return [replace(s, attributes={k: changed(v) for k, v in s.attributes.items()}) for s in spans]


def later(seconds):
    return (clock.now() + timedelta(seconds=seconds)).isoformat()


def is_gone(local, secret):
    local.work(QUIET)
    local.work(HOUR)
    return not local.sessions() and not local.read(tables_that_hold, secret)


@pytest.mark.parametrize("named_inside", [True, False])
@pytest.mark.parametrize("clock_error", [-600, 600])
def test_the_rest_of_a_turn_under_way_is_dropped(local, secret, named_inside, clock_error):
    local.send_spans(*saying(secret, turn(1)))
    second = from_now(saying(secret, turn(2, named_inside=named_inside)), clock_error)
    local.send_spans(second[0])
    local.work(QUIET)
    local.delete()
    local.send_spans(*second[1:3])
    local.send_spans(second[3])
    assert is_gone(local, secret)


@pytest.mark.parametrize("way", ["spans", "events", "document"])
def test_what_a_fast_clock_dated_after_the_deletion_stays_deleted(local, secret, way):
    spans, time = from_now(saying(secret, turn(1)), 600), later(600)
    send = {
        "spans": lambda: local.send_spans(*spans),
        "events": lambda: local.send(flat("agent_end", text=secret) | {"timestamp": time}),
        "document": lambda: local.submit(document("s1", event("step", time, text=secret))),
    }[way]
    send()
    local.work(QUIET)
    local.delete()
    send()
    assert is_gone(local, secret)


@pytest.mark.parametrize("named_inside", [True, False])
def test_a_later_turn_starts_afresh(local, secret, named_inside):
    local.send_spans(*saying(secret, turn(1)))
    local.work(QUIET)
    local.delete()
    local.work(1)
    for number in 2, 3:
        for each in from_now(saying(secret, turn(number, named_inside=named_inside)), 1):
            local.send_spans(each)
        local.work(QUIET)
        local.work(QUIET)
    assert (list(local.sessions()), told(local)) == (["s1"], (words(3)[2:], ["look"] * 2))
    assert not local.read(tables_that_hold, secret)


def test_a_later_turn_whose_history_comes_in_log_records_starts_afresh(local, secret):
    local.send_spans(*turn(1))
    local.delete()
    local.work(1)
    silent = {"gen_ai.operation.name": "chat", "session.id": "s1"}
    [call] = from_now([span(1, attributes=silent, trace=2)], 1)
    said = [("user", secret), ("assistant", "Noted"), ("user", "Again")]
    logs = [
        log(f"gen_ai.{who}.message", 1, 0, body={"content": text}, trace=2) for who, text in said
    ]
    for number, each in enumerate(logs):
        each["logRecords"][0]["timeUnixNano"] = str(call.start + number)
        local.do(local.services.spans.add, lambda each=each: logs_request([each]))
    local.send_spans(call)
    local.work(QUIET)
    local.work(QUIET)
    assert (told(local), local.read(tables_that_hold, secret)) == ((["Again"], []), set())


def test_a_call_that_goes_on_with_the_deleted_turn_in_a_new_trace_is_dropped(local, secret):
    local.send_spans(span(1, attributes=chat([secret], "Hm") | {"session.id": "s1"}))
    local.delete()
    local.work(1)
    history = [secret, "Hm", {"role": "tool", "content": "found"}]
    next_call = span(1, attributes=chat(history, "Done") | {"session.id": "s1"}, trace=2)
    local.send_spans(*from_now([next_call], 1))
    assert is_gone(local, secret)


def test_flat_events_are_dropped_until_the_next_turn_begins(local, secret):
    local.send(flat("agent_start", 0, goal=secret))
    local.delete()
    local.send(flat("agent_end", summary=secret) | {"timestamp": later(1)})
    assert is_gone(local, secret)
    start = flat("agent_start", goal="Again") | {"timestamp": later(1)}
    local.send(start, flat("agent_end") | {"timestamp": later(2)})
    local.work()
    assert told(local) == (["Again"], [])


def test_a_turn_that_started_at_the_instant_of_a_late_end_stays_deleted(local, secret):
    local.send(flat("agent_start", 0), flat("agent_start", 5, goal=secret))
    local.send(flat("agent_end", 5))
    local.delete()
    local.send(flat("agent_end", summary=secret) | {"timestamp": later(1)})
    assert is_gone(local, secret)


def test_a_log_that_has_grown_loses_the_rest_of_the_deleted_turn(local, secret):
    old = event("agent_start", goal=secret)
    local.submit(document("s1", old))
    local.delete()
    rest = event("model_response", later(1), content=secret)
    local.submit(document("s1", old, rest, event("human_input", later(2), response="Again")))
    local.work()
    assert (told(local), local.read(tables_that_hold, secret)) == ((["Again"], []), set())


@pytest.mark.parametrize("is_sorted", [True, False])
def test_the_other_conversations_of_its_trace_stay(local, secret, is_sorted):
    spans = [*conversation(secret, 10), *conversation("b", 20), BATCH]
    local.send_spans(*spans)
    if is_sorted:
        local.work(QUIET)
    local.delete(secret)
    local.send_spans(*spans, *conversation("c", 30))
    for _ in range(3):
        local.work(QUIET)
    assert (sorted(local.current()), local.read(tables_that_hold, secret)) == (["b", "c"], set())


@pytest.mark.parametrize("way", ["spans", "a later turn", "events"])
def test_an_attribute_finds_what_is_still_waiting(local, way):
    if way != "spans":
        local.send_spans(*turn(1))
        local.work(QUIET)
    if way == "events":
        local.send(flat("agent_start", 50, attributes={"user_id": "u7"}))
    else:
        local.send_spans(turn(2, **{"user.id": "u7"})[0])
    assert list(
        local.do(local.services.deleter.matches, Filter(attributes=[("user_id", "u7")])).session_ids
    ) == ["s1"]


@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize("way", ["spans", "events"])
def test_an_attribute_finds_a_value_that_was_replaced_before_any_score(local, way, at_once):
    if way == "spans":
        send, turns = local.send_spans, [turn(n, **{"user.id": f"u{n}"})[0] for n in (1, 2)]
    else:
        send = local.send
        turns = [flat("agent_start", n, attributes={"user_id": f"u{n}"}) for n in (1, 2)]
    for some in [turns] if at_once else zip(turns):
        send(*some)
    assert (
        local.do(local.services.deleter.matches, Filter(attributes=[("user_id", "u1")])).total == 1
    )
    assert local.sessions()["s1"].attributes == {"user_id": "u2"}


@pytest.mark.parametrize("named_inside", [True, False])
@pytest.mark.parametrize("sent_before", [0, 2])
def test_a_conversation_that_is_one_trace_starts_afresh(local, secret, sent_before, named_inside):
    def spans(number):
        own = saying(secret, turn(number, named_inside=named_inside))
        return from_now(in_one_trace(own, number), 600 + number)

    first, second = spans(1), spans(2)
    local.send_spans(*first, *second[: sent_before or None])
    local.work(QUIET)
    local.delete()
    for each in [*first, *second, *spans(3)]:
        local.send_spans(each)
    local.work(QUIET)
    local.work(QUIET)
    assert (list(local.sessions()), told(local)) == (["s1"], (words(3)[4:], ["look"]))
    assert not local.read(tables_that_hold, secret)


def test_codex_with_log_records_alone_starts_afresh_at_its_next_prompt(local, secret):
    def record(name, seconds, **more):
        made = log(
            f"codex.{name}",
            attributes={"conversation.id": "s1"} | more,
            scope="codex_otel.log_only",
        )
        time = (clock.now().timestamp() + seconds) * 1e9
        made["logRecords"][0]["timeUnixNano"] = str(int(time))
        return made

    def send(*records):
        local.do(local.services.spans.add, lambda: logs_request(records))

    send(prompt := record("user_prompt", 600, prompt=secret))
    local.delete()
    send(prompt, record("tool_result", 601, tool_name="old", call_id="c1", output=secret))
    send(record("user_prompt", 602, prompt="Again"))
    send(record("tool_result", 603, tool_name="new", call_id="c2", output="found"))
    local.work(QUIET)
    local.work(HOUR)
    assert (told(local), local.read(tables_that_hold, secret)) == ((["Again"], ["new"]), set())


@pytest.mark.parametrize("size", [1, 9])
def test_a_batch_goes_on_after_its_first_conversation_is_deleted(local, secret, size):
    local.send_spans(*conversation(secret, 10))
    local.delete(secret)
    spans = [conversation(secret, 10)[0], *conversation("b", 20), *conversation("c", 30), BATCH]
    for at in range(0, len(spans), size):
        local.send_spans(*spans[at : at + size])
        local.work(QUIET)
    local.work(QUIET)
    assert {name: told(local, name) for name in local.sessions()} == {
        name: ([f"to {name}", f"from {name}"], []) for name in "bc"
    }
    assert not local.read(tables_that_hold, secret)


def test_a_sub_agent_with_an_id_of_its_own_goes_with_the_deleted_turn(local, secret):
    first, *rest = turn(1)
    local.send_spans(first)
    local.delete()
    helper = agent("helper") | {"gen_ai.conversation.id": "own"}
    local.send_spans(span(9, 8, (10_016, 10_017), chat([secret], "Hm")))
    local.send_spans(span(8, 3, (10_016, 10_018), helper))
    for each in rest:
        local.work(QUIET)
        local.send_spans(each)
    assert is_gone(local, secret)


def test_flat_events_of_a_deleted_turn_of_spans_are_dropped_until_its_root(local, secret):
    first, *rest = from_now(turn(1), -0.05)
    local.send_spans(first)
    local.delete()
    local.send(flat("tool_use", tool_name=secret) | {"timestamp": later(0)})
    local.send_spans(*rest[:-1], replace(rest[-1], end=rest[-1].end + 60 * 10**9))
    assert is_gone(local, secret)
    local.send(flat("tool_use", tool_name="mail") | {"timestamp": later(1)})
    local.send_spans(*from_now(turn(2), 1))
    local.work(QUIET)
    assert told(local) == (words(2)[2:], ["mail", "look"])


def test_a_flat_start_does_not_cost_a_later_turn_the_spans_that_began_before_it(local):
    local.send(flat("agent_start"))
    local.delete()
    local.send(flat("agent_start", goal="question2") | {"timestamp": later(1.01)})
    local.send_spans(*from_now(turn(2), 0.5))
    local.work(QUIET)
    assert told(local) == (words(2)[2:], ["look"])


@pytest.mark.parametrize("way", ["events", "document"])
def test_the_history_in_a_later_turns_events_is_cut(local, secret, way):
    local.submit(document())
    local.delete()
    said = [("system", "Be kind"), ("user", secret), ("assistant", "Noted"), ("user", "Again")]
    messages = [{"role": role, "content": text} for role, text in said]
    if way == "events":
        local.send(flat("model_request", messages=messages) | {"timestamp": later(1)})
    else:
        local.submit(document("s1", event("model_request", later(1), messages=messages)))
    assert local.export()["events"][0]["payload"]["messages"] == [messages[0], messages[3]]


def test_later_turns_from_hosts_whose_clocks_differ_keep_their_order(local):
    local.send_spans(*turn(1))
    local.delete()
    for number, clock_error in (2, 600), (3, 1):
        local.send_spans(*from_now(turn(number), clock_error))
        local.work(QUIET)
    assert told(local)[0] == words(3)[2:]


def test_the_earlier_task_that_smolagents_names_is_left_out(local, secret):
    local.send_spans(*turn(1))
    local.delete()
    local.send_spans(*from_now(turn(2, **{"smolagents.task": secret}), 1))
    local.work(QUIET)
    assert (told(local)[0], local.read(tables_that_hold, secret)) == (words(2)[2:], set())
