"""Chat logs: a conversation's messages, in the form of any provider that the parser knows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sandbox.sessions.entries import Agent, Entry, Gap, Reply, session_of
from sandbox.sessions.fields import Fields, first, first_object, rest, time_of, word
from sandbox.sessions.files.lookalikes import refuse_hidden_calls, refuse_unread_calls
from sandbox.sessions.logs.log_messages import absorb, entries_of, is_message, stamp
from sandbox.sessions.messages.tools import is_item
from sandbox.sessions.model import Session, derived_id
from sandbox.sessions.parse import BadSession, check_nesting
from sandbox.sessions.payloads import as_object, usage_of
from sandbox.sessions.reader import Gathered, Reader
from sandbox.sessions.unrecorded import SESSION_FACTS

_ID_KEYS = ("session_id", "sessionId", "conversation_id", "thread_id")
_AGENT_KEYS = ("agent_id", "agent", "agent_name")
_MODEL_KEYS = ("model", "modelId", "modelVersion", "model_version")
_HISTORY_KEYS = ("messages", "contents", "input")
# Where Gemini's client keeps the whole exchange when it has run the tools itself.
_AUTOMATIC_KEYS = ("automatic_function_calling_history", "automaticFunctionCallingHistory")
_ANSWER_KEYS = ("output", "choices", "candidates", "content", *_AUTOMATIC_KEYS)
_READ_KEYS = (*_HISTORY_KEYS, *_ANSWER_KEYS, "attributes", "metadata", "environment")
_LOST_LINE = "A line of its file could not be read. Mend that line."


class ChatReader(Reader):
    """Reads a whole conversation: a list of messages, or an object that holds one."""

    def recognises(self, value: Any) -> bool:
        if isinstance(value, list):
            return _starts_with_message(value)
        if not isinstance(value, dict) or _is_another_format(value):
            return False
        request = as_object(value.get("request")) or value
        return (
            any(_starts_with_message(request.get(key)) for key in ("messages", "input"))
            or _starts_with_message(_contents(request.get("contents")))
            or _starts_with_message(_response_of(value).get("output"))
        )

    def add(self, value: Any, path: Path) -> Iterable[Session]:
        if isinstance(value, list):
            value = {"messages": value}
        if not isinstance(value, dict):
            raise BadSession("a chat log must be an array of messages, or an object with messages")
        check_nesting([value])
        response = _response_of(value)
        log = as_object(value.get("request")) | rest(value, "request")
        if response is not value:
            del log["response"]
        chat = Chat()
        key = next((key for key in _HISTORY_KEYS if key in log), "input")
        asked = log.get(key, [])
        if key == "contents":
            asked = _contents(first(response, *_AUTOMATIC_KEYS) or asked)
        if key != "messages" and isinstance(asked, str):
            asked = [{"role": "user", "content": asked}]
        chat.extend(asked, key)
        history = len(chat.replies)
        if response is not value and _starts_with_message(response.get("messages")):
            chat.extend(response["messages"], "response.messages")  # The Vercel AI SDK's form.
        else:
            chat.extend_with_response(response, after_messages=key == "messages")
        refuse_hidden_calls(log, chat.entries)
        refuse_hidden_calls(response, chat.entries)
        # One count beside several replies may be their sum or the last one's, so it is not used.
        if len(answers := chat.replies[history:] or chat.replies) == 1:
            _complete(answers[0], response)
        model = word(response, *_MODEL_KEYS) or word(log, *_MODEL_KEYS)
        for reply in chat.replies:
            reply.model = reply.model or model
        source = rest(log, *_READ_KEYS, *_ID_KEYS)
        if response is not value:
            source["response"] = rest(response, "messages", *_ANSWER_KEYS)
        name = word(log, *_AGENT_KEYS) or word(as_object(log.get("agent")), "name") or ""
        attributes = as_object(log.get("attributes")) or as_object(log.get("metadata"))
        lead = Agent(name, chat.entries, word(log, "outcome"), source=source)
        session_id = word(log, *_ID_KEYS, "id") or derived_id("chat", value)
        return [session_of(lead, session_id, word(log, "environment"), attributes)]


class MessageLinesReader(Reader):
    """Reads a file with one message a line. Lines that name their conversations are kept apart."""

    owns_file = True

    def __init__(self) -> None:
        self._files: dict[Path, dict[str | None, _Lines]] = {}
        self._named: dict[Path, str | None] = {}
        self._given: dict[Path, str] = {}
        self._changed: dict[tuple[Path, str | None], _Lines] = {}
        self._damaged: set[Path] = set()

    def recognises(self, value: Any) -> bool:
        return is_message(value) and not _is_another_format(value)

    def restart(self, path: Path) -> None:
        self._files.pop(path, None)
        self._named.pop(path, None)
        self._damaged.discard(path)

    def lost_a_value(self, path: Path) -> None:
        if path not in self._damaged:
            self._damaged.add(path)  # The line may have belonged to any of the conversations.
            for name, lines in self._files.get(path, {}).items():
                self._changed[path, name] = lines

    def add(self, value: Any, path: Path) -> Iterable[Session]:
        if not isinstance(value, dict):
            raise BadSession("a message must be an object with role and content")
        check_nesting([value])
        name = self._named[path] = word(value, *_ID_KEYS) or self._named.get(path)
        lines = self._files.setdefault(path, {}).setdefault(name, _Lines())
        lines.chat.add(value)
        lines.derived_id = derived_id("chat", [lines.derived_id, value])
        self._changed[path, name] = lines
        return ()

    def gathered(self) -> Iterator[Gathered]:
        changed, self._changed = self._changed, {}
        for (path, name), lines in changed.items():
            replaces: tuple[str, ...] = ()
            if name is None:
                if self._given.get(path, lines.derived_id) != lines.derived_id:
                    replaces = (self._given[path],)
                self._given[path] = lines.derived_id
            entries = lines.chat.entries
            finished = bool(entries) and isinstance(entries[-1], Reply)
            gaps = [Gap(_LOST_LINE, SESSION_FACTS)] if path in self._damaged else []
            try:
                refuse_hidden_calls({}, entries)
                session = session_of(Agent("", [*entries, *gaps]), name or lines.derived_id)
            except BadSession as error:
                yield Gathered(error, path)
            else:
                yield Gathered(session, path, finished, replaces)


class Chat:
    """The entries of a conversation, in which the items of one response make one model call."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.replies: list[Reply] = []
        self._open: Reply | None = None  # The reply that further items may belong to.
        self._began_with_item = False
        self._after_model_role = False

    def add(self, message: Fields, *, same_response: bool = False) -> None:
        entries = entries_of(message)
        refuse_unread_calls(message, entries)
        stamp(entries, time_of(first(message, "timestamp", "created_at", "createdAt")))
        # Gemini's clients keep each piece of a streamed reply as a message of its own.
        is_piece = self._after_model_role and message.get("role") == "model"
        self._after_model_role = message.get("role") == "model"
        if not (entries and isinstance(part := entries[0], Reply)):
            self._open = None
        elif self._open and is_piece:
            absorb(self._open, part)
            self._open.texts = ["".join(self._open.texts)] if self._open.texts else []
            del entries[0]
        elif self._open and (
            same_response or is_item(message) or (self._began_with_item and not self._open.texts)
        ):
            absorb(self._open, part)
            del entries[0]
        else:
            self._open, self._began_with_item = part, is_item(message)
        self.replies += [entry for entry in entries if isinstance(entry, Reply)]
        self.entries += entries

    def extend(self, messages: object, name: str, *, same_response: bool = False) -> None:
        if not isinstance(messages, list):
            raise BadSession(f"{name} must be an array of messages")
        for position, message in enumerate(messages):
            if not isinstance(message, dict):
                raise BadSession(f"{name}[{position}] must be an object")
            try:
                self.add(message, same_response=same_response)
            except BadSession as error:
                raise BadSession(f"{name}[{position}].{error}") from None

    def extend_with_response(self, response: Fields, *, after_messages: bool) -> None:
        """Add what the API answered, in whichever of its forms the log has it."""
        self._open = None
        output = response.get("output")
        if message := as_object(_choice(response).get("message")):
            self.extend([{"role": "assistant"} | message], "choices")
        elif "candidates" in response and (content := as_object(_choice(response).get("content"))):
            self.extend([content | {"role": "model"}], "candidates")
        elif is_message(message := as_object(as_object(output).get("message"))):
            self.extend([message], "output.message")  # Bedrock's form.
        elif response.get("role") == "assistant":
            self.extend([response], "response")
        elif _starts_with_message(output):
            self.extend(output, "output", same_response=response.get("object") == "response")
        elif is_message(output):
            self.extend([output], "output")
        elif isinstance(output, str) and not after_messages:
            self.add({"role": "assistant", "content": output})


