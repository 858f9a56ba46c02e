"""Measures how long the upgrade from format 2 takes, with 1,000,000 stored runs.

The step from format 8 is timed apart, with a trace without content stored for each session.

python -m benchmarks.migration [POSTGRESQL_URL]     (an empty database; without one, SQLite)
"""

import sys
import tempfile
import time
from itertools import batched
from pathlib import Path

from benchmarks.made_up_rows import fill
from fleet.core.clock import now
from fleet.records.batches import compress
from fleet.store.database import Connection, open_postgres, open_sqlite
from fleet.store.migrate import migrate
from fleet.store.tables import documents
from sandbox.sessions.model import Event, Session, time_text

_SESSIONS = range(1, 100_001)


def _trace_without_content() -> bytes:
    """Return a document of five model calls and five tool calls, as format 8 had it."""
    source = {"trace_id": "a" * 32, "span_id": "b" * 16, "name": "step"}
    counts = {"input_tokens": 1000, "output_tokens": 50}
    step: list[tuple[str, dict[str, object]]] = [
        ("model_request", {"model": "small"}),
        ("model_response", {"stop_reason": "tool_calls", **counts, "source": source}),
        ("tool_use", {"tool_name": "lookup", "source": source}),
        ("tool_result", {"tool_name": "lookup"}),
    ]
    steps: list[tuple[str, dict[str, object]]]
    steps = [("agent_start", {"source": source}), *step * 5, ("agent_end", {})]
    at = time_text(now())
    events = [
        Event(number, at, kind, dict(payload)) for number, (kind, payload) in enumerate(steps)
    ]
    return Session("s", "agent", "production", at, at, events).to_json()


def _add_documents(conn: Connection) -> None:
    stored = {"content": compress(_trace_without_content()), "arrived_at": now()}
    for rows in batched(_SESSIONS, 2000):
        conn.execute(documents.insert(), [stored | {"revision_row": row} for row in rows])


def main() -> None:
    """Fill a database of format 2, upgrade it, and print the time."""
    url = "".join(sys.argv[1:])
    with (
        tempfile.TemporaryDirectory() as folder,
        open_postgres(url) if url else open_sqlite(Path(folder)) as database,
    ):
        migrate(database, "2")
        with database.transaction(writes=True) as conn:
            fill(conn, _SESSIONS)
        started = time.perf_counter()
        migrate(database, "8")
        seconds = time.perf_counter() - started
        with database.transaction(writes=True) as conn:
            _add_documents(conn)
        started = time.perf_counter()
        migrate(database)
        seconds_from_8 = time.perf_counter() - started
        with database.transaction(writes=False) as conn:
            scores = conn.exec_driver_sql("SELECT count(*) FROM current_scores").scalar()
    print(f"to format 8: {seconds:.0f} s, and {scores:,} current scores")
    print(f"from format 8: {seconds_from_8:.0f} s for {len(_SESSIONS):,} traces")


if __name__ == "__main__":
    main()
