"""Translates the calls of evalfleet.v1.MemberService."""

from evalfleet.v1 import members_pb2 as pb
from fleet.core.access import Caller
from fleet.grpc.handlers import Reply, Servicer


class MemberServicer(Servicer):
    """Answers the RPCs of members.proto."""

    async def AddMember(self, who: Caller, request: pb.AddMemberRequest) -> Reply:
        return await self.fleet.members.add(who, request.role, **_named(request))

    async def ListMembers(self, who: Caller, request: pb.ListMembersRequest) -> Reply:
        return await self.fleet.members.all(who, request.organisation)

    async def SetMemberRole(self, who: Caller, request: pb.SetMemberRoleRequest) -> Reply:
        return await self.fleet.members.set_role(who, request.role, **_named(request))

    async def RemoveMember(self, who: Caller, request: pb.RemoveMemberRequest) -> Reply:
        return await self.fleet.members.remove(who, **_named(request))


def _named(
    request: pb.AddMemberRequest | pb.SetMemberRoleRequest | pb.RemoveMemberRequest,
) -> dict[str, str]:
    return {"email": request.email, "group": request.group, "organisation": request.organisation}
