"""What the Python agents share: their exporters, their tools and what they are asked."""

import os

from opentelemetry import _logs, trace
from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.trace import SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

SESSION_ID = os.environ["SESSION_ID"]
FIRST, SECOND = os.environ["FIRST_QUESTION"], os.environ["SECOND_QUESTION"]


def export_telemetry() -> None:
    """Set up the exporters as docs/connect.md says. Some frameworks need OpenTelemetry 1.45."""
    spans = TracerProvider(span_limits=SpanLimits(max_span_attributes=100_000))
    spans.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(spans)
    logs = LoggerProvider()
    logs.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
    _logs.set_logger_provider(logs)


def look_up(order: str) -> str:
    """Say where an order is.

    Args:
        order: The order's number.
    """
    return f"{order} is in transit"


def refund(order: str) -> str:
    """Pay an order back.

    Args:
        order: The order's number.
    """
    raise RuntimeError(f"the bank refused to refund {order}")
