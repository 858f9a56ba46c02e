"""One body in any format, to be stored."""

import gc
import gzip
import json
from contextlib import suppress

import pytest

from fleet.core import limits
from fleet.core.errors import Invalid
from fleet.ingest import reading
from fleet.ingest.facts import Facts, attributes_from_json
from fleet.ingest.reading import read_body
from sandbox.limits import SESSION_BYTES
from sandbox.sessions.views.views import Views
from tests.support.common import document, event, flat
from tests.support.local import refusal
from tests.support.log_writers import json_lines
from tests.support.trace_writers import otlp_bytes, span

CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
GROWN = [*CHAT, {"role": "user", "content": "Bye"}, {"role": "assistant", "content": "Bye"}]


def submit(local, value, **facts):
    body = value if isinstance(value, bytes) else json.dumps(value).encode()
    return local.do(local.services.files.submit, body, Facts(**facts))


def test_a_chat_without_an_id_is_named_after_its_content(local):
    first, again, grown = (submit(local, each).whole for each in (CHAT, CHAT, GROWN))
    assert (again.session_id, again.duplicate) == (first.session_id, True)
    assert set(local.sessions()) == {first.session_id, grown.session_id}
    assert len(local.sessions()) == 2


def test_a_chat_that_grew_replaces_the_one_with_its_id(local):
    receipts = [submit(local, each, session_id="c").whole for each in (CHAT, GROWN)]
    assert ([each.replaced for each in receipts], list(local.sessions())) == ([False, True], ["c"])
    assert "Bye" in json.dumps(local.export("c"))


def test_the_same_words_of_two_users_are_two_sessions(local):
    for user in "u1", "u2", "u1":
        submit(local, CHAT, attributes={"user_id": user})
    users = [local.export(name)["attributes"]["user_id"] for name in local.sessions()]
    assert sorted(users) == ["u1", "u2"]


def test_an_exported_chat_keeps_its_id_when_it_is_given_attributes(local):
    name = submit(local, CHAT).whole.session_id
    assert submit(local, local.export(name), attributes={"a": 1}).whole.session_id == name


def test_a_deleted_chat_stays_deleted(local):
    submit(local, CHAT, session_id="c")
    local.delete("c")
    assert submit(local, CHAT, session_id="c").whole.deleted
    assert not local.sessions()


def test_one_unreadable_line_stores_nothing(local):
    with refusal("invalid_session") as caught:
        submit(local, json_lines([document("a")]) + b"\n{broken\n")
    assert str(caught.value).startswith("line ") and not local.sessions()


def test_the_readers_notes_come_back(local):
    [note] = submit(local, [flat("agent_end"), flat("agent_end")]).notes
    assert note.startswith("dropped 1 duplicate event")


@pytest.mark.parametrize(
    ("body", "facts", "reason"),
    [
        (b"", {}, "invalid_session"),
        (b'{"what": 1}', {}, "invalid_session"),
        (b"[]", {}, "no_session"),
        (otlp_bytes([span(1)]), {}, "no_session"),
        (json_lines([document("a"), document("b")]), {"session_id": "c"}, "several_sessions"),
        (json_lines(CHAT), {"agent_id": "a\n"}, "invalid_session"),
        (gzip.compress(json_lines(CHAT))[:-4], {}, "invalid_gzip"),
        (gzip.compress(bytes(SESSION_BYTES + 1), 1), {}, "session_too_large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_body_that_cannot_be_taken_is_refused(body, facts, reason):
    with refusal(reason):
        read_body(body, Facts(**facts))


def test_attributes_must_be_an_object():
    with refusal("invalid_session"):
        attributes_from_json(b"[1]")


def test_sessions_and_values_are_counted(monkeypatch):
    monkeypatch.setattr(limits, "SESSIONS_IN_A_BODY", 1)
    with refusal("too_many_sessions"):
        read_body(json_lines([CHAT, GROWN]), Facts())
    monkeypatch.setattr(reading, "REQUEST_VALUES", 3)
    for body in json_lines(CHAT), otlp_bytes([span(1)]):
        with refusal("too_many_values"):
            read_body(gzip.compress(body), Facts())


DELEGATING = json_lines(
    [
        flat("agent_start", 0),
        flat("model_response", 1, content="Mine"),
        flat("agent_start", 2, agent_id="helper", parent_id="agent"),
        flat("model_response", 3, agent_id="helper", content="Theirs"),
    ]
)


def test_an_agent_under_another_name_keeps_its_reply_and_its_sub_agents():
    [session] = read_body(DELEGATING, Facts(agent_id="desk")).sessions
    assert (session.agent_id, Views(session).final_reply) == ("desk", "Mine")
    assert session.events[2].payload["parent_id"] == "desk"


def test_an_agent_cannot_take_the_name_of_its_sub_agent():
    with refusal("invalid_session"):
        read_body(DELEGATING, Facts(agent_id="helper"))


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"\n\x05\x01",
        b"PK\x03\x04",
        json_lines(CHAT) + b"\n{",
        b'{"session_id": "a", "events": 1}',
    ],
)
def test_a_refused_body_leaves_memory_without_the_collector(body):
    def readers():
        return sum(isinstance(each, reading.MemoryReaders) for each in gc.get_objects())

    gc.disable()
    try:
        before = readers()
        with suppress(Invalid):
            read_body(body, Facts())
            pytest.fail("it was read")
        assert readers() == before
    finally:
        gc.enable()


@pytest.mark.parametrize("facts", [{}, {"environment": "test"}])
def test_a_document_with_a_type_and_a_timestamp_is_no_flat_event(local, facts):
    said = event("human_input", response="Hi"), event("agent_end")
    submit(local, document("s1", *said) | {"type": "chat", "timestamp": said[0]["ts"]}, **facts)
    assert [each["event_type"] for each in local.export()["events"]] == ["human_input", "agent_end"]


def test_facts_that_make_one_session_too_large_store_none(local, monkeypatch):
    monkeypatch.setattr(reading, "SESSION_BYTES", 2000)
    body = json_lines([CHAT, [{"role": "user", "content": "a" * 1000}]])
    with refusal("session_too_large"):
        submit(local, body, attributes={"note": "a" * 1000})
    assert not local.sessions()


def test_a_document_without_events_is_no_flat_event_either():
    time = "2026-05-10T12:00:00Z"
    sent = {"session_id": "s1", "events": [], "started_at": time, "type": "chat", "timestamp": time}
    [session] = read_body(json.dumps(sent).encode(), Facts()).sessions
    assert session.events == []
