from hypothesis import given
from hypothesis import strategies as st

from sandbox.sessions.entries import Agent, Reply, Said, session_of
from sandbox.sessions.parse import session_from_document
from sandbox.sessions.views.passages import DEEPEST, passages_of, raw_passages
from sandbox.sessions.views.views import Views
from tests.support.common import document, event
from tests.support.span_reading import agent, chat, tool
from tests.support.span_reading import session as traced
from tests.support.trace_writers import span


def read(*events):
    session = session_from_document(document("s1", *events))
    return passages_of(session, views := Views(session)), session, views


def by(agent, event_type, **payload):
    return event(event_type, **payload) | {"agent_id": agent}


def outline(*events):
    return [(len(passage.within), passage.agent_id, passage.kind) for passage in read(*events)[0]]


EVENTS = st.builds(
    lambda kind, agent, second, payload: by(agent, kind, ts=f"2026-05-10T12:00:0{second}Z")
    | {"payload": payload},
    st.sampled_from(
        """agent_start agent_end human_input human_wait model_request model_response tool_use
        tool_result error note""".split()
    ),
    st.sampled_from(["agent", "a", "b"]),
    st.integers(0, 3),
    st.dictionaries(
        st.sampled_from(
            """goal response content request_id tool_name tool_call_id parent_id error output
            outcome summary message error_type""".split()
        ),
        st.sampled_from(["a", "b", "", None, 1, ["a"], {"a": 1}]),
    ),
)


@given(st.lists(EVENTS, min_size=1, max_size=15))
def test_every_event_is_in_one_passage_and_the_passages_agree_with_the_views(events):
    passages, session, views = read(*events)
    assert sorted(id(e) for passage in passages for e in passage.events) == sorted(
        map(id, session.events)
    )
    said = [(s.kind, s.parts[0][1]) for s in passages if s.kind in ("user", "assistant")]
    assert sorted(said) == sorted(message[:2] for message in views.messages)
    failed = [passage.failed for passage in passages if passage.kind == "tool"]
    assert sorted(failed) == sorted(call.failed for call in views.tool_calls)
    raw = raw_passages(session, views, passages)
    assert len(raw) == len(events)
    assert sum(passage.failed for passage in raw) == sum(passage.failed for passage in passages)


@given(st.lists(EVENTS, min_size=1, max_size=15))
def test_every_step_is_one_passage_with_the_number_that_evals_see(events):
    passages, _, views = read(*events)
    numbered = sorted((each for each in passages if each.step), key=lambda each: each.step)
    assert [each.step for each in numbered] == [step.step for step in views.steps]
    shown = [each.call or each.parts[0][1] for each in numbered]
    assert shown == [step.text if step.kind == "user" else step for step in views.steps]


def test_sub_agents_that_run_side_by_side_are_kept_apart_and_in_their_place():
    assert outline(
        event("agent_start", goal="Go"),
        by("a", "agent_start", parent_id="agent"),
        by("b", "agent_start", parent_id="agent"),
        by("c", "agent_start", parent_id="a"),
        by("b", "model_response", content="B"),
        by("c", "agent_end"),
        by("a", "model_response", content="A"),
        event("human_input", response="Stop"),
        by("b", "agent_end"),
    ) == [
        (0, "agent", "user"),
        (1, "a", "start"),
        (2, "c", "start"),
        (2, "c", "end"),
        (1, "a", "assistant"),
        (1, "b", "start"),
        (1, "b", "assistant"),
        (0, "agent", "user"),
        (1, "b", "end"),
    ]


def test_nesting_has_a_bottom():
    starts = [by(f"a{n + 1}", "agent_start", parent_id=f"a{n}") for n in range(2000)]
    assert max(depth for depth, _, _ in outline(*starts)) == DEEPEST


