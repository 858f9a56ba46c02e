"""Storing, listing and deleting feedback."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from itertools import batched, groupby
from typing import Any

import sqlalchemy as sa

from fleet.core.access import Caller
from fleet.core.clock import HOUR, MICROSECOND, now
from fleet.records.feedback import (
    Consensus,
    Drawn,
    Feedback,
    NewFeedback,
    Value,
    consensus,
    kind_of,
)
from fleet.store.database import Connection, lock_name
from fleet.store.sessions import tombstones
from fleet.store.statements import upsert
from fleet.store.tables import feedback, revisions, sessions, stale_hours

type Row = dict[str, Any]

_AT_ONCE = 1000
_IDENTITY = "organisation", "session_id", "name", "caller_id", "author"
_DRAWN = "drawn_eval_key", "drawn_eval_version", "drawn_flagged"
_SAID = [name for name in feedback.c.keys() if name not in ("id", *_IDENTITY, *_DRAWN)]
OF_SESSION = sa.and_(
    feedback.c.organisation == sessions.c.organisation,
    feedback.c.session_id == sessions.c.session_id,
)
# `record_of` reads its rows. Conditions on `sessions` may be added.
LISTED = sa.select(feedback, revisions.c.revision, sessions.c.id.label("session_row")).select_from(
    feedback.outerjoin(sessions, OF_SESSION).outerjoin(
        revisions, revisions.c.id == feedback.c.revision_row
    )
)
_VALUES = sa.select(*feedback.c["session_id", "name", "kind", "number", "text"]).where(
    feedback.c.organisation == sa.bindparam("organisation"),
    feedback.c.session_id.in_(sa.bindparam("ids")),
)


def lock(conn: Connection, organisation: str) -> None:
    """Be the only writer of an organisation's feedback, and let no deletion run meanwhile."""
    tombstones.hold_off_deleting(conn, organisation)
    lock_name(conn, f"feedback of {organisation}")


def row_of(caller: Caller, new: NewFeedback) -> Row:
    """Return the columns of feedback that is given now."""
    is_text, time = isinstance(new.value, str), now()
    eval_key, eval_version, flagged = new.drawn or (None, None, None)
    return {
        "organisation": caller.organisation,
        "session_id": new.session_id or None,
        "name": new.name,
        "caller_id": caller.id,
        "author": new.author or caller.name,
        "caller_name": caller.name,
        "kind": kind_of(new.value),
        "number": None if is_text else float(new.value),
        "text": new.value if is_text else None,
        "note": new.note,
        "step": new.step,
        "revision_row": None,
        "given_at": time,
        "arrived_at": time,
        "may_be_waiting": True,
        "drawn_eval_key": eval_key,
        "drawn_eval_version": eval_version,
        "drawn_flagged": flagged,
        "trace_id": None,
        "span_id": None,
        "response_hash": None,
        "is_due": False,
    }


def add(conn: Connection, caller: Caller, items: Iterable[NewFeedback]) -> None:
    """Store checked feedback, each item in place of the last from its caller and author."""
    lock(conn, caller.organisation)
    put(conn, caller.organisation, [row_of(caller, each) for each in items], by_time=False)


def put(conn: Connection, organisation: str, rows: Sequence[Row], *, by_time: bool) -> None:
    """Store rows that name their sessions, but none of a deleted session. The caller holds `lock`.

    With `by_time`, a row does not replace one that was given later. A change of mind about a
    session that was drawn for review is still about a drawn session, by whichever route it comes.
    """
    if by_time:
        rows = sorted(rows, key=lambda row: row["given_at"])
    latest = {tuple(row[name] for name in _IDENTITY): row for row in rows}
    ids = {row["session_id"] for row in rows}
    stored, deleted = note_change(conn, organisation, ids), tombstones.find(conn, organisation, ids)
    kept = []
    for row in latest.values():
        session_id = row["session_id"]
        is_stored = session_id in stored
        # A conversation that has gone on since its deletion takes new feedback again.
        if session_id not in deleted or (is_stored and row["given_at"] > deleted[session_id].at):
            content = {"revision_row": stored.get(session_id), "may_be_waiting": not is_stored}
            kept.append(row | content)
    for is_drawn, own in groupby(kept, lambda row: bool(row["drawn_eval_key"])):
        replaced = [*_SAID, *_DRAWN] if is_drawn else _SAID
        time = "given_at" if by_time else ""
        conn.execute(upsert(conn, feedback, *replaced, key=_IDENTITY, time=time), list(own))


def waiting_for(conn: Connection, organisation: str, session_ids: Collection[str]) -> set[str]:
    """Return those of these ids that have feedback, but no session."""
    query = sa.select(feedback.c.session_id).filter_by(organisation=organisation).distinct()
    query = query.where(~sa.exists().where(OF_SESSION))
    return {
        session_id
        for some in batched(session_ids, _AT_ONCE)
        for session_id in conn.scalars(query.where(feedback.c.session_id.in_(some)))
    }


