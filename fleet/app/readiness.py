"""Whether this process can work: a real jail has run, and the database answers and has room."""

import time

from fleet.core import logs
from fleet.core.errors import FleetError
from fleet.store.database import Database, ping
from sandbox.jail.errors import JailUnavailable
from sandbox.probe import probe
from sandbox.runs.runner import Runner

_PROBE_SECONDS = 30


class Readiness:
    """Knows whether this process can do its work, and if not, why."""

    def __init__(self, database: Database, runner: Runner) -> None:
        self._database = database
        self._runner = runner
        self._probed_at = -float("inf")
        self.jail_fault: str | None = None
        self.database_fault: str | None = None
        self.draining = False

    @property
    def fault(self) -> str | None:
        """Return why it is not ready, or None if it is."""
        return "shutting down" if self.draining else self.jail_fault or self.database_fault

    async def check(self) -> None:
        """Ask the database, and try a jail if that is due."""
        if self.jail_fault or time.monotonic() - self._probed_at > _PROBE_SECONDS:
            await self.probe_jail()
        try:
            await self._database.read(ping)
            is_full = await self._database.read(self._database.is_full)
            self.database_fault = "the database's disk is full" if is_full else None
        except FleetError as error:
            self.database_fault = str(error)

    async def probe_jail(self) -> None:
        """Run a small eval in a real jail, and note what went wrong."""
        self._probed_at = time.monotonic()
        try:
            await probe(self._runner)
        except JailUnavailable as error:
            if not self.jail_fault:
                logs.warning("not ready: cannot start a jail", cause=error.cause, cure=error.cure)
            self.jail_fault = str(error)
        else:
            if self.jail_fault:
                logs.info("jails start again")
            self.jail_fault = None
