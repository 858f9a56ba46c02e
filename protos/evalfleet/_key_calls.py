"""Holds the client's calls that manage keys and organisations."""

from collections.abc import Iterator, Sequence

from evalfleet._connection import Connection
from evalfleet.v1 import keys_pb2


class KeyCalls(Connection):
    """Manages keys and organisations. Only the operator may name another organisation."""

    def create_key(
        self, name: str, permissions: Sequence[str], *, organisation: str = ""
    ) -> keys_pb2.CreateKeyResponse:
        """Make a key, and return it with its secret, which cannot be read again."""
        return self._call(
            self._keys.CreateKey, name=name, permissions=permissions, organisation=organisation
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
