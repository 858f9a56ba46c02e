"""What a caller says about a session beside its content: an id, an agent and attributes."""

from dataclasses import dataclass, field, replace
from typing import Any

from fleet.core import limits
from fleet.core.errors import Invalid, quoted
from fleet.ingest.bodies import refusing_too_many_parts
from sandbox.sessions.model import Event, Session, derived_id, prefix_if_derived
from sandbox.sessions.parse import BadSession, check_nesting, decode_json, identifier
from sandbox.sessions.value_limit import check_json


@dataclass(frozen=True)
class Facts:
    """Each fact that is set goes before what the session says itself."""

    session_id: str = ""
    agent_id: str = ""
    environment: str = ""
    attributes: dict[str, Any] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def __post_init__(self) -> None:
        try:
            for name in "session_id", "agent_id", "environment":
                identifier(getattr(self, name), name, required=False)
            check_nesting([self.attributes])
        except BadSession as error:
            raise Invalid("invalid_session", str(error)) from None

    def applied_to(self, session: Session, body: bytes) -> Session:
        """Return the session, which was read from `body`, with these facts."""
        if not self:
            return session
        session_id = session.session_id
        if prefix_if_derived(session_id) == "chat" and session_id.encode() not in body:
            # The same words from another user or release must not replace the earlier session.
            session_id = derived_id("chat", [session_id, vars(self)])
        return replace(
            _renamed(session, self.agent_id or session.agent_id),
            session_id=self.session_id or session_id,
            environment=self.environment or session.environment,
            attributes=session.attributes | self.attributes,
        )


def attributes_from_json(text: bytes) -> dict[str, Any]:
    """Return the attributes in a JSON object, or none for an empty text."""
    with refusing_too_many_parts():
        check_json(text, limits.FORM_VALUES)
    try:
        attributes = decode_json(text or b"{}")
    except BadSession as error:
        raise Invalid("invalid_session", f"attributes: {error}") from None
    if not isinstance(attributes, dict):
        raise Invalid("invalid_session", "attributes must be a JSON object")
    return attributes


def _renamed(session: Session, agent_id: str) -> Session:
    """Give the session's own agent another name, also where its sub-agents refer to it."""
    if agent_id == session.agent_id:
        return session
    if any(event.agent_id == agent_id for event in session.events):
        message = (
            f"another agent within the session is called {quoted(agent_id)}, and the two could not"
            " be told apart; give another agent_id, or none"
        )
        raise Invalid("invalid_session", message)

    def with_new_parent(event: Event) -> Event:
        is_mark = event.event_type in ("agent_start", "agent_end")
        if is_mark and session.agent_id and event.payload.get("parent_id") == session.agent_id:
            return event._replace(payload=event.payload | {"parent_id": agent_id})
        return event

    return replace(session, agent_id=agent_id, events=list(map(with_new_parent, session.events)))
