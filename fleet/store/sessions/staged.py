"""Large uploads of events, written in pieces that count only once the last one is there."""

from datetime import datetime

import sqlalchemy as sa

from fleet.core.clock import now
from fleet.store.database import Connection
from fleet.store.tables import staged_pieces as pieces
from fleet.store.tables import uploads

_ABANDONED = (
    sa.select(uploads.c.id, uploads.c.organisation)
    .where(uploads.c.complete == sa.bindparam("complete"))
    .where(uploads.c.touched_at < sa.bindparam("before"))
    .limit(10)
)


def begin(conn: Connection, organisation: str) -> int:
    """Return the number of a new upload."""
    values = {"organisation": organisation, "complete": False, "touched_at": now()}
    return int(conn.execute(uploads.insert().returning(uploads.c.id), values).scalar_one())


def add_piece(conn: Connection, upload: int, content: bytes) -> int:
    """Store one piece, and return its number."""
    values = {"upload_row": upload, "content": content}
    return int(conn.execute(pieces.insert().returning(pieces.c.id), values).scalar_one())


def touch(conn: Connection, upload: int, **changes: bool) -> None:
    """Note that the upload's process is still at work on it."""
    conn.execute(uploads.update().filter_by(id=upload).values(touched_at=now(), **changes))


def drop_piece(conn: Connection, upload: int, piece: int) -> None:
    """Delete a piece, and the upload with its last one."""
    touch(conn, upload)
    conn.execute(pieces.delete().filter_by(id=piece))
    has_pieces = sa.exists().where(pieces.c.upload_row == upload)
    conn.execute(uploads.delete().where(uploads.c.id == upload, ~has_pieces))


def abandoned(conn: Connection, complete: bool, before: datetime) -> list[tuple[int, str]]:
    """Return the uploads that nobody has touched since then, with their organisations."""
    return list(conn.execute(_ABANDONED, {"complete": complete, "before": before}))


def first_piece(conn: Connection, upload: int) -> tuple[int, bytes] | None:
    """Return the number and content of the upload's next piece."""
    query = sa.select(pieces.c.id, pieces.c.content).filter_by(upload_row=upload)
    return conn.execute(query.order_by(pieces.c.id).limit(1)).first()
