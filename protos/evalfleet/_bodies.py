"""Turns what a caller gives as a session into bytes. Only the server reads their format."""

import base64
import dataclasses
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path, PurePath
from typing import Any, Protocol
from uuid import UUID

_MOST_MIB = 25


class Model(Protocol):
    """A pydantic model, as the objects of openai, anthropic, google-genai and LangChain are."""

    def model_dump(self) -> Any: ...


SessionInput = bytes | str | os.PathLike[str] | Mapping[str, Any] | Sequence[Any] | Model


def body_of(session: SessionInput) -> bytes:
    """Return the bytes of a session. Text is a file's path."""
    if isinstance(session, str | os.PathLike):
        return _read(session)
    return json_of(session)


def json_of(value: object) -> bytes:
    """Return bytes as they are, and anything else as JSON."""
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_plain)
    return text.encode(errors="backslashreplace")


def _read(path: str | os.PathLike[str]) -> bytes:
    if isinstance(path, str) and path.lstrip().startswith(("{", "[")) and not os.path.exists(path):
        raise ValueError("text is taken for a file's path; give JSON as bytes, with .encode()")
    if os.path.isdir(path):
        raise ValueError(f"{path} is a folder; give one file, or use `evalfleet submit`")
    with Path(path).open("rb") as file:
        body = file.read(_MOST_MIB * 2**20 + 1)
    if len(body) > _MOST_MIB * 2**20:
        raise ValueError(f"{path} is past the limit of {_MOST_MIB} MiB; use `evalfleet submit`")
    return body


def _plain(value: Any) -> Any:
    """Return what JSON can hold of an object.

    An unknown kind is refused. Its `str` could hide a tool call, and an eval would then see none.
    """
    if hasattr(value, "model_dump"):
        # The providers' objects have a None for every kind of content that they do not hold.
        return value.model_dump(exclude_none=True, warnings=False)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, UUID | PurePath):
        return str(value)
    if isinstance(value, Sequence | Iterator):
        return list(value)
    kind = type(value).__name__
    raise TypeError(f"a value of type {kind} cannot be sent; give it as dicts, lists and text")
