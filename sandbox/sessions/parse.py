"""Checks session documents and flat events, and brings them to one form."""

import hashlib
import io
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import chain
from typing import Any, NamedTuple

from sandbox import limits
from sandbox.sessions.model import Event, Session, json_bytes, time_text
from sandbox.sessions.payloads import attributes_in, is_too_deep, loaded
from sandbox.sessions.unrecorded import (
    CALL_FACTS,
    HOW_TO_RECORD,
    SESSION_FACTS,
    UNRECORDED,
    advice_in,
)
from sandbox.sessions.views.turns import end_of
from sandbox.sessions.views.views import Views

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_USUAL_TIME = re.compile(
    r"(\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:\d\d)(?:\.(\d{1,6}))?(?:Z|\+00:00)?", re.ASCII
)
_FLAT_FIELDS = frozenset({"timestamp", "session_id", "agent_id", "type", "environment"})
FINGERPRINT_BYTES = 12
BLANK = b" \t\r\n\x00\xef\xbb\xbf"  # with a byte order mark, and the NULs of UTF-16
TOO_LARGE = f"the session is larger than the limit of {limits.SESSION_BYTES // limits.MIB} MiB"
_TOO_DEEP = f"nested deeper than the limit of {limits.SESSION_NESTING} levels"


class BadSession(ValueError):
    """Input that is not a session. The text names the field; `line` is set where it is known.

    It `is_accounted_for` if the sessions that it belonged to are known, and say what they lack.
    """

    def __init__(
        self, message: str, line: int | None = None, is_accounted_for: bool = False
    ) -> None:
        super().__init__(message)
        self.line = line
        self.is_accounted_for = is_accounted_for

    def copy(self) -> "BadSession":
        """Return the same fault without its traceback, which would keep the input in memory."""
        return BadSession(str(self), self.line, self.is_accounted_for)


class FlatEvent(NamedTuple):
    """An event that names its own session."""

    session_id: str
    agent_id: str
    environment: str
    ts: str
    event_type: str
    payload: dict[str, Any]

    def fingerprint(self) -> bytes:
        """Return a short value that is the same for events that are equal in every field."""
        content = json_bytes(self, sort_keys=True)
        return hashlib.blake2b(content, digest_size=FINGERPRINT_BYTES).digest()


def decode_json(data: bytes, encoding: str | None = None) -> Any:
    """Return the JSON value in these bytes, or raise BadSession saying what is wrong."""
    try:
        return loaded(data.decode(encoding, "surrogatepass") if encoding else data)
    except json.JSONDecodeError as error:
        raise BadSession(f"not JSON: {error.msg} (column {error.colno})", error.lineno) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadSession("not UTF-8 text; save it as UTF-8", line) from None
    except RecursionError:
        raise BadSession(_TOO_DEEP) from None
    except ValueError:
        raise BadSession("a number has more than 4,300 digits") from None


def parse_document(data: bytes) -> Session:
    """Return the session in a JSON document. Raise BadSession if it is too large or invalid."""
    if len(data) > limits.SESSION_BYTES:
        raise BadSession(TOO_LARGE)
    return session_from_document(decode_json(data))


def is_flat_event(value: object) -> bool:
    """Tell whether a decoded value looks like a flat event rather than a whole session."""
    if not isinstance(value, dict):
        return False
    return {"type", "timestamp"} <= value.keys() or ("type" in value and "events" not in value)


