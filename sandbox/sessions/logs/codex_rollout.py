"""Follows the lines of one Codex rollout.

Codex writes most things twice: as a `response_item`, which the model is shown again, and as an
`event_msg`, which the user was shown. Either may be missing, and their order differs by release.
"""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from sandbox.sessions.entries import (
    Call,
    Context,
    Entry,
    ErrorEntry,
    Gap,
    LostLine,
    Pause,
    Reply,
    ResultEntry,
    Said,
)
from sandbox.sessions.fields import Fields, listed, rest, small, word
from sandbox.sessions.logs.codex_tools import ToolCalls
from sandbox.sessions.logs.log_messages import absorb, after_tags, entries_of, stamp
from sandbox.sessions.payloads import Usage, as_object, text_of, usage_of

_INJECTED_TAGS = frozenset("""
    environment_context user_instructions user_shell_command user_action turn_aborted skill
    subagent_notification recommended_plugins hook_prompt goal_context codex_internal_context
    """.split())
_INJECTED_TEXTS = (
    "# AGENTS.md instructions",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec processes",
    "Another language model started to solve this problem",
)
_IMAGE_MARK = re.compile(r"</?image(?: [^<>]*)?>")
# The editor extension puts the open files above this heading, and the user's words below it.
_REQUEST_HEADING = "## My request for Codex:"
_REVIEW = "Codex keeps the calls of a review in another thread, which is a session of its own."


@dataclass(eq=False)
class _Response:
    """One model call, while its lines come in."""

    reply: Reply
    shown: list[str] = field(default_factory=list)  # Its texts as the events give them.
    # For each text, how many more events than items had it.
    surplus: Counter[str] = field(default_factory=Counter)
    has_items: bool = False
    counted: bool = False
    counted_first: bool = False  # Old releases write the count before the items.
    closed: bool = False
    compacts: bool = False  # It wrote a summary of the history, which is no message.
    ends_turn: bool = False


