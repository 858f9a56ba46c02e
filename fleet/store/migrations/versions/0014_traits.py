"""The index of attributes gains each row's organisation, and each revision's traits.

A trait is what today's views say of stored content, so the views are imported. How that content is
stored is written out here, because later formats may store it otherwise.
"""

import json
import zlib
from dataclasses import replace
from typing import Any

import sqlalchemy as sa
from alembic import op

from fleet.core.clock import EPOCH, MICROSECOND
from fleet.core.traits import ALL_UNKNOWN, indexable_traits
from sandbox.sessions.merging import merged
from sandbox.sessions.model import Event, Session, json_bytes, time_text
from sandbox.sessions.parse import BadSession, FlatEvent, session_from_flat_events
from sandbox.sessions.views.traits import traits_of

revision = "14"
down_revision = "13"

ROW = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
KEY = "session_row", "revision_row", "is_trait", "name", "place"
REVISIONS = sa.text("""
    SELECT r.*, s.session_id FROM revisions r JOIN sessions s ON s.id = r.session_row
    WHERE r.id > :after ORDER BY r.id LIMIT 500""")
DOCUMENT = sa.text("SELECT content FROM documents WHERE revision_row = :row")
SENT = sa.text("""
    SELECT content, revision_row, first_ts FROM event_batches
    WHERE session_row = :row AND id BETWEEN :first AND :last AND piece IS NULL ORDER BY id""")
PIECES = sa.text(
    "SELECT id, content FROM event_batches WHERE session_row = :row AND piece IS NOT NULL"
)


def upgrade() -> None:
    op.execute("CREATE TABLE attributes_before AS SELECT * FROM attributes")
    op.drop_table("attributes")
    attributes = op.create_table(
        "attributes",
        sa.Column("session_row", ROW, nullable=False),
        sa.Column("revision_row", ROW, nullable=False),
        sa.Column("is_trait", sa.Boolean(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("organisation", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint(*KEY, name=op.f("attributes_pk")),
        sa.ForeignKeyConstraint(
            ["session_row"], ["sessions.id"], name=op.f("attributes_session_row_fk")
        ),
        sqlite_with_rowid=False,
    )
    op.execute(f"""
        INSERT INTO attributes ({", ".join(KEY)}, value, organisation)
        SELECT a.session_row, a.revision_row, false, a.name, 0, a.value, s.organisation
        FROM attributes_before a JOIN sessions s ON s.id = a.session_row""")
    op.drop_table("attributes_before")
    conn, after = op.get_bind(), 0
    while page := conn.execute(REVISIONS, {"after": after}).all():
        conn.execute(attributes.insert(), [row for each in page for row in _index_rows(conn, each)])
        after = page[-1].id
    by_value = ["organisation", "is_trait", "name", "value", "session_row"]
    op.create_index("attributes_by_value", "attributes", by_value)


def _index_rows(conn: sa.Connection, stored: Any) -> list[dict[str, Any]]:
    try:
        session = _content(conn, stored)
    except BadSession:
        session = None
    traits = indexable_traits(traits_of(session)) if session else ALL_UNKNOWN
    owner = {"organisation": stored.organisation, "session_row": stored.session_row}
    owner |= {"revision_row": stored.id, "is_trait": True}
    return [
        owner | {"name": trait.value, "place": place, "value": value}
        for trait, values in traits.items()
        for place, value in enumerate(values)
    ]


def _content(conn: sa.Connection, stored: Any) -> Session | None:
    """Return a revision's session, or None unless all of it is still stored."""
    flat = _flat_part(conn, stored) if stored.through is not None else None
    traced = _spans_part(conn, stored) if stored.has_spans else None
    session = merged(flat, traced) if flat and traced else flat or traced
    if session and len(session.events) == stored.event_count:
        return session
    document = None if stored.has_spans else _document(conn, stored.id)
    return Session.from_json(document) if document else None


def _document(conn: sa.Connection, row: int | None) -> bytes | None:
    content = conn.scalar(DOCUMENT, {"row": row})
    return zlib.decompress(content) if content else None


def _flat_part(conn: sa.Connection, stored: Any) -> Session | None:
    """Put together a revision's flat events, and the document that they may have followed."""
    events: list[FlatEvent] = []
    unrecorded: tuple[str, ...] = ()
    extent = {"row": stored.session_row, "first": stored.first_batch, "last": stored.last_batch}
    for content, revision_row, first_ts in conn.execute(SENT, extent).all():
        if content:
            rows = json.loads(zlib.decompress(content))
            events += [FlatEvent(stored.session_id, *row) for row in rows]
        elif document := _document(conn, revision_row):
            whole = Session.from_json(document)
            unrecorded, arrival = whole.unrecorded, None if whole.timed else _time(first_ts)
            events += [
                FlatEvent(
                    whole.session_id, whole.agent_of(e), whole.environment, arrival or e.ts, *e[2:4]
                )
                for e in whole.events
            ]
    through = _time(stored.through)
    if not (events := [event for event in events if event.ts <= through]):
        return None
    return replace(session_from_flat_events(events), unrecorded=unrecorded)


def _spans_part(conn: sa.Connection, stored: Any) -> Session | None:
    if not (document := _document(conn, stored.id)):
        return None
    fields = json.loads(document)
    pieces: dict[int, bytes] = dict(conn.execute(PIECES, {"row": stored.session_row}).all())
    if not pieces.keys() >= set(fields["batches"]):
        return None
    rows = (row for n in fields["batches"] for row in json.loads(zlib.decompress(pieces[n])))
    events = [Event(number, *row) for number, row in enumerate(rows, 1)]
    return replace(Session.from_json(json_bytes(fields["head"])), events=events)


def _time(microseconds: int) -> str:
    return time_text(EPOCH + microseconds * MICROSECOND)
