"""Taking content, flags or spans out of a session changes no result to anything but a skip."""

import json
import os
from dataclasses import replace

import pytest
from hypothesis import Phase, given, settings

from authoring.recipes.catalog import RECIPES, new_eval
from sandbox.evals.files import read_eval_files
from sandbox.runs.batch import run_each
from sandbox.sessions.files.reading import read_sessions
from tests.support import log_writers
from tests.support.common import ROOT
from tests.support.conversations import conversations
from tests.support.trace_writers import GenAi, OpenInference, otlp_request, spans_of

REFUND = {"tool": "refund"}
PRICES = {"input_price": 3, "output_price": 15, "cached_price": 1}
EVERYWHERE = {"where": "replies,final_reply,user_messages,tool_arguments,tool_outputs"}
CHECKS = [
    *[(name, REFUND) for name in ("forbidden_tool", "required_tool", "allowed_tools")],
    *[(name, REFUND) for name in ("first_or_last_tool", "hand_offs", "tool_errors")],
    *[(name, {}) for name in ("call_budget", "distinct_tools", "most_used_tool", "repeated_calls")],
    *[(name, {}) for name in ("tool_error_rate", "unanswered_calls", "errors", "outcome")],
    *[(name, {}) for name in ("has_summary", "reaches_its_end", "user_messages", "tokens")],
    *[(name, {}) for name in ("model_calls", "slow_tools", "latency_percentile", "duration")],
    *[(name, {}) for name in ("reply_not_empty", "cut_off_replies", "valid_json", "secrets")],
    *[(name, {}) for name in ("expected_tools", "expected_answer", "reply_length")],
    ("tool_order", {"first": "get_order", "then": "refund"}),
    ("loops", {"limit": 1}),
    ("argument_bounds", REFUND | {"argument": "n", "limit": 1}),
    ("argument_pattern", REFUND | {"argument": "order", "pattern": "A1"}),
    ("argument_schema", REFUND | {"schema": {"required": ["order"]}}),
    ("tool_success_rate", {"minimum": 0.6}),
    ("failures_in_a_row", {}),
    ("errors_of_a_kind", {"text": "refund,none,42".split(",")}),
    ("events_of_a_type", {"event_type": "tool_use"}),
    ("tokens", {"limit": 4500}),
    ("cost", PRICES),
    ("model_used", {"model": "small-model", "forbidden": True}),
    ("phrase", {"text": "refund", "limit": 0}),
    ("phrase", {"text": "yes", "where": "user_messages"}),
    ("phrase", {"text": "o", "where": "last_tool_output", "minimum": 1}),
    ("regex", {"pattern": r"\d", "where": "tool_outputs", "count": "share"}),
    ("personal_data", EVERYWHERE),
]
LEAK = b"Yes, ann@example.com has AKIA" + b"TEST" * 4
EXPECTED = {"expected_tools": ["get_order", "refund"], "expected_answer": "42"}

few_conversations = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 2)), phases=[Phase.generate]
)
WITH_TOOLS = conversations().filter(lambda each: len(each.tools) > 1)


@pytest.fixture(scope="module")
def check(forking_jails, tmp_path_factory):
    """Assert that each result on each partial file is the whole file's, or else a skip."""
    evals = [
        new_eval(name, values, f"{name}_{n}").fields for n, (name, values) in enumerate(CHECKS)
    ]
    evals += [file.fields for file in read_eval_files([ROOT / "examples/evals"])]
    programs = [forking_jails.program(**fields) for fields in evals]
    path = tmp_path_factory.mktemp("partial") / "session.json"

    def session_in(content):
        path.write_bytes(content.replace(b"Yes", LEAK))
        [session] = read_sessions([path])
        return replace(session, attributes=EXPECTED)

    async def results_of(sessions):
        return [
            {run.eval_key: run.results[0].number if run.results else run.status for run in runs}
            async for runs in run_each(forking_jails.runner, programs, sessions)
        ]

    def compare(whole, partial):
        sessions = list(map(session_in, [whole, *partial.values()]))
        truth, *results = forking_jails.wait(results_of(sessions))
        assert "failed" not in truth.values()
        assert sum(value != "skipped" for value in truth.values()) > len(evals) * 0.7
        changes = [
            f"{name}: {key} went from {truth[key]} to {value}"
            for name, result in zip(partial, results, strict=True)
            for key, value in result.items()
            if value not in ("skipped", truth[key])
        ]
        assert not changes, "\n".join(changes)

    return compare


