"""/evals/KEY/review gives one session after another, and the eval's verdict only afterwards."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

from nicegui import background_tasks, ui
from nicegui.events import GenericEventArguments
from pydantic import BaseModel

from authoring.verdicts.agreement.report import Agreement
from fleet.core import limits
from fleet.core.access import Caller
from fleet.core.errors import FleetError, NotFound, WrongState
from fleet.core.forms import filled
from fleet.ingest.reviews import Seen
from fleet.records.reviews import Answer, Assignment
from fleet.results.agreements import Question
from fleet.results.conversation.service import content_of
from fleet.web.review import figures, settings, verdicts
from fleet.web.session.feedback import step_in
from fleet.web.session.reader import ConversationPanel
from fleet.web.tab import Tab
from fleet.web.widgets import elements
from fleet.web.widgets.elements import Area, box, text

_POLL_SECONDS = 2
_RENEW_SECONDS = 30
_REST = 5  # The estimates are made again only after so many times as long as they took.
_IDLE_SECONDS = 10  # Without an answer here, they follow other reviewers so often.
_UNDO_STEPS = 50


class _Keys(ui.element, component="review_keys.js"):
    """Holds the buttons and the note, and listens for their keys."""


class _Press(BaseModel):
    turn: int
    answer: str
    note: str = ""
    step: str = ""


@dataclass(frozen=True)
class _Done:
    """A session that was answered or else skipped, with what was typed and on which content."""

    assignment: Assignment
    answer: Answer | None
    press: _Press
    seen: Seen


class ReviewPage:
    """A *turn* is one state of the screen. A press counts only in the turn in which it was made."""

    def __init__(self, tab: Tab, key: str) -> None:
        self._tab, self._reviews = tab, tab.fleet.reviews
        self._reviewer = settings.reviewer_in(key, tab.request.query_params)
        self._shown: Assignment | None = None
        self._seen = Seen(None, "")
        self._done: list[_Done] = []
        self._put_off: list[tuple[Assignment, _Press, Seen]] = []  # by undoing, and still leased
        self._turn, self._lock = 0, asyncio.Lock()
        self._is_estimating, self._has_answered = False, False
        self._estimated_at = self._estimating_took = 0.0

    async def show(self) -> None:
        """Draw the page with its first session."""
        tab = self._tab
        async with tab.page(f"Review {self._reviewer.eval_key}") as caller:
            self._draws = await self._reviews.begin(caller, self._reviewer)
            self._draw_frame(caller)
            await self._estimate(caller)
            tab.client.on_delete(self._leave)
            await self._advance(caller)
            self._next_turn()
            tab.every(_POLL_SECONDS, self._follow)
            tab.every(1, self._estimate_if_due)
            tab.every(_RENEW_SECONDS, lambda caller: self._reviews.renew(caller, self._reviewer))

    def _draw_frame(self, caller: Caller) -> None:
        with box("stack session review"):
            settings.draw_heading(self._tab, self._reviewer, caller)
            with box("session-columns"):
                with box("stack"):
                    with box("stack") as self._conversation:
                        self._reader = ConversationPanel(self._tab, "", blind=True)
                    self._nothing = Area()
                    with box("card stack tight review-bar"):
                        self._notice = text("", "amber small prose").props("role=status")
                        self._keys = _Keys()
                with box("stack", "aside"):
                    with box().props("role=status"):
                        self._verdict = Area()
                    self._figures = Area("stack last")
        self._keys.props.update(longest=limits.FEEDBACK_NOTE_CHARACTERS, draft={"serial": 0})
        self._keys.on("press", self._pressed)
        self._keys.on("move", lambda sent: self._reader.move_by_step(1 if sent.args == 1 else -1))

    async def _leave(self) -> None:
        with suppress(FleetError):  # The leases run out by themselves.
            await self._reviews.leave(self._reviewer)

    async def _pressed(self, sent: GenericEventArguments) -> None:
        async def act(caller: Caller) -> None:
            press = filled(_Press, sent.args)
            if press.turn != self._turn:
                self._tab.say("the screen changed as you pressed, so that did not count", "warning")
                return
            self._notice.set_text("")
            try:
                await self._act(caller, press)
            except (NotFound, WrongState):
                await self._catch_up(caller)
                raise

        async with self._lock:
            await self._tab.do(act)
            self._next_turn()
        background_tasks.create(self._tab.do(self._estimate_if_due))

    async def _act(self, caller: Caller, press: _Press) -> None:
        if press.answer == "undo":
            await self._undo(caller, press)
            return
        if shown := self._shown:
            answer = None
            if press.answer in ("good", "bad"):
                said = press.answer == "good", press.note.strip()
                step = step_in(press.step, self._reader.reading)
                answer = await self._reviews.answer(
                    caller, self._reviewer, shown, self._seen, *said, step
                )
                self._has_answered = True
            else:
                await self._reviews.skip(caller, self._draws, shown)
            self._done = [*self._done, _Done(shown, answer, press, self._seen)][-_UNDO_STEPS:]
            self._verdict.show(verdicts.draw_answer, answer, self._tab, self._reviewer.eval_key)
        await self._advance(caller)

    async def _undo(self, caller: Caller, press: _Press) -> None:
        if not self._done:
            return
        last = self._done[-1]
        try:
            if last.answer:
                await self._reviews.undo(caller, self._reviewer, last.answer)
            else:
                await self._reviews.undo_skip(caller, self._draws, last.assignment)
        except WrongState:
            self._done.pop()  # It can never be undone, and must not block those before it.
            self._hide_verdict()
            raise
        self._done.pop()
        self._has_answered = True
        self._hide_verdict()
        if self._shown:
            self._put_off.append((self._shown, press, self._seen))
        self._put_off.append((last.assignment, last.press, last.seen))
        await self._advance(caller)
        self._notice.set_text("That was undone.")

    def _hide_verdict(self) -> None:
        self._verdict.show(verdicts.draw_answer, None, self._tab, self._reviewer.eval_key)

    async def _advance(self, caller: Caller) -> None:
        """Show a session that was put off, with its note, or else a new one."""
        self._show_none("No session could be drawn", "Press S to try again.")
        while True:
            press, seen = _Press(turn=0, answer=""), None
            if self._put_off:
                assignment, press, seen = self._put_off.pop()
            elif drawn := await self._reviews.draw(caller, self._draws, self._agreement.groups):
                assignment = drawn
            else:
                self._show_none("Nothing is left to review", settings.why_none(self._reviewer))
                self._set_draft(note="", step="")
                return
            with suppress(NotFound):
                await self._open(caller, assignment)
                self._set_draft(note=press.note, step=press.step if seen == self._seen else "")
                return

    async def _open(self, caller: Caller, assignment: Assignment) -> None:
        # If the reader finds newer content than this, an answer is refused and not misplaced.
        content = content_of(await self._reviews.session(caller, assignment))
        await self._reader.open(caller, assignment.session_id)
        self._shown, self._seen = assignment, Seen(content, self._reader.reading.revision)

    def _show_none(self, title: str, advice: str) -> None:
        self._shown, self._why_none = None, (title, advice)

    async def _follow(self, caller: Caller) -> None:
        async with self._lock:
            if await self._catch_up(caller):
                self._next_turn()

    async def _catch_up(self, caller: Caller) -> bool:
        """Show late events and deletions, and tell whether the session on screen has changed."""
        if self._done and self._done[-1].answer:
            try:
                await self._reviews.session(caller, self._done[-1].assignment)
            except NotFound:
                self._hide_verdict()
        if not self._shown:
            return False
        try:
            content = content_of(await self._reviews.session(caller, self._shown))
            if content == self._seen.content:
                return False
            await self._reader.refresh(caller, [])
        except NotFound as error:
            self._show_none(elements.sentence(str(error)), "Press S for the next one.")
            return True
        before, self._seen = self._seen, Seen(content, self._reader.reading.revision)
        if before.revision and before.revision == self._seen.revision:
            return False  # The same events were sent again.
        self._set_draft(step="")
        self._notice.set_text("This session has changed. Read it again, and check a note's step.")
        return True

    def _set_draft(self, **fields: str) -> None:
        self._keys.props["draft"] = {"serial": self._keys.props["draft"]["serial"] + 1} | fields

    def _next_turn(self) -> None:
        """Let the keys act on what is now on the screen."""
        self._turn += 1
        if not self._shown:
            self._reader.close()
        self._conversation.set_visibility(bool(self._shown))
        self._nothing.show(_draw_none, None if self._shown else self._why_none)
        self._keys.props["turn"] = self._turn
        self._keys.props["has-session"] = bool(self._shown)
        self._keys.props["can-undo"] = bool(self._done)
        self._keys.update()

    async def _estimate_if_due(self, caller: Caller) -> None:
        rest = _REST * self._estimating_took + (0 if self._has_answered else _IDLE_SECONDS)
        if not self._is_estimating and time.monotonic() > self._estimated_at + rest:
            await self._estimate(caller)

    async def _estimate(self, caller: Caller) -> None:
        began, self._is_estimating, self._has_answered = time.monotonic(), True, False
        try:
            question = Question(self._reviewer.eval_key, self._reviewer.name)
            self._agreement: Agreement = await self._tab.fleet.agreements.of(caller, question)
        finally:
            self._is_estimating, self._estimated_at = False, time.monotonic()
            self._estimating_took = self._estimated_at - began
        self._figures.show(figures.draw_estimates, self._agreement)


def _draw_none(why: tuple[str, str]) -> None:
    with box("card"):
        elements.empty(*why)
