"""The reader of OpenTelemetry traces, in OTLP or as Jaeger exports them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sandbox.sessions.model import Session
from sandbox.sessions.parse import BadSession
from sandbox.sessions.spans.exports import flat_spans, jaeger, otlp
from sandbox.sessions.spans.exports.gathering import SpanReader


class TraceReader(SpanReader):
    """Gathers the spans of both formats together, because a trace may lie in several files."""

    def recognises(self, value: Any) -> bool:
        return otlp.is_request(value) or jaeger.is_export(value) or flat_spans.is_span(value)

    def add(self, value: Any, path: Path) -> Iterable[Session]:
        if otlp.is_request(value):
            self.keep(otlp.spans_in(value), path)
        elif jaeger.is_export(value):
            self.keep(jaeger.spans_in(value), path)
        elif flat_spans.is_span(value):
            self.keep(flat_spans.spans_in(value), path)
        elif not _is_other_signal(value):
            raise BadSession("not a trace: it has neither resourceSpans nor Jaeger's spans")
        return ()


def _is_other_signal(value: Any) -> bool:
    """Tell whether this is an empty request, or metrics that a Collector wrote too."""
    return isinstance(value, dict) and value.keys() <= {"resourceMetrics"}
