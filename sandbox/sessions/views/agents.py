"""Tells the top-level agent's events from those of its sub-agents."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any


def top_level_flags(
    session_agent: str | None, events: Iterable[tuple[str, str, dict[str, Any]]]
) -> Iterator[bool]:
    """Say for each event whether a top-level agent acted in it.

    The events are (agent, type, payload), in order of time. A sub-agent is one whose `agent_start`
    has a `parent_id`. It may share its parent's name, so an event belongs to the latest start of
    its agent that is still open, or else to the last one that ended. An agent that has no start is
    top-level only if it is the session's own, or if `session_agent` is None.
    """
    open_starts: defaultdict[str, list[bool]] = defaultdict(list)
    last_ended: dict[str, bool] = {}
    for agent, event_type, payload in events:
        starts = open_starts[agent]
        if event_type == "agent_start":
            starts.append(not payload.get("parent_id"))
        top_level = starts[-1] if starts else last_ended.get(agent, session_agent in (None, agent))
        if event_type == "agent_end":
            if payload.get("parent_id"):
                top_level = False
                if starts and not starts[-1]:
                    starts.pop()
            elif starts:
                last_ended[agent] = starts.pop()
        yield top_level
