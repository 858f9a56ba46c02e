import json
import re

import pytest

from sandbox.jail.handover import SealedSession
from sandbox.sessions.model import Session
from sandbox.sessions.parse import flat_event, session_from_document, session_from_flat_events
from sandbox.sessions.views.items import SEQUENCES, VIEWS
from sandbox.sessions.views.views import Views
from tests.support.common import TIME, document, event, flat


def views(*events, **facts):
    return Views(session_from_document(document("s", *events, **facts)))


def at(second):
    return f"2026-05-10T12:00:{second:02}Z"


def use(second, name="look", call_id=None, **more):
    return event("tool_use", at(second), tool_name=name, tool_call_id=call_id, **more)


def result(second, name=None, call_id=None, **more):
    return event("tool_result", at(second), tool_name=name, tool_call_id=call_id, **more)


def by(agent, made):
    return made | {"agent_id": agent}


@pytest.mark.parametrize(
    ("events", "outputs"),
    [
        ([use(1, "a", 1), use(2, "b", 2), result(3, None, "2", output="B")], [None, "B"]),
        ([use(1, "a", 1), use(2, "a", 1), *(result(n, "a", 1, output=n) for n in (3, 4))], [3, 4]),
        ([use(1, "a"), use(2, "b"), result(3, "b", output="B")], [None, "B"]),
        ([use(1, "a", "x"), result(2, "a", output="A")], ["A"]),
        ([use(1, "a"), result(2, "a", "x", output="A")], ["A"]),
        ([use(1, "a", "x"), result(2, "a", "y", output="other")], [None, "other"]),
        ([result(1, "a", "x", output="early"), use(2, "a", "x")], ["early", None]),
        ([result(2, "a", "x", output="A"), use(1, "a", "x")], ["A"]),
        ([use(1, "a"), result(2, output="A")], ["A"]),
        ([use(1, "a"), use(2, "b"), result(3, output="?")], [None, None, "?"]),
        (
            [use(1, "a", 1), by("b", use(2, "a", 1)), by("b", result(3, "a", 1, output=2))],
            [None, 2],
        ),
    ],
    ids=range(11),
)
def test_a_result_finds_its_call(events, outputs):
    assert [call.output for call in views(*events).tool_calls] == outputs


@pytest.mark.parametrize(
    ("payload", "error"),
    [
        ({"error": "boom"}, "boom"),
        ({"Error": {"code": 1, "message": "boom"}}, "boom"),
        ({"error": {"code": 1}}, '{"code":1}'),
        ({"error": None, "is_error": True, "output": "boom"}, "boom"),
        ({"isError": "TRUE"}, "the tool failed, and gave no reason"),
        ({"output": {"isError": True, "content": [{"type": "text", "text": "boom"}]}}, "boom"),
        ({"output": '{"is_error": true, "content": "boom"}'}, "boom"),
        ({"success": "False", "output": "boom"}, "boom"),
        ({"status": "Failure", "output": "boom"}, "boom"),
        *[({"error": empty}, None) for empty in (None, "", " ", False, {}, [], 0)],
        ({"is_error": "false", "success": True, "status": "ok"}, None),
        ({"output": "Error codes are listed below"}, None),
        ({"output": {"error": "boom"}}, "boom"),
        ({"output": '{"error": {"message": "boom"}}'}, "boom"),
        ({"output": [{"type": "text", "text": '{"error": "boom"}'}]}, "boom"),
        ({"output": {"exit_code": 3}}, '{"exit_code":3}'),
        ({"timed_out": True, "output": "boom"}, "boom"),
        ({"output": {"exit_code": 0, "error": ""}}, None),
        ({"output": {"status": "failed", "rows": [{"error": "an old line"}]}}, None),
    ],
    ids=str,
)
def test_ways_to_fail(payload, error):
    [call] = views(event("tool_result", **payload)).tool_calls
    assert (call.failed, call.error) == (error is not None, error)


def test_arguments_are_decoded_and_outputs_are_not():
    sent = ['{"a": 1}', {"a": 1}, "{cut off", "42", "[" * 5000 + "]" * 5000, None]
    calls = views(*(use(1, input=each) for each in sent), result(2, "look", output="{}")).tool_calls
    assert [call.arguments for call in calls] == [{"a": 1}, *sent[1:]]
    assert calls[0].output == "{}"


