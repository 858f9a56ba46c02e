"""The reader of OpenTelemetry traces, in OTLP or as Jaeger exports them."""

from collections.abc import Iterable
from typing import Any

from sandbox.sessions.parse import BadSession
from sandbox.sessions.spans.exports import flat_spans, jaeger, otlp
from sandbox.sessions.spans.exports.gathering import SpanReader
from sandbox.sessions.spans.span import Span


class TraceReader(SpanReader):
    """Gathers the spans of both formats together, because a trace may lie in several files."""

    def recognises(self, value: Any) -> bool:
        return otlp.is_request(value) or jaeger.is_export(value) or flat_spans.is_span(value)

    def spans_in(self, value: Any) -> Iterable[Span | BadSession]:
        if otlp.is_request(value):
            return otlp.spans_in(value)
        if jaeger.is_export(value):
            return jaeger.spans_in(value)
        if flat_spans.is_span(value):
            return flat_spans.spans_in(value)
        if isinstance(value, dict) and value.keys() <= {"resourceMetrics"}:
            return ()  # This is an empty request, or metrics that a Collector wrote too.
        raise BadSession("not a trace: it has neither resourceSpans nor Jaeger's spans")
