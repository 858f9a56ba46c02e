"""Checks each API request's key and then its size, and turns its errors into answers."""

import math
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Message

from fleet.app.services import Services
from fleet.core import errors, limits, logs
from fleet.core.access import Caller
from fleet.core.errors import FleetError, Invalid, TooLarge
from fleet.core.forms import fault_in_words
from fleet.ingest.bodies import refusing_too_many_parts
from sandbox.limits import MIB
from sandbox.sessions.model import json_bytes
from sandbox.sessions.value_limit import check_json

CODES: dict[type[FleetError], int] = {
    errors.Invalid: 400,
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.AlreadyExists: 409,
    errors.WrongState: 409,
    errors.TooLarge: 413,
    errors.Exhausted: 429,
    errors.Unavailable: 503,
}


class Refusal(BaseModel):
    """Says why a request was refused, in words and by a stable reason."""

    error: str
    reason: str


class Json(Response):
    """Keeps a payload exactly as it was sent, NaN and half of a surrogate pair included."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        """Encode a value as JSON. Bytes are taken to be JSON already."""
        return content if isinstance(content, bytes) else json_bytes(content)


def code_of(error: FleetError) -> int:
    """Return the HTTP status for an error."""
    return next((CODES[kind] for kind in type(error).__mro__ if kind in CODES), 500)


def retry_header(error: FleetError) -> dict[str, str]:
    """Return the header that says when to try again, if that may help."""
    return {"retry-after": str(math.ceil(error.retry_after))} if error.retry_after else {}


class ApiRoute(APIRoute):
    """Checks the key before the body is read, which a FastAPI dependency cannot do."""

    body_bytes = 2 * MIB

    def refuse(self, request: Request, error: FleetError) -> Response:
        """Write the answer to a request that is refused."""
        code = code_of(error)
        headers = {"www-authenticate": "Bearer"} if code == 401 else retry_header(error)
        return Json({"error": str(error), "reason": error.reason}, code, headers)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        """Wrap FastAPI's handler in the checks of key, rate and size."""
        handle = super().get_route_handler()
        known = set(_query_names(self.dependant))

        async def guarded(request: Request) -> Response:
            try:
                header = request.headers.get("authorization", "")
                services = await _the_services(request)
                request.state.caller = caller = await services.keys.authenticate(header)
                with services.rates.call(caller.organisation):
                    limited = Request(request.scope, self._limited(request))
                    if self.body_field:  # FastAPI decodes and checks this one on the event loop.
                        with refusing_too_many_parts():
                            check_json(await limited.body(), limits.FORM_VALUES)
                    response = await handle(limited)
                return _with_ignored_named(response, sorted(request.query_params.keys() - known))
            except FleetError as error:
                return self.refuse(request, error)
            except RequestValidationError as error:
                return self.refuse(request, _invalid(error))
            except (HTTPException, ClientDisconnect) as error:  # FastAPI could not read the body
                cause = error.__cause__
                unread = Invalid("invalid_request", "the body is not JSON")
                return self.refuse(request, cause if isinstance(cause, FleetError) else unread)
            except Exception:
                logs.exception("a request failed", route=self.path)
                return self.refuse(request, FleetError("internal", "the server failed"))

        return guarded

    def _limited(self, request: Request) -> Callable[[], Awaitable[Message]]:
        message = f"the body is past the limit of {self.body_bytes // MIB} MiB"
        if int(request.headers.get("content-length", 0)) > self.body_bytes:
            raise TooLarge("body_too_large", message)
        size = 0

        async def receive() -> Message:
            nonlocal size
            part = await request.receive()
            if (size := size + len(part.get("body", b""))) > self.body_bytes:
                raise TooLarge("body_too_large", message)
            return part

        return receive


def _query_names(dependant: Dependant) -> Iterator[str]:
    yield from (parameter.alias for parameter in dependant.query_params)
    for each in dependant.dependencies:
        yield from _query_names(each)


def _with_ignored_named(response: Response, ignored: list[str]) -> Response:
    """Name the query parameters that had no effect, in a header and in any JSON object."""
    if not (names := [name[:100] for name in ignored[:20]]):
        return response
    response.headers["x-ignored-parameters"] = ",".join(quote(name, safe="") for name in names)
    body = bytes(response.body)
    if body.startswith(b'{"') and "content-disposition" not in response.headers:
        response.body = b'{"ignored":' + json_bytes(names) + b"," + body[1:]
        response.headers["content-length"] = str(len(response.body))
    return response


def _invalid(error: RequestValidationError) -> Invalid:
    first = error.errors()[0]
    field = ".".join(map(str, first["loc"][1:])) if first["type"] != "json_invalid" else ""
    reason = "unsupported_protocol_version" if field == "protocol_version" else "invalid_request"
    return Invalid(reason, f"{field[:200] or 'the body'}: {fault_in_words(first)}")


def router(tag: str, route_class: type[ApiRoute] = ApiRoute) -> APIRouter:
    """Return a router whose routes all need a key."""
    return APIRouter(
        tags=[tag],
        route_class=route_class,
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # for the OpenAPI document
        responses={"4XX": {"model": Refusal, "description": "Refused"}},
    )


async def _the_services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _the_caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


Fleet = Annotated[Services, Depends(_the_services)]
Who = Annotated[Caller, Depends(_the_caller)]
