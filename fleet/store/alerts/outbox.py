"""Stores messages from the transaction that gives rise to them until they are delivered."""

import uuid
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import fields
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa

from fleet.core import limits
from fleet.core.clock import now
from fleet.core.paging import Page, PageRequest
from fleet.records.alerts import (
    SCORE,
    SCORE_KINDS,
    WITHDRAWN,
    DeliveryState,
    NewMessage,
    StoredMessage,
)
from fleet.records.sessions import StoredSession
from fleet.store import tables
from fleet.store.alerts import destinations
from fleet.store.database import Connection
from fleet.store.paging import newest_first
from fleet.store.tables import WAITING, outbox

_TRIMMED_AT_ONCE = 2000
# A waiting message with this error is the record that its type rests, until it is next tried.
_RESTING = "it answered 429 Too Many Requests, so calls of this kind are resting"
# Nothing could send an erased session's withdrawals again, so no limit crowds them out.
_MAY_BE_TRIMMED = sa.or_(outbox.c.type != WITHDRAWN, ~outbox.c.urgent, outbox.c.state != "waiting")
_DESTINATIONS = sa.select(tables.destinations.c.id)
_GROUP_SIZES = (
    sa.select(*outbox.c["destination_row", "state", "urgent"], sa.func.count())
    .where(_MAY_BE_TRIMMED | outbox.c.destination_row.not_in(sa.bindparam("known")))
    .group_by(*outbox.c["destination_row", "state", "urgent"])
)


class MessageGroup(NamedTuple):
    """The messages of one destination that share a limit."""

    destination_row: int
    state: DeliveryState
    urgent: bool

    @property
    def limit(self) -> int:
        """Return how many such messages are kept."""
        return limits.WAITING_MESSAGES if self.state == "waiting" else limits.FINISHED_MESSAGES


_COLUMNS = [outbox.c[field.name] for field in fields(StoredMessage)]
_EARLIER = outbox.alias("earlier")
_IS_NEXT_ON_ITS_SUBJECT = ~sa.exists().where(
    _EARLIER.c.destination_row == outbox.c.destination_row,
    _EARLIER.c.subject == outbox.c.subject,
    _EARLIER.c.id < outbox.c.id,
    sa.text(f"earlier.{WAITING}"),
)


def add(conn: Connection, organisation: str, addressed: Sequence[tuple[int, NewMessage]]) -> None:
    """Store a message for the destination whose row is beside it."""
    if addressed:
        conn.execute(outbox.insert(), [_values(organisation, *each) for each in addressed])


def add_taken(
    conn: Connection, organisation: str, destination_row: int, message: NewMessage
) -> StoredMessage:
    """Store a message that the caller is about to deliver, and that no server will try again."""
    taken = {"state": "given_up", "attempts": 1, "last_attempt_at": now()}
    values = _values(organisation, destination_row, message) | taken
    return StoredMessage(*conn.execute(outbox.insert().returning(*_COLUMNS), values).one())


def _values(organisation: str, destination_row: int, message: NewMessage) -> dict[str, Any]:
    return vars(message) | {
        "organisation": organisation,
        "destination_row": destination_row,
        "message_id": f"msg_{uuid.uuid4().hex}",
        "created_at": now(),
        "state": "waiting",
        "attempts": 0,
        "next_attempt_at": now(),
    }


def destinations_with_due(conn: Connection) -> dict[int, str]:
    """Return by row the credentials of the free destinations that have a message to try now."""
    destination = tables.destinations.c
    has_one = sa.exists().where(
        outbox.c.destination_row == destination.id,
        sa.text(WAITING),
        outbox.c.next_attempt_at <= now(),
        _IS_NEXT_ON_ITS_SUBJECT,
    )
    query = sa.select(destination.id, destination.credentials).order_by(destination.id)
    return dict(conn.execute(query.where(destination.free_at <= now(), has_one)).all())


def take_due(conn: Connection, destination_row: int, most: int) -> list[StoredMessage]:
    """Count an attempt at the messages that are to be tried now, no two on one subject."""
    _let_newcomers_rest(conn, destination_row)
    due = sa.select(outbox.c.id).filter_by(destination_row=destination_row, state="waiting")
    due = due.where(outbox.c.next_attempt_at <= now(), _IS_NEXT_ON_ITS_SUBJECT)
    rows: list[int] = []
    for urgent in True, False:
        oldest = due.filter_by(urgent=urgent).order_by(outbox.c.id)
        rows += conn.scalars(oldest.limit(most - len(rows)))
    statement = outbox.update().where(outbox.c.id.in_(rows))
    statement = statement.values(attempts=outbox.c.attempts + 1, last_attempt_at=now())
    return [StoredMessage(*row) for row in sorted(conn.execute(statement.returning(*_COLUMNS)))]


def finish(
    conn: Connection, message: StoredMessage, state: DeliveryState, error: str | None
) -> bool:
    """Record how a message ended. Return False if it has gone, or was finished meanwhile."""
    statement = outbox.update().filter_by(id=message.id, state=message.state)
    if message.is_of_erased_session:  # This was the last place that held the session's id.
        statement = statement.values(details={})
    return conn.execute(statement.values(state=state, error=error)).rowcount > 0


