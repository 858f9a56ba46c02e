"""The eval's verdict beside a reviewer's, and the ways on from a disagreement."""

from nicegui import ui

from authoring.verdicts.agreement.evidence import verdict_of
from authoring.verdicts.agreement.held_out import is_held_out
from fleet.core.access import Caller
from fleet.records.reviews import Answer
from fleet.results.links import session_path
from fleet.web import addresses
from fleet.web.evals.eval_actions import may_write_evals
from fleet.web.tab import Tab
from fleet.web.widgets import elements, outcomes
from fleet.web.widgets.elements import box, text
from fleet.web.widgets.finding_lists import draw_findings

_VERDICTS = {True: "flagged it", False: "passed it", None: "gave no verdict"}


def draw_answer(answer: Answer, tab: Tab, eval_key: str) -> None:
    """Draw what the reviewer and the eval said about the session before this one."""
    run, session_id, drawn = answer.run, answer.assignment.session_id, answer.assignment.drawn
    flagged = verdict_of(run.results) if run else None
    disagrees = flagged is answer.is_good
    with box("card stack tight last-answer"):
        with elements.heading("The session before", "h2"):
            if flagged is not None:
                elements.tag(*(("disagrees", "amber") if disagrees else ("agrees", "green")))
        text(f"You said {'good' if answer.is_good else 'bad'}. The eval {_VERDICTS[flagged]}.")
        if drawn and drawn.eval_key == eval_key and drawn.flagged != flagged:
            then = f"version {drawn.eval_version} {_VERDICTS[drawn.flagged]}"
            text(f"It has been scored again. When it was drawn, {then}.", "muted small prose")
        if is_held_out(session_id):
            text("It is held out, to show whether tuning carries over.", "muted small")
            return
        with box("prose"):
            elements.link(session_id, session_path(session_id)).props("target=_blank")
        if run:
            outcomes.outcome(run)
            draw_findings(run.findings)
        if disagrees:
            draw_ways_on(tab, eval_key, session_id, is_good=answer.is_good, new_tab=True)


def draw_ways_on(
    tab: Tab, eval_key: str, session_id: str, *, is_good: bool, new_tab: bool = False
) -> None:
    """Offer the editor with a session in its try-out, and the session as a test."""

    async def download(caller: Caller) -> None:
        made = await tab.fleet.reviews.as_test(caller, eval_key, session_id, is_good=is_good)
        ui.download.content(made.content, made.name)
        if made.warning:
            tab.say(made.warning, "warning")

    with box("line tight"):
        if may_write_evals(tab):
            address = addresses.address("evals", "new", of=eval_key, session=session_id)
            editor = elements.link_button("Improve the eval", address)
            if new_tab:
                editor.props("target=_blank")
        if tab.may("events:read"):
            tab.button("Download as a test", download)
