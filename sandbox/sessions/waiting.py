"""Finds the call that a tool's span or result belongs to, among those that await one."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable


class Waiting[Call]:
    """Calls by key. Those of the latest batch come first, in the order in which they were added."""

    def __init__(self) -> None:
        self._batches = defaultdict[Hashable, list[tuple[object, deque[Call]]]](list)
        self._taken: set[Call] = set()

    def add(self, call: Call, keys: Iterable[Hashable], batch: object = None) -> None:
        """Let a call wait under each of these keys."""
        self._taken.discard(call)
        for key in keys:
            batches = self._batches[key]
            if not batches or batches[-1][0] is not batch:
                batches.append((batch, deque()))
            batches[-1][1].append(call)

    def take(self, keys: Iterable[Hashable]) -> Call | None:
        """Return a call under the first key that has one. It then waits under no other key."""
        for key in keys:
            batches = self._batches.get(key)
            while batches:
                if not batches[-1][1]:
                    batches.pop()
                elif (call := batches[-1][1].popleft()) not in self._taken:
                    self._taken.add(call)
                    return call
        return None
