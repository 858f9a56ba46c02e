"""The table of pages."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from nicegui import ui
from starlette.formparsers import MultiPartParser

from fleet.app.services import Services
from fleet.core import limits
from fleet.core.errors import FleetError, NotFound
from fleet.http.events import download
from fleet.http.routing import code_of
from fleet.web.alerts.page import AlertsPage
from fleet.web.audit import AuditPage
from fleet.web.authoring.page import AuthoringPage
from fleet.web.connect import connect_page
from fleet.web.dashboards.dashboards import dashboard_page, dashboards_page
from fleet.web.evals.eval_page import eval_page
from fleet.web.evals.evals import EvalsPage
from fleet.web.keys import KeysPage
from fleet.web.members import MembersPage
from fleet.web.recipes.page import recipes_page
from fleet.web.review.page import ReviewPage
from fleet.web.session.page import SessionPage
from fleet.web.sessions.sessions import SessionsPage
from fleet.web.sign_in_routes import COOKIE, STYLE
from fleet.web.tab import Tab

_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">'
    '<rect width="16" height="16" rx="3" fill="#3556d4"/>'
    '<path d="M4 8.5l3 3 5-7" fill="none" stroke="#fff" stroke-width="2"/></svg>'
)
_PATIENCE_SECONDS = 120

# It is given the tab, and the parts of the path that stand in braces.
type Page = Callable[..., Awaitable[None]]

# The first path that fits is taken.
_PAGES: dict[str, Page] = {
    "/evals": lambda tab: EvalsPage(tab).show(),
    "/evals/new": lambda tab: AuthoringPage(tab).show(),
    "/evals/{key}": eval_page,
    "/evals/new/versions": lambda tab: eval_page(tab, "new"),
    "/evals/{key}/review": lambda tab, key: ReviewPage(tab, key).show(),
    "/recipes": recipes_page,
    "/sessions": lambda tab: SessionsPage(tab).show(),
    "/sessions/{session_id:path}": lambda tab, session_id: SessionPage(tab, session_id).show(),
    "/session": lambda tab: SessionPage(tab, tab.request.query_params.get("id", "")).show(),
    "/dashboards": dashboards_page,
    "/dashboards/{dashboard_id}": dashboard_page,
    "/alerts": lambda tab: AlertsPage(tab).show(),
    "/connect": connect_page,
    "/keys": lambda tab: KeysPage(tab).show(),
    "/members": lambda tab: MembersPage(tab).show(),
    "/audit": lambda tab: AuditPage(tab).show(),
}


def _is_our_fault(record: logging.LogRecord) -> bool:
    """Tell the socket libraries' exceptions from their complaints about what a browser sent.

    They call both errors, though a tab that has lost its connection causes the second kind.
    """
    return record.exc_info is not None


@asynccontextmanager
async def serving(services: Services) -> AsyncIterator[FastAPI]:
    """Yield the app of the pages. NiceGUI's pages are global, so a process can do this once."""
    # Starlette and NiceGUI write a larger file to disk, where it would lie unmasked.
    MultiPartParser.spool_max_size = 2 * limits.UPLOADED_FILE_BYTES
    for name in "engineio.server", "socketio.server":
        # Each comes with a handler of its own, which would write an exception's text.
        logging.getLogger(name).handlers.clear()
        logging.getLogger(name).addFilter(_is_our_fault)
    app = FastAPI(openapi_url=None)

    @app.get("/download")
    @app.get("/download/{in_path:path}")
    async def export(request: Request, in_path: str = "") -> Response:
        session_id = in_path or request.query_params.get("id", "")
        try:
            caller = await services.sign_ins.caller(request.cookies.get(COOKIE, ""))
            return download(session_id, await services.sessions.export(caller, session_id))
        except FleetError as error:
            return Response(str(error), code_of(error), media_type="text/plain")

    async def nowhere(request: Request) -> None:
        async with Tab(services, request).page("Not found"):
            ui.status_code(404)
            raise NotFound("no_route", "there is no page at this address")

    def add(path: str, page: Page) -> None:
        @ui.page(path, response_timeout=_PATIENCE_SECONDS)
        async def draw(request: Request) -> None:
            await page(Tab(services, request), **request.path_params)

    for path, page in _PAGES.items():
        add(path, page)
    ui.add_head_html(f"<style>{STYLE}</style>", shared=True)
    ui.run_with(
        app,
        root=nowhere,
        title="evalfleet",
        favicon=_ICON,
        language="en-US",
        reconnect_timeout=30,
        tailwind=False,
        show_welcome_message=False,
    )
    async with app.router.lifespan_context(app):
        yield app
