"""What the readers of traces share: they gather spans from every file, and sort them by session."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sandbox.sessions.model import Session
from sandbox.sessions.parse import BadSession
from sandbox.sessions.reader import Gathered, Reader
from sandbox.sessions.spans.assemble import session_of_traces
from sandbox.sessions.spans.records.record import LOST_ATTRIBUTES, Record, fuller, unreadable
from sandbox.sessions.spans.records.reduce import records_of
from sandbox.sessions.spans.span import BadSpan, Span
from sandbox.sessions.spans.trace import Trace


class SpanReader(Reader):
    """A reader of a format that holds spans."""

    def __init__(self) -> None:
        self._records = defaultdict[str, dict[str, Record]](dict)
        self._paths: dict[str, Path] = {}
        self._traces_in = defaultdict[Path, set[str]](set)
        self._damaged: set[Path] = set()
        self._changed: dict[str, None] = {}  # trace ids, in the order in which they came
        self._sessions_of: dict[str, set[str]] = {}
        self._sessions = defaultdict[str, dict[str, Trace]](dict)

    @abstractmethod
    def spans_in(self, value: Any) -> Iterable[Span | BadSession]:
        """Give each span in a value, or why it cannot be read."""

    def add(self, value: Any, path: Path) -> Iterable[Session]:
        """Keep the good spans, and then raise BadSession if there were bad ones."""
        faults = []
        for record in records_of(self.spans_in(value)):
            if isinstance(record, BadSession):
                faults.append(record)
            else:
                self._keep(record, path)
        spoiled = [each.trace_id if isinstance(each, BadSpan) else None for each in faults]
        for trace_id in filter(None, spoiled):
            self._keep(unreadable(trace_id), path)
        if faults:
            more = f" (and {len(faults) - 1} more left out)" if faults[1:] else ""
            raise BadSession(f"{faults[0]}{more}", is_accounted_for=all(spoiled))
        return ()

    def lost_a_value(self, path: Path) -> None:
        # A batch mixes many traces, so any trace of the file may have had spans in it.
        if path not in self._damaged:
            self._damaged.add(path)
            for trace_id in list(self._traces_in[path]):
                self._keep(unreadable(trace_id), path)

    def _keep(self, record: Record, path: Path) -> None:
        records = self._records[record.trace_id]
        self._traces_in[path].add(record.trace_id)
        if path in self._damaged:
            placeholder = unreadable(record.trace_id)
            records[placeholder.span_id] = placeholder
        known = records.get(record.span_id)
        if known is None or fuller(known, record) is not known:
            records[record.span_id] = record
            self._paths.setdefault(record.trace_id, path)
            self._changed[record.trace_id] = None

    def gathered(self) -> Iterator[Gathered]:
        changed, self._changed = self._changed, {}
        former_ids: dict[str, set[str]] = {}
        for trace_id in changed:
            trace = Trace(self._records[trace_id].values())
            if not trace.has_agent:
                continue
            parts = trace.by_session()
            formers = self._sessions_of.get(trace_id, set())
            for former in formers:
                del self._sessions[former][trace_id]
                former_ids.setdefault(former, set())
            self._sessions_of[trace_id] = set(parts)
            for session_id, part in parts.items():
                self._sessions[session_id][trace_id] = part
                former_ids.setdefault(session_id, set()).update(formers)
        for session_id, formers in former_ids.items():
            if traces := list(self._sessions[session_id].values()):
                yield Gathered(
                    _session(session_id, traces),
                    self._paths[traces[0].trace_id],
                    finished=all(trace.ending == "ended" for trace in traces),
                    replaces=tuple(sorted(each for each in formers if not self._sessions[each])),
                )

    def notes(self) -> Iterable[str]:
        count = len(self._records) - len(self._sessions_of)
        if count:
            traces = "1 trace" if count == 1 else f"{count:,} traces"
            yield f"Left out {traces} with no span of an agent, a model or a tool."
        kept = [trace for own in self._sessions.values() for trace in own.values()]
        if any(node.record.is_cut_call for trace in kept for node in trace.nodes):
            yield LOST_ATTRIBUTES


def _session(session_id: str, traces: list[Trace]) -> Session | BadSession:
    try:
        return session_of_traces(traces)
    except BadSession as error:
        return BadSession(f"session {session_id[:60]!a}: {error}")
