"""The upgrade indexes the attributes of sessions that format 2 stored."""

import json
import zlib

import pytest
import sqlalchemy as sa

from fleet.core.filters.fields import Filter
from fleet.store.database import open_postgres, open_sqlite
from fleet.store.migrate import migrate
from fleet.store.sessions import attributes, erasure
from tests.support.stored_samples import load_sample

STARTS = [
    {"metadata": {"release": "0", "user_id": 7}, "attributes": {"release": "1", "beta": True}},
    {"parent_id": "agent", "metadata": {"user_id": "a sub-agent's"}},
    {"metadata": {"list": [1], "long": "x" * 257, "nul": "\0"}},
]
INDEXED = {"release": "1", "user_id": "7", "beta": "true"}
TS = "2026-05-10T12:00:00.000000Z"
WHOLE, OPEN, STREAMED, ONLY_EVENTS = 4, 8, 11, 6  # the sessions' rows


def packed(value):
    return zlib.compress(json.dumps(value).encode())


def attach_attributes(conn):
    """Gives every stored document and batch the starts, since the sample has no attributes."""
    events = [{"id": 1, "ts": TS, "event_type": "agent_start", "payload": each} for each in STARTS]
    for row, content in conn.execute(sa.text("SELECT revision_row, content FROM documents")).all():
        document = json.loads(zlib.decompress(content)) | {"events": events}
        update = sa.text("UPDATE documents SET content = :new WHERE revision_row = :row")
        conn.execute(update, {"row": row, "new": packed(document)})
    flat = [["agent", "production", TS, "agent_start", each] for each in STARTS]
    update = sa.text("UPDATE event_batches SET content = :new WHERE content IS NOT NULL")
    conn.execute(update, {"new": packed(flat)})


@pytest.fixture
def upgraded(tmp_path, database_flags):
    load_sample("format_2_busy", tmp_path, database_flags)
    opened = open_postgres(database_flags[1]) if database_flags else open_sqlite(tmp_path / "data")
    with opened as database:
        migrate(database, "8")
        with database.transaction(writes=True) as conn:
            attach_attributes(conn)
            conn.exec_driver_sql(f"DELETE FROM documents WHERE revision_row = {ONLY_EVENTS}")
            conn.exec_driver_sql("DELETE FROM stale_hours")  # Format 8 has rolled them up.
        migrate(database)
        with database.transaction(writes=False) as conn:
            yield conn


def test_sessions_have_their_attributes_however_they_were_stored(upgraded):
    rows = WHOLE, OPEN, STREAMED, ONLY_EVENTS
    assert attributes.current(upgraded, rows) == dict.fromkeys(rows, INDEXED)


def test_a_deletion_finds_every_session_of_its_own_organisation(upgraded):
    own = sa.text("SELECT session_id FROM sessions WHERE organisation = 'default'")
    _, found = erasure.matching(upgraded, "default", Filter(attributes=[("user_id", "7")]), 100)
    assert set(found) == set(upgraded.scalars(own)) - {"expired"}  # Nothing of it is left to read.


def test_hours_are_rolled_up_again_with_their_releases(upgraded):
    stale = upgraded.scalars(sa.text("SELECT organisation FROM stale_hours"))
    assert set(stale) == {"default", "other"}
