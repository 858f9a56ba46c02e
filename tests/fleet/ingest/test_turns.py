"""When the turns of a conversation of spans are scored."""

from dataclasses import replace

import pytest

from fleet.records.listings import EventFilter
from tests.support.common import document, event
from tests.support.local import EVERYTHING
from tests.support.span_reading import agent, chat, tool
from tests.support.trace_writers import span
from tests.support.turns import HOUR, PATIENCE, QUIET, TELL, told, turn, words

REMOTE, LOCAL = ["remote_parent"], ["local_parent"]


@pytest.fixture(autouse=True)
def _telling(local):
    local.deploy("tell", TELL)


def behind_a_gateway(spans, traits):
    *inner, root = spans
    inner = [replace(each, traits=LOCAL) for each in inner]
    return [*inner, replace(root, parent_id="f" * 16, traits=traits)]


def in_one_trace(spans, number, trace_id="a" * 32):
    """Make a turn one of many whose caller, in another process, keeps one trace for them all."""
    own = {f"{n:016x}": f"{number * 10 + n:016x}" for n in range(1, 5)}
    return [
        replace(
            s, trace_id=trace_id, span_id=own[s.span_id], parent_id=own.get(s.parent_id, "f" * 16)
        )
        for s in behind_a_gateway(spans, REMOTE)
    ]


def test_a_span_under_a_remote_parent_is_a_root(local):
    local.send_spans(*behind_a_gateway(turn(1), REMOTE))
    local.work(QUIET)
    assert told(local) == (words(1), ["look"])


def test_without_the_flag_an_ended_agent_waits_five_minutes(local):
    local.send_spans(*behind_a_gateway(turn(1), []))
    local.work(PATIENCE - 10)
    assert told(local) is None
    local.work(10)
    assert told(local) == (words(1), ["look"])


def test_an_mcp_servers_span_does_not_end_its_leads_turn(local):
    first, *_ = behind_a_gateway(turn(1), REMOTE)
    local.send_spans(first, span(9, 3, (10_016, 10_018), tool("look"), traits=REMOTE))
    local.work(PATIENCE)
    assert (told(local), local.sessions()["s1"].state) == (None, "running")


def test_only_the_ended_turns_are_scored_while_a_tool_is_slow(local):
    local.send_spans(*turn(1), turn(2)[0])
    for wait in QUIET, PATIENCE:
        local.work(wait)
        assert (told(local), local.sessions()["s1"].state) == ((words(1), ["look"]), "running")
    local.send_spans(*turn(2)[1:])
    local.work(QUIET)
    assert (told(local)[0], len(local.evaluations())) == (words(2), 2)


def test_an_open_turn_is_taken_after_an_hour_with_no_end_and_no_outcome(local):
    local.send_spans(*turn(1), *turn(2)[:2])
    local.work(HOUR - 10)
    assert told(local)[1] == ["look"]
    local.work(10)
    assert told(local) == (words(2)[:-1], ["look", "look"])
    assert "agent_end" not in [each["event_type"] for each in local.export()["events"]]


def test_a_turn_that_goes_on_after_it_was_taken_waits_again(local):
    first, *rest = turn(1)
    local.send_spans(first)
    local.work(HOUR)
    local.send_spans(rest[0])
    local.work(PATIENCE)
    assert (len(local.evaluations()), local.sessions()["s1"].state) == (1, "running")


def test_a_session_is_listed_and_can_be_read_from_its_first_span(local):
    local.send_spans(turn(1)[0])
    assert local.sessions()["s1"].state == "running"
    assert local.export()["events"][0]["payload"]["goal"] == "question1"


def test_a_session_that_is_never_quiet_is_scored_every_minute(local):
    scored = []
    for number in range(1, 46):
        local.send_spans(*turn(number))
        local.work(3)
        scored.append(len(local.evaluations()))
    assert (scored[18], scored[20], scored[41]) == (0, 1, 2)
    local.work(QUIET)
    assert told(local)[0] == words(45)


