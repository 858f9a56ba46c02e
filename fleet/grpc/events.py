"""Translates the calls of evalfleet.v1.EventService."""

import asyncio

from evalfleet.v1 import events_pb2 as pb
from fleet.core import limits
from fleet.core.access import Caller
from fleet.grpc.filters import filter_of
from fleet.grpc.handlers import Reply, Servicer
from fleet.grpc.messages import Fields, other_fields, page_request
from fleet.records.listings import EventFilter, NumberedEvent
from sandbox.sessions.model import json_bytes
from sandbox.sessions.views.plain import views_json


class EventServicer(Servicer):
    """Answers the RPCs of events.proto."""

    async def AddEvents(self, who: Caller, request: pb.AddEventsRequest) -> Reply:
        return await self.fleet.events.add(who, request.events_json)

    async def ListEvents(self, who: Caller, request: pb.ListEventsRequest) -> Reply:
        search = [text for text in request.search if text]
        wanted = EventFilter(filter_of(request), list(request.event_types), search)
        page = page_request(request, limits.EVENT_PAGE_SIZE)
        return await self.fleet.sessions.events(who, wanted, page, ascending=request.ascending)

    async def ExportSession(self, who: Caller, request: pb.ExportSessionRequest) -> Reply:
        document, revision = await self.fleet.sessions.export_with_revision(who, request.session_id)
        views = await asyncio.to_thread(views_json, document) if request.views else b""
        return {"session_json": document, "session_revision": revision, "views_json": views}

    async def GetAssignmentViews(self, who: Caller, request: pb.GetAssignmentViewsRequest) -> Reply:
        return {"views_json": await self.fleet.workers.views(who, request.assignment_id)}


@other_fields.register
def _event(numbered: NumberedEvent) -> Fields:
    fields = numbered.event._asdict()
    fields["payload_json"] = json_bytes(fields.pop("payload"))
    return fields
