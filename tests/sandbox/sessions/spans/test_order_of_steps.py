"""Steps stand in the order of the conversation, although their spans overlap."""

from dataclasses import replace

import pytest

from tests.support.span_reading import agent, ask, chat, tool, usage, views
from tests.support.trace_writers import span

AGENT = span(1, None, (0, 500), agent("shop"))
WORDLESS = {"gen_ai.operation.name": "chat"}


def kinds(found):
    return " ".join(step.kind for step in found.steps)


@pytest.mark.parametrize("tool_ends", [95, 120])
@pytest.mark.parametrize("asking", [chat(["Hi"], "Wait", [ask("look", "c1")]), WORDLESS, usage(1)])
def test_a_tool_that_starts_while_the_reply_streams_comes_after_it(asking, tool_ends):
    found = views(
        AGENT,
        span(2, 1, (10, 100), asking),
        span(3, 1, (90, tool_ends), tool("look", "c1")),
        span(4, 1, (130, 200), WORDLESS),
    )
    assert kinds(found).endswith("model tool model")
    assert [call.duration_ms for call in found.model_calls] == [90, 70]


def test_a_call_without_a_span_keeps_its_place_beside_one_that_starts_early():
    asking = chat(["Hi"], None, [ask("unknown", "c1"), ask("look", "c2")])
    found = views(AGENT, span(2, 1, (10, 100), asking), span(3, 1, (90, 95), tool("look", "c2")))
    assert kinds(found) == "user model tool tool"
    assert [call.name for call in found.tool_calls] == ["unknown", "look"]


def test_a_model_call_beside_the_one_that_asked_keeps_its_time():
    found = views(
        AGENT,
        span(2, 1, (10, 100), WORDLESS | usage(1)),
        span(3, 1, (20, 300), WORDLESS | usage(2)),
        span(4, 1, (110, 120), tool("look")),
    )
    assert [step.offset_ms for step in found.steps] == [100, 110, 300]


@pytest.mark.parametrize(
    ("attributes", "scope"),
    [(WORDLESS, "opentelemetry.instrumentation.google_genai"), (usage(1), None)],
)
def test_a_span_of_several_requests_gives_its_reply_after_its_tools(attributes, scope):
    around = span(2, None, (10, 100), attributes, scope=scope)
    assert kinds(views(around, span(3, 2, (50, 60), tool("look")))) == "tool model"


def test_a_start_that_was_cut_to_the_millisecond_follows_the_reply_before_it():
    first = span(2, 1, (10, 100), chat(["Hi"], "Shall I?"))
    second = span(3, 1, (100, 200), chat(["Hi", "Shall I?", "Yes"], "Done"))
    found = views(AGENT, replace(first, end=first.end + 400_000), second)
    assert [step.text for step in found.steps] == ["Hi", "Shall I?", "Yes", "Done"]


def test_a_reply_without_a_start_comes_before_a_tool_that_it_cannot_have_read():
    replies = [span(n, 1, (None, end), WORDLESS | usage(n)) for n, end in ((2, 100), (4, 200))]
    assert kinds(views(AGENT, *replies, span(3, 1, (90, 120), tool("look")))) == "model tool model"