def test_a_duration_is_the_recorded_one_or_else_measured_or_else_unknown():
    events = [use(1, name) for name in "abcde"]
    events += [result(2, "a", duration_ms="40"), result(3, "b", duration_ms=-1)]
    events += [result(4, "c", time_unknown=True), result(5, "d", duration_ms=0)]
    assert [c.duration_ms for c in views(*events).tool_calls] == [40, 2000, None, 0, None]
    untimed = views(*events, timed=False)
    assert [c.duration_ms for c in untimed.tool_calls] == [40, None, None, 0, None]
    assert {untimed.duration_ms, *(call.offset_ms for call in untimed.tool_calls)} == {None}


@pytest.mark.parametrize(
    ("payload", "counts"),
    [
        ({}, (None, None, None)),
        ({"input_tokens": None, "output_tokens": True}, (None, None, None)),
        ({"input_tokens": -1, "output_tokens": "n/a"}, (None, None, None)),
        ({"input_tokens": 0, "output_tokens": 2.0}, (0, 2, None)),
        ({"input_tokens": None, "usage": {"prompt_tokens": "7"}}, (7, None, None)),
        ({"cache_read_input_tokens": 5}, (None, None, 5)),
        (
            {"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300},
            (321, None, 20),
        ),
        ({"prompt_tokens": 9, "prompt_tokens_details": {"cached_tokens": 4}}, (9, None, 4)),
        (
            {"usage": {"input_tokens": 9, "input_tokens_details": {"cached_tokens": 4}}},
            (9, None, 4),
        ),
        ({"usage": {"prompt_tokens": 9, "cache_read_input_tokens": 4}}, (9, None, 4)),
    ],
    ids=str,
)
def test_token_counts(payload, counts):
    found = views(event("model_response", **payload))
    [call] = found.model_calls
    assert (call.input_tokens, call.output_tokens, call.cached_tokens) == counts
    assert (found.input_tokens, found.output_tokens) == counts[:2]


@pytest.mark.parametrize(
    ("texts", "text"),
    [(["Hel", "Hello", "Hello"], "Hello"), (["One.", None, "Two."], "One.\nTwo.")],
)
def test_responses_to_one_request_are_one_call(texts, text):
    request = event("model_request", at(0), request_id="r", model="m")
    counts = [{"input_tokens": 5, "output_tokens": 1}, {}, {"output_tokens": 9}]
    found = views(
        request,
        *(
            event("model_response", at(n + 1), request_id="r", content=texts[n], **counts[n])
            for n in range(3)
        ),
    )
    [call] = found.model_calls
    assert call[:4] == ("m", text, 5, 9)
    assert (call.duration_ms, call.cut_off, len(found.messages)) == (3000, None, 1)


def test_every_way_to_say_cut_off():
    reasons = ["length", "MAX_TOKENS", "max_output_tokens", "FinishReason.MAX_TOKENS", "stop", ""]
    calls = views(*(event("model_response", stop_reason=each) for each in reasons)).model_calls
    assert [call.cut_off for call in calls] == [True, True, True, True, False, None]


@pytest.mark.parametrize("scout", ["scout", "agent"])
def test_a_sub_agent_does_not_speak_for_the_session(scout):
    found = views(
        event("agent_start", at(0), goal="Go", attributes={"release": "1"}),
        event("human_input", at(0), response="Go"),
        event("model_response", at(1), content="Sending a scout."),
        by(scout, event("agent_start", at(2), parent_id="agent", goal="Look", metadata={"x": 1})),
        by(scout, event("model_response", at(3), content="Seen.")),
        by(scout, event("agent_end", at(4), outcome="success")),
        metadata={"user_id": "u"},
    )
    assert (found.final_reply, found.outcome) == ("Sending a scout.", None)
    assert found.attributes == {"release": "1", "user_id": "u"}
    assert [(m.text, m.agent_id) for m in found.messages] == [
        ("Go", "agent"),
        ("Sending a scout.", "agent"),
        ("Seen.", scout),
    ]


def test_the_same_words_said_twice_are_two_messages():
    said = [event("agent_start", goal="Hi"), *[event("human_input", response="Hi")] * 2]
    assert len(views(*said).messages) == 2


def test_flat_events_keep_who_acted_even_if_a_sub_agent_comes_first():
    sent = [
        flat("agent_start", 0, agent_id="scout", parent_id="lead"),
        flat("agent_start", 0, agent_id="lead", attributes={"release": "2"}),
        flat("agent_end", 1, agent_id="lead", outcome="failed"),
        flat("agent_end", 2, agent_id="scout", outcome="success"),
    ]
    session = session_from_flat_events(map(flat_event, sent))
    assert (session.agent_id, session.attributes) == ("lead", {"release": "2"})
    assert Views(session).outcome == "failed"
    assert Session.from_json(session.to_json()) == session
    assert session_from_document(json.loads(session.to_json())) == session


def test_a_plain_session_keeps_the_revision_and_export_of_earlier_releases():
    session = session_from_document(document("s", by("agent", event("e", a=1)), attributes={}))
    assert (
        session.revision()
        == "sha256:e4915f38f07bd10717efd7559d602a853cfed386b69ecf575fd8d46b550214fc"
    )
    assert session.to_json() == (
        b'{"schema_version":"1","session_id":"s","agent_id":"agent","environment":"production",'
        b'"started_at":"2026-05-10T12:00:00.000000Z","ended_at":"2026-05-10T12:00:00.000000Z",'
        b'"events":[{"id":1,"ts":"2026-05-10T12:00:00.000000Z","event_type":"e","payload":{"a":1}}]}'
    )


def test_attributes_and_who_acted_are_part_of_the_revision():
    sent = [
        document("s", event("e")),
        document("s", event("e"), attributes={"a": 1}),
        document("s", by("other", event("e"))),
        document("s", event("e"), timed=False),
    ]
    assert len({session_from_document(each).revision() for each in sent}) == 4


WHOLE = document(
    "s",
    event("agent_start", TIME, goal="Go"),
    by("scout", use(1, input='{"b": 1, "a": 2}')),
    by("scout", result(2, "look", output={"k": [1]}, error="no")),
    event("model_response", at(3), content="Done", input_tokens=3, output_tokens=4),
    event("agent_end", at(4), outcome="success"),
    attributes={"release": "1"},
)


@pytest.mark.parametrize("view", [view for view in VIEWS if view != "unrecorded"])
def test_a_jail_shows_each_view_as_the_host_reads_it(any_jails, view):
    value = getattr(Views(session_from_document(WHOLE)), view)
    run = any_jails.run(f"EvalResult(score=Score(1), summary=str(session.{view}))", WHOLE)
    printed = re.sub(
        r", (cache_write_tokens=None|unrecorded=\(\)|step=\d|kind='\w+')", "", str(value)
    )
    assert value and run.summary == printed


def test_items_compare_and_hash_by_their_fields(any_jails):
    twice = document("s", use(1, input={"a": 1}), use(1, input={"a": 1}), use(1, input={"a": 2}))
    shown = "[c == calls[0] for c in calls], len(set(calls)), [e.agent_id for e in session.events]"
    code = f"((calls := session.tool_calls), EvalResult(Score(1), summary=str(({shown}))))[-1]"
    assert any_jails.run(code, twice).summary == str(([True, True, False], 2, ["agent"] * 3))


def test_a_view_is_found_under_any_name_for_the_session(any_jails):
    code = "EvalResult(Score(1), summary=[s.outcome for s in [session]][0])"
    assert any_jails.run(code, WHOLE).summary == "success"


def test_only_the_views_that_an_eval_reads_are_worked_out(jails, monkeypatch):
    program = jails.program("EvalResult(Score(1), summary=session.outcome)")
    assert program.views == {"outcome"}
    for view in SEQUENCES:
        monkeypatch.delattr(Views, view)
    assert SealedSession(session_from_document(WHOLE), program.views).views == {"outcome"}


@pytest.mark.parametrize("between", ["model_response", "error", "tool_use"])
def test_a_request_that_is_repeated_after_some_work_is_a_step_of_its_own(between):
    found = views(
        event("agent_start", goal="Go"), event(between), event("human_input", response="Go")
    )
    assert [step.text for step in found.steps if step.kind == "user"] == ["Go", "Go"]
