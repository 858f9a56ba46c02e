"""Deleting what is past its retention period."""

from dataclasses import dataclass
from datetime import timedelta

from fleet.core.clock import now
from fleet.store.accounts import keys
from fleet.store.database import Database
from fleet.store.feedback import feedback
from fleet.store.sessions import erasure, expiry, traces


@dataclass
class Retention:
    """Events or results for which no days are given are kept for ever. Feedback is a result."""

    database: Database
    event_days: float | None
    result_days: float | None

    async def apply(self) -> None:
        """Delete what is too old, in short transactions."""
        if self.event_days:
            cutoff = now() - timedelta(days=self.event_days)
            for expire in traces.expire, expiry.expire_batches, expiry.expire_documents:
                while await self.database.write(expire, cutoff):
                    self.database.note_deletion()
        if self.result_days:
            cutoff = now() - timedelta(days=self.result_days)
            for organisation in await self.database.read(keys.organisation_names):
                for delete in erasure.expire_results, feedback.expire:
                    while await self.database.write(delete, organisation, cutoff):
                        self.database.note_deletion()
