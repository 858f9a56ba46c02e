"""Does an outside evaluator's jobs. Each step is on the job's row, so a restart takes it up."""

import asyncio
import math
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from pydantic import ValidationError

from fleet.core import limits, logs
from fleet.core.background import repeat
from fleet.core.clock import now
from fleet.core.errors import FleetError
from fleet.core.uploads import Uploads
from fleet.records.evaluations import SOURCE_UNAVAILABLE
from fleet.records.jobs import EVALUATOR, Job
from fleet.scheduling import recording
from fleet.scorers.attempts import backoff
from fleet.scorers.evaluator_calls import EvaluatorCalls, FailedCall
from fleet.scorers.evaluator_messages import Answer, Config, Done, Failed, Pending
from fleet.scorers.evaluator_settings import EvaluatorSettings
from fleet.scorers.outage import Outage
from fleet.store.database import Connection, Database
from fleet.store.evals import jobs
from fleet.store.sessions import revisions
from sandbox.guest import results as rules
from sandbox.guest.results import clean_text
from sandbox.runs.run import Result, Run

_HOUR = 3600
_LATELY = timedelta(seconds=1)


@dataclass
class OutsideEvaluator:
    """Has sessions scored by the operator's outside evaluator."""

    settings: EvaluatorSettings
    database: Database
    uploads: Uploads
    retry_seconds: float

    def __post_init__(self) -> None:
        self.organisation = self.settings.organisation
        self.config = Config()
        self._http = EvaluatorCalls(self.settings, self.database, self.uploads)
        self._wake = asyncio.Event()
        self._slots = self.settings.workers * self.settings.claim_batch
        self._calls: set[asyncio.Task[None]] = set()
        self._outage = Outage(self.retry_seconds)
        self._checking = asyncio.Lock()

    def sources(self, conn: Connection, organisation: str) -> list[str]:
        """Return the evaluator, for the one organisation whose sessions it is sent."""
        return [EVALUATOR] if organisation == self.organisation else []

    def give_up(self, conn: Connection, job: Job, error_code: str, message: str) -> None:
        """Finish a job with one failed run."""
        _fail(conn, job, message, error_code)

    def wake(self) -> None:
        """Look for a job to start."""
        self._wake.set()

    async def run(self) -> None:
        """Keep the evaluator's settings fresh, and make the calls that are due."""
        async with self._http.client:
            try:
                await asyncio.gather(
                    self._keep_config(),
                    repeat(self.start_calls, self.settings.poll_idle_secs, self._wake),
                )
            finally:
                for call in self._calls:
                    call.cancel()
                await asyncio.gather(*self._calls, return_exceptions=True)

    async def _keep_config(self) -> None:
        while True:
            seconds = self.settings.config_refresh_secs
            body = await self._http.call("GET", "config")
            try:
                if isinstance(body, bytes):
                    self.config = Config.model_validate_json(body)
            except ValidationError:
                logs.warning("the outside evaluator's /config is malformed")
            await asyncio.sleep(min(seconds, 5) if isinstance(body, FailedCall) else seconds)

    async def start_calls(self) -> None:
        """Begin a call for as many due jobs as there are free slots. In an outage there is one."""
        probing = self._outage.is_on
        if probing and (self._calls or self._outage.seconds_to_probe()):
            return
        if free := self._slots - len(self._calls):
            for job in await self.database.write(self._lease, free, probing):
                self._calls.add(call := asyncio.create_task(self._step(job)))
                call.add_done_callback(self._calls.discard)
                call.add_done_callback(lambda _: self._wake.set())

    def _lease(self, conn: Connection, count: int, probing: bool) -> list[Job]:
        leased, whose = [], (self.organisation, EVALUATOR)
        # Probes take the jobs in turn, so that one which can never succeed hides no recovery.
        due = jobs.lock_longest_due(conn, *whose) if probing else jobs.lock_due(conn, *whose, count)
        for job in due:
            attempts = job.attempts if job.status == "polling" else job.attempts + 1
            if attempts > self.settings.max_attempts:
                _fail(conn, job, job.last_error or "the process that called the evaluator died")
                continue
            until = now() + timedelta(seconds=self._http.timeout + 2)
            jobs.update(conn, job, running=True, attempts=attempts, next_attempt_at=until)
            leased.append(replace(job, attempts=attempts, next_attempt_at=until))
        return leased

    async def _step(self, job: Job) -> None:
        try:
            try:
                began_at, answer = now(), await self._http.ask(job)
                if isinstance(answer, Done | Pending):
                    self._outage.note_answer()
                elif isinstance(answer, FailedCall):
                    job, answer = await self._judge(job, answer, began_at)
            except asyncio.CancelledError:
                await self.database.write(_put_back, job)
                raise
            if seconds := await self.database.write(self._record, job, answer):
                asyncio.get_running_loop().call_later(seconds + 0.01, self._wake.set)
            if isinstance(answer, FailedCall) and answer.is_outage:
                while await self.database.write(self._give_up_old, answer):
                    pass
        except FleetError:
            pass  # the lease runs out, and the step is taken again
        except Exception:
            logs.exception("a call to the outside evaluator raised", job=job.id)

    async def _judge(
        self, job: Job, fault: FailedCall, began_at: datetime
    ) -> tuple[Job, FailedCall]:
        """Find out whether a fault is the session's own or an outage, where that matters."""
        outage = self._outage
        others_fail = outage.note_fault(job.id) or outage.is_on
        failures = job.notes["failed_polls"] + 1 if job.status == "polling" else job.attempts
        if not (fault.unreachable or others_fail or failures >= self.settings.max_attempts):
            return job, fault
        if not fault.unreachable:
            until = now() + timedelta(seconds=2 * self._http.timeout + 2)
            job = await self.database.write(_extend_lease, job, until)
            if await self._answers_others(job, began_at):
                return job, fault
        if not outage.is_on:
            logs.warning("the outside evaluator is down, and its jobs wait", reason=fault.text)
        outage.note_down(fault.retry_after)
        return job, replace(fault, is_outage=True)

    async def _answers_others(self, job: Job, began_at: datetime) -> bool:
        """Tell whether the evaluator is up, if need be by sending it a session that it has scored.

        Nothing else tells an outage from a faulty session while no other session is coming.
        """
        outage, failed_at = self._outage, now()
        async with self._checking:
            if outage.answered_at and outage.answered_at > max(began_at, failed_at - _LATELY):
                return True
            if outage.last_down_at and outage.last_down_at > began_at:
                return False
            document = await self.database.read(_scored_document, job)
            if document and not isinstance(
                await self._http.call("POST", "evaluate", document), FailedCall
            ):
                outage.note_answer()
            return bool(outage.answered_at and outage.answered_at > failed_at)

    def _give_up_old(self, conn: Connection, fault: FailedCall) -> int:
        old = jobs.lock_older(conn, self.organisation, EVALUATOR, now() - limits.OUTAGE)
        for job in old:
            _fail(conn, job, f"{fault.text}, and this job has waited a day", SOURCE_UNAVAILABLE)
        return len(old)

    def _record(self, conn: Connection, leased: Job, answer: Answer | FailedCall) -> float | None:
        """Record an answer, and return in how many seconds the job is next due."""
        job = jobs.lock(conn, leased.id)
        if job is None:
            return None
        if isinstance(answer, Done):
            recording.record(conn, job, _runs(job, answer), finished=True)
        elif job.next_attempt_at != leased.next_attempt_at:
            pass  # another process has taken it over
        elif isinstance(answer, FailedCall) and answer.is_outage:
            seconds = max(self._outage.seconds_to_probe(), min(answer.retry_after, _HOUR))
            _start_again(conn, job, answer.text, now() + timedelta(seconds=seconds))
            return self._outage.seconds_to_probe()
        elif isinstance(answer, Failed) and self._was_interrupted(job):
            # An evaluator that was restarted has forgotten its jobs, so the session is sent again.
            jobs.update(conn, job, running=False, notes={}, attempts=0, next_attempt_at=now())
        elif isinstance(answer, Failed):
            _fail(conn, job, answer.error or "the evaluator reported an error")
        else:
            return self._wait(conn, job, answer)
        return None

    def _was_interrupted(self, job: Job) -> bool:
        """Tell whether the evaluator has been down since it took this job for polling."""
        down_at = self._outage.last_down_at
        if not (down_at and job.status == "polling"):
            return False
        taken_at = job.notes["deadline"] - self.settings.max_poll_duration_secs
        return bool(job.notes.get("interrupted") or taken_at < down_at.timestamp())

    def _wait(self, conn: Connection, job: Job, answer: Pending | FailedCall) -> float | None:
        settings, notes = self.settings, dict(job.notes)
        if (down_at := self._outage.last_down_at) and self._was_interrupted(job):
            notes["deadline"] = down_at.timestamp() + settings.max_poll_duration_secs
            notes["interrupted"] = True
        if isinstance(answer, Pending):
            choices = answer.next_poll_secs, self.config.default_poll_interval_secs
            seconds = next((s for s in choices if s is not None), settings.polling_interval_secs)
            seconds, error = min(max(seconds, 1), _HOUR), None
            notes.setdefault("deadline", now().timestamp() + settings.max_poll_duration_secs)
            notes |= {"job_id": notes.get("job_id") or answer.job_id, "failed_polls": 0}
        else:
            if polling := "job_id" in notes:
                notes["failed_polls"] += 1
            failures, error = notes["failed_polls"] if polling else job.attempts, answer.text
            if failures >= settings.max_attempts:
                _fail(conn, job, f"{error} ({failures} attempts)")
                return None
            seconds = min(max(backoff(self.retry_seconds, failures), answer.retry_after), _HOUR)
        if (left := notes.get("deadline", math.inf) - now().timestamp()) <= 0:
            text = f"the evaluator had not finished after {settings.max_poll_duration_secs:g} s"
            _fail(conn, job, text, "eval_timeout")
            return None
        seconds = min(seconds, max(left, 1))
        due = now() + timedelta(seconds=seconds)
        jobs.update(conn, job, running=False, notes=notes, last_error=error, next_attempt_at=due)
        return float(seconds)


