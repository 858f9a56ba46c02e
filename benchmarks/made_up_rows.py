"""Fills a database with scored sessions, by SQL that generates the rows."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from fleet.core.clock import EPOCH, MICROSECOND, now
from fleet.store.database import Connection

KEYS = [f"e{number}" for number in range(10)]
SESSIONS_OF_A_USER = 20
_APART = 20_000_000  # microseconds
_START = (now() - timedelta(days=30) - EPOCH) // MICROSECOND
_TIMES = """started_at ended_at arrived_at created_at completed_at deployed_at updated_at first_ts
    last_ts""".split()
_ZEROS = "last_batch ended_batch revision_batch event_count event_bytes".split()

# Each column's value, as SQL. `n` is the number of the session, and `k` that of the eval.
_SESSION = (
    dict.fromkeys(_TIMES, f"{_START} + {_APART} * n")
    | dict.fromkeys(("id", "session_row", "revision_row", "evaluation_row"), "n")
    | dict.fromkeys(_ZEROS, "0")
    | {"organisation": "'default'", "session_id": "'s' || n", "agent_id": "'a' || (n % 5)"}
    | {"environment": "'production'", "revision": "'r'", "evaluation_id": "'' || n", "tags": "''"}
    | {"cause": "'arrival'", "outcome": "3", "origin": "'managed'"}
)
_THOUSANDTHS = "((n * 7919 + k * 104729 + n / 13 * 613) % 1000)"
_KIND = "CASE WHEN k % 3 = 2 THEN 'metric' ELSE 'score' END"
_UNIT = "CASE WHEN k % 3 = 2 THEN 'ms' ELSE '' END"
_NOT_PASSED = f"k = 0 AND {_THOUSANDTHS} < 100"
_RESULTS = f"""'[{{"result_key":"e' || k || '","result_kind":"' || {_KIND} || '","unit":"'
    || {_UNIT} || '","numeric_value":' || {_THOUSANDTHS} || 'e-3' || CASE WHEN {_NOT_PASSED}
    THEN ',"bool_value":false' WHEN k = 0 THEN ',"bool_value":true' ELSE '' END || '}}]'"""
_RUN = (
    _SESSION
    | dict.fromkeys(("id", "run_row"), f"n * {len(KEYS)} + k")
    | dict.fromkeys(("key", "eval_key"), "'e' || k")
    | dict.fromkeys(("eval_version", "version"), "'1'")
    | {"kind": _KIND, "unit": _UNIT, "status": "'succeeded'", "duration_ms": "1"}
    | {"results": _RESULTS, "value": f"{_THOUSANDTHS} / 1000.0", "not_passed": _NOT_PASSED}
)
_VERSION = (
    _RUN
    | dict.fromkeys(("code", "checksum", "name", "search_text"), "'0'")
    | {"id": "k + 1", "result": _KIND, "labels": "'[]'", "portable": "true", "enabled": "false"}
)
# Four of the evals each find one of five causes in a third of the sessions.
_CAUSE = _RUN | {"category": "'cause ' || (n / 7 % 5)", "findings": "1 + n % 2"}
_HAS_CAUSE = "k < 4 AND (n + k) % 3 = 0"
# Two releases are live at any time, and a new one comes about every two days.
_ATTRIBUTE = _SESSION | {
    "is_trait": "false",
    "place": "0",
    "name": "CASE k WHEN 0 THEN 'release' WHEN 1 THEN 'tier' ELSE 'user_id' END",
    "value": f"""CASE k WHEN 0 THEN '1.' || (n / 9000 + n % 2) WHEN 1 THEN 't' || (n / 3 % 4)
        ELSE 'u' || (n / {SESSIONS_OF_A_USER}) END""",
}


def end_of(number: int) -> datetime:
    """Return when the session of this number ended."""
    return EPOCH + MICROSECOND * (_START + _APART * number)


def fill(conn: Connection, numbers: range) -> None:
    """Write sessions with ten runs each into whichever tables the database has so far."""
    found, is_postgres = sa.MetaData(), conn.dialect.name == "postgresql"
    found.reflect(conn)

    def write(names: str, values: dict[str, str], each: int, where: str = "true") -> None:
        rows = f"""WITH RECURSIVE numbers(i) AS (SELECT {numbers.start * each} UNION ALL
            SELECT i + 1 FROM numbers WHERE i + 1 < {numbers.stop * each}) SELECT i FROM numbers"""
        rows = f"SELECT CAST(i / {each} AS bigint) AS n, i % {each} AS k FROM ({rows}) AS every"
        for table in (found.tables[name] for name in names.split() if name in found.tables):
            own = {f'"{name}"': sql for name, sql in values.items() if name in table.c}
            statement = f"""INSERT INTO {table.name} ({", ".join(own)})
                SELECT {", ".join(own.values())} FROM ({rows}) AS made_up WHERE {where}"""
            conn.execute(sa.text(statement.replace(":", r"\:")))

    if not is_postgres:
        conn.exec_driver_sql("PRAGMA cache_size = -200000")
    if numbers.start == 1:
        write("eval_versions", _VERSION, len(KEYS), "n = 1")
    write("sessions", _SESSION, 1)
    if is_postgres and conn.exec_driver_sql("SHOW is_superuser").scalar() == "on":
        # Checking the foreign keys would take most of the time.
        conn.exec_driver_sql("SET LOCAL session_replication_role = replica")
    write("revisions evaluations event_batches", _SESSION, 1)
    write("attributes", _ATTRIBUTE, 3)
    write("runs scores current_runs current_scores", _RUN, len(KEYS))
    write("causes current_causes", _CAUSE, 4, _HAS_CAUSE)
    # PostgreSQL's autovacuum would have done this by now. SQLite's cache goes back to its default.
    conn.exec_driver_sql("ANALYZE" if is_postgres else "PRAGMA cache_size = -2000")
