"""Holds the transactions that lease, plan and finish a worker's job.

The job's attempt count is its lease's generation, and its next attempt is the lease's end. Its
notes hold the worker, the definitions it was handed, its plan, what it has submitted, and how many
leases are excused because they ran out while the worker was down for every session.
"""

import hashlib
import re
from datetime import datetime, timedelta
from typing import Any

from fleet.core import limits
from fleet.core.clock import now
from fleet.core.errors import Invalid, NotFound, WrongState
from fleet.records.evals import WorkerCatalog
from fleet.records.evaluations import SOURCE_UNAVAILABLE
from fleet.records.jobs import EVALUATOR, HOSTED, Job
from fleet.scheduling import recording
from fleet.scorers import worker_messages
from fleet.scorers.worker_messages import Lease
from fleet.store.database import Connection
from fleet.store.evals import jobs, worker_registrations
from fleet.store.scores import runs
from sandbox.runs.result_kinds import KINDS
from sandbox.runs.run import Result, Run
from sandbox.sessions.model import json_bytes

type Definition = dict[str, Any]


def grant(
    conn: Connection,
    organisation: str,
    catalog: WorkerCatalog,
    claim: worker_messages.Claim,
    until: datetime,
) -> list[Job]:
    """Lease due jobs to a worker until `until`, and give up those with no attempts left."""
    granted = []
    for job in jobs.lock_due(conn, organisation, catalog.source, claim.capacity):
        excused = job.notes.get("excused", 0)
        if job.running and _finished_nothing_meanwhile(conn, job):
            if now() - job.created_at > limits.OUTAGE:
                why = "the worker finishes nothing, and this job has waited a day"
                give_up(conn, job, why, SOURCE_UNAVAILABLE)
                continue
            if jobs.another_was_leased(conn, job):  # It dies whatever the session.
                excused += 1
        if job.attempts - excused >= limits.ATTEMPTS:
            give_up(conn, job, f"no worker finished it in {limits.ATTEMPTS} leases")
            continue
        notes = job.notes
        if notes.get("catalog") != catalog.revision:  # another release plans the rest again
            recorded = (
                runs.statuses_of(conn, job.evaluation_row, "customer") if job.attempts else ()
            )
            asked = _asked_of(job, catalog.definitions)
            left = [each for each in asked if each["eval_key"] not in recorded]
            notes = {"catalog": catalog.revision, "definitions": left}
        lease = {"worker_id": claim.worker_id, "leased_at": now().timestamp(), "excused": excused}
        notes = notes | lease
        error = "a worker's lease ran out" if job.running else None
        changes = {"attempts": job.attempts + 1, "notes": notes, "next_attempt_at": until}
        jobs.update(conn, job, running=True, last_error=error, **changes)
        granted.append(Job(**vars(job) | changes))  # type: ignore[arg-type]
    return granted


def _finished_nothing_meanwhile(conn: Connection, job: Job) -> bool:
    """Tell whether the worker has finished no job since this one's last lease began."""
    done = jobs.latest_done(conn, job, nearby=True)
    return not any(at.timestamp() > job.notes.get("leased_at", 0) for at, _ in done)


def _asked_of(job: Job, definitions: list[Definition]) -> list[Definition]:
    """Return all the definitions for a live job, and for a backfill's those that it names."""
    return [each for each in definitions if not job.versions or each["eval_key"] in job.versions]


def _find(conn: Connection, organisation: str, job_id: str, kind: str) -> tuple[Job, bool]:
    """Lock a worker's job, and return it with whether it has finished.

    `kind` is what the worker was asking for, which the NotFound error names.
    """
    found = re.fullmatch("[0-9]{1,18}", job_id) and jobs.lock_any(conn, organisation, int(job_id))
    if not found or found[0].source in (HOSTED, EVALUATOR):
        raise NotFound(f"{kind}_not_found", f"there is no such {kind}")
    return found


def held(
    conn: Connection, organisation: str, job_id: str, lease: Lease, kind: str = "assignment"
) -> tuple[Job, bool]:
    """Do the same for a worker that must hold the job's lease."""
    job, finished = _find(conn, organisation, job_id, kind)
    _require_lease(job, lease)
    return job, finished


def under_way(conn: Connection, organisation: str, job_id: str) -> Job:
    """Return a job that a worker holds. The protocol's SDK does not show an eval its lease."""
    job, finished = _find(conn, organisation, job_id, "assignment")
    if finished or not job.running:
        raise WrongState("lease_lost", "no worker holds this assignment now")
    return job


def _require_lease(job: Job, lease: Lease) -> None:
    """Raise WrongState unless the worker holds this generation of the job's lease.

    A lease that has run out still holds until another worker takes the job.
    """
    if (job.notes.get("worker_id"), job.attempts) != lease:
        raise WrongState("lease_lost", "this lease has passed to another worker")


