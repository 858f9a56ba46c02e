"""Finding the sessions to review, leasing them, and storing and taking back an answer."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from fleet.core.access import Caller
from fleet.core.clock import now
from fleet.records.feedback import Drawn, NewFeedback
from fleet.records.reviews import Assignment, Reviewer
from fleet.store.database import Connection
from fleet.store.feedback import feedback as stored
from fleet.store.scores.agreement import verdict_of_current
from fleet.store.sessions import sessions as stored_sessions
from fleet.store.statements import insert
from fleet.store.tables import current_runs, feedback, review_leases, sessions

LEASE = timedelta(minutes=2)


def _eligible(caller: Caller, reviewer: Reviewer, flagged: bool | None) -> sa.Select[Any]:
    """Select the scored sessions that this reviewer may be given. None is any verdict."""
    leased = sa.exists().where(
        review_leases.c.session_row == sessions.c.id,
        review_leases.c.name == reviewer.name,
        review_leases.c.expires_at > now(),
    )
    said = stored.OF_SESSION, feedback.c.name == reviewer.name
    wanted: list[sa.ColumnElement[bool]] = [~sa.exists().where(*said)]
    if reviewer.second_opinions:
        count = sa.func.count()
        is_undecided = (count == 1) | (2 * sa.func.sum(feedback.c.number) == count)
        own = feedback.c.caller_id == caller.id, feedback.c.author == _author(caller, reviewer)
        wanted = [
            sa.select(is_undecided).where(*said).scalar_subquery(),
            ~sa.exists().where(*said, *own),
        ]
    if flagged is not None:
        wanted.append(verdict_of_current() == int(flagged))
    return (
        sa.select(sessions.c.id)
        .join_from(sessions, current_runs, current_runs.c.session_row == sessions.c.id)
        .where(sessions.c.organisation == caller.organisation, stored_sessions.SCORABLE)
        .where(current_runs.c.eval_key == reviewer.eval_key, current_runs.c.origin == "managed")
        .where(current_runs.c.status == "succeeded", ~leased, *wanted)
    )


def _author(caller: Caller, reviewer: Reviewer) -> str:
    return reviewer.author or caller.name


def shuffled(
    conn: Connection,
    _: str,
    caller: Caller,
    reviewer: Reviewer,
    flagged: bool | None,
    skipped: Collection[int],
    most: int,
) -> list[int]:
    """Return the rows of a uniform sample of the eligible sessions. This reads all of them."""
    query = _eligible(caller, reviewer, flagged).where(sessions.c.id.not_in(skipped))
    return list(conn.scalars(query.order_by(sa.func.random()).limit(most)))


def claim_first(
    conn: Connection, caller: Caller, reviewer: Reviewer, flagged: bool | None, rows: Sequence[int]
) -> Assignment | None:
    """Lease the first of these sessions that is still eligible."""
    stored.lock(conn, caller.organisation)  # No answer or other claim comes in between.
    query = _eligible(caller, reviewer, flagged).add_columns(
        sessions.c.session_id, current_runs.c.eval_version, verdict_of_current().label("verdict")
    )
    for row in rows:
        found = conn.execute(query.where(sessions.c.id == row)).first()
        if found and lease(conn, reviewer, row):
            verdict = None if found.verdict is None else bool(found.verdict)
            drawn: Drawn | None = Drawn(reviewer.eval_key, found.eval_version, verdict)
            if reviewer.second_opinions:  # It is in the sample by whatever got it the first.
                drawn = _first_draw(conn, caller.organisation, found.session_id, reviewer.name)
            return Assignment(row, found.session_id, drawn)
    return None


def _first_draw(conn: Connection, organisation: str, session_id: str, name: str) -> Drawn | None:
    query = sa.select(*feedback.c["drawn_eval_key", "drawn_eval_version", "drawn_flagged"])
    query = query.filter_by(organisation=organisation, session_id=session_id, name=name)
    query = query.where(feedback.c.drawn_eval_key.is_not(None)).order_by(feedback.c.id)
    found = conn.execute(query).first()
    return Drawn(*found) if found else None


def lease(conn: Connection, reviewer: Reviewer, session_row: int) -> bool:
    """Take a session's lease, unless the session is gone or someone else holds it."""
    if not stored_sessions.lock(conn, session_row):
        return False
    held = {"holder": reviewer.holder, "expires_at": now() + LEASE}
    statement = insert(conn, review_leases).values(
        session_row=session_row, name=reviewer.name, **held
    )
    taking = statement.on_conflict_do_update(
        index_elements=list(review_leases.primary_key),
        set_=held,
        where=review_leases.c.expires_at <= now(),
    )
    return conn.execute(taking.returning(review_leases.c.holder)).first() is not None


def renew(conn: Connection, reviewer: Reviewer) -> None:
    """Extend the leases that nobody else has taken over."""
    own = review_leases.update().filter_by(holder=reviewer.holder)
    conn.execute(own.values(expires_at=now() + LEASE))


def release(conn: Connection, reviewer: Reviewer, session_row: int | None = None) -> None:
    """Give up the lease of one session, or of all."""
    own = review_leases.delete().filter_by(holder=reviewer.holder)
    conn.execute(own if session_row is None else own.filter_by(session_row=session_row))


def has_other_kinds(conn: Connection, organisation: str, name: str) -> bool:
    """Tell whether any feedback of this name is a number or a text."""
    query = sa.select(feedback.c.id).filter_by(organisation=organisation, name=name)
    return conn.scalar(query.where(feedback.c.kind != "bool").limit(1)) is not None


def own_row(
    conn: Connection, caller: Caller, session_id: str, name: str, author: str
) -> stored.Row | None:
    """Return all that is stored of what a caller has said in an author's name."""
    query = feedback.select().filter_by(organisation=caller.organisation, caller_id=caller.id)
    query = query.filter_by(session_id=session_id, name=name, author=author or caller.name)
    found = conn.execute(query).first()
    return found._asdict() if found else None


def put(
    conn: Connection, caller: Caller, new: NewFeedback, revision_row: int | None
) -> tuple[stored.Row | None, stored.Row | None]:
    """Store feedback whose step counts in this revision. Return its row and the replaced one."""
    whose = new.session_id, new.name, new.author
    replaced = own_row(conn, caller, *whose)
    stored.add(conn, caller, [new])
    if (written := own_row(conn, caller, *whose)) and revision_row:
        conn.execute(
            feedback.update().filter_by(id=written["id"]).values(revision_row=revision_row)
        )
        written["revision_row"] = revision_row
    return written, replaced


def restore(
    conn: Connection, caller: Caller, written: stored.Row, replaced: stored.Row | None
) -> bool:
    """Put back what a row replaced, unless it has been replaced in its turn. Tell which it was."""
    session_id = written["session_id"]
    current = own_row(conn, caller, session_id, written["name"], written["author"])
    if not current or any(current[name] != written[name] for name in ("id", "arrived_at")):
        return False
    stored.note_change(conn, caller.organisation, [session_id])
    undoing = feedback.update().values(replaced) if replaced else feedback.delete()
    conn.execute(undoing.where(feedback.c.id == written["id"]))
    return True
