"""Serves the routes that take feedback in, withdraw it and list it."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import Query, Request
from pydantic import BaseModel, Field

from fleet.core import limits
from fleet.core.filters.syntax import escaped_list
from fleet.http.queries import CommaList, Pages, WantedSessions
from fleet.http.raw_bodies import TEXT, LargeRoute, raw_body
from fleet.http.routing import Fleet, Who, router

routes = router("feedback", LargeRoute)

_ITEM = {
    "type": "object",
    "required": ["session_id", "name", "value"],
    "additionalProperties": False,
    "properties": dict.fromkeys(("session_id", "name", "note", "author"), TEXT)
    | {"value": {"type": ["boolean", "number", "string"]}, "step": {"type": "integer"}},
}
_ITEMS = {"type": "array", "items": _ITEM, "maxItems": limits.FEEDBACK_AT_ONCE}


class FeedbackReceipt(BaseModel):
    """Counts a request's items, whether their sessions are stored, still to come or deleted."""

    accepted: int


class FeedbackOut(BaseModel):
    """Describes one item of stored feedback."""

    session_id: str = Field(description="Empty while only its trace or its response is known.")
    name: str
    value: bool | float | str
    note: str
    step: int | None
    session_revision: str = Field(description="The content whose steps `step` counts.")
    author: str
    caller_id: str
    caller_name: str
    given_at: datetime
    waiting: bool = Field(description="Its session has not come.")
    drawn: dict[str, Any] | None = Field(description="The verdict by which a review chose it.")


class FeedbackPage(BaseModel):
    """Holds one page of feedback."""

    feedback: list[FeedbackOut]
    next_cursor: str | None


@routes.post("/feedback", openapi_extra=raw_body({"oneOf": [_ITEM, _ITEMS]}))
async def add_feedback(fleet: Fleet, who: Who, request: Request) -> FeedbackReceipt:
    """Store an object or an array of them, whole or not at all. It needs feedback:write."""
    async with fleet.uploads.in_chunks(who.require("feedback:write"), request.stream()) as body:
        return FeedbackReceipt(accepted=await fleet.feedback.add_json(who, body))


@routes.delete("/feedback", status_code=204)
async def withdraw_feedback(
    fleet: Fleet,
    who: Who,
    session_id: str = "",
    name: str = "",
    author: Annotated[str, Query(description="It defaults to the key's name.")] = "",
) -> None:
    """Delete what this key said of a session under a name, if anything. It needs feedback:write."""
    await fleet.feedback.withdraw(who, session_id, name, author)


@routes.get("/feedback")
async def list_feedback(
    fleet: Fleet, who: Who, wanted: WantedSessions, pages: Pages, name: CommaList = ""
) -> FeedbackPage:
    """List at most 200 items, the latest to arrive first. It needs evaluations:read."""
    page = await fleet.feedback.page(who, wanted, escaped_list(name), pages.request())
    listed = [
        FeedbackOut.model_validate(vars(each) | {"drawn": each.drawn and each.drawn._asdict()})
        for each in page.items
    ]
    return FeedbackPage(feedback=listed, next_cursor=page.next_token or None)
