"""Turns the messages in a log into its entries."""

import re

from sandbox.sessions.entries import Call, Context, Entry, Reply, ResultEntry, Said
from sandbox.sessions.fields import Fields, rest, word
from sandbox.sessions.messages.reading import (
    CALL_KEYS,
    CONTENT_KEYS,
    MessageParts,
    NextStep,
    read_message,
    role_of,
    unwrapped,
)
from sandbox.sessions.messages.tools import OPAQUE_KEYS, is_item
from sandbox.sessions.parse import BadSession
from sandbox.sessions.payloads import usage_of

_BODY_KEYS = (*CONTENT_KEYS, *CALL_KEYS, "refusal")
NAMES_A_CALL = re.compile(
    r"(tool|function)[-_]?(call|use|invocation|request|result|response)s?$", re.IGNORECASE
)
_OPENING_TAG = re.compile(r"\s*<([\w-]+)(?: [^<>]*)?>")


def is_message(value: object) -> bool:
    """Tell whether this is a message with a role, or an item of the Responses API."""
    if not isinstance(value, dict):
        return False
    fields = unwrapped(value) if "lc" in value or "data" in value else value
    if isinstance(fields.get("role"), str) and any(key in fields for key in _BODY_KEYS):
        return True
    # LangChain's messages have a type in place of a role.
    if "additional_kwargs" in fields or "lc" in value:
        return role_of(fields) is not None
    return is_item(value) and ("call_id" in value or "id" in value or "summary" in value)


def entries_of(message: Fields) -> list[Entry]:
    """Return what a message or an item holds, without times. Whatever a model wrote has a Reply."""
    if message.get("type") == "reasoning":
        return [Reply(source={"other_blocks": [rest(message, *OPAQUE_KEYS)]})]
    reading = read_message(message)
    if reading.fault:
        raise BadSession(reading.fault)
    if reading.role == "system":
        return [Context(source=rest(message))]
    if reading.role:
        _refuse_unknown_calls(reading.of_kind(dict))
        return _from_model(reading) if reading.role == "assistant" else _to_model(reading)
    if role := word(message, "role"):
        raise BadSession(f"role must be system, user, assistant or tool, not {role[:40]!a}")
    if "type" not in message:
        raise BadSession("role is missing")
    return [Context(source=rest(message, *OPAQUE_KEYS))]


def _refuse_unknown_calls(parts: list[Fields]) -> None:
    """Refuse tool calls of an unknown form. To pass over them would be to report none."""
    for part in parts:
        for name in word(part, "type", "kind", "part_kind") or "", *rest(part):
            if NAMES_A_CALL.search(name):
                raise BadSession(f"content has tool calls in an unknown form: {name[:40]!a}")


def _from_model(reading: MessageParts) -> list[Entry]:
    """Return a Reply for each call of the model, each followed by its tools' entries."""
    message = reading.fields
    reply = Reply()
    entries: list[Entry] = [reply]
    for part in reading.parts:
        match part:
            case NextStep() if reply.texts or reply.calls_tools:
                reply = Reply()
                entries.append(reply)
            case str():
                reply.texts.append(part)
            case dict():
                reply.source.setdefault("other_blocks", []).append(rest(part, *OPAQUE_KEYS))
            case Call() | ResultEntry():
                reply.calls_tools |= isinstance(part, Call)
                entries.append(part)
    if is_item(message):
        return entries
    replies = [entry for entry in entries if isinstance(entry, Reply)]
    for each in replies:
        each.model = word(message, "model")
    if len(replies) == 1:  # One count beside several calls may be their sum or the last one's.
        reply.usage = usage_of(message)
    reply.stop_reason = word(message, "stop_reason", "finish_reason", "stopReason")
    reply.source = rest(message, "role", "type", "model", "stop_reason", *_BODY_KEYS) | reply.source
    return entries


def _to_model(reading: MessageParts) -> list[Entry]:
    """Return the tools' answers in a message, and then what the user said."""
    entries: list[Entry] = [part for part in reading.parts if isinstance(part, Call | ResultEntry)]
    texts = reading.of_kind(str)
    if texts and (any(map(str.strip, texts)) or not entries):
        source = rest(reading.fields, "role", "type", *CONTENT_KEYS)
        if others := [word(part, "type") for part in reading.of_kind(dict)]:
            source["other_blocks"] = others
        entries.append(Said("\n".join(texts), source=source))
    return entries


def after_tags(text: str, tags: frozenset[str]) -> str:
    """Return the text that follows any leading `<tag>…</tag>` sections with these names."""
    position = 0
    while (opening := _OPENING_TAG.match(text, position)) and opening[1] in tags:
        closing = f"</{opening[1]}>"
        if (end := text.find(closing, opening.end())) < 0:
            break
        position = end + len(closing)
    return text[position:].lstrip() if position else text


def absorb(reply: Reply, part: Reply) -> None:
    """Add a later part of the same model call to `reply`. The last counts are the final ones."""
    reply.texts += part.texts
    reply.calls_tools |= part.calls_tools
    reply.model = part.model or reply.model
    reply.stop_reason = part.stop_reason or reply.stop_reason
    reply.ts = reply.ts or part.ts
    if any(count is not None for count in part.usage):
        reply.usage = part.usage
    for key, value in part.source.items():
        if key != "other_blocks":
            reply.source[key] = value
        elif isinstance(value, list):
            if not isinstance(reply.source.get(key), list):
                reply.source[key] = []
            reply.source[key] += value


def stamp(entries: list[Entry], ts: str | None) -> None:
    """Give a message's time to its entries, but not to a result that stands beside its call."""
    from_model = bool(entries) and isinstance(entries[0], Reply)
    for entry in entries:
        if not (from_model and isinstance(entry, ResultEntry)):
            entry.ts = ts