def test_turns_that_share_one_trace_are_scored_although_it_is_never_quiet(local):
    for number in range(1, 23):
        local.send_spans(*in_one_trace(turn(number), number))
        local.work(3)
    assert told(local)[0] == words(19)


def test_calls_without_a_span_for_their_turn_are_not_scored_in_the_middle_of_it(local):
    def call(number, tools):
        attributes = chat(["Go"], calls=tools, reply="ok") | {"session.id": "s1"}
        return span(1, None, (number * 100, number * 100 + 9), attributes, trace=number)

    local.send_spans(call(1, []))
    for number in range(2, 23):
        local.work(3)
        local.send_spans(call(number, [{"id": f"c{number}", "function": {"name": "look"}}]))
    local.work()
    assert told(local) == (["Go", "ok"], [])


def test_turns_from_a_host_with_a_slow_clock_come_in_their_true_order(local):
    for number, at in (1, 600_000), (2, 0), (3, 620_000), (4, 30_000):
        local.send_spans(*turn(number, at=at))
        local.work(QUIET)
        assert told(local)[0] == words(number)


def test_re_evaluating_takes_an_open_turn_as_it_stands(local):
    local.send_spans(*turn(1)[:2])
    local.re_evaluate()
    local.work()
    assert told(local) == (["question1"], ["look"])


def test_the_listing_of_events_has_each_once_after_a_late_span(local):
    late, *rest = turn(1)
    for spans in rest, turn(2), [late]:
        local.send_spans(*spans)
        local.work(QUIET)
    listed = local.do(local.services.sessions.events, EventFilter(), EVERYTHING, ascending=True)
    exported = [(each["ts"], each["event_type"]) for each in local.export()["events"]]
    assert sorted((each.event.ts, each.event.event_type) for each in listed.items) == sorted(
        exported
    )


def test_a_job_keeps_its_content_when_a_late_span_replaces_it(local):
    late, *rest = turn(1)
    local.send_spans(*rest)
    local.work(QUIET)
    local.backfill(rescore=True)
    local.chores()
    local.send_spans(late)
    local.work(QUIET)
    assert [each.status for each in local.evaluations()] == ["done"] * 3


def test_a_document_replaces_the_spans(local):
    local.send_spans(*turn(1))
    local.work(QUIET)
    local.send_spans(*turn(2))
    local.submit(document("s1", event("agent_start", goal="Instead")))
    local.work(HOUR)
    assert (told(local), len(local.export()["events"])) == ((["Instead"], []), 1)
    assert (local.sessions()["s1"].state, local.sessions()["s1"].session.event_count) == (
        "scored",
        1,
    )


def conversation(name, first, parent=1):
    at = first * 100
    return [
        span(first + 1, first, (at + 1, at + 8), chat([f"to {name}"], f"from {name}")),
        span(first, parent, (at, at + 9), agent("desk") | {"gen_ai.conversation.id": name}),
    ]


BATCH = span(1, None, (0, 99_000), {"tenant": "north"})


@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_conversations_under_one_root_are_sessions_of_their_own(local, size):
    spans = [*conversation("a", 10), *conversation("b", 20), *conversation("c", 30), BATCH]
    for at in range(0, len(spans), size):
        local.send_spans(*spans[at : at + size])
        local.work(QUIET)
    local.work(QUIET)
    assert {name: told(local, name) for name in local.sessions()} == {
        name: ([f"to {name}", f"from {name}"], []) for name in "abc"
    }
    assert {each.attributes["tenant"] for each in local.sessions().values()} == {"north"}


def test_sub_agents_that_were_taken_for_conversations_return_to_their_lead(local):
    local.send_spans(*conversation("a", 10), *conversation("b", 20))
    local.work(PATIENCE)
    local.work(PATIENCE)
    assert sorted(local.current()) == ["a", "b"]
    local.send_spans(span(1, None, (0, 99_000), agent("lead") | {"session.id": "s1"}))
    local.work(QUIET)
    local.work(QUIET)
    assert (list(local.sessions()), told(local)) == (["s1"], (["from a", "from b"], []))
