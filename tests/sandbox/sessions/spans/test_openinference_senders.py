"""What OpenInference's instrumentors of single frameworks do in ways of their own."""

import json

import pytest

from tests.support.span_reading import said, views
from tests.support.trace_writers import span

ASKS = "llm.output_messages.0.message.tool_calls.0.tool_call."


def of(framework, kind, number, parent, times, fields, **more):
    fields = {"openinference.span.kind": kind} | fields
    scope = f"openinference.instrumentation.{framework}"
    return span(number, parent, times, fields, scope=scope, **more)


def model(text, tool=None, arguments=None):
    fields = {
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.content": text,
        "llm.output_messages.0.message.role": "assistant",
    }
    if not tool:
        return fields | {"llm.output_messages.0.message.content": "Done."}
    return fields | {
        ASKS + "id": "c1",
        ASKS + "function.name": tool,
        ASKS + "function.arguments": arguments,
    }


def test_empty_arguments_that_only_the_raw_response_has_are_kept():
    item = {"type": "function_call", "call_id": "c1", "name": "transfer", "arguments": "{}"}
    raw = {"output.value": json.dumps({"object": "response", "output": [item]})}
    found = views(of("openai_agents", "LLM", 1, None, (0, 9), model("Hi", "transfer") | raw))
    assert [call.arguments for call in found.tool_calls] == [{}]


def smolagents_asking(*between):
    run = {"input.value": '{"task": "Hi"}', "output.value": "Done.", "smolagents.max_steps": 20}
    return [
        of("smolagents", "AGENT", 1, None, (0, 99), run, name="support.run"),
        of("smolagents", "LLM", 2, 1, (1, 9), model("New task:\nHi", "billing", '{"task": "Pay"}')),
        *between,
        of("smolagents", "LLM", 9, 1, (80, 89), model("New task:\nHi")),
    ]


@pytest.mark.parametrize(("status", "output"), [("ok", "Paid."), ("error", None)])
def test_the_run_of_a_managed_agent_answers_the_call_that_asked_for_it(status, output):
    run = {"input.value": '{"task": "Pay"}', "output.value": output, "smolagents.max_steps": 20}
    managed = of("smolagents", "AGENT", 3, 1, (10, 50), run, name="billing.run", status=status)
    [call] = views(*smolagents_asking(managed)).tool_calls
    assert (call.output, call.failed, call.unrecorded) == (output, status == "error", ())


def test_a_call_that_smolagents_answered_without_a_span_did_not_simply_succeed():
    [call] = views(*smolagents_asking()).tool_calls
    assert call.unrecorded == ("failed", "output")


def test_crewais_template_is_not_the_users_message():
    text = "\nCurrent Task: Find A1\n\nThis is the expected criteria for your final answer: Short."
    found = views(of("openai", "LLM", 1, None, (0, 9), model(text)))
    assert said(found) == [("user", "Find A1"), ("assistant", "Done.")]


def test_the_claude_agent_sdks_counts_are_too_low_to_be_a_total():
    fields = {"input.value": "Hi", "output.value": "A long reply."}
    counts = {"llm.token_count.prompt": 900, "llm.token_count.completion": 1}
    found = views(of("claude_agent_sdk", "AGENT", 1, None, (0, 9), fields | counts))
    assert (found.final_reply, found.input_tokens, found.output_tokens) == (
        "A long reply.",
        None,
        None,
    )


@pytest.mark.parametrize(
    ("printed", "arguments"),
    [("{'order': 'A1', 'all': True}", {"order": "A1", "all": True}), ("{'day': date(1, 2)}", None)],
)
def test_arguments_that_python_printed_are_read_or_else_unrecorded(printed, arguments):
    fields = {"tool.name": "look_up", "input.value": printed, "output.value": "ok"}
    [call] = views(of("langchain", "TOOL", 1, None, (0, 9), fields)).tool_calls
    assert (call.arguments, "arguments" in call.unrecorded) == (arguments, arguments is None)
