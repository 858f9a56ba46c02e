"""Reviewing the sessions that an eval scored, and making a test of one that it got wrong."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from random import Random

from authoring.trials.bundles import Bundle, known_test
from authoring.verdicts.agreement.estimates import Group, draws_flagged, table_of
from authoring.verdicts.agreement.held_out import is_held_out
from fleet.core.access import Caller, Permission
from fleet.core.clock import now
from fleet.core.errors import Invalid, NotFound, WrongState, quoted
from fleet.evals.catalog import existing
from fleet.ingest.masking import Masking
from fleet.records.feedback import NewFeedback
from fleet.records.reviews import Answer, Assignment, Reviewer
from fleet.records.sessions import StoredSession
from fleet.results.conversation.service import content_of
from fleet.results.sessions import Sessions
from fleet.store.database import Connection, Database
from fleet.store.feedback import feedback, reviews
from fleet.store.scores import agreement, runs
from fleet.store.sessions import revisions, sessions
from sandbox.runs.run import Run
from sandbox.sessions.model import Session

PERMISSIONS: tuple[Permission, ...] = "evaluations:read", "events:read", "feedback:write"
_SHUFFLED = 50
_SHUFFLED_FOR = timedelta(minutes=10)
_DRIFT = 0.05


@dataclass
class _Shuffled:
    """Some sessions of one verdict in random order. If `is_all`, there were no others."""

    rows: list[int]
    is_all: bool
    at: datetime


@dataclass
class Draws:
    """What one reviewer's page remembers between draws.

    Shuffling reads every scored session, so it is done once for many draws. It is done again when
    the numbers of flagged and unflagged sessions move, so that newcomers have the same chance.
    """

    reviewer: Reviewer
    skipped: set[int] = field(default_factory=set)
    random: Random = field(default_factory=Random)
    shuffled: dict[bool | None, _Shuffled] = field(default_factory=dict)
    _sizes: tuple[float, float] = 0, 0

    def follow(self, groups: Sequence[Group]) -> None:
        """Forget the shuffled sessions that are too old, or are of too different a whole."""
        table = table_of(groups)
        sizes = table.flagged, table.unflagged
        if any(abs(new - old) > _DRIFT * old for new, old in zip(sizes, self._sizes, strict=True)):
            self._sizes, self.shuffled = sizes, {}
        since = now() - _SHUFFLED_FOR
        self.shuffled = {side: each for side, each in self.shuffled.items() if each.at > since}


@dataclass(frozen=True)
class Seen:
    """What was on the screen: the session's `content_of`, and its revision if it had one."""

    content: object
    revision: str


