"""The rules for how much of a session is due, without a clock or a database."""

from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest

from fleet.core.limits import ROOT_PATIENCE
from fleet.ingest.due import Arrived, Due, Patience, Stored, all_of, has_an_open_turn, what_is_due
from sandbox.sessions.model import time_text
from sandbox.sessions.parse import FlatEvent
from sandbox.sessions.spans.records.record import Record
from sandbox.sessions.spans.trace import Trace

QUIET, ROOTLESS, OPEN = 5, ROOT_PATIENCE.total_seconds(), 3600
PATIENCE = Patience(timedelta(seconds=QUIET), timedelta(seconds=OPEN), timedelta(days=1))
ARRIVAL = 1000
MICROSECOND = timedelta(microseconds=1)


def at(second):
    return datetime(2026, 5, 1, tzinfo=UTC) + timedelta(seconds=second)


def start(second, parent=None):
    agent = "scout" if parent else "a"
    return FlatEvent("s", agent, "", time_text(at(second)), "agent_start", {"parent_id": parent})


def end(second, parent=None):
    return start(second, parent)._replace(event_type="agent_end")


def span(name, kind, first, last, parent=None, **more):
    """The first letter of its name is the id of its trace."""
    began, ended = (int(at(second).timestamp()) * 10**9 for second in (first, last))
    return Record(name[0], name, parent, name, kind, start=began, end=ended, **more)


def arrived(*spans, second=ARRIVAL, scored=()):
    return Arrived(Trace(spans), at(second), frozenset(scored))


def ended_turn(name, first, last, **more):
    return arrived(span(name, "agent", first, last), **more)


def open_turn(name, first, last, **more):
    return arrived(span(name, "tool", first, last, parent="unsent"), **more)


def lone_call(name, kind, first, last, **more):
    return arrived(span(name, kind, first, last), **more)


def due(*traces, events=(), after=QUIET, **stored):
    return what_is_due(Stored(events, traces=traces, **stored), at(ARRIVAL + after), PATIENCE)


def test_nothing_is_due_before_an_agent_has_ended():
    assert due(events=[start(0)]) == Due(None)


def test_events_are_due_through_the_last_end_in_whatever_order_they_came():
    events = [end(9), start(10), start(6), end(5), start(0), start(3), end(2)]
    assert due(events=events) == Due(at(9))


def test_the_end_of_a_sub_agent_alone_makes_nothing_due():
    assert due(events=[start(0), start(1, "a"), end(2, "a")]) == Due(None)


def test_the_end_of_a_sub_agent_counts_in_a_session_that_came_whole():
    assert due(events=[start(1, "a"), end(2, "a")], came_whole=True) == Due(at(2))


def test_a_sub_agent_that_outlasts_its_parent_is_due_with_it():
    assert due(events=[start(0), start(1, "a"), end(2), end(3, "a")]) == Due(at(3))


@pytest.mark.parametrize(("released", "through"), [(3, 5), (7, 7)])
def test_the_later_of_an_end_and_a_release_decides(released, through):
    assert due(events=[end(5)], released_through=at(released)) == Due(at(through))


@pytest.mark.parametrize(
    ("trace", "wait"),
    [
        (ended_turn("a", 0, 9), QUIET),
        (arrived(span("a", "model", 0, 9, parent="unsent")), ROOTLESS),
        (open_turn("a", 0, 9), OPEN),
    ],
    ids=["ended", "probably ended", "open"],
)
def test_a_trace_waits_as_long_as_its_ending_calls_for(trace, wait):
    assert due(trace, after=wait - 1) == Due(None, again_at=at(ARRIVAL + wait))
    assert due(trace, after=wait) == due(trace, after=wait + 1) == Due(at(9), {"a": {"a"}})


@pytest.mark.parametrize(("ended", "spans"), [(8, {}), (9, {"a": {"a"}}), (10, {"a": {"a"}})])
def test_a_flat_end_ends_an_open_trace_that_does_not_outlast_it(ended, spans):
    assert due(open_turn("a", 0, 9), events=[end(ended)]).spans == spans


