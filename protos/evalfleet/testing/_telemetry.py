"""Gathers the spans and log records that this process emits while a test runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch

from opentelemetry import trace
from opentelemetry.sdk.trace import ReadableSpan, SpanLimits, Tracer, TracerProvider

from evalfleet.testing._otlp import request_of

# OpenTelemetry 1.46 renamed its modules for logs, and warns at the old names.
_LOGS = "logs" if find_spec("opentelemetry.sdk.logs") else "_logs"
_logs = import_module(f"opentelemetry.{_LOGS}")
_sdk_logs = import_module(f"opentelemetry.sdk.{_LOGS}")
if not hasattr(_sdk_logs, "ReadWriteLogRecord"):
    raise ImportError("opentelemetry-sdk is older than 1.39")

_SPAN_ATTRIBUTES = 100_000  # The default of 128 loses the messages of a long conversation.
_OPEN_SPANS_NAMED = 5


class _LogProcessor(_sdk_logs.LogRecordProcessor):  # type: ignore[misc, name-defined]
    """Keeps log records while a test gathers them."""

    kept: list[Any] | None = None

    def on_emit(self, log_record: Any) -> None:
        if self.kept is not None:
            self.kept.append(log_record)

    def shutdown(self, timeout_millis: float = 0) -> None:
        """Do nothing, since it holds nothing between tests."""

    def force_flush(self, timeout_millis: int = 0) -> bool:
        return True


@cache
def _listen_to_logs() -> None:
    """Add one processor to the global logger provider, which is set first if there is none."""
    if type(_logs.get_logger_provider()).__name__ == "ProxyLoggerProvider":
        _logs.set_logger_provider(_sdk_logs.LoggerProvider())
    if add := getattr(_logs.get_logger_provider(), "add_log_record_processor", None):
        add(_LogProcessor())


def _provide_tracers() -> None:
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        limits = SpanLimits(max_span_attributes=_SPAN_ATTRIBUTES)
        trace.set_tracer_provider(TracerProvider(span_limits=limits))


def _providing_first(method: str) -> Any:
    """Patch the tracer that stands in while there is no provider, which would drop its spans."""
    start = getattr(trace.ProxyTracer, method)

    def provide_and_start(*arguments: Any, **options: Any) -> Any:
        _provide_tracers()
        return start(*arguments, **options)

    return patch.object(trace.ProxyTracer, method, provide_and_start)


class Telemetry:
    """Holds the spans of every tracer provider, and the records of the global logger provider."""

    def __init__(self) -> None:
        self._spans: list[ReadableSpan] = []
        self._records: list[Any] = []
        self._dropped: list[str] = []
        self._outer: list[ReadableSpan] = []

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Gather within the block. Until a span starts, other fixtures may set global providers.

        The SDK's tracer is wrapped, because a processor would see only one provider, and would not
        learn of the spans that a sampler drops.
        """
        start_span = Tracer.start_span

        def start_and_keep(tracer: Tracer, name: str, *arguments: Any, **options: Any) -> Any:
            _listen_to_logs()
            span = start_span(tracer, name, *arguments, **options)
            if isinstance(span, ReadableSpan):
                self._spans.append(span)
            else:
                self._dropped.append(name)
            return span

        with (
            patch.object(Tracer, "start_span", start_and_keep),
            patch.object(_LogProcessor, "kept", self._records),
            _providing_first("start_span"),
            _providing_first("start_as_current_span"),
        ):
            yield

    def begin_test(self) -> None:
        """Set the global providers that are missing. A span that is open now surrounds the test."""
        _provide_tracers()
        _listen_to_logs()
        self._outer = [span for span in self._spans if span.end_time is None]

    def clear(self) -> None:
        """Forget everything so far."""
        self._spans.clear()
        self._records.clear()
        self._dropped.clear()

    def gap(self) -> str | None:
        """Say why what was gathered cannot be all that the agent did, if so."""
        if self._dropped:
            return (
                f"A sampler dropped the span {self._dropped[0]!r}, so a step may be missing."
                " Sample every span in tests, as with OTEL_TRACES_SAMPLER=always_on."
            )
        spans = self._own_spans()
        if not (spans or self._records):
            return (
                "The test emitted no span, so there is nothing to score. Switch on the agent's"
                " instrumentation, see that OTEL_SDK_DISABLED is not set, or give `messages=`."
            )
        if still_open := [span.name for span in spans if span.end_time is None]:
            return (
                f"These spans have not ended: {', '.join(still_open[:_OPEN_SPANS_NAMED])}."
                " Let the agent finish, and read any stream to its end, before you score it."
            )
        return None

    def requests(self) -> dict[str, Any]:
        """Return everything so far as OTLP in JSON."""
        return request_of(self._own_spans(), list(self._records))

    def _own_spans(self) -> list[ReadableSpan]:
        return [s for s in self._spans if s.end_time is not None or s not in self._outer]
