"""Keeps a deleted conversation from coming back in the histories of its later turns."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import Any

from sandbox.sessions.messages.plain import ChatMessage, message_in, said
from sandbox.sessions.spans.records.record import Record
from sandbox.sessions.spans.trace import Trace, exchange_before

_EARLIER_TASK = "smolagents.task"  # It is read before a run begins, and so is that of the last run.


def goes_on_with_an_earlier_turn(trace: Trace) -> bool:
    """Tell whether a trace's first call of a model answers a tool, and not the user."""
    first = trace.own_calls[0] if trace.own_calls else None
    return first is not None and first.shows_history and not _is_the_users(first.history[-1])


def without_earlier_turns(records: Iterable[Record]) -> list[Record]:
    """Cut every history to the turn that it belongs to. Later turns have spans of their own.

    A record that needs no cut is returned as it is. One that is cut keeps a digest of the exchange
    before it, which still puts the turns in order when their hosts' clocks differ.
    """
    kept, logs = [], defaultdict[str | None, list[Record]](list)
    for record in records:
        if _EARLIER_TASK in record.unread:
            unread = {key: value for key, value in record.unread.items() if key != _EARLIER_TASK}
            record = replace(record, unread=unread)
        if "about_parent" in record.traits and len(record.history) == 1:
            logs[record.parent_id].append(record)  # Such a history is spread over log records.
        elif all(wanted := _of_the_last_turn(record.history)):
            kept.append(record)
        else:
            history, follows = compress(record.history, wanted), exchange_before(record.history)
            kept.append(replace(record, history=list(history), follows=follows))
    for own in logs.values():
        own.sort(key=lambda log: (log.end or 0, log.position, log.span_id))
        wanted = _of_the_last_turn(messages := [log.history[0] for log in own])
        if not all(wanted):
            own[-1] = replace(own[-1], follows=exchange_before(messages))
        kept += compress(own, wanted)
    return kept


def with_only_its_turn(payload: dict[str, Any]) -> dict[str, Any]:
    """Do the same for the `messages` of an event. A payload that needs no cut is returned as is."""
    if not isinstance(sent := payload.get("messages"), list):
        return payload
    wanted = _of_the_last_turn([message_in(each) or said("assistant") for each in sent])
    return payload if all(wanted) else payload | {"messages": list(compress(sent, wanted))}


def _of_the_last_turn(history: list[ChatMessage]) -> list[bool]:
    """Say of each message whether it is the system's, the user's last, or later than that."""
    last = max((n for n, message in enumerate(history) if _is_the_users(message)), default=0)
    return [n >= last or message["role"] == "system" for n, message in enumerate(history)]


def _is_the_users(message: ChatMessage) -> bool:
    return message["role"] == "user" and bool(message["text"]) and not message["results"]
