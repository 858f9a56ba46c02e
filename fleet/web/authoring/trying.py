"""Choosing sessions, and what a try-out or a comparison gave on them."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from urllib.parse import parse_qsl

from authoring.profiles.profile import Profile
from authoring.trials.found_steps import FoundSteps
from authoring.trials.trying import TRY_OUT_SESSIONS, TryOut
from authoring.verdicts.comparison import Comparison
from fleet.core import clock
from fleet.core.access import Caller
from fleet.core.attributes import attribute_filters
from fleet.core.errors import Invalid
from fleet.core.filters.fields import Filter
from fleet.evals.authoring import Pick
from fleet.results.links import filter_in, session_path
from fleet.web.authoring.browser_draft import DraftInput
from fleet.web.authoring.form import in_words
from fleet.web.authoring.snapshot import Snapshot
from fleet.web.tab import Tab
from fleet.web.widgets import elements, outcomes, periods
from fleet.web.widgets.elements import box, cell, field, text
from fleet.web.widgets.finding_lists import draw_findings, omitted_words
from sandbox.figures import counted
from sandbox.runs.run import Run

_OFFERED_SESSIONS = 100
_SHOWN_CAUSES = 10
_SHOWN_PAIRS = 10  # From each list, so that many failures do not hide every other change.


class SessionPicker:
    """Draws the choice of sessions, which is part of the draft and so is kept with it."""

    def __init__(self, tab: Tab, profile: Profile) -> None:
        self._tab = tab
        self._listed_for: object = None
        with box("line"):
            for name, values in ("agent", profile.agents), ("environment", profile.environments):
                options = {"": "Any"} | {each: each for each in values.seen if each}
                field(DraftInput(name, name.capitalize(), options))
            field(DraftInput("hours", "Ended", {0: "Any time"} | periods.WINDOWS))
            field(DraftInput("attributes", "Attributes")).props("placeholder=release:1.4.0")
        address = field(DraftInput("address", "Other filters: an address of the Sessions page"), "")
        address.props('placeholder="/sessions?not_passed=tone"')
        label = f"Sessions: those that matter to the eval, or pick or type up to {TRY_OUT_SESSIONS}"
        self._ids = field(DraftInput("sessions", label, {}), "")
        self._ids.props("multiple use-chips use-input new-value-mode=add-unique")
        self._ids.props(f"max-values={TRY_OUT_SESSIONS}")

    async def follow(self, caller: Caller, now: Snapshot) -> None:
        """Offer the sessions that fit the filters, if those have changed."""
        filters = now.choices.model_dump(exclude={"description", "sessions"})
        if filters != self._listed_for:
            pick = filtered_sessions(now, _OFFERED_SESSIONS)
            found = await self._tab.fleet.authoring.sessions(caller, pick)
            self._ids.offer({session.session_id: session.session_id for session in found})
            self._listed_for = filters


def filtered_sessions(draft: Snapshot, limit: int = 0) -> Pick:
    """Return the sessions that fit a draft's filters."""
    chosen = draft.choices
    own = {
        "agent_ids": [chosen.agent] if chosen.agent else [],
        "environments": [chosen.environment] if chosen.environment else [],
        "attributes": attribute_filters(chosen.attributes),
    }
    if chosen.address.strip() and "=" not in chosen.address:
        raise Invalid("invalid_filter", "that address has no filters; copy it from Sessions")
    among = filter_in(dict(parse_qsl(chosen.address.strip().split("?", 1)[-1])))
    among = among.narrowed(**{name: value for name, value in own.items() if value})
    if chosen.hours:
        since = clock.now() - timedelta(hours=chosen.hours)
        among = replace(among, since=max(since, among.since or since))
    return Pick(among, limit)


def chosen_sessions(draft: Snapshot) -> Pick:
    """Return the sessions that a draft names, or else those that fit its filters."""
    named = draft.choices.sessions
    return Pick(Filter(named)) if named else filtered_sessions(draft)


def show_try_out(tried: TryOut, offer_fix: Callable[[], object]) -> None:
    """Show each run of a try-out. `offer_fix` draws a button beside one that failed."""
    if tried.errors:
        elements.message(f"It cannot run yet. {in_words(tried.errors[0])}", "red")
        return
    with elements.table("Session", "Result", "Time", ""):
        for run in tried.runs + tried.edge_runs:
            with box("", "tr"):
                if run in tried.edge_runs:
                    cell(run.session_id, "muted")
                else:
                    with cell(classes="session-id"):
                        _session_link(run.session_id)
                with cell(classes="wraps"):
                    outcomes.outcome(run, explained=False)  # The notes below have each message.
                    _findings(run, tried.steps.get(run.session_id))
                cell(f"{run.duration_ms:,.0f} ms", "muted")
                with cell():
                    if run.failed:
                        offer_fix()
    if tried.looked_at:
        text(f"Looked at {tried.looked_at:,}: {tried.counts_in_words}.", "muted small")
    if tried.causes:
        _causes(tried)
    for note in tried.notes:
        elements.message(note, "amber small")


def _findings(run: Run, steps: FoundSteps | None) -> None:
    def draw_step(step: int) -> None:
        if steps and step in steps.words:
            address = session_path(run.session_id, step=step, content=steps.fingerprint)
            elements.link(f"Step {step:,}", address).props("target=_blank")
            text(steps.words[step], "muted", "span")
        else:
            text(f"Step {step:,}", tag="span")

    draw_findings(run.findings, draw_step=draw_step)
    if run.findings_omitted:
        text(omitted_words(run.findings_omitted), "muted small")


def _causes(tried: TryOut) -> None:
    text(f"Causes in the {counted(tried.counts.scored, 'session')} that it scored", tag="h2")
    with elements.table("Cause", "In", "Found"):
        for cause in tried.causes[:_SHOWN_CAUSES]:
            with box("", "tr"):
                cell(cause.category, "wraps")
                cell(counted(cause.sessions, "session"))
                cell(counted(cause.count, "time"), "muted")
    if others := tried.causes[_SHOWN_CAUSES:]:
        text(f"And {counted(len(others), 'other cause')}.", "muted small")


def show_comparison(found: Comparison) -> None:
    """Sum up a comparison, and list the sessions that changed most. Failures and skips lead."""
    for trouble in found.troubles():
        elements.message(elements.sentence(trouble), "red")
    facts = [f"{found.changed:,} of {found.compared:,} sessions changed"]
    if found.flipped:
        facts.append(f"{found.now_passing:,} now pass, {found.now_not_passing:,} no longer do")
    text("; ".join(facts) + ".")
    text(" ".join(map(elements.sentence, found.means_in_words())))
    for words in found.findings_in_words():
        text(elements.sentence(words), "prose")
    text(f"Looked at {found.looked_at:,}: {found.skipped:,} skipped by both.", "muted small")
    lists = found.status_changes, found.flipped, found.moved_most
    pairs = {pair.session_id: pair for each in lists for pair in each[:_SHOWN_PAIRS]}
    if pairs:
        with elements.table("Session", "Live", "New"):
            for pair in pairs.values():
                with box("", "tr"):
                    with cell(classes="session-id"):
                        _session_link(pair.session_id)
                    for run in pair.old, pair.new:
                        with cell(classes="wraps"):
                            outcomes.outcome(run)


def _session_link(session_id: str) -> None:
    elements.link(session_id, session_path(session_id)).props("target=_blank")
