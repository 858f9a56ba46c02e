"""Serves the route that reads the audit trail."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import Query
from pydantic import BaseModel, Field

from fleet.core.filters.surfaces import read_filter
from fleet.http.queries import Pages, Warnings
from fleet.http.routing import Fleet, Who, router
from fleet.records.audit import EntryFilter

routes = router("audit")

_When = Annotated[str, Query(description="An age (30m, 12h, 7d) or an ISO 8601 time, included.")]


class EntryOut(BaseModel):
    """Says who did what."""

    time: datetime
    actor: str = Field(description="The person, or the key's name.")
    actor_id: str
    action: str
    target: str = Field(description="For a session, `#` and a keyed hash of its id.")
    details: dict[str, Any] = Field(description="A field that was edited has `from` and `to`.")
    session_id: str = Field(
        description="The target's id while it is a stored session, if the key may list sessions."
    )


class EntriesOut(BaseModel):
    """Holds one page of entries, the newest first."""

    entries: list[EntryOut]
    next_cursor: str | None
    warnings: Warnings = Field(default_factory=list)


@routes.get("/audit")
async def list_audit_entries(
    fleet: Fleet,
    who: Who,
    paging: Pages,
    actor: Annotated[str, Query(description="A name or an id.")] = "",
    action: Annotated[str, Query(description="Such as `eval.deploy`, or `eval`.")] = "",
    target: str = "",
    session_id: Annotated[str, Query(description="One session, even a deleted one.")] = "",
    attributes: Annotated[
        str, Query(description="Deletions of sessions that had all of these, such as `user_id:u7`.")
    ] = "",
    ts_from: _When = "",
    ts_to: _When = "",
    organisation: Annotated[str, Query(description="For the operator.")] = "",
) -> EntriesOut:
    """List who changed something, signed in or exported a session. It needs audit:read."""
    read = read_filter("http", {"attributes": attributes, "ts_from": ts_from, "ts_to": ts_to})
    wanted = EntryFilter(actor, action, target, session_id, read.attributes, read.since, read.until)
    page = await fleet.audit.page(who, wanted, paging.request(), organisation)
    entries = [EntryOut(**vars(each)) for each in page.items]
    return EntriesOut(entries=entries, next_cursor=page.next_token or None, warnings=page.warnings)
