"""The page of one session, which follows it for as long as it is open."""

import asyncio
import time

from nicegui import ui

from fleet.core.access import Caller
from fleet.core.errors import NotFound, quoted
from fleet.core.filters.fields import Filter
from fleet.core.paging import PageRequest
from fleet.records.sessions import StoredSession
from fleet.results.conversation.placing import place
from fleet.results.conversation.service import content_of
from fleet.results.explain import EvalExplanation, Explanation
from fleet.web import addresses
from fleet.web.session import facts, findings, scores
from fleet.web.session.feedback import FeedbackPanel
from fleet.web.session.reader import ConversationPanel
from fleet.web.tab import Tab
from fleet.web.widgets import elements
from fleet.web.widgets.elements import Area, box, text
from sandbox.runs.run import Run

_POLL_SECONDS = 2
# A long session is read again only after so many times as long as reading it took.
_PAUSE_FACTOR = 5
_EVALUATIONS = 20


class SessionPage:
    """Shows the conversation and the scores, each to a key that may read it."""

    def __init__(self, tab: Tab, session_id: str) -> None:
        self._tab, self._fleet, self._id = tab, tab.fleet, session_id
        self._content: object = None
        self._next_read = 0.0
        self._latest_id: str | None = None
        self._is_gone = False
        self._lock = asyncio.Lock()

    async def show(self) -> None:
        """Draw the page, and keep it up to date."""
        tab = self._tab
        async with tab.page(self._id) as caller:
            try:
                await self._fleet.conversations.stored(caller, self._id)
            except NotFound:
                with tab.client.content:
                    self._timer = tab.every(_POLL_SECONDS, self._open_once_it_arrives)
                if tab.may("evaluations:read"):  # This refusal tells of spans that are waiting.
                    await self._fleet.explainer.explain(caller, self._id)
                raise
            self._draw_frame()
            await self._refresh(caller)
            self._timer = tab.every(_POLL_SECONDS, self._follow)

    async def _open_once_it_arrives(self, caller: Caller) -> None:
        await self._fleet.conversations.stored(caller, self._id)
        self._timer.deactivate()  # Asking again would make a slow reload start over.
        ui.navigate.reload()

    def _draw_frame(self) -> None:
        with box("stack session") as self._frame:
            with box("stack tight"):
                with elements.heading(self._id):
                    self._actions = Area("line")
                self._byline = Area("line")
            self._warning, self._figures, self._listed = Area(), Area(), Area()
            with box("session-columns"):
                self._reader = (
                    ConversationPanel(self._tab, self._id) if self._tab.may("events:read") else None
                )
                if not self._reader:
                    with box("card"):
                        elements.empty("The conversation is hidden", "This key lacks events:read.")
                with box("stack", "aside"):
                    self._notice = text("", "card notice").props("role=status")
                    self._notice.set_visibility(False)
                    self._scores = Area()
                    if self._tab.may("evaluations:read"):
                        self._feedback = FeedbackPanel(
                            self._tab, self._id, self._reader, self._refresh
                        )
                    self._attributes, self._history = Area("stack last"), Area("stack last")
                    if not self._tab.may("evaluations:read"):
                        text("Scores are hidden: this key lacks evaluations:read.", "card muted")

    async def _follow(self, caller: Caller) -> None:
        try:
            await self._refresh(caller)
        except NotFound:
            self._show_deleted()

    async def _refresh(self, caller: Caller) -> None:
        async with self._lock:
            session = await self._fleet.conversations.stored(caller, self._id)
            explanation, runs, notes = None, [], []
            if self._tab.may("evaluations:read"):
                explanation = await self._fleet.explainer.explain(caller, self._id)
                runs = [v.run for v in explanation.verdicts if v.run and v.run.findings]
                notes = await self._feedback.read(caller)
            content = content_of(session), runs, notes
            if self._reader and content != self._content:
                if (began := time.monotonic()) < self._next_read:
                    return
                await self._reader.refresh(caller, runs, notes)
                self._content = content
                self._next_read = began + _PAUSE_FACTOR * (time.monotonic() - began)
            if not self._is_gone:
                self._show_session(session, runs)
            if explanation:
                await self._show_scores(caller, explanation)

    def _show_session(self, session: StoredSession, runs: list[Run]) -> None:
        reading = self._reader.reading if self._reader else None
        totals = reading.totals if reading else None
        warning = facts.warning_for(session, reading)
        self._actions.show(self._draw_actions, totals is not None, not warning)
        self._byline.show(facts.draw_byline, session, totals)
        self._warning.show(text, warning or None, "card notice")
        self._figures.show(facts.draw_figures, totals)
        self._listed.show(findings.draw_listed, place(runs, reading).listed or None)
        self._attributes.show(facts.draw_attributes, totals.attributes if totals else None)

    async def _show_scores(self, caller: Caller, explanation: Explanation) -> None:
        wanted, request = Filter(session_ids=[self._id]), PageRequest(_EVALUATIONS)
        page = await self._fleet.results.evaluations(caller, wanted, request)
        if self._is_gone:
            return
        evaluations = sorted(page.items, key=lambda each: each.created_at, reverse=True)
        latest_id = evaluations[0].evaluation_id if evaluations else None
        if latest_id != self._latest_id:
            self._latest_id = latest_id
            self._notice.set_visibility(False)
        self._feedback.show(caller)
        may_trigger = self._tab.may("evaluations:trigger")
        self._scores.show(
            scores.draw_scores, explanation, latest_id, may_trigger, self._open_findings
        )
        self._history.show(scores.draw_history, evaluations or None, bool(page.next_token))

    async def _open_findings(self, eval_key: str) -> None:
        async def go(caller: Caller) -> None:
            if not (self._reader and await self._reader.show_findings_of(eval_key, caller)):
                ui.run_javascript('document.querySelector(".listed-findings")?.scrollIntoView()')

        await self._tab.do(go)

    def _draw_actions(self, can_export: bool, can_score: bool) -> None:
        tab = self._tab
        if tab.may("events:delete"):
            question = "Delete this session?"
            consequence = (
                f"This deletes {quoted(self._id)} with its events and scores, and takes it out of"
                " every figure. It cannot be undone: sending the same events again does not bring"
                " it back."
            )
            tab.confirm_button("Delete", question, consequence, self._delete, "Delete for good")
        if can_export:
            elements.link_button("Export", addresses.address("download", id=self._id))
        if can_score and tab.may("evaluations:trigger", "evaluations:read"):
            tab.button("Re-evaluate", self._re_evaluate, primary=True)

    async def _re_evaluate(self, caller: Caller) -> None:
        evaluation_id = await self._fleet.settler.re_evaluate(caller, self._id)
        evaluation = await self._fleet.results.evaluation(caller, evaluation_id)
        await self._refresh(caller)
        nothing_ran = evaluation.finished and not evaluation.runs
        if nothing_ran:
            verdicts = (await self._fleet.explainer.explain(caller, self._id)).verdicts
            self._notice.set_text(self._why_nothing_ran(verdicts))
        self._notice.set_visibility(nothing_ran)

    def _why_nothing_ran(self, verdicts: list[EvalExplanation]) -> str:
        if any(verdict.state == "not_sampled" for verdict in verdicts):
            return "Nothing ran, because no enabled eval has this session in its sample."
        advice = "Enable or deploy one" if self._tab.may("evals:write") else "Ask for one"
        return f"Nothing ran, because no eval is enabled. {advice}, and then re-evaluate."

    async def _delete(self, caller: Caller) -> None:
        await self._fleet.deleter.delete(caller, self._id)
        self._show_deleted()

    def _show_deleted(self) -> None:
        """Take everything of the session off the page."""
        self._is_gone = True
        self._timer.deactivate()
        with self._frame.clear(), box("card"):
            advice = "Its events and scores are gone, and no figure counts it any more."
            with elements.empty("This session has been deleted", advice):
                if self._tab.may("events:read"):
                    elements.link("All sessions", "/sessions")
        self._reader = None
