"""evalfleet's own two formats: session documents, and flat events."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sandbox.sessions.fields import first_object
from sandbox.sessions.model import Session
from sandbox.sessions.parse import (
    FlatEvent,
    flat_event,
    is_flat_event,
    session_from_document,
    session_from_flat_events,
)
from sandbox.sessions.reader import Gathered, Reader


def is_complete(value: Any) -> bool:
    """Tell whether a value has every field of a document or a flat event, whatever else it has."""
    if not (isinstance(value, dict) and "session_id" in value):
        return False
    return isinstance(value.get("events"), list) or {"type", "timestamp"} <= value.keys()


def _holds_events(value: dict[str, Any]) -> bool:
    """Tell a document that has a `type` and a `timestamp` of its own from a flat event."""
    if value.get("events") == []:
        return "started_at" in value or "ended_at" in value
    return {"ts", "event_type"} <= first_object(value.get("events")).keys()


class NativeReader(Reader):
    """Documents are given at once. Flat events are held, because a session may span files."""

    def __init__(self) -> None:
        self._events: dict[str, dict[bytes, FlatEvent]] = {}
        self._changed: dict[str, Path] = {}
        self._repeats = 0

    def recognises(self, value: Any) -> bool:
        """Accept also what lacks a field, so that its message can name the field."""
        if not isinstance(value, dict):
            return False
        if "session_id" in value:
            return "events" in value or "type" in value or "timestamp" in value
        if isinstance(events := value.get("events"), list):
            return all(isinstance(event, dict) and "event_type" in event for event in events[:1])
        return {"type", "timestamp", "agent_id"} <= value.keys()

    def add(self, value: Any, path: Path) -> Iterable[Session]:
        if not is_flat_event(value) or _holds_events(value):
            return [session_from_document(value)]
        event = flat_event(value)
        known = self._events.setdefault(event.session_id, {})
        if known.setdefault(event.fingerprint(), event) is event:
            self._changed.setdefault(event.session_id, path)
        else:
            self._repeats += 1
        return ()

    def gathered(self) -> Iterator[Gathered]:
        changed, self._changed = self._changed, {}
        for session_id, path in changed.items():
            yield Gathered(session_from_flat_events(self._events[session_id].values()), path)

    def notes(self) -> Iterable[str]:
        if self._repeats == 1:
            yield "dropped 1 duplicate event, which equals another of its session in every field"
        elif self._repeats:
            yield (
                f"dropped {self._repeats:,} duplicate events, each of which equals another of its"
                " session in every field"
            )
