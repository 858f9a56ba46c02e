"""Results as plain numbers, under the names that filters and aggregates use."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from fleet.store.database import Connection, insert
from fleet.store.tables import scores
from sandbox.runs.run import Result, Run

_CUSTOMER = "customer."


def key_of(run: Run, result: Result) -> str:
    """Return the eval's key for its leading result, and `eval_key.result_key` for any other."""
    leads = result.result_key == run.eval_key
    return run.eval_key if leads else f"{run.eval_key}.{result.result_key}"


def name_of(key: str, origin: str | None, hosted_keys: Collection[str]) -> str:
    """Return a key's name. It is settled when read, as a hosted eval may take the key later."""
    clashes = origin != "managed" and key.partition(".")[0] in hosted_keys
    return _CUSTOMER + key if clashes else key


def key_and_origin(name: str, hosted_keys: Collection[str]) -> tuple[str, str]:
    """Return the key and origin to which `name_of` gives this name."""
    key = name.removeprefix(_CUSTOMER)
    if key != name and key.partition(".")[0] in hosted_keys:
        return key, "customer"
    return name, "managed" if name.partition(".")[0] in hosted_keys else "customer"


def named(
    key_column: sa.Column[str], name: str, hosted_keys: Collection[str]
) -> sa.ColumnElement[bool]:
    """Match the rows of a table of scores or of runs that go by this name."""
    key, origin = key_and_origin(name, hosted_keys)
    return sa.and_(key_column == key, key_column.table.c.origin == origin)


def add(conn: Connection, evaluation_row: int, origin: str, runs: Sequence[Run]) -> None:
    """Store the numbers of these runs. Only a metric's unit keeps its values apart."""
    values = [
        {
            "evaluation_row": evaluation_row,
            "origin": origin,
            "key": key_of(run, result),
            "kind": result.result_kind,
            "unit": (result.unit or "") if result.result_kind == "metric" else "",
            "value": result.number,
        }
        for run in runs
        for result in run.results
    ]
    if values:
        conn.execute(insert(conn, scores).on_conflict_do_nothing(), values)
