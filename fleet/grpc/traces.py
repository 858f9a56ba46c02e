"""OpenTelemetry's services for traces, logs and metrics."""

from dataclasses import dataclass
from functools import partial

from google.protobuf.message import Message
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import (
    ExportMetricsServiceResponse,
)

from fleet.core.access import Caller
from fleet.core.errors import Exhausted, Unavailable
from fleet.ingest.traces.spans import Spans
from sandbox.sessions.spans.exports.otlp_protobuf import Signal, request_in


@dataclass
class TraceServicer:
    """Translates the one call of OTLP's service for traces, or of that for logs."""

    spans: Spans
    signal: Signal

    async def Export(self, who: Caller, request: bytes) -> Message:
        try:
            rejected = await self.spans.add(who, partial(request_in, request, self.signal))
        except Exhausted as error:  # UNAVAILABLE is the code that every exporter retries.
            raise Unavailable(error.reason, str(error), retry_after=error.retry_after) from None
        return rejected.response(self.signal)


class MetricsServicer:
    """Answers with success and keeps nothing, so that exporters do not log errors."""

    async def Export(self, who: Caller, _: bytes) -> Message:
        who.require("events:write")
        return ExportMetricsServiceResponse()
