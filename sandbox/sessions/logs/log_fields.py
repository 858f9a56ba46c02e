"""Takes values out of logs, whose writers add fields and change types without notice."""

from datetime import UTC, datetime

from sandbox.sessions.fields import Fields
from sandbox.sessions.model import time_text
from sandbox.sessions.parse import BadSession, parse_time

_SHORT_TEXT = 200
# Unix times from 2001 to 2286. A smaller number is more likely an offset than a date.
_UNIX_SECONDS = (10**9, 10**10)


def time_of(value: object) -> str | None:
    """Read an ISO 8601 time or a Unix time in seconds or milliseconds, or else give None."""
    if isinstance(value, int | float):
        for unit in (1, 1000):
            if _UNIX_SECONDS[0] * unit <= value < _UNIX_SECONDS[1] * unit:
                return time_text(datetime.fromtimestamp(value / unit, UTC))
    if not isinstance(value, str):
        return None
    try:
        return parse_time(value, "timestamp")
    except BadSession:
        return None


def small(fields: Fields, *taken: str) -> Fields:
    """Return the numbers, flags and short texts of an object whose bulk is kept elsewhere."""
    return {
        key: value
        for key, value in fields.items()
        if key not in taken
        and (isinstance(value, int | float) or (type(value) is str and len(value) <= _SHORT_TEXT))
    }
