"""Serves an ASGI app on the process's own event loop."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from fleet.core.errors import CannotStart


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave the signal handlers alone, where uvicorn would install its own."""
        yield  # `fleet.app.process` decides when to stop


def bind(address: str, flag: str) -> socket.socket:
    """Return a socket that listens on `host:port`, or raise CannotStart naming `flag`."""
    host, _, port = address.rpartition(":")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), int(port)), family=family, backlog=1024)
    except OSError as error:
        message = f"cannot listen on {address} ({error.strerror}); choose another with {flag}"
        raise CannotStart(message) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


@asynccontextmanager
async def listening(
    app: ASGIApp, listener: socket.socket, cert: Path | None = None, key: Path | None = None
) -> AsyncIterator[str]:
    """Serve the app on this socket for the length of the block, and yield its URL."""
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        # A request is lost if it meets the closing of an idle connection, so clients and proxies
        # must be the ones to close. Many send or give up after 5 seconds, and some after 60.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=2,
        ssl_certfile=cert,
        ssl_keyfile=key,
    )
    host, port, *_ = listener.getsockname()
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield f"http{'s' if cert else ''}://{f'[{host}]' if ':' in host else host}:{port}"
    finally:
        server.should_exit = True
        await serving
