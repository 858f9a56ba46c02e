"""Signing in, and letting only those who have through to the pages.

NiceGUI takes a second to load and keeps state for each visitor. So it is loaded for the first
visitor with a key, and never sees one without.
"""

import asyncio
import html
import re
from contextlib import AsyncExitStack
from importlib import import_module
from pathlib import Path
from urllib.parse import parse_qs, quote

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from fleet.app.services import Services
from fleet.core import limits
from fleet.core.errors import FleetError, Unauthenticated

COOKIE = "evalfleet_sign_in"
STYLE = "".join(
    path.read_text(encoding="utf-8")
    for path in sorted(
        Path(__file__).with_name("styles").glob("*.css"), key=lambda p: p.stem != "base"
    )
)
_SIGN_IN = Path(__file__).with_name("sign_in.html").read_text(encoding="utf-8")
_SECTIONS = (
    "evals|recipes|sessions?|dashboards|alerts|keys|audit|connect|download|_nicegui|_nicegui_ws"
)
_PAGES = re.compile(rf"/(?:$|(?:{_SECTIONS})(?:[/?]|$))")
_FORM_BYTES = 8192
_HEADERS = {
    # Vue compiles its templates in the browser, which takes 'unsafe-eval'.
    "content-security-policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:;"
    " frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
}


class Gate(AsyncExitStack):
    """An ASGI app for every path that the API does not have. Leaving it stops the pages."""

    def __init__(self, services: Services) -> None:
        super().__init__()
        self._services = services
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
        if not (is_http and scope["method"] == "GET") and _is_from_elsewhere(visitor):
            return Response("That came from another site.", 403) if is_http else WebSocketClose()
        if is_http and _may_be_too_large(visitor):
            return Response("That is too large, or does not say how large it is.", 413)
        if is_http and path == "/sign-in":
            return await self._sign_in(Request(scope, receive))
        if is_http and path == "/sign-out" and scope["method"] == "POST":
            return await self._sign_out(visitor)
        if not (_PAGES.match(path) or _is_a_lost_person(visitor)):
            body = {"error": "there is no such route; see /openapi.json", "reason": "no_route"}
            return JSONResponse(body, 404) if is_http else WebSocketClose()
        try:
            await self._services.sign_ins.caller(visitor.cookies.get(COOKIE, ""))
        except Unauthenticated:
            wanted = quote(path) + f"?{scope['query_string'].decode('latin-1')}".removesuffix("?")
            back = f"?next={quote(wanted, safe='')}" if path != "/" else ""
            return RedirectResponse(f"/sign-in{back}", 303) if is_http else WebSocketClose()
        except FleetError as error:
            return Response(f"{error}; try again shortly", 503) if is_http else WebSocketClose()
        return RedirectResponse("/evals", 303) if path == "/" else await self._loaded_pages()

    async def _loaded_pages(self) -> ASGIApp:
        async with self._loading:
            if self._pages is None:
                module = await asyncio.to_thread(import_module, "fleet.web.app")
                self._pages = await self.enter_async_context(module.serving(self._services))
            return self._pages

    async def _sign_in(self, request: Request) -> Response:
        if request.method != "POST":
            return _form("", 200)
        if not 0 < int(request.headers.get("content-length", 0)) <= _FORM_BYTES:
            return _form("That is no key.", 400)
        key = parse_qs((await request.body()).decode("latin-1")).get("key", [""])[0].strip()
        try:
            token = await self._services.sign_ins.begin(key)
            await self._services.sign_ins.end(request.cookies.get(COOKIE, ""))
        except FleetError as error:
            return _form(f"{str(error).capitalize()}.", 200)
        wanted = request.query_params.get("next", "")
        signed_in = RedirectResponse(wanted if _PAGES.match(wanted) else "/evals", 303)
        secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith(
            "https:"
        )
        seconds = int(limits.SIGN_IN_LIFETIME.total_seconds())
        signed_in.set_cookie(COOKIE, token, seconds, httponly=True, samesite="lax", secure=secure)
        return signed_in

    async def _sign_out(self, visitor: HTTPConnection) -> Response:
        try:
            await self._services.sign_ins.end(visitor.cookies.get(COOKIE, ""))
        except FleetError as error:
            return Response(f"You are still signed in, because {error}. Try again shortly.", 503)
        gone = RedirectResponse("/sign-in", 303)
        gone.delete_cookie(COOKIE)
        gone.delete_cookie("evalfleet_owner")  # The sign-in page then empties the browser's store.
        return gone


def _may_be_too_large(visitor: HTTPConnection) -> bool:
    """Guard NiceGUI, which takes in a body of any size."""
    if not visitor.scope["path"].startswith("/_nicegui"):
        return False
    size = int(visitor.headers.get("content-length", 0))
    return size > limits.UPLOADED_FILE_BYTES + _FORM_BYTES or "transfer-encoding" in visitor.headers


def _is_a_lost_person(visitor: HTTPConnection) -> bool:
    """Tell a browser at a wrong address, which gets a page, from a program, which gets JSON."""
    wants_a_page = visitor.scope.get("method") == "GET" and "text/html" in visitor.headers.get(
        "accept", ""
    )
    return wants_a_page and not visitor.scope["path"].startswith("/v1/")


def _is_from_elsewhere(visitor: HTTPConnection) -> bool:
    origin = visitor.headers.get("origin")
    hosts = visitor.headers.get("host"), visitor.headers.get("x-forwarded-host")
    return origin is not None and origin.partition("://")[2] not in hosts


def _form(error: str, status: int) -> Response:
    return HTMLResponse(_SIGN_IN.format(style=STYLE, error=html.escape(error)), status)
