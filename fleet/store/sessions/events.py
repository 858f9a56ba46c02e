"""Listing events. An event's number is its batch's, and then its place there."""

from collections.abc import Iterator
from typing import Any

from fleet.core import limits
from fleet.core.paging import Page, PageRequest
from fleet.records.listings import EventFilter, NumberedEvent
from fleet.store.database import Connection
from fleet.store.sessions import attributes
from fleet.store.sessions.batches import INDEX, IS_CURRENT, tagged, unpacked
from fleet.store.tables import event_batches as batches
from fleet.store.tables import sessions
from sandbox.sessions.model import json_bytes, time_text
from sandbox.sessions.parse import FlatEvent

_PLACES = 2**20  # more than the events that fit into one document
_LEAST_COST = 2000  # what opening a batch counts for, however small it is


def page(
    conn: Connection, organisation: str, wanted: EventFilter, request: PageRequest, ascending: bool
) -> Page[NumberedEvent]:
    """Return one page. A search stops after a fixed amount of text, so its page may be empty."""
    cursor = request.before
    needles = [json_bytes(text).decode()[1:-1].casefold() for text in wanted.search]
    since = time_text(wanted.since) if wanted.since else ""
    until = time_text(wanted.until) if wanted.until else "~"
    stopped_at: list[int] = []

    def fits(event: FlatEvent) -> bool:
        return (
            since <= event.ts <= until
            and event.event_type in (wanted.event_types or [event.event_type])
            and event.agent_id in (wanted.agent_ids or [event.agent_id])
            and event.environment in (wanted.environments or [event.environment])
        )

    def matching() -> Iterator[tuple[int, NumberedEvent]]:
        searched = 0
        for batch in _batches(conn, organisation, wanted, cursor, ascending):
            placed = list(enumerate(unpacked(conn, batch), batch.id * _PLACES))
            if not ascending:
                placed.reverse()
            if cursor is not None:
                placed = [p for p in placed if (p[0] > cursor if ascending else p[0] < cursor)]
            searched += _LEAST_COST
            for number, event in placed:
                text = json_bytes(event.payload).decode().casefold() if needles else ""
                searched += len(text)
                if fits(event) and any(needle in text for needle in needles or [""]):
                    yield number, NumberedEvent(number, event)
            if needles and placed and searched > limits.SEARCHED_BYTES:
                stopped_at.append(placed[-1][0])
                return

    found = request.cut(matching(), lambda each: len(json_bytes(each.event)) + 100)
    return Page(found.items, str(stopped_at[0])) if stopped_at else found


def _batches(
    conn: Connection, organisation: str, wanted: EventFilter, cursor: int | None, ascending: bool
) -> Iterator[Any]:
    query = INDEX.where(IS_CURRENT)
    if wanted.session_ids:
        named = sessions.c.session_id.in_(wanted.session_ids)
        query = query.where(sessions.c.organisation == organisation, named)
    else:
        query = query.where(batches.c.organisation == organisation)
    tags = {"t": wanted.event_types, "a": wanted.agent_ids, "e": wanted.environments}
    query = query.where(*(tagged(kind, names) for kind, names in tags.items() if names))
    query = query.where(
        *attributes.matching(wanted.attributes, sessions.c.id, attributes.CURRENT_REVISION)
    )
    if wanted.since:
        query = query.where(batches.c.last_ts >= wanted.since)
    if wanted.until:
        query = query.where(batches.c.first_ts <= wanted.until)
    query = rest = query.order_by(batches.c.id if ascending else batches.c.id.desc())
    if cursor is not None:
        first = cursor // _PLACES
        rest = query.where(batches.c.id >= first if ascending else batches.c.id <= first)
    while found := conn.execute(rest.limit(100)).all():
        yield from found
        last = found[-1].id
        rest = query.where(batches.c.id > last if ascending else batches.c.id < last)
