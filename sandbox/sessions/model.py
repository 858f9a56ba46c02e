"""A session, and its one canonical document."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import batched
from typing import Any, NamedTuple

# Every time of a session whose source has none.
PLACEHOLDER_TIME = "1970-01-01T00:00:00.000000Z"
# The payload key that marks an event whose own time was not recorded, in a session that has times.
TIME_UNKNOWN = "time_unknown"
# The payload key that says whether a model's response may have had text that it does not show.
INCOMPLETE = "incomplete_record"
# The key of an `agent_end` that has the whole session's token counts, as its source states them.
SESSION_USAGE = "session_usage"
# The key of an event that says how long the agent had been waiting, and not working, before it.
WAITED_MS = "waited_ms"
# The payload key that marks an event as a second record of something that another event shows.
REPEAT = "repeats_another"
MILLISECOND = timedelta(milliseconds=1)
_EVENTS_IN_A_PIECE = 100
_DERIVED_ID = re.compile("(chat|atif|codex|claude-code|tau-.+)-[0-9a-f]{20}")
# Keys of an event's `source`. Where one sub-agent works on several tasks at once, they number the
# task that the event belongs to, and the task within which that one was started.
TASK, OUTER_TASK = "agent_task", "outer_agent_task"
_ENCODERS = {
    sort_keys: json.JSONEncoder(
        ensure_ascii=False, separators=(",", ":"), sort_keys=sort_keys, check_circular=False
    )
    for sort_keys in (False, True)
}


class Event(NamedTuple):
    """One thing that happened. `agent_id` is None when the session's own agent acted."""

    id: int | str
    ts: str
    event_type: str
    payload: dict[str, Any]
    agent_id: str | None = None


@dataclass(frozen=True)
class Session:
    """One conversation or task. `timed` is False when its times are only placeholders.

    `unrecorded` names the facts that its source does not show, and `how_to_record` says by fact
    what would record them.
    """

    session_id: str
    agent_id: str
    environment: str
    started_at: str
    ended_at: str
    events: list[Event]
    attributes: dict[str, Any] = field(default_factory=dict)
    timed: bool = True
    unrecorded: tuple[str, ...] = ()
    how_to_record: dict[str, str] = field(default_factory=dict)

    def agent_of(self, event: Event) -> str:
        """Return the name of the agent that acted in this event."""
        return self.agent_id if event.agent_id is None else event.agent_id

    def to_json(self) -> bytes:
        """Return the document that is stored, exported and sent to outside evaluators."""
        events = []
        for event_id, ts, event_type, payload, agent_id in self.events:
            fields = {"id": event_id, "ts": ts, "event_type": event_type, "payload": payload}
            if agent_id is not None:
                fields["agent_id"] = agent_id
            events.append(fields)
        return b"".join(self._pieces(events, sort_keys=False))

    @classmethod
    def from_json(cls, document: bytes) -> "Session":
        """Read what `to_json` wrote. For anything else, see `sandbox.sessions.parse`."""
        fields = json.loads(document)
        del fields["schema_version"]
        fields["events"] = [Event(**event) for event in fields["events"]]
        fields["unrecorded"] = tuple(fields.get("unrecorded", ()))
        return cls(**fields)

    def revision(self) -> str:
        """Hash the content. Spacing, key order and the spelling of times and ids do not count."""
        events = [
            (str(event.id), *(event[1:4] if event.agent_id is None else event[1:]))
            for event in self.events
        ]
        digest = hashlib.sha256()
        for piece in self._pieces(events, sort_keys=True):
            digest.update(piece)
        return "sha256:" + digest.hexdigest()

    def _pieces(self, events: list[Any], *, sort_keys: bool) -> Iterator[bytes]:
        """Give the JSON in pieces, because writing it at once would keep other threads waiting."""
        # Optional fields are left out at their defaults, so that stored revisions keep their names.
        document = {"schema_version": "1", **vars(self), "events": events}
        for name in "attributes", "unrecorded", "how_to_record":
            if not document[name]:
                del document[name]
        if self.timed:
            del document["timed"]
        for place, name in enumerate(sorted(document) if sort_keys else document):
            yield (b"," if place else b"{") + json_bytes(name) + b":"
            if name != "events" or not events:
                yield json_bytes(document[name], sort_keys=sort_keys)
                continue
            for number, some in enumerate(batched(events, _EVENTS_IN_A_PIECE)):
                yield (b"," if number else b"[") + json_bytes(some, sort_keys=sort_keys)[1:-1]
            yield b"]"
        yield b"}"


def json_bytes(value: object, *, sort_keys: bool = False) -> bytes:
    """Write compact UTF-8 JSON that keeps NaN, and half an emoji as its escape."""
    return _ENCODERS[sort_keys].encode(value).encode(errors="backslashreplace")


def digest_of(content: object) -> str:
    """Return hex digits that are the same whenever this content is read."""
    return hashlib.sha256(json_bytes(content, sort_keys=True)).hexdigest()


def derived_id(prefix: str, content: object) -> str:
    """Name a session that has no id after its content, so that it is the same at every reading."""
    return f"{prefix}-{digest_of(content)[:20]}"


def prefix_if_derived(session_id: str) -> str | None:
    """Return the prefix of an id that looks as if a reader derived it from a session's content."""
    found = _DERIVED_ID.fullmatch(session_id)
    return found[1] if found else None


def time_text(moment: datetime) -> str:
    """Write a time as `2026-05-10T12:00:00.000000Z`, which sorts as time does. No zone is UTC."""
    if moment.tzinfo:
        moment = moment.astimezone(UTC)
    return moment.isoformat(timespec="microseconds")[:26] + "Z"


def milliseconds_between(start: str, end: str) -> float:
    """Return how much later `end` is than `start`. Both are as `time_text` writes them."""
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)) / MILLISECOND
