"""Reads OpenTelemetry's `gen_ai.evaluation.result` events as feedback."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from fleet.core import limits
from fleet.core.access import Caller
from fleet.core.errors import Invalid
from fleet.records.feedback import UNSTORABLE, NewFeedback, Value
from fleet.records.span_chunks import unpack
from fleet.store.database import Connection
from fleet.store.feedback.feedback import Row, row_of
from fleet.store.feedback.placing import hash_of
from fleet.store.sessions import traces
from sandbox.sessions.parse import BadSession
from sandbox.sessions.spans.conventions.genai import EVALUATION_RESULT
from sandbox.sessions.spans.records.record import Record
from sandbox.sessions.spans.records.reduce import record_of
from sandbox.sessions.spans.span import Span, as_label, datetime_of
from sandbox.sessions.spans.trace import Trace

_VERDICTS = dict.fromkeys(("pass", "passed", "true"), True)
_VERDICTS |= dict.fromkeys(("fail", "failed", "false"), False)
_DISTINCTIVE_ID = 16  # Some local models' servers give shorter ids, which soon repeat.


@dataclass(frozen=True)
class EvaluationEvent:
    """An event's attributes, and the log record or the span that holds it."""

    attributes: dict[str, Any]
    holder: Span

    def row(self, caller: Caller) -> Row | None:
        """Return it as a row of feedback, or None if the evaluation failed. Raises Invalid."""
        own, holder = self.attributes, self.holder
        if own.get("error.type"):
            return None
        label = own.get("gen_ai.evaluation.score.label")
        number = own.get("gen_ai.evaluation.score.value")
        note = own.get("gen_ai.evaluation.explanation") or (label if number is not None else "")
        new = NewFeedback(
            self._session_id(),
            own.get("gen_ai.evaluation.name", ""),
            _value_of(label) if number is None else _number(number),
            _fitted(str(note or "")),
        )
        response_id = as_label(own.get("gen_ai.response.id"))
        new.check(needs_session=not (holder.trace_id or response_id))
        row = row_of(caller, new)
        if holder.end:
            row["given_at"] = min(row["given_at"], datetime_of(holder.end))
        if not new.session_id:
            span_id = holder.parent_id if "log" in holder.traits else holder.span_id
            row |= {"trace_id": holder.trace_id or None, "span_id": span_id}
            if response_id and (len(response_id) >= _DISTINCTIVE_ID or not holder.trace_id):
                row["response_hash"] = hash_of(response_id)
        return row

    def _session_id(self) -> str:
        """Return the conversation that the event names, or else that its span names.

        An agent's span may have a sub-agent's id, so its own way to a session is followed instead.
        """
        try:
            named = record_of(replace(self.holder, attributes=self.attributes, events=[]))
            holder = record_of(self.holder)
        except BadSession as error:
            raise Invalid("invalid_feedback", str(error)) from None
        return named.session_id or (holder.kind == "other" and holder.session_id) or ""


def events_in(span: Span) -> Iterator[EvaluationEvent]:
    """Give the events of a span, or the one that a log record is. A record's body counts too."""
    for event in span.events:
        if event["name"] == EVALUATION_RESULT:
            own = span.attributes if "log" in span.traits else {}
            yield EvaluationEvent(event["attributes"] | own, span)


def late_carriers(
    conn: Connection, organisation: str, carriers: list[Record], arriving: Mapping[str, Trace]
) -> dict[tuple[str, str], str]:
    """Find the spans that only add an event to a scored span, and give the id of that span.

    They are not stored, because a new span would have the session scored again.
    """
    by_home = defaultdict[str, list[Record]](list)
    for carrier in carriers:
        for name in traces.homes(conn, organisation, [carrier.trace_id]).get(carrier.trace_id, ()):
            by_home[name].append(carrier)
    late = {}
    for name, own in by_home.items():
        traced = traces.find(conn, organisation, [name])[name]
        rows = traces.of_session(conn, traced)
        own = [each for each in own if each.parent_id in rows[each.trace_id].scored_spans]
        if not own or traced.size > limits.TRACED_SESSION_BYTES:
            continue
        known = [*unpack(traces.contents(conn, traced)).values()]
        known += [arriving[trace_id] for trace_id in {each.trace_id for each in own}]
        parents = {(each.trace_id, each.parent_id) for trace in known for each in trace.records}
        for each in own:
            if each.parent_id and (each.trace_id, each.span_id) not in parents:
                late[each.trace_id, each.span_id] = each.parent_id
    return late


def _value_of(label: Any) -> Value:
    return _VERDICTS.get(label.lower(), label) if isinstance(label, str) else label


def _number(value: Any) -> Value:
    """Read a score. OTLP's JSON may write a number, and always writes NaN, as text."""
    try:
        return float(value) if isinstance(value, str) else value
    except ValueError:
        return _value_of(value)


def _fitted(note: str) -> str:
    """Make an explanation fit, since an exporter cannot correct it and send it again."""
    most = limits.FEEDBACK_NOTE_CHARACTERS
    return UNSTORABLE.sub("\ufffd", note if len(note) <= most else f"{note[: most - 1]}…")