def postpone(conn: Connection, message: StoredMessage, delay: timedelta, error: str | None) -> None:
    """Have a message tried again later, and the others on its subject no sooner."""
    query = sa.select(*outbox.c["destination_row", "subject"])
    if found := conn.execute(query.filter_by(id=message.id, state="waiting")).first():
        on_subject = outbox.update().filter_by(**found._mapping).where(sa.text(WAITING))
        conn.execute(on_subject.values(next_attempt_at=now() + delay, error=error))


def rest(conn: Connection, destination_row: int, message_type: str, until: datetime) -> None:
    """Have no message of this type tried before then. Messages of other types go on."""
    statement = outbox.update().filter_by(destination_row=destination_row, type=message_type)
    statement = statement.where(sa.text(WAITING), outbox.c.next_attempt_at < until)
    conn.execute(statement.values(next_attempt_at=until, error=_RESTING))


def _let_newcomers_rest(conn: Connection, destination_row: int) -> None:
    """Have the messages that were added during a rest of their type wait for its end."""
    query = sa.select(outbox.c.type, sa.func.max(outbox.c.next_attempt_at)).group_by(outbox.c.type)
    query = query.filter_by(destination_row=destination_row, error=_RESTING)
    resting = query.where(sa.text(WAITING), outbox.c.next_attempt_at > now())
    for message_type, until in conn.execute(resting).all():
        rest(conn, destination_row, message_type, until)


def hurry(conn: Connection, destination_row: int) -> None:
    """Have all of a destination's waiting messages tried now."""
    statement = outbox.update().filter_by(destination_row=destination_row, state="waiting")
    conn.execute(statement.values(next_attempt_at=now()))


def withdraw_session(
    conn: Connection, session: StoredSession, scores: Collection[tuple[str, str]]
) -> None:
    """Replace every message about a session that is being erased by withdrawals of its scores.

    `scores` has their keys and origins. A score that is on its way arrives before its withdrawal,
    because a destination is sent nothing more until the attempts under way have ended.
    """
    destinations.lock(conn, organisation=session.organisation)
    statement = outbox.delete().filter_by(session_row=session.id)
    deleted = conn.execute(statement.returning(*outbox.c["type", "state", "details"]))
    unfinished = {
        (details["key"], details["origin"])
        for kind, state, details in deleted
        if kind == SCORE or (kind == WITHDRAWN and state != "delivered")
    }
    details = [
        {"session_id": session.session_id, "key": key, "origin": origin}
        for key, origin in sorted({*scores, *unfinished})
    ]
    addressed = [
        (destination.id, NewMessage(WITHDRAWN, uuid.uuid4().hex, each, urgent=True))
        for destination in destinations.of(conn, session.organisation)
        if destination.kind in SCORE_KINDS
        for each in details
    ]
    add(conn, session.organisation, addressed)


def page(
    conn: Connection, destination_row: int, state: str, request: PageRequest
) -> Page[StoredMessage]:
    """Return a page of a destination's messages, the newest first."""
    query = sa.select(*_COLUMNS).filter_by(destination_row=destination_row)
    if state:
        query = query.filter_by(state=state)
    rows = conn.execute(newest_first(query, outbox.c.id, request)).all()
    return request.cut((row.id, StoredMessage(*row)) for row in rows)


def waiting(conn: Connection, destination_row: int) -> int:
    """Count the messages that wait for a destination."""
    query = sa.select(sa.func.count()).select_from(outbox)
    return conn.scalar(query.filter_by(destination_row=destination_row, state="waiting")) or 0


def excess(conn: Connection) -> Counter[MessageGroup]:
    """Return how many messages too many each group has. A deleted destination may have none."""
    known = set(conn.scalars(_DESTINATIONS))
    found = Counter[MessageGroup]()
    for *facts, size in conn.execute(_GROUP_SIZES, {"known": list(known)}):
        each = MessageGroup(*facts)
        found[each] = size - each.limit if each.destination_row in known else size
    return +found


def trim(conn: Connection, group: MessageGroup) -> int:
    """Remove some of the oldest messages of a group that is past its limit, and return how many."""
    exists = destinations.lock(conn, id=group.destination_row)
    newest = sa.select(outbox.c.id).filter_by(**group._asdict()).order_by(outbox.c.id.desc())
    if exists:
        newest = newest.where(_MAY_BE_TRIMMED)
    rows = conn.scalars(newest.offset(group.limit if exists else 0).limit(_TRIMMED_AT_ONCE)).all()
    if not (exists and group.state == "waiting"):
        return conn.execute(outbox.delete().where(outbox.c.id.in_(rows))).rowcount
    error = f"{group.limit:,} newer messages were waiting, which is the limit"
    statement = outbox.update().where(outbox.c.id.in_(rows)).values(state="given_up", error=error)
    given_up = conn.execute(statement).rowcount
    destinations.count_given_up(conn, group.destination_row, given_up)
    return given_up
