"""Translates the calls of evalfleet.v1.KeyService."""

from datetime import UTC

from evalfleet.v1 import keys_pb2 as pb
from fleet.core.access import Caller
from fleet.core.errors import Invalid
from fleet.grpc.handlers import Reply, Servicer
from fleet.grpc.messages import page_request


class KeyServicer(Servicer):
    """Answers the RPCs of keys.proto."""

    async def CreateKey(self, who: Caller, request: pb.CreateKeyRequest) -> Reply:
        try:
            ends = request.expires_at.ToDatetime(UTC) if request.HasField("expires_at") else None
        except ValueError:
            raise Invalid("invalid_expiry", "expires_at is not a valid time") from None
        name, permissions = request.name, list(request.permissions)
        return await self.fleet.keys.create(who, name, permissions, request.organisation, ends)

    async def ListKeys(self, who: Caller, request: pb.ListKeysRequest) -> Reply:
        return await self.fleet.keys.page(who, page_request(request), request.organisation)

    async def RevokeKey(self, who: Caller, request: pb.RevokeKeyRequest) -> Reply:
        return {"key": await self.fleet.keys.revoke(who, request.key_id, request.organisation)}

    async def CreateOrganisation(self, who: Caller, request: pb.CreateOrganisationRequest) -> Reply:
        return await self.fleet.keys.create_organisation(who, request.name)

    async def ListOrganisations(self, who: Caller, _: pb.ListOrganisationsRequest) -> Reply:
        return {"names": await self.fleet.keys.organisations(who)}