def test_a_trace_that_a_flat_event_has_ended_still_waits_for_a_quiet():
    assert due(open_turn("a", 0, 9), events=[end(9)], after=0).again_at == at(ARRIVAL + QUIET)


@pytest.mark.parametrize("scored", [["a"], ["a", "a since removed"]])
def test_a_trace_that_has_been_scored_whole_does_not_wait_again(scored):
    assert due(open_turn("a", 0, 9, scored=scored)) == Due(at(9), {"a": {"a"}})


def test_a_trace_that_has_grown_keeps_its_scored_spans_while_the_others_wait():
    spans = span("a1", "tool", 0, 3, parent="unsent"), span("a2", "tool", 4, 9, parent="unsent")
    assert due(arrived(*spans, scored=["a1"])) == Due(at(3), {"a": {"a1"}}, at(ARRIVAL + OPEN))


@pytest.mark.parametrize("scored", [[], ["a1"]])
def test_an_earlier_turn_of_a_trace_is_due_while_its_last_turn_waits(scored):
    earlier = span("a1", "agent", 0, 3, parent="caller", traits=["remote_parent"])
    trace = arrived(earlier, span("a2", "tool", 4, 9, parent="unsent"), scored=scored)
    assert due(trace) == Due(at(3), {"a": {"a1"}}, at(ARRIVAL + OPEN))


def test_more_is_due_when_the_first_of_the_waiting_traces_is_ready():
    traces = open_turn("a", 0, 1), ended_turn("b", 2, 3, second=ARRIVAL + 1)
    assert due(*traces).again_at == at(ARRIVAL + 1 + QUIET)


def test_the_last_tool_calls_wait_with_the_trace_that_follows_them():
    calls = [lone_call("a", "tool", 1, 2), lone_call("b", "model", 3, 4)]
    calls += [lone_call("c", "tool", 5, 6), lone_call("d", "tool", 7, 8)]
    found = due(*calls, open_turn("e", 9, 10))
    assert found == Due(at(4), {"a": {"a"}, "b": {"b"}}, at(ARRIVAL + OPEN))


def test_a_last_tool_call_is_due_if_nothing_waits():
    assert due(lone_call("a", "tool", 1, 2)) == Due(at(2), {"a": {"a"}})


def test_a_tool_call_that_has_been_scored_is_not_held_back():
    call = lone_call("a", "tool", 1, 2, scored=["a"])
    assert due(call, open_turn("b", 3, 4)).spans == {"a": {"a"}}


def test_a_turn_with_a_span_of_its_own_is_not_held_back_for_ending_in_a_tool_call():
    turn = arrived(span("a1", "agent", 0, 3), span("a2", "tool", 1, 2, parent="a1"))
    assert due(turn, open_turn("b", 4, 5)).spans == {"a": {"a1", "a2"}}


@pytest.mark.parametrize("began", [7, 9])
def test_the_flat_events_of_a_turn_wait_for_its_spans(began):
    events = [start(0), end(5), start(6), end(9)]
    assert due(open_turn("a", began, 12), events=events).through == at(5)


def test_an_end_just_before_a_waiting_trace_is_due():
    events = [end(5 - 1e-6), end(9)]
    assert due(open_turn("a", 5, 12), events=events).through == at(5) - MICROSECOND


def test_flat_events_that_have_been_scored_do_not_wait_for_spans():
    found = due(open_turn("a", 7, 12), events=[end(5), end(9)], scored_through=at(9))
    assert found.through == at(9)


def test_a_trace_that_starts_after_all_that_is_due_changes_nothing():
    assert due(open_turn("a", 7, 12), released_through=at(5)).through == at(5)


def test_flat_events_stop_just_before_a_waiting_trace_between_ended_ones():
    found = due(ended_turn("a", 0, 2), open_turn("b", 3, 4), ended_turn("c", 5, 6))
    assert (found.through, set(found.spans)) == (at(3) - MICROSECOND, {"a", "c"})


def test_someone_who_asks_gets_even_the_traces_that_would_wait():
    assert all_of(Stored(traces=[open_turn("a", 0, 9)]), at(20)) == Due(at(20), {"a": {"a"}})


