"""Translates the call of evalfleet.v1.AuditService."""

from evalfleet.v1 import audit_pb2 as pb
from fleet.core.access import Caller
from fleet.grpc.filters import filter_of
from fleet.grpc.handlers import Reply, Servicer
from fleet.grpc.messages import Fields, other_fields, page_request
from fleet.records.audit import Entry, EntryFilter
from sandbox.sessions.model import json_bytes


class AuditServicer(Servicer):
    """Answers the RPC of audit.proto."""

    async def ListAuditEntries(self, who: Caller, request: pb.ListAuditEntriesRequest) -> Reply:
        read = filter_of(request, "session_id")  # Here that is one id, and never a list.
        names = request.actor, request.action, request.target, request.session_id
        wanted = EntryFilter(*names, read.attributes, read.since, read.until)
        return await self.fleet.audit.page(who, wanted, page_request(request), request.organisation)


@other_fields.register
def _entry(entry: Entry) -> Fields:
    return {"details_json": json_bytes(entry.details).decode()}
