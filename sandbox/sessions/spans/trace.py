"""The records of one trace, as a tree."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from sandbox.sessions.messages.plain import ChatMessage
from sandbox.sessions.model import digest_of
from sandbox.sessions.spans.log_records import with_logs_joined
from sandbox.sessions.spans.records.record import Record, fuller
from sandbox.sessions.spans.records.senders import sender_of

type Exchange = str  # the digest of a message of the user's, and the last reply to it
type Ending = Literal["ended", "probably_ended", "open"]


@dataclass(eq=False)
class Node:
    """A span in its place."""

    record: Record
    parent: "Node | None" = None
    depth: int = 0
    agent: str | None = None  # the nearest name, on this span or above it
    tool: "Node | None" = None  # the nearest tool span above it
    in_sub_agent: bool = False
    session_id: str | None = None  # the outermost one, on this span or above it
    in_work: bool = False  # An agent, a step, a model or a tool has a span above it.
    has_tool_spans: bool = False  # It belongs to a framework that gives every tool a span.

    @property
    def outer_agent(self) -> str | None:
        """Return the agent that was acting when this span began."""
        return self.parent.agent if self.parent else None

    @property
    def begins_agent(self) -> bool:
        """Tell whether another agent acts from this span down."""
        return self.agent != self.outer_agent

    @property
    def names_session(self) -> bool:
        """Tell whether this span names a session, and none above it does."""
        return bool(self.session_id) and not (self.parent and self.parent.session_id)

    @property
    def is_top_level(self) -> bool:
        """Tell whether this is the work of an agent that talks to the user."""
        return not (self.in_sub_agent or self.tool)


class Trace:
    """One trace's records, given in any order and any number of times. There is at least one."""

    def __init__(self, records: Iterable[Record]) -> None:
        by_id: dict[str, Record] = {}
        for record in records:
            by_id[record.span_id] = fuller(by_id.get(record.span_id, record), record)
        self.records = list(by_id.values())
        spans = {record.span_id: record for record in with_logs_joined(self.records)}
        # Parents come before their children, and spans of one depth are in order of time.
        self.nodes = sorted(_placed(spans), key=lambda node: (node.depth, node.record.order))
        self.trace_id = self.nodes[0].record.trace_id
        times = [time for each in spans.values() for time in (each.start, each.end) if time]
        self.start, self.end = min(times, default=None), max(times, default=None)
        self._moved: Trace | None = None

    @cached_property
    def root(self) -> Record | None:
        """Return the span that has no parent, if it has come."""
        tops = (node.record for node in self.nodes if node.record.parent_id is None)
        return next((top for top in tops if not {"log", "unreadable"} & set(top.traits)), None)

    @cached_property
    def remote_root(self) -> Record | None:
        """Return the last span whose parent is in another process, if no other awaits its parent.

        An MCP server's span, or a remote sub-agent's, comes before the span of the turn around it.
        """
        tops = [node.record for node in self.nodes if node.parent is None and node.record.parent_id]
        if not all("remote_parent" in top.traits for top in tops):
            return None
        return max(tops, key=lambda top: top.order[1], default=None)

    @cached_property
    def named_agent(self) -> str | None:
        """Return the outermost top-level agent that has a name."""
        return next((node.agent for node in self.nodes if node.agent and node.is_top_level), None)

    @cached_property
    def outermost_work(self) -> list[Node]:
        """Return the outermost spans of agents and chains, in order of time."""
        outermost = (node for node in self.nodes if not node.in_work)
        work = (node for node in outermost if node.record.kind in ("agent", "step"))
        return sorted(work, key=lambda node: node.record.order)

    @property
    def session_id(self) -> str:
        """Return the session that the outermost span names, or else the trace's own id."""
        return next(iter(self._session_ids), self.trace_id)

    @cached_property
    def has_agent(self) -> bool:
        """Tell whether there is anything of an agent here, and not only HTTP or SQL."""
        return any(node.record.kind != "other" or node.record.has_usage for node in self.nodes)

    @cached_property
    def span_ids(self) -> frozenset[str]:
        """Return the ids of its spans and log records."""
        return frozenset(record.span_id for record in self.records)

    @cached_property
    def own_calls(self) -> list[Record]:
        """Return the spans of the top-level agents' model calls, in order of time."""
        own = (node.record for node in self.nodes if node.is_top_level)
        calls = (each for each in own if each.kind == "model" and "aside" not in each.traits)
        return sorted(calls, key=lambda record: record.order)

    @cached_property
    def leaves_a_call_open(self) -> bool:
        """Tell whether a later trace may go on with a tool call that this one began."""
        if any("paused" in node.record.traits for node in self.nodes):
            return True
        if not self.own_calls:
            return any(node.record.kind == "tool" for node in self.nodes)
        last = self.own_calls[-1]
        # Where two libraries saw the call, only the outer span may have its reply.
        spans = last, *(call for call in self.own_calls if call.span_id == last.parent_id)
        return next((s.asks_for_tools for s in spans if s.asks_for_tools is not None), False)

    @cached_property
    def can_begin_a_turn(self) -> bool:
        """Tell whether this is more than tools' spans, or log records that may repeat a span."""
        return (
            bool(self.outermost_work)
            or any("log" not in call.traits for call in self.own_calls)
            or any("prompt" in record.traits for record in self.records)
        )

    @cached_property
    def ending(self) -> Ending:
        """Tell whether the turn is over. The span around it is sent last, when it ends."""
        if self._goes_on_after_its_root:
            return "open"
        if self.root or self.remote_root:
            return "ended"
        work = [node for node in self.nodes if not node.in_work and node.record.kind != "other"]
        if not any("log" not in node.record.traits for node in work):
            return "probably_ended"
        if all(node.record.kind == "agent" for node in work):
            return "probably_ended"
        if self.own_calls and self.own_calls[-1].asks_for_tools:
            return "open"
        if [node.record.kind for node in work] == ["step"]:
            return "open" if work[0].record.is_inner_step else "probably_ended"
        is_in_a_turn = (
            n.agent or n.has_tool_spans or n.record.kind in ("tool", "step") for n in work
        )
        return "open" if any(is_in_a_turn) else "probably_ended"

    @cached_property
    def history_length(self) -> int:
        """Return how many messages its first model call was shown."""
        return len(self.own_calls[0].history) if self.own_calls else 0

    @cached_property
    def gives(self) -> Exchange | None:
        """Return the last exchange that this trace added to the conversation."""
        last = self.own_calls[-1] if self.own_calls else None
        return _last_exchange([*last.history, last.reply]) if last and last.reply else None

    @cached_property
    def follows(self) -> Exchange | None:
        """Return the exchange that stands in its first history, before the user's new message."""
        first = self.own_calls[0] if self.own_calls else None
        return (first.follows or exchange_before(first.history)) if first else None

    def starting_at(self, start: int) -> "Trace":
        """Return the same trace at another time."""
        if not (self._moved and self._moved.start == start):
            shift = start - (self.start or start)
            self._moved = Trace(
                replace(r, start=r.start and r.start + shift, end=r.end and r.end + shift)
                for r in self.records
            )
        return self._moved

    @cached_property
    def earlier_turns(self) -> frozenset[str]:
        """Return the ids of the spans of turns that another has followed within this trace.

        A caller in another process may keep one trace for a whole conversation.
        """
        tops = [node.record for node in self.nodes if node.parent is None]
        awaiting = [top.order[0] for top in tops if "remote_parent" not in top.traits]
        until = min([max(top.order[0] for top in tops), *awaiting])
        top_of: dict[Node | None, Record] = {}
        for node in self.nodes:
            top_of[node] = top_of.get(node.parent, node.record)
        turns = {
            top_of[node].span_id for node in self.outermost_work if top_of[node].order[1] <= until
        }
        inside = {node.record.span_id for node in self.nodes if top_of[node].span_id in turns}
        return frozenset(r.span_id for r in self.records if {r.span_id, r.parent_id} & inside)

    def end_of(self, span_ids: frozenset[str]) -> int:
        """Return when the last of these records ended."""
        if len(span_ids) == len(self.span_ids):
            return self.end or 0
        return max(record.order[1] for record in self.records if record.span_id in span_ids)

    @cached_property
    def has_whole_conversations(self) -> bool:
        """Tell whether each id stands on an outermost agent or chain, so that its work has come."""
        naming = [node for node in self.nodes if node.names_session]
        if self._goes_on_after_its_root:
            return False
        return bool(naming) and all(
            node in self.outermost_work or (node.record.kind == "other" and not node.in_work)
            for node in naming
        )

    def by_session(self, *, is_shared: bool = False, may_grow: bool = False) -> dict[str, "Trace"]:
        """Return the trace's part of each session. Conversations side by side are taken apart.

        If it `is_shared`, other conversations are known to stand beside those that it shows. If it
        `may_grow`, no record is left out, so that the parts can be put together again.
        """
        if len(self._session_ids) < (1 if is_shared else 2):
            return {self.session_id: self}
        members = defaultdict[str, dict[str, Record]](dict)
        as_sent = {record.span_id: record for record in self.records}
        owners: dict[str | None, str] = {}  # by the id of a span, a tool's call or a response
        for node in self.nodes:
            record = node.record
            named = node.session_id if node.session_id in self._session_ids else None
            owner = named or self.trace_id
            owners |= dict.fromkeys(filter(None, (record.span_id, record.id_of_call)), owner)
            own = members[owner]
            own[record.span_id] = as_sent.pop(record.span_id)
            above = node.parent
            while above and above.record.span_id not in own:
                own[above.record.span_id] = _as_surroundings(above.record)
                above = above.parent
        for log in as_sent.values():  # Each of these has been joined to one of the nodes.
            known = (owners[key] for key in (log.parent_id, log.id_of_call) if key in owners)
            members[next(known, self.trace_id)][log.span_id] = log
        parts = {name: Trace(own.values()) for name, own in members.items()}
        if (rest := parts.get(self.trace_id)) and not (rest._has_calls or may_grow):
            del parts[self.trace_id]
        return parts

    @cached_property
    def _goes_on_after_its_root(self) -> bool:
        """Tell whether work that began after the root had ended still awaits its parent's span.

        Codex's root is the request that starts a turn, and is answered at once.
        """
        if not (self.root and self.root.end):
            return False
        tops = (node.record for node in self.nodes if node.parent is None)
        return any(
            top.parent_id and top.order[0] > self.root.end
            for top in tops
            if "remote_parent" not in top.traits
            and not ("log" in top.traits and self.outermost_work)
        )

    @cached_property
    def _session_ids(self) -> dict[str, None]:
        """Return the outermost ids. A sub-agent's own counts only where the lead has none."""
        named = [node for node in self.nodes if node.names_session]
        named = [node for node in named if node.is_top_level] or named
        return dict.fromkeys(node.session_id for node in named if node.session_id)

    @property
    def _has_calls(self) -> bool:
        return any(node.record.kind in ("model", "tool") for node in self.nodes)


