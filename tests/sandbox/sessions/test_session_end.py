import pytest

from sandbox.sessions.parse import session_from_document
from sandbox.sessions.views.turns import end_of
from tests.support.common import document, event


def events(*types):
    sent = (event(kind, f"2026-05-10T12:00:0{n}Z") for n, kind in enumerate(types))
    return list(session_from_document(document("s", *sent)).events)


def test_a_remark_after_the_last_end_does_not_stretch_a_session():
    sent = events("agent_end", "tool_use", "tool_result", "agent_end", "rating")
    assert end_of(sent) == sent[3].ts


def test_work_after_the_last_end_stretches_a_session_to_its_last_event():
    sent = events("agent_start", "agent_end", "tool_use", "rating")
    assert end_of(sent) == sent[3].ts


@pytest.mark.parametrize("known", [1, 2])
def test_work_up_to_a_known_end_does_not_move_it(known):
    sent = events("agent_start", "tool_use", "note", "rating")
    assert end_of(sent, sent[known].ts) == sent[known].ts


def test_a_session_with_no_end_and_no_work_ends_with_its_last_event():
    sent = events("note", "note", "note", "note")
    assert end_of(sent) == sent[3].ts
