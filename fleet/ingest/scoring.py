"""Scores sessions that are not stored, while their sender waits."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial

from authoring.trials.trying import EvalFields
from fleet.core import limits
from fleet.core.access import Caller
from fleet.core.background import to_its_end
from fleet.core.errors import Invalid, NotFound, TooLarge, Unavailable, WrongState, quoted
from fleet.core.fairness import Shares, Turns
from fleet.evals.catalog import refusal
from fleet.evals.checkers import Checkers
from fleet.evals.programs import Programs
from fleet.ingest.facts import Facts
from fleet.ingest.reading import read_body
from fleet.results.conversation.plain_text import excerpts_of
from fleet.store.database import Database
from fleet.store.evals import evals
from sandbox.evals.eval import Program
from sandbox.jail.errors import JailUnavailable
from sandbox.language.check import check_eval
from sandbox.language.problems import did_you_mean
from sandbox.limits import MIB
from sandbox.runs.batch import run_each
from sandbox.runs.run import Run
from sandbox.runs.runner import Runner
from sandbox.sessions.model import Session, json_bytes


@dataclass(frozen=True)
class Wanted:
    """Which evals to run. Without any `keys` or `undeployed`, that is every enabled one."""

    keys: Sequence[str] = ()
    undeployed: Sequence[EvalFields] = ()
    with_excerpts: bool = False


@dataclass
class Scored:
    """The runs, the readers' notes and, if they were wanted, an excerpt for each run."""

    runs: list[Run] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    excerpts: list[str] = field(default_factory=list)


@dataclass
class Scoring:
    """Reads the catalog and writes nothing. A call that is cancelled ends its jails."""

    database: Database
    checkers: Checkers
    programs: Programs
    runner: Runner
    decoding: Turns[str]

    def __post_init__(self) -> None:
        jails = self.runner.jails
        # Apart from the jobs' and the authors' jails, so that neither side keeps the other waiting.
        self._jails = Turns(Shares[str](usual=jails, most=2 * jails))
        # Each call holds its sessions in memory, so only enough are read to keep the jails busy.
        self._calls = Turns(Shares[str](usual=2 * jails, most=16 * jails))

    async def score(self, caller: Caller, body: bytes, facts: Facts, wanted: Wanted) -> Scored:
        """Run evals on each session of a body in any format, whatever their sample."""
        organisation = caller.require("evaluations:score")
        if wanted.undeployed:
            caller.require("evals:write", "events:read")  # It is what a try-out needs.
        if len(wanted.keys) + len(wanted.undeployed) > limits.ENABLED_EVALS:
            raise Invalid("too_many_evals", f"one call may run {limits.ENABLED_EVALS} evals")
        async with self._calls.turn(organisation):
            programs = []
            if wanted.keys or not wanted.undeployed:
                programs += await self._enabled(organisation, wanted.keys)
            for fields in wanted.undeployed:
                programs.append(await self._checked(organisation, fields))
            async with self.decoding.turn(organisation):
                reading = asyncio.to_thread(read_body, body, facts)
                sessions, notes = await to_its_end(asyncio.create_task(reading))
            try:
                scored = await self._run(organisation, programs, sessions, wanted.with_excerpts)
            except JailUnavailable as error:
                raise Unavailable("no_jail", str(error)) from None
        scored.notes = notes
        return scored

    async def _enabled(self, organisation: str, keys: Sequence[str]) -> list[Program]:
        live = await self.database.read(evals.enabled_rows, organisation)
        for key in keys:
            if key not in live:
                # The caller may not list evals, so a disabled one is not told from an unknown one.
                advice = did_you_mean(key[:200], live, "deploy or enable it first")
                raise NotFound("eval_not_found", f"no enabled eval is {quoted(key)}; {advice}")
        if not live:
            message = "no eval is enabled, so nothing was scored; deploy or enable one first"
            raise WrongState("no_enabled_eval", message)
        rows = [live[key] for key in dict.fromkeys(keys or live)]
        checked, programs = await self.programs.get(organisation, rows), []
        for eval_, report in (checked[row] for row in rows):
            if not report.program:
                message = (
                    f"{eval_.versioned_key} is now refused; check it, and deploy a new version"
                )
                raise WrongState("eval_refused", message)
            programs.append(report.program)
        return programs

    async def _checked(self, organisation: str, fields: EvalFields) -> Program:
        report = await self.checkers.use(organisation, partial(check_eval, fields))
        if report.program:
            return report.program
        error = refusal(report.problems)
        message = f"{quoted(str(fields.get('key') or ''))}: {error}"
        raise Invalid(error.reason, message, problems=error.problems)

    async def _run(
        self, organisation: str, programs: list[Program], sessions: list[Session], excerpts: bool
    ) -> Scored:
        scored, size, in_order = Scored(), 0, iter(sessions)
        turn = partial(self._jails.turn, organisation)
        async with aclosing(run_each(self.runner, programs, sessions, turn)) as each:
            async for runs in each:
                session = next(in_order)
                texts = await asyncio.to_thread(excerpts_of, session, runs) if excerpts else []
                scored.runs += runs
                scored.excerpts += texts
                size += len(json_bytes([texts, [run.to_plain() for run in runs]]))
                if size > limits.SCORED_BYTES:
                    message = (
                        f"the runs take more than {limits.SCORED_BYTES // MIB} MiB; send fewer"
                        " sessions at once, or name fewer evals"
                    )
                    raise TooLarge("answer_too_large", message)
        return scored
