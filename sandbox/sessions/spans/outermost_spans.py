"""What the outermost spans of a session say: its agent, its attributes, and how a turn ended."""

from typing import Any

from sandbox.sessions.messages.plain import said
from sandbox.sessions.spans.records.record import Record
from sandbox.sessions.spans.records.senders import sender_of
from sandbox.sessions.spans.records.session_attributes import attached_to
from sandbox.sessions.spans.trace import Node, Trace


def agent_name(traces: list[Trace]) -> str:
    """Return the outermost agent's name, or else the root span's, or else the service's."""
    if named := next(filter(None, (trace.named_agent for trace in traces)), None):
        return named
    top = traces[0].root or traces[0].nodes[0].record
    is_a_call = top.kind in ("model", "embedding", "tool") or {"log", "request"} & set(top.traits)
    services = (node.record.service for trace in traces for node in trace.nodes)
    name = next(filter(None, services), "") if is_a_call else top.name
    # A span's name can be any text, and an agent's cannot.
    return "".join(each if each.isprintable() else " " for each in name[:120]).strip()


def attributes_of(traces: list[Trace]) -> dict[str, Any]:
    """Return the sender's own attributes. Later turns win, and within one the outer spans do."""
    attributes: dict[str, Any] = {}
    for trace in traces:
        attributes |= trace.nodes[0].record.resource
        for node in reversed(trace.nodes):
            attributes |= node.record.attributes
            if not node.in_work or (node.record.kind == "agent" and node.is_top_level):
                attributes |= attached_to(node.record) | node.record.attributes
    return attributes


def deciding_spans(trace: Trace) -> list[Record]:
    """Return the spans whose status is the turn's.

    Those are the last top-level agent's and the outermost span around it. The root speaks only
    where neither has a status, and the status of an HTTP request is never an agent's.
    """
    if trace.ending == "open":
        return []
    agents = [
        node.record
        for node in trace.nodes
        if node.begins_agent and not node.outer_agent and node.is_top_level
        if node.record.kind not in ("model", "tool")
    ]
    outermost = [node.record for node in trace.outermost_work]
    lasts = (max(each, key=lambda r: r.order[1], default=None) for each in (agents, outermost))
    deciding = [record for record in lasts if record]
    if (root := trace.root or trace.remote_root) and not any(record.status for record in deciding):
        if not (deciding and "request" in root.traits):
            deciding.append(root)
    return deciding


def outcome_of(records: list[Record]) -> str | None:
    """Return the outcome that these spans' statuses give."""
    statuses = {record.status for record in records}
    if "error" in statuses:
        return "failed"
    return "success" if "ok" in statuses else None


def give_answer(trace: Trace, calls: list[Node]) -> None:
    """Give a turn's last call the agent's answer, where only the agent's span has it."""
    own = [call.record for call in calls if call.is_top_level and call.record.kind != "embedding"]
    outermost = [record for record in deciding_spans(trace) if record.kind in ("agent", "step")]
    answers = [record for record in outermost if record.answer is not None]
    for call in calls:
        if call.record.kind == "agent" and call.record.reply is None:
            call.record.reply = said("assistant", call.record.answer)
        call.record.answer = None
    if not own:
        return
    replies = [record.reply for record in outermost if record.kind == "agent" and record.reply]
    if replies and not any(record.reply for record in own):
        own[-1].reply = replies[0]
    elif answers and (sender_of(answers[-1].scope).uses_templates or own[-1].reply is None):
        own[-1].answer = answers[-1].answer
