"""Puts a session's traces in the order in which they happened, whatever their hosts' clocks say."""

from collections import defaultdict
from collections.abc import Iterable

from sandbox.sessions.spans.trace import Exchange, Trace

_GAP = 1_000_000  # in nanoseconds, between a turn that is moved and the one before it
_MOST_COMPARED = 8


def in_order(traces: Iterable[Trace]) -> list[Trace]:
    """Order traces by time, except that one whose history holds another's reply comes after it.

    Such a trace is moved in time to just after the other, because events are read by their times.
    """
    by_time = sorted(traces, key=lambda trace: (trace.start or 0, trace.trace_id))
    to_come = defaultdict[Exchange | None, list[Trace]](list)
    for trace in by_time:
        if trace.gives:
            to_come[trace.gives].append(trace)
    placed: list[Trace] = []
    given: set[Exchange | None] = set()
    held_back = defaultdict[Trace, list[Trace]](list)
    for trace in by_time:
        if awaited := _awaited(trace, to_come.get(trace.follows, []), trace.follows in given):
            held_back[awaited].append(trace)
            continue
        waiting = [(trace, trace)]
        while waiting:
            original, moved = waiting.pop()
            placed.append(moved)
            if original.gives:
                given.add(original.gives)
                to_come[original.gives].remove(original)
            followers = reversed(held_back.pop(original, []))
            waiting += [(each, each.starting_at((moved.end or 0) + _GAP)) for each in followers]
    # Traces that each hold the other's reply prove nothing, and keep their times.
    placed += [trace for own in held_back.values() for trace in own]
    return sorted(placed, key=lambda trace: (trace.start or 0, trace.trace_id))


def _awaited(trace: Trace, givers: list[Trace], was_given: bool) -> Trace | None:
    """Return the later trace that gave the reply which this one follows.

    The same words may be exchanged again and again. Then the length of the histories decides.
    """
    longest = trace.history_length - 1 if was_given else trace.history_length
    others = [e for e in givers[:_MOST_COMPARED] if e is not trace and e.history_length <= longest]
    return max(others, key=lambda each: each.history_length, default=None)
