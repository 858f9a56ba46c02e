"""Holds what authoring works with, and tries out an eval that is not deployed."""

import asyncio
import pickle
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any, Protocol

from authoring.profiles.gaps import skip_messages
from authoring.profiles.grounding import PASSES_UNSEEN, profile_warnings
from authoring.profiles.profile import Profile
from authoring.repair.formatting import Formatted, format_eval, sources_of
from authoring.trials.choosing import (
    PATIENCE_MS,
    Candidate,
    Candidates,
    Ranking,
    Unread,
    has_met_enough,
    names_in,
    ranked,
    worth_showing,
)
from authoring.trials.found_steps import FoundSteps, found_steps
from authoring.verdicts.counted_causes import CountedCause, causes_in
from authoring.verdicts.counts import Counts
from authoring.verdicts.tallies import Tally
from sandbox.evals.eval import Language, Program
from sandbox.figures import counted
from sandbox.language.check import Report, check_eval, field_problems, language_of
from sandbox.language.checker import Checker, TooComplex
from sandbox.language.problems import Problem
from sandbox.runs.batch import Running, run_each
from sandbox.runs.run import Run
from sandbox.runs.runner import JailSlot
from sandbox.sessions.model import Event, Session

TRY_OUT_SESSIONS = 10
DRAFT_SESSIONS = 5
_TIME = "2026-01-01T00:00:00.000000Z"
_USUAL_TYPES = "agent_start model_request model_response tool_use tool_result agent_end".split()

type EvalFields = Mapping[str, Any]
type Sessions = Iterable[Candidate]


class UseChecker(Protocol):
    """Calls a function with a checker process, without blocking the event loop."""

    def __call__[R](self, work: Callable[[Checker], R], /) -> Awaitable[R]: ...


@dataclass(frozen=True)
class TryOut:
    """Holds an eval's problems, and its runs on real sessions and on made-up edge sessions.

    The `runs` were chosen among the runs on real sessions, all of which are in `counts` and in
    `causes`. `steps` says, for each stored session among the `runs`, what its findings' steps are.
    """

    problems: list[Problem]
    runs: list[Run] = field(default_factory=list)
    edge_runs: list[Run] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    counts: Counts = field(default_factory=Counts)
    causes: list[CountedCause] = field(default_factory=list)
    steps: Mapping[str, FoundSteps] = field(default_factory=dict)

    @property
    def looked_at(self) -> int:
        """Return the number of real sessions on which it ran."""
        return self.counts.total

    @property
    def skipped(self) -> int:
        """Return how many of those it skipped, for whatever reason."""
        return self.counts.total - self.counts.scored - self.counts.failed

    @property
    def counts_in_words(self) -> str:
        """Say what came of those sessions, and how many of them are shown."""
        return f"{self.counts.left_out or '0 skipped'}; {len(self.runs):,} shown"

    @property
    def errors(self) -> list[Problem]:
        """Return the problems for which the eval is refused, leaving out warnings."""
        return [problem for problem in self.problems if problem.severity == "error"]

    @property
    def faults(self) -> list[Problem]:
        """Return the errors, and the warnings that it may pass what it has not seen."""
        return self.errors + [problem for problem in self.problems if problem.code == PASSES_UNSEEN]

    @property
    def failed_runs(self) -> list[Run]:
        """Return the runs that failed or timed out, on real and edge sessions alike."""
        return [run for run in self.runs + self.edge_runs if run.failed]

    @property
    def ok(self) -> bool:
        """Tell whether the eval was accepted and none of its runs failed."""
        return not (self.errors or self.failed_runs)

    @property
    def badness(self) -> tuple[int, int, int, int]:
        """Return a key that sorts better attempts first. A refusal is worse than any failure."""
        on_real = sum(run.failed for run in self.runs)
        return len(self.errors), on_real, len(self.failed_runs), len(self.faults)


def lint(fields: EvalFields, profile: Profile, checker: Checker) -> Report:
    """Check an eval, and add the warnings that come from the profile."""
    report = check_eval(fields, checker)
    return replace(report, problems=_with_warnings(report, fields, profile, checker))


def _with_warnings(
    report: Report, fields: EvalFields, profile: Profile, checker: Checker
) -> list[Problem]:
    sources = sources_of(fields)
    if any(field_problems(sources)) or any(p.code == "too_complex" for p in report.problems):
        return report.problems
    try:
        warnings = checker.call(_warnings_of, sources, profile.pickled, language_of(fields))
        return report.problems + warnings
    except TooComplex:
        return report.problems


def _warnings_of(sources: Mapping[str, str], pickled: bytes, language: Language) -> list[Problem]:
    return profile_warnings(sources, _unpickled(pickled), language)


_unpickled = lru_cache(maxsize=1)(pickle.loads)


