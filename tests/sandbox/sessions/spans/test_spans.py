"""What spans mean, whichever format they came in."""

import json
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings

from sandbox.sessions.spans.records.record import Record
from sandbox.sessions.spans.records.reduce import record_of
from sandbox.sessions.spans.span import Span
from sandbox.sessions.spans.trace import Trace
from sandbox.sessions.views.views import Views
from tests.support.conversations import conversations
from tests.support.span_reading import (
    agent,
    ask,
    chat,
    said,
    session,
    session_of,
    tool,
    usage,
    views,
)
from tests.support.trace_writers import GenAi, OpenInference, span, spans_of


@pytest.mark.parametrize("convention", [GenAi, OpenInference])
@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(conversation=conversations())
def test_order_repeats_and_storage_change_nothing(convention, conversation):
    spans = spans_of(conversation, convention)
    expected = session(*spans)
    chance = random.Random(len(spans))
    spans += [*chance.choices(spans, k=5), replace(spans[0], end=None, attributes={})]
    chance.shuffle(spans)
    spans = [Span(**json.loads(json.dumps(vars(each)))) for each in spans]
    records = [Record(**json.loads(json.dumps(vars(record_of(each))))) for each in spans]
    assert session_of(records).to_json() == expected.to_json()
    assert session_of(records).to_json() == expected.to_json(), "the records were changed"

    found = Views(expected)
    assert [m.text for m in found.messages if m.role == "user"] == [
        turn.user for turn in conversation.turns
    ]
    assert [(c.text, c.input_tokens, c.cut_off) for c in found.model_calls] == [
        (reply.text, reply.input_tokens, reply.cut_off) for reply in conversation.replies
    ]
    assert [(c.id, c.arguments, c.output, c.failed) for c in found.tool_calls] == [
        (each.id, each.arguments, each.output, each.failed) for each in conversation.tools
    ]


def test_a_trace_tells_its_session_and_whether_its_root_has_come():
    inner = record_of(span(2, 1, attributes=chat() | {"gen_ai.conversation.id": "inner"}))
    root = record_of(span(1, attributes={"session.id": "outer"}))
    assert (Trace([inner]).session_id, Trace([inner]).root) == ("inner", None)
    assert (Trace([inner, root]).session_id, Trace([inner, root]).root) == ("outer", root)
    assert Trace([record_of(span(1, attributes=chat()))]).session_id == f"{1:032x}"
    assert Trace([inner]).has_agent and not Trace([root]).has_agent


def test_nested_spans_of_one_call_count_once_and_complete_each_other():
    found = views(
        span(1, attributes=agent("a") | usage(10)),
        span(2, 1, (1, 9), chat(["Hi"], "Hello", tokens=10)),
        span(3, 2, (2, 8), {"gen_ai.operation.name": "anything"} | usage(10)),
        span(4, 3, (3, 7), {"http.method": "POST", "gen_ai.request.model": "m"}),
    )
    assert [(c.text, c.input_tokens, c.duration_ms) for c in found.model_calls] == [
        ("Hello", 10, 6)
    ]
    assert said(found) == [("user", "Hi"), ("assistant", "Hello")]


def test_two_libraries_side_by_side_count_once_but_parallel_calls_do_not():
    def calls(scope):
        first = span(2, 1, (1, 9), chat(tokens=10), scope="langchain")
        return views(first, span(3, 1, (2, 8), chat(tokens=10), scope=scope)).model_calls

    assert (len(calls("openai")), len(calls("langchain"))) == (1, 2)


def test_a_model_span_that_runs_its_tools_inside_it_is_still_a_call():
    found = views(
        span(1, None, (0, 9), chat(["Go"], calls=[ask("research")], tokens=10)),
        span(2, 1, (2, 8), tool("research")),
        span(3, 2, (3, 7), chat(["Sum this up"], "Short", tokens=5)),
    )
    assert (found.input_tokens, len(found.tool_calls)) == (15, 1)
    assert ("user", "Sum this up") not in said(found)


def test_tokens_that_only_the_root_has_are_kept():
    found = views(span(1, attributes=agent("a") | usage(10)), span(2, 1, (1, 2), chat()))
    assert [call.input_tokens for call in found.model_calls] == [10]


def test_what_was_not_captured_is_none():
    found = views(span(1, attributes=chat()), span(2, 1, (None, None), tool("refund")))
    assert (found.messages, found.final_reply, found.input_tokens) == ((), None, None)
    (call,) = found.tool_calls
    assert (call.arguments, call.answered, call.duration_ms, call.offset_ms) == (
        (None, False, None, None)
    )
    assert views(span(1, None, (None, None), chat())).duration_ms is None
    assert views(span(1, None, (9, 1), chat())).model_calls[0].duration_ms is None


