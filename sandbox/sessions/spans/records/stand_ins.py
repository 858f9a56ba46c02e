"""Takes out of a span's messages the text that nobody said."""

import ast
import json
import re
from typing import Any

from sandbox.sessions.messages.plain import ChatMessage, is_withheld, message_in
from sandbox.sessions.parse import BadSession, check_nesting
from sandbox.sessions.spans.records.attributes import Attributes
from sandbox.sessions.spans.records.record import Record
from sandbox.sessions.spans.records.senders import sender_of

# Programs put these to the model in the user's role: what Google ADK retells of other agents, and
# the summaries that take the place of a long history.
_NOT_THE_USERS = re.compile(
    r"For context:[^\n]*\n\[[^\]\n]+\] |Here is a summary of the conversation to date:"
    r"|## Conversation Summary|This session is being continued from a previous conversation"
    r"|<state_snapshot>"
)
_CONTEXT = re.compile(
    r"\s*<(session_context|environment_context|system-reminder|user_instructions)>.*?</\1>\s*",
    re.DOTALL,
)
# CrewAI puts a task's description between these.
_TASK_BEGINS = "\nCurrent Task: "
_TASK_ENDS = "\n\nThis is the expected criteria for your final answer: "
# The instrumentation of the OpenAI Agents SDK prints Python objects where it finds no text.
_PRINTED_ITEM = re.compile(r"Response\w+(ToolCall|Item|Search)\(")
_LONGEST_PRINTED = 100_000
_REPLY_KEYS = ("llm.output_messages", "gen_ai.completion", "ai.response.text")


def remove_stand_ins(record: Record, attributes: Attributes) -> None:
    """Clean a record's messages, and note if its reply may have had text that is not shown."""
    reply = record.reply
    is_hidden = reply is not None and is_withheld(reply["text"])
    for message in [*record.history, reply] if reply else record.history:
        if message["text"]:
            message["text"] = _real_text(message["role"], message["text"])
    if reply and not reply["text"]:
        is_omitted = reply["requests"] and sender_of(record.scope).omits_text_beside_calls
        if is_hidden or is_omitted or attributes.withholds(*_REPLY_KEYS):
            record.traits.append("withheld")


def _real_text(role: str, text: str) -> str | None:
    if is_withheld(text):
        return None
    if role == "user" and text.startswith(_TASK_BEGINS) and _TASK_ENDS in text:
        return text.removeprefix(_TASK_BEGINS).rpartition(_TASK_ENDS)[0] or None
    if role == "user":
        position = 0
        while context := _CONTEXT.match(text, position):
            position = context.end()
        return None if _NOT_THE_USERS.match(text) else text[position:] or None
    if role == "assistant" and _PRINTED_ITEM.match(text):
        return "\n".join(line for line in text.split("\n") if not _PRINTED_ITEM.match(line)) or None
    if role == "assistant" and (printed := _printed_message(text)):
        return printed["text"]
    return text


def _printed_message(text: str) -> ChatMessage | None:
    message = message_in(printed_object(text)) if text.startswith("{'content': ") else None
    return message if message and message["role"] == "assistant" else None


def printed_object(text: object) -> dict[str, Any] | None:
    """Return the dict that Python printed as this text, if it is one and JSON can hold it."""
    if not isinstance(text, str) or not text.startswith("{'") or len(text) >= _LONGEST_PRINTED:
        return None
    try:
        found = json.loads(json.dumps(ast.literal_eval(text)))
        check_nesting([found])
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, BadSession):
        return None
    return found if isinstance(found, dict) else None