@dataclass
class AuthoringContext:
    """Holds the runner, checker process and sessions that drafting and repairing use.

    `recent` gives the sessions to try a draft on, by agent and environment; empty text means any.
    """

    runner: Running
    use_checker: UseChecker
    profile: Profile
    recent: Callable[[str, str], Awaitable[Sessions]]
    turn: JailSlot | None = None
    taken_keys: Collection[str] = ()

    async def format(self, fields: EvalFields) -> Formatted:
        """Format an eval's condition and code in the checker process."""
        return await self.use_checker(partial(format_eval, fields))

    async def try_out(
        self, fields: EvalFields, sessions: Sessions, *, edges: bool = True
    ) -> TryOut:
        """Check an eval and run it on the sessions, and on the edge sessions if `edges`.

        Of `Candidates`, it meets those that matter most first, and stops when it has met enough.
        """
        report = await self.use_checker(partial(check_eval, fields))
        return await self.try_checked(report, fields, sessions, edges=edges)

    async def try_checked(
        self, report: Report, fields: EvalFields, sessions: Sessions, *, edges: bool = True
    ) -> TryOut:
        """Do the same for an eval whose check gave this report."""
        problems, tried = await asyncio.gather(
            self.use_checker(partial(_with_warnings, report, fields, self.profile)),
            self._tried(report.program, sessions, edges),
        )
        return replace(tried, problems=problems)

    async def ranking(
        self, candidates: Candidates, *programs: Program
    ) -> tuple[Ranking, list[str]]:
        """Order candidates for these programs, and name their tools that no candidate calls."""
        names = await self.use_checker(partial(names_in, [each.eval for each in programs]))
        ranking = await asyncio.to_thread(ranked, candidates.sessions, names)
        return ranking, sorted((names & self.profile.tools.keys()) - ranking.callers.keys())

    async def _tried(self, program: Program | None, sessions: Sessions, edges: bool) -> TryOut:
        if program is None:
            return TryOut([])
        facts: dict[str, tuple[str, str]] = {}
        # A session from a file is large, so only those that can be read again are kept.
        unread: dict[str, Unread] = {}

        def noted(session: Candidate) -> Candidate:
            if not isinstance(session, Session):
                unread[session.session_id] = session
            facts[session.session_id] = session.agent_id, session.environment
            return session

        notes = []
        if isinstance(sessions, Candidates) and len(sessions.sessions) > sessions.count:
            ranking, uncalled = await self.ranking(sessions, program)
            count, total = sessions.count, len(ranking.sessions)
            met, gave_up = await self._search(program, map(noted, ranking.sessions), count)
            runs = worth_showing(met, count)
            if uncalled:
                notes.append(f"None of the {total} sessions to choose from calls `{uncalled[0]}`.")
            if gave_up and len(met) < total:
                notes.append(f"It is slow, so it met only {len(met)} of {total} sessions.")
        else:
            met = runs = await self._runs(program, map(noted, sessions))
        if isinstance(sessions, Candidates) and sessions.held_out and len(met) < sessions.count:
            notes.append(held_out_note(sessions.held_out))
        edge_runs = []
        if edges:
            # The edge sessions pass for one that the eval applies to, or it would skip them.
            applied = [facts[run.session_id] for run in runs if run.status != "skipped"]
            agent_id, environment = [*applied, *facts.values(), ("agent", "production")][0]
            made_up = edge_sessions(agent_id, environment, self.profile)
            edge_runs = await self._runs(program, made_up)
        if met or edge_runs:
            notes = _notes(met) + skip_messages(met) + notes
        tally = Tally()
        for run in met:
            tally.add(run)
        has_findings = any(run.findings for run in runs)
        steps = await asyncio.to_thread(found_steps, runs, unread) if has_findings else {}
        causes = causes_in({program.eval.key: tally})
        return TryOut([], runs, edge_runs, notes, tally.counts, causes, steps)

    async def _runs(self, program: Program, sessions: Sessions) -> list[Run]:
        return [run async for [run] in run_each(self.runner, [program], sessions, self.turn)]

    async def _search(
        self, program: Program, sessions: Sessions, count: int
    ) -> tuple[list[Run], bool]:
        """Run until enough sessions were met. Return the runs, and whether it gave up before."""
        runs: list[Run] = []
        async with aclosing(run_each(self.runner, [program], sessions, self.turn)) as each:
            async for [run] in each:
                runs.append(run)
                if has_met_enough(runs, count):
                    break
                if len(runs) >= count and sum(one.duration_ms for one in runs) > PATIENCE_MS:
                    return runs, True
        return runs, False


def edge_sessions(agent_id: str, environment: str, profile: Profile) -> list[Session]:
    """Return two made-up sessions: one with no events, and one with only empty payloads."""
    types = dict.fromkeys([*_USUAL_TYPES[:-1], *profile.event_types, _USUAL_TYPES[-1]])
    bare = [Event(number, _TIME, name, {}) for number, name in enumerate(types, 1)]
    return [
        Session(name, agent_id, environment, _TIME, _TIME, events)
        for name, events in (("(no events)", []), ("(empty payloads)", bare))
    ]


def held_out_note(count: int) -> str:
    """Say why sessions that fit were not tried."""
    return (
        f"It left out {counted(count, 'held-out session')}. A fifth of all sessions is kept for"
        " measuring agreement, and is tried only if you name it."
    )


def _notes(runs: list[Run]) -> list[str]:
    if not runs:
        return ["There is no real session to try it on, so it met only the edge sessions."]
    if all(run.status == "skipped" for run in runs):
        return ["It skipped every session tried."]
    leading = [run.results[0] for run in runs if run.results]
    if len(leading) > 1 and len({(each.number, each.bool_value) for each in leading}) == 1:
        return [
            f"It gave the same value ({leading[0].shown}) on all {len(leading)} sessions that it"
            " scored; try one where it should differ."
        ]
    return []
