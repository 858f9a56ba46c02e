"""Back-pressure on large messages: past a few at once, an organisation's are left unread."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from fleet.core.errors import Unavailable
from sandbox.limits import MIB

SMALL_BYTES = MIB
AT_ONCE = 16
READ_SECONDS = 300
_UNKNOWN_SIZE_SECONDS = 1


class Uploads:
    """Only a large message takes one of its organisation's places, for as long as it is in use."""

    def __init__(self) -> None:
        self._places = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(AT_ONCE))

    @asynccontextmanager
    async def place(self, organisation: str) -> AsyncIterator[None]:
        """Hold a place for a large message that something else reads."""
        async with self._places[organisation]:
            yield

    @asynccontextmanager
    async def in_chunks(
        self, organisation: str, chunks: AsyncIterable[bytes]
    ) -> AsyncIterator[bytes]:
        """Read a message that comes in chunks. It waits for a place once it turns out large."""
        async with AsyncExitStack() as place:
            read: list[bytes] = []
            size = 0
            async with _within(READ_SECONDS):
                async for chunk in chunks:
                    if size <= SMALL_BYTES < size + len(chunk):
                        await place.enter_async_context(self._places[organisation])
                    read.append(chunk)
                    size += len(chunk)
            data = b"".join(read)
            del read
            yield data

    @asynccontextmanager
    async def whole(
        self,
        organisation: str,
        read: Callable[[], Awaitable[bytes | None]],
        *,
        may_be_large: bool = True,
        seconds: float | None = READ_SECONDS,
    ) -> AsyncIterator[bytes | None]:
        """Read a message whose size shows only when all of it has come.

        Reading waits for a free place. If the message `may_be_large` it holds that place too, but
        only briefly, because a sender who has stalled must not keep the others out.
        """
        places = self._places[organisation]
        async with AsyncExitStack() as place:
            await place.enter_async_context(places)
            reading = asyncio.ensure_future(read())
            try:
                if may_be_large:
                    await asyncio.wait([reading], timeout=_UNKNOWN_SIZE_SECONDS)
                if not (has_place := reading.done()):
                    await place.aclose()
                async with _within(seconds):
                    data = await reading
            finally:
                reading.cancel()
            if len(data or b"") <= SMALL_BYTES:
                await place.aclose()
            elif not has_place:
                await place.enter_async_context(places)
            yield data


@asynccontextmanager
async def _within(seconds: float | None) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds) as limit:
            yield
    except TimeoutError:
        if not limit.expired():
            raise
        message = f"the request had not arrived after {seconds} s"
        raise Unavailable("request_stalled", message, retry_after=1) from None
