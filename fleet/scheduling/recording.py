"""The one way in which runs are recorded and a job ends, whatever its source."""

from collections.abc import Iterable, Sequence

from fleet.core.clock import now
from fleet.records.jobs import HOSTED, Job, Lane
from fleet.scheduling import notifications
from fleet.store.database import Connection
from fleet.store.evals import backfills, jobs
from fleet.store.scores import evaluations, runs
from fleet.store.sessions import sessions
from sandbox.guest.results import ERROR_MESSAGE_BYTES, clean_text
from sandbox.runs.run import Run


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
