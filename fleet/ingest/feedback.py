"""Feedback coming in, being withdrawn, and being read back."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from fleet.core import limits, logs
from fleet.core.access import Caller
from fleet.core.errors import Invalid, TooLarge, quoted
from fleet.core.fairness import Turns
from fleet.core.filters.fields import Filter
from fleet.core.paging import Page, PageRequest
from fleet.ingest.bodies import expanded_json
from fleet.ingest.masking import Masking
from fleet.records.feedback import Feedback, NewFeedback
from fleet.store.accounts import audit
from fleet.store.database import Connection, Database
from fleet.store.feedback import feedback, listing, placing, waiting
from fleet.store.sessions import masking
from sandbox.limits import MIB
from sandbox.sessions.parse import BadSession, decode_json, identifier

_FIELDS = "session_id", "name", "value", "note", "step", "author"


@dataclass
class FeedbackService:
    """No answer to a write depends on what is stored, because feedback:write reads nothing."""

    database: Database
    turns: Turns[str]

    async def add(self, caller: Caller, items: Sequence[NewFeedback]) -> None:
        """Store all of this feedback, or none of it."""
        caller.require("feedback:write")
        await asyncio.to_thread(_check, items)
        masked = await (await Masking.of(self.database, caller.organisation)).feedback(items)
        await self.database.write(feedback.add, caller, masked)

    async def add_json(self, caller: Caller, body: bytes) -> int:
        """Do the same for a JSON object or an array of them, and return how many there were."""
        async with self.turns.turn(caller.require("feedback:write")):
            items = await asyncio.to_thread(_items_in, body)
            await self.add(caller, items)
        return len(items)

    async def withdraw(self, caller: Caller, session_id: str, name: str, author: str = "") -> None:
        """Delete what this caller said in an author's name, which defaults to its own."""
        caller.require("feedback:write")
        NewFeedback(session_id, name, True, author=author).check()

        def withdraw(conn: Connection) -> None:
            stored_id = masking.stored_id(conn, caller.organisation, session_id)
            ids, names, authors = (
                masking.forms(conn, caller.organisation, each)
                for each in (session_id, name, author)
            )
            if sum(feedback.withdraw(conn, caller, *each) for each in product(ids, names, authors)):
                # The author is left out, because it may be the id of the session's own user.
                keys, details = self.database.secret_keys, {"name": names[0]}
                audit.record_on_session(conn, caller, keys, "feedback.withdraw", stored_id, details)

        await self.database.write(withdraw)
        self.database.note_deletion()

    async def page(
        self, caller: Caller, wanted: Filter, names: Sequence[str], request: PageRequest
    ) -> Page[Feedback]:
        """List the feedback of these names, or of all, on the sessions that match."""
        organisation = caller.require("evaluations:read")
        limits.check_filter_size(names)
        return await self.database.search(listing.page, organisation, wanted, names, request)

    async def place(self) -> None:
        """Find the sessions of the feedback that names only a trace or a response."""
        for organisation in await self.database.read(placing.organisations_with_due):
            await place_due(self.database, organisation, turns=10)

    async def expire(self) -> None:
        """Delete the feedback that has waited too long, or the oldest if too much is waiting."""
        for organisation in await self.database.read(waiting.organisations_with_too_much):
            while await self.database.write(waiting.note_arrived_sessions, organisation):
                pass
            while count := await self.database.write(waiting.expire, organisation):
                self.database.note_deletion()
                logs.warning("feedback found no session", organisation=organisation, count=count)


async def place_due(database: Database, organisation: str, turns: int = 1000) -> None:
    """Place or drop an organisation's due feedback, in at most so many short transactions."""
    for _ in range(turns):
        looked_at, dropped = await database.write(placing.place_due, organisation)
        if dropped:
            database.note_deletion()
        if not looked_at:
            return


def _check(items: Sequence[NewFeedback]) -> None:
    _check_count(len(items))
    for number, item in enumerate(items, 1):
        try:
            item.check()
        except Invalid as error:
            raise _refusal(number, error) from None


def _check_count(count: int) -> None:
    if count > limits.FEEDBACK_AT_ONCE:
        message = f"at most {limits.FEEDBACK_AT_ONCE:,} items of feedback can be sent at once"
        raise TooLarge("too_much_feedback", f"{message}; nothing was stored")


def _refusal(number: int, fault: object) -> Invalid:
    return Invalid("invalid_feedback", f"item {number}: {fault}; nothing was stored")


def _items_in(body: bytes) -> list[NewFeedback]:
    limit = limits.EVENT_BODY_BYTES
    too_large = TooLarge("body_too_large", f"the body is past the limit of {limit // MIB} MiB")
    try:
        sent = decode_json(expanded_json(body, limit, too_large))
    except BadSession as error:
        raise Invalid("invalid_feedback", f"{error}; nothing was stored") from None
    objects = sent if isinstance(sent, list) else [sent]
    _check_count(len(objects))
    return [_item(number, each) for number, each in enumerate(objects, 1)]


def _item(number: int, sent: Any) -> NewFeedback:
    if not isinstance(sent, dict):
        raise _refusal(number, "give an object with session_id, name and value")
    if unknown := sent.keys() - _FIELDS:
        raise _refusal(number, f"{quoted(min(unknown))} is none of {', '.join(_FIELDS)}")
    fields: dict[str, Any] = dict.fromkeys(("name", "value"))
    fields |= {name: value for name, value in sent.items() if value is not None}
    try:  # Ids may be whole numbers, as they may be in a session.
        fields["session_id"] = identifier(sent.get("session_id"), "session_id")
        fields["author"] = identifier(sent.get("author"), "author", required=False)
    except BadSession as error:
        raise _refusal(number, error) from None
    return NewFeedback(**fields)
