"""Each thing in a trace counts once, and means what the person who ran the agent would say."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox.sessions.spans.assemble import Assembler
from sandbox.sessions.spans.records.reduce import record_of
from sandbox.sessions.spans.trace import Trace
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
from tests.support.trace_writers import GenAi, span, spans_of

CHAIN = {"openinference.span.kind": "CHAIN"}
HTTP = {"http.request.method": "POST"}
INTERRUPT = [{"name": "exception", "attributes": {"exception.type": "errors.GraphInterrupt"}}]


def counts(scope=None, **numbers):
    attributes = {f"gen_ai.usage.{name}": number for name, number in numbers.items()}
    [call] = views(span(1, attributes=chat() | attributes, scope=scope)).model_calls
    return call.input_tokens, call.output_tokens


@pytest.mark.parametrize(
    ("scope", "more", "expected"),
    [
        (None, {"cached_tokens": 200}, (300, 5)),
        (None, {"cached_tokens": 200, "total_tokens": 305}, (300, 5)),
        (None, {"cached_tokens": 200, "total_tokens": 505}, (500, 5)),
        ("opentelemetry.instrumentation.botocore", {"cached_tokens": 200}, (500, 5)),
        (None, {"cache_creation_input_tokens": 400}, (700, 5)),
        (None, {"total_tokens": 1205}, (300, 905)),
    ],
)
def test_cached_input_and_thinking_count_once(scope, more, expected):
    assert counts(scope, input_tokens=300, output_tokens=5, **more) == expected


def test_an_embedding_has_no_output_tokens():
    embedding = {"gen_ai.operation.name": "embeddings", "gen_ai.usage.input_tokens": 4}
    found = views(
        span(2, 1, (0, 1), embedding), span(3, 1, (2, 3), chat(["Hi"], "Hello", tokens=6))
    )
    assert (found.input_tokens, found.output_tokens, found.unrecorded) == (10, 1, ())


def test_fetching_a_stored_response_is_no_call():
    fetch = {"gen_ai.operation.name": "fetch_response"} | usage(6)
    assert views(span(2, 1, (0, 1), chat(tokens=6)), span(3, 1, (2, 3), fetch)).input_tokens == 6


@pytest.mark.parametrize("tokens", [10, None])
def test_a_call_that_a_second_library_put_in_a_trace_of_its_own_counts_once(tokens):
    found = views(
        span(1, None, (0, 100), CHAIN, status="ok"),
        span(2, 1, (10, 90), chat(["Hi"], "Hello", tokens=10), scope="langchain"),
        span(3, None, (20, 80), chat(["Hi"], "Hello", tokens=tokens), scope="openai", trace=2),
    )
    assert (len(found.model_calls), len(found.messages), found.outcome) == (1, 2, "success")


def test_calls_of_two_libraries_at_one_time_stay_apart_if_their_replies_differ():
    first = span(2, 1, (10, 90), chat(["Hi"], "Hello"), scope="anthropic")
    assert len(views(first, span(3, 1, (20, 80), chat(["Hi"], "Hey"), scope="x")).model_calls) == 2


@pytest.mark.parametrize("parent", [2, 1])
def test_an_mcp_call_counts_once_and_fails_with_its_inner_layer(parent):
    found = views(
        span(2, 1, (0, 9), tool("mcp__shop__refund", "c1"), status="ok", scope="framework"),
        span(3, parent, (1, 8), tool("refund"), status="error", scope="mcp"),
    )
    assert [(call.name, call.failed) for call in found.tool_calls] == [("mcp__shop__refund", True)]


@pytest.mark.parametrize("name", ["transfer_to_billing", "escalate"])
def test_a_hand_off_is_one_call_under_the_models_name(name):
    found = views(
        span(2, 1, (0, 1), chat(["Go"], calls=[ask(name, "c1")])),
        span(3, 1, (2, 3), {"openinference.span.kind": "TOOL"}, name="handoff to Billing"),
    )
    assert [(call.name, call.answered) for call in found.tool_calls] == [(name, True)]


def test_a_call_that_waits_for_a_person_has_not_failed():
    found = views(span(1, attributes=tool("refund"), status="error", events=INTERRUPT))
    assert ([(c.failed, c.answered) for c in found.tool_calls], found.outcome) == (
        ([(False, False)], None)
    )


def test_a_resumed_call_is_the_same_call_and_its_wait_is_no_active_time():
    found = views(
        span(1, None, (0, 10), CHAIN),
        span(2, 1, (1, 2), chat(["Go"], calls=[ask("refund", "c1")])),
        span(3, 1, (3, 4), tool("refund"), status="error", events=INTERRUPT),
        span(4, None, (5000, 5020), CHAIN, trace=2),
        span(5, 4, (5001, 5002), tool("refund", result="done"), trace=2),
    )
    assert [(call.failed, call.output) for call in found.tool_calls] == [(False, "done")]
    assert found.active_ms == 30


def test_a_tool_that_calls_a_model_speaks_as_a_sub_agent():
    found = views(
        span(2, 1, (0, 1), chat(["Go"], calls=[ask("research", "c1")])),
        span(3, 1, (2, 9), tool("research", "c1")),
        span(4, 3, (3, 8), chat(["Find it"], "Found")),
    )
    assert [(m.role, m.agent_id) for m in found.messages][1:] == [("assistant", "research")]
    assert (found.messages[0].text, found.final_reply) == ("Go", None)


def test_results_whose_ids_were_made_up_go_by_their_order():
    asked = {"role": "assistant", "tool_calls": [ask("read", "read_1"), ask("read", "read_2")]}
    results = [{"role": "tool", "tool_call_id": f"read_{n}", "content": str(n)} for n in (0, 1)]
    found = views(
        span(2, 1, (0, 1), chat(["Go"], calls=asked["tool_calls"])),
        span(3, 1, (2, 3), chat(["Go", asked, *results], "Done")),
    )
    assert [call.output for call in found.tool_calls] == ["0", "1"]


def test_a_flag_that_only_the_raw_request_has_is_a_failure():
    block = {"type": "tool_result", "tool_use_id": "c1", "content": "No", "is_error": True}
    second = {
        "openinference.span.kind": "LLM",
        "llm.input_messages.0.message.role": "tool",
        "llm.input_messages.0.message.tool_call_id": "c1",
        "llm.input_messages.0.message.content": "No",
        "input.value": json.dumps({"messages": [{"role": "user", "content": [block]}]}),
    }
    first = span(2, 1, (0, 1), chat(["Go"], calls=[ask("wipe", "c1")]))
    assert views(first, span(3, 1, (2, 3), second)).tool_calls[0].failed


def test_a_templates_text_is_no_message_and_the_agents_answer_is_the_reply():
    run = {
        "openinference.span.kind": "AGENT",
        "input.value": json.dumps({"task": "Add them"}),
        "output.value": "It is 5.",
    }
    found = views(
        span(1, attributes=run, scope="openinference.instrumentation.smolagents"),
        span(2, 1, (1, 2), chat(["New task:\nAdd them"], "final_answer(2 + 3)")),
    )
    assert said(found) == [("user", "Add them"), ("assistant", "It is 5.")]
    assert (found.final_reply, found.model_calls[0].text) == ("It is 5.", "final_answer(2 + 3)")


def test_context_that_the_program_put_in_is_no_message():
    found = views(span(1, attributes=chat(["<session_context>x</session_context>\nHi"], "Hello")))
    assert found.messages[0].text == "Hi"


@pytest.mark.parametrize(
    ("request_status", "status", "outcome"),
    [(None, "error", "failed"), ("error", "ok", "success"), ("error", None, None)],
)
def test_the_outcome_under_an_http_span_is_the_chains(request_status, status, outcome):
    http = span(1, attributes=HTTP, status=request_status)
    assert views(http, span(2, 1, (1, 2), CHAIN, status=status)).outcome == outcome


@pytest.mark.parametrize("attributes", [HTTP, chat()])
def test_the_service_names_an_agent_whose_root_is_a_request(attributes):
    root = span(1, attributes=attributes, resource={"service.name": "desk"})
    assert session(root, span(2, 1, (1, 2), chat())).agent_id == "desk"


@pytest.mark.parametrize(
    "attached",
    [
        {"plan": "gold"},
        {"metadata": '{"plan": "gold"}'},
        {"langfuse.trace.metadata.plan": '"gold"'},
        {"ai.telemetry.metadata.plan": "gold"},
        {"ai.settings.context.plan": "gold"},
        {"langsmith.metadata.plan": "gold", "langsmith.metadata.ls_integration": "langgraph"},
    ],
)
def test_the_senders_attributes_are_found_under_an_http_span(attached):
    whole = session(span(1, attributes=HTTP), span(2, 1, (1, 2), CHAIN | attached))
    assert whole.attributes == {"plan": "gold"}


def test_a_sub_agents_attributes_are_not_the_sessions():
    lead = span(1, attributes=agent("a"), resource={"team": "x", "host.name": "h"})
    assert session(lead, span(2, 1, (1, 2), agent("b") | {"k": 1})).attributes == {"team": "x"}


@pytest.mark.parametrize(
    "key", ["conversation.id", "langsmith.metadata.thread_id", "ai.settings.context.sessionId"]
)
def test_more_names_for_a_session(key):
    assert session(span(1, attributes=chat() | {key: "talk"})).session_id == "talk"


def test_active_time_is_that_of_the_turns_spans_even_without_content():
    found = views(
        span(1, None, (0, 2000), agent("a")),
        span(2, 1, (500, 900), chat(tokens=1)),
        span(3, None, (60_000, 63_000), agent("a"), trace=2),
        span(4, 3, (61_000, 61_500), chat(tokens=1), trace=2),
    )
    assert (found.active_ms, found.duration_ms) == (5000, 63_000)


def test_active_time_is_unknown_where_nothing_tells_a_turn_from_a_tools_run():
    calls = (span(n, None, (n * 1000, n * 1000 + 5), chat(tokens=1), trace=n) for n in (1, 2))
    assert views(*calls).active_ms is None


def test_the_users_message_comes_before_a_tool_that_opens_a_later_turn_of_one_trace():
    found = views(
        span(1, None, (0, 3000)),
        span(2, 1, (0, 1000), agent("a")),
        span(3, 2, (100, 900), chat(["Refund it"], "Shall I?")),
        span(4, 1, (2000, 3000), agent("a")),
        span(5, 4, (2100, 2200), tool("refund")),
        span(6, 4, (2300, 2900), chat(["Refund it", "Shall I?", "yes"], "Done")),
    )
    assert [step.kind for step in found.steps] == ["user", "model", "user", "tool", "model"]


def test_a_message_in_the_middle_of_an_agents_span_stays_after_the_earlier_tools():
    found = views(
        span(1, None, (0, 3000), agent("a")),
        span(2, 1, (100, 900), chat(["Refund it"], "Shall I?")),
        span(3, 1, (1000, 1100), tool("refund")),
        span(4, 1, (2300, 2900), chat(["Refund it", "Shall I?", "yes"], "Done")),
    )
    assert [step.kind for step in found.steps] == ["user", "model", "tool", "user", "model"]


def turn(number, start, history, reply):
    return [
        span(1, None, (start, start + 100), agent("a"), trace=number),
        span(2, 1, (start + 10, start + 90), chat(history, reply), trace=number),
    ]


@pytest.mark.parametrize("starts", [(0, 1000, 2000), (9000, 1000, 9500), (2000, 1000, 0)])
@pytest.mark.parametrize("words", ["ABCDEF", "GkGkGk"])
def test_a_turn_whose_history_holds_anothers_reply_comes_after_it(starts, words):
    spans = [
        s for n in range(3) for s in turn(n + 1, starts[n], words[: 2 * n + 1], words[2 * n + 1])
    ]
    found = views(*spans)
    assert ("".join(text for _, text in said(found)), found.active_ms) == (words, 300)


def test_a_turn_that_is_still_open_has_no_end_and_no_outcome():
    node = CHAIN | {"metadata": '{"langgraph_node": "model"}'}
    whole = session(span(2, 1, (0, 9), node, status="ok"), span(3, 2, (1, 8), chat(["Hi"], "Hm")))
    assert "agent_end" not in [event.event_type for event in whole.events]


REMOTE, LOCAL = ["remote_parent"], ["local_parent"]
ASKING = chat(["Go"], calls=[ask("look", "c1")])


@pytest.mark.parametrize(
    ("spans", "ending"),
    [
        ([span(2, 1, attributes=agent("a"), traits=REMOTE)], "ended"),
        ([span(2, 1, attributes=agent("a"))], "probably_ended"),
        ([span(2, 1, attributes=CHAIN), span(3, 2, attributes=chat())], "probably_ended"),
        ([span(2, 1, attributes=chat(["Hi"], "Hello"), traits=LOCAL)], "probably_ended"),
        ([span(2, 1, attributes=ASKING)], "open"),
        ([span(2, 1, attributes=tool("look"))], "open"),
        ([span(2, 1, attributes=chat() | {"gen_ai.agent.name": "a"})], "open"),
        (
            [
                span(2, 1, attributes=ASKING, traits=LOCAL),
                span(4, 3, attributes=tool("look"), traits=REMOTE),
            ],
            "open",
        ),
    ],
)
def test_whether_a_trace_without_its_root_is_over(spans, ending):
    assert Trace(map(record_of, spans)).ending == ending


@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(conversation=conversations(), seed=st.integers(0, 99))
def test_a_session_that_is_assembled_as_it_grows_equals_one_assembled_at_once(conversation, seed):
    records, chance = list(map(record_of, spans_of(conversation, GenAi))), random.Random(seed)
    records.insert(chance.randrange(len(records)), records.pop(0))  # One span comes late.
    assembler, traces = Assembler(), {}
    for count, record in enumerate(records, 1):
        own = [each for each in records[:count] if each.trace_id == record.trace_id]
        traces[record.trace_id] = Trace(own)
        assert assembler.assemble(traces.values()).session() == session_of(records[:count])


def test_a_failed_tools_json_output_is_its_error_as_it_was_written():
    output = '{"error": "no such order"}'
    [call] = views(span(1, attributes=tool("look", result=output), status="error")).tool_calls
    assert call.error == output
