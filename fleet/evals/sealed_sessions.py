"""Stored sessions, ready for a jail. An author tries the same few again and again."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass

from cachetools import FIFOCache

from authoring.trials.choosing import Unread, tools_of
from fleet.records.sessions import StoredSession
from fleet.store.database import Database
from fleet.store.sessions import revisions
from sandbox.jail.handover import SealedSession
from sandbox.limits import MIB
from sandbox.sessions.model import Session

_KEPT = 64
_KEPT_BYTES = MIB  # each
_KEPT_TOOL_LISTS = 5000
_KEPT_TOOL_CHARACTERS = 2000  # each


class SealedSessions:
    """Keeps the small sessions that were sealed last, and the tools that many more call."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._kept = FIFOCache[int | None, SealedSession](_KEPT)
        self._tools = FIFOCache[int | None, frozenset[str]](_KEPT_TOOL_LISTS)
        self._lock = threading.Lock()

    def of(self, stored: Iterable[StoredSession], *, keep: bool = True) -> list[Unread]:
        """Return these sessions, each of which is read only when its turn comes.

        Without `keep`, going through them does not push out those that authors have named.
        """
        return [
            _Stored(s.session_id, s.agent_id, s.environment, s.revision_row, self, keep)
            for s in stored
        ]

    def clear(self) -> None:
        """Forget every session."""
        with self._lock:
            self._kept.clear()
            self._tools.clear()

    def get(
        self, revision_row: int | None, views: frozenset[str], keep: bool
    ) -> SealedSession | None:
        """Return the revision sealed with at least these views, or None if retention took it."""
        with self._lock:
            kept = self._kept.get(revision_row)
        if kept:
            if views <= kept.views:
                return kept
            views |= kept.views
        content = self.content(revision_row)
        sealed = SealedSession(content, views) if content else None
        if keep and sealed and sealed.size <= _KEPT_BYTES:
            with self._lock:
                self._kept[revision_row] = sealed
        return sealed

    def tools(self, revision_row: int | None) -> frozenset[str]:
        """Return the names of the tools that the revision calls."""
        with self._lock:
            if revision_row in self._tools:
                return self._tools[revision_row]
        content = self.content(revision_row)
        tools = tools_of(content) if content else frozenset()
        if content and sum(map(len, tools)) <= _KEPT_TOOL_CHARACTERS:
            with self._lock:
                self._tools[revision_row] = tools
        return tools

    def content(self, revision_row: int | None) -> Session | None:
        """Return the revision's session, or None if retention took it."""
        with self._database.transaction(writes=False) as conn:
            return revisions.content(conn, revision_row)


@dataclass
class _Stored:
    session_id: str
    agent_id: str
    environment: str
    revision_row: int | None
    source: SealedSessions
    keep: bool

    def sealed(self, views: frozenset[str]) -> SealedSession | None:
        return self.source.get(self.revision_row, views, self.keep)

    def tools(self) -> frozenset[str]:
        return self.source.tools(self.revision_row)

    def content(self) -> Session | None:
        return self.source.content(self.revision_row)
