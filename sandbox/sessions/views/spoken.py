"""Finds what the user and the assistant said in a session's events."""

from collections.abc import Iterable

from sandbox.sessions.model import Event, Session
from sandbox.sessions.payloads import text_of
from sandbox.sessions.views.exchanges import Exchange
from sandbox.sessions.views.items import Message

_WORK_DONE = ("model_response", "tool_use", "error")


def messages_in(
    session: Session, flagged_events: Iterable[tuple[Event, bool]], exchanges: Iterable[Exchange]
) -> list[tuple[Message, list[Event]]]:
    """Return each message once, without its step, with the events at which it was said.

    Each event comes with a flag that tells whether a top-level agent acted in it.
    """
    replies = {id(exchange.responses[0]): exchange.said for exchange in exchanges}
    messages: list[tuple[Message, list[Event]]] = []
    first_logged_as = None
    for event, top_level in flagged_events:
        if event.event_type == "agent_start" and top_level:
            role, text = "user", text_of(event.payload.get("goal"))
        elif event.event_type == "human_input":
            role, text = "user", text_of(event.payload.get("response"))
        elif event.event_type == "agent_message":
            role, text = "assistant", text_of(event.payload.get("content"))
        else:
            role, text = "assistant", replies.get(id(event))
        if first_logged_as == "agent_start" and event.event_type in _WORK_DONE:
            first_logged_as = None  # The goal has been worked on, so the same words are a new one.
        if not text:
            continue
        kind = "user" if role == "user" else "model"
        message = Message(role, text, session.agent_of(event), None, kind)
        # Some agents log the request twice: as their goal, and as the user's input.
        if first_logged_as not in (None, event.event_type) and messages[-1][0] == message:
            messages[-1][1].append(event)
            first_logged_as = None
        else:
            messages.append((message, [event]))
            first_logged_as = event.event_type
    return messages
