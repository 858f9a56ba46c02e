"""Values are counted before they are decoded: never too few, and prose as one."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.crowded import attribute, collectors_batch, field, request_of, span
from sandbox.limits import REQUEST_PARTS, REQUEST_VALUES
from sandbox.sessions import value_limit
from sandbox.sessions.payloads import decoded
from sandbox.sessions.spans.exports.otlp import check_request
from sandbox.sessions.spans.exports.otlp_protobuf import check_file
from sandbox.sessions.value_limit import TooManyParts, check_json

TEXTS = st.text('a ,"\\\n[{é😀', max_size=8)
VALUES = st.recursive(
    st.integers(0, 9) | TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner) | st.lists(inner).map(json.dumps),
    max_leaves=30,
)
MANY = json.dumps([0] * 200)


def values_within(value):
    value = decoded(value)
    children = list(value.values()) if isinstance(value, dict) else value
    return sum(1 + values_within(each) for each in children) if isinstance(children, list) else 0


@given(VALUES, st.integers(1, 40), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_no_value_is_missed_wherever_the_pieces_end(value, piece, encoding):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(TooManyParts):
        patch.setattr(value_limit, "_PIECE", piece)
        check_json(json.dumps([value]).encode(encoding), values_within([value]) - 1)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([" \n" + MANY]),
        json.dumps([json.dumps(MANY)]),
        json.dumps([MANY]).replace(",", "\\u002c").replace('"[', '"\\u005b'),
        '{"cut off\n' + MANY,
    ],
    ids=["after blanks", "quoted twice", "escaped", "after a damaged line"],
)
def test_values_are_counted_however_they_are_wrapped(text):
    with pytest.raises(TooManyParts, match="limit of 100 values"):
        check_json(text.encode(), 100)


def test_lines_are_counted_after_a_first_line_in_another_encoding():
    with pytest.raises(TooManyParts, match="limit of 100 values"):
        check_json("{}\n".encode("utf-16") + MANY.encode(), 100)


def test_prose_is_one_value_whatever_its_commas():
    table = 'id,"name",[1,2]\n' * 100_000
    check_json(json.dumps({"output": table}).encode(), 100)
    check_file(request_of(span(0, attribute("output", table.encode()))), 100, 100)


def test_a_collectors_largest_batch_is_within_the_limits():
    check_json(collectors_batch(as_json=True), REQUEST_VALUES)
    check_file(collectors_batch(as_json=False), REQUEST_VALUES, REQUEST_PARTS)
    resource = {"attributes": [{"key": "k8s.key", "value": {"stringValue": "v" * 60}}] * 100}
    scopes = [{"spans": [{}] * 8192}]
    check_request({"resourceSpans": [{"resource": resource, "scopeSpans": scopes}]})


@pytest.mark.parametrize(
    "data",
    [
        request_of(span(0, b"\x4a\x00" * 200)),
        request_of(span(0, b"\xca\x00\x80\x00" * 200)),
        request_of(span(0, field(9, field(2, field(5, b"\x0a\x00" * 200))))),
        request_of(span(0, attribute("history", MANY.encode()))),
        request_of(field(2, field(5, field(6, b"\x0a\x00" * 200)))),
        request_of(b"", b"\x0a\x00" * 200),
    ],
    ids=["attributes", "padded tags", "array", "JSON text", "a log's body", "resource"],
)
def test_protobuf_is_counted_at_every_depth(data):
    with pytest.raises(TooManyParts, match="limit of 100 values"):
        check_file(data, 100, 100)