def test_every_recipe_is_checked():
    # The number of events is a fact about the record itself, and so changes with it.
    assert {name for name, _ in CHECKS} == set(RECIPES) - {"event_count"}


def without_attributes(*starts):
    def remove(span):
        kept = {key: value for key, value in span.attributes.items() if not key.startswith(starts)}
        return replace(span, attributes=kept)

    return remove


def without_spans(*kinds):
    def remove(span):
        keys = "gen_ai.operation.name", "openinference.span.kind"
        return None if any(span.attributes.get(key) in kinds for key in keys) else span

    return remove


NO_INPUTS = without_attributes("gen_ai.input", "llm.input", "input.", "gen_ai.tool.call.arg")
NO_OUTPUTS = without_attributes("gen_ai.output", "llm.output", "output.", "gen_ai.tool.call.res")
NO_NUMBERS = without_attributes("gen_ai.usage", "llm.token", "gen_ai.response.fin", "llm.finish")
NO_TOOLS = without_spans("execute_tool", "TOOL")
NO_MODELS = without_spans("chat", "LLM")
NO_AGENT = without_spans("invoke_agent", "AGENT")
SENDERS = {
    "content off": [NO_INPUTS, NO_OUTPUTS],
    "inputs hidden": [NO_INPUTS],
    "outputs hidden": [NO_OUTPUTS],
    "no usage or stop reason": [NO_NUMBERS],
    "tools not instrumented": [NO_TOOLS],
    "models not instrumented": [NO_MODELS],
    "the model's client alone": [NO_TOOLS, NO_AGENT],
    "the model's client alone, content off": [NO_TOOLS, NO_AGENT, NO_INPUTS, NO_OUTPUTS],
    "nothing but the models' names": [NO_TOOLS, NO_INPUTS, NO_OUTPUTS, NO_NUMBERS],
}


def trace(conversation, convention, removals=()):
    # A model's client cannot see a turn before its first request, so here turns begin with that.
    turns = [replace(turn, at=turn.replies[0].started) for turn in conversation.turns]
    conversation = replace(conversation, turns=turns)
    named = {"session.id": conversation.session_id}
    spans = [
        replace(s, attributes=s.attributes | named) for s in spans_of(conversation, convention)
    ]
    for remove in removals:
        spans = list(filter(None, map(remove, spans)))
    return json.dumps(otlp_request(spans)).encode()


@pytest.mark.parametrize("convention", [GenAi, OpenInference])
@few_conversations
@given(WITH_TOOLS)
def test_a_trace_that_lacks_content_or_spans(check, convention, conversation):
    partial = {name: trace(conversation, convention, each) for name, each in SENDERS.items()}
    check(trace(conversation, convention), partial)


@few_conversations
@given(WITH_TOOLS)
def test_a_chat_log_that_lacks_times_tokens_or_flags(check, conversation):
    partial = {
        "OpenAI chat": log_writers.write_openai_chat(conversation),
        "Responses": log_writers.write_openai_responses(conversation),
        "Anthropic": log_writers.write_anthropic_chat(conversation),
    }
    check(trace(conversation, GenAi), partial)


def without_events(document, view, *types):
    events = [each for each in document["events"] if each["event_type"] not in types]
    return document | {"events": events, "unrecorded": [view]}


def without_keys(document, *keys, declared=(), of_calls=()):
    def reduced(each):
        payload = {key: value for key, value in each["payload"].items() if key not in keys}
        lacks = {"unrecorded": of_calls} if each["event_type"] == "tool_use" else {}
        return each | {"payload": payload | lacks}

    return document | {"events": list(map(reduced, document["events"])), "unrecorded": declared}


@few_conversations
@given(WITH_TOOLS)
def test_a_document_that_declares_what_it_lacks(check, tmp_path_factory, conversation):
    path = tmp_path_factory.mktemp("whole") / "trace.json"
    path.write_bytes(trace(conversation, GenAi))
    [session] = read_sessions([path])
    whole = without_keys(json.loads(session.to_json()), "source")
    partial = {
        "no tools": without_events(whole, "tool_calls", "tool_use", "tool_result"),
        "no words": without_keys(whole, "goal", "response", "content", declared=["messages"]),
        "no data": without_keys(whole, "input", "output", of_calls=["arguments", "output"]),
        "no flags": without_keys(whole, "error", of_calls=["failed"]),
    }
    files = {name: json.dumps(each).encode() for name, each in partial.items()}
    check(json.dumps(whole).encode(), files)
