"""Lets only those who have signed in through to the pages.

NiceGUI takes a second to load and keeps state for each visitor. So it is loaded for the first
visitor who has signed in, and never sees one who has not.
"""

import asyncio
import re
from contextlib import AsyncExitStack
from functools import partial
from importlib import import_module
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from fleet.app.services import Services
from fleet.core import limits
from fleet.core.errors import FleetError, Unauthenticated
from fleet.core.uploads import SMALL_BYTES
from fleet.web.sign_in_routes import COOKIE, FORM_BYTES, SignInRoutes

_SECTIONS = (
    "evals|recipes|sessions?|dashboards|alerts|keys|members|audit|connect|download"
    "|_nicegui|_nicegui_ws"
)
_PAGES = re.compile(rf"/(?:$|(?:{_SECTIONS})(?:[/?]|$))")
_HEADERS = {
    # Vue compiles its templates in the browser, which takes 'unsafe-eval'.
    "content-security-policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:;"
    " frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
}


class SignInGuard(AsyncExitStack):
    """An ASGI app for every path that the API does not have. Leaving it stops the pages."""

    def __init__(self, services: Services) -> None:
        super().__init__()
        self._services = services
        self._open = SignInRoutes(services, _PAGES)
        self._loading = asyncio.Lock()
        self._pages: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (await self._app_for(scope, receive))(scope, receive, with_headers)

    async def _app_for(self, scope: Scope, receive: Receive) -> ASGIApp:
        path, is_http = scope["path"], scope["type"] == "http"
        visitor = HTTPConnection(scope)
        # A SameSite cookie also goes with requests from other ports and subdomains.
        is_foreign = _is_from_elsewhere(visitor, self._services.settings.public_url)
        if is_foreign and not (is_http and scope["method"] == "GET"):
            return Response("That came from another site.", 403) if is_http else WebSocketClose()
        if is_http and _may_be_too_large(visitor):
            return Response("That is too large, or does not say how large it is.", 413)
        if is_http and (scope["method"], path) in self._open.routes:
            return await self._open.answer(Request(scope, receive))
        if not (_PAGES.match(path) or _is_a_lost_person(visitor)):
            body = {"error": "there is no such route; see /openapi.json", "reason": "no_route"}
            return JSONResponse(body, 404) if is_http else WebSocketClose()
        try:
            caller = await self._services.sign_ins.caller(visitor.cookies.get(COOKIE, ""))
        except Unauthenticated:
            wanted = quote(path) + f"?{scope['query_string'].decode('latin-1')}".removesuffix("?")
            back = f"?next={quote(wanted, safe='')}" if path != "/" else ""
            return RedirectResponse(f"/sign-in{back}", 303) if is_http else WebSocketClose()
        except FleetError as error:
            return Response(f"{error}; try again shortly", 503) if is_http else WebSocketClose()
        if int(visitor.headers.get("content-length", 0)) > SMALL_BYTES:
            return partial(self._take_upload, caller.organisation)
        return RedirectResponse("/evals", 303) if path == "/" else await self._loaded_pages()

    async def _take_upload(
        self, organisation: str, scope: Scope, receive: Receive, send: Send
    ) -> None:
        """Take an organisation's uploads one after another, because each is kept in memory."""
        async with self._services.uploads.place(organisation):
            await (await self._loaded_pages())(scope, receive, send)

    async def _loaded_pages(self) -> ASGIApp:
        async with self._loading:
            if self._pages is None:
                module = await asyncio.to_thread(import_module, "fleet.web.app")
                self._pages = await self.enter_async_context(module.serving(self._services))
            return self._pages


def _may_be_too_large(visitor: HTTPConnection) -> bool:
    """Guard NiceGUI, which takes in a body of any size."""
    if not visitor.scope["path"].startswith("/_nicegui"):
        return False
    size = int(visitor.headers.get("content-length", 0))
    return size > limits.UPLOADED_FILE_BYTES + FORM_BYTES or "transfer-encoding" in visitor.headers


def _is_a_lost_person(visitor: HTTPConnection) -> bool:
    """Tell a browser at a wrong address, which gets a page, from a program, which gets JSON."""
    wants_a_page = visitor.scope.get("method") == "GET" and "text/html" in visitor.headers.get(
        "accept", ""
    )
    return wants_a_page and not visitor.scope["path"].startswith("/v1/")


def _is_from_elsewhere(visitor: HTTPConnection, public_url: str) -> bool:
    origin = visitor.headers.get("origin")
    if origin is None or (public_url and origin == public_url):
        return False
    hosts = visitor.headers.get("host"), visitor.headers.get("x-forwarded-host")
    return origin.partition("://")[2] not in hosts
