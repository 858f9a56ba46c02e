"""Describes what is stored of the spans of a session."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple


@dataclass(frozen=True)
class TracedSession:
    """A row of `tables.traced_sessions`, where each column is explained."""

    id: int
    session_id: str
    version: int
    edition: int
    waiting_since: datetime | None
    size: int
    arrived_at: datetime
    due_at: datetime | None
    growing: bool


class StoredTrace(NamedTuple):
    """When a trace first and last had a new span, and the ids of those that have been scored."""

    first_arrived_at: datetime
    arrived_at: datetime
    scored_spans: frozenset[str]


@dataclass(frozen=True)
class Chunk:
    """Some spans of one session, ready to store. `size` is that of the uncompressed content."""

    span_digests: bytes
    message_digests: bytes
    content: bytes
    size: int


@dataclass(frozen=True)
class Addition:
    """A chunk to add to a session, with the traces that it has spans of."""

    session_id: str
    chunk: Chunk
    trace_ids: Mapping[str, datetime | None]  # each with its first arrival, unless that is now
    due_at: datetime
    has_agent: bool
