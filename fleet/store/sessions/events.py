"""Listing events. An event's number is its batch's, and then its place there."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fleet.core import limits
from fleet.core.paging import Page, PageRequest
from fleet.records.listings import EventFilter, NumberedEvent
from fleet.store import filters
from fleet.store.database import Connection
from fleet.store.sessions.batches import INDEX, IS_CURRENT, tagged, unpacked
from fleet.store.tables import event_batches as batches
from sandbox.sessions.model import json_bytes, time_text
from sandbox.sessions.parse import FlatEvent

_PLACES = 2**20  # more than the events that fit into one document
_LEAST_COST = 2000  # what opening a batch counts for, however small it is


def page(
    conn: Connection, organisation: str, wanted: EventFilter, request: PageRequest, ascending: bool
) -> Page[NumberedEvent]:
    """Return one page. A search stops after a fixed amount of text, so its page may be empty."""
    cursor, among = request.before, wanted.among
    needles = [json_bytes(text).decode()[1:-1].casefold() for text in wanted.search]
    since = time_text(among.since) if among.since else ""
    until = time_text(among.until) if among.until else "~"
    stopped_at: list[int] = []

    def fits(event: FlatEvent) -> bool:
        return (
            since <= event.ts <= until
            and event.event_type in (wanted.event_types or [event.event_type])
            and event.agent_id in (among.agent_ids or [event.agent_id])
            and event.environment in (among.environments or [event.environment])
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
    among = wanted.among
    of_session = replace(among, agent_ids=(), environments=(), since=None, until=None)
    of_session = replace(of_session, latest_per_session=True)
    matching = filters.conditions(conn, organisation, of_session, owner=batches.c.organisation)
    query = INDEX.where(IS_CURRENT, *matching)
    tags = {"t": wanted.event_types, "a": among.agent_ids, "e": among.environments}
    query = query.where(*(tagged(kind, names) for kind, names in tags.items() if names))
    if among.since:
        query = query.where(batches.c.last_ts >= among.since)
    if among.until:
        query = query.where(batches.c.first_ts <= among.until)
    query = rest = query.order_by(batches.c.id if ascending else batches.c.id.desc())
    if cursor is not None:
        first = cursor // _PLACES
        rest = query.where(batches.c.id >= first if ascending else batches.c.id <= first)
    while found := conn.execute(rest.limit(100)).all():
        yield from found
        last = found[-1].id
        rest = query.where(batches.c.id > last if ascending else batches.c.id < last)