class Rollout:
    """What one thread has done so far."""

    def __init__(self) -> None:
        self.outcome: str | None = None
        self.under_way = False
        self._model: str | None = None
        self._totals = Usage(0, 0, 0, 0)
        self._counts_come_last = False
        self.marks_turns = False
        self._turn_ended_at: str | None = None
        self._recorded: set[str] = set()  # The responses that have a record of their usage.
        self.forget()

    def forget(self) -> None:
        """Drop what was read, but not the totals from which later counts go on."""
        self.outcome = self._turn_ended_at = None
        self.spawned: set[str] = set()  # The threads of sub-agents, as far as events name them.
        self._entries: list[Entry] = []
        self._tools = ToolCalls(self._entries)
        self._responses: dict[Reply, _Response] = {}
        self._last: _Response | None = None
        # The user's messages since the model last spoke, which are not settled yet.
        self._user_items: list[Said] = []
        self._user_events: set[str] = set()
        self._replaced: dict[Said, Context | None] = {}

    def entries(self) -> list[Entry]:
        """Return the entries as they stand. Later lines may still be added."""
        has_counts = any(response.counted for response in self._responses.values())
        found: list[Entry] = []
        for entry in self._entries:
            if isinstance(entry, Reply):
                response = self._responses[entry]
                texts = entry.texts or response.shown
                # A count follows the tools' results, so a turn that was broken off may lack it.
                was_cut = entry.calls_tools and (response.ends_turn or response is self._last)
                if response.compacts:
                    found += [Context(source={"text": text}) for text in texts]
                    found.append(replace(entry, texts=[]))
                elif texts or response.counted or was_cut or not has_counts:
                    found.append(replace(entry, texts=texts))
            elif isinstance(entry, Said) and entry in self._replaced:
                found += filter(None, [self._replaced[entry]])
            else:
                found.append(entry)
        return found

    def turn_context(self, context: Fields) -> None:
        """Take the settings that Codex writes down before it calls the model."""
        self._model = word(context, "model") or self._model
        if self._last and self._last.counted:
            self._last.closed = True

    def compacted(self, record: Fields, ts: str | None) -> None:
        """Take the line that follows a compaction, and find the model call that made it."""
        last = self._last
        texts = last.reply.texts or last.shown if last else []
        is_summary = bool(texts) and (word(record, "message") or "").endswith(texts[-1])
        is_bare_count = last is not None and last.counted and not (last.has_items or last.shown)
        if last and not last.compacts and (is_summary or is_bare_count):
            last.compacts = last.closed = True
        elif self._responses and not self._recorded:
            # The provider made it, and this release wrote no usage for that.
            response = self._begin_response(ts)
            response.compacts = response.closed = True
        self.turn_context({})

    def lost_a_line(self) -> None:
        """Mark the place of a line that could not be read."""
        self._entries.append(LostLine())

    def item(self, item: Fields, ts: str | None) -> None:
        """Take a response item."""
        entries = entries_of(item)
        stamp(entries, ts)
        match entries:
            case [Reply() as part, *others]:
                response = self._response_for(part.text, ts, is_item=True)
                absorb(response.reply, part)
                if others and isinstance(call := others[0], Call):
                    result = others[-1] if isinstance(others[-1], ResultEntry) else None
                    self._tools.asked(call, result, late=response.counted_first)
                if not self.marks_turns:
                    self.under_way = part.text is None or item.get("phase") == "commentary"
            case [ResultEntry() as result]:
                self._tools.answered(result)
                if self._last and not self._last.counted_first:
                    self._last.closed = True
            case [Said() as said]:
                self._user_item(item.get("content"), said)
            case _:
                self._entries += entries

    def event(self, event: Fields, ts: str | None) -> None:
        """Take an event, or the item inside an `item_completed` event."""
        match event.get("type"):
            case "item_completed":
                if (item := as_object(event.get("item"))).get("type") != "item_completed":
                    self.event(item, ts)
            case "user_message" | "UserMessage":
                if event.get("kind") in (None, "plain") and (text := _words(event)):
                    self._user_event(text, ts)
            case "agent_message" | "AgentMessage":
                if (text := _words(event)) is not None:
                    self._response_for(text, ts, is_item=False).shown.append(text)
                    if not self.marks_turns:
                        self.under_way = event.get("phase") == "commentary"
            case "token_count":
                self._count(as_object(event.get("info")), ts)
            case "task_started" | "turn_started":
                self.marks_turns = self.under_way = True
                self._entries.append(Pause(self._turn_ended_at, ts=ts))
                self._last = self.outcome = self._turn_ended_at = None
            case "task_complete" | "turn_complete":
                if error := event.get("error"):
                    self._fault(as_object(error) or {"message": error}, ts)
                self._end_turn("error" if error else None, ts)
            case "turn_aborted":
                self._end_turn(word(event, "reason") or "aborted", ts)
            case "error" | "stream_error":
                self._fault(event, ts)
            case "entered_review_mode" | "EnteredReviewMode":
                self._entries.append(Gap(_REVIEW, ("model_calls", "tool_calls")))
            case "context_compacted" | "ContextCompaction":
                self.turn_context({})
            case _:
                self.spawned.update(_spawned_in(event))
                self._tools.reported(event, ts)

    def usage_record(self, record: Fields, ts: str | None) -> None:
        """Take one response's usage. Newer releases record even calls that no count includes."""
        counts, response_id = as_object(record.get("usage")), word(record, "response_id")
        if response_id and response_id not in self._recorded and any(usage := usage_of(counts)):
            self._recorded.add(response_id)
            self._counts_come_last = True
            self._give_usage(usage, counts, ts)

    def _fault(self, error: Fields, ts: str | None) -> None:
        kind = word(error, "codex_error_info", "type")
        self._entries.append(ErrorEntry(kind, word(error, "message"), ts=ts))

    def _end_turn(self, outcome: str | None, ts: str | None) -> None:
        self.outcome, self.under_way, self._turn_ended_at = outcome, False, ts
        if self._last:
            self._last.ends_turn = True
        self._user_items, self._user_events = [], set()
        if self._last and not self._last.counted_first:
            self._last.closed = True

    def _user_item(self, content: object, said: Said) -> None:
        words = []
        for block in content if isinstance(content, list) else [content]:
            if (text := text_of(block)) and not _IMAGE_MARK.fullmatch(text):
                if own := _own_words(text):
                    words.append(own)
                else:
                    self._entries.append(Context(source={"text": text}))
        said.text = "\n".join(words)
        if not words or said.text in self._user_events:
            return
        if self._user_events:
            self._entries.append(Context(source={"text": said.text}))
        else:
            self._user_items.append(said)
            self._begin_turn(said)

    def _user_event(self, text: str, ts: str | None) -> None:
        """Take the user's message from its event, which never has what Codex added to the item."""
        if not (text := _own_words(text)):
            return
        for said in self._user_items:
            context = Context(source={"text": said.text})
            self._replaced[said] = None if said.text == text else context
        self._user_items = []
        self._user_events.add(text)
        self._begin_turn(Said(text, ts=ts))

    def _begin_turn(self, said: Said) -> None:
        # Where turns are marked, a message comes when the work has begun, or is typed during it.
        self._entries += [Pause(said.ts if self.marks_turns else None, ts=said.ts), said]
        self.outcome, self.under_way = None, True
        if self._last and (self._last.counted or not self._last.reply.calls_tools):
            self._last = None
        elif self._last:
            self._last.closed = True  # The user broke in, and the call's count may yet come.

    def _response_for(self, text: str | None, ts: str | None, *, is_item: bool) -> _Response:
        """Return the model call that a piece of output belongs to."""
        self._user_items, self._user_events = [], set()
        response, sign = self._last, -1 if is_item else 1
        is_echo = response is not None and text is not None and response.surplus[text] * sign < 0
        if response is None or not (is_echo or self._takes_more(response, is_item)):
            response = self._begin_response(ts)
        if text is not None:
            response.surplus[text] += sign
        response.has_items |= is_item
        return response

    @staticmethod
    def _takes_more(response: _Response, is_item: bool) -> bool:
        if response.closed:
            return False
        if not response.counted:
            return True
        return response.counted_first and (is_item or not response.has_items)

    def _begin_response(self, ts: str | None) -> _Response:
        reply = Reply(model=self._model, ts=ts)
        self._entries.append(reply)
        self._last = self._responses[reply] = _Response(reply)
        return self._last

    def _count(self, info: Fields, ts: str | None) -> None:
        """Take a token count. Codex repeats the last one whenever its rate limits change."""
        totals = usage_of(as_object(info.get("total_token_usage")))
        last = as_object(info.get("last_token_usage"))
        usage = usage_of(last)
        if totals != Usage():
            pairs = zip(self._totals, totals, strict=True)
            if all(old == new for old, new in pairs if old is not None and new is not None):
                return
            if not any(usage):
                usage = _growth(self._totals, totals)
            self._totals = totals
        if any(usage) and not self._recorded:
            self._give_usage(usage, last, ts)

    def _give_usage(self, usage: Usage, counts: Fields, ts: str | None) -> None:
        response = self._last
        if response is None or response.counted:
            response = self._begin_response(ts)
        self._counts_come_last |= response.has_items
        response.counted, response.counted_first = True, not self._counts_come_last
        response.reply.usage = usage
        response.reply.source |= rest({"usage": small(counts)})


def _growth(before: Usage, after: Usage) -> Usage:
    """Return what was added to the totals. Totals that have fallen were begun anew."""
    pairs = [(old or 0, new) for old, new in zip(before, after, strict=True)]
    if any(new is not None and new < old for old, new in pairs):
        return after
    return Usage(*(None if new is None else new - old for old, new in pairs))


def _spawned_in(event: Fields) -> list[str]:
    """Return the threads of the sub-agents whose start an event reports."""
    threads = listed(event, "receiver_thread_ids") if event.get("tool") == "spawn_agent" else []
    named = [event.get("new_thread_id"), *threads]
    if event.get("kind") == "started":
        named.append(event.get("agent_thread_id"))
    return [thread for thread in named if isinstance(thread, str)]


def _words(event: Fields) -> str | None:
    if isinstance(content := event.get("content"), list):
        return text_of([as_object(block).get("text") for block in content])
    return text_of(event.get("message"))


def _own_words(text: str) -> str:
    if text.lstrip().startswith(_INJECTED_TEXTS):
        return ""
    if text.lstrip().startswith("# ") and _REQUEST_HEADING in text:
        return text.partition(_REQUEST_HEADING)[2].strip()
    return after_tags(text, _INJECTED_TAGS)
