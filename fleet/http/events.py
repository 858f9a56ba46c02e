"""Serves the routes that take events in, and give them out again."""

import asyncio
import re
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Query, Request, Response
from pydantic import BaseModel, Field

from fleet.core import limits
from fleet.core.filters.syntax import escaped_list
from fleet.http.queries import CommaList, Pages, WantedSessions
from fleet.http.raw_bodies import TEXT, TIME, LargeRoute, raw_body
from fleet.http.routing import Fleet, Json, Who, router
from fleet.records.listings import EventFilter
from sandbox.sessions.views.plain import views_json

_FLAT_EVENT = {
    "type": "object",
    "description": "Any other field is part of the payload.",
    "required": ["session_id", "type", "timestamp"],
    "properties": dict.fromkeys(("session_id", "type", "agent_id", "environment"), TEXT)
    | {"timestamp": TIME},
}

_SEARCH = (
    "Text within the payload, in any letter case; repeat it for any of several. A page stops after"
    " 16 MiB have been searched, so it may be empty and still have a cursor."
)

routes = router("events", LargeRoute)


class AcceptedOut(BaseModel):
    """Says how many of a request's events were new, and how many had come before."""

    accepted: int
    duplicates: int
    skipped: int = Field(default=0, description="Always 0: a bad event refuses its whole batch.")


class EventOut(BaseModel):
    """Describes one stored event."""

    id: int
    session_id: str
    agent_id: str
    environment: str
    ts: str
    event_type: str
    payload: dict[str, Any]


class EventPage(BaseModel):
    """Holds one page of stored events."""

    events: list[EventOut]
    next_cursor: int | None


@routes.post("/events", openapi_extra=raw_body({"type": "array", "items": _FLAT_EVENT}))
async def add_events(fleet: Fleet, who: Who, request: Request) -> AcceptedOut:
    """Store all of these events, or none. It needs events:write.

    The body is an array or JSON Lines, plain, gzip or zstd, of at most 25 MiB.
    """
    async with fleet.uploads.in_chunks(who.require("events:write"), request.stream()) as body:
        return AcceptedOut(**vars(await fleet.events.add(who, body)))


@routes.get("/events", response_model=EventPage)
async def list_events(
    fleet: Fleet,
    who: Who,
    pages: Pages,
    among: WantedSessions,
    event_type: CommaList = "",
    order: str = "desc",
    search: Annotated[list[str] | None, Query(description=_SEARCH)] = None,
) -> Response:
    """List at most 1,000 events, in the order of arrival or its reverse. It needs events:read."""
    wanted = EventFilter(among, escaped_list(event_type), list(filter(None, search or ())))
    request = pages.request(limits.EVENT_PAGE_SIZE)
    page = await fleet.sessions.events(who, wanted, request, ascending=order == "asc")
    events = [{"id": each.id, **each.event._asdict()} for each in page.items]
    return Json(
        {"events": events, "next_cursor": int(page.next_token) if page.next_token else None}
    )


@routes.get("/sessions/{session_id:path}/export", response_class=Json)
async def export_session(fleet: Fleet, who: Who, session_id: str, views: bool = False) -> Response:
    """Return a session as the document that an outside evaluator is sent. It needs events:read.

    With `views`, the document has a member of that name with what hosted evals read of it.
    """
    document = await fleet.sessions.export(who, session_id)
    if views:
        plain = await asyncio.to_thread(views_json, document)
        document = b"".join([document.removesuffix(b"}"), b',"views":', plain, b"}"])
    return download(session_id, document)


def download(session_id: str, document: bytes) -> Response:
    """Return a session's document as a file to save."""
    name = f"session-{session_id}.json"
    plain = re.sub(r"[^A-Za-z0-9._-]", "_", name)
    exact = f"; filename*=UTF-8''{quote(name, safe='')}" if plain != name else ""
    return Json(document, headers={"content-disposition": f'attachment; filename="{plain}"{exact}'})
