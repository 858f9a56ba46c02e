"""Serves the routes that list and delete sessions."""

from datetime import datetime

from pydantic import BaseModel, Field

from fleet.http.queries import Pages, WantedSessions, Warnings
from fleet.http.routing import Fleet, Who, router

routes = router("sessions")


class SessionOut(BaseModel):
    """Describes a stored session, with its current scores."""

    session_id: str
    agent_id: str
    environment: str
    started_at: datetime
    ended_at: datetime
    arrived_at: datetime
    event_count: int
    state: str = Field(description="running, queued, scored, not_scored, too_large or incomplete")
    expired: bool = Field(description="Retention has taken its events.")
    evaluation_id: str | None
    status: str | None
    scores: dict[str, float] = Field(description="With its feedback, as `feedback.NAME`.")
    disputed: list[str] = Field(description="The names of its feedback on which authors differ.")
    attributes: dict[str, str] = Field(description="Those that filters can find, as text.")


class SessionPage(BaseModel):
    """Holds one page of sessions."""

    sessions: list[SessionOut]
    next_cursor: str | None
    warnings: Warnings = []


@routes.get("/sessions")
async def list_sessions(
    fleet: Fleet, who: Who, wanted: WantedSessions, pages: Pages
) -> SessionPage:
    """List at most 200 sessions, the latest to end first.

    It needs events:read, and evaluations:read to see or filter on their current scores.
    """
    page = await fleet.sessions.page(who, wanted, pages.request())
    listed = [SessionOut(**each.facts()) for each in page.items]
    return SessionPage(sessions=listed, next_cursor=page.next_token or None, warnings=page.warnings)


@routes.delete("/sessions/{session_id:path}", status_code=204)
async def delete_session(fleet: Fleet, who: Who, session_id: str) -> None:
    """Delete a session with its events, spans, results and jobs. It needs events:delete."""
    await fleet.deleter.delete(who, session_id)
