"""Jaeger's JSON."""

from pathlib import Path

from sandbox.sessions.spans.exports.traces import TraceReader
from sandbox.sessions.views.views import Views
from tests.support.trace_writers import jaeger_export, otlp_request, span

RAISED = {"name": "exception", "attributes": {"exception.message": "No stock"}}
SPANS = [
    span(1, None, (0, 9), {"gen_ai.agent.name": "shop"}, resource={"service.version": "3"}),
    span(2, 1, (1, 2), {"gen_ai.tool.name": "order"}, status="error", events=[RAISED]),
]


def read(value):
    reader = TraceReader()
    assert reader.recognises(value)
    reader.add(value, Path("trace.json"))
    (gathered,) = reader.gathered()
    return gathered


def test_an_export_and_a_bare_trace_give_what_otlp_gives():
    export = jaeger_export(SPANS)
    assert read(export) == read(export["data"][0]) == read(otlp_request(SPANS))
    assert Views(read(export).session).tool_calls[0].error == "No stock"


def test_the_error_tag_is_a_failure():
    export = jaeger_export(SPANS)
    export["data"][0]["spans"][0]["tags"].append({"key": "error", "type": "bool", "value": True})
    assert Views(read(export).session).outcome == "failed"


def test_a_link_to_another_trace_is_no_parent():
    export = jaeger_export(SPANS)
    link = {"refType": "FOLLOWS_FROM", "traceID": "abc", "spanID": "def"}
    export["data"][0]["spans"][0]["references"] = [link]
    assert read(export).finished


def test_a_span_that_is_only_named_as_a_tools_is_a_call():
    export = jaeger_export([SPANS[0], span(2, 1, (1, 2), {})])
    export["data"][0]["spans"][1]["operationName"] = "execute_tool order"
    assert [call.name for call in Views(read(export).session).tool_calls] == ["order"]
