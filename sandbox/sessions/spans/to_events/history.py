"""Tells the user's new messages from those that a model call only repeats."""

from collections import Counter
from typing import NamedTuple

from sandbox.sessions.spans.records.record import Record
from sandbox.sessions.spans.to_events.model_calls import was_refused


class Said(NamedTuple):
    """A message. It is `earlier` if it belongs to a turn for which no span has come."""

    role: str
    text: str
    earlier: bool = False


class UserMessages:
    """Follows one conversation from call to call.

    A user may say the same words twice, so a text is new when a history has it more often than it
    has been said. Some agents send only the last few messages, or none but the newest. So the last
    message is also new when it opens a trace, or follows the reply that was just given.
    """

    def __init__(self) -> None:
        self._said = Counter[str]()
        self._replies: set[str | None] = set()
        self._last_trace: dict[str, str] = {}
        self._previous: Record | None = None

    def new_in(self, call: Record) -> list[Said]:
        """Return what was said that no call before this one gave or was shown."""
        history = [message for message in call.history if message["role"] != "system"]
        replies = (n for n, message in enumerate(history) if message["role"] == "assistant")
        last_reply = max(replies, default=-1)
        new, seen = [], Counter[str]()
        is_new_turn = False
        for position, message in enumerate(history):
            if not (text := message["text"]):
                continue
            if message["role"] == "assistant" and is_new_turn and text not in self._replies:
                new.append(Said("assistant", text, earlier=True))
            if message["role"] != "user":
                continue
            seen[text] += 1
            is_last = position == len(history) - 1
            before = history[position - 1]["text"] if position == last_reply + 1 > 0 else None
            is_new_turn = seen[text] > self._said[text] or (
                is_last and self._said_again(call, text, before)
            )
            if is_new_turn:
                self._said[text] += 1
                self._last_trace[text] = call.trace_id
                new.append(Said("user", text, earlier=position < last_reply))
        self.note(call)
        return new

    def note(self, call: Record) -> None:
        """Remember a call's reply, which later histories will repeat."""
        self._previous = call
        self._replies.add(call.reply["text"] if call.reply else None)

    def _said_again(self, call: Record, text: str, reply_before: str | None) -> bool:
        previous = self._previous
        if call.kind != "model" and not call.has_usage:
            return True  # An agent's own span, or a prompt's log record, is not sent twice.
        if previous is None or was_refused(previous):
            return False
        if previous.reply and previous.reply["requests"] and not reply_before:
            return False  # The agent is still at work on the same request.
        if self._last_trace[text] != call.trace_id:
            return previous.trace_id != call.trace_id
        just_given = previous.reply["text"] if previous.reply else None
        return (
            bool(reply_before) and reply_before == just_given and call.history != previous.history
        )
