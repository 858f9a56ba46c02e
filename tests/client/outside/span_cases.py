"""What the fixture gathers. With SET_PROVIDER, the program has set its own tracer provider."""

import os
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from importlib.util import find_spec

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF
from scripted_agent import run_traced, span

from evalfleet.v1.evals_pb2 import Eval

logs = import_module("opentelemetry." + ("logs" if find_spec("opentelemetry.logs") else "_logs"))
RULES = "refund_rules.toml"
REPLY = "EvalResult(assertions={'reply': session.final_reply == 'Hello'})"
SAYS_HELLO = Eval(key="reply", version="1", result="RESULT_KIND_ASSERTION", code=REPLY)
tracer = trace.get_tracer("agent")
exported = InMemorySpanExporter()
if os.environ.get("SET_PROVIDER"):
    trace.set_tracer_provider(TracerProvider())
    trace.get_tracer_provider().add_span_processor(SimpleSpanProcessor(exported))


def fails(pattern):
    return pytest.raises(pytest.fail.Exception, match=pattern)


@pytest.fixture
def refunded_hastily():
    run_traced(tracer, asks=False, conversation="hasty")


@pytest.fixture
def within_a_span():
    with tracer.start_as_current_span("test"):
        yield


# This stands first, so that it may find no provider set.
def test_what_a_fixture_named_before_it_did_is_seen(refunded_hastily, evals):
    run_traced(tracer, asks=True, conversation="careful")
    with fails("refund_rules on hasty did not pass"):
        evals.check(RULES)


def test_a_span_around_the_whole_test_need_not_have_ended(within_a_span, evals):
    run_traced(tracer, asks=True)
    assert evals.check(RULES)[0].passed


@pytest.mark.parametrize("key", ["thread.id", "mcp.session.id", "session.id"])
def test_an_id_in_another_trace_does_not_split_the_conversation(evals, key):
    tracer.start_span("connect", attributes={key: "7"}).end()
    run_traced(tracer, asks=True)
    assert [run.session_id for run in evals.check(RULES)] == ["test"]


def test_traces_that_name_no_conversation_are_turns_of_one(evals):
    run_traced(tracer, asks=True)
    [run] = evals.check(RULES)
    assert run.passed


def test_no_span_is_not_passed_whatever_earlier_tests_emitted(evals):
    with fails("emitted no span"):
        evals.check(RULES)


def test_the_programs_own_exporter_gets_its_spans_as_before(evals):
    exported.clear()
    run_traced(tracer, asks=True)
    assert len(exported.get_finished_spans()) == (8 if os.environ.get("SET_PROVIDER") else 0)


def test_a_provider_that_is_not_the_global_one_is_seen_in_any_thread(evals):
    with ThreadPoolExecutor(1) as thread:
        thread.submit(run_traced, TracerProvider().get_tracer("agent"), asks=False).result()
    with fails("not_agreed"):
        evals.check(RULES)


def test_named_conversations_stay_apart_under_one_outer_span(evals):
    with tracer.start_as_current_span("batch"):
        run_traced(tracer, asks=True, conversation="careful")
        run_traced(tracer, asks=False, conversation="hasty")
    verdicts = {run.session_id: run.passed for run in evals.score(RULES)}
    assert verdicts == {"careful": True, "hasty": False}
    with fails("refund_rules on hasty did not pass"):
        evals.check(RULES)


def test_clear_begins_another_conversation(evals):
    run_traced(tracer, asks=False)
    evals.clear()
    run_traced(tracer, asks=True)
    assert evals.check(RULES)[0].passed


def test_spans_of_no_agent_are_not_passed(evals):
    tracer.start_span("SELECT").end()
    with fails("Nothing was scored"):
        evals.check(RULES)


def test_a_span_that_is_still_open_is_not_passed(evals):
    run_traced(tracer, asks=True)
    with span(tracer, "execute_tool", {}), fails("have not ended: execute_tool"):
        evals.check(RULES)


def test_a_span_that_a_sampler_dropped_is_not_passed(evals):
    run_traced(tracer, asks=True)
    run_traced(TracerProvider(sampler=ALWAYS_OFF).get_tracer("agent"), asks=False)
    with fails("A sampler dropped"):
        evals.check(RULES)


def test_spans_without_content_are_not_passed(evals):
    with span(tracer, "chat", {}):
        pass
    with fails("unseen is not passed"):
        evals.check(SAYS_HELLO)


def test_content_in_log_records_is_seen(evals):
    bodies = {
        "gen_ai.user.message": {"content": "Hi"},
        "gen_ai.choice": {"index": 0, "finish_reason": "stop", "message": {"content": "Hello"}},
    }
    with span(tracer, "chat", {}):
        for name, body in bodies.items():
            logs.get_logger("agent").emit(logs.LogRecord(event_name=name, body=body))
    assert evals.check(SAYS_HELLO)[0].passed
