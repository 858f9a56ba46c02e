"""Takes values out of objects whose writers add fields and change types without notice."""

from datetime import UTC, datetime
from typing import Any

from sandbox.sessions.model import time_text
from sandbox.sessions.parse import BadSession, check_nesting, parse_time
from sandbox.sessions.payloads import as_object, failure_of

type Fields = dict[str, Any]

ERROR_CHARACTERS = 2000
_SHORT_TEXT = 200
# Unix times from 2001 to 2286. A smaller number is more likely an offset than a date.
_UNIX_SECONDS = (10**9, 10**10)


def word(fields: Fields, *keys: str) -> str | None:
    """Return the first name or id under these keys, as text. An empty one does not count."""
    for key in keys:
        value = fields.get(key)
        if (isinstance(value, str) and value) or type(value) is int:
            return str(value)
    return None


def first(fields: Fields, *keys: str) -> Any:
    """Return the first value under these keys that is not null."""
    for key in keys:
        if (value := fields.get(key)) is not None:
            return value
    return None


def listed(fields: object, *keys: str) -> list[Any]:
    """Return the first value under these keys if it is an array, and else an empty one."""
    found = first(as_object(fields), *keys)
    return found if isinstance(found, list) else []


def first_object(items: object) -> Fields:
    """Return the object with which an array begins, or else an empty one."""
    return as_object(items[0]) if isinstance(items, list) and items else {}


def objects_in(value: object, name: str) -> list[Fields]:
    """Return an array of objects, which may be absent. Raises BadSession for anything else."""
    if value is None:
        return []
    if not (isinstance(value, list) and all(isinstance(item, dict) for item in value)):
        raise BadSession(f"{name} must be an array of objects")
    return value


def rest(fields: Fields, *taken: str) -> Fields:
    """Return the fields that hold something, other than those that were read already."""
    return {
        key: value
        for key, value in fields.items()
        if key not in taken and value not in (None, [], {})
    }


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


def error_of(fields: Fields, output: object) -> str | None:
    """Return why a result says that it failed, cut short because the output has it in full."""
    result = fields | {"output": output}
    check_nesting([result])
    failure = failure_of(result)
    return failure.text[:ERROR_CHARACTERS] if failure else None
