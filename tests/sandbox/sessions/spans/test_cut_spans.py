"""Spans that their sender cut short give unknowns, and never an earlier call's facts."""

import json

import pytest

from sandbox.sessions.files.reading import Readers, read_sessions
from sandbox.sessions.spans.records.record import LOST_ATTRIBUTES
from sandbox.sessions.views.views import Views
from tests.sandbox.sessions.spans.test_spans import chat, said, views
from tests.support.trace_writers import flattened, jaeger_export, otlp_bytes, otlp_request, span

FIRST = span(2, 1, (0, 1), chat(["Hi"], "One moment.", tokens=10))


@pytest.mark.parametrize("write", [otlp_bytes, otlp_request, jaeger_export])
def test_a_call_that_lost_its_reply_and_counts_makes_both_unknown(tmp_path, write):
    written = write([FIRST, span(3, 1, (2, 3), chat(), lost_attributes=True)])
    path, readers = tmp_path / "trace", Readers()
    path.write_bytes(written if isinstance(written, bytes) else json.dumps(written).encode())
    [found] = map(Views, read_sessions([path], readers))
    assert (found.final_reply, found.input_tokens, found.output_tokens) == (None, None, None)
    assert [call.input_tokens for call in found.model_calls] == [10, None]
    assert readers.notes() == [LOST_ATTRIBUTES]


def test_what_a_cut_span_still_has_counts():
    found = views(FIRST, span(3, 1, (2, 3), chat([], "Done", tokens=5), lost_attributes=True))
    assert (found.final_reply, found.input_tokens) == ("Done", 15)


def test_a_reply_that_was_cut_to_a_length_is_not_replaced_by_the_one_before():
    cut = chat(tokens=5) | {"gen_ai.output.messages": '[{"role": "assistant", "content": "Do'}
    found = views(FIRST, span(3, 1, (2, 3), cut))
    assert (found.final_reply, found.input_tokens) == (None, 15)


def test_the_raw_history_stands_in_for_a_list_that_lost_messages():
    history = [{"role": "user", "content": text} for text in ("Hi", "Refund A1")]
    attributes = {"openinference.span.kind": "LLM", "input.value": json.dumps(history)}
    attributes |= flattened("llm.input_messages", [{"message": history[0]}])
    found = views(span(1, attributes=attributes, lost_attributes=True))
    assert said(found) == [("user", "Hi"), ("user", "Refund A1")]