def plan(
    conn: Connection, job: Job, finished: bool, request: worker_messages.Plan
) -> tuple[list[int], bool]:
    """Record which definitions a worker will run, and which it skips.

    Return the places, among the definitions, of the runs still to do, and whether this is a
    replay.
    """
    definitions, notes = job.notes["definitions"], job.notes
    places = {_pair(each): place for place, each in enumerate(definitions)}
    if sorted(each.pair for each in [*request.selected, *request.skipped]) != sorted(places):
        raise Invalid("incomplete_plan", "a plan must select or skip each definition once")
    selected = sorted(places[each.pair] for each in request.selected)
    if "selected" in notes or finished:
        if notes.get("planned_in") == job.attempts and notes["selected"] != selected:
            raise WrongState("plan_conflict", "this lease has made another plan already")
        return [] if finished else open_runs(job), True
    skipped = [
        Run(job.session_id, *each.pair, "skipped", reason_code=each.reason_code)
        for each in request.skipped
    ]
    planned = {"selected": selected, "planned_in": job.attempts, "submitted": {}}
    jobs.update(conn, job, notes=notes | planned)
    recording.record(conn, job, skipped, finished=not selected)
    return selected, False


def open_runs(job: Job) -> list[int]:
    """Return the places, among the definitions, of the planned runs that have no result yet."""
    return [n for n in job.notes.get("selected", ()) if str(n) not in job.notes["submitted"]]


def submit(
    conn: Connection, organisation: str, run_id: str, request: worker_messages.Submission
) -> tuple[str, bool]:
    """Record one run's result, and return its checksum and whether this is a replay."""
    job_id, _, place = run_id.partition("-")
    job, finished = _find(conn, organisation, job_id, "run")
    if place not in map(str, job.notes.get("selected", ())):
        _require_lease(job, request.lease)
        raise NotFound("run_not_found", "there is no such run")
    content = request.model_dump(include={"status", "results", "summary", "error_code"})
    checksum = "sha256:" + hashlib.sha256(json_bytes(content, sort_keys=True)).hexdigest()
    earlier = job.notes["submitted"].get(place)
    if earlier == [request.submission_id, checksum]:
        return checksum, True
    _require_lease(job, request.lease)
    if earlier:
        raise WrongState("submission_conflict", "this run has another result already")
    if finished:
        raise WrongState("retry_budget_exhausted", "this job has been given up")
    run = _run(job, job.notes["definitions"][int(place)], request)
    job.notes["submitted"][place] = [request.submission_id, checksum]
    jobs.update(conn, job, notes=job.notes)
    recording.record(conn, job, [run], finished=not open_runs(job))
    return checksum, False


def _run(job: Job, definition: Definition, request: worker_messages.Submission) -> Run:
    key, version = _pair(definition)
    declared = definition["result_kind"]
    items = sorted(request.results, key=lambda item: item.result_key != key)
    if request.status != "succeeded":
        items = []
    elif not items or (items[0].result_key, items[0].result_kind) != (key, declared):
        raise Invalid("invalid_request", f"results: the {declared} {key} is missing")
    if len({item.result_key for item in items}) < len(items):
        raise Invalid("invalid_request", "results: a result_key is used twice")
    for item in items:
        kind = KINDS[item.result_kind]
        value = item.bool_value if kind.is_pass_or_fail else item.numeric_value
        if value is None or not kind.allows(value):
            raise Invalid("invalid_request", f"results: {item.result_key} has no sound value")
    return Run(
        job.session_id,
        key,
        version,
        request.status,
        [Result(**{**vars(item), "unit": item.unit or None}) for item in items],
        request.summary or None,
        error_code=request.error_code,
        error_message=request.error_message,
        duration_ms=request.duration_ms,
    )


def give_up(conn: Connection, job: Job, why: str, error_code: str = "worker_lost") -> None:
    """Finish a job by failing each run that it still lacks."""
    definitions = job.notes.get("definitions")
    if definitions is None:
        known = worker_registrations.newest(conn, job.organisation)
        definitions = next((each.definitions for each in known if each.source == job.source), None)
    pairs = [(EVALUATOR, "")] if definitions is None else map(_pair, _asked_of(job, definitions))
    recording.give_up(conn, job, pairs, error_code, why)


def give_up_abandoned(conn: Connection) -> int:
    """Give up one batch of jobs that nothing has taken for too long, and return how many."""
    abandoned = jobs.lock_abandoned(conn, now() - limits.OUTAGE)
    for job in abandoned:
        hours = limits.OUTAGE // timedelta(hours=1)
        give_up(conn, job, f"nothing took this job for {hours} hours", SOURCE_UNAVAILABLE)
    return len(abandoned)


def _pair(definition: Definition) -> tuple[str, str]:
    return definition["eval_key"], definition["eval_version"]
