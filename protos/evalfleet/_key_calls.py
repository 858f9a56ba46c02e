"""Holds the client's calls that manage keys, members and organisations."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, timezone

from evalfleet._connection import Connection
from evalfleet.v1 import keys_pb2, members_pb2


class KeyCalls(Connection):
    """Manages keys, members and organisations. Only the operator may name another organisation."""

    def create_key(
        self,
        name: str,
        permissions: Sequence[str],
        *,
        organisation: str = "",
        expires: timedelta | datetime | None = None,
    ) -> keys_pb2.CreateKeyResponse:
        """Make a key, and return it with its secret, which cannot be read again.

        It `expires` after so long or at that time, and by default when the caller's own key does.
        """
        expires_at = (
            datetime.now(timezone.utc) + expires if isinstance(expires, timedelta) else expires
        )
        return self._call(
            self._keys.CreateKey,
            name=name,
            permissions=permissions,
            organisation=organisation,
            expires_at=expires_at,
        )

    def list_keys(self, *, organisation: str = "") -> Iterator[keys_pb2.Key]:
        """Yield the organisation's keys, the newest first, revoked ones included."""
        for page in self._pages(self._keys.ListKeys, organisation=organisation):
            yield from page.keys

    def revoke_key(self, key_id: str, *, organisation: str = "") -> keys_pb2.Key:
        """Revoke a key with immediate effect, and return it."""
        return self._call(self._keys.RevokeKey, key_id=key_id, organisation=organisation).key

    def create_organisation(self, name: str) -> keys_pb2.CreateOrganisationResponse:
        """Make an organisation, and return its first key. Only the operator may."""
        return self._call(self._keys.CreateOrganisation, name=name)

    def list_organisations(self) -> list[str]:
        """Return the names of all organisations. Only the operator may ask."""
        return list(self._call(self._keys.ListOrganisations).names)

    def add_member(
        self, role: str, *, email: str = "", group: str = "", organisation: str = ""
    ) -> members_pb2.Member:
        """Let an e-mail address, or a group, sign in as a viewer, reviewer, author or admin."""
        return self._call(
            self._members.AddMember, role=role, email=email, group=group, organisation=organisation
        ).member

    def list_members(self, *, organisation: str = "") -> members_pb2.ListMembersResponse:
        """Return the `members`, and the `people` who have signed in as one of them."""
        return self._call(self._members.ListMembers, organisation=organisation)

    def set_member_role(
        self, role: str, *, email: str = "", group: str = "", organisation: str = ""
    ) -> members_pb2.SetMemberRoleResponse:
        """Change a member's role at once. The answer lists the keys that this revoked."""
        return self._call(
            self._members.SetMemberRole,
            role=role,
            email=email,
            group=group,
            organisation=organisation,
        )

    def remove_member(
        self, *, email: str = "", group: str = "", organisation: str = ""
    ) -> members_pb2.RemoveMemberResponse:
        """Remove a member, sign them out and revoke their keys, except those that only send."""
        return self._call(
            self._members.RemoveMember, email=email, group=group, organisation=organisation
        )