@dataclass
class Reviews:
    """Reviewing needs all of `PERMISSIONS`."""

    database: Database
    sessions: Sessions

    async def names(self, caller: Caller) -> list[str]:
        """Return the names of the feedback that an eval can be held against."""
        organisation = caller.require("evaluations:read")
        return sorted(await self.database.search(agreement.feedback_names, organisation))

    async def begin(self, caller: Caller, reviewer: Reviewer) -> Draws:
        """Check that the eval exists, and that good and bad can be given under this name."""
        organisation = caller.require(*PERMISSIONS)
        NewFeedback("any", reviewer.name, True, author=reviewer.author).check()
        await self.database.read(existing, organisation, reviewer.eval_key)
        if await self.database.search(reviews.has_other_kinds, organisation, reviewer.name):
            message = f"the feedback {quoted(reviewer.name)} has numbers or texts"
            raise Invalid("unclear_values", f"{message}, so review under another name")
        return Draws(reviewer)

    async def draw(
        self, caller: Caller, draws: Draws, groups: Sequence[Group]
    ) -> Assignment | None:
        """Lease the next session, if any is left. `groups` are those of a recent agreement."""
        caller.require(*PERMISSIONS)
        draws.follow(groups)
        sides: list[bool | None] = [None]
        if groups:
            first = bool(draws_flagged(groups, draws.random))
            sides = [first, not first]
            if draws.reviewer.second_opinions:  # These add no session to either side.
                sides = [None]
        for _ in range(2):
            for side in sides:
                if found := await self._draw_from(caller, draws, side):
                    return found
            draws.shuffled.clear()  # Others may have given sessions back since.
        return None

    async def _draw_from(
        self, caller: Caller, draws: Draws, side: bool | None
    ) -> Assignment | None:
        whose = caller, draws.reviewer, side
        while True:
            kept = draws.shuffled.get(side)
            if kept is None or not (kept.rows or kept.is_all):
                rows = await self.database.search(
                    reviews.shuffled, caller.organisation, *whose, draws.skipped, _SHUFFLED
                )
                kept = draws.shuffled[side] = _Shuffled(rows, len(rows) < _SHUFFLED, now())
            if not (rows := [row for row in kept.rows if row not in draws.skipped]):
                return None
            found = await self.database.write(reviews.claim_first, *whose, rows)
            kept.rows = rows[rows.index(found.session_row) + 1 :] if found else []
            if found:
                return found

    async def session(self, caller: Caller, assignment: Assignment) -> StoredSession:
        """Return a drawn session as it stands. Raise NotFound if it can no longer be reviewed."""
        return await self.database.read(_reviewable, caller.require(*PERMISSIONS), assignment)

    async def answer(
        self,
        caller: Caller,
        reviewer: Reviewer,
        assignment: Assignment,
        seen: Seen,
        is_good: bool,
        note: str = "",
        step: int | None = None,
    ) -> Answer:
        """Store a verdict and end the lease, unless the session is not what the reviewer saw."""
        caller.require(*PERMISSIONS)
        session_id, drawn = assignment.session_id, assignment.drawn
        new = NewFeedback(session_id, reviewer.name, is_good, note, step, reviewer.author, drawn)
        new = await self._masked(caller, new)
        return await self.database.write(_answer, caller, reviewer, assignment, seen, new)

    async def undo(self, caller: Caller, reviewer: Reviewer, answer: Answer) -> None:
        """Put back what an answer replaced, and lease its session again."""
        caller.require(*PERMISSIONS)
        await self.database.write(_undo, caller, reviewer, answer)
        self.database.note_deletion()

    async def skip(self, caller: Caller, draws: Draws, assignment: Assignment) -> None:
        """Leave a session to other reviewers."""
        caller.require(*PERMISSIONS)
        draws.skipped.add(assignment.session_row)
        await self.database.write(reviews.release, draws.reviewer, assignment.session_row)

    async def undo_skip(self, caller: Caller, draws: Draws, assignment: Assignment) -> None:
        """Lease a skipped session again, unless another reviewer has had it since."""
        caller.require(*PERMISSIONS)
        rows = [assignment.session_row]
        if not await self.database.write(reviews.claim_first, caller, draws.reviewer, None, rows):
            message = "the skipped session has gone to another reviewer, or is no longer scored"
            raise WrongState("session_taken", message)
        draws.skipped.discard(assignment.session_row)

    async def renew(self, caller: Caller, reviewer: Reviewer) -> None:
        """Keep the sessions of a page that is still open."""
        caller.require(*PERMISSIONS)
        await self.database.write(reviews.renew, reviewer)

    async def leave(self, reviewer: Reviewer) -> None:
        """Give back the sessions of a page that has closed. Its sign-in may have ended."""
        await self.database.write(reviews.release, reviewer)

    async def give(self, caller: Caller, new: NewFeedback, revision: str) -> None:
        """Store feedback from a session's page, whose step was counted in this revision."""
        caller.require("feedback:write", "evaluations:read")
        await self.database.write(_give, caller, await self._masked(caller, new), revision)

    async def _masked(self, caller: Caller, new: NewFeedback) -> NewFeedback:
        """Check and mask feedback. Its name and its reviewer stay, since draws go by them."""
        new.check()
        [masked] = await (await Masking.of(self.database, caller.organisation)).feedback([new])
        return replace(masked, name=new.name, author=new.author)

    async def as_test(
        self, caller: Caller, eval_key: str, session_id: str, *, is_good: bool
    ) -> Bundle:
        """Return the live eval's file, with a test that expects this verdict on the session."""
        organisation = caller.require("evaluations:read", "events:read")
        if is_held_out(session_id):
            raise Invalid("held_out", "this session is held out, so it is not made into a test")
        live = await self.database.read(existing, organisation, eval_key)
        stored = await self.database.read(sessions.existing, organisation, session_id)
        run = await self.database.read(_current_run, stored.id, eval_key)
        document = await self.sessions.export(caller, session_id)
        session = await asyncio.to_thread(Session.from_json, document)
        return await asyncio.to_thread(known_test, live.eval, session, is_good, run)


def _reviewable(conn: Connection, organisation: str, assignment: Assignment) -> StoredSession:
    session = sessions.find(conn, organisation, assignment.session_id)
    if not session or session.id != assignment.session_row:
        raise NotFound("session_not_found", "the session has been deleted")
    if session.expired or session.fault:
        raise NotFound("session_expired", "the session can no longer be read whole")
    return session


def _current_run(conn: Connection, session_row: int, eval_key: str) -> Run | None:
    current = runs.current(conn, [session_row])[session_row]
    return next((r for r in current if (r.eval_key, r.origin) == (eval_key, "managed")), None)


def _revision_row(
    conn: Connection, session: StoredSession, new: NewFeedback, revision: str
) -> int | None:
    row = revisions.find(conn, session, revision)
    if new.step and not row:
        message = (
            "this session has events that are not scored yet, so its steps may get other numbers;"
            " leave the step out, or wait"
        )
        raise WrongState("steps_unsettled", message)
    return row


def _answer(
    conn: Connection,
    caller: Caller,
    reviewer: Reviewer,
    assignment: Assignment,
    seen: Seen,
    new: NewFeedback,
) -> Answer:
    feedback.lock(conn, caller.organisation)
    sessions.lock(conn, assignment.session_row)
    session = _reviewable(conn, caller.organisation, assignment)
    if content_of(session) != seen.content:
        raise WrongState("session_changed", "the session has changed; read it and answer again")
    rows = reviews.put(conn, caller, new, _revision_row(conn, session, new, seen.revision))
    reviews.release(conn, reviewer, session.id)
    run = _current_run(conn, session.id, reviewer.eval_key)
    return Answer(assignment, bool(new.value), run, *rows)


def _undo(conn: Connection, caller: Caller, reviewer: Reviewer, answer: Answer) -> None:
    feedback.lock(conn, caller.organisation)
    if not (answer.written and reviews.restore(conn, caller, answer.written, answer.replaced)):
        message = "that answer has been changed or deleted since, so nothing was undone"
        raise WrongState("feedback_changed", message)
    # Only someone who asked for a second opinion can hold it now, and both may then go on.
    reviews.lease(conn, reviewer, answer.assignment.session_row)


def _give(conn: Connection, caller: Caller, new: NewFeedback, revision: str) -> None:
    feedback.lock(conn, caller.organisation)
    session = sessions.existing(conn, caller.organisation, new.session_id)
    reviews.put(conn, caller, new, _revision_row(conn, session, new, revision))
