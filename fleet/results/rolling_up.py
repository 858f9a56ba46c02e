"""Brings the hourly roll-ups up to date in the background. No answer waits for that."""

import asyncio
import random
import time
from dataclasses import dataclass, field

from fleet.store.database import Database
from fleet.store.scores.hourly import hours, roll_up_upkeep
from fleet.store.scores.hourly.roll_up_upkeep import Hour


@dataclass
class RollUps:
    """Leaves an hour alone while it is still changing, as under a backfill."""

    database: Database
    _seen: dict[Hour, int] = field(default_factory=dict)

    async def sweep_memory(self) -> None:
        """Forget the figures that nobody asks for, and those of hours with a deleted session."""
        for organisation in self.database.hour_memory.to_sweep():
            await self.database.read(hours.sweep, organisation)

    async def roll_up(self) -> None:
        """Work out again each stale hour that has not changed since the last call."""
        before, self._seen = self._seen, await self.database.read(roll_up_upkeep.stale)
        quiet = [hour for hour, mark in self._seen.items() if before.get(hour) == mark]
        random.shuffle(quiet)  # Several processes then seldom work on the same one.
        for hour in quiet:
            started = time.monotonic()
            while await self.database.write(roll_up_upkeep.merge_marks, hour):
                pass
            if fresh := await self.database.read(roll_up_upkeep.work_out, hour):
                await self.database.write(roll_up_upkeep.store, fresh)
            await asyncio.sleep(time.monotonic() - started)  # Scoring keeps half of the time.
