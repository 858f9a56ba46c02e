"""A session's spans and flat events make one content, and a trace may belong to several sessions.

Until format 9, what a session's spans made was stored as if someone had sent it as a document. Such
a document becomes the first piece of the events that spans make, so that later spans replace it and
flat events join it.
"""

import json
import zlib
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "10"
down_revision = "9"

ROW = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
ROWS_AT_ONCE = 500
# The sessions that may begin with a document, and which have had spans scored.
CANDIDATES = sa.text(f"""
    SELECT s.id, b.revision_row, s.first_batch, t.id, s.last_batch > s.first_batch FROM sessions s
    LEFT JOIN event_batches b ON b.id = s.first_batch
    JOIN traced_sessions t ON t.organisation = s.organisation AND t.session_id = s.session_id
    WHERE s.first_batch > 0 AND s.fault IS NULL AND s.id > :after
    ORDER BY s.id LIMIT {ROWS_AT_ONCE}""")
# A document of format 2 has a batch, but its session did not have that batch's number.
_ITS_BATCH = """
    FROM event_batches b WHERE b.session_row = sessions.id
    AND b.revision_row = sessions.revision_row"""
NUMBER_OLD_DOCUMENTS = f"""
    UPDATE sessions SET (first_batch, last_batch, ended_batch) =
    (SELECT max(b.id), max(b.id), max(b.id) {_ITS_BATCH})
    WHERE last_batch = 0 AND EXISTS (SELECT 1 {_ITS_BATCH})"""
AS_SPANS = """
    UPDATE sessions SET span_event_count = event_count, span_bytes = event_bytes, last_batch = 0,
    ended_batch = 0, released_through = NULL WHERE id = :row"""
# Where flat events have followed the document, those that were scored stay scored.
AS_SPANS_AND_EVENTS = """
    UPDATE sessions SET span_event_count = :events, span_bytes = :size, last_event_at = ended_at,
    released_through = (SELECT through FROM revisions WHERE id = sessions.revision_row)
    WHERE id = :row"""
MADE_OF_THE_DOCUMENT = """
    FROM revisions WHERE session_row = :row AND (id = :revision OR first_batch = :batch)"""
DROP_SCORED_SPANS = """
    DELETE FROM span_chunks WHERE traced_row = :row
    AND NOT EXISTS (SELECT 1 FROM traced_sessions WHERE id = :row AND growing)"""


def upgrade() -> None:
    op.add_column("sessions", sa.Column("last_event_at", sa.BigInteger()))
    _add("sessions", "span_event_count", sa.Integer(), "0")
    _add("sessions", "span_bytes", sa.BigInteger(), "0")
    _add("revisions", "has_spans", sa.Boolean(), sa.false())
    op.add_column("event_batches", sa.Column("piece", sa.Text()))
    _add("tombstones", "in_turn", sa.Boolean(), sa.false())
    _add("traced_sessions", "edition", sa.BigInteger(), "0")
    op.add_column("traced_sessions", sa.Column("waiting_since", sa.BigInteger()))
    _let_sessions_share_traces()
    # Sessions whose spans are waiting are listed from now on, which the next settling does.
    op.execute("UPDATE traced_sessions SET due_at = 1 WHERE growing")
    op.execute(NUMBER_OLD_DOCUMENTS)
    conn, after = op.get_bind(), 0
    while rows := conn.execute(CANDIDATES, {"after": after}).all():
        for row in rows:
            _convert(conn, *row)
        after = rows[-1][0]


def _add(table: str, name: str, kind: Any, default: Any) -> None:
    op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))


def _let_sessions_share_traces() -> None:
    columns = "organisation, trace_id, traced_row, arrived_at, scored_spans"
    op.execute(f"CREATE TABLE traces_before AS SELECT {columns} FROM traces")
    op.drop_table("traces")
    op.create_table(
        "traces",
        sa.Column("organisation", sa.Text(), nullable=False),
        sa.Column("trace_id", sa.Text(), nullable=False),
        sa.Column("traced_row", ROW, nullable=False),
        sa.Column("first_arrived_at", sa.BigInteger(), nullable=False),
        sa.Column("arrived_at", sa.BigInteger(), nullable=False),
        sa.Column("scored_spans", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("organisation", "trace_id", "traced_row", name=op.f("traces_pk")),
        sa.ForeignKeyConstraint(
            ["traced_row"], ["traced_sessions.id"], name=op.f("traces_traced_row_fk")
        ),
    )
    op.execute(
        f"INSERT INTO traces ({columns}, first_arrived_at)"
        f" SELECT {columns}, arrived_at FROM traces_before"
    )
    op.drop_table("traces_before")
    op.create_index("traces_by_session", "traces", ["traced_row"])


def _convert(
    conn: sa.Connection, session: int, revision_row: int, batch: int, traced: int, has_events: bool
) -> None:
    """Turn a session's document into a piece, unless a person sent it after the spans."""

    def run(statement: str, **values: Any) -> Any:
        return conn.execute(sa.text(statement), values)

    stored = run(
        "SELECT content FROM documents WHERE revision_row = :row", row=revision_row
    ).scalar()
    scored = run("SELECT scored_spans FROM traces WHERE traced_row = :row", row=traced).scalars()
    span_ids = {span_id for listed in scored for span_id in json.loads(listed)}
    if stored is None:  # Retention has taken it, and its spans with it.
        if span_ids and not has_events:
            run("DELETE FROM expired_batches WHERE session_row = :row", row=session)
            run(AS_SPANS, row=session)
        return
    document = json.loads(zlib.decompress(stored))
    sources = (event["payload"].get("source") for event in document["events"])
    if not any(isinstance(each, dict) and str(each.get("span_id")) in span_ids for each in sources):
        # The document replaced the spans, which must not come back beside it.
        run(DROP_SCORED_SPANS, row=traced)
        run("UPDATE traces SET scored_spans = '[]' WHERE traced_row = :row", row=traced)
        return
    events = [
        [event["ts"], event["event_type"], event["payload"], event.get("agent_id")]
        for event in document["events"]
    ]
    head = {"head": document | {"events": []}, "batches": [batch]}
    run(
        "UPDATE event_batches SET revision_row = NULL, piece = 'whole', content = :content"
        " WHERE id = :row",
        row=batch,
        content=_packed(events),
    )
    own = {"row": session, "revision": revision_row, "batch": batch}
    run(f"DELETE FROM documents WHERE revision_row IN (SELECT id {MADE_OF_THE_DOCUMENT})", **own)
    run(
        "INSERT INTO documents (revision_row, content, arrived_at)"
        f" SELECT id, :content, arrived_at {MADE_OF_THE_DOCUMENT}",
        content=_packed(head),
        **own,
    )
    run(
        f"UPDATE revisions SET has_spans = true WHERE id IN (SELECT id {MADE_OF_THE_DOCUMENT})",
        **own,
    )
    if has_events:
        run(AS_SPANS_AND_EVENTS, row=session, events=len(events), size=len(zlib.decompress(stored)))
    else:
        run(AS_SPANS, row=session)


def _packed(value: Any) -> bytes:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return zlib.compress(text.encode(errors="backslashreplace"), 1)
