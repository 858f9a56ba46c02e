"""Shares out jails, job slots and checker processes, which may be held for a minute."""

import asyncio
import itertools
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager


class Shares[H]:
    """Decides fairly which holder gets the next of a few shares.

    Anyone may take one while fewer than `usual` are out. The rest, up to `most`, are kept for
    holders who have none, so that nobody waits for a greedy holder to finish.
    """

    def __init__(
        self, usual: int, most: int, yields: Callable[[H], bool] = lambda _: False
    ) -> None:
        """A holder that `yields` goes after every holder that does not."""
        self._usual = usual
        self._most = most
        self._yields = yields
        self._held: Counter[H] = Counter()
        self._served: dict[H, int] = {}
        self._clock = itertools.count(1)

    @property
    def out(self) -> int:
        """Return how many shares are held now, by all holders together."""
        return self._held.total()

    def next_of(self, holders: Iterable[H]) -> H | None:
        """Return the holder to serve next, or None if none of these may take a share now.

        The one who has fewest goes first, and then the one who has waited longest.
        """
        out = self.out
        return min(
            (h for h in holders if out < (self._usual if self._held[h] else self._most)),
            key=lambda h: (self._yields(h), self._held[h], self._served.get(h, 0)),
            default=None,
        )

    def take(self, holder: H) -> None:
        """Record that a holder has one more share. Limits are checked only by `next_of`."""
        self._held[holder] += 1
        self._served[holder] = next(self._clock)

    def give_back(self, holder: H) -> None:
        """Record that a holder has one share fewer."""
        self._held -= Counter([holder])


class Turns[H]:
    """Lets tasks wait for a share, and grants shares in the order that `Shares` decides."""

    def __init__(self, shares: Shares[H]) -> None:
        self._shares = shares
        self._waiting: dict[H, deque[asyncio.Future[None]]] = {}

    @asynccontextmanager
    async def turn(self, holder: H) -> AsyncIterator[None]:
        """Wait for a share, and hold it for the length of the block."""
        granted = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(holder, deque()).append(granted)
        self._grant()
        try:
            await granted
            yield
        finally:
            if not granted.cancelled():
                self._shares.give_back(holder)
                self._grant()

    def _grant(self) -> None:
        while (holder := self._shares.next_of(self._waiting)) is not None:
            granted = self._waiting[holder].popleft()
            if not self._waiting[holder]:
                del self._waiting[holder]
            if not granted.cancelled():
                self._shares.take(holder)
                granted.set_result(None)
