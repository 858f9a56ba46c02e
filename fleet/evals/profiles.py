"""Each organisation's profile, made from a bounded sample of its recent sessions."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta

from cachetools import LRUCache

from authoring.profiles.profile import Profile
from fleet.core.clock import now
from fleet.core.filters.fields import Filter
from fleet.records.sessions import StoredSession
from fleet.store.database import Connection, Database
from fleet.store.sessions import erasure, revisions, session_listing
from sandbox.limits import MIB

RECENT = timedelta(days=7)
_CANDIDATES = 5000
_SESSIONS = 300
_BYTES = 16 * MIB
_LIFETIME_SECONDS = 300
_KEPT = 50


@dataclass(frozen=True)
class _Cached:
    profile: Profile
    newest: list[StoredSession]
    erasures: int
    made_at: float
    cost: float


class Profiles:
    """Keeps the profiles that were asked for last."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cache = LRUCache[str, _Cached](_KEPT)
        self._making: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def forget(self, organisation: str) -> None:
        """Drop an organisation's profile, which may quote its sessions."""
        self._cache.pop(organisation, None)

    async def of(self, organisation: str) -> Profile:
        """Return an organisation's profile."""
        async with self._making[organisation]:
            newest, erasures = await self._database.read(_state, organisation)
            started = time.monotonic()
            if (cached := self._cache.get(organisation)) and cached.erasures == erasures:
                # An editor asks at every keystroke, so one that was costly may lag behind.
                age = started - cached.made_at
                may_lag = cached.cost > 0.5 and age < 20 * cached.cost
                if may_lag or (cached.newest == newest and age < _LIFETIME_SECONDS):
                    return cached.profile
            profile = await asyncio.to_thread(self._make, organisation)
            self._cache[organisation] = _Cached(
                profile, newest, erasures, started, time.monotonic() - started
            )
            return profile

    def _make(self, organisation: str) -> Profile:
        profile, size = Profile(), 0
        with self._database.transaction(writes=False) as conn:
            recent = session_listing.scorable(
                conn, organisation, Filter(), _CANDIDATES, now() - RECENT
            )
            for stored in _varied_first(recent)[:_SESSIONS]:
                if session := revisions.content(conn, stored.revision_row):
                    profile.add(session)
                if (size := size + stored.event_bytes) > _BYTES:
                    break
        profile.sampled = profile.sessions < len(recent)
        return profile


def _state(conn: Connection, organisation: str) -> tuple[list[StoredSession], int]:
    newest = session_listing.scorable(conn, organisation, Filter(), 1)
    return newest, erasure.count(conn, organisation)


def _varied_first(recent: list[StoredSession]) -> list[StoredSession]:
    """Put the newest of each agent and environment first, then the next of each, and so on."""
    groups: defaultdict[tuple[str, str], list[StoredSession]] = defaultdict(list)
    for session in recent:
        groups[session.agent_id, session.environment].append(session)
    ranked = [(rank, session) for group in groups.values() for rank, session in enumerate(group)]
    return [session for _, session in sorted(ranked, key=lambda pair: pair[0])]
