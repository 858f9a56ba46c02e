"""Packs a session's events for storage."""

import zlib
from dataclasses import dataclass
from datetime import datetime

from sandbox.sessions.model import Session, json_bytes
from sandbox.sessions.parse import FINGERPRINT_BYTES, FlatEvent
from sandbox.sessions.spans.assemble import Piece


def compress(data: bytes) -> bytes:
    """Compress data with zlib at its fastest level."""
    return zlib.compress(data, 1)


@dataclass(frozen=True)
class Batch:
    """Some events of one session, made ready to store outside any transaction."""

    first_ts: datetime
    last_ts: datetime
    tags: str
    fingerprints: bytes | None = None
    content: bytes | None = None  # None for the events of a document, which has them
    revision_row: int | None = None
    piece: str | None = None  # the name of some events that spans make

    @classmethod
    def of_piece(cls, name: str, piece: Piece, head: Session) -> "Batch":
        """Pack some of the events that a session's spans make."""
        types, agents = {e.event_type for e in piece.events}, set(map(head.agent_of, piece.events))
        return cls(
            datetime.fromisoformat(piece.events[0].ts),
            datetime.fromisoformat(piece.events[-1].ts),
            tags_of(types, agents, {head.environment}),
            content=compress(piece.content),
            piece=name,
        )

    @classmethod
    def of(cls, events: dict[bytes, FlatEvent]) -> "Batch":
        """Pack events, which are given by their fingerprints."""
        some = events.values()
        return cls(
            datetime.fromisoformat(min(event.ts for event in some)),
            datetime.fromisoformat(max(event.ts for event in some)),
            tags_of(
                {event.event_type for event in some},
                {event.agent_id for event in some},
                {event.environment for event in some},
            ),
            b"".join(events),
            compress(json_bytes([event[1:] for event in some])),
        )


def tags_of(types: set[str], agents: set[str], environments: set[str]) -> str:
    """Write the names in a batch so that `tagged` can find them without unpacking it."""
    named = {"t": types, "a": agents, "e": environments}
    return "".join(f"\n{kind}:{name}" for kind, names in named.items() for name in names) + "\n"


def split_fingerprints(joined: bytes, size: int = FINGERPRINT_BYTES) -> list[bytes]:
    """Take apart the fingerprints of a batch, or other digests of one size."""
    return [joined[start : start + size] for start in range(0, len(joined), size)]
