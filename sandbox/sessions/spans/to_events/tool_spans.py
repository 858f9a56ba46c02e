"""Finds one span for each call of a tool, however many layers made a span of it."""

import re
from collections.abc import Iterable
from dataclasses import replace

from sandbox.sessions.spans.records.record import Record
from sandbox.sessions.spans.trace import Node, Trace

_MOST_AT_ONCE = 64  # Spans further apart than this in order of time are not compared.


def tool_spans_in(traces: Iterable[Trace]) -> list[Node]:
    """Return the outermost span of each call, as a copy with what its other layers recorded."""
    nested = [node for trace in traces for node in _outermost(trace)]
    kept: list[Node] = []
    for node in sorted(
        nested, key=lambda n: (n.record.order[0], -n.record.order[1], n.record.order)
    ):
        # A layer that was not given the context of the one around it stands beside it.
        around = (o for o in reversed(kept[-_MOST_AT_ONCE:]) if _encloses(o.record, node.record))
        if outer := next(around, None):
            _join(outer.record, node.record)
        else:
            kept.append(node)
    return kept


def _outermost(trace: Trace) -> list[Node]:
    calls: list[Node] = []
    call_of: dict[Node | None, Node] = {}
    for node in trace.nodes:
        if node.record.kind != "tool":
            continue
        outer = call_of.get(node.tool)
        if outer and outer.agent == node.agent and _are_one_call(outer.record, node.record):
            _join(outer.record, node.record)
        else:
            calls.append(outer := replace(node, record=replace(node.record)))
        call_of[node] = outer
    return calls


def _join(outer: Record, inner: Record) -> None:
    """Complete a call with an inner layer. Of a call that a script made, only a failure counts."""
    is_same_call = "inner_layer" not in inner.traits or outer.call_id == inner.call_id
    if is_same_call:
        outer.add_tool(inner)
    elif inner.status == "error":
        outer.status, outer.error = "error", outer.error or inner.error


def _are_one_call(outer: Record, inner: Record) -> bool:
    if "inner_layer" in inner.traits or _is_renamed(outer, inner):
        return True
    if outer.call_id and inner.call_id:
        return outer.call_id == inner.call_id
    return outer.tool_name == inner.tool_name


def _is_renamed(outer: Record, inner: Record) -> bool:
    """Tell whether a framework put a prefix on the name of a tool that an MCP server has."""
    prefix = (outer.tool_name or "").removesuffix(inner.tool_name or "")
    is_prefixed = prefix != outer.tool_name and re.search(r"[_.:/-]$", prefix) is not None
    return is_prefixed and outer.scope != inner.scope


def _encloses(outer: Record, inner: Record) -> bool:
    if outer.end is None or inner.end is None or inner.end > outer.end:
        return False
    is_other_layer = outer.scope != inner.scope or "inner_layer" in inner.traits
    return is_other_layer and "inner_layer" not in outer.traits and _are_one_call(outer, inner)
