"""How well an eval agrees with feedback, on the eval's page."""

import time
from collections.abc import Sequence

from nicegui import ui

from authoring.verdicts.agreement import words
from authoring.verdicts.agreement.report import Agreement, Example
from fleet.core.access import Caller
from fleet.core.errors import Invalid, TooLarge
from fleet.core.filters.fields import Filter
from fleet.ingest.reviews import PERMISSIONS
from fleet.records.reviews import USUAL_NAME, Reviewer
from fleet.results.agreements import Question
from fleet.results.links import session_path
from fleet.web.review import figures
from fleet.web.review.settings import review_address
from fleet.web.review.verdicts import draw_ways_on
from fleet.web.tab import Tab
from fleet.web.widgets import elements
from fleet.web.widgets.elements import Area, box, cell, field, text

_REST = 10  # It is worked out again only after so many times as long as that took.
_AT_FIRST, _MORE = 5, 50
_KINDS = {"missed": ("missed", "red"), "false_alarm": ("false alarm", "amber")}


class AgreementPanel:
    """Covers all the sessions that the eval has scored, whenever they ended."""

    def __init__(self, tab: Tab, key: str) -> None:
        self._tab, self._key = tab, key
        self._next_at, self._listed = 0.0, _AT_FIRST
        self._is_chosen = bool(asked := tab.request.query_params.get("against", ""))
        with box("card stack agreement", "section"):
            with elements.heading("Agreement with feedback, at any time", "h2"):
                self._review = elements.link_button("Review sessions", "")
                self._review.set_visibility(tab.may(*PERMISSIONS))
            with box("line") as self._choices:
                name = asked or USUAL_NAME
                self._name = field(ui.select([name], label="Against", value=name))
                self._bad = field(ui.input("Bad values", placeholder="reopened, or <3"))
                self._callers = field(ui.input("Only from the keys", placeholder="names or ids"))
            for control in self._name, self._bad, self._callers:
                control.props("debounce=400" if isinstance(control, ui.input) else "")
                control.on_value_change(lambda: tab.do(self._refresh))
            self._said, self._figures = Area("stack tight"), Area("stack tight")
            self._thresholds, self._examples = Area(), Area()

    async def follow(self, caller: Caller) -> None:
        """Show the agreement as it stands, unless that was worked out too recently."""
        if (began := time.monotonic()) < self._next_at:
            return
        names = await self._tab.fleet.reviews.names(caller)
        name = self._name.value
        if names and not self._is_chosen:
            name, self._is_chosen = name if name in names else names[0], True
        if (offered := sorted({name, *names})) != self._name.options:
            self._name.set_options(offered, value=name)
        self._choices.set_visibility(bool(names))
        if names:
            await self._refresh(caller)
        else:
            self._show(None, ["No session has feedback yet, so nothing says whether it is right."])
        self._next_at = began + _REST * (time.monotonic() - began)

    def _question(self) -> Question:
        among = Filter(feedback_from=_items(self._callers.value))
        return Question(self._key, self._name.value, among, _items(self._bad.value))

    async def _refresh(self, caller: Caller) -> None:
        question, found = self._question(), None
        try:
            found = await self._tab.fleet.agreements.of(caller, question)
            said = words.summary(found)
        except (Invalid, TooLarge) as error:
            said = [elements.sentence(str(error))]
        if question == self._question():
            self._show(found, said)

    def _show(self, found: Agreement | None, said: list[str]) -> None:
        warnings = words.warnings(found) if found and found.known else []
        self._said.show(_draw_sentences, said, warnings)
        self._figures.show(figures.draw_figures, found if found and found.reviewed else None)
        self._thresholds.show(_draw_thresholds, found if found and found.thresholds else None)
        self._examples.show(self._draw_examples, found, self._listed)
        # Reviews go on under a name that has some, and stay apart from what users volunteer.
        name = found.against if found and found.volunteered < found.reviewed else USUAL_NAME
        self._review.props["href"] = review_address(Reviewer(self._key, name))

    def _draw_examples(self, found: Agreement, listed: int) -> None:
        async def list_more(caller: Caller) -> None:
            self._listed += _MORE
            await self._refresh(caller)

        for title, examples, omitted in (
            ("Disagreements", found.disagreements, found.disagreements_omitted),
            ("With feedback, but not scored", found.left_out, 0),
        ):
            if examples:
                text(f"{title} ({len(examples) + omitted:,})", tag="h2")
                self._draw_table(examples[:listed])
            if examples[listed:]:
                elements.button("Show more", lambda: self._tab.do(list_more)).classes("self-start")

    def _draw_table(self, examples: Sequence[Example]) -> None:
        tab, headings = self._tab, ("Session", "The eval", "Result", "Feedback", "Next")
        with elements.table(*headings, classes="grid-table examples"):
            for each in examples:
                with box("", "tr"):
                    with cell(classes="session-id"):
                        address = session_path(each.session_id) if tab.may("events:read") else ""
                        elements.link(each.session_id, address)
                    with cell():
                        elements.tag(*_KINDS.get(each.kind, (each.kind.replace("_", " "), "muted")))
                    cell(each.result)
                    known = f"{'bad' if each.bad else 'good'} ({', '.join(each.values[:8])})"
                    cell(known + (", disputed" if each.disputed else ""), "wraps")
                    with cell():
                        draw_ways_on(tab, self._key, each.session_id, is_good=not each.bad)


def _items(typed: str | None) -> list[str]:
    return [each.strip() for each in (typed or "").split(",") if each.strip()]


def _draw_sentences(said: list[str], warnings: list[str]) -> None:
    elements.message(_for_the_page(" ".join(said)))
    for warning in warnings:
        elements.message(_for_the_page(elements.sentence(warning)), "amber small")


def _for_the_page(said: str) -> str:
    """Name the page's field where a sentence names the command's flag."""
    for flag, instead in (
        ("with --bad VALUE, once for each", "in “Bad values”, with commas between them"),
        ("with --bad VALUE, or a bound such as --bad '<3'", "in “Bad values”, or a bound like <3"),
        ("--bad", "“Bad values”"),
        ("backfill with --rescore or filter with --run-by", "score past sessions again"),
    ):
        said = said.replace(flag, instead)
    return said


def _draw_thresholds(found: Agreement) -> None:
    with box("", "details") as whole:
        text("How each threshold would do", tag="summary")
        figures.draw_thresholds(found.thresholds)
    if not found.groups:
        whole.props("open")
