"""Runs each hosted job's evals on its session, in jails."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from authoring.masking.rules import Rules
from fleet.core import logs
from fleet.core.background import repeat
from fleet.core.clock import now
from fleet.core.errors import FleetError
from fleet.core.fairness import Turns
from fleet.core.metrics import Metrics
from fleet.evals.masking import MaskingService, as_unseen
from fleet.evals.programs import Programs
from fleet.records.jobs import HOSTED, Job, Lane
from fleet.scheduling.dispatch import Dispatch
from fleet.scheduling.scheduler import Scheduler, lane_shares
from fleet.scorers import attempts
from fleet.scorers.attempts import Attempt, AttemptEnd
from fleet.store.database import Connection, Database
from fleet.store.evals import evals
from fleet.store.sessions import masking, revisions
from fleet.store.sessions.masking import Incomparable
from sandbox.evals.eval import views_read_by
from sandbox.jail.answer import failed
from sandbox.jail.errors import JailUnavailable
from sandbox.jail.handover import SealedSession
from sandbox.runs.run import Run
from sandbox.runs.runner import Runner
from sandbox.sessions.model import Session


class Health(Protocol):
    """Tells the scorer whether its process may start jobs."""

    draining: bool
    jail_fault: str | None

    async def probe_jail(self) -> None:
        """Try a jail, and set `jail_fault`."""


@dataclass(eq=False)
class _Running:
    attempt: Attempt
    heard: list[Run]
    deadline: asyncio.Timeout

    def stop(self) -> None:
        if not self.deadline.expired():
            self.deadline.reschedule(0)


@dataclass
class HostedEvals:
    """Does the jobs of the evals that are deployed on evalfleet itself."""

    database: Database
    dispatch: Dispatch
    runner: Runner
    programs: Programs
    masking: MaskingService
    health: Health
    metrics: Metrics
    retry_seconds: float
    on_finish: Callable[[], None]

    def __post_init__(self) -> None:
        jails = self.runner.jails
        self._jails = Turns(lane_shares(usual=jails, most=3 * jails))
        slots = lane_shares(usual=jails + 1, most=16 * jails)  # One more loads while others run.
        self.scheduler = Scheduler(
            self.database, self.dispatch, self._do, slots, self._may_start, self.on_finish
        )
        self._stopping = False
        self._running: set[_Running] = set()

    def sources(self, conn: Connection, organisation: str) -> list[str]:
        """Return the one hosted source."""
        return [HOSTED]

    def give_up(self, conn: Connection, job: Job, error_code: str, message: str) -> None:
        """Finish a job by failing each run that it still lacks."""
        attempts.give_up(conn, job, error_code, message)

    def wake(self) -> None:
        """Look for a job to start."""
        self.scheduler.wake.set()

    async def run(self) -> None:
        """Start jobs, and stop the runs of evals that have been disabled."""
        await asyncio.gather(self.scheduler.run(), repeat(self.stop_disabled, 0.5))

    async def drain(self, seconds: float) -> None:
        """Let running jobs finish, and after so long put the rest back for another process."""
        await self.scheduler.wait(seconds)
        self.interrupt()
        await self.scheduler.wait(None)

    def interrupt(self) -> None:
        """Have every job keep the runs that have ended, and put the rest back."""
        self._stopping = True
        for each in self._running:
            each.stop()

    async def stop_disabled(self) -> None:
        """Put back each job that has a disabled eval to run. Its next attempt cancels that run."""
        for organisation in {each.attempt.job.organisation for each in self._running}:
            begun = [
                each for each in self._running if each.attempt.job.organisation == organisation
            ]
            enabled = await self.database.read(evals.enabled_rows, organisation)
            for each in self._running.intersection(begun):
                if each.attempt.versions.keys() - enabled.keys() - {r.eval_key for r in each.heard}:
                    each.stop()

    def _may_start(self) -> bool:
        return not (self.health.draining or self.health.jail_fault)

    async def _do(self, job_row: int) -> float | None:
        begun = await self.database.write(attempts.begin, job_row, self.retry_seconds)
        outcome = await self._attempt(begun) if isinstance(begun, Attempt) else begun
        for run in outcome.recorded:
            self.metrics.runs.labels(run.status).inc()
            self.metrics.run_seconds.observe(run.duration_ms / 1000)
        if outcome.fault:
            again = outcome.retry_in is not None
            self.metrics.retries.inc(1 if again else 0)
            logs.warning("a job met a fault", job=job_row, fault=outcome.fault, will_retry=again)
        return outcome.retry_in

    async def _attempt(self, attempt: Attempt) -> AttemptEnd:
        job = attempt.job
        if job.attempts == 1:
            waited = (now() - job.created_at).total_seconds()
            self.metrics.queue_seconds.labels(job.lane).observe(waited)
        heard: list[Run] = []
        fault, blameless = None, False
        try:
            async with asyncio.timeout(0 if self._stopping else None) as deadline:
                self._running.add(running := _Running(attempt, heard, deadline))
                try:
                    await self._run(attempt, heard.append)
                finally:
                    self._running.remove(running)
        except Incomparable as error:
            fault = str(error)
        except (TimeoutError, FleetError):
            blameless = True
        except JailUnavailable as error:
            await self.health.probe_jail()
            fault, blameless = f"no jail started: {error.cause}", bool(self.health.jail_fault)
        except Exception as error:
            logs.exception("a job raised", job=job.id)
            fault = f"an internal error ({type(error).__name__})"
        broken = [run for run in heard if run.error_code == "sandbox_error"]
        ended = [run for run in heard if run.error_code != "sandbox_error"]
        ended.sort(key=lambda run: run.eval_key)
        if blameless:
            return await self._record(lambda conn: attempts.put_back(conn, job, ended))
        fault = fault or (broken[0].error_message if broken else None)
        return await self._record(
            lambda conn: attempts.end(conn, job, ended, fault, self.retry_seconds)
        )

    async def _run(self, attempt: Attempt, on_run: Callable[[Run], None]) -> None:
        job, rows = attempt.job, list(attempt.versions.values())
        checked = await self.programs.get(job.organisation, rows)
        programs = []
        for eval_, report in (checked[row] for row in rows):
            if report.program:
                programs.append(report.program)
                continue
            refusal = next(p.message for p in report.problems if p.severity == "error")
            blank = Run(job.session_id, eval_.key, eval_.version, "failed")
            on_run(failed(blank, "eval_error", f"this version is now refused: {refusal}"))
        if not programs:
            return
        content, rules = await self.database.read(_content_and_masking, job)
        if not content:
            if await self.database.read(revisions.get, job.revision_row):
                raise LookupError("retention took the session")
            return  # The session has been deleted, and its job with it.
        blind = await self.masking.blinded(job.organisation, rules, content, programs)
        blinded = {program.eval.key for program in blind}
        session = await asyncio.to_thread(SealedSession, content, views_read_by(programs))
        del content
        turn = partial(self._jails.turn, Lane(job.organisation, job.lane))

        def hear(run: Run) -> None:
            on_run(as_unseen(run) if run.eval_key in blinded and not run.out_of_scope else run)

        await self.runner.run(programs, session, turn, hear, job.organisation)

    async def _record(self, change: Callable[[Connection], AttemptEnd]) -> AttemptEnd:
        """Make a change, and wait for a database that is away, so that no finished work is lost."""
        while True:
            try:
                return await self.database.write(change)
            except FleetError as error:
                if self._stopping or not error.retry_after:
                    raise
                await asyncio.sleep(1)


def _content_and_masking(conn: Connection, job: Job) -> tuple[Session | None, list[Rules]]:
    rules = masking.since_arrival(conn, job.organisation, job.session_row)
    return revisions.content(conn, job.revision_row), rules
