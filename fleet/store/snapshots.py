"""What a transaction that only reads may reuse, since its data cannot change."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate

from fleet.store.database import Connection
from fleet.store.hour_memory import HourMemory


def hour_memory_of(conn: Connection) -> HourMemory | None:
    """Return the process's figures by the hour, or None in a transaction that writes."""
    return conn.get_execution_options().get("hour_memory")


def once_per_snapshot[**P, R](
    query: Callable[Concatenate[Connection, P], R],
) -> Callable[Concatenate[Connection, P], R]:
    """Make a function give its first answer again within a read. Nobody may change that answer."""

    @wraps(query)
    def once(conn: Connection, /, *args: P.args, **kwargs: P.kwargs) -> R:
        answers: dict[Any, R] = conn.get_execution_options().get("answers", {})
        if (key := (query, repr((args, kwargs)))) not in answers:
            answers[key] = query(conn, *args, **kwargs)
        return answers[key]

    return once
