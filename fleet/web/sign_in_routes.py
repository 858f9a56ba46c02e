"""The routes under /sign-in, and /sign-out: with a key, or through the OpenID provider."""

import html
import secrets
from collections.abc import Awaitable, Callable
from datetime import timedelta
from pathlib import Path
from re import Pattern
from urllib.parse import parse_qs, quote, unquote

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from fleet.accounts.keys import hash_of
from fleet.accounts.sign_ins import Choice
from fleet.app.services import Services
from fleet.core import limits
from fleet.core.errors import FleetError, Invalid, NotFound
from fleet.http.routing import code_of

COOKIE = "evalfleet_sign_in"
FORM_BYTES = 8192
STYLE = "".join(
    path.read_text(encoding="utf-8")
    for path in sorted(
        Path(__file__).with_name("styles").glob("*.css"), key=lambda p: p.stem != "base"
    )
)
_PENDING_COOKIE = "evalfleet_pending"
_CALLBACK = "/sign-in/callback"
_KEPT_ADDRESS_CHARACTERS = 2000  # A cookie holds 4096 bytes.
_FRAME = Path(__file__).with_name("sign_in.html").read_text(encoding="utf-8")
_KEY_FORM = """
  <label for="key">Key</label>
  <input id="key" name="key" type="password" autocomplete="current-password" required {focus}>
  <button class="{classes}">Sign in</button>
  <p class="muted">
    The first key is in <code>admin.key</code> in the server's data folder.
    <code>evalfleet keys create</code> makes more.
  </p>"""


