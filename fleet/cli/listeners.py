"""Opens the addresses on which a server or a worker listens."""

import socket
import ssl
from contextlib import AsyncExitStack

from fleet.app.services import Services
from fleet.app.settings import Settings
from fleet.core.errors import CannotStart
from fleet.http.listener import bind, listening
from fleet.http.operations import metrics_app


async def open_metrics(stack: AsyncExitStack, services: Services) -> dict[str, str]:
    """Open the port for metrics and probes, if one is set, and return its address."""
    if not (address := services.settings.metrics):
        return {}
    listener = listening(metrics_app(services), bind(address, "--metrics"))
    return {"metrics": await stack.enter_async_context(listener)}


async def open_listeners(stack: AsyncExitStack, services: Services) -> dict[str, str]:
    """Open gRPC, HTTP and the pages, and the port for metrics. Return their addresses."""
    from fleet.grpc import server as grpc_server  # A worker need not load these.
    from fleet.http.app import api_app
    from fleet.web.sign_in import SignInGuard

    settings = services.settings
    if settings.tls_cert:
        try:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
        except OSError as error:
            message = "--tls-cert and --tls-key must be a PEM certificate and its unencrypted key"
            raise CannotStart(f"{message} ({error.strerror})") from None
    addresses = {"grpc": await stack.enter_async_context(grpc_server.listening(services))}
    app = api_app(services)
    app.router.default = await stack.enter_async_context(SignInGuard(services))
    http = listening(app, _http_socket(settings), settings.tls_cert, settings.tls_key)
    addresses["http"] = await stack.enter_async_context(http)
    await stack.enter_async_context(services.alerting(addresses["http"]))
    if not settings.admin_key:
        addresses["key_file"] = str(settings.data / "admin.key")
    return addresses | await open_metrics(stack, services)


def _http_socket(settings: Settings) -> socket.socket:
    """Bind the HTTP port. If it is taken and nobody asked for it, take any free one instead."""
    try:
        return bind(settings.http, "--http")
    except CannotStart:
        if "http" in settings.model_fields_set:
            raise
        return bind("127.0.0.1:0", "--http")
