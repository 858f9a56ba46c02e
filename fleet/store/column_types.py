"""Column types that behave the same on SQLite and PostgreSQL."""

import json
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import DontWrapMixin

from fleet.core.clock import EPOCH, MICROSECOND
from fleet.core.errors import Invalid
from sandbox.sessions.model import json_bytes

RowNumber = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


class _UnstorableText(Invalid, DontWrapMixin):
    pass


class Text(sa.TypeDecorator[str]):
    """Stores text, and refuses on both databases what PostgreSQL cannot hold."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        """Return the text, or raise Invalid if it has a NUL or half of a surrogate pair."""
        if value and ("\0" in value or value.encode(errors="replace").decode() != value):
            message = "a name or filter holds a NUL character or half of a surrogate pair"
            raise _UnstorableText("invalid_text", message)
        return value


class Time(sa.TypeDecorator[datetime]):
    """Stores a time as microseconds since 1970."""

    impl = sa.BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> int | None:
        """Convert a time that has a zone to microseconds since 1970."""
        return None if value is None else (value - EPOCH) // MICROSECOND

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> datetime | None:
        """Convert stored microseconds to a time in UTC."""
        return None if value is None else EPOCH + value * MICROSECOND


class Json(sa.TypeDecorator[Any]):
    """Stores JSON as plain text, because jsonb refuses NUL, NaN and half of a surrogate pair."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str | None:
        """Encode a value as compact JSON, and None as NULL."""
        return None if value is None else json_bytes(value).decode()

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Any:
        """Decode stored JSON, and NULL as None."""
        return None if value is None else json.loads(value)
