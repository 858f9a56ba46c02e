"""Request bodies, which may be compressed, and whose values are counted before they are read."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from fleet.core.errors import Invalid, TooLarge
from sandbox.limits import REQUEST_VALUES
from sandbox.sessions.files.packed import decompress
from sandbox.sessions.files.values import GZIP_START, ZSTD_START
from sandbox.sessions.parse import BadSession
from sandbox.sessions.value_limit import TooManyParts, check_json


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


def expanded_json(body: bytes, limit: int, too_large: TooLarge) -> bytes:
    """Return JSON without its compression, once it is known not to have too many values."""
    data = expanded(body, limit, too_large)
    with refusing_too_many_parts():
        check_json(data, REQUEST_VALUES)
    return data


@contextmanager
def refusing_too_many_parts() -> Iterator[None]:
    """Turn a count that is past its limit into the service's refusal."""
    try:
        yield
    except TooManyParts as error:
        raise TooLarge("too_many_values", f"the request was refused: {error}") from None
