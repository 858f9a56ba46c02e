"""Request bodies, which may be compressed."""

import io

from fleet.core.errors import Invalid, TooLarge
from sandbox.sessions.packed import decompress
from sandbox.sessions.parse import BadSession
from sandbox.sessions.values import GZIP_START, ZSTD_START


def expanded(body: bytes, limit: int, too_large: TooLarge) -> bytes:
    """Return a body without its gzip or zstd compression. The limit applies to what comes out."""
    if body.startswith((GZIP_START, ZSTD_START)):
        try:
            if not decompress(io.BytesIO(body), plain := io.BytesIO(), limit):
                raise too_large
        except BadSession:
            kind = "gzip" if body.startswith(GZIP_START) else "zstd"
            message = f"the body starts as {kind}, but is cut off or damaged"
            raise Invalid(f"invalid_{kind}", message) from None
        return plain.getvalue()
    if len(body) > limit:
        raise too_large
    return body