@pytest.mark.parametrize("kind", ["model", "tool"])
def test_a_trace_without_its_root_waits_at_least_for_a_quiet(kind):
    patience = Patience(timedelta(days=1), timedelta(seconds=1), timedelta(days=2))
    assert patience.for_trace(Trace([span("a", kind, 0, 9, parent="unsent")])) == patience.quiet


@pytest.mark.parametrize(("ended", "through"), [(2, 5), (9, 9)])
def test_the_later_of_a_flat_end_and_the_last_span_decides(ended, through):
    assert due(ended_turn("a", 0, 5), events=[end(ended)]).through == at(through)


def test_the_latest_of_several_ended_traces_decides():
    assert due(ended_turn("a", 6, 9), ended_turn("b", 0, 5)).through == at(9)


def test_a_release_does_not_end_an_open_trace():
    assert due(open_turn("a", 0, 9), released_through=at(20)).spans == {}


def test_a_session_that_came_whole_has_no_end_to_go_by_until_an_agent_ends():
    assert due(events=[start(0)], came_whole=True) == Due(None)


def test_flat_events_stop_before_the_earliest_of_the_waiting_traces():
    traces = open_turn("a", 7, 12), open_turn("b", 3, 12)
    assert due(*traces, events=[end(2), end(5)]).through == at(2)


@pytest.mark.parametrize(("came_whole", "through"), [(True, at(2)), (False, None)])
def test_a_sub_agents_end_before_a_waiting_trace_counts_only_in_a_document(came_whole, through):
    found = due(open_turn("a", 7, 12), events=[end(2, "a"), end(9)], came_whole=came_whole)
    assert found.through == through


def test_a_turn_that_ended_since_the_last_score_does_not_wait_for_later_spans():
    found = due(open_turn("a", 7, 12), events=[end(2), end(5), end(9)], scored_through=at(2))
    assert found.through == at(5)


def prompt(second):
    return start(second)._replace(event_type="human_input")


@pytest.mark.parametrize(
    ("events", "is_open"),
    [
        pytest.param([], False, id="nothing"),
        pytest.param([start(0), end(1)], False, id="ended"),
        pytest.param([start(0), start(1), end(2)], False, id="ended after one that never did"),
        pytest.param([start(0), end(1), prompt(2)], True, id="prompted again"),
        pytest.param([start(0), start(1, "a"), end(2, "a")], True, id="only a sub-agent ended"),
        pytest.param([start(0), end(1), start(2, "a")], False, id="only a sub-agent goes on"),
        pytest.param([start(1), prompt(1), end(1)], False, id="a whole turn at one instant"),
        pytest.param([start(0), end(1), start(1)], True, id="the next starts as one ends"),
        pytest.param([start(0), end(1), prompt(1)], True, id="a prompt as one ends"),
    ],
)
def test_whether_a_turn_is_under_way_does_not_depend_on_the_order_of_arrival(events, is_open):
    assert {has_an_open_turn(order) for order in permutations(events)} == {is_open}


def namesake(event):
    """The event of a sub-agent that has its parent's name."""
    return event._replace(payload={"parent_id": "a"})


@pytest.mark.parametrize(
    ("events", "through"),
    [
        pytest.param([start(0), namesake(start(0)), end(1)], None, id="both start at once"),
        pytest.param([start(0), namesake(start(1)), end(1)], None, id="it ends as it starts"),
        pytest.param(
            [start(0), namesake(start(1)), namesake(end(2)), end(2)], at(2), id="both end at once"
        ),
        pytest.param(
            [start(0), namesake(start(1)), namesake(end(1)), end(2)], at(2), id="it takes no time"
        ),
    ],
)
def test_a_sub_agent_with_its_parents_name_nests_within_it_at_one_instant(events, through):
    assert {due(events=order).through for order in permutations(events)} == {through}


def test_a_prompt_at_the_instant_that_a_sub_agent_starts_is_its_parents():
    events = [start(0), end(1), prompt(2), namesake(start(2))]
    assert all(map(has_an_open_turn, permutations(events)))
