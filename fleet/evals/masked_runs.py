"""Keeps an eval that is being tried from passing a stored session because of its masking."""

import asyncio
from collections.abc import Sequence

from authoring.masking.rules import Rules
from fleet.evals.masking import MaskingService, as_unseen
from fleet.store.database import Connection
from fleet.store.sessions import masking, revisions, sessions
from sandbox.evals.eval import Program
from sandbox.jail.handover import SealedSession
from sandbox.runs.run import Run
from sandbox.runs.runner import JailSlot
from sandbox.sessions.model import Session


class MaskedRuns:
    """Runs evals on one organisation's sessions. Those that masking blinds are unseen."""

    def __init__(self, service: MaskingService, organisation: str) -> None:
        self.jails = service.runner.jails
        self._service = service
        self._organisation = organisation
        self._trying = asyncio.Lock()  # Sessions that run side by side need the same trial.

    async def run(
        self,
        programs: Sequence[Program],
        session: SealedSession,
        turn: JailSlot | None,
        *,
        owner: str,
    ) -> list[Run]:
        """Return one run for each program, in order."""
        runs = await self._service.runner.run(programs, session, turn, owner=owner)
        pairs = list(zip(programs, runs, strict=True))
        if not (in_scope := [program for program, run in pairs if not run.out_of_scope]):
            return runs
        content, had = await self._service.database.read(self._stored, session.session_id)
        if not content:
            return runs
        async with self._trying:
            blind = await self._service.blinded(
                self._organisation, had, content, in_scope, admitted=False
            )
        return [as_unseen(run) if program in blind else run for program, run in pairs]

    def _stored(self, conn: Connection, session_id: str) -> tuple[Session | None, list[Rules]]:
        """Return a session with the rules that may have masked it. A made-up one is not stored."""
        if not (stored := sessions.find(conn, self._organisation, session_id)):
            return None, []
        had = masking.since_arrival(conn, self._organisation, stored.id)
        return revisions.content(conn, stored.revision_row) if any(had) else None, had