@pytest.mark.parametrize(
    "second", [["Yes", "Sure?", "Yes"], ["Yes"], [{"role": "assistant", "content": "Sure?"}]]
)
def test_the_same_words_in_a_new_turn_count_again(second):
    if not isinstance(second[-1], str):
        second = [*second, {"role": "user", "content": "Yes"}]
    found = views(
        span(1, None, (0, 1), chat(["Yes"], "Sure?")),
        span(2, None, (2, 3), chat(second, "Done"), trace=2),
    )
    assert [text for _, text in said(found)] == ["Yes", "Sure?", "Yes", "Done"]


def test_a_refused_call_is_an_error_and_its_retry_repeats_nothing():
    whole = session(
        span(1, None, (0, 1), chat(["Hi"]), status="error", status_message="429"),
        span(2, None, (2, 3), chat(["Hi"], "Hello"), trace=2),
    )
    assert [e.payload["message"] for e in whole.events if e.event_type == "error"] == ["429"]
    assert said(Views(whole)) == [("user", "Hi"), ("assistant", "Hello")]
    assert len(Views(whole).model_calls) == 1


def test_a_call_without_a_span_has_its_result_from_the_history_and_no_duration():
    result = {"role": "tool", "tool_call_id": "c1", "content": "50"}
    asked = {"role": "assistant", "tool_calls": [ask("total", "c1")]}
    found = views(
        span(2, 1, (0, 1), chat(["Go"], calls=[ask("total", "c1"), ask("lost", "c2")])),
        span(3, 1, (5, 6), chat(["Go", asked, result], "Done")),
    )
    assert [(c.name, c.output, c.answered, c.duration_ms) for c in found.tool_calls] == [
        ("total", "50", True, None),
        ("lost", None, False, None),
    ]


def test_parallel_calls_without_ids_keep_their_own_results():
    found = views(
        span(2, 1, (0, 1), chat(calls=[ask("city", q="Rome"), ask("city", q="Oslo")])),
        span(3, 1, (2, 9), tool("city", None, "Oslo", "cold")),
        span(4, 1, (3, 4), tool("city", None, "Rome", "warm")),
    )
    assert [(call.arguments["q"], call.output) for call in found.tool_calls] == [
        ("Oslo", "cold"),
        ("Rome", "warm"),
    ]


def test_a_reused_id_goes_to_the_latest_request():
    found = views(
        span(2, 1, (0, 1), chat(calls=[ask("refund", "c", n=1)])),
        span(3, 1, (2, 3), tool("refund", "c", result="first")),
        span(4, 1, (4, 5), chat(calls=[ask("refund", "c", n=2)])),
        span(5, 1, (6, 7), tool("refund", "c", result="second")),
    )
    assert [(c.arguments["n"], c.output) for c in found.tool_calls] == [(1, "first"), (2, "second")]


def test_a_tool_that_starts_in_the_same_millisecond_as_its_request_counts_once():
    asking, running = span(2, 1, (0, 0), chat(calls=[ask("a", "c")])), span(3, 1, (0, 0), tool("a"))
    assert len(views(replace(asking, end=asking.end + 900), running).tool_calls) == 1


def test_two_spans_of_one_tool_call_count_once():
    found = views(
        span(1, None, (0, 9), tool("refund")),
        span(2, 1, (1, 8), tool("refund", "c1"), status="error"),
        span(3, 2, (2, 3), {"db.system": "sqlite"}),
    )
    assert [(call.id, call.failed) for call in found.tool_calls] == [("c1", True)]


def test_a_sub_agent_speaks_and_ends_for_itself():
    whole = session(
        span(1, None, (0, 20), name="POST /chat"),
        span(2, 1, (1, 19), agent("lead")),
        span(3, 2, (2, 3), chat(["Plan a trip"], "Asking.")),
        span(4, 2, (4, 9), agent("scout"), status="error"),
        span(5, 4, (5, 6), chat(["Find flights"], "None found")),
    )
    found = Views(whole)
    assert (whole.agent_id, found.outcome, found.final_reply) == ("lead", None, "Asking.")
    assert [(m.agent_id, m.text) for m in found.messages] == [
        ("lead", "Plan a trip"),
        ("lead", "Asking."),
        ("scout", "None found"),
    ]
    (start,) = (e.payload for e in whole.events if e.payload.get("parent_id"))
    assert (start["parent_id"], start["goal"]) == ("lead", "Find flights")


