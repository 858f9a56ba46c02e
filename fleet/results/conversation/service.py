"""Reading stored sessions as conversations."""

import threading
from dataclasses import dataclass, replace

from cachetools import LRUCache

from fleet.core.access import Caller
from fleet.core.errors import Invalid, NotFound, TooLarge
from fleet.core.filters.fields import Filter
from fleet.core.paging import PageRequest
from fleet.records.listings import EventFilter
from fleet.records.sessions import StoredSession
from fleet.results.conversation.reading import Conversation, Excerpt, ExcerptRequest
from fleet.results.sessions import current_document
from fleet.store.database import Connection, Database
from fleet.store.sessions import events, masking, sessions
from sandbox.limits import SESSION_BYTES
from sandbox.sessions.model import Session, time_text
from sandbox.sessions.parse import session_from_flat_events

SEARCH_CHARACTERS = 200
_KEPT = 16
_EVENTS_IN_A_PORTION = 20_000


def content_of(session: StoredSession) -> tuple[object, ...]:
    """Return something that changes whenever the events that a session has do."""
    batches = session.first_batch, session.last_batch, session.revision_row
    return session.id, *batches, session.arrived_at, session.expired, session.fault


@dataclass(frozen=True)
class _Kept:
    content: tuple[object, ...]
    room: int  # It is at least such a part of the cache that no more than `_KEPT` fit.
    conversation: Conversation


class Conversations:
    """Keeps the few sessions that were read last, so that moving about in one is quick."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._kept = LRUCache[tuple[str, str], _Kept](SESSION_BYTES, lambda kept: kept.room)
        self._lock = threading.Lock()

    async def stored(self, caller: Caller, session_id: str) -> StoredSession:
        """Return what is known of a session to a caller who may read its events or its scores."""
        if "evaluations:read" not in caller.permissions:
            caller.require("events:read")
        session_id = await self._database.read(masking.stored_id, caller.organisation, session_id)
        return await self._database.read(sessions.existing, caller.organisation, session_id)

    async def read(self, caller: Caller, session_id: str, wanted: ExcerptRequest) -> Excerpt:
        """Return some passages of a session as it stands.

        One that is too large, or of which retention has taken some, is read in portions.
        """
        organisation = caller.require("events:read")
        if len(wanted.search) > SEARCH_CHARACTERS:
            message = f"a search may have at most {SEARCH_CHARACTERS} characters"
            raise Invalid("invalid_filter", message)
        return await self._database.search(self._read, organisation, session_id, wanted)

    def forget(self, organisation: str) -> None:
        """Drop what is kept of an organisation's sessions, because one has been deleted."""
        with self._lock:
            for key in [key for key in self._kept if key[0] == organisation]:
                del self._kept[key]

    def _read(
        self, conn: Connection, organisation: str, session_id: str, wanted: ExcerptRequest
    ) -> Excerpt:
        session_id = masking.stored_id(conn, organisation, session_id)
        stored = sessions.existing(conn, organisation, session_id)
        key, content = (organisation, session_id), content_of(stored)
        with self._lock:
            kept = self._kept.get(key)
        if not (kept and kept.content == content):
            try:
                document, revision = current_document(conn, *key)
            except (TooLarge, NotFound):
                return _read_portion(conn, stored, wanted)
            room = min(max(len(document), SESSION_BYTES // _KEPT), SESSION_BYTES)
            kept = _Kept(content, room, Conversation(Session.from_json(document), revision))
            with self._lock:
                self._kept[key] = kept
        return kept.conversation.read(wanted)


def _read_portion(conn: Connection, stored: StoredSession, wanted: ExcerptRequest) -> Excerpt:
    """Read one page of the events that are stored, in the order in which they came."""
    request = replace(PageRequest.of(1, wanted.portion), size=_EVENTS_IN_A_PORTION)
    page = events.page(
        conn, stored.organisation, EventFilter(Filter([stored.session_id])), request, True
    )
    if not page.items:
        return Excerpt()
    portion = session_from_flat_events(each.event for each in page.items)
    # Times are still counted from the start of the whole session.
    portion = replace(portion, started_at=time_text(stored.started_at))
    return Conversation(portion, is_whole=False, next_portion=page.next_token).read(wanted)