class SignInRoutes:
    """Answers visitors who need not be signed in. `pages` matches where they may be sent on to."""

    def __init__(self, services: Services, pages: Pattern[str]) -> None:
        self._services = services
        self._sign_ins = services.sign_ins
        self._pages = pages
        self.routes: dict[tuple[str, str], Callable[[Request], Awaitable[Response]]] = {
            ("GET", "/sign-in"): self._offer,
            ("HEAD", "/sign-in"): self._offer,
            ("POST", "/sign-in"): self._with_key,
            ("GET", "/sign-in/provider"): self._to_provider,
            ("GET", _CALLBACK): self._from_provider,
            ("GET", "/sign-in/organisation"): self._offer_organisations,
            ("POST", "/sign-in/organisation"): self._with_organisation,
            ("POST", "/sign-out"): self._sign_out,
        }

    async def answer(self, request: Request) -> Response:
        """Answer a request for one of `routes`. A refusal is shown on the sign-in page."""
        try:
            response = await self.routes[request.method, request.scope["path"]](request)
        except FleetError as error:
            response = self._form(request, error, code_of(error))
        response.headers["cache-control"] = "no-store"
        return response

    async def _offer(self, request: Request) -> Response:
        return self._form(request)

    async def _with_key(self, request: Request) -> Response:
        key = await _posted(request, "key")
        try:
            token = await self._sign_ins.begin(key)
        except FleetError as error:
            return self._form(request, error)
        return await self._signed_in(request, token, limits.SIGN_IN_LIFETIME, self._next(request))

    async def _to_provider(self, request: Request) -> Response:
        if not (provider := self._services.provider):
            raise _no_provider()
        secret = secrets.token_urlsafe(32)
        address = await provider.address(secret, site_of(self._services, request) + _CALLBACK)
        wanted = quote(self._next(request), safe="")
        kept = f"{secret}.{wanted if len(wanted) <= _KEPT_ADDRESS_CHARACTERS else ''}"
        response = RedirectResponse(address, 303)
        name = _attempt_cookie(provider.state_of(secret))
        self._set_cookie(request, response, name, kept, limits.TIME_TO_SIGN_IN, _CALLBACK)
        return response

    async def _from_provider(self, request: Request) -> Response:
        if not (provider := self._services.provider):
            raise _no_provider()
        name = _attempt_cookie(request.query_params.get("state", ""))
        secret, _, kept = request.cookies.get(name, "").partition(".")
        wanted = self._checked(unquote(kept))
        try:
            back = site_of(self._services, request) + _CALLBACK
            who = await provider.identify(secret, back, request.query_params)
            response = await self._enter_or_ask(request, await self._sign_ins.admit(who), wanted)
        except FleetError as error:
            response = self._form(request, error, code_of(error), wanted)
        response.delete_cookie(name, _CALLBACK)
        return response

    async def _enter_or_ask(self, request: Request, pending: str, wanted: str) -> Response:
        """Any admin can add any address, so among several organisations none is ever assumed."""
        choices = await self._sign_ins.choices(pending)
        if len(choices) == 1:
            return await self._enter(request, pending, choices[0].organisation, wanted)
        path = "/sign-in/organisation"
        response = RedirectResponse(path + _query(wanted), 303)
        self._set_cookie(request, response, _PENDING_COOKIE, pending, limits.TIME_TO_SIGN_IN, path)
        return response

    async def _offer_organisations(self, request: Request) -> Response:
        choices = await self._sign_ins.choices(request.cookies.get(_PENDING_COOKIE, ""))
        controls = "".join(map(_organisation_button, choices))
        controls += '<p class="muted">Any organisation can add you. Choose one that you know.</p>'
        action = "/sign-in/organisation" + _query(self._next(request))
        return _page("Choose an organisation", action, controls)

    async def _with_organisation(self, request: Request) -> Response:
        pending = request.cookies.get(_PENDING_COOKIE, "")
        chosen = await _posted(request, "organisation")
        return await self._enter(request, pending, chosen, self._next(request))

    async def _enter(self, request: Request, pending: str, chosen: str, wanted: str) -> Response:
        token = await self._sign_ins.enter(pending, chosen)
        return await self._signed_in(request, token, limits.PERSON_SIGN_IN_LIFETIME, wanted)

    async def _signed_in(
        self, request: Request, token: str, lifetime: timedelta, wanted: str
    ) -> Response:
        await self._sign_ins.end(request.cookies.get(COOKIE, ""))
        response = RedirectResponse(wanted or "/evals", 303)
        self._set_cookie(request, response, COOKIE, token, lifetime, "/")
        return response

    async def _sign_out(self, request: Request) -> Response:
        try:
            await self._sign_ins.end(request.cookies.get(COOKIE, ""))
        except FleetError as error:
            return Response(f"You are still signed in, because {error}. Try again shortly.", 503)
        gone = RedirectResponse("/sign-in", 303)
        gone.delete_cookie(COOKIE)
        gone.delete_cookie("evalfleet_owner")  # The sign-in page then empties the browser's store.
        return gone

    def _form(
        self, request: Request, error: FleetError | None = None, status: int = 200, wanted: str = ""
    ) -> Response:
        query = _query(wanted or self._next(request))
        if self._services.provider:
            # The link names the public address, because the cookie must be set on that host.
            link = html.escape(f"{self._services.settings.public_url}/sign-in/provider{query}")
            controls = f'<a class="button" href="{link}">Continue with single sign-on</a>'
            controls += _KEY_FORM.format(focus="", classes="plain")
        else:
            controls = _KEY_FORM.format(focus="autofocus", classes="")
        said = f"{str(error)[:1].upper()}{str(error)[1:]}." if error else ""
        return _page("Sign in", f"/sign-in{query}", controls, said, status)

    def _next(self, request: Request) -> str:
        return self._checked(request.query_params.get("next", ""))

    def _checked(self, wanted: str) -> str:
        return wanted if self._pages.match(wanted) else ""

    def _set_cookie(
        self, request: Request, on: Response, name: str, value: str, lasts: timedelta, path: str
    ) -> None:
        # A form's post says where the browser is. The provider always returns it to the site.
        where = (
            request.headers.get("origin", "")
            if request.method == "POST"
            else site_of(self._services, request)
        )
        secure = request.url.scheme == "https" or where.startswith("https:")
        seconds = int(lasts.total_seconds())
        on.set_cookie(name, value, seconds, path=path, httponly=True, samesite="lax", secure=secure)


def site_of(services: Services, request: Request) -> str:
    """Return the address at which visitors reach this server."""
    return services.settings.public_url or str(request.base_url).rstrip("/")


async def _posted(request: Request, name: str) -> str:
    if not 0 < int(request.headers.get("content-length", 0)) <= FORM_BYTES:
        raise Invalid("invalid_form", f"that is no {name}")
    return parse_qs((await request.body()).decode("latin-1")).get(name, [""])[0].strip()


def _attempt_cookie(state: str) -> str:
    """Each attempt has a cookie of its own, so that two tabs can sign in at once."""
    return f"evalfleet_attempt_{hash_of(state)[:12]}"


def _query(wanted: str) -> str:
    return f"?next={quote(wanted, safe='')}" if wanted else ""


def _no_provider() -> NotFound:
    return NotFound("no_provider", "this server has no single sign-on")


def _organisation_button(choice: Choice) -> str:
    name = html.escape(choice.organisation)
    about = f"{choice.role}, new to you" if choice.is_new else choice.role
    return f'<button class="plain" name="organisation" value="{name}">{name} ({about})</button>'


def _page(title: str, action: str, controls: str, error: str = "", status: int = 200) -> Response:
    parts = {"title": title, "action": html.escape(action), "error": html.escape(error)}
    return HTMLResponse(_FRAME.format(style=STYLE, controls=controls, **parts), status)