def test_an_agent_that_is_handed_the_session_gives_the_final_reply():
    found = views(
        span(1, None, (0, 20)),
        span(2, 1, (1, 5), agent("triage")),
        span(3, 2, (2, 3), chat(["Refund"], "One moment.")),
        span(4, 1, (5, 9), agent("billing"), status="ok"),
        span(5, 4, (6, 7), chat(["Refund", "One moment."], "Refunded.")),
    )
    assert (found.final_reply, found.outcome, len(found.messages)) == ("Refunded.", "success", 3)


@pytest.mark.parametrize(
    ("root", "inner", "outcome"),
    [(None, None, None), ("ok", None, "success"), ("ok", "error", "failed")],
)
def test_outcome(root, inner, outcome):
    assert (
        views(span(1, status=root), span(2, 1, (1, 2), agent("a"), status=inner)).outcome == outcome
    )


def test_the_source_is_kept_without_the_history():
    extra = {"shop.cart": 7, "shop.context": "x" * 20_000, "llm.prompts": ["Old words"]}
    whole = session(span(1, attributes=chat(["Hi"], "Hello") | extra))
    (source,) = (e.payload["source"] for e in whole.events if e.event_type == "model_response")
    assert (source["span_id"], source["attributes"]["shop.cart"]) == (f"{1:016x}", 7)
    assert b"Old words" not in whole.to_json() and len(whole.to_json()) < 3000


def test_cycles_and_very_deep_traces_are_read():
    assert len(views(span(1, 2, attributes=chat()), span(2, 1), span(3, 3)).model_calls) == 1
    deep = [span(n + 1, n or None, attributes=usage(5)) for n in range(3000)]
    assert views(*deep).input_tokens == 5


def test_zeros_in_place_of_counts_are_unknown():
    zeros = {"gen_ai.usage.input_tokens": 0, "gen_ai.usage.output_tokens": 0}
    found = views(span(1, attributes=chat(["Hi"], "Hello") | zeros))
    assert (len(found.model_calls), found.input_tokens, found.output_tokens) == (1, None, None)


@pytest.mark.parametrize(
    "reply",
    ['{"text": "Hi"}', '{"type": "document", "pages": 2}', '{"type": "text", "language": "en"}'],
)
def test_a_structured_reply_that_looks_like_a_part_stays_whole(reply):
    assert views(span(1, attributes=chat(["Sort this"], reply))).final_reply == reply


FAILED_SEARCH = {"type": "web_search_tool_result_error", "error_code": "unavailable"}
RUN_BY_THE_PROVIDER = {
    "OpenTelemetry": [
        {"type": "server_tool_call", "name": "web_search", "server_tool_call": {"query": "q"}},
        {"type": "server_tool_call_response", "server_tool_call_response": FAILED_SEARCH},
    ],
    "Anthropic": [
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "q"}},
        {"type": "web_search_tool_result", "tool_use_id": "s", "content": FAILED_SEARCH},
    ],
    "OpenAI": [
        {"type": "web_search_call", "id": "s", "status": "failed", "action": {"query": "q"}}
    ],
}


@pytest.mark.parametrize("name", RUN_BY_THE_PROVIDER)
def test_a_tool_that_the_provider_ran_is_a_call(name):
    parts = [*RUN_BY_THE_PROVIDER[name], {"type": "text", "text": "Sorry"}]
    found = views(span(1, attributes=chat(["Search"], json.dumps(parts))))
    calls = [(c.name, c.arguments, c.answered, c.failed) for c in found.tool_calls]
    assert (calls, found.final_reply) == ([("web_search", {"query": "q"}, True, True)], "Sorry")


@pytest.mark.parametrize(
    "key",
    [
        "langfuse.session.id",
        "traceloop.association.properties.session_id",
        "ai.telemetry.metadata.sessionId",
    ],
)
def test_other_libraries_names_for_a_session(key):
    assert session(span(1, attributes=chat() | {key: "talk"})).session_id == "talk"


def test_a_result_in_the_next_trace_is_found_if_only_the_outer_of_two_spans_has_the_request():
    asks = {"role": "assistant", "tool_calls": [ask("delete", "c1")]}
    result = {"role": "tool", "tool_call_id": "c1", "content": "gone"}
    named = {"session.id": "s"}
    found = views(
        span(1, None, (0, 9), chat(["Delete it."], calls=[ask("delete", "c1")]) | named, trace=1),
        span(2, 1, (1, 8), {"gen_ai.operation.name": "chat"}, trace=1),
        span(3, None, (20, 29), chat(["Delete it.", asks, result], "Done.") | named, trace=2),
    )
    assert [call.output for call in found.tool_calls] == ["gone"]
