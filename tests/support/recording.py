"""Holds a call to a shared SQLite server against what it did to one organisation's rows."""

import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

from tests.support.common import eventually

# The server writes these at times of its own choosing, and no caller can set them.
_IN_THE_BACKGROUND = {
    "alerts": {"state", "firing", "reading", "checks", "next_check_at"},
    "api_keys": {"last_used_at"},
}
_TABLES_IN_THE_BACKGROUND = "alert_changes", "stale_hours", "hourly_"


def _rows(conn, organisation):
    found = {}
    for (table,) in conn.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        columns = [row[1] for row in conn.execute(f"PRAGMA table_info({table})")]
        owner = "name" if table == "organisations" else "organisation"
        if owner in columns and not table.startswith(_TABLES_IN_THE_BACKGROUND):
            shown = [f'"{c}"' for c in columns if c not in _IN_THE_BACKGROUND.get(table, ())]
            query = f"SELECT {', '.join(shown)} FROM {table} WHERE {owner} = ?"
            found[table] = set(conn.execute(query, [organisation]))
    return found


@contextmanager
def recording_its_changes(server, organisation, call):
    """Fails if the block changes the organisation's rows, and adds nothing to its audit trail."""
    path = Path(server.started["key_file"]).with_name("evalfleet.db")
    busy = "SELECT 1 FROM jobs WHERE organisation = ? AND source = 'hosted' AND finished_at IS NULL"
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=30)) as conn:
        eventually(lambda: not conn.execute(busy, [organisation]).fetchall())
        before = _rows(conn, organisation)
        yield
        after = _rows(conn, organisation)
    changed = sorted(table for table in after if after[table] != before[table])
    assert before["audit_entries"] <= after["audit_entries"], f"{call} altered the audit trail"
    assert not changed or "audit_entries" in changed, f"{call} changed {changed}, unrecorded"
