"""Translates the calls of evalfleet.v1.KeyService."""

from evalfleet.v1 import keys_pb2 as pb
from fleet.core.access import Caller
from fleet.grpc.handlers import Servicer
from fleet.grpc.messages import page_request


class KeyServicer(Servicer):
    """Answers each RPC that keys.proto describes, by the method of the same name."""

    async def CreateKey(self, caller: Caller, request: pb.CreateKeyRequest) -> pb.CreateKeyResponse:
        permissions = list(request.permissions)
        new = await self.fleet.keys.create(caller, request.name, permissions, request.organisation)
        return pb.CreateKeyResponse(key=pb.Key(**vars(new.key)), secret=new.secret)

    async def ListKeys(self, caller: Caller, request: pb.ListKeysRequest) -> pb.ListKeysResponse:
        page = await self.fleet.keys.page(caller, page_request(request), request.organisation)
        keys = [pb.Key(**vars(key)) for key in page.items]
        return pb.ListKeysResponse(keys=keys, next_page_token=page.next_token)

    async def RevokeKey(self, caller: Caller, request: pb.RevokeKeyRequest) -> pb.RevokeKeyResponse:
        key = await self.fleet.keys.revoke(caller, request.key_id, request.organisation)
        return pb.RevokeKeyResponse(key=pb.Key(**vars(key)))

    async def CreateOrganisation(
        self, caller: Caller, request: pb.CreateOrganisationRequest
    ) -> pb.CreateOrganisationResponse:
        new = await self.fleet.keys.create_organisation(caller, request.name)
        return pb.CreateOrganisationResponse(key=pb.Key(**vars(new.key)), secret=new.secret)

    async def ListOrganisations(
        self, caller: Caller, request: pb.ListOrganisationsRequest
    ) -> pb.ListOrganisationsResponse:
        return pb.ListOrganisationsResponse(names=await self.fleet.keys.organisations(caller))
