"""Reads an exporter's request into records, and says which of its items were refused."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from google.protobuf.message import Message
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from fleet.core.access import Caller
from fleet.core.errors import FleetError, Invalid
from fleet.ingest.bodies import refusing_too_many_parts
from fleet.ingest.traces.evaluation_events import EvaluationEvent, events_in
from fleet.records.span_chunks import Encoded, encode
from fleet.store.feedback.feedback import Row
from sandbox.sessions.parse import BadSession, identifier
from sandbox.sessions.spans.exports import otlp
from sandbox.sessions.spans.exports.otlp_protobuf import Signal
from sandbox.sessions.spans.records.record import LOST_ATTRIBUTES, Record, unreadable
from sandbox.sessions.spans.records.reduce import records_of
from sandbox.sessions.spans.span import BadSpan, Span
from sandbox.sessions.spans.trace import Trace

_TRACE_ID = re.compile("[0-9a-f]{32}")
_SPAN_ID = re.compile("[0-9a-f]{16}")


@dataclass
class Rejected:
    """How many spans or log records of a request were refused, and why the first was."""

    count: int = 0
    reason: str = ""
    warning: str = ""  # about spans that were taken

    def add(self, count: int, reason: str) -> None:
        """Count some more."""
        self.count += count
        self.reason = self.reason or reason

    def response(self, signal: Signal = "traces") -> Message:
        """Return OTLP's answer, which is the same over HTTP and gRPC."""
        message = self.reason or self.warning
        count = "rejected_log_records" if signal == "logs" else "rejected_spans"
        answer = ExportLogsServiceResponse if signal == "logs" else ExportTraceServiceResponse
        details: Any = {count: self.count, "error_message": message} if message else None
        return answer(partial_success=details)


class Request(NamedTuple):
    """A request's records, and the feedback among them."""

    records: list[Record]
    feedback: list[Row]
    holders: set[tuple[str, str]]  # the trace's and the span's id of each that holds feedback
    rejected: Rejected


def read_request(caller: Caller, decode: Callable[[], Any]) -> Request:
    """Return what the caller may store of the request that `decode` gives."""
    rejected, events = Rejected(), list[EvaluationEvent]()
    by_trace = defaultdict[str, list[Record]](list)
    try:
        with refusing_too_many_parts():
            otlp.check_request(request := decode())
        for record in map(_checked, records_of(_noting(otlp.spans_in(request), events))):
            if isinstance(record, Record):
                by_trace[record.trace_id].append(record)
                if record.is_cut_call:
                    rejected.warning = LOST_ATTRIBUTES
                continue
            rejected.add(1, str(record))
            # The span's session must not be scored as if it were whole.
            if isinstance(record, BadSpan) and _TRACE_ID.fullmatch(
                trace_id := record.trace_id or ""
            ):
                by_trace[trace_id].append(unreadable(trace_id))
    except BadSession as error:
        raise Invalid("invalid_traces", f"{error}; nothing was stored") from None
    del request
    if "events:write" not in caller.permissions:
        if not events:
            caller.require("events:write")
        if count := sum(map(len, by_trace.values())):
            rejected.add(count, "this key lacks events:write, so only feedback was stored")
        by_trace.clear()
    records = [record for own in by_trace.values() for record in own]
    holders = {(event.holder.trace_id, event.holder.span_id) for event in events}
    return Request(records, _feedback(caller, events, rejected), holders, rejected)


def prepared(
    records: list[Record], holders: set[tuple[str, str]]
) -> tuple[list[Encoded], dict[str, Trace], list[Record]]:
    """Return records encoded, the same sorted into traces, and those that only carry feedback."""
    by_trace = defaultdict[str, list[Record]](list)
    for record in records:
        by_trace[record.trace_id].append(record)
    holding = (each for each in records if (each.trace_id, each.span_id) in holders)
    carriers = [each for each in holding if each.kind == "other" and not each.has_usage]
    return encode(records), {name: Trace(own) for name, own in by_trace.items()}, carriers


def _noting(
    spans: Iterable[Span | BadSession], events: list[EvaluationEvent]
) -> Iterator[Span | BadSession]:
    """Pass the spans on, and add to `events` those that are feedback."""
    for span in spans:
        if isinstance(span, Span):
            events += events_in(span)
        yield span


def _feedback(caller: Caller, events: list[EvaluationEvent], rejected: Rejected) -> list[Row]:
    """Return the rows of the good events. A span is kept even if its event is refused."""
    rows = []
    for event in events:
        try:
            caller.require("feedback:write")
            if row := event.row(caller):
                rows.append(row)
        except FleetError as error:
            message = f"a gen_ai.evaluation.result event was dropped: {error}"
            if "log" in event.holder.traits:
                rejected.add(1, message)
            else:
                rejected.warning = message
    return rows


def _checked(record: Record | BadSession) -> Record | BadSession:
    if isinstance(record, BadSession):
        return record
    try:
        if not _TRACE_ID.fullmatch(record.trace_id):
            raise BadSession("a trace id must be 16 bytes")
        if not all(_SPAN_ID.fullmatch(each) for each in (record.span_id, record.parent_id) if each):
            raise BadSession("a span id must be 8 bytes")
        # One span with an unusable name would otherwise spoil its whole session.
        identifier(record.session_id, "the session's id", required=False)
        identifier(record.agent, "the agent's name", required=False)
        identifier(record.environment, "the environment", required=False)
    except BadSession as error:
        return BadSpan(f"span {record.span_id[:32]!a}: {error}", record.trace_id)
    return record