@dataclass
class _Lines:
    chat: Chat = field(default_factory=Chat)
    derived_id: str = ""


def _starts_with_message(value: object) -> bool:
    if not (isinstance(value, list) and value):
        return False
    return is_message(value[0]) and not _is_another_format(value[0])


def _contents(contents: Any) -> Any:
    """Return Gemini's `contents`, in which a message without a role is the user's."""
    if not isinstance(contents, list):
        return contents
    return [
        each | {"role": each.get("role") or "user"} if "parts" in as_object(each) else each
        for each in contents
    ]


def _is_another_format(fields: Fields) -> bool:
    """Tell a session document, a Langfuse trace or a flat event, which may all hold messages."""
    if "observations" in fields or {"session_id", "events"} <= fields.keys():
        return True
    return {"type", "session_id", "timestamp"} <= fields.keys()


def _response_of(log: Fields) -> Fields:
    return as_object(log.get("response")) or log


def _choice(response: Fields) -> Fields:
    return first_object(first(response, "choices", "candidates"))


def _complete(reply: Reply, response: Fields) -> None:
    """Give a reply the counts and the stop reason that stand beside it."""
    if all(count is None for count in reply.usage):
        reply.usage = usage_of(response)
    reply.stop_reason = (
        reply.stop_reason
        or word(_choice(response), "finish_reason", "finishReason")
        or word(as_object(response.get("incomplete_details")), "reason")
        or word(response, "stop_reason", "finish_reason", "stopReason", "finishReason")
    )