def session_from_document(document: object) -> Session:
    """Check a decoded document and return its session. Events supply a missing start or end."""
    if not isinstance(document, dict):
        raise BadSession("a session must be a JSON object with session_id and events")
    session_id = identifier(document.get("session_id"), "session_id")
    if str(document.get("schema_version") or 1) not in ("1", "2", "1.0", "2.0"):
        raise BadSession('schema_version must be "1" or "2"')
    if not isinstance(document.get("events"), list):
        raise BadSession("events must be an array")
    agent_id, environment = _agent_and_environment(document)
    events = []
    for position, event in enumerate(document["events"]):
        if not isinstance(event, dict):
            raise BadSession(f"events[{position}] must be an object")
        try:
            events.append(_event(event, position + 1, agent_id))
        except BadSession as error:
            raise BadSession(f"events[{position}].{error}") from None
    attributes = attributes_in(document)
    check_nesting([attributes, *(event.payload for event in events)])
    start, end = (
        parse_time(document[name], name) if document.get(name) else None
        for name in ("started_at", "ended_at")
    )
    start = start or min((event.ts for event in events), default=end)
    end = end or max((event.ts for event in events), default=start)
    if not (start and end):
        raise BadSession("a session with no events needs started_at or ended_at")
    return Session(
        session_id,
        agent_id,
        environment,
        start,
        end,
        events,
        attributes,
        timed=document.get("timed") is not False,
        unrecorded=_declared(document, SESSION_FACTS),
        how_to_record=_advice_of_starts(events) | advice_in(document.get(HOW_TO_RECORD)),
    )


def _declared(fields: dict[str, Any], known: tuple[str, ...]) -> tuple[str, ...]:
    """Return the facts that are declared unrecorded. A misspelt one must not read as recorded."""
    names = fields.get(UNRECORDED) or []
    names = names if isinstance(names, list) else [names]
    if not all(name in known for name in names):
        raise BadSession(f"{UNRECORDED} must be an array of some of {', '.join(known)}")
    return tuple(sorted(set(names)))


def _advice_of_starts(events: Iterable[Event]) -> dict[str, str]:
    """Return what the agents' starts say on how to record the facts that they lack."""
    advice: dict[str, str] = {}
    for event in events:
        if event.event_type == "agent_start":
            advice |= advice_in(event.payload.get(HOW_TO_RECORD))
    return advice


def _check_declaration(event_type: object, payload: dict[str, Any]) -> None:
    if UNRECORDED in payload and event_type in ("agent_start", "tool_use", "tool_result"):
        _declared(payload, SESSION_FACTS if event_type == "agent_start" else CALL_FACTS)


def flat_event(fields: object) -> FlatEvent:
    """Check a decoded flat event. Every field but the five standard ones becomes its payload."""
    if not isinstance(fields, dict):
        raise BadSession("an event must be a JSON object with session_id, type and timestamp")
    if "events" in fields and not is_flat_event(fields):
        raise BadSession(
            "this is a whole session, not a flat event; send it to /evaluate, or with"
            " `evalfleet submit`"
        )
    payload = {key: value for key, value in fields.items() if key not in _FLAT_FIELDS}
    check_nesting([payload])
    _check_declaration(fields.get("type"), payload)
    return FlatEvent(
        identifier(fields.get("session_id"), "session_id"),
        *_agent_and_environment(fields),
        parse_time(fields.get("timestamp"), "timestamp"),
        identifier(fields.get("type"), "type"),
        payload,
    )


def parse_events(data: bytes) -> list[FlatEvent]:
    """Parse flat events from JSON Lines, an array or one object. A bad one refuses them all."""
    numbered = enumerate(io.BytesIO(data), 1)
    lines = ((n, line.removesuffix(b"\n")) for n, line in numbered if line.strip(BLANK))
    if not (first := next(lines, None)):
        return []
    try:
        whole = decode_json(data)
    except BadSession:
        if first[1].lstrip(BLANK).startswith(b"[") or first[1].strip(BLANK) == b"{":
            raise
        return [_placed(number, "", line) for number, line in chain([first], lines)]
    if isinstance(whole, list):
        return [_placed(None, f"item {n}: ", item) for n, item in enumerate(whole, 1)]
    return [_placed(first[0], "", whole)]


def _placed(line: int | None, prefix: str, value: object) -> FlatEvent:
    try:
        return flat_event(decode_json(value) if isinstance(value, bytes) else value)
    except BadSession as error:
        raise BadSession(f"{prefix}{error}", line) from None


def session_from_flat_events(events: Iterable[FlatEvent]) -> Session:
    """Order one session's events by time, and number them from 1. Ties keep their order."""
    ordered = sorted(events, key=lambda event: event.ts)
    lead = leading_event(ordered)
    agent = lead.agent_id
    numbered = [
        Event(number, e.ts, e.event_type, e.payload, _other_than(agent, e.agent_id))
        for number, e in enumerate(ordered, 1)
    ]
    span = ordered[0].ts, end_of(numbered)
    advice = _advice_of_starts(numbered)
    session = Session(
        lead.session_id, agent, lead.environment, *span, numbered, how_to_record=advice
    )
    if any(attributes_in(e.payload) for e in ordered if e.event_type == "agent_start"):
        return replace(session, attributes=Views(session).attributes)
    return session


