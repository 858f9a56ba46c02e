"""Holds the transactions that begin and end an attempt at a hosted job."""

import random
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import timedelta

from fleet.core import limits
from fleet.core.clock import now
from fleet.records.jobs import Job
from fleet.scheduling import recording
from fleet.scheduling.dispatch import TAKEN_OVER
from fleet.store.database import Connection
from fleet.store.evals import evals, jobs
from fleet.store.scores import runs
from sandbox.runs.run import Run

_CRASHED = "the process that ran this job died"


@dataclass(frozen=True)
class Attempt:
    """Holds a job that has begun, and by key the rows of the versions that it has left to run."""

    job: Job
    versions: dict[str, int]


@dataclass(frozen=True)
class AttemptEnd:
    """Says what an attempt recorded, and when to try again. A finished job has no `retry_in`."""

    retry_in: float | None = None
    recorded: list[Run] = field(default_factory=list)
    fault: str | None = None


def backoff(first_seconds: float, attempts: int) -> float:
    """Return a delay that doubles, with a wide spread so that jobs do not retry together."""
    return first_seconds * 2.0 ** min(attempts - 1, 20) * random.uniform(0.5, 1.5)


def begin(conn: Connection, job_row: int, retry_seconds: float) -> Attempt | AttemptEnd:
    """Begin an attempt. It counts at once, so that a job which kills its process still ends."""
    job = jobs.lock(conn, job_row)
    if job is None:
        return AttemptEnd()
    if job.running:
        return end(conn, job, [], _CRASHED, retry_seconds)
    done = runs.statuses_of(conn, job.evaluation_row, "managed")
    left = {key: row for key, row in job.versions.items() if key not in done}
    enabled = evals.enabled_rows(conn, job.organisation)
    if disabled := [row for key, row in left.items() if key not in enabled]:
        cancelled = [_cancelled(job, *pair) for pair in _keys_and_versions(conn, job, disabled)]
        recording.record(conn, job, cancelled, finished=False)
    # A backfill may wait long, and must not go on with a version that has been rolled back.
    chosen = enabled if job.backfill_row else left
    job = replace(job, attempts=job.attempts + 1)
    jobs.update(conn, job, running=True, attempts=job.attempts)
    return Attempt(job, {key: chosen[key] for key in left if key in enabled})


def end(
    conn: Connection, job: Job, ended: list[Run], fault: str | None, retry_seconds: float
) -> AttemptEnd:
    """Record the runs that ended by their own doing. After a `fault`, the others are retried."""
    if not (current := jobs.lock(conn, job.id)):
        return AttemptEnd()  # Another process took it over, and finished first.
    recorded = _record(conn, job, ended, finished=not fault)
    if not fault:
        return AttemptEnd(None, recorded)
    if _taken_over(job, current):
        return AttemptEnd(TAKEN_OVER, recorded, fault)
    if job.attempts < limits.ATTEMPTS:
        delay = backoff(retry_seconds, job.attempts)
        when = now() + timedelta(seconds=delay)
        jobs.update(conn, job, running=False, last_error=fault, next_attempt_at=when)
        return AttemptEnd(delay, recorded, fault)
    lost = give_up(conn, job, "sandbox_error", f"{fault} ({limits.ATTEMPTS} attempts)")
    return AttemptEnd(None, recorded + lost, fault)


def put_back(conn: Connection, job: Job, ended: list[Run]) -> AttemptEnd:
    """Record the runs that ended, and have the rest done later at no cost in attempts."""
    if not (current := jobs.lock(conn, job.id)):
        return AttemptEnd()
    recorded = _record(conn, job, ended, finished=False)
    if _taken_over(job, current):
        return AttemptEnd(TAKEN_OVER, recorded)
    jobs.update(conn, job, running=False, attempts=job.attempts - 1)
    return AttemptEnd(0, recorded)


def give_up(conn: Connection, job: Job, error_code: str, message: str) -> list[Run]:
    """Finish a job by failing each run that it still lacks."""
    pairs = _keys_and_versions(conn, job, list(job.versions.values()))
    return recording.give_up(conn, job, pairs, error_code, message)


def _record(conn: Connection, job: Job, ended: list[Run], *, finished: bool) -> list[Run]:
    """Record runs. That of an eval which was disabled while it ran is cancelled instead."""
    enabled = evals.enabled_rows(conn, job.organisation) if ended else {}
    kept = [
        run if run.eval_key in enabled else _cancelled(job, run.eval_key, run.eval_version)
        for run in ended
    ]
    # After a takeover, a backfill's two attempts may have run different versions.
    done = runs.statuses_of(conn, job.evaluation_row, "managed") if job.backfill_row else {}
    new = [run for run in kept if run.eval_key not in done]
    return recording.record(conn, job, new, finished=finished)


def _cancelled(job: Job, key: str, version: str) -> Run:
    return Run(job.session_id, key, version, "cancelled", reason_code="eval_disabled")


def _taken_over(begun: Job, current: Job) -> bool:
    return not current.running or current.attempts != begun.attempts


def _keys_and_versions(conn: Connection, job: Job, rows: Collection[int]) -> list[tuple[str, str]]:
    found = evals.by_rows(conn, job.organisation, rows)
    return sorted((version.eval.key, version.eval.version) for version in found)
