"""What one span says, in words that no convention owns."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from sandbox.sessions.messages.plain import ChatMessage
from sandbox.sessions.model import json_bytes
from sandbox.sessions.payloads import Usage
from sandbox.sessions.spans.records.senders import sender_of
from sandbox.sessions.spans.span import Status, Trait

# A step is any other part of an agent's work, such as a chain. "other" is HTTP, SQL and the like.
SpanKind = Literal["model", "tool", "agent", "embedding", "step", "other"]

LOST_ATTRIBUTES_ADVICE = "Set OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=100000 where the agent runs."
LOST_ATTRIBUTES = (
    "Spans of model calls lost attributes to their sender's limit, so some messages and token"
    f" counts are unknown. {LOST_ATTRIBUTES_ADVICE}"
)
# Stop reasons, without letter case and punctuation.
_FINAL = ("stop", "endturn", "stopsequence", "complete", "contentfilter", "refusal", "eos")
_ASKING = ("toolcalls", "toolcall", "tooluse", "functioncall")
# These providers give the same stop reason whether or not the model asked for a tool.
_VAGUE_PROVIDERS = ("gemini", "google", "vertex", "gcp", "ollama")
_PASSED_ON: tuple[Trait, ...] = ("aside", "withheld", "several_requests")


@dataclass
class Record:
    """One span, reduced. `vars(record)` is plain JSON, and `Record(**fields)` reads it back.

    Only `history` grows with the conversation, so a store can keep its messages apart.
    """

    trace_id: str
    span_id: str
    parent_id: str | None
    name: str
    kind: SpanKind
    start: int | None = None
    end: int | None = None
    status: Status | None = None
    error: str | None = None
    error_type: str | None = None
    scope: str | None = None
    lost_attributes: bool = False
    traits: list[Trait] = field(default_factory=list)
    position: int = 0

    session_id: str | None = None
    agent: str | None = None
    service: str | None = None
    environment: str | None = None
    attributes: dict[str, Any] = field(default_factory=dict)  # the release and the user
    resource: dict[str, Any] = field(default_factory=dict)  # the sender's own attributes there

    model: str | None = None
    provider: str | None = None
    response_id: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    stop_reason: str | None = None
    history: list[ChatMessage] = field(default_factory=list)
    follows: str | None = None  # a digest of the last exchange that was cut from its history
    reply: ChatMessage | None = None
    answer: str | None = None  # what an agent returned, which need not be a model's text

    tool_name: str | None = None
    call_id: str | None = None
    arguments: Any = None
    output: Any = None

    unread: dict[str, Any] = field(default_factory=dict)  # the attributes that nothing read

    @property
    def counts(self) -> tuple[int | None, int | None]:
        """Return the input and output tokens."""
        return self.input_tokens, self.output_tokens

    @property
    def has_usage(self) -> bool:
        """Tell whether the span counts tokens."""
        return self.counts != (None, None)

    @property
    def id_of_call(self) -> str | None:
        """Return the id by which a log record and a span of the same call find each other."""
        return self.call_id if self.kind == "tool" else self.response_id

    @property
    def is_cut_call(self) -> bool:
        """Tell whether this is a model's span that its sender cut short."""
        return self.kind == "model" and self.lost_attributes

    @property
    def order(self) -> tuple[int, int, int, str, str]:
        """Return a key that sorts spans by time, and the same way whatever order they came in."""
        start = self.start or self.end or 0
        return start, self.end or start, len(self.history), self.trace_id, self.span_id

    @property
    def shows_history(self) -> bool:
        """Tell whether the history has any content, and not only its messages' roles."""
        return any(
            message["text"] or any(each["output"] is not None for each in message["results"])
            for message in reversed(self.history)
            if message["role"] != "system"
        )

    @property
    def asks_for_tools(self) -> bool | None:
        """Tell whether a model's call asked for a tool, or return None if that cannot be told."""
        reason = re.sub("[^a-z]", "", (self.stop_reason or "")[:50].lower())
        if reason in _ASKING or (self.reply and self.reply["requests"]):
            return True
        if self.reply and not self.lost_attributes:
            return False
        # OpenInference gives every call of the Responses API the reason `stop`.
        is_vague = self.is_from(*_VAGUE_PROVIDERS) or self.name.lower().startswith("response")
        return False if reason in _FINAL and not (is_vague or self.stop_reason == "STOP") else None

    @property
    def is_inner_step(self) -> bool:
        """Tell whether a step is a node of a graph, or one round of an agent's loop."""
        operation = self.unread.get("gen_ai.operation.name")
        in_a_graph = "langgraph_node" in f"{self.unread.get('metadata')} {self.unread.keys()}"
        return in_a_graph or operation in ("agent_step", "execute_event_loop_cycle")

    def is_from(self, *providers: str) -> bool:
        """Tell whether the name of the model or of its provider has one of these words in it."""
        names = f"{self.provider} {self.model}".lower()
        return any(provider in names for provider in providers)

    def add_counts(self, other: "Record") -> None:
        """Take the counts of another record of the same call, unless this one has them."""
        if not any(self.counts) and other.has_usage:
            self.input_tokens, self.output_tokens = other.counts
        if self.counts == other.counts:
            self.offer(cached_tokens=other.cached_tokens)
            self.offer(cache_write_tokens=other.cache_write_tokens)

    def add_call(self, other: "Record") -> None:
        """Take what only another record of the same model call has."""
        self.add_counts(other)
        self.offer(model=other.model, provider=other.provider, stop_reason=other.stop_reason)
        self.offer(start=other.start, session_id=other.session_id)
        if other.shows_history and not self.shows_history:
            self.history = other.history
        self.offer(history=other.history, follows=other.follows)
        traits = {*self.traits, *(each for each in other.traits if each in _PASSED_ON)}
        if _richness(other.reply) > _richness(self.reply):
            self.reply = other.reply
            traits -= set() if "withheld" in other.traits else {"withheld"}
        self.traits = sorted(traits)

    def add_tool(self, other: "Record") -> None:
        """Take what only another record of the same tool call has. A failure in either counts."""
        self.offer(call_id=other.call_id, arguments=other.arguments, output=other.output)
        if other.kind == "tool" and other.status and self.status != "error":
            self.status = other.status
        if other.kind == "tool" and other.status == "error":
            self.error = max(self.error or "", other.error or "", key=len) or None

    def offer(self, **facts: Any) -> None:
        """Take each of these facts unless it is known already."""
        for name, value in facts.items():
            if value is not None and getattr(self, name) in (None, []):
                setattr(self, name, value)

    def offer_tokens(self, usage: Usage, total: int | None = None) -> None:
        """Take these counts, unless some are known already.

        The conventions count cached tokens inside the input, and thinking inside the output. Some
        instrumentations pass on a provider's counts, which do not. A stated `total` shows that, and
        else the sender's name does, or a cache that is larger than the whole input. Many write
        zeros where the provider gave no counts, as for a stream, and no call takes no tokens.
        """
        if sender_of(self.scope).counts_too_low:
            return
        input_tokens, output_tokens, reads, writes = usage
        cached = (reads or 0) + (writes or 0)
        unexplained = total - (input_tokens or 0) - (output_tokens or 0) if total else 0
        if input_tokens is not None and cached:
            in_the_total = unexplained == cached
            if in_the_total or cached > input_tokens or sender_of(self.scope).cache_on_top:
                input_tokens += cached
                unexplained -= cached
        if input_tokens and output_tokens is not None and unexplained > 0:
            # In Anthropic's and Bedrock's totals the rest is a cache, and elsewhere it is thinking.
            if self.is_from("anthropic", "claude", "bedrock", "aws"):
                input_tokens += unexplained
            else:
                output_tokens += unexplained
        if input_tokens or output_tokens:
            self.offer(input_tokens=input_tokens, output_tokens=output_tokens)
        if self.has_usage or reads:
            self.offer(cached_tokens=reads, cache_write_tokens=writes)

    def source(self) -> dict[str, Any]:
        """Return what an event keeps of its span."""
        source = {
            "trace_id": self.trace_id,
            "span_id": self.span_id,
            "parent_span_id": self.parent_id,
            "name": self.name,
            "attributes": self.unread,
        }
        return {key: value for key, value in source.items() if value}


def _richness(reply: ChatMessage | None) -> tuple[bool, bool, bool, int]:
    if reply is None:
        return False, False, False, 0
    has_arguments = any(request["arguments"] is not None for request in reply["requests"])
    return True, bool(reply["text"]), has_arguments, len(reply["requests"])


def unreadable(trace_id: str) -> Record:
    """Return the record that stands for whatever of a trace could not be read."""
    return Record(trace_id, "0" * 16, None, "", "other", traits=["unreadable"])


def fuller(one: Record, other: Record) -> Record:
    """Choose between two records of one span, the same way in either order. A tie gives `one`."""
    if one == other:
        return one

    def rank(record: Record) -> tuple[int, int, bytes]:
        content = json_bytes(vars(record), sort_keys=True)
        return record.end or 0, len(content), content

    return max(one, other, key=rank)