def test_failures_are_failed_calls_errors_and_bad_outcomes_and_nothing_is_said_twice():
    passages, _, _ = read(
        event("tool_result", tool_name="a", output="Error: only words"),
        event("tool_result", tool_name="b", output="No", error="No"),
        event("tool_use", tool_name="c", parameters=[1]),
        event("error", error_type="Timeout", message="late", code=504),
        event("model_response", content="I gave up."),
        event("agent_end", outcome="Failure", summary="I gave up."),
    )
    assert [(passage.name, passage.failed, list(passage.parts)) for passage in passages] == [
        ("a", False, [("result", "Error: only words")]),
        ("b", True, [("error", "No")]),
        ("c", False, [("data", {"parameters": [1]})]),
        ("Timeout", True, [("error", "late"), ("data", {"code": 504})]),
        (None, False, [("text", "I gave up.")]),
        ("Failure", True, []),
    ]


def test_a_call_that_is_only_a_block_of_a_response_is_a_passage():
    block = {"type": "tool_use", "id": "a", "name": "delete", "input": {}}
    passages, _, _ = read(event("model_response", content=[block]))
    found = [(passage.kind, passage.name, passage.unrecorded) for passage in passages]
    assert found == [("model", None, ()), ("tool", "delete", ("failed", "output"))]


def test_an_answer_and_a_message_without_a_call_are_the_assistants_words():
    passages, _, _ = read(
        event("agent_message", content="Welcome."),
        event("model_response", content="I know it.", answer="42"),
    )
    assert [(passage.kind, [text for _, text in passage.parts]) for passage in passages] == [
        ("assistant", ["Welcome."]),
        ("assistant", ["I know it.", "42"]),
    ]


def test_a_turn_whose_words_are_unrecorded_is_a_passage_of_the_users():
    passages, _, _ = read(event("agent_start", unrecorded=["messages"]), event("turn_start"))
    assert [(passage.kind, passage.unrecorded) for passage in passages] == [("user", ("text",))] * 2


def words_by_run(found):
    runs = {}
    for passage in passages_of(found, Views(found)):
        if passage.within and passage.kind in ("assistant", "tool", "end"):
            word = passage.parts[0][1] if passage.kind == "assistant" else passage.name
            runs.setdefault(passage.within, []).append(word)
    return runs


def test_parallel_runs_of_one_sub_agent_in_a_trace_keep_their_own_passages():
    runs = words_by_run(
        traced(
            span(1, None, (0, 100), agent("lead")),
            span(2, 1, (10, 60), agent("helper"), status="error"),
            span(3, 1, (11, 90), agent("helper")),
            span(4, 2, (12, 59)),
            span(5, 4, (13, 30), chat(["A?"], "A")),
            span(6, 3, (14, 20), chat(["B?"], "B")),
            span(7, 4, (31, 40), tool("of_a")),
            span(8, 2, (41, 50), agent("inner")),
            span(9, 8, (42, 45), chat(["C?"], "C")),
            span(10, 3, (70, 80), tool("of_b")),
        )
    )
    first, inner, second = runs
    assert [words[:-1] for words in runs.values()] == [["A", "of_a"], ["C"], ["B", "of_b"]]
    assert inner[:1] == first != second
    assert runs[first][-1] == "failed"


def test_parallel_runs_of_one_sub_agent_in_a_log_keep_their_own_passages():
    def helper(word, *seconds):
        start, end = (f"2026-05-10T12:00:0{second}.000000Z" for second in seconds)
        return Agent("helper", [Said("Go", ts=start), Reply([word], ts=end)])

    found = session_of(Agent("lead", [helper("A", 1, 3), helper("B", 2, 4)]), "s")
    assert [words[0] for words in words_by_run(found).values()] == ["A", "B"]


def test_parallel_runs_that_nothing_tells_apart_stay_in_order_of_time():
    start, end = by("a", "agent_start", parent_id="agent"), by("a", "agent_end")
    replies = [by("a", "model_response", content=word) for word in "AB"]
    _, found, _ = read(start, start, replies[0], end, replies[1], end)
    assert list(words_by_run(found).values()) == [["A", None, "B", None]]