def leading_event(ordered: Sequence[FlatEvent]) -> FlatEvent:
    """Return the event that names a session's agent and environment.

    That is the first one, unless it is a sub-agent's, as it can be when clocks differ or tie.
    """
    starts = [event for event in ordered if event.event_type == "agent_start"]
    sub_agents = {start.agent_id for start in starts if start.payload.get("parent_id")}
    sub_agents -= {start.agent_id for start in starts if not start.payload.get("parent_id")}
    return next((event for event in ordered if event.agent_id not in sub_agents), ordered[0])


def _other_than(session_agent: str, agent: str) -> str | None:
    return agent if agent and agent != session_agent else None


def identifier(value: object, name: str, *, required: bool = True) -> str:
    """Return an id or a name as text, or raise BadSession about the field `name`."""
    if type(value) is str and 0 < len(value) < 100 and value.isprintable():
        return value
    if value is None or value == "":
        if required:
            raise BadSession(f"{name} is missing")
        return ""
    if type(value := _whole(value)) is int:
        value = str(value)
    if not isinstance(value, str):
        raise BadSession(f"{name} must be text")
    if _UNPRINTABLE.search(value):
        raise BadSession(f"{name} holds a control character or half of a surrogate pair")
    if len(value.encode()) > limits.IDENTIFIER_BYTES:
        raise BadSession(f"{name} is longer than the limit of {limits.IDENTIFIER_BYTES} bytes")
    return value


def _whole(value: object) -> object:
    """Turn a whole float into an int, because a data frame writes the id 12 as 12.0.

    A float past 2**53 may have lost digits, so it is left alone.
    """
    if type(value) is float and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return value


def parse_time(value: object, name: str) -> str:
    """Return an ISO 8601 time as canonical UTC text, or raise BadSession about `name`."""
    if value is None:
        raise BadSession(f"{name} is missing")
    try:
        if isinstance(value, str):
            if usual := _USUAL_TIME.fullmatch(value):  # which is nearly in its final form
                datetime.fromisoformat(value)
                return f"{usual[1]}.{usual[2] or '':0<6}Z"
            return time_text(datetime.fromisoformat(value.strip().upper().removesuffix(" UTC")))
    except (ValueError, OverflowError):
        pass
    shown = ascii(value[:40] if isinstance(value, str) else value)[:60]
    raise BadSession(f"{name} must be an ISO 8601 time such as 2026-05-10T12:00:00Z, not {shown}")


def _agent_and_environment(fields: dict[str, Any]) -> tuple[str, str]:
    return (
        identifier(fields.get("agent_id"), "agent_id", required=False),
        identifier(fields.get("environment"), "environment", required=False),
    )


def _event(fields: dict[str, Any], number: int, session_agent: str) -> Event:
    event_id, payload = fields.get("id"), fields.get("payload")
    if type(event_id) is not int and type(event_id := _whole(event_id)) is not int:
        event_id = identifier(event_id, "id", required=False) or number
    if not isinstance(payload, dict):
        payload = {} if payload is None else {"value": payload}
    elif UNRECORDED in payload:
        _check_declaration(fields.get("event_type"), payload)
    ts = parse_time(fields.get("ts"), "ts")
    actor = None
    if "agent_id" in fields:
        with suppress(BadSession):  # A value that is no name is ignored, like an unknown field.
            actor = _other_than(session_agent, identifier(fields["agent_id"], "agent_id"))
    return Event(event_id, ts, identifier(fields.get("event_type"), "event_type"), payload, actor)


def check_nesting(payloads: Iterable[dict[str, Any]]) -> None:
    """Raise BadSession if a payload nests past the limit. It is itself the first level."""
    if is_too_deep(list(payloads)):
        raise BadSession(f"a payload is {_TOO_DEEP}")
