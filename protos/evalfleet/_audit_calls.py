"""Holds the client's call that reads the audit trail."""

from collections.abc import Iterator
from datetime import datetime

from evalfleet._connection import Connection
from evalfleet.v1 import audit_pb2


class AuditCalls(Connection):
    """Reads the audit trail. Only the operator may name another organisation."""

    def list_audit_entries(
        self,
        *,
        actor: str = "",
        action: str = "",
        target: str = "",
        session_id: str = "",
        attributes: str = "",
        since: datetime | None = None,
        until: datetime | None = None,
        organisation: str = "",
    ) -> Iterator[audit_pb2.AuditEntry]:
        """Yield who changed something, signed in or exported a session, the newest first.

        `session_id` finds a session's entries even after its deletion. `attributes`, such as
        "user_id:u7", finds the deletions of sessions that had them.
        """
        for page in self._pages(
            self._audit.ListAuditEntries,
            actor=actor,
            action=action,
            target=target,
            session_id=session_id,
            attributes=attributes,
            since=since,
            until=until,
            organisation=organisation,
        ):
            yield from page.entries