def move(conn: Connection, organisation: str, new_ids: Mapping[str, str]) -> None:
    """Have the feedback that waits under some ids wait under others, or join those sessions."""
    lock(conn, organisation)
    for old in sorted(waiting_for(conn, organisation, new_ids)):
        taking = feedback.delete().filter_by(organisation=organisation, session_id=old)
        found = conn.execute(taking.returning(*(each for each in feedback.c if each.name != "id")))
        rows = [row._asdict() | {"session_id": new_ids[old]} for row in found]
        put(conn, organisation, rows, by_time=True)


def authors_on(
    conn: Connection, organisation: str, session_ids: Collection[str]
) -> set[tuple[str, str, str]]:
    """Return the session, the name and the author of all feedback on these sessions."""
    query = sa.select(*feedback.c["session_id", "name", "author"])
    query = query.filter_by(organisation=organisation)
    return {
        (row.session_id, row.name, row.author)
        for some in batched(session_ids, _AT_ONCE)
        for row in conn.execute(query.where(feedback.c.session_id.in_(some)))
    }


def note_change(
    conn: Connection, organisation: str, session_ids: Collection[str]
) -> dict[str, int | None]:
    """Lock those of these sessions that are stored, and mark the hours of their roll-ups as stale.

    Return the row of each one's current content.
    """
    column, found = sessions.c, dict[str, int | None]()
    in_order = column.session_id.collate("BINARY" if conn.dialect.name == "sqlite" else "C")
    width = HOUR // MICROSECOND
    hour = sa.literal_column(f"ended_at / {width} * {width}", sa.BigInteger)
    for some in batched(sorted(session_ids), _AT_ONCE):
        own = column.organisation == organisation, column.session_id.in_(some)
        query = sa.select(column.session_id, column.revision_row).where(*own).order_by(in_order)
        found |= dict(conn.execute(query.with_for_update(key_share=True)).all())
        hours = sa.select(column.organisation, hour).where(*own, column.completed_at.is_not(None))
        conn.execute(stale_hours.insert().from_select(["organisation", "start"], hours.distinct()))
    return found


def withdraw(conn: Connection, caller: Caller, session_id: str, name: str, author: str) -> bool:
    """Delete what a caller has said in an author's name, and tell whether there was anything."""
    lock(conn, caller.organisation)
    note_change(conn, caller.organisation, [session_id])
    identity = caller.organisation, session_id, name, caller.id, author or caller.name
    statement = feedback.delete().filter_by(**dict(zip(_IDENTITY, identity, strict=True)))
    return conn.execute(statement).rowcount > 0


def erase(conn: Connection, organisation: str, session_id: str) -> bool:
    """Delete the feedback on a session that is being deleted, and tell whether there was any."""
    statement = feedback.delete().filter_by(organisation=organisation, session_id=session_id)
    return conn.execute(statement).rowcount > 0


def expire(conn: Connection, organisation: str, arrived_before: datetime) -> int:
    """Delete some old feedback, and return how much."""
    lock(conn, organisation)
    is_old = feedback.c.arrived_at < arrived_before
    query = sa.select(feedback.c.id, feedback.c.session_id).filter_by(organisation=organisation)
    if old := dict(conn.execute(query.where(is_old).limit(_AT_ONCE)).all()):
        note_change(conn, organisation, set(filter(None, old.values())))
        conn.execute(feedback.delete().where(feedback.c.id.in_(old)))
    return len(old)


def from_callers(callers: Sequence[str]) -> list[sa.ColumnElement[bool]]:
    """Match the feedback of the callers with these ids or names, or of all if none is given."""
    either = feedback.c.caller_id.in_(callers) | feedback.c.caller_name.in_(callers)
    return [either] if callers else []


def value_of(row: Any) -> Value:
    """Return the value that a row holds."""
    if row.kind == "text":
        return str(row.text)
    return bool(row.number) if row.kind == "bool" else float(row.number)


def record_of(row: Any) -> Feedback:
    """Return the record of a row of `LISTED`."""
    drawn = Drawn(row.drawn_eval_key, row.drawn_eval_version, row.drawn_flagged)
    return Feedback(
        session_id=row.session_id or "",
        name=row.name,
        value=value_of(row),
        note=row.note,
        step=row.step,
        session_revision=row.revision or "",
        author=row.author,
        caller_id=row.caller_id,
        caller_name=row.caller_name,
        given_at=row.given_at,
        waiting=row.session_row is None,
        drawn=drawn if row.drawn_eval_key else None,
    )


def consensus_by_session(
    conn: Connection, organisation: str, session_ids: Collection[str], callers: Sequence[str] = ()
) -> Mapping[str, list[Consensus]]:
    """Return what each session's feedback comes to, in the order of its names."""
    query = _VALUES.where(*from_callers(callers)) if callers else _VALUES
    values = defaultdict[tuple[str, str], list[Value]](list)
    for row in conn.execute(query, {"organisation": organisation, "ids": list(session_ids)}):
        values[row.session_id, row.name].append(value_of(row))
    found = defaultdict[str, list[Consensus]](list)
    for session_id, name in sorted(values):
        found[session_id].append(consensus(name, values[session_id, name]))
    return found