def exchange_before(history: list[ChatMessage]) -> Exchange | None:
    """Return the exchange that a history's last message follows, if that is the user's."""
    return _last_exchange(history[:-1]) if history and history[-1]["role"] == "user" else None


def _last_exchange(messages: list[ChatMessage]) -> Exchange | None:
    if not (messages and messages[-1]["role"] == "assistant" and (reply := messages[-1]["text"])):
        return None
    asked = (each["text"] for each in reversed(messages) if each["role"] == "user")
    return digest_of([next(filter(None, asked), ""), reply])[:32]


def _as_surroundings(record: Record) -> Record:
    """Keep of a span that several sessions share only what is true of each of them."""
    blank = Record(record.trace_id, record.span_id, record.parent_id, record.name, "other")
    shared = ("traits", "scope", "service", "environment", "attributes", "resource", "unread")
    return replace(blank, **{name: getattr(record, name) for name in shared})


def _placed(by_id: dict[str, Record]) -> list[Node]:
    children = defaultdict[str | None, list[Record]](list)
    for record in by_id.values():
        children[record.parent_id].append(record)
    # Spans whose parents form a cycle are reached from no top, so the earliest is made one.
    tops = sorted(by_id.values(), key=lambda record: (record.parent_id in by_id, record.order))
    nodes: dict[str, Node] = {}
    for top in tops:
        waiting: list[tuple[Record, Node | None]] = [(top, None)]
        while waiting:
            record, parent = waiting.pop()
            if record.span_id not in nodes:
                nodes[record.span_id] = node = _node(record, parent)
                waiting += [(child, node) for child in children[record.span_id]]
    return list(nodes.values())


def _node(record: Record, parent: Node | None) -> Node:
    node = Node(record, parent, agent=record.agent, session_id=record.session_id)
    node.in_sub_agent = "sub_agent" in record.traits
    node.has_tool_spans = sender_of(record.scope).runs_tools
    if parent:
        node.depth = parent.depth + 1
        node.agent = record.agent or parent.agent
        node.tool = parent if parent.record.kind == "tool" else parent.tool
        node.in_sub_agent |= parent.in_sub_agent or parent.agent not in (None, node.agent)
        node.session_id = parent.session_id or record.session_id
        node.in_work = parent.in_work or parent.record.kind != "other"
        node.has_tool_spans |= parent.has_tool_spans
    return node
