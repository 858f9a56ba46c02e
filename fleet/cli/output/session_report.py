"""Prints one session: its conversation with the findings at their steps, and then its scores."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import typer

from authoring.profiles.gaps import gaps_in, in_sentences
from fleet.cli.output.run_report import eval_name, outcome
from fleet.cli.output.terminal import Exit, Table, fail, one_line, print_json, say
from fleet.core.filters.syntax import absent_from, one_or_listed
from fleet.results.conversation.plain_text import (
    ConversationText,
    EvalFinding,
    findings_of,
    places_around,
)
from sandbox.figures import counted
from sandbox.language.problems import did_you_mean
from sandbox.runs.run import Run
from sandbox.sessions.model import Session
from sandbox.sessions.views.passages import Passage, passages_of
from sandbox.sessions.views.views import Views


@dataclass
class ScoredSession:
    """A session with its runs. `session` is None if the conversation cannot be had.

    `runs` scored this very content. `other_runs` did not, or may not have, as `why_apart` says.
    """

    session_id: str
    session: Session | None
    runs: list[Run] = field(default_factory=list)
    other_runs: list[Run] = field(default_factory=list)
    why_apart: str = ""


@dataclass(frozen=True)
class StepChoice:
    """Chooses steps, by number or by a finding's category. With neither, it is the whole.

    Each of `categories` is written as in a filter, so it may list several.
    """

    steps: Sequence[int]
    categories: Sequence[str]
    around: int


class SessionReport:
    """Works out what to show of a session, and exits if the choice names nothing in it."""

    def __init__(self, scored: ScoredSession, choice: StepChoice) -> None:
        self._scored, self._choice = scored, choice
        self._passages: list[Passage] = []
        self._gaps: list[str] = []
        if session := scored.session:
            views = Views(session)
            self._passages = passages_of(session, views)
            self._gaps = list(in_sentences(gaps_in(session, views)))
        self._step_count = sum(bool(passage.step) for passage in self._passages)
        self._placed, self._apart = findings_of(scored.runs), findings_of(scored.other_runs)
        self._check_choice()
        self._places = self._chosen_places()

    def print_text(self, full: bool) -> None:
        """Print the session for a person."""
        session = self._scored.session
        facts = [session.agent_id, session.environment] if session else []
        facts += [counted(self._step_count, "step")] if session else []
        print(one_line(" · ".join([self._scored.session_id, *filter(None, facts)])))
        for gap in self._gaps:
            print(one_line(gap))
        if session:
            width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
            text = ConversationText(self._passages, session.agent_id, self._placed, full, width)
            print()
            for line in text.lines(self._places):
                print(_coloured(one_line(line)))
            if text.has_cut:
                print("\nLong values are cut; --full shows them whole.")
        for line in self._other_findings():
            print(one_line(line))
        self._print_scores(full)

    def print_json(self) -> None:
        """Print the session as one line of JSON, in which no value is cut."""
        scored, session = self._scored, self._scored.session
        print_json(
            {
                "session_id": scored.session_id,
                "agent_id": session.agent_id if session else None,
                "environment": session.environment if session else None,
                "step_count": self._step_count if session else None,
                "gaps": self._gaps,
                "passages": [self._plain(self._passages[place]) for place in self._places],
                "runs": [run.to_plain() for run in scored.runs],
                "other_runs": [run.to_plain() for run in scored.other_runs],
            }
        )
        if self._apart:
            say(f"The findings of other_runs are not at their steps. {scored.why_apart}")

    def _check_choice(self) -> None:
        for step in self._choice.steps:
            if self._scored.session and step > self._step_count:
                has = counted(self._step_count, "step")
                fail(Exit.BAD_INPUT, f"there is no step {step}; this session has {has}")
        known = sorted({each.category for each in self._placed + self._apart})
        runs = [*self._scored.runs, *self._scored.other_runs]
        unscored = [f"{eval_name(r)} {r.status}: {outcome(r)}" for r in runs if not r.results]
        for given in self._choice.categories:
            for category in sorted(absent_from(set(known), one_or_listed(given))):
                has = f"it has {', '.join(known[:10]) or 'none'}"
                advice = did_you_mean(category, known, has)
                fail(
                    Exit.BAD_INPUT,
                    "\n".join([f"no finding here is {category}; {advice}", *unscored]),
                )

    def _chosen_places(self) -> Sequence[int]:
        """Return the chosen places. A finding that stands at no step calls for the whole."""
        choice = self._choice
        categories = {name for given in choice.categories for name in one_or_listed(given)}
        found = {each.step for each in self._placed if each.category in categories}
        if steps := {*choice.steps, *filter(None, found)}:
            return places_around(self._passages, steps, choice.around)
        return range(len(self._passages))

    def _other_findings(self) -> Iterator[str]:
        steps = range(1, self._step_count + 1)
        if at_none := [each for each in self._placed if (each.step or 0) not in steps]:
            yield ""
            yield from (f"  ! {_place(each)}: {each.words}" for each in at_none)
        if self._scored.other_runs:
            names = ", ".join(each.eval_key for each in self._scored.other_runs)
            yield from ("", f"{self._scored.why_apart} That concerns: {names}.")
        if self._apart:
            yield "These findings are listed apart, with the steps' numbers as their runs saw them:"
            yield from (f"  ! {_place(each)}: {each.words}" for each in self._apart)

    def _print_scores(self, full: bool) -> None:
        runs = sorted([*self._scored.runs, *self._scored.other_runs], key=_worst_first)
        if runs:
            print()
        with Table("eval", "status", "result") as table:
            for run in runs:
                reasoning = run.results[0].reasoning if full and run.results else None
                is_cut = reasoning and reasoning not in outcome(run)
                result = f"{outcome(run)}\n{reasoning}" if is_cut else outcome(run)
                table.add(eval_name(run), run.status, result)

    def _plain(self, passage: Passage) -> dict[str, Any]:
        own = [each for each in self._placed if passage.step and each.step == passage.step]
        facts = "step", "kind", "name", "agent_id", "failed", "unrecorded", "offset_ms"
        return {name: getattr(passage, name) for name in facts} | {
            "depth": len(passage.within),
            "parts": [{"role": role, "value": value} for role, value in passage.parts],
            "findings": [each._asdict() for each in own],
        }


def _place(finding: EvalFinding) -> str:
    return "the whole session" if finding.step is None else f"step {finding.step}"


def _worst_first(run: Run) -> tuple[bool, bool, bool, str]:
    return not run.failed, not run.not_passed, not run.results, run.eval_key


def _coloured(line: str) -> str:
    is_finding = line.lstrip(" ").startswith("! ")
    return typer.style(line, fg="red", bold=True) if is_finding and sys.stdout.isatty() else line