def _scored_document(conn: Connection, job: Job) -> bytes | None:
    rows = (row for _, row in jobs.latest_done(conn, job) if row != job.revision_row)
    return next(filter(None, (revisions.document(conn, row) for row in rows)), None)


def _extend_lease(conn: Connection, leased: Job, until: datetime) -> Job:
    job = jobs.lock(conn, leased.id)
    if not job or job.next_attempt_at != leased.next_attempt_at:
        return leased
    jobs.update(conn, job, next_attempt_at=until)
    return replace(leased, next_attempt_at=until)


def _start_again(conn: Connection, job: Job, error: str, due: datetime) -> None:
    """Give a job all its attempts back, since the outage may have begun before it was noticed."""
    polling = job.status == "polling"
    fresh = {"notes": job.notes | {"failed_polls": 0}} if polling else {"attempts": 0}
    jobs.update(conn, job, running=False, last_error=error, next_attempt_at=due, **fresh)


def _put_back(conn: Connection, job: Job) -> None:
    attempts = job.attempts if job.status == "polling" else job.attempts - 1
    jobs.update(conn, job, running=False, attempts=attempts, next_attempt_at=now())


def _fail(conn: Connection, job: Job, text: str, error_code: str = "evaluator_error") -> None:
    recording.give_up(conn, job, [(EVALUATOR, "")], error_code, text)


def _runs(job: Job, answer: Done) -> list[Run]:
    summary = clean_text(answer.summary or "", rules.SUMMARY_BYTES) or None
    blank = Run(job.session_id, EVALUATOR, "", "succeeded", summary=summary)
    found = []
    for key, value in answer.scores.items():
        why = clean_text((answer.reasoning or {}).get(key) or "", rules.REASONING_BYTES) or None
        found.append(
            replace(blank, eval_key=key, results=[Result(key, "metric", value, reasoning=why)])
        )
    return found or [blank]
