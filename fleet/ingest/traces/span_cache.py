"""Keeps long conversations decoded, so that a new turn does not cost all the turns before it."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from cachetools import LRUCache

from authoring.masking.forms import Forms
from fleet.records.span_chunks import Unpacker
from fleet.records.spans import TracedSession
from fleet.store.database import Connection
from fleet.store.sessions import traces
from fleet.store.sessions.masking import Masks, comparing
from sandbox.limits import KIB, MIB
from sandbox.sessions.spans.assemble import Assembled, Assembler
from sandbox.sessions.spans.trace import Trace

# Both are sizes of stored spans before compression. In memory they take about ten times that.
_WORTH_KEEPING = 16 * KIB
_MOST_KEPT = 32 * MIB


class DecodedSpans:
    """One session's stored spans."""

    def __init__(self) -> None:
        self.size = 0
        self._chunks: list[int] = []
        self._unpacker = Unpacker()
        self._assembler = Assembler()
        self._parts: dict[tuple[Trace, frozenset[str]], Trace] = {}
        self._forms: tuple[Masks, Forms] | None = None

    @property
    def traces(self) -> dict[str, Trace]:
        """Return the traces by their ids."""
        return self._unpacker.traces

    def catch_up(self, conn: Connection, traced: TracedSession) -> "DecodedSpans":
        """Return the spans as they are stored now. These are reused if they were only added to."""
        chunks = traces.chunk_numbers(conn, traced)
        if chunks[: len(self._chunks)] != self._chunks:
            return DecodedSpans().catch_up(conn, traced)
        self._unpacker.add(traces.contents(conn, traced, after=max(self._chunks, default=0)))
        self._chunks, self.size = chunks, traced.size
        return self

    def assemble(self, span_ids: Mapping[str, frozenset[str]], masks: Masks | None) -> Assembled:
        """Return the session that these spans of each trace make."""
        chosen, parts = [], {}
        for trace_id, ids in span_ids.items():
            trace = self.traces[trace_id]
            if len(ids) < len(trace.span_ids):
                part = self._parts.get((trace, ids))
                part = part or Trace(each for each in trace.records if each.span_id in ids)
                trace = parts[trace, ids] = part
            chosen.append(trace)
        self._parts = parts
        if masks:
            if not self._forms or self._forms[0] != masks:
                self._forms = masks, Forms(masks.rules, masks.key)
            with comparing():
                chosen = self._forms[1].traces(chosen)
        return self._assembler.assemble(chosen)


class SpanCache:
    """Holds the sessions that were used last. A caller has a session's spans to itself."""

    def __init__(self) -> None:
        self._kept = LRUCache[tuple[str, int], DecodedSpans](
            _MOST_KEPT, lambda spans: min(spans.size, _MOST_KEPT)
        )
        self._lock = threading.Lock()

    @contextmanager
    def spans(
        self, conn: Connection, organisation: str, traced: TracedSession | None
    ) -> Iterator[DecodedSpans]:
        """Give a session's spans, which are none if it has no row."""
        if traced is None:
            yield DecodedSpans()
            return
        with self._lock:
            kept = self._kept.pop((organisation, traced.id), None) or DecodedSpans()
        yield (spans := kept.catch_up(conn, traced))
        if spans.size >= _WORTH_KEEPING:
            with self._lock:
                self._kept[organisation, traced.id] = spans

    def forget(self, organisation: str) -> None:
        """Drop what is kept of an organisation's sessions, because one has been deleted."""
        with self._lock:
            for key in [key for key in self._kept if key[0] == organisation]:
                del self._kept[key]
