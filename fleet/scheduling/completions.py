"""Waits for evaluations to finish, with one query for all who wait."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Collection

from fleet.core.background import repeat
from fleet.core.errors import FleetError
from fleet.records.jobs import HOSTED
from fleet.store.database import Database
from fleet.store.evals import jobs

type _Inbox = asyncio.Queue[int | FleetError]


class Completions:
    """Tells waiting callers when their evaluations have finished."""

    def __init__(self, database: Database, hopeless: Callable[[], FleetError | None]) -> None:
        """`hopeless` gives the error for those who wait when nothing is going to finish."""
        self.wake = asyncio.Event()
        self._database = database
        self._hopeless = hopeless
        self._waiting: dict[tuple[_Inbox, bool], set[int]] = {}  # by inbox and `hosted_only`

    async def run(self) -> None:
        """Look for finished evaluations twice a second and whenever woken, until cancelled."""
        await repeat(self.tell_waiters, 0.5, self.wake)

    async def tell_waiters(self) -> None:
        """Tell each waiter which evaluations have finished, or why the rest never will."""
        if watched := set[int]().union(*self._waiting.values()):
            left = await self._database.read(jobs.unfinished_among, list(watched))
            all_done = watched - {row for row, _ in left}
            hosted_done = watched - {row for row, source in left if source == HOSTED}
            for (inbox, hosted_only), rows in self._waiting.items():
                finished = hosted_done if hosted_only else all_done
                for row in sorted(rows & finished):
                    inbox.put_nowait(row)
                rows -= finished
                if rows & watched and (error := self._hopeless()):
                    inbox.put_nowait(error)

    async def each(
        self, evaluation_rows: Collection[int], hosted_only: bool
    ) -> AsyncGenerator[int]:
        """Yield the rows as they finish. With `hosted_only`, only hosted jobs are awaited."""
        inbox: _Inbox = asyncio.Queue()
        rows = self._waiting[inbox, hosted_only] = set(evaluation_rows)
        self.wake.set()
        try:
            for _ in range(len(rows)):
                if isinstance(item := await inbox.get(), FleetError):
                    raise item
                yield item
        finally:
            del self._waiting[inbox, hosted_only]
