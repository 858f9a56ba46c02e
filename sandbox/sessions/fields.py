"""Takes values out of objects whose writers add fields and change types without notice."""

from typing import Any

from sandbox.sessions.parse import BadSession

type Fields = dict[str, Any]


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
