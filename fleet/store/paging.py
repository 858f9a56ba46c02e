"""The SQL side of `fleet.core.paging`."""

from datetime import datetime

import sqlalchemy as sa

from fleet.core.clock import EPOCH, MICROSECOND
from fleet.core.paging import PageRequest, bad_token


def newest_first[*T](
    query: sa.Select[*T], number: sa.ColumnElement[int], request: PageRequest
) -> sa.Select[*T]:
    """Limit a query to one page, in falling order of row numbers."""
    if request.before is not None:
        query = query.where(number < request.before)
    return query.order_by(number.desc()).limit(request.size + 1)


def latest_first[*T](
    query: sa.Select[*T],
    time: sa.ColumnElement[datetime],
    number: sa.ColumnElement[int],
    request: PageRequest,
) -> sa.Select[*T]:
    """Limit a query to one page, in falling order of time. `token_at` writes its tokens."""
    if request.before is not None:
        if request.value is None:
            raise bad_token(str(request.before))
        micros = sa.type_coerce(time, sa.BigInteger)
        earlier = sa.or_(micros < request.value, number < request.before)
        query = query.where(micros <= request.value, earlier)
    return query.order_by(time.desc(), number.desc()).limit(request.size + 1)


def token_at(time: datetime, number: int) -> str:
    """Return a token that holds the row's time, and so outlives any change to the row."""
    return f"{number}_{(time - EPOCH) // MICROSECOND}"
