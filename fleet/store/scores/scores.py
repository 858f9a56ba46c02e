"""Results as plain numbers, under the names that filters and aggregates use."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from fleet.records.evaluations import key_and_origin, key_of
from fleet.records.feedback import FEEDBACK, KEY_PREFIX
from fleet.store.database import Connection
from fleet.store.statements import insert_if_new
from fleet.store.tables import scores
from sandbox.runs.run import Run


def named(
    key_column: sa.Column[str], name: str, hosted_keys: Collection[str]
) -> sa.ColumnElement[bool]:
    """Match the rows of a table of scores or of runs that go by this name."""
    key, origin = key_and_origin(name, hosted_keys)
    own = sa.and_(key_column == key, key_column.table.c.origin == origin)
    if name.startswith(KEY_PREFIX):  # Whoever reads feedback leaves out the keys that evals have.
        return own | sa.and_(key_column == name, key_column.table.c.origin == FEEDBACK)
    return own


def add(conn: Connection, evaluation_row: int, origin: str, runs: Sequence[Run]) -> None:
    """Store the numbers of these runs. Only a metric's unit keeps its values apart."""
    values = [
        {
            "evaluation_row": evaluation_row,
            "origin": origin,
            "key": key_of(run, result),
            "kind": result.result_kind,
            "unit": result.kind.unit_of(result.unit),
            "value": result.number,
        }
        for run in runs
        for result in run.results
    ]
    if values:
        conn.execute(insert_if_new(conn, scores), values)
