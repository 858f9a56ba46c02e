"""The table of pages."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from nicegui import ui

from fleet.app.services import Services
from fleet.core.errors import FleetError, NotFound
from fleet.http.events import download
from fleet.http.routing import code_of
from fleet.web.alerts.page import AlertsPage
from fleet.web.authoring.page import AuthoringPage
from fleet.web.connect import connect_page
from fleet.web.dashboards.dashboards import dashboard_page, dashboards_page
from fleet.web.evals.eval_page import eval_page
from fleet.web.evals.evals import EvalsPage
from fleet.web.keys import KeysPage
from fleet.web.recipes.page import recipes_page
from fleet.web.session.page import SessionPage
from fleet.web.sessions.sessions import SessionsPage
from fleet.web.sign_in import COOKIE, STYLE
from fleet.web.tab import Tab

_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">'
    '<rect width="16" height="16" rx="3" fill="#3556d4"/>'
    '<path d="M4 8.5l3 3 5-7" fill="none" stroke="#fff" stroke-width="2"/></svg>'
)
_PATIENCE_SECONDS = 120


@asynccontextmanager
async def serving(services: Services) -> AsyncIterator[FastAPI]:
    """NiceGUI's pages are global, so a process can do this once."""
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

    _add_pages(services)
    ui.add_head_html(f"<style>{STYLE}</style>", shared=True)
    ui.run_with(
        app,
        root=nowhere,
        title="evalfleet",
        favicon=_ICON,
        language="en-US",
        reconnect_timeout=30,
        show_welcome_message=False,
    )
    async with app.router.lifespan_context(app):
        yield app


def _add_pages(services: Services) -> None:
    @ui.page("/evals", response_timeout=_PATIENCE_SECONDS)
    async def evals(request: Request) -> None:
        await EvalsPage(Tab(services, request)).show()

    @ui.page("/evals/new", response_timeout=_PATIENCE_SECONDS)
    async def author(request: Request) -> None:
        await AuthoringPage(Tab(services, request)).show()

    @ui.page("/evals/{key}", response_timeout=_PATIENCE_SECONDS)
    async def one_eval(request: Request, key: str) -> None:
        await eval_page(Tab(services, request), key)

    @ui.page("/evals/new/versions", response_timeout=_PATIENCE_SECONDS)
    async def the_eval_called_new(request: Request) -> None:
        await eval_page(Tab(services, request), "new")

    @ui.page("/recipes", response_timeout=_PATIENCE_SECONDS)
    async def recipes(request: Request) -> None:
        await recipes_page(Tab(services, request))

    @ui.page("/sessions", response_timeout=_PATIENCE_SECONDS)
    async def sessions(request: Request) -> None:
        await SessionsPage(Tab(services, request)).show()

    @ui.page("/sessions/{session_id:path}", response_timeout=_PATIENCE_SECONDS)
    async def one_session(request: Request, session_id: str) -> None:
        await SessionPage(Tab(services, request), session_id).show()

    @ui.page("/session", response_timeout=_PATIENCE_SECONDS)
    async def one_session_of_any_id(request: Request) -> None:
        await SessionPage(Tab(services, request), request.query_params.get("id", "")).show()

    @ui.page("/dashboards", response_timeout=_PATIENCE_SECONDS)
    async def dashboards(request: Request) -> None:
        await dashboards_page(Tab(services, request))

    @ui.page("/dashboards/{dashboard_id}", response_timeout=_PATIENCE_SECONDS)
    async def one_dashboard(request: Request, dashboard_id: str) -> None:
        await dashboard_page(Tab(services, request), dashboard_id)

    @ui.page("/alerts", response_timeout=_PATIENCE_SECONDS)
    async def alerts(request: Request) -> None:
        await AlertsPage(Tab(services, request)).show()

    @ui.page("/connect", response_timeout=_PATIENCE_SECONDS)
    async def connect(request: Request) -> None:
        await connect_page(Tab(services, request))

    @ui.page("/keys", response_timeout=_PATIENCE_SECONDS)
    async def keys(request: Request) -> None:
        await KeysPage(Tab(services, request)).show()
