"""How a session's spans are packed, so that storage grows in step with the conversation.

Every model span repeats the history so far. A session therefore keeps each distinct message once,
numbered in the order of arrival, and a span's history is a few ranges of those numbers. A chunk
holds some spans, with the messages that no earlier chunk of its session has.
"""

import hashlib
import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from fleet.records.batches import compress, split_fingerprints
from fleet.records.spans import Chunk
from sandbox.sessions.messages.plain import ChatMessage
from sandbox.sessions.model import json_bytes
from sandbox.sessions.spans.records.record import Record
from sandbox.sessions.spans.trace import Trace

_DIGEST_BYTES = 16
_BLANK = vars(Record("", "", None, "", "other"))
_ALWAYS_WRITTEN = "trace_id", "span_id", "parent_id", "name", "kind"


@dataclass(frozen=True)
class Encoded:
    """A record as JSON without its history, and the digest and JSON of each message there."""

    record: Record
    fields: bytes
    history: list[tuple[bytes, bytes]]
    digest: bytes
    size: int  # without the messages that an earlier span of its request has too


def encode(records: Iterable[Record]) -> list[Encoded]:
    """Encode records. Their histories share one copy of each message."""
    known: dict[bytes, tuple[bytes, bytes]] = {}
    encoded = []
    for record in records:
        given = {
            name: value
            for name, value in vars(record).items()
            if name in _ALWAYS_WRITTEN or (name != "history" and value != _BLANK[name])
        }
        fields, history = json_bytes(given), []
        size = len(fields)
        for text in map(json_bytes, record.history):
            if text not in known:
                known[text] = _digest(text), text
                size += len(text)
            history.append(known[text])
        # A log record that is sent again may stand at another place in its request.
        content = json_bytes(given | {"position": 0}) if record.position else fields
        digest = _digest(content + b"".join(digest for digest, _ in history))
        encoded.append(Encoded(record, fields, history, digest, size))
    return encoded


def pack(
    spans: Iterable[Encoded], earlier: Sequence[Any] = ()
) -> tuple[Chunk | None, list[Record]]:
    """Return a chunk to follow these `earlier` ones, and the records that are new to it."""
    stored = span_digests_in(earlier)
    numbers: dict[bytes, int] = {}
    for chunk in earlier:
        for digest in split_fingerprints(chunk.message_digests, _DIGEST_BYTES):
            numbers[digest] = len(numbers)
    new = {span.digest: span for span in spans if span.digest not in stored}
    if not new:
        return None, []
    messages: dict[bytes, bytes] = {}
    lines = []
    for span in new.values():
        for digest, text in span.history:
            if digest not in numbers:
                numbers[digest] = len(numbers)
                messages[digest] = text
        ranges = _ranges(numbers[digest] for digest, _ in span.history)
        lines.append(b"[%b,%b]" % (span.fields, json_bytes(ranges)))
    content = b"[[%b],[%b]]" % (b",".join(messages.values()), b",".join(lines))
    packed = Chunk(b"".join(new), b"".join(messages), compress(content), len(content))
    return packed, [span.record for span in new.values()]


def span_digests_in(chunks: Iterable[Any]) -> set[bytes]:
    """Return the digests of the spans that these chunks hold."""
    return set(split_fingerprints(b"".join(each.span_digests for each in chunks), _DIGEST_BYTES))


class Unpacker:
    """Reads a session's chunks in order. A trace that gains nothing stays the same object."""

    def __init__(self) -> None:
        self.traces: dict[str, Trace] = {}
        self._messages: list[ChatMessage] = []

    def add(self, contents: Iterable[bytes]) -> None:
        """Read the next chunks."""
        by_trace = defaultdict[str, list[Record]](list)
        for content in contents:
            new_messages, lines = json.loads(zlib.decompress(content))
            self._messages += new_messages
            for fields, ranges in lines:
                history = [each for start, end in ranges for each in self._messages[start:end]]
                by_trace[fields["trace_id"]].append(Record(**fields, history=history))
        for trace_id, records in by_trace.items():
            earlier = self.traces[trace_id].records if trace_id in self.traces else []
            self.traces[trace_id] = Trace([*earlier, *records])


def unpack(contents: Iterable[bytes]) -> dict[str, Trace]:
    """Return the traces in all of a session's chunks, by their ids."""
    unpacker = Unpacker()
    unpacker.add(contents)
    return unpacker.traces


def _ranges(numbers: Iterable[int]) -> list[list[int]]:
    ranges: list[list[int]] = []
    for number in numbers:
        if ranges and ranges[-1][1] == number:
            ranges[-1][1] += 1
        else:
            ranges.append([number, number + 1])
    return ranges


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:_DIGEST_BYTES]
