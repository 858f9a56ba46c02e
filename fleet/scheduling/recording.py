"""The one way in which runs are recorded and a job ends, whatever its source."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from authoring.masking.masker import Masker
from fleet.core.clock import now
from fleet.records.jobs import HOSTED, Job, Lane
from fleet.scheduling import notifications
from fleet.store.database import Connection
from fleet.store.evals import backfills, jobs
from fleet.store.scores import evaluations, runs
from fleet.store.sessions import masking, sessions
from sandbox.guest.results import ERROR_MESSAGE_BYTES, clean_text
from sandbox.runs.run import Result, Run, RunFinding


def record(
    conn: Connection, job: Job, new: Sequence[Run], *, finished: bool, error: str | None = None
) -> list[Run]:
    """Store a locked job's runs, end it if it has `finished`, and update the current scores.

    It returns the runs that the evaluation did not have already. Messages about them go into the
    outbox in the same transaction. Every transaction takes its locks in this order: the job, the
    session, the backfill, the backlog.
    """
    if not (new or finished) or not (session := sessions.lock(conn, job.session_row)):
        return []
    if job.source != HOSTED and (masks := masking.masks(conn, job.organisation)):
        # Others' programs may know more than they were sent. A worker need not have the key.
        masker = Masker(masks.rules[0], masks.key or secrets.token_bytes(32))
        new, error = [_masked(masker, run) for run in new], masker.mask(error)
    added = runs.add(conn, job.organisation, job.evaluation_row, job.origin, new)
    ends = finished and jobs.update(conn, job, finished_at=now(), running=False, last_error=error)
    if ends:
        evaluations.note_finished_job(conn, job.evaluation_row)
    listeners = notifications.update_scores(conn, session)
    notifications.tell_of_runs(conn, listeners, session, job, added, bool(ends))
    if not ends:
        return added
    if session.awaits_job:
        sessions.update(
            conn, session, awaits_job=False, due_at=sessions.next_due_at(session, now())
        )
    if job.backfill_row and not jobs.unfinished_among(conn, [job.evaluation_row]):
        backfills.count_session(conn, job.backfill_row, job.evaluation_row)
    if job.source == HOSTED:
        jobs.change_backlog(conn, Lane(job.organisation, job.lane), -1)
    return added


def _masked(masker: Masker, run: Run) -> Run:
    """Mask a run's texts. Its keys and its numbers stay."""

    def texts(record: Run | Result, *names: str) -> dict[str, Any]:
        return dict(zip(names, masker.mask([getattr(record, name) for name in names]), strict=True))

    shown = "unit", "display_value", "description", "reasoning", "labels"
    return replace(
        run,
        **texts(run, "summary", "error_code", "error_message"),
        results=[replace(each, **texts(each, *shown)) for each in run.results],
        findings=[RunFinding(each.step, *masker.mask(each[1:])) for each in run.findings],
    )


def give_up(
    conn: Connection, job: Job, evals: Iterable[tuple[str, str]], error_code: str, message: str
) -> list[Run]:
    """End a job by failing the run of each of these keys and versions that it lacks."""
    message = clean_text(message, ERROR_MESSAGE_BYTES)
    done = runs.statuses_of(conn, job.evaluation_row, job.origin)
    lost = [
        Run(
            job.session_id,
            key,
            version,
            "timed_out" if error_code == "eval_timeout" else "failed",
            error_code=error_code,
            error_message=message,
        )
        for key, version in evals
        if key not in done
    ]
    return record(conn, job, lost, finished=True, error=message)
