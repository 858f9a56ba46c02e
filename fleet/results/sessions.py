"""Stored sessions: listing them and their events, and exporting one."""

from dataclasses import dataclass, replace

from authoring.masking.forms import Forms
from fleet.core.access import Caller
from fleet.core.filters.fields import Filter
from fleet.core.limits import check_filter_size
from fleet.core.paging import Page, PageRequest
from fleet.records.listings import (
    EventFilter,
    ListedSession,
    NumberedEvent,
    NumberedPage,
    PagePosition,
)
from fleet.records.sessions import Extent, refusal_of
from fleet.records.span_chunks import unpack
from fleet.records.spans import TracedSession
from fleet.store.accounts import audit
from fleet.store.database import Connection, Database
from fleet.store.scores.unknown_names import page_with_warnings
from fleet.store.sessions import (
    batches,
    events,
    masking,
    revisions,
    session_listing,
    sessions,
    traces,
)
from sandbox.limits import SESSION_BYTES
from sandbox.sessions.model import Session
from sandbox.sessions.parse import BadSession
from sandbox.sessions.spans.assemble import session_of_traces


@dataclass
class Sessions:
    """Every call needs events:read."""

    database: Database

    async def page(
        self, caller: Caller, wanted: Filter, request: PageRequest
    ) -> Page[ListedSession]:
        """List sessions by their end. Their scores, and filters on those, need evaluations:read."""
        organisation = caller.require("events:read", *wanted.permissions)
        page = await self.database.search(
            page_with_warnings, organisation, wanted, session_listing.page, wanted, request
        )
        return replace(page, items=_visible(caller, page.items))

    async def numbered_page(
        self, caller: Caller, wanted: Filter, place: PagePosition
    ) -> NumberedPage:
        """Count the same sessions, and return a numbered page of them in a chosen order."""
        organisation = caller.require("events:read", *wanted.permissions)
        if place.score:
            caller.require("evaluations:read")
        found = await self.database.search(
            session_listing.numbered_page, organisation, wanted, place
        )
        return replace(found, items=_visible(caller, found.items))

    async def events(
        self, caller: Caller, wanted: EventFilter, request: PageRequest, *, ascending: bool
    ) -> Page[NumberedEvent]:
        """List events in the order of their arrival, or its reverse."""
        organisation = caller.require("events:read", *wanted.among.permissions)
        check_filter_size(wanted.event_types, wanted.search)
        return await self.database.search(events.page, organisation, wanted, request, ascending)

    async def export(self, caller: Caller, session_id: str) -> bytes:
        """Return the session as it stands, as the document that an outside evaluator is sent."""
        organisation = caller.require("events:read")
        session_id = await self.database.read(masking.stored_id, organisation, session_id)
        document = await self.database.search(document_of, organisation, session_id)
        await self._record_export(caller, session_id)
        return document

    async def export_with_revision(self, caller: Caller, session_id: str) -> tuple[bytes, str]:
        """Return that document, and the name of its revision as `current_document` gives it."""
        organisation = caller.require("events:read")
        session_id = await self.database.read(masking.stored_id, organisation, session_id)
        found = await self.database.search(current_document, organisation, session_id)
        await self._record_export(caller, session_id)
        return found

    async def _record_export(self, caller: Caller, session_id: str) -> None:
        """Raise if the entry cannot be stored, so that no session leaves unrecorded."""
        secret_keys = self.database.secret_keys
        await self.database.write(
            audit.record_on_session, caller, secret_keys, "session.export", session_id
        )


def document_of(conn: Connection, organisation: str, session_id: str) -> bytes:
    """Return all of a session as it stands, or refuse if it is too large or has expired."""
    session = sessions.existing(conn, organisation, session_id)
    if session.expired or session.fault == "session_incomplete":
        raise refusal_of("session_incomplete")
    traced = traces.find(conn, organisation, [session_id]).get(session_id)
    has_new_spans = traced is not None and traced.growing
    has_too_many_spans = session.fault and (session.is_document or (traced and traced.size))
    if session.event_bytes > SESSION_BYTES or has_too_many_spans:
        raise refusal_of("session_too_large")
    if session.is_document and not has_new_spans:
        document = batches.document_at(conn, session.revision_row)
    else:
        extent = Extent(session.first_batch, session.last_batch, session.latest_time)
        flat = revisions.session_within(conn, session.id, extent)
        if traced and has_new_spans:
            spans = _of_all_spans(conn, organisation, traced)
        else:
            revision = revisions.get(conn, session.revision_row)
            spans = revisions.spans_part(conn, revision) if revision else None
        whole = revisions.joined(flat, spans)
        document = masking.in_one_form(conn, organisation, whole).to_json() if whole else None
    if document is None:
        raise refusal_of("session_incomplete")
    return document


def current_document(conn: Connection, organisation: str, session_id: str) -> tuple[bytes, str]:
    """Return what `document_of` does, and the name of the revision that has exactly this content.

    The name is empty if events have come since the session was last made ready for scoring. Steps
    have the numbers that a run saw only if the name is the run's `session_revision`.
    """
    session = sessions.existing(conn, organisation, session_id)
    document = document_of(conn, organisation, session_id)
    revision = revisions.get(conn, session.revision_row)
    if revision and revisions.document(conn, revision.row) == document:
        return document, revision.name
    return document, ""


def _of_all_spans(conn: Connection, organisation: str, traced: TracedSession) -> Session | None:
    """Return what a session's spans make, with those that are still to be scored."""
    found = unpack(traces.contents(conn, traced)).values()
    parts = [each.by_session().get(traced.session_id, each) for each in found]
    if masks := masking.masks(conn, organisation):
        with masking.comparing():
            parts = Forms(masks.rules, masks.key).traces(parts)
    try:
        own = session_of_traces(parts)
    except BadSession:
        return None
    return replace(own, session_id=traced.session_id)


def _visible(caller: Caller, listed: list[ListedSession]) -> list[ListedSession]:
    if "evaluations:read" in caller.permissions:
        return listed
    return [replace(each, current=None, feedback=()) for each in listed]
