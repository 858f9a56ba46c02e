"""Makes one session of flat events and of what spans show, where an agent sends both.

Every event stays. Where both show the same thing, one of the two is marked as a repeat, and the
views pass over it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from sandbox.sessions.model import REPEAT, Event, Session, time_text
from sandbox.sessions.unrecorded import EVENTS_OF_VIEW
from sandbox.sessions.views.items import ToolCall
from sandbox.sessions.views.pairing import Pair
from sandbox.sessions.views.turns import end_of
from sandbox.sessions.views.views import Views

# Flat events that are further than this from every span are of a turn that has no spans.
_NEAR = timedelta(minutes=1)


def merged(flat: Session, traced: Session) -> Session:
    """Return the session that has the events of both."""
    own, shown = Views(flat), Views(traced)
    near = _around(traced)
    repeats = {
        id(event)
        for find in (_repeated_tools, _repeated_models, _repeated_messages, _repeated_ends)
        for event in find(own, shown, near)
    }
    has_start = any(_is_top_level(own, "agent_start"))
    lead, other = (flat, traced) if has_start and flat.agent_id else (traced, flat)
    events: list[Event] = []
    for event in sorted([*traced.events, *flat.events], key=lambda event: event.ts):
        payload = event.payload | {REPEAT: True} if id(event) in repeats else event.payload
        agent_id = None if event.agent_id == lead.agent_id else event.agent_id
        events.append(Event(len(events) + 1, event.ts, event.event_type, payload, agent_id))
    ends = [traced.ended_at, *([flat.ended_at] if any(_is_top_level(own, "agent_end")) else [])]
    return replace(
        lead,
        environment=lead.environment or other.environment,
        started_at=min(flat.started_at, traced.started_at) if traced.timed else flat.started_at,
        ended_at=end_of(events, max(ends)),
        events=events,
        attributes=traced.attributes | own.attributes,
        timed=True,
        unrecorded=tuple(
            sorted({*flat.unrecorded, *traced.unrecorded} - _shown_whole(own, repeats))
        ),
        how_to_record=traced.how_to_record | flat.how_to_record,
    )


def _around(traced: Session) -> tuple[str, str]:
    start, end = map(datetime.fromisoformat, (traced.started_at, traced.ended_at))
    return time_text(start - _NEAR), time_text(end + _NEAR)


def _is_top_level(views: Views, event_type: str) -> Iterator[Event]:
    flagged = zip(views.events, views.top_level, strict=True)
    return (event for event, top_level in flagged if top_level and event.event_type == event_type)


def _shown_whole(own: Views, repeats: set[int]) -> set[str]:
    """Return the views that the flat events vouch for, by telling a whole session with them."""
    if not (any(_is_top_level(own, "agent_start")) and any(_is_top_level(own, "agent_end"))):
        return set()
    counted = {event.event_type for event in own.events if id(event) not in repeats}
    views = {view for view, types in EVENTS_OF_VIEW.items() if not counted.isdisjoint(types)}
    if "model_calls" in views and own.messages:
        views.add("messages")
    elif "model_calls" not in views:
        views.discard("messages")
    return views - own.declared


def _repeated_tools(own: Views, shown: Views, near: tuple[str, str]) -> Iterator[Event]:
    """Match calls by their ids, or else by their names. Of two, the one that tells more counts."""
    by_key = defaultdict[tuple[str, str | None], list[tuple[ToolCall, Pair]]](list)
    flat_ids = {call.id for call in own.tool_calls} - {None}
    for call, pair in reversed(list(zip(shown.tool_calls, shown.tool_pairs, strict=True))):
        by_key[("id", call.id) if call.id in flat_ids else ("name", call.name)].append((call, pair))
    for call, pair in zip(own.tool_calls, own.tool_pairs, strict=True):
        first = pair.use or pair.result
        assert first
        if call.id and by_key["id", call.id]:
            twin, twins_pair = by_key["id", call.id].pop()
            loser = twins_pair if _worth(call) > _worth(twin) else pair
        elif (named := by_key["name", call.name]) and near[0] <= first.ts <= near[1]:
            if call.id and named[-1][0].id:
                continue  # Different ids are different calls.
            twin, twins_pair = named.pop()
            loser = twins_pair if call.failed and not twin.failed else pair
        else:
            continue
        yield from filter(None, (loser.use, loser.result))


def _worth(call: ToolCall) -> tuple[bool, bool, int]:
    return call.failed, call.answered, (call.arguments is not None) + (call.output is not None)


def _repeated_models(own: Views, shown: Views, near: tuple[str, str]) -> Iterator[Event]:
    """Take the calls of a model from the spans, wherever those have any."""
    if shown.model_calls:
        calls = (event for event in own.events if event.event_type in EVENTS_OF_VIEW["model_calls"])
        yield from (event for event in calls if near[0] <= event.ts <= near[1])


def _repeated_messages(own: Views, shown: Views, near: tuple[str, str]) -> Iterator[Event]:
    said = Counter(message.text for message in shown.messages if message.role == "user")
    for message, events in own.message_events:
        if message.role == "user" and said[message.text] and near[0] <= events[0].ts <= near[1]:
            said[message.text] -= 1
            yield from events


def _repeated_ends(own: Views, shown: Views, near: tuple[str, str]) -> Iterator[Event]:
    """Of two last ends, keep the one that has an outcome, and of two outcomes the sender's own."""
    ends = [list(_is_top_level(views, "agent_end"))[-1:] for views in (own, shown)]
    if not all(ends):
        return
    [flat_end], [spans_end] = ends
    openings = (
        e.ts for e in shown.events if e.event_type in ("agent_start", "human_input", "turn_start")
    )
    if max(openings, default="") <= flat_end.ts <= near[1]:
        yield flat_end if own.outcome is None else spans_end
