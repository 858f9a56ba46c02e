"""Translates the calls of evalfleet.v1.EventService."""

from datetime import datetime

from evalfleet.v1 import events_pb2 as pb
from fleet.core import limits
from fleet.core.access import Caller
from fleet.grpc.filters import filter_of
from fleet.grpc.handlers import Servicer
from fleet.grpc.messages import page_request
from fleet.records.listings import EventFilter, NumberedEvent
from sandbox.sessions.model import json_bytes


class EventServicer(Servicer):
    """Answers each RPC that events.proto describes, by the method of the same name."""

    async def AddEvents(self, caller: Caller, request: pb.AddEventsRequest) -> pb.AddEventsResponse:
        return pb.AddEventsResponse(
            **vars(await self.fleet.events.add(caller, request.events_json))
        )

    async def ListEvents(
        self, caller: Caller, request: pb.ListEventsRequest
    ) -> pb.ListEventsResponse:
        search = [text for text in request.search if text]
        wanted = EventFilter(filter_of(request), list(request.event_types), search)
        paging = page_request(request, limits.EVENT_PAGE_SIZE)
        page = await self.fleet.sessions.events(caller, wanted, paging, ascending=request.ascending)
        return pb.ListEventsResponse(
            events=map(_message, page.items), next_page_token=page.next_token
        )

    async def ExportSession(
        self, caller: Caller, request: pb.ExportSessionRequest
    ) -> pb.ExportSessionResponse:
        document = await self.fleet.sessions.export(caller, request.session_id)
        return pb.ExportSessionResponse(session_json=document)


def _message(numbered: NumberedEvent) -> pb.Event:
    fields = numbered.event._asdict()
    fields["ts"] = datetime.fromisoformat(fields["ts"])
    return pb.Event(id=numbered.id, payload_json=json_bytes(fields.pop("payload")), **fields)
